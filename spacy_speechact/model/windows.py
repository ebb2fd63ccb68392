"""Model input: windows of sentences, in batches of bounded size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from more_itertools import constrained_batches
from spacy.tokens import Span

from ..doc import SegmentedDoc
from ..nn.conversation_tagger import Supervision

WINDOW_SENTENCES = 128
WINDOW_MARGIN = 8
# Longer sentences are truncated in the middle, since their ends carry most evidence of the act.
HEAD_TOKENS, TAIL_TOKENS = 48, 16
SENTENCE_TOKENS = HEAD_TOKENS + TAIL_TOKENS


class Window(NamedTuple):
    """Consecutive sentences of one conversation. Those outside `keep` are only context."""

    segments: SegmentedDoc
    start: int
    stop: int
    keep: slice

    @property
    def token_count(self) -> int:
        extent = self.segments.ends[self.stop - 1] - self.segments.starts[self.start]
        return min(extent, (self.stop - self.start) * SENTENCE_TOKENS)


@dataclass
class Batch:
    """The input of a sentence encoder, which returns a row for each sentence of each window."""

    windows: list[Window]
    supervision: Supervision | None = None

    @cached_property
    def lengths(self) -> np.ndarray:
        """`(windows,)`, in sentences."""
        return np.array([window.stop - window.start for window in self.windows])

    @property
    def dropout(self) -> float:
        return self.supervision.dropout if self.supervision else 0.0

    def iter_spans(self) -> Iterator[Span]:
        for segments, start, stop, _ in self.windows:
            for index in range(start, stop):
                yield segments.doc[segments.starts[index] : segments.ends[index]]


def make_windows(segments: SegmentedDoc, margin: int = WINDOW_MARGIN) -> Iterator[Window]:
    """Cover a conversation with windows whose kept parts hold each sentence once."""
    covered_count = 0
    while covered_count < len(segments):
        start = max(covered_count - margin, 0)
        stop = min(start + WINDOW_SENTENCES, len(segments))
        keep_stop = stop if stop == len(segments) else stop - margin
        yield Window(segments, start, stop, slice(covered_count - start, keep_stop - start))
        covered_count = keep_stop


def make_batches(windows: Iterable[Window], max_tokens: int) -> Iterator[Batch]:
    batches = constrained_batches(
        windows, max_tokens, get_len=attrgetter("token_count"), strict=False
    )
    return (Batch(list(batch)) for batch in batches)
