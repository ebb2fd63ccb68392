"""Files written by commit 0a41104 load without loss. See tests/fixtures/stored/README.md."""

import json
import shutil
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_speechact import label_conversations, make_doc, read, to_conversation

FIXTURES = Path(__file__).parents[1] / "fixtures" / "stored" / "version-1"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text(encoding="utf-8"))
LINES = (FIXTURES / "labelled.jsonl").read_text(encoding="utf-8").splitlines()


def load_stored_pipeline(name, directory):
    shutil.unpack_archive(FIXTURES / f"{name}.zip", directory)
    return spacy.load(directory)


def load_stored_docs():
    return list(DocBin().from_disk(FIXTURES / "labelled.spacy").get_docs(spacy.blank("en").vocab))


@pytest.mark.parametrize(
    "name", ["tagger-and-linker", "bundled-architecture", "kernel", "transformer"]
)
def test_stored_pipeline_predicts_recorded_labels(name, tmp_path):
    nlp = load_stored_pipeline(name, tmp_path / "stored")
    nlp.to_disk(tmp_path / "resaved")
    conversations = list(read(FIXTURES / "labelled.jsonl"))
    for pipeline in (nlp, spacy.load(tmp_path / "resaved")):
        for conversation, expected in zip(conversations, EXPECTED[name], strict=False):
            raw = conversation.copy_unlabelled(keep_boundaries=False)
            doc = pipeline(make_doc(pipeline, raw))
            spans = doc.spans["speech_acts"]
            assert [[span.text, span.label_, span._.fine_act] for span in spans] == [
                row[:3] for row in expected
            ]
            assert [span._.act_confidence for span in spans] == pytest.approx(
                [row[3] for row in expected], abs=0.02
            )


def test_stored_pipeline_links_answers(tmp_path):
    nlp = load_stored_pipeline("tagger-and-linker", tmp_path)
    unlabelled = (
        conversation.copy_unlabelled() for conversation in read(FIXTURES / "labelled.jsonl")
    )
    docs = list(nlp.pipe(make_doc(nlp, conversation) for conversation in unlabelled))
    questions = {
        question._.fine_act
        for doc in docs
        for span in doc.spans["speech_acts"]
        for question in span._.answers
    }
    assert "question" in questions


def test_stored_docbin_keeps_span_attributes():
    for doc, expected in zip(load_stored_docs(), EXPECTED["docbin"], strict=True):
        assert expected == [
            [
                span.text,
                span.label_,
                span._.fine_act,
                span._.act_confidence,
                span._.act_scores,
                span._.message.author,
                [question.text for question in span._.answers],
                [answer.text for answer in span._.answered_by],
            ]
            for span in doc.spans["speech_acts"]
        ]


def test_stored_docbin_converts_to_stored_json_lines():
    actual = [to_conversation(doc).to_dict() for doc in load_stored_docs()]
    assert actual == [json.loads(line) for line in LINES[: len(actual)]]


def test_stored_json_lines_round_trip():
    actual = [conversation.to_dict() for conversation in read(FIXTURES / "labelled.jsonl")]
    assert actual == [json.loads(line) for line in LINES]


def test_labelling_stored_json_lines_keeps_acts_and_links(nlp):
    labelled = label_conversations(nlp, read(FIXTURES / "labelled.jsonl"))
    for conversation, line in zip(labelled, LINES, strict=True):
        messages = zip(conversation.messages, json.loads(line)["messages"], strict=True)
        for message, stored in messages:
            for sentence, expected in zip(message.sentences, stored["sentences"], strict=True):
                assert sentence.to_dict().items() >= expected.items()
