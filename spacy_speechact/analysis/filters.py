"""Select items by person, date and probability."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, datetime

from ..data.conversation import Name
from ..data.timestamps import parse_time
from ..errors import SpeechActError


@dataclass(frozen=True, slots=True)
class ItemFilter:
    """The conditions that an item must meet. A condition that is None accepts every item."""

    author: Name | None = None
    assignee: Name | None = None
    since: datetime | None = None
    min_probability: float | None = None

    def __post_init__(self) -> None:
        if self.min_probability is not None and not 0 <= self.min_probability <= 1:
            raise SpeechActError(f"min_probability must be in [0, 1], got {self.min_probability}")

    def accepts(
        self,
        author: Name | None,
        assignee: Name | None,
        time: str | float | None,
        open_probability: float,
    ) -> bool:
        return (
            _matches_name(self.author, author)
            and _matches_name(self.assignee, assignee)
            and open_probability >= (self.min_probability or 0)
            and (self.since is None or _is_at_or_after(time, self.since))
        )


NO_FILTER = ItemFilter()


def parse_since(since: str | date | None, *, day_first: bool | None = None) -> datetime | None:
    if since is None:
        return None
    text = since.isoformat() if isinstance(since, date) else since
    if (timestamp := parse_time(text, day_first=day_first, zone=None)) is None:
        raise SpeechActError(f"since must be a date or time such as 2024-03-31, got {since!r}")
    return timestamp


def _is_at_or_after(time: str | float | None, since: datetime) -> bool:
    """Compare in the zone of `time` if `since` has no zone, as the item's date is displayed."""
    timestamp = parse_time(time)
    return bool(timestamp and timestamp >= since.replace(tzinfo=since.tzinfo or timestamp.tzinfo))


def _matches_name(query: Name | None, name: Name | None) -> bool:
    """Return whether every word of `query` is a word of `name`: "ann" matches "Ann Lee"."""
    if query is None or name is None:
        return query is None
    words = _split_name(query)
    return words <= _split_name(name) if words else query == name


def _split_name(name: Name) -> set[str]:
    characters = unicodedata.normalize("NFKD", str(name).casefold())
    unaccented = "".join(char for char in characters if not unicodedata.combining(char))
    return set(re.findall(r"\w+", unaccented))
