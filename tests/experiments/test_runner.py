import io
import shutil
from dataclasses import replace

import pytest
import spacy
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import load_config

from spacy_speechact.errors import InputError, ModelError
from spacy_speechact.experiments.grid import Grid, Run
from spacy_speechact.experiments.results import ResultStore
from spacy_speechact.model.paper_tagger import build_paper_tagger
from spacy_speechact.model.tagger import get_head
from spacy_speechact.model.torch_wrapper import get_module

FORUM = "qatarliving"


def make_overrides(project):
    fold = project / "corpus" / FORUM / "fold-1"
    source = {"paths.source": str(project / "corpus/mrda/train.jsonl")}
    return source | {
        "paths.train": str(fold / "train.jsonl"),
        "paths.dev": str(fold / "dev.jsonl"),
        "paths.vectors": str(project / "vectors"),
        "training.max_steps": 4,
        "training.eval_frequency": 2,
        "training.seed": 3,
    }


@pytest.mark.parametrize(
    ("config", "overrides"),
    [
        ("in-domain", {"vars.pairs": True, "vars.model": "b-gru"}),
        ("merge", {"vars.repeat": 2}),
        ("adversarial", {"vars.labelled": 0.5}),
        ("adversarial", {"training.optimizer.@optimizers": "spacy_speechact.Adam.v1"}),
    ],
)
def test_trainer_weights_equal_spacy_train(project, make_runner, tmp_path, config, overrides):
    runner = make_runner()
    path, overrides = runner.configs / f"{config}.cfg", make_overrides(project) | overrides
    actual = runner.trainer.train_pipeline(runner.trainer.initialize_pipeline(path, overrides))
    log = io.StringIO()
    train(init_nlp(load_config(path, overrides)), tmp_path, stdout=log)
    expected = spacy.load(tmp_path / "model-best")
    assert actual.dev == pytest.approx(expected.meta["performance"]["speech_act_macro_f"])
    models = [nlp.get_pipe("speech_act").model for nlp in (actual.nlp, expected)]
    assert models[0].to_bytes() == models[1].to_bytes()
    rows = [line.split() for line in log.getvalue().splitlines() if line.strip()[:1].isdigit()]
    lambdas = ["0.000", "0.987", "1.000"] if config == "adversarial" else ["-"] * 3
    assert [row[5] for row in rows] == lambdas


@pytest.mark.parametrize(
    ("name", "cell", "depth", "context", "output"),
    [
        ("b-gru", "GRU", 1, False, "Softmax"),
        ("b-lstm", "LSTM", 1, False, "Softmax"),
        ("s-lstm", "LSTM", 2, False, "Softmax"),
        ("h-lstm", "LSTM", 1, True, "Softmax"),
        ("h-lstm-crf", "LSTM", 1, True, "ChainCRF"),
    ],
)
def test_each_model_has_the_papers_layers(project, make_runner, name, cell, depth, context, output):
    runner = make_runner()
    overrides = make_overrides(project) | {"vars.model": name}
    nlp = runner.trainer.initialize_pipeline(runner.configs / "in-domain.cfg", overrides)
    model = nlp.get_pipe("speech_act").model
    layers, head = get_module(model.layers[0]).layers, get_head(model)
    assert [type(layer.directions[0]).__name__ for layer in layers] == [cell] * depth
    assert (head.context is not None, type(head.output).__name__) == (context, output)
    assert head.settings["cues"] == 0


def test_paper_tagger_rejects_unknown_name():
    with pytest.raises(ModelError, match=r"'cnn'.*h-lstm-crf"):
        build_paper_tagger("cnn")


def test_runner_selects_settings_on_dev_only(make_runner, grid):
    runner = make_runner()
    for trial, dev in enumerate([40.0, 41.0]):
        runner.results.add_run(*grid.list_trial_runs("in-domain", trial), {"dev": dev})
    runner.complete_run(Run(FORUM))
    assert runner.results[Run(FORUM)]["settings"]["vars.rate"] == 0.01
    runner.complete_run(Run(FORUM, "b-lstm", "random"))
    assert set(runner.results[grid.list_trial_runs("random-vectors", 0)[0]]) == {
        "settings",
        "step",
        "dev",
    }


def test_a_resumed_grid_repeats_no_run_and_retrains_a_missing_source_model(make_runner):
    first, second = (Run(FORUM, recipe="transfer", labelled=0, fold=fold) for fold in (1, 2))
    runner = make_runner()
    runner.complete_run(first)
    (source,) = runner.sources.glob("*/speech_act/model")
    weights = source.read_bytes()
    shutil.rmtree(runner.sources)
    resumed = make_runner()
    resumed.complete_run(first)
    assert not runner.sources.exists()
    resumed.complete_run(second)
    assert source.read_bytes() == weights
    assert list(ResultStore(runner.results.path)) == [Run("mrda"), first, second]
    assert len(runner.results.path.read_text().splitlines()) == 3


def test_unsupervised_run_keeps_last_step(make_runner, grid):
    grid.overrides |= {"training.max_steps": 3, "training.eval_frequency": 2}
    runner, run = make_runner(), Run(FORUM, recipe="adversarial", labelled=0)
    runner.complete_run(run)
    assert runner.results[run]["step"] == 3


def test_runner_skips_pretrained_row_without_vectors(make_runner, project):
    run = Run("mrda", "b-lstm", "ready-made")
    for ready_made in (None, project / "vectors"):
        runner = make_runner(ready_made=ready_made)
        runner.complete_run(run)
        assert (run in runner.results) == bool(ready_made)


def test_default_grid_covers_paper_in_seed_order(make_runner):
    grid = Grid.load(make_runner().configs / "grid.yml")
    runs = grid.list_runs(seeds=5)
    assert len(runs) == len(set(runs))
    for model in ("s-lstm", "b-lstm", "h-lstm", "h-lstm-crf"):
        cell = Run("leda", model, recipe="adversarial", labelled=50)
        assert sum(run.cell == cell for run in runs) == 10
    assert sum(run.cell == Run("mrda", "b-gru") for run in runs) == 5
    indices = {run: index for index, run in enumerate(runs)}
    assert all(indices[replace(run, seed=0)] <= indices[run] for run in runs)


def test_runner_errors_name_invalid_file(make_runner, tmp_path):
    with pytest.raises(InputError, match=r"swda.*train\.jsonl: no such corpus"):
        make_runner().complete_run(Run("swda"))
    (tmp_path / "runs.jsonl").write_text('{"corpus": "mr')
    with pytest.raises(InputError, match=r"runs\.jsonl, line 1"):
        make_runner()
    (tmp_path / "grid.yml").write_text("source: mrda")
    with pytest.raises(InputError, match=r"grid\.yml.*small_targets"):
        Grid.load(tmp_path / "grid.yml")
