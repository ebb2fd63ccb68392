from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact.experiments.__main__ import report
from spacy_speechact.experiments.grid import Grid, Run
from spacy_speechact.experiments.results import ResultStore, make_score_record
from spacy_speechact.experiments.tables import fill_page, make_tables
from spacy_speechact.metrics import Confusion

ROOT = Path(__file__).parents[2]
FORUM = "qatarliving"
ACTS = st.sampled_from(["Statement", "Question", "Polite"])


@pytest.fixture
def results(tmp_path):
    results = ResultStore(tmp_path / "runs.jsonl")
    for run, score in [
        (Run(FORUM, fold=1), 60.0),
        (Run(FORUM, fold=2), 64.0),
        (Run(FORUM, fold=1, seed=1), 62.0),
        (Run(FORUM, recipe="adversarial", fold=2), 63.0),
    ]:
        sum_confusions = {"Question": {"Question": 3, "Statement": 1}}
        results.add_run(run, {"macro_f1": score, "accuracy": 80.0, "confusion": sum_confusions})
    results.add_run(Run(FORUM, "b-lstm", trial=1), {"dev": 99.0})
    return results


def test_table_cells_show_mean_deviation_and_run_count(grid, results):
    tables = make_tables(grid, results)
    assert "| H-LSTM-CRF | conversational | 62.0 ± 2.0 (3) | not run |" in tables["in-domain"]
    assert "| B-LSTM |" not in tables["in-domain"]
    assert "| Adversarial | 100% | 63.0 (1) | 62.2, 73.0, 59.8 |" in tables["adaptation"]
    assert "rate 0.003: not run<br>**rate 0.01: 99.0**" in tables["trials"]


def test_gains_compare_only_runs_of_the_same_fold_and_seed(grid, results):
    claims = make_tables(grid, results)["claims"]
    assert "| Adversarial over in-domain | -1.0 (1) | 0 of 1 |" in claims


def test_fill_page_keeps_prose():
    page = fill_page("Before\n", {"a": "old", "b": "second"}) + "After\n"
    refilled = fill_page(page, {"a": r"new \1", "b": "second"})
    assert refilled == page.replace("old", r"new \1")


@given(st.dictionaries(st.tuples(ACTS, ACTS), st.integers(1, 50), min_size=1))
def test_confusion_counts_round_trip(tmp_path_factory, counts):
    path = tmp_path_factory.mktemp("results") / "runs.jsonl"
    ResultStore(path).add_run(Run(FORUM), make_score_record(Confusion(counts)))
    assert ResultStore(path).sum_confusions([Run(FORUM)]) == counts


def test_report_writes_figures(results, tmp_path):
    report(ROOT / "tests/fixtures/smoke-grid.yml", results.path, tmp_path / "mine.md")
    assert "62.0 ± 2.0 (3)" in (tmp_path / "mine.md").read_text("utf-8")
    for name in ("label-curve", "confusions"):
        assert (tmp_path / f"images/mine-{name}.png").read_bytes().startswith(b"\x89PNG")


def test_recorded_scores_follow_from_their_counts_and_from_the_winning_trials():
    grid = Grid.load(ROOT / "configs/paper/grid.yml")
    results = ResultStore(ROOT / "benchmarks/results/paper.jsonl")
    scored = [run for run in results if run.trial is None]
    assert scored
    for run in scored:
        assert make_score_record(results.sum_confusions([run])).items() <= results[run].items()
        if run.corpus in grid.targets and run.recipe != "transfer" and "-" in run.model:
            best = results.get_best_settings(grid, run.family)
            assert best.items() <= results[run]["settings"].items()


def test_documented_tables_match_recorded_runs():
    grid = Grid.load(ROOT / "configs/paper/grid.yml")
    tables = make_tables(grid, ResultStore(ROOT / "benchmarks/results/paper.jsonl"))
    page = (ROOT / "docs/paper.md").read_text("utf-8")
    assert fill_page(page, tables) == page
