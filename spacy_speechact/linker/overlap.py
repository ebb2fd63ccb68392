"""Words that two passages share, counted on fixed-size bit sets of hashes."""

import numpy as np

_BLOCK_COUNT = 16
_HASH_MULTIPLIER = np.uint32(2654435761)


class HashSets:
    """One bit set for each passage. `blocks` is `(blocks, passages)` of 64-bit integers."""

    def __init__(self, hashes: np.ndarray, passages: np.ndarray, passage_count: int) -> None:
        """hashes, passages: `(words,)`, each word's hash and the index of its passage."""
        bits = (hashes >> 12).astype(np.int64) % (64 * _BLOCK_COUNT)
        blocks = np.zeros(_BLOCK_COUNT * passage_count, dtype=np.int64)
        np.bitwise_or.at(blocks, (bits >> 6) * passage_count + passages, 1 << (bits & 63))
        self.blocks = blocks.view(np.uint64).reshape(_BLOCK_COUNT, passage_count)
        self.sizes = np.bitwise_count(self.blocks).sum(0, dtype=np.int32)

    def count_shared(
        self, indices: np.ndarray, other: HashSets, other_indices: np.ndarray
    ) -> np.ndarray:
        """Return `(pairs,)` intersection sizes, less the number expected from hash collisions."""
        counts = np.zeros(len(indices), dtype=np.int32)
        for block, other_block in zip(self.blocks, other.blocks, strict=True):
            counts += np.bitwise_count(block.take(indices) & other_block.take(other_indices))
        collisions = self.sizes[indices] * other.sizes[other_indices] / (64 * _BLOCK_COUNT)
        return np.maximum(counts - collisions, 0)


def hash_bigrams(hashes: np.ndarray) -> np.ndarray:
    """Return `(tokens,)`: a hash of each token with the token after it."""
    return (hashes * _HASH_MULTIPLIER + np.roll(hashes, -1)) * _HASH_MULTIPLIER
