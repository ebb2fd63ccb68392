"""Training targets from an Example's reference Doc."""

import numpy as np
from spacy.training import Example

from ..data.conversation import Sentence
from ..doc import ACTS_KEY, SegmentedDoc, get_sentences, segment_doc
from ..doc.conversation_store import has_stored_conversation
from ..errors import ModelError
from ..tagset import NO_ACT, Label, TagSet

# Keys of the reference Doc's `user_data`.
DOMAIN_KEY = "speech_act_domain"
TEACHER_KEY = "speech_act_teacher"
ITEMS_KEY = "speech_act_items"


def get_gold_sentences(example: Example, spans_key: str = ACTS_KEY) -> list[Sentence]:
    """Read the reference's spans under `spans_key`, or else under the key that it was made with."""
    reference = example.reference
    return get_sentences(reference, spans_key if spans_key in reference.spans else None)


def segment_example(example: Example, spans_key: str = ACTS_KEY) -> SegmentedDoc:
    """Segment the example. Gold labels are in the result's `provided`."""
    # spaCy's own reader leaves the messages on the reference only.
    use_reference = has_stored_conversation(example.reference) and not has_stored_conversation(
        example.predicted
    )
    doc = example.reference if use_reference else example.predicted
    return segment_doc(doc, get_gold_sentences(example, spans_key))


def get_gold_labels(segmented: SegmentedDoc) -> list[Label]:
    return [provided.label for provided in segmented.provided if provided and provided.label]


def get_domain(example: Example) -> int:
    """Return 0 for the source domain, and 1 or more for a target."""
    return example.reference.user_data.get(DOMAIN_KEY, 0)


def make_targets(example: Example, segmented: SegmentedDoc, tagset: TagSet) -> np.ndarray:
    """Return `(sentences, labels)` in the form that the output layers take."""
    targets = np.ones((len(segmented), len(tagset.labels)), dtype=np.float32)
    teacher_scores = example.reference.user_data.get(TEACHER_KEY, {})
    names = [label.fine_act or label.act for label in tagset.labels]
    rows: dict[Label, np.ndarray | float] = {}
    for index, provided in enumerate(segmented.provided):
        if not provided or not (label := provided.label):
            continue
        if scores := teacher_scores.get(
            segmented.stored.starts[segmented.message_indices[index]] + provided.start
        ):
            targets[index] = [scores.get(name, 0.0) for name in names]
            targets[index] /= targets[index].sum()
        else:
            if label not in rows:
                rows[label] = _get_allowed_mask(label, tagset)
            targets[index] = rows[label]
    return targets


def _get_allowed_mask(label: Label, tagset: TagSet) -> np.ndarray | float:
    if matching := tagset.find_matching(label):
        return np.isin(np.arange(len(tagset.labels)), matching)
    if label == NO_ACT:
        return 1.0
    raise ModelError(
        f"The model has no label {label.fine_act or label.act!r}. Call "
        "nlp.initialize(lambda: examples) with examples of every label before training."
    )


def make_second_act_targets(
    example: Example, segmented: SegmentedDoc, tagset: TagSet
) -> np.ndarray:
    """Return `(sentences, labels + 1)` one-hot rows, whose last column is "no second act".

    A row is zeros if the second act is unknown, as in a corpus that is not marked for items.
    """
    columns: dict[str | None, int] = {
        label.fine_act: index for index, label in enumerate(tagset.labels) if label.fine_act
    }
    labelled = [(row, s) for row, s in enumerate(segmented.provided) if s and s.label]
    if example.reference.user_data.get(ITEMS_KEY) or any(s.second_act for _, s in labelled):
        columns[None] = len(tagset.labels)
    targets = np.zeros((len(segmented), len(tagset.labels) + 1), dtype=np.float32)
    for row, sentence in labelled:
        if sentence.second_act in columns:
            targets[row, columns[sentence.second_act]] = 1
    return targets
