"""The status of each item, from the marks on its conversation and the source's metadata."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice

from more_itertools import first

from ..data.conversation import Conversation, Message, Name, Sentence
from ..data.links import (
    COMMITMENT,
    QUESTION,
    REQUEST,
    MessageIds,
    SentenceIndex,
    get_canonical_fine_act,
    group_items,
)
from ..data.timestamps import parse_time
from ..linker.addressees import is_automatic
from ..tagset import NONE
from .due_dates import parse_due_date
from .item_text import build_item_text, get_text

COURTESY_ACTS = frozenset({"greeting", "thanks", "apology", "closing", "appreciation"})

_ANSWER_WINDOW = 4  # The number of sentences, from an answer's first, that decide its outcome.
_HOLDING_REPLY = re.compile(
    r"(?i)\b(?:look(?:ing)? into|(?:take|have) a look|find out|(?:get|come) back to you|"
    r"investigat\w+|check(?:ing)? (?:with|and|on)|ask around|let you know)\b"
)
_CLARIFICATION = re.compile(r"(?i)^(?:which|wh(?:at|ere|en|o)\b(?! about| if))|\bdo you mean\b")
_PROMISE = re.compile(r"(?i)\b(?:(?:I|we)(?:['’]ll| will(?! not))|will do|on it)\b")
_ASSENT = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|k+|sure(?: thing)?|y(?:es|ep|up|eah?)|of course|certainly|absolutely|"
    r"alright|no problem|noted|got it|sounds good)\b\W*+|👍\W*+)++(?:\w++\W*+)?"
)
_COMPLETION = re.compile(r"(?i)\b(?:done|sent|fixed|attached|added|updated|merged|pushed)\b")
_INABILITY = re.compile(
    r"(?i)\b(?:I|we)\b.{0,12}\b(?:can['’]?t|cannot|won['’]t|unable|not (?:be )?able|no longer)\b"
)


class Status(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    RESOLVED = "resolved"
    ACCEPTED = "accepted"
    DECLINED = "declined"
    DONE = "done"
    CLOSED = "closed"
    UNKNOWN = "unknown"


# If several people reply to a request, the earliest of these outcomes is its status.
_OUTCOME_PRECEDENCE = (Status.DONE, Status.ACCEPTED, Status.ANSWERED, Status.DECLINED)


@dataclass(slots=True)
class TrackedItem:
    """A question, a commitment, or a request together with the commitment that took it up.

    `answers` has one sentence for each answering message. `outcome` is the sentence that decided
    `status`, and `commitment` the first sentence of the commitment that was merged in.
    """

    kind: str
    sentences: list[SentenceIndex]
    answers: list[SentenceIndex] = field(default_factory=list)
    resolutions: list[SentenceIndex] = field(default_factory=list)
    status: Status = Status.OPEN
    outcome: SentenceIndex | None = None
    commitment: SentenceIndex | None = None
    open_probability: float | None = None
    assignee: Name | None = None
    due_text: str | None = None
    due: str | None = None
    time: str | float | None = None
    text: str = ""

    @property
    def is_open(self) -> bool | None:
        if self.status is Status.UNKNOWN:
            return None
        return self.status in (Status.OPEN, Status.ACCEPTED)


def track_items(conversation: Conversation) -> list[TrackedItem]:
    """Return the items of a labelled conversation in order, each with its status."""
    items = list(_create_items(conversation))
    commitments = {
        index: item for item in items if item.kind == COMMITMENT for index in item.sentences
    }
    # Commitments come first, since a request takes its status from the one that accepts it.
    for item in items:
        if item.kind == COMMITMENT:
            _set_commitment_status(conversation, item)
    accepted_answer = _find_accepted_answer(conversation)
    for item in items:
        if item.kind == QUESTION:
            _set_question_status(item)
        elif item.kind == REQUEST:
            _set_request_status(conversation, item, commitments)
    merged = {item.commitment for item in items}
    items = [item for item in items if item.kind != COMMITMENT or item.sentences[0] not in merged]
    for item in items:
        _apply_source_state(conversation, item, accepted_answer)
    return items


def is_closed(conversation: Conversation) -> bool:
    return conversation.extra.get("state") in ("closed", "solved")


def is_incomplete(conversation: Conversation) -> bool:
    return conversation.extra.get("incomplete") is True


def find_parents(conversation: Conversation) -> Iterator[Message | None]:
    """Yield the message that each message's `reply_to` names, or None."""
    ids = MessageIds(conversation.messages)
    for index, message in enumerate(conversation.messages):
        parent_index = ids.find_index(message.reply_to, index)
        yield None if parent_index is None else conversation.messages[parent_index]


