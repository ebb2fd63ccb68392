"""Message boundaries in mbox and .eml files."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from typing import IO, NamedTuple

from ...io.input_files import MEGABYTE

MAX_MAIL_BYTES = 64 * MEGABYTE

_FIELD = re.compile(rb"[!-9;-~]{1,100}:")
_MAIL_FIELD = re.compile(
    rb"^(from|to|date|subject|message-id|received|return-path|mime-version|content-type):",
    re.IGNORECASE | re.MULTILINE,
)
_TIMED_ENVELOPE = re.compile(rb"From .{0,300}? \d\d?:\d\d.{0,40}\d.{0,40}(?<![:\s])\s*$")
# Some programs write only a sender, or nothing.
_BARE_ENVELOPE = re.compile(rb"From \S{0,300}(?<!:)\s*$")
_UNFOLDED_LINE = re.compile(rb"\n(?![!-9;-~]{1,100}:|[ \t])")
_EMPTY_LINE = re.compile(rb"\n\r?\n")
# git format-patch gives this date to every patch, and patches are pasted into bodies.
_PATCH_DATE = b"Mon Sep 17 00:00:00 2001"


class RawMail(NamedTuple):
    """A message's bytes, with its envelope line. An oversized message is truncated."""

    data: bytes
    line_number: int
    is_oversized: bool = False


def is_mail(head: bytes) -> bool:
    """Return whether `head` begins with mail headers, after an envelope line or without one."""
    headers = _get_header_block(head.removeprefix(BOM_UTF8).lstrip())
    first_line, _, rest = headers.partition(b"\n")
    field_count = len({name.lower() for name in _MAIL_FIELD.findall(headers)})
    if _TIMED_ENVELOPE.match(first_line[:1000]):
        return field_count >= (1 if _FIELD.match(rest) else 2)
    first_header = rest if _BARE_ENVELOPE.match(first_line) else first_line
    return field_count >= 2 and bool(_FIELD.match(first_header))


def split_messages(stream: IO[bytes]) -> Iterator[RawMail]:
    """Yield the messages of an mbox, or the one message of any other `stream`.

    Body lines may begin with "From " too, so a message starts only at a line that has the shape
    of an envelope and is followed by mail headers.
    """
    segments: list[bytes] = []
    byte_count = start_line = 0
    is_mbox = has_patches = False
    for line_number, segment in _read_segments(stream):
        if not segments:
            text = segment.removeprefix(BOM_UTF8).lstrip()
            if not text:
                continue
            start_line = line_number + segment.count(b"\n", 0, len(segment) - len(text))
            segment = text
            is_mbox, has_patches = not _FIELD.match(text), _PATCH_DATE in text[:100]
        elif is_mbox and _starts_message(segment, has_patches):
            yield RawMail(b"".join(segments), start_line, byte_count > MAX_MAIL_BYTES)
            segments, byte_count, start_line = [], 0, line_number
        if byte_count <= MAX_MAIL_BYTES:
            segments.append(segment)
        byte_count += len(segment)
    if segments:
        yield RawMail(b"".join(segments), start_line, byte_count > MAX_MAIL_BYTES)


def refold_headers(data: bytes) -> bytes:
    """Indent header lines that were wrapped without indentation, which ends header parsing."""
    headers = _get_header_block(data).rstrip()
    if not _UNFOLDED_LINE.search(headers):
        return data
    end = max((field.end() for field in _MAIL_FIELD.finditer(headers)), default=0)
    return _UNFOLDED_LINE.sub(b"\n ", data[:end]) + data[end:]


def unescape_from_lines(data: bytes) -> bytes:
    """Remove mbox's ">" before "From ", unless the previous line shows it to be a quotation."""
    if b"\n>From " not in data:
        return data
    lines = data.split(b"\n")
    for index in range(1, len(lines)):
        if lines[index].startswith(b">From ") and not re.match(rb">[^\s>]", lines[index - 1]):
            lines[index] = lines[index][1:]
    return b"\n".join(lines)


def _read_segments(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield runs of lines with their line numbers, split before "From " and after a megabyte."""
    lines: list[bytes] = []
    byte_count, line_number = 0, 1
    for line in iter(partial(stream.readline, MEGABYTE), b""):
        if byte_count > MEGABYTE or line.startswith(b"From "):
            segment = b"".join(lines)
            yield line_number, segment
            lines, byte_count, line_number = [], 0, line_number + segment.count(b"\n")
        lines.append(line)
        byte_count += len(line)
    yield line_number, b"".join(lines)


def _starts_message(segment: bytes, has_patches: bool) -> bool:
    line = segment[:1000].partition(b"\n")[0]
    is_envelope = _TIMED_ENVELOPE.match(line) or _BARE_ENVELOPE.match(line)
    return bool(is_envelope) and (has_patches or _PATCH_DATE not in line) and is_mail(segment)


def _get_header_block(data: bytes) -> bytes:
    empty_line = _EMPTY_LINE.search(data, 0, MEGABYTE)
    return data[: empty_line.start() if empty_line else MEGABYTE]
