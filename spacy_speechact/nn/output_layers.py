"""The two output layers: independent softmaxes, and a linear-chain CRF.

Both learn from `targets`, `(sentences, labels)`. A row that sums to 1 is a distribution: a gold
label or a teacher's probabilities. A row of several ones is the set of labels allowed, so an
unlabelled sentence is all ones.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torchcrf import CRF

from .rnn import gather_rows

_MASKED_SCORE = -1e4


def _is_label_set(targets: Tensor) -> Tensor:
    return targets.sum(-1) > 1.5


def compute_cross_entropy(emissions: Tensor, targets: Tensor) -> Tensor:
    """Return the summed cross entropy of `(sentences, labels)` emissions."""
    allowed = emissions.masked_fill(targets == 0, _MASKED_SCORE).logsumexp(1)
    gold = torch.where(_is_label_set(targets), allowed, (emissions * targets).sum(1))
    return (emissions.logsumexp(1) - gold).sum()


class Softmax(nn.Module):
    def compute_loss(self, emissions: Tensor, targets: Tensor, lengths: np.ndarray) -> Tensor:
        return compute_cross_entropy(emissions, targets)

    def compute_marginals(self, emissions: Tensor, lengths: np.ndarray) -> np.ndarray:
        return emissions.double().softmax(1).cpu().numpy()

    def find_best_path(self, emissions: Tensor, lengths: np.ndarray) -> np.ndarray:
        return emissions.argmax(1).cpu().numpy()


class ChainCRF(CRF):
    """pytorch-crf's model, with marginals and with soft or missing labels."""

    def compute_loss(self, emissions: Tensor, targets: Tensor, lengths: np.ndarray) -> Tensor:
        """Return the summed negative log-likelihood of `(sentences, labels)` emissions."""
        emissions, mask = _pad_sequences(emissions, lengths)
        targets = _pad_sequences(targets, lengths)[0] * mask[..., None]
        gold = self._compute_expected_score(emissions, targets, mask)
        partial = _is_label_set(targets).any(0)
        if partial.any():
            allowed = emissions.masked_fill(targets == 0, _MASKED_SCORE)
            gold = torch.where(partial, self._compute_normalizer(allowed, mask), gold)
        return (self._compute_normalizer(emissions, mask) - gold).sum()

    def _compute_expected_score(self, emissions: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        """Return `(sequences,)`: a path's mean score when each step is drawn from its target."""
        last = targets[mask.sum(0) - 1, torch.arange(mask.shape[1])]
        return (
            (emissions * targets).sum((0, 2))
            + (targets[:-1] @ self.transitions * targets[1:]).sum((0, 2))
            + targets[0] @ self.start_transitions
            + last @ self.end_transitions
        )

    def compute_marginals(self, emissions: Tensor, lengths: np.ndarray) -> np.ndarray:
        """Return `(sentences, labels)` by forward-backward, in float64 so that none drifts."""
        potentials, transitions, start, end = (
            _exponentiate_scores(scores)
            for scores in (
                emissions,
                self.transitions.flatten(),
                self.start_transitions,
                self.end_transitions,
            )
        )
        transitions = transitions.reshape(self.num_tags, self.num_tags)
        # Longest first, so that the sequences still running at any step are a prefix.
        order = np.argsort(-lengths, kind="stable")
        end_indices = np.cumsum(lengths)[order]
        active_counts = np.searchsorted(-lengths[order], -np.arange(lengths.max()), side="left")
        beliefs = potentials.copy()
        for origins, step, edge, step_transitions in (
            (end_indices - lengths[order], 1, start, transitions),
            (end_indices - 1, -1, end, transitions.T),
        ):
            incoming = edge[None]
            for distance, count in enumerate(active_counts.tolist()):
                rows = origins[:count] + step * distance
                incoming = incoming[:count]
                beliefs[rows] *= incoming
                incoming = (incoming * potentials[rows]) @ step_transitions
                incoming /= incoming.sum(1, keepdims=True)
        return beliefs / beliefs.sum(1, keepdims=True)

    def find_best_path(self, emissions: Tensor, lengths: np.ndarray) -> np.ndarray:
        """Return `(sentences,)`, the Viterbi labels."""
        return np.concatenate(self.decode(*_pad_sequences(emissions, lengths)))


def _exponentiate_scores(scores: Tensor) -> np.ndarray:
    values = scores.detach().cpu().numpy().astype(np.float64)
    return np.exp(values - values.max(-1, keepdims=True))


def _pad_sequences(rows: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
    """`(items, width)` -> `(steps, sequences, width)`, with the mask of the real steps."""
    steps = np.arange(lengths.max())[:, None]
    items = np.cumsum(lengths) - lengths + np.minimum(steps, lengths - 1)
    mask = torch.as_tensor(steps < lengths, device=rows.device)
    return gather_rows(rows, items.ravel()).view(*items.shape, -1), mask
