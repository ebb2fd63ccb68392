"""Runs of the grid -> lines of the results file."""

import sys
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..io.output_files import create_directory_atomically
from .grid import Grid, Overrides, Run
from .results import ResultStore, make_score_record, round_percent
from .trainer import COMPONENT, Trainer, TrainingResult

_CONFIGS = {"merge": "merge", "adversarial": "adversarial", "balanced": "adversarial"}
_VECTOR_USE = {"random": "none", "frozen": "frozen"}
_RECIPE_SETTINGS: dict[str, Overrides] = {
    "pairs": {"vars.pairs": True},
    "balanced": {"training.before_update.scale": 0.0},
}


@dataclass
class Runner:
    """`sources` is the directory of source-trained models, which the adaptation runs share."""

    grid: Grid
    results: ResultStore
    configs: Path = Path("configs/paper")
    corpora: Path = Path("corpus")
    sources: Path = Path("training/paper/sources")
    vectors: Path = Path("training/vectors")
    ready_made: Path | None = None
    trainer: Trainer = field(default_factory=Trainer)
    # The winning trial is also the first fold and seed of its cell.
    _trial_cache: dict[tuple[Run, str], TrainingResult] = field(default_factory=dict)

    def complete_run(self, run: Run) -> None:
        """Train, score and record a run, after the trials and the source model that it needs."""
        if run in self.results or (run.vectors == "ready-made" and not self.ready_made):
            return
        settings = self._resolve_settings(run)
        if run.table == 6:
            self._train_source(run)
        self._record_run(run, settings)

    def _resolve_settings(self, run: Run) -> Overrides:
        tuned: Overrides = {}
        if run.trial is not None:
            tuned = self.grid.trials[run.family][run.trial]
        elif run.corpus in self.grid.targets and run.recipe != "transfer":
            for trial in range(len(self.grid.trials[run.family])):
                for trial_run in self.grid.list_trial_runs(run.family, trial):
                    self.complete_run(trial_run)
            tuned = self.results.get_best_settings(self.grid, run.family)
        length = {} if run.recipe in _CONFIGS else self.grid.lengths.get(run.corpus, {})
        return tuned | length | _RECIPE_SETTINGS.get(run.recipe, {}) | self.grid.overrides

    def _get_source_directory(self, run: Run) -> Path:
        return self.sources / f"{self.grid.source}-{run.model}-{run.seed}"

    def _train_source(self, run: Run) -> None:
        if not self._get_source_directory(run).exists():
            source = Run(self.grid.source, run.model, seed=run.seed)
            self._record_run(source, self._resolve_settings(source))

    def _record_run(self, run: Run, settings: Overrides) -> None:
        started = time.process_time()
        key = replace(run, trial=None), repr(settings)
        nlp, step, dev = trained = self._trial_cache.get(key) or self._train_run(run, settings)
        if run == Run(self.grid.source, run.model, seed=run.seed):
            self._save_source(nlp.get_pipe(COMPONENT), self._get_source_directory(run))
        record: dict[str, Any] = {"settings": settings, "step": step, "dev": round_percent(dev)}
        if run.trial is None:
            record |= make_score_record(
                self.trainer.score_pipeline(nlp, self._find_split(run, "test"))
            )
        else:
            self._trial_cache[key] = trained
        if run not in self.results:
            self.results.add_run(run, record)
        name = " ".join(f"{key}={value}" for key, value in vars(run).items() if value is not None)
        seconds = time.process_time() - started
        print(f"{name}: dev {record['dev']} at step {step}, {seconds:.0f} s", file=sys.stderr)

    def _train_run(self, run: Run, settings: Overrides) -> TrainingResult:
        overrides = settings | {
            "paths.train": str(self._find_split(run, "train")),
            "paths.dev": str(self._find_split(run, "dev")),
            "paths.vectors": str(self.ready_made if run.vectors == "ready-made" else self.vectors),
            "vars.model": run.model,
            "vars.vectors": _VECTOR_USE.get(run.vectors, "tuned"),
            "vars.labelled": run.labelled / 100,
            "training.seed": run.seed,
        }
        if run.table == 6:
            overrides["paths.start_from"] = str(self._get_source_directory(run))
        if run.recipe in _CONFIGS:
            overrides["paths.source"] = str(self._find_split(Run(self.grid.source), "train"))
        config = self.configs / f"{_CONFIGS.get(run.recipe, 'in-domain')}.cfg"
        nlp = self.trainer.initialize_pipeline(config, overrides)
        if run.recipe == "transfer":
            return TrainingResult(
                nlp, 0, self.trainer.score_pipeline(nlp).compute_macro_f1() or 0.0
            )
        # Choosing a step by the target's dev labels would not be unsupervised.
        return self.trainer.train_pipeline(nlp, select=run.labelled > 0)

    def _find_split(self, run: Run, split: str) -> Path:
        return self.grid.find_split(self.corpora, run, split)

    @staticmethod
    def _save_source(pipe: Any, directory: Path) -> None:
        """Save the weights in the layout that `start_from` reads."""
        if not directory.exists():
            with create_directory_atomically(directory) as temporary:
                (temporary / COMPONENT).mkdir()
                pipe.model.to_disk(temporary / COMPONENT / "model")
