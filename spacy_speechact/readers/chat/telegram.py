"""Telegram Desktop's result.json, for one chat or a whole account."""

from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from typing import Any

from ...data.conversation import Conversation, Message
from ...data.timestamps import parse_time
from ...errors import InputError
from ...io.input_files import InputFile
from ...io.json_stream import get_field
from ..assembly import drop_empty_values
from ..exports import Entry, parse_records
from .channels import assemble_channels, parse_required_time
from .markup import quote_text


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    return assemble_channels(parse_records(files, _parse_export), files[0])


def _parse_export(file: InputFile, location: str, export: Any) -> Iterator[Entry]:
    lists = [get_field(export, f"{key}.list", list) or [] for key in ("chats", "left_chats")]
    chats = [export] if "messages" in export else lists[0] + lists[1]
    if not export.keys() & {"messages", "chats", "left_chats"}:
        raise InputError('"messages" or "chats" is required')
    for index, chat in enumerate(chats, 1):
        with file.capture_errors(f"chat {index}"):
            yield from _parse_chat(file, index, chat)


def _parse_chat(file: InputFile, chat_index: int, chat: Any) -> Iterator[Entry]:
    id, kind = get_field(chat, "id", int, str), get_field(chat, "type", str) or ""
    main = (id or f"{file.name}#{chat_index}", get_field(chat, "name", str))
    # In a forum, a message replies to the event that created its topic or to a message in that.
    topics: dict[int, tuple[Any, str]] = {}
    for index, record in enumerate(get_field(chat, "messages", list) or [], 1):
        with file.capture_errors(f"chat {chat_index}, message {index}"):
            message = _parse_message(record)
            number, parent = (
                get_field(record, "id", int),
                get_field(record, "reply_to_message_id", int),
            )
            if "reply_to_peer_id" not in record:  # a reply to a message in another chat
                message.reply_to = parent
            if record.get("action") == "topic_created":
                topics[number] = (f"{main[0]}/{number}", f"{main[1]}, {record.get('title')}")
            elif message.reply_to in topics:
                topics[number] = topics[parent]
            group_id, name = topics.get(number, main)
            author_id = get_field(record, "from_id", str, int)
            if kind == "bot_chat" and author_id in (id, f"user{id}"):
                message.extra["bot"] = True
            if id and kind.endswith(("supergroup", "channel")):
                message.extra["url"] = f"https://t.me/c/{id}/{number}"
            skip_reason = None if record.get("type") == "message" else "event"
            extra = drop_empty_values(channel=name)
            yield Entry(group_id, message, None, extra, skip_reason, author_id=author_id)


def _parse_message(record: Any) -> Message:
    pieces = get_field(record, "text", str, list) or ""
    text = (pieces if isinstance(pieces, str) else "".join(map(_render_entity, pieces))).strip()
    author = get_field(record, "from", str)
    if text and record.get("forwarded_from", author) != author:
        text = quote_text(text)
    return Message(text, get_field(record, "id", int), author, time=_parse_local_time(record))


def _render_entity(entity: Any) -> str:
    if isinstance(entity, str):
        return entity
    text, kind = get_field(entity, "text", str) or "", entity.get("type")
    if kind == "blockquote":
        return f"\n{quote_text(text)}\n\n"
    return f"\n```\n{text}\n```\n" if kind == "pre" else f"`{text}`" if kind == "code" else text


def _parse_local_time(record: Any) -> str:
    """Return "date", which is local, with the offset that "date_unixtime" implies."""
    local = parse_required_time(record, "date")
    naive = datetime.fromisoformat(local).replace(tzinfo=None)
    if universal := parse_time(get_field(record, "date_unixtime", str, int)):
        offset = naive - universal.replace(tzinfo=None)
        if abs(offset) < timedelta(days=1):
            return naive.replace(tzinfo=timezone(offset)).isoformat()
    return local
