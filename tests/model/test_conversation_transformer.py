import random

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.cli.train import train
lazy from transformers import AutoTokenizer

from spacy_speechact import Conversation, Message, ModelError, Sentence, find_questions
from spacy_speechact.inference.loading import load_pipeline
from spacy_speechact.io.output_files import write_jsonl
from spacy_speechact.model.conversation_windows import (
    MAX_SENTENCES,
    _plan_windows,
    make_subword_windows,
)
from spacy_speechact.pipeline.speech_act_transformer import TransformerTagger
from spacy_speechact.training.soft_labels import TEACHER_MARKS, add_soft_labels

# The words are those of the small encoder's vocabulary.
QUESTION = "The soup is broken."
ANSWER = "Bring the lamp."
THANKS = "What a lovely bike!"


def make_conversation(replies):
    messages = []
    for index, text in enumerate([QUESTION, *replies]):
        labels = {
            QUESTION: {"fine_act": "question"},
            ANSWER: {"fine_act": "agree", "second_act": "thanks"},
            THANKS: {"fine_act": "thanks"},
        }[text]
        links = {"answers": [{"message": 0, "sentence": 0}]} if text == ANSWER else {}
        sentences = [{"start": 0, "end": len(text)} | labels | links]
        messages.append({"id": index, "author": f"u{index}", "text": text, "sentences": sentences})
    return Conversation.from_dict({"id": "c", "messages": messages})


@pytest.fixture
def run_training(small_bert, tmp_path, request):
    rng = random.Random(0)
    conversations = [make_conversation(rng.choices([ANSWER, THANKS], k=n % 3)) for n in range(12)]
    write_jsonl(conversations, tmp_path / "items.jsonl")

    def run(name, steps, **overrides):
        overrides |= dict.fromkeys(["paths.items", "paths.dev"], str(tmp_path / "items.jsonl"))
        overrides |= {
            "components.speech_act.model.name": small_bert,
            "components.speech_act.model.pair_width": 16,
            "corpora.train.*.items.repeat": 1,
            "corpora.train.*.acts.repeat": 0,
            "training.max_steps": steps,
            "training.eval_frequency": steps,
            "training.optimizer.rate_factors": {},
            "training.optimizer.learn_rate.warmup_steps": 1,
            "training.optimizer.learn_rate.initial_rate": 0.01,
        }
        train(
            request.config.rootpath / "configs/transformer.cfg",
            tmp_path / name,
            overrides=overrides,
        )
        return load_pipeline(tmp_path / name / "model-last")

    return run


def test_spacy_train_learns_second_acts_and_item_marks(run_training, tmp_path):
    nlp = run_training("model", 80)
    assert nlp.pipe_names == ["speech_act"]
    answered, unanswered = (
        make_conversation(replies).copy_unlabelled(keep_boundaries=False)
        for replies in ([THANKS, ANSWER], [THANKS])
    )
    first, second = find_questions([answered, unanswered], nlp)
    assert (first["open"], first["answer_text"], second["open"]) == (False, ANSWER, True)
    assert first["open_probability"] < 0.2 < 0.8 < second["open_probability"]
    doc = nlp(f"{ANSWER} " * 300)
    assert len(doc.spans["speech_acts"]) == 300
    doc = nlp(f"Je ne sais pas pourquoi nous avons encore ce problème avec le fichier. {QUESTION}")
    (span,) = doc.spans["speech_acts"]
    assert (span.text, span._.open_probability is None) == (QUESTION, False)
    assert not nlp("").spans["speech_acts"]

    (labelled,) = add_soft_labels(nlp, [answered])
    marks = labelled.messages[2].sentences[0].extra[TEACHER_MARKS]
    assert marks["second_acts"]["thanks"] > 0.8
    assert marks["answers"] == [[2, pytest.approx(1, abs=0.2)]]


def test_interrupted_training_resumes_to_same_weights(run_training, tmp_path, monkeypatch):
    def get_weights(nlp):
        parameters = nlp.get_pipe("speech_act").model.layers[0].transformer.parameters()
        return np.concatenate([parameter.detach().numpy().ravel() for parameter in parameters])

    expected = get_weights(run_training("uninterrupted", 6))
    options = {
        "paths.checkpoint": str(tmp_path / "checkpoint.safetensors"),
        "initialize.components.speech_act.checkpoint_frequency": 4,
    }
    finish_update, prepare_example = (
        TransformerTagger.finish_update,
        TransformerTagger._prepare_example,
    )

    def interrupt_after_checkpoint(tagger, sgd):
        finish_update(tagger, sgd)
        if tagger.checkpoint.step == 5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TransformerTagger, "finish_update", interrupt_after_checkpoint)
        run_training("resumed", 6, **options)
    trained_steps = set()

    def record_step(tagger, example):
        trained_steps.add(tagger.checkpoint.step)
        return prepare_example(tagger, example)

    monkeypatch.setattr(TransformerTagger, "_prepare_example", record_step)
    np.testing.assert_allclose(
        get_weights(run_training("resumed", 6, **options)), expected, atol=1e-5
    )
    assert min(trained_steps) == 4
    with pytest.raises(ModelError, match="other data"):
        run_training("other", 6, **options, **{"training.batcher.size": 40})


@given(st.integers(1, 600))
def test_plan_windows_keeps_each_sentence_once(sentence_count):
    windows = list(_plan_windows(sentence_count))
    kept = np.concatenate([indices[keep_mask] for indices, keep_mask in windows])
    assert kept.tolist() == list(range(sentence_count))
    assert all(indices[0] == 0 and len(indices) <= MAX_SENTENCES for indices, _ in windows)


def test_subword_windows_fit_encoder_limit(small_bert):
    text = "bring the soup " * 200
    messages = [
        Message(text, author=f"u{n}", sentences=[Sentence(9, len(text))]) for n in range(150)
    ]
    tokenizer = AutoTokenizer.from_pretrained(small_bert)
    for window in make_subword_windows(Conversation(messages), tokenizer, 510):
        assert len(window.subwords) <= 510
        assert set(window.sentence_ids) == {-1, *range(len(window.indices))}


def test_spacy_load_rejects_transformer_with_remote_code(run_training, tmp_path):
    nlp = run_training("model", 1)
    nlp.get_pipe("speech_act").model.layers[0].transformer.config.auto_map = {"AutoModel": "x.Y"}
    nlp.to_disk(tmp_path / "unsafe")
    with pytest.raises(ModelError, match="could run code"):
        spacy.load(tmp_path / "unsafe")
