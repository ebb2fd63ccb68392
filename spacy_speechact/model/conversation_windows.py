"""A conversation as subword sequences that show its authors, replies and sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..data.conversation import Conversation, Message, Name

MAX_SENTENCES = 112
# A longer conversation is read in overlapping windows, each of which repeats its opening.
_OPENING_SENTENCES, _LEFT_CONTEXT, _RIGHT_CONTEXT = 16, 32, 16
_SENTENCE_SUBWORDS, _CONTEXT_SUBWORDS = 72, 32
_SENTENCE_CHARACTERS, _EXCLUDED_CHARACTERS = 1000, 110
_NO_SENTENCE = -1


@dataclass
class SubwordWindow:
    """indices: `(sentences,)`, into the conversation's sentences.

    keep_mask: `(sentences,)`, false for those that are only context.
    structure: `(sentences, 3)`, as ItemHeads takes it.
    subwords, sentence_ids: `(subwords,)`; an id is an index into `indices`, or -1.
    """

    indices: np.ndarray
    keep_mask: np.ndarray
    structure: np.ndarray
    subwords: np.ndarray
    sentence_ids: np.ndarray


class _Fragment(NamedTuple):
    """Text of one sentence, or the header or excluded text that precedes it."""

    sentence: int
    is_content: bool
    marker: int | None
    text: str


def make_subword_windows(
    conversation: Conversation, tokenizer: Any, max_subwords: int
) -> Iterator[SubwordWindow]:
    """Cover the conversation's sentences, keeping each in exactly one window."""
    structure = _build_structure(conversation.messages)
    if not len(structure):
        return
    fragments = list(_split_fragments(conversation, structure, tokenizer))
    encoded = tokenizer([fragment.text for fragment in fragments], add_special_tokens=False)
    by_sentence: list[list[tuple[_Fragment, list[int]]]] = [[] for _ in structure]
    for fragment, subwords in zip(fragments, encoded["input_ids"], strict=True):
        by_sentence[fragment.sentence].append((fragment, subwords))
    for indices, keep_mask in _plan_windows(len(structure)):
        selected = [pair for index in indices for pair in by_sentence[index]]
        limit = _SENTENCE_SUBWORDS
        while limit and sum(min(len(ids), limit) + 1 for _, ids in selected) >= max_subwords:
            limit -= 1
        subwords, sentence_ids = [tokenizer.cls_token_id], [_NO_SENTENCE]
        for sentence_id, index in enumerate(indices):
            for fragment, ids in by_sentence[index]:
                ids = _truncate(
                    ids, limit if fragment.is_content else min(limit, _CONTEXT_SUBWORDS)
                )
                ids = ids if fragment.marker is None else [fragment.marker, *ids]
                subwords += ids
                sentence_ids += [sentence_id if fragment.is_content else _NO_SENTENCE] * len(ids)
        yield SubwordWindow(
            indices, keep_mask, structure[indices], np.array(subwords), np.array(sentence_ids)
        )


def _truncate(subwords: list[int], limit: int) -> list[int]:
    tail = limit // 5
    if len(subwords) <= limit:
        return subwords
    return subwords[: limit - tail] + subwords[len(subwords) - tail :]


def _plan_windows(sentence_count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    keep_start = 0
    while keep_start < sentence_count:
        start = max(keep_start - _LEFT_CONTEXT, _OPENING_SENTENCES)
        stop = min(start + MAX_SENTENCES - _OPENING_SENTENCES, sentence_count)
        keep_stop = stop if stop == sentence_count else stop - _RIGHT_CONTEXT
        indices = np.r_[: min(_OPENING_SENTENCES, stop), start:stop]
        yield indices, (keep_start <= indices) & (indices < keep_stop)
        keep_start = keep_stop


def _build_structure(messages: list[Message]) -> np.ndarray:
    author_ids: dict[Name, int] = {}
    message_indices: dict[Name | None, int] = {}
    rows = []
    for index, message in enumerate(messages):
        author = author_ids.setdefault(message.author, len(author_ids)) if message.author else -1
        parent = -1 if message.reply_to is None else message_indices.get(message.reply_to, -1)
        message_indices[message.id] = index
        rows += [(index, author, parent)] * len(message.sentences)
    return np.array(rows, dtype=np.int64).reshape(-1, 3)


def _split_fragments(
    conversation: Conversation, structure: np.ndarray, tokenizer: Any
) -> Iterator[_Fragment]:
    """A message starts with the separator token and its author, a sentence with the mask token."""
    letters = {
        message: chr(ord("A") + author % 26) if author >= 0 else "?"
        for message, author, _ in structure.tolist()
    }
    yield _Fragment(0, False, None, _clean_text(conversation.title or ""))
    index = 0
    for message in conversation.messages:
        if not message.sentences:
            continue
        message_index, _, parent = structure[index].tolist()
        reply = f" to {letters[parent]} -{message_index - parent}" if parent in letters else ""
        header = f"{letters[message_index]}{reply} ({_clean_text(str(message.author or ''))[:20]}):"
        yield _Fragment(index, False, tokenizer.sep_token_id, header)
        offset = 0
        for sentence in message.sentences:
            # The end of a quotation shows what the next sentence replies to.
            excluded = _clean_text(message.text[offset : sentence.start])[-_EXCLUDED_CHARACTERS:]
            if len(excluded) > 3:
                yield _Fragment(index, False, None, f"\n[{excluded}]\n")
            text = _clean_text(message.text[sentence.start : sentence.end])
            yield _Fragment(index, True, tokenizer.mask_token_id, " " + text)
            index, offset = index + 1, sentence.end


def _clean_text(text: str) -> str:
    """Collapse white space, bound the length and replace lone surrogates."""
    if len(text) > 2 * _SENTENCE_CHARACTERS:
        text = f"{text[:_SENTENCE_CHARACTERS]} {text[-_SENTENCE_CHARACTERS:]}"
    return " ".join(text.split()).encode(errors="replace").decode()
