"""Soft labels: a teacher's probabilities for each sentence."""

from collections.abc import Iterable
from typing import Any

from spacy.language import Language

from ..data.conversation import Conversation
from ..data.links import ITEM_ACTS
from ..doc import make_doc
from ..doc.to_conversation import extract_sentences
from ..model.conversation_transformer import MarkProbabilities
from ..pipeline.base import get_tagger

# The keys of a sentence's `extra`. labels/README.md describes their values.
TEACHER_SCORES, TEACHER_MARKS = "teacher_scores", "teacher_marks"

_LINK_KINDS = "answers", "resolves", "same_item"
_MIN_ITEM_PROBABILITY = 0.1


def add_soft_labels(teacher: Language, conversations: Iterable[Conversation]) -> list[Conversation]:
    """Return the conversations with the teacher's sentences, best labels and probabilities."""
    tagger = get_tagger(teacher)
    predictions: Any = tagger.predict([make_doc(teacher, c) for c in conversations])
    labelled = list(map(extract_sentences, predictions.conversations))
    sentences = [s for c in labelled for message in c.messages for s in message.sentences]
    labels = tagger.tagset.labels
    names = [label.fine_act or label.act for label in labels]
    for sentence, row in zip(sentences, predictions.marginals.round(3).tolist(), strict=True):
        sentence.act, sentence.fine_act = labels[row.index(max(row))]
        sentence.extra[TEACHER_SCORES] = {n: p for n, p in zip(names, row, strict=True) if p}
    if predictions.second_act_probabilities is not None:
        rows = predictions.second_act_probabilities[:, :-1].round(2).tolist()
        for sentence, row in zip(sentences, rows, strict=True):
            second_acts = {n: p for n, p in zip(names, row, strict=True) if p}
            sentence.extra[TEACHER_MARKS] = {"second_acts": second_acts}
    if tagger.predicts_items:
        for conversation, result in zip(labelled, predictions.marks, strict=True):
            _add_item_marks(conversation, result)
    return labelled


def _add_item_marks(conversation: Conversation, result: MarkProbabilities) -> None:
    extras = [sentence.extra for message in conversation.messages for sentence in message.sentences]
    marks = [extra[TEACHER_MARKS] for extra in extras]
    for row, extra in enumerate(extras):
        distributions = extra[TEACHER_SCORES], marks[row]["second_acts"]
        if sum(d.get(act, 0) for d in distributions for act in ITEM_ACTS) >= _MIN_ITEM_PROBABILITY:
            marks[row]["untracked"] = round(float(result.untracked[row]), 2)
            marks[row]["open"] = round(float(result.open[row]), 2)
    for (kind, later, earlier), probability in result.links.items():
        name = _LINK_KINDS[kind]
        if "open" in marks[earlier] and ("open" in marks[later] or name != "same_item"):
            marks[later].setdefault(name, []).append([later - earlier, round(probability, 2)])
