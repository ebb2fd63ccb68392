"""The table parser: finds the delimiter and the header row, and keys each row by field."""

import re
import unicodedata
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from ...data.conversation import MAX_MESSAGE_CHARACTERS
from ...errors import InputError
from ...io.decoding import read_lines
from ...io.discovery import find_files
from ...io.input_files import ErrorHandler, InputFile
from ...text.lines import is_prose
from .spreadsheet import Worksheet

NULL_VALUES = {"", "nan", "null", "none", "na", "n/a", "#n/a", "-", "\\n"}

_DELIMITERS = "\t,;|"
_MAX_HEADER_LINE = 50
_MAX_CELL_CHARACTERS = 2 * MAX_MESSAGE_CHARACTERS
# What exports write in place of a missing id or subject.
_PLACEHOLDER = re.compile(
    r"(?i)-1|[-_?]+|0[0-]{7,}|[(\[<]?(?:unknown|undefined|unassigned|untitled|missing|empty"
    r"|blank|tbd|null|none|na|no (?:subject|title|id))[)\]>]?"
)

# `field_size_limit` is state of the module, so a private instance leaves the caller's unchanged.
_csv_spec: Any = find_spec("_csv")
_csv: Any = module_from_spec(_csv_spec)
_csv_spec.loader.exec_module(_csv)
_csv.field_size_limit(_MAX_CELL_CHARACTERS)

type Row = dict[str, str]


class Columns(NamedTuple):
    """Each field's column names in order of preference, and the fields that are required."""

    names: Mapping[str, Sequence[str]]
    required: Collection[str]
    # Appended to the error for a missing column, with {} for its field.
    hint: str = ""


class _Header(NamedTuple):
    line_number: int
    delimiter: str
    cells: list[str]
    fields: dict[int, str]


def read_table(
    source: str | Path, columns: Columns, on_error: ErrorHandler
) -> Iterator[tuple[int, Row]]:
    """Yield the line number and the stripped cells of each row of the table at `source`.

    A column in `columns` is keyed by its field, any other by its name. An unusable file raises
    InputError; an unusable row is passed to `on_error`.
    """
    with ExitStack() as cleanup:
        errors: list[InputError] = []
        files = find_files(source, errors.append, cleanup)
        if len(files) != 1 or errors:
            raise errors[0] if errors else InputError("expected one table", str(source))
        files[0].report = on_error
        yield from read_rows(files[0], columns)


def read_rows(file: InputFile, columns: Columns) -> Iterator[tuple[int, Row]]:
    """Yield the rows of `file`, as `read_table` does for a path."""
    lines = _read_table_lines(file)
    head = list(islice(lines, _MAX_HEADER_LINE))
    header = _require_header(file, head, columns)
    keys = _make_keys(header, columns)
    required = (index for index, field in header.fields.items() if field in columns.required)
    min_cell_count = 1 + max(required, default=0)
    for line_number, cells in _split_rows(file, chain(head[header.line_number :], lines), header):
        cells = list(map(_clean_cell, cells))
        if not any(cells) or cells == header.cells or cells == ["```"]:
            continue
        if len(cells) < min_cell_count or any(cells[len(keys) :]):
            hint = f"; put text that contains {header.delimiter!r} in double quotes"
            reason = f"the header has {len(keys)} cells and this row has {len(cells)}"
            file.report_error(
                reason + (hint if len(cells) > len(keys) else ""), f"line {line_number}"
            )
            continue
        row = dict.fromkeys(header.fields.values(), "")
        keyed_cells = zip(keys, cells, header.cells, strict=False)
        yield line_number, row | {key: cell for key, cell, name in keyed_cells if name or cell}


def read_column_names(file: InputFile, columns: Columns) -> dict[str, str]:
    """Return the column name of each key in the rows that `read_rows` yields."""
    head = list(islice(_read_table_lines(file.copy_silenced()), _MAX_HEADER_LINE))
    header = _require_header(file, head, columns)
    return dict(zip(_make_keys(header, columns), header.cells, strict=True))


