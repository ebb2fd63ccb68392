import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact.nn.lstm_inference import pool_max_lstm_states
from spacy_speechact.nn.output_layers import ChainCRF, Softmax
from spacy_speechact.nn.padding import group_by_length
from spacy_speechact.nn.rnn import BiRNN

LABELS = 3
seeds = st.integers(0, 1000)
short_lengths = st.lists(st.integers(1, 4), min_size=1, max_size=3).map(np.array)


def make_random_crf(lengths, seed):
    torch.manual_seed(seed)
    crf = ChainCRF(LABELS).requires_grad_(False)
    for parameter in crf.parameters():
        parameter.normal_()
    return crf, torch.randn(lengths.sum(), LABELS)


def enumerate_paths(crf, emissions):
    """Return every path with its probability."""
    paths = np.array(list(itertools.product(range(LABELS), repeat=len(emissions))))
    scores = emissions.numpy()[np.arange(len(emissions)), paths].sum(1)
    scores += crf.transitions.numpy()[paths[:, :-1], paths[:, 1:]].sum(1)
    scores += crf.start_transitions.numpy()[paths[:, 0]] + crf.end_transitions.numpy()[paths[:, -1]]
    return paths, np.exp(scores) / np.exp(scores).sum()


@given(short_lengths, seeds)
def test_marginals_and_viterbi_agree_with_enumeration(lengths, seed):
    crf, emissions = make_random_crf(lengths, seed)
    marginals, best = [], []
    for sequence in emissions.split(lengths.tolist()):
        paths, probabilities = enumerate_paths(crf, sequence)
        marginals.append(np.einsum("p,psl->sl", probabilities, np.eye(LABELS)[paths]))
        best.extend(paths[probabilities.argmax()])
    np.testing.assert_allclose(
        crf.compute_marginals(emissions, lengths), np.vstack(marginals), atol=1e-5
    )
    assert crf.find_best_path(emissions, lengths).tolist() == best


@given(short_lengths, seeds, st.sampled_from([0.0, 0.5]))
def test_likelihood_of_whole_and_partial_labels_agrees_with_enumeration(
    lengths, seed, unlabelled_rate
):
    crf, emissions = make_random_crf(lengths, seed)
    allowed = torch.eye(LABELS)[torch.randint(LABELS, (len(emissions),))]
    allowed[torch.rand_like(allowed) < unlabelled_rate] = 1
    expected = 0
    for sequence, sets in zip(
        *(x.split(lengths.tolist()) for x in (emissions, allowed)), strict=True
    ):
        paths, probabilities = enumerate_paths(crf, sequence)
        expected -= np.log(probabilities[sets.numpy()[np.arange(len(sets)), paths].all(1)].sum())
    assert crf.compute_loss(emissions, allowed, lengths).item() == pytest.approx(expected, abs=1e-3)


@given(seeds)
def test_soft_labels_give_the_cross_entropy_over_paths(seed):
    lengths = np.array([3])
    crf, emissions = make_random_crf(lengths, seed)
    soft = torch.randn(3, LABELS).softmax(1)
    paths, probabilities = enumerate_paths(crf, emissions)
    expected = -(soft.numpy()[np.arange(3), paths].prod(1) * np.log(probabilities)).sum()
    assert crf.compute_loss(emissions, soft, lengths).item() == pytest.approx(expected, abs=1e-3)


@given(short_lengths, seeds)
def test_softmax_is_a_crf_without_transitions(lengths, seed):
    crf, emissions = make_random_crf(lengths, seed)
    for parameter in crf.parameters():
        parameter.zero_()
    allowed = (torch.rand_like(emissions) < 0.5).float()
    allowed[:, 0] = 1
    loss = crf.compute_loss(emissions, allowed, lengths).item()
    assert Softmax().compute_loss(emissions, allowed, lengths).item() == pytest.approx(
        loss, abs=1e-3
    )
    expected = crf.compute_marginals(emissions, lengths)
    np.testing.assert_allclose(Softmax().compute_marginals(emissions, lengths), expected, atol=1e-6)


def test_marginals_do_not_drift_on_a_long_chain():
    lengths = np.array([3000])
    crf, emissions = make_random_crf(lengths, 0)
    whole = crf.compute_marginals(20 * emissions, lengths)
    np.testing.assert_allclose(
        whole[-50:], crf.compute_marginals(20 * emissions[-99:], lengths // 30 - 1)[-50:]
    )


@given(st.lists(st.integers(1, 90), min_size=1, max_size=8), st.sampled_from(["lstm", "gru"]))
def test_padding_never_reaches_a_state(lengths, cell):
    torch.manual_seed(0)
    rnn = BiRNN(input_width=3, hidden_width=2, cell=cell).requires_grad_(False)
    inputs = torch.randn(sum(lengths), 3)
    forward, backward = rnn.directions
    unbatched = [
        torch.cat([forward(x)[0], backward(x.flip(0))[0].flip(0)], 1) for x in inputs.split(lengths)
    ]
    lengths = np.array(lengths)
    torch.testing.assert_close(rnn(inputs, lengths), torch.cat(unbatched))
    maxima = torch.stack([states.amax(0) for states in unbatched])
    torch.testing.assert_close(rnn.pool_max_states(inputs, lengths), maxima)
    ends = torch.stack([torch.cat([states[-1, :2], states[0, 2:]]) for states in unbatched])
    torch.testing.assert_close(rnn.pool_last_states(inputs, lengths), ends)


@pytest.mark.parametrize("sentence_count", [1, 7, 900])
def test_lstm_inference_equals_training_path(sentence_count):
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    rnn = BiRNN(input_width=5, hidden_width=4).requires_grad_(False)
    words, lengths = 3 * torch.randn(30, 5), rng.integers(1, 40, sentence_count)
    tokens = rng.integers(30, size=lengths.sum())
    expected = rnn.pool_max_states(words[tokens], lengths)
    torch.testing.assert_close(pool_max_lstm_states(rnn, words, tokens, lengths), expected)


@given(st.lists(st.integers(1, 50), max_size=60).map(lambda x: np.array(x, dtype=int)))
def test_groups_hold_every_sequence_within_their_limits(lengths):
    groups = group_by_length(lengths, max_padding=10, max_items=100)
    assert sorted(index for group in groups for index in group) == list(range(len(lengths)))
    for group in groups:
        slots = len(group) * lengths[group].max()
        assert slots <= 100
        assert slots - lengths[group].sum() <= 10
