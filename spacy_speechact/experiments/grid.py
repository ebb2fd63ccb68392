"""The runs of the paper's tables, and their order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import srsly

from ..errors import InputError

Overrides = dict[str, Any]

CRF = "h-lstm-crf"
SPEECH_MODELS = [CRF, "h-lstm-crf+"]
FOLDS = (1, 2)


@dataclass(frozen=True)
class Run:
    """One trained model. `labelled` is the percentage of target conversations with labels.

    `trial` is an index into the family's candidate settings; a trial never reads the test split.
    """

    corpus: str
    model: str = CRF
    vectors: str = "conversational"
    recipe: str = "in-domain"
    labelled: int = 100
    fold: int = 1
    seed: int = 0
    trial: int | None = None

    @property
    def cell(self) -> Run:
        """The key of the table cell that this run contributes to."""
        return replace(self, fold=1, seed=0)

    @property
    def table(self) -> int:
        """The paper's table: 5 for training in one domain, 6 for adaptation."""
        return 5 if self.recipe in ("in-domain", "pairs") else 6

    @property
    def family(self) -> str:
        """The name of the trials that decide this run's settings."""
        if self.vectors == "random":
            return "random-vectors"
        return _TUNED_AS.get(self.recipe, self.recipe)


_TUNED_AS = {"pairs": "in-domain", "transfer": "in-domain", "balanced": "adversarial"}

# The run that represents each family in its trials.
TRIAL_RUNS = {
    "in-domain": Run("", "b-lstm"),
    "random-vectors": Run("", "b-lstm", "random"),
    "merge": Run("", recipe="merge"),
    "fine-tune": Run("", recipe="fine-tune"),
    "adversarial": Run("", recipe="adversarial"),
}
# benchmarks/paper_baselines.py trains these.
BASELINES = [Run("", "svm"), Run("", "ffn"), Run("", "ffn", "sentence-encoder")]
PAPER_MODELS = [
    Run("", "b-lstm", "random"),
    Run("", "b-lstm", "ready-made"),
    *(Run("", model) for model in ("b-gru", "b-lstm", "s-lstm", "h-lstm", CRF)),
]
VARIANTS = [Run("", vectors="frozen"), Run("", recipe="pairs")]

# Recipes with their percentages of labels. "balanced" is "adversarial" with λ held at 0.
ALL_LABELS = [("merge", 100), ("fine-tune", 100), ("adversarial", 100), ("balanced", 100)]
NO_LABELS = [("transfer", 0), ("adversarial", 0)]
HALF_LABELS = [("merge", 50), ("fine-tune", 50), ("adversarial", 50)]
CURVE = [("adversarial", 25), ("adversarial", 75)]


@dataclass
class Grid:
    """The contents of grid.yml."""

    source: str
    small_targets: list[str]
    large_targets: list[str]
    others: list[str]
    adapted_models: list[str]
    trials: dict[str, list[Overrides]]
    titles: dict[str, str] = field(default_factory=dict)
    lengths: dict[str, Overrides] = field(default_factory=dict)
    overrides: Overrides = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Grid:
        try:
            return cls(**srsly.read_yaml(path))
        except (TypeError, ValueError) as error:
            raise InputError(f"not a grid of experiments: {error}", str(path)) from error

    @property
    def targets(self) -> list[str]:
        return self.small_targets + self.large_targets

    def get_title(self, corpus: str) -> str:
        return self.titles.get(corpus, corpus)

    def list_folds(self, corpus: str) -> tuple[int, ...]:
        return FOLDS if corpus in self.targets else FOLDS[:1]

    def find_split(self, corpora: Path, run: Run, split: str) -> Path:
        """Return the file that holds a run's train, dev or test conversations."""
        fold = f"fold-{run.fold}" if run.corpus in self.targets else ""
        path = corpora / run.corpus / fold / f"{split}.jsonl"
        if not path.exists():
            raise InputError("no such corpus: see `spacy project run corpora`", str(path))
        return path

    def list_trial_runs(self, family: str, trial: int) -> list[Run]:
        run = replace(TRIAL_RUNS[family], trial=trial)
        return [replace(run, corpus=corpus) for corpus in self.small_targets]

    def list_runs(self, seeds: int) -> list[Run]:
        """Return the whole grid, ordered so that a part of it already fills the tables."""
        main, in_domain, rest = (
            list(cells)
            for cells in (
                self._list_main_cells(),
                self._list_table_5_cells(),
                self._list_table_6_cells(),
            )
        )
        rounds = [
            (main, range(min(seeds, 2))),
            (in_domain, range(seeds)),
            (main + rest, range(seeds)),
        ]
        ordered = (
            replace(cell, fold=fold, seed=seed)
            for cells, round_seeds in rounds
            for seed, cell in product(round_seeds, cells)
            for fold in self.list_folds(cell.corpus)
        )
        return list(dict.fromkeys(ordered))

    def _list_main_cells(self) -> Iterator[Run]:
        yield Run(self.source)
        yield from _cross_corpora(self.small_targets, PAPER_MODELS)
        yield from _make_adaptation_cells(self.small_targets, ALL_LABELS)
        yield from _cross_corpora(
            [self.source, *self.others], [Run("", model) for model in SPEECH_MODELS]
        )
        yield from _cross_corpora(self.large_targets, [Run("")])
        yield from _make_adaptation_cells(self.large_targets, ALL_LABELS)
        yield from _make_adaptation_cells(self.targets, NO_LABELS)
        yield from _cross_corpora(self.large_targets, PAPER_MODELS)
        yield from _make_adaptation_cells(self.targets, HALF_LABELS + CURVE)
        yield from _cross_corpora(self.small_targets, VARIANTS)
        for model in self.adapted_models[1:2]:
            yield from _make_adaptation_cells(
                self.targets[:1], ALL_LABELS + NO_LABELS + HALF_LABELS, model
            )
        yield from _cross_corpora([self.source], PAPER_MODELS)

    def _list_table_5_cells(self) -> Iterator[Run]:
        yield from _cross_corpora(self.targets, PAPER_MODELS + VARIANTS)

    def _list_table_6_cells(self) -> Iterator[Run]:
        for model in self.adapted_models:
            curve = CURVE if model.startswith("h-") else []
            yield from _make_adaptation_cells(
                self.targets, ALL_LABELS + NO_LABELS + HALF_LABELS + curve, model
            )


def _cross_corpora(corpora: list[str], cells: list[Run]) -> Iterable[Run]:
    return (replace(cell, corpus=corpus) for cell, corpus in product(cells, corpora))


def _make_adaptation_cells(
    corpora: list[str], rows: list[tuple[str, int]], model: str = CRF
) -> Iterable[Run]:
    return _cross_corpora(
        corpora, [Run("", model, recipe=recipe, labelled=percentage) for recipe, percentage in rows]
    )
