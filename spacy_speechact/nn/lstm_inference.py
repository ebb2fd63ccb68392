"""A max-pooled bi-LSTM for inference, with the input projection computed once for each word."""

import numpy as np
import torch
from torch import Tensor

from .rnn import BiRNN, gather_rows

# The gates of this many sentences fit in a core's cache.
_BLOCK_SENTENCES = 384


def pool_max_lstm_states(
    rnn: BiRNN, words: Tensor, tokens: np.ndarray, lengths: np.ndarray
) -> Tensor:
    """Equal `rnn.pool_max_states(words[tokens], lengths)`, with no padding and no gradient.

    words: `(words, input_width)`. tokens: `(tokens,)`, indices into them. lengths: `(sentences,)`.
    """
    input_weights, hidden_weights, *biases = (
        torch.stack([getattr(direction, f"{name}_l0") for direction in rnn.directions])
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    width = hidden_weights.shape[2]
    # tanh(x) = 2 sigmoid(2x) - 1, so one sigmoid serves all four gates.
    scale = words.new_tensor([1, 1, 2, 1]).repeat_interleave(width)
    projected = torch.baddbmm(
        (sum(biases) * scale)[:, None], words.expand(2, -1, -1), input_weights.mT * scale
    ).flatten(0, 1)
    hidden_weights = (hidden_weights.mT * scale).contiguous()
    # Longest first, so that the sentences still running at any step are a prefix.
    order = np.argsort(-lengths, kind="stable")
    start_indices = (np.cumsum(lengths) - lengths)[order]
    blocks = []
    for first in range(0, len(order), _BLOCK_SENTENCES):
        block = slice(first, first + _BLOCK_SENTENCES)
        starts, block_lengths = start_indices[block], lengths[order[block]]
        steps = np.minimum(np.arange(block_lengths[0])[:, None], block_lengths - 1)
        backward = tokens[starts + block_lengths - 1 - steps] + len(words)
        rows = torch.as_tensor(np.stack([tokens[starts + steps], backward], 1), device=words.device)
        active_counts = np.searchsorted(-block_lengths, -np.arange(len(steps))).tolist()
        blocks.append(_run_block(projected, hidden_weights, rows, active_counts))
    return gather_rows(torch.cat(blocks, 1).transpose(0, 1).flatten(1), np.argsort(order))


def _run_block(
    projected: Tensor, hidden_weights: Tensor, rows: Tensor, active_counts: list[int]
) -> Tensor:
    """rows: `(steps, 2, sentences)`, into `projected`. Return `(2, sentences, hidden_width)`."""
    width = hidden_weights.shape[1]
    hidden, cell = projected.new_zeros(2, 2, rows.shape[2], width)
    pooled = active = torch.full_like(hidden, -1)
    for step_rows, count in zip(rows, active_counts, strict=True):
        if count < cell.shape[1]:
            hidden, cell, active = hidden[:, :count], cell[:, :count], active[:, :count]
        gates = torch.embedding(projected, step_rows[:, :count])
        gates = gates.baddbmm_(hidden, hidden_weights).sigmoid_()
        input_gate, forget_gate, candidate, output_gate = gates.split_with_sizes([width] * 4, 2)
        cell = (cell * forget_gate).addcmul_(input_gate, candidate, value=2).sub_(input_gate)
        hidden = cell.tanh().mul_(output_gate)
        active.clamp_min_(hidden)
    return pooled
