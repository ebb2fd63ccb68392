"""The file of finished runs: one line each, with scores and counts and no text."""

import json
from collections.abc import Iterable
from dataclasses import asdict, fields, replace
from pathlib import Path
from statistics import mean
from typing import Any

from ..errors import InputError
from ..metrics import Confusion
from .grid import Grid, Overrides, Run


class ResultStore(dict[Run, dict[str, Any]]):
    def __init__(self, path: Path) -> None:
        self.path = path
        lines = path.read_text("utf-8").splitlines() if path.exists() else []
        for line_number, line in enumerate(lines, 1):
            try:
                record = json.loads(line)
                self[Run(*(record.pop(field.name) for field in fields(Run)))] = record
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                reason = "not a finished run; delete the line to train that run again"
                raise InputError(reason, str(path), f"line {line_number}") from error

    def add_run(self, run: Run, record: dict[str, Any]) -> None:
        self[run] = record
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(asdict(run) | record, separators=(",", ":")) + "\n")

    def get_scores(self, cell: Run, name: str = "macro_f1") -> list[float]:
        """Return a cell's test scores, one for each finished fold and seed."""
        return [record[name] for run, record in self.items() if run.cell == cell]

    def pair_runs(self, first: Run, second: Run) -> list[tuple[Run, Run]]:
        """Match the finished runs of two cells by fold and seed."""
        return [
            (run, other_run)
            for run in self
            if run.cell == first
            and (other_run := replace(second, fold=run.fold, seed=run.seed)) in self
        ]

    def sum_confusions(self, runs: Iterable[Run]) -> Confusion:
        total = Confusion()
        for run in runs:
            for gold, row in self[run]["confusion"].items():
                total.update({(gold, predicted): count for predicted, count in row.items()})
        return total

    def get_trial_score(self, grid: Grid, family: str, trial: int) -> float | None:
        """Return a trial's mean dev macro-F1, once it has run on every small target."""
        runs = grid.list_trial_runs(family, trial)
        return mean(self[run]["dev"] for run in runs) if set(runs) <= self.keys() else None

    def get_best_settings(self, grid: Grid, family: str) -> Overrides:
        trials = grid.trials[family]
        scores = [self.get_trial_score(grid, family, trial) or 0.0 for trial in range(len(trials))]
        return trials[scores.index(max(scores))]


def round_percent(score: float | None) -> float:
    return round(100 * (score or 0.0), 2)


def make_score_record(sum_confusions: Confusion) -> dict[str, Any]:
    """Return the scores and confusion counts that the results file stores."""
    return {
        "macro_f1": round_percent(sum_confusions.compute_macro_f1()),
        "accuracy": round_percent(sum_confusions.compute_accuracy()),
        "confusion": {
            gold: {predicted: count for predicted, count in row.items() if count}
            for gold, row in sum_confusions.build_matrix().items()
        },
    }
