"""Expansion of a source into files: directories, archives, compression and standard input."""

import bz2
import gzip
import lzma
import os
import re
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

from ..errors import InputError
from .escaping import replace_controls
from .input_files import (
    MEGABYTE,
    STANDARD_INPUT,
    ErrorHandler,
    InputFile,
    ReadContext,
    spool_stream,
    translate_read_errors,
)
from .temporary_storage import create_temporary_directory

# A file is refused if its decompressed size exceeds both limits.
MAX_DECOMPRESSED_BYTES = 256 * MEGABYTE
MAX_COMPRESSION_RATIO = 200
MAX_ARCHIVE_DEPTH = 3

_HEAD_BYTES = 512
# Reddit's Pushshift dumps are compressed with a window of 2**31 bytes.
_open_zstd = partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31})
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": _open_zstd,
}
# zipfile raises these for an unsupported compression method and an undecodable name.
_ZIP_ERRORS = (NotImplementedError, UnicodeError)


def find_files(
    source: str | Path, report: ErrorHandler, cleanup: ExitStack, context: ReadContext | None = None
) -> list[InputFile]:
    """List the files of `source`, a path or "-". They can be opened until `cleanup` closes."""
    is_stdin = str(source) == "-"
    name = STANDARD_INPUT if is_stdin else _format_path(source)
    path = Path(source)
    root = InputFile(name, path, report, context=context or ReadContext())
    with root.capture_errors(), translate_read_errors(name):
        if is_stdin:
            root.location = spool_stream(sys.stdin.buffer, cleanup)
        elif not path.exists():
            raise InputError("no such file or directory")
        elif path.is_dir():
            children = _list_directory(root, path)
            if not children:
                raise InputError("the directory holds no files to read")
            return [file for child in children for file in _expand_file(child, cleanup)]
        elif not path.is_file():
            with path.open("rb") as pipe:
                root.location = spool_stream(pipe, cleanup)
        return _expand_file(root, cleanup)
    return []


def _expand_file(file: InputFile, cleanup: ExitStack) -> list[InputFile]:
    assert isinstance(file.location, Path)
    with file.capture_errors(), translate_read_errors(file.name):
        limit = max(MAX_DECOMPRESSED_BYTES, MAX_COMPRESSION_RATIO * file.location.stat().st_size)
        return list(_Expander(cleanup, limit).expand_file(file, 0))
    return []


