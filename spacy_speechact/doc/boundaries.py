"""The `SENT_START` flags of a Doc: those that constrain a parser, and those behind `doc.sents`."""

from bisect import bisect_left
from typing import Any

import numpy as np
from spacy.attrs import IDX, IS_SPACE, SENT_START
from spacy.tokens import Doc

from .conversation_store import CONVERSATION_KEY, StoredConversation, get_group_attrs

# The key in the conversation's `attrs` of the character offsets that `add_boundaries` flagged.
_ADDED_KEY = "added_boundaries"


def set_flags(doc: Doc, flags: np.ndarray) -> None:
    """Write `(tokens,)` flags: 1 starts a sentence, -1 does not, and 0 is undecided."""
    values: Any = flags.astype(np.int64).view(np.uint64)
    doc.from_array([SENT_START], values)


def set_required_boundaries(doc: Doc, stored: StoredConversation) -> None:
    """Flag the starts of messages and provided sentences, which a parser or senter must keep."""
    offsets = _get_required_offsets(stored)
    if offsets and offsets[-1] > 0:
        flags = np.zeros(len(doc) + 1, dtype=np.int64)
        flags[np.searchsorted(doc.to_array(IDX).view(np.int64), offsets)] = 1
        if flags[1:-1].any():
            set_flags(doc, flags[:-1])


def _get_required_offsets(stored: StoredConversation) -> list[int]:
    offsets = []
    for message, base in zip(stored.conversation.messages, stored.starts, strict=True):
        offsets.append(base)
        if message.sentences:
            offsets += [base + sentence.start for sentence in message.sentences]
    return offsets


def remove_added_flags(doc: Doc, token_starts: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """Return `flags` without those of `add_boundaries`, unless a splitter has run since."""
    if added := get_group_attrs(doc, CONVERSATION_KEY).get(_ADDED_KEY):
        original = np.where(np.isin(token_starts, added), 0, flags)
        if -1 not in original:
            return original
    return flags


def add_boundaries(
    doc: Doc, stored: StoredConversation, starts: list[int], ends: list[int]
) -> None:
    """Make `doc.sents` yield the sentences with these token offsets, and the text between them.

    Boundaries that a component or the user has set are left unchanged.
    """
    if len(doc) < 2:
        return
    if starts == [0] and ends == [len(doc)] and not doc.has_annotation("SENT_START"):
        # A fast path for a Doc of one sentence, with the same result.
        doc[1].is_sent_start = False
        get_group_attrs(doc, CONVERSATION_KEY)[_ADDED_KEY] = [doc[1].idx]
        return
    offsets, flags, is_space = doc.to_array([IDX, SENT_START, IS_SPACE]).view(np.int64).T
    token_starts, is_space = offsets.tolist(), [*is_space.tolist(), 0]
    flags = remove_added_flags(doc, offsets, flags)
    flagged = set(flags.nonzero()[0].tolist()) | {0}
    if len(flagged) > 1:
        required = {bisect_left(token_starts, offset) for offset in _get_required_offsets(stored)}
        if -1 in flags or not flagged <= required:
            return
    # Whitespace stays with the sentence before it.
    added = list({*starts, *[end + is_space[end] for end in ends]} - flagged - {len(doc)})
    if len(flagged) > 1 or added:
        flags[added] = 1
    else:
        # spaCy requires a flag on some token after the first.
        added, flags[1] = [1], -1
    set_flags(doc, flags)
    get_group_attrs(doc, CONVERSATION_KEY)[_ADDED_KEY] = sorted(token_starts[i] for i in added)
