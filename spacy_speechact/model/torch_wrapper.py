"""thinc's PyTorchWrapper around a module whose sizes are known only after initialising.

A module is saved with its own settings, so loading needs neither data nor a matching config,
and as safetensors, so loading runs no code. The keys of `module.settings` are the stored format;
the class method `from_settings` maps them to constructor arguments.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import safetensors.torch
import srsly
import torch
from thinc.api import Model, PyTorchWrapper_v3, get_torch_default_device
from torch import nn

from ..errors import ModelError

_FORMAT_VERSION = 2


def wrap_module(
    module_class: Any, inputs: Callable | None = None, outputs: Callable | None = None
) -> Model:
    return PyTorchWrapper_v3(
        nn.Identity(),
        convert_inputs=inputs,
        convert_outputs=outputs,
        serialize_model=_serialize_module,
        deserialize_model=partial(_deserialize_module, module_class),
    )


def get_module(wrapper: Model) -> Any:
    """Return the wrapped module, or None until it is initialised or loaded."""
    module = wrapper.shims[0]._model
    return None if isinstance(module, nn.Identity) else module


def set_module(wrapper: Model, module: nn.Module) -> None:
    wrapper.shims[0]._model = module.to(get_torch_default_device())


def _serialize_module(module: nn.Module) -> bytes:
    if isinstance(module, nn.Identity):
        return b""
    weights = {
        name: _halve_if_exact(tensor.cpu())
        for name, tensor in module.state_dict().items()
        if not name.startswith("discriminator.")  # It serves training only.
    }
    saved = {
        "version": _FORMAT_VERSION,
        "settings": module.settings,
        "weights": safetensors.torch.save(weights),
    }
    return srsly.msgpack_dumps(saved)


def _halve_if_exact(tensor: torch.Tensor) -> torch.Tensor:
    half = tensor.half()
    return half if torch.equal(half.float(), tensor) else tensor.clone()


def _deserialize_module(
    module_class: Any, _: nn.Module, data: bytes, device: torch.device
) -> nn.Module:
    if not data:
        return nn.Identity()
    saved = cast(dict[str, Any], srsly.msgpack_loads(data))
    if (version := saved.get("version", 1)) > _FORMAT_VERSION:
        raise ModelError(
            f"The model was saved in format version {version}, and this spacy_speechact reads "
            f"versions up to {_FORMAT_VERSION}. Upgrade spacy_speechact."
        )
    weights = safetensors.torch.load(saved["weights"])
    with torch.device("meta"):
        module = module_class.from_settings(saved["settings"])
    module.load_state_dict({name: tensor.float() for name, tensor in weights.items()}, assign=True)
    return module.to(device)
