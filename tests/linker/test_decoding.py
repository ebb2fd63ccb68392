import pytest

from spacy_speechact import ModelError, to_conversation
from spacy_speechact.data.conversation import Answer
from spacy_speechact.doc import make_gold_doc
from spacy_speechact.doc.link_store import set_marks
from spacy_speechact.linker.decoding import Thresholds, decode_marks
from spacy_speechact.linker.inputs import read_labelled_doc
from spacy_speechact.linker.probabilities import ItemProbabilities

THRESHOLDS = Thresholds(tracked=0.45, open=0.4, link=0.35)


@pytest.fixture
def conversation(build_gold):
    """Sentences 0 and 1 are questions, 2 and 3 are replies, and 4 is by the asker."""
    return build_gold(
        ("ann", ("question", "Is it a feature?"), ("question", "Or a bug?")),
        ("bo", ("statement", "A bug.")),
        ("cy", ("statement", "A feature.")),
        ("ann", ("statement", "Solved.")),
    )


@pytest.fixture
def decode(linking_nlp, conversation):
    def decode_sentences(*items):
        doc = make_gold_doc(linking_nlp, conversation)
        set_marks(doc, decode_marks(read_labelled_doc(doc), items, THRESHOLDS))
        return [s for message in to_conversation(doc).messages for s in message.sentences]

    return decode_sentences


def test_open_item_gets_no_link_however_probable(decode):
    sentences = decode(ItemProbabilities(0, 0.1, 0.5, answers=[(0.6, 2)]))
    assert (sentences[0].open_probability, sentences[2].answers) == (0.45, [])


def test_closed_item_gets_its_best_link_however_improbable(decode):
    item = ItemProbabilities(0, 0.0, 0.3, answers=[(0.1, 2), (0.2, 3)], resolutions=[(0.25, 4)])
    sentences = decode(item)
    assert [s.answers + s.resolves for s in sentences[2:]] == [[], [], [Answer("m1", 0)]]
    assert sentences[0].open_probability == 0.3


def test_closed_item_gets_further_links_above_the_threshold(decode):
    sentences = decode(ItemProbabilities(0, 0.0, 0.1, answers=[(0.9, 2), (0.4, 3)]))
    assert sentences[2].answers == sentences[3].answers == [Answer("m1", 0)]


@pytest.mark.parametrize(("untracked", "is_open"), [(0.7, 1.0), (0.45, 0.7)])
def test_doubtful_item_is_untracked_and_not_closed(decode, untracked, is_open):
    sentences = decode(ItemProbabilities(0, untracked, is_open, answers=[(0.3, 2)]))
    assert (sentences[0].untracked, sentences[0].open_probability) == (True, None)
    assert sentences[2].answers == []


@pytest.mark.parametrize(("untracked", "expected"), [(0.0, Answer("m1", 0)), (1.0, None)])
def test_sentence_continues_only_a_tracked_item(decode, untracked, expected):
    second = ItemProbabilities(1, 0.0, 1.0, same_item=[(0.9, 0)])
    sentence = decode(ItemProbabilities(0, untracked, 1.0), second)[1]
    assert (sentence.same_item, sentence.open_probability) == (expected, None if expected else 1)


def test_separately_answered_sentences_are_separate_items(linking_nlp, build_gold):
    questions = ("question", "Which port?"), ("question", "Who signs?")
    replies = ("statement", "8443."), ("statement", "Maria.")
    doc = make_gold_doc(linking_nlp, build_gold(("ann", *questions), ("bo", *replies)))
    items = [
        ItemProbabilities(0, 0.0, 0.0, answers=[(0.99, 2)]),
        ItemProbabilities(1, 0.0, 0.0, same_item=[(0.7, 0)], answers=[(0.99, 3)]),
    ]
    set_marks(doc, decode_marks(read_labelled_doc(doc), items, THRESHOLDS))
    actual = [sentence.answers for sentence in to_conversation(doc).messages[1].sentences]
    assert actual == [[Answer("m1", 0)], [Answer("m1", 1)]]


@pytest.mark.parametrize("key", ["bot", "bulk"])
def test_automatic_message_closes_nothing(decode, conversation, key):
    conversation.messages[1].extra[key] = True
    sentences = decode(ItemProbabilities(0, 0.0, 0.01, answers=[(0.99, 2)]))
    assert (sentences[0].open_probability, sentences[2].answers) == (1, [])


def test_provided_link_closes_its_item_and_excludes_others(decode, conversation):
    conversation.messages[2].sentences[0].answers = [Answer("m1", 0)]
    sentences = decode(ItemProbabilities(0, 0.9, 0.9, answers=[(0.9, 2), (0.0, 3)]))
    assert (sentences[0].untracked, sentences[0].open_probability) == (False, 0)
    assert (sentences[2].answers, sentences[3].answers) == ([], [Answer("m1", 0)])


def test_removing_a_link_replaces_the_stale_probability(decode, conversation):
    conversation.messages[0].sentences[0].open_probability = 0.02
    sentences = decode(ItemProbabilities(0, 0.0, 0.02, answers=[(0.98, 2)]))
    assert (sentences[0].open_probability, sentences[2].answers) == (1, [])


def test_file_with_answers_alone_gets_the_other_marks(decode, conversation):
    conversation.messages[1].sentences[0].answers = [Answer("m1", 0)]
    sentences = decode(ItemProbabilities(1, 0.0, 0.1, resolutions=[(0.9, 4)]))
    assert sentences[4].resolves == [Answer("m1", 1)]


def test_threshold_outside_its_range_is_rejected():
    with pytest.raises(ModelError, match=r"`open_threshold` must be in \(0, 1\], got 40"):
        Thresholds(open=40)
