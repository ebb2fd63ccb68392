"""Padded batches of sequences with nearly the same length."""

from dataclasses import dataclass

import numpy as np


def expand_ranges(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the concatenation of every `range(start, end)`, and each element's range index."""
    lengths = ends - starts
    range_indices = np.repeat(np.arange(len(lengths)), lengths)
    return np.arange(len(range_indices)) + (ends - np.cumsum(lengths))[range_indices], range_indices


def group_by_length(
    lengths: np.ndarray, *, max_padding: int, max_items: int, powers_of_two: bool = False
) -> list[np.ndarray]:
    """Divide sequences, longest first, into groups with at most `max_padding` padded steps.

    With `powers_of_two`, every group but the last has such a number of sequences.
    """
    order = np.argsort(-lengths, kind="stable")
    ordered = lengths[order]
    totals = np.concatenate([[0], np.cumsum(ordered)])
    groups = []
    start = 0
    while start < len(order):
        longest = int(ordered[start])
        sizes = np.arange(1, min(max(max_items // longest, 1), len(order) - start) + 1)
        padding = sizes * longest - (totals[start + sizes] - totals[start])
        size = int(np.searchsorted(padding, max_padding, side="right"))
        if powers_of_two and start + size < len(order):
            size = 1 << size.bit_length() - 1
        groups.append(order[start : start + size])
        start += size
    return groups


def _round_lengths(lengths: np.ndarray) -> np.ndarray:
    """Round up to three significant bits: 1 to 8, then 10, 12, 14, 16, 20 and so on."""
    unit = 1 << np.maximum(np.frexp(lengths)[1] - 3, 0)
    return -(-lengths // unit) * unit


@dataclass
class Padding:
    """How to read flat sequences as a few time-major blocks, in both directions.

    Padding always comes last in a block, so it never reaches a real step's state.

    masks: for each block, `(steps, sequences)`, true at real steps.
    reads: for each direction, `(slots,)`, the flat item in each slot of the joined blocks.
    order: `(sequences,)`, each sequence's index among the blocks' columns.
    """

    masks: list[np.ndarray]
    reads: tuple[np.ndarray, np.ndarray]
    order: np.ndarray

    @classmethod
    def from_lengths(cls, lengths: np.ndarray, *, on_gpu: bool = False) -> Padding:
        # PyTorch compiles a kernel for each new shape, which takes longer than running it, so
        # blocks come in few shapes. One more call costs about as much as 256 padded steps.
        # On a GPU, padding is nearly free.
        rounded = _round_lengths(lengths)
        if on_gpu:
            groups = group_by_length(rounded, max_padding=40_000, max_items=200_000)
        else:
            groups = group_by_length(rounded, max_padding=256, max_items=4096, powers_of_two=True)
        start_indices = np.cumsum(lengths) - lengths
        masks, forward, backward = [], [], []
        for group in groups:
            last = lengths[group] - 1
            steps = np.arange(rounded[group[0]])[:, None]
            masks.append(steps <= last)
            steps = np.minimum(steps, last)
            forward.append((start_indices[group] + steps).ravel())
            backward.append((start_indices[group] + last - steps).ravel())
        reads = np.concatenate(forward), np.concatenate(backward)
        return cls(masks, reads, np.argsort(np.concatenate(groups)))

    def find_slots(self, direction: int) -> np.ndarray:
        """Return `(items,)`, the slot that holds each flat item."""
        unpadded = np.flatnonzero(np.concatenate([mask.ravel() for mask in self.masks]))
        slots = np.empty_like(unpadded)
        slots[self.reads[direction][unpadded]] = unpadded
        return slots
