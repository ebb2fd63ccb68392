"""A small convolutional network that scores a sentence boundary after each word.

scripts/train_boundaries.py trains it on text whose final punctuation was removed.
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load

# The width and dilation of each convolution.
LAYERS = (4, 1), (4, 2), (3, 1)
# The words that the network reads before and after a boundary.
CONTEXT_WORDS = (1 + sum((width - 1) * dilation for width, dilation in LAYERS)) // 2
PADDING = ""

_PUNCTUATION = "\"'“”‘’()[]{}<>*_`.,;:?!…-"
_FINAL_CHARACTERS = ',:;)"`.?!-'
SHAPE_COUNT = 1 + 6 * (len(_FINAL_CHARACTERS) + 1)
_EMOTICON = re.compile(r"[:;=]-?[()DPp/]+$|:\w+:$|<3$|[\u2600-\u27bf\U0001f300-\U0001faff]")
_BLOCK_WORDS = 2048
_ZERO = np.zeros((), np.float32)


class _Model(NamedTuple):
    word_ids: dict[str, int]
    # `(SHAPE_COUNT + words, width)`: the shapes' rows, then the words'.
    embeddings: np.ndarray
    # For each layer: window indices `(block, width)`, weights `(width * in, out)`, bias `(out,)`.
    layers: list[tuple[np.ndarray, np.ndarray, np.ndarray]]


def describe_token(token: str) -> tuple[list[str], int]:
    """Return the vocabulary keys of a whitespace-delimited `token`, best first, and its shape."""
    if token == PADDING:
        return ["<padding>"], 0
    word = token.strip(_PUNCTUATION)
    key = word.lower().replace("'", "").replace("’", "")
    if _EMOTICON.match(token):
        keys = ["<emoticon>"]
    elif key.isalpha():
        keys = [key, f"-{key[-3:]}", f"-{key[-1]}", "<word>"]
    elif not key:
        keys = ["<punctuation>"]
    elif key[0] == "@":
        keys = ["<mention>"]
    elif key[0].isdigit():
        keys = ["<number>"]
    else:
        keys = ["<url>" if key.startswith(("http", "www.")) else "<code>"]
    case = word[:1].isupper() + word.isupper() * word[:1].isupper()
    opening = case + 3 * (token[0] in '(["“')
    final = _FINAL_CHARACTERS.find(token[-1].replace("”", '"')) + 1
    return keys, 1 + opening + 6 * final


def encode_token(token: str, word_ids: dict[str, int]) -> tuple[int, int]:
    """Return the two embedding rows of `token`: those of its word and of its shape."""
    keys, shape = describe_token(token)
    return next((word_ids[key] for key in keys if key in word_ids), word_ids["<word>"]), shape


def is_known_word(word: str) -> bool:
    return word in _load_model().word_ids


def score_boundaries(tokens: Iterable[str]) -> list[float]:
    """Return the logit of a boundary after each of `tokens`.

    `CONTEXT_WORDS` times `PADDING` among the tokens separates independent texts.
    """
    model = _load_model()
    padding = [PADDING] * CONTEXT_WORDS
    rows = chain.from_iterable(map(_encode_cached, chain(padding[1:], tokens, padding)))
    ids = np.fromiter(rows, np.intp).reshape(-1, 2)
    margin = 2 * CONTEXT_WORDS - 1
    logits: list[float] = []
    for start in range(0, len(ids) - margin, _BLOCK_WORDS):
        vectors = model.embeddings.take(ids[start : start + _BLOCK_WORDS + margin], axis=0)
        states = vectors[:, 0] + vectors[:, 1]
        for depth, (windows, weights, bias) in enumerate(model.layers):
            if depth:
                np.maximum(states, _ZERO, out=states)
            row_count = len(states) - windows.item(0, -1)
            states = states.take(windows[:row_count], axis=0).reshape(row_count, -1).dot(weights)
            states += bias
        logits += states.ravel().tolist()
    return logits


@lru_cache(maxsize=1 << 15)
def _encode_cached(token: str) -> tuple[int, int]:
    return encode_token(token, _load_model().word_ids)


@cache
def _load_model() -> _Model:
    arrays = load((files("spacy_speechact") / "pretrained/boundaries.safetensors").read_bytes())
    words = arrays["vocabulary"].tobytes().decode().split()
    starts = np.arange(_BLOCK_WORDS + 2 * CONTEXT_WORDS)[:, None]
    layers = [
        (starts + dilation * np.arange(width), arrays[f"weights.{depth}"], arrays[f"bias.{depth}"])
        for depth, (width, dilation) in enumerate(LAYERS)
    ]
    word_ids = {word: index for index, word in enumerate(words, SHAPE_COUNT)}
    return _Model(word_ids, arrays["embeddings"].astype(np.float32), layers)
