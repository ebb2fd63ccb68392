"""Tables with one message or ticket per row."""

import logging
import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from datetime import timedelta

from ...data.conversation import Conversation, Message, Name
from ...data.timestamps import format_iso_time, parse_time
from ...io.external_grouping import group_by_key
from ...io.input_files import InputFile
from ..assembly import Post, sort_messages
from ..titles import prepend_title
from .html_cells import convert_html_cell
from .jira import COMMENT_PREFIX, jira_to_text
from .metadata import parse_flags
from .parser import NULL_VALUES, Columns, Row, parse_id, read_rows
from .schema import TableSchema, infer_schema

_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?")
_REPLY_PREFIX = re.compile(r"(?i)^(re: *)+")
# A title such as "Password reset" recurs in unrelated conversations.
_MAX_TITLE_GAP = timedelta(days=90)

_logger = logging.getLogger("spacy_speechact")


def read_message_table(
    file: InputFile, columns: Columns, day_first: bool | None
) -> Iterator[Conversation]:
    schema = infer_schema(file, columns, day_first)
    for posts in group_by_key(_read_posts(file, columns, schema)):
        yield from _build_conversations(file, posts, schema)


def _build_conversations(
    file: InputFile, posts: list[Post], schema: TableSchema
) -> Iterator[Conversation]:
    id, title = posts[0].conversation_id, next((post.title for post in posts if post.title), None)
    if schema.comment_keys:
        posts = _deduplicate_descriptions(posts)
    messages = sort_messages([post.message for post in posts])
    if schema.author_id_key:
        _unify_authors(messages, schema.author_id_key)
    first = messages[0]
    first_title = next(post.title for post in posts if post.message is first)
    if first_title and not _REPLY_PREFIX.match(first_title) and first.reply_to is None:
        with file.capture_errors():
            messages[0] = replace(first, text=prepend_title(first_title, first.text))
    runs = _split_at_time_gaps(messages) if schema.conversation_key == "title" else [messages]
    for ordinal, run in enumerate(runs, 1):
        metadata = schema.metadata.extract_metadata(run)
        yield Conversation(run, f"{id} ({ordinal})" if ordinal > 1 else id, title, metadata)


def _deduplicate_descriptions(posts: list[Post]) -> list[Post]:
    """Drop the description that each comment's row repeats. Only comments have no title."""
    unique: dict[int | str, Post] = {}
    for index, post in enumerate(posts):
        unique.setdefault(index if post.title is None else post.message.text, post)
    return list(unique.values())


def _unify_authors(messages: list[Message], id_key: str) -> None:
    """Give each author id one name, and different ids different names."""
    names: dict[str, Name] = {}
    used_names = set()
    for message in messages:
        # 0 stands for any guest.
        if message.author and (id := parse_id(message.extra.get(id_key))) and id != "0":
            if id not in names:
                is_used = message.author in used_names
                names[id] = f"{message.author} ({id})" if is_used else message.author
                used_names.add(message.author)
            message.author = names[id]


def _split_at_time_gaps(messages: list[Message]) -> list[list[Message]]:
    runs: list[list[Message]] = []
    previous_time = None
    for message in messages:
        time = parse_time(message.time)
        if not runs or (time and previous_time and time - previous_time > _MAX_TITLE_GAP):
            runs.append([])
        runs[-1].append(message)
        previous_time = time or previous_time
    return runs


def _read_posts(
    file: InputFile, columns: Columns, schema: TableSchema
) -> Iterator[tuple[Hashable, Post]]:
    """Yield each post with the key of its conversation."""
    has_warned = has_text = False
    with file.capture_errors():
        for line_number, row in read_rows(file, columns):
            id = _get_conversation_id(row, schema) if schema.conversation_key else file.name
            key, id = (id, id) if id else (line_number, f"line {line_number}")
            title, raw_time = row.pop("title", ""), _pop_raw_time(row)
            time = format_iso_time(raw_time, day_first=schema.day_first)
            has_words = bool(title) or any(map(row.get, (schema.text_key, *schema.comment_keys)))
            has_text |= has_words
            if not (has_words or row.get("author") or time):
                continue  # A row of totals or units.
            if raw_time and not time and not has_warned:
                _warn_of_invalid_time(file, line_number, raw_time)
                has_warned = True
            with file.capture_errors(f"line {line_number}"):
                first, *comments = _parse_messages(row, schema, title, time or raw_time or None)
                if first.text or not comments:
                    yield key, Post(id, first, title)
                yield from ((key, Post(id, comment)) for comment in comments)
        if not has_text:
            _logger.warning("%s has no text in its column of messages.", file.name)


