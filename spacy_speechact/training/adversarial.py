"""Algorithm 1 of Mohiuddin, Nguyen and Joty (2019) under `spacy train`: batches and λ."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

from ..errors import ModelError
from ..pipeline.targets import get_domain
from .schedules import compute_progress


@registry.batchers("spacy_speechact.domain_batcher.v1")
def create_domain_batcher(size: int) -> Callable[[Iterable[Example]], Iterator[list[Example]]]:
    """Batch equally many examples from each domain, cycling through the smaller domains."""

    def make_batches(examples: Iterable[Example]) -> Iterator[list[Example]]:
        domains: dict[int, list[Example]] = defaultdict(list)
        for example in examples:
            domains[get_domain(example)].append(example)
        if len(domains) < 2:
            raise ModelError(
                "The domain batcher needs a source and a target corpus. "
                "Join two corpora and give the target `domain = 1`."
            )
        count_per_domain = max(size // len(domains), 1)
        streams = [_cycle_shuffled(group) for group in domains.values()]
        for _ in range(math.ceil(max(map(len, domains.values())) / count_per_domain)):
            yield [example for stream in streams for example in islice(stream, count_per_domain)]

    return make_batches


def _cycle_shuffled(examples: list[Example]) -> Iterator[Example]:
    while True:
        yield from random.sample(examples, len(examples))


def compute_adversary_weight(progress: float, gamma: float = 10.0) -> float:
    """Return λ, which rises from 0 towards 1 as `progress` goes from 0 to 1."""
    return 2 / (1 + math.exp(-gamma * progress)) - 1


@registry.callbacks("spacy_speechact.adversary.v1")
def create_adversary(
    total_steps: int, scale: float = 1.0, component: str = "speech_act"
) -> Callable[[Language, dict[str, Any]], None]:
    """The `before_update` callback that turns adversarial training on and raises λ."""

    def set_weight(nlp: Language, info: dict[str, Any]) -> None:
        pipe: Any = nlp.get_pipe(component)
        pipe.adversary_weight = scale * compute_adversary_weight(
            compute_progress(info["step"], total_steps)
        )

    return set_weight
