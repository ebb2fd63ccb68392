"""Variants of a training conversation, for the cases that users have and the corpora lack."""

import random
from typing import NamedTuple

import numpy as np

from ..nn.padding import expand_ranges
from .arrays import compute_offsets
from .inputs import ACT_IDS, UNKNOWN, LinkerInput, insert_gap_words
from .targets import ANSWER, MARK_WEIGHT, OPEN, RESOLVES, SAME_ITEM, Targets

# A shorter remark, or a yes or no, would pass for an answer anywhere.
_TOPICAL_ACTS = (ACT_IDS["statement"], ACT_IDS["suggestion"])
_TOPICAL_WORDS = 3
_SHORT_MESSAGE = 2
_ACCEPTING_ACTS = (ACT_IDS["commitment"], ACT_IDS["agree"])


class Sample(NamedTuple):
    """A training conversation. gold_acts: `(sentences, 2)`, the targets' fine and second acts."""

    input: LinkerInput
    targets: Targets
    gold_acts: np.ndarray


def use_gold_acts(sample: Sample) -> Sample:
    """Return the sample as if its acts had been provided."""
    sentences = sample.input.sentences.copy()
    sentences[:, 1:3] = sample.gold_acts
    confidences = np.full_like(sample.input.confidences, np.nan)
    return sample._replace(
        input=sample.input._replace(sentences=sentences, confidences=confidences)
    )


def remove_second_acts(sample: Sample) -> Sample:
    """Return the sample as a tagger without second acts would label it."""
    sentences = sample.input.sentences.copy()
    sentences[:, 2] = ACT_IDS["none"]
    return sample._replace(input=sample.input._replace(sentences=sentences))


def remove_structure(sample: Sample, *, parent: int = UNKNOWN, authors: bool = False) -> Sample:
    """Give every reply the same `parent`, as some exports do, and with `authors` hide those."""
    messages = sample.input.messages.copy()
    has_addressee = (messages[:, 2] != UNKNOWN) & (not authors)
    messages[1:, 1] = np.where(has_addressee & (parent == UNKNOWN), messages[:, 1], parent)[1:]
    if authors:
        messages[:, [0, 2]] = UNKNOWN
    return sample._replace(input=sample.input._replace(messages=messages))


def truncate_sample(sample: Sample, message_count: int) -> Sample:
    """Return the first messages. An item is open unless one of their links closes it."""
    messages, sentences, confidences, tokens = sample.input
    count = np.searchsorted(sentences[:, 0], message_count)
    links = sample.targets.links[sample.targets.links[:, 1:3].max(1) < count]
    closing = links[links[:, 0] != SAME_ITEM]
    items, later = closing[:, 2].astype(int), closing[:, 1].astype(int)
    by_message = np.zeros((count, message_count), dtype=np.float32)
    np.add.at(by_message, (items, sentences[later, 0]), closing[:, 3])
    targets = sample.targets.sentences[:count].copy()
    targets[:, OPEN] = np.maximum(targets[:, OPEN], (1 - by_message).clip(0).prod(1))
    return Sample(
        LinkerInput(messages[:message_count], sentences[:count], confidences[:count], tokens),
        Targets(targets, links),
        sample.gold_acts[:count],
    )


def extract_exchange(sample: Sample, rng: random.Random) -> Sample | None:
    """Return one item sentence and its answer as two messages, if a short message answers it."""
    _, sentences, confidences, tokens = sample.input
    message_lengths = np.bincount(sentences[:, 0])[sentences[:, 0]]
    links = [
        [int(earlier), int(later)]
        for kind, later, earlier, probability in sample.targets.links.tolist()
        if kind == ANSWER and probability > 0.5 and message_lengths[int(later)] <= _SHORT_MESSAGE
    ]
    if not links:
        return None
    later = rng.choice(links)[1]
    rows = min(link for link in links if link[1] == later)
    starts, ends = sentences[rows, 3:].T
    offsets = compute_offsets(ends - starts)
    arrays = LinkerInput(
        np.array([(0, UNKNOWN, UNKNOWN, False), (1, rng.choice([0, UNKNOWN]), UNKNOWN, False)]),
        np.column_stack([[0, 1], sentences[rows, 1:3], offsets[:-1], offsets[1:]]),
        confidences[rows],
        tokens[expand_ranges(starts, ends)[0]],
    )
    targets = sample.targets.sentences[rows] * np.array([[1], [0]], dtype=np.float32)
    link = np.array([(ANSWER, 1, 0, 1)], dtype=np.float32)
    return Sample(arrays, Targets(targets, link), sample.gold_acts[rows])


