"""Builds messages from corpora that are lists of utterances."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

from ..data.conversation import Conversation, Message, Sentence

Splits = dict[str, list[Conversation]]


class Utterance(NamedTuple):
    text: str
    act: str | None = None
    extra: dict[str, Any] | None = None


def make_message(
    utterances: Iterable[Utterance], id: str, author: str | None = None, separator: str = " "
) -> Message:
    """Join the non-empty `utterances` into a message, as one sentence each."""
    texts, sentences, start = [], [], 0
    for utterance in utterances:
        if text := utterance.text.strip():
            texts.append(text)
            sentences.append(
                Sentence(start, start + len(text), utterance.act, extra=utterance.extra or {})
            )
            start += len(text) + len(separator)
    return Message(separator.join(texts), id, author, sentences=sentences)


def make_dialogue(utterances: Iterable[tuple[str, Utterance]], id: str) -> Conversation:
    """Make one message of each run of utterances by one speaker."""
    non_empty = (
        (speaker, utterance) for speaker, utterance in utterances if utterance.text.strip()
    )
    messages = [
        make_message((utterance for _, utterance in turn), f"m{position}", speaker)
        for position, (speaker, turn) in enumerate(groupby(non_empty, lambda pair: pair[0]), 1)
    ]
    return Conversation(messages, id)
