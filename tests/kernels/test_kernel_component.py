import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.cli.package import get_third_party_dependencies
from spacy.training import Example
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from typer.testing import CliRunner

from spacy_speechact import ModelError, make_doc, to_conversation
from spacy_speechact.cli.app import app
from spacy_speechact.evaluation.pipeline_scores import evaluate_pipeline
from spacy_speechact.training.corpus import make_example

CONFIGS = Path(__file__).parents[2] / "configs"
PARTS = {
    "tree": {"@misc": "spacy_speechact.TreeKernel.v1"},
    "words": {"@misc": "spacy_speechact.NgramKernel.v1"},
    "mean": {"@misc": "spacy_speechact.VectorKernel.v1", "gamma": 0.5},
}
TERMS = {"tree": 1.0, "mean": 0.1, "words * words[-1]": 1.0, "words[+1]": 0.1}
KERNEL = {"@misc": "spacy_speechact.KernelSum.v1", "parts": PARTS, "terms": TERMS}


def fit_pipeline(nlp, dialogues, **config):
    nlp.add_pipe("speech_act_kernel", config=config)
    nlp.initialize(lambda: [make_example(nlp, dialogue) for dialogue in dialogues])
    return nlp


def read_scores(docs):
    spans = [span for doc in docs for span in doc.spans["speech_acts"]]
    return np.array([list(span._.act_scores.values()) for span in spans])


def predict_scores(nlp, dialogues, **options):
    return read_scores(nlp.pipe((make_doc(nlp, dialogue) for dialogue in dialogues), **options))


@pytest.fixture(scope="module")
def trained(make_parser, make_dialogues):
    return fit_pipeline(
        make_parser(), make_dialogues(10), kernel=KERNEL, context_authors=["System"]
    )


@pytest.fixture(scope="module")
def unseen(make_dialogues):
    return make_dialogues(4, seed=1)


def test_previous_turn_term_separates_acts(trained, unseen, make_parser, make_dialogues):
    assert evaluate_pipeline(trained, unseen)["accuracy"] == 1
    tree_only = fit_pipeline(make_parser(), make_dialogues(10), context_authors=["system"])
    per_act = evaluate_pipeline(tree_only, unseen)["per_act"]
    assert {act for act, scores in per_act.items() if scores["f"] == 1} == {"ASK", "TELL"}


def test_provided_turns_are_kept_and_context_is_unlabelled(trained, unseen):
    for dialogue in unseen:
        labelled = to_conversation(trained(make_doc(trained, dialogue)))
        for gold, message in zip(dialogue.messages, labelled.messages, strict=True):
            [sentence] = message.sentences
            assert (sentence.end, sentence.act) == (len(gold.text), gold.sentences[0].act)


def test_scores_are_normalised_for_any_batch_size(trained, unseen):
    together = predict_scores(trained, unseen)
    assert np.allclose(together.sum(1), 1)
    assert np.allclose(together, predict_scores(trained, unseen, batch_size=1), atol=1e-6)


def test_kernel_tagger_accepts_plain_and_empty_input(trained):
    assert [span.label_ for span in trained("Quanto tofu serve ?").spans["speech_acts"]] == ["ASK"]
    only_context = make_doc(trained, [{"author": "system", "text": "Ciao"}])
    for doc in trained.pipe(["", " \n", only_context]):
        assert not doc.spans["speech_acts"]


def test_serialisation_preserves_scores(trained, unseen, tmp_path):
    trained.to_disk(tmp_path)
    for copy in (spacy.load(tmp_path), pickle.loads(pickle.dumps(trained))):
        assert np.allclose(predict_scores(copy, unseen), predict_scores(trained, unseen))
    assert any("speechact" in name for name in get_third_party_dependencies(trained.config))


def test_loaded_kernel_tagger_evaluates_repeatedly(trained, unseen, tmp_path):
    trained.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    for _ in range(2):
        assert evaluate_pipeline(nlp, unseen)["accuracy"] == 1


