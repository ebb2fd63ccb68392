import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact import ACTS, FINE_ACTS, Conversation, InputError
from spacy_speechact.data.conversation import MAX_MESSAGE_CHARACTERS, parse_label
from spacy_speechact.tagset import NO_ACT, Label, TagSet

KEYS = ["messages", "text", "sentences", "start", "end", "act", "fine_act", "answers", "id", "x"]
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | st.text(max_size=9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
)


def make_record(*sentences):
    return {"messages": [{"text": "Hello there.", "sentences": list(sentences)}]}


def test_from_dict_keeps_unknown_keys_at_every_level():
    sentence = {"start": 0, "end": 2, "act": "Polite", "fine_act": "greeting", "note": [1]}
    message = {"id": 7, "author": 0, "reply_to": None, "time": 1.5, "text": "Hi", "up": {"a": 1}}
    record = {"id": "t", "title": None, "x": 1, "messages": [message | {"sentences": [sentence]}]}
    assert Conversation.from_dict(record).to_dict() == record


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ([], "expected an object, got a list"),
        ({}, '"messages" is required'),
        ({"messages": [{"text": "a"}, {}]}, 'message 2: "text" is required'),
        ({"messages": [{"text": 3}]}, '"text" must be a string'),
        ({"messages": [{"text": "x" * (MAX_MESSAGE_CHARACTERS + 1)}]}, "the limit"),
        (make_record({"start": 0, "end": 99}), "outside the text"),
        (make_record({"start": 0, "end": 5}, {"start": 4, "end": 8}), "overlap"),
        (make_record({"start": 0, "end": 5, "act": "Polite", "fine_act": "agree"}), "belong"),
    ],
)
def test_from_dict_error_names_reason(record, reason):
    with pytest.raises(InputError, match=reason):
        Conversation.from_dict(record)


@given(json_values | st.builds(make_record, json_values))
def test_from_dict_round_trips_or_raises_input_error(record):
    try:
        conversation = Conversation.from_dict(record)
    except InputError as error:
        assert error.reason
    else:
        assert Conversation.from_dict(conversation.to_dict()) == conversation


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ((" STATEMENT ", None), Label("STATEMENT")),
        (("POLITE", "thanks"), Label("Polite", "thanks")),
        ((None, "Thanks"), Label("Polite", "thanks")),
        (("None", None), NO_ACT),
        (("Query", "question"), Label("Query", "question")),
    ],
)
def test_parse_label_normalises_case(typed, label):
    assert parse_label(*typed) == label


def test_integral_float_is_accepted_as_id():
    record = {"messages": [{"text": "a", "reply_to": 1.0}]}
    assert repr(Conversation.from_dict(record).messages[0].reply_to) == "1"


def test_from_gold_merges_spellings_of_bundled_acts_only():
    acts = ["STATEMENT", "STATEMENT", "statement", "question", "question", "Question", "b", "B"]
    tagset = TagSet.from_gold(map(Label, acts))
    assert set(tagset.acts) == {"STATEMENT", "Question", "b", "B"}
    assert [tagset.labels[i] for i in tagset.find_matching(Label("Statement"))] == [
        ("STATEMENT", None)
    ]
    assert [tagset.labels[i] for i in tagset.find_matching(Label("b"))] == [("b", None)]


def test_fine_acts_have_description_and_example():
    assert {fine.act for fine in FINE_ACTS.values()} == {*ACTS, None}
    assert all(fine.description and fine.example for fine in FINE_ACTS.values())


def test_find_matching_expands_coarse_label():
    tagset = TagSet.from_gold([Label("A", "x"), Label("A", "y"), Label("A"), Label("B"), NO_ACT])
    assert [tagset.labels[i].fine_act for i in tagset.find_matching(Label("A"))] == ["x", "y"]
    assert [tagset.labels[i] for i in tagset.find_matching(Label("B", "z"))] == [Label("B")]
