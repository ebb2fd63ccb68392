"""The `span._` attributes. They only read what is stored in the Doc's span groups."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.tokens import Span

from ..data.conversation import Message
from .act_store import find_stored_row
from .conversation_store import get_message_at
from .link_store import get_linked_spans, get_span_marks, get_spans_at


def _get_stored_value(span: Span, column: str) -> Any:
    match = find_stored_row(span.doc, span.start_char, span.label_)
    return match[0][column][match[1]] if match and column in match[0] else None


def _get_act_scores(span: Span) -> dict[str, float] | None:
    match = find_stored_row(span.doc, span.start_char, span.label_)
    if match is None or (scores := match[0]["scores"][match[1]]) is None:
        return None
    return dict(zip(match[0]["acts"], scores, strict=True))


def _get_message(span: Span) -> Message | None:
    return get_message_at(span.doc, span.start_char)


def _get_mark(span: Span, name: str) -> Any:
    return getattr(get_span_marks(span), name, None)


def _get_resolved_spans(span: Span) -> list[Span] | None:
    marks = get_span_marks(span)
    return None if marks is None else get_spans_at(span.doc, marks.resolves)


def _get_same_item(span: Span) -> Span | None:
    offset = _get_mark(span, "same_item")
    return None if offset is None else next(iter(get_spans_at(span.doc, [offset])), None)


_GETTERS: dict[str, Callable[[Span], Any]] = {
    "fine_act": partial(_get_stored_value, column="fine_acts"),
    "second_act": partial(_get_stored_value, column="second_acts"),
    "act_confidence": partial(_get_stored_value, column="confidences"),
    "act_scores": _get_act_scores,
    "message": _get_message,
    "answers": partial(get_linked_spans, order="by_answer"),
    "answered_by": partial(get_linked_spans, order="by_question"),
    "resolves": _get_resolved_spans,
    "same_item": _get_same_item,
    **{
        name: partial(_get_mark, name=name)
        for name in ("untracked", "assignee", "due_text", "open_probability")
    },
}


def register_extensions(*, warn: bool = False) -> None:
    """A name that another package has registered is registered with a prefix instead."""
    for name, getter in _GETTERS.items():
        if not Span.has_extension(name):
            Span.set_extension(name, getter=getter)
        existing = Span.get_extension(name)[2]
        module = getattr(getattr(existing, "func", existing), "__module__", None) or ""
        if not module.startswith("spacy_speechact."):
            Span.set_extension(f"speech_act_{name}", getter=getter, force=True)
            if warn:
                warnings.warn(
                    f"Another package has registered Span._.{name}, so spacy_speechact's "
                    f"attribute is Span._.speech_act_{name}.",
                    stacklevel=1,
                )
