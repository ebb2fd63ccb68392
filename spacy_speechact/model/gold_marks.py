"""Training targets for second acts and item marks, from a labelled conversation."""

from typing import NamedTuple

import numpy as np

from ..data.conversation import Conversation
from ..data.links import SentenceIndex, get_item_kind, group_items
from ..metrics import align_sentences
from ..nn.item_heads import ANSWERS, IGNORED, RESOLVES, SAME_ITEM
from ..tagset import TagSet


class GoldMarks(NamedTuple):
    """One conversation's ItemTargets without the batch axis. links: `(links, 3)` indices."""

    acts: np.ndarray
    second_acts: np.ndarray
    untracked: np.ndarray
    open: np.ndarray
    links: np.ndarray


def build_gold_marks(
    acts: np.ndarray, gold: Conversation | None, segmented: Conversation, tagset: TagSet
) -> GoldMarks:
    """gold: None if the corpus has no item marks. segmented: the sentences that the model reads."""
    second_acts, untracked, is_open = np.full((3, len(acts)), IGNORED)
    links: list[tuple[int, int, int]] = []
    if gold is not None:
        rows = _map_labelled_sentences(gold, segmented)
        columns = {label.fine_act: column for column, label in enumerate(tagset.labels)}
        columns[None] = len(tagset.labels)
        for index, row in rows.items():
            sentence = gold.messages[index.message].sentences[index.sentence]
            second_acts[row] = columns.get(sentence.second_act, IGNORED)
            if get_item_kind(sentence):
                untracked[row] = sentence.untracked
        for item in group_items(gold):
            members, answers, resolutions = (
                [rows[index] for index in indices if index in rows]
                for indices in (item.sentences, item.answers, item.resolutions)
            )
            is_open[members] = item.is_open
            links += [(SAME_ITEM, member, members[0]) for member in members[1:]]
            for kind, sources in (ANSWERS, answers), (RESOLVES, resolutions):
                links += [(kind, source, member) for source in sources for member in members]
    return GoldMarks(acts, second_acts, untracked, is_open, np.array(links, int).reshape(-1, 3))


def _map_labelled_sentences(gold: Conversation, other: Conversation) -> dict[SentenceIndex, int]:
    """Return the index, among all the sentences of `other`, of each labelled one of `gold`."""
    rows, first_row = {}, 0
    for index, (message, other_message) in enumerate(
        zip(gold.messages, other.messages, strict=True)
    ):
        matches = align_sentences(message.sentences, other_message.sentences)
        for sentence_index, match in enumerate(matches):
            if match is not None and message.sentences[sentence_index].label:
                rows[SentenceIndex(index, sentence_index)] = first_row + match
        first_row += len(other_message.sentences)
    return rows
