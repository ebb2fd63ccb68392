import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from spacy_speechact import ACTS, Sentence
from spacy_speechact.metrics import Scores


def summarise_scores(gold, predicted):
    scores = Scores()
    scores.add(gold, predicted)
    return scores.summarise()


@given(st.lists(st.tuples(st.sampled_from(list(ACTS)), st.sampled_from(list(ACTS))), min_size=1))
def test_macro_f1_agrees_with_scikit_learn(pairs):
    gold, predicted = zip(*pairs, strict=True)
    actual = summarise_scores(
        *([Sentence(i, i + 1, a) for i, a in enumerate(x)] for x in (gold, predicted))
    )
    expected = f1_score(gold, predicted, labels=sorted(set(gold)), average="macro", zero_division=0)
    assert actual["macro_f1"] == pytest.approx(expected)


def test_none_and_no_prediction_count_as_statement_and_gold_none_is_left_out():
    gold = [Sentence(0, 5, "Statement"), Sentence(5, 9, "Question"), Sentence(9, 12, None, "none")]
    actual = summarise_scores(gold, [Sentence(0, 5, None, "none"), Sentence(9, 12, "Polite")])
    assert actual["sentences"] == 2
    assert actual["confusion"] == {
        "Statement": {"Statement": 1, "Question": 0},
        "Question": {"Statement": 1, "Question": 0},
    }


def test_a_gold_sentence_takes_the_prediction_that_overlaps_it_most():
    predicted = [Sentence(0, 5, "Polite"), Sentence(5, 30, "Question")]
    assert summarise_scores([Sentence(2, 10, "Question")], predicted)["accuracy"] == 1


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    gold = [Sentence(i, i + 1, act) for i, act in enumerate("AAAB")]
    predicted = [Sentence(i, i + 1, "A", confidence=0.95) for i in range(4)]
    assert summarise_scores(gold, predicted)["calibration_error"] == pytest.approx(0.2)
