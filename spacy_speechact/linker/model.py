"""The linker's network as a thinc Model. It is stored as safetensors, so loading runs no code."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from spacy.util import registry
from thinc.api import ArgsKwargs, Model, PyTorchWrapper_v3

from ..errors import ModelError
from .features import Features
from .network import LinkerNetwork, Outputs

BUNDLED_WEIGHTS = "linker.safetensors"


@registry.architectures("spacy_speechact.Linker.v1")
def build_linker(
    word_rows: int = 2048,
    word_width: int = 64,
    token_width: int = 48,
    sentence_width: int = 64,
    pair_width: int = 32,
) -> Model:
    """An untrained linker for any language: (Features, dropout) -> Outputs.

    Its backprop callback takes a scalar loss that was computed from the Outputs.
    """
    network = LinkerNetwork(word_rows, word_width, token_width, sentence_width, pair_width)
    return _wrap_network(network, language=None)


@registry.architectures("spacy_speechact.BundledLinker.v1")
def load_bundled_linker() -> Model:
    """The trained English linker that comes with the package."""
    weights = files("spacy_speechact") / "pretrained" / BUNDLED_WEIGHTS
    return _wrap_network(deserialize_network(weights.read_bytes()), language="en")


def get_network(model: Model) -> LinkerNetwork:
    return model.shims[0]._model


def serialize_network(network: LinkerNetwork, *, half_precision: bool = False) -> bytes:
    """Store each tensor in 16 bits if that is lossless, or if `half_precision` is set."""
    tensors = {}
    for name, tensor in network.state_dict().items():
        half = tensor.half()
        is_halved = half_precision or torch.equal(half.to(tensor.dtype), tensor)
        tensors[name] = half if is_halved and tensor.is_floating_point() else tensor
    return safetensors.torch.save(tensors)


def deserialize_network(data: bytes) -> LinkerNetwork:
    try:
        tensors = {
            name: tensor.float() if tensor.is_floating_point() else tensor
            for name, tensor in safetensors.torch.load(data).items()
        }
        widths = (len(tensors[f"{layer}.bias"]) for layer in ("convolution", "sentence", "reply"))
        with torch.device("meta"):
            network = LinkerNetwork(*tensors["words"].shape, *widths)
        network.vocabulary, network.vectors = tensors["vocabulary"], tensors["vectors"]
        network.load_state_dict(tensors, assign=True)
    except (SafetensorError, KeyError, RuntimeError, TypeError) as error:
        raise ModelError(
            f"The weights of answer_linker are damaged, or from a later version: {error}"
        ) from None
    return network


def _wrap_network(network: LinkerNetwork, language: str | None) -> Model:
    # The network is too small to gain from a GPU, so it stays on the CPU.
    model = PyTorchWrapper_v3(
        network,
        convert_inputs=_convert_inputs,
        convert_outputs=_convert_outputs,
        device=torch.device("cpu"),
        serialize_model=serialize_network,
        deserialize_model=_replace_network,
    )
    model.attrs["language"] = language
    return model


def _replace_network(network: LinkerNetwork, data: bytes, device: torch.device) -> LinkerNetwork:
    return deserialize_network(data)


def _convert_inputs(
    model: Model, inputs: tuple[Features, float], is_train: bool
) -> tuple[ArgsKwargs, Callable]:
    return ArgsKwargs(inputs, {}), lambda _: None


def _convert_outputs(
    model: Model, inputs_and_outputs: tuple[Any, Outputs], is_train: bool
) -> tuple[Outputs, Callable]:
    def convert_loss(loss: torch.Tensor) -> ArgsKwargs:
        return ArgsKwargs((loss,), {"grad_tensors": torch.ones_like(loss)})

    return inputs_and_outputs[1], convert_loss
