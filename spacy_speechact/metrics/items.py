"""Scores of predicted item marks against gold ones, on plain data.

Gold and predicted sentences may have different boundaries. A predicted item matches a gold item
of the same list if its first sentence overlaps any sentence of that item; a second match is wrong.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..data.conversation import Conversation, Sentence
from ..data.links import (
    ANSWERABLE_ACTS,
    QUESTION,
    REQUEST,
    Item,
    SentenceIndex,
    group_items,
    resolve_links,
)
from . import Calibration, align_sentences, compute_precision_recall_f1, find_overlapping

ITEM_SCORE_NAMES = (
    "open_questions",
    "waiting_people",
    "questions",
    "action_items",
    "assignees",
    "due_texts",
    "second_acts",
)

_WORD = re.compile(r"\w+")
_LEADING_WORDS = re.compile(r"^(?:(?:by|on|at|in|for|the) )+")


@dataclass
class MatchCounts:
    true_positives: int = 0
    predicted: int = 0
    gold: int = 0

    def add_counts(self, true_positives: int, predicted: int, gold: int) -> None:
        self.true_positives += true_positives
        self.predicted += predicted
        self.gold += gold

    def add_sets[T: Hashable](self, predicted: set[T], gold: set[T]) -> None:
        self.add_counts(len(predicted & gold), len(predicted), len(gold))

    def add_values(self, predicted: str | None, gold: str | None) -> None:
        self.add_sets({predicted} - {None}, {gold} - {None})

    def compute_rates(self) -> dict[str, float]:
        rates = compute_precision_recall_f1(self.true_positives, self.predicted, self.gold)
        return rates | {"support": self.gold}


@dataclass
class ItemScores:
    """Running scores of links, items and their details.

    A conversation of one message counts for neither links, open questions, waiting people nor
    calibration, since its items are open whatever a model does.
    """

    counts: defaultdict[str, MatchCounts] = field(default_factory=lambda: defaultdict(MatchCounts))
    calibration: Calibration = field(default_factory=Calibration)
    correct_start_count: int = 0

    def add_conversation(self, gold: Conversation, predicted: Conversation) -> None:
        pair = ConversationPair(gold, predicted)
        self._score_list("questions", pair, lambda item: item.kind == QUESTION)
        for matched in self._score_list("action_items", pair, lambda item: item.kind != QUESTION):
            self._score_details(pair, *matched)
        self._score_second_acts(gold, predicted)
        if len(gold.messages) < 2:
            return
        self._score_links(pair)
        self._score_list("open_questions", pair, is_open_question)
        self.counts["waiting_people"].add_sets(
            _find_waiting_people(predicted, pair.predicted_items),
            _find_waiting_people(gold, pair.gold_items),
        )
        for item, match in pair.match_items(lambda _: True):
            probability = _get_sentence(predicted, item.sentences[0]).open_probability
            if probability is not None:
                self.calibration.add_outcome(probability, match is not None and match.is_open)

    def summarise_links(self) -> dict[str, Any]:
        """Return the scores that need only `answers` in the gold."""
        link_count = self.counts["links"].true_positives
        return {
            "links": self.counts["links"].compute_rates(),
            "open_questions": self.counts["open_questions"].compute_rates(),
            "start_accuracy": self.correct_start_count / link_count if link_count else None,
        }

    def summarise_items(self) -> dict[str, Any]:
        """Return the scores that need all the item marks in the gold."""
        rates = {name: self.counts[name].compute_rates() for name in ITEM_SCORE_NAMES}
        return rates | {"open_calibration_error": self.calibration.compute_error()}

    def _score_list(
        self, name: str, pair: ConversationPair, is_listed: Callable[[Item], bool]
    ) -> list[tuple[Item, Item]]:
        """Count one list's items, and return the matched (predicted, gold) ones."""
        predicted = list(pair.match_items(is_listed))
        matches = [(item, match) for item, match in predicted if match is not None]
        gold_count = sum(map(is_listed, pair.gold_items))
        self.counts[name].add_counts(len(matches), len(predicted), gold_count)
        return matches

    def _score_details(self, pair: ConversationPair, item: Item, match: Item) -> None:
        sides = (pair.predicted, item), (pair.gold, match)
        if match.kind == REQUEST:
            self.counts["assignees"].add_values(*(_get_detail(*side, "assignee") for side in sides))
        self.counts["due_texts"].add_values(*(_get_detail(*side, "due_text") for side in sides))

    def _score_second_acts(self, gold: Conversation, predicted: Conversation) -> None:
        for gold_message, message in zip(gold.messages, predicted.messages, strict=True):
            matches = align_sentences(gold_message.sentences, message.sentences)
            for sentence, index in zip(gold_message.sentences, matches, strict=True):
                second_act = None if index is None else message.sentences[index].second_act
                if sentence.label:
                    self.counts["second_acts"].add_values(second_act, sentence.second_act)

    def _score_links(self, pair: ConversationPair) -> None:
        """A link is an answering message with the item, or the sentence, that it answers."""
        gold_firsts = _map_to_first_sentences(pair.gold_items)
        expected = {
            (answer.message, gold_firsts.get(question, question)): answer
            for answer, question in resolve_links(pair.gold)
        }
        members = {
            index: item.sentences for item in pair.predicted_items for index in item.sentences
        }
        actual = {}
        for answer, question in resolve_links(pair.predicted):
            keys = [
                (answer.message, gold_firsts.get(index, index))
                for member in members.get(question, [question])
                for index in pair.find_gold_sentences(member)
            ] or [(answer.message, SentenceIndex(question.message, -1 - question.sentence))]
            actual[next((key for key in keys if key in expected), keys[0])] = answer
        self.counts["links"].add_sets(set(actual), set(expected))
        self.correct_start_count += sum(
            expected[key] in pair.find_gold_sentences(actual[key])
            for key in actual.keys() & expected.keys()
        )


