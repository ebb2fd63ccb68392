"""Conversion between Conversations and Docs, and storage of annotations on a Doc."""

from . import extensions
from .act_store import ACTS_KEY, NONE_KEY, get_sentences, set_acts
from .anchored_spans import anchor_groups_on_load
from .from_conversation import make_doc
from .gold import make_gold_doc
from .segmentation import SegmentedDoc, segment_doc
from .to_conversation import to_conversation

__all__ = [
    "ACTS_KEY",
    "NONE_KEY",
    "SegmentedDoc",
    "get_sentences",
    "make_doc",
    "make_gold_doc",
    "segment_doc",
    "set_acts",
    "to_conversation",
]

extensions.register_extensions()
anchor_groups_on_load()
