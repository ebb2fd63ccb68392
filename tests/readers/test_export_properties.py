"""Properties of the chat, forum and transcript readers."""

import json
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_speechact import Conversation
from spacy_speechact.readers import read

TIME = "2026-11-16T10:00:00Z"
LINE_FORMATS = {
    "whatsapp": "[16/11/26, 10:00:{n:02}] {name}: {text}\n",
    "zoom": "10:00:{n:02} From {name} to Everyone:\n\t{text}\n",
    "srt": "{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{name}: {text}\n\n",
    "transcript": "{name}  0:{n:02}\n{text}\n\n",
}
# Each builds an export from (id, author, text) triples.
JSON_FORMATS = {
    "discord": lambda rows: {
        "guild": {"id": "1"},
        "channel": {"id": "2", "name": "c", "type": "GuildPublicThread", "categoryId": "3"},
        "messages": [
            {"id": str(id), "type": "Reply", "timestamp": TIME, "content": text}
            | {
                "author": {"id": name, "name": name, "isBot": False},
                "reference": {"messageId": "1"},
            }
            for id, name, text in rows
        ],
    },
    "telegram": lambda rows: {
        "id": 1,
        "name": "c",
        "type": "private_supergroup",
        "messages": [
            {"id": id, "type": "message", "date": TIME[:-1], "date_unixtime": "1794823200"}
            | {"from": name, "from_id": name, "text": [{"type": "bold", "text": text}]}
            for id, name, text in rows
        ],
    },
    "teams": lambda rows: {
        "value": [
            {"id": str(id), "chatId": "c", "createdDateTime": TIME, "attachments": [{"id": "1"}]}
            | {"from": {"user": {"id": name, "displayName": name}}, "replies": []}
            | {"body": {"contentType": "html", "content": text}}
            for id, name, text in rows
        ]
    },
    "github": lambda rows: {
        "number": 1,
        "state": "OPEN",
        "labels": [{"name": "a"}],
        "url": "https://github.com/o/r/issues/1",
        "comments": [
            {"id": id, "author": {"login": name}, "body": text, "createdAt": TIME}
            for id, name, text in rows
        ],
    },
    "discourse": lambda rows: {
        "tags": ["a"],
        "accepted_answer": {"post_number": 1},
        "details": {"links": [{"internal": True, "url": "https://example.org/t/1"}]},
        "post_stream": {
            "stream": [1],
            "posts": [
                {"post_number": id, "topic_id": 1, "user_id": 1, "username": name, "cooked": text}
                for id, name, text in rows
            ],
        },
    },
}
FORMATS = [*LINE_FORMATS, *JSON_FORMATS]
WORDS = st.lists(st.text(string.ascii_lowercase + "éж", min_size=1, max_size=6), max_size=5)
JSON_VALUES = st.sampled_from(
    [None, True, 0, -1, 2**70, 0.5, "", "x", TIME, [], [1], {}, {"a": []}]
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("exports") / "input"


def write_export(format, texts):
    rows = [(n, ("Ann Lee", "Bo")[n % 2], text) for n, text in enumerate(texts, 1)]
    if format in JSON_FORMATS:
        return rows, json.dumps(JSON_FORMATS[format](rows))
    lines = (LINE_FORMATS[format].format(n=n, name=name, text=text) for n, name, text in rows)
    return rows, "".join(lines)


def check_round_trip(path, format):
    for requested in (format, None):
        for conversation in read(path, format=requested, on_error=lambda error: None):
            line = json.dumps(conversation.to_dict(), ensure_ascii=False).encode()
            assert Conversation.from_dict(json.loads(line)) == conversation


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=25)
@given(
    sentences=st.lists(WORDS, min_size=2, max_size=8),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_reader_recovers_every_author_and_text(path, format, sentences, newline, encoding):
    rows, content = write_export(format, [" ".join(["Is", *words]) + "?" for words in sentences])
    path.write_text(content, encoding, newline=newline)
    (conversation,) = read(path)
    actual = [(message.author, message.text) for message in conversation.messages]
    assert actual == [row[1:] for row in rows]


@pytest.mark.parametrize("format", LINE_FORMATS)
@settings(max_examples=50)
@given(data=st.data())
def test_reader_gives_valid_conversations_for_damaged_text(path, format, data):
    content = list(write_export(format, ["Is it on...", "...yes.", "Good"])[1])
    marks = st.sampled_from([*'\n\t :-.,"[]<>90…\u200e\x0c²', "", "9" * 30, "<v >", ">>", "```"])
    for index in data.draw(st.lists(st.integers(0, len(content) - 1), min_size=1, max_size=5)):
        content[index] = data.draw(marks)
    path.write_text("".join(content), "utf-8")
    check_round_trip(path, format)


def generate_damaged_copies(value, replacement):
    """Yield a copy of `value` for each of its nodes, with that node replaced."""
    yield replacement
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    )
    for key in keys:
        for damaged in generate_damaged_copies(value[key], replacement):
            copy = value.copy()
            copy[key] = damaged
            yield copy


@pytest.mark.parametrize("format", JSON_FORMATS)
@settings(max_examples=6)
@given(replacement=JSON_VALUES)
def test_reader_gives_valid_conversations_for_fields_of_any_type(path, format, replacement):
    for damaged in generate_damaged_copies(JSON_FORMATS[format]([(1, "A", "a")]), replacement):
        path.write_text(json.dumps(damaged))
        check_round_trip(path, format)
