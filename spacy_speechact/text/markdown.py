"""Turn Markdown into plain text in which quotations are `> ` lines and code is fenced."""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from ..errors import InputError
from .html import html_to_text
from .lines import is_prose, make_word_set

MAX_MARKDOWN_DEPTH = 50

_KNOWN_TAG = re.compile(
    r"<!--|</?(?:a|b|blockquote|br|code|del|details|div|em|h[1-6]|hr|i|img|ins|kbd|li|ol|p|pre|s"
    r"|samp|small|span|strike|strong|sub|summary|sup|table|t[dhrt]|u|ul|video)(?![\w-])"
)
_BARE_TAG = re.compile(r"<([A-Za-z][\w-]*+)[^<>=/\n]{0,80}>")
_CLOSING_TAG = re.compile(r"</([a-z][\w-]*+)")
_EMPTY_ELEMENTS = make_word_set("br hr img wbr")
_OFTEN_UNCLOSED = make_word_set("p li dt dd tr td th thead tbody col div center details summary")
_CODE_SYMBOL = re.compile(r"[=;{}<>\[\]_#$]|\w\(|\w: ")
# A banner or conflict marker made of ">" is not nesting that needs to be kept.
_DEEP_QUOTE = re.compile(r"^((?: {0,4}>){20})(?: {0,4}>)++", re.MULTILINE)
# After the ">": GitHub's alerts, and the spoilers of Stack Exchange and Reddit.
_CALLOUT = re.compile(r"\[![A-Za-z]++\][+-]?\s*+|!(?: |(?=.*!<))")


def _end_quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """End a quotation at its first unmarked line, which CommonMark would join to it."""
    return silent and state.parentType == "blockquote"


_PARSER = MarkdownIt("commonmark", {"breaks": True, "maxNesting": MAX_MARKDOWN_DEPTH + 1})
_PARSER.enable(["table", "strikethrough"])
_PARSER.block.ruler.before("paragraph", "end_quote", _end_quote, {"alt": ["blockquote"]})


def markdown_to_text(markdown: str) -> str:
    """Return the text that a reader would see. Raises InputError past MAX_MARKDOWN_DEPTH."""
    tokens = _PARSER.parse(_DEEP_QUOTE.sub(r"\1", markdown))
    _unwrap_callouts(tokens)
    elements = _EMPTY_ELEMENTS.union(_CLOSING_TAG.findall(markdown.lower()))
    for token in tokens:
        # The parser silently drops deeper text.
        if token.level >= MAX_MARKDOWN_DEPTH and token.nesting == 1:
            raise InputError(
                f"the Markdown is nested too deeply; the limit is {MAX_MARKDOWN_DEPTH} levels"
            )
        _escape_false_markup(token, elements)
    return html_to_text(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def _unwrap_callouts(tokens: list[Token]) -> None:
    """Turn each blockquote that is an alert or a spoiler, and so the author's text, into a div."""
    open_tags = []
    for index, token in enumerate(tokens):
        if token.type == "blockquote_open":
            inline = tokens[min(index + 2, len(tokens) - 1)]
            is_paragraph = tokens[index + 1].type == "paragraph_open"
            if is_paragraph and (marker := _CALLOUT.match(inline.content)):
                content = inline.content[marker.end() :]
                if marker[0][0] == "!":
                    content = re.sub(r"(?m)!<|>!|^! ?", "", content)
                inline.children = _PARSER.parseInline(content)[0].children
                token.tag = "div"
            open_tags.append(token.tag)
        elif token.type == "blockquote_close":
            token.tag = open_tags.pop()


def _escape_false_markup(token: Token, elements: frozenset[str]) -> None:
    """Keep as text what only looks like markup: List<String>, or an indented paragraph.

    A bare tag that is never closed, and so is not among `elements`, is a word in brackets.
    """

    def escape_unclosed_tag(tag: re.Match[str]) -> str:
        name = tag[1].lower()
        return tag[0] if name in elements or name in _OFTEN_UNCLOSED else escape(tag[0])

    for child in token.children or ():
        if child.type == "html_inline":
            stripped = _BARE_TAG.fullmatch(child.content)
            is_word = stripped and stripped[1].lower() not in elements
            if is_word or not _KNOWN_TAG.match(child.content.lower()):
                child.type = "text"
    if token.type == "html_block":
        token.content = _BARE_TAG.sub(escape_unclosed_tag, token.content)
    if token.type == "code_block" and _is_prose(token.content):
        token.type = "html_block"
        token.content = "<p>" + escape(token.content).replace("\n", "<br>") + "</p>"


def _is_prose(block: str) -> bool:
    ends_as_sentence = block.rstrip().endswith((".", "?", "!"))
    return ends_as_sentence and is_prose(block) and not _CODE_SYMBOL.search(block)
