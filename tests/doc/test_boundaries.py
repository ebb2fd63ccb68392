import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact import make_doc
from spacy_speechact.doc import get_sentences, segment_doc

FRAGMENTS = ["Hi", "ok.", " ", "\n", "\n\n", "> ", "?", "The", "put it?I will", "```", "-- \n"]


def get_sents(doc):
    return [sentence.text.strip() for sentence in doc.sents]


@pytest.mark.parametrize(
    "expected",
    [["Hi"], ["Does it work?"], ["Does it work?", "Thanks!"], ["> Why?", "Because.", "> How?"]],
)
def test_doc_sents_yields_sentences_and_excluded_text(nlp, expected):
    assert get_sents(nlp("\n\n".join(expected))) == expected
    assert get_sents(nlp(make_doc(nlp, ["First. Second.", *expected])))[2:] == expected


@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=9).map("".join), max_size=3))
def test_second_call_changes_nothing(nlp, messages):
    doc = nlp(make_doc(nlp, messages))
    expected = get_sentences(doc), get_sents(doc)
    assert (get_sentences(nlp(doc)), get_sents(doc)) == expected


def test_later_splitter_is_not_constrained():
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act")
    nlp.add_pipe("sentencizer")
    doc = nlp("Hi all,\n\nDoes it work?")
    assert (len(doc.spans["speech_acts"]), len(get_sents(doc))) == (2, 1)


def test_user_boundaries_are_unchanged(nlp):
    doc = nlp.make_doc("one two three. Four five.")
    doc[1].is_sent_start = True
    assert get_sents(nlp(doc)) == ["one", "two three. Four five."]


def test_token_across_sentence_boundary_is_split(nlp):
    doc = nlp(make_doc(nlp, ["Where should I put it?I will be in.", "In the hall"]))
    expected = ["Where should I put it?", "I will be in.", "In the hall"]
    assert [span.text for span in doc.spans["speech_acts"]] == get_sents(doc) == expected
    assert [token.text for token in doc[4:7]] == ["it", "?", "I"]


def test_token_is_not_split_under_foreign_spans(nlp):
    doc = nlp.make_doc("Where should I put it?I will be in.")
    doc.spans["other"] = [doc[-2:]]
    assert len(segment_doc(doc, split_tokens=True)) == 2
    assert doc.spans["other"][0].text == "in."
