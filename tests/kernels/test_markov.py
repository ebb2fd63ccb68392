from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact import ModelError
from spacy_speechact.kernels.markov_svm import MarkovSVM, find_histories, fit_markov_svm


@given(st.integers(0, 3), st.integers(2, 3), st.integers(1, 4), st.integers(0, 10_000))
def test_decoding_matches_enumeration(history, labels, steps, seed):
    rng = np.random.default_rng(seed)
    svm = MarkovSVM(np.empty(0), 2 * rng.normal(size=((labels + 1) ** history, labels)))
    emissions, temperature = rng.normal(size=(steps, labels)), rng.uniform(0.2, 2)
    probabilities, expected = {}, np.zeros((steps, labels))
    for path in product(range(labels), repeat=steps):
        path_mask = np.eye(labels, dtype=bool)[list(path)]
        odds = np.exp(
            (emissions + svm.transitions[find_histories(path_mask, history)]) / temperature
        )
        probabilities[path] = (odds[path_mask] / odds.sum(1)).prod()
        expected += probabilities[path] * path_mask
    path, marginals = svm.decode(emissions, temperature)
    assert tuple(path) == max(probabilities, key=probabilities.get)
    assert np.allclose(marginals, expected)


def test_decode_handles_empty_and_long_sequences():
    svm = MarkovSVM(np.empty(0), np.random.default_rng(0).normal(size=(16, 3)))
    assert svm.decode(np.empty((0, 3)))[1].shape == (0, 3)
    assert np.allclose(svm.decode(np.full((3000, 3), 50.0))[1].sum(1), 1)


def test_find_histories_marks_unknown_labels():
    label_mask = np.array([[1, 0], [0, 0], [0, 1], [1, 0], [1, 1], [1, 0]], dtype=bool)
    assert find_histories(label_mask, 1).tolist() == [0, 1, -1, 2, 1, -1]
    assert find_histories(label_mask, 2).tolist() == [0, 1, -1, -1, 7, -1]


def test_find_histories_rejects_too_many_states():
    with pytest.raises(ModelError, match="Shorten `history`"):
        find_histories(np.eye(15, dtype=bool), 4)


@pytest.mark.parametrize(("history", "learns"), [(0, False), (1, False), (2, True)])
def test_svm_learns_pattern_only_with_sufficient_history(history, learns):
    pattern = [0, 0, 1, 1] * 5
    svm = fit_markov_svm(
        np.ones((20, 20)),
        [np.eye(2, dtype=bool)[pattern]],
        history=history,
        transition_weight=1.0,
        cost=10.0,
    )
    assert (svm.decode(np.ones((20, 20)) @ svm.weights)[0].tolist() == pattern) == learns


def test_coarse_label_is_negative_only_for_other_acts():
    label_mask = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [0, 0, 0]], dtype=bool)
    svm = fit_markov_svm(np.eye(4), [label_mask], history=0, transition_weight=0.0, cost=10.0)
    assert np.sign(svm.weights[3]).tolist() == [0, 0, -1]
