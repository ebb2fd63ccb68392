"""Dividing labelled conversations into folds for cross-validation."""

import random
from collections import defaultdict
from collections.abc import Hashable, Sequence

from ..data.conversation import Conversation
from ..errors import InputError
from .reshaping import split_conversation

MIN_SENTENCES = 20
FOLD_COUNT = 5

_MAX_CHUNK_SENTENCES = 40

type Folds = list[list[Conversation]]


def assign_folds(labelled: Sequence[Conversation], seed: int) -> Folds:
    """Return two to FOLD_COUNT folds with similar numbers of acts.

    Conversations with the same id share a fold. Only if there are too few ids are conversations
    cut between messages.
    """
    act_count = _count_acts(labelled)
    if act_count < MIN_SENTENCES:
        raise InputError(f"adapting needs {MIN_SENTENCES} sentences with an act; found {act_count}")
    groups_by_id: dict[Hashable, list[Conversation]] = defaultdict(list)
    for index, conversation in enumerate(labelled):
        groups_by_id[(index,) if conversation.id is None else conversation.id].append(conversation)
    groups = list(groups_by_id.values())
    if sum(map(bool, map(_count_acts, groups))) < FOLD_COUNT:
        max_sentences = min(act_count // (2 * FOLD_COUNT), _MAX_CHUNK_SENTENCES)
        groups = [
            [chunk] for whole in labelled for chunk in split_conversation(whole, max_sentences)
        ]
    fold_count = min(FOLD_COUNT, sum(map(bool, map(_count_acts, groups))))
    if fold_count < 2:
        raise InputError("adapting needs acts in at least two messages, to hold some out")
    random.Random(seed).shuffle(groups)
    folds: Folds = [[] for _ in range(fold_count)]
    act_counts = [0] * fold_count
    for group in groups:
        index = act_counts.index(min(act_counts))
        folds[index] += group
        act_counts[index] += _count_acts(group)
    return folds


def _count_acts(conversations: Sequence[Conversation]) -> int:
    return sum(conversation.count_labelled() for conversation in conversations)
