"""Reply prefixes, forward prefixes and list tags in subjects."""

import re
from typing import NamedTuple

_PREFIX = re.compile(
    r"\s*(?:(?:re|aw|sv|antw|odp|ref?|rif|res)\s*(?:\[\d+\])?\s*:|(\[[^\]]*\]))", re.IGNORECASE
)
_FORWARD_PREFIX = re.compile(r"(?:fwd?|wg|tr|rv|enc)\s*:", re.IGNORECASE)


class Subject(NamedTuple):
    """A subject whose `text` has neither leading `tags` nor reply prefixes."""

    tags: tuple[str, ...]
    text: str
    is_reply: bool

    @property
    def title(self) -> str:
        return " ".join([*self.tags, self.text]).strip()

    @property
    def is_forward(self) -> bool:
        return bool(_FORWARD_PREFIX.match(self.text))

    @property
    def topic(self) -> str:
        """The key under which the subjects of one conversation are equal."""
        return "".join(self.text.split()).casefold()


def parse_subject(subject: str) -> Subject:
    tags, position, is_reply = [], 0, False
    while match := _PREFIX.match(subject, position):
        position = match.end()
        if match[1]:
            tags.append(match[1])
        else:
            is_reply = True
    return Subject(tuple(dict.fromkeys(tags)), subject[position:].strip(), is_reply)
