"""Convert a labelled conversation to the JSON that the page's scripts read.

Text is split into segments here, since JavaScript indexes strings by UTF-16 code unit. Keys whose
value is None are omitted.
"""

from hashlib import sha256
from typing import Any

from ...data.conversation import Conversation, Message, Name
from ...data.links import SentenceIndex
from ...data.timestamps import parse_time
from ...io.escaping import replace_controls
from ...text import quotations
from ..tracking import TrackedItem, get_sentence_time, is_incomplete, track_items
from ..waiting import Wait, find_waits

PageObject = dict[str, Any]


def build_page_data(conversation: Conversation) -> PageObject:
    items = track_items(conversation)
    return _drop_nulls(
        key=None if conversation.id is None else _hash_id(conversation.id),
        id=None if conversation.title else _format_text(conversation.id),
        title=_format_text(conversation.title),
        url=_format_text(conversation.extra.get("url")),
        state="incomplete"
        if is_incomplete(conversation)
        else _format_text(conversation.extra.get("state")),
        messages=[_build_message(message) for message in conversation.messages],
        items=[_build_item(conversation, item) for item in items],
        waits=[_build_wait(conversation, wait) for wait in find_waits(conversation, items)],
    )


def _hash_id(id: Name) -> str:
    """Return the key for URLs. The id itself can be a file's path, which must not be shared."""
    return sha256(str(id).encode(errors="replace")).hexdigest()[:10]


def _drop_nulls(**fields: Any) -> PageObject:
    return {key: value for key, value in fields.items() if value is not None}


def _format_text(value: object) -> str | None:
    return None if value is None else replace_controls(str(value))


def _build_time(time: str | float | None) -> int | str | None:
    """Return epoch milliseconds, or the text of a time that is no date, such as a cue's."""
    timestamp = parse_time(time)
    return round(timestamp.timestamp() * 1000) if timestamp else _format_text(time)


def _build_entry(
    conversation: Conversation, index: SentenceIndex, source: TrackedItem | Wait
) -> PageObject:
    """Return the fields that items and waits share."""
    return _drop_nulls(
        sentence=index,
        time=_build_time(get_sentence_time(conversation, index)),
        text=replace_controls(source.text),
        probability=source.open_probability and round(source.open_probability, 2),
    )


def _build_item(conversation: Conversation, item: TrackedItem) -> PageObject:
    return _build_entry(conversation, item.sentences[0], item) | _drop_nulls(
        kind=item.kind,
        status=item.status.value,
        replies=sorted({*item.answers, *item.resolutions, *filter(None, [item.outcome])}),
        answer=item.answers[0] if item.answers else None,
        outcome=item.outcome,
        assignee=_format_text(item.assignee),
        dueText=_format_text(item.due_text),
        due=item.due,
    )


def _build_wait(conversation: Conversation, wait: Wait) -> PageObject:
    return _build_entry(conversation, wait.sentence, wait) | _drop_nulls(
        kind=wait.reason, assignee=_format_text(wait.waiting_on)
    )


def _build_message(message: Message) -> PageObject:
    segments: list[PageObject] = []
    offset = 0
    for sentence in message.sentences:
        segments += _split_gap(message.text[offset : sentence.start])
        segments.append(
            _drop_nulls(
                text=replace_controls(message.text[sentence.start : sentence.end]),
                act=sentence.act,
                fineAct=sentence.fine_act,
            )
        )
        offset = sentence.end
    return _drop_nulls(
        author=_format_text(message.author),
        time=_build_time(message.time),
        url=_format_text(message.extra.get("url")),
        segments=segments + _split_gap(message.text[offset:].rstrip()),
    )


def _split_gap(text: str) -> list[PageObject]:
    """Return the segments of text between two sentences. Each has a `gap` key."""
    if not text.strip():
        return [{"text": replace_controls(text), "gap": "space"}] if text else []
    # Attributions, headers and code between two quotations collapse with them.
    spans = quotations(text)
    start, end = (spans[0][0], spans[-1][1]) if spans else (0, 0)
    fragments = [(text[:start], "other"), (text[start:end], "quoted"), (text[end:], "other")]
    return [
        {"text": replace_controls(fragment.strip("\r\n")), "gap": kind}
        for fragment, kind in fragments
        if fragment.strip()
    ]
