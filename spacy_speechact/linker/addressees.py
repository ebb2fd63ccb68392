"""Which participant a name in the text refers to."""

import re
from collections.abc import Sequence

from ..data.conversation import Message, Name

GREETING = r"(?i:hi|hello|hey|dear|hiya|thanks|thank you|(?:good )?(?:morning|afternoon|evening))"
TITLE = r"(?i:dr|mr|mrs|ms|miss|prof|professor)\.?"
_OPENING_NAME = re.compile(rf"\s*(?:{GREETING}[ ,]+@?(\w[\w.-]{{0,40}})|(\w[^\s:,]{{0,40}})[:,])")
MENTION = re.compile(r"(?<![\w.@/])@(\w(?:[\w.-]{0,40}\w)?)(?![\w/-])")
_NAME_WORD = re.compile(r"[^\s,.@<>()\"]+")
_SURNAME = re.compile(r"^(\w+),| (\w+)$")
_TITLE = re.compile(rf"{TITLE} ")
_MENTION_SEARCH_LENGTH = 200


class Participants:
    """The authors of a conversation.

    ids: each author's number, in order of first message.
    """

    def __init__(self, messages: Sequence[Message]) -> None:
        authors = dict.fromkeys(message.author for message in messages)
        known_authors = [author for author in authors if author not in (None, "")]
        self.ids: dict[Name | None, int] = {
            author: index for index, author in enumerate(known_authors)
        }
        # None marks an alias that several authors share. A surname's alias starts with a space.
        self._by_alias: dict[str, Name | None] = {}
        for author in known_authors:
            # "Smith, Ann" has the given name last; "ann.smith@example.org" has it first.
            name = str(author).lower()
            if match := _NAME_WORD.search(name, name.find(",") + 1):
                self._by_alias[match[0]] = None if match[0] in self._by_alias else author
            if match := _SURNAME.search(name):
                alias = f" {match[1] or match[2]}"
                self._by_alias[alias] = None if alias in self._by_alias else author
        self._by_alias |= {str(author).lower(): author for author in known_authors}

    def find_author(self, name: str) -> Name | None:
        """Return the one author with this full name, given name, or title and surname."""
        name = name.lower().rstrip(".")
        if " " in name and name not in self._by_alias and (match := _TITLE.match(name)):
            name = f" {name[match.end() :].rpartition(' ')[2]}"
        return self._by_alias.get(name)

    def find_addressee(self, message: Message) -> Name | None:
        """Return the other author whom `message` greets, starts with or mentions first."""
        text = message.text
        match = _OPENING_NAME.match(text)
        author = self.find_author(match[1] or match[2]) if match else None
        if author is None and (start := text.find("@", 0, _MENTION_SEARCH_LENGTH)) >= 0:
            match = MENTION.match(text, start)
            author = self.find_author(match[1]) if match else None
        return None if author == message.author else author


def is_automatic(message: Message) -> bool:
    """Tell whether a bot or a bulk mailer sent `message`. Such a message closes no item."""
    return message.extra.get("bot") is True or message.extra.get("bulk") is True
