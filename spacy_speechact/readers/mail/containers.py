"""The mails in one file, with what its name and format record about drafts, spam and trash."""

import re
from collections.abc import Iterator
from typing import IO

from ...errors import InputError
from ...io.input_files import InputFile
from . import mbox
from .classification import DRAFT, SPAM, TRASH, classify_folders
from .detection import EMLX_LENGTH, HEAD_BYTES, is_emlx, is_msg, is_pst
from .records import Mail
from .unwrapping import read_mails
lazy from .outlook import read_msg, read_pst

# Windows does not allow Maildir's ":" in a file name.
_MAILDIR_FLAGS = re.compile(r"[:;!]2,([A-Za-z]*)$")
_FOLDER_SUFFIX = re.compile(r"(?i)\.(mbox|mbx|sbd)(\.\w+)?$")
_EMLX_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})</integer>")
_REASONS_BY_EMLX_BIT = {1: TRASH, 6: DRAFT, 24: SPAM}


def read_container(file: InputFile) -> Iterator[tuple[str, Mail]]:
    """Yield the mails that people sent, each with its line number or other position in `file`."""
    head = file.read_head(HEAD_BYTES)
    reason = _classify_path(file, is_mbox=head.startswith(b"From "))
    if is_pst(head):
        yield from read_pst(file)
    elif is_msg(file, head):
        yield from read_msg(file, reason)
    elif b"\n" not in head and b"\r" in head:
        raise InputError("its lines end in carriage returns; save it with line feeds")
    else:
        with file.open() as stream:
            if is_emlx(head):
                raw, flag_reason = _read_emlx(stream)
                raw_mails, reason = iter([raw]), reason or flag_reason
            else:
                raw_mails = mbox.split_messages(stream)
            for raw in raw_mails:
                location = f"line {raw.line_number}"
                yield from ((location, mail) for mail in read_mails(file, raw, reason, location))


def _classify_path(file: InputFile, *, is_mbox: bool) -> str | None:
    """Only folders inside the source count: one that the user names as the source is read."""
    flags = match[1] if (match := _MAILDIR_FLAGS.search(file.path.name)) else ""
    if "D" in flags or "T" in flags:
        return DRAFT if "D" in flags else TRASH
    if not file.member_path:
        return None
    # Folders are named ".INBOX.Drafts" in a Maildir, and "Drafts.mbox" or "Trash.sbd" elsewhere.
    folders = file.member_path.parts if is_mbox else file.member_path.parent.parts
    return classify_folders(
        name
        for folder in folders
        for name in (folder.split(".") if folder[0] == "." else [_FOLDER_SUFFIX.sub("", folder)])
    )


def _read_emlx(stream: IO[bytes]) -> tuple[mbox.RawMail, str | None]:
    length = EMLX_LENGTH.match(stream.readline())
    assert length
    byte_count = int(length[1])
    data = stream.read(min(byte_count, mbox.MAX_MAIL_BYTES))
    flags = int(match[1]) if (match := _EMLX_FLAGS.search(stream.read(HEAD_BYTES))) else 0
    reason = next((name for bit, name in _REASONS_BY_EMLX_BIT.items() if flags >> bit & 1), None)
    return mbox.RawMail(data, 2, byte_count > mbox.MAX_MAIL_BYTES), reason
