"""A bidirectional LSTM or GRU over sequences of different lengths."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from .padding import Padding

CELLS: dict[str, type[nn.LSTM] | type[nn.GRU]] = {"lstm": nn.LSTM, "gru": nn.GRU}


class BiRNN(nn.Module):
    """Each direction is its own network, run on padded blocks.

    That takes PyTorch's fused kernels, which packed sequences do not.
    """

    def __init__(self, *, input_width: int, hidden_width: int, cell: str = "lstm") -> None:
        super().__init__()
        self.directions = nn.ModuleList(CELLS[cell](input_width, hidden_width) for _ in range(2))
        for name, parameter in self.named_parameters():
            if "weight" in name:
                nn.init.xavier_uniform_(parameter)

    def forward(self, inputs: Tensor, lengths: np.ndarray) -> Tensor:
        """`(items, input_width)` -> `(items, 2 * hidden_width)`."""
        padding = Padding.from_lengths(lengths, on_gpu=inputs.is_cuda)
        return torch.cat(
            [self._compute_states(inputs, padding, direction) for direction in range(2)], dim=1
        )

    def pool_last_states(self, inputs: Tensor, lengths: np.ndarray) -> Tensor:
        """`(items, input_width)` -> `(sequences, 2 * hidden_width)`: each direction's end."""
        padding = Padding.from_lengths(lengths, on_gpu=inputs.is_cuda)
        end_indices = np.cumsum(lengths)
        ends = end_indices - 1, end_indices - lengths
        return torch.cat(
            [
                self._compute_states(inputs, padding, direction, ends[direction])
                for direction in (0, 1)
            ],
            1,
        )

    def pool_max_states(self, inputs: Tensor, lengths: np.ndarray) -> Tensor:
        """`(items, input_width)` -> `(sequences, 2 * hidden_width)`: the maximum over steps."""
        padding = Padding.from_lengths(lengths, on_gpu=inputs.is_cuda)
        # States lie between -1 and 1, so subtracting 2 excludes a padded step.
        penalties = [2 * torch.as_tensor(~mask[..., None]).to(inputs) for mask in padding.masks]
        pooled = []
        for direction in range(2):
            blocks = zip(self._run_blocks(inputs, padding, direction), penalties, strict=True)
            pooled.append(torch.cat([(block - penalty).amax(0) for block, penalty in blocks]))
        return gather_rows(torch.cat(pooled, dim=1), padding.order)

    def _run_blocks(self, inputs: Tensor, padding: Padding, direction: int) -> Iterator[Tensor]:
        """Yield the states of each block, `(steps, sequences, hidden_width)`."""
        sizes = [mask.size for mask in padding.masks]
        blocks = gather_rows(inputs, padding.reads[direction]).split(sizes)
        for block, mask in zip(blocks, padding.masks, strict=True):
            yield self.directions[direction](block.view(*mask.shape, -1))[0]

    def _compute_states(
        self, inputs: Tensor, padding: Padding, direction: int, items: np.ndarray | None = None
    ) -> Tensor:
        states = torch.cat(
            [block.flatten(0, 1) for block in self._run_blocks(inputs, padding, direction)]
        )
        slots = padding.find_slots(direction)
        return gather_rows(states, slots if items is None else slots[items])


def gather_rows(rows: Tensor, indices: np.ndarray) -> Tensor:
    return rows.index_select(0, torch.as_tensor(indices, device=rows.device))


def apply_dropout(inputs: Tensor, rate: float) -> Tensor:
    """Dropout by a rate given with the call: a module's own mode is not safe across threads."""
    if not rate:
        return inputs
    return inputs * (torch.rand_like(inputs, dtype=torch.float32) >= rate).to(inputs.dtype).div_(
        1 - rate
    )
