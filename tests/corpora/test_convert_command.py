import shutil

import pytest
import spacy
from spacy.tokens import DocBin
from typer import Typer
from typer.testing import CliRunner

from spacy_speechact.cli.convert import convert
from spacy_speechact.errors import InputError
from spacy_speechact.readers import read


def run_convert(*arguments):
    app = Typer()
    app.command()(convert)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_convert_writes_equal_acts_to_jsonl_and_spacy(fixture_corpora, tmp_path):
    result = run_convert("mrda", fixture_corpora / "human/mrda", tmp_path, "--no-check", "--spacy")
    assert (result.exit_code, result.stdout) == (0, "")
    [meeting] = read(tmp_path / "dev.jsonl")
    [doc] = DocBin().from_disk(tmp_path / "dev.spacy").get_docs(spacy.blank("en").vocab)
    expected = [(m.text[s.start : s.end], s.act) for m in meeting.messages for s in m.sentences]
    assert len(expected) == 5
    assert [(span.text, span.label_) for span in doc.spans["speech_acts"]] == expected


def test_convert_checks_release_before_writing(fixture_corpora, tmp_path):
    with pytest.raises(InputError, match="not the published files"):
        run_convert("mrda", fixture_corpora / "human/mrda", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_convert_threads_writes_swapped_folds(fixture_corpora, tmp_path):
    run_convert(
        "threads",
        fixture_corpora / "threads/forum-qatarliving",
        tmp_path,
        "--folds",
        "--sample",
        "10,5,10",
    )
    assert len(list(read(tmp_path / "fold-1/train.jsonl"))) == 2
    assert list(read(tmp_path / "fold-1/train.jsonl")) == list(read(tmp_path / "fold-2/test.jsonl"))


@pytest.mark.parametrize("options", [["--sample", "1,2,3"], ["--folds", "--sample", "675"]])
def test_convert_rejects_invalid_sample(fixture_corpora, tmp_path, options):
    assert (
        run_convert("threads", fixture_corpora / "threads/email-bc3", tmp_path, *options).exit_code
        == 2
    )


@pytest.mark.parametrize("source", ["", "train.jsonl"])
def test_convert_threads_refuses_to_overwrite_source(fixture_corpora, tmp_path, source):
    directory = shutil.copytree(fixture_corpora / "threads/email-bc3", tmp_path / "threads")
    with pytest.raises(InputError, match="their own source"):
        run_convert("threads", directory / source, directory)
    assert len(list(read(directory / "train.jsonl"))) == 4
