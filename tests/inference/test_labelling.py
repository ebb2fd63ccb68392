import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import DocBin

from spacy_speechact import (
    InputError,
    find_questions,
    label_conversations,
    make_doc,
    read,
    to_conversation,
)
from spacy_speechact.doc import make_gold_doc
from spacy_speechact.inference import scratch_vocab
from spacy_speechact.inference.loading import load_pipeline
from spacy_speechact.inference.sources import read_inputs


@Language.component("require_pipeline_vocab")
def require_pipeline_vocab(doc):
    assert "sentinel" in doc.vocab.strings
    return doc


@pytest.fixture(params=["scratch", "shared"])
def own_nlp(request):
    """A pipeline that can use a private vocabulary, and one that cannot."""
    nlp = load_pipeline()
    if request.param == "shared":
        nlp.vocab.strings.add("sentinel")
        nlp.add_pipe("require_pipeline_vocab")
    return nlp


def make_messages(number):
    return [
        {"author": "ann", "text": f"How do I export zork{number}-{number}x to CSV?"},
        {"author": "bo", "text": f"Use the blarg{number} button above the table. Thanks!"},
    ]


def get_acts(conversation):
    return [
        (s.start, s.end, s.fine_act, s.answers) for m in conversation.messages for s in m.sentences
    ]


@pytest.mark.parametrize("fixture", ["nlp", "linking_nlp"])
def test_label_conversations_equals_calling_pipeline(request, fixture):
    nlp = request.getfixturevalue(fixture)
    quoted = "Yes, it does.\n\nOn Monday, Ann wrote:\n" + "> Does it (really) work?\n" * 40
    conversations = [*read("examples/list.mbox"), ["Does it work?", quoted, quoted + "\nWhy not?"]]
    expected = [to_conversation(nlp(make_doc(nlp, c))) for c in conversations]
    actual = list(label_conversations(nlp, conversations))
    assert list(map(get_acts, actual)) == list(map(get_acts, expected))


def test_quoted_lines_are_not_tokenised_without_doc(nlp):
    text = "Yes.\n\n" + "> Does quuxquoted work?\n" * 40 + "\nWhy quuxown?"
    list(label_conversations(nlp, [[text]]))
    strings = scratch_vocab.get_scratch(nlp).tokenizer.vocab.strings
    assert ("quuxown" in strings, "quuxquoted" in strings) == (True, False)


def test_threads_share_pipeline(own_nlp, monkeypatch):
    monkeypatch.setattr(scratch_vocab, "_MAX_LEXEMES", 1500)

    def run_task(number):
        conversations = [make_messages(10 * number + offset) for offset in range(10)]
        if number % 3 == 0:
            return [get_acts(c) for c in label_conversations(own_nlp, conversations)]
        if number % 3 == 1:
            return [row["text"] for row in find_questions(conversations, own_nlp)]
        docs = [own_nlp(make_doc(own_nlp, messages)) for messages in conversations[:3]]
        return [[token.text for token in doc] for doc in docs]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            actual = list(pool.map(run_task, range(48)))
    finally:
        sys.setswitchinterval(interval)
    assert actual == list(map(run_task, range(48)))


def test_callers_memory_zone_stays_valid(own_nlp):
    with own_nlp.memory_zone():
        doc = own_nlp("Where is quuxwibble?")
        assert len(list(label_conversations(own_nlp, [make_messages(1)]))) == 1
        assert own_nlp.vocab.in_memory_zone
        assert doc.spans["speech_acts"][0].text == "Where is quuxwibble?"


def test_scratch_vocab_is_replaced_when_full(monkeypatch):
    nlp = load_pipeline()
    string_count = len(list(nlp.vocab.strings))
    limit = len(scratch_vocab.get_scratch(nlp).tokenizer.vocab) + 100
    monkeypatch.setattr(scratch_vocab, "_MAX_LEXEMES", limit)
    list(label_conversations(nlp, map(make_messages, range(200))))
    assert len(scratch_vocab.get_scratch(nlp).tokenizer.vocab) <= limit
    assert len(list(nlp.vocab.strings)) == string_count


def test_scratch_tokenizer_follows_new_special_case():
    nlp = load_pipeline()
    assert len(scratch_vocab.get_scratch(nlp).tokenizer("gimme")) == 1
    nlp.tokenizer.add_special_case("gimme", [{"ORTH": "gim"}, {"ORTH": "me"}])
    assert len(scratch_vocab.get_scratch(nlp).tokenizer("gimme")) == 2


FRENCH = "Est-ce que vous pouvez nous envoyer le fichier avant demain ?"
RUSSIAN = "Почему экспорт не работает?"


def test_foreign_sentences_get_no_act_and_one_warning(nlp, caplog):
    conversations = [[FRENCH, "Can you send it?"], [RUSSIAN]]
    labelled = list(label_conversations(nlp, conversations))
    acts = [[s.act for m in c.messages for s in m.sentences] for c in labelled]
    assert acts == [[None, "Suggestion"], [None]]
    assert [message[:30] for message in caplog.messages] == ["2 sentences are not in English"]


def test_pipe_and_call_warn_once(nlp, caplog):
    docs = [*nlp.pipe([FRENCH, RUSSIAN, "lol ok"], batch_size=1), nlp(FRENCH)]
    assert [len(doc.spans["speech_acts"]) for doc in docs] == [0, 0, 1, 0]
    assert [message[:11] for message in caplog.messages] == ["2 sentences", "1 sentence "]


def test_foreign_text_is_labelled_if_provided_or_configured(nlp):
    message = {"text": FRENCH, "sentences": [{"start": 0, "end": len(FRENCH)}]}
    assert get_acts(next(label_conversations(nlp, [[message]])))[0][2] != "none"
    other = spacy.blank("en")
    other.add_pipe("speech_act", config={"skip_foreign": False})
    assert len(other(FRENCH).spans["speech_acts"]) == 1


def test_read_inputs_reads_docbin(nlp, export_conversation, tmp_path):
    DocBin(docs=[make_gold_doc(nlp, export_conversation)]).to_disk(tmp_path / "gold.spacy")
    assert list(read_inputs(tmp_path / "gold.spacy")) == [export_conversation]


@pytest.mark.parametrize(
    ("content", "reason"), [(b"text", "not a valid DocBin"), (None, "No such")]
)
def test_read_inputs_reports_invalid_docbin(tmp_path, content, reason):
    path = tmp_path / "bad.spacy"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=f"bad.spacy: {reason}"):
        list(read_inputs(path))
    errors = []
    assert list(read_inputs(path, "examples/list.mbox", on_error=errors.append))
    assert len(errors) == 1
