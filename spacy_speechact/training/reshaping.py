"""Transformations of labelled conversations for training."""

from collections.abc import Iterator
from dataclasses import replace

from more_itertools import constrained_batches

from ..data.conversation import Conversation, Message


def split_conversation(conversation: Conversation, max_sentences: int) -> Iterator[Conversation]:
    """Split between messages, into parts of at most `max_sentences` where possible."""
    parts = constrained_batches(
        conversation.messages, max_sentences, get_len=lambda m: len(m.sentences) or 1, strict=False
    )
    for messages in list(map(list, parts)) or [[]]:
        yield replace(conversation, messages=messages)


def pair_with_opening_post(conversation: Conversation) -> Iterator[Conversation]:
    """Pair each reply with the opening post, whose labels stay in the first pair only."""
    if len(conversation.messages) < 2:
        yield conversation
        return
    opening, *replies = conversation.messages
    context = Conversation([opening]).copy_unlabelled().messages[0]
    for index, reply in enumerate(replies):
        yield replace(conversation, messages=[context if index else opening, reply])


def flatten_labels(conversation: Conversation) -> Conversation:
    """Keep the acts only. Sentences that are no speech act become unlabelled context."""
    messages = [
        replace(
            message,
            sentences=[replace(s, fine_act=None, second_act=None) for s in message.sentences],
        )
        for message in conversation.messages
    ]
    return replace(conversation, messages=messages)


def isolate_sentences(conversation: Conversation) -> Iterator[Conversation]:
    """Yield each labelled sentence as a conversation of its own, with no author."""
    for message in conversation.messages:
        for sentence in message.sentences:
            if sentence.label:
                text = message.text[sentence.start : sentence.end]
                whole = replace(
                    sentence, start=0, end=len(text), answers=[], resolves=[], same_item=None
                )
                yield Conversation([Message(text, sentences=[whole])], conversation.id)
