from copy import deepcopy

import pytest

from spacy_speechact import Sentence
from spacy_speechact.data.conversation import Answer
from spacy_speechact.metrics.items import ItemScores, has_item_marks


def summarise_scores(gold, predicted):
    scores = ItemScores()
    scores.add_conversation(gold, predicted)
    return scores.summarise_links() | scores.summarise_items()


def get_sentence(conversation, message, sentence):
    return conversation.messages[message].sentences[sentence]


@pytest.fixture
def gold(export_conversation):
    return export_conversation


@pytest.fixture
def two_questions(build_gold):
    questions = ("question", "Is it a feature?"), ("question", "Or is it a bug?")
    return build_gold(("ann", *questions), ("bo", ("statement", "It is a bug.")))


def test_link_matches_on_message_and_item(gold):
    predicted = deepcopy(gold)
    get_sentence(gold, 1, 0).answers = [Answer("m1", 1)]
    get_sentence(gold, 2, 0).answers = [Answer("m2", 1)]
    get_sentence(predicted, 1, 1).answers = [Answer("m1", 1)]
    scores = summarise_scores(gold, predicted)
    assert scores["links"] == {"p": 1, "r": 0.5, "f": 2 / 3, "support": 2}
    assert scores["start_accuracy"] == 0
    assert scores["open_questions"] == {"p": 1, "r": 1, "f": 1, "support": 1}
    # Ann waits in both; Bo's request is open only in the prediction.
    assert scores["waiting_people"] == {"p": 0.5, "r": 1, "f": 2 / 3, "support": 1}


def test_item_matches_by_offsets_and_not_by_index(gold):
    predicted = deepcopy(gold)
    get_sentence(gold, 1, 0).answers = [Answer("m1", 1)]
    predicted.messages[0].sentences = [Sentence(0, 12, "Question", "question")]
    get_sentence(predicted, 1, 0).answers = [Answer("m1", 0)]
    scores = summarise_scores(gold, predicted)
    assert scores["links"]["f"] == scores["questions"]["f"] == scores["start_accuracy"] == 1


def test_second_record_for_one_item_is_wrong(two_questions):
    predicted = deepcopy(two_questions)
    get_sentence(two_questions, 0, 1).same_item = Answer("m1", 0)
    expected = {"p": 0.5, "r": 1, "f": 2 / 3, "support": 1}
    assert summarise_scores(two_questions, predicted)["open_questions"] == expected


def test_record_may_start_at_any_sentence_of_the_gold_item(two_questions):
    predicted = deepcopy(two_questions)
    get_sentence(two_questions, 0, 1).same_item = Answer("m1", 0)
    get_sentence(predicted, 0, 0).untracked = True
    assert summarise_scores(two_questions, predicted)["open_questions"]["f"] == 1


def test_single_message_counts_for_action_items_but_not_open_questions(build_gold):
    gold = build_gold(("ann", ("question", "Why?"), ("request", "Please fix it.")))
    scores = summarise_scores(gold, gold)
    supports = [scores[name]["support"] for name in ("open_questions", "waiting_people")]
    assert supports == [0, 0]
    assert scores["action_items"] == {"p": 1, "r": 1, "f": 1, "support": 1}


def test_untracked_gold_sentence_makes_a_record_wrong(gold):
    predicted = deepcopy(gold)
    get_sentence(gold, 1, 1).untracked = True
    assert summarise_scores(gold, predicted)["action_items"]["p"] == 0.5


@pytest.mark.parametrize(
    ("name", "key", "expected", "actual", "f1"),
    [
        ("due_text", "due_texts", "by Friday", "friday", 1),
        ("due_text", "due_texts", "by Friday", "Friday morning", 0),
        ("due_text", "due_texts", "tonight", None, 0),
        ("assignee", "assignees", "@Ann", "ann", 1),
        ("assignee", "assignees", "ann", "bo", 0),
        ("second_act", "second_acts", "thanks", "thanks", 1),
        ("second_act", "second_acts", "thanks", "agree", 0),
    ],
)
def test_details_compare_normalised_values(gold, name, key, expected, actual, f1):
    predicted = deepcopy(gold)
    setattr(get_sentence(gold, 1, 1), name, expected)
    setattr(get_sentence(predicted, 1, 1), name, actual)
    scores = summarise_scores(gold, predicted)[key]
    assert (scores["f"], scores["support"]) == (f1, 1)


def test_calibration_error_compares_open_probability_with_the_gold(two_questions):
    predicted = deepcopy(two_questions)
    get_sentence(two_questions, 1, 0).answers = [Answer("m1", 0)]
    for sentence in predicted.messages[0].sentences:
        sentence.open_probability = 0.75
    error = summarise_scores(two_questions, predicted)["open_calibration_error"]
    assert error == pytest.approx(0.25)


def test_answers_alone_are_not_item_marks(gold):
    get_sentence(gold, 1, 0).answers = [Answer("m1", 1)]
    assert not has_item_marks(gold)
    get_sentence(gold, 2, 0).due_text = "tonight"
    assert has_item_marks(gold)
