"""Faster equivalents of the functions that spaCy calls for each new word."""

from collections.abc import Callable
from functools import lru_cache
from operator import itemgetter
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any

from spacy.lang import lex_attrs
from spacy.vocab import Vocab

# Words that differ only within these classes have the same shape.
_CHARACTER_CLASSES = bytes.maketrans(
    (ascii_lowercase + ascii_uppercase + digits).encode(), b"x" * 26 + b"X" * 26 + b"0" * 10
)


def get_word_shape(text: str) -> str:
    return _get_class_shape(text[:100].encode().translate(_CHARACTER_CLASSES))


@lru_cache(maxsize=4096)
def _get_class_shape(classes: bytes) -> str:
    return lex_attrs.word_shape(classes.decode())


_EQUIVALENTS: dict[Callable[[str], Any], Callable[[str], Any]] = {
    lex_attrs.word_shape: get_word_shape,
    lex_attrs.lower: str.lower,
    lex_attrs.prefix: itemgetter(0),
    lex_attrs.suffix: itemgetter(slice(-3, None)),
    lex_attrs.is_alpha: str.isalpha,
    lex_attrs.is_ascii: str.isascii,
    lex_attrs.is_digit: str.isdigit,
    lex_attrs.is_lower: str.islower,
    lex_attrs.is_space: str.isspace,
    lex_attrs.is_title: str.istitle,
    lex_attrs.is_upper: str.isupper,
}


def replace_lexeme_getters(vocab: Vocab) -> None:
    """Replace spaCy's default getters. A language's or a user's own are kept."""
    getters = vocab.lex_attr_getters or {}  # type: ignore[attr-defined]
    getters.update({key: _EQUIVALENTS.get(getter, getter) for key, getter in getters.items()})
