"""The network's input: token hashes, and hand-made features of sentences, replies and pairs."""

from typing import NamedTuple

import numpy as np
import torch

from ..nn.padding import expand_ranges
from ..tagset import FINE_ACTS
from .arrays import compute_offsets, stack_columns
from .candidates import Candidates
from .inputs import UNKNOWN
from .overlap import HashSets, hash_bigrams

SENTENCE_FEATURE_COUNT, REPLY_FEATURE_COUNT, PAIR_FEATURE_COUNT = 20, 40, 7

# Of a longer sentence, the network reads the start and the last few tokens.
_SENTENCE_TOKENS = 40
_FINAL_TOKENS = 4
# The tokens between two sentences are mostly a quotation, which an inline answer follows.
_QUOTATION_TOKENS = (12, 48)

_IS_CONTENT_ACT = np.array([info.act not in (None, "Polite") for info in FINE_ACTS.values()])


class Features(NamedTuple):
    """The tensors of a batch. See `Candidates` for item sentences, replies and pairs."""

    tokens: torch.Tensor  # (tokens, 3): as in LinkerInput, with zeros around each sentence
    token_offsets: torch.Tensor  # (sentences + 1,): the index of the zeros before each sentence
    acts: torch.Tensor  # (sentences, 2)
    sentences: torch.Tensor  # (sentences, SENTENCE_FEATURE_COUNT)
    neighbours: torch.Tensor  # (sentences, 2): whether a previous and a next sentence exist
    sentence_messages: torch.Tensor  # (sentences,)
    sentence_offsets: torch.Tensor  # (messages + 1,)
    lead_sentences: torch.Tensor  # (messages,): the first sentence that is not a courtesy
    item_sentences: torch.Tensor  # (items,)
    item_offsets: torch.Tensor  # (messages + 1,)
    replies: torch.Tensor  # (replies, REPLY_FEATURE_COUNT)
    reply_items: torch.Tensor  # (replies,)
    reply_messages: torch.Tensor  # (replies,)
    reaction_messages: torch.Tensor  # (replies,): the message that reacts to the reply
    reaction_kinds: torch.Tensor  # (replies,): 0 for none, 1 by a third party, 2 by the asker
    allowed_links: torch.Tensor  # (replies, 2)
    pairs: torch.Tensor  # (pairs, PAIR_FEATURE_COUNT)
    pair_sentences: torch.Tensor  # (pairs,)
    pair_replies: torch.Tensor  # (pairs,)
    pair_offsets: torch.Tensor  # (replies + 1,)
    same_item_pairs: torch.Tensor  # (same-item pairs,): indices of pairs
    same_item_sources: torch.Tensor  # (same-item pairs,): the item index of the later sentence


def extract_features(batch: Candidates) -> Features:
    builder = _FeatureBuilder(batch)
    reaction_messages, reaction_kinds = builder.find_reactions()
    arrays = (
        *builder.build_tokens(),
        batch.acts,
        builder.build_sentence_features(),
        builder.find_neighbours(),
        batch.messages,
        batch.sentence_offsets,
        builder.find_lead_sentences(),
        batch.item_sentences,
        batch.items_before[batch.sentence_offsets],
        builder.build_reply_features(reaction_messages, reaction_kinds),
        batch.reply_items,
        batch.reply_messages,
        reaction_messages,
        reaction_kinds,
        batch.allowed_links,
        builder.build_pair_features(),
        batch.pair_sentences,
        batch.pair_replies,
        batch.pair_offsets,
        batch.same_item_pairs,
        batch.items_before[batch.pair_sentences[batch.same_item_pairs]],
    )
    return Features(*map(torch.from_numpy, arrays))


