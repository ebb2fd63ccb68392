import pytest
import spacy

from spacy_speechact import ModelError
from spacy_speechact.model import torch_wrapper


def test_later_format_version_is_rejected(nlp, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(torch_wrapper, "_FORMAT_VERSION", 99)
        saved = nlp.get_pipe("speech_act").to_bytes(exclude=["vocab"])
    with pytest.raises(ModelError, match="format version 99"):
        spacy.blank("en").add_pipe("speech_act").from_bytes(saved, exclude=["vocab"])
