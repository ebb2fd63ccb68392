"""Microsoft Teams chats and channels, as pages of Graph's chatMessage resource."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ...data.conversation import Conversation, Message
from ...io.input_files import InputFile
from ...io.json_stream import get_field
from ...text.html import html_to_text
from ..assembly import drop_empty_values
from ..exports import Entry, parse_records
from ..titles import prepend_title
from .channels import assemble_channels, parse_required_time
from .markup import normalise_markup

_EXPORT_HINT = (
    "For Teams, request a channel's messages with $expand=replies, and add the page of each "
    "replies@odata.nextLink."
)
# Each word of a mentioned name is an element of its own.
_TAG_REPLACEMENTS = (
    (re.compile(r"</at>(?:&nbsp;|\xa0)<at\b[^<>]*>"), " "),
    (re.compile(r"<at\b[^<>]*>"), "@"),
    (re.compile(r'<emoji\b[^<>]{0,200}? alt="([^"<>]*)"[^<>]*>'), r"\1"),
    (re.compile(r"<(/?)codeblock\b"), r"<\1pre"),
)


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    # By default Graph lists a channel without its replies, and does not say how many there are.
    has_replies: dict[str, bool] = {}
    entries = parse_records(files, partial(_parse_page, has_replies))
    for conversation in assemble_channels(entries, files[0], _EXPORT_HINT):
        if has_replies.get(str(conversation.id).rpartition("/")[0]) is False:
            conversation.extra["incomplete"] = True
            files[0].add_export_hint(_EXPORT_HINT)
        yield conversation


def _parse_page(
    has_replies: dict[str, bool], file: InputFile, location: str, page: Any
) -> Iterator[Entry]:
    records = get_field(page, "value", list)
    for index, record in enumerate([page] if records is None else records, 1):
        with file.capture_errors(f"{location}, message {index}"):
            replies = get_field(record, "replies", list) or []
            for reply_index, reply in enumerate(replies, 1):
                with file.capture_errors(f"{location}, message {index}, reply {reply_index}"):
                    yield _parse_message(file, reply)
            entry = _parse_message(file, record)
            if channel_id := get_field(record, "channelIdentity.channelId", str):
                is_expanded = "replies" in record or bool(record.get("replyToId"))
                has_replies[channel_id] = is_expanded or has_replies.get(channel_id, False)
            # The count is that of the page, so a link to another page means at least one more.
            reply_count = len(replies) + ("replies@odata.nextLink" in record)
            entry.expected_count = 1 + reply_count
            yield entry


def _parse_message(file: InputFile, record: Any) -> Entry:
    text = get_field(record, "body.content", str) or ""
    if get_field(record, "body.contentType", str) == "html":
        for pattern, replacement in _TAG_REPLACEMENTS:
            text = pattern.sub(replacement, text)
        text = html_to_text(text)
    else:
        text = normalise_markup(text)
    sender = "application" if get_field(record, "from.application", dict) else "user"
    id, root_id = get_field(record, "id", str), get_field(record, "replyToId", str) or None
    quoted_ids = [
        get_field(attachment, "id", str)
        for attachment in get_field(record, "attachments", list) or []
        if get_field(attachment, "contentType", str) == "messageReference"
    ]
    title = get_field(record, "subject", str)
    message = Message(
        prepend_title(None if root_id else title, text),
        id,
        get_field(record, f"from.{sender}.displayName", str),
        quoted_ids[0] if quoted_ids else root_id,
        parse_required_time(record, "createdDateTime"),
        extra=drop_empty_values(
            url=get_field(record, "webUrl", str), bot=sender == "application" or None
        ),
    )
    channel_id = get_field(record, "channelIdentity.channelId", str)
    entry = Entry(channel_id or get_field(record, "chatId", str) or file.name, message, title)
    if record.get("deletedDateTime"):
        entry.skip_reason = "deleted"
    elif get_field(record, "messageType", str) not in (None, "message"):
        entry.skip_reason = "event"
    elif sender == "application" and not text:
        entry.skip_reason = "bot"
    entry.author_id = get_field(record, f"from.{sender}.id", str) or None
    entry.thread_id = root_id or (id if channel_id else None)
    return entry
