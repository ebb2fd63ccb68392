"""The linker's input for one conversation, as arrays that hold no text."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from spacy.attrs import IDX, IS_PUNCT, IS_SPACE, IS_STOP, NORM, SHAPE
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.tokens import Doc

from ..data.conversation import Message, Name
from ..data.links import ITEM_ACTS, MessageIds, get_canonical_fine_act
from ..doc.act_store import ActTable, get_act_table
from ..doc.conversation_store import StoredConversation, get_stored_conversation
from ..nn.padding import expand_ranges
from ..tagset import FINE_ACTS, NONE
from .addressees import Participants, is_automatic

TOKEN_ATTRIBUTES = (NORM, SHAPE, IS_STOP, IS_PUNCT, IS_SPACE)
UNKNOWN = -1
ACT_IDS = {name: index for index, name in enumerate(FINE_ACTS)}

_ITEM_ACT_SET = frozenset(ITEM_ACTS)
_MIN_GAP_CHARACTERS, _MAX_GAP_CHARACTERS = 8, 240
_GAP_WORD = re.compile(r"\w+|[?.,!]")


class LabelledDoc(NamedTuple):
    """A Doc's messages and labelled sentences, decoded once.

    stored: the conversation as provided, with any sentences and marks that it came with.
    table: the labelled sentences. A sentence index is a row of this table.
    message_indices: each sentence's message.
    acts: each sentence's fine act and second act (or NONE), in the bundled tag set.
    """

    doc: Doc
    stored: StoredConversation
    table: ActTable
    message_indices: list[int]
    acts: list[tuple[str, str]]

    @property
    def has_items(self) -> bool:
        return not all(map(_ITEM_ACT_SET.isdisjoint, self.acts))


class LinkerInput(NamedTuple):
    """The arrays of one conversation. A missing author, parent or addressee is UNKNOWN.

    messages: `(messages, 4)`: author id, parent message index, addressee's author id, and
        whether the message is automatic.
    sentences: `(sentences, 5)`: message index, fine act id, second act id, start token, end token.
    confidences: `(sentences,)`, NaN where the act was provided without one.
    tokens: `(tokens, 3)`, without white space: hashes of the norm and the shape, and whether the
        token is a content word. Between two sentences are the words of the gap, with a hash alone.
    """

    messages: np.ndarray
    sentences: np.ndarray
    confidences: np.ndarray
    tokens: np.ndarray


def read_labelled_doc(doc: Doc) -> LabelledDoc:
    stored, table = get_stored_conversation(doc), get_act_table(doc)
    message_indices = [bisect_right(stored.starts, start) - 1 for start in table.starts]
    acts = list(
        map(_get_canonical_acts, table.acts, table.fine_acts, table.second_acts, strict=True)
    )
    return LabelledDoc(doc, stored, table, message_indices, acts)


@lru_cache(maxsize=1024)
def _get_canonical_acts(
    act: str | None, fine_act: str | None, second_act: str | None
) -> tuple[str, str]:
    return get_canonical_fine_act(act, fine_act), second_act if second_act in ACT_IDS else NONE


def build_input(labelled: LabelledDoc) -> LinkerInput:
    table = labelled.table
    columns = [
        labelled.message_indices,
        [ACT_IDS[fine_act] for fine_act, _ in labelled.acts],
        [ACT_IDS[second_act] for _, second_act in labelled.acts],
        table.starts,
        table.ends,
    ]
    sentences = np.array(columns, dtype=np.int64).T
    attributes = labelled.doc.to_array([*TOKEN_ATTRIBUTES, IDX]).astype(np.uint32)
    attributes = attributes[attributes[:, 4] == 0]
    attributes[:, 2] = (attributes[:, 2] | attributes[:, 3]) == 0
    starts, ends = np.searchsorted(attributes[:, 5], sentences[:, 3:]).T
    tokens = attributes[expand_ranges(starts, ends)[0], :3]
    sentences[:, 4] = np.cumsum(ends - starts)
    sentences[:, 3] = sentences[:, 4] - (ends - starts)
    messages = _build_message_array(labelled.stored.conversation.messages)
    arrays = LinkerInput(messages, sentences, np.array(table.confidences, np.float32), tokens)
    if gap_words := list(_iterate_gap_words(labelled)):
        rows, hashes = np.array(gap_words).T
        return insert_gap_words(arrays, rows, hashes)
    return arrays


def insert_gap_words(arrays: LinkerInput, rows: np.ndarray, hashes: np.ndarray) -> LinkerInput:
    """Insert each of the `(words,)` hashes before the sentence in `rows`, which is sorted."""
    sentences = arrays.sentences.copy()
    words = np.zeros((len(hashes), 3), dtype=np.uint32)
    words[:, 0] = hashes
    tokens = np.insert(arrays.tokens, sentences[rows, 3], words, axis=0)
    sentences[:, 3:] += np.bincount(rows, minlength=len(sentences)).cumsum()[:, None]
    return arrays._replace(sentences=sentences, tokens=tokens)


def _iterate_gap_words(labelled: LabelledDoc) -> Iterator[tuple[int, int]]:
    """Yield a sentence index and a hash for the last words of the unlabelled text above it.

    These come from the message's text, since a quotation need not be tokenised.
    """
    table, (conversation, message_starts) = labelled.table, labelled.stored
    previous_end = 0
    for row, message in enumerate(labelled.message_indices):
        base, start = message_starts[message], table.starts[row]
        if start - previous_end > _MIN_GAP_CHARACTERS and start > base:
            gap_start = max(previous_end, base, start - _MAX_GAP_CHARACTERS)
            gap = conversation.messages[message].text[gap_start - base : start - base]
            for word in _GAP_WORD.findall(gap.lower()):
                yield row, hash_string(word) & 0xFFFFFFFF
        previous_end = table.ends[row]


def _build_message_array(messages: Sequence[Message]) -> np.ndarray:
    participants, ids = Participants(messages), MessageIds(messages)
    latest_by_author: dict[Name | None, int] = {}
    rows = []
    for index, message in enumerate(messages):
        parent = ids.find_index(message.reply_to, index)
        addressee = participants.find_addressee(message)
        if parent is None or parent >= index:
            # In a chat without reply links, "@ann ..." replies to Ann's latest message.
            parent = UNKNOWN if addressee is None else latest_by_author.get(addressee, UNKNOWN)
        latest_by_author[message.author] = index
        author_id = participants.ids.get(message.author, UNKNOWN)
        addressee_id = participants.ids.get(addressee, UNKNOWN)
        rows.append((author_id, parent, addressee_id, is_automatic(message)))
    return np.array(rows, dtype=np.int64).reshape(-1, 4)
