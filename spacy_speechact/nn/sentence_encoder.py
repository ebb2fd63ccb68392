"""Words -> one vector a sentence."""

from typing import Any, Self, cast

import numpy as np
import torch
from torch import Tensor, nn

from .lstm_inference import pool_max_lstm_states
from .rnn import BiRNN, apply_dropout, gather_rows
from .runtime import supports_native_bfloat16

# The row of a word that the table does not have. It stays zero.
UNKNOWN_ROW = 0


class SentenceEncoder(nn.Module):
    """Summed embeddings of each word's features, read by a stack of bidirectional RNNs."""

    def __init__(
        self, *, row_count: int, width: int, hidden_width: int, depth: int, cell: str, pooling: str
    ) -> None:
        super().__init__()
        self.settings: dict[str, Any] = {
            "rows": row_count,
            "width": width,
            "hidden_width": hidden_width,
            "depth": depth,
            "cell": cell,
            "pooling": pooling,
        }
        self.table = nn.Parameter(torch.empty(row_count, width).uniform_(-0.05, 0.05))
        self.table.data[UNKNOWN_ROW].zero_()
        self.layers = nn.ModuleList(
            BiRNN(
                input_width=2 * hidden_width if n else width, hidden_width=hidden_width, cell=cell
            )
            for n in range(depth)
        )

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(
            row_count=settings["rows"],
            width=settings["width"],
            hidden_width=settings["hidden_width"],
            depth=settings["depth"],
            cell=settings["cell"],
            pooling=settings["pooling"],
        )

    def add_rows(self, rows: Tensor) -> None:
        """Append `(new_rows, width)` to the embedding table."""
        self.table = nn.Parameter(torch.cat([self.table.data, rows.to(self.table.device)]))
        self.settings["rows"] = len(self.table)

    def forward(
        self,
        features: Tensor,
        vectors: Tensor | None,
        tokens: np.ndarray,
        lengths: np.ndarray,
        dropout: float,
        bfloat16: bool = False,
    ) -> Tensor:
        """Return `(sentences, 2 * hidden_width)`.

        features: `(words, features)`, the table's rows for each distinct word.
        vectors: `(words, width)`, fixed vectors to which those rows are added.
        tokens: `(tokens,)`, indices into the distinct words.
        lengths: `(sentences,)`, in tokens.
        """
        words = nn.functional.embedding(features, self.table, padding_idx=UNKNOWN_ROW).sum(1)
        words = words if vectors is None else words + vectors
        if not (bfloat16 and supports_native_bfloat16(words.device)):
            return self._encode_words(words, tokens, lengths, dropout)
        with torch.autocast("cpu", torch.bfloat16):
            return self._encode_words(words.bfloat16(), tokens, lengths, dropout).float()

    def _encode_words(
        self, words: Tensor, tokens: np.ndarray, lengths: np.ndarray, dropout: float
    ) -> Tensor:
        *lower, top = cast(list[BiRNN], self.layers)
        use_max = self.settings["pooling"] == "max"
        is_inference = not torch.is_grad_enabled() and words.dtype == torch.float32
        if is_inference and use_max and not lower and self.settings["cell"] == "lstm":
            return pool_max_lstm_states(top, words, tokens, lengths)
        states = gather_rows(words, tokens)
        for layer in lower:
            states = layer(apply_dropout(states, dropout), lengths)
        pool = top.pool_max_states if use_max else top.pool_last_states
        return pool(apply_dropout(states, dropout), lengths)
