"""The keys of `extra` that have a meaning, taken from a table's other columns."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...data.conversation import Message
from .column_aliases import LABELS, RESOLUTIONS, STATUSES, URLS, match_columns
from .parser import NULL_VALUES

_STATE_PATTERNS = {
    "solved": re.compile(r"(?:re)?solved|fixed|answered"),
    "closed": re.compile(
        r"closed\b.*|done|completed?|cancell?ed|rejected|declined|duplicate|won.?t ?(?:do|fix)"
    ),
    "open": re.compile(
        r"(?:re-?)?open(?:ed)?|new|to ?do|backlog|(?:in )?(?:progress|review)|(?:on[ -])?hold"
        r"|(?:pending|waiting|awaiting)\b.*|blocked|assigned|escalated|unresolved"
    ),
}
# Outside a table of tickets, "done" or "new" may be the status of one message or call.
_CONVERSATION_STATUSES = {"open", "closed", "solved", "resolved"}
_FLAGS = ("bot", "bulk", "accepted", "incomplete")
_BOOLEANS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


@dataclass(frozen=True)
class MetadataColumns:
    """The keys of the columns that describe a conversation, each in order of preference."""

    is_ticket: bool = False
    statuses: Sequence[str] = ()
    resolutions: Sequence[str] = ()
    labels: Sequence[str] = ()
    urls: Sequence[str] = ()

    @classmethod
    def from_names(
        cls, names: Mapping[str, str], *, is_ticket: bool, is_jira: bool
    ) -> MetadataColumns:
        if not is_ticket:
            return cls(statuses=match_columns(names, STATUSES))
        # Other programs write a proposed solution or "pending" in a column "Resolution".
        aliases = STATUSES, RESOLUTIONS if is_jira else [], LABELS, URLS
        return cls(True, *(match_columns(names, field_aliases) for field_aliases in aliases))

    def extract_metadata(self, messages: Sequence[Message]) -> dict[str, Any]:
        """Return `Conversation.extra`, from the latest of `messages` that has each value."""
        cells = {key: cell for message in messages for key, cell in message.extra.items() if cell}

        def get_cells(keys: Sequence[str]) -> list[str]:
            return [cells[key] for key in keys if cells.get(key, "").lower() not in NULL_VALUES]

        states = [self._parse_state(cell) for cell in get_cells(self.statuses)]
        states += [self._parse_state(cell) or "closed" for cell in get_cells(self.resolutions)]
        labels = (label for cell in get_cells(self.labels) for label in _split_labels(cell))
        urls = (cell for cell in get_cells(self.urls) if re.fullmatch(r"https?://\S+", cell))
        metadata = {
            "kind": self.is_ticket and "ticket",
            "state": next(filter(None, states), None),
            "url": next(urls, None),
            "labels": list(dict.fromkeys(labels)),
        }
        return {key: value for key, value in metadata.items() if value}

    def _parse_state(self, status: str) -> str | None:
        status = status.lower().replace("_", " ")
        if not self.is_ticket and status not in _CONVERSATION_STATUSES:
            return None
        return next((state for state, p in _STATE_PATTERNS.items() if p.fullmatch(status)), None)


def parse_flags(cells: Mapping[str, Any]) -> dict[str, Any]:
    """Return `cells` with booleans for the flags, since the string "false" would count as true."""
    flags = {key: str(cells[key]).lower() for key in _FLAGS if key in cells}
    return {**cells, **{key: _BOOLEANS[cell] for key, cell in flags.items() if cell in _BOOLEANS}}


def pop_conversation_fields(messages: Sequence[Message]) -> dict[str, Any]:
    """Remove and return the conversation's fields that a sentence table repeats on each row."""
    fields = {}
    for key in ("kind", "state", "labels", "incomplete"):
        value = messages[0].extra.get(key)
        if value and all(message.extra.get(key) == value for message in messages):
            fields[key] = _split_labels(value) if key == "labels" else value
            for message in messages:
                del message.extra[key]
    return fields


def _split_labels(cell: Any) -> list[str]:
    with suppress(ValueError, TypeError, RecursionError):
        cell = labels if isinstance(labels := json.loads(cell), list) else cell
    labels = cell if isinstance(cell, list) else re.split(r"[,;|\n]", str(cell).strip("[]"))
    return [name for label in labels if (name := str(label).strip(" '\""))]
