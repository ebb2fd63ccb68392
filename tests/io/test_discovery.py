import bz2
import errno
import gzip
import io
import lzma
import shutil
import sys
import tarfile
import tempfile
import zipfile
from compression import zstd
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact import InputError, SpeechActError
from spacy_speechact.io import discovery

CONTENT = b"Is it fixed?\n"


def make_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def make_tar(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def compress_with_large_window(data):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(data) + compressor.flush()


def read_source(source):
    """Return the content of each file by its path inside `source`, and the errors."""
    errors = []
    with ExitStack() as cleanup:
        files = discovery.find_files(source, errors.append, cleanup)
        return [(str(file.member_path), file.read_head(-1)) for file in files], list(
            map(str, errors)
        )


@pytest.fixture
def read_bytes(tmp_path):
    def read_bytes(data):
        (tmp_path / "download").write_bytes(data)
        return read_source(tmp_path / "download")

    return read_bytes


@pytest.mark.parametrize(
    "compress",
    [
        bytes,
        gzip.compress,
        lzma.compress,
        lambda data: bz2.compress(data, 1),
        zstd.compress,
        compress_with_large_window,
    ],
)
@pytest.mark.parametrize("make_archive", [None, make_zip, make_tar])
def test_containers_are_detected_by_content(read_bytes, compress, make_archive):
    data = make_archive({"a": gzip.compress(CONTENT)}) if make_archive else CONTENT
    assert read_bytes(compress(data)) == ([("a" if make_archive else "None", CONTENT)], [])


@given(st.lists(st.lists(st.sampled_from(["a", ".b", "cur", "tmp", "__MACOSX"]), max_size=3)))
def test_archive_lists_same_files_as_its_directory(directories):
    members = {"/".join([*parts, "file"]): CONTENT for parts in [[], *directories]}
    with tempfile.TemporaryDirectory() as name:
        root = Path(name, "root")
        for member in members:
            (root / member).parent.mkdir(parents=True, exist_ok=True)
            (root / member).write_bytes(CONTENT)
        for make_archive in (make_zip, make_tar):
            Path(name, "archive").write_bytes(make_archive(members))
            assert read_source(Path(name, "archive")) == read_source(root)


def test_nested_archives_are_expanded_up_to_depth_limit(read_bytes):
    data = make_tar({"b": make_zip({"c": make_zip({"d\\e": CONTENT})})})
    assert read_bytes(data) == ([("b/c/d/e", CONTENT)], [])
    files, (error,) = read_bytes(make_zip({"a": data, "z": CONTENT}))
    assert files == [("z", CONTENT)] and "nested more than 3" in error


def test_office_document_stays_whole_and_has_path(tmp_path):
    document = make_zip({"[Content_Types].xml": "<Types/>"})
    (tmp_path / "a.zip").write_bytes(make_zip({"b.xlsx": document}))
    with ExitStack() as cleanup:
        (file,) = discovery.find_files(tmp_path / "a.zip", pytest.fail, cleanup)
        with file.open_as_path() as path:
            assert path.read_bytes() == document
        assert not path.exists()


def test_tar_member_outside_archive_root_is_reported(read_bytes):
    files, (error,) = read_bytes(make_tar({"../outside": CONTENT, "a": CONTENT}))
    assert files == [("a", CONTENT)] and "download/../outside: cannot be read" in error


def test_tar_member_with_nul_in_name_is_reported(read_bytes):
    files, (error,) = read_bytes(make_tar({"é\0": CONTENT, "a": CONTENT}))
    assert files == [("a", CONTENT)] and "cannot be read" in error


def test_truncated_tar_keeps_earlier_members(read_bytes):
    files, errors = read_bytes(make_tar({"a": CONTENT, "b": b"b" * 50_000})[:20_000])
    assert files[0] == ("a", CONTENT) and "cannot be read" in errors[0]


@pytest.mark.parametrize(
    "compress",
    [
        zstd.compress,
        lambda data: gzip.compress(make_tar({"a": data})),
        lambda data: make_zip({"a": data}),
        lambda data: make_zip({"a": gzip.compress(data), "b": gzip.compress(data)}),
    ],
)
def test_decompression_past_limit_is_refused(read_bytes, monkeypatch, compress):
    monkeypatch.setattr(discovery, "MAX_DECOMPRESSED_BYTES", 100_000)
    files, (error,) = read_bytes(compress(b"\n" * 3_000_000))
    assert not files and "decompresses to more than" in error


def test_control_characters_in_names_are_replaced(read_bytes):
    _, (error,) = read_bytes(make_zip({"\x1b[31m": b"PK\x03\x04"}))
    assert "\ufffd[31m" in error


@pytest.mark.parametrize("source", ["-", Path("-")])
def test_standard_input_is_decompressed(monkeypatch, source):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CONTENT))))
    assert read_source(source) == ([("None", CONTENT)], [])


@pytest.mark.parametrize(
    ("module", "name", "data"),
    [
        (shutil, "copyfileobj", gzip.compress(make_zip({"a": CONTENT}))),
        (tarfile.TarFile, "makefile", make_tar({"a": CONTENT})),
        (tempfile, "mkdtemp", make_tar({"a": CONTENT})),
    ],
    ids=["copy", "extract", "directory"],
)
def test_full_temporary_directory_is_not_input_error(read_bytes, monkeypatch, module, name, data):
    def raise_full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(module, name, raise_full)
    with pytest.raises(SpeechActError, match=r"temporary directory.*TMPDIR") as info:
        read_bytes(data)
    assert not isinstance(info.value, InputError)
