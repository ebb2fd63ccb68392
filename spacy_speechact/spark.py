"""Labelling a Spark DataFrame of messages (the `spark` extra)."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import groupby
from operator import itemgetter
from typing import Literal, NamedTuple

import pyarrow as pa
import torch
from pyspark.sql import Column, DataFrame, functions
from spacy.language import Language

from .analysis.items import ACTIONS, ITEM_COLUMNS, build_item_records
from .analysis.waiting import WAITING_COLUMNS, build_waiting_records
from .data.conversation import Conversation
from .data.links import ANSWERABLE_ACTS, QUESTION
from .data.records import SENTENCE_COLUMNS, Record, sentence_records
from .errors import InputError, SpeechActError
from .inference.labelling import label_chunk, log_counts, make_chunks
from .inference.loading import load_pipeline
from .writers.columnar import build_arrow_batch, convert_row

MAX_CONVERSATION_CHARACTERS = 20_000_000


class _RecordType(NamedTuple):
    build_records: Callable[[Conversation], list[Record]]
    columns: dict[str, type]
    required_acts: Sequence[str] = ()


_RECORD_TYPES = {
    "sentences": _RecordType(sentence_records, SENTENCE_COLUMNS),
    "questions": _RecordType(
        partial(build_item_records, kinds=[QUESTION]), ITEM_COLUMNS, [QUESTION]
    ),
    "actions": _RecordType(partial(build_item_records, kinds=ACTIONS), ITEM_COLUMNS, ACTIONS),
    "waiting": _RecordType(build_waiting_records, WAITING_COLUMNS, ANSWERABLE_ACTS),
}
_SQL_TYPES = {
    str: "string",
    int: "bigint",
    float: "double",
    bool: "boolean",
    list[str]: "array<string>",
}
_MESSAGE_FIELDS = ("id", "author", "text", "time", "reply_to")


def label_messages(
    messages: DataFrame,
    *,
    records: Literal["sentences", "questions", "actions", "waiting"] = "sentences",
    conversation: str = "conversation",
    order: str = "order",
    author: str | None = "author",
    text: str = "text",
    id: str | None = None,
    reply_to: str | None = None,
    time: str | None = None,
    title: str | None = None,
    model: str | None = None,
    max_characters: int = MAX_CONVERSATION_CHARACTERS,
) -> DataFrame:
    """Return the rows of `speechact label`, or of the command that `records` names, and `error`.

    `conversation` to `title` name the input's columns; `id` defaults to `order`. A conversation
    that cannot be labelled, or has more than `max_characters`, is one row with an `error`.
    """
    if records not in _RECORD_TYPES:
        choices = ", ".join(_RECORD_TYPES)
        raise SpeechActError(f"`records` must be one of {choices}, got {records!r}")
    names = {"conversation": conversation, "title": title, "id": id or order, "author": author}
    names |= {"text": text, "time": time, "reply_to": reply_to}
    fields = {field: _select_as_string(messages, name) for field, name in names.items()}
    if time and messages.select(time).dtypes[0][1] == "timestamp":
        # A cast would give the session's local time without its offset.
        fields["time"] = functions.date_format(messages[time], "yyyy-MM-dd'T'HH:mm:ssXXX")
    columns = [column.alias(field) for field, column in fields.items()]
    ordered = (
        messages.select(*columns, messages[order].alias("order"))
        .repartition("conversation")
        .sortWithinPartitions("conversation", "order")
        .drop("order")
    )
    label = partial(_label_partition, records=records, model=model, max_characters=max_characters)
    schema = (f"`{name}` {_SQL_TYPES[kind]}" for name, kind in _get_columns(records).items())
    return ordered.mapInArrow(label, ", ".join(schema))


def _select_as_string(messages: DataFrame, name: str | None) -> Column:
    return (messages[name] if name else functions.lit(None)).cast("string")


def _get_columns(records: str) -> dict[str, type]:
    return _RECORD_TYPES[records].columns | {"error": str}


@cache
def _load_worker_pipeline(model: str | None, records: str) -> Language:
    # Spark runs one worker for each core.
    torch.set_num_threads(1)
    nlp = load_pipeline(model, needs=_RECORD_TYPES[records].required_acts)
    if records == "sentences" and "answer_linker" in nlp.pipe_names:
        nlp.remove_pipe("answer_linker")  # These rows have no column for links.
    return nlp


def _label_partition(
    batches: Iterable[pa.RecordBatch], records: str, model: str | None, max_characters: int
) -> Iterator[pa.RecordBatch]:
    failures: list[Record] = []
    counts: Counter[str] = Counter()
    columns, build_records = _get_columns(records), _RECORD_TYPES[records].build_records

    def read_conversations() -> Iterator[Conversation]:
        rows = (row for batch in batches for row in batch.to_pylist())
        for name, messages in groupby(rows, key=itemgetter("conversation")):
            try:
                yield _build_conversation(name, messages, max_characters)
            except InputError as error:
                failures.append({"conversation": name, "error": error.reason})

    for chunk in make_chunks(read_conversations()):
        nlp = _load_worker_pipeline(model, records)
        labelled, errors = label_chunk(nlp, chunk, False, counts, exclusive=True)
        failures.extend({"conversation": e.conversation, "error": e.reason} for e in errors)
        if rows := [convert_row(row, columns) for item in labelled for row in build_records(item)]:
            yield build_arrow_batch(rows, columns)
    if failures:
        yield build_arrow_batch([convert_row(row, columns) for row in failures], columns)
    log_counts(counts)


def _build_conversation(
    name: str | None, rows: Iterable[Record], max_characters: int
) -> Conversation:
    if name is None:
        raise InputError(f"{sum(1 for _ in rows):,} messages have no conversation id")
    messages: list[Record] = []
    character_count, title = 0, None
    for row in rows:
        character_count += len(row["text"] or "") + 1
        if character_count > max_characters:
            raise InputError(f"the conversation has more than {max_characters:,} characters")
        title = title or row["title"]
        messages.append({field: row[field] for field in _MESSAGE_FIELDS})
    return Conversation.from_dict({"id": name, "title": title, "messages": messages})
