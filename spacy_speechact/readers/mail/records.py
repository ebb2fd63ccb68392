"""Conversion of a mail's headers and text to the record that threading works on."""

import re
from typing import NamedTuple

from ...data.conversation import Message
from ..assembly import drop_empty_values
from ..titles import prepend_title
from .authors import get_sender
from .classification import get_labels, is_bulk
from .headers import Address, Headers
from .subjects import Subject, parse_subject

_URL = re.compile(r"https?://[^\s<>]+")
# Google Groups and GitHub give a message's address only in its footer.
_FOOTER_URL = re.compile(
    r"^(?:To view this discussion.{0,20} visit|Reply to this email directly or view it on GitHub:)"
    r"\s+(https://[^\s<>]*[^\s<>.])",
    re.MULTILINE,
)


class Mail(NamedTuple):
    """A person's mail, from any container format."""

    headers: Headers
    text: str


class MailRecord(NamedTuple):
    """A `message` whose author, recipients and parent depend on the rest of the input."""

    message: Message
    subject: Subject
    sender: Address
    recipients: tuple[Address, ...]
    ancestor_ids: list[str]  # the most probable parent is last
    is_reply: bool
    location: str  # the conversation's id if the message has none


def build_record(mail: Mail, location: str) -> MailRecord:
    headers, text = mail
    raw_subject = headers.get_text("subject")
    subject = parse_subject(raw_subject)
    ancestor_ids = headers.get_message_ids("references")
    ancestor_ids += reversed(headers.get_message_ids("in-reply-to"))
    is_reply = subject.is_reply or bool(ancestor_ids)
    sender, from_email = get_sender(headers)
    extra = drop_empty_values(
        subject=raw_subject,
        address=sender.email or from_email,
        url=_find_url(mail),
        labels=get_labels(headers) or None,
        bulk=is_bulk(headers, is_reply=is_reply) or None,
    )
    # The subject of a reply or forward was written by someone else.
    text = prepend_title(None if is_reply or subject.is_forward else subject.text, text)
    id = next(iter(headers.get_message_ids("message-id")), None)
    message = Message(text, id, time=headers.get_time(), extra=extra)
    recipients = headers.get_addresses("to")
    return MailRecord(message, subject, sender, recipients, ancestor_ids, is_reply, location)


def _find_url(mail: Mail) -> str | None:
    # RFC 5064 allows whitespace from folding inside the brackets.
    header = mail.headers.get_text("archived-at") or mail.headers.get_text("x-archived-at")
    if match := _URL.search(header.replace(" ", "")):
        return match[0]
    footer = _FOOTER_URL.search(mail.text[-600:]) if "list-id" in mail.headers else None
    return footer[1] if footer else None