def test_kernel_config_trains_pipeline_for_commands(make_parser, make_dialogues, unseen, tmp_path):
    make_parser().to_disk(tmp_path / "parser")
    for name, dialogues in (("train", make_dialogues(10)), ("dev", unseen)):
        (tmp_path / f"{name}.jsonl").write_text(
            "\n".join(json.dumps(dialogue.to_dict()) for dialogue in dialogues)
        )
    paths = {"parser": "parser", "train": "train.jsonl", "dev": "dev.jsonl"}
    overrides = {f"paths.{key}": str(tmp_path / name) for key, name in paths.items()}
    config = spacy.util.load_config(CONFIGS / "kernel.cfg", overrides)
    *sourced, tagger_name = config["nlp"]["pipeline"]
    config["components"] = {
        "toy_parser": config["components"][sourced[0]],
        tagger_name: config["components"][tagger_name] | {"context_authors": ["system"]},
    }
    config["nlp"]["pipeline"] = ["toy_parser", tagger_name]
    config["training"]["frozen_components"] = ["toy_parser"]
    train(init_nlp(config), tmp_path)
    arguments = [str(tmp_path / "dev.jsonl"), "--model", str(tmp_path / "model-best"), "--format"]
    scores = CliRunner().invoke(app, ["evaluate", *arguments, "json"])
    assert json.loads(scores.stdout)["accuracy"] == 1
    labelled = CliRunner().invoke(app, ["label", "--overwrite", *arguments, "jsonl"])
    assert labelled.stdout.count('"confidence"') == 20


def test_initialize_accepts_span_only_examples(make_parser):
    nlp = make_parser()
    nlp.add_pipe("speech_act_kernel")
    examples = []
    for text, act in [("Quanto pane ?", "ASK"), ("Io compro riso", "TELL")]:
        reference = nlp.make_doc(text)
        reference.spans["speech_acts"] = [spacy.tokens.Span(reference, 0, 3, act)]
        examples.append(Example(nlp.make_doc(text), reference))
    nlp.initialize(lambda: examples)
    assert nlp("Quanto miele ?").spans["speech_acts"][0].label_ == "ASK"


def test_tree_kernel_error_names_missing_components(trained, make_dialogues):
    with pytest.raises(ModelError, match="lacks a parser and a tagger"):
        fit_pipeline(spacy.blank("it"), make_dialogues(2))
    with pytest.raises(ModelError, match="lacks a parser"):
        trained("Quanto pane ?", disable=["toy_parser"])


def test_kernel_tagger_rejects_untrained_use_and_unlabelled_data(make_parser, make_dialogues):
    nlp = make_parser()
    nlp.add_pipe("speech_act_kernel")
    with pytest.raises(ModelError, match="not trained"):
        nlp("Ciao")
    with pytest.raises(ModelError, match="at least two acts"):
        fit_pipeline(make_parser(), [dialogue.copy_unlabelled() for dialogue in make_dialogues(2)])


def test_initialize_rejects_too_many_sentences(make_parser, make_dialogues, monkeypatch):
    monkeypatch.setattr("spacy_speechact.pipeline.speech_act_kernel.MAX_TRAINING_SENTENCES", 10)
    fit_pipeline(make_parser(), make_dialogues(2))
    with pytest.raises(ModelError, match=r"at most 10 .*neural model"):
        fit_pipeline(make_parser(), make_dialogues(3))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"kernel": KERNEL | {"terms": {"trees": 1.0}}}, "not a product of its parts"),
        ({"kernel": KERNEL | {"terms": {"tree": -1.0}}}, "above 0"),
        ({"kernel": KERNEL | {"parts": PARTS | {"tree": PARTS["tree"] | {"mu": 2.0}}}}, "between"),
        ({"temperature": 0.0}, "above 0"),
    ],
)
def test_factory_rejects_invalid_settings(make_parser, config, message):
    with pytest.raises(ModelError, match=message):
        make_parser().add_pipe("speech_act_kernel", config=config)


def test_missing_kernels_extra_is_reported_on_use():
    script = """
import sys
sys.modules["numba"] = sys.modules["sklearn"] = None
import spacy
try:
    spacy.blank("it").add_pipe("speech_act_kernel")
except ValueError as error:
    print(error)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "`kernels`" in result.stdout, result.stderr
