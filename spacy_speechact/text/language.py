"""Detect text that is clearly not English. Undecidable text counts as English."""

import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from .lines import make_word_set

# Frequent in English and absent from other languages: one near the start proves English.
_ENGLISH_MARKERS = make_word_set(
    "the and you that this with it it's i'm don't what which would should could there they your "
    "thanks please from about how but does translate translation"
)
_PREFIX_LENGTH = 48
# From Greek to Southeast Asian scripts, kana, Han and Hangul. Mathematical letters are not here.
_SCRIPT = r"\u0370-\u1cff\u1f00-\u1fff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_SCRIPT_RUN = re.compile(rf"[{_SCRIPT}]{{2,}}")
_NON_ASCII_LETTER = re.compile(rf"[À-ÖØ-öø-ɏḀ-ỿ{_SCRIPT}]")
_LOWER_CASE_LETTERS = re.sub(rb"[^a-z]", b" ", bytes(range(256)).lower())
_INLINE_CODE = re.compile(r"`[^`]*+`")
_QUOTATION = re.compile(r'["“«][^"“”«»]*+["”»]?|(?<!\S)[\'‘].{0,200}?[\'’](?!\w)')
# Identifiers, paths, addresses and mentions are in no language.
_NON_WORD = re.compile(r"(?<!\S)(?=\S*?(?:[@#_=\\<>{}]|[a-z][A-Z\d(]|\w[./:]/?/?\w))[!-~]++(?!\S)")
# Names of several words, and the foreign phrases that English has adopted.
_NAME_OR_IDIOM = re.compile(
    r"\b(?:[A-ZÀ-Þ][a-zß-ÿ]++(?: [A-ZÀ-Þ][a-zß-ÿ]++)++|(?i:c.est la vie|je ne sais quoi"
    r"|hasta la vista|que ser[aá],? ser[aá]|mi casa es su casa|por ?qu[eé] no los dos))"
)
_LATIN_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ]+")

_MIN_FOREIGN_WORDS = 3
_MIN_FOREIGN_FRACTION = 0.3
# Other languages borrow English terms: one is allowed for this many foreign words.
_FOREIGN_WORDS_PER_LOAN = 3


class _Lexicon(NamedTuple):
    english: frozenset[str]
    foreign: frozenset[str]
    languages: list[frozenset[str]]


@cache
def _load_lexicon() -> _Lexicon:
    content = json.loads((files("spacy_speechact") / "pretrained/language_words.json").read_bytes())
    languages = [make_word_set(words) for words in content["foreign"].values()]
    english = make_word_set(content["english"]) | _ENGLISH_MARKERS
    return _Lexicon(english, frozenset().union(*languages), languages)


def flag_foreign_sentences(sentences: Sequence[str]) -> list[bool]:
    """Return whether each of one message's `sentences` is clearly not English.

    A sentence with too little evidence, such as "Merci.", follows the message as a whole.
    """
    message = " ".join(sentences)
    if not _may_be_foreign(message):
        return [False] * len(sentences)
    if is_foreign(message):
        return [is_foreign(sentence) or not _has_english(sentence) for sentence in sentences]
    return list(map(is_foreign, sentences))


def is_foreign(text: str) -> bool:
    """Return whether `text` is clearly not English, by its script or its frequent words."""
    if not _ENGLISH_MARKERS.isdisjoint(text[:_PREFIX_LENGTH].lower().split()):
        return False
    if not _may_be_foreign(text):
        return False
    text = _INLINE_CODE.sub(" ", text)
    # English that quotes or introduces foreign words is English.
    frame = _QUOTATION.sub(" ", text)
    introduction, colon, _ = frame.partition(": ")
    if colon and _has_english(introduction) and not _is_mostly_foreign(introduction, minimum=1):
        return False
    return _is_mostly_foreign(frame if _has_english(frame) else text)


def _may_be_foreign(text: str) -> bool:
    """Apply a cheap necessary condition, which nearly all English fails."""
    if not text.isascii() and _NON_ASCII_LETTER.search(text):
        return True
    words = text.encode("ascii", "replace").translate(_LOWER_CASE_LETTERS).decode().split()
    return len(_load_lexicon().foreign.intersection(words)) >= _MIN_FOREIGN_WORDS


def _has_english(text: str) -> bool:
    return not _load_lexicon().english.isdisjoint(_LATIN_WORD.findall(text.lower()))


def _is_mostly_foreign(text: str, minimum: int = _MIN_FOREIGN_WORDS) -> bool:
    """Return whether `text` has at least `minimum` words of one language, and few English ones."""
    lexicon = _load_lexicon()
    text = _NAME_OR_IDIOM.sub(" ", _NON_WORD.sub(" ", text))
    words = set(_LATIN_WORD.findall(text.lower()))
    english_count = len(words & lexicon.english)
    # Many scripts do not separate words, so count letters. Emoticons repeat a few of them.
    letter_count = len(set("".join(_SCRIPT_RUN.findall(text))))
    if letter_count > (3 + 2 * (len(words) + english_count) if words else 1):
        return True
    matches = words & lexicon.foreign
    foreign_count = max(len(matches & language) for language in lexicon.languages) if matches else 0
    if foreign_count:
        foreign_count += sum(not word.isascii() for word in words - matches)
    return foreign_count >= max(
        minimum, _MIN_FOREIGN_FRACTION * len(words), _FOREIGN_WORDS_PER_LOAN * english_count + 1
    )