def _get_conversation_id(row: Row, schema: TableSchema) -> str | None:
    cell = row.get(schema.conversation_key or "", "")
    id = parse_id(_REPLY_PREFIX.sub("", cell) if schema.conversation_key == "title" else cell)
    message_id = parse_id(row.get("id"))
    if id is None and schema.reply_groups and message_id in schema.parents:
        return str(schema.reply_groups.find_root(message_id))
    return id


def _parse_messages(row: Row, schema: TableSchema, title: str, time: str | None) -> list[Message]:
    """Return the message in `row`, followed by those in its comment columns."""
    text, author = row.pop(schema.text_key, ""), row.pop("author", "")
    id, comment_cells = parse_id(row.pop("id", "")), [row.pop(k, "") for k in schema.comment_keys]
    reply_to = schema.parents.get(id or "", parse_id(row.pop("reply_to", "")))
    if reply_to and not schema.has_replies:
        row["parent"], reply_to = reply_to, None
    row.pop("conversation", None)
    # Reserved keys of the JSON Lines format. A column "post" may hold ids or counts.
    for key in ("text", "sentences"):
        if cell := row.pop(key, None):
            row[f"{key} (column)"] = cell
    text = _convert_markup(text, schema) or (title if reply_to is None else "")
    first = Message(text, id, author or None, reply_to, time, extra=parse_flags(row))
    comments = [
        _parse_comment(cell, first, schema)
        for cell in comment_cells
        if cell.lower() not in NULL_VALUES
    ]
    if comments and schema.author_is_commenter:
        first.author = first.time = None
    return [first, *comments]


def _parse_comment(cell: str, ticket: Message, schema: TableSchema) -> Message:
    author: Name | None = None
    time: str | float | None = None
    extra = dict(ticket.extra)
    if prefix := COMMENT_PREFIX.match(cell):
        time = format_iso_time(prefix[1], day_first=schema.day_first) or prefix[1]
        author, cell = schema.author_names.get(prefix[2], prefix[2]), cell[prefix.end() :].strip()
        if schema.author_id_key:
            extra[schema.author_id_key] = prefix[2] if prefix[2] in schema.author_names else ""
    elif schema.author_is_commenter:
        author, time = ticket.author, ticket.time
    return Message(_convert_markup(cell, schema), None, author or None, time=time, extra=extra)


def _convert_markup(cell: str, schema: TableSchema) -> str:
    return jira_to_text(cell, schema.mention_names) if schema.is_jira else convert_html_cell(cell)


def _pop_raw_time(row: Row) -> str:
    """Remove and return the time in `row`, joining the columns Date and Time where it has both."""
    raw_time = row.pop("time", "")
    if raw_time and ":" not in raw_time:
        for key, cell in row.items():
            if key.lower().startswith("time") and _CLOCK.fullmatch(cell):
                return f"{raw_time} {row.pop(key)}"
    return "" if raw_time.lower() in NULL_VALUES else raw_time


def _warn_of_invalid_time(file: InputFile, line_number: int, raw_time: str) -> None:
    reason = "is not a date in a known format, such as 2024-01-31 09:30"
    if format_iso_time(raw_time, day_first=True):
        reason = "could have the day or the month first; choose with --day-first or --month-first"
    message = "%s, line %d: the time %r %s. Such times are kept as written."
    _logger.warning(message, file.name, line_number, raw_time[:40], reason)
