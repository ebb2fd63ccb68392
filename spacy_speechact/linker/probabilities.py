"""A linker's probabilities as plain data, and their extraction from the network's outputs."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from .candidates import Candidates
from .network import Outputs

# A link's probability, and the index of the sentence at its other end.
type ScoredLink = tuple[float, int]

_MIN_SAME_ITEM_PROBABILITY = 0.01


@dataclass(slots=True)
class ItemProbabilities:
    """The probabilities for one question, request or commitment sentence, from any model.

    sentence: its row in the Doc's act table.
    untracked: that it is no tracked item, which includes that its act is wrong.
    open: that its item has no answer and no resolution, given that it is a tracked item.
    same_item: that it continues each earlier sentence. With `untracked`, these sum to at most 1.
    answers, resolutions: at most one for each later message, on the sentence that begins it.
    """

    sentence: int
    untracked: float
    open: float
    same_item: list[ScoredLink] = field(default_factory=list)
    answers: list[ScoredLink] = field(default_factory=list)
    resolutions: list[ScoredLink] = field(default_factory=list)


def read_probabilities(outputs: Outputs, batch: Candidates) -> list[list[ItemProbabilities]]:
    """Return the probabilities of each conversation's item sentences, in order."""
    sentence_count = len(batch.messages)
    bases = batch.conversation_offsets[batch.conversations[batch.messages]]
    rows = np.arange(sentence_count) - bases
    items = list(
        map(
            ItemProbabilities,
            rows[batch.item_sentences].tolist(),
            outputs.untracked.exp().tolist(),
            outputs.open.sigmoid().tolist(),
            strict=True,
        )
    )

    probabilities = outputs.same_item.exp().numpy()
    keep_mask = probabilities >= _MIN_SAME_ITEM_PROBABILITY
    pairs = batch.same_item_pairs[keep_mask]
    earlier = batch.item_sentences[batch.reply_items[batch.pair_replies[pairs]]]
    sources = batch.items_before[batch.pair_sentences[pairs]]
    links = zip(probabilities[keep_mask].tolist(), rows[earlier].tolist(), strict=True)
    for source, link in zip(sources.tolist(), links, strict=True):
        items[source].same_item.append(link)

    if len(batch.reply_items):
        # Each reply's best sentence: the score is in the high bits of a key, the index in the low.
        scores = (outputs.starts.numpy() * 1e6).astype(np.int64) << 32
        keys = scores | (0xFFFFFFFF - batch.pair_sentences)[:, None]
        starts = rows[
            0xFFFFFFFF - (np.maximum.reduceat(keys, batch.pair_offsets[:-1]) & 0xFFFFFFFF)
        ]
        probabilities = outputs.links.sigmoid().numpy()
        for kind, name in enumerate(("answers", "resolutions")):
            allowed = batch.allowed_links[:, kind]
            links = zip(
                probabilities[allowed, kind].tolist(), starts[allowed, kind].tolist(), strict=True
            )
            for item, link in zip(batch.reply_items[allowed].tolist(), links, strict=True):
                getattr(items[item], name).append(link)

    offsets = batch.items_before[batch.conversation_offsets].tolist()
    return [items[start:end] for start, end in pairwise(offsets)]
