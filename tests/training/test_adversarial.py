"""Algorithm 1 of the paper, step by step."""

import io
from collections import Counter
from itertools import islice

import numpy as np
import pytest
import spacy
import torch
from hypothesis import given
from hypothesis import strategies as st
from thinc.api import fix_random_seed

from spacy_speechact.data.conversation import Conversation, Message, Sentence
from spacy_speechact.errors import ModelError
from spacy_speechact.model.tagger import get_head
from spacy_speechact.model.torch_wrapper import get_module
from spacy_speechact.nn.adversary import Discriminator
from spacy_speechact.pipeline.targets import get_domain
from spacy_speechact.training.adversarial import (
    compute_adversary_weight,
    create_adversary,
    create_domain_batcher,
)
from spacy_speechact.training.corpus import make_example
from spacy_speechact.training.logger import create_logger
from spacy_speechact.training.optimizers import create_adam, create_ganin_decay, create_momentum_sgd

MEETING = [("so is it on ?", "Question"), ("yeah .", "Response"), ("it is on .", "Statement")]
FORUM = [("Where is the souq?", "Question"), ("It is downtown.", "Statement")]


def make_domain_example(nlp, turns, domain, labelled=True):
    messages = [Message(text, sentences=[Sentence(0, len(text), act)]) for text, act in turns]
    conversation = Conversation(messages)
    return make_example(nlp, conversation if labelled else conversation.copy_unlabelled(), domain)


def make_pipeline(output="crf"):
    fix_random_seed(0)
    nlp = spacy.blank("en")
    encoder = {
        "@architectures": "spacy_speechact.WordEncoder.v1",
        "width": 8,
        "hidden_width": 4,
        "affix_rows": 0,
        "min_threads": 1,
        "word_dropout": 0.0,
    }
    model = {"@architectures": "spacy_speechact.Tagger.v1", "hidden_width": 4, "output": output}
    pipe = nlp.add_pipe("speech_act", config={"model": model | {"encoder": encoder}})
    pipe.initialize(
        lambda: [make_domain_example(nlp, MEETING, 0), make_domain_example(nlp, FORUM, 1)]
    )
    return nlp, pipe


@pytest.fixture(scope="module", params=["crf", "softmax"])
def pipeline(request):
    return make_pipeline(request.param)


def compute_gradients(pipe, batch, weight):
    """Return the flat gradients of the encoder, the classifier and the discriminator."""
    head, encoder = get_head(pipe.model), get_module(pipe.model.layers[0])
    head.zero_grad()
    encoder.zero_grad()
    pipe.adversary_weight = weight
    pipe.update(batch)
    module_groups = {
        "encoder": [encoder, head.context],
        "classifier": [head.emit, head.output],
        "discriminator": [head.discriminator],
    }
    return {
        name: torch.cat(
            [
                (torch.zeros_like(item) if item.grad is None else item.grad).flatten()
                for module in modules
                for item in module.parameters()
            ]
        )
        for name, modules in module_groups.items()
    }


def test_discriminator_reverses_only_input_gradient():
    torch.manual_seed(0)
    discriminator = Discriminator(input_width=3, domains=2)
    states = torch.randn(6, 3, requires_grad=True)
    domains, weights = torch.tensor([0, 0, 0, 1, 1, 1]), torch.full((6,), 1 / 6)
    inputs = [states, *discriminator.parameters()]
    plain = torch.nn.functional.cross_entropy(discriminator.layers(states), domains)
    expected = torch.autograd.grad(plain, inputs)
    actual = torch.autograd.grad(discriminator(states, domains, weights)[0], inputs)
    assert expected[0].abs().min() > 0
    torch.testing.assert_close(actual[0], -expected[0])
    torch.testing.assert_close(actual[1:], expected[1:])


