"""The compiled inner loops, which weigh the fragments that two trees share."""

from typing import NamedTuple

import numpy as np
from numba import njit


class Forest(NamedTuple):
    """Trees as flat arrays. Only nodes of one group can be similar.

    starts: `(trees + 1,)`, where each tree's nodes begin.
    groups: `(nodes,)`. words: `(nodes,)`, the row of the node's vector, or -1.
    child_starts: `(nodes + 1,)`, where each node's part of `children` begins.
    children: positions within their own tree.
    """

    starts: np.ndarray
    groups: np.ndarray
    words: np.ndarray
    child_starts: np.ndarray
    children: np.ndarray


class Decay(NamedTuple):
    """λ for each skipped child, μ for each node, the leaves' factor, and the most children."""

    lam: float
    mu: float
    terminal_factor: float
    max_children: int


@njit(nogil=True, cache=True)
def compare_forests(
    left: Forest,
    right: Forest,
    group_count: int,
    cosines: np.ndarray,
    threshold: float,
    decay: Decay,
    paired: bool,
) -> np.ndarray:
    """Return `(left trees, right trees)`, or if `paired` a column of tree i against tree i.

    cosines: `(right words, left words)`. A left node whose group is -1 matches nothing.
    """
    rows, columns = len(left.starts) - 1, len(right.starts) - 1
    kernel = np.zeros((rows, 1 if paired else columns))
    size = max(np.diff(left.starts).max(), np.diff(right.starts).max()) + 1
    deltas = np.zeros((size, size))
    work = np.zeros((3, size, size))
    # The left tree's nodes, as one linked list for each group.
    first_of_group = np.empty(group_count, np.int32)
    next_in_group = np.empty(size, np.int32)
    childless = decay.mu * decay.lam**2
    for row in range(rows):
        a_base, a_stop = left.starts[row], left.starts[row + 1]
        first_of_group[:] = -1
        for a in range(a_base, a_stop):
            if left.groups[a] >= 0:
                next_in_group[a - a_base] = first_of_group[left.groups[a]]
                first_of_group[left.groups[a]] = a - a_base
        for column in range(row if paired else 0, row + 1 if paired else columns):
            b_base = right.starts[column]
            total = 0.0
            for b in range(b_base, right.starts[column + 1]):
                b_first, b_last = right.child_starts[b], right.child_starts[b + 1]
                position = first_of_group[right.groups[b]]
                while position >= 0:
                    a = a_base + position
                    a_first, a_last = left.child_starts[a], left.child_starts[a + 1]
                    similarity = 1.0
                    if right.words[b] >= 0:
                        similarity = cosines[right.words[b], left.words[a]]
                    if similarity < threshold:
                        delta = 0.0
                    elif a_first == a_last or b_first == b_last:
                        delta = similarity * childless * decay.terminal_factor
                    else:
                        matches = 0
                        shared = 0.0
                        for i in range(b_last - b_first):
                            b_child = right.children[b_first + i]
                            group = right.groups[b_base + b_child]
                            for j in range(a_last - a_first):
                                a_child = left.children[a_first + j]
                                value = 0.0
                                if left.groups[a_base + a_child] == group:
                                    value = deltas[b_child, a_child]
                                    matches += 1
                                    shared += value
                                work[0, i, j] = value
                        height, width = b_last - b_first, a_last - a_first
                        longest = min(matches, height, width, decay.max_children)
                        if longest > 1:
                            shared += _sum_child_sequences(work, height, width, longest, decay.lam)
                        delta = similarity * (childless + decay.mu * shared)
                    deltas[b - b_base, position] = delta
                    total += delta
                    position = next_in_group[position]
            kernel[row, 0 if paired else column] = total
    return kernel


@njit(nogil=True, cache=True, inline="always")
def _sum_child_sequences(
    work: np.ndarray, height: int, width: int, longest: int, lam: float
) -> float:
    """Sum over the pairs of child sequences of 2 to `longest` children, given Δ in `work[0]`.

    `work[1, i, j]` weighs the sequences of the current length that end at children i and j, and
    `work[2, i, j]` those that end before them, with λ for each child in between.
    """
    total = 0.0
    for length in range(1, longest):
        ending = 0 if length == 1 else 1
        for i in range(height - 1):
            row_sum = 0.0
            for j in range(width - 1):
                row_sum = work[ending, i, j] + lam * row_sum
                work[2, i + 1, j + 1] = row_sum + lam * work[2, i, j + 1]
        length_total = 0.0
        for i in range(height):
            for j in range(width):
                work[1, i, j] = work[0, i, j] * work[2, i, j]
                length_total += work[1, i, j]
        if length_total == 0.0:
            break
        total += length_total
    return total
