"""Reader for mail. Conversations span all files, so records wait in a temporary file."""

import pickle
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

from ...data.conversation import Conversation
from ...io.input_files import InputFile
from ...io.temporary_storage import create_temporary_directory, translate_write_errors
from ..assembly import deduplicate_messages, drop_empty_values, sort_messages
from .authors import AuthorIndex
from .containers import read_container
from .headers import Address
from .records import MailRecord, build_record
from .thread_index import ThreadIndex


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    with translate_write_errors(), ExitStack() as cleanup:
        spool = cleanup.enter_context((create_temporary_directory(cleanup) / "mail").open("w+b"))
        groups, authors = _spool_records(files, spool)
        for offsets in groups:
            yield _build_conversation([_load_record(spool, offset) for offset in offsets], authors)


def _spool_records(files: list[InputFile], spool: IO[bytes]) -> tuple[list[list[int]], AuthorIndex]:
    """Write each mail's record to `spool`, and return the offsets by conversation."""
    threads = ThreadIndex()
    sender_counts: Counter[Address] = Counter()
    offset = 0
    for file in files:
        with file.capture_errors():
            for location, mail in read_container(file):
                with file.capture_errors(location):
                    record = build_record(mail, f"{file.name}:{location.removeprefix('line ')}")
                    threads.add_record(record, offset)
                    sender_counts[record.sender] += 1
                    offset += spool.write(pickle.dumps(record))
    return threads.group_offsets(), AuthorIndex(sender_counts)


def _load_record(spool: IO[bytes], offset: int) -> MailRecord:
    spool.seek(offset)
    return pickle.load(spool)


def _build_conversation(records: list[MailRecord], authors: AuthorIndex) -> Conversation:
    ids = {record.message.id for record in records}
    for record in records:
        message = record.message
        message.author = authors.get_name(record.sender) or None
        # The parent is the nearest ancestor that is present, unless none is.
        ancestor_ids = record.ancestor_ids[::-1]
        message.reply_to = min(ancestor_ids, key=lambda id: id not in ids, default=None)
        if record.recipients:
            message.extra["to"] = list(dict.fromkeys(map(authors.get_name, record.recipients)))
    messages = sort_messages(deduplicate_messages(record.message for record in records))
    first = next(record for record in records if record.message is messages[0])
    labels = dict.fromkeys(label for item in messages for label in item.extra.get("labels", ()))
    url = first.message.extra.get("url")
    extra = drop_empty_values(kind="mail", url=url, labels=list(labels) or None)
    id = first.message.id or first.location
    return Conversation(messages, id, first.subject.title or None, extra)
