"""Grouping of mails into conversations, by their ids and then by their subjects."""

import math
from collections.abc import Hashable
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from ...data.disjoint_set import DisjointSet
from ...data.timestamps import parse_time
from .records import MailRecord

# A subject such as "Re: Meeting" recurs in unrelated conversations.
_MAX_SUBJECT_GAP_SECONDS = 90 * 24 * 3600


class _Entry(NamedTuple):
    offset: int
    node: int
    topic: int
    time: float
    is_reply: bool
    root_id: int | None
    parent_id: int | None


class ThreadIndex:
    """A graph of mails. Ids and topics are stored as hashes, so that millions fit in memory.

    A node is an id together with a topic. An id links different topics only if exactly one of
    them has a mail with that id, so a placeholder that some program writes links nothing.
    """

    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._components = DisjointSet()
        self._nodes_by_id: dict[int | None, int | None] = {}  # None if the id has several topics
        self._dangling_ids: dict[int, int] = {}  # by node, for references not resolved when added

    def add_record(self, record: MailRecord, offset: int) -> None:
        """Add `record`, which `group_offsets` will identify by `offset`."""
        topic = hash(record.subject.topic)
        id = hash(record.message.id or (offset,))
        node = hash((id, topic))
        self._nodes_by_id[id] = node if self._nodes_by_id.get(id, node) == node else None
        ancestor_ids = list(map(hash, record.ancestor_ids))
        for ancestor_id in ancestor_ids:
            ancestor = hash((ancestor_id, topic))
            self._components.union(node, ancestor)
            if self._nodes_by_id.get(ancestor_id) != ancestor:
                self._dangling_ids[ancestor] = ancestor_id
        timestamp = parse_time(record.message.time)
        time = timestamp.timestamp() if timestamp else math.inf
        root_id, parent_id = (ancestor_ids[0], ancestor_ids[-1]) if ancestor_ids else (None, None)
        self._entries.append(_Entry(offset, node, topic, time, record.is_reply, root_id, parent_id))

    def group_offsets(self) -> list[list[int]]:
        """Return the offsets of each conversation's records. Both are in order of time."""
        for reference, id in self._dangling_ids.items():
            if (node := self._nodes_by_id.get(id)) is not None:
                self._components.union(reference, node)
        self._entries.sort(key=attrgetter("time"))
        self._link_orphans()
        groups: dict[Hashable, list[int]] = {}
        for entry in self._entries:
            groups.setdefault(self._components.find_root(entry.node), []).append(entry.offset)
        return list(groups.values())

    def _link_orphans(self) -> None:
        """Link each reply whose ancestors are missing to the previous mail on its topic."""
        entries = (entry for entry in self._entries if entry.topic != hash(""))
        for previous, entry in pairwise(sorted(entries, key=attrgetter("topic"))):
            has_ancestor = any(id in self._nodes_by_id for id in (entry.parent_id, entry.root_id))
            is_recent = (
                entry.time == math.inf or entry.time - previous.time < _MAX_SUBJECT_GAP_SECONDS
            )
            if entry.is_reply and not has_ancestor and is_recent and previous.topic == entry.topic:
                self._components.union(entry.node, previous.node)
