"""Sentence segmentation of a Doc, shared by training and prediction."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from spacy.attrs import IDX, ORTH, SENT_START
from spacy.tokens import Doc

from .. import text as rules
from ..data.conversation import Message, Sentence
from .anchored_spans import AnchoredSpans
from .boundaries import remove_added_flags, set_flags
from .conversation_store import StoredConversation, get_stored_conversation

# Splitting a token is linear in the Doc's length. This bounds splits times tokens.
_MAX_SPLIT_COST = 2_000_000


@dataclass(slots=True)
class SegmentedDoc:
    """A Doc's sentences in order, as parallel lists.

    `orths` and `token_starts` have each token's hash and character offset.
    `starts` and `ends` are token offsets. `message_indices` index the stored messages.
    `provided` has the input's Sentence wherever that fixed the boundaries, and `texts`
    each sentence's text.
    """

    doc: Doc
    stored: StoredConversation
    orths: np.ndarray
    token_starts: list[int]
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    message_indices: list[int] = field(default_factory=list)
    provided: list[Sentence | None] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.starts)

    def starts_message(self, index: int) -> bool:
        """Return whether sentence `index` is the first of its message."""
        return index == 0 or self.message_indices[index - 1] != self.message_indices[index]


def segment_doc(
    doc: Doc, gold: Sequence[Sentence] = (), *, split_tokens: bool = False
) -> SegmentedDoc:
    """Split each message's author text into sentences, never across a message.

    Provided sentences are kept. Around them a parser's or senter's boundaries are used if the
    Doc has them, and our rules otherwise. `gold` sentences, in the Doc's character offsets,
    replace the provided ones that they overlap. A token belongs to the sentence in which it
    starts, but with `split_tokens` one such as "sent.when" is split in the Doc.
    """
    stored = get_stored_conversation(doc)
    array = doc.to_array([ORTH, IDX, SENT_START]).view(np.int64)
    orths, offsets, flags = array[:, 0], array[:, 1], array[:, 2]
    token_starts = offsets.tolist()
    boundaries, use_rules = [], True
    if np.count_nonzero(flags[1:]):
        flags = remove_added_flags(doc, offsets, flags)
        boundaries, use_rules = offsets[flags == 1].tolist(), bool(flags.min() >= 0)
    segmented = SegmentedDoc(doc, stored, orths, token_starts)
    messages = _insert_gold(stored, gold) if gold else stored.conversation.messages
    inner_starts = []
    for index, (message, base) in enumerate(zip(messages, stored.starts, strict=True)):
        text = message.text
        low, high = bisect_right(boundaries, base), bisect_left(boundaries, base + len(text))
        sentences: Iterable[tuple[int, int, Sentence | None]]
        if use_rules and low >= high and not message.sentences:
            sentences = [
                (start, end, None)
                for passage in rules.own_words(text)
                for start, end in rules.split_sentences(text, *passage)
            ]
        else:
            sentences = _split_message(message, [b - base for b in boundaries[low:high]], use_rules)
        for start, end, provided in sentences:
            first = bisect_left(token_starts, base + start)
            stop = bisect_left(token_starts, base + end, first)
            if first == len(token_starts) or token_starts[first] != base + start:
                inner_starts.append(base + start)
            if first < stop:
                segmented.starts.append(first)
                segmented.ends.append(stop)
                segmented.message_indices.append(index)
                segmented.provided.append(provided)
                segmented.texts.append(text[start:end])
    if split_tokens and use_rules and inner_starts and _is_retokenizable(doc):
        _split_tokens(doc, token_starts, inner_starts)
        return segment_doc(doc, gold)
    return segmented


def _is_retokenizable(doc: Doc) -> bool:
    """Return whether the Doc has no data by token offset that retokenising would invalidate."""
    groups = (group for group in doc.spans.values() if not isinstance(group, AnchoredSpans))
    return not (doc.user_data or doc.tensor.size or any(map(len, groups)))


def _split_tokens(doc: Doc, token_starts: list[int], offsets: list[int]) -> None:
    """Split the tokens that contain `offsets`, around the punctuation before each."""
    splits: dict[int, set[int]] = {}
    for offset in offsets[: max(_MAX_SPLIT_COST // len(doc), 1)]:
        token = doc[bisect_right(token_starts, offset) - 1]
        if 0 < (inner := offset - token.idx) < len(token):
            splits.setdefault(token.i, set()).update((inner, len(token.text[:inner].rstrip(".?!"))))
    old_flags = doc.to_array(SENT_START).view(np.int64)
    with doc.retokenize() as retokenizer:
        for index, cuts in splits.items():
            token = doc[index]
            words = [token.text[a:b] for a, b in pairwise(sorted({0, len(token), *cuts}))]
            retokenizer.split(token, words, [(token, i) for i in range(len(words))])
    flags = np.zeros(len(doc), dtype=np.int64)
    flags[np.searchsorted(doc.to_array(IDX).view(np.int64), token_starts)] = old_flags
    set_flags(doc, flags)


def _split_message(
    message: Message, boundaries: list[int], use_rules: bool
) -> Iterator[tuple[int, int, Sentence | None]]:
    text = message.text
    passages: list[tuple[int, int]] | None = None
    position = 0
    for provided in [*message.sentences, None]:
        gap_end = provided.start if provided else len(text)
        if position < gap_end and not text[position:gap_end].isspace():
            passages = rules.own_words(text) if passages is None else passages
            for start, end in _intersect_passages(passages, boundaries, position, gap_end):
                sentences = (
                    rules.split_sentences(text, start, end)
                    if use_rules
                    else [_trim_whitespace(text, start, end)]
                )
                for sentence in sentences:
                    yield *sentence, None
        if provided:
            yield *_trim_whitespace(text, provided.start, provided.end), provided
            position = provided.end


def _intersect_passages(
    passages: list[tuple[int, int]], boundaries: list[int], low: int, high: int
) -> Iterator[tuple[int, int]]:
    """Yield the parts of the passages between `low` and `high`, split at `boundaries`."""
    for index in range(max(bisect_left(passages, (low, 0)) - 1, 0), len(passages)):
        start, end = max(passages[index][0], low), min(passages[index][1], high)
        if start >= high:
            return
        if start < end:
            inside = boundaries[bisect_right(boundaries, start) : bisect_left(boundaries, end)]
            yield from pairwise([start, *inside, end])


def _trim_whitespace(text: str, start: int, end: int) -> tuple[int, int]:
    stripped = text[start:end].lstrip()
    start = end - len(stripped)
    return start, start + len(stripped.rstrip())


def _insert_gold(stored: StoredConversation, gold: Sequence[Sentence]) -> list[Message]:
    gold_starts = [sentence.start for sentence in gold]
    messages = []
    for message, base in zip(stored.conversation.messages, stored.starts, strict=True):
        length = len(message.text)
        inserted = [
            Sentence(
                other.start - base,
                min(other.end - base, length),
                other.act,
                other.fine_act,
                second_act=other.second_act,
            )
            for other in gold[
                bisect_left(gold_starts, base) : bisect_left(gold_starts, base + length)
            ]
        ]
        others = [other for other in message.sentences if not _has_overlap(other, inserted)]
        sentences = sorted(inserted + others, key=lambda sentence: sentence.start)
        messages.append(replace(message, sentences=sentences))
    return messages


def _has_overlap(sentence: Sentence, ordered: list[Sentence]) -> bool:
    before = bisect_left(ordered, sentence.end, key=lambda other: other.start)
    return before > 0 and ordered[before - 1].end > sentence.start