class _FeatureBuilder:
    def __init__(self, batch: Candidates) -> None:
        self.batch = batch
        sentence_count, message_count = len(batch.messages), len(batch.authors)
        self.lengths = batch.token_ends - batch.token_starts
        self.read_lengths = np.minimum(self.lengths, _SENTENCE_TOKENS)
        positions, self.token_sentences = expand_ranges(0 * self.lengths, self.read_lengths)
        skipped = (self.lengths - self.read_lengths)[self.token_sentences]
        positions += skipped * (positions >= _SENTENCE_TOKENS - _FINAL_TOKENS)
        self.token_indices = positions + batch.token_starts[self.token_sentences]

        is_content = batch.tokens[self.token_indices, 2] > 0
        hashes = batch.tokens[self.token_indices[is_content], 0]
        sentences = self.token_sentences[is_content]
        self.sentence_words = HashSets(hashes, sentences, sentence_count)
        self.message_words = HashSets(hashes, batch.messages[sentences], message_count)

        self.is_content = _IS_CONTENT_ACT[batch.acts].any(1)
        self.content_before = compute_offsets(self.is_content)
        self.conversations = batch.conversations[batch.messages]
        self.is_first = np.diff(self.conversations, prepend=-1) > 0
        self.gap_lengths = (batch.token_starts - np.roll(batch.token_ends, 1)) * ~self.is_first

        is_new_author = (batch.previous_by_author == UNKNOWN) & (batch.authors != UNKNOWN)
        author_counts = np.bincount(batch.conversations, is_new_author)
        self.author_counts = author_counts[batch.conversations]
        self.author_ratios = (author_counts / np.bincount(batch.conversations))[batch.conversations]
        # In some exports every reply points to the first message, so a parent says little.
        nested_counts = np.bincount(batch.conversations, batch.parents > batch.roots)
        self.is_nested = nested_counts[batch.conversations] > 0

    def build_tokens(self) -> tuple[np.ndarray, np.ndarray]:
        offsets = compute_offsets(self.read_lengths + 1)
        tokens = np.zeros((offsets[-1] + 1, 3), dtype=np.int64)
        rows = np.arange(len(self.token_indices)) + self.token_sentences + 1
        tokens[rows] = self.batch.tokens[self.token_indices]
        return tokens, offsets

    def find_neighbours(self) -> np.ndarray:
        return stack_columns([~self.is_first, ~np.roll(self.is_first, -1)])

    def find_lead_sentences(self) -> np.ndarray:
        starts, ends = self.batch.sentence_offsets[:-1], self.batch.sentence_offsets[1:]
        sentence_count = len(self.is_content)
        content = np.append(np.flatnonzero(self.is_content), sentence_count)
        leads = content[self.content_before[starts]]
        return np.where(leads < ends, leads, np.minimum(starts, sentence_count - 1))

    def find_reactions(self) -> tuple[np.ndarray, np.ndarray]:
        """For each reply, return its first child message, or else the next message."""
        batch = self.batch
        indices = np.arange(len(batch.authors))
        has_text = np.diff(batch.sentence_offsets) > 0
        reactions = np.minimum(indices + 1, batch.last_messages)
        children = np.flatnonzero((batch.parents != UNKNOWN) & (batch.parents != batch.roots))
        parents, first_children = np.unique(batch.parents[children], return_index=True)
        reactions[parents] = children[first_children]
        reactions = reactions[batch.reply_messages]
        exists = (reactions > batch.reply_messages) & has_text[reactions]
        askers = batch.authors[batch.reply_item_messages]
        return reactions, exists * (1 + (batch.has_authors & (batch.authors[reactions] == askers)))

    def build_sentence_features(self) -> np.ndarray:
        batch = self.batch
        messages, indices = batch.messages, np.arange(len(batch.messages))
        starts, ends = batch.sentence_offsets[messages], batch.sentence_offsets[messages + 1]
        authors, roots = batch.authors[messages], batch.roots[messages]
        content_rank = self.content_before[indices] - self.content_before[starts]
        doubt = np.nan_to_num(1 - batch.confidences)
        return stack_columns(
            [
                np.isnan(batch.confidences),
                3 * doubt,
                np.log(doubt.clip(0.01)) / 2 + 1,
                np.log1p(self.lengths) - 2,
                indices == starts,
                indices + 1 == ends,
                content_rank == 0,
                _scale_count(content_rank),
                _scale_count(self.content_before[ends] - self.content_before[indices + 1]),
                _scale_count(batch.items_before[indices] - batch.items_before[starts]),
                _scale_count(batch.items_before[ends] - batch.items_before[indices + 1]),
                _scale_count(self.gap_lengths),
                messages == roots,
                messages == batch.last_messages[messages],
                _scale_count(np.minimum(batch.last_messages[messages] - messages, 8)),
                authors == UNKNOWN,
                (authors != UNKNOWN) & (authors == batch.authors[roots]),
                batch.addressees[messages] != UNKNOWN,
                self.author_counts[messages] == 2,
                self.author_ratios[messages],
            ]
        )

    def build_reply_features(self, reactions: np.ndarray, reaction_kinds: np.ndarray) -> np.ndarray:
        batch = self.batch
        messages, item_messages = batch.reply_messages, batch.reply_item_messages
        items = batch.item_sentences[batch.reply_items]
        authors, has_authors = batch.authors, batch.has_authors
        author, asker = authors[messages], authors[item_messages]
        parents, roots = batch.parents[messages], batch.roots[messages]
        item_parents = batch.parents[item_messages]
        addressee, item_addressee = batch.addressees[messages], batch.addressees[item_messages]
        has_parent, is_child = parents != UNKNOWN, parents == item_messages
        distance = messages - item_messages
        before_item = np.where(item_parents == UNKNOWN, item_messages - 1, item_parents)
        shared = self.sentence_words.count_shared(items, self.message_words, messages)
        message_shared = self.message_words.count_shared(
            item_messages, self.message_words, messages
        )
        return stack_columns(
            [
                *(distance == value for value in range(4)),
                # A direct reply is as likely an answer however late it comes.
                _scale_count(np.minimum(distance, np.where(is_child, 4, 20))),
                _scale_count(np.minimum(item_messages - roots, 10)),
                _scale_count(
                    np.maximum(batch.items_before[batch.reply_starts] - batch.reply_items - 1, 0)
                ),
                item_messages == roots,
                has_parent,
                self.is_nested[messages],
                is_child,
                is_child & self.is_nested[messages],
                parents == roots,
                has_parent & (parents == item_parents),
                has_parent & (batch.parents[parents] == item_messages),
                has_parent & has_authors & (authors[parents] == asker),
                has_authors,
                batch.is_same_author,
                self.author_ratios[messages] * (item_messages == roots),
                has_authors & (addressee == asker),
                (addressee != UNKNOWN) & (addressee != asker),
                has_authors & (item_addressee == author),
                (item_addressee != UNKNOWN) & (item_addressee != author),
                has_authors & (author == authors[roots]),
                has_authors & (asker == authors[roots]),
                has_authors & (distance > 0) & (authors[messages - 1] == asker),
                has_authors & (distance > 0) & (authors[messages - 1] == author),
                has_authors & (item_messages > roots) & (authors[before_item] == author),
                has_authors & (batch.previous_by_author[messages] == UNKNOWN),
                batch.previous_by_author[messages] > item_messages,
                batch.previous_by_author[messages] == item_messages,
                batch.next_by_author[item_messages] < messages,
                reaction_kinds == 2,
                (reaction_kinds > 0) & (batch.parents[reactions] == messages),
                messages == batch.last_messages[messages],
                np.log1p(shared),
                2 * shared / (self.sentence_words.sizes[items] + 1),
                np.log1p(message_shared),
                2 * message_shared / (self.message_words.sizes[messages] + 1),
                _scale_count(self.message_words.sizes[messages]),
            ]
        )

    def build_pair_features(self) -> np.ndarray:
        batch = self.batch
        sentences = batch.pair_sentences
        items = batch.item_sentences[batch.reply_items][batch.pair_replies]
        shared = self.sentence_words.count_shared(items, self.sentence_words, sentences)
        return stack_columns(
            [
                np.log1p(shared),
                2 * shared / (self.sentence_words.sizes[items] + 1),
                2 * shared / (self.sentence_words.sizes[sentences] + 1),
                sentences - items == 1,
                _scale_count(sentences - items),
                *self._measure_quoting(items, sentences),
            ]
        )

    def _measure_quoting(self, items: np.ndarray, sentences: np.ndarray) -> np.ndarray:
        """Return `(2, pairs)`: how much of the item's ending is quoted just before the sentence."""
        batch = self.batch
        fractions = np.zeros((len(_QUOTATION_TOKENS), len(items)))
        selected = np.flatnonzero(self.gap_lengths[sentences] > 1)
        if not len(selected):
            return fractions
        items, sentences = items[selected], sentences[selected]
        bigrams = hash_bigrams(batch.tokens[:, 0])

        def collect_bigrams(ends: np.ndarray, lengths: np.ndarray) -> HashSets:
            indices, passages = expand_ranges(ends - np.maximum(lengths, 1), ends - 1)
            return HashSets(bigrams[indices], passages, len(ends))

        item_lengths = np.minimum(self.lengths, _QUOTATION_TOKENS[0]) * batch.is_item
        endings = collect_bigrams(batch.token_ends, item_lengths)
        for row, token_count in zip(fractions, _QUOTATION_TOKENS, strict=True):
            quotes = collect_bigrams(batch.token_starts, np.minimum(self.gap_lengths, token_count))
            shared = endings.count_shared(items, quotes, sentences)
            row[selected] = 3 * shared / (endings.sizes[items] + 1)
        return fractions


def _scale_count(counts: np.ndarray) -> np.ndarray:
    """Compress counts, capped so that a very long input stays in the range seen in training."""
    return np.log1p(np.minimum(counts, 60).astype(np.float32)) / 2
