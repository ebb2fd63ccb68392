"""Vector files in the text format of GloVe, word2vec and fastText."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from spacy.training.initialize import read_vectors

from ..errors import InputError
from ..text.normalise import normalise_word

# spaCy checks the header with an assertion, and raises RuntimeError for an empty file.
_PARSE_ERRORS = (ValueError, AssertionError, RuntimeError, IndexError, EOFError, BadZipFile)


def read_pretrained_vectors(path: Path) -> tuple[list[str], NDArray[np.float32]]:
    """Return the words, in the form that the models look up, and their (words, width) table.

    Of several spellings with one form, the file's first is kept: these files begin with
    their most frequent words.
    """
    try:
        table, spellings, _ = read_vectors(path, truncate_vectors=0)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", str(path)) from None
    except _PARSE_ERRORS as error:
        reason = f"expected a word and its numbers on each line, as UTF-8 text ({error})"
        raise InputError(reason, str(path)) from None
    if not table.size or len(spellings) != len(table) or not np.isfinite(table).all():
        raise InputError("vectors are missing, or hold values that are not numbers", str(path))
    rows: dict[str, int] = {}
    for row, spelling in enumerate(spellings):
        rows.setdefault(normalise_word(spelling), row)
    return list(rows), table[list(rows.values())]
