"""The correction sheet: the least confident sentences, to be corrected in a spreadsheet."""

from collections.abc import Iterable
from operator import itemgetter

from ..data.conversation import Conversation
from ..data.records import Record
from ..tagset import NONE

CORRECTION_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("act", "fine_act", "checked", "text", "before", "after"), str),
    "previous_message": str,
    "predicted": str,
    "confidence": float,
    **dict.fromkeys(("conversation", "title", "message", "author"), str),
}

_CONTEXT_SENTENCES = 2
_get_confidence = itemgetter("confidence")


def make_correction_records(conversation: Conversation) -> list[Record]:
    """Return a record for each predicted sentence of `conversation`, with its context."""
    records = []
    previous_message = ""
    for message in conversation.messages:
        texts = [" ".join(message.text[s.start : s.end].split()) for s in message.sentences]
        records += [
            {
                "act": sentence.act or NONE,
                "fine_act": sentence.fine_act,
                "checked": None,
                "text": texts[index],
                "before": " ".join(texts[max(index - _CONTEXT_SENTENCES, 0) : index]),
                "after": " ".join(texts[index + 1 : index + 1 + _CONTEXT_SENTENCES]),
                "previous_message": previous_message,
                "predicted": sentence.fine_act or sentence.act,
                "confidence": sentence.confidence,
                "conversation": conversation.id,
                "title": conversation.title,
                "message": message.id,
                "author": message.author,
            }
            for index, sentence in enumerate(message.sentences)
            if sentence.confidence is not None
        ]
        previous_message = " ".join(texts[-_CONTEXT_SENTENCES:])
    return records


def select_least_confident(records: Iterable[Record], count: int) -> list[Record]:
    """Return the `count` least confident `records` with distinct texts, in O(`count`) memory."""
    selected: dict[str, Record] = {}
    for record in records:
        key = record["text"].lower()
        selected[key] = min(selected.get(key, record), record, key=_get_confidence)
        if len(selected) > 2 * count:
            selected = dict(sorted(selected.items(), key=lambda i: i[1]["confidence"])[:count])
    return sorted(selected.values(), key=_get_confidence)[:count]
