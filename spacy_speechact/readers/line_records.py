"""Text files in which a header line starts each message."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from ..data.conversation import MAX_MESSAGE_CHARACTERS
from ..io.input_files import InputFile


class Record(NamedTuple):
    """The text from the end of `header` to the next header. Text above the first has none."""

    line_number: int
    header: re.Match[str] | None
    text: str


def split_records(
    file: InputFile, file_lines: Iterable[str], match_header: Callable[[str], re.Match[str] | None]
) -> Iterator[Record]:
    """Yield the records of `file_lines` one at a time, reporting those that are too long."""
    start, header, length = 1, None, 0
    lines: list[str] = []
    for line_number, line in enumerate(chain(file_lines, [None]), 1):
        match = None if line is None else match_header(line)
        if match or line is None:
            if length > MAX_MESSAGE_CHARACTERS:
                reason = f"the limit for one message is {MAX_MESSAGE_CHARACTERS:,} characters"
                file.report_error(reason, f"line {start}")
            elif (text := "".join(lines)).strip() or header:
                yield Record(start, header, text)
            start, header, length, lines = line_number, match, 0, []
        if line is not None:
            rest = line[match.end() :] if match else line
            if (length := length + len(rest)) <= MAX_MESSAGE_CHARACTERS:
                lines.append(rest)
