"""Labelled conversations as flat records, one for each sentence, ready for a DataFrame."""

from typing import Any

from .conversation import Conversation

Record = dict[str, Any]

SENTENCE_COLUMNS: dict[str, type] = {
    "conversation": str,
    "title": str,
    "message": str,
    "author": str,
    "time": str,
    "reply_to": str,
    "sentence": int,
    "start": int,
    "end": int,
    "text": str,
    "act": str,
    "fine_act": str,
    "confidence": float,
    "second_act": str,
}


def sentence_records(conversation: Conversation) -> list[Record]:
    """Return a record for each sentence. Input fields follow, prefixed `input_` on a collision."""
    records = []
    for message in conversation.messages:
        extra_fields = {
            f"input_{key}" if key in SENTENCE_COLUMNS else key: value
            for key, value in (conversation.extra | message.extra).items()
        }
        for index, sentence in enumerate(message.sentences):
            records.append(
                {
                    "conversation": conversation.id,
                    "title": conversation.title,
                    "message": message.id,
                    "author": message.author,
                    "time": message.time,
                    "reply_to": message.reply_to,
                    "sentence": index,
                    "start": sentence.start,
                    "end": sentence.end,
                    "text": message.text[sentence.start : sentence.end],
                    "act": sentence.act,
                    "fine_act": sentence.fine_act,
                    "confidence": sentence.confidence,
                    "second_act": sentence.second_act,
                    **extra_fields,
                }
            )
    return records
