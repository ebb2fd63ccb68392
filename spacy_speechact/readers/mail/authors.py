"""Resolution of the spellings of a sender to one author name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable
from functools import lru_cache
from itertools import combinations

from ...data.disjoint_set import DisjointSet
from .headers import Address, Headers

# An address with more distinct names than this is shared by several people.
_MAX_NAMES_PER_ADDRESS = 5
_MAX_NAME_WORDS = 10
_ROLE_ADDRESS = re.compile(
    r"(?:.*reply|notif|support|help|info\b|sales|service|team|office|admin|contact|hello|"
    r"jira|git(?:hub|lab|ea)?\b|bug|issue|forum|discourse|ticket)"
)
_VIA_LIST = re.compile(r"(.+?)(?:-{3})? \(?via \S")
_ON_BEHALF = re.compile(r"(?i) on behalf of (.+)")
_ORIGINAL_SENDER_HEADERS = ("x-original-from", "x-original-sender", "x-mailfrom")


def get_sender(headers: Headers) -> tuple[Address, str]:
    """Return the person who wrote a mail, and the address in its From header.

    Lists rewrite From as "Name via List". The person's email is then empty if no header has it.
    """
    sender = headers.get_address("from")
    if not (match := _VIA_LIST.match(sender.name) or _ON_BEHALF.search(sender.name)):
        return _move_email_from_name(sender), sender.email
    name = match[1].strip("\"' ")
    candidates = [headers.get_address(header) for header in _ORIGINAL_SENDER_HEADERS]
    candidates += [
        address
        for address in headers.get_addresses("reply-to") + headers.get_addresses("cc")
        if name == address.name or name == address.email.partition("@")[0]
    ]
    email = next((item.email for item in candidates if item.email not in ("", sender.email)), "")
    return _move_email_from_name(Address(name, email)), sender.email


def is_rewritten_by_list(headers: Headers) -> bool:
    return bool(_VIA_LIST.match(headers.get_address("from").name))


class AuthorIndex:
    """Maps addresses to author names, given how many mails each of `sender_counts` has sent.

    Two senders are one author if their names have the same two or more words, or if they have
    the same personal email address and their names are similar.
    """

    def __init__(self, sender_counts: Counter[Address]) -> None:
        self._authors = DisjointSet()
        self._keys_by_email: dict[str, Hashable] = {}
        names_by_email: dict[str, dict[frozenset[str], Hashable]] = {}
        for sender in sender_counts:
            if sender.name and (email := _normalise_email(sender.email)):
                names_by_email.setdefault(email, {})[_split_name(sender.name)] = _get_key(sender)
        for email, keys in names_by_email.items():
            if len(keys) <= _MAX_NAMES_PER_ADDRESS and not _ROLE_ADDRESS.match(email):
                for first, second in combinations(keys, 2):
                    if _are_similar(first, second):
                        self._authors.union(keys[first], keys[second])
                if len(roots := set(map(self._authors.find_root, keys.values()))) == 1:
                    self._keys_by_email[email] = roots.pop()
        self._names: dict[Hashable, str] = {}
        for sender in sorted(sender_counts, key=lambda s: (_rank_name(s.name), -sender_counts[s])):
            self._names.setdefault(self._find_author(sender), sender.name or sender.email)

    def get_name(self, address: Address) -> str:
        """Return the author name of a sender or recipient, or the empty string if it has none."""
        address = _move_email_from_name(address)
        return self._names.get(self._find_author(address), address.name or address.email)

    def _find_author(self, address: Address) -> Hashable:
        key = self._keys_by_email.get(_normalise_email(address.email)) or _get_key(address)
        return self._authors.find_root(key)


def _move_email_from_name(address: Address) -> Address:
    if "@" in address.name and " " not in address.name:
        return Address("", address.name)
    return address


def _normalise_email(email: str) -> str:
    return email.casefold().replace(" at ", "@")


def _get_key(address: Address) -> Hashable:
    words = _split_name(address.name)
    return words if len(words) > 1 else (words, _normalise_email(address.email))


@lru_cache(maxsize=4096)
def _split_name(name: str) -> frozenset[str]:
    """Return the words of `name` without case and accents."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return frozenset(re.findall(r"\w+", re.sub("[\u0300-\u036f]", "", letters))[:_MAX_NAME_WORDS])


def _are_similar(first: frozenset[str], second: frozenset[str]) -> bool:
    """Return whether a word of one name, such as "mira" or "holt", is in the other: "mholt"."""
    return any(
        a == b if min(len(a), len(b)) < 3 else a in b or b in a
        for a in first
        for b in second
        if len(a) > 1
    )


def _rank_name(name: str) -> tuple[bool, ...]:
    """Sort "Mira Holt" before "Holt, Mira", "M. Holt", "mira holt", "Mira" and no name."""
    has_one_case = name.islower() or name.isupper()
    return not name, " " not in name, "(" in name, has_one_case, "." in name, "," in name
