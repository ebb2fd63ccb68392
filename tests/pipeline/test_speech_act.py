import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin

from spacy_speechact import ACTS, FINE_ACTS, ModelError, make_doc
from spacy_speechact.model.windows import WINDOW_SENTENCES, make_windows

CUSTOM = {
    "@architectures": "spacy_speechact.Tagger.v1",
    "encoder": {"@architectures": "spacy_speechact.WordEncoder.v1"},
}


def get_labels(doc):
    return [(s.text, s.label_, s._.fine_act, s._.message.author) for s in doc.spans["speech_acts"]]


def get_scores(doc):
    return np.array([list(span._.act_scores.values()) for span in doc.spans["speech_acts"]])


def test_bundled_model_labels_a_string(nlp):
    doc = nlp("Has anyone taken the night train? You should book early. Thanks!")
    assert [s.label_ for s in doc.spans["speech_acts"]] == ["Question", "Suggestion", "Polite"]
    for span in doc.spans["speech_acts"]:
        assert list(span._.act_scores) == list(ACTS)
        assert sum(span._.act_scores.values()) == pytest.approx(1)
        assert max(span._.act_scores, key=span._.act_scores.get) == span.label_
        assert FINE_ACTS[span._.fine_act].act == span.label_
        assert span._.message.text == doc.text


@pytest.mark.parametrize(("text", "sentence_count"), [("", 0), (" \n\t ", 0), ("🙂🙂", 1)])
def test_text_without_words_is_accepted(nlp, text, sentence_count):
    doc = nlp(text)
    assert len(doc.spans["speech_acts"]) + len(doc.spans["speech_acts_none"]) == sentence_count


def round_trip_docbin(doc):
    stored = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes())
    return next(stored.get_docs(spacy.blank("en").vocab))


@pytest.mark.parametrize(
    "store",
    [
        round_trip_docbin,
        lambda doc: Doc(doc.vocab).from_bytes(doc.to_bytes()),
        lambda doc: pickle.loads(pickle.dumps(doc)),
        Doc.copy,
    ],
)
def test_results_survive_storage(nlp, sample_messages, store):
    doc = nlp(
        make_doc(nlp, [*sample_messages, {"text": "Fine.", "id": 10**30, "author": "\ud83d"}])
    )
    restored = store(doc)
    assert get_labels(restored) == get_labels(doc)
    assert (get_scores(restored) == get_scores(doc)).all()


def test_pipeline_pickles(nlp, sample_messages):
    copy = pickle.loads(pickle.dumps(nlp))
    assert get_labels(copy(make_doc(copy, sample_messages))) == get_labels(
        nlp(make_doc(nlp, sample_messages))
    )


def test_results_are_independent_of_batching_and_threads(nlp, sample_messages):
    conversations = [
        sample_messages,
        sample_messages[1:],
        [{"text": "Why not? " * 40}],
        sample_messages[:1] * 9,
        [],
    ] * 4
    unbatched = [nlp(make_doc(nlp, messages)) for messages in conversations]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda messages: nlp(make_doc(nlp, messages)), conversations))
    batched = [
        nlp.pipe((make_doc(nlp, messages) for messages in conversations), batch_size=n)
        for n in (3, 99)
    ]
    for docs in (threaded, *batched):
        for doc, expected in zip(docs, unbatched, strict=True):
            assert get_labels(doc) == get_labels(expected)
            np.testing.assert_allclose(get_scores(doc), get_scores(expected), atol=1e-4)


def test_previous_message_changes_scores(nlp):
    first, second = (
        get_scores(nlp(make_doc(nlp, [opening, "It does."])))[-1]
        for opening in ("Does it run on Windows?", "I wrote a new parser.")
    )
    assert np.abs(first - second).max() > 1e-3


def test_line_wrapping_changes_nothing(nlp):
    text = (
        "You should really book the night train early, because in the summer months it sells out."
    )
    assert (get_scores(nlp(text)) == get_scores(nlp(text.replace("summer ", "summer\n")))).all()


def test_every_sentence_of_a_long_conversation_is_labelled(nlp):
    doc = nlp(make_doc(nlp, ["Does it work? Thanks!"] * 700 + ["word " * 5000]))
    assert [span.label_ for span in doc.spans["speech_acts"]][:1400] == ["Question", "Polite"] * 700


@given(st.integers(0, 600), st.sampled_from([0, 8]))
def test_windows_keep_each_sentence_once(size, margin):
    windows = list(make_windows(range(size), margin))
    kept = [index for window in windows for index in range(window.start, window.stop)[window.keep]]
    assert kept == list(range(size))
    assert all(window.stop - window.start <= WINDOW_SENTENCES for window in windows)


def test_initialize_keeps_the_bundled_weights(nlp, sample_messages):
    other = spacy.blank("en")
    other.add_pipe("speech_act")
    other.initialize()
    assert (
        get_scores(other(make_doc(other, sample_messages)))
        == get_scores(nlp(make_doc(nlp, sample_messages)))
    ).all()


def test_untrained_model_raises_model_error():
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act", config={"model": CUSTOM})
    for call in (lambda: nlp("Hello."), nlp.initialize):
        with pytest.raises(ModelError, match=r"not trained\. For the bundled"):
            call()


def test_bundled_model_refuses_another_language():
    with pytest.raises(ModelError, match=r"for English.*'de'"):
        spacy.blank("de").add_pipe("speech_act")


def test_memory_zone_frees_new_strings():
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act")
    size = len(list(nlp.vocab.strings))
    for number in range(3):
        with nlp.memory_zone():
            doc = nlp(make_doc(nlp, [f"Where is zork{number}?"]))
            assert doc.spans["speech_acts"][0].label_ == "Question"
    assert len(list(nlp.vocab.strings)) == size
