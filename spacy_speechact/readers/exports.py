"""The messages of forum and chat exports, with what the source says about each."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..data.conversation import Conversation, Message, Name
from ..io.external_grouping import group_by_key
from ..io.input_files import InputFile
from ..io.json_stream import read_records
from .assembly import get_duplicate_key, sort_messages

type Parser = Callable[[InputFile, str, Any], Iterable[Entry]]


@dataclass(slots=True)
class Entry:
    """A message of an export. `title` and `extra` describe its conversation."""

    group_id: Name  # the topic of a forum or the channel of a chat
    message: Message
    title: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    # A skipped message stays until assembly, so that it is not counted as missing.
    skip_reason: str | None = None
    # The number of messages that the source gives for the conversation, and whether this is one.
    expected_count: int = 0
    is_counted: bool = True
    expected_ids: list[str] = field(default_factory=list)
    # Chats only.
    author_id: Name | None = None
    thread_id: Name | None = None
    seconds: float = 0.0


def parse_records(files: Iterable[InputFile], parse: Parser) -> Iterator[Entry]:
    """Yield the entries of `parse(file, location, record)` for each JSON record of `files`."""
    for file in files:
        for location, record in read_records(file):
            with file.capture_errors(location):
                yield from parse(file, location, record)


def group_entries(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """Group `entries` by `group_id` on disk. Exports may overlap, so duplicates are merged."""
    for group in group_by_key((entry.group_id, entry) for entry in entries):
        unique: dict[Hashable, Entry] = {}
        for index, entry in enumerate(group):
            first = unique.setdefault(get_duplicate_key(entry.message, index), entry)
            first.title, first.extra = first.title or entry.title, first.extra | entry.extra
            first.expected_count = max(first.expected_count, entry.expected_count)
        yield list(unique.values())


def build_conversation(
    id: Name, entries: list[Entry], file: InputFile, export_hint: str = ""
) -> Conversation:
    """Build a conversation of the `entries` that are not skipped, counting the others on `file`.

    `export_hint` says how to export the rest of a conversation that is incomplete.
    """
    extra = {key: value for entry in entries for key, value in entry.extra.items()}
    ids = {entry.message.id for entry in entries}
    message_count = sum(entry.is_counted for entry in entries)
    messages = [entry.message for entry in entries if not entry.skip_reason]
    if messages and any(
        entry.expected_count > message_count or not ids.issuperset(entry.expected_ids)
        for entry in entries
    ):
        extra["incomplete"] = True
        file.add_export_hint(export_hint)
    for entry in entries:
        if entry.skip_reason:
            file.count_skipped(entry.skip_reason)
    skipped_ids = ids - {message.id for message in messages}
    for message in messages:
        if message.reply_to in skipped_ids:
            message.reply_to = None
    title = next((entry.title for entry in entries if entry.title), None)
    return Conversation(messages, id, title, extra)


def assemble_topics(
    groups: Iterable[list[Entry]], file: InputFile, export_hint: str
) -> Iterator[Conversation]:
    """Yield a conversation, in order of time, for each group that has a message to keep."""
    for entries in groups:
        conversation = build_conversation(entries[0].group_id, entries, file, export_hint)
        if messages := conversation.messages:
            # `gh --json` omits the opening post's time unless it is requested.
            start = int(messages[0].time is None and messages[0].reply_to is None)
            conversation.messages = messages[:start] + sort_messages(messages[start:])
            yield conversation
