"""The files of a corpus release, selected by pattern from a directory or an archive."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NoReturn
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ..errors import InputError
from ..io.decoding import read_lines
from ..io.discovery import find_files
from ..io.input_files import InputFile, ReadContext

MAX_BYTES = 500_000_000


@dataclass(frozen=True)
class ReleaseFiles:
    """`files` is keyed by the trailing path components that matched a pattern."""

    path: Path
    files: dict[str, InputFile]

    def list_names(self, *patterns: str) -> list[str]:
        return [name for name in self.files if _match_name(name, patterns)]

    def compute_sha256(self, patterns: Sequence[str]) -> str:
        """Hash the `sha256sum` listing of the matching files, which no archive format changes."""
        listing = "".join(
            f"{hashlib.sha256(self._read_bytes(name)).hexdigest()}  {name}\n"
            for name in self.list_names(*patterns)
        )
        return hashlib.sha256(listing.encode()).hexdigest()

    def get_file(self, name: str) -> InputFile:
        if name not in self.files:
            raise InputError(f"{name} is missing", str(self.path))
        return self.files[name]

    def read_text(self, name: str) -> str:
        return "".join(read_lines(self.get_file(name)))

    def read_lines(self, name: str) -> Iterator[tuple[int, str]]:
        """Yield the line number and stripped text of each non-blank line."""
        lines = enumerate(map(str.strip, self.read_text(name).split("\n")), 1)
        return ((line_number, line) for line_number, line in lines if line)

    def read_xml(self, name: str) -> Element:
        try:
            return ElementTree.fromstring(self._read_bytes(name))
        except (ParseError, DefusedXmlException) as error:
            raise self.make_error(f"invalid XML: {error}", name) from None

    def make_error(self, reason: str, name: str, line_number: int | None = None) -> InputError:
        location = f"line {line_number}" if line_number else None
        return InputError(reason, self.files[name].name, location)

    def _read_bytes(self, name: str) -> bytes:
        return self.get_file(name).read_head(MAX_BYTES)


@contextmanager
def open_release(
    path: Path, patterns: Sequence[str], encoding: str | None = None
) -> Iterator[ReleaseFiles]:
    """Find the files that match `patterns` in a file, an archive, or a directory of either."""
    files: dict[str, InputFile] = {}
    byte_count = 0
    with ExitStack() as cleanup:
        for file in find_files(path.absolute(), _raise_error, cleanup, ReadContext(encoding)):
            if name := _match_name(file.path.as_posix(), patterns):
                content = file.read_head(MAX_BYTES + 1)
                if (byte_count := byte_count + len(content)) > MAX_BYTES:
                    raise InputError(f"the corpus is over {MAX_BYTES:,} bytes", str(path))
                if files.setdefault(name, file).read_head(MAX_BYTES) != content:
                    raise InputError(f"found two different files named {name}", str(path))
        if not files:
            raise InputError(f"found no file named like {' or '.join(patterns)}", str(path))
        yield ReleaseFiles(path, dict(sorted(files.items())))


def _match_name(path: str, patterns: Sequence[str]) -> str | None:
    for pattern in patterns:
        if PurePosixPath(path.lower()).match(pattern):
            return "/".join(path.split("/")[-1 - pattern.count("/") :])
    return None


def _raise_error(error: InputError) -> NoReturn:
    raise error
