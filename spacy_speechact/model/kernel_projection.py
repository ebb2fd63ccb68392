"""Kernels as thinc layers: what the SVM and the Nyström encoder share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy.util import registry
from thinc.api import Model, NumpyOps

from ..kernels.kernel_sum import KernelSum, ReferenceSet
from ..kernels.sentence_kernels import SentenceRef, VectorKernel
from ..nn.runtime import limit_threads_after_fork
from .windows import Batch, Window


@registry.misc("spacy_speechact.EncoderKernel.v1")
class EncoderKernel(VectorKernel):
    """The cosine of the vectors that a frozen encoder gives to sentences, each read alone."""

    def __init__(self, encoder: Model, gamma: float = 0.0) -> None:
        self.encoders = [encoder]
        self.gamma = gamma

    def extract_features(self, sentences: Sequence[SentenceRef]) -> list[np.ndarray]:
        keys = [_get_encoder_input(sentence) for sentence in sentences]
        distinct = dict(zip(keys, sentences, strict=True))
        if not distinct:
            return []
        limit_threads_after_fork()
        windows = [
            Window(segmented, index, index + 1, slice(0, 1))
            for segmented, index in distinct.values()
        ]
        vectors = NumpyOps().asarray(self.encoders[0].predict(Batch(windows)))
        vectors_by_key = dict(zip(distinct, vectors, strict=True))
        return [vectors_by_key[key] for key in keys]


def build_projection(kernel: KernelSum) -> Model:
    """Sentences -> `(sentences, width)`: kernel values against `samples`, times `weights`."""
    attrs = {"kernel": kernel, "samples": [], "weights": None}
    return Model(
        "kernel_projection", _run_model, init=_initialize_model, layers=kernel.encoders, attrs=attrs
    )


def store_sentences(projection: Model, sentences: Sequence[SentenceRef]) -> np.ndarray:
    """Make these the stored sentences, and return their Gram matrix."""
    projection.attrs["samples"] = projection.attrs["kernel"].extract_features(sentences)
    return _get_reference(projection, sentences).compare_samples(projection.attrs["samples"])


def _initialize_model(model: Model, X: Any = None, Y: Any = None) -> None:
    for encoder in model.layers:
        encoder.initialize(X=X)


def _run_model(
    model: Model, sentences: Sequence[SentenceRef], is_train: bool
) -> tuple[np.ndarray, Callable]:
    weights = model.attrs["weights"]
    if not sentences:
        return np.zeros((0, weights.shape[1])), lambda _: []
    return _get_reference(model, sentences).project_sentences(sentences, weights), lambda _: []


def _get_reference(model: Model, sentences: Sequence[SentenceRef]) -> ReferenceSet:
    """Prepare the stored sentences once, and again after training or loading replaces them."""
    attrs = model.attrs
    if "reference" not in attrs or attrs["reference"].samples is not attrs["samples"]:
        attrs["reference"] = ReferenceSet(
            attrs["kernel"], attrs["samples"], sentences[0][0].doc.vocab
        )
    return attrs["reference"]


def _get_encoder_input(sentence: SentenceRef) -> tuple[str, bool]:
    """Return the sentence's text and whether it starts a message, which fix its encoding."""
    segmented, index = sentence
    return segmented.doc[
        segmented.starts[index] : segmented.ends[index]
    ].text, segmented.starts_message(index)