@pytest.mark.parametrize(("group", "change"), [("encoder", 1), ("discriminator", -1)])
def test_encoder_step_raises_and_discriminator_step_lowers_domain_loss(group, change):
    nlp, pipe = make_pipeline()
    batch = [
        make_domain_example(nlp, MEETING, 0, labelled=False),
        make_domain_example(nlp, FORUM, 1, labelled=False),
    ]
    compute_gradients(pipe, batch, 1.0)
    head, encoder = get_head(pipe.model), get_module(pipe.model.layers[0])
    for module in [encoder, head.context] if group == "encoder" else [head.discriminator]:
        torch.optim.SGD(module.parameters(), lr=0.1).step()
    compute_gradients(pipe, batch, 1.0)
    (before, _), (after, _) = pipe.domain_log
    assert np.sign(after - before) == change


def test_lambda_scales_only_adversarial_gradients(pipeline):
    nlp, pipe = pipeline
    batch = [make_domain_example(nlp, MEETING, 0), make_domain_example(nlp, FORUM, 1)]
    off, quarter, full = (compute_gradients(pipe, batch, weight) for weight in (0.0, 0.25, 1.0))
    assert not off["discriminator"].any()
    for group in ("encoder", "discriminator"):
        adversarial_part = full[group] - off[group]
        assert adversarial_part.norm() > 1e-3
        torch.testing.assert_close(
            quarter[group] - off[group], adversarial_part / 4, atol=1e-6, rtol=1e-3
        )
    assert off["classifier"].any()
    torch.testing.assert_close(full["classifier"], off["classifier"])


def test_unlabelled_conversations_give_the_classifier_no_gradient(pipeline):
    nlp, pipe = pipeline
    target = make_domain_example(nlp, FORUM, 1, labelled=False)
    actual = compute_gradients(
        pipe, [make_domain_example(nlp, MEETING, 0, labelled=False), target], 1.0
    )
    assert not actual["classifier"].any()
    assert actual["encoder"].any()
    assert actual["discriminator"].any()
    source = make_domain_example(nlp, MEETING, 0)
    with_target = compute_gradients(pipe, [source, target], 1.0)["classifier"]
    torch.testing.assert_close(with_target, compute_gradients(pipe, [source], None)["classifier"])


def test_labelled_target_gives_classifier_gradient(pipeline):
    nlp, pipe = pipeline
    batch = [
        make_domain_example(nlp, MEETING, 0, labelled=False),
        make_domain_example(nlp, FORUM, 1),
    ]
    assert compute_gradients(pipe, batch, 1.0)["classifier"].any()


def test_unsupervised_domain_losses_weigh_one_each(pipeline):
    """Algorithm 1 scales both losses by 2/b, and the act loss covers b/2 or b examples."""
    nlp, pipe = pipeline
    batch = [make_domain_example(nlp, MEETING, 0), make_domain_example(nlp, FORUM, 1)]
    supervised = compute_gradients(pipe, batch, 1.0)["discriminator"]
    batch[1] = make_domain_example(nlp, FORUM, 1, labelled=False)
    unsupervised = compute_gradients(pipe, batch, 1.0)["discriminator"]
    torch.testing.assert_close(unsupervised, 2 * supervised)
    assert pipe.domain_log[-1] == pytest.approx(pipe.domain_log[-2])


