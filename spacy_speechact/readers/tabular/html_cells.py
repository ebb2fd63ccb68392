"""Converting the cells that are HTML, and not those that only mention a tag."""

import re

lazy from ...text.html import html_to_text

# HTML starts with a block element, closes a tag or breaks a line.
_HTML_SIGN = re.compile(
    r"\A<(?:!doctype|html|body|div|p|ul|ol|table)[\s>]|(?<![\s`])<br ?/?>|<br ?/?>(?![ `.,?]|\Z)"
    r"|[^\s`]</(?:p|div|span|a|b|i|u|em|strong|li|td|blockquote|pre|code|h\d)>(?!`)|&nbsp;\S",
    re.IGNORECASE,
)
_TAG = re.compile(r"<(/?)([a-z][a-z\d]*+)([\s>])")
_OPTIONAL_END_TAGS = {"br", "hr", "wbr", "p", "li", "dt", "dd", "tr", "td", "th", "html", "body"}
# Conversion drops or distorts the content of these: if one is unclosed, the rest of the cell.
_OPAQUE_TAGS = {
    *("head", "title", "style", "script", "noscript", "template", "iframe", "object", "svg"),
    *("canvas", "video", "audio", "select", "button", "xml", "textarea", "xmp", "plaintext"),
}


def convert_html_cell(cell: str) -> str:
    """Return the text of `cell` if it is an HTML document or fragment, and otherwise `cell`."""
    if "```" in cell or not _HTML_SIGN.search(cell) or _mentions_tag(cell):
        return cell
    # Without elements that break lines, the cell's own line ends are the only ones it has.
    if not re.search(r"(?i)<(?:p|div|br|li|tr|pre)\b", cell):
        cell = cell.replace("\n", "<br>")
    return html_to_text(cell)


def _mentions_tag(cell: str) -> bool:
    """Return whether a tag in `cell` is part of the author's words."""
    tags = _TAG.findall(cell.lower())
    closed = {name for slash, name, _ in tags if slash}
    opaque = {name for _, name, _ in tags} & _OPAQUE_TAGS
    unclosed = {name for _, name, end in tags if end == ">"} - closed - _OPTIONAL_END_TAGS
    if cell.startswith("<"):
        # An export may truncate a document, so an unclosed element alone is no evidence.
        return bool(opaque - closed - {"head"} or (unclosed and not closed))
    return bool(opaque or unclosed)
