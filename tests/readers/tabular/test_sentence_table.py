"""Tables with one labelled sentence per row."""

import pytest

from spacy_speechact.data.conversation import Conversation, Message, Sentence
from spacy_speechact.data.records import SENTENCE_COLUMNS, sentence_records
from spacy_speechact.readers import read
from spacy_speechact.writers.columnar import write_csv


def get_labels(conversation):
    return [
        [(message.text[s.start : s.end], s.fine_act or s.act) for s in message.sentences]
        for message in conversation.messages
    ]


def make_conversation(first="m1", second="m2", confidence=None):
    asked = [Sentence(0, 3, "Polite", "greeting", confidence), Sentence(4, 9, "Question")]
    agreed = [Sentence(0, 2, "Response", "agree", confidence), Sentence(3, 6)]
    extra = {"thread id": "other", "bot": True}
    messages = [
        Message("Hi, ok\nx?", first, "@ann", None, "2024-01-01T09:00:00", asked, extra),
        Message("+1 Bye", second, "Bo", first, "2024-01-01T10:00:00", agreed),
    ]
    return Conversation(messages, "t", "=Title")


@pytest.mark.parametrize("ids", [("m1", "m2"), (None, None), ("same", "same")])
def test_sentence_table_round_trips(tmp_path, ids):
    write_csv(sentence_records(make_conversation(*ids, 0.9)), SENTENCE_COLUMNS, tmp_path / "a.csv")
    assert list(read(tmp_path / "a.csv")) == [make_conversation(*ids)]


def test_sentence_table_ignores_row_order(tmp_path):
    records = [sentence_records(make_conversation())[index] for index in (3, 1, 2, 0)]
    write_csv(records, SENTENCE_COLUMNS, tmp_path / "a.csv")
    assert list(read(tmp_path / "a.csv")) == [make_conversation()]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_bare_sentences_are_a_conversation_each(load, name):
    conversations, errors = load(name, "Text,Act\nWhy?,question\nSend it.,Mine\nHm,\n")
    expected = [[[("Why?", "question")]], [[("Send it.", "Mine")]], [[("Hm", None)]]]
    assert (list(map(get_labels, conversations)), errors) == (expected, [])


def test_invalid_label_is_reported_and_text_kept(load):
    content = "thread,message,text,act,fine_act,note\nt,1,Hi.,,greeting,\nt,1,Why?,Question,agree,x"
    (conversation,), (error,) = load("a.csv", content)
    assert get_labels(conversation) == [[("Hi.", "greeting"), ("Why?", None)]]
    assert conversation.messages[0].sentences[1].extra == {"note": "x"}
    assert "a.csv" in error and "line 3" in error and "agree" in error


@pytest.mark.parametrize(
    "content",
    [
        "act,speaker,text\nAct I,Bernardo,Who's there?\n",
        "Act,Scene,text\n1,1,Who's there?\n",
    ],
)
def test_other_tables_with_an_act_column_hold_messages(load, content):
    (conversation,), _ = load("a.csv", content)
    assert get_labels(conversation) == [[]]


def test_second_act_and_conversation_fields_round_trip(tmp_path):
    conversation = make_conversation()
    conversation.messages[1].sentences[0].second_act = "commitment"
    conversation.messages[0].extra["to"] = ["Bo"]
    conversation.extra = {
        "kind": "ticket",
        "state": "closed",
        "labels": ["a,b"],
        "incomplete": True,
    }
    write_csv(sentence_records(conversation), SENTENCE_COLUMNS, tmp_path / "a.csv")
    assert list(read(tmp_path / "a.csv")) == [conversation]


def test_custom_tag_set_keeps_its_spelling(load):
    conversations, _ = load("a.csv", "text,act\nSo.,STATEMENT\nHi.,OPENING\n")
    assert list(map(get_labels, conversations)) == [
        [[("So.", "STATEMENT")]],
        [[("Hi.", "OPENING")]],
    ]
