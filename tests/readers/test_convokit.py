import json

import pytest

from spacy_speechact import Sentence, SpeechActError
from spacy_speechact.readers import read
from spacy_speechact.readers.convokit import write_convokit

UTTERANCES = [
    {"id": "a", "conversation_id": "a", "reply-to": None, "text": "*Why?*", "meta": {"n": 1}},
    {"id": "r", "conversation_id": "r", "reply-to": None, "text": "", "meta": {"subreddit": "x"}},
    {"id": "b", "conversation_id": "a", "reply-to": "a", "text": "So.", "meta": {}},
]


@pytest.fixture
def corpus(save):
    shared = {"speaker": "ann", "timestamp": 1700000000, "vectors": []}
    save(
        "corpus/utterances.jsonl",
        "\n".join(json.dumps(utterance | shared) for utterance in UTTERANCES),
    )
    save("corpus/conversations.json", {"r": {"meta": {"title": "Any ideas?"}}})
    save("corpus/vectors/a.npy", b"\0\1\2\3\4")
    index = {"utterances-index": {"n": ["<class 'int'>"]}, "version": 3}
    return save("corpus/index.json", index).parent


def label_corpus(corpus):
    for conversation in read(corpus):
        for message in conversation.messages:
            message.sentences = [Sentence(0, len(message.text), "Question", "question", 0.5)]
        yield conversation


def test_convokit_reads_links_meta_and_titles(corpus):
    first, second = read(corpus)
    assert [(m.text, m.reply_to) for m in first.messages] == [("*Why?*", None), ("So.", "a")]
    assert first.messages[0].extra == {"meta": {"n": 1}}
    assert second.title == second.messages[0].text == "Any ideas?"


def test_write_convokit_only_adds_acts(corpus, tmp_path):
    out = tmp_path / "out"
    write_convokit(corpus, label_corpus(corpus), out)
    before, after = (
        [json.loads(line) for line in (directory / "utterances.jsonl").read_text().splitlines()]
        for directory in (corpus, out)
    )
    for record, expected in zip(after, ["*Why?*", "Any ideas?", "So."], strict=True):
        (sentence,) = record["meta"].pop("speech_acts")
        text = record["meta"].pop("speech_acts_text") or record["text"]
        assert text[sentence["start"] : sentence["end"]] == sentence["text"] == expected
        assert sentence["act"] == "Question"
    assert after == before
    for name in ("conversations.json", "vectors/a.npy"):
        assert (out / name).read_bytes() == (corpus / name).read_bytes()
    index = json.loads((out / "index.json").read_text())
    assert list(index["utterances-index"]) == ["n", "speech_acts", "speech_acts_text"]
    assert list(read(out)) == list(read(corpus))


def test_write_convokit_leaves_no_directory_on_failure(corpus, tmp_path):
    def raise_interrupt():
        yield next(label_corpus(corpus))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_convokit(corpus, raise_interrupt(), tmp_path / "out")
    assert list(tmp_path.iterdir()) == [corpus]


@pytest.mark.parametrize("name", [".", "inner"])
def test_write_convokit_refuses_output_inside_source(corpus, name):
    with pytest.raises(SpeechActError, match=r"already exists|inside the corpus"):
        write_convokit(corpus, [], corpus / name)
