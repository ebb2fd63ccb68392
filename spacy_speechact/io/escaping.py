"""Escapes input text so that terminals and spreadsheets do not interpret it."""

import logging
import re

# C0 and C1 controls other than tab and line ends, and the bidirectional overrides.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|\t")


def replace_controls(text: str) -> str:
    return text if text.isprintable() else _CONTROLS.sub("\ufffd", text)


def sanitise_log_record(record: logging.LogRecord) -> bool:
    """A logging filter: messages quote file names and input, and handlers print to terminals."""
    record.msg, record.args = replace_controls(record.getMessage()), ()
    return True


def escape_controls(json_text: str) -> str:
    """Escape the control characters and line separators that JSON allows unescaped."""
    if json_text.isascii() and "\x7f" not in json_text:
        return json_text
    pattern = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
    return re.sub(pattern, lambda match: f"\\u{ord(match[0]):04x}", json_text)


def collapse_whitespace(text: str) -> str:
    return replace_controls(" ".join(text.split()))


def escape_formula(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `text` as a formula."""
    text = replace_controls(text)
    return "'" + text if _FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    """Invert `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
