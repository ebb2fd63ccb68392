"""Outlook's .msg and .pst files, which store a message as MAPI properties ([MS-OXPROPS])."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from email.utils import format_datetime, quote
from enum import IntEnum
from typing import Any

lazy import compressed_rtf
lazy import oxmsg
lazy import pypff
lazy from striprtf.striprtf import rtf_to_text

from ...data.fields import replace_surrogates
from ...errors import InputError, ModelError, SpeechActError
from ...extras import require_extra
from ...io.input_files import MEGABYTE, InputFile
from . import classification, mbox, mime
from .charsets import decode_charset
from .headers import Headers
from .records import Mail
lazy from ...text.html import html_to_text

_MAX_FOLDER_DEPTH = 100
_UNSENT_FLAG = 0x8
_MAIL_CLASSES = ("ipm.note", "ipm.post", "ipm.schedule.meeting.", "report.")
_STRING, _INTEGER, _TIME = 0x1F, 0x03, 0x40
_NOT_MAIL = "Outlook item that is not mail"
# The WHATWG labels of the other code pages are "windows-" and the number.
_CHARSETS_BY_CODE_PAGE = {
    932: "shift_jis", 936: "gbk", 950: "big5", 20127: "us-ascii", 20866: "koi8-r", 21866: "koi8-u",
    50220: "iso-2022-jp", 50221: "iso-2022-jp", 51932: "euc-jp", 51949: "euc-kr", 54936: "gb18030",
    65001: "utf-8",
} | {28590 + number: f"iso-8859-{number}" for number in range(1, 16)}  # fmt: skip


class _Tag(IntEnum):
    MESSAGE_CLASS = 0x001A
    SUBJECT = 0x0037
    SUBMIT_TIME = 0x0039
    AUTHOR_NAME = 0x0042
    AUTHOR_EMAIL = 0x0065
    TRANSPORT_HEADERS = 0x007D
    SENDER_NAME = 0x0C1A
    SENDER_EMAIL = 0x0C1F
    DISPLAY_TO = 0x0E04
    DELIVERY_TIME = 0x0E06
    MESSAGE_FLAGS = 0x0E07
    BODY = 0x1000
    COMPRESSED_RTF = 0x1009
    HTML = 0x1013
    MESSAGE_ID = 0x1035
    REFERENCES = 0x1039
    IN_REPLY_TO = 0x1042
    CODE_PAGE = 0x3FDE
    SENDER_SMTP_ADDRESS = 0x5D01
    AUTHOR_SMTP_ADDRESS = 0x5D02


type _Properties = dict[int, Any]


def read_msg(file: InputFile, mailbox_reason: str | None) -> Iterator[tuple[str, Mail]]:
    _check_extra()
    data = file.read_head(mbox.MAX_MAIL_BYTES + 1)
    if len(data) > mbox.MAX_MAIL_BYTES:
        raise InputError(f"it is larger than {mbox.MAX_MAIL_BYTES // MEGABYTE} MB")
    with _translate_errors():
        properties = oxmsg.Message.load(data).properties
        values = {item.pid: item.value for item in properties if item.pid in _Tag}
        mail = _build_mail(file, values, mailbox_reason)
    if mail:
        yield "message 1", mail


def read_pst(file: InputFile) -> Iterator[tuple[str, Mail]]:
    _check_extra()
    with file.open_as_path() as path, path.open("rb") as stream:
        with _translate_errors():
            store = pypff.file()
            store.open_file_object(stream)
            root = store.get_root_folder()
        with closing(store):
            yield from _read_folder(file, root, ())


def _read_folder(file: InputFile, folder: Any, path: tuple[str, ...]) -> Iterator[tuple[str, Mail]]:
    folder_location = f"folder {'/'.join(path)!r}"
    message_count = folder_count = 0
    with file.capture_errors(folder_location), _translate_errors():
        if len(path) > _MAX_FOLDER_DEPTH:
            raise InputError(f"folders are nested more than {_MAX_FOLDER_DEPTH} levels deep")
        folder_count = folder.get_number_of_sub_folders()
        message_count = folder.get_number_of_sub_messages()
    reason = classification.classify_folders(path)
    if "Sync Issues" in path:
        reason = _NOT_MAIL
    for index in range(message_count):
        location, mail = f"{folder_location}, message {index + 1}", None
        with file.capture_errors(location), _translate_errors():
            entries = folder.get_sub_message(index).get_record_set(0).entries
            values = {
                item.entry_type: _get_value(item) for item in entries if item.entry_type in _Tag
            }
            mail = _build_mail(file, values, reason)
        if mail:
            yield location, mail
    for index in range(folder_count):
        child = None
        with file.capture_errors(folder_location), _translate_errors():
            child = folder.get_sub_folder(index)
            name = child.get_name() or ""
        if child is not None:
            yield from _read_folder(file, child, (*path, name))


def _get_value(entry: Any) -> Any:
    if entry.value_type == _STRING:
        return (entry.data or b"").decode("utf-16-le", "replace")
    if entry.value_type == _INTEGER:
        return entry.data_as_integer
    return entry.data_as_datetime if entry.value_type == _TIME else entry.data


def _build_mail(file: InputFile, values: _Properties, mailbox_reason: str | None) -> Mail | None:
    """Return the mail with the property `values`, or count it as skipped."""
    message_class = _get_string(values, _Tag.MESSAGE_CLASS).lower() or "ipm.note"
    if not message_class.startswith(_MAIL_CLASSES):
        file.count_skipped(_NOT_MAIL)
        return None
    if message_class.startswith("report."):
        mailbox_reason = classification.BOUNCE
    elif message_class.startswith("ipm.note.rules."):
        mailbox_reason = classification.AWAY
    elif (values.get(_Tag.MESSAGE_FLAGS) or 0) & _UNSENT_FLAG:
        mailbox_reason = mailbox_reason or classification.DRAFT
    headers = _build_headers(values)
    if not (reason := classification.classify_headers(headers, mailbox_reason)):
        text = mime.normalise_line_endings(_extract_text(values)).lstrip("\n").rstrip()
        if not text and message_class.startswith("ipm.note.smime"):
            raise InputError("its text is inside an S/MIME attachment; save it as .eml")
        if not text and message_class.startswith("ipm.schedule.meeting.resp"):
            reason = classification.CALENDAR_RESPONSE
        elif not (reason := classification.classify_text(headers, text)):
            return Mail(headers, text)
    file.count_skipped(reason)
    return None


def _build_headers(values: _Properties) -> Headers:
    """Complete the transport headers, which only received mail has, from the properties."""
    raw_headers = _get_string(values, _Tag.TRANSPORT_HEADERS).encode()
    if raw_headers.startswith(b"Microsoft Mail Internet Headers"):
        raw_headers = raw_headers.partition(b"\n")[2]
    headers = mime.parse_headers(mbox.refold_headers(raw_headers))
    name = _get_string(values, _Tag.AUTHOR_NAME, _Tag.SENDER_NAME)
    email = _get_string(
        values, _Tag.AUTHOR_SMTP_ADDRESS, _Tag.SENDER_SMTP_ADDRESS, _Tag.AUTHOR_EMAIL,
        _Tag.SENDER_EMAIL,
    )  # fmt: skip
    recipients = filter(None, map(str.strip, _get_string(values, _Tag.DISPLAY_TO).split(";")))
    time = values.get(_Tag.SUBMIT_TIME) or values.get(_Tag.DELIVERY_TIME)
    subject = _get_string(values, _Tag.SUBJECT)
    defaults = {
        # Exchange's own addresses, "/O=...", are not email addresses.
        "from": f'"{quote(name)}" <{email if "@" in email else ""}>',
        "to": ", ".join(f'"{quote(recipient)}" <>' for recipient in recipients),
        "date": format_datetime(time.replace(tzinfo=UTC)) if isinstance(time, datetime) else "",
        # A PST stores the length of the prefix in two leading characters.
        "subject": subject[2:] if subject.startswith("\x01") else subject,
        "message-id": _get_string(values, _Tag.MESSAGE_ID),
        "in-reply-to": _get_string(values, _Tag.IN_REPLY_TO),
        "references": _get_string(values, _Tag.REFERENCES),
    }
    return Headers(defaults | headers.values)


def _extract_text(values: _Properties) -> str:
    if (text := _get_string(values, _Tag.BODY)).strip():
        return text
    if html := _get_string(values, _Tag.HTML):
        return html_to_text(html)
    if rtf := values.get(_Tag.COMPRESSED_RTF):
        source = compressed_rtf.decompress(rtf).decode("latin-1").rstrip("\0")
        return replace_surrogates(rtf_to_text(source, errors="replace"))
    return ""


def _get_string(values: _Properties, *tags: _Tag) -> str:
    """Return the first of the `tags` that has a value, decoded by the message's code page."""
    value = next(filter(None, map(values.get, tags)), "")
    if isinstance(value, bytes):
        code_page = values.get(_Tag.CODE_PAGE) or 0
        value = decode_charset(value, _CHARSETS_BY_CODE_PAGE.get(code_page, f"windows-{code_page}"))
    return value.rstrip("\0")


def _check_extra() -> None:
    try:
        require_extra("outlook")
    except ModelError as error:  # the other files can still be read
        raise InputError(str(error)) from None


@contextmanager
def _translate_errors() -> Iterator[None]:
    """On corrupt data the libraries raise many types of exception, Exception itself included."""
    try:
        yield
    except SpeechActError:
        raise
    except Exception as error:
        raise InputError(f"the Outlook data is damaged: {str(error)[:200]!r}") from None
