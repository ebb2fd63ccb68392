"""Tables with one labelled sentence per row, as `speechact label -o x.csv` writes them."""

import json
import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from ...data.conversation import Conversation, Message, Sentence, parse_label, pop_marks
from ...data.timestamps import format_iso_time
from ...errors import InputError
from ...io.escaping import unescape_formula
from ...io.external_grouping import group_by_key
from ...io.input_files import InputFile
from ...io.json_stream import check_nesting
from ...tagset import Label
from ..assembly import sort_messages
from .metadata import parse_flags, pop_conversation_fields
from .parser import Columns, parse_id, read_rows

# These take precedence over the aliases, which an extra column from the input may match.
_OUTPUT_COLUMN_NAMES = {"conversation": "conversation", "id": "message", "time": "time"}
_SENTENCE_FIELDS = ("act", "fine_act", "second_act", "sentence", "start", "end", "confidence")
_RESERVED_FIELDS = {"text", "author", "reply_to", "title", "sentences", "answers", "cue_times"}
_RESERVED_FIELDS |= {*_OUTPUT_COLUMN_NAMES, *_SENTENCE_FIELDS}
# The script of a play has a column "act" too.
_PLAY_ACT = re.compile(r"(?i:act )\w+|[IVX]+")
_SAMPLE_ROW_COUNT = 50


class _Row(NamedTuple):
    line_number: int
    cells: dict[str, str]
    label: Label

    @property
    def message_key(self) -> tuple[str | None, str | None]:
        return parse_id(self.cells.get("id")), self.cells.get("author")

    @property
    def sentence_index(self) -> int | None:
        cell = parse_id(self.cells.get("sentence")) or ""
        return int(cell) if cell.isdecimal() and len(cell) < 10 else None


def get_sentence_table_columns(file: InputFile, columns: Columns) -> Columns | None:
    """Return the columns for `read_sentence_table`, or None if `file` is no sentence table."""
    names = dict(columns.names)
    if names["text"][1:]:
        names["text"] = ["text"]
    for field, name in _OUTPUT_COLUMN_NAMES.items():
        if field not in columns.required:
            names[field] = [name, *names[field]]
    names |= {field: [field] for field in (*_SENTENCE_FIELDS, "scene")}
    sentence_columns = Columns(names, {*columns.required, "act"})
    with suppress(InputError):
        rows = [
            row
            for _, row in islice(
                read_rows(file.copy_silenced(), sentence_columns), _SAMPLE_ROW_COUNT
            )
        ]
        if not all("scene" in row or _PLAY_ACT.fullmatch(row["act"]) for row in rows):
            return sentence_columns
    return None


def read_sentence_table(
    file: InputFile, columns: Columns, day_first: bool | None
) -> Iterator[Conversation]:
    for rows in group_by_key(_read_sentence_rows(file, columns)):
        messages = []
        for message_rows in _group_by_message(rows):
            with file.capture_errors(f"line {message_rows[0].line_number}"):
                messages.append(_build_message(message_rows, day_first))
        title = next(filter(None, (row.cells.get("title") for row in rows)), None)
        if messages:
            id = parse_id(rows[0].cells.get("conversation"))
            extra = pop_conversation_fields(messages)
            yield Conversation(sort_messages(messages), id, title, extra)


def _read_sentence_rows(file: InputFile, columns: Columns) -> Iterator[tuple[Hashable, _Row]]:
    previous, first_line = None, 0
    with file.capture_errors():
        for line_number, cells in read_rows(file, columns):
            cells = {key: unescape_formula(cell) for key, cell in cells.items()}
            if not cells["text"]:
                continue
            label = Label(None, None)
            with file.capture_errors(f"line {line_number}"):
                label = parse_label(cells["act"], cells.get("fine_act"))
            row = _Row(line_number, cells, label)
            if not (previous and _is_continuation(previous, row)):
                first_line = line_number
            previous = row
            yield parse_id(cells.get("conversation")) or first_line, row


def _is_continuation(previous: _Row, row: _Row) -> bool:
    """Return whether `row` belongs to the same message as `previous`."""
    if previous.sentence_index is not None and row.sentence_index is not None:
        is_same_message = previous.message_key == row.message_key
        return is_same_message and row.sentence_index > previous.sentence_index
    return row.message_key[0] is not None and previous.message_key[0] == row.message_key[0]


def _group_by_message(rows: list[_Row]) -> list[list[_Row]]:
    """Group `rows` by message, even if the table was sorted by confidence or act."""
    messages: list[list[_Row]] = []
    indexed_messages: dict[Hashable, tuple[list[_Row], set[int]]] = {}
    for row in rows:
        if row.message_key[0] and row.sentence_index is not None:
            message_rows, indices = indexed_messages.get(row.message_key, ([], set()))
            # A repeated index starts another message with the same id, unless the
            # row above was copied to split its sentence.
            if not message_rows or (
                row.sentence_index in indices and not _is_split(message_rows[-1], row)
            ):
                message_rows, indices = indexed_messages[row.message_key] = [], set()
                messages.append(message_rows)
            message_rows.append(row)
            indices.add(row.sentence_index)
        elif messages and _is_continuation(messages[-1][-1], row):
            messages[-1].append(row)
        else:
            messages.append([row])
    for message_rows in messages:
        if all(row.sentence_index is not None for row in message_rows):
            message_rows.sort(key=lambda row: row.sentence_index or 0)
    return messages


def _is_split(previous: _Row, row: _Row) -> bool:
    return all(previous.cells.get(key) == row.cells.get(key) for key in ("sentence", "end", "time"))


def _build_message(rows: list[_Row], day_first: bool | None) -> Message:
    row_fields = [_parse_extra_fields(row.cells) for row in rows]
    shared = {
        key: value
        for key, value in row_fields[0].items()
        if all(fields.get(key) == value for fields in row_fields)
    }
    sentences, start = [], 0
    for row, fields in zip(rows, row_fields, strict=True):
        end = start + len(row.cells["text"])
        extra = {key: value for key, value in fields.items() if key not in shared}
        marks = pop_marks({"second_act": row.cells.get("second_act")})
        sentences.append(Sentence(start, end, *row.label, extra=extra, **marks))
        start = end + 1
    first = rows[0].cells
    time = first.get("time") or None
    return Message(
        " ".join(row.cells["text"] for row in rows),
        parse_id(first.get("id")),
        first.get("author") or None,
        parse_id(first.get("reply_to")),
        format_iso_time(time, day_first=day_first) or time,
        sentences,
        shared,
    )


def _parse_extra_fields(cells: dict[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = {key: cell for key, cell in cells.items() if cell}
    with suppress(KeyError, ValueError, RecursionError):
        if isinstance(other_fields := json.loads(fields["other_fields"]), dict):
            check_nesting([other_fields])
            del fields["other_fields"]
            fields |= other_fields
    with suppress(KeyError, ValueError, TypeError, RecursionError):
        if isinstance(recipients := json.loads(fields["to"]), list):
            fields["to"] = list(map(str, recipients))
    return {key: value for key, value in parse_flags(fields).items() if key not in _RESERVED_FIELDS}
