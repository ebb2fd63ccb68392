from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact import Message
from spacy_speechact.readers.chat import channels
from spacy_speechact.readers.exports import Entry

DAY = 24 * 3600


def make_entry(id, seconds, text="Fine.", reply_to=None):
    return Entry("channel", Message(text, id, reply_to=reply_to), seconds=seconds)


def split_ids(entries, min_length=1):
    sessions = channels.split_sessions(entries, min_length)
    return [[entry.message.id for entry in session] for session in sessions]


@pytest.mark.parametrize(
    ("text", "days", "min_length", "expected"),
    [
        ("Fine.", 0.5, 1, [[1, 2]]),
        ("Fine.", 3, 1, [[1], [2]]),
        ("Fine.", 3, 20, [[1, 2]]),
        ("Is it fine?", 3, 1, [[1, 2]]),
        ("please send the key", 3, 1, [[1, 2]]),
        ("Is it fine?", 8, 1, [[1], [2]]),
    ],
)
def test_split_sessions_waits_for_an_answer(text, days, min_length, expected):
    assert split_ids([make_entry(1, 0, text), make_entry(2, days * DAY)], min_length) == expected


def test_split_sessions_joins_a_reply_and_its_context_to_the_parent():
    entries = [make_entry(id, id * 9 * DAY) for id in range(3)]
    entries += [make_entry(3, 18 * DAY, reply_to=1), make_entry(4, 18 * DAY)]
    assert split_ids(entries) == [[0], [1, 2, 3, 4]]


def test_split_sessions_moves_a_distant_reply_alone():
    entries = [make_entry(id, id) for id in range(3000)] + [make_entry("late", 3000, reply_to=5)]
    first, second, third = split_ids(entries)
    assert first == [*range(1000), "late"] and len(second) == len(third) == 1000


@pytest.mark.parametrize("is_chain", [False, True])
def test_split_sessions_streams_an_endless_chat(is_chain):
    ids = count(1)
    entries = (make_entry(id, id, "Why?", id - 1 if is_chain else None) for id in ids)
    sessions = list(islice(channels.split_sessions(entries), 2))
    assert [len(session) for session in sessions] == [channels.MAX_SESSION_MESSAGES] * 2
    assert next(ids) <= channels.MAX_PENDING_MESSAGES + channels.MAX_SESSION_MESSAGES + 2


@given(st.lists(st.tuples(st.sampled_from([1, 2 * DAY, 9 * DAY]), st.none() | st.integers(0, 20))))
def test_split_sessions_keeps_order_and_parents(steps):
    entries, seconds = [], 0
    for id, (gap, parent) in enumerate(steps):
        entries.append(make_entry(id, seconds := seconds + gap, reply_to=parent))
    sessions = split_ids(entries)
    assert [id for session in sessions for id in session] == list(range(len(steps)))
    for session in sessions:
        parents = [steps[id][1] for id in session]
        assert all(parent is None or parent >= session[0] for parent in parents)
