"""Schedules over `[training] max_steps`, where 0 means no limit."""

from collections.abc import Iterator
from itertools import count

from spacy.util import registry

# Without a step limit, a schedule that needs an end point reaches it here and then stays constant.
_DEFAULT_TOTAL_STEPS = 1000


def compute_progress(step: int, total_steps: int) -> float:
    """Return the fraction of training that is complete, in [0, 1]."""
    return min(step / (total_steps if total_steps > 0 else _DEFAULT_TOTAL_STEPS), 1.0)


@registry.schedules("spacy_speechact.warmup_linear.v1")
def create_warmup_linear(
    initial_rate: float, warmup_steps: int, total_steps: int
) -> Iterator[float]:
    """Rise linearly to `initial_rate`, then fall to 0 at `total_steps`.

    If `total_steps` is 0 the rate stays at `initial_rate`; thinc's schedule would drop it to 0.
    """
    for step in count():
        if step < warmup_steps:
            yield step / warmup_steps * initial_rate
        elif total_steps > 0:
            yield max(0, total_steps - step) / max(1, total_steps - warmup_steps) * initial_rate
        else:
            yield initial_rate
