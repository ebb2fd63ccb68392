"""A batch of conversations as flat arrays, and the pairs in it that may be linked.

An *item sentence* has a question, request or commitment as its first or second act. A *reply* is
an item sentence with a message that may answer, resolve or continue it. A *pair* is a reply with
one sentence of that message. Each message has a bounded number of replies, and each reply a
bounded number of pairs, so the cost is linear in a conversation's length.
"""

from collections.abc import Sequence

import numpy as np

from ..data.links import ITEM_ACTS
from ..nn.padding import expand_ranges
from .arrays import compute_offsets
from .inputs import ACT_IDS, UNKNOWN, LinkerInput

_RECENT_MESSAGES = 12
# The most item sentences taken from the recent messages, and from any one other message.
_RECENT_ITEMS = 20
_MESSAGE_ITEMS = 32
_MESSAGE_SENTENCES = 48

_IS_ITEM_ACT = np.array([name in ITEM_ACTS for name in ACT_IDS])


class Candidates:
    """Tokens, sentences and messages are indexed across the whole batch.

    Each `*_offsets` array has one more element than there are segments.
    """

    def __init__(self, inputs: Sequence[LinkerInput]) -> None:
        messages, sentences, self.confidences, self.tokens = map(
            np.concatenate, zip(*inputs, strict=True)
        )
        message_counts, sentence_counts, _, token_counts = np.array(
            [list(map(len, arrays)) for arrays in inputs]
        ).T
        self.conversation_offsets = compute_offsets(sentence_counts)
        message_offsets = compute_offsets(message_counts)

        # One element for each message.
        self.conversations = np.repeat(np.arange(len(inputs)), message_counts)
        self.roots = message_offsets[self.conversations]
        self.last_messages = message_offsets[self.conversations + 1] - 1
        self.authors, self.parents, self.addressees = np.where(
            messages[:, :3] == UNKNOWN, UNKNOWN, messages[:, :3] + self.roots[:, None]
        ).T
        self.is_automatic = messages[:, 3] > 0
        order = np.argsort(self.authors, kind="stable")
        follows = (np.diff(self.authors[order]) == 0) & (self.authors[order[1:]] != UNKNOWN)
        self.previous_by_author = np.full(len(messages), UNKNOWN)
        self.previous_by_author[order[1:][follows]] = order[:-1][follows]
        self.next_by_author = np.full(len(messages), len(messages))
        self.next_by_author[order[:-1][follows]] = order[1:][follows]

        # One element for each sentence.
        self.messages = sentences[:, 0] + np.repeat(message_offsets[:-1], sentence_counts)
        self.acts = sentences[:, 1:3]
        token_bases = np.repeat(compute_offsets(token_counts)[:-1], sentence_counts)
        self.token_starts, self.token_ends = sentences[:, 3:].T + token_bases
        self.sentence_offsets = np.searchsorted(self.messages, np.arange(len(messages) + 1))
        self.is_item = _IS_ITEM_ACT[self.acts].any(1)
        self.item_sentences = np.flatnonzero(self.is_item)
        self.items_before = compute_offsets(self.is_item)

        self._select_replies()
        self._select_pairs()

    def _select_replies(self) -> None:
        """Set the replies, sorted by message and then by item."""
        messages = np.flatnonzero((np.diff(self.sentence_offsets) > 0) & ~self.is_automatic)
        item_offsets = self.items_before[self.sentence_offsets]
        roots = self.roots[messages]
        sources = np.concatenate(
            [
                messages,
                roots,
                np.maximum(messages - 1, roots),
                np.maximum(self.parents[messages], roots),
                np.maximum(self.previous_by_author[messages], roots),
            ]
        )
        source_ends = np.minimum(item_offsets[sources + 1], item_offsets[sources] + _MESSAGE_ITEMS)
        recent_starts = np.maximum(
            item_offsets[np.maximum(messages - _RECENT_MESSAGES, roots)],
            item_offsets[messages] - _RECENT_ITEMS,
        )
        items, range_indices = expand_ranges(
            np.concatenate([item_offsets[sources], recent_starts]),
            np.concatenate([source_ends, item_offsets[messages]]),
        )
        keys = np.sort(np.tile(messages, 6)[range_indices] << 32 | items)
        keys = keys[np.diff(keys, prepend=-1) > 0]
        messages, items = keys >> 32, keys & 0xFFFFFFFF
        first_sentences = self.sentence_offsets[messages]
        starts = np.maximum(first_sentences, self.item_sentences[items] + 1)
        ends = np.minimum(self.sentence_offsets[messages + 1], first_sentences + _MESSAGE_SENTENCES)
        keep_mask = starts < ends
        self.reply_messages, self.reply_items = messages[keep_mask], items[keep_mask]
        self.reply_starts, self.reply_ends = starts[keep_mask], ends[keep_mask]

    def _select_pairs(self) -> None:
        """Set the pairs, and which kinds of link the authors allow."""
        self.pair_sentences, self.pair_replies = expand_ranges(self.reply_starts, self.reply_ends)
        self.pair_offsets = compute_offsets(self.reply_ends - self.reply_starts)
        self.reply_item_messages = self.messages[self.item_sentences[self.reply_items]]
        author, asker = self.authors[self.reply_messages], self.authors[self.reply_item_messages]
        self.has_authors = (author != UNKNOWN) & (asker != UNKNOWN)
        self.is_same_author = (self.has_authors & (author == asker)) | (
            self.reply_messages == self.reply_item_messages
        )
        may_be_same_author = self.is_same_author | ~self.has_authors
        # `(replies, 2)`: whether the message may answer, and whether it may resolve.
        self.allowed_links = np.stack([~self.is_same_author, may_be_same_author], 1)
        self.same_item_pairs = np.flatnonzero(
            may_be_same_author[self.pair_replies] & self.is_item[self.pair_sentences]
        )
