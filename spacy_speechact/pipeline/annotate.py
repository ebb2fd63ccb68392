"""Probabilities -> the acts on a Doc, for every kind of model."""

from collections.abc import Sequence

import numpy as np

from ..doc import ACTS_KEY, SegmentedDoc, set_acts
from ..tagset import NO_ACT, NONE, Label, TagSet
from .foreign_text import find_foreign_sentences, get_foreign_count, set_foreign_count

_EPSILON = 1e-300
_NEVER_SECOND = {None, NONE, "statement", "greeting", "closing", "rhetorical"}


def annotate_docs(
    conversations: Sequence[SegmentedDoc],
    tagset: TagSet,
    marginals: np.ndarray,
    path: np.ndarray | None = None,
    second_act_probabilities: np.ndarray | None = None,
    *,
    second_act_threshold: float = 0.5,
    spans_key: str = ACTS_KEY,
    skip_foreign: bool = False,
) -> None:
    """Label the sentences from `(sentences, labels)` marginals, in the conversations' order.

    Without a `(sentences,)` path, a sentence gets its most probable act and fine act under that.
    Its confidence is the probability of its act. A provided act is kept, with its second act.
    With `skip_foreign`, a sentence that is clearly not English gets no act.
    """
    names = [*tagset.acts, None]
    groups = np.array([names.index(label.act) for label in tagset.labels])
    members = groups[:, None] == np.arange(len(names))
    by_act = marginals @ members
    if path is None:
        path = (marginals * members.T[by_act.argmax(1)]).argmax(1)
    labels = [tagset.labels[index] for index in path.tolist()]
    confidences = by_act[np.arange(len(path)), groups[path]].clip(max=1.0).tolist()
    speech = by_act[:, :-1] + _EPSILON
    # Tuples of numbers, unlike lists, cost the garbage collector nothing.
    scores: list[tuple[float, ...] | None] = list(
        zip(*(speech / speech.sum(1, keepdims=True)).T.tolist(), strict=True)
    )
    second_acts: list[str | None] = [None] * len(labels)
    if second_act_probabilities is not None:
        second_acts = _select_second_acts(
            second_act_probabilities, path, tagset, second_act_threshold
        )
    start = 0
    for segmented in conversations:
        for row, provided in enumerate(segmented.provided, start):
            if provided is None:
                continue
            if label := provided.label:
                labels[row] = _complete_label(label, tagset, marginals[row])
                confidences[row] = provided.confidence
                second_acts[row] = provided.second_act
            elif provided.second_act not in (None, labels[row].fine_act):
                second_acts[row] = provided.second_act
        foreign = find_foreign_sentences(segmented) if skip_foreign else []
        for row in (start + index for index in foreign):
            labels[row], confidences[row], scores[row], second_acts[row] = NO_ACT, None, None, None
        rows = slice(start, start + len(segmented))
        set_acts(
            segmented,
            labels[rows],
            confidences[rows],
            scores[rows],
            tagset.acts,
            second_acts=second_acts[rows],
            spans_key=spans_key,
        )
        if foreign or get_foreign_count(segmented.doc):
            set_foreign_count(segmented.doc, len(foreign))
        start = rows.stop


def _select_second_acts(
    probabilities: np.ndarray, path: np.ndarray, tagset: TagSet, threshold: float
) -> list[str | None]:
    """Return each sentence's most probable allowed second act, if it reaches `threshold`."""
    names = [label.fine_act for label in tagset.labels]
    allowed = probabilities[:, :-1] * [name not in _NEVER_SECOND for name in names]
    allowed[np.arange(len(path)), path] = 0
    allowed[np.array([label.act is None for label in tagset.labels])[path]] = 0
    best = allowed.max(1)
    indices = np.where((best >= threshold) & (best > 0), allowed.argmax(1), -1)
    return [names[index] if index >= 0 else None for index in indices.tolist()]


def _complete_label(provided: Label, tagset: TagSet, marginals: np.ndarray) -> Label:
    """Add the most probable fine act to a provided act that has none."""
    candidates = tagset.find_matching(provided)
    if provided.fine_act or not candidates:
        return provided._replace(act=tagset.respell_act(provided.act))
    return tagset.labels[max(candidates, key=lambda index: marginals[index])]
