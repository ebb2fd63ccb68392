"""Streaming of JSON values from JSON Lines and indented JSON files, and typed field access."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from ..data.fields import check_type, replace_surrogates
from ..errors import InputError
from .decoding import MAX_LINE_CHARACTERS, read_lines
from .input_files import MEGABYTE, InputFile

MAX_NESTING = 100

_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"
_SPACE = re.compile(r"\s*")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")

# pandas writes NaN for a missing value, and JSON has no way to write it back.
_DECODER = json.JSONDecoder(parse_constant=lambda name: None)


def read_values(file: InputFile) -> Iterator[tuple[str, Any]]:
    """Yield each top-level value of `file` with its location, and report invalid JSON."""
    with file.capture_errors():
        remaining_lines = read_lines(file)
        start: list[str] = []
        is_json_lines = _is_json_lines(file, remaining_lines, start)
        lines = chain(start, remaining_lines)
        if not is_json_lines:
            yield from _parse_values(_join_lines(lines), 1)
            return
        for line_number, line in enumerate(lines, 1):
            try:
                yield from _parse_values(line.rstrip(), line_number)
            except InputError as error:
                file.report_error(error.reason, error.location)


def read_records(file: InputFile) -> Iterator[tuple[str, Any]]:
    """Yield the values as `read_values` does, but a list item by item."""
    for location, value in read_values(file):
        if isinstance(value, list):
            yield from ((f"{location}, item {n}", item) for n, item in enumerate(value, 1))
        else:
            yield location, value


def get_field(record: Any, path: str, *types: type) -> Any:
    """Return the field at a dotted path, or None if it is absent. It must be of one of `types`."""
    value = record
    for key in path.split("."):
        if not isinstance(value, dict):
            raise InputError(f'expected an object with "{key}"')
        if (value := value.get(key)) is None:
            return None
    return check_type(value, path, *types)


def check_nesting(values: list[Any]) -> None:
    """Raise InputError if `values` nest more than MAX_NESTING levels, too deep to serialise."""
    for _ in range(MAX_NESTING):
        values = [
            child
            for value in values
            for child in (value.values() if isinstance(value, dict) else value)
            if isinstance(child, dict | list)
        ]
        if not values:
            return
    raise InputError(_TOO_DEEP)


def _is_json_lines(file: InputFile, lines: Iterator[str], consumed: list[str]) -> bool:
    """Classify `file` by its first `lines`, which are appended to `consumed`."""
    nonblank_count = 0
    for line in lines:
        consumed.append(line)
        if not (line := line.rstrip()):
            continue
        nonblank_count += 1
        if nonblank_count == 1:
            if line.lstrip() == "{" or (line.lstrip()[0] == "[" and line[-1] != "]"):
                return False
            if file.path.suffix.lower() in (".jsonl", ".ndjson"):
                return True
        if line[0] == "{" and line[-1] == "}":
            return True
        if nonblank_count == 5:
            break
    return False


def _join_lines(lines: Iterable[str]) -> str:
    text = bytearray()
    for line in lines:
        text += line.encode()
        if len(text) > MAX_LINE_CHARACTERS:
            raise InputError(
                f"JSON other than JSON Lines is limited to {MAX_LINE_CHARACTERS // MEGABYTE} MB"
            )
    return text.decode()


def _parse_values(text: str, line: int) -> Iterator[tuple[str, Any]]:
    """Parse values that follow one another, as the pages of an API do, from line `line` on."""
    first_line, start, end = line, 0, 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        try:
            value, end = _DECODER.raw_decode(text, start)
            if _ESCAPED_SURROGATE.search(text, start, end):
                value = json.loads(replace_surrogates(json.dumps(value, ensure_ascii=False)))
        except json.JSONDecodeError as error:
            reason = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
            raise InputError(reason, location=f"line {first_line + error.lineno - 1}") from None
        except RecursionError:
            raise InputError(_TOO_DEEP, location=f"line {line}") from None
        except ValueError:
            raise InputError("a number has too many digits", location=f"line {line}") from None
        yield f"line {line}", value
