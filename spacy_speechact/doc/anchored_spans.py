"""A span group that stays correct when its Doc is retokenised."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import wraps
from struct import Struct
from typing import Any, Self

import srsly
from spacy.attrs import IDX
from spacy.tokens import Doc, Span, SpanGroup
from spacy.tokens._dict_proxies import SpanGroups

# id, kb_id, label, start, end, start_char, end_char: a span as `SpanGroup.to_bytes` writes it.
_RECORD = Struct(">QQQllll")


class AnchoredSpans(SpanGroup):
    """spaCy does not update a group's token offsets after a merge or a split.

    This group recomputes them from each span's character offsets when it is read.
    `matches_attrs` is true while the spans are known to be the rows of `attrs`.
    """

    matches_attrs = False
    token_starts: list[int] | None = None

    def _set_records(self, records: Iterable[tuple[int, ...]]) -> None:
        attrs, spans = self.attrs, [_RECORD.pack(*record) for record in records]
        super().from_bytes(srsly.msgpack_dumps({"name": self.name, "attrs": {}, "spans": spans}))
        self.attrs = attrs

    def _get_records(self) -> list[Any]:
        # Creating a Span fails if its stale token offsets exceed the Doc's length.
        return list(map(_RECORD.unpack, srsly.msgpack_loads(super().to_bytes())["spans"]))

    def _realign_spans(self) -> None:
        doc = self.doc
        token_starts = doc.to_array(IDX).tolist()
        if token_starts == self.token_starts:
            return
        records = []
        for span_id, kb_id, label, _, _, start_char, end_char in self._get_records():
            # A token belongs to the span in which it starts.
            start, end = bisect_left(token_starts, start_char), bisect_left(token_starts, end_char)
            if start < end:
                end_char = token_starts[end - 1] + len(doc[end - 1])
                records.append((span_id, kb_id, label, start, end, token_starts[start], end_char))
        self._set_records(records)
        self.token_starts, self.matches_attrs = token_starts, False

    def __getitem__(self, index: int) -> Span:
        doc = self.doc
        if self.token_starts is not None and len(doc) == len(self.token_starts):
            span = super().__getitem__(index)
            last = doc[span.end - 1]
            if (doc[span.start].idx, last.idx + len(last)) == (span.start_char, span.end_char):
                return span
        self._realign_spans()
        return super().__getitem__(index)

    def __iter__(self) -> Iterator[Span]:
        self._realign_spans()
        return map(super().__getitem__, range(len(self)))

    def __setitem__(self, index: int, span: Span) -> None:
        self.matches_attrs = False
        super().__setitem__(index, span)  # type: ignore[misc]

    def __delitem__(self, index: int) -> None:
        # spaCy's implementation deletes the span before `index`, or corrupts memory for 0.
        records = self._get_records()
        del records[index]
        self._set_records(records)
        self.matches_attrs = False

    def append(self, span: Span) -> None:
        self.matches_attrs = False
        super().append(span)

    def _concat(self, other: Any, *, inplace: bool = False) -> SpanGroup:
        """`extend`, `+=` and `+` call this."""
        if isinstance(other, AnchoredSpans):
            other._realign_spans()
        self.matches_attrs = False
        return super()._concat(other, inplace=inplace)  # type: ignore[misc]

    def to_bytes(self) -> bytes:
        self._realign_spans()
        return super().to_bytes()

    def from_bytes(self, bytes_data: bytes) -> Self:
        self.token_starts, self.matches_attrs = None, False
        super().from_bytes(bytes_data)
        return self

    def copy(self, doc: Doc | None = None) -> SpanGroup:
        return _anchor_group(super().copy(doc))


def _anchor_group(group: SpanGroup) -> AnchoredSpans:
    anchored = AnchoredSpans(group.doc, name=group.name)
    # `extend` would copy the attrs deeply.
    attrs, group.attrs = group.attrs, {}
    anchored.extend(group)
    anchored.attrs, anchored.token_starts = attrs, group.doc.to_array(IDX).tolist()
    return anchored


def anchor_groups_on_load() -> None:
    """Make spaCy restore act groups as AnchoredSpans. Other groups are not affected.

    spaCy has no hook for deserialising or retokenising, so this wraps `SpanGroups.from_bytes`.
    """
    load_groups = SpanGroups.from_bytes

    @wraps(load_groups)
    def from_bytes(self: SpanGroups, bytes_data: bytes) -> SpanGroups:
        for key, group in load_groups(self, bytes_data).data.items():
            if group.attrs.keys() >= {"version", "fine_acts", "confidences"}:
                self.data[key] = _anchor_group(group)
        return self

    SpanGroups.from_bytes = from_bytes  # type: ignore[method-assign]
