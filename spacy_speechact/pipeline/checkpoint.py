"""Resuming `spacy train` after an interruption."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from zlib import crc32

import safetensors.torch
import torch
from safetensors import safe_open
from spacy.attrs import ORTH
from spacy.training import Example

from ..doc import ACTS_KEY
from ..errors import ModelError
from ..io.output_files import create_file_atomically

_OPTIMIZER_PREFIX = "optimizer/"


class Checkpoint:
    """Saves the weights and the optimizer's state every `frequency` steps.

    spaCy's loop always starts at step 0. A resumed run therefore skips the updates that the
    checkpoint holds, which replays the batch order and the learning-rate schedule at no cost.
    """

    def __init__(self, path: Path, frequency: int, modules: Iterable[torch.nn.Module]) -> None:
        self.path, self.frequency = path, frequency
        self.modules = torch.nn.ModuleList(modules)
        self.step = self.checksum = 0
        self.saved = {"step": "0"}
        if path.exists():
            with safe_open(path, "pt") as file:
                self.saved = file.metadata()

    @property
    def is_replaying(self) -> bool:
        return self.step < int(self.saved["step"])

    def record_batch(self, examples: Iterable[Example]) -> None:
        for example in examples:
            labels = [span.label_ for span in example.reference.spans.get(ACTS_KEY, ())]
            data = example.reference.to_array(ORTH).tobytes() + "".join(labels).encode()
            self.checksum = crc32(data, self.checksum)

    def finish_step(self, optimizer: Any) -> None:
        was_replaying = self.is_replaying
        self.step += 1
        if not was_replaying and self.step % self.frequency == 0:
            self._save_state(optimizer)
        elif was_replaying and not self.is_replaying:
            self._restore_state(optimizer)

    def _save_state(self, optimizer: Any) -> None:
        tensors = self.modules.state_dict() | dict(_iter_optimizer_state(optimizer))
        metadata = {"step": str(self.step), "checksum": str(self.checksum)}
        with create_file_atomically(self.path) as temporary:
            safetensors.torch.save_file(tensors, temporary, metadata)

    def _restore_state(self, optimizer: Any) -> None:
        if self.saved["checksum"] != str(self.checksum):
            raise ModelError(
                f"The checkpoint {self.path} is from a run with other data or batches. "
                "Delete it to train from the start."
            )
        tensors = safetensors.torch.load_file(self.path)
        self.modules.load_state_dict(
            {name: tensors.pop(name) for name in self.modules.state_dict()}
        )
        for name, tensor in tensors.items():
            parameter, _, key = name.removeprefix(_OPTIMIZER_PREFIX).rpartition("/")
            optimizer.restored_states.setdefault(parameter, {})[key] = tensor


def _iter_optimizer_state(optimizer: Any) -> Iterator[tuple[str, torch.Tensor]]:
    if not hasattr(optimizer, "get_states"):
        raise ModelError("`checkpoint` needs the optimizer spacy_speechact.Adam.v1.")
    for parameter, state in optimizer.get_states().items():
        for key, tensor in state.items():
            yield f"{_OPTIMIZER_PREFIX}{parameter}/{key}", tensor
