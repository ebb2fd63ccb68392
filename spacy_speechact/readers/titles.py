"""Inclusion of a title or subject in the text of a conversation's first message."""

import re

from ..text import own_words, split_sentences

_QUESTION_MARK = re.compile(r"\?(?!\w)")
_REQUEST = r"please|pls|(?:can|could|would|will) (?:you|someone|anyone)"
_LEADING_REQUEST = re.compile(rf"(?i)(?:{_REQUEST})\b")
_INDIRECT_REQUEST = re.compile(rf"(?i)\b(?:{_REQUEST}|let (?:me|us) know|wonder(?:ing)?)\b")
_FUNCTION_WORDS = {"please", "could", "would", "will", "this", "that", "with", "your", "have"}


def prepend_title(title: str | None, body: str) -> str:
    """Return `body`, preceded by `title` if only the title has author text or a question."""
    if not title or not title.strip():
        return body
    if not body.strip():
        return title
    spans = own_words(body)
    is_question = _QUESTION_MARK.search(title) or _LEADING_REQUEST.match(title)
    if spans and (not is_question or _has_question(title, body, spans)):
        return body
    return f"{title}\n\n{body}"


def _has_question(title: str, body: str, spans: list[tuple[int, int]]) -> bool:
    """Return whether the author `spans` of `body` contain a question or paraphrase `title`."""
    author_text = " ".join(body[start:end] for start, end in spans)
    if _QUESTION_MARK.search(author_text):
        return True
    words = _split_words(title)
    topic = {word for word in words if len(word) > 3} - _FUNCTION_WORDS
    for span in spans:
        for start, end in split_sentences(body, *span):
            sentence_words = _split_words(body[start:end])
            repeats_title = sentence_words == words or (
                len(words) > 3 and sentence_words[: len(words)] == words
            )
            if repeats_title or (
                _INDIRECT_REQUEST.search(body, start, end) and topic & set(sentence_words)
            ):
                return True
    return False


def _split_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
