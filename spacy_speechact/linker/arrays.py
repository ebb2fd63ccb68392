"""Operations on ragged arrays, which are stored flat with the offset of each segment."""

from collections.abc import Sequence

import numpy as np


def compute_offsets(lengths: np.ndarray | Sequence[int]) -> np.ndarray:
    """Return `(segments + 1,)`: the start of each segment, followed by the total length."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def stack_columns(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Return `(rows, columns)` float32 from `(rows,)` columns of any numeric type."""
    return np.array(columns, dtype=np.float32).T
