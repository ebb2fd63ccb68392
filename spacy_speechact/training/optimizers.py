"""PyTorch's optimisers behind thinc's interface, and the paper's learning-rate decay.

thinc has no SGD with momentum, and its Adam is several times slower on an embedding table.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import Any

import torch
from spacy.util import registry
from thinc.api import Optimizer, xp2torch

from .schedules import compute_progress

Rate = float | Iterable[float]


class TorchOptimizer(Optimizer):
    """Steps each tensor in place, after clipping its gradient's norm as thinc does."""

    def __init__(
        self,
        create: Callable[..., torch.optim.Optimizer],
        learn_rate: Any,
        grad_clip: float,
        rate_factors: dict[str, float] | None = None,
    ) -> None:
        super().__init__(learn_rate, grad_clip=grad_clip, use_averages=False)
        self.create = create
        self.rate_factors = rate_factors or {}
        self.optimizers: dict[tuple[int, str], tuple[torch.optim.Optimizer, float]] = {}
        # From a checkpoint, by parameter name; each is loaded at the parameter's next step.
        self.restored_states: dict[str, dict[str, torch.Tensor]] = {}

    def __call__(
        self, key: tuple[int, str], weights: Any, gradient: Any, *, lr_scale: float = 1.0
    ) -> tuple[Any, Any]:
        if key not in self.optimizers:
            factors = (value for name, value in self.rate_factors.items() if re.match(name, key[1]))
            self.optimizers[key] = self.create([xp2torch(weights)]), next(factors, 1.0)
        optimizer, factor = self.optimizers[key]
        if state := self.restored_states.pop(key[1], None):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": {0: state}})
        group = optimizer.param_groups[0]
        parameter = group["params"][0]
        parameter.data, parameter.grad = xp2torch(weights), xp2torch(gradient)
        if self.grad_clip:
            flat = parameter.grad.reshape(-1)
            parameter.grad *= (self.grad_clip * (flat @ flat).rsqrt()).clamp(max=1)
        group["lr"] = self.learn_rate * lr_scale * factor
        optimizer.step()
        parameter.grad.zero_()
        return weights, gradient

    def get_states(self) -> dict[str, dict[str, torch.Tensor]]:
        """Return the moments and step count of each parameter, by its name."""
        return {
            name: next(iter(optimizer.state.values()))
            for (_, name), (optimizer, _) in self.optimizers.items()
        }


@registry.optimizers("spacy_speechact.Adam.v1")
def create_adam(
    learn_rate: Rate = 0.001,
    weight_decay: float = 0.0,
    grad_clip: float = 1.0,
    rate_factors: dict[str, float] | None = None,
    beta2: float = 0.999,
) -> Optimizer:
    """`rate_factors` multiplies the rate of the parameters whose names match a pattern."""
    create = partial(torch.optim.AdamW, betas=(0.9, beta2), weight_decay=weight_decay, fused=True)
    return TorchOptimizer(create, learn_rate, grad_clip, rate_factors)


@registry.optimizers("spacy_speechact.MomentumSGD.v1")
def create_momentum_sgd(
    learn_rate: Rate = 0.01, momentum: float = 0.9, grad_clip: float = 5.0
) -> Optimizer:
    return TorchOptimizer(partial(torch.optim.SGD, momentum=momentum), learn_rate, grad_clip)


@registry.schedules("spacy_speechact.ganin_decay.v1")
def create_ganin_decay(
    initial_rate: float, total_steps: int, alpha: float = 10.0, beta: float = 0.75
) -> Iterator[float]:
    """μ₀ / (1 + α·p)^β, where the progress p runs from 0 to 1 (Ganin et al. 2016)."""
    progress = (compute_progress(step, total_steps) for step in count())
    return (initial_rate / (1 + alpha * fraction) ** beta for fraction in progress)
