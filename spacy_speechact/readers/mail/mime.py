"""Parsing of MIME messages, and extraction of the text that a mail program would display."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from email.errors import InvalidBase64LengthDefect
from email.message import Message as MimePart
from email.parser import BytesFeedParser, BytesHeaderParser
from email.policy import Compat32
from functools import partial

from ...errors import InputError
from ...io.input_files import MEGABYTE
from .charsets import decode_charset
from .headers import MAX_HEADER_CHARACTERS, Headers
from .pipermail import restore_punctuation
lazy from ...text.html import html_to_text

MAX_CONTAINERS = 200

_TOO_MANY_CONTAINERS = f"it has more than {MAX_CONTAINERS} multipart or attached messages"
_CONTAINER = re.compile(rb"\ncontent-type:\s{0,80}(?:multipart|message)/", re.IGNORECASE)
_HEADER_END = re.compile(rb"\n\r?\n")
_ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_MAX_STUB_CHARACTERS = 400
_STUB_WORD = re.compile(r"(?i)html|browser|mime|plain.?text|mail (?:client|program|reader)")


class _RawHeaderPolicy(Compat32):
    """Leaves headers unparsed: the default policy is slow and drops pipermail's names."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value[:MAX_HEADER_CHARACTERS]


_POLICY = _RawHeaderPolicy()


@contextmanager
def translate_mime_errors() -> Iterator[None]:
    """Raise InputError for the exceptions that malformed MIME causes in the `email` package."""
    try:
        yield
    except InputError:
        raise
    except RecursionError:
        raise InputError(_TOO_MANY_CONTAINERS) from None
    except ValueError, TypeError, LookupError:
        raise InputError("its Content-Type header is malformed") from None


def parse_headers(data: bytes) -> Headers:
    return Headers.from_part(BytesHeaderParser(policy=_POLICY).parsebytes(data[:MEGABYTE]))


def parse_mime(data: bytes) -> MimePart:
    # The parser would visit each line of a body, so a single text part is attached unparsed.
    header_end = _HEADER_END.search(data, 0, MEGABYTE)
    if header_end and not _CONTAINER.search(data, 0, header_end.end()):
        parser = BytesFeedParser(policy=_POLICY)
        parser.feed(data[: header_end.end()])
        mail = parser.close()
        if mail.get_content_maintype() == "text" and not mail.get_payload():
            mail.set_payload(data[header_end.end() :])
            return mail
    if len(_CONTAINER.findall(data)) > MAX_CONTAINERS:
        raise InputError(_TOO_MANY_CONTAINERS)
    parser = BytesFeedParser(policy=_POLICY)
    # Fed in one call, a large attachment would be copied several times.
    for start in range(0, len(data), MEGABYTE):
        parser.feed(data[start : start + MEGABYTE])
    return parser.close()


def get_children(part: MimePart) -> list[MimePart]:
    payload = part.get_payload() if part.is_multipart() else []
    return [child for child in payload if isinstance(child, MimePart)]


def extract_text(mail: MimePart, default_encoding: str | None) -> str:
    """Return the body of `mail` without attachments. A forwarded message becomes a quotation."""
    text = _extract_part_text(mail, default_encoding)
    if text.isascii() and "?" in text and "Content-Type" not in mail:
        text = restore_punctuation(text)
    return text.lstrip("\n").rstrip()


def normalise_line_endings(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _extract_part_text(part: MimePart, default_encoding: str | None) -> str:
    content_type = part.get_content_type()
    if content_type in _ENCRYPTED_TYPES:
        raise InputError("it is encrypted")
    if part.get_content_disposition() == "attachment":
        return ""
    if content_type in ("text/plain", "text/html"):
        return _decode_text_part(part, content_type, default_encoding)
    children = get_children(part)
    extract_child = partial(_extract_part_text, default_encoding=default_encoding)
    if content_type == "message/rfc822":
        lines = (line for child in children for line in extract_child(child).strip().splitlines())
        return "\n".join(f"> {line}".rstrip() for line in lines)
    if not content_type.startswith("multipart/"):
        return ""
    if not part.is_multipart():
        raise InputError("its parts cannot be found: the MIME boundary is missing")
    if content_type == "multipart/alternative":
        children.sort(key=lambda child: child.get_content_type() != "text/plain")
        texts = filter(str.strip, map(extract_child, children))
        text = next(texts, "")
        if len(text) <= _MAX_STUB_CHARACTERS and _is_stub(text, alternative := next(texts, "")):
            return alternative
        return text
    # A part with a file name is an attachment even if it is marked inline, unless it is first.
    displayed = children[:1] + [child for child in children[1:] if not child.get_filename()]
    return "\n\n".join(text.rstrip() for text in map(extract_child, displayed) if text.strip())


def _is_stub(text: str, alternative: str) -> bool:
    """Return whether `text` only refers the reader to the `alternative` part."""
    if not alternative or not (_STUB_WORD.search(text) or len(alternative) > 2 * len(text)):
        return False
    words = set(re.findall(r"\w+", re.sub(r"https?://\S+", "", text).casefold()))
    shared_words = words.intersection(re.findall(r"\w+", alternative.casefold()))
    return len(shared_words) <= 0.7 * len(words)


def _decode_text_part(part: MimePart, content_type: str, default_encoding: str | None) -> str:
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    if any(isinstance(defect, InvalidBase64LengthDefect) for defect in part.defects):
        raise InputError("its base64 text is damaged")
    text = normalise_line_endings(
        decode_charset(data, part.get_content_charset(), default_encoding)
    )
    if content_type == "text/html":
        return html_to_text(text)
    if "flowed" in part.get("Content-Type", "").lower():
        return _unwrap_flowed(text, delete_space=str(part.get_param("delsp")).lower() == "yes")
    return text


def _unwrap_flowed(text: str, *, delete_space: bool) -> str:
    """Join the soft line breaks of format=flowed (RFC 3676)."""
    fragments: list[str] = []
    open_depth = None
    for line in text.split("\n"):
        content = line.lstrip(">")
        depth = len(line) - len(content)
        content = content.removeprefix(" ")
        if depth != open_depth or content in ("", "-- "):
            fragments.append("\n" + (">" * depth + " " if depth else ""))
        is_flowed = content.endswith(" ") and content.strip() and content != "-- "
        # "> > text" quotes a quotation that was not flowed itself.
        open_depth = depth if is_flowed and not content.startswith(">") else None
        fragments.append(content[:-1] if is_flowed and delete_space else content)
    return "".join(fragments)