def is_table(text: str, columns: Columns) -> bool:
    """Return whether `text`, the start of a file with no table suffix, is a table and not prose."""
    lines = re.split(r"\r\n?|\n", text, maxsplit=_MAX_HEADER_LINE)[:_MAX_HEADER_LINE]
    header = _find_header(lines, columns)
    if header is None or len(header.cells) < 2:
        return False
    field_count = len(header.fields) + ("act" in map(normalise_column_name, header.cells))
    is_recognised = field_count > 1 or (header.line_number == 1 and header.delimiter == "\t")
    is_text_overridden = len(columns.names["text"]) == 1
    return (is_recognised or is_text_overridden) and _has_table_body(header, lines)


def _has_table_body(header: _Header, lines: list[str]) -> bool:
    """Return whether the `lines` below `header` are rows, and not prose that contains commas."""
    body = [line[:100_000] for line in lines[header.line_number :] if line.strip()]
    try:
        rows = list(_csv.reader(body, delimiter=header.delimiter, skipinitialspace=True))
    except _csv.Error:
        return False
    min_cell_count = 2 if header.delimiter == "\t" else sum(map(bool, header.cells))
    column_count = len(header.cells)
    valid_rows = [row for row in rows if len(row) >= min_cell_count and not any(row[column_count:])]
    if not rows or 2 * len(valid_rows) < len(rows):
        return False
    # Programs write no space after a comma. With one, this may be a typed table or a sentence.
    if header.delimiter in ",;" and f"{header.delimiter} " in lines[header.line_number - 1]:
        indices = [i for i, field in header.fields.items() if field not in ("text", "title")]
        return not any(is_prose(row[i]) for row in valid_rows for i in indices if i < len(row))
    return True


def parse_id(cell: str | None) -> str | None:
    """Return the id in `cell`, or None for an empty cell or a placeholder."""
    if not cell or cell.lower() in NULL_VALUES or _PLACEHOLDER.fullmatch(cell.removesuffix(".0")):
        return None
    # pandas writes an integer column with missing values as 12.0, which must match the id 12.
    return cell.removesuffix(".0") if cell[:-2].isdigit() else cell


def normalise_column_name(name: str) -> str:
    """Return `name` without case, spaces and punctuation. "Case #" becomes "caseno"."""
    return re.sub(r"[\W_]", "", re.sub(r"(?<=\w) ?#$", "no", name)).casefold() or name


# A directory may hold thousands of tables, and each is searched for the same aliases.
normalise_alias = lru_cache(maxsize=2048)(normalise_column_name)


def _read_table_lines(file: InputFile) -> Iterator[str]:
    return file.format_lines() if isinstance(file, Worksheet) else read_lines(file)


def _clean_cell(cell: str) -> str:
    # macOS saves accents as combining characters, which would make one name two.
    return unicodedata.normalize("NFC", cell.strip())


def _split_line(line: str, delimiter: str) -> list[str]:
    try:
        rows = _csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)
        return list(map(_clean_cell, next(rows, [])))
    except _csv.Error:
        return []


def _require_header(file: InputFile, lines: list[str], columns: Columns) -> _Header:
    if header := _find_header(lines, columns):
        return header
    raise InputError(_describe_missing_columns(lines, columns), file.name)


def _find_header(lines: list[str], columns: Columns) -> _Header | None:
    aliases = [(f, normalise_alias(name)) for f, names in columns.names.items() for name in names]
    known_names = {name for _, name in aliases}
    candidates = []
    for line_number, line in enumerate(lines, 1):
        for delimiter in _DELIMITERS:
            cells = _split_line(line, delimiter)
            unassigned = {
                normalise_column_name(cell): index
                for index, cell in reversed(list(enumerate(cells)))
                if len(cell) < 200
            }
            if known_names.isdisjoint(unassigned):
                continue
            indices: dict[str, int] = {}
            for field, name in aliases:
                if name in unassigned and field not in indices:
                    indices[field] = unassigned.pop(name)
            # Normalising drops punctuation, so a line split at the wrong delimiter can match too.
            is_unsplit = len(cells) == 1 and any(other in cells[0] for other in _DELIMITERS)
            if not is_unsplit and all(field in indices for field in columns.required):
                fields = {index: field for field, index in indices.items()}
                candidates.append(_Header(line_number, delimiter, cells, fields))
    return max(candidates, key=_score_header, default=None)


