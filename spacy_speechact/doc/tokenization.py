"""Bounds on the cost of spaCy's rule-based tokenizer. Ordinary text gets the same tokens.

The tokenizer strips one affix at a time from each whitespace-delimited chunk, and scans the whole
chunk each time, which is quadratic. It also stops caching at the first contraction or line break.
"""

import re
import string
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import filterfalse
from typing import Any

from spacy.lang.en import English
from spacy.tokenizer import Tokenizer
from spacy.util import compile_infix_regex, compile_prefix_regex, compile_suffix_regex

# A chunk is oversized if it is longer than _MAX_CHUNK_LENGTH, or longer than _PIECE_LENGTH with
# a run of symbols at either end. It is cut into tokens of _PIECE_LENGTH characters.
_MAX_CHUNK_LENGTH = 1000
_PIECE_LENGTH = 100
_RUN_LENGTH = 30
_SYMBOL_RUN = re.compile(rf"[\W_]{{{_RUN_LENGTH}}}")
_FIRST_EMOJI = "\U0001f000"
_PIECE = re.compile(rf".{{1,{_PIECE_LENGTH}}}", re.DOTALL)

# Each costs about 400 bytes with its lexeme.
_CACHED_CHUNKS = 100_000
_CHUNKS_PER_CALL = 50


def _is_oversized(chunk: str) -> bool:
    length = len(chunk)
    return length > _PIECE_LENGTH and bool(
        length > _MAX_CHUNK_LENGTH
        or _SYMBOL_RUN.match(chunk)
        or _SYMBOL_RUN.match(chunk, length - _RUN_LENGTH)
    )


class _Rule:
    """Wraps one of the tokenizer's regular expression methods, and skips oversized chunks."""

    def __init__(self, method: Any) -> None:
        self.method = method
        self.seen_chunks: set[str] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.method,)

    @property
    def pattern(self) -> str:
        """What `Tokenizer.to_bytes` saves, so a saved tokenizer is unchanged."""
        return self.method.__self__.pattern

    def apply(self, chunk: str) -> Any:
        return None if _is_oversized(chunk) else self.method(chunk)


class _InfixRule(_Rule):
    def apply(self, chunk: str) -> Iterable[re.Match[str]]:
        return _PIECE.finditer(chunk) if _is_oversized(chunk) else self.method(chunk)


class _EnglishInfixRule(_InfixRule):
    def apply(self, chunk: str) -> Iterable[re.Match[str]]:
        return () if chunk.isascii() and chunk.isalnum() else super().apply(chunk)


class _EnglishPrefixRule(_Rule):
    def apply(self, chunk: str) -> re.Match[str] | None:
        if (chunk.isascii() and chunk[:3].isalnum()) or _is_oversized(chunk):
            return None
        # Every alternative is anchored, but `search` would try each at every offset.
        return self.method.__self__.match(chunk)


class _EnglishSuffixRule(_Rule):
    def __init__(self, method: Any) -> None:
        super().__init__(method)
        self._search_tail = lru_cache(maxsize=4096)(method)

    def apply(self, chunk: str) -> re.Match[str] | None:
        # Apart from a run of dots, a suffix and its lookbehind are shorter than the tail.
        if (tail := chunk[-5:]).isascii():
            if tail.isalpha():
                return None
            if tail[-1:] in ",?!:;)" or (tail[-1] == "." and tail[-2:] != ".."):
                tail = tail[-3:]
        else:
            tail = tail[-1] if tail[-1] >= _FIRST_EMOJI else chunk[-16:]
        if _is_oversized(chunk):
            return None
        return self.method(chunk) if tail.endswith("..") else self._search_tail(tail)


class _EnglishUrlRule(_Rule):
    def apply(self, chunk: str) -> re.Match[str] | None:
        return super().apply(chunk) if "." in chunk else None


@lru_cache(maxsize=1)
def _get_rule_types() -> list[tuple[str, Callable[..., Any], type[_Rule], type[_Rule]]]:
    """Return each attribute, its English default, a wrapper for that, and a general wrapper."""
    english: Any = English.Defaults
    return [
        ("prefix_search", compile_prefix_regex(english.prefixes).search, _EnglishPrefixRule, _Rule),
        ("suffix_search", compile_suffix_regex(english.suffixes).search, _EnglishSuffixRule, _Rule),
        (
            "infix_finditer",
            compile_infix_regex(english.infixes).finditer,
            _EnglishInfixRule,
            _InfixRule,
        ),
        ("url_match", english.url_match, _EnglishUrlRule, _Rule),
    ]


def _get_rule(method: Any) -> _Rule | None:
    rule = getattr(method, "__self__", None)
    return rule if isinstance(rule, _Rule) else None


def unwrap_rule(method: Any) -> Any:
    return rule.method if (rule := _get_rule(method)) else method


def bound_tokenizer_cost(tokenizer: Any) -> None:
    """Wrap the rules of a `Tokenizer` in place. Loading a tokenizer removes the wrappers."""
    if type(tokenizer) is not Tokenizer:
        return
    wrapped = {}
    for name, default, english_type, general_type in _get_rule_types():
        method = getattr(tokenizer, name)
        if method is not None and _get_rule(method) is None:
            is_default = getattr(method, "__self__", None) == default.__self__  # type: ignore[attr-defined]
            wrapped[name] = (english_type if is_default else general_type)(method).apply
    if wrapped:
        # Each assignment reloads the special cases, so there are none until the last.
        special_cases, tokenizer.rules = tokenizer.rules, {}
        for name, method in wrapped.items():
            setattr(tokenizer, name, method)
        tokenizer.rules = special_cases
    tokenizer.max_cache_size = max(tokenizer.max_cache_size, 2 * _CACHED_CHUNKS)


def warm_cache(tokenizer: Any, text: str) -> None:
    """Tokenise the unseen chunks of `text` apart from special cases, so that they are cached."""
    rule = _get_rule(getattr(tokenizer, "suffix_search", None))
    if rule is None or len(rule.seen_chunks) >= _CACHED_CHUNKS or tokenizer.vocab.in_memory_zone:
        return
    unseen = set(filterfalse(rule.seen_chunks.__contains__, text.split()))
    new_chunks = [chunk for chunk in unseen if len(chunk) <= _PIECE_LENGTH]
    rule.seen_chunks.update(new_chunks)
    special_cases = tokenizer.rules.keys()
    cacheable = [
        chunk
        for chunk in new_chunks
        if special_cases.isdisjoint((chunk, core := chunk.strip(string.punctuation), core + "."))
    ]
    # A special case that passes the filter stops the caching for the rest of its call.
    for start in range(0, len(cacheable), _CHUNKS_PER_CALL):
        tokenizer(" ".join(cacheable[start : start + _CHUNKS_PER_CALL]))
