import random

import numpy as np
import pytest
import spacy
from export_weights import calibrate_tagger, export_weights
from hypothesis import given
from hypothesis import strategies as st
from spacy.cli.train import train
from spacy.training import Example
from thinc.api import Adam, fix_random_seed

from spacy_speechact import Conversation, Message, ModelError, Sentence, make_doc
from spacy_speechact.evaluation.pipeline_scores import evaluate_pipeline
from spacy_speechact.io.output_files import write_jsonl
from spacy_speechact.training.corpus import create_corpus, make_example
from spacy_speechact.training.reshaping import pair_with_opening_post, split_conversation
from spacy_speechact.training.typing_noise import add_chat_spellings, strip_formatting


def make_small_pipeline(lang="en", **tagger):
    fix_random_seed(0)
    encoder = {"@architectures": "spacy_speechact.WordEncoder.v1", "width": 16, "hidden_width": 16}
    model = {"@architectures": "spacy_speechact.Tagger.v1", "encoder": encoder, "hidden_width": 16}
    nlp = spacy.blank(lang)
    nlp.add_pipe("speech_act", config={"model": model | tagger})
    return nlp


def train_pipeline(nlp, examples, steps=30):
    nlp.initialize(lambda: examples)
    optimizer = Adam(0.02)
    return [nlp.update(examples, sgd=optimizer)["speech_act"] for _ in range(steps)]


@pytest.mark.parametrize(
    "settings", [{}, {"output": "softmax", "hidden_width": 0}, {"decoding": "viterbi"}]
)
def test_update_learns_flat_tag_set(make_synthetic_conversations, settings, tmp_path):
    nlp = make_small_pipeline("de", **settings)
    losses = train_pipeline(nlp, [make_example(nlp, c) for c in make_synthetic_conversations(12)])
    assert losses[-1] < losses[0] / 4
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert evaluate_pipeline(loaded, make_synthetic_conversations(5, seed=1))["macro_f1"] == 1
    doc = loaded("Bring the soup.")
    assert doc.spans["speech_acts"][0]._.fine_act is None


def test_update_accepts_partly_labelled_examples_from_dict():
    nlp = make_small_pipeline()
    spans = {"speech_acts": [(0, 9, "Ask"), (20, 27, "Thank")]}
    examples = [Example.from_dict(nlp.make_doc("Is it on? It rains. Thanks!"), {"spans": spans})]
    train_pipeline(nlp, examples)
    assert nlp.get_pipe("speech_act").labels == ("Ask", "Thank")
    assert nlp.evaluate(examples)["speech_act_macro_f"] == 1


def test_update_rejects_unknown_label(make_synthetic_conversations):
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act")
    with pytest.raises(ModelError, match="has no label"):
        nlp.update([make_example(nlp, make_synthetic_conversations(1)[0])])


def test_make_example_omits_gold_from_predicted_doc(nlp, make_synthetic_conversations):
    example = make_example(nlp, make_synthetic_conversations(1)[0])
    assert [example.predicted[i : i + 1]._.message.author for i in (0, len(example) - 1)] == [
        "a",
        "a",
    ]
    assert "speech_acts" not in example.predicted.spans
    assert example.predicted[:1]._.message.sentences[0].label is None


def test_spacy_train_with_the_default_config(make_synthetic_conversations, tmp_path, request):
    write_jsonl(make_synthetic_conversations(20), tmp_path / "train.jsonl")
    write_jsonl(make_synthetic_conversations(5, seed=1), tmp_path / "dev.jsonl")
    overrides = {f"paths.{name}": str(tmp_path / f"{name}.jsonl") for name in ("train", "dev")}
    overrides |= {"training.max_steps": 40, "training.eval_frequency": 40}
    train(request.config.rootpath / "configs" / "default.cfg", tmp_path, overrides=overrides)
    assert spacy.load(tmp_path / "model-best").meta["performance"]["speech_act_macro_f"] > 0.9


def test_export_weights_halves_size_and_sets_language(make_synthetic_conversations, tmp_path):
    nlp = make_small_pipeline()
    train_pipeline(nlp, [make_example(nlp, c) for c in make_synthetic_conversations(6)], steps=1)
    model = nlp.get_pipe("speech_act").model
    size = len(model.to_bytes())
    export_weights(nlp, tmp_path / "model.bin")
    assert (tmp_path / "model.bin").stat().st_size < 0.55 * size
    assert model.attrs["language"] == "en"


