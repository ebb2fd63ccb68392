"""The domain discriminator of Ganin et al. (2016)."""

from torch import Tensor, nn


def reverse_gradient(inputs: Tensor) -> Tensor:
    """Return the same values, through which the gradient comes back negated."""
    return 2 * inputs.detach() - inputs


class Discriminator(nn.Module):
    """A domain classifier whose reversed gradient makes its input domain-invariant."""

    def __init__(self, *, input_width: int, domains: int, hidden_width: int = 100) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(input_width, hidden_width), nn.ReLU(), nn.Linear(hidden_width, domains)
        )

    def forward(self, states: Tensor, domains: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Return the weighted sums of the cross entropy and of the correct predictions.

        states: `(sentences, input_width)`. domains, weights: `(sentences,)`.
        """
        scores = self.layers(reverse_gradient(states))
        losses = nn.functional.cross_entropy(scores, domains, reduction="none")
        return losses @ weights, (scores.argmax(1) == domains).to(weights.dtype) @ weights