@given(sources=st.integers(1, 12), targets=st.integers(1, 12), size=st.integers(2, 7))
def test_domain_batcher_balances_domains_and_covers_examples(pipeline, sources, targets, size):
    examples = [
        make_domain_example(pipeline[0], FORUM[:1], domain)
        for domain in [0] * sources + [1] * targets
    ]
    batches = list(create_domain_batcher(size)(examples))
    for batch in batches:
        assert Counter(map(get_domain, batch)) == {0: size // 2, 1: size // 2}
    assert {id(item) for batch in batches for item in batch} == set(map(id, examples))


def test_single_domain_is_rejected(pipeline):
    nlp, pipe = pipeline
    batch = [make_domain_example(nlp, MEETING, 0)] * 2
    with pytest.raises(ModelError, match="domain = 1"):
        next(create_domain_batcher(2)(batch))
    with pytest.raises(ModelError, match="domain = 1"):
        compute_gradients(pipe, batch, 0.5)


def test_lambda_rises_from_zero_to_one_over_the_run(pipeline):
    nlp, pipe = pipeline
    callback = create_adversary(total_steps=100)
    for step, weight in [(0, 0.0), (10, 0.46212), (50, 0.98661), (100, 0.99991), (500, 0.99991)]:
        callback(nlp, {"step": step, "epoch": 0})
        assert pipe.adversary_weight == pytest.approx(weight, abs=1e-5)
    create_adversary(total_steps=100, scale=0.1)(nlp, {"step": 10, "epoch": 0})
    assert pipe.adversary_weight == pytest.approx(compute_adversary_weight(0.1) / 10)
    create_adversary(total_steps=0)(nlp, {"step": 100, "epoch": 0})
    assert pipe.adversary_weight == pytest.approx(compute_adversary_weight(0.1))


def test_the_rate_decays_as_in_ganin_et_al():
    rates = list(islice(create_ganin_decay(0.01, total_steps=10), 13))
    assert rates[0] == 0.01
    assert rates[1] == pytest.approx(0.01 / 2**0.75)
    assert rates[10:] == pytest.approx([0.01 / 11**0.75] * 3)
    assert list(islice(create_ganin_decay(0.01, total_steps=0), 5000))[-1] == pytest.approx(
        rates[-1]
    )


def test_sgd_keeps_momentum_for_each_tensor_and_follows_the_decay():
    optimizer = create_momentum_sgd(create_ganin_decay(0.1, total_steps=10))
    weights = {key: np.zeros(2, "f") for key in [(0, "a"), (0, "b")]}
    expected = velocity = 0.0
    for step in range(4):
        for sign, key in zip((1, -1), weights, strict=True):
            weights[key], gradient = optimizer(key, weights[key], np.full(2, sign, "f"))
            assert not gradient.any()
        optimizer.step_schedules()
        velocity = 0.9 * velocity + 1
        expected -= 0.1 / (1 + step) ** 0.75 * velocity
    np.testing.assert_allclose(list(weights.values()), [[expected] * 2, [-expected] * 2], rtol=1e-5)


def test_a_large_gradient_is_clipped_to_its_direction():
    optimizer = create_momentum_sgd(1.0, grad_clip=5.0)
    weights, _ = optimizer((0, "w"), np.zeros(2, "f"), np.array([30, 40], "f"))
    np.testing.assert_allclose(weights, [-3, -4], rtol=1e-6)


def test_adams_first_step_is_the_rate_times_the_parameters_factor():
    optimizer = create_adam(0.01, rate_factors={"slow": 0.1})
    for name, step in [("slow.weight", 0.001), ("other", 0.01)]:
        weights, _ = optimizer((0, name), np.zeros(2, "f"), np.array([0.5, -0.1], "f"))
        np.testing.assert_allclose(weights, [-step, step], rtol=1e-4)


def test_logger_prints_losses_domain_accuracy_and_lambda():
    nlp, pipe = make_pipeline()
    out = io.StringIO()
    log_step, _ = create_logger()(nlp, out)
    scores = {"speech_act_macro_f": 0.5, "speech_act_accuracy": 0.75}
    info = {"step": 1, "seconds": 3, "losses": {"speech_act": 3.0}, "other_scores": scores}
    pipe.adversary_weight, pipe.domain_log = 0.25, [(0.6, 0.5), (0.8, 1.0)]
    log_step(info)
    log_step(None)
    log_step(info | {"step": 4})
    header, adversarial, plain = out.getvalue().splitlines()
    assert "act loss  domain loss  domain acc  lambda" in header
    assert adversarial.split()[:8] == "1 3 1.500 0.700 0.750 0.250 50.00 75.00".split()  # noqa: SIM905
    assert plain.split()[:6] == ["4", "3", "1.000", "-", "-", "-"]
