"""The bundled model's acts and fine acts, and the label inventory of any model."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

NONE = "none"
STATEMENT = "Statement"

ACTS = {
    STATEMENT: "Gives information or an opinion.",
    "Question": "Asks something.",
    "Suggestion": "Puts an action forward, for the reader or for the writer.",
    "Response": "Takes a stance on what someone else said.",
    "Polite": "Keeps up the social side of the exchange.",
}


class FineAct(NamedTuple):
    act: str | None
    description: str
    example: str


FINE_ACTS = {
    "statement": FineAct(STATEMENT, "Gives facts, a story or a view.", "The build runs nightly."),
    "question": FineAct("Question", "Seeks information.", "Which version do you run?"),
    "rhetorical": FineAct("Question", "Asks, expecting no answer.", "What could go wrong?"),
    "suggestion": FineAct("Suggestion", "Recommends an action.", "You should clear the cache."),
    "request": FineAct("Suggestion", "Asks someone to act.", "Please attach the invoice."),
    "commitment": FineAct("Suggestion", "Undertakes to act.", "I'll send a patch tomorrow."),
    "agree": FineAct("Response", "Accepts or confirms.", "Yes, exactly."),
    "disagree": FineAct("Response", "Rejects or denies.", "No, that is not it."),
    "unsure": FineAct("Response", "Replies without knowing.", "I don't know, to be honest."),
    "greeting": FineAct("Polite", "Opens a message or welcomes.", "Hello everyone,"),
    "thanks": FineAct("Polite", "Gives thanks.", "Thank you for checking."),
    "apology": FineAct("Polite", "Says sorry.", "Apologies for the noise."),
    "closing": FineAct("Polite", "Signs off or wishes well.", "Kind regards,"),
    "appreciation": FineAct("Polite", "Praises or sympathises.", "Nice catch!"),
    NONE: FineAct(None, "Is not speech: code, output, a heading, a link.", "x <- c(1, 2)"),
}


class Label(NamedTuple):
    """An act and the fine act under it. A flat tag set has no fine acts."""

    act: str | None
    fine_act: str | None = None


NO_ACT = Label(None, NONE)

_ACT_SPELLINGS = {act.lower(): act for act in ACTS}


def normalise_act(act: str) -> str:
    """Return the spelling in ACTS of an act that is one of them in any letter case."""
    return _ACT_SPELLINGS.get(act.lower(), act)


@dataclass(frozen=True)
class TagSet:
    """The labels that a model chooses from, in the order of its outputs."""

    labels: tuple[Label, ...]

    @classmethod
    def from_gold(cls, gold: Iterable[Label]) -> TagSet:
        """Collect the labels in use. An act that has fine acts is not itself a label.

        Of several spellings of an act, the one in ACTS or else the most frequent is kept.
        """
        counts = Counter(gold)
        spellings: dict[str, str] = {}
        for act, _ in sorted(counts, key=lambda key: (key.act not in ACTS, -counts[key], str(key))):
            if act:
                spellings.setdefault(normalise_act(act), act)
        gold_labels = {Label(act and spellings[normalise_act(act)], fine) for act, fine in counts}
        parent_acts = {label.act for label in gold_labels if label.fine_act}
        labels = [label for label in gold_labels if label.fine_act or label.act not in parent_acts]
        return cls(tuple(sorted(labels, key=_get_display_order)))

    @cached_property
    def acts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label.act for label in self.labels if label.act))

    def respell_act(self, act: str | None) -> str | None:
        """Return this tag set's spelling of an act, where only `normalise_act` tells them apart."""
        if act is None or act in self.acts:
            return act
        return next((own for own in self.acts if normalise_act(own) == normalise_act(act)), act)

    def find_matching(self, gold: Label) -> list[int]:
        """Return the indices of labels compatible with `gold`, which may be coarser or finer."""
        act = self.respell_act(gold.act)
        return [
            index
            for index, label in enumerate(self.labels)
            if label.act == act
            and (None in (label.fine_act, gold.fine_act) or label.fine_act == gold.fine_act)
        ]


def sort_label_names(names: Iterable[str]) -> list[str]:
    """Sort the bundled tag set's names in their defined order, followed by any others."""
    return sorted(names, key=_get_rank)


def _get_rank(name: str | None) -> tuple[int, str]:
    known_names = [*ACTS, *FINE_ACTS]
    return (known_names.index(name) if name in known_names else len(known_names), name or "")


def _get_display_order(label: Label) -> tuple[tuple[int, str], tuple[int, str]]:
    return _get_rank(label.act), _get_rank(label.fine_act)
