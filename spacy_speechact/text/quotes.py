"""Quotations that carry a marker on each line: `>`, `|`, `:` or the writer's initials."""

import re

from .code import is_code
from .lines import EXCLUDED, QUOTED, Lines, compile_line_start

# Emoticons such as >_< and >:( and the operator >= start with the marker too.
_ANGLE = r">(?![_.oO-]{0,3}<(?![\w/])|[_.]>|[:;]-?[()\[\]DPpOo3/](?!\w)|=|: *$)"
_NAME = r"[A-Za-z]{1,12}+>+(?!\S)"
QUOTE_START = compile_line_start(rf"{_ANGLE}|[|:](?![^\s|>])|{_NAME}")
_MARKERS = re.compile(rf"^(?:[ \t\xa0]*+(?:>|[|:](?![^\s|>])|{_NAME}))++[ \t]?", re.MULTILINE)
_INITIALS = re.compile(r"[A-Z]{1,4}>")
_AMOUNT = re.compile(r">( ?)[$€£]?\d")

# Mail programs wrap lines at this width or above.
_WRAP_WIDTH = 70


def unquote(passage: str) -> str:
    """Return a quoted passage without the markers at the start of its lines."""
    return _MARKERS.sub("", passage).strip()


def mark_quotes(lines: Lines) -> None:
    runs: list[list[int]] = []
    for index in lines.find_matches(QUOTE_START):
        if runs and (index == runs[-1][1] or _is_wrapped_continuation(lines, runs[-1][1], index)):
            runs[-1][1] = index + 1
        else:
            runs.append([index, index + 1])
    for start, end in runs:
        if end - start > 1 or _is_single_line_quote(lines, start):
            pasted = all(_is_pasted_output(lines[index]) for index in range(start, end))
            lines.mark_range(start, end, EXCLUDED if pasted else QUOTED)


def _is_wrapped_continuation(lines: Lines, start: int, end: int) -> bool:
    """Return whether an unmarked line is the end of a quoted one that a mail program wrapped."""
    if end - start != 1 or not lines.is_own(start):
        return False
    above, line = lines[start - 1], lines[start]
    return (
        len(above) + len(line.split(None, 1)[0]) >= _WRAP_WIDTH
        and above[-1] not in ".?!:"
        and not line[0].isupper()
        and not line.startswith(("+1", "-1", "^"))
    )


def _is_single_line_quote(lines: Lines, index: int) -> bool:
    line = lines[index]
    if line[0] == "|":
        return line.startswith("| ")
    if line[0] != ">":
        # "bob> try this" addresses Bob.
        is_alone = lines.skip_blanks(index + 1) == len(lines) and lines.skip_blanks(0) == index
        return bool(_INITIALS.match(line)) and not is_alone
    if line.startswith(">From "):  # as mbox files escape "From "
        return False
    if amount := _AMOUNT.match(line):
        # "> 5 GB" means "more than" when it continues a sentence or nothing replies to it.
        is_continuation = lines.is_own(index - 1) and lines[index - 1][-1].isalpha()
        replied_to = lines.skip_blanks(index + 1) < len(lines)
        introduced = lines[index - 1].endswith(":") or lines[index - 2].endswith(":")
        return introduced or (bool(amount[1]) and replied_to and not is_continuation)
    return True


def _is_pasted_output(line: str) -> bool:
    """Return whether `line` is a table row, or a command after a console's `>` prompt."""
    return line[0] == line[-1] == "|" or is_code(unquote(line))
