from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from thinc.api import warmup_linear

from spacy_speechact.training.schedules import create_warmup_linear


@given(st.integers(0, 30), st.integers(1, 60))
def test_warmup_linear_equals_thinc_with_step_limit(warmup_steps, total_steps):
    actual = create_warmup_linear(0.004, warmup_steps, total_steps)
    expected = warmup_linear(0.004, warmup_steps, total_steps)
    assert list(islice(actual, 70)) == list(islice(expected, 70))


def test_warmup_linear_keeps_rate_without_step_limit():
    rates = list(islice(create_warmup_linear(0.4, warmup_steps=2, total_steps=0), 5000))
    assert rates == pytest.approx([0.0, 0.2] + [0.4] * 4998)