@given(st.lists(st.sampled_from(["Why?", "İ agree .", "...", "OK!!", "a"]), min_size=1, max_size=5))
def test_strip_formatting_preserves_sentence_offsets(texts):
    starts = np.cumsum([0, *(len(text) + 1 for text in texts)]).tolist()
    sentences = [
        Sentence(start, start + len(t), t) for start, t in zip(starts, texts, strict=False)
    ]
    message = strip_formatting(Message(" ".join(texts), sentences=sentences))
    for sentence in message.sentences:
        expected = sentence.act.lower().rstrip(" .?!") or "..."
        assert message.text[sentence.start : sentence.end] == expected


@given(st.lists(st.text("Iİuſ',.? ", min_size=1).map(str.strip).filter(bool)), st.integers())
def test_add_chat_spellings_preserves_offsets_and_code(texts, seed):
    code = "please(you, are)."
    texts = [code, *(f"{number} {text}" for number, text in enumerate(texts))]
    starts = np.cumsum([0, *(len(text) + 1 for text in texts)]).tolist()
    sentences = [Sentence(a, a + len(t), "Statement") for a, t in zip(starts, texts, strict=False)]
    sentences[0] = Sentence(0, len(code), None, "none")
    message = add_chat_spellings(
        Message("\n".join(texts), sentences=sentences), random.Random(seed)
    )
    actual = [message.text[s.start : s.end] for s in message.sentences]
    assert actual == message.text.split("\n")
    assert actual[0] == code


def test_corpus_casual_adds_chat_spellings(nlp, tmp_path):
    text = "Can you help, please?"
    messages = Conversation([Message(text, sentences=[Sentence(0, len(text), "Question")])])
    write_jsonl([messages], tmp_path / "one.jsonl")
    examples = create_corpus(tmp_path / "one.jsonl", repeat=40, casual=1.0)(nlp)
    assert {"u", "plz", "you", "please"} <= {t.text for c in examples for t in c.reference}


def test_reshaping_keeps_each_label_once(make_synthetic_conversations):
    (conversation,) = make_synthetic_conversations(1)
    for parts in (split_conversation(conversation, 2), pair_with_opening_post(conversation)):
        acts = [s.act for part in parts for m in part.messages for s in m.sentences if s.act]
        assert acts == [message.sentences[0].act for message in conversation.messages]


def test_update_loss_is_independent_of_batch_tokens(make_synthetic_conversations):
    losses = []
    for budget in (10, 10_000):
        nlp = make_small_pipeline()
        examples = [make_example(nlp, c) for c in make_synthetic_conversations(6)]
        nlp.initialize(lambda examples=examples: examples)
        pipe = nlp.get_pipe("speech_act")
        pipe.model.layers[0].attrs["word_dropout"] = 0.0
        pipe.batch_tokens = budget
        losses.append(pipe.update(examples)["speech_act"])
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)


def test_update_without_sentences_has_zero_loss(nlp):
    example = Example(make_doc(nlp, [""]), make_doc(nlp, [""]))
    assert nlp.get_pipe("speech_act").update([example]) == {"speech_act": 0.0}


def test_corpus_keep_caches_examples_by_settings(nlp, make_synthetic_conversations, tmp_path):
    write_jsonl(make_synthetic_conversations(3), tmp_path / "train.jsonl")
    first, again, twice = (
        create_corpus(tmp_path / "train.jsonl", repeat=repeat, keep=True)(nlp)
        for repeat in (1, 1, 2)
    )
    assert again is first
    assert (len(first), len(twice)) == (3, 6)


def test_calibrate_tagger_lowers_overconfidence(
    make_synthetic_conversations,
):
    nlp, dev = make_small_pipeline(), make_synthetic_conversations(10, seed=1)
    train_pipeline(nlp, [make_example(nlp, c) for c in make_synthetic_conversations(10)])
    for messages in dev:
        messages.messages[0].sentences[0].act = "Praise"
    before = evaluate_pipeline(nlp, dev)["calibration_error"]
    assert calibrate_tagger(nlp, dev) > 1
    assert evaluate_pipeline(nlp, dev)["calibration_error"] < before
