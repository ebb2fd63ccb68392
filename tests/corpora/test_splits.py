import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact.corpora.builders import Utterance, make_message
from spacy_speechact.corpora.deduplication import HeldOutSet
from spacy_speechact.corpora.splits import make_folds, split_at_random
from spacy_speechact.data.conversation import Conversation, Message
from spacy_speechact.errors import InputError

LONG_TEXT = "this message is long enough to belong to one thread and to no other"


def make_conversations(sizes):
    return [
        Conversation([make_message([Utterance(f"Thread{id}.", "Statement")] * size, "m1")], id)
        for id, size in enumerate(sizes)
    ]


def get_ids(splits):
    return {name: [conversation.id for conversation in split] for name, split in splits.items()}


@given(st.integers(3, 60), st.integers(0, 9))
def test_folds_partition_the_corpus_and_swap_train_and_test(count, seed):
    conversations = make_conversations([1] * count)
    first, second = map(get_ids, make_folds(conversations, seed).values())
    assert sorted(first["train"] + first["dev"] + first["test"]) == list(range(count))
    assert second == {"train": first["test"], "dev": first["dev"], "test": first["train"]}
    assert len(first["train"]) - len(first["test"]) in (0, 1)
    assert get_ids(make_folds(conversations[::-1], seed)["fold-1"]) == first


@given(st.integers(0, 30))
def test_random_split_partitions_corpus(count):
    split_ids = get_ids(split_at_random(make_conversations([1] * count)))
    assert sorted(split_ids["train"] + split_ids["dev"] + split_ids["test"]) == list(range(count))
    assert len(split_ids["dev"]) == len(split_ids["test"]) <= len(split_ids["train"])


def test_folds_match_recorded_assignment():
    assert get_ids(make_folds(make_conversations([1] * 6))["fold-1"]) == {
        "train": [2, 0, 3],
        "dev": [4],
        "test": [1, 5],
    }


def test_sampled_folds_have_requested_sentence_counts():
    fold = make_folds(make_conversations([1, 5, 9, 20] * 50), sample=(100, 30, 90))["fold-1"]
    assert [sum(map(Conversation.count_labelled, split)) for split in fold.values()] == [
        100,
        30,
        90,
    ]


@given(st.integers(0, 50))
def test_folds_keep_overlapping_conversations_together(seed):
    conversations = make_conversations([1] * 12)
    for index, text in [
        (0, LONG_TEXT),
        (5, LONG_TEXT),
        (5, LONG_TEXT + " again"),
        (9, LONG_TEXT + " again"),
    ]:
        conversations[index].messages.append(Message(text))
    split_ids = get_ids(make_folds(conversations, seed)["fold-1"]).values()
    assert any({0, 5, 9} <= set(part) for part in split_ids)


def test_folds_reject_small_corpus():
    with pytest.raises(InputError, match="too few"):
        make_folds(make_conversations([1, 1]))
    with pytest.raises(InputError, match="needs 30 labelled sentences, but there are 3"):
        make_folds(make_conversations([1, 1, 1]), sample=(10, 10, 10))


def test_held_out_set_matches_by_id_or_text():
    held_out = HeldOutSet([Conversation([Message(LONG_TEXT), Message("Thanks!")], 1, "Title")])
    assert Conversation([Message("Cleaned otherwise.")], 1, "Title") in held_out
    assert Conversation([Message(LONG_TEXT.replace(" ", "\n"))], 2) in held_out
    assert Conversation([Message("Unrelated."), Message("Thanks!")], 1, "Other") not in held_out
