"""From a linker's probabilities to item marks that agree with `open_probability`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields
from math import prod

from ..data.links import ANSWERABLE_ACTS, COMMITMENT, REQUEST
from ..doc.link_store import Marks, get_provided_marks
from ..errors import ModelError
from .addressees import is_automatic
from .assignees import AssigneeFinder
from .due_text import find_due_text
from .inputs import LabelledDoc
from .probabilities import ItemProbabilities, ScoredLink

_MARK_NAMES = frozenset(field.name for field in fields(Marks))
_NO_MARKS = Marks()
_PROBABILITY_DIGITS = 4
_CONFIDENT_ANSWER = 0.7


@dataclass(frozen=True)
class Thresholds:
    """The least probabilities at which marks are set.

    tracked: that a sentence begins a tracked item.
    open: that it begins an open item. Below it, an item gets its most probable closing link.
    link: that a further message answers or resolves an item that is closed.
    """

    tracked: float = 0.4
    open: float = 0.35
    link: float = 0.35

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 < value <= 1:
                raise ModelError(f"`{name}_threshold` must be in (0, 1], got {value!r}")


def decode_marks(
    labelled: LabelledDoc, items: Iterable[ItemProbabilities], thresholds: Thresholds
) -> dict[int, Marks]:
    """Return the provided and predicted marks by sentence offset, ready for `set_marks`.

    `items` has the sentences with a question, request or commitment act, in order. A tracked item
    has no closing link exactly when its `open_probability` is at least `thresholds.open`.
    """
    decoder = _Decoder(labelled, thresholds)
    for item in items:
        decoder.decode_item(item)
    return decoder.marks


class _Decoder:
    def __init__(self, labelled: LabelledDoc, thresholds: Thresholds) -> None:
        self.labelled, self.thresholds = labelled, thresholds
        self.offsets = labelled.table.starts
        self.messages = labelled.stored.conversation.messages
        self.assignees: AssigneeFinder | None = None
        # The first sentence of the item of each tracked sentence so far, by offset.
        self.first_offsets: dict[int, int] = {}
        self.items: dict[int, ItemProbabilities] = {}
        self.marks: dict[int, Marks] = {}
        self.fixed_marks: list[frozenset[str]] = [frozenset()] * len(self.messages)
        self.closed_offsets: set[int] = set()
        self.continued_offsets: set[int] = set()
        if any(message.sentences for message in self.messages):
            self._read_provided_marks()
        self.restricts_links = any(self.fixed_marks) or any(map(is_automatic, self.messages))

    def _read_provided_marks(self) -> None:
        """If the input has a kind of mark, a message that came labelled gets no more of that kind.

        An `open_probability` shows that a linker wrote the file, so that every kind is complete.
        """
        self.marks = get_provided_marks(self.labelled.stored)
        sentences = [sentence for message in self.messages for sentence in message.sentences]
        names = frozenset(
            name
            for name in _MARK_NAMES
            if any(getattr(sentence, name) or name in sentence.extra for sentence in sentences)
        )
        if any(sentence.open_probability is not None for sentence in sentences):
            names = _MARK_NAMES
        self.fixed_marks = [
            names
            if any(sentence.label or sentence.has_marks for sentence in message.sentences)
            else frozenset()
            for message in self.messages
        ]
        for offset, marks in reversed(self.marks.items()):
            self.closed_offsets.update(marks.answers, marks.resolves)
            if marks.same_item is not None:
                self.continued_offsets.add(marks.same_item)
                if offset in self.closed_offsets:
                    self.closed_offsets.add(marks.same_item)

    def decode_item(self, item: ItemProbabilities) -> None:
        offset = self.offsets[item.sentence]
        self.items[item.sentence] = item
        marks = self.marks.setdefault(offset, Marks())
        provided_probability, marks.open_probability = marks.open_probability, None
        if marks.untracked:
            return
        if marks.same_item not in self.first_offsets:
            self._decode_state(item, marks, provided_probability)
        if not marks.untracked:
            self.first_offsets[offset] = (
                offset
                if marks.same_item is None
                else self.first_offsets.get(marks.same_item, offset)
            )
            self._extract_details(item.sentence, marks)

    def _decode_state(
        self, item: ItemProbabilities, marks: Marks, provided_probability: float | None
    ) -> None:
        """Make the sentence untracked, a continuation, or the first of an open or closed item."""
        offset, thresholds = self.offsets[item.sentence], self.thresholds
        fixed = self._get_fixed_marks(item.sentence)
        is_closed = offset in self.closed_offsets
        is_provided_item = is_closed or offset in self.continued_offsets or marks != _NO_MARKS
        untracked = 0.0 if is_provided_item or "untracked" in fixed else item.untracked
        continuations: defaultdict[int, float] = defaultdict(float)
        if not (is_provided_item or "same_item" in fixed):
            for probability, earlier in item.same_item:
                first_offset = self.first_offsets.get(self.offsets[earlier])
                if first_offset is not None and not self._has_separate_answers(item, earlier):
                    continuations[first_offset] += probability
        continues = sum(continuations.values())
        first = max(1 - untracked - continues, 0.0)

        is_answerable = any(act in ANSWERABLE_ACTS for act in self.labelled.acts[item.sentence])
        links = candidates = [("resolves", link) for link in item.resolutions]
        candidates += [("answers", link) for link in item.answers] if is_answerable else []
        if self.restricts_links:
            links = [candidate for candidate in candidates if self._allows_link(*candidate)]
        if is_closed:
            open_if_first = 0.0
        elif links and len(links) == len(candidates):
            open_if_first = item.open
        else:
            open_if_first = prod(1 - probability for _, (probability, _) in links)
        open_probability = round(first * open_if_first, _PROBABILITY_DIGITS)
        is_open = open_probability >= thresholds.open

        alternative = max(untracked, continues)
        if first < thresholds.tracked or (
            not is_open and first * (1 - open_if_first) < alternative
        ):
            marks.untracked = untracked >= continues
            if not marks.untracked:
                marks.same_item = max(continuations, key=continuations.__getitem__)
            return
        agrees = provided_probability is not None and (
            (provided_probability >= thresholds.open) == is_open
        )
        marks.open_probability = provided_probability if agrees and not links else open_probability
        if links and not is_open:
            best = None if is_closed else max(links, key=lambda link: link[1])[1]
            for name, link in links:
                if link is best or link[0] >= thresholds.link:
                    later = self.marks.setdefault(self.offsets[link[1]], Marks())
                    getattr(later, name).append(offset)

    def _has_separate_answers(self, item: ItemProbabilities, earlier: int) -> bool:
        """Return whether one message answers the two sentences separately, as inline replies do."""
        messages = self.labelled.message_indices
        starts = {messages[row]: row for p, row in item.answers if p >= _CONFIDENT_ANSWER}
        return bool(starts) and any(
            p >= _CONFIDENT_ANSWER and starts.get(messages[row], row) != row
            for p, row in self.items[earlier].answers
        )

    def _get_fixed_marks(self, sentence: int) -> frozenset[str]:
        return self.fixed_marks[self.labelled.message_indices[sentence]]

    def _allows_link(self, name: str, link: ScoredLink) -> bool:
        message = self.labelled.message_indices[link[1]]
        return name not in self.fixed_marks[message] and not is_automatic(self.messages[message])

    def _extract_details(self, sentence: int, marks: Marks) -> None:
        acts, fixed = self.labelled.acts[sentence], self._get_fixed_marks(sentence)
        if REQUEST not in acts and COMMITMENT not in acts:
            return
        message = self.labelled.message_indices[sentence]
        base = self.labelled.stored.starts[message]
        start, end = self.offsets[sentence] - base, self.labelled.table.ends[sentence] - base
        if marks.due_text is None and "due_text" not in fixed:
            marks.due_text = find_due_text(self.messages[message].text[start:end])
        if marks.assignee is None and "assignee" not in fixed and REQUEST in acts:
            self.assignees = self.assignees or AssigneeFinder(self.labelled.stored.conversation)
            marks.assignee = self.assignees.find_assignee(message, start, end)
