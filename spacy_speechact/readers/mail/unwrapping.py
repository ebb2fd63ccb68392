"""The mails inside one MIME message: itself, a wrapped message, or the messages of a digest."""

import re
from collections.abc import Iterator
from email.message import Message as MimePart

from ...errors import InputError
from ...io.input_files import InputFile
from . import mbox, mime
from .authors import is_rewritten_by_list
from .classification import CALENDAR_RESPONSE, REACTION, classify_headers, classify_text
from .headers import Headers
from .records import Mail
from .subjects import parse_subject

_GMAIL_REACTION_TYPE = "text/vnd.google.email-reaction+json"
# RFC 1153: 70 hyphens follow the preamble of a plain-text digest, and 30 follow each message.
_DIGEST_SEPARATOR = re.compile(r"\n\n(?:-{70}|-{30})\n\n")
_DIGEST_TRAILER = re.compile(r"\s*(?:End of |Subject: Digest Footer|_{20})")


def read_mails(
    file: InputFile, raw: mbox.RawMail, mailbox_reason: str | None, location: str | None
) -> Iterator[Mail]:
    """Yield the mails in `raw` that people sent. Count the others, and report malformed ones."""
    with file.capture_errors(location):
        data = mbox.unescape_from_lines(raw.data) if raw.data.startswith(b"From ") else raw.data
        data = mbox.refold_headers(data)
        try:
            if raw.is_oversized:
                raise InputError(f"it is larger than {mbox.MAX_MAIL_BYTES // 2**20} MB")
            with mime.translate_mime_errors():
                part = mime.parse_mime(data)
        except InputError as error:
            headers = mime.parse_headers(data)
            if reason := classify_headers(headers, mailbox_reason):
                file.count_skipped(reason)
                return
            raise _add_message_id(error, headers) from None
        if "From" not in part and not mbox.is_mail(data):
            raise InputError("it does not begin with email headers")
        yield from _unwrap_mails(file, part, mailbox_reason, location)


def _unwrap_mails(
    file: InputFile, part: MimePart, mailbox_reason: str | None, location: str | None
) -> list[Mail]:
    headers = Headers.from_part(part)
    if "FOLDER INTERNAL DATA" in headers.values.get("subject", ""):
        return []  # an IMAP server's own record
    try:
        with mime.translate_mime_errors():
            if reason := classify_headers(headers, mailbox_reason):
                file.count_skipped(reason)
                return []
            if wrapped := _find_wrapped_messages(part, headers):
                return [m for child in wrapped for m in _unwrap_mails(file, child, None, location)]
            text = mime.extract_text(part, file.context.encoding)
            if reason := _classify_parts(part, text) or classify_text(headers, text):
                file.count_skipped(reason)
                return []
            return _split_plain_digest(headers, text) or [Mail(headers, text)]
    except InputError as error:
        file.report_error(_add_message_id(error, headers).reason, location)
        return []


def _find_wrapped_messages(mail: MimePart, headers: Headers) -> list[MimePart]:
    """Return the messages for which `mail` is only a container."""
    children = mime.get_children(mail)
    if not children or mail.get_content_type() == "message/rfc822":
        return children
    digests = [part for part in [mail, *children] if part.get_content_type() == "multipart/digest"]
    # A list adds only a notice and a footer. The text that a person adds is a message itself.
    if digests and _is_forward(headers):
        return []
    if digests:
        children = [child for digest in digests for child in mime.get_children(digest)]
    wrappers = [child for child in children if child.get_content_type() == "message/rfc822"]
    if not digests:
        wrappers = [part for part in wrappers if part.get_content_disposition() != "attachment"]
        is_list_wrapper = is_rewritten_by_list(headers) and not _is_forward(headers)
        if len(wrappers) < len(children) and not is_list_wrapper:
            return []
    return [message for wrapper in wrappers for message in mime.get_children(wrapper)]


def _is_forward(headers: Headers) -> bool:
    return parse_subject(headers.get_text("subject")).is_forward


def _classify_parts(mail: MimePart, text: str) -> str | None:
    for part in mail.walk():
        content_type = part.get_content_type()
        if content_type == _GMAIL_REACTION_TYPE or part.get_content_disposition() == "reaction":
            return REACTION
        is_reply = content_type == "text/calendar" and str(part.get_param("method")) == "REPLY"
        if is_reply and not text:
            return CALENDAR_RESPONSE
    return None


def _split_plain_digest(headers: Headers, text: str) -> list[Mail]:
    if "digest" not in headers.values.get("subject", "").lower():
        return []
    subject = parse_subject(headers.get_text("subject"))
    if subject.is_reply or subject.is_forward:
        return []
    sections: list[tuple[Headers, list[str]]] = []
    for section in _DIGEST_SEPARATOR.split(text + "\n\n")[1:]:
        header_block, _, body = section.lstrip("\n").partition("\n\n")
        if _DIGEST_TRAILER.match(section):
            continue
        if mbox.is_mail(data := header_block.encode()):
            sections.append((mime.parse_headers(mbox.refold_headers(data)), [body]))
        elif sections:  # the message has a line of hyphens of its own
            sections[-1][1].append(section)
    return [Mail(headers, "\n\n".join(bodies).strip()) for headers, bodies in sections]


def _add_message_id(error: InputError, headers: Headers) -> InputError:
    ids = headers.get_message_ids("message-id")
    return InputError(f"message <{ids[0]}>: {error.reason}" if ids else error.reason)
