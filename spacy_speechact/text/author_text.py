"""Find what the author of a message wrote, and what they quoted."""

from .code import CODE_START, mark_code, mark_fences
from .invitations import INVITATION_START, mark_invitations
from .lines import OWN, QUOTED, Lines, join_line_starts, normalise_newlines
from .notices import (
    DEVICE_OPENINGS,
    NOTICE_KEYWORD,
    NOTICE_OPENINGS,
    NOTICE_START,
    is_device_footer,
    mark_fixed_notices,
    mark_worded_notices,
)
from .quotes import QUOTE_START, mark_quotes
from .reply_headers import ATTRIBUTION_END, HEADER_START, mark_history
from .signatures import SIGNATURE_START, mark_signatures

_ANY_RULE_START = join_line_starts(
    QUOTE_START, ATTRIBUTION_END, HEADER_START, INVITATION_START, NOTICE_START, SIGNATURE_START,
    CODE_START,
)  # fmt: skip
_OPENINGS = NOTICE_OPENINGS + DEVICE_OPENINGS


def own_words(text: str) -> list[tuple[int, int]]:
    """Return the offsets of each run of the author's own words, trimmed and in order.

    Quotations, attributions, headers, signatures, footers, code and logs lie between the runs.
    """
    trimmed = text.strip()
    # Fast path: of a single line that starts with a word, only a notice is excluded.
    is_line = "\n" not in trimmed and "\r" not in trimmed and trimmed[:1].isalnum()
    if not is_line or trimmed.startswith(_OPENINGS):
        if is_line and trimmed.startswith(DEVICE_OPENINGS):
            if is_device_footer(trimmed):
                return []
        elif (lines := _classify_lines(text)) is not None and any(lines.kinds):
            return lines.get_spans(OWN)
    start = text.find(trimmed[:1])
    return [(start, start + len(trimmed))] if trimmed else []


def quotations(text: str) -> list[tuple[int, int]]:
    """Return the offsets of each quoted passage, markers included and attribution left out."""
    lines = _classify_lines(text)
    return [] if lines is None else lines.get_spans(QUOTED)


def _classify_lines(original: str) -> Lines | None:
    """Return None if no rule applies, which two searches show for most messages."""
    text = "\n" + normalise_newlines(original)
    starts = [match.start() for match in _ANY_RULE_START.finditer(text)]
    has_fence = "```" in text or "~~~" in text
    if not (starts or has_fence or NOTICE_KEYWORD.search(text.lower())):
        return None
    lines = Lines(original, text, starts)
    # The order matters: each rule examines only the lines that are still OWN.
    if has_fence:
        mark_fences(lines)
    mark_quotes(lines)
    mark_history(lines)
    mark_invitations(lines)
    mark_fixed_notices(lines)
    mark_worded_notices(lines)
    mark_signatures(lines)
    mark_code(lines)
    return lines
