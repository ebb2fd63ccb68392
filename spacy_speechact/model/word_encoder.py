"""The sentence encoder that reads words with an RNN."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import chain
from typing import Any, Literal

import numpy as np
import torch
from spacy.util import registry
from spacy.vocab import Vocab
from thinc.api import ArgsKwargs, Model, NumpyOps, torch2xp, xp2torch

from ..doc import SegmentedDoc
from ..errors import ModelError
from ..nn.padding import expand_ranges
from ..nn.sentence_encoder import UNKNOWN_ROW, SentenceEncoder
from ..text.normalise import normalise_word
from .lexicon import Lexicon
from .torch_wrapper import get_module, set_module, wrap_module
from .windows import HEAD_TOKENS, TAIL_TOKENS, Batch

# With these settings the vectors stay in the pipeline's vocabulary, and are read from there.
_VOCAB_VECTOR_MODES = ("frozen", "tuned")


@registry.architectures("spacy_speechact.WordEncoder.v1")
def build_word_encoder(
    width: int = 96,
    hidden_width: int = 96,
    depth: int = 1,
    cell: Literal["lstm", "gru"] = "lstm",
    pooling: Literal["max", "last"] = "max",
    vectors: Literal["none", "frozen", "tuned", "copied"] = "none",
    affix_rows: int = 12_000,
    max_words: int = 30_000,
    min_threads: int = 2,
    word_dropout: float = 0.05,
    bfloat16: bool = False,
) -> Model:
    """See docs/training.md for the settings."""
    model = wrap_module(SentenceEncoder, _convert_inputs, _convert_outputs)
    model.name = "word_encoder"
    model.init = _initialize_encoder
    model.attrs.update(
        network={
            "width": width,
            "hidden_width": hidden_width,
            "depth": depth,
            "cell": cell,
            "pooling": pooling,
        },
        lexicon=Lexicon(affix_rows),
        vectors=vectors,
        max_words=0 if vectors == "frozen" else max_words,
        min_threads=min_threads,
        word_dropout=word_dropout,
        bfloat16=bfloat16,
    )
    return model


def _initialize_encoder(model: Model, X: list[SegmentedDoc], Y: Any = None) -> None:
    """Build the network if there is none, and give the examples' new words a row each."""
    attrs, vocab = model.attrs, X[0].doc.vocab
    lexicon: Lexicon = attrs["lexicon"]
    is_new = get_module(model) is None
    use_vectors = attrs["vectors"] in _VOCAB_VECTOR_MODES or (
        is_new and attrs["vectors"] == "copied"
    )
    if is_new:
        network = attrs["network"] | ({"width": _get_vector_width(vocab)} if use_vectors else {})
        set_module(model, SentenceEncoder.from_settings(network | {"rows": 1 + lexicon.affix_rows}))
    module = get_module(model)
    candidates = [
        word for word in _rank_common_words(X, attrs["min_threads"]) if word not in lexicon.words
    ]
    words = candidates[: max(attrs["max_words"] - len(lexicon.words), 0)]
    # A trained network knows these words as unknown, which is a row of zeros.
    rows = torch.zeros(len(words), module.settings["width"])
    if is_new:
        rows.uniform_(-0.05, 0.05)
        if use_vectors:
            vectors = torch.from_numpy(_look_up_vectors(vocab, words))
            has_vector = vectors.any(dim=1)
            rows[has_vector] = vectors[has_vector] if attrs["vectors"] == "copied" else 0.0
    add_words(model, words, rows)


def add_words(model: Model, words: list[str], rows: torch.Tensor) -> None:
    """Extend an initialised encoder's vocabulary. rows: `(words, width)`."""
    lexicon = model.attrs["lexicon"]
    get_module(model).add_rows(rows)
    model.attrs["lexicon"] = Lexicon(lexicon.affix_rows, [*lexicon.words, *words])


def _rank_common_words(conversations: list[SegmentedDoc], min_threads: int) -> list[str]:
    """Rank words by the number of conversations that use them. Parts of one count once."""
    conversation_groups: dict[Any, list[SegmentedDoc]] = defaultdict(list)
    for segments in conversations:
        name = segments.stored.conversation.id
        conversation_groups[segments.orths.tobytes() if name is None else name].append(segments)
    strings = conversations[0].doc.vocab.strings
    normalised: dict[int, str] = {}
    counts: Counter[str] = Counter()
    for group in conversation_groups.values():
        orths = (
            np.unique(np.concatenate([segments.orths for segments in group]))
            .view(np.uint64)
            .tolist()
        )
        for orth in orths:
            if orth not in normalised:
                normalised[orth] = normalise_word(strings[orth])
        counts.update({normalised[orth] for orth in orths})
    common = [word for word, count in counts.items() if count >= min_threads and word.strip()]
    return sorted(common, key=lambda word: (-counts[word], word))


