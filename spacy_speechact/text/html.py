"""Turn HTML into plain text in which quotations are `> ` lines and code is fenced."""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..errors import InputError
from .lines import make_word_set

MAX_HTML_DEPTH = 1000

# The parser copies each open formatting element into every later block.
_MAX_COPIES = 1_000_000
_MAX_QUOTE_MARKERS = 5

_PARAGRAPHS = make_word_set("p h1 h2 h3 h4 h5 h6 ul ol dl table blockquote aside figure details hr")
_LINES = make_word_set(
    "div li dt dd tr section article header footer main nav address center form fieldset "
    "summary caption figcaption"
)
_INVISIBLE = make_word_set(
    "head title style script noscript template iframe object svg canvas video audio select "
    "button xml -comment"
)
_FORMATTING = make_word_set("a b big code em font i nobr s small strike strong tt u")
_NEVER_NEST = make_word_set(
    "area base br col embed hr img input link meta param source track wbr "
    "p tr td th option html body"
)
_TAG = re.compile(
    r"""<!--.*?(?:-->|\Z)|<(/?)([A-Za-z][^\s/>]*+)(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+""",
    re.DOTALL,
)
_QUOTE_CONTAINER = re.compile(
    r"yahoo_quoted|protonmail_quote|zmail_extra|OLK_SRC_BODY_SECTION|moz-forward-container"
    r"|bbcode[_-]quote|quotecontent|mail-editor-reference-message-container"
)
_BOILERPLATE = re.compile(r"onebox(?<!inline-onebox)(?![\w-])|lightbox|quote-controls|poll-info")
_HIDDEN = re.compile(r"display: ?none")
_SPACES = re.compile(r"[\s\u200b\u200e\u200f\ufeff]+")
_BACKTICKS = re.compile(r"`{3,}")


def html_to_text(html: str) -> str:
    """Return the text that a reader would see. Raises InputError past MAX_HTML_DEPTH."""
    _check_nesting(html)
    body = LexborHTMLParser(html).body
    if body is None:
        return ""
    renderer = _TextRenderer(body)
    # Each element is a generator that yields its children, so depth uses no call stack.
    open_elements = [renderer.write_element(body)]
    while open_elements:
        child = next(open_elements[-1], None)
        if child is None:
            open_elements.pop()
        elif child.is_text_node:
            renderer.add_text(child.text_content or "")
        elif len(open_elements) > MAX_HTML_DEPTH:
            raise _make_depth_error()
        else:
            open_elements.append(renderer.write_element(child))
    return renderer.get_text()


def _make_depth_error() -> InputError:
    return InputError(f"the HTML is nested too deeply; the limit is {MAX_HTML_DEPTH:,} elements")


def _check_nesting(html: str) -> None:
    """Refuse runaway nesting before the parser, whose time grows with the square of it."""
    if html.count("<") <= MAX_HTML_DEPTH:
        return
    unclosed: Counter[str] = Counter()
    depth = formatting = copies = 0
    in_definition = False
    for match in _TAG.finditer(html):
        closes, name = match[1], (match[2] or "").lower()
        if name in ("li", "dt", "dd"):
            # An item closes the one before it, unless that is of the other kind of list.
            depth += in_definition == (name == "li")
            in_definition = name != "li"
        elif name and name not in _NEVER_NEST and (unclosed[name] or not closes):
            step = -1 if closes else 1
            unclosed[name] += step
            depth += step
            formatting += step * (name in _FORMATTING)
        copies += formatting
        # The parser closes some elements by itself, so this count has a margin.
        if depth > 3 * MAX_HTML_DEPTH or copies > _MAX_COPIES:
            raise _make_depth_error()


