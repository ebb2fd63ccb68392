"""The pools of the data directory, and labels stored without their text (labels/README.md)."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ..data.conversation import Conversation, Sentence, parse_label
from ..errors import InputError
from ..readers import read

# Excluded for their terms, or so that the scores on them measure unseen kinds of writing.
UNSEEN_SOURCES = {
    "chat-gitter-spring",
    "chat-zulip-lean",
    "email-bc3",
    "forum-qatarliving",
    "forum-reddit",
}
EXCLUDED_SOURCES = {*UNSEEN_SOURCES, "email-enron-aeslc"}


def find_pool(data: Path, split: str, *, seen: bool, corpus: str = "items") -> list[Path]:
    paths = sorted((data / corpus).glob(f"*/{split}.jsonl*"))
    return [path for path in paths if (path.parent.name not in UNSEEN_SOURCES) == seen]


def join_labels(lines: Iterable[str], text_path: Path) -> Iterator[Conversation]:
    """Yield a labelled conversation for each line, with its text from `text_path`."""
    records = defaultdict(list)
    for line in lines:
        records[json.loads(line)["id"]].append(line)
    for conversation in read(text_path):
        for record in map(json.loads, records.pop(conversation.id, ())):
            rows = record["sentences"]
            messages = [
                replace(message, sentences=[_parse_sentence(*row) for row in rows[message.id]])
                for message in conversation.messages
                if message.id in rows
            ]
            labelled = replace(conversation, messages=messages)
            if compute_checksum(labelled) != record["crc32"]:
                location = f"conversation {conversation.id}"
                raise InputError(
                    "the text differs from the labelled text", str(text_path), location
                )
            yield labelled
    if records:
        raise InputError(f"{len(records)} labelled conversations are missing", str(text_path))


def compute_checksum(conversation: Conversation) -> int:
    return zlib.crc32("\n".join(message.text for message in conversation.messages).encode())


def _parse_sentence(start: int, end: int, fine_act: str) -> Sentence:
    return Sentence(start, end, *parse_label(None, fine_act))
