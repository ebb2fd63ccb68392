from pathlib import Path

import numpy as np
import pytest

from spacy_speechact.cli.convert import CorpusName, convert
from spacy_speechact.experiments.grid import Grid
from spacy_speechact.experiments.results import ResultStore
from spacy_speechact.experiments.runner import Runner
from spacy_speechact.vectors.storage import save_vectors

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A directory with the fixture corpora converted, and a few word vectors."""
    directory, fixtures = tmp_path_factory.mktemp("project"), ROOT / "tests/fixtures/corpora"
    convert(CorpusName.MRDA, fixtures / "human/mrda", directory / "corpus/mrda", check=False)
    forum = fixtures / "threads/forum-qatarliving"
    convert(CorpusName.THREADS, forum, directory / "corpus/qatarliving", folds=True)
    words = ["the", "?", ".", "you", "i", "is", "thanks"]
    table = np.random.default_rng(0).normal(size=(len(words), 6)).astype("f")
    save_vectors(words, table, directory / "vectors", "en")
    return directory


@pytest.fixture
def grid():
    return Grid.load(ROOT / "tests/fixtures/smoke-grid.yml")


@pytest.fixture
def make_runner(project, grid, tmp_path):
    return lambda **options: Runner(
        grid,
        ResultStore(tmp_path / "runs.jsonl"),
        configs=ROOT / "configs/paper",
        corpora=project / "corpus",
        sources=tmp_path / "sources",
        vectors=project / "vectors",
        **options,
    )
