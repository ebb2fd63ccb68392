"""Seeded splits by conversation, and the paper's two folds."""

import random
from collections.abc import Iterable, Sequence
from itertools import chain

from ..data.conversation import Conversation
from ..errors import InputError
from .builders import Splits
from .deduplication import group_overlapping

SPLITS = ("train", "dev", "test")
# As in the paper's split of BC3: 16, 7 and 16 conversations.
_DEV_FRACTION = 1 / 6

_Group = list[Conversation]


def split_at_random(conversations: Iterable[Conversation], seed: int = 0) -> Splits:
    """Give dev and test a sixth each. With too few conversations, train has them all."""
    groups = _shuffle_groups(conversations, seed)
    dev_count = _count_dev_groups(groups) if len(groups) >= len(SPLITS) else 0
    return _name_splits(
        [groups[2 * dev_count :], groups[:dev_count], groups[dev_count : 2 * dev_count]]
    )


def make_folds(
    conversations: Iterable[Conversation], seed: int = 0, sample: Sequence[int] | None = None
) -> dict[str, Splits]:
    """Return `fold-1` and `fold-2`, which share their dev part and swap train and test.

    Dev has a sixth of the conversations, and train and test halve the rest. `sample` instead
    gives the most labelled sentences that the first fold's train, dev and test may have.
    """
    groups = _shuffle_groups(conversations, seed)
    if sample:
        first = _name_splits(_sample_groups(groups, sample))
    else:
        dev = _count_dev_groups(groups)
        first = _name_splits([groups[dev::2], groups[:dev], groups[dev + 1 :: 2]])
    if not all(first.values()):
        raise InputError("there are too few different conversations for train, dev and test")
    return {"fold-1": first, "fold-2": first | {"train": first["test"], "test": first["train"]}}


def _shuffle_groups(conversations: Iterable[Conversation], seed: int) -> list[_Group]:
    # Sorted first, so that the order of the files does not matter.
    ordered = sorted(
        conversations,
        key=lambda conversation: (
            str(conversation.id),
            [message.text for message in conversation.messages],
        ),
    )
    groups = group_overlapping(ordered)
    random.Random(seed).shuffle(groups)
    return groups


def _count_dev_groups(groups: list[_Group]) -> int:
    return max(1, round(len(groups) * _DEV_FRACTION))


def _sample_groups(groups: list[_Group], sentences: Sequence[int]) -> list[list[_Group]]:
    group_sizes = [sum(map(Conversation.count_labelled, group)) for group in groups]
    if sum(group_sizes) < sum(sentences):
        raise InputError(
            f"the sample needs {sum(sentences):,} labelled sentences, "
            f"but there are {sum(group_sizes):,}"
        )
    splits: list[list[_Group]] = [[] for _ in sentences]
    capacities = list(sentences)
    for group, size in zip(groups, group_sizes, strict=True):
        # Filling the emptiest split first gives all splits similar conversation lengths.
        index = max(range(len(capacities)), key=capacities.__getitem__)
        if 0 < size <= capacities[index]:
            splits[index].append(group)
            capacities[index] -= size
    return splits


def _name_splits(splits: list[list[_Group]]) -> Splits:
    return {name: list(chain(*groups)) for name, groups in zip(SPLITS, splits, strict=True)}
