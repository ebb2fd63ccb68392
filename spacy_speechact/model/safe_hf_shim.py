"""spacy-transformers' model, made safe to load from an untrusted source.

Its loader writes files under the names stored in the model, and hands stored options to the
tokenizer, one of which would run the model's own code.
"""

import re
from typing import Any, cast

import srsly
from spacy_transformers.layers.hf_shim import HFShim
from spacy_transformers.layers.transformer_model import TransformerModel
from spacy_transformers.span_getters import get_doc_spans

from ..errors import ModelError

_TOKENIZER_FILE = re.compile(r"\w[\w.-]*\.(json|txt|model|jinja)")


class CheckedShim(HFShim):
    def from_bytes(self, bytes_data: bytes) -> Any:
        check_saved_transformer(bytes_data)
        return super().from_bytes(bytes_data)


def check_saved_transformer(data: bytes) -> None:
    saved = cast(dict[str, Any], srsly.msgpack_loads(data))
    stored = dict(saved["tokenizer"])
    options = {*stored.pop("kwargs", {}), *saved["_init_tokenizer_config"]} - {"use_fast"}
    options |= {"trust_remote_code", "auto_map"} & {
        *saved["config"],
        *saved["_init_transformer_config"],
    }
    unsafe = [*options, *(name for name in stored if not _TOKENIZER_FILE.fullmatch(name))]
    if unsafe:
        raise ModelError(f"Refusing to load a transformer that could run code: it has {unsafe}.")


def build_transformer(name: str, config: dict[str, Any]) -> TransformerModel:
    model = TransformerModel(name, get_doc_spans, {"use_fast": True}, config)
    model.layers[0].shims[0].__class__ = CheckedShim
    return model
