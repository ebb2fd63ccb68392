"""Word vectors as a spaCy pipeline directory, which is what `[initialize] vectors` names."""

import json
from pathlib import Path

import numpy as np
import spacy
from numpy.typing import NDArray
from spacy.language import Language
from spacy.vectors import Vectors

from ..errors import InputError, SpeechActError
from ..io.output_files import create_directory_atomically

_PIPELINE_FILES = {"config.cfg", "meta.json", "tokenizer", "vocab"}


def create_blank_pipeline(lang: str) -> Language:
    try:
        return spacy.blank(lang)
    except ImportError:
        raise SpeechActError(f'spaCy cannot load the language "{lang}"') from None


def check_destination(directory: Path) -> None:
    """Raise before training if `directory` cannot be created or holds anything but vectors."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        is_occupied = any(directory.iterdir()) and not _is_vectors_pipeline(directory)
    except OSError as error:
        raise InputError(
            f"cannot be used as a directory: {error.strerror}", str(directory)
        ) from None
    if is_occupied:
        raise InputError("the directory holds something other than vectors", str(directory))


def _is_vectors_pipeline(directory: Path) -> bool:
    try:
        meta = json.loads((directory / "meta.json").read_bytes())
    except FileNotFoundError, ValueError:
        return False
    # Saving replaces the whole directory, so it must hold no other files.
    has_extra_files = not {path.name for path in directory.iterdir()} <= _PIPELINE_FILES
    return isinstance(meta, dict) and meta.get("components") == [] and not has_extra_files


def save_vectors(words: list[str], table: NDArray[np.float32], directory: Path, lang: str) -> None:
    """Write a (words, width) table. No other text is saved."""
    nlp = create_blank_pipeline(lang)
    keys = [nlp.vocab.strings.add(word) for word in words]
    nlp.vocab.vectors = Vectors(
        strings=nlp.vocab.strings, data=table, keys=keys, name=f"{lang}_speechact.vectors"
    )
    with create_directory_atomically(directory) as temporary:
        nlp.to_disk(temporary)
