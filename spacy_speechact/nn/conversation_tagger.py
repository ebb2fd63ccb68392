"""Sentence vectors -> labels, read in their conversation."""

from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from .adversary import Discriminator
from .output_layers import ChainCRF, Softmax
from .rnn import BiRNN, apply_dropout, gather_rows

_SECOND_ACT_WEIGHT = 0.5
# An untrained second-act layer predicts no second act.
_NO_SECOND_ACT_BIAS = 7.0


class Supervision(NamedTuple):
    """The targets and settings of one training step.

    targets: `(sentences, labels)`, as the output layers take them.
    domains, domain_weights: `(sentences,)`, for adversarial training only.
    second_acts: `(sentences, labels + 1)` distributions, or zeros where unknown.
    """

    targets: np.ndarray
    dropout: float = 0.0
    domains: np.ndarray | None = None
    domain_weights: np.ndarray | None = None
    second_acts: np.ndarray | None = None


class Prediction(NamedTuple):
    """marginals: `(sentences, labels)`. path: `(sentences,)`, with Viterbi decoding only.

    second_acts: `(sentences, labels + 1)`, whose last column is the probability of none.
    """

    marginals: np.ndarray
    path: np.ndarray | None
    second_acts: np.ndarray | None = None


class ConversationTagger(nn.Module):
    """A bi-LSTM over the sentences (none if `hidden_width` is 0) under a softmax or a CRF."""

    def __init__(
        self,
        *,
        input_width: int,
        turn_feature_count: int,
        hidden_width: int,
        label_count: int,
        output: str,
        second_acts: bool = False,
    ) -> None:
        super().__init__()
        self.settings: dict[str, Any] = {
            "input_width": input_width,
            "cues": turn_feature_count,
            "hidden_width": hidden_width,
            "labels": label_count,
            "output": output,
            "second_acts": second_acts,
        }
        width = input_width + turn_feature_count
        self.context = BiRNN(input_width=width, hidden_width=hidden_width) if hidden_width else None
        self.emit = nn.Linear(2 * hidden_width or width, label_count)
        nn.init.xavier_uniform_(self.emit.weight)
        self.output = ChainCRF(label_count) if output == "crf" else Softmax()
        self.emit_second = None
        if second_acts:
            self.emit_second = nn.Linear(self.emit.in_features, label_count + 1)
            nn.init.zeros_(self.emit_second.weight)
            self.emit_second.bias.data[-1] = _NO_SECOND_ACT_BIAS
        self.discriminator: Discriminator | None = None

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(
            input_width=settings["input_width"],
            turn_feature_count=settings["cues"],
            hidden_width=settings["hidden_width"],
            label_count=settings["labels"],
            output=settings["output"],
            second_acts=settings.get("second_acts", False),
        )

    def add_discriminator(self, domains: int) -> None:
        if self.discriminator is None:
            discriminator = Discriminator(input_width=self.emit.in_features, domains=domains)
            self.discriminator = discriminator.to(self.emit.weight.device)

    def forward(
        self,
        vectors: Tensor,
        turn_features: Tensor,
        lengths: np.ndarray,
        supervision: Supervision | None = None,
        viterbi: bool = False,
    ) -> Prediction | Tensor:
        """Predict, or with supervision return `(3,)`: act loss, domain loss, domain accuracy.

        vectors: `(sentences, input_width)`. turn_features: `(sentences, turn_feature_count)`.
        lengths: `(conversations,)`, in sentences.
        """
        dropout = supervision.dropout if supervision else 0.0
        states = torch.cat([apply_dropout(vectors, dropout), turn_features], dim=1)
        if self.context is not None:
            states = apply_dropout(self.context(states, lengths), dropout)
        if supervision:
            act_loss = self._compute_act_loss(states, supervision.targets, lengths)
            if self.emit_second is not None and supervision.second_acts is not None:
                targets = torch.as_tensor(supervision.second_acts, device=states.device)
                likelihood = (self.emit_second(states).log_softmax(1) * targets).sum()
                act_loss = act_loss - _SECOND_ACT_WEIGHT * likelihood
            return torch.stack([act_loss, *self._compute_domain_loss(states, supervision)])
        emissions = self.emit(states)
        return Prediction(
            self.output.compute_marginals(emissions, lengths),
            self.output.find_best_path(emissions, lengths) if viterbi else None,
            self.emit_second(states).softmax(1).cpu().numpy() if self.emit_second else None,
        )

    def _compute_act_loss(self, states: Tensor, targets: np.ndarray, lengths: np.ndarray) -> Tensor:
        """Skip unlabelled conversations, so that they give the classifier no gradient."""
        informative = (targets != 1).any(1)
        labelled = np.logical_or.reduceat(informative, np.cumsum(lengths) - lengths)
        rows = np.flatnonzero(np.repeat(labelled, lengths))
        if not len(rows):
            return states.sum() * 0
        labelled_targets = torch.as_tensor(targets[rows], device=states.device)
        return self.output.compute_loss(
            self.emit(gather_rows(states, rows)), labelled_targets, lengths[labelled]
        )

    def _compute_domain_loss(
        self, states: Tensor, supervision: Supervision
    ) -> tuple[Tensor, Tensor]:
        if self.discriminator is None or supervision.domains is None:
            return states.new_zeros(()), states.new_zeros(())
        domains = torch.as_tensor(supervision.domains, device=states.device)
        weights = torch.as_tensor(supervision.domain_weights, device=states.device)
        return self.discriminator(states, domains, weights)
