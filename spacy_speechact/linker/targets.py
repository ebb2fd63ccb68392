"""Training targets from a conversation's marks, and the loss against them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from ..data.conversation import Conversation, Sentence
from ..data.links import ANSWERABLE_ACTS, SentenceIndex, group_items
from ..metrics import align_sentences
from .candidates import Candidates
from .inputs import LabelledDoc
from .network import Outputs

ANSWER, RESOLVES, SAME_ITEM = range(3)
TRACKED, OPEN, MARK_WEIGHT, OPEN_WEIGHT, ANSWER_WEIGHT = range(5)
_START_LOSS_WEIGHT = 0.3


class Targets(NamedTuple):
    """The targets of one conversation. They are probabilities, so a teacher can supply them.

    sentences: `(sentences, 5)`: whether the sentence is in a tracked item, whether that item is
        open, and the weights of three losses: of the marks other than `answers`, of OPEN, and of
        the answer links to the sentence.
    links: `(links, 4)`: kind, later sentence, earlier sentence, probability. An answer or a
        resolution is linked to every sentence of its item.
    """

    sentences: np.ndarray
    links: np.ndarray


def map_sentences(gold: Conversation, labelled: LabelledDoc) -> dict[SentenceIndex, int]:
    """Return the index in `labelled` of each sentence of `gold` that overlaps one there."""
    indices, sentences = [], []
    for message_index, start in enumerate(labelled.stored.starts):
        for sentence_index, sentence in enumerate(gold.messages[message_index].sentences):
            indices.append(SentenceIndex(message_index, sentence_index))
            sentences.append(Sentence(start + sentence.start, start + sentence.end))
    predicted = list(map(Sentence, labelled.table.starts, labelled.table.ends, strict=True))
    matches = zip(indices, align_sentences(sentences, predicted), strict=True)
    return {index: row for index, row in matches if row is not None}


def build_targets(gold: Conversation, labelled: LabelledDoc, *, is_marked: bool) -> Targets:
    """Unless `is_marked`, `gold` has answer links alone, and a missing mark is no evidence."""
    rows = map_sentences(gold, labelled)
    sentences = np.zeros((len(labelled.acts), 5), dtype=np.float32)
    for (message, sentence), row in rows.items():
        is_labelled = gold.messages[message].sentences[sentence].label is not None
        sentences[row, MARK_WEIGHT] = is_marked and is_labelled
    last_messages = {message.author: index for index, message in enumerate(gold.messages)}
    links = []
    for item in group_items(gold):
        members = [rows[index] for index in item.sentences if index in rows]
        item_message = item.sentences[0].message
        may_be_resolved = last_messages[gold.messages[item_message].author] > item_message
        has_answer_labels = is_marked or item.kind in ANSWERABLE_ACTS
        sentences[members, TRACKED] = 1
        sentences[members, OPEN] = item.is_open
        sentences[members, OPEN_WEIGHT] = is_marked or (has_answer_labels and not may_be_resolved)
        sentences[members, ANSWER_WEIGHT] = has_answer_labels
        links += [(SAME_ITEM, member, members[0], 1) for member in members[1:]]
        for kind, indices in ((ANSWER, item.answers), (RESOLVES, item.resolutions)):
            later_rows = [rows[index] for index in indices if index in rows]
            links += [(kind, later, row, 1) for later in later_rows for row in members]
    return Targets(sentences, np.array(links, dtype=np.float32).reshape(-1, 4))


def compute_loss(outputs: Outputs, batch: Candidates, targets: Sequence[Targets]) -> torch.Tensor:
    """Return the mean loss of the batch's item sentences."""
    item_targets = np.concatenate([target.sentences for target in targets])[batch.item_sentences]
    tracked, is_open, mark_weight, open_weight, answer_weight = torch.from_numpy(item_targets.T)
    pair_targets = torch.from_numpy(_align_links(batch, targets))

    sources = torch.from_numpy(batch.items_before[batch.pair_sentences[batch.same_item_pairs]])
    same_item = pair_targets[batch.same_item_pairs, SAME_ITEM] * tracked[sources]
    first = (tracked - torch.zeros_like(tracked).index_add(0, sources, same_item)).clamp(min=0)
    loss = -(mark_weight * ((1 - tracked) * outputs.untracked + first * outputs.first)).sum()
    loss -= (mark_weight[sources] * same_item * outputs.same_item).sum()
    loss += _sum_binary_losses(outputs.open, is_open, open_weight * first)

    pair_replies = torch.from_numpy(batch.pair_replies)
    weights = torch.stack([answer_weight, mark_weight * tracked], 1)[batch.reply_items]
    weights = weights * torch.from_numpy(batch.allowed_links)
    links = torch.zeros_like(weights).index_add(0, pair_replies, pair_targets[:, :SAME_ITEM])
    loss += _sum_binary_losses(outputs.links, links.clamp(max=1), weights)
    start_targets = weights[pair_replies] * pair_targets[:, :SAME_ITEM]
    loss -= _START_LOSS_WEIGHT * (start_targets * outputs.starts).sum()
    return loss / max(len(tracked), 1)


def _sum_binary_losses(
    logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor
) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")


def _align_links(batch: Candidates, targets: Sequence[Targets]) -> np.ndarray:
    """Return `(pairs, 3)`: each pair's probability of each kind. Other links are dropped."""
    links = np.concatenate([target.links for target in targets])
    bases = np.repeat(batch.conversation_offsets[:-1], [len(target.links) for target in targets])
    kinds, later, earlier = links[:, :3].astype(np.int64).T
    later, earlier = later + bases, earlier + bases
    reply_keys = batch.reply_messages << 32 | batch.item_sentences[batch.reply_items]
    keys = batch.messages[later] << 32 | earlier
    selected = np.flatnonzero(np.isin(keys, reply_keys))
    replies = np.searchsorted(reply_keys, keys[selected])
    pairs = batch.pair_offsets[replies] + later[selected] - batch.reply_starts[replies]
    keep_mask = (pairs >= batch.pair_offsets[replies]) & (pairs < batch.pair_offsets[replies + 1])
    selected = selected[keep_mask]
    pair_targets = np.zeros((len(batch.pair_sentences), 3), dtype=np.float32)
    pair_targets[pairs[keep_mask], kinds[selected]] = links[selected, 3]
    return pair_targets
