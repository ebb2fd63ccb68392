"""Discord channels and threads, as DiscordChatExporter writes them in JSON."""

import re
from collections.abc import Iterator
from typing import Any

from ...data.conversation import Conversation, Message
from ...errors import InputError
from ...io.input_files import InputFile
from ...io.json_stream import get_field
from ...text.markdown import markdown_to_text
from ..assembly import drop_empty_values
from ..exports import Entry, parse_records
from ..titles import prepend_title
from .channels import assemble_channels, parse_required_time
from .markup import normalise_markup, quote_text

# Every other type is an event. Old versions write the number of a reply's type.
_SPEECH_TYPES = {None, "Default", "Reply", "19", 0, 19}
_SPOILER = re.compile(r"\|\|(\S[^|\n]*+)\|\|")


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    return assemble_channels(parse_records(files, _parse_channel), files[0])


def _parse_channel(file: InputFile, location: str, export: Any) -> Iterator[Entry]:
    records = get_field(export, "messages", list)
    if records is None:
        raise InputError('"messages" is required')
    channel_id = get_field(export, "channel.id", str, int)
    name = get_field(export, "channel.name", str) or file.path.stem
    guild_id = get_field(export, "guild.id", str, int)
    url = f"https://discord.com/channels/{guild_id if guild_id != '0' else '@me'}/{channel_id}"
    group_id, thread_id, title = channel_id or file.name, None, None
    # A thread is exported apart, and has the id of the message in its channel that started it.
    if "Thread" in (get_field(export, "channel.type", str) or ""):
        thread_id, title = channel_id, name
        group_id = get_field(export, "channel.categoryId", str, int) or group_id
        name = get_field(export, "channel.category", str)
    for index, record in enumerate(records, 1):
        with file.capture_errors(f"{location}, message {index}"):
            entry = Entry(group_id, _parse_message(record), title, drop_empty_values(channel=name))
            message = entry.message
            if channel_id and guild_id and message.id:
                message.extra["url"] = f"{url}/{message.id}"
            if get_field(record, "type", str, int) not in _SPEECH_TYPES:
                entry.skip_reason = "event"
            elif "bot" in message.extra and not message.text:
                entry.skip_reason = "bot"
            # Every deleted account has the same name and id.
            if message.author == "Deleted User":
                message.author = None
            elif "bot" not in message.extra:  # a webhook has one id for many names
                entry.author_id = get_field(record, "author.id", str, int)
            # In a forum the first post has the thread's id, and its author wrote the title.
            if title and message.id == thread_id:
                message.text = prepend_title(title, message.text)
            entry.thread_id = thread_id
            yield entry


def _parse_message(record: Any) -> Message:
    markdown = _SPOILER.sub(r"\1", get_field(record, "content", str) or "")
    text = markdown_to_text(normalise_markup(markdown))
    if forwarded := get_field(record, "forwardedMessage.content", str):
        text = f"{quote_text(forwarded)}\n\n{text}".strip()
    return Message(
        text,
        get_field(record, "id", str, int),
        get_field(record, "author.nickname", str) or get_field(record, "author.name", str),
        None if forwarded else get_field(record, "reference.messageId", str, int),
        parse_required_time(record, "timestamp"),
        extra=drop_empty_values(bot=get_field(record, "author.isBot", bool) or None),
    )
