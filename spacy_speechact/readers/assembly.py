"""Assembly of messages into conversations: deduplication, ordering and link validation."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from ..data.conversation import Message, Name
from ..data.disjoint_set import DisjointSet
from ..data.links import MessageIds
from ..data.timestamps import parse_time


class Post(NamedTuple):
    """A message with its conversation's id. Any post may carry that conversation's title."""

    conversation_id: Name
    message: Message
    title: str | None = None


def deduplicate_messages(messages: Iterable[Message]) -> list[Message]:
    """Keep the first of messages that have the same id, author, time and text."""
    unique: dict[Hashable, Message] = {}
    for index, message in enumerate(messages):
        unique.setdefault(get_duplicate_key(message, index), message)
    return list(unique.values())


def get_duplicate_key(message: Message, index: int) -> Hashable:
    """Return a key that copies of `message` share. Without an id, it is the unique `index`."""
    return index if message.id is None else (message.id, message.author, message.time, message.text)


def sort_messages(messages: list[Message]) -> list[Message]:
    """Sort by time if all `messages` have one, then move each reply after its parent."""
    times: list[Any] = [parse_time(message.time) for message in messages]
    if all(times):
        messages = [messages[index] for index in sorted(range(len(times)), key=times.__getitem__)]
    order: dict[int, None] = {}
    deferred: dict[int | None, list[int]] = {}
    for index, parent in enumerate(_find_parents(messages)):
        if parent not in (None, index) and parent not in order:
            deferred.setdefault(parent, []).append(index)
            continue
        stack = [index]
        while stack:
            order[current := stack.pop()] = None
            stack += reversed(deferred.pop(current, []))
    in_cycles = [message for index, message in enumerate(messages) if index not in order]
    return [messages[index] for index in order] + in_cycles


def count_invalid_links(messages: list[Message], counts: Counter[str]) -> None:
    """Add the repeated ids and invalid `reply_to` values of `messages` to `counts`."""
    ids = [message.id for message in messages if message.id is not None]
    if repeat_count := len(ids) - len(set(ids)):
        counts["repeated ids"] += repeat_count
    # A message has one parent, so a link inside one tree closes a cycle.
    trees = DisjointSet()
    for index, parent in enumerate(_find_parents(messages)):
        if parent is None:
            if messages[index].reply_to is not None:
                counts["replies to a message that is not there"] += 1
        elif parent == index:
            counts["replies to themselves"] += 1
        elif trees.find_root(parent) == index:
            counts["reply cycles"] += 1
        else:
            trees.union(index, parent)


def drop_empty_values(**fields: Any) -> dict[str, Any]:
    """Return the `fields` that are neither None nor the empty string, for `extra`."""
    return {key: value for key, value in fields.items() if value is not None and value != ""}


def _find_parents(messages: list[Message]) -> list[int | None]:
    ids = MessageIds(messages)
    return [ids.find_index(message.reply_to, index) for index, message in enumerate(messages)]
