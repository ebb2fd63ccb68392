import numpy as np
import pytest
import safetensors.numpy
import train_assignees
import train_linker
from invented_replies import generate_replies

from spacy_speechact.data.conversation import Answer
from spacy_speechact.doc import make_gold_doc
from spacy_speechact.io.output_files import write_jsonl
from spacy_speechact.linker.assignees import AssigneeFinder
from spacy_speechact.linker.inputs import read_labelled_doc
from spacy_speechact.linker.model import deserialize_network
from spacy_speechact.linker.targets import ANSWER, OPEN, TRACKED


@pytest.fixture
def corpus(export_conversation, tmp_path):
    export_conversation.messages[1].sentences[0].answers = [Answer("m1", 1)]
    export_conversation.messages[1].sentences[1].assignee = "ann"
    for name in ("items/a.jsonl", "acts/a.jsonl", "dev-seen.jsonl"):
        write_jsonl([export_conversation] * 20, tmp_path / name)
    return tmp_path


def test_soft_targets_multiply_the_teachers_probabilities(linking_nlp, build_gold):
    gold = build_gold(("ann", ("question", "Why?")), ("bo", ("statement", "It is full.")))
    question, answer = (message.sentences[0] for message in gold.messages)
    question.extra = {
        "teacher_scores": {"question": 0.8, "rhetorical": 0.2},
        "teacher_marks": {"untracked": 0.25, "open": 0.1},
    }
    answer.extra = {"teacher_scores": {"statement": 1}, "teacher_marks": {"answers": [[1, 0.9]]}}
    labelled = read_labelled_doc(make_gold_doc(linking_nlp, gold))
    sentences, links = train_linker.build_sample(gold, labelled, is_marked=True).targets
    np.testing.assert_allclose(sentences[:, [TRACKED, OPEN]], [[0.6, 0.1], [0, 0]], atol=1e-6)
    np.testing.assert_allclose(links, [[ANSWER, 1, 0, 0.9]], atol=1e-6)


def test_train_linker_writes_weights_with_the_taggers_vocabulary(corpus, monkeypatch):
    def generate_few_replies(templates, count, rng):
        return generate_replies(templates, 5, rng)

    monkeypatch.setattr(train_linker, "generate_replies", generate_few_replies)
    train_linker.train_linker(corpus, corpus / "linker.safetensors", epochs=3)
    network = deserialize_network((corpus / "linker.safetensors").read_bytes())
    assert len(network.vectors) == len(network.vocabulary) + 1 > 1000
    assert all(tensor.isfinite().all() for tensor in network.state_dict().values())


def test_train_assignees_learns_its_corpus(corpus, export_conversation, monkeypatch):
    monkeypatch.setattr(train_assignees, "_STEPS", 30)
    train_assignees.train_assignees(corpus, corpus / "assignees.safetensors")
    weights = safetensors.numpy.load_file(corpus / "assignees.safetensors")
    request = export_conversation.messages[1].sentences[1]
    finder = AssigneeFinder(export_conversation)
    candidates, features = finder.describe_candidates(1, request.start, request.end)
    hidden = np.maximum(features @ weights["hidden_weight"] + weights["hidden_bias"], 0)
    assert candidates[(hidden @ weights["output_weight"]).argmax()] == "ann"