def _get_vector_width(vocab: Vocab) -> int:
    if not vocab.vectors.size:
        raise ModelError(
            "This model reads word vectors, but the pipeline has none. Name a pipeline that "
            'has them in `[initialize] vectors`, or set the encoder\'s `vectors` to "none".'
        )
    return vocab.vectors.shape[1]


def _look_up_vectors(vocab: Vocab, words: list[str]) -> np.ndarray:
    """Return `(words, width)`, with zeros for the words that have no vector."""
    vectors = np.zeros((len(words), _get_vector_width(vocab)), dtype=np.float32)
    if words:
        rows = NumpyOps().asarray(vocab.vectors.find(keys=words))
        vectors[rows >= 0] = NumpyOps().asarray(vocab.vectors.data[rows[rows >= 0]])
    return vectors


def _convert_inputs(model: Model, batch: Batch, is_train: bool) -> tuple[ArgsKwargs, Callable]:
    vocab = batch.windows[0].segments.doc.vocab
    words, tokens, lengths = read_words(batch)
    features = model.attrs["lexicon"].find_rows(words, vocab.strings)
    if is_train:
        features[np.random.random(len(features)) < model.attrs["word_dropout"], 0] = UNKNOWN_ROW
    device = model.shims[0].device  # type: ignore[attr-defined]
    vectors = None
    if model.attrs["vectors"] in _VOCAB_VECTOR_MODES:
        names = [normalise_word(vocab.strings[word]) for word in words]
        vectors = torch.as_tensor(_look_up_vectors(vocab, names), device=device)
    arguments = xp2torch(features, device=device), vectors, tokens, lengths, batch.dropout
    return ArgsKwargs(arguments, {"bfloat16": model.attrs["bfloat16"]}), lambda _: []


def read_words(batch: Batch) -> tuple[list[int], np.ndarray, np.ndarray]:
    """Return the distinct words' hashes, `(tokens,)` indices into them, `(sentences,)` lengths."""
    strings = batch.windows[0].segments.doc.vocab.strings
    orths, sentences = _read_tokens(batch)
    distinct, tokens = np.unique(orths, return_inverse=True)
    words = distinct.view(np.uint64).tolist()
    # Line wrapping must not matter. A sentence always keeps its first token.
    is_space = np.array([strings[word].isspace() for word in words])
    keep_mask = ~is_space[tokens] | (np.diff(sentences, prepend=-1) > 0)
    return words, *_truncate_sentences(tokens[keep_mask], np.bincount(sentences[keep_mask]))


def _read_tokens(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Return two `(tokens,)` arrays: each token's hash, and its sentence's index in the batch."""
    windows = [(window.segments, slice(window.start, window.stop)) for window in batch.windows]
    starts, ends = (
        np.fromiter(chain.from_iterable(getattr(s, name)[rows] for s, rows in windows), np.int64)
        for name in ("starts", "ends")
    )
    extents = [s.orths[s.starts[rows.start] : s.ends[rows.stop - 1]] for s, rows in windows]
    # Shift each window's token indices to its position in the joined extents.
    extent_lengths = np.array(list(map(len, extents)))
    first_rows = np.cumsum(batch.lengths) - batch.lengths
    shifts = np.cumsum(extent_lengths) - extent_lengths - starts[first_rows]
    shifts = np.repeat(shifts, batch.lengths)
    indices, sentences = expand_ranges(starts + shifts, ends + shifts)
    return np.concatenate(extents)[indices], sentences


def _truncate_sentences(tokens: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    remaining = np.repeat(np.cumsum(lengths), lengths) - np.arange(len(tokens))
    position = np.repeat(lengths, lengths) - remaining
    keep_mask = (position < HEAD_TOKENS) | (remaining <= TAIL_TOKENS)
    return tokens[keep_mask], np.minimum(lengths, HEAD_TOKENS + TAIL_TOKENS)


def _convert_outputs(model: Model, call: tuple[Any, Any], is_train: bool) -> tuple[Any, Callable]:
    output = call[1]

    def convert_gradient(gradient: Any) -> ArgsKwargs:
        return ArgsKwargs((output,), {"grad_tensors": xp2torch(gradient, device=output.device)})

    return torch2xp(output), convert_gradient