def has_topical_reply(sample: Sample) -> bool:
    """Return whether the last message would be out of place in another conversation."""
    sentences = sample.input.sentences
    _, act, _, start, end = sentences[np.searchsorted(sentences[:, 0], sentences[-1, 0])]
    return act in _TOPICAL_ACTS and sample.input.tokens[start:end, 2].sum() >= _TOPICAL_WORDS


def replace_reply(sample: Sample, message_index: int, donor: Sample) -> Sample:
    """End `sample` at a message that has the text of the last one of `donor`, and no links.

    Nearly every real reply is on topic, so without such negatives a model would learn that
    whatever comes next is an answer. Requests get no loss, since any promise may accept one.
    """
    truncated = truncate_sample(sample, message_index)
    is_selected = donor.input.sentences[:, 0] == donor.input.sentences[-1, 0]
    sentences = donor.input.sentences[is_selected]
    token_count, start = truncated.input.sentences[:, 4].max(initial=0), sentences[0, 3]
    tokens = donor.input.tokens[start : sentences[-1, 4]]
    sentences[:, 0] = message_index
    sentences[:, 3:] += token_count - start
    arrays = LinkerInput(
        sample.input.messages[: message_index + 1],
        np.concatenate([truncated.input.sentences, sentences]),
        np.concatenate([truncated.input.confidences, donor.input.confidences[is_selected]]),
        np.concatenate([truncated.input.tokens[:token_count], tokens]),
    )
    targets = np.pad(truncated.targets.sentences, [(0, len(sentences)), (0, 0)])
    gold_acts = np.concatenate([truncated.gold_acts, donor.gold_acts[is_selected]])
    if np.isin(arrays.sentences[-len(sentences) :, 1:3], _ACCEPTING_ACTS).any():
        targets[(gold_acts == ACT_IDS["request"]).any(1), MARK_WEIGHT:] = 0
    return Sample(arrays, Targets(targets, truncated.targets.links), gold_acts)


def append_follow_up(
    sample: Sample, message_index: int, donor: Sample, source: int, resolved_act: str | None
) -> Sample:
    """As `replace_reply`, but by the author of the message at index `source`.

    The new message resolves the sentences of `source` that have `resolved_act`.
    """
    arrays, (targets, links), gold_acts = replace_reply(sample, message_index, donor)
    messages, message_indices = arrays.messages.copy(), arrays.sentences[:, 0]
    messages[-1] = messages[source, 0], messages[-1, 1], UNKNOWN, False
    if resolved_act is not None:
        is_resolved = (message_indices == source) & (gold_acts == ACT_IDS[resolved_act]).any(1)
        # Whether the author's other items are resolved too is unknown.
        targets[~is_resolved & (messages[message_indices, 0] == messages[-1, 0]), MARK_WEIGHT:] = 0
        targets[is_resolved, OPEN] = 0
        later = np.searchsorted(message_indices, message_index)
        new_links = [(RESOLVES, later, row, 1) for row in np.flatnonzero(is_resolved)]
        links = np.concatenate([links, np.array(new_links, dtype=np.float32).reshape(-1, 4)])
    return Sample(arrays._replace(messages=messages), Targets(targets, links), gold_acts)


def insert_quotations(sample: Sample, rng: random.Random) -> Sample:
    """Restore the quotations that were stripped from the mailing lists of the corpora.

    An inline reply quotes each item above its answer. Any other reply quotes its parent's end.
    """
    messages, sentences, _, tokens = sample.input
    offsets = np.searchsorted(sentences[:, 0], np.arange(len(messages) + 1))
    quoted: dict[int, int] = {}
    for kind, later, earlier, probability in sample.targets.links.tolist():
        if kind == ANSWER and probability > 0.5 and earlier < later:
            quoted[int(later)] = max(quoted.get(int(later), 0), int(earlier))
    for index, parent in enumerate(messages[:, 1]):
        rows = range(offsets[index], offsets[index + 1])
        is_inline = any(row in quoted for row in rows) and rng.random() < 0.7
        if rows and not is_inline:
            for row in rows:
                quoted.pop(row, None)
            if parent != UNKNOWN and offsets[parent] < offsets[parent + 1] and rng.random() < 0.5:
                quoted[rows[0]] = rng.randrange(offsets[parent], offsets[parent + 1])
    if not quoted:
        return sample
    rows, last = np.array(sorted(quoted.items())).T
    first = np.maximum(last - rng.randrange(3), offsets[sentences[last, 0]])
    indices, quote_indices = expand_ranges(sentences[first, 3], sentences[last, 4])
    arrays = insert_gap_words(sample.input, rows[quote_indices], tokens[indices, 0])
    return sample._replace(input=arrays)
