"""Detects conversations that share text, so that none is in both training and test data."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from more_itertools import map_reduce

from ..data.conversation import Conversation
from ..data.disjoint_set import DisjointSet

# Shorter messages, such as "Thanks, that works.", recur in unrelated conversations.
_MIN_DISTINCTIVE_WORDS = 10


class HeldOutSet:
    """Contains every conversation that shares a fingerprint with one of `conversations`."""

    def __init__(self, conversations: Iterable[Conversation]) -> None:
        self._keys = {key for held_out in conversations for key in _make_fingerprints(held_out)}

    def __contains__(self, conversation: Conversation) -> bool:
        return bool(self._keys) and not self._keys.isdisjoint(_make_fingerprints(conversation))


def group_overlapping(conversations: Sequence[Conversation]) -> list[list[Conversation]]:
    """Return the connected components of `conversations` under shared fingerprints."""
    components = DisjointSet()
    first_indices: dict[Hashable, int] = {}
    for index, conversation in enumerate(conversations):
        for fingerprint in _make_fingerprints(conversation):
            components.union(index, first_indices.setdefault(fingerprint, index))
    indices = range(len(conversations))
    return list(map_reduce(indices, components.find_root, conversations.__getitem__).values())


def _make_fingerprints(conversation: Conversation) -> Iterator[Hashable]:
    """Yield the id with the title, the whole text, and each long message."""
    if conversation.id is not None and conversation.title:
        yield conversation.id, conversation.title
    messages = tuple(tuple(message.text.split()) for message in conversation.messages)
    yield messages
    yield from (words for words in messages if len(words) >= _MIN_DISTINCTIVE_WORDS)
