"""A transformer that reads a whole conversation, under the heads for acts and item marks."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.util import registry
from thinc.api import Model

from ..data.conversation import Conversation
from ..extras import require_extra
from ..nn.item_heads import (
    IGNORED,
    SAME_ITEM,
    ItemHeads,
    ItemScores,
    ItemTargets,
    compute_item_loss,
)
from ..nn.padding import group_by_length
from ..tagset import TagSet
from .conversation_windows import SubwordWindow, make_subword_windows
from .gold_marks import GoldMarks
from .torch_wrapper import get_module, set_module, wrap_module
from .transformer_encoder import TRANSFORMER_LOCK, freeze_layers
lazy from .safe_hf_shim import build_transformer

_MAX_SUBWORDS = 4096
_MIN_LINK_PROBABILITY = 0.03
# (padding, total) subwords of one forward pass. On a GPU a call costs more than its padding.
_CPU_LIMITS, _GPU_TRAINING_LIMITS, _GPU_LIMITS = (128, 2048), (6000, 20_000), (2000, 48_000)


class MarkProbabilities(NamedTuple):
    """One conversation's predictions.

    acts: `(sentences, labels)`. second_acts: the same, with a last column for no act.
    untracked, open: `(sentences,)`, given that the sentence is an item, and a tracked one.
    links: probabilities by (link kind, later sentence, earlier sentence).
    """

    acts: np.ndarray
    second_acts: np.ndarray
    untracked: np.ndarray
    open: np.ndarray
    links: dict[tuple[int, int, int], float]

    def select_rows(self, rows: np.ndarray) -> MarkProbabilities:
        """Keep the sentences at `rows`, and the links between them."""
        new_rows = {row: index for index, row in enumerate(rows.tolist())}
        links = {
            (kind, new_rows[later], new_rows[earlier]): probability
            for (kind, later, earlier), probability in self.links.items()
            if later in new_rows and earlier in new_rows
        }
        return MarkProbabilities(
            self.acts[rows], self.second_acts[rows], self.untracked[rows], self.open[rows], links
        )


@registry.architectures("spacy_speechact.ConversationTransformer.v1")
def build_conversation_transformer(
    name: str, pair_width: int = 128, frozen_layers: int = 0
) -> Model:
    """Conversations -> MarkProbabilities; in training, (conversations, GoldMarks) -> the loss."""
    require_extra("transformers")
    return Model(
        "conversation_transformer",
        _run_model,
        init=_initialize_model,
        layers=[build_transformer(name, {}), wrap_module(ItemHeads)],
        attrs={
            "pair_width": pair_width,
            "frozen_layers": frozen_layers,
            "labels": [],
            "language": None,
        },
    )


def _initialize_model(model: Model, X: Any, Y: TagSet) -> None:
    transformer: Any = model.layers[0]
    transformer.initialize()
    labels = [list(label) for label in Y.labels]
    if labels != model.attrs["labels"]:
        heads = ItemHeads(
            input_width=transformer.transformer.config.hidden_size,
            pair_width=model.attrs["pair_width"],
            label_count=len(labels),
        )
        set_module(model.layers[1], heads)
        model.attrs["labels"] = labels


def _run_model(model: Model, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    """In training the gradients are accumulated here, so that one group's activations are held."""
    with TRANSFORMER_LOCK, torch.set_grad_enabled(is_train):
        output = _accumulate_gradients(model, *inputs) if is_train else _predict(model, inputs)
    return output, lambda _: []


def _accumulate_gradients(
    model: Model, conversations: Sequence[Conversation], gold: Sequence[GoldMarks]
) -> float:
    transformer: Any = model.layers[0]
    if model.attrs["frozen_layers"]:
        freeze_layers(transformer.transformer, model.attrs["frozen_layers"])
    labelled_count = max(sum(int((marks.acts != 1).any(1).sum()) for marks in gold), 1)
    losses = []
    for group, scores in _score_windows(model, conversations, is_train=True):
        targets = _collate_targets([(gold[index], window) for index, window in group])
        targets = ItemTargets(*(tensor.to(scores.acts.device) for tensor in targets))
        loss = compute_item_loss(scores, targets) / labelled_count
        loss.backward()
        losses.append(loss.detach())
    return float(sum(losses))


