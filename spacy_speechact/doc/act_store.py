"""Acts on a Doc: two span groups, with everything else in their `attrs` by character offset."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Span

from ..data.conversation import Sentence
from ..data.fields import replace_surrogates
from ..tagset import NONE, Label
from .anchored_spans import AnchoredSpans
from .conversation_store import (
    CONVERSATION_KEY,
    FORMAT_VERSION,
    get_group_attrs,
    has_stored_conversation,
    set_stored_conversation,
)
from .segmentation import SegmentedDoc

ACTS_KEY = "speech_acts"
_NONE_SUFFIX = "_none"
NONE_KEY = ACTS_KEY + _NONE_SUFFIX

# Version 1 has no "second_acts".
_COLUMNS = ("starts", "ends", "labels", "fine_acts", "second_acts", "confidences", "scores")


class ActTable(NamedTuple):
    """A Doc's labelled sentences in order, as columns. Offsets are the Doc's characters."""

    starts: Sequence[int]
    ends: Sequence[int]
    acts: Sequence[str | None]
    fine_acts: Sequence[str | None]
    second_acts: Sequence[str | None]
    confidences: Sequence[float | None]
    scores: Sequence[Sequence[float] | None]
    score_names: Sequence[str]

    @property
    def score_array(self) -> np.ndarray:
        """`(sentences, len(score_names))`, with zeros where a sentence has no scores."""
        zeros = (0.0,) * len(self.score_names)
        rows = [row or zeros for row in self.scores]
        return np.array(rows, dtype=np.float32).reshape(len(rows), len(zeros))


def set_acts(
    segmented: SegmentedDoc,
    labels: Sequence[Label | None],
    confidences: Sequence[float | None] | None = None,
    scores: Sequence[Sequence[float] | None] | None = None,
    acts: Sequence[str] = (),
    *,
    second_acts: Sequence[str | None] | None = None,
    spans_key: str = ACTS_KEY,
) -> None:
    """Write one label for each sentence to its Doc. `scores` has a column for each of `acts`."""
    doc = segmented.doc
    if not has_stored_conversation(doc):
        set_stored_conversation(doc, segmented.stored, from_string=True)
    attrs = get_group_attrs(doc, CONVERSATION_KEY)
    earlier_keys = [key for key in attrs.get("spans_keys", ()) if key != spans_key]
    attrs["spans_keys"] = [spans_key, *earlier_keys]
    missing = [None] * len(labels)
    # Index 0 is for speech and 1 for `none`.
    spans: tuple[list[Span], list[Span]] = [], []
    rows: tuple[list[Any], list[Any]] = [], []
    for start, end, label, second_act, confidence, score in zip(
        segmented.starts,
        segmented.ends,
        labels,
        second_acts or missing,
        confidences or missing,
        scores or missing,
        strict=True,
    ):
        if label is None:
            continue
        act, fine_act = label
        name = act or NONE
        spans[not act].append(span := Span(doc, start, end, name))
        second_act = second_act and replace_surrogates(second_act)
        row = span.start_char, span.end_char, name, fine_act, second_act, confidence, score
        rows[not act].append(row)
    for key, group_spans, group_rows in zip(_get_group_keys(spans_key), spans, rows, strict=True):
        columns = zip(*group_rows, strict=True) if group_rows else [()] * len(_COLUMNS)
        attrs = dict(zip(_COLUMNS, columns, strict=True), version=FORMAT_VERSION, acts=acts)
        doc.spans.data[key] = group = AnchoredSpans(doc, name=key, attrs=attrs, spans=group_spans)
        group.token_starts, group.matches_attrs = segmented.token_starts, True


def get_spans_keys(doc: Doc) -> Sequence[str]:
    """Return the `spans_key` of each component that labelled the Doc, the latest first."""
    return get_group_attrs(doc, CONVERSATION_KEY).get("spans_keys") or (ACTS_KEY,)


def has_acts(doc: Doc) -> bool:
    return get_spans_keys(doc)[0] in doc.spans.data


def get_act_table(doc: Doc, spans_key: str | None = None) -> ActTable:
    """Return the acts under `spans_key`, by default those of the latest component."""
    acts_key, none_key = _get_group_keys(spans_key or get_spans_keys(doc)[0])
    rows = _read_rows(doc, acts_key)
    rows += [
        (start, end, None, NONE, *rest) for start, end, _, _, *rest in _read_rows(doc, none_key)
    ]
    rows.sort(key=lambda row: row[0])
    columns: Any = zip(*rows, strict=True) if rows else [()] * len(_COLUMNS)
    return ActTable._make([*columns, get_group_attrs(doc, acts_key).get("acts", ())])


def get_sentences(doc: Doc, spans_key: str | None = None) -> list[Sentence]:
    """Return the labelled sentences in order, in the Doc's character offsets."""
    return [
        Sentence(start, end, act, fine_act, confidence, [], {}, second_act)
        for start, end, act, fine_act, second_act, confidence in zip(
            *get_act_table(doc, spans_key)[:6], strict=True
        )
    ]


def find_stored_row(doc: Doc, offset: int, label: str = "") -> tuple[dict[str, Any], int] | None:
    """Return the `attrs` and the row in them of the sentence that contains a character offset.

    If `label` is an act, the row must have it: a relabelled span has no stored values.
    """
    is_act, rows = False, []
    for spans_key in get_spans_keys(doc):
        for key in _get_group_keys(spans_key):
            attrs = get_group_attrs(doc, key)
            is_act = is_act or label == NONE or label in attrs.get("acts", ())
            if (row := _find_row(attrs, offset)) is not None:
                if attrs["labels"][row] == label:
                    return attrs, row
                rows.append((attrs, row))
    return rows[0] if rows and not is_act else None


def get_sentence_at(doc: Doc, offset: int) -> Span | None:
    if (match := find_stored_row(doc, offset)) is None:
        return None
    start, end, label = (match[0][column][match[1]] for column in _COLUMNS[:3])
    return doc.char_span(start, end, label, alignment_mode="expand")


def _get_group_keys(spans_key: str) -> tuple[str, str]:
    return spans_key, spans_key + _NONE_SUFFIX


def _find_row(attrs: dict[str, Any], offset: int) -> int | None:
    row = bisect_right(attrs.get("starts", ()), offset) - 1
    return row if row >= 0 and offset < attrs["ends"][row] else None


def _read_rows(doc: Doc, key: str) -> list[tuple[Any, ...]]:
    """Return the values of _COLUMNS for each span. A user's edits take precedence over `attrs`."""
    attrs, group = get_group_attrs(doc, key), doc.spans.data.get(key, ())
    missing = [None] * len(attrs.get("starts", ()))
    stored = list(zip(*[attrs.get(column, missing) for column in _COLUMNS], strict=True))
    if getattr(group, "matches_attrs", False):
        return stored
    rows = []
    for span in group:
        row, label = _find_row(attrs, span.start_char), span.label_
        values = stored[row][3:] if row is not None and stored[row][2] == label else (None,) * 4
        rows.append((span.start_char, span.end_char, label, *values))
    return rows
