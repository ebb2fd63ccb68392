"""The `ilisten` workflow's scripts and configs, on an invented treebank."""

from pathlib import Path
from runpy import run_path

import pytest
import spacy
import srsly
from spacy.cli.train import train
from spacy.util import load_config

from spacy_speechact.evaluation.pipeline_scores import evaluate_pipeline

ROOT = Path(__file__).parents[2]
CONFIGS = ROOT / "configs/ilisten"
SENTENCE = """\
1\tIo\tio\tPRON\t_\t_\t2\tnsubj\t_\t_
2\tcompro\tcomprare\tVERB\t_\t_\t0\troot\t_\t_
3\tpane\tpane\tNOUN\t_\t_\t2\tobj\t_\t_
4\t.\t.\tPUNCT\t_\t_\t2\tpunct\t_\t_
"""


def run_script(name, *arguments, **options):
    run_path(str(ROOT / "scripts" / f"{name}.py"))["main"](*arguments, **options)


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    directory = tmp_path_factory.mktemp("italian")
    (directory / "tiny.conllu").write_text("\n".join([SENTENCE] * 80))
    run_script("convert_treebanks", directory, directory / "treebank")
    short = {
        "training.max_steps": 16,
        "training.eval_frequency": 15,
        "training.optimizer.learn_rate.warmup_steps": 1,
    }
    load_config(CONFIGS / "parser.cfg", short).to_disk(directory / "parser.cfg")
    run_script("get_parser", directory / "parser.cfg", directory / "treebank", directory / "parser")
    return directory / "parser"


def test_the_parser_learns_from_a_treebank(parser):
    verb = spacy.load(parser)("Io compro pane .")[1]
    assert (verb.lemma_, verb.pos_, verb.dep_) == ("comprare", "VERB", "ROOT")


def test_pretrained_parser_keeps_vectors_and_trains_svm(
    parser, make_parser, make_dialogues, tmp_path
):
    ready_made = spacy.load(parser)
    ready_made.vocab.vectors = make_parser().vocab.vectors
    ready_made.add_pipe("attribute_ruler")
    ready_made.to_disk(tmp_path / "ready-made")
    dialogues, train_path = make_dialogues(4), tmp_path / "train.jsonl"
    srsly.write_jsonl(train_path, (dialogue.to_dict() for dialogue in dialogues))

    unused = tmp_path / "missing"
    run_script("get_parser", unused, unused, tmp_path / "parser", str(tmp_path / "ready-made"))
    run_script("add_word_vectors", str(tmp_path / "parser"), train_path, tmp_path / "italian")
    paths = {"paths.train": str(train_path), "paths.parser": str(tmp_path / "italian")}
    train(CONFIGS / "kernel.cfg", tmp_path, overrides=paths)

    nlp = spacy.load(tmp_path / "model-best")
    assert nlp.vocab.vectors.key2row == ready_made.vocab.vectors.key2row
    assert evaluate_pipeline(nlp, dialogues)["per_act"]["ASK"]["f"] == 1
