import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact import Conversation, Message, Sentence
from spacy_speechact.data.links import MessageIds, group_items, remove_links


def make_link(message, sentence=0):
    return {"message": message, "sentence": sentence}


def make_conversation(*messages):
    """Each argument lists the fields of a message's sentences. The ids are m0, m1 and so on."""
    records = [
        {
            "id": f"m{index}",
            "text": "x" * len(sentences),
            "sentences": [
                {"start": i, "end": i + 1} | fields for i, fields in enumerate(sentences)
            ],
        }
        for index, sentences in enumerate(messages)
    ]
    return Conversation.from_dict({"messages": records})


def summarise_items(conversation):
    return [(i.kind, i.sentences, i.answers, i.resolutions) for i in group_items(conversation)]


QUESTION, STATEMENT = {"fine_act": "question"}, {"fine_act": "statement"}
MARKS = {
    "second_act": "commitment",
    "untracked": True,
    "same_item": make_link("m0"),
    "resolves": [make_link("m0")],
    "assignee": "bo",
    "due_text": "by Friday",
    "open_probability": 0.0,
}


@pytest.mark.parametrize(("before", "expected"), [(0, 0), (1, 0), (2, 0), (3, 2), (9, 2)])
def test_find_index_prefers_latest_earlier_message(before, expected):
    ids = MessageIds([Message("", "a"), Message("", "b"), Message("", "a"), Message("")])
    assert ids.find_index("a", before) == expected
    assert ids.find_index(None, before) is None


def test_marks_are_parsed_and_round_trip():
    record = {"start": 0, "end": 1} | MARKS
    sentence = Sentence.from_dict(record)
    assert (sentence.extra, sentence.same_item, sentence.resolves) == ({}, ("m0", 0), [("m0", 0)])
    assert sentence.to_dict() == record


@pytest.mark.parametrize("key", MARKS)
@pytest.mark.parametrize("value", [None, False, "", 7, [], ["JIRA-1"], {"team": "ops"}])
def test_mark_keys_with_other_values_pass_through(key, value):
    record = {"start": 0, "end": 1, key: value}
    sentence = Sentence.from_dict(record)
    assert sentence == Sentence(0, 1, extra={key: value})
    assert sentence.to_dict() == record


def test_to_dict_keeps_colliding_extra_value():
    record = Sentence(0, 1, extra={"assignee": 7}, assignee="bo").to_dict()
    assert (record["assignee"], record["input_assignee"]) == ("bo", 7)


def test_remove_links_keeps_acts_and_copy_unlabelled_does_not():
    conversation = make_conversation([QUESTION], [QUESTION | MARKS])
    expected = Sentence(0, 1, "Question", "question", second_act="commitment")
    assert remove_links(conversation).messages[1].sentences == [expected]
    assert conversation.copy_unlabelled().messages[1].sentences == [Sentence(0, 1)]


def test_group_items_follows_marks():
    conversation = make_conversation(
        [QUESTION, QUESTION | {"same_item": make_link("m0")}, QUESTION | {"untracked": True}],
        [
            {"fine_act": "agree", "second_act": "commitment", "answers": [make_link("m0", 1)]},
            STATEMENT | {"answers": [make_link("m0"), make_link("m0", 2)]},
        ],
        [
            STATEMENT | {"resolves": [make_link("m0"), make_link("m0", 1)]},
            QUESTION | {"same_item": make_link("m0", 2)},
        ],
    )
    assert summarise_items(conversation) == [
        ("question", [(0, 0), (0, 1)], [(1, 0)], [(2, 0)]),
        ("commitment", [(1, 0)], [], []),
        ("question", [(2, 1)], [], []),
    ]
    assert [item.is_open for item in group_items(conversation)] == [False, True, True]


links = st.builds(make_link, st.sampled_from(["m0", "m1", "m2", "m9"]), st.integers(0, 3))
sentences = st.fixed_dictionaries(
    {"fine_act": st.sampled_from(["question", "request", "statement"])},
    optional={
        "untracked": st.booleans(),
        "same_item": links,
        "answers": st.lists(links, max_size=2),
        "resolves": st.lists(links, max_size=2),
    },
)


@given(st.lists(st.lists(sentences, max_size=3), max_size=3))
def test_group_items_partitions_tracked_sentences(messages):
    items = group_items(make_conversation(*messages))
    expected = [
        (message, index)
        for message, records in enumerate(messages)
        for index, record in enumerate(records)
        if record["fine_act"] != "statement" and not record.get("untracked")
    ]
    assert sorted(index for item in items for index in item.sentences) == expected
    for item in items:
        assert all(answer.message > item.sentences[0].message for answer in item.answers)
        assert all(index > item.sentences[0] for index in item.resolutions)
