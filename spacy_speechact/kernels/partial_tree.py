"""The partial tree kernel (Moschitti 2006) and its smoothed form (Croce et al. 2011)."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np
from more_itertools import sliced

from ..errors import ModelError
from .partial_tree_numba import Decay, Forest, compare_forests
from .trees import LEX, Tree

# (lemma, pos) pairs -> `(pairs, width)`, with zeros for a word that has no vector.
WordVectors = Callable[[list[tuple[str, str | None]]], np.ndarray]

_BLOCK_TREES = 64
# In float32 a word's cosine with itself can fall just short of 1.
_MAX_THRESHOLD = 1 - 1e-5


class _PackedTrees(NamedTuple):
    forest: Forest
    groups: dict[tuple[str | None, ...], int]
    vectors: np.ndarray


class PartialTreeKernel:
    """Compares any trees with a fixed list of them. With `word_vectors` it is smoothed."""

    def __init__(
        self,
        reference: Sequence[Tree],
        decay: Decay,
        word_vectors: WordVectors | None = None,
        threshold: float = 0.01,
    ) -> None:
        self.decay = decay
        self.word_vectors = word_vectors
        self.threshold = min(threshold, _MAX_THRESHOLD)
        self.reference = self._pack_trees(reference)
        blocks = map(self._pack_trees, sliced(reference, _BLOCK_TREES))
        self.norms = np.concatenate(list(map(self._compute_norms, blocks)))

    def __call__(self, trees: Sequence[Tree], *, normalise: bool = True) -> np.ndarray:
        """Return `(trees, reference trees)`."""

        def compare_block(block: _PackedTrees) -> np.ndarray:
            values = self._compare_packed(block, self.reference, paired=False)
            return (
                values / np.outer(self._compute_norms(block), self.norms) if normalise else values
            )

        # Plain threads, unlike Numba's own, survive a fork. Workers share the cores already.
        thread_count = 1 if multiprocessing.parent_process() else numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
        with ThreadPoolExecutor(thread_count) as pool:
            return np.concatenate(
                list(pool.map(compare_block, map(self._pack_trees, sliced(trees, _BLOCK_TREES))))
            )

    def _compute_norms(self, packed: _PackedTrees) -> np.ndarray:
        squares = self._compare_packed(packed, packed, paired=True)[:, 0]
        return np.sqrt(np.where(squares > 0, squares, 1.0))

    def _compare_packed(
        self, left: _PackedTrees, right: _PackedTrees, *, paired: bool
    ) -> np.ndarray:
        group_map = np.array([right.groups.get(key, -1) for key in left.groups], dtype=np.int32)
        forest = left.forest._replace(groups=group_map[left.forest.groups])
        cosines = right.vectors @ left.vectors.T
        return compare_forests(
            forest, right.forest, len(right.groups), cosines, self.threshold, self.decay, paired
        )

    def _pack_trees(self, trees: Sequence[Tree]) -> _PackedTrees:
        rows, vectors = self._look_up_words(trees)
        keys: dict[tuple[str | None, ...], int] = {}
        starts, child_starts = [0], [0]
        groups: list[int] = []
        words: list[int] = []
        children: list[int] = []
        for tree in trees:
            stack: list[int] = []
            for position, (kind, label, pos, child_count) in enumerate(tree):
                if not 0 <= child_count <= len(stack):
                    raise ModelError("A tree is corrupt: `child_count` exceeds its subtrees.")
                if child_count:
                    children += stack[-child_count:]
                    del stack[-child_count:]
                stack.append(position)
                child_starts.append(len(children))
                words.append(rows.get((label, pos), -1) if kind == LEX else -1)
                key = (kind, label, pos) if words[-1] < 0 else (pos,)
                groups.append(keys.setdefault(key, len(keys)))
            starts.append(len(groups))
        columns = (starts, groups, words, child_starts, children)
        return _PackedTrees(
            Forest(*(np.array(column, dtype=np.int32) for column in columns)), keys, vectors
        )

    def _look_up_words(
        self, trees: Sequence[Tree]
    ) -> tuple[dict[tuple[str, str | None], int], np.ndarray]:
        """Return the row of each word that has a vector, and `(words, width)` unit vectors."""
        if self.word_vectors is None:
            return {}, np.zeros((0, 0), dtype=np.float32)
        pairs = ((label, pos) for tree in trees for kind, label, pos, _ in tree if kind == LEX)
        words = list(dict.fromkeys(pairs))
        vectors = self.word_vectors(words).astype(np.float32)
        lengths = np.linalg.norm(vectors, axis=1)
        known_indices = np.flatnonzero(lengths)
        rows = {words[index]: row for row, index in enumerate(known_indices.tolist())}
        return rows, vectors[known_indices] / lengths[known_indices, None]
