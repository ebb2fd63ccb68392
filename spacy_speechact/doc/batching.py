"""A stream of Docs in batches."""

from collections.abc import Iterable, Iterator

from more_itertools import constrained_batches
from spacy.tokens import Doc

BATCH_TOKENS = 64_000


def batch_docs(stream: Iterable[Doc], size: int, tokens: int = BATCH_TOKENS) -> Iterator[list[Doc]]:
    """Limit batches to `size` Docs and `tokens` tokens. spaCy counts only Docs."""
    return map(list, constrained_batches(stream, tokens, size, strict=False))
