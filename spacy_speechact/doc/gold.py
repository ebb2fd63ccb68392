"""Labelled Conversation -> reference Doc."""

from spacy.language import Language
from spacy.tokens import Doc

from ..data.conversation import Conversation
from .act_store import set_acts
from .from_conversation import make_doc
from .link_store import get_provided_marks, set_marks
from .segmentation import segment_doc


def make_gold_doc(nlp: Language, conversation: Conversation) -> Doc:
    """Make a Doc annotated with the acts and item marks that `conversation` provides."""
    doc = make_doc(nlp, conversation, keep_acts=True)
    set_provided_acts(doc)
    return doc


def set_provided_acts(doc: Doc) -> None:
    segmented = segment_doc(doc)
    labels = [provided.label if provided else None for provided in segmented.provided]
    second_acts = [provided.second_act if provided else None for provided in segmented.provided]
    set_acts(segmented, labels, second_acts=second_acts)
    if marks := get_provided_marks(segmented.stored):
        set_marks(doc, marks)
