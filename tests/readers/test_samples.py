"""Counts for real files of each format."""

import json

import pytest

from spacy_speechact.readers import read

# The expected counts include these joins, notices and bots' empty messages.
EVENT_COUNTS = {
    "slack/houstondatavis": 35,
    "slack/houstondatavis/get_feedback": 14,
    "slack/houstondatavis/tools": 21,
    "slack/slackdump": 2,
    "slack/slack-export-viewer/testarchive.zip": 105,
    "discourse/discourse_api/topic.json": 1,
    "discourse/urho3d/generating-a-city.2246.json": 1,
}

FORMATS = [
    "mbox",
    "eml",
    "slack",
    "discourse",
    "github",
    "reddit",
    "convokit",
    "stackexchange",
    "webvtt",
]


def load_expected_counts(data, key):
    samples = json.loads((data / "formats/expected-counts.json").read_text())
    return {name: counts[key] for name, counts in samples.items() if "/" in name and key in counts}


@pytest.mark.parametrize("format", FORMATS)
def test_message_counts_match_expected(data, format):
    expected_counts = load_expected_counts(data, "messages")
    names = [name for name in expected_counts if name.startswith(f"{format}/")]
    assert names
    for name in names:
        messages = [message for item in read(data / "formats" / name) for message in item.messages]
        count = sum(message.extra.get("cues", 1) for message in messages)
        assert count + EVENT_COUNTS.get(name, 0) == expected_counts[name], name


def test_conversation_counts_match_expected(data):
    expected = load_expected_counts(data, "conversations")
    expected = {name: count for name, count in expected.items() if name.split("/")[0] in FORMATS}
    assert len(expected) > 10
    assert {name: len(list(read(data / "formats" / name))) for name in expected} == expected