@dataclass
class _Expander:
    """Expands one file on disk. All levels of nesting share one limit on decompressed bytes."""

    cleanup: ExitStack
    remaining_bytes: int

    def expand_file(self, file: InputFile, depth: int) -> Iterator[InputFile]:
        with translate_read_errors(file.name, *_ZIP_ERRORS):
            head = file.read_head(_HEAD_BYTES)
        for magic, decompress in _DECOMPRESSORS.items():
            if re.match(magic, head):
                file.decompress = decompress
                self._measure_file(file)
                head = file.read_head(_HEAD_BYTES)
                break
        is_tar = head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[100:157]
        if not is_tar and not head.startswith(b"PK\x03\x04"):
            yield file
            return
        if depth == MAX_ARCHIVE_DEPTH:
            raise InputError(f"archives are nested more than {MAX_ARCHIVE_DEPTH} levels deep")
        members = self._extract_tar(file) if is_tar else self._list_zip(file)
        if members is None:
            yield file
            return
        if not members:
            raise InputError("the archive holds no files to read")
        for member in members:
            with member.capture_errors():
                yield from self.expand_file(member, depth + 1)
            if self.remaining_bytes < 0:
                return

    def _consume_bytes(self, byte_count: int) -> None:
        self.remaining_bytes -= byte_count
        if self.remaining_bytes < 0:
            raise InputError(
                f"it decompresses to more than {MAX_DECOMPRESSED_BYTES // MEGABYTE} MB and more "
                f"than {MAX_COMPRESSION_RATIO} times its size; if you trust it, extract it first"
            )

    def _measure_file(self, file: InputFile) -> None:
        """Apply the size limit before any parsing, which is much slower than decompression."""
        byte_count = 0
        # The reader reports corruption when it gets there, so the data before it is not lost.
        with suppress(InputError), file.open() as stream:
            while byte_count <= self.remaining_bytes and (block := stream.read(MEGABYTE)):
                byte_count += len(block)
        self._consume_bytes(byte_count)

    def _extract_tar(self, file: InputFile) -> list[InputFile]:
        """Extract the regular files, since a compressed tar has no random access."""
        directory = create_temporary_directory(self.cleanup)
        with (
            file.capture_errors(),
            translate_read_errors(file.name, ValueError),
            file.open() as stream,
            tarfile.open(fileobj=stream, mode="r:") as archive,
        ):
            for member in filter(tarfile.TarInfo.isfile, archive):
                if member.issparse():
                    self._consume_bytes(member.size)
                name = f"{file.name}/{_format_path(member.name)}"
                with file.capture_errors(), translate_read_errors(name, ValueError):
                    archive.extract(member, directory, set_attrs=False, filter="data")
        return _list_directory(file, directory)

    def _list_zip(self, file: InputFile) -> list[InputFile] | None:
        """Return the members in the order of `_list_directory`, or None for an office document."""
        path = self.cleanup.enter_context(file.open_as_path())
        with translate_read_errors(file.name, ValueError, *_ZIP_ERRORS):
            archive = self.cleanup.enter_context(zipfile.ZipFile(path))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            return None
        for entry in archive.infolist():
            entry.filename = entry.filename.replace("\\", "/")  # as Windows PowerShell writes them
            archive.NameToInfo[entry.filename] = entry
        entries = {PurePath(entry.filename): entry for entry in archive.infolist()}
        directories = {parent for path in entries for parent in path.parents}
        directories |= {path for path, entry in entries.items() if entry.is_dir()}
        ignored = {path for path in directories if _is_ignored(path, directories.__contains__)}
        paths = [
            path
            for path, entry in entries.items()
            if entry.file_size
            and not path.name.startswith(".")
            and ignored.isdisjoint(path.parents)
        ]
        self._consume_bytes(sum(entries[path].file_size for path in paths))
        if any(entries[path].flag_bits & 1 for path in paths):
            raise InputError("the archive needs a password; extract it first")
        return [
            _make_member(file, path, zipfile.Path(archive, entries[path].filename))
            for path in sorted(paths, key=lambda path: (path.parent.parts, path.name))
        ]


def _list_directory(parent: InputFile, root: Path) -> list[InputFile]:
    """List the files under `root` as members of `parent`: each directory's files, then its tree."""

    def report_error(error: OSError) -> None:
        parent.report(InputError(f"cannot be read: {error.strerror}", _format_path(error.filename)))

    files = []
    for directory, subdirectories, names in os.walk(root, onerror=report_error):
        subdirectories[:] = sorted(
            name for name in subdirectories if not _is_ignored(Path(directory, name), os.path.isdir)
        )
        paths = (Path(directory, name) for name in sorted(names) if not name.startswith("."))
        files += [
            _make_member(parent, path.relative_to(root), path) for path in paths if path.is_file()
        ]
    return files


def _is_ignored(directory: PurePath, is_directory: Callable[[PurePath], bool]) -> bool:
    """Ignore hidden directories, except Maildir folders, and a Maildir's partial deliveries."""
    if directory.name == "tmp" or directory.name.startswith("."):
        maildir = directory.parent if directory.name == "tmp" else directory
        is_maildir = is_directory(maildir / "cur") or is_directory(maildir / "new")
        return is_maildir == (directory.name == "tmp")
    return directory.name == "__MACOSX"


def _make_member(parent: InputFile, path: PurePath, location: Path | zipfile.Path) -> InputFile:
    name = str(PurePath(parent.name, _format_path(path).lstrip("/")))
    member_path = parent.member_path / path if parent.member_path else path
    return replace(parent, name=name, location=location, member_path=member_path, decompress=None)


def _format_path(path: str | PurePath) -> str:
    """Return `path` as text that is safe in a terminal and encodable as UTF-8."""
    return replace_controls(os.fsencode(path).decode(errors="replace"))
