import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact import Conversation, InputError, Message, Sentence
from spacy_speechact.tagset import Label
from spacy_speechact.training.folds import assign_folds
from spacy_speechact.training.output_fitting import (
    CachedSentences,
    OutputFitter,
    build_directions,
    compute_log_losses,
    fit_calibration_factor,
    match_overconfidence,
)

LABELS = [Label("A", "a1"), Label("A", "a2"), Label("B")]


def make_sentences(is_b, states):
    allowed = torch.stack([~is_b, ~is_b, is_b], 1)
    log_probabilities = torch.tensor([0.4, 0.1, 0.5]).log().expand(len(is_b), 3)
    gold = [Label("B" if flag else "A") for flag in is_b]
    return CachedSentences(states, log_probabilities, allowed, torch.arange(len(is_b)) % 5, gold)


def test_fit_learns_acts_and_keeps_the_odds_within_an_act():
    states = torch.randn(200, 4, generator=torch.Generator().manual_seed(0)) + 5
    sentences = make_sentences(states[:, 0] > 5, states)
    fitter = OutputFitter(build_directions(LABELS, LABELS, sentences.gold))
    update = fitter.fit(sentences, 0.1)
    logits = update.compute_logits(sentences)
    assert compute_log_losses(logits, sentences.allowed).mean() < 0.2
    expected = update.scale * torch.tensor(4.0).log().expand(200)
    torch.testing.assert_close(logits[:, 0] - logits[:, 1], expected, atol=1e-3, rtol=0)


def test_cross_validate_cannot_predict_random_labels():
    generator = torch.Generator().manual_seed(0)
    is_b, states = (
        torch.rand(60, generator=generator) > 0.5,
        torch.randn(60, 200, generator=generator),
    )
    sentences = make_sentences(is_b, states)
    fitter = OutputFitter(build_directions(LABELS, LABELS, sentences.gold))
    training_logits = fitter.fit(sentences, 0.01).compute_logits(sentences)
    assert compute_log_losses(training_logits, sentences.allowed).mean() < 0.1
    assert (
        compute_log_losses(fitter.cross_validate(sentences, 0.01), sentences.allowed).mean() > 0.6
    )


def test_calibration_recovers_a_temperature():
    generator = torch.Generator().manual_seed(0)
    logits = 2 * torch.randn(4000, 3, generator=generator)
    allowed = torch.multinomial(logits.softmax(1), 1, generator=generator) == torch.arange(3)
    assert fit_calibration_factor(2 * logits, allowed, 1.0) == pytest.approx(0.5, abs=0.05)
    assert match_overconfidence(2 * logits, logits, allowed, LABELS) == pytest.approx(0.5)


@given(st.lists(st.integers(0, 40), min_size=1, max_size=9))
def test_assign_folds_partitions_the_labels(sizes):
    message = Message("Hi", sentences=[Sentence(0, 2, "Polite")])
    conversations = [Conversation([message] * size, id) for id, size in enumerate(sizes)]
    if sum(sizes) < 20:
        with pytest.raises(InputError, match="needs 20 sentences"):
            assign_folds(conversations, 0)
        return
    folds = assign_folds(conversations, 0)
    counts = [sum(conversation.count_labelled() for conversation in fold) for fold in folds]
    assert sum(counts) == sum(sizes) and len(counts) == 5 and all(counts)
    if sum(map(bool, sizes)) >= 5:
        assert sum(len({conversation.id for conversation in fold}) for fold in folds) == len(sizes)
