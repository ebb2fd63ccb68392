import gzip
import json
import random
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.training.initialize import load_vectors_into_model
from typer import Typer
from typer.testing import CliRunner

from spacy_speechact.cli.vectors import vectors
from spacy_speechact.data.conversation import Conversation, Message
from spacy_speechact.errors import InputError
from spacy_speechact.text.normalise import normalise_word
from spacy_speechact.vectors import train
from spacy_speechact.vectors.token_stream import TokenStream
from spacy_speechact.vectors.train import train_vectors

GLOVE = "The 1 2\nthe 3 4\n2019 5 6\nParis 7 8\n"


def run_vectors(*arguments):
    app = Typer()
    app.command()(vectors)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def write_conversations(path, texts):
    path.write_text("".join(json.dumps({"messages": [{"text": text}]}) + "\n" for text in texts))
    return path


def load_vectors(directory):
    """Load the directory as `[initialize] vectors` does."""
    nlp = spacy.blank("en")
    load_vectors_into_model(nlp, directory)
    return {nlp.vocab.strings[key]: row.tolist() for key, row in nlp.vocab.vectors.items()}


def test_token_stream_matches_normalised_tokens(tmp_path):
    texts = ["I can't go (see https://example.org/a)...\n\nIt's 5km, e.g. :-)", "Don’t! Call 555."]
    with (tmp_path / "spool").open("w+b") as spool:
        stream = TokenStream(spool, lang="en", gap=2)
        stream.add_conversation(Conversation([Message(text) for text in texts]))
        words = stream.select_vocabulary(min_threads=1)
        actual = [
            [*words, None][index] for block in stream.read_blocks(words, 4) for index in block
        ]
    expected = []
    for doc in spacy.blank("en").pipe(texts):
        expected += [normalise_word(token.text) for token in doc if not token.is_space] + [None] * 2
    assert actual == expected


def test_train_vectors_clusters_words_by_context():
    templates = {
        "we eat fresh {} for lunch": ["rice", "soup", "bread"],
        "they drive an old {} to town": ["car", "van", "truck"],
        "it rained on {} all night": ["monday", "friday", "sunday"],
    }
    texts = [template.format(word) for template, group in templates.items() for word in group] * 20
    random.Random(0).shuffle(texts)
    conversations = [Conversation([Message(text)]) for text in texts]
    words, table = train_vectors(conversations, width=16, epochs=60)
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    nouns = [word for group in templates.values() for word in group]
    for group in templates.values():
        similarities = dict(zip(words, table @ table[words.index(group[0])], strict=True))
        assert set(sorted(nouns, key=similarities.get)[-3:]) == set(group)


def test_vectors_omit_addresses_rare_words_and_excluded_text(tmp_path):
    shared = "Write to ann@example.org or ann@intranet, see example.info, or ring 555-0100."
    secret = [f"zanzibar {number}" for number in range(10)]
    texts = [f"{shared} {number}" for number in range(10)] + ["quokka " * 50] * 9 + secret
    conversations = write_conversations(tmp_path / "all.jsonl", texts)
    held_out = write_conversations(tmp_path / "test.jsonl", secret)
    result = run_vectors(conversations, "--exclude", held_out, "--width", 4, "-o", tmp_path / "out")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "(10 excluded)" in result.stderr
    expected = {"write", "to", "<email>", "or", ",", "see", "ring", "<number>", "-", "."}
    assert set(load_vectors(tmp_path / "out")) == expected
    saved = b"".join(file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file())
    assert not [
        word for word in (b"ann@", b"example.info", b"quokka", b"zanzibar") if word in saved
    ]


@pytest.mark.parametrize("texts", [[], ["Too little."]])
def test_train_vectors_rejects_small_corpus(tmp_path, texts):
    with pytest.raises(InputError, match="too little text"):
        train_vectors(Conversation([Message(text)]) for text in texts)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE.encode()),
        ("word2vec.vec", ("4 2\n" + GLOVE.replace("\n", " \r\n")).encode()),
        ("glove.txt.gz", gzip.compress(GLOVE.encode())),
    ],
)
def test_pretrained_vectors_are_keyed_by_normal_form(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    run_vectors("--ready-made", tmp_path / name, "-o", tmp_path / "out")
    assert load_vectors(tmp_path / "out") == {"the": [1, 2], "<number>": [5, 6], "paris": [7, 8]}


@pytest.mark.parametrize(
    "content", [b"", b"a 1 2\nb 3\n", b"a one two\n", b"3 2\na 1 2\n", b"a nan 1\n", b"\xff\x00 1"]
)
def test_pretrained_vectors_error_names_file(tmp_path, content):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.txt"):
        run_vectors("--ready-made", tmp_path / "bad.txt", "-o", tmp_path / "out")


def test_vectors_overwrite_only_vectors(tmp_path):
    (tmp_path / "glove.txt").write_text(GLOVE)
    for _ in range(2):
        assert (
            run_vectors("--ready-made", tmp_path / "glove.txt", "-o", tmp_path / "out").exit_code
            == 0
        )
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.to_disk(tmp_path / "model")
    with pytest.raises(InputError, match="something other than vectors"):
        run_vectors("--ready-made", tmp_path / "glove.txt", "-o", tmp_path / "model")
    assert spacy.load(tmp_path / "model").pipe_names == ["sentencizer"]


def test_vectors_requires_exactly_one_input_kind(tmp_path):
    assert run_vectors("-o", tmp_path).exit_code == 2
    assert run_vectors("a.jsonl", "--ready-made", "b.txt", "-o", tmp_path).exit_code == 2


def test_vectors_reads_standard_input_in_given_encoding(speechact, tmp_path):
    content = "text\nżółta łódź\n".encode("cp1250")
    options = ["--from", "csv", "--encoding", "cp1250", "--min-threads", 1, "--width", 2]
    assert speechact("vectors", "-", *options, "-o", tmp_path / "out", input=content).exit_code == 0
    assert set(load_vectors(tmp_path / "out")) == {"żółta", "łódź"}


def test_vectors_stops_at_unreadable_exclusion(speechact, tmp_path):
    source = write_conversations(tmp_path / "all.jsonl", ["a b"])
    options = ["--exclude", tmp_path / "missing.jsonl", "--min-threads", 1]
    assert speechact("vectors", source, *options, "-o", tmp_path / "out").exit_code == 1
    assert not (tmp_path / "out/meta.json").exists()


def test_vectors_names_full_temporary_directory(speechact, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "TemporaryFile", lambda: Path("/dev/full").open("w+b"))  # noqa: SIM115
    source = write_conversations(tmp_path / "all.jsonl", ["a b"])
    result = speechact("vectors", source, "--min-threads", 1, "-o", tmp_path / "out")
    assert result.exit_code == 1
    assert "cannot write to the temporary directory" in result.stderr
