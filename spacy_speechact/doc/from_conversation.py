"""Conversation -> Doc."""

from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from spacy.attrs import IDX, LENGTH
from spacy.language import Language
from spacy.tokens import Doc

from .. import text as rules
from ..data.conversation import Conversation, Message
from ..data.fields import replace_surrogates
from .boundaries import set_required_boundaries
from .conversation_store import StoredConversation, set_stored_conversation
from .tokenization import warm_cache

ConversationLike = Conversation | Mapping[str, Any] | Iterable[Message | Mapping[str, Any] | str]

_SEPARATOR = "\n\n"
# Below this length, finding the author text costs more than tokenising the rest.
_MIN_MASKED_LENGTH = 500


def make_doc(nlp: Language, conversation: ConversationLike, *, keep_acts: bool = False) -> Doc:
    """Tokenise a conversation into one Doc that stores its messages, ready for `nlp(doc)`.

    Provided sentences keep their boundaries. Their acts are predicted again unless `keep_acts`.
    """
    return tokenize_conversation(nlp.tokenizer, coerce_conversation(conversation), keep_acts)


def tokenize_conversation(
    tokenizer: Any, conversation: Conversation, keep_acts: bool, author_text_only: bool = False
) -> Doc:
    """With `author_text_only`, the Doc may have line breaks in place of other lines."""
    has_sentences = any(message.sentences for message in conversation.messages)
    if has_sentences and not keep_acts:
        conversation = conversation.copy_unlabelled()
    messages = conversation.messages
    texts = (
        list(map(_mask_other_lines, messages)) if author_text_only else [m.text for m in messages]
    )
    starts = list(accumulate([len(text) + len(_SEPARATOR) for text in texts], initial=0))[:-1]
    text = replace_surrogates(_SEPARATOR.join(texts))
    warm_cache(tokenizer, text)
    doc = tokenizer(text)
    if has_sentences:
        boundaries = [
            start + boundary
            for message, start in zip(messages, starts, strict=True)
            for sentence in message.sentences
            for boundary in (sentence.start, sentence.end)
        ]
        doc = _split_tokens_at(doc, boundaries)
    stored = StoredConversation(conversation, starts)
    set_required_boundaries(doc, stored)
    set_stored_conversation(doc, stored)
    return doc


def _mask_other_lines(message: Message) -> str:
    """Replace the whole lines that contain no author text by line breaks, keeping all offsets."""
    text = message.text
    if len(text) < _MIN_MASKED_LENGTH or message.sentences or "\n" not in text:
        return text
    parts: list[str] = []
    position = previous_end = 0
    for start, end in [*rules.own_words(text), (len(text), len(text))]:
        first = text.find("\n", previous_end, start) if previous_end else 0
        last = text.rfind("\n", previous_end, start) if start < len(text) else start
        if 0 <= first < last - 2:
            parts += text[position:first], "\n" * (last - first)
            position = last
        previous_end = end
    return "".join([*parts, text[position:]])


def coerce_conversation(value: ConversationLike) -> Conversation:
    if isinstance(value, Conversation):
        return value
    if isinstance(value, Mapping):
        return Conversation.from_dict(value)
    messages = [value] if isinstance(value, str) else value
    return Conversation.from_dict(
        {"messages": [_convert_to_record(message) for message in messages]}
    )


def _convert_to_record(message: Any) -> Any:
    if isinstance(message, Message):
        return message.to_dict()
    return {"text": message} if isinstance(message, str) else message


def _split_tokens_at(doc: Doc, boundaries: list[int]) -> Doc:
    """Return a Doc in which no token straddles one of the character offsets."""
    if not len(doc):
        return doc
    starts, lengths = doc.to_array([IDX, LENGTH]).astype(np.int64).T
    offsets = np.unique(boundaries)
    token_indices = np.searchsorted(starts, offsets, side="right") - 1
    inner_offsets = offsets - starts[token_indices]
    is_inside = (inner_offsets > 0) & (inner_offsets < lengths[token_indices])
    if not is_inside.any():
        return doc
    splits: dict[int, list[int]] = {}
    for token_index, inner_offset in zip(
        token_indices[is_inside].tolist(), inner_offsets[is_inside].tolist(), strict=True
    ):
        splits.setdefault(token_index, []).append(inner_offset)
    words, spaces = [], []
    for token in doc:
        for start, end in pairwise([0, *splits.get(token.i, ()), len(token)]):
            words.append(token.text[start:end])
            spaces.append(end == len(token) and bool(token.whitespace_))
    return Doc(doc.vocab, words=words, spaces=spaces)
