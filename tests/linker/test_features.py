import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact.data.conversation import Answer
from spacy_speechact.doc import make_gold_doc
from spacy_speechact.linker import augmentation, network
from spacy_speechact.linker.candidates import Candidates
from spacy_speechact.linker.features import extract_features
from spacy_speechact.linker.inputs import build_input, read_labelled_doc
from spacy_speechact.linker.overlap import HashSets
from spacy_speechact.linker.targets import ANSWER, MARK_WEIGHT, OPEN, build_targets
from spacy_speechact.nn.padding import expand_ranges

QUESTION = ("question", "How do I export a table to CSV?")
REMARK = ("statement", "The cafeteria is closed on Friday.")


@pytest.fixture
def read_gold(linking_nlp):
    return lambda conversation: read_labelled_doc(make_gold_doc(linking_nlp, conversation))


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 4)), min_size=1))
def test_expand_ranges_equals_python_ranges(ranges):
    starts, lengths = np.array(ranges).T
    expected = [(v, i) for i, (start, n) in enumerate(ranges) for v in range(start, start + n)]
    assert list(zip(*expand_ranges(starts, starts + lengths), strict=True)) == expected


@given(st.sets(st.integers(0, 1023), max_size=8), st.sets(st.integers(0, 1023), max_size=8))
def test_hash_sets_count_the_intersection(first, second):
    hashes = np.array([*first, *second], dtype=np.uint32) << 12
    sets = HashSets(hashes, np.repeat([0, 1], [len(first), len(second)]), 2)
    (count,) = sets.count_shared(np.array([0]), sets, np.array([1]))
    assert count == pytest.approx(len(first & second), abs=0.1)


@pytest.mark.parametrize("text", ["@ann it is in the menu", "Ann: in the menu", "Hi Ann, try it"])
def test_addressee_stands_for_a_missing_reply_link(build_gold, read_gold, text):
    conversation = build_gold(("Ann Lee", QUESTION), ("cy", REMARK), ("bo", ("statement", text)))
    assert build_input(read_gold(conversation)).messages[:, 1].tolist() == [-1, -1, 0]


def test_pair_count_is_linear_in_the_length(build_gold, read_gold):
    def count_pairs(message_count):
        conversation = build_gold(*[(number, *[QUESTION] * 5) for number in range(message_count)])
        return len(Candidates([build_input(read_gold(conversation))]).pair_sentences)

    assert count_pairs(60) - count_pairs(40) == count_pairs(40) - count_pairs(20)


def test_chunk_size_does_not_change_the_outputs(
    linking_nlp, read_gold, export_conversation, monkeypatch
):
    features = extract_features(Candidates([build_input(read_gold(export_conversation))] * 3))
    model = linking_nlp.get_pipe("answer_linker").model
    expected = model.predict((features, 0.0))
    monkeypatch.setattr(network, "_CHUNK_ROWS", 4)
    torch.testing.assert_close(model.predict((features, 0.0)), expected, atol=1e-4, rtol=1e-4)


def test_answer_is_a_target_for_every_sentence_of_its_item(build_gold, read_gold):
    gold = build_gold(("ann", QUESTION, QUESTION), ("bo", REMARK))
    gold.messages[0].sentences[1].same_item = Answer("m1", 0)
    gold.messages[1].sentences[0].answers = [Answer("m1", 0)]
    sentences, links = build_targets(gold, read_gold(gold), is_marked=True)
    assert links[links[:, 0] == ANSWER, 1:3].tolist() == [[2, 0], [2, 1]]
    assert sentences[:2, OPEN].tolist() == [0, 0]
    assert not build_targets(gold, read_gold(gold), is_marked=False).sentences[:, MARK_WEIGHT].any()


def test_off_topic_reply_reopens_the_item(build_gold, read_gold):
    gold = build_gold(("ann", QUESTION), ("bo", REMARK, REMARK))
    gold.messages[1].sentences[0].answers = [Answer("m1", 0)]
    arrays = build_input(read_gold(gold))
    targets = build_targets(gold, read_gold(gold), is_marked=True)
    sample = augmentation.Sample(arrays, targets, arrays.sentences[:, 1:3])
    assert augmentation.truncate_sample(sample, 2).targets.sentences[0, OPEN] == 0
    variant = augmentation.replace_reply(sample, 1, sample)
    assert (variant.targets.sentences[0, OPEN], len(variant.targets.links)) == (1, 0)
    np.testing.assert_array_equal(variant.input.sentences, arrays.sentences)


def test_inserted_quotation_is_the_answered_item(build_gold, read_gold):
    gold = build_gold(("ann", QUESTION), ("bo", REMARK))
    gold.messages[1].sentences[0].answers = [Answer("m1", 0)]
    arrays = build_input(read_gold(gold))
    sample = augmentation.Sample(arrays, build_targets(gold, read_gold(gold), is_marked=True), None)
    actual = augmentation.insert_quotations(sample, random.Random(1)).input
    expected = build_input(read_gold(build_gold(("ann", QUESTION), ("bo", QUESTION[1], REMARK))))
    np.testing.assert_array_equal(actual.tokens, expected.tokens)
    np.testing.assert_array_equal(actual.sentences, expected.sentences)
