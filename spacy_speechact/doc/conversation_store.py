"""A Doc's conversation: its messages and their character offsets.

It is stored in the `attrs` of an empty span group, which a default DocBin keeps and retokenising
does not modify. Records are JSON, because msgpack cannot encode very large integers.
"""

import json
from bisect import bisect_right
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple

from spacy.tokens import Doc, SpanGroup

from ..data.conversation import Answer, Conversation, Message, Sentence, pop_marks
from ..errors import InputError

CONVERSATION_KEY = "speech_act_conversation"
FORMAT_VERSION = 2

_encode = json.JSONEncoder(default=str, check_circular=False).encode
_decode = json.JSONDecoder().raw_decode


class StoredConversation(NamedTuple):
    conversation: Conversation
    starts: list[int]


def get_group_attrs(doc: Doc, key: str) -> dict[str, Any]:
    """Return the `attrs` of one of our span groups, which are empty if the Doc has none.

    `Doc.from_docs` keeps a group without its `attrs`.
    """
    group = doc.spans.data.get(key)
    attrs = {} if group is None else group.attrs
    if (version := attrs.get("version", 1)) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"the span group {key!r} has format version {version!r}, and this release reads "
            f"versions up to {FORMAT_VERSION}: upgrade spacy_speechact"
        )
    return attrs


def set_stored_conversation(
    doc: Doc, stored: StoredConversation, *, from_string: bool = False
) -> None:
    """`from_string`: the Doc was made from a string, and not from a conversation."""
    conversation = stored.conversation
    attrs = {
        "version": FORMAT_VERSION,
        "header": _encode([conversation.id, conversation.title, conversation.extra]),
        "messages": [_encode_message(message) for message in conversation.messages],
        "starts": stored.starts,
        "from_string": from_string,
    }
    doc.spans.data[CONVERSATION_KEY] = SpanGroup(doc, name=CONVERSATION_KEY, attrs=attrs)


def has_stored_conversation(doc: Doc) -> bool:
    return bool(get_group_attrs(doc, CONVERSATION_KEY))


def is_from_string(doc: Doc) -> bool:
    attrs = get_group_attrs(doc, CONVERSATION_KEY)
    return attrs.get("from_string", not attrs)


def get_stored_conversation(doc: Doc) -> StoredConversation:
    """Return the Doc's conversation. A Doc made from a plain string is one message."""
    if not (attrs := get_group_attrs(doc, CONVERSATION_KEY)):
        return StoredConversation(Conversation([Message(doc.text)]), [0])
    messages = [_decode_message(record) for record in attrs["messages"]]
    return StoredConversation(
        Conversation(messages, *_decode(attrs["header"])[0]), list(attrs["starts"])
    )


def get_message_at(doc: Doc, offset: int) -> Message | None:
    """Return the message that contains a character offset of the Doc."""
    if not (attrs := get_group_attrs(doc, CONVERSATION_KEY)):
        return Message(doc.text)
    index = bisect_right(attrs["starts"], offset) - 1
    return copy(_decode_message_cached(attrs["messages"][index])) if index >= 0 else None


def _encode_message(message: Message) -> str:
    sentences = [
        (s.start, s.end, s.act, s.fine_act, s.confidence, s.answers, s.dump_optional_fields())
        for s in message.sentences
    ]
    fields = message.text, message.id, message.author, message.reply_to, message.time
    return _encode((fields, sentences, message.extra))


def _decode_message(record: str) -> Message:
    (text, message_id, author, reply_to, time), rows, extra = _decode(record)[0]
    sentences = [
        Sentence(
            start,
            end,
            act,
            fine_act,
            confidence,
            [Answer(*link) for link in links],
            fields,
            **pop_marks(fields),
        )
        for start, end, act, fine_act, confidence, links, fields in rows
    ]
    return Message(text, message_id, author, reply_to, time, sentences, extra)


# A loop over the sentences of a long message would otherwise decode it once for each.
_decode_message_cached = lru_cache(maxsize=1)(_decode_message)
