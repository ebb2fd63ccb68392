"""Labelled Doc -> Conversation."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from operator import attrgetter

from spacy.tokens import Doc

from ..data.conversation import Answer, Conversation, Message, Sentence
from ..data.links import MessageIds, SentenceIndex
from .act_store import get_sentences
from .conversation_store import get_stored_conversation
from .link_store import Marks, get_marks, has_links
from .segmentation import SegmentedDoc

_PROBABILITY_DIGITS = 4
_START = attrgetter("start")


def extract_sentences(segments: SegmentedDoc) -> Conversation:
    """Return the Doc's conversation with one unlabelled sentence for each segment."""
    conversation, offsets = segments.stored
    messages = [replace(message, sentences=[]) for message in conversation.messages]
    for start, end, index in zip(
        segments.starts, segments.ends, segments.message_indices, strict=True
    ):
        span, offset = segments.doc[start:end], offsets[index]
        end_offset = min(span.end_char - offset, len(messages[index].text))
        messages[index].sentences.append(Sentence(span.start_char - offset, end_offset))
    return replace(conversation, messages=messages)


def to_conversation(doc: Doc) -> Conversation:
    """Return the Doc's conversation with its sentences filled in, as plain data."""
    conversation, starts = get_stored_conversation(doc)
    messages, labelled = conversation.messages, get_sentences(doc)
    labelled_starts = [sentence.start for sentence in labelled]
    _assign_ids(messages)
    new_indices: dict[SentenceIndex | None, int] = {}
    for index, (message, base) in enumerate(zip(messages, starts, strict=True)):
        stop = bisect_left(labelled_starts, base + len(message.text))
        sentences = labelled[bisect_left(labelled_starts, base) : stop]
        for sentence in sentences:
            sentence.start -= base
            sentence.end = min(sentence.end - base, len(message.text))
            if sentence.confidence is not None:
                sentence.confidence = round(sentence.confidence, _PROBABILITY_DIGITS)
        provided = message.sentences
        message.sentences = _merge_sentences(provided, sentences) if provided else sentences
        for old_index, sentence in enumerate(provided):
            if (
                new_index := bisect_left(message.sentences, sentence.start, key=_START)
            ) != old_index:
                new_indices[SentenceIndex(index, old_index)] = new_index
    if new_indices:
        _renumber_links(messages, new_indices)
    if has_links(doc):
        _add_marks(messages, starts, get_marks(doc))
    return conversation


def _assign_ids(messages: list[Message]) -> None:
    """Assign an id to each message that lacks one, since links refer to ids."""
    used_ids = {message.id for message in messages}
    for number, message in enumerate(messages, 1):
        if message.id is None:
            message.id = f"m{number}"
            while message.id in used_ids:
                message.id += "'"


def _merge_sentences(provided: list[Sentence], labelled: list[Sentence]) -> list[Sentence]:
    """Label the provided sentences, which keep their offsets, and add those between them."""
    merged = list(provided)
    for sentence in labelled:
        if (index := _find_sentence(provided, sentence.start)) is None:
            merged.append(sentence)
        else:
            merged[index] = replace(
                provided[index],
                act=sentence.act,
                fine_act=sentence.fine_act,
                confidence=sentence.confidence,
                second_act=sentence.second_act,
            )
    return sorted(merged, key=_START)


def _find_sentence(sentences: list[Sentence], offset: int) -> int | None:
    index = bisect_right(sentences, offset, key=_START) - 1
    return index if index >= 0 and offset < sentences[index].end else None


def _renumber_links(messages: list[Message], new_indices: dict[SentenceIndex | None, int]) -> None:
    """Update provided links, whose targets' indices are shifted by new sentences."""
    ids = MessageIds(messages)

    def renumber_link(link: Answer, before: int) -> Answer:
        return Answer(link.message, new_indices.get(ids.find_target(link, before), link.sentence))

    for index, message in enumerate(messages):
        for sentence in message.sentences:
            sentence.answers = [renumber_link(link, index) for link in sentence.answers]
            sentence.resolves = [renumber_link(link, index + 1) for link in sentence.resolves]
            sentence.same_item = sentence.same_item and renumber_link(sentence.same_item, index + 1)


def _add_marks(messages: list[Message], starts: list[int], marks: dict[int, Marks]) -> None:
    """Add the Doc's marks to those that were provided.

    A link is dropped if its sentence was removed, or a later message reuses its target's id.
    """
    ids = MessageIds(messages)

    def locate_offset(offset: int) -> tuple[int, int | None]:
        index = bisect_right(starts, offset) - 1
        return index, _find_sentence(messages[index].sentences, offset - starts[index])

    def add_links(links: list[Answer], offsets: list[int], before: int) -> list[Answer]:
        for target, index in map(locate_offset, offsets):
            id = messages[target].id
            if id is not None and index is not None and ids.find_index(id, before) == target:
                links.append(Answer(id, index))
        return list(dict.fromkeys(links))

    # A provided probability is stale once a linker has run.
    for message in messages:
        for sentence in message.sentences:
            sentence.open_probability = None
    for offset, mark in marks.items():
        message_index, index = locate_offset(offset)
        if index is None:
            continue
        sentence = messages[message_index].sentences[index]
        if mark.answers:
            sentence.answers = add_links(sentence.answers, mark.answers, message_index)
        if mark.resolves:
            sentence.resolves = add_links(sentence.resolves, mark.resolves, message_index + 1)
        if mark.same_item is not None:
            links = add_links([], [mark.same_item], message_index + 1)
            sentence.same_item = links[0] if links else sentence.same_item
        sentence.untracked |= mark.untracked
        sentence.assignee = mark.assignee or sentence.assignee
        sentence.due_text = mark.due_text or sentence.due_text
        if mark.open_probability is not None:
            sentence.open_probability = round(mark.open_probability, _PROBABILITY_DIGITS)
