"""Jira's CSV export: its comment cells and its wiki markup."""

import re
from collections import Counter
from collections.abc import Mapping

# A comment cell is "time;author;text". Jira Cloud gives the author as an account id.
COMMENT_PREFIX = re.compile(r"([^;\n]{6,30}:\d\d[^;\n]{0,12});([^;\n]{0,130});")

_BLOCK_TAG = re.compile(r"(?<![{\\])\{(code|noformat|quote)(?::[^{}\n]{0,200})?\}")
_MENTION = re.compile(r"\[~(accountid:)?([^\[\]\n]{1,130})\]", re.IGNORECASE)
_URL = r"(?:https?://|mailto:|ftp://)[^\s|\[\]]++"
_CODE_SPAN = re.compile(r"\{\{(?!\{\{)(?:\{\})?([^\n]{1,200}?)(?:\{\})?\}\}")
# Applied in this order to the text outside code.
_SUBSTITUTIONS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"\{(?:color|panel|anchor|expand)(?::[^{}\n]{0,200})?\}", ""),
        (r"(?<!\w)!(?:[^\s!|][^!|\n]{0,200}\.(?i:png|jpe?g|gif|svg|bmp|webp|mp4|mov)"
         r"|https?://[^\s!|]++(?=[|]))(?:\|[^!\n]{0,300})?!", ""),
        (r"\[\^([^\[\]\n]++)\]", r"\1"),
        (rf"\[({_URL})(?:\|[^\[\]\n]*+)?\]", r"\1"),
        (r"\[([^|\[\]\n]++)\|[^\s\[\]]++\]", r"\1"),
        (r"^ *+h[1-6]\. ++(.++)", r"\n\1\n"),
        (r"^ *+bq\. ", "> "),
        (r"^ *+[*#]++ ", "- "),
        (r"\|\|", "|"),
        (r"\{[*_+]\}", ""),
        (r"(?<![\w*+\\/])([*_+])(?=[^\s*_+])([^*_+\n]{1,300})(?<=\S)\1(?![\w*+])", r"\2"),
        (r"(?<!\S)\\\\(?!\S)|\\\\$", "\n"),
        (r"\\([-{}\[\]*_+!|#~^?])", r"\1"),
        # Emoticons that are a reply by themselves.
        (r"(?<!\S)\(y\)(?!\w)", "👍"),
        (r"(?<!\S)\(n\)(?!\w)", "👎"),
    )
]  # fmt: skip


def shorten_names(names: Mapping[str, str]) -> dict[str, str]:
    """Map each id in `names` to its given name if that is unique, so that a mention is one word."""
    # "Holt, Mira" has the given name last.
    given = {id: (name.rpartition(",")[2].split() or [name])[0] for id, name in names.items()}
    counts = Counter(given.values())
    return {id: given[id] if counts[given[id]] == 1 else name for id, name in names.items()}


def jira_to_text(markup: str, mention_names: Mapping[str, str]) -> str:
    """Return `markup` as text in which quotations are `> ` lines and code is fenced.

    mention_names: the name to write for each account id.
    """
    lines: list[str] = []
    start, code_tag, is_quoted = 0, None, False

    def add_block(text: str) -> None:
        if not text.strip():
            return
        if code_tag:
            fence = "`" * (1 + max(map(len, re.findall("`{3,}", text)), default=2))
            text = f"{fence}\n{text.strip('\n')}\n{fence}"
        else:
            text = _convert_inline_markup(text, mention_names).strip()
        lines.extend(["", *("> " * is_quoted + line for line in text.split("\n"))])

    tags = list(_BLOCK_TAG.finditer(markup))
    last_tags = {tag[1]: tag for tag in tags}
    for tag in tags:
        is_closing = tag[1] == code_tag or (tag[1] == "quote" and is_quoted and not code_tag)
        # A tag inside code is code, and one that is never closed is text.
        if not is_closing and (code_tag or tag is last_tags[tag[1]]):
            continue
        add_block(markup[start : tag.start()])
        start = tag.end()
        if tag[1] == "quote":
            is_quoted = not is_closing
        else:
            code_tag = None if is_closing else tag[1]
    add_block(markup[start:])
    return "\n".join(lines).strip()


def _convert_inline_markup(text: str, mention_names: Mapping[str, str]) -> str:
    def format_mention(match: re.Match[str]) -> str:
        return "@" + mention_names.get(match[2], "user" if match[1] else match[2])

    # Even indices hold prose, odd indices the content of code spans.
    fragments = _CODE_SPAN.split(text)
    for index, fragment in enumerate(fragments):
        if index % 2:
            fragments[index] = f"`{fragment}`"
            continue
        # A fragment after a code span does not start a line.
        fragment = "`" * bool(index) + fragment
        for pattern, replacement in _SUBSTITUTIONS:
            fragment = pattern.sub(replacement, fragment)
        fragments[index] = _MENTION.sub(format_mention, fragment[bool(index) :])
    return "".join(fragments)
