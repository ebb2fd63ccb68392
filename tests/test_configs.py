"""The configs in configs/ work with spaCy's own commands."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.cli.debug_config import debug_config
from spacy.cli.debug_data import debug_data
from spacy.cli.init_config import fill_config
from spacy.training import Example
from spacy.util import load_config, load_model_from_config, registry

from spacy_speechact.vectors.storage import save_vectors

ROOT = Path(__file__).parents[1]
CORPUS = ROOT / "tests/fixtures/corpora/threads/email-bc3"
NAMES = sorted(str(path.relative_to(ROOT / "configs")) for path in ROOT.glob("configs/**/*.cfg"))
# Initialising these takes a pretrained transformer, a treebank or conversations with links.
NEEDS_OTHER_ASSETS = {"transformer.cfg", "ilisten/best.cfg", "ilisten/parser.cfg", "linker.cfg"}


def load_named_config(name, overrides=()):
    return load_config(ROOT / "configs" / name, dict(overrides))


@pytest.fixture(scope="module")
def vectors_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors")
    save_vectors(
        ["the", "?"], np.random.default_rng(0).normal(size=(2, 96)).astype("f"), path, "en"
    )
    return path


@pytest.fixture(scope="module")
def parser_path(tmp_path_factory):
    """An untrained pipeline with the components that the kernel configs source."""
    nlp = load_model_from_config(load_named_config("ilisten/parser.cfg"), auto_fill=True)
    reference = spacy.tokens.Doc(
        nlp.vocab,
        words=["Io", "compro"],
        lemmas=["io", "comprare"],
        pos=["PRON", "VERB"],
        heads=[1, 1],
        deps=["nsubj", "ROOT"],
    )
    nlp.initialize(lambda: [Example(nlp.make_doc(reference.text), reference)] * 30)
    nlp.vocab.set_vector("the", np.ones(4, dtype="f"))
    path = tmp_path_factory.mktemp("parser")
    nlp.to_disk(path)
    return path


@pytest.fixture
def write_filled_config(vectors_path, parser_path, tmp_path):
    """Run `spacy init fill-config`, with the config's paths set to fixtures."""

    def write(name):
        config = load_named_config(name)
        paths = dict.fromkeys(("train", "source", "taught"), CORPUS / "train.jsonl")
        paths |= {"dev": CORPUS / "test.jsonl", "vectors": vectors_path, "parser": parser_path}
        config["paths"] |= {key: str(paths[key]) for key in config["paths"].keys() & paths.keys()}
        config.to_disk(tmp_path / "base.cfg")
        fill_config(tmp_path / "filled.cfg", tmp_path / "base.cfg", silent=True)
        return tmp_path / "filled.cfg"

    return write


@pytest.mark.parametrize("name", NAMES)
def test_debug_config_accepts_filled_config(name, write_filled_config, capsys):
    debug_config(write_filled_config(name))
    assert "Config is valid" in capsys.readouterr().out


@pytest.mark.parametrize("name", sorted(set(NAMES) - NEEDS_OTHER_ASSETS))
def test_debug_data_completes_on_filled_config(name, write_filled_config, capsys):
    # spaCy exits with 1 after its summary, since the fixture has under 100 documents.
    with pytest.raises(SystemExit):
        debug_data(write_filled_config(name), silent=False)
    output = capsys.readouterr().out
    assert "Corpus is loadable" in output
    assert "Summary" in output


@pytest.mark.parametrize("name", NAMES)
def test_learning_continues_without_step_limit(name):
    config = load_named_config(name, {"training.max_steps": 0})
    config["nlp"]["pipeline"], config["components"] = [], {}
    nlp = load_model_from_config(config, auto_fill=True)
    optimizer = nlp.create_optimizer()
    for _ in range(5000):
        optimizer.step_schedules()
    assert optimizer.learn_rate > 0
    assert registry.resolve(nlp.config.interpolate()["training"])["max_steps"] == 0


def test_reloaded_pipeline_resumes_training_and_keeps_variables(tmp_path):
    config = load_named_config("paper/in-domain.cfg", {"vars.rate": 0.5})
    config["nlp"]["pipeline"], config["components"] = [], {}
    load_model_from_config(config, auto_fill=True).to_disk(tmp_path)
    nlp = pickle.loads(pickle.dumps(spacy.load(tmp_path)))
    assert nlp.resume_training().learn_rate == 0.5
    assert "total_steps = ${training.max_steps}" in nlp.config.to_str()