class ConversationPair:
    """The gold and the predicted version of one conversation, with their items."""

    def __init__(self, gold: Conversation, predicted: Conversation) -> None:
        self.gold, self.predicted = gold, predicted
        self.gold_items, self.predicted_items = group_items(gold), group_items(predicted)

    def find_gold_sentences(self, index: SentenceIndex) -> list[SentenceIndex]:
        """Return the gold sentences that the predicted sentence at `index` overlaps."""
        overlapping = find_overlapping(
            self.gold.messages[index.message].sentences, _get_sentence(self.predicted, index)
        )
        return [SentenceIndex(index.message, sentence) for sentence in overlapping]

    def match_items(self, is_listed: Callable[[Item], bool]) -> Iterator[tuple[Item, Item | None]]:
        """Yield each predicted item of a list with the gold item that it matches, if any."""
        unmatched = {
            index: item for item in filter(is_listed, self.gold_items) for index in item.sentences
        }
        for item in filter(is_listed, self.predicted_items):
            overlapping = self.find_gold_sentences(item.sentences[0])
            match = next((unmatched[index] for index in overlapping if index in unmatched), None)
            for index in match.sentences if match else ():
                del unmatched[index]
            yield item, match


def is_open_question(item: Item) -> bool:
    return item.kind == QUESTION and item.is_open


def has_item_marks(conversation: Conversation) -> bool:
    """Return whether any sentence has an item mark other than `answers`."""
    return any(
        sentence.untracked
        or sentence.same_item
        or sentence.resolves
        or sentence.assignee
        or sentence.due_text
        or sentence.open_probability is not None
        for message in conversation.messages
        for sentence in message.sentences
    )


def _get_sentence(conversation: Conversation, index: SentenceIndex) -> Sentence:
    return conversation.messages[index.message].sentences[index.sentence]


def _get_detail(conversation: Conversation, item: Item, name: str) -> str | None:
    """Return an item's first assignee or due text, less case, punctuation and a leading "by"."""
    values = (getattr(_get_sentence(conversation, index), name) for index in item.sentences)
    words = _WORD.findall(next(filter(None, values), "").casefold())
    return _LEADING_WORDS.sub("", " ".join(words)) or None


def _map_to_first_sentences(items: Sequence[Item]) -> dict[SentenceIndex, SentenceIndex]:
    return {index: item.sentences[0] for item in items for index in item.sentences}


def _find_waiting_people(conversation: Conversation, items: Sequence[Item]) -> set[Hashable]:
    """Return the authors of open questions and requests. An unknown author is its message."""
    indices = {
        item.sentences[0].message for item in items if item.is_open and item.kind in ANSWERABLE_ACTS
    }
    authors = {index: conversation.messages[index].author for index in indices}
    return {(index,) if author is None else author for index, author in authors.items()}
