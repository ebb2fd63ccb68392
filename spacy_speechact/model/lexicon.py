"""The mapping from a token's text to rows of the embedding table."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any
from zlib import crc32

import numpy as np
import srsly
from spacy.strings import StringStore
from thinc.api import deserialize_attr, serialize_attr

from ..doc.lexeme_getters import get_word_shape
from ..nn.sentence_encoder import UNKNOWN_ROW
from ..text.normalise import normalise_word

_AFFIX_LETTERS = 3
_CACHED_WORDS = 100_000


class Lexicon:
    """The table holds the unknown word, then hashed affixes and shapes, then the words."""

    def __init__(self, affix_rows: int = 0, words: Sequence[str] = ()) -> None:
        self.affix_rows = affix_rows
        self.words = {word: 1 + affix_rows + index for index, word in enumerate(words)}
        # Keyed by spaCy's hash of the text, which outlives a memory zone.
        self._cache: dict[int, tuple[int, ...]] = {}

    def find_rows(self, orths: Iterable[int], strings: StringStore) -> np.ndarray:
        """Return `(words, features)`, the word's own row first."""
        if len(self._cache) > _CACHED_WORDS:
            self._cache = {}
        cache = self._cache
        word_rows = [
            cache.get(orth) or cache.setdefault(orth, self.compute_rows(strings[orth]))
            for orth in orths
        ]
        rows = np.fromiter(chain.from_iterable(word_rows), dtype=np.int64)
        return rows.reshape(len(word_rows), -1)

    def compute_rows(self, text: str) -> tuple[int, ...]:
        word = normalise_word(text)
        row = self.words.get(word, UNKNOWN_ROW)
        if not self.affix_rows:
            return (row,)
        return (
            row,
            1 + crc32(f"<{word[:_AFFIX_LETTERS]}".encode()) % self.affix_rows,
            1 + crc32(f">{word[-_AFFIX_LETTERS:]}".encode()) % self.affix_rows,
            1 + crc32(f"={get_word_shape(text)}".encode()) % self.affix_rows,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.affix_rows, list(self.words))


@serialize_attr.register(Lexicon)
def _serialize_lexicon(_: Any, lexicon: Lexicon, name: str, model: Any) -> bytes:
    return srsly.msgpack_dumps([lexicon.affix_rows, list(lexicon.words)])


@deserialize_attr.register(Lexicon)
def _deserialize_lexicon(_: Any, data: bytes, name: str, model: Any) -> Lexicon:
    return Lexicon(*srsly.msgpack_loads(data))
