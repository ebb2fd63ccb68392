import pytest
import spacy
from spacy.cli.evaluate import evaluate
from spacy.tokens import DocBin, Span

from spacy_speechact import Conversation, label_conversations, make_doc
from spacy_speechact.doc import make_gold_doc
from spacy_speechact.doc.extensions import register_extensions
from spacy_speechact.training.corpus import make_example

UNTRAINED = {
    "@architectures": "spacy_speechact.Tagger.v1",
    "encoder": {"@architectures": "spacy_speechact.WordEncoder.v1"},
}


def make_conversation(*pairs):
    messages = [
        {"text": text, "sentences": [{"start": 0, "end": len(text), "act": act}]}
        for text, act in pairs
    ]
    return Conversation.from_dict({"messages": messages})


@pytest.mark.parametrize("spans_key", ["speech_acts", "sc"])
def test_spacy_evaluate_respects_messages(spans_key, tmp_path, capsys):
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act", config={"spans_key": spans_key})
    nlp.to_disk(tmp_path / "model")
    # Read as one message, the text after the signature delimiter would get no act.
    gold = make_conversation(
        ("Thanks!", "polite"), ("-- ", None), ("Does it run on Windows?", "Question")
    )
    DocBin(docs=[make_gold_doc(nlp, gold)]).to_disk(tmp_path / "dev.spacy")
    scores = evaluate(tmp_path / "model", tmp_path / "dev.spacy", spans_key=spans_key, silent=False)
    assert scores[f"spans_{spans_key}_f"] == 1
    assert set(scores[f"spans_{spans_key}_per_type"]) == {"Question", "Polite"}
    assert "Question" in capsys.readouterr().out


def test_two_components_keep_their_own_attributes():
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act")
    own = nlp.add_pipe("speech_act", name="own", config={"model": UNTRAINED, "spans_key": "own"})
    example = make_example(nlp, make_conversation(("Why?", "Query"), ("So.", "Other")))
    own.initialize(lambda: [example])
    doc = nlp("Does it work?")
    assert doc.spans["speech_acts"][0]._.fine_act == "question"
    assert set(doc.spans["own"][0]._.act_scores) == {"Query", "Other"}


def test_own_spelling_survives_training_scoring_and_output():
    gold = make_conversation(("I eat fruit.", "STATEMENT"), ("Why?", "INFO-REQUEST"))
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act", config={"model": UNTRAINED})
    examples = [make_example(nlp, gold)]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(40):
        nlp.update(examples, sgd=optimizer)
    (labelled,) = label_conversations(nlp, [gold], overwrite=True)
    assert [m.sentences[0].act for m in labelled.messages] == ["STATEMENT", "INFO-REQUEST"]
    scores = nlp.evaluate(examples)
    assert (scores["speech_act_accuracy"], "STATEMENT" in scores["speech_act_per_type"]) == (
        1,
        True,
    )


def test_provided_act_takes_model_spelling(nlp):
    (labelled,) = label_conversations(nlp, [make_conversation(("Why?", "POLITE"))])
    assert labelled.messages[0].sentences[0].act == "Polite"


def test_foreign_extension_is_kept_and_ours_is_prefixed():
    Span.set_extension("message", default="theirs", force=True)
    try:
        nlp = spacy.blank("en")
        with pytest.warns(UserWarning, match="speech_act_message"):
            nlp.add_pipe("speech_act")
        doc = nlp(make_doc(nlp, [{"author": "ann", "text": "Why?"}]))
        span = doc.spans["speech_acts"][0]
        assert (span._.message, span._.speech_act_message.author) == ("theirs", "ann")
    finally:
        Span.remove_extension("message")
        Span.remove_extension("speech_act_message")
        register_extensions()
