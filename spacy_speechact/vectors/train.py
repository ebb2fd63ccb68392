"""From conversations to GloVe vectors."""

from collections.abc import Callable, Iterable
from tempfile import TemporaryFile

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..corpora.deduplication import HeldOutSet
from ..data.conversation import Conversation
from ..errors import InputError
from ..io.temporary_storage import translate_write_errors
from .cooccurrence import count_cooccurrences
from .glove import GloVe
from .token_stream import TokenStream


def train_vectors(
    conversations: Iterable[Conversation],
    *,
    exclude: Iterable[Conversation] = (),
    lang: str = "en",
    width: int = 300,
    window: int = 10,
    min_threads: int = 10,
    epochs: int = 25,
    seed: int = 0,
    report: Callable[[str], None] = lambda line: None,
) -> tuple[list[str], NDArray[np.float32]]:
    """Return the vocabulary and its (words, width) table. `report` is given lines of progress."""
    words, counts = _count_corpus(
        conversations, HeldOutSet(exclude), lang, window, min_threads, report
    )
    if not counts.nnz:
        raise InputError(
            f"too little text: a word needs {min_threads} conversations to be kept, "
            "and no two such words co-occur. Add text, or lower --min-threads"
        )
    report(f"{len(words):,} words, {counts.nnz:,} pairs")
    model = GloVe(counts, width, seed)
    del counts
    for epoch in range(1, epochs + 1):
        report(f"epoch {epoch}/{epochs}: loss {model.fit_epoch():.5f}")
    return words, model.vectors


def _count_corpus(
    conversations: Iterable[Conversation],
    held_out: HeldOutSet,
    lang: str,
    window: int,
    min_threads: int,
    report: Callable[[str], None],
) -> tuple[list[str], csr_array]:
    with translate_write_errors(), TemporaryFile() as spool:
        stream = TokenStream(spool, lang=lang, gap=window)
        excluded_count = 0
        for conversation in conversations:
            if conversation in held_out:
                excluded_count += 1
            else:
                stream.add_conversation(conversation)
        report(
            f"{stream.token_count:,} tokens in {stream.conversation_count:,} conversations "
            f"({excluded_count:,} excluded)"
        )
        words = stream.select_vocabulary(min_threads)
        return words, count_cooccurrences(stream.read_blocks(words), len(words), window)
