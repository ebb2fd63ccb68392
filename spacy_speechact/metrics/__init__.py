"""Scores of predicted acts against gold ones, on plain data. `items` scores the item marks."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from ..data.conversation import Conversation, Sentence
from ..tagset import NONE, STATEMENT, normalise_act, sort_label_names

_CALIBRATION_BINS = 10


def compute_precision_recall_f1(
    true_positives: float, predicted: float, gold: float
) -> dict[str, float]:
    return {
        "p": true_positives / predicted if predicted else 0.0,
        "r": true_positives / gold if gold else 0.0,
        "f": 2 * true_positives / (predicted + gold) if true_positives else 0.0,
    }


class Confusion(Counter[tuple[str, str]]):
    """Counts of (gold, predicted) pairs."""

    def score_labels(self) -> dict[str, dict[str, float]]:
        """Return precision, recall, F1 and support for each label that the gold has."""
        gold: Counter[str] = Counter()
        predicted: Counter[str] = Counter()
        for (gold_label, predicted_label), count in self.items():
            gold[gold_label] += count
            predicted[predicted_label] += count
        return {
            label: compute_precision_recall_f1(self[label, label], predicted[label], gold[label])
            | {"support": gold[label]}
            for label in sort_label_names(gold)
        }

    def compute_macro_f1(self) -> float | None:
        scores = [row["f"] for row in self.score_labels().values()]
        return sum(scores) / len(scores) if scores else None

    def compute_accuracy(self) -> float | None:
        correct = sum(count for (gold, predicted), count in self.items() if gold == predicted)
        return correct / self.total() if self else None

    def build_matrix(self) -> dict[str, dict[str, int]]:
        """Return counts by gold label, then by predicted label."""
        columns = sort_label_names({label for pair in self for label in pair})
        rows = sort_label_names({gold for gold, _ in self})
        return {row: {column: self[row, column] for column in columns} for row in rows}


@dataclass
class Calibration:
    """The expected calibration error of probabilities, over ten bins of equal width."""

    # For each bin, the sum of the probabilities less the number of positive outcomes.
    gaps: list[float] = field(default_factory=lambda: [0.0] * _CALIBRATION_BINS)
    count: int = 0

    def add_outcome(self, probability: float, is_positive: bool) -> None:
        bin_index = min(int(probability * _CALIBRATION_BINS), _CALIBRATION_BINS - 1)
        self.gaps[bin_index] += probability - is_positive
        self.count += 1

    def compute_error(self) -> float | None:
        return sum(map(abs, self.gaps)) / self.count if self.count else None


@dataclass
class Scores:
    """Running scores. Each gold sentence takes the predicted one that overlaps it most."""

    acts: Confusion = field(default_factory=Confusion)
    fine_acts: Confusion = field(default_factory=Confusion)
    calibration: Calibration = field(default_factory=Calibration)

    def add_conversation(self, gold: Conversation, predicted: Conversation) -> None:
        for gold_message, message in zip(gold.messages, predicted.messages, strict=True):
            self.add(gold_message.sentences, message.sentences)

    def add(self, gold: Sequence[Sentence], predicted: Sequence[Sentence]) -> None:
        for expected, index in zip(gold, align_sentences(gold, predicted), strict=True):
            actual = Sentence(0, 0, None, NONE) if index is None else predicted[index]
            if expected.act:
                self.acts[expected.act, actual.act or NONE] += 1
            if expected.fine_act and actual.fine_act:
                self.fine_acts[expected.fine_act, actual.fine_act] += 1
            if expected.label and actual.confidence is not None:
                self.calibration.add_outcome(actual.confidence, expected.act == actual.act)

    def get_act_confusion(self) -> Confusion:
        """Count a missing or `none` prediction as Statement, in a tag set that has that act."""
        names = (name for pair in self.acts for name in pair if normalise_act(name) == STATEMENT)
        if (statement := next(names, None)) is None:
            return self.acts
        confusion = Confusion()
        for (gold, predicted), count in self.acts.items():
            confusion[gold, statement if predicted == NONE else predicted] += count
        return confusion

    def summarise(self) -> dict[str, Any]:
        acts = self.get_act_confusion()
        # A flat model predicts `none` at most, which says nothing about fine acts.
        has_fine = any(predicted != NONE for _, predicted in self.fine_acts)
        fine_acts = self.fine_acts if has_fine else Confusion()
        return {
            "sentences": acts.total(),
            "macro_f1": acts.compute_macro_f1(),
            "accuracy": acts.compute_accuracy(),
            "calibration_error": self.calibration.compute_error(),
            "per_act": acts.score_labels(),
            "confusion": acts.build_matrix(),
            "fine_macro_f1": fine_acts.compute_macro_f1(),
            "per_fine_act": fine_acts.score_labels(),
        }


def align_sentences(gold: Sequence[Sentence], predicted: Sequence[Sentence]) -> list[int | None]:
    """For each gold sentence, return the index of the predicted one that overlaps it most."""
    matches: list[int | None] = []
    for expected in gold:
        overlaps = {
            index: min(expected.end, predicted[index].end)
            - max(expected.start, predicted[index].start)
            for index in find_overlapping(predicted, expected)
        }
        matches.append(max(overlaps, key=overlaps.__getitem__, default=None))
    return matches


def find_overlapping(sentences: Sequence[Sentence], sentence: Sentence) -> range:
    """Return the indices of the `sentences`, which are in order, that overlap `sentence`."""
    return range(
        bisect_right(sentences, sentence.start, key=attrgetter("end")),
        bisect_left(sentences, sentence.end, key=attrgetter("start")),
    )
