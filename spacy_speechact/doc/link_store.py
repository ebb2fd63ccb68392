"""Item marks on a Doc, by character offset, in the `attrs` of an empty span group."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from spacy.tokens import Doc, Span, SpanGroup

from ..data.fields import replace_surrogates
from ..data.links import SentenceIndex, resolve_sentence_links
from .act_store import get_sentence_at
from .conversation_store import FORMAT_VERSION, StoredConversation, get_group_attrs

LINKS_KEY = "speech_act_links"


@dataclass(slots=True)
class Marks:
    """A sentence's item marks. A link is the offset in the Doc at which its target starts."""

    answers: list[int] = field(default_factory=list)
    resolves: list[int] = field(default_factory=list)
    same_item: int | None = None
    untracked: bool = False
    assignee: str | None = None
    due_text: str | None = None
    open_probability: float | None = None


def set_marks(doc: Doc, marks: Mapping[int, Marks]) -> None:
    """Replace the Doc's marks. The keys are the offsets at which sentences start.

    Answer links are stored twice, sorted by each end, so that either end can be bisected.
    """
    by_answer, rows = [], []
    for offset, mark in sorted(marks.items()):
        by_answer += [(offset, question) for question in sorted(set(mark.answers))]
        assignee = mark.assignee and replace_surrogates(mark.assignee)
        due_text = mark.due_text and replace_surrogates(mark.due_text)
        links = tuple(mark.resolves), mark.same_item
        rows.append((offset, *links, mark.untracked, assignee, due_text, mark.open_probability))
    attrs = {
        "version": FORMAT_VERSION,
        "by_answer": by_answer,
        "by_question": sorted([(question, answer) for answer, question in by_answer]),
        "marks": rows,  # Version 1 has none.
    }
    doc.spans.data[LINKS_KEY] = SpanGroup(doc, name=LINKS_KEY, attrs=attrs)


def get_marks(doc: Doc) -> dict[int, Marks]:
    attrs = get_group_attrs(doc, LINKS_KEY)
    marks = {row[0]: _decode_marks(row) for row in attrs.get("marks", ())}
    for answer, question in attrs.get("by_answer", ()):
        marks.setdefault(answer, Marks()).answers.append(question)
    return marks


def _decode_marks(row: Sequence[Any]) -> Marks:
    return Marks([], list(row[1]), *row[2:])


def has_links(doc: Doc) -> bool:
    """Return whether a linker has processed the Doc."""
    return bool(get_group_attrs(doc, LINKS_KEY))


def get_provided_marks(stored: StoredConversation) -> dict[int, Marks]:
    """Return the marks that the conversation provides."""
    messages = stored.conversation.messages
    if not any(message.sentences for message in messages):
        return {}

    def get_offset(index: SentenceIndex) -> int:
        message = messages[index.message]
        sentence = message.sentences[index.sentence]
        # A span excludes the leading whitespace of a provided sentence.
        stripped = message.text[sentence.start : sentence.end].lstrip()
        return stored.starts[index.message] + sentence.end - (len(stripped) or 1)

    return {
        get_offset(source): Marks(
            list(map(get_offset, answers)),
            list(map(get_offset, resolves)),
            get_offset(same_item) if same_item else None,
            sentence.untracked,
            sentence.assignee,
            sentence.due_text,
            sentence.open_probability,
        )
        for source, sentence, answers, resolves, same_item in resolve_sentence_links(
            stored.conversation
        )
        if sentence.has_marks
    }


def get_span_marks(span: Span) -> Marks | None:
    """Return the marks, except `answers`, of the sentence in which a span starts."""
    if (rows := _find_rows(span, "marks")) is None:
        return None
    return _decode_marks(rows[0]) if rows else Marks()


def get_linked_spans(span: Span, order: str) -> list[Span] | None:
    """Return the other ends of the answer links of the sentence in which a span starts."""
    rows = _find_rows(span, order)
    return None if rows is None else get_spans_at(span.doc, [offset for _, offset in rows])


def get_spans_at(doc: Doc, offsets: Iterable[int]) -> list[Span]:
    return [span for offset in offsets if (span := get_sentence_at(doc, offset)) is not None]


def _find_rows(span: Span, column: str) -> Sequence[Any] | None:
    """Return the rows whose first value is in the span's sentence, or None without a linker."""
    if not (attrs := get_group_attrs(span.doc, LINKS_KEY)):
        return None
    if (sentence := get_sentence_at(span.doc, span.start_char)) is None:
        return []
    rows = attrs.get(column, ())
    first = bisect_left(rows, sentence.start_char, key=itemgetter(0))
    return rows[first : bisect_left(rows, sentence.end_char, key=itemgetter(0))]
