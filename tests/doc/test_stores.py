import pickle

import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span

from spacy_speechact import Conversation, InputError, make_doc, to_conversation
from spacy_speechact.doc import get_sentences, make_gold_doc
from spacy_speechact.doc.act_store import get_act_table
from spacy_speechact.doc.link_store import Marks, get_marks, set_marks

FIRST = {"message": "q", "sentence": 0}
MARKED = {
    "messages": [
        {
            "id": "q",
            "text": "Hello. Please send it by Friday. Any news? Makes sense?",
            "sentences": [
                {"start": 6, "end": 32, "fine_act": "request", "assignee": "bo"}
                | {"due_text": "by Friday", "open_probability": 0.25},
                {"start": 33, "end": 42, "fine_act": "question", "same_item": FIRST},
                {"start": 43, "end": 55, "fine_act": "question", "untracked": True},
            ],
        },
        {
            "id": "a",
            "text": "Sure, I will.",
            "sentences": [
                {"start": 0, "end": 13, "fine_act": "agree", "second_act": "commitment"}
                | {"answers": [FIRST]}
            ],
        },
        {
            "id": "r",
            "text": "Got it.",
            "sentences": [{"start": 0, "end": 7, "fine_act": "agree", "resolves": [FIRST]}],
        },
    ]
}
RELOADERS = [
    lambda doc: doc,
    lambda doc: next(DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(doc.vocab)),
    lambda doc: Doc(doc.vocab).from_bytes(doc.to_bytes()),
    lambda doc: pickle.loads(pickle.dumps(doc)),
    Doc.copy,
]
TEXT = "Has anyone in New York tried the export? Please send the log. Thanks!"


@pytest.fixture
def gold_doc(nlp):
    return make_gold_doc(nlp, Conversation.from_dict(MARKED))


def describe_spans(doc):
    return [(span.text, span.label_, span._.fine_act) for span in doc.spans["speech_acts"]]


def merge_new_york(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[3:5])
    return doc


@pytest.mark.parametrize("reload", RELOADERS)
def test_gold_doc_round_trips_marks(gold_doc, reload):
    doc = reload(gold_doc)
    assert to_conversation(doc) == Conversation.from_dict(MARKED)
    request, chaser, untracked, answer, resolution = doc.spans["speech_acts"]
    assert (request._.assignee, request._.due_text) == ("bo", "by Friday")
    assert (request._.open_probability, chaser._.open_probability) == (0.25, None)
    assert (chaser._.same_item, request._.same_item) == (request, None)
    assert (untracked._.untracked, request._.untracked) == (True, False)
    assert (answer._.second_act, answer._.answers) == ("commitment", [request])
    assert (resolution._.resolves, answer._.resolves) == ([request], [])


def test_mark_getters_return_none_without_linker(nlp):
    doc = nlp(TEXT)
    span = doc.spans["speech_acts"][0]
    assert (span._.untracked, span._.resolves, span._.same_item) == (None, None, None)


def test_labelling_renumbers_every_provided_link(nlp):
    first, second, third = to_conversation(nlp(make_doc(nlp, MARKED, keep_acts=True))).messages
    assert first.sentences[1].assignee == "bo"
    assert first.sentences[2].same_item == ("q", 1)
    assert (second.sentences[0].answers, second.sentences[0].second_act) == (
        [("q", 1)],
        "commitment",
    )
    assert third.sentences[0].resolves == [("q", 1)]


def test_to_conversation_exports_doc_marks(nlp):
    doc = nlp(make_doc(nlp, ["Why? Or how?", "Because."]))
    why, how, because = get_act_table(doc).starts
    marks = {
        why: Marks(open_probability=0.123456),
        how: Marks(same_item=why, assignee="bo"),
        because: Marks(answers=[why], resolves=[how], untracked=True),
    }
    set_marks(doc, marks)
    assert get_marks(doc) == marks
    question, answer = to_conversation(doc).messages
    assert question.sentences[0].open_probability == 0.1235
    assert (question.sentences[1].same_item, question.sentences[1].assignee) == (("m1", 0), "bo")
    assert (answer.sentences[0].answers, answer.sentences[0].resolves) == ([("m1", 0)], [("m1", 1)])
    assert answer.sentences[0].untracked


def test_act_table_matches_span_attributes(nlp):
    doc = nlp(TEXT)
    table = get_act_table(doc)
    for row, span in zip(table.score_array, doc.spans["speech_acts"], strict=True):
        assert dict(zip(table.score_names, row, strict=True)) == pytest.approx(span._.act_scores)


@pytest.mark.parametrize(
    ("key", "read"),
    [
        ("speech_act_conversation", lambda doc: doc[:1]._.message),
        ("speech_acts", lambda doc: doc[3:4]._.fine_act),
        ("speech_acts_none", get_sentences),
        ("speech_act_links", lambda doc: doc[3:4]._.answers),
    ],
)
def test_later_format_version_raises_input_error(gold_doc, key, read):
    gold_doc.spans[key].attrs["version"] = 99
    for reader in (read, to_conversation):
        with pytest.raises(InputError, match=f"'{key}' has format version 99"):
            reader(gold_doc)


@pytest.mark.parametrize("reload", RELOADERS)
def test_spans_are_realigned_after_reloading_and_retokenising(nlp, reload):
    expected = describe_spans(nlp(TEXT))
    assert describe_spans(merge_new_york(reload(nlp(TEXT)))) == expected
    assert describe_spans(reload(merge_new_york(reload(nlp(TEXT))))) == expected
    doc = merge_new_york(reload(nlp(TEXT)))
    assert doc.spans["speech_acts"][-1].text == "Thanks!"


def test_indexing_realigns_when_token_count_is_unchanged(nlp):
    doc = merge_new_york(nlp(TEXT))
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[-2], ["Tha", "nks"], [(doc[-2], 0)] * 2)
    assert doc.spans["speech_acts"][1].text == "Please send the log."


@pytest.mark.parametrize("reload", RELOADERS)
def test_retokenising_keeps_user_edits(nlp, reload):
    doc = reload(nlp(TEXT))
    group = doc.spans["speech_acts"]
    group[1] = Span(doc, group[1].start, group[1].end, "Statement", span_id="edited")
    del group[0]
    merge_new_york(doc)
    expected = [("Please send the log.", "Statement", None), ("Thanks!", "Polite", "thanks")]
    assert describe_spans(doc) == expected
    assert group[0].id_ == "edited"
    assert [(s.act, s.fine_act) for s in get_sentences(doc)] == [row[1:] for row in expected]


@pytest.mark.parametrize("method", ["append", "extend", "__iadd__"])
def test_get_sentences_includes_added_span(nlp, method):
    doc = nlp("> Does it work?\n\nYes.")
    span = Span(doc, 1, 5, "Question")
    getattr(doc.spans["speech_acts"], method)(span if method == "append" else [span])
    assert [sentence.act for sentence in get_sentences(doc)] == ["Question", "Response"]


def test_spans_key_names_both_groups():
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act", config={"spans_key": "sc"})
    nlp.add_pipe("answer_linker")
    doc = nlp(make_doc(nlp, ["How do I export a table?", "Use the export button above the table."]))
    assert {"sc", "sc_none"} <= doc.spans.keys()
    assert "speech_acts" not in doc.spans
    question, answer = doc.spans["sc"]
    assert (question._.fine_act, answer._.fine_act) == ("question", "suggestion")
    assert answer._.answers == [question]
    assert to_conversation(doc).messages[0].sentences[0].act == "Question"
