"""One file to read, wherever it is stored, and the state that the files of one read share."""

import lzma
import os
import re
import shutil
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import IO, Any

from ..errors import InputError, SpeechActError
from .temporary_storage import create_temporary_directory, translate_write_errors

MEGABYTE = 2**20
STANDARD_INPUT = "standard input"
READ_ERRORS = (
    OSError, EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError, zipfile.BadZipFile,
    tarfile.TarError,
)  # fmt: skip

type ErrorHandler = Callable[[InputError], None]


@dataclass(slots=True)
class ReadContext:
    """The `encoding` option of one read, and what its readers have recorded."""

    encoding: str | None = None
    detected_encodings: dict[str, str] = field(default_factory=dict)  # by file name
    skipped_counts: Counter[str] = field(default_factory=Counter)
    export_hints: set[str] = field(default_factory=set)


@dataclass(slots=True)
class InputFile:
    """A file that can be opened any number of times. `report` receives its errors."""

    name: str
    location: Path | zipfile.Path
    report: ErrorHandler
    member_path: PurePath | None = None  # relative to the directory or archive that was named
    decompress: Callable[[IO[bytes]], Any] | None = None
    context: ReadContext = field(default_factory=ReadContext)

    @property
    def path(self) -> PurePath:
        """The name as a path, without a compression suffix."""
        return PurePath(re.sub(r"(?i)\.(gz|xz|bz2|zstd?)$", "", self.name))

    @property
    def in_directory(self) -> bool:
        return self.member_path is not None

    @property
    def directory(self) -> str:
        return os.path.abspath(str(self.location.parent))  # noqa: PTH100 (archives have no Path)

    def find_sibling(self, name: str, levels_up: int = 0) -> InputFile | None:
        """Return the file `name` in this file's directory, or `levels_up` above, if it exists."""
        directory: Any = self.location.parent
        if isinstance(directory, Path):
            directory = directory.absolute()
        for _ in range(levels_up):
            directory = directory.parent
        if not (location := directory / name).is_file():
            return None
        name = os.path.normpath(PurePath(self.name, *[".."] * (levels_up + 1), name))
        return InputFile(name, location, self.report, context=self.context)

    def copy_silenced(self) -> InputFile:
        """Return a copy that discards errors and counts, for a pass before the real one."""
        context = replace(self.context, skipped_counts=Counter(), export_hints=set())
        return replace(self, report=lambda error: None, context=context)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the decompressed content. A read error in the block becomes an InputError."""
        with translate_read_errors(self.name), ExitStack() as stack:
            stream: Any = stack.enter_context(self.location.open("rb"))
            yield stack.enter_context(self.decompress(stream)) if self.decompress else stream

    @contextmanager
    def open_as_path(self) -> Iterator[Path]:
        """Provide the content as a regular file, copied if it is compressed or in a zip."""
        if isinstance(self.location, Path) and not self.decompress:
            yield self.location
            return
        with ExitStack() as cleanup:
            with self.open() as stream:
                path = spool_stream(stream, cleanup)
            yield path

    def read_head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def report_error(self, reason: str, location: str | None = None) -> None:
        """Report that the part of the file at `location` is unusable."""
        self.report(InputError(reason, self.name, location))

    def count_skipped(self, reason: str, count: int = 1) -> None:
        """Count messages that are left out by design. `reason` is a singular noun: "draft"."""
        if count:
            self.context.skipped_counts[reason] += count

    def add_export_hint(self, hint: str) -> None:
        """Add a sentence on exporting missing replies to the warning about incomplete input."""
        self.context.export_hints.add(hint)

    @contextmanager
    def capture_errors(self, location: str | None = None) -> Iterator[None]:
        """Report an InputError raised in the block, and continue after the block."""
        try:
            yield
        except InputError as error:
            source = error.source or self.name
            self.report(InputError(error.reason, source, error.location or location))


def spool_stream(stream: IO[bytes], cleanup: ExitStack) -> Path:
    """Copy `stream` to a temporary file that is removed when `cleanup` closes."""
    path = create_temporary_directory(cleanup) / "input"
    with translate_write_errors(), path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path


@contextmanager
def translate_read_errors(name: str, *extra_types: type[Exception]) -> Iterator[None]:
    """Raise InputError for the file `name` if the block raises READ_ERRORS or `extra_types`."""
    error_types: tuple[type[Exception], ...] = (*READ_ERRORS, *extra_types)
    try:
        with translate_write_errors():
            yield
    except SpeechActError:
        raise
    except error_types as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot be read: {reason}", name) from None
