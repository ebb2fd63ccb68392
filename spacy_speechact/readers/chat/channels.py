"""A chat channel as conversations: its threads, and sessions of the messages outside them."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from textwrap import shorten
from typing import Any

from ...data.conversation import Conversation, Name
from ...data.timestamps import format_iso_time, parse_time
from ...errors import InputError
from ...io.input_files import InputFile
from ...io.json_stream import get_field
from ..exports import Entry, build_conversation, group_entries

MIN_SESSION_MESSAGES, MAX_SESSION_MESSAGES = 20, 2000
# A session stays in memory, open to replies, until this many messages have followed its start.
MAX_PENDING_MESSAGES = 10_000

_HOUR = 3600
# (message count, gap in seconds): a session of at least that length ends at a longer gap.
_SESSION_GAPS = ((1000, -1), (500, 300), (200, _HOUR), (0, 24 * _HOUR))
_ANSWER_TIMEOUT_SECONDS = 7 * 24 * _HOUR
_ASKS = re.compile(
    r"(?im)[?？؟](?!\w)|\b(?:please|pls|any(?:one|body)|(?:can|could|would) (?:you|someone))\b"
    r"|^(?:who|what|when|where|which|why|how|does|is there)\b"
)


def parse_required_time(record: Any, key: str) -> str:
    """Return the time that orders a message in its channel."""
    value = get_field(record, key, str)
    if not (time := format_iso_time(value)):
        raise InputError(f'"{key}" must be a date and time, got {repr(value)[:40]}')
    return time


def assemble_channels(
    entries: Iterable[Entry],
    file: InputFile,
    export_hint: str = "",
    min_length: int = MIN_SESSION_MESSAGES,
) -> Iterator[Conversation]:
    """Yield the conversations of `entries` in any order, holding one channel at a time.

    Each entry's `extra["channel"]` is the name of its channel. `min_length` is for sessions.
    """
    for group in group_entries(entries):
        times = [parse_time(entry.message.time) for entry in group]
        for entry, time in zip(group, times, strict=True):
            entry.seconds = time.timestamp() if time else entry.seconds
        group.sort(key=lambda entry: entry.seconds)
        _unify_authors(group)
        threads: dict[Name | None, list[Entry]] = {None: []}
        thread_ids = {entry.thread_id for entry in group}
        for entry in group:
            if entry.thread_id is None and entry.message.id in thread_ids:
                entry.thread_id = entry.message.id
            threads.setdefault(entry.thread_id, []).append(entry)
        parts = [*split_sessions(threads.pop(None), min_length), *threads.values()]
        parts.sort(key=lambda part: part[0].seconds)
        yield from build_chats(parts, file, export_hint)


def build_chats(
    parts: Iterable[list[Entry]], file: InputFile, export_hint: str = ""
) -> Iterator[Conversation]:
    """Yield a conversation for each thread or session, titled by its channel and first words."""
    for entries in parts:
        first = entries[0]
        id = f"{first.group_id}/{first.thread_id or first.message.id}"
        conversation = build_conversation(id, entries, file, export_hint)
        messages = conversation.messages
        ids = {message.id for message in messages} | {first.thread_id}
        for message in messages:
            if message.reply_to not in ids:
                message.reply_to = None
        text = next((message.text for message in messages if message.text), "")
        subject = conversation.title or shorten(text[:200], 60, placeholder="…")
        conversation.title = ": ".join(filter(None, [first.extra.get("channel"), subject])) or None
        conversation.extra["kind"] = "chat"
        if messages:
            if url := messages[0].extra.get("url"):
                conversation.extra["url"] = url
            yield conversation


def split_sessions(
    entries: Iterable[Entry], min_length: int = MIN_SESSION_MESSAGES
) -> Iterator[list[Entry]]:
    """Split a channel at gaps in time, in bounded memory. A reply stays with its parent."""
    sessions: deque[list[Entry]] = deque()
    sessions_by_id: dict[Name | None, list[Entry]] = {}
    pending_count = 0
    for entry in entries:
        session = sessions_by_id.get(entry.message.reply_to)
        if session and len(session) < MAX_SESSION_MESSAGES:
            # The messages around a reply are its context, so they join too if they fit.
            merged = _pop_later_sessions(sessions, session)
        else:
            if not sessions or (
                len(sessions[-1]) >= min_length and _is_session_end(sessions[-1], entry)
            ):
                sessions.append([])
            session, merged = sessions[-1], []
        session += [*merged, entry]
        sessions_by_id |= {member.message.id: session for member in (*merged, entry)}
        sessions_by_id.pop(None, None)
        pending_count += 1
        while pending_count > MAX_PENDING_MESSAGES:
            pending_count -= len(oldest := sessions.popleft())
            for member in oldest:
                sessions_by_id.pop(member.message.id, None)
            yield oldest
    yield from sessions


def _pop_later_sessions(sessions: deque[list[Entry]], session: list[Entry]) -> list[Entry]:
    """Remove and return the entries after `session`, unless they would make it too long."""
    message_count = len(session)
    for later_count, later in enumerate(reversed(sessions)):
        if later is session:
            popped = [sessions.pop() for _ in range(later_count)]
            return [entry for part in reversed(popped) for entry in part]
        if (message_count := message_count + len(later)) > _SESSION_GAPS[0][0]:
            break
    return []


def _is_session_end(session: list[Entry], entry: Entry) -> bool:
    if len(session) >= MAX_SESSION_MESSAGES:
        return True
    gap = max(0, entry.seconds - session[-1].seconds)
    if gap <= next(max_gap for count, max_gap in _SESSION_GAPS if len(session) >= count):
        return False
    # A question on Friday is answered on Monday.
    is_waiting = any(_ASKS.search(recent.message.text) for recent in session[-3:])
    return gap > _ANSWER_TIMEOUT_SECONDS or not is_waiting


def _unify_authors(entries: list[Entry]) -> None:
    """Give each `author_id` its latest name, with the id appended if another id has that name."""
    names: dict[Name, Name] = {}
    for entry in entries:
        if entry.author_id is not None:
            names[entry.author_id] = entry.message.author or names.get(
                entry.author_id, entry.author_id
            )
    used_names = set()
    for id, name in names.items():
        names[id] = f"{name} ({id})" if name in used_names else name
        used_names.add(name)
    for entry in entries:
        if entry.author_id is not None:
            entry.message.author = names[entry.author_id]
