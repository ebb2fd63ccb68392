"""The linker's network: a token convolution under MLPs over sentences, pairs and replies."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .features import PAIR_FEATURE_COUNT, REPLY_FEATURE_COUNT, SENTENCE_FEATURE_COUNT, Features
from .inputs import ACT_IDS

_SHAPE_ROWS = 512
# Tokens and pairs are processed in chunks of about this many rows, which bounds peak memory.
_CHUNK_ROWS = 32_768
_MASKED = -30.0


class Outputs(NamedTuple):
    """`untracked`, `first` and a sentence's `same_item` pairs form one distribution."""

    untracked: Tensor  # (items,) log-probability that the sentence is no tracked item
    first: Tensor  # (items,) log-probability that it is the first sentence of a tracked item
    same_item: Tensor  # (same-item pairs,) log-probability that it continues the pair's item
    open: Tensor  # (items,) log-odds that its item is open, given that it is a first sentence
    links: Tensor  # (replies, 2) log-odds that the message answers, and that it resolves
    starts: Tensor  # (pairs, 2) log-probability that the link is on this sentence of the message


class LinkerNetwork(nn.Module):
    def __init__(
        self,
        word_rows: int,
        word_width: int,
        token_width: int,
        sentence_width: int,
        pair_width: int,
    ) -> None:
        super().__init__()
        # Fixed pretrained vectors, by sorted word hash. The last row is zero, for other words.
        self.vocabulary: Tensor = nn.Buffer(torch.zeros(0, dtype=torch.int64))
        self.vectors: Tensor = nn.Buffer(torch.zeros(1, word_width))
        self.words = _create_table(word_rows, word_width, 0.02)
        self.shapes = _create_table(_SHAPE_ROWS, word_width, 0.05)
        self.convolution = nn.Linear(3 * word_width, token_width)
        self.acts = _create_table(2 * len(ACT_IDS), sentence_width, 0.3)
        self.sentence = nn.Linear(3 * token_width + SENTENCE_FEATURE_COUNT, sentence_width)
        self.context = nn.Linear(4 * sentence_width, sentence_width)
        self.message = nn.Linear(2 * sentence_width, 4 * pair_width)
        self.earlier = nn.Linear(sentence_width, 2 * pair_width)
        self.later = nn.Linear(sentence_width, 2 * pair_width)
        self.reply_input = nn.Linear(REPLY_FEATURE_COUNT + 2, pair_width)
        self.reply_hidden = nn.Linear(pair_width, pair_width)
        self.pair_input = nn.Linear(PAIR_FEATURE_COUNT + 1, pair_width, bias=False)
        self.pair_hidden = nn.Linear(pair_width, pair_width)
        self.pair_output = nn.Linear(pair_width, 3)
        self.reply = nn.Linear(2 * pair_width, pair_width)
        self.rivals = nn.Linear(3 * pair_width, pair_width)
        self.reply_output = nn.Linear(pair_width, 2)
        self.item = nn.Linear(sentence_width + pair_width + 2, sentence_width)
        self.siblings = nn.Linear(2 * sentence_width, sentence_width)
        self.item_output = nn.Linear(sentence_width, 3)
        nn.init.constant_(self.reply_output.bias, -2.0)

    def set_vectors(self, hashes: Tensor, vectors: Tensor) -> None:
        """hashes: `(words,)`, the low 32 bits of spaCy's hashes. vectors: `(words, word_width)`."""
        self.vocabulary, order = hashes.sort()
        self.vectors = functional.pad(vectors[order], (0, 0, 0, 1))

    def forward(self, features: Features, dropout: float = 0.0) -> Outputs:
        """`dropout` is an argument and not a mode, so that threads can share the module."""
        sentences, topics = self._encode_sentences(features, dropout)
        items = sentences.index_select(0, features.item_sentences)
        replies, pair_scores = self._encode_replies(features, sentences, topics, dropout)

        # Replies compete: an item has few answers, and a message answers few items.
        by_item = _group(features.reply_items, len(items))
        by_message = _group(features.reply_messages, len(features.lead_sentences))
        rivals = [
            replies,
            _pool_max(replies, *by_item).index_select(0, features.reply_items),
            _pool_max(replies, *by_message).index_select(0, features.reply_messages),
        ]
        replies = replies + self.rivals(torch.cat(rivals, 1)).relu()
        links = self.reply_output(replies).masked_fill(~features.allowed_links, _MASKED)

        # The sum of softplus values is the negative log-probability that no reply is a link.
        closure = _sum_groups(functional.softplus(links), features.reply_items, len(items))
        items = torch.cat([items, _pool_max(replies, *by_item), (closure + 0.02).log()], 1)
        items = self.item(items).relu()
        item_messages = features.sentence_messages[features.item_sentences]
        siblings = _pool_max(items, features.item_offsets).index_select(0, item_messages)
        items = items + self.siblings(torch.cat([items, siblings], 1)).relu()
        item_scores = self.item_output(_drop(items, dropout)).clamp(_MASKED, -_MASKED)

        untracked, first, open_scores = item_scores.unbind(1)
        starts, same_item = pair_scores[:, :2], pair_scores[features.same_item_pairs, 2]
        same_item_total = _sum_groups(same_item.exp(), features.same_item_sources, len(items))
        normaliser = (untracked.exp() + first.exp() + same_item_total).log()
        start_totals = _sum_groups(starts.exp(), features.pair_replies, len(replies))
        return Outputs(
            untracked - normaliser,
            first - normaliser,
            same_item - normaliser[features.same_item_sources],
            open_scores,
            links,
            starts - start_totals.log().index_select(0, features.pair_replies),
        )

    def _encode_sentences(self, features: Features, dropout: float) -> tuple[Tensor, Tensor]:
        """Return `(sentences, sentence_width)` states in context, and the sums of word vectors."""
        pooled = [
            self._pool_tokens(features.tokens[rows.start : rows.stop + 1], offsets, dropout)
            for rows, offsets in _split_segments(features.token_offsets)
        ]
        words, topics = torch.cat(pooled).tensor_split([-self.vectors.shape[1]], 1)
        act_rows = features.acts + torch.tensor([0, len(ACT_IDS)])
        states = self.sentence(torch.cat([words, features.sentences], 1))
        states = (states + functional.embedding_bag(act_rows, self.acts, mode="sum")).relu()
        messages = _pool_max(states, features.sentence_offsets)
        context = [
            states,
            states.roll(1, 0) * features.neighbours[:, :1],
            states.roll(-1, 0) * features.neighbours[:, 1:],
            messages.index_select(0, features.sentence_messages),
        ]
        return _drop(states + self.context(torch.cat(context, 1)).relu(), dropout), topics.detach()

    def _pool_tokens(self, tokens: Tensor, offsets: Tensor, dropout: float) -> Tensor:
        """Return `(sentences, 3 * token_width + word_width)`.

        The columns are the maximum, mean and first token state, and the sum of the content words'
        fixed vectors.
        """
        hashes, shapes, is_content = tokens.T.contiguous()
        vector_rows = self._find_vector_rows(hashes)
        embeddings = self.vectors.index_select(0, vector_rows)
        embeddings += self.words.index_select(0, hashes % len(self.words))
        if dropout:
            embeddings = embeddings * (torch.rand(len(hashes), 1) >= dropout / 2)
        embeddings = embeddings + self.shapes.index_select(0, shapes % _SHAPE_ROWS)
        topics = _pool_sum(self.vectors, offsets, vector_rows[:-1], is_content[:-1].float())
        # Row i is centred on token i + 1. A row centred on a separator would mix two sentences.
        windows = torch.cat([embeddings[:-2], embeddings[1:-1], embeddings[2:]], 1)
        states = self.convolution(windows).relu()
        is_word = torch.ones(len(tokens) - 1, dtype=torch.bool)
        is_word[offsets[1:] - 1] = False
        rows, word_offsets = is_word.nonzero()[:, 0], offsets - torch.arange(len(offsets))
        pooled = [
            _pool_max(states, word_offsets, rows),
            functional.embedding_bag(rows, states, word_offsets, include_last_offset=True),
            states.index_select(0, offsets[:-1].clamp(max=len(states) - 1)),
            topics,
        ]
        return torch.cat(pooled, 1)

    def _find_vector_rows(self, hashes: Tensor) -> Tensor:
        if not len(self.vocabulary):
            return torch.zeros_like(hashes)
        rows = torch.searchsorted(self.vocabulary, hashes).clamp(max=len(self.vocabulary) - 1)
        return rows.masked_fill(self.vocabulary[rows] != hashes, len(self.vocabulary))

    def _encode_replies(
        self, features: Features, sentences: Tensor, topics: Tensor, dropout: float
    ) -> tuple[Tensor, Tensor]:
        """Return `(replies, pair_width)` states and `(pairs, 3)` scores."""
        leads = sentences.index_select(0, features.lead_sentences)
        messages = self.message(
            torch.cat([_pool_max(sentences, features.sentence_offsets), leads], 1)
        )
        # Four rows a message: as a reply, as a third party's reaction, as the asker's reaction,
        # and as the message that holds the item.
        messages = messages.view(-1, messages.shape[1] // 4)
        item_messages = features.sentence_messages[features.item_sentences]
        items = sentences.index_select(0, features.item_sentences)
        item_states, item_gates = self.earlier(items).chunk(2, 1)
        item_states = item_states + messages.index_select(0, 4 * item_messages + 3)
        reactions = messages.index_select(
            0, 4 * features.reaction_messages + features.reaction_kinds
        )
        item_states = item_states.index_select(0, features.reply_items)
        message_topics = functional.normalize(_pool_sum(topics, features.sentence_offsets))
        topics = functional.normalize(topics)
        reply_topics = message_topics.index_select(0, features.reply_messages)
        item_topics = topics.index_select(0, features.item_sentences[features.reply_items])
        item_message_topics = message_topics.index_select(0, item_messages[features.reply_items])
        cosines = [_compare(reply_topics, other) for other in (item_topics, item_message_topics)]
        structure = self.reply_input(torch.cat([features.replies, *cosines], 1))
        replies = (
            structure
            + item_states
            + messages.index_select(0, 4 * features.reply_messages)
            + reactions * (features.reaction_kinds > 0)[:, None]
        ).relu()
        queries = item_states + self.reply_hidden(replies)
        gates = item_gates.index_select(0, features.reply_items)
        later_states, later_gates = self.later(sentences).chunk(2, 1)
        pooled, scores = [], []
        for rows, offsets in _split_segments(features.pair_offsets):
            reply_rows, sentence_rows = features.pair_replies[rows], features.pair_sentences[rows]
            cosine = _compare(
                item_topics.index_select(0, reply_rows), topics.index_select(0, sentence_rows)
            )
            pairs = (
                self.pair_input(torch.cat([features.pairs[rows], cosine], 1))
                + queries.index_select(0, reply_rows)
                + later_states.index_select(0, sentence_rows)
                + gates.index_select(0, reply_rows) * later_gates.index_select(0, sentence_rows)
            )
            pairs = self.pair_hidden(pairs.relu()).relu()
            pooled.append(_pool_max(pairs, offsets))
            scores.append(self.pair_output(pairs))
        replies = self.reply(_drop(torch.cat([replies, torch.cat(pooled)], 1), dropout / 2)).relu()
        return replies, torch.cat(scores).clamp(_MASKED, -_MASKED)


def _create_table(row_count: int, width: int, scale: float) -> nn.Parameter:
    return nn.Parameter(torch.empty(row_count, width).uniform_(-2 * scale, 2 * scale))


def _split_segments(offsets: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """Yield chunks of whole segments: their rows, and their offsets within the chunk."""
    limits = torch.arange(_CHUNK_ROWS, max(int(offsets[-1]), _CHUNK_ROWS), _CHUNK_ROWS)
    boundaries = sorted({*torch.searchsorted(offsets, limits).tolist(), len(offsets) - 1})
    for start, end in pairwise([0, *boundaries]):
        chunk = offsets[start : end + 1]
        yield slice(int(chunk[0]), int(chunk[-1])), chunk - chunk[0]


def _group(groups: Tensor, group_count: int) -> tuple[Tensor, Tensor]:
    """Return the `offsets` and `rows` with which `_pool_max` pools by `(rows,)` group indices."""
    ordered, rows = groups.sort(stable=True)
    return torch.searchsorted(ordered, torch.arange(group_count + 1)), rows


def _pool_max(states: Tensor, offsets: Tensor, rows: Tensor | None = None) -> Tensor:
    """Return the maximum of each segment of `states[rows]`, or zeros for an empty segment."""
    rows = torch.arange(len(states)) if rows is None else rows
    return functional.embedding_bag(rows, states, offsets, mode="max", include_last_offset=True)


def _pool_sum(
    states: Tensor, offsets: Tensor, rows: Tensor | None = None, weights: Tensor | None = None
) -> Tensor:
    """Return the weighted sum of each segment of `states[rows]`."""
    rows = torch.arange(len(states)) if rows is None else rows
    return functional.embedding_bag(
        rows, states, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
    )


def _compare(first: Tensor, second: Tensor) -> Tensor:
    """Return `(rows, 1)`: the cosines of unit vectors, scaled to the range of the features."""
    return 3 * (first * second).sum(1, keepdim=True)


def _sum_groups(values: Tensor, groups: Tensor, group_count: int) -> Tensor:
    return values.new_zeros(group_count, *values.shape[1:]).index_add(0, groups, values)


def _drop(states: Tensor, rate: float) -> Tensor:
    return states * ((torch.rand_like(states) >= rate) / (1 - rate)) if rate else states
