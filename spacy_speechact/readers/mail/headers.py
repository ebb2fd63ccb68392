"""Decoded access to a mail's headers: text, message ids, addresses and the time."""

import re
from contextlib import suppress
from datetime import UTC
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message as MimePart
from email.utils import getaddresses, parsedate_to_datetime
from functools import lru_cache
from typing import NamedTuple

from ...data.timestamps import format_iso_time
from .charsets import decode_charset

MAX_HEADER_CHARACTERS = 8192

_ENCODED_WORD = r"=\?[^?\s]{1,80}\?[bBqQ]\?[^?]*\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*{_ENCODED_WORD})*")
_PLACEHOLDER_ID = re.compile(
    r"(?i)\W*(?:(?:null|nil|none|undefined|unknown|empty|missing|false|n/?a|no[-_.]?id|"
    r"message[-_.]?id)\W*(?:@.*)?)?"
)
_ANGLE_ADDRESS = re.compile(r'((?:"(?:\\.|[^"\\]){0,300}+"|[^<])*+)<([^<>]*)>\s*(?:\((.*)\)$)?')
_ENVELOPE_TIME = re.compile(r"\w{3} +\w{3} +\d\d? \d\d:\d\d.*")


class Address(NamedTuple):
    """A display name and an email address. Either may be empty."""

    name: str
    email: str


class Headers:
    """The first value of each header, by lower-case name."""

    def __init__(self, values: dict[str, str], envelope: str = "") -> None:
        self.values, self._envelope = values, envelope

    @classmethod
    def from_part(cls, part: MimePart) -> Headers:
        values = {name.lower(): value for name, value in reversed(list(part.raw_items()))}
        return cls(values, (part.get_unixfrom() or "")[:400])

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def get_text(self, name: str) -> str:
        """Return the header `name` decoded and unfolded, or the empty string."""
        value = self.values.get(name)
        return _decode_value(value[:MAX_HEADER_CHARACTERS]) if value else ""

    def get_message_ids(self, name: str) -> list[str]:
        """Return the ids in the header `name`, which may be unbracketed or within free text."""
        value = self.get_text(name)
        ids = re.findall(r"<([^<>]*)>", value) or ([] if " " in value else [value])
        return [id.replace(" ", "") for id in ids if not _PLACEHOLDER_ID.fullmatch(id)]

    def get_address(self, name: str) -> Address:
        """Return the first address. Archives obfuscate addresses, so no strict parser will do."""
        return _parse_address(self.get_text(name))

    def get_addresses(self, name: str) -> tuple[Address, ...]:
        """Return the address list in the header `name`."""
        return _parse_address_list(self.values.get(name, "")[:MAX_HEADER_CHARACTERS])

    def get_time(self) -> str | None:
        """Return the Date header in ISO 8601, or else the time of the mbox envelope."""
        date = self.get_text("date")
        with suppress(ValueError, OverflowError, IndexError):
            timestamp = parsedate_to_datetime(re.sub(r"(\d\d:\d\d):60\b", r"\1:59", date))
            return (timestamp.replace(tzinfo=UTC) if "-0000" in date else timestamp).isoformat()
        envelope_time = _ENVELOPE_TIME.search(self._envelope)
        return format_iso_time(date) or format_iso_time(envelope_time and envelope_time[0])


@lru_cache(maxsize=1024)
def _parse_address(value: str) -> Address:
    if match := _ANGLE_ADDRESS.match(value):
        name, email = match[1].strip() or match[3] or "", match[2]
    elif value.endswith(")") and "(" in value:
        email, _, name = value[:-1].partition("(")
    elif value.startswith('"') and value.endswith('"'):
        name, email = value, ""
    else:
        name, email = "", value
    return Address(_unquote_name(name), email.strip())


@lru_cache(maxsize=1024)
def _parse_address_list(value: str) -> tuple[Address, ...]:
    # The standard parser recurses into comments and groups.
    if value.count("(") + value.count(":") > 200:
        return ()
    return tuple(
        Address(_unquote_name(_decode_value(name)), _decode_value(email))
        for name, email in getaddresses([value], strict=False)
        if name or "@" in email
    )


def _decode_value(value: str) -> str:
    if not value.isascii():
        value = decode_charset(value.encode("utf-8", "surrogateescape"), "us-ascii")
    return " ".join((_ENCODED_WORDS.sub(_decode_words, value) if "=?" in value else value).split())


def _decode_words(match: re.Match[str]) -> str:
    try:
        words = decode_header(match[0])
    except HeaderParseError, ValueError:
        return match[0]
    return "".join(
        # RFC 2231 allows a language after the charset: "koi8-r*ru".
        word if isinstance(word, str) else decode_charset(word, (charset or "").partition("*")[0])
        for word, charset in words
    )


def _unquote_name(name: str) -> str:
    name = name.strip()
    if name[:1] in ('"', "'") and name[-1] == name[0]:
        name = name[1:-1].strip("'")
    return re.sub(r"\\(.)", r"\1", name) if "\\" in name else name
