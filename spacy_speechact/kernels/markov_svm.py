"""The Markovian SVM: one against all, with the labels before a sentence as one more feature.

Its score for a label splits into a term for the sentence and a term for the history, so decoding
needs the kernel only once for each sentence.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from sklearn.svm import SVC

from ..errors import ModelError

MAX_HISTORIES = 10_000


class MarkovSVM(NamedTuple):
    """weights: `(training sentences, labels)`. transitions: `(histories, labels)`, with the bias.

    A history is a number in base `labels + 1`. Its last digit is the latest label plus one, and
    0 is the start symbol.
    """

    weights: np.ndarray
    transitions: np.ndarray

    def decode(
        self, emissions: np.ndarray, temperature: float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the Viterbi path `(sentences,)` and the marginals `(sentences, labels)`.

        emissions: `(sentences, labels)`, one conversation's kernel values times `weights`.
        """
        histories, label_count = self.transitions.shape
        if histories == 1:
            marginals = np.exp(_log_softmax((emissions + self.transitions) / temperature))
            return marginals.argmax(1), marginals
        # Seen as (oldest label, the later ones), a step drops the first axis and adds the last.
        shape = (label_count + 1, histories // (label_count + 1), label_count)
        best_scores, forward = (
            np.full((shape[1], label_count + 1), -np.inf),
            np.zeros((shape[1], label_count + 1)),
        )
        best_scores[0, 0], forward[0, 0] = 0.0, 1.0
        backpointers = np.empty((len(emissions), *shape[1:]), dtype=np.uint16)
        marginals = np.empty_like(emissions, dtype=np.float64)
        for step, emission in enumerate(emissions):
            log_p = _log_softmax((emission + self.transitions) / temperature)
            paths = (best_scores.reshape(-1, 1) + log_p).reshape(shape)
            backpointers[step] = paths.argmax(0)
            best_scores[:, 0], best_scores[:, 1:] = -np.inf, paths.max(0)
            # Each step's probabilities sum to 1, so the backward pass would be all ones.
            step_forward = (forward.reshape(-1, 1) * np.exp(log_p)).reshape(shape).sum(0)
            forward[:, 0], forward[:, 1:] = 0.0, step_forward
            marginals[step] = step_forward.sum(0)
        path = np.empty(len(emissions), dtype=np.int64)
        history = int(best_scores.argmax())
        for step in reversed(range(len(emissions))):
            earlier, latest = divmod(history, label_count + 1)
            path[step] = latest - 1
            history = int(backpointers[step, earlier, latest - 1]) * shape[1] + earlier
        return path, marginals


def find_histories(label_mask: np.ndarray, length: int) -> np.ndarray:
    """Return `(sentences,)` for one conversation, with -1 where a label before is not known.

    label_mask: `(sentences, labels)`, true for each label that a sentence may have.
    """
    base = label_mask.shape[1] + 1
    if base**length > MAX_HISTORIES:
        raise ModelError(
            f"A history of {length} over {base - 1} labels has more than {MAX_HISTORIES:,} "
            "states. Shorten `history`."
        )
    digits = np.where(label_mask.sum(1) == 1, label_mask.argmax(1) + 1, -MAX_HISTORIES)
    padded = np.concatenate([np.zeros(length, dtype=np.int64), digits])
    histories = np.zeros(len(label_mask), dtype=np.int64)
    for oldest in range(length):
        histories = histories * base + padded[oldest : oldest + len(label_mask)]
    return histories.clip(min=-1)


def fit_markov_svm(
    gram: np.ndarray,
    conversations: Sequence[np.ndarray],
    *,
    history: int,
    transition_weight: float,
    cost: float,
    balanced: bool = False,
    tolerance: float = 1e-3,
) -> MarkovSVM:
    """Fit on `(labelled sentences, labelled sentences)` kernel values, which are overwritten.

    conversations: `(sentences, labels)` each, true for the labels that a sentence may have. An
    unlabelled sentence has none, and one with an act but no fine act has several.
    """
    label_mask = np.concatenate(conversations)
    histories = np.concatenate([find_histories(mask, history) for mask in conversations])
    label_mask, histories = label_mask[label_mask.any(1)], histories[label_mask.any(1)]
    np.add(gram, transition_weight, out=gram, where=histories[:, None] == histories)
    gram /= 1 + transition_weight
    label_count = label_mask.shape[1]
    weights, biases = np.zeros(label_mask.shape), np.zeros(label_count)
    for label, positive in enumerate(label_mask.T):
        rows = np.flatnonzero(~positive | (label_mask.sum(1) == 1))
        positives = int(positive[rows].sum())
        if positives in (0, len(rows)):
            biases[label] = 1.0 if positives else -1.0
            continue
        class_weight = (len(rows) - positives) / positives if balanced else 1.0
        svm = SVC(
            kernel="precomputed", C=cost, tol=tolerance, class_weight={0: 1.0, 1: class_weight}
        )
        training_gram = gram if len(rows) == len(gram) else gram[np.ix_(rows, rows)]
        svm.fit(training_gram, positive[rows].astype(int))
        weights[rows[svm.support_], label] = svm.dual_coef_[0] / (1 + transition_weight)
        biases[label] = svm.intercept_[0]
    transitions = np.tile(biases, ((label_count + 1) ** history, 1))
    np.add.at(transitions, histories[histories >= 0], transition_weight * weights[histories >= 0])
    return MarkovSVM(weights, transitions)


def _log_softmax(scores: np.ndarray) -> np.ndarray:
    shifted = scores - scores.max(1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