class _TextRenderer:
    """The lines written so far, and the state of the one being written."""

    def __init__(self, body: LexborNode) -> None:
        self.lines: list[str] = []
        self.fragments: list[str] = []
        self.bullet = ""
        self.gap = False
        self.quote_depth = 0
        self.written_depth = 0
        self.verbatim = False
        self.in_data_table = False
        self.list_numbers: list[int | None] = []
        self.has_blockquote = body.css_first("blockquote") is not None
        self.char_count = len("".join(body.text().split()))

    def get_text(self) -> str:
        self.end_line()
        return "\n".join(self.lines)

    def add_text(self, text: str) -> None:
        if self.verbatim:
            *whole, text = text.split("\n")
            for line in whole:
                self.fragments.append(line)
                self.add_line_break()
        self.fragments.append(text)

    def end_line(self, *, gap: bool = False) -> bool:
        """Write the current line if it has text, and return whether it had."""
        line = "".join(self.fragments)
        line = line.rstrip() if self.verbatim else _SPACES.sub(" ", line).strip()
        self.fragments.clear()
        if line:
            if self.gap and self.lines:
                self.lines.append(
                    _format_markers(min(self.quote_depth, self.written_depth)).rstrip()
                )
            self.lines.append(_format_markers(self.quote_depth) + self.bullet + line)
            self.bullet, self.gap, self.written_depth = "", False, self.quote_depth
        self.gap |= gap
        return bool(line)

    def add_line_break(self) -> None:
        if not self.end_line():
            self.gap = True

    def write_element(self, element: LexborNode) -> Iterator[LexborNode]:
        """Write what comes before and after an element's children, and yield those between."""
        tag, attributes = element.tag or "", element.attributes if element.is_element_node else {}
        names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"
        style = attributes.get("style") or ""
        children = element.iter(include_text=True)
        if tag in _INVISIBLE or "hidden" in attributes or _HIDDEN.search(style):
            return
        if _BOILERPLATE.search(names) and tag != "a":
            self.end_line(gap=True)
        elif tag == "br":
            self.add_line_break()
        elif tag == "img":
            self.add_text((attributes.get("alt") or "") if "emoji" in names else "")
        elif tag == "pre":
            is_wrapped_mail = "wrap" in attributes or "moz-" in names
            yield from self._write_preformatted(element, is_wrapped_mail)
        elif self._is_quotation(tag, names, style):
            self.end_line(gap=True)
            self.quote_depth += 1
            yield from children
            self.end_line(gap=True)
            self.quote_depth -= 1
        elif tag in _PARAGRAPHS or tag in _LINES:
            yield from self._write_block(element, tag, names)
        else:
            if tag in ("td", "th"):
                self.add_text(" | " if self.in_data_table else " ")
            elif "@" in tag:  # an address in angle brackets that the sender did not escape
                self.add_text(f"<{tag}>")
            yield from children

    def _is_quotation(self, tag: str, names: str, style: str) -> bool:
        if tag == "blockquote":
            # Gmail's indent button makes a blockquote with no border.
            return not ("40px" in style and "border:none" in style.replace(" ", ""))
        if "gmail_quote" in names:
            # Inline replies are in this container, between its blockquotes.
            return not self.has_blockquote
        return (tag == "aside" and "quote" in names) or bool(_QUOTE_CONTAINER.search(names))

    def _write_block(self, element: LexborNode, tag: str, names: str) -> Iterator[LexborNode]:
        is_list, was_data_table = tag in ("ul", "ol"), self.in_data_table
        # Outlook makes a paragraph of each line.
        gap = tag in _PARAGRAPHS and "MsoNormal" not in names
        gap = gap and not (is_list and self.list_numbers)
        self.end_line(gap=gap and not self.bullet)
        if "divRplyFwdMsg" in names:
            # Outlook's earlier mail has no container: it is everything from this header on.
            self.quote_depth += 1
        if is_list:
            self.list_numbers.append(0 if tag == "ol" else None)
        elif tag == "li":
            self.bullet = self._format_next_bullet()
        elif tag == "table":
            # Tables without a head lay out the text of a mail.
            self.in_data_table = any(child.tag == "thead" for child in element.iter())
        yield from element.iter(include_text=True)
        if tag == "tr" and self.in_data_table:
            self.add_text(" |")
        is_spacer = "\xa0" in "".join(self.fragments)
        if not self.end_line(gap=gap) and is_spacer:
            self.gap = True
        if is_list:
            self.list_numbers.pop()
        elif tag == "li":
            self.bullet = ""
        self.in_data_table = was_data_table

    def _format_next_bullet(self) -> str:
        number = self.list_numbers[-1] if self.list_numbers else None
        if number is None:
            return "- "
        self.list_numbers[-1] = number + 1
        return f"{number + 1}. "

    def _write_preformatted(self, pre: LexborNode, is_wrapped_mail: bool) -> Iterator[LexborNode]:
        if self.verbatim:
            yield from pre.iter(include_text=True)
            return
        code = pre.text()
        # Some programs send a whole plain-text mail in one <pre>.
        is_whole_mail = len("".join(code.split())) >= self.char_count and not pre.css_first("code")
        is_code = not (is_wrapped_mail or is_whole_mail) and code.strip()
        fence = "`" * (1 + max(map(len, _BACKTICKS.findall(code)), default=2)) if is_code else ""
        self.end_line(gap=True)
        self.verbatim, self.bullet = True, ""
        self.add_text(fence + "\n")
        yield from pre.iter(include_text=True)
        self.end_line()
        self.gap = False
        self.add_text(fence)
        self.end_line(gap=True)
        self.verbatim = False


def _format_markers(depth: int) -> str:
    return "> " * min(depth, _MAX_QUOTE_MARKERS)
