"""Lets `[training.optimizer]` use config variables outside `spacy train`.

`Language.create_optimizer` resolves that block without interpolating it, so `${training.max_steps}`
would fail in `spacy debug data`, `nlp.initialize()` and `nlp.resume_training()`.
"""

from collections.abc import Callable
from functools import partial

from spacy.language import Language
from spacy.util import registry
from thinc.api import Optimizer


@registry.callbacks("spacy_speechact.interpolate_optimizer.v1")
def create_optimizer_callback() -> Callable[[Language], Language]:
    """Return the `[nlp.after_creation]` callback. The saved config keeps its variables."""
    return _override_create_optimizer


def _override_create_optimizer(nlp: Language) -> Language:
    nlp.create_optimizer = partial(_create_optimizer, nlp)  # type: ignore[method-assign]
    return nlp


def _create_optimizer(nlp: Language) -> Optimizer:
    block = nlp.config.interpolate()["training"]["optimizer"]
    return registry.resolve({"optimizer": block})["optimizer"]
