"""Output layers for acts, second acts and item marks, over contextual sentence vectors."""

from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pad

from .output_layers import compute_cross_entropy

ANSWERS, RESOLVES, SAME_ITEM = range(3)
IGNORED = -100

_MASKED_SCORE = -1e4
_DISTANCE_BUCKETS = 12


class ItemScores(NamedTuple):
    """Logits. Pair tensors are indexed by conversation, link kind, later and earlier sentence.

    acts: `(batch, sentences, labels)`. second_acts: the same, with a last column for no act.
    untracked, open: `(batch, sentences)`.
    pairs, allowed: `(batch, 3, sentences, sentences)`.
    message_pairs: the same shape, the log-odds that the later sentence's message has the link.
    same_message: `(batch, 1, sentences, sentences)`.
    """

    acts: Tensor
    second_acts: Tensor
    untracked: Tensor
    open: Tensor
    pairs: Tensor
    allowed: Tensor
    message_pairs: Tensor
    same_message: Tensor

    def compute_link_probabilities(self) -> Tensor:
        """Return `(batch, 3, sentences, sentences)`."""
        probabilities = (self.pairs - self.message_pairs).exp() * self.message_pairs.sigmoid()
        probabilities[:, SAME_ITEM] = self.score_antecedents().exp()[..., :-1]
        return probabilities

    def score_antecedents(self) -> Tensor:
        """Return `(batch, sentences, sentences + 1)` log-probabilities; the last is a new item."""
        return pad(self.pairs[:, SAME_ITEM], (0, 1)).log_softmax(-1)


class ItemTargets(NamedTuple):
    """acts: `(batch, sentences, labels)`, as the output layers take them; padding is all ones.

    second_acts, untracked, open: `(batch, sentences)`, IGNORED where unknown or inapplicable.
    links: `(batch, 3, sentences, sentences)`.
    """

    acts: Tensor
    second_acts: Tensor
    untracked: Tensor
    open: Tensor
    links: Tensor


class ItemHeads(nn.Module):
    def __init__(self, *, input_width: int, pair_width: int, label_count: int) -> None:
        super().__init__()
        self.settings = {"input": input_width, "pair": pair_width, "labels": label_count}
        self.item_norm = nn.LayerNorm(input_width)
        self.item_labels = nn.Linear(input_width, 2 * label_count + 2)
        self.item_projection = nn.Linear(input_width, 5 * pair_width)
        self.item_relations = nn.Linear(2 * _DISTANCE_BUCKETS + 6, pair_width)
        self.item_pairs = nn.Sequential(
            nn.GELU(), nn.Linear(pair_width, pair_width), nn.GELU(), nn.Linear(pair_width, 3)
        )
        self.item_open = nn.Sequential(
            nn.Linear(pair_width + 2, pair_width), nn.GELU(), nn.Linear(pair_width, 1)
        )

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(
            input_width=settings["input"],
            pair_width=settings["pair"],
            label_count=settings["labels"],
        )

    def forward(self, vectors: Tensor, structure: Tensor) -> ItemScores:
        """vectors: `(batch, sentences, input_width)`.

        structure: `(batch, sentences, 3)`, the message, author and parent message of each
        sentence; -1 for unknown values and padding.
        """
        vectors = self.item_norm(vectors)
        relations, allowed, same_message = _relate_sentences(structure)
        later, earlier, later_gate, earlier_gate, item = self.item_projection(vectors).chunk(5, -1)
        hidden = later[:, :, None] + earlier[:, None] + self.item_relations(relations)
        hidden = hidden + later_gate[:, :, None] * earlier_gate[:, None]
        # Links are rare, so the scores start low.
        pairs = (self.item_pairs(hidden) - 3).clamp(-25, 25).permute(0, 3, 1, 2)
        pairs = pairs.masked_fill(~allowed, _MASKED_SCORE)
        message_pairs = (same_message @ pairs.exp()).clamp(min=1e-12).log()
        best_links = message_pairs[:, :SAME_ITEM].amax(2).clamp(-8, 8).mT / 4
        is_open = self.item_open(torch.cat([item, best_links], -1))[..., 0]
        count = self.settings["labels"]
        acts, second_acts, untracked = self.item_labels(vectors).split([count, count + 1, 1], -1)
        return ItemScores(
            acts,
            second_acts,
            untracked[..., 0],
            is_open,
            pairs,
            allowed,
            message_pairs,
            same_message,
        )


def _relate_sentences(structure: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return `(batch, sentences, sentences, features)`, and `allowed` and `same_message`."""
    message, author, parent = structure.unbind(-1)
    indices = torch.arange(structure.shape[1], device=structure.device)
    message_distance = message[:, :, None] - message[:, None]
    sentence_distance = (indices[:, None] - indices).expand_as(message_distance)
    has_authors = (author[:, :, None] >= 0) & (author[:, None] >= 0)
    same_message = message_distance == 0
    same_author = same_message | (has_authors & (author[:, :, None] == author[:, None]))
    has_parent = (parent >= 0)[:, :, None]
    is_parent = has_parent & (parent[:, :, None] == message[:, None])
    replies_to_author = is_parent.float() @ same_author.float() > 0
    flags = has_authors, same_author, has_parent, is_parent, replies_to_author
    features = torch.cat(
        [
            _bucket_distances(message_distance),
            _bucket_distances(sentence_distance),
            torch.stack(torch.broadcast_tensors(*flags, message[:, None] == 0), -1),
        ],
        -1,
    )
    is_later = (sentence_distance > 0) & (message >= 0)[:, :, None]
    by_same_author = is_later & (same_author | ~has_authors)
    allowed = torch.stack([is_later & ~same_author, by_same_author, by_same_author], 1)
    return features.float(), allowed, same_message[:, None].float()


def _bucket_distances(distances: Tensor) -> Tensor:
    buckets = (2 * (distances.clamp(min=0) + 1).log2()).long().clamp(max=_DISTANCE_BUCKETS - 1)
    return buckets[..., None] == torch.arange(_DISTANCE_BUCKETS, device=distances.device)


def compute_item_loss(scores: ItemScores, targets: ItemTargets) -> Tensor:
    """Return the loss of the acts and all the marks, summed over the sentences."""
    loss = compute_cross_entropy(scores.acts.flatten(0, 1), targets.acts.flatten(0, 1))
    loss += 0.5 * cross_entropy(scores.second_acts.mT, targets.second_acts, reduction="sum")
    for logits, flags in (scores.untracked, targets.untracked), (scores.open, targets.open):
        loss += _sum_binary_loss(logits, flags == 1, flags != IGNORED)
    is_tracked = targets.open != IGNORED
    links = targets.links * scores.allowed
    # Whether a message links to an item, and then at which of its sentences.
    mask = (scores.allowed & is_tracked[:, None, None])[:, :SAME_ITEM]
    loss += 0.5 * _sum_binary_loss(
        scores.message_pairs[:, :SAME_ITEM],
        scores.same_message @ links[:, :SAME_ITEM] > 0,
        mask / scores.same_message.sum(-1, keepdim=True),
    )
    starts = (scores.pairs - scores.message_pairs)[:, :SAME_ITEM].clamp(min=-30)
    loss -= 0.3 * (links[:, :SAME_ITEM] * mask * starts).sum()
    antecedents = links[:, SAME_ITEM]
    antecedents = torch.cat([antecedents, 1 - antecedents.sum(-1, keepdim=True)], -1)
    return loss - (antecedents * scores.score_antecedents() * is_tracked[..., None]).sum()


def _sum_binary_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(
        logits, targets.float(), weights.float(), reduction="sum"
    )
