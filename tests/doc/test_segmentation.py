import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.language import Language

from spacy_speechact import make_doc, to_conversation
from spacy_speechact.doc import get_sentences, segment_doc

FRAGMENTS = [
    "Hi",
    "ok.",
    " ",
    "\n",
    "\n\n",
    "> ",
    "?",
    "don't",
    "e.g.",
    "🙂",
    "\r\n",
    "```",
    "\ud83d",
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join)


def get_sentence_texts(doc):
    segmented = segment_doc(doc)
    return [
        doc[start:end].text for start, end in zip(segmented.starts, segmented.ends, strict=True)
    ]


@Language.component("every_third_token")
def every_third_token(doc):
    for token in doc:
        if token.is_sent_start is None:
            token.is_sent_start = token.i % 3 == 0
    return doc


@Language.component("merge_night_train")
def merge_night_train(doc):
    start = doc.text.index("night train")
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc.char_span(start, start + len("night train")))
    return doc


@given(st.lists(texts, max_size=4))
def test_sentences_are_ordered_within_messages(nlp, messages):
    result = to_conversation(nlp(make_doc(nlp, messages)))
    assert [message.text for message in result.messages] == messages
    for message in result.messages:
        position = 0
        for sentence in message.sentences:
            assert position <= sentence.start < sentence.end <= len(message.text)
            assert sentence.label
            position = sentence.end


@given(texts, st.sets(st.integers(0, 30), max_size=6))
def test_provided_boundaries_are_kept_inside_tokens(nlp, text, cuts):
    edges = sorted(cut for cut in cuts if cut <= len(text))
    expected = list(zip(edges[::2], edges[1::2], strict=False))
    sentences = [{"start": start, "end": end} for start, end in expected]
    result = to_conversation(nlp(make_doc(nlp, [{"text": text, "sentences": sentences}])))
    actual = {(sentence.start, sentence.end): sentence for sentence in result.messages[0].sentences}
    assert all(actual[start, end].label or text[start:end].isspace() for start, end in expected)
    assert type(result).from_dict(result.to_dict()) == result


@given(texts)
def test_warm_cache_changes_no_token(nlp, text):
    text = text.replace("\ud83d", "") + " (Mr. Ng's) well-known, can't."
    assert [t.text for t in make_doc(nlp, text)] == [t.text for t in COLD(text)]


COLD = spacy.blank("en")
COLD.tokenizer.max_cache_size = 0


def test_no_sentence_crosses_a_message(nlp):
    assert get_sentence_texts(make_doc(nlp, ["so I", "", "think so"])) == ["so I", "think so"]


def test_quotation_gets_no_span(nlp):
    doc = nlp("> Does it run on Windows?\n\nYes, it does.")
    assert [span.text for span in doc.spans["speech_acts"]] == ["Yes, it does."]
    assert "Windows" in doc.text


def test_segment_doc_uses_existing_boundaries(nlp):
    doc = every_third_token(nlp.make_doc("one two. Three four five"))
    assert get_sentence_texts(doc) == ["one two.", "Three four five"]
    doc = every_third_token(make_doc(nlp, ["a b c d", "e f"]))
    assert get_sentence_texts(doc) == ["a b c", "d", "e", "f"]


@pytest.mark.parametrize("order", [("parser", "speech_act"), ("speech_act", "parser")])
def test_tagger_runs_before_or_after_parser(sample_messages, order):
    nlp = spacy.blank("en")
    for name in order:
        nlp.add_pipe(name)
    nlp.get_pipe("parser").add_label("dep")
    nlp.initialize()
    doc = nlp(make_doc(nlp, sample_messages))
    assert doc.has_annotation("DEP")
    spans = [*doc.spans["speech_acts"], *doc.spans["speech_acts_none"]]
    assert {span._.message.text for span in spans} == {
        message["text"] for message in sample_messages
    }
    assert all(span.text in span._.message.text for span in spans)


def test_spans_are_realigned_after_retokenising(nlp, sample_messages):
    def describe_spans(spans):
        return [(span.text, span.label_, span._.fine_act) for span in spans]

    def get_spans(doc):
        return list(doc.spans["speech_acts"])

    original = nlp(make_doc(nlp, sample_messages))
    expected = describe_spans(original.spans["speech_acts"])
    for read_back in (
        lambda doc: doc.spans["speech_acts"],
        lambda doc: [doc.spans["speech_acts"][i] for i in range(len(expected))],
        lambda doc: get_spans(doc.copy()),
        lambda doc: get_spans(type(doc)(doc.vocab).from_bytes(doc.to_bytes())),
    ):
        doc = merge_night_train(nlp(make_doc(nlp, sample_messages)))
        assert describe_spans(read_back(doc)) == expected


def test_make_doc_keeps_acts_only_with_keep_acts(nlp):
    messages = [{"text": "Why?", "sentences": [{"start": 0, "end": 4, "act": "Polite"}]}]
    provided = get_sentences(nlp(make_doc(nlp, messages, keep_acts=True)))[0]
    assert (provided.act, provided.confidence) == ("Polite", None)
    assert get_sentences(nlp(make_doc(nlp, messages)))[0].act == "Question"


def test_to_conversation_renumbers_provided_links(nlp):
    question = {"start": 7, "end": 11, "act": "Question"}
    answer = {"start": 0, "end": 8, "answers": [{"message": "q", "sentence": 0}]}
    messages = [
        {"id": "q", "text": "Hello. Why?", "sentences": [question]},
        {"text": "Because.", "sentences": [answer]},
    ]
    result = to_conversation(nlp(make_doc(nlp, messages, keep_acts=True)))
    assert result.messages[1].sentences[0].answers == [("q", 1)]
