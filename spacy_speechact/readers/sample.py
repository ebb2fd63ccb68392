"""The start of a file, in the forms that format detectors examine."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

from ..errors import InputError
from ..io.decoding import read_lines
from ..io.input_files import STANDARD_INPUT, InputFile
from ..io.json_stream import read_values
from .tabular.parser import Columns

_HEAD_BYTES = 65536
_RECORD_COUNT = 20
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_JSON_START = re.compile(r'\s*(?:\[\s*)*(?:\{\s*["}]|\]\s*$)')


class Sample:
    """Each form is computed on first use. Errors in the content are left for the reader."""

    def __init__(self, file: InputFile, columns: Columns) -> None:
        self.file, self.columns = file, columns
        self.suffix = file.path.suffix.lower()
        self.head = file.read_head(_HEAD_BYTES)
        self.json_errors: list[InputError] = []

    @cached_property
    def text(self) -> str:
        text = ""
        for line in read_lines(self.file.copy_silenced()):
            text += line[:_HEAD_BYTES]
            if len(text) >= _HEAD_BYTES:
                break
        return text

    @cached_property
    def values(self) -> list[Any]:
        """The first top-level JSON values."""
        values = read_values(replace(self.file, report=self.json_errors.append))
        return [value for _, value in islice(values, _RECORD_COUNT)] if self.is_json else []

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """The first JSON objects: at the top level, in a list, or in a list of pages."""
        return [item for item in _flatten(_flatten(self.values)) if isinstance(item, dict)]

    @cached_property
    def messages(self) -> list[dict[str, Any]]:
        """The first objects in the lists that `records` have under "messages" or "value"."""
        lists = [record.get(key) for record in self.records for key in ("messages", "value")]
        return [item for item in _flatten(lists) if isinstance(item, dict)]

    @property
    def is_empty(self) -> bool:
        return len(self.head) < _HEAD_BYTES and not self.head.removeprefix(b"\xef\xbb\xbf").strip()

    @property
    def is_binary(self) -> bool:
        text = self.text[:4096].strip() or self.head.decode("latin-1")
        return self.head.startswith(b"%PDF-") or len(_CONTROL.findall(text)) > 2 + len(text) / 25

    @property
    def is_json(self) -> bool:
        return bool(_JSON_START.match(self.text)) or self.suffix in (".json", ".jsonl", ".ndjson")

    @property
    def is_xml(self) -> bool:
        return bool(re.match(r"\s*(<\?xml|<!DOCTYPE|<posts|<comments)", self.text))

    @property
    def is_free_text(self) -> bool:
        return not (self.is_json or self.is_xml)

    @property
    def has_text_name(self) -> bool:
        """Whether the name allows plain text. In a directory only .txt and .text do."""
        is_unnamed = self.file.name == STANDARD_INPUT or not self.suffix[1:].isalpha()
        is_direct = not self.file.in_directory and (is_unnamed or self.suffix == ".md")
        return is_direct or self.suffix in (".txt", ".text")


def _flatten(values: list[Any]) -> list[Any]:
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [item for items in lists for item in items[:_RECORD_COUNT]]
