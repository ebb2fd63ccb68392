"""Invented inputs with the shapes of faults that users of other tools have reported."""

import json
from pathlib import Path

import pytest

from spacy_speechact import label_conversations, read

DIRECTORY = Path(__file__).with_name("reports")
EXPECTED = json.loads((DIRECTORY / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_report_has_expected_authors_and_labelled_sentences(nlp, name):
    conversations = list(label_conversations(nlp, read(DIRECTORY / name)))
    messages = [message for conversation in conversations for message in conversation.messages]
    sentences = [
        " ".join(message.text[sentence.start : sentence.end].split())
        for message in messages
        for sentence in message.sentences
        if sentence.act
    ]
    assert sentences
    expected = EXPECTED[name]
    counts = {"conversations": len(conversations), "messages": len(messages)}
    for key in counts.keys() & expected.keys():
        assert counts[key] == expected[key], key
    if "authors" in expected:
        assert {message.author for message in messages} == set(expected["authors"])
    for text in expected.get("labelled", ()):
        assert any(text in sentence for sentence in sentences), text
    for text in expected.get("not_labelled", ()):
        assert not any(text in sentence for sentence in sentences), text