def get_fine_acts(sentence: Sentence) -> set[str]:
    """Return the canonical fine act of `sentence`, and its second act if it has one."""
    first_act = get_canonical_fine_act(sentence.act, sentence.fine_act)
    return {first_act, sentence.second_act or first_act}


def get_sentence_time(conversation: Conversation, index: SentenceIndex) -> str | float | None:
    """Return the time of the sentence's cue in a transcript, and otherwise of its message."""
    message = conversation.messages[index.message]
    cue_times = message.extra.get("cue_times")
    try:
        start = message.sentences[index.sentence].start
        count = bisect_right(cue_times, start, key=lambda cue: cue[0]) if cue_times else 0
        return cue_times[count - 1][1] if cue_times and count else message.time
    except TypeError, LookupError:  # The input has a field of its own with this name.
        return message.time


def _get_sentence(conversation: Conversation, index: SentenceIndex) -> Sentence:
    return conversation.messages[index.message].sentences[index.sentence]


def _create_items(conversation: Conversation) -> Iterator[TrackedItem]:
    messages = conversation.messages
    for group in group_items(conversation):
        head = group.sentences[0]
        if is_automatic(messages[head.message]):
            continue
        item = TrackedItem(
            group.kind,
            group.sentences,
            [index for index in group.answers if not is_automatic(messages[index.message])],
            group.resolutions,
            open_probability=_get_sentence(conversation, head).open_probability,
            time=get_sentence_time(conversation, head),
            text=build_item_text(conversation, group.sentences),
        )
        if item.kind == QUESTION:
            item.answers = [
                index for index in item.answers if not _is_deferral(conversation, index)
            ]
        else:
            for index in group.sentences:
                item.assignee = _get_sentence(conversation, index).assignee or item.assignee
                _update_due_date(conversation, item, index)
        if group.answers and not item.answers:
            item.open_probability = None  # It was computed from answers that do not count.
        yield item


def _update_due_date(conversation: Conversation, item: TrackedItem, index: SentenceIndex) -> None:
    """Replace the deadline of `item` by that of a later sentence, if it has one."""
    if due_text := _get_sentence(conversation, index).due_text:
        due = parse_due_date(due_text, parse_time(conversation.messages[index.message].time))
        item.due_text, item.due = due_text, due.isoformat() if due else None


def _iterate_answer(
    conversation: Conversation, answer: SentenceIndex
) -> Iterator[tuple[SentenceIndex, set[str]]]:
    """Yield the index and fine acts of an answer's sentences, up to the next answer."""
    sentences = conversation.messages[answer.message].sentences
    for offset, sentence in enumerate(
        sentences[answer.sentence : answer.sentence + _ANSWER_WINDOW]
    ):
        if offset and sentence.answers and sentence.answers != sentences[answer.sentence].answers:
            return
        yield SentenceIndex(answer.message, answer.sentence + offset), get_fine_acts(sentence)


def _is_deferral(conversation: Conversation, answer: SentenceIndex) -> bool:
    """Return whether a reply only promises to find the answer, or asks for clarification."""
    sentences = list(_iterate_answer(conversation, answer))
    for act, pattern in ((COMMITMENT, _HOLDING_REPLY), (QUESTION, _CLARIFICATION)):
        if all(act in acts or acts <= COURTESY_ACTS for _, acts in sentences) and any(
            act in acts and pattern.search(get_text(conversation, index))
            for index, acts in sentences
        ):
            return True
    return False


def _set_question_status(item: TrackedItem) -> None:
    if item.answers:
        item.status, item.outcome = Status.ANSWERED, item.answers[0]
    elif item.resolutions:
        item.status, item.outcome = Status.RESOLVED, item.resolutions[0]


def _set_commitment_status(conversation: Conversation, item: TrackedItem) -> None:
    item.assignee = conversation.messages[item.sentences[0].message].author
    item.status = Status.ACCEPTED
    if item.resolutions:
        item.outcome = item.resolutions[-1]
        is_dropped = _INABILITY.search(get_text(conversation, item.outcome))
        item.status = Status.RESOLVED if is_dropped else Status.DONE


