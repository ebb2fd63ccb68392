"""The training loop for code that runs outside `spacy train`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from spacy.pipeline import TrainablePipe
from spacy.training import Example
from thinc.api import Optimizer


class Checkpoint(NamedTuple):
    """The step whose weights the component has, and its score if it was evaluated."""

    step: int
    score: float | None


def train_component(
    component: TrainablePipe,
    batches: Iterable[list[Example]],
    optimizer: Optimizer,
    *,
    dropout: float,
    before_update: Callable[[int], None] | None = None,
    evaluate: Callable[[], float] | None = None,
    eval_frequency: int = 1,
    patience: int = 0,
) -> Checkpoint:
    """Update `component` on each batch. `before_update` receives the step, counted from 0.

    With `evaluate`, score every `eval_frequency` steps, stop after `patience` steps without a
    higher score (0: never), and restore the best weights. Without it, keep the last weights.
    """
    best, weights = Checkpoint(0, None), None
    for step, batch in enumerate(batches):
        if before_update:
            before_update(step)
        component.update(batch, drop=dropout, sgd=optimizer)
        optimizer.step_schedules()
        if evaluate is None:
            best = Checkpoint(step, None)
        elif step % eval_frequency == 0:
            score = evaluate()
            if best.score is None or score >= best.score:
                best, weights = Checkpoint(step, score), component.model.to_bytes()
        if 0 < patience <= step - best.step:
            break
    if weights:
        component.model.from_bytes(weights)
    return best
