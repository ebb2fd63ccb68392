import numba
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from spacy_speechact.vectors.cooccurrence import count_cooccurrences
from spacy_speechact.vectors.glove import FULL_WEIGHT_COUNT, PAIR, GloVe, fit_pairs


def compute_loss(parameters, word, context, count):
    w, c = parameters[0, word], parameters[1, context]
    weight = min(1, count / FULL_WEIGHT_COUNT) ** 0.75
    return weight / 2 * (w[:-1] @ c[:-1] + w[-1] + c[-1] - np.log(count)) ** 2


def make_random_counts(words):
    random = np.random.default_rng(0)
    counts = random.exponential(8, (words, words)) * (random.random((words, words)) < 0.3)
    return csr_array(counts.astype(np.float32))


@given(st.lists(st.integers(0, 4), max_size=40), st.integers(1, 6), st.integers(1, 9))
def test_cooccurrences_match_brute_force_for_any_block_size(tokens, window, block):
    gap = 4
    expected = np.zeros((gap + 1, gap + 1))
    for i, word in enumerate(tokens):
        for j, context in enumerate(tokens):
            if 0 < abs(i - j) <= window:
                expected[word, context] += 1 / abs(i - j)
    blocks = [np.array(tokens[i : i + block], np.int32) for i in range(0, len(tokens), block)]
    counts = count_cooccurrences(blocks, gap, window)
    np.testing.assert_allclose(counts.toarray(), expected[:gap, :gap], rtol=1e-5)


def test_steps_match_autograd_and_torchs_adagrad():
    pairs = [(0, 1, 0.25), (2, 2, 3.0), (0, 2, 500.0), (1, 0, 10.0), (0, 1, 7.5)] * 3
    parameters = np.random.default_rng(0).normal(0, 0.5, (2, 3, 38)).astype(np.float32)
    reference = torch.tensor(parameters, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.Adagrad([reference], lr=1, initial_accumulator_value=400, eps=0)
    expected_loss = 0
    for pair in pairs:
        optimizer.zero_grad()
        loss = compute_loss(reference, *pair)
        loss.backward()
        optimizer.step()
        expected_loss += loss.item()
    actual_loss = fit_pairs(np.array(pairs, PAIR), parameters, np.full_like(parameters, 400))
    assert actual_loss == pytest.approx(expected_loss, rel=1e-4)
    np.testing.assert_allclose(parameters, reference.detach(), atol=1e-5)


def test_fit_epoch_visits_every_pair_once(monkeypatch):
    monkeypatch.setattr("spacy_speechact.vectors.glove.INITIAL_RATE", 1e-9)
    counts = make_random_counts(150).tocoo()
    model = GloVe(counts.tocsr(), width=4)
    pairs = zip(counts.row, counts.col, counts.data, strict=True)
    expected = np.mean([compute_loss(model.parameters, *pair) for pair in pairs])
    assert model.fit_epoch() == pytest.approx(expected, rel=1e-5)


def test_glove_loss_decreases_for_any_thread_count():
    tables = []
    for threads in (1, numba.config.NUMBA_NUM_THREADS):
        numba.set_num_threads(threads)
        model = GloVe(make_random_counts(150), width=8)
        losses = [model.fit_epoch() for _ in range(3)]
        assert losses[2] < losses[1] < losses[0]
        tables.append(model.vectors)
    np.testing.assert_array_equal(*tables)
