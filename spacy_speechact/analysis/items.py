"""Questions and action items as flat records, one for each item."""

from collections.abc import Sequence
from datetime import date
from itertools import accumulate

lazy from spacy.language import Language

from ..data.conversation import Conversation, Message, Name
from ..data.links import COMMITMENT, QUESTION, REQUEST, SentenceIndex, get_canonical_fine_act
from ..data.records import SENTENCE_COLUMNS, Record, sentence_records
from ..tagset import FINE_ACTS
from .filters import NO_FILTER, ItemFilter, parse_since
from .tracking import Status, TrackedItem, get_sentence_time, track_items
lazy from ..inference.sources import Source, load_labelled_conversations

ACTIONS = (REQUEST, COMMITMENT)

_ANSWER_FIELDS = ("message", "author", "time", "text", "fine_act")
ITEM_COLUMNS: dict[str, type] = {
    **SENTENCE_COLUMNS,
    "open": bool,
    "answers": int,
    **{f"answer_{field}": str for field in _ANSWER_FIELDS},
    "status": str,
    "open_probability": float,
    "item_text": str,
    "assignee": str,
    "due_text": str,
    "due": str,
    "url": str,
}
# Input fields that are not copied to a record, because `url` and `time` hold their values.
_CONSUMED_FIELDS = ("url", "cue_times")


def find_questions(
    source: Source,
    nlp: Language | None = None,
    *,
    only_open: bool = False,
    author: Name | None = None,
    assignee: Name | None = None,
    since: str | date | None = None,
    min_probability: float | None = None,
) -> list[Record]:
    """Return a record for each question, with its status and first answer.

    source: files or directories, or one or many Conversations, their dictionaries or Docs.
    nlp: the pipeline for unlabelled input; by default the bundled one.
    only_open: keep the items that somebody still waits for.
    author, assignee: keep the items whose name in that column has all of these words.
    since: keep the items written at or after this date or time.
    min_probability: keep the items whose `open_probability` is at least this.
    """
    item_filter = ItemFilter(author, assignee, parse_since(since), min_probability)
    return _find_items(source, nlp, (QUESTION,), only_open, item_filter)


def find_actions(
    source: Source,
    nlp: Language | None = None,
    *,
    only_open: bool = False,
    author: Name | None = None,
    assignee: Name | None = None,
    since: str | date | None = None,
    min_probability: float | None = None,
) -> list[Record]:
    """Return a record for each request, and each commitment that does not take up a request.

    The parameters are those of `find_questions`.
    """
    item_filter = ItemFilter(author, assignee, parse_since(since), min_probability)
    return _find_items(source, nlp, ACTIONS, only_open, item_filter)


def _find_items(
    source: Source,
    nlp: Language | None,
    kinds: Sequence[str],
    only_open: bool,
    item_filter: ItemFilter,
) -> list[Record]:
    return [
        record
        for conversation in load_labelled_conversations(source, nlp, kinds)
        for record in build_item_records(conversation, kinds, only_open, item_filter)
    ]


def build_item_records(
    conversation: Conversation,
    kinds: Sequence[str],
    only_open: bool = False,
    item_filter: ItemFilter = NO_FILTER,
) -> list[Record]:
    """Return the records of a labelled conversation's items whose kind is in `kinds`."""
    messages = conversation.messages
    items = [
        item
        for item in track_items(conversation)
        if item.kind in kinds
        and (item.is_open or not only_open)
        and item_filter.accepts(
            messages[item.sentences[0].message].author,
            item.assignee,
            item.time,
            bool(item.is_open) if item.open_probability is None else item.open_probability,
        )
    ]
    if not items:
        return []
    sentences = sentence_records(conversation)
    offsets = [0, *accumulate(len(message.sentences) for message in messages)]

    def get_record(index: SentenceIndex) -> Record:
        record = sentences[offsets[index.message] + index.sentence]
        return record | {"time": get_sentence_time(conversation, index)}

    records = []
    for item in items:
        answer = item.answers[0] if item.answers else None
        if item.status is Status.ACCEPTED:
            answer = item.outcome
        url = get_url(conversation, messages[item.sentences[0].message])
        records.append(
            _build_record(
                item, get_record(item.sentences[0]), get_record(answer) if answer else {}, url
            )
        )
    return records


def get_url(conversation: Conversation, message: Message) -> str | None:
    url = message.extra.get("url") or conversation.extra.get("url")
    return url if isinstance(url, str) else None


def _build_record(item: TrackedItem, sentence: Record, answer: Record, url: str | None) -> Record:
    record = {name: sentence[name] for name in SENTENCE_COLUMNS}
    if get_canonical_fine_act(record["act"], record["fine_act"]) != item.kind:
        # The item is the sentence's second act.
        record |= {"act": FINE_ACTS[item.kind].act, "fine_act": item.kind}
    record |= {
        "fine_act": record["fine_act"] or item.kind,
        "open": item.is_open,
        "answers": len(item.answers),
        **{f"answer_{field}": answer.get(field) for field in _ANSWER_FIELDS},
        "status": item.status.value,
        "open_probability": item.open_probability,
        "item_text": item.text,
        "assignee": item.assignee,
        "due_text": item.due_text,
        "due": item.due,
        "url": url,
    }
    for name, value in sentence.items():
        if name not in SENTENCE_COLUMNS and name not in _CONSUMED_FIELDS:
            record[f"input_{name}" if name in ITEM_COLUMNS else name] = value
    return record
