import json

import pytest
from build_corpus import build_corpus

from spacy_speechact import Conversation, InputError, Message, Sentence, read
from spacy_speechact.io.output_files import write_jsonl
from spacy_speechact.training.label_files import compute_checksum, join_labels


def make_conversation(id, text):
    sentence = Sentence(0, len(text), "Statement", "statement")
    return Conversation([Message(text, "m1", sentences=[sentence])], id)


def test_join_labels_restores_labels_on_unchanged_text(tmp_path):
    first = Message("Hi. Is it?", "m1")
    record = {"id": "t", "crc32": compute_checksum(Conversation([first]))}
    lines = [json.dumps(record | {"sentences": {"m1": [[0, 3, "greeting"], [4, 10, "question"]]}})]
    path = tmp_path / "chat.jsonl"
    write_jsonl([Conversation([Message(first.text, "m1"), Message("Omitted.", "m2")], "t")], path)
    ((message,),) = (conversation.messages for conversation in join_labels(lines, path))
    assert [sentence.fine_act for sentence in message.sentences] == ["greeting", "question"]

    path.write_text(path.read_text().replace("Hi", "Oh"))
    with pytest.raises(InputError, match="conversation t: the text differs"):
        list(join_labels(lines, path))


def test_build_corpus_excludes_unseen_sources_and_test_sentences(tmp_path):
    forwarded = "The meeting about the gas contract has moved to the third floor."
    files = {
        "email-work/train": [
            make_conversation("copy", forwarded.upper()),
            make_conversation("new", "Hi"),
        ],
        "email-work/test": [make_conversation("test", forwarded)],
        "forum-reddit/train": [make_conversation("unseen", "Hello")],
    }
    for name, conversations in files.items():
        write_jsonl(conversations, tmp_path / "data/items" / f"{name}.jsonl")
    build_corpus(tmp_path / "data", tmp_path / "labels", tmp_path / "corpus")
    assert [conversation.id for conversation in read(tmp_path / "corpus/items")] == ["new"]
