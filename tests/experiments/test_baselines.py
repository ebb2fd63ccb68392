import runpy
from pathlib import Path

import numpy as np
import pytest

from spacy_speechact.experiments.grid import Run
from spacy_speechact.experiments.results import ResultStore

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/paper_baselines.py"))


def test_features_align_last_words(project):
    features = SCRIPT["Features"](project / "vectors")
    rows = features.concatenate_vectors(["You?", "you " * 30 + "?"]).reshape(2, 16, -1)
    vocab = features.nlp.vocab
    np.testing.assert_array_equal(rows[:, 0], [vocab.get_vector("you")] * 2)
    np.testing.assert_array_equal(rows[:, -1], [vocab.get_vector("?")] * 2)
    assert not rows[0, 2:-2].any()


@pytest.mark.parametrize("model", ["svm", "ffn"])
def test_source_baseline_is_tuned_on_dev_and_records_transfer(project, grid, tmp_path, model):
    results = ResultStore(tmp_path / "runs.jsonl")
    baselines = SCRIPT["Baselines"](grid, results, project / "corpus", project / "vectors")
    baselines.complete_run(Run("mrda", model))
    trials = [record for run, record in results.items() if run.trial is not None]
    assert len(trials) == 4
    assert not any("macro_f1" in record for record in trials)
    best = max(trials, key=lambda record: record["dev"])
    assert results[Run("mrda", model)]["settings"] == best["settings"]
    assert len(results.get_scores(Run("qatarliving", model, recipe="transfer", labelled=0))) == 2
