"""Sentences that are clearly not in the model's language, which get no act."""

import logging
from itertools import groupby

from spacy.tokens import Doc

from ..doc import SegmentedDoc
from ..doc.conversation_store import CONVERSATION_KEY, get_group_attrs
lazy from ..text.language import flag_foreign_sentences

_COUNT_KEY = "foreign_count"
_logger = logging.getLogger("spacy_speechact")


def find_foreign_sentences(segmented: SegmentedDoc) -> list[int]:
    """Return the indices of the sentences that are not English, except provided ones."""
    indices, start = [], 0
    for _, group in groupby(segmented.message_indices):
        stop = start + len(list(group))
        flags = flag_foreign_sentences(segmented.texts[start:stop])
        if True in flags:
            indices += [index for index, flag in enumerate(flags, start) if flag]
        start = stop
    return [index for index in indices if segmented.provided[index] is None]


def set_foreign_count(doc: Doc, count: int) -> None:
    get_group_attrs(doc, CONVERSATION_KEY)[_COUNT_KEY] = count


def get_foreign_count(doc: Doc) -> int:
    return get_group_attrs(doc, CONVERSATION_KEY).get(_COUNT_KEY, 0)


def warn_foreign(count: int) -> None:
    if count:
        subject = "1 sentence is" if count == 1 else f"{count:,} sentences are"
        _logger.warning("%s not in English, the model's language, and got no act", subject)
