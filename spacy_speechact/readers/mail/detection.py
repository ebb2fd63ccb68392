"""Detection of the mail container formats."""

import re

from ...io.input_files import InputFile
from .mbox import is_mail

# An .emlx file has the message's length on its first line, and a property list after the message.
EMLX_LENGTH = re.compile(rb"(\d{1,12}) *\r?\n")
HEAD_BYTES = 65536

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_MAPI_STREAM = "__substg1.0_".encode("utf-16-le")


def is_mail_file(file: InputFile, head: bytes) -> bool:
    """Return whether `file`, whose first bytes are `head`, is in any of the mail formats."""
    return is_mail(head) or is_emlx(head) or is_msg(file, head) or is_pst(head)


def is_emlx(head: bytes) -> bool:
    length = EMLX_LENGTH.match(head)
    return bool(length and is_mail(head[length.end() :]))


def is_msg(file: InputFile, head: bytes) -> bool:
    """.doc and .xls are compound files too, and the stream names may lie beyond `head`."""
    is_named = file.path.suffix.lower() == ".msg"
    return head.startswith(_COMPOUND_FILE) and (is_named or _MAPI_STREAM in head)


def is_pst(head: bytes) -> bool:
    return head.startswith(b"!BDN") and head[8:10] in (b"SM", b"SO")
