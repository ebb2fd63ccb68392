"""Conversations as a stream of word ids, and the vocabulary that is safe to keep."""

from array import array
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import IO

import numpy as np
from numpy.typing import NDArray
from spacy.lang.lex_attrs import like_url

from ..data.conversation import Conversation
from ..text.normalise import MENTION, normalise_word
from .storage import create_blank_pipeline

# spaCy's affix search is quadratic in the length of a run without spaces.
_MAX_TOKENISED_LENGTH = 200
_CACHED_RUNS = 2**20
_GAP = 0


class TokenStream:
    """Spools normalised tokens to a file, since the vocabulary is known only at the end."""

    def __init__(self, spool: IO[bytes], *, lang: str, gap: int) -> None:
        """`gap` padding ids follow each message, so that no window reaches into the next one."""
        self.conversation_count = 0
        self.token_count = 0
        self._spool = spool
        self._gap = array("i", [_GAP] * gap).tobytes()
        self._word_ids = {"": _GAP}
        self._conversation_counts: Counter[int] = Counter()
        nlp = create_blank_pipeline(lang)
        # Only the tokens' text is needed, and lexical attributes would take most of the time.
        nlp.vocab.lex_attr_getters = {}  # type: ignore[attr-defined]
        self._tokenizer = nlp.tokenizer
        # The tokenizer treats each run between spaces alone, and most runs recur.
        self._encode = lru_cache(_CACHED_RUNS)(self._encode_run)

    def add_conversation(self, conversation: Conversation) -> None:
        seen_ids: set[int] = set()
        for message in conversation.messages:
            encoded = b"".join(map(self._encode, message.text.split()))
            word_ids = array("i", encoded)
            seen_ids.update(word_ids)
            self.token_count += len(word_ids)
            self._spool.write(encoded + self._gap)
        self._conversation_counts.update(seen_ids)
        self.conversation_count += 1

    def select_vocabulary(self, min_threads: int) -> list[str]:
        """Return the words of at least `min_threads` conversations, most frequent first."""
        words = [
            word
            for word, word_id in self._word_ids.items()
            if self._conversation_counts[word_id] >= min_threads and not _is_address(word)
        ]
        return sorted(
            words, key=lambda word: (-self._conversation_counts[self._word_ids[word]], word)
        )

    def read_blocks(self, words: list[str], size: int = 2**21) -> Iterator[NDArray[np.int32]]:
        """Yield the tokens as indices into `words`; `len(words)` is a gap or any other word."""
        index = np.full(len(self._word_ids), len(words), dtype=np.int32)
        index[[self._word_ids[word] for word in words]] = np.arange(len(words))
        self._spool.seek(0)
        while block := self._spool.read(size * index.itemsize):
            yield index[np.frombuffer(block, dtype=np.int32)]

    def _encode_run(self, run: str) -> bytes:
        if len(run) > _MAX_TOKENISED_LENGTH:
            tokens = [run]
        else:
            tokens = [token.text for token in self._tokenizer(run)]
        word_ids = self._word_ids
        encoded = [word_ids.setdefault(normalise_word(token), len(word_ids)) for token in tokens]
        return array("i", encoded).tobytes()


def _is_address(word: str) -> bool:
    """Detect the addresses that `normalise_word` does not replace with a placeholder."""
    return like_url(word) or ("@" in word and word not in ("@", MENTION))
