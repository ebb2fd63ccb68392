"""The sentence encoder that reads with a spacy-transformers model (the `transformers` extra)."""

import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc, Span
from spacy.util import registry
from thinc.api import Model, torch2xp, xp2torch

from ..extras import require_extra
from ..nn.padding import group_by_length
from ..nn.runtime import supports_native_bfloat16
from .windows import HEAD_TOKENS, SENTENCE_TOKENS, TAIL_TOKENS, Batch
lazy from .safe_hf_shim import build_transformer

_NEW_MESSAGE, _NEW_SENTENCE = "#", "|"
# A link or a path would otherwise become dozens of word pieces.
_TOKEN_CHARACTERS = 20
_LAYER_INDEX = re.compile(r"\.(\d+)\.")
# The transformer's dropout follows a mode that every call switches.
TRANSFORMER_LOCK = threading.Lock()


@registry.architectures("spacy_speechact.TransformerEncoder.v1")
def build_transformer_encoder(
    name: str,
    passage_characters: int = 500,
    bfloat16: bool = True,
    frozen_layers: int = 0,
    transformer_config: dict[str, Any] | None = None,
) -> Model:
    """Read neighbouring sentences together, and average each sentence's word pieces."""
    require_extra("transformers")
    return Model(
        "transformer_encoder",
        _encode_batch,
        init=_initialize_encoder,
        layers=[build_transformer(name, transformer_config or {})],
        attrs={
            "passage_characters": passage_characters,
            "bfloat16": bfloat16,
            "frozen_layers": frozen_layers,
        },
    )


def _initialize_encoder(model: Model, X: Any = None, Y: Any = None) -> None:
    model.layers[0].initialize()


def _encode_batch(model: Model, batch: Batch, is_train: bool) -> tuple[Any, Callable]:
    transformer: Any = model.layers[0]
    if is_train:
        freeze_layers(transformer.transformer, model.attrs["frozen_layers"])
    passages = list(_build_passages(batch, model.attrs["passage_characters"]))
    sizes = np.array([len(doc) for doc, _ in passages])
    counts = np.array([len(lengths) for _, lengths in passages])
    start_indices = np.cumsum(counts) - counts
    device = transformer.transformer.device
    vectors = torch.zeros(int(counts.sum()), transformer.transformer.config.hidden_size).to(device)
    calls = []
    use_bfloat16 = model.attrs["bfloat16"] and supports_native_bfloat16(device)
    with TRANSFORMER_LOCK, torch.autocast("cpu", torch.bfloat16, enabled=use_bfloat16):
        # On a CPU, the fused attention's backward pass doubles the time of a training step.
        if is_train and device.type == "cpu":
            transformer.transformer.set_attn_implementation("eager")
        for group in group_by_length(sizes, max_padding=64, max_items=1024):
            output, backprop = transformer([passages[index][0] for index in group], is_train)
            rows = [start_indices[index] + step for index in group for step in range(counts[index])]
            states = output.model_output.last_hidden_state.detach()
            lengths = [length for index in group for length in passages[index][1]]
            pooling = _build_pooling_matrix(output.align, lengths, states.shape[:2].numel()).to(
                device
            )
            with torch.autocast("cpu", enabled=False):
                vectors[rows] = pooling @ states.flatten(0, 1).float()
            if is_train:
                calls.append((rows, pooling, output, backprop))

    def backprop_sentences(gradient: Any) -> list[Any]:
        gradient = xp2torch(gradient, device=device)
        for rows, pooling, output, backprop in calls:
            states = output.model_output.last_hidden_state
            subwords = (pooling.T @ gradient[rows]).view_as(states).to(states.dtype)
            backprop(replace(output, model_output={"last_hidden_state": subwords}))
        return []

    return torch2xp(vectors), backprop_sentences


def freeze_layers(network: torch.nn.Module, layers: int) -> None:
    """Disable gradients for the embeddings and for the lowest `layers` layers."""
    for name, parameter in network.named_parameters():
        layer_match = _LAYER_INDEX.search(name)
        if "embeddings" in name or (layer_match and int(layer_match[1]) < layers):
            parameter.requires_grad_(False)


def _build_passages(batch: Batch, limit: int) -> Iterator[tuple[Doc, list[int]]]:
    """Yield passages of whole sentences, each with its sentences' lengths in tokens."""
    spans = batch.iter_spans()
    for segments, start, stop, _ in batch.windows:
        sentences: list[list[tuple[str, bool]]] = []
        characters = 0
        for index in range(start, stop):
            tokens = [
                (_NEW_MESSAGE if segments.starts_message(index) else _NEW_SENTENCE, True),
                *_truncate_sentence(next(spans)),
            ]
            character_count = sum(len(word) + space for word, space in tokens)
            if sentences and characters + character_count > limit:
                yield _make_passage(segments.doc, sentences)
                sentences, characters = [], 0
            sentences.append(tokens)
            characters += character_count
        yield _make_passage(segments.doc, sentences)


def _truncate_sentence(span: Span) -> list[tuple[str, bool]]:
    tokens = [token for token in span if not token.is_space]
    if len(tokens) > SENTENCE_TOKENS:
        tokens = tokens[:HEAD_TOKENS] + tokens[-TAIL_TOKENS:]
    joined = {token.idx for token in tokens}
    return [
        (token.text[:_TOKEN_CHARACTERS], token.idx + len(token) not in joined) for token in tokens
    ]


def _make_passage(doc: Doc, sentences: list[list[tuple[str, bool]]]) -> tuple[Doc, list[int]]:
    words, spaces = zip(*(token for sentence in sentences for token in sentence), strict=True)
    return Doc(doc.vocab, words=list(words), spaces=list(spaces)), list(map(len, sentences))


def _build_pooling_matrix(alignment: Any, lengths: list[int], subwords: int) -> torch.Tensor:
    """Return `(sentences, pieces)`, whose rows average each sentence's word pieces."""
    sentence_of_token = np.repeat(np.arange(len(lengths)), lengths)
    sentence_of_piece = np.repeat(sentence_of_token, alignment.lengths)
    pooling = torch.zeros(len(lengths), subwords)
    pooling[sentence_of_piece, alignment.data.ravel()] = 1.0
    return pooling / pooling.sum(1, keepdim=True).clamp(min=1.0)
