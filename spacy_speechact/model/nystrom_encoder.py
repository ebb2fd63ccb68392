"""The sentence encoder whose vectors' dot products approximate a kernel (Nyström's method)."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np
from spacy.util import registry
from thinc.api import Model

from ..doc import SegmentedDoc
from ..kernels.kernel_sum import KernelSum
from .kernel_projection import build_projection, store_sentences
from .windows import Batch

_MIN_EIGENVALUE_RATIO = 1e-6


@registry.architectures("spacy_speechact.NystromEncoder.v1")
def build_nystrom_encoder(
    kernel: KernelSum, landmarks: int = 512, scale: float = 8.0, beside: Model | None = None
) -> Model:
    """Compare each sentence with a sample of the training sentences, and learn nothing.

    scale: the norm of the vectors; at 1 those of `beside` would dominate.
    beside: another sentence encoder, whose vectors are joined to these.
    """
    layers = [build_projection(kernel), *([beside] if beside else [])]
    attrs = {"landmarks": landmarks, "scale": scale, "cache": _VectorCache()}
    return Model("nystrom_encoder", _run_model, init=_initialize_model, layers=layers, attrs=attrs)


class _VectorCache:
    """The vectors of the training sentences, reused in every epoch. Not serialised."""

    def __init__(self) -> None:
        self.vectors: dict[tuple[Any, ...], np.ndarray] = {}


def _initialize_model(model: Model, X: list[SegmentedDoc], Y: Any = None) -> None:
    projection, *extra_encoders = model.layers
    for encoder in extra_encoders:
        encoder.initialize(X=X)
    if projection.attrs["samples"]:
        return
    projection.initialize(X=X)
    sentences = [(segmented, index) for segmented in X for index in range(len(segmented))]
    landmarks = random.sample(sentences, min(model.attrs["landmarks"], len(sentences)))
    values, vectors = np.linalg.eigh(store_sentences(projection, landmarks))
    keep_mask = values > _MIN_EIGENVALUE_RATIO * values[-1]
    weights = model.attrs["scale"] * vectors[:, keep_mask] / np.sqrt(values[keep_mask])
    projection.attrs["weights"] = np.ascontiguousarray(weights)


def _run_model(model: Model, batch: Batch, is_train: bool) -> tuple[Any, Callable]:
    projection, *extra_encoders = model.layers
    features = model.ops.asarray2f(
        _project_batch(projection, batch, model.attrs["cache"], is_train)
    )
    if not extra_encoders:
        return features, lambda _: []
    vectors, backprop = extra_encoders[0](batch, is_train)
    width = vectors.shape[1]
    return model.ops.xp.hstack([vectors, features]), lambda d: backprop(d[:, :width].copy())


def _project_batch(projection: Model, batch: Batch, cache: _VectorCache, is_train: bool) -> Any:
    windows = [(segmented, range(start, stop)) for segmented, start, stop, _ in batch.windows]
    if not is_train:
        return projection.predict(
            [(segmented, index) for segmented, rows in windows for index in rows]
        )
    blocks = []
    for segmented, rows in windows:
        key = segmented.orths.tobytes(), tuple(segmented.starts), tuple(segmented.ends), rows
        if key not in cache.vectors:
            sentences = [(segmented, index) for index in rows]
            cache.vectors[key] = projection.predict(sentences).astype(np.float32)
        blocks.append(cache.vectors[key])
    return np.concatenate(blocks)