def _score_header(header: _Header) -> tuple[int, bool, int, int]:
    # A title row or a data row may contain one alias by chance.
    has_several_cells = sum(map(bool, header.cells)) > 1
    return min(len(header.fields), 2), has_several_cells, -header.line_number, len(header.fields)


def _describe_missing_columns(lines: list[str], columns: Columns) -> str:
    rows = (_split_line(line, delimiter) for line in lines[:5] for delimiter in _DELIMITERS)
    widest_row = max(rows, key=lambda cells: sum(map(bool, cells)), default=[])
    actual_names = set(map(normalise_column_name, widest_row))
    missing = {
        field: f"{field} (such as {str(names[:3])[1:-1]})" if names[1:] else repr(names[0])
        for field, names in columns.names.items()
        if field in columns.required and actual_names.isdisjoint(map(normalise_alias, names))
    }
    listing = ", ".join(repr(cell[:30]) for cell in widest_row[:20] if cell)
    reason = f"found no column for {' or '.join(missing.values()) or 'each field'}"
    hint = columns.hint.format(next(iter(missing), "FIELD"))
    return "; ".join(filter(None, (reason, f"the columns seem to be {listing}", hint)))


def _make_keys(header: _Header, columns: Columns) -> list[str]:
    keys, used_keys = [], set(columns.names)
    for index, name in enumerate(header.cells):
        if (key := header.fields.get(index)) is None:
            key = name or f"column {index + 1}"
            while key in used_keys:
                key += f" (column {index + 1})"
            used_keys.add(key)
        keys.append(key)
    return keys


def _is_oversized_cell(row_lines: list[str], header: _Header) -> bool:
    """Return whether `row_lines` are one long row, and not many rows after an unbalanced quote."""
    if sum(map(len, row_lines)) <= _MAX_CELL_CHARACTERS:
        return False
    row_count = sum(line.count(header.delimiter) == len(header.cells) - 1 for line in row_lines[1:])
    return len(header.cells) == 1 or row_count <= 0.9 * len(row_lines)


def _split_rows(
    file: InputFile, lines: Iterator[str], header: _Header
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with its first line's number. An unbalanced quote loses only its own line."""
    pending_lines: deque[str] = deque()
    row_lines: list[str] = []

    def feed_lines() -> Iterator[str]:
        while line := pending_lines.popleft() if pending_lines else next(lines, ""):
            row_lines.append(line)
            yield line

    line_number, reread_count, delimiter = header.line_number + 1, 0, header.delimiter
    while True:
        try:
            for cells in _csv.reader(
                feed_lines(), delimiter=delimiter, skipinitialspace=True, strict=True
            ):
                yield line_number, cells
                line_number += len(row_lines)
                row_lines.clear()
            return
        except _csv.Error:
            cells, location = row_lines[0].split(delimiter), f"line {line_number}"
        if _is_oversized_cell(row_lines, header):
            quote_count = sum(line.count('"') for line in row_lines)
            line_number += len(row_lines)
            # Discard the lines up to the closing quote, unless the cell is not quoted.
            is_quoted = any(cell.lstrip().startswith('"') for cell in cells)
            while is_quoted and quote_count % 2 and (line := next(feed_lines(), "")):
                quote_count += line.count('"')
                line_number += 1
                row_lines.clear()
            row_lines.clear()
            reason = f"a cell is limited to {MAX_MESSAGE_CHARACTERS:,} characters"
            file.report_error(f"{reason}; this row ends at line {line_number - 1}", location)
            continue
        if len(cells) == len(header.cells) and (delimiter == "\t" or len(row_lines) == 1):
            yield line_number, cells  # Written without quoting, so its quotes are text.
        else:
            file.report_error("a double quote is not closed, or not doubled", location)
        reread_count += len(row_lines) - 1
        if reread_count > 10 * (line_number + len(row_lines) + len(pending_lines)):
            raise InputError("too many unbalanced double quotes to continue", file.name, location)
        pending_lines.extendleft(reversed(row_lines[1:]))
        line_number += 1
        row_lines.clear()
