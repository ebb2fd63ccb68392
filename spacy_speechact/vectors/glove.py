"""GloVe (Pennington et al. 2014): weighted least squares on log counts, fitted by AdaGrad.

The loss of a pair seen x times is f(x) / 2 * (w . c + b_w + b_c - log x)^2,
with f(x) = min(1, x / FULL_WEIGHT_COUNT)^(3/4).
"""

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray
from scipy.sparse import csr_array

FULL_WEIGHT_COUNT = 10.0
INITIAL_RATE = 0.05

# The matrix has BLOCK_COUNT² tiles. Tiles that share no row or column are fitted in parallel, so
# threads never write to the same vector and the result is independent of the thread count.
BLOCK_COUNT = 64

PAIR = np.dtype([("word", np.int32), ("context", np.int32), ("count", np.float32)])

Floats = NDArray[np.float32]


class GloVe:
    """The parameters, (2, words, width + 1): words then contexts, with each row's bias last."""

    def __init__(self, counts: csr_array, width: int, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)
        self._pairs, self._tiles = _sort_into_tiles(counts.indptr, counts.indices, counts.data)
        for tile in np.split(self._pairs, self._tiles[1:-1]):
            tile[:] = tile[self._random.permutation(len(tile))]
        shape = (2, counts.shape[0], width + 1)
        self.parameters = (self._random.random(shape, dtype=np.float32) - 0.5) / width
        # AdaGrad with a rate of 1, its accumulators initialised to match the reference program.
        self._squares = np.full(shape, INITIAL_RATE**-2, dtype=np.float32)

    def fit_epoch(self) -> float:
        """Take one step on every pair, and return the mean loss."""
        loss = sum(
            _fit_diagonal(self._pairs, self._tiles, shift, self.parameters, self._squares).sum()
            for shift in self._random.permutation(BLOCK_COUNT)
        )
        return float(loss / len(self._pairs))

    @property
    def vectors(self) -> Floats:
        """The sum of each word's two vectors, (words, width)."""
        return self.parameters[0, :, :-1] + self.parameters[1, :, :-1]


@njit(cache=True)
def _sort_into_tiles(
    row_starts: NDArray[np.int32], columns: NDArray[np.int32], counts: Floats
) -> tuple[NDArray[np.void], NDArray[np.int64]]:
    """Sort a sparse matrix's entries by tile. Returns them, and where each tile starts."""
    starts = np.zeros(BLOCK_COUNT * BLOCK_COUNT + 1, dtype=np.int64)
    for word in range(len(row_starts) - 1):
        for context in columns[row_starts[word] : row_starts[word + 1]]:
            starts[word % BLOCK_COUNT * BLOCK_COUNT + context % BLOCK_COUNT + 1] += 1
    starts = np.cumsum(starts)
    ends = starts.copy()
    pairs = np.empty(len(counts), dtype=PAIR)
    for word in range(len(row_starts) - 1):
        for entry in range(row_starts[word], row_starts[word + 1]):
            tile = word % BLOCK_COUNT * BLOCK_COUNT + columns[entry] % BLOCK_COUNT
            pair = pairs[ends[tile]]
            pair["word"], pair["context"], pair["count"] = word, columns[entry], counts[entry]
            ends[tile] += 1
    return pairs, starts


@njit(cache=True, parallel=True)
def _fit_diagonal(
    pairs: NDArray[np.void],
    tiles: NDArray[np.int64],
    shift: int,
    parameters: Floats,
    squares: Floats,
) -> NDArray[np.float64]:
    losses = np.zeros(BLOCK_COUNT)
    for block in prange(BLOCK_COUNT):
        tile = block * BLOCK_COUNT + (np.int64(block) + shift) % BLOCK_COUNT
        losses[block] = fit_pairs(pairs[tiles[tile] : tiles[tile + 1]], parameters, squares)
    return losses


@njit(cache=True, fastmath=True, error_model="numpy")
def fit_pairs(pairs: NDArray[np.void], parameters: Floats, squares: Floats) -> float:
    """Take an AdaGrad step on each pair in turn, in place, and return the summed loss."""
    width = parameters.shape[2] - 1
    loss = 0.0
    for pair in pairs:
        word, word_squares = parameters[0, pair["word"]], squares[0, pair["word"]]
        context, context_squares = parameters[1, pair["context"]], squares[1, pair["context"]]
        error = word[width] + context[width] - np.log(pair["count"])
        for i in range(width):
            error += word[i] * context[i]
        count_ratio = min(pair["count"] / np.float32(FULL_WEIGHT_COUNT), np.float32(1))
        weighted_error = np.sqrt(count_ratio * np.sqrt(count_ratio)) * error
        loss += 0.5 * weighted_error * error
        for i in range(width):
            word_gradient, context_gradient = weighted_error * context[i], weighted_error * word[i]
            _apply_adagrad(word, word_squares, i, word_gradient)
            _apply_adagrad(context, context_squares, i, context_gradient)
        _apply_adagrad(word, word_squares, width, weighted_error)
        _apply_adagrad(context, context_squares, width, weighted_error)
    return loss


@njit(inline="always")
def _apply_adagrad(values: Floats, squares: Floats, i: int, gradient: float) -> None:
    squares[i] += gradient * gradient
    values[i] -= gradient / np.sqrt(squares[i])