def _predict(model: Model, conversations: Sequence[Conversation]) -> list[MarkProbabilities]:
    label_count = len(model.attrs["labels"])
    shapes = (label_count,), (label_count + 1,), (), ()
    counts = (sum(len(message.sentences) for message in c.messages) for c in conversations)
    results = [
        MarkProbabilities(*(np.zeros((count, *shape)) for shape in shapes), {})  # type: ignore[call-arg,arg-type]
        for count in counts
    ]
    for group, scores in _score_windows(model, conversations, is_train=False):
        tensors = (
            scores.acts.softmax(-1),
            scores.second_acts.softmax(-1),
            scores.untracked.sigmoid(),
            scores.open.sigmoid(),
        )
        columns = [tensor.cpu().numpy() for tensor in tensors]
        links = scores.compute_link_probabilities().cpu().numpy()
        for row, (index, window) in enumerate(group):
            result, keep_rows = results[index], np.flatnonzero(window.keep_mask)
            for output, column in zip(result[:-1], columns, strict=True):
                output[window.indices[keep_rows]] = column[row, keep_rows]
            window_links = links[row][:, keep_rows]
            for kind, later, earlier in np.argwhere(window_links > _MIN_LINK_PROBABILITY).tolist():
                key = kind, int(window.indices[keep_rows[later]]), int(window.indices[earlier])
                result.links[key] = float(window_links[kind, later, earlier])
    return results


def _score_windows(
    model: Model, conversations: Sequence[Conversation], *, is_train: bool
) -> Iterator[tuple[list[tuple[int, SubwordWindow]], ItemScores]]:
    """Yield groups of windows of similar length, each with the index of its conversation."""
    transformer: Any = model.layers[0]
    network, tokenizer = transformer.transformer.train(is_train), transformer.tokenizer
    # Two positions are reserved in RoBERTa's table.
    max_subwords = min(network.config.max_position_embeddings - 2, _MAX_SUBWORDS)
    windows = [
        (index, window)
        for index, conversation in enumerate(conversations)
        for window in make_subword_windows(conversation, tokenizer, max_subwords)
    ]
    on_gpu = network.device.type == "cuda"
    limits = (_GPU_TRAINING_LIMITS if is_train else _GPU_LIMITS) if on_gpu else _CPU_LIMITS
    lengths = np.array([len(window.subwords) for _, window in windows], dtype=int)
    for indices in group_by_length(lengths, max_padding=limits[0], max_items=limits[1]):
        group = [windows[index] for index in indices]
        subwords, sentence_ids, structure = (
            _stack_padded([getattr(window, name) for _, window in group], -1).to(network.device)
            for name in ("subwords", "sentence_ids", "structure")
        )
        with torch.autocast("cuda", torch.bfloat16, enabled=on_gpu):
            states = network(subwords.clamp(min=0), subwords >= 0).last_hidden_state
        sentences = torch.arange(structure.shape[1], device=network.device)
        pooling = (sentence_ids[:, None] == sentences[:, None]).float()
        vectors = pooling @ states.float() / pooling.sum(-1, keepdim=True).clamp(min=1)
        yield group, get_module(model.layers[1])(vectors, structure)


def _collate_targets(pairs: list[tuple[GoldMarks, SubwordWindow]]) -> ItemTargets:
    columns = [
        _stack_padded([marks[column][window.indices] for marks, window in pairs], padding)
        for column, padding in enumerate((1, IGNORED, IGNORED, IGNORED))
    ]
    size = columns[0].shape[1]
    links = torch.zeros(len(pairs), SAME_ITEM + 1, size, size)
    for row, (marks, window) in enumerate(pairs):
        visible = marks.links[np.isin(marks.links[:, 1:], window.indices).all(1)]
        later, earlier = np.searchsorted(window.indices, visible[:, 1:]).T
        links[row, visible[:, 0], later, earlier] = 1
    return ItemTargets(*columns, links)  # type: ignore[call-arg]


def _stack_padded(arrays: list[np.ndarray], padding: int) -> torch.Tensor:
    return torch.nn.utils.rnn.pad_sequence(
        list(map(torch.from_numpy, arrays)), batch_first=True, padding_value=padding
    )
