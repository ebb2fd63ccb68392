"""Weighted co-occurrence counts over a stream of tokens."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.sparse import csr_array


def count_cooccurrences(
    blocks: Iterable[NDArray[np.int32]], word_count: int, window: int
) -> csr_array:
    """Add 1/d for every two words that are d <= `window` tokens apart, in either order.

    The blocks are consecutive slices of one stream, in which the index `word_count` is padding.
    Memory follows the number of distinct pairs. Returns a symmetric (words, words) matrix.
    """
    counts = csr_array((word_count + 1, word_count + 1), dtype=np.float32)
    history = np.full(window, word_count, dtype=np.int32)
    for block in blocks:
        tokens = np.concatenate([history, block])
        counts += _count_preceding(tokens, word_count + 1, window)
        history = tokens[-window:]
    counts = counts[:word_count, :word_count]
    return counts + counts.T


def _count_preceding(tokens: NDArray[np.int32], word_count: int, window: int) -> csr_array:
    """Multiply one-hot `(words, positions)` by the weighted left contexts `(positions, words)`."""
    positions = len(tokens) - window
    rows = np.arange(positions + 1, dtype=np.int32)
    shape = (positions, word_count)
    occurrences = csr_array((np.ones(positions, dtype=np.float32), tokens[window:], rows), shape)
    weights = np.tile(1 / np.arange(window, 0, -1, dtype=np.float32), positions)
    preceding = sliding_window_view(tokens[:-1], window).flatten()
    return occurrences.T.tocsr() @ csr_array((weights, preceding, rows * window), shape)
