import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from spacy_speechact.corpora import release_files
from spacy_speechact.corpora.registry import CORPORA, Release
from spacy_speechact.errors import InputError

SWDA = CORPORA["swda"]


@pytest.fixture
def pinned(fixture_corpora):
    """Switchboard's converter, with the fixture corpus as its published release."""
    with release_files.open_release(fixture_corpora / "human/swda", SWDA.files) as files:
        digest = files.compute_sha256(SWDA.files)
    return replace(SWDA, release=Release(digest, 4, 20))


@pytest.mark.parametrize("archive_format", ["gztar", "xztar", "zip"])
def test_checksum_is_independent_of_archive_format(
    fixture_corpora, tmp_path, pinned, archive_format
):
    archive = shutil.make_archive(
        tmp_path / "corpus", archive_format, fixture_corpora / "human", "swda"
    )
    assert (
        pinned.load(Path(archive))
        == pinned.load(tmp_path)
        == pinned.load(fixture_corpora / "human/swda")
    )


def test_load_rejects_modified_file(fixture_corpora, tmp_path, pinned):
    directory = shutil.copytree(fixture_corpora / "human/swda", tmp_path / "swda")
    file = directory / "swda_data/val/1003.txt"
    file.write_text(file.read_text().replace("cook", "bake"))
    with pytest.raises(InputError, match=r"SHA-256.*--no-check"):
        pinned.load(directory)
    assert pinned.load(directory, check=False)["dev"][0].messages[0].text == "Do you bake at home?"
    shutil.make_archive(directory / "old", "zip", fixture_corpora / "human/swda")
    with pytest.raises(InputError, match="two different files"):
        pinned.load(directory, check=False)


def test_load_rejects_wrong_counts(fixture_corpora, pinned):
    miscounted = replace(pinned, release=pinned.release._replace(sentences=21))
    with pytest.raises(InputError, match="4 conversations and 20 sentences, not 4 and 21"):
        miscounted.load(fixture_corpora / "human/swda")


@pytest.mark.parametrize("archive_format", ["gztar", "xztar", "zip"])
def test_load_reports_truncated_archive(fixture_corpora, tmp_path, archive_format):
    archive = Path(
        shutil.make_archive(tmp_path / "corpus", archive_format, fixture_corpora / "human/swda")
    )
    archive.write_bytes(archive.read_bytes()[:-200])
    with pytest.raises(InputError, match=f"{archive.name}: cannot be read"):
        SWDA.load(tmp_path)


def test_load_rejects_missing_and_oversized_release(fixture_corpora, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no such file"):
        SWDA.load(tmp_path / "absent")
    (tmp_path / "notes.txt").write_text("Not a corpus.")
    with pytest.raises(InputError, match="found no file named like swda_data/train"):
        SWDA.load(tmp_path)
    monkeypatch.setattr(release_files, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="over 100 bytes"):
        SWDA.load(fixture_corpora / "human/swda")
