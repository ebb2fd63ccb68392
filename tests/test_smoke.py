"""The `smoke` workflow, from the corpora's own files to a wheel that loads."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from spacy_speechact.experiments.grid import Grid
from spacy_speechact.experiments.results import ResultStore

ROOT = Path(__file__).parents[1]
LOAD = """
import json, sys, spacy
nlp = spacy.load("en_speechact_paper")
doc = nlp("Is the bus late? Thanks!")
spans = doc.spans["speech_acts"]
files = [sys.modules[name].__file__ for name in ("en_speechact_paper", "spacy_speechact")]
print(json.dumps([files, {span.text: span.label_ for span in spans}, nlp.meta["labels"]]))
"""


def run_command(*command, cwd, **variables):
    env = os.environ | {"OMP_NUM_THREADS": "1", "PIP_NO_INDEX": "1"} | variables
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def smoke_directory(tmp_path_factory):
    project = tmp_path_factory.mktemp("a project")
    shutil.copy(ROOT / "project.yml", project)
    for directory in ("configs", "tests/fixtures"):
        shutil.copytree(ROOT / directory, project / directory)
    # This is `spacy project run`, without the seconds that importing spaCy takes.
    run_command(sys.executable, "-m", "weasel", "run", "smoke", cwd=project)
    assert not list((project / "corpus").iterdir()), "the real corpora would be overwritten"
    return project / "training/smoke"


def test_smoke_workflow_records_and_reports_every_run(smoke_directory):
    grid = Grid.load(ROOT / "tests/fixtures/smoke-grid.yml")
    missing = (
        set(grid.list_runs(seeds=1))
        - ResultStore(smoke_directory / "benchmarks/results/paper.jsonl").keys()
    )
    assert {run.vectors for run in missing} == {"ready-made"}
    assert "| H-LSTM-CRF | Adversarial | 100% |" in (smoke_directory / "docs/paper.md").read_text(
        "utf-8"
    )
    assert len(list(smoke_directory.glob("docs/images/*.png"))) == 2


def test_smoke_wheel_requires_plugin_and_loads_after_install(smoke_directory, tmp_path):
    (wheel,) = smoke_directory.glob("packages/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        metadata = archive.read("en_speechact_paper-0.1.0.dist-info/METADATA").decode()
    assert "Requires-Dist: spacy_speechact" in metadata
    assert "License: GPL-3.0-only AND LicenseRef-Non-Commercial-Research-Only" in metadata

    # Both packages are installed from wheels. Only spaCy and torch come from this environment.
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "spacy_speechact", source / "spacy_speechact")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    install = ["install", "--no-deps", "--no-build-isolation", "--no-compile", "--target", site]
    run_command(sys.executable, "-m", "pip", *install, source, wheel, cwd=tmp_path)
    loaded = run_command(sys.executable, "-c", LOAD, cwd=tmp_path, PYTHONPATH=str(site))
    files, acts, labels = json.loads(loaded)
    assert all(Path(file).is_relative_to(site) for file in files)
    assert list(acts) == ["Is the bus late?", "Thanks!"]
    assert set(acts.values()) <= set(labels["speech_act"])
