"""The one architecture: any sentence encoder under the conversation bi-LSTM and its output."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any, Literal

import torch
from spacy.util import registry
from thinc.api import ArgsKwargs, Model, torch2xp, xp2torch
from torch.nn import Linear

from ..doc import SegmentedDoc
from ..nn.conversation_tagger import ConversationTagger
from ..tagset import Label, TagSet
from .torch_wrapper import get_module, set_module, wrap_module
from .turn_features import POSITION_FEATURES, SPEAKER_FEATURES, extract_turn_features
from .windows import Batch, Window
from .word_encoder import build_word_encoder

BUNDLED_WEIGHTS = "model.bin"


@registry.architectures("spacy_speechact.Tagger.v1")
def build_tagger(
    encoder: Model,
    hidden_width: int = 96,
    output: Literal["crf", "softmax"] = "crf",
    decoding: Literal["marginal", "viterbi"] = "marginal",
    message_position: bool = True,
    speaker_change: bool = True,
    second_acts: bool = False,
) -> Model:
    """Batch -> Prediction, or in training -> `(3,)` losses, whose gradient is their weights.

    The encoder takes a Batch and returns `(sentences, width)`. It is initialised with the
    Units of the training conversations.
    """
    head = wrap_module(ConversationTagger, _convert_inputs, _convert_outputs)
    head.attrs["cues"] = [*POSITION_FEATURES * message_position, *SPEAKER_FEATURES * speaker_change]
    head.attrs["viterbi"] = decoding == "viterbi"
    return Model(
        "speech_act_tagger",
        _tag_batch,
        init=_initialize_tagger,
        layers=[encoder, head],
        attrs={
            "hidden_width": hidden_width,
            "output": output,
            "second_acts": second_acts,
            "labels": [],
            "language": None,
        },
    )


@registry.architectures("spacy_speechact.Bundled.v1")
def load_bundled() -> Model:
    """The trained English model that comes with the package."""
    weights = files("spacy_speechact") / "pretrained" / BUNDLED_WEIGHTS
    return build_tagger(build_word_encoder()).from_bytes(weights.read_bytes())


def get_tagset(model: Model) -> TagSet:
    return TagSet(tuple(Label(*label) for label in model.attrs["labels"]))


def get_head(model: Model) -> ConversationTagger:
    return get_module(model.layers[1])


def _initialize_tagger(model: Model, X: list[SegmentedDoc], Y: TagSet) -> None:
    """Build what is missing. Trained weights stay, apart from the outputs of dropped labels."""
    encoder, head = model.layers
    encoder.initialize(X=X)
    old, old_labels = get_head(model), get_tagset(model).labels
    if Y.labels == old_labels:
        return
    if old is None:
        sample = Batch([Window(X[0], 0, 1, slice(None))])
        settings = model.attrs | {
            "input_width": encoder.predict(sample).shape[1],
            "cues": len(head.attrs["cues"]),
        }
    else:
        settings = old.settings
    new = ConversationTagger.from_settings(settings | {"labels": len(Y.labels)})
    if old is not None:
        new.context = old.context
        rows = [row for row, label in enumerate(Y.labels) if label in old_labels]
        old_rows = [old_labels.index(Y.labels[row]) for row in rows]
        _copy_outputs(old.emit, old_rows, new.emit, rows)
        if old.emit_second and new.emit_second:
            new.emit_second.bias.data.fill_(-10)
            _copy_outputs(old.emit_second, [*old_rows, -1], new.emit_second, [*rows, -1])
    set_module(head, new)
    model.attrs["labels"] = [list(label) for label in Y.labels]


def _copy_outputs(source: Linear, source_rows: list[int], target: Linear, rows: list[int]) -> None:
    target.weight.data[rows] = source.weight.data[source_rows].cpu()
    target.bias.data[rows] = source.bias.data[source_rows].cpu()


def _tag_batch(model: Model, batch: Batch, is_train: bool) -> tuple[Any, Callable]:
    encoder, head = model.layers
    vectors, backprop_encoder = encoder(batch, is_train)
    output, backprop_head = head((vectors, batch), is_train)
    return output, lambda weights: backprop_encoder(backprop_head(weights))


def _convert_inputs(
    head: Model, inputs: tuple[Any, Batch], is_train: bool
) -> tuple[ArgsKwargs, Callable]:
    vectors, batch = inputs
    device = head.shims[0].device  # type: ignore[attr-defined]
    arguments: tuple[Any, ...] = (
        xp2torch(vectors, requires_grad=is_train, device=device),
        torch.as_tensor(extract_turn_features(batch, head.attrs["cues"]), device=device),
        batch.lengths,
    )
    options = {"supervision": batch.supervision, "viterbi": head.attrs["viterbi"]}
    return ArgsKwargs(arguments, options), lambda _: torch2xp(arguments[0].grad)


def _convert_outputs(head: Model, call: tuple[Any, Any], is_train: bool) -> tuple[Any, Callable]:
    output = call[1]

    def convert_gradient(weights: list[float]) -> ArgsKwargs:
        return ArgsKwargs((output,), {"grad_tensors": output.new_tensor(weights)})

    return output.tolist() if isinstance(output, torch.Tensor) else output, convert_gradient
