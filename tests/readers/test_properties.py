import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact import Conversation, Message
from spacy_speechact.readers import read
from spacy_speechact.readers.assembly import sort_messages

EXAMPLES = Path(__file__).parents[2] / "examples"
TIME = "2024-01-01T00:00:00Z"
RECORDS = {
    "jsonl": {"id": 1, "messages": [{"text": "A?", "id": 1, "reply_to": 1, "sentences": []}]},
    "slack": {"ts": "1700000000.1", "text": "<@U> a", "user": "U", "thread_ts": "1", "type": "m"},
    "github": {"title": "T", "body": "a", "user": {"login": "a"}, "comments": [{"body": "b"}]},
    "discourse": {
        "post_stream": {"posts": [{"cooked": "a", "post_number": 1, "created_at": TIME}]}
    },
    "reddit": {"kind": "t1", "data": {"id": "a", "link_id": "p", "body": "a", "replies": ""}},
    "convokit": {"id": "a", "text": "a", "speaker": "s", "meta": {"subreddit": 1}, "timestamp": 1},
}
SAMPLES = {format: json.dumps(record).encode() for format, record in RECORDS.items()} | {
    "mbox": (EXAMPLES / "list.mbox").read_bytes()[:1000],
    "eml": b"From: =?utf-8?q?A?= <a>\nDate: 1 Jan 2024 10:00 +0100\nContent-Type: multipart/mixed; "
    b"boundary=b\n\n--b\nContent-Type: text/html; charset*=utf-8''utf-8\n\n<p>a\n--b--\n",
    "csv": (EXAMPLES / "support.csv").read_bytes(),
    "emlx": b"29\nFrom: A <a@b>\nSubject: S\n\nA?\n<key>flags</key><integer>1</integer>",
    "text": b"A?\n",
    "webvtt": b"WEBVTT\n\n1\n00:01.000 --> 00:02.000\n<v A>a\n\n00:03.000 --> 00:04.000\nB: b\n",
    "stackexchange": b'<posts><row Id="1" PostTypeId="1" Body="a" Score="1"/></posts>',
}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda children: (
        st.lists(children, max_size=2) | st.dictionaries(st.text(max_size=2), children)
    ),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "input"


def check_round_trip(path, content, format):
    """Assert that each conversation read from `content` survives a JSON Lines round trip."""
    path.write_bytes(content)
    for format_name in (format, None):
        for conversation in read(path, format=format_name, on_error=lambda error: None):
            line = json.dumps(conversation.to_dict(), ensure_ascii=False).encode()
            assert Conversation.from_dict(json.loads(line)) == conversation


@pytest.mark.parametrize("format", SAMPLES)
@given(data=st.data())
def test_read_survives_corrupt_bytes(path, format, data):
    content = bytearray(SAMPLES[format])
    tokens = st.sampled_from([b"\n", b"\r", b'"', b"<", b";", b"*", b"9" * 30, b"\0", b"\xff"])
    for _ in range(data.draw(st.integers(1, 4))):
        index = data.draw(st.integers(0, len(content)))
        content[index : index + data.draw(st.integers(0, 5))] = data.draw(
            tokens | st.binary(max_size=3)
        )
    check_round_trip(path, bytes(content), format)


@pytest.mark.parametrize("format", RECORDS)
@given(data=st.data())
def test_read_survives_wrong_field_types(path, format, data):
    def corrupt_value(value):
        if not value or not isinstance(value, dict | list) or data.draw(st.integers(0, 5)) == 5:
            return data.draw(JSON)
        key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else [0]))
        value = value.copy()
        value[key] = corrupt_value(value[key])
        return value

    check_round_trip(path, json.dumps(corrupt_value(RECORDS[format])).encode(), format)


@given(
    st.lists(st.text('ab é,;|\t"\n', min_size=1).map(str.strip).filter(bool), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_csv_round_trip(path, texts, separator):
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    path.write_bytes(table.getvalue().encode())
    (conversation,) = read(path, format="csv")
    assert [message.text for message in conversation.messages] == texts


@given(st.lists(st.tuples(st.integers(0, 6), st.none() | st.integers(0, 6))))
def test_sort_messages_returns_permutation(links):
    messages = [Message(str(n), id, reply_to=parent) for n, (id, parent) in enumerate(links)]
    assert sorted(sort_messages(messages), key=lambda message: int(message.text)) == messages
