"""Training the word-level tagger on millions of soft-labelled sentences.

`spacy train` holds two Docs for each conversation. This holds a few bytes for each token, and
draws its batches with array operations, so that it also keeps a GPU busy.
"""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from spacy.language import Language
from thinc.api import Model

from ..data.conversation import Conversation, Sentence
from ..doc import make_doc, segment_doc
from ..model.lexicon import Lexicon
from ..model.torch_wrapper import get_module
from ..model.turn_features import POSITION_FEATURES, TURN_FEATURES, extract_turn_features
from ..model.windows import Batch, Window
from ..model.word_encoder import read_words
from ..nn.conversation_tagger import Supervision
from ..nn.padding import expand_ranges
from ..nn.sentence_encoder import UNKNOWN_ROW
from ..tagset import FINE_ACTS
from ..text.normalise import normalise_word
from .soft_labels import TEACHER_MARKS, TEACHER_SCORES
from .typing_noise import add_typing_noise

_LABEL_INDICES = {name: index for index, name in enumerate(FINE_ACTS)}


@dataclass(frozen=True)
class DistillationConfig:
    """The rates are those of conversations in a batch, and for `word_dropout` of tokens."""

    steps: int = 12_000
    batch_sentences: int = 2048
    window_sentences: int = 32
    learn_rate: float = 0.006
    weight_decay: float = 0.03
    dropout: float = 0.1
    word_dropout: float = 0.04
    noise_rate: float = 0.3
    anonymous_rate: float = 0.1
    isolated_rate: float = 0.5
    seed: int = 0


class EncodedCorpus(NamedTuple):
    """Each conversation twice, as written and with typing noise, in flat arrays.

    tokens: `(tokens,)`, indices into `words`. sentence_lengths: `(sentences,)`.
    conversation_lengths: `(2 * conversations,)`. turn_features: `(sentences, 6)`.
    targets: `(sentences, 2 * labels + 1)`, the acts and then the second acts.
    word_counts: the number of conversations that use each normalised word.
    """

    words: list[str]
    word_counts: Counter[str]
    tokens: np.ndarray
    sentence_lengths: np.ndarray
    conversation_lengths: np.ndarray
    turn_features: np.ndarray
    targets: np.ndarray


def encode_corpus(
    nlp: Language, conversations: Iterable[Conversation], *, has_second_acts: bool
) -> EncodedCorpus:
    """has_second_acts: whether a hard label without a second act is evidence against one."""
    rng = random.Random(0)
    word_ids: dict[str, int] = {}
    word_counts: Counter[str] = Counter()
    counted: tuple[object, set[str]] = None, set()
    columns = []
    for conversation in conversations:
        variants = conversation, add_typing_noise(conversation, rng, casual=0.5, careless=0.7)
        segmented = [segment_doc(make_doc(nlp, variant, keep_acts=True)) for variant in variants]
        if not all(segmented):
            continue
        for segments in segmented:
            batch = Batch([Window(segments, 0, len(segments), slice(None))])
            orths, tokens, lengths = read_words(batch)
            words = [nlp.vocab.strings[orth] for orth in orths]
            ids = np.array([word_ids.setdefault(word, len(word_ids)) for word in words], np.int32)
            features = extract_turn_features(batch, list(TURN_FEATURES)).astype(bool)
            targets = _build_targets(segments.provided, has_second_acts)
            columns.append((ids[tokens], lengths, [len(lengths)], features, targets))
            # Consecutive parts of one conversation count once.
            counted = counted if counted[0] == conversation.id else (conversation.id, set())
            new_words = set(map(normalise_word, words)) - counted[1]
            counted[1].update(new_words)
            word_counts.update(new_words)
    arrays = map(np.concatenate, zip(*columns, strict=True))
    return EncodedCorpus(list(word_ids), word_counts, *arrays)


def _build_targets(sentences: Sequence[Sentence | None], has_second_acts: bool) -> np.ndarray:
    count = len(_LABEL_INDICES)
    targets = np.zeros((len(sentences), 2 * count + 1), np.float16)
    for row, sentence in zip(targets, sentences, strict=True):
        if sentence is None or sentence.fine_act is None:
            row[:count] = 1
            continue
        scores = sentence.extra.get(TEACHER_SCORES) or {sentence.fine_act: 1}
        total = sum(scores.values())
        for name, probability in scores.items():
            row[_LABEL_INDICES[name]] = probability / total
        if TEACHER_MARKS in sentence.extra:
            second_acts = sentence.extra[TEACHER_MARKS].get("second_acts", {})
        elif has_second_acts:
            second_act = sentence.to_dict().get("second_act")
            second_acts = {second_act: 1} if second_act else {}
        else:
            continue
        for name, probability in second_acts.items():
            row[count + _LABEL_INDICES[name]] = probability
        row[-1] = max(1 - sum(second_acts.values()), 0)
    return targets


