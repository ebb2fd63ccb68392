"""Kernels between two sentences, from which a kernel sum is made."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from spacy.tokens import Span
from spacy.util import registry
from spacy.vocab import Vocab
from thinc.api import Model, NumpyOps
lazy from sklearn.feature_extraction.text import TfidfVectorizer
lazy from sklearn.preprocessing import StandardScaler, normalize

from ..doc import SegmentedDoc
from ..errors import ModelError
from .trees import Tree, TreeForm, make_tree
lazy from .partial_tree import PartialTreeKernel
lazy from .partial_tree_numba import Decay

# A sentence, by its conversation and its index there.
SentenceRef = tuple[SegmentedDoc, int]
# Features of sentences -> `(sentences, reference sentences)`.
Comparer = Callable[[Sequence[Any]], np.ndarray]

_HEAD_CHARACTERS, _TAIL_CHARACTERS = 600, 200
_WORD = r"\w+|[^\w\s]"


class SentenceKernel(ABC):
    """A normalised kernel. With a `gamma` above 0, its value k becomes exp(-gamma * (2 - 2k))."""

    gamma: float
    encoders: Sequence[Model] = ()

    @abstractmethod
    def extract_features(self, sentences: Sequence[SentenceRef]) -> list[Any]:
        """Return the features of each sentence, as values that msgpack can serialise."""

    @abstractmethod
    def build_comparer(self, reference: Sequence[Any], vocab: Vocab) -> Comparer:
        """Return a function that compares features with `reference`, fitting any statistics."""


@registry.misc("spacy_speechact.TreeKernel.v1")
@dataclass
class TreeKernel(SentenceKernel):
    """The partial tree kernel, smoothed by the pipeline's word vectors if it has any."""

    form: TreeForm = "grct"
    smoothed: bool = True
    lam: float = 0.4
    mu: float = 0.4
    terminal_factor: float = 1.0
    threshold: float = 0.01
    max_children: int = 20
    gamma: float = 0.0

    def __post_init__(self) -> None:
        if not (0 < self.lam <= 1 and 0 < self.mu <= 1 and 0 <= self.threshold <= 1):
            raise ModelError(f"`lam`, `mu` and `threshold` must be between 0 and 1, got {self}.")
        if self.max_children < 1 or self.terminal_factor < 0:
            raise ModelError(f"`max_children` and `terminal_factor` must be positive, got {self}.")

    def extract_features(self, sentences: Sequence[SentenceRef]) -> list[Tree]:
        for doc in {id(segmented): segmented.doc for segmented, _ in sentences}.values():
            missing = [] if doc.has_annotation("DEP") else ["a parser"]
            if not (doc.has_annotation("POS") or doc.has_annotation("TAG")):
                missing.append("a tagger or morphologizer")
            if missing:
                raise ModelError(
                    "The tree kernel reads a dependency parse, and the pipeline lacks "
                    f"{' and '.join(missing)} before it. Source them from a trained pipeline of "
                    "your language, as configs/kernel.cfg does (see docs/kernels.md)."
                )
        return [make_tree(_get_span(sentence), self.form) for sentence in sentences]

    def build_comparer(self, reference: Sequence[Tree], vocab: Vocab) -> Comparer:
        def look_up_vectors(words: list[tuple[str, str | None]]) -> np.ndarray:
            return _get_word_vectors(vocab, [lemma for lemma, _ in words])

        # An int here would make Numba compile the loops again.
        lam, mu, terminal_factor = map(float, (self.lam, self.mu, self.terminal_factor))
        decay = Decay(lam, mu, terminal_factor, self.max_children)
        smoothed = self.smoothed and vocab.vectors.size > 0
        return PartialTreeKernel(
            reference, decay, look_up_vectors if smoothed else None, self.threshold
        )


@registry.misc("spacy_speechact.NgramKernel.v1")
@dataclass
class NgramKernel(SentenceKernel):
    """The cosine of tf-idf weights of lower-case word or character n-grams."""

    unit: Literal["word", "char"] = "word"
    longest: int = 2
    gamma: float = 0.0

    def extract_features(self, sentences: Sequence[SentenceRef]) -> list[str]:
        texts = (" ".join(_get_span(sentence).text.lower().split()) for sentence in sentences)
        return [
            text[:_HEAD_CHARACTERS] + text[_HEAD_CHARACTERS:][-_TAIL_CHARACTERS:] for text in texts
        ]

    def build_comparer(self, reference: Sequence[str], vocab: Vocab) -> Comparer:
        vectoriser = TfidfVectorizer(
            analyzer=self.unit,
            ngram_range=(1, self.longest),
            token_pattern=_WORD if self.unit == "word" else None,
            # Boundary markers: the first and last words predict the act best.
            preprocessor="^ {} $".format,
            sublinear_tf=True,
        )
        columns = vectoriser.fit_transform(reference).T.tocsr()
        return lambda texts: (vectoriser.transform(texts) @ columns).toarray()


@registry.misc("spacy_speechact.VectorKernel.v1")
@dataclass
class VectorKernel(SentenceKernel):
    """The cosine of mean word vectors, after each dimension is standardised."""

    gamma: float = 0.0

    def extract_features(self, sentences: Sequence[SentenceRef]) -> list[np.ndarray]:
        if sentences and not sentences[0][0].doc.vocab.vectors.size:
            raise ModelError(
                "This kernel reads word vectors, but the pipeline has none. Name a pipeline that "
                "has them in `[initialize] vectors`."
            )
        return [
            _get_word_vectors(
                span.vocab, [(token.lemma_ or token.text).lower() for token in span]
            ).mean(0)
            for span in map(_get_span, sentences)
        ]

    def build_comparer(self, reference: Sequence[np.ndarray], vocab: Vocab) -> Comparer:
        scaler = StandardScaler()
        columns = normalize(scaler.fit_transform(np.array(reference, dtype=np.float64))).T
        return lambda rows: normalize(scaler.transform(np.array(rows, dtype=np.float64))) @ columns


def _get_span(sentence: SentenceRef) -> Span:
    segmented, index = sentence
    return segmented.doc[segmented.starts[index] : segmented.ends[index]]


def _get_word_vectors(vocab: Vocab, words: list[str]) -> np.ndarray:
    """Return `(words, width)`, with zeros for unknown words, and add nothing to the vocabulary."""
    vectors, ops = vocab.vectors, NumpyOps()
    if not words:
        return np.zeros((0, vectors.shape[1]), dtype=np.float32)
    table = ops.asarray(vectors.get_batch(words))
    if vectors.mode == "default":
        table[ops.asarray(vectors.find(keys=words)) < 0] = 0
    return table
