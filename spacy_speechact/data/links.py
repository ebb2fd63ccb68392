"""Resolution of message ids, links and items on plain data."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..tagset import FINE_ACTS, NONE
from .conversation import Answer, Conversation, Message, Name, Sentence

QUESTION, REQUEST, COMMITMENT = "question", "request", "commitment"
ANSWERABLE_ACTS = (QUESTION, REQUEST)
ITEM_ACTS = (QUESTION, REQUEST, COMMITMENT)

_DEFAULT_FINE_ACTS = {"response": "agree", "polite": "thanks"}


class SentenceIndex(NamedTuple):
    """A sentence, by its index in a message and that message's index in the conversation."""

    message: int
    sentence: int


@dataclass(slots=True)
class Item:
    """One question, request or commitment that somebody waits for. The lists are in order.

    `answers` has one sentence for each answering message, and `resolutions` the sentences in
    which the item's author closes it.
    """

    kind: str
    sentences: list[SentenceIndex]
    answers: list[SentenceIndex] = field(default_factory=list)
    resolutions: list[SentenceIndex] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return not self.answers and not self.resolutions


class ResolvedLinks(NamedTuple):
    """The targets of the links of the sentence at `source`."""

    source: SentenceIndex
    sentence: Sentence
    answers: list[SentenceIndex]
    resolves: list[SentenceIndex]
    same_item: SentenceIndex | None


class MessageIds:
    """Resolves message ids, which may be repeated, to message indices."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self._indices: dict[Name | None, list[int]] = {}
        for index, message in enumerate(messages):
            if message.id is not None:
                self._indices.setdefault(message.id, []).append(index)

    def __len__(self) -> int:
        return len(self._indices)

    def find_index(self, id: Name | None, before: int) -> int | None:
        """Return the latest index below `before` with this id, or else the first with it."""
        indices = self._indices.get(id)
        return indices[max(bisect_left(indices, before) - 1, 0)] if indices else None

    def find_target(self, link: Answer, before: int) -> SentenceIndex | None:
        """Return the target of `link` if it is in a message whose index is below `before`."""
        index = self.find_index(link.message, before)
        return None if index is None or index >= before else SentenceIndex(index, link.sentence)


def get_canonical_fine_act(act: str | None, fine_act: str | None) -> str:
    """Return the bundled tag set's equivalent of a label of any tag set."""
    for name in (fine_act, act):
        if name and (name := _DEFAULT_FINE_ACTS.get(name.lower(), name.lower())) in FINE_ACTS:
            return name
    return "statement" if act else NONE


def get_item_kind(sentence: Sentence) -> str | None:
    """Return the first of a sentence's acts that is in ITEM_ACTS, whether or not it is tracked."""
    if (kind := get_canonical_fine_act(sentence.act, sentence.fine_act)) in ITEM_ACTS:
        return kind
    return sentence.second_act if sentence.second_act in ITEM_ACTS else None


def resolve_sentence_links(conversation: Conversation) -> Iterator[ResolvedLinks]:
    """Yield the links of every sentence, omitting those that name no earlier sentence.

    `answers` point to earlier messages. `resolves` and `same_item` may point into their own.
    """
    messages, ids = conversation.messages, MessageIds(conversation.messages)

    def find_targets(
        links: list[Answer], source: SentenceIndex, before: int
    ) -> list[SentenceIndex]:
        targets = filter(None, (ids.find_target(link, before) for link in links))
        return [
            t for t in targets if t < source and t.sentence < len(messages[t.message].sentences)
        ]

    for message_index, message in enumerate(messages):
        for index, sentence in enumerate(message.sentences):
            source = SentenceIndex(message_index, index)
            answers, resolves, same_item = sentence.answers, sentence.resolves, sentence.same_item
            first = find_targets([same_item], source, message_index + 1) if same_item else []
            yield ResolvedLinks(
                source,
                sentence,
                find_targets(answers, source, message_index) if answers else [],
                find_targets(resolves, source, message_index + 1) if resolves else [],
                first[0] if first else None,
            )


def resolve_links(conversation: Conversation) -> Iterator[tuple[SentenceIndex, SentenceIndex]]:
    """Yield each answer link as (answer, question)."""
    for links in resolve_sentence_links(conversation):
        for question in links.answers:
            yield links.source, question


def group_items(conversation: Conversation) -> list[Item]:
    """Return the tracked items in order of their first sentences.

    A link to any sentence of an item is a link to the item. A sentence whose `same_item` names
    no tracked item starts its own.
    """
    items: list[Item] = []
    by_sentence: dict[SentenceIndex | None, Item] = {}
    for source, sentence, answers, resolves, same_item in resolve_sentence_links(conversation):
        for item in filter(None, map(by_sentence.get, answers)):
            if not item.answers or item.answers[-1].message != source.message:
                item.answers.append(source)
        for item in filter(None, map(by_sentence.get, resolves)):
            if source not in item.resolutions[-1:]:
                item.resolutions.append(source)
        if not sentence.untracked and (kind := get_item_kind(sentence)):
            if same_item not in by_sentence:
                items.append(Item(kind, []))
            by_sentence[source] = by_sentence.get(same_item, items[-1])
            by_sentence[source].sentences.append(source)
    return items


def remove_links(conversation: Conversation) -> Conversation:
    """Return a copy without item marks, which keeps the sentences, acts and second acts."""

    def remove_marks(s: Sentence) -> Sentence:
        return Sentence(s.start, s.end, s.act, s.fine_act, s.confidence, [], s.extra, s.second_act)

    messages = [
        replace(message, sentences=list(map(remove_marks, message.sentences)))
        for message in conversation.messages
    ]
    return replace(conversation, messages=messages)
