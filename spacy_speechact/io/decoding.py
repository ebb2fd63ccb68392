"""Decoding of bytes to text. chardet chooses the encoding unless the caller names one."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

lazy import chardet

from ..errors import InputError, SpeechActError
from .input_files import MEGABYTE, InputFile

MAX_LINE_CHARACTERS = 128 * MEGABYTE

# Windows-1252 is the only Latin code page: with the others, chardet misreads short Western text.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252",
    "cp1251", "cp932", "gb18030", "cp949",
)  # fmt: skip
_SAMPLE_BYTES = 65536


def check_encoding(encoding: str) -> None:
    """Raise SpeechActError unless `encoding` names a text encoding."""
    try:
        io.TextIOWrapper(io.BytesIO(b"a"), encoding, errors="replace").read()
    except LookupError, ValueError:
        message = f'unknown encoding "{encoding}"; use a name such as utf-8 or cp1250'
        raise SpeechActError(message) from None


def decode_text(data: bytes, candidates: Sequence[str] = _ENCODINGS) -> str:
    """Decode `data` with the most probable of the `candidates` encodings."""
    return data.decode(_detect_encoding(data, candidates), "replace")


def read_lines(file: InputFile) -> Iterator[str]:
    """Yield the lines of `file`, with every line ending converted to a line feed."""
    encoding = file.context.encoding or _detect_file_encoding(file)
    with file.open() as stream:
        text = io.TextIOWrapper(stream, encoding, errors="replace")
        try:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS), ""), 1):
                if len(line) == MAX_LINE_CHARACTERS:
                    while line and not line.endswith("\n"):
                        line = text.readline(MEGABYTE)
                    reason = f"it is longer than {MAX_LINE_CHARACTERS // MEGABYTE} MB"
                    file.report_error(reason, f"line {number}")
                    line = "\n"
                yield line.removeprefix("\ufeff")
        except UnicodeError as error:  # UTF-16 without a byte-order mark
            raise InputError(f"cannot be decoded as {encoding}: {error}", file.name) from None


def _detect_encoding(data: bytes, candidates: Sequence[str] = _ENCODINGS) -> str:
    # The encoding is None for binary data, which format detection then refuses.
    result = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=candidates)
    return result["encoding"] or "utf-8"


def _detect_file_encoding(file: InputFile) -> str:
    encodings = file.context.detected_encodings
    if file.name not in encodings:
        encodings[file.name] = _detect_encoding(_read_sample(file))
    return encodings[file.name]


def _read_sample(file: InputFile) -> bytes:
    """Return the first line, and the lines from anywhere in `file` that are not ASCII text."""
    sample = bytearray()
    with suppress(InputError), file.open() as stream:
        for line in iter(partial(stream.readline, 4096), b""):
            if not sample or not line.isascii() or 0 in line:
                sample += line
                if len(sample) >= _SAMPLE_BYTES:
                    break
    return bytes(sample)
