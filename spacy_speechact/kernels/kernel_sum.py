"""Weighted sums of products of kernels, over a sentence and its neighbours."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np
from spacy.util import registry
from spacy.vocab import Vocab
from thinc.api import Model

from ..errors import ModelError
from ..extras import require_extra
from .sentence_kernels import Comparer, SentenceKernel, SentenceRef, TreeKernel

_FACTOR = re.compile(r"\s*(\w+)(?:\[([+-]?\d+)\])?\s*")
_BLOCK_SENTENCES = 1024

# For each factor, its kernel's features of the sentence at its offset, or None out of range.
Sample = list[Any]


class Factor(NamedTuple):
    """A part, applied `offset` sentences away from the two that are compared."""

    part: str
    offset: int


@registry.misc("spacy_speechact.KernelSum.v1")
class KernelSum:
    """`terms` weighs formulas such as "tree", "words[-1]" and "tree * words[-1]".

    By default the parts count the same, and the only part is the smoothed partial tree kernel.
    """

    def __init__(
        self, parts: dict[str, Any] | None = None, terms: dict[str, float] | None = None
    ) -> None:
        require_extra("kernels")
        parts = parts or {"tree": TreeKernel()}
        terms = terms or dict.fromkeys(parts, 1.0)
        if min(terms.values()) <= 0:
            raise ModelError(f"The weights in `terms` must be above 0, got {terms}.")
        if not all(isinstance(part, SentenceKernel) for part in parts.values()):
            raise ModelError("Each of a kernel sum's `parts` must name a kernel with `@misc`.")
        self.parts: dict[str, SentenceKernel] = parts
        self.terms = [
            (_parse_term(formula, parts), weight / sum(terms.values()))
            for formula, weight in terms.items()
        ]
        self.factors = sorted({factor for factors, _ in self.terms for factor in factors})

    @property
    def encoders(self) -> list[Model]:
        """The frozen encoders of the parts, which the owning model initialises and saves."""
        return [encoder for name in sorted(self.parts) for encoder in self.parts[name].encoders]

    def extract_features(self, sentences: Sequence[SentenceRef]) -> list[Sample]:
        """Extract each sentence's features once per part, however many factors use them."""
        required: dict[str, dict[tuple[int, int], SentenceRef]] = {name: {} for name in self.parts}
        for name, offset in self.factors:
            for segmented, index in sentences:
                if 0 <= index + offset < len(segmented):
                    required[name][id(segmented), index + offset] = segmented, index + offset
        features = {}
        for name, by_key in required.items():
            values = self.parts[name].extract_features(list(by_key.values()))
            features[name] = dict(zip(by_key, values, strict=True))
        return [
            [features[name].get((id(segmented), index + offset)) for name, offset in self.factors]
            for segmented, index in sentences
        ]


class ReferenceSet:
    """The stored sentences with which a kernel sum compares new ones."""

    def __init__(self, kernel: KernelSum, samples: Sequence[Sample], vocab: Vocab) -> None:
        if any(len(sample) != len(kernel.factors) for sample in samples):
            raise ModelError("The kernel's terms are not those that the model was trained with.")
        self.kernel = kernel
        self.samples = samples
        self.vocab = vocab

    def __reduce__(self) -> tuple[Any, ...]:
        return ReferenceSet, (self.kernel, self.samples, self.vocab)

    def compare_samples(self, samples: Sequence[Sample]) -> np.ndarray:
        """Return `(samples, stored sentences)`."""
        values = np.zeros((len(samples), len(self.samples)))
        for start in range(0, len(samples), _BLOCK_SENTENCES):
            rows = slice(start, start + _BLOCK_SENTENCES)
            by_factor = self.compare_factors(samples[rows])
            for factors, weight in self.kernel.terms:
                values[rows] += weight * prod(by_factor[factor] for factor in factors)
        return values

    def project_sentences(
        self, sentences: Sequence[SentenceRef], weights: np.ndarray
    ) -> np.ndarray:
        """Return the sentences' kernel values times `(stored sentences, width)` weights."""
        projected = np.empty((len(sentences), weights.shape[1]))
        for start in range(0, len(sentences), _BLOCK_SENTENCES):
            rows = slice(start, start + _BLOCK_SENTENCES)
            projected[rows] = (
                self.compare_samples(self.kernel.extract_features(sentences[rows])) @ weights
            )
        return projected

    def compare_factors(self, samples: Sequence[Sample]) -> dict[Factor, np.ndarray]:
        """Return `(samples, stored sentences)` each. Missing neighbours match only each other."""
        by_factor = {}
        for column, (factor, stored, comparer) in enumerate(self._comparers):
            present, features = _read_column(samples, column)
            values = np.outer(~present, ~stored).astype(np.float64)
            if features and comparer:
                values[np.ix_(present, stored)] = comparer(features)
            gamma = self.kernel.parts[factor.part].gamma
            by_factor[factor] = np.exp(2 * gamma * (values - 1)) if gamma > 0 else values
        return by_factor

    @cached_property
    def _comparers(self) -> list[tuple[Factor, np.ndarray, Comparer | None]]:
        comparers = []
        for column, factor in enumerate(self.kernel.factors):
            present, features = _read_column(self.samples, column)
            part = self.kernel.parts[factor.part]
            comparer = part.build_comparer(features, self.vocab) if features else None
            comparers.append((factor, present, comparer))
        return comparers


def _read_column(samples: Sequence[Sample], column: int) -> tuple[np.ndarray, list[Any]]:
    present = np.array([sample[column] is not None for sample in samples], dtype=bool)
    return present, [sample[column] for sample in samples if sample[column] is not None]


def _parse_term(formula: str, parts: Mapping[str, SentenceKernel]) -> list[Factor]:
    factors = []
    for text in formula.split("*"):
        match = _FACTOR.fullmatch(text)
        if not match or match[1] not in parts:
            raise ModelError(
                f"The kernel term {formula!r} is not a product of its parts, which are "
                f'{", ".join(parts)}. Write "name", "name[-1]" or "name * other[+1]".'
            )
        factors.append(Factor(match[1], int(match[2] or 0)))
    return factors
