"""Refitting a tagger's output layer on cached states, with cross-validation.

The fit is a regularised correction to the log-probabilities that the tagger already gives. It
treats each sentence's CRF messages as constant, which makes sentences independent.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import torch
from torch import Tensor

from ..tagset import Label

_MAX_ITERATIONS = 30
_SCALE_PENALTY = 10.0
# The states are normalised to unit total variance. This is the constant feature beside them.
_BIAS_FEATURE = 0.4
# A new label starts from zero weights, so its own weights are penalised less.
_NEW_LABEL_GAIN = 3.0
_MIN_ACT_FRACTION = 0.1


@dataclass(frozen=True)
class CachedSentences:
    """The input of the output layer, and the targets.

    states: `(sentences, width)`.
    log_probabilities: `(sentences, labels)`, before the fit.
    allowed: `(sentences, labels)`, true for the labels that agree with the gold label. A row of
        an unlabelled sentence is all false.
    folds: `(sentences,)`.
    gold: each sentence's label, which is `Label(None)` if it has none.
    """

    states: Tensor
    log_probabilities: Tensor
    allowed: Tensor
    folds: Tensor
    gold: list[Label]

    @property
    def is_labelled(self) -> Tensor:
        return self.allowed.any(1)

    def select(self, mask: Tensor) -> CachedSentences:
        tensors = self.states[mask], self.log_probabilities[mask], self.allowed[mask]
        return CachedSentences(*tensors, self.folds[mask], list(compress(self.gold, mask.tolist())))


class OutputUpdate(NamedTuple):
    """New logits are `scale` times the old, plus `states @ weight + bias`.

    weight: `(width, labels)`. bias: `(labels,)`.
    """

    scale: float
    weight: Tensor
    bias: Tensor

    def compute_logits(self, sentences: CachedSentences) -> Tensor:
        """Return `(sentences, labels)`."""
        return self.scale * sentences.log_probabilities + sentences.states @ self.weight + self.bias

    def calibrate(self, shift: Tensor, factor: float) -> OutputUpdate:
        """Return the update whose logits are `factor * (logits + shift)`."""
        return OutputUpdate(factor * self.scale, factor * self.weight, factor * (self.bias + shift))


@dataclass(frozen=True)
class OutputFitter:
    """Fits an OutputUpdate by L-BFGS.

    directions: `(directions, labels)`, the changes of the logits that may be learned.
    anchor_weights: `(labels,)`. If given, the old logits keep their scale, and the target of an
        unlabelled sentence is its old distribution times these weights.
    """

    directions: Tensor
    anchor_weights: Tensor | None = None

    def fit(self, sentences: CachedSentences, penalty: float) -> OutputUpdate:
        """Minimise the log loss on `sentences` plus `penalty / 2` times the squared weights."""
        mean = sentences.states.mean(0)
        deviation = (sentences.states - mean).square().sum(1).mean().sqrt().clamp(min=1e-6)
        labelled = sentences.select(sentences.is_labelled)
        anchors = sentences.select(~sentences.is_labelled)
        # The last row is the bias.
        coefficients = torch.zeros(len(mean) + 1, len(self.directions), requires_grad=True)
        scale = torch.ones((), requires_grad=True)
        optimizer = torch.optim.LBFGS(
            [coefficients, scale],
            max_iter=_MAX_ITERATIONS,
            history_size=10,
            line_search_fn="strong_wolfe",
        )

        def build_update() -> OutputUpdate:
            rows = coefficients @ self.directions
            weight = rows[:-1] / deviation
            factor = scale.clamp(max=1) if self.anchor_weights is None else 1.0
            return OutputUpdate(factor, weight, _BIAS_FEATURE * rows[-1] - mean @ weight)  # type: ignore[arg-type]

        def compute_objective() -> Tensor:
            optimizer.zero_grad()
            update = build_update()
            loss = compute_log_losses(update.compute_logits(labelled), labelled.allowed).sum()
            loss += penalty / 2 * coefficients.square().sum() + _SCALE_PENALTY * (scale - 1) ** 2
            if self.anchor_weights is not None:
                anchor_log_probabilities = update.compute_logits(anchors).log_softmax(1)
                anchor_targets = anchors.log_probabilities.exp() * self.anchor_weights
                loss -= (anchor_targets * anchor_log_probabilities).sum()
            loss.backward()
            return loss.detach()

        optimizer.step(compute_objective)
        with torch.no_grad():
            update = build_update()
        return update._replace(scale=float(update.scale))

    def cross_validate(self, sentences: CachedSentences, penalty: float) -> Tensor:
        """Return `(sentences, labels)` logits, each from a fit that excluded its fold."""
        logits = torch.empty_like(sentences.log_probabilities)
        for fold in sentences.folds.unique():
            is_held_out = sentences.folds == fold
            update = self.fit(sentences.select(~is_held_out), penalty)
            logits[is_held_out] = update.compute_logits(sentences.select(is_held_out))
        return logits


def compute_log_losses(logits: Tensor, allowed: Tensor) -> Tensor:
    """Return `(sentences,)`: minus the log of the total probability of the `allowed` labels."""
    return logits.logsumexp(1) - logits.masked_fill(~allowed, -torch.inf).logsumexp(1)


def build_act_membership(labels: Sequence[Label]) -> Tensor:
    """Return `(acts, labels)`, with 1 where a label belongs to an act. `none` is an act here."""
    acts = dict.fromkeys(label.act for label in labels)
    return torch.tensor([[float(label.act == act) for label in labels] for act in acts])


def build_directions(
    labels: Sequence[Label], old_labels: Sequence[Label], gold: Sequence[Label]
) -> Tensor:
    """Return `(directions, labels)`. Without fine gold labels, the odds within an act are kept."""
    has_fine_gold = any(label.act and label.fine_act for label in gold)
    gains = [float(has_fine_gold) if label in old_labels else _NEW_LABEL_GAIN for label in labels]
    directions = torch.cat([build_act_membership(labels), torch.tensor(gains).diag()])
    return directions[directions.any(1)]


def compute_rare_act_shift(labels: Sequence[Label], allowed: Tensor, power: float) -> Tensor:
    """Return `(labels,)` logits that divide each act's odds by its count to the `power`."""
    membership = build_act_membership(labels)
    counts = (allowed.float() @ membership.T).bool().sum(0).float()
    # An act with almost no examples is not raised further, and one with none is not raised.
    fractions = (counts / counts.max()).clamp(min=_MIN_ACT_FRACTION)
    is_act = torch.tensor([label.act is not None for label in labels])
    return (-power * fractions.log() * (counts > 0)) @ membership * is_act


def fit_calibration_factor(logits: Tensor, allowed: Tensor, max_factor: float) -> float:
    """Return the inverse temperature, up to `max_factor`, with the lowest log loss."""
    factors = torch.linspace(0.4, max_factor, 25).tolist()
    return min(factors, key=lambda f: float(compute_log_losses(f * logits, allowed).sum()))


def match_overconfidence(
    logits: Tensor, reference_logits: Tensor, allowed: Tensor, labels: Sequence[Label]
) -> float:
    """Return the inverse temperature that makes `logits` as overconfident as `reference_logits`.

    One fold may be easier than the rest, so a temperature fitted on it alone is unreliable. The
    reference was calibrated on all folds, and its overconfidence here measures that difference.
    """
    membership = build_act_membership(labels).T
    is_gold_act = (allowed.float() @ membership).clamp(max=1)

    def compute_overconfidence(scores: Tensor) -> float:
        confidences, acts = (scores.softmax(1) @ membership).max(1, keepdim=True)
        return float((confidences - is_gold_act.gather(1, acts)).mean())

    target = compute_overconfidence(reference_logits)
    factors = torch.linspace(0.4, 2.0, 33).tolist()
    return min(factors, key=lambda factor: abs(compute_overconfidence(factor * logits) - target))
