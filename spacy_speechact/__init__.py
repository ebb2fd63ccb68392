"""Speech acts for conversations, as a spaCy pipeline component."""

import sys
from importlib import import_module

from .data.conversation import Conversation, Message, Sentence
from .data.records import sentence_records
from .errors import InputError, ModelError, SpeechActError
from .tagset import ACTS, FINE_ACTS

# Importing spaCy takes seconds, which `speechact --help` must not wait for.
lazy from .analysis.items import find_actions, find_questions
lazy from .analysis.report import write_report
lazy from .analysis.waiting import find_waiting
lazy from .doc import make_doc, to_conversation
lazy from .inference.labelling import label_conversations
lazy from .readers import read

__all__ = [
    "ACTS",
    "FINE_ACTS",
    "Conversation",
    "InputError",
    "Message",
    "ModelError",
    "Sentence",
    "SpeechActError",
    "find_actions",
    "find_questions",
    "find_waiting",
    "label_conversations",
    "make_doc",
    "read",
    "sentence_records",
    "to_conversation",
    "write_report",
]

if "spacy" in sys.modules:
    import_module(".doc", __name__)  # Registers `span._.fine_act` and the others.
