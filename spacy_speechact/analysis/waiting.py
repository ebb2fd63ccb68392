"""Who is waiting: one record for each person and conversation."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from more_itertools import first, map_reduce
lazy from spacy.language import Language

from ..data.conversation import Conversation, Name
from ..data.links import ANSWERABLE_ACTS, COMMITMENT, SentenceIndex
from ..data.records import Record
from ..data.timestamps import parse_time
from ..linker.addressees import is_automatic
from .filters import NO_FILTER, ItemFilter, parse_since
from .item_text import get_text
from .items import get_url
from .problems import find_failed_answers, find_unanswered_report
from .tracking import (
    TrackedItem,
    find_parents,
    get_sentence_time,
    is_closed,
    is_incomplete,
    track_items,
)
lazy from ..inference.sources import Source, load_labelled_conversations

REASONS = ("question", "request", "failed_answer", "no_reply")
WAITING_COLUMNS: dict[str, type] = {
    "conversation": str,
    "title": str,
    "author": str,
    "waiting_since": str,
    "waiting_on": str,
    "last_author": str,
    "item_text": str,
    "open_probability": float,
    "url": str,
    "reason": str,
}


class Wait(NamedTuple):
    """One thing that the author of `sentence` waits for."""

    reason: str
    sentence: SentenceIndex
    text: str
    waiting_on: Name | None
    open_probability: float | None = None


def find_waiting(
    source: Source,
    nlp: Language | None = None,
    *,
    author: Name | None = None,
    assignee: Name | None = None,
    since: str | date | None = None,
    min_probability: float | None = None,
) -> list[Record]:
    """Return a record for each person and conversation in which they wait, longest wait first.

    The parameters are those of `find_questions`; `assignee` selects by `waiting_on`.
    """
    item_filter = ItemFilter(author, assignee, parse_since(since), min_probability)
    return sort_waiting_records(
        record
        for conversation in load_labelled_conversations(source, nlp, ANSWERABLE_ACTS)
        for record in build_waiting_records(conversation, item_filter)
    )


def sort_waiting_records(records: Iterable[Record]) -> list[Record]:
    """Sort by `waiting_since`. Records without a date come last, in input order."""

    def get_timestamp(record: Record) -> float:
        timestamp = parse_time(record["waiting_since"])
        return timestamp.timestamp() if timestamp else math.inf

    return sorted(records, key=get_timestamp)


def build_waiting_records(
    conversation: Conversation, item_filter: ItemFilter = NO_FILTER
) -> list[Record]:
    """Return a record for each person who waits in a labelled conversation."""
    messages = conversation.messages
    waits = (
        wait
        for wait in find_waits(conversation, track_items(conversation))
        if item_filter.accepts(
            messages[wait.sentence.message].author,
            wait.waiting_on,
            get_sentence_time(conversation, wait.sentence),
            1 if wait.open_probability is None else wait.open_probability,
        )
    )
    waits_by_author = map_reduce(waits, lambda wait: messages[wait.sentence.message].author)
    return [_build_record(conversation, group) for group in waits_by_author.values()]


def find_waits(conversation: Conversation, items: Sequence[TrackedItem]) -> list[Wait]:
    """Return the open questions and requests in order, then the problems of other authors."""
    if is_closed(conversation) or is_incomplete(conversation):
        return []
    messages = conversation.messages
    addressees = list(_find_addressees(conversation, items))
    waits = [
        Wait(
            item.kind,
            item.sentences[0],
            item.text,
            addressees[item.sentences[0].message] if item.assignee is None else item.assignee,
            item.open_probability,
        )
        for item in items
        if item.is_open and item.kind in ANSWERABLE_ACTS
    ]
    if any(message.extra.get("accepted") is True for message in messages):
        return waits
    problems = [("failed_answer", problem) for problem in find_failed_answers(conversation, items)]
    if not any(item.resolutions for item in items) and (
        report := find_unanswered_report(conversation)
    ):
        problems.append(("no_reply", report))
    waiting_authors = {messages[wait.sentence.message].author for wait in waits}
    for reason, (index, answer_author, question_text) in problems:
        if messages[index.message].author not in waiting_authors:
            text = f"{question_text} {' '.join(get_text(conversation, index).split())}".lstrip()
            waiting_on = addressees[index.message] if answer_author is None else answer_author
            waits.append(Wait(reason, index, text, waiting_on))
    return waits


def _find_addressees(
    conversation: Conversation, items: Sequence[TrackedItem]
) -> Iterator[Name | None]:
    """Yield the one person who is expected to reply to each message, or None."""
    messages = conversation.messages
    authors = {message.author for message in messages if not is_automatic(message)}
    # Between two people, the other one is addressed if they wrote earlier or made a promise.
    participants = {item.assignee for item in items if item.kind == COMMITMENT}
    for message, parent in zip(messages, find_parents(conversation), strict=True):
        recipients = message.extra.get("to")
        if parent and parent.author not in (None, message.author) and not is_automatic(parent):
            yield parent.author
        elif isinstance(recipients, list) and len(recipients) == 1:
            yield str(recipients[0])
        elif len(authors) == 2:
            yield first((authors & participants) - {message.author}, None)
        else:
            yield None
        participants.add(message.author)


def _build_record(conversation: Conversation, waits: Sequence[Wait]) -> Record:
    message = conversation.messages[waits[0].sentence.message]
    last_message = next(
        message for message in reversed(conversation.messages) if not is_automatic(message)
    )
    names = dict.fromkeys(str(wait.waiting_on) for wait in waits if wait.waiting_on is not None)
    probabilities = [wait.open_probability for wait in waits if wait.open_probability is not None]
    return {
        "conversation": conversation.id,
        "title": conversation.title,
        "author": message.author,
        "waiting_since": get_sentence_time(conversation, waits[0].sentence),
        "waiting_on": ", ".join(names) or None,
        "last_author": last_message.author,
        "item_text": " ".join(dict.fromkeys(wait.text for wait in waits)),
        "open_probability": max(probabilities, default=None),
        "url": get_url(conversation, message),
        "reason": min((wait.reason for wait in waits), key=REASONS.index),
    }
