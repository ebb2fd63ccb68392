import json
import lzma
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from distil import compute_weights, copy_weights, select_words
from thinc.api import fix_random_seed
from write_soft_labels import write_soft_labels

from spacy_speechact import FINE_ACTS, Conversation, Message, Sentence, read
from spacy_speechact.doc import segment_doc
from spacy_speechact.model.tagger import get_tagset
from spacy_speechact.model.word_encoder import add_words
from spacy_speechact.tagset import Label, TagSet
from spacy_speechact.training.distillation import DistillationConfig, distil_tagger, encode_corpus
from spacy_speechact.training.soft_labels import TEACHER_MARKS, TEACHER_SCORES

TEACHER = {
    "Is it ready?": ({"question": 0.7, "rhetorical": 0.3}, {}),
    "Sure, I will send it.": ({"agree": 1.0}, {"commitment": 0.9}),
    "The build failed.": ({"statement": 0.6, "disagree": 0.4}, {}),
}


def make_conversation(id, texts):
    messages = []
    for text in texts:
        scores, second_acts = TEACHER[text]
        fine_act = max(scores, key=scores.get)
        extra = {TEACHER_SCORES: scores, TEACHER_MARKS: {"second_acts": second_acts}}
        sentence = Sentence(0, len(text), FINE_ACTS[fine_act].act, fine_act, extra=extra)
        messages.append(Message(text, sentences=[sentence]))
    return Conversation(messages, id)


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    conversations = [make_conversation(n, rng.choice(list(TEACHER), 4).tolist()) for n in range(20)]
    return encode_corpus(spacy.blank("en"), conversations, has_second_acts=False)


def test_distil_tagger_reproduces_teacher_probabilities(corpus):
    fix_random_seed(0)
    encoder = {"@architectures": "spacy_speechact.WordEncoder.v1", "width": 16, "hidden_width": 8}
    model = {"@architectures": "spacy_speechact.Tagger.v1", "hidden_width": 8}
    model |= {"second_acts": True, "encoder": encoder | {"affix_rows": 500}}
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("speech_act", config={"model": model})
    tagset = TagSet(tuple(Label(fine_act.act, name) for name, fine_act in FINE_ACTS.items()))
    tagger.model.initialize(X=[segment_doc(nlp.make_doc("Hello."))], Y=tagset)
    config = DistillationConfig(steps=250, batch_sentences=40, learn_rate=0.05, dropout=0)
    assert len(list(distil_tagger(tagger.model, [corpus], [1.0], config))) == config.steps
    tagger.from_bytes(tagger.to_bytes())
    docs = [nlp(text) for text in TEACHER]
    question, reply, statement = (doc.spans["speech_acts"][0] for doc in docs)
    assert (question._.fine_act, question._.second_act) == ("question", None)
    assert (reply._.fine_act, reply._.second_act) == ("agree", "commitment")
    assert statement._.act_scores["Response"] == pytest.approx(0.4, abs=0.1)


def test_select_words_counts_each_conversation_once():
    parts = [make_conversation("same", ["The build failed."])] * 12
    others = [make_conversation(n, ["Is it ready?"]) for n in range(10)]
    encoded = encode_corpus(spacy.blank("en"), parts + others, has_second_acts=False)
    corpora = {Path(f"{kind}/chat-a.jsonl"): encoded for kind in ("items", "soft")}
    words = select_words(corpora, {"min_threads": 10, "max_words": 100})
    assert "ready" in words
    assert "build" not in words
    assert select_words(corpora, {"min_threads": 11, "max_words": 100}) == []


def test_compute_weights_gives_each_kind_its_share(corpus):
    paths = map(Path, ["items/chat-a.jsonl", "soft/chat-a.jsonl", "soft/email-a.jsonl"])
    weights = compute_weights(dict.fromkeys(paths, corpus), {"chat": 0.3, "email": 0.7})
    assert weights == pytest.approx([0.15, 0.15, 0.7])


def test_copy_weights_at_equal_width_reproduces_source(nlp, tmp_path, request):
    source = nlp.get_pipe("speech_act").model
    source.to_disk(tmp_path / "model.bin")
    words = list(source.layers[0].attrs["lexicon"].words)[::-1]
    config = spacy.util.load_config(request.config.rootpath / "configs/bundled.cfg")
    text = "Could you send the log? It fails, I think."
    scores = []
    for width in source.layers[0].attrs["network"]["hidden_width"], 8:
        config["components"]["speech_act"]["model"]["encoder"]["hidden_width"] = width
        student = spacy.util.load_model_from_config(config, auto_fill=True)
        model = student.get_pipe("speech_act").model
        model.initialize(X=[segment_doc(nlp.make_doc("Hello."))], Y=get_tagset(source))
        add_words(model.layers[0], words, torch.zeros(len(words), 96))
        copy_weights(tmp_path / "model.bin", model)
        scores.append(student.get_pipe("speech_act").predict([student.make_doc(text)]).marginals)
    expected = nlp.get_pipe("speech_act").predict([nlp.make_doc(text)]).marginals
    np.testing.assert_allclose(scores[0], expected, atol=1e-5)
    assert not np.allclose(scores[1], expected, atol=1e-3)


def test_write_soft_labels_skips_excluded_and_finished_sources(nlp, tmp_path):
    nlp.to_disk(tmp_path / "teacher")
    (tmp_path / "unlabelled").mkdir()
    line = json.dumps({"messages": [{"text": "Is it ready? Je ne sais pas ce que vous voulez."}]})
    for source in "chat-a", "forum-reddit":
        (tmp_path / "unlabelled" / f"{source}.jsonl.xz").write_bytes(lzma.compress(line.encode()))
    write_soft_labels(tmp_path / "teacher", tmp_path, tmp_path / "corpus")
    (output,) = (tmp_path / "corpus").glob("*/*")
    modified = output.stat().st_mtime_ns
    write_soft_labels(tmp_path / "teacher", tmp_path, tmp_path / "corpus")
    assert (output.name, output.stat().st_mtime_ns) == ("chat-a.jsonl", modified)
    question, _ = next(read(output)).messages[0].sentences
    assert question.extra[TEACHER_SCORES]["question"] > 0.8