class _ArrayBatch(NamedTuple):
    features: np.ndarray
    sentence_lengths: np.ndarray
    turn_features: np.ndarray
    window_lengths: np.ndarray
    targets: np.ndarray


def _draw_batches(
    corpora: Sequence[EncodedCorpus],
    weights: Sequence[float],
    lexicon: Lexicon,
    config: DistillationConfig,
) -> Iterator[_ArrayBatch]:
    """Yield random windows of conversations, from each corpus in proportion to its weight."""
    rng = np.random.default_rng(config.seed)
    features = np.concatenate(
        [np.array(list(map(lexicon.compute_rows, c.words)), np.int32)[c.tokens] for c in corpora]
    )
    token_counts, sentence_counts, turn_features, targets = (
        np.concatenate([getattr(corpus, name) for corpus in corpora])
        for name in ("sentence_lengths", "conversation_lengths", "turn_features", "targets")
    )
    token_starts = np.cumsum(token_counts) - token_counts
    sentence_starts = np.cumsum(sentence_counts) - sentence_counts
    window_lengths = np.minimum(sentence_counts, config.window_sentences)
    probabilities = np.concatenate(
        [
            weight * corpus.conversation_lengths / corpus.conversation_lengths.sum()
            for corpus, weight in zip(corpora, weights, strict=True)
        ]
    )
    variant_rates = np.resize([1 - config.noise_rate, config.noise_rate], len(probabilities))
    probabilities *= variant_rates / window_lengths
    cumulative = np.cumsum(probabilities) / probabilities.sum()
    mean_length = probabilities @ window_lengths / probabilities.sum()
    window_count = int(config.batch_sentences / mean_length) + 1
    isolated_count = int(window_count * config.isolated_rate)
    while True:
        drawn = np.searchsorted(cumulative[:-1], rng.random(window_count + isolated_count))
        lengths = window_lengths[drawn]
        lengths[:isolated_count] = 1
        # Offsets beyond the ends are clipped, so that the first and last sentences get their share.
        offsets = rng.integers(-(lengths // 2), sentence_counts[drawn] - lengths // 2)
        offsets = offsets.clip(0, sentence_counts[drawn] - lengths)
        starts = sentence_starts[drawn] + offsets
        rows, _ = expand_ranges(starts, starts + lengths)
        turns = turn_features[rows].astype(np.float32)
        is_anonymous = np.repeat(rng.random(len(drawn)) < config.anonymous_rate, lengths)
        turns[is_anonymous, len(POSITION_FEATURES) :] = 0
        turns[:isolated_count] = [name in POSITION_FEATURES for name in TURN_FEATURES]
        tokens, _ = expand_ranges(token_starts[rows], token_starts[rows] + token_counts[rows])
        words = features[tokens].astype(np.int64)
        words[rng.random(len(words)) < config.word_dropout, 0] = UNKNOWN_ROW
        yield _ArrayBatch(words, token_counts[rows], turns, lengths, targets[rows].astype("f"))


def distil_tagger(
    model: Model,
    corpora: Sequence[EncodedCorpus],
    weights: Sequence[float],
    config: DistillationConfig,
) -> Iterator[float]:
    """Train an initialised tagger over a word encoder in place, yielding each step's loss."""
    encoder, head = map(get_module, model.layers)
    device, label_count = encoder.table.device, len(_LABEL_INDICES)
    parameters = [*encoder.parameters(), *head.parameters()]
    optimizer = torch.optim.AdamW(
        parameters, betas=(0.9, 0.99), weight_decay=config.weight_decay, fused=True
    )
    batches = _draw_batches(corpora, weights, model.layers[0].attrs["lexicon"], config)
    for step, batch in zip(range(config.steps), batches, strict=False):
        rate_factor = min((step + 1) / 100, 1 - step / config.steps)
        optimizer.param_groups[0]["lr"] = config.learn_rate * rate_factor
        features = torch.as_tensor(batch.features, device=device)
        tokens = np.arange(len(features))
        vectors = encoder(features, None, tokens, batch.sentence_lengths, config.dropout)
        supervision = Supervision(
            batch.targets[:, :label_count],
            config.dropout,
            second_acts=batch.targets[:, label_count:],
        )
        turn_features = torch.as_tensor(batch.turn_features, device=device)
        loss = head(vectors, turn_features, batch.window_lengths, supervision)[0] / len(vectors)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        yield loss.item()