def _set_request_status(
    conversation: Conversation, item: TrackedItem, commitments: dict[SentenceIndex, TrackedItem]
) -> None:
    # For each author who replied: the latest outcome, its sentence, and their latest commitment.
    outcomes: dict[Name | None, tuple[Status, SentenceIndex]] = {}
    promises: dict[Name | None, SentenceIndex] = {}
    for answer in item.answers:
        author = conversation.messages[answer.message].author
        status, index = _classify_reply(conversation, answer)
        if status is Status.ACCEPTED:
            promises[author] = index
        if status is not Status.ANSWERED or author not in outcomes:
            outcomes[author] = status, index
    for author, index in promises.items():
        promise = commitments.get(index)
        if promise and promise.outcome and promise.outcome >= outcomes[author][1]:
            status = Status.DONE if promise.status is Status.DONE else Status.DECLINED
            outcomes[author] = status, promise.outcome

    if outcomes:
        author = min(outcomes, key=lambda name: _OUTCOME_PRECEDENCE.index(outcomes[name][0]))
        item.status, item.outcome = outcomes[author]
        if item.status is Status.ACCEPTED:
            item.open_probability = None
        if author in promises:
            item.assignee = item.assignee if author is None else author
            _merge_commitment(conversation, item, promises[author], commitments)
    if item.resolutions and item.is_open:
        item.status, item.outcome = Status.RESOLVED, item.resolutions[0]
        item.open_probability = _get_sentence(conversation, item.sentences[0]).open_probability


def _merge_commitment(
    conversation: Conversation,
    request: TrackedItem,
    index: SentenceIndex,
    commitments: dict[SentenceIndex, TrackedItem],
) -> None:
    promise = commitments.get(index)
    for sentence_index in promise.sentences if promise else [index]:
        _update_due_date(conversation, request, sentence_index)
    if promise:
        request.commitment = promise.sentences[0]
        if request.status is Status.ACCEPTED:
            request.open_probability = promise.open_probability


def _classify_reply(
    conversation: Conversation, answer: SentenceIndex
) -> tuple[Status, SentenceIndex]:
    """Return what a reply does to a request, and the sentence that does it."""
    has_assent = False
    for index, acts in _iterate_answer(conversation, answer):
        text = get_text(conversation, index)
        if COMMITMENT in acts and not acts & {"suggestion", REQUEST}:
            return Status.ACCEPTED, index
        if "disagree" in acts or (not has_assent and _INABILITY.search(text)):
            return Status.DECLINED, index
        if "agree" in acts and _PROMISE.search(text):
            return Status.ACCEPTED, index
        if _ASSENT.fullmatch(text) and not _COMPLETION.search(text):
            has_assent = True
        elif acts & {"statement", "agree", NONE}:
            return Status.DONE, index
        elif not acts <= COURTESY_ACTS:
            break
    return Status.ACCEPTED if has_assent else Status.ANSWERED, answer


def _find_accepted_answer(conversation: Conversation) -> SentenceIndex | None:
    """Return the first sentence with content of the reply that the source marks as accepted."""
    for message_index, message in islice(enumerate(conversation.messages), 1, None):
        if message.extra.get("accepted") is True and message.sentences:
            indices = (
                index
                for index, sentence in enumerate(message.sentences)
                if not get_fine_acts(sentence) <= COURTESY_ACTS
            )
            return SentenceIndex(message_index, first(indices, 0))
    return None


def _apply_source_state(
    conversation: Conversation, item: TrackedItem, accepted_answer: SentenceIndex | None
) -> None:
    """Override the status and probability with what the source states."""
    messages = conversation.messages
    if accepted_answer and item.kind != COMMITMENT and item.sentences[0].message == 0:
        answer = first(
            (index for index in item.answers if index.message == accepted_answer.message),
            accepted_answer,
        )
        if messages[answer.message].author == messages[0].author is not None:
            item.status = Status.RESOLVED
        else:
            item.status, item.answers = Status.ANSWERED, sorted({*item.answers, answer})
        item.outcome, item.open_probability = answer, 0.0
    elif is_closed(conversation):
        item.open_probability = 0.0
        if item.is_open:
            item.status = Status.CLOSED
    elif is_incomplete(conversation) and item.is_open:
        item.status, item.open_probability = Status.UNKNOWN, None
