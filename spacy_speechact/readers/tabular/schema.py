"""A first pass over a table, to infer its text columns and how its rows form conversations."""

import logging
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from ...data.disjoint_set import DisjointSet
from ...data.timestamps import infer_day_first
from ...errors import InputError
from ...io.input_files import InputFile
from . import column_aliases as aliases
from .column_aliases import match_columns
from .jira import COMMENT_PREFIX, shorten_names
from .metadata import MetadataColumns
from .parser import (
    NULL_VALUES,
    Columns,
    Row,
    normalise_column_name,
    parse_id,
    read_column_names,
    read_rows,
)

_MEDIUM = re.compile(
    r"(?i)e-?mail|(?:live )?chat|phone|voice|call|web(?: ?form)?|portal|api|sms|social(?: media)?"
    r"|twitter|facebook|whatsapp"
)
_LETTER = re.compile(r"[^\W\d_]")
# DiscordChatExporter writes one file for each channel.
_DISCORD_CHANNEL_HEADER = ["AuthorID", "Author", "Date", "Content", "Attachments", "Reactions"]

_logger = logging.getLogger("spacy_speechact")


@dataclass
class TableSchema:
    """How to read a table's rows. Columns are named by their keys in a row."""

    text_key: str = "text"
    # In a ticket's row, each of these columns holds a further message.
    comment_keys: list[str] = field(default_factory=list)
    # The column that identifies the conversation. A row with an empty cell is one by itself.
    conversation_key: str | None = None
    author_id_key: str | None = None
    author_is_commenter: bool = False
    author_names: dict[str, str] = field(default_factory=dict)
    mention_names: dict[str, str] = field(default_factory=dict)
    day_first: bool | None = None
    parents: dict[str, str | None] = field(default_factory=dict)
    reply_groups: DisjointSet | None = None
    has_replies: bool = True
    is_jira: bool = False
    metadata: MetadataColumns = field(default_factory=MetadataColumns)


@dataclass
class _ColumnStats:
    """What the first pass collects. The sets hold column keys."""

    text_keys: list[str]
    channel_keys: list[str]
    # For each column of people's names, the column of their ids.
    id_keys: dict[str, str]
    row_count: int = 0
    previous_ticket: str | None = None
    # Whether a ticket has two consecutive rows, as when each comment has a row.
    repeats_ticket: bool = False
    non_empty: set[str] = field(default_factory=set)
    with_letters: set[str] = field(default_factory=set)
    with_phrases: set[str] = field(default_factory=set)
    with_jira_comments: set[str] = field(default_factory=set)
    with_channel_names: set[str] = field(default_factory=set)
    day_first: set[bool | None] = field(default_factory=set)
    parents: dict[str, str | None] = field(default_factory=dict)
    author_names: dict[str, str] = field(default_factory=dict)

    def add_row(self, row: Row) -> None:
        self.row_count += 1
        conversation_id, id = parse_id(row.get("conversation")), parse_id(row.get("id"))
        keys = ("conversation", "title", *self.channel_keys)
        self.non_empty.update(key for key in keys if parse_id(row.get(key)))
        ticket = conversation_id or id
        self.repeats_ticket |= bool(ticket) and ticket == self.previous_ticket
        self.previous_ticket = ticket
        self.day_first.add(infer_day_first(row.get("time", "")))
        for key in self.text_keys:
            if (cell := row.get(key, "")).lower() not in NULL_VALUES and _LETTER.search(cell):
                self.with_letters.add(key)
                if " " in cell:
                    self.with_phrases.add(key)
                if prefix := COMMENT_PREFIX.match(cell):
                    self.with_jira_comments.add(key)
                    self.day_first.add(infer_day_first(prefix[1]))
        self.with_channel_names.update(
            key for key in self.channel_keys if row.get(key) and not _MEDIUM.fullmatch(row[key])
        )
        if id and not conversation_id and "reply_to" in row:
            self.parents[id] = parse_id(row["reply_to"])
        for name_key, id_key in self.id_keys.items():
            if row.get(name_key) and (author_id := parse_id(row.get(id_key))):
                self.author_names.setdefault(author_id, row[name_key])


def infer_schema(file: InputFile, columns: Columns, day_first: bool | None) -> TableSchema:
    names = read_column_names(file, columns)
    extra_names = {key: name for key, name in names.items() if key not in columns.names}
    stats = _ColumnStats(
        text_keys=["text", *match_columns(extra_names, list(columns.names["text"]))],
        channel_keys=match_columns(extra_names, aliases.CHANNELS + aliases.REQUESTERS),
        id_keys=_find_id_columns(names),
    )
    with suppress(InputError):
        for _, row in read_rows(file.copy_silenced(), columns):
            stats.add_row(row)
    if day_first is None and len(orders := stats.day_first - {None}) == 1:
        (day_first,) = orders
    has_requester = "author" in match_columns(names, aliases.REQUESTERS)
    has_jira_comments = stats.with_jira_comments & {*match_columns(names, aliases.COMMENTS)}
    schema = TableSchema(
        author_id_key=stats.id_keys.get("author"),
        author_is_commenter=stats.repeats_ticket and not has_requester,
        author_names=stats.author_names,
        mention_names=shorten_names(stats.author_names),
        day_first=day_first,
        is_jira=bool(has_jira_comments or match_columns(names, aliases.JIRA_KEYS)),
    )
    _select_text_columns(schema, file, {key: names[key] for key in stats.text_keys}, stats)
    has_description = schema.text_key in match_columns(names, aliases.DESCRIPTIONS)
    has_ticket_rows = bool(has_description or schema.comment_keys)
    is_ticket = has_ticket_rows or has_requester or match_columns(names, aliases.TICKET_FIELDS)
    schema.metadata = MetadataColumns.from_names(
        extra_names,
        is_ticket=bool(is_ticket or match_columns(names, aliases.TICKET_NUMBERS)),
        is_jira=schema.is_jira,
    )
    # A ticket's parent is another ticket, which it does not answer.
    schema.has_replies = not has_ticket_rows or "reply_to" in columns.required
    if "conversation" in stats.non_empty or (schema.has_replies and _has_parent_ids(stats.parents)):
        schema.conversation_key = "conversation"
        _group_replies(schema, stats.parents if schema.has_replies else {})
    elif is_ticket:
        schema.conversation_key = "id"
    elif list(names.values()) != _DISCORD_CHANNEL_HEADER:
        schema.conversation_key = _guess_conversation_key(file, names, stats)
    return schema


def _find_id_columns(names: dict[str, str]) -> dict[str, str]:
    """Map each column such as "Reporter" to its "Reporter Id". Repeated columns pair in order."""
    keys_by_name = defaultdict(list)
    for key, name in names.items():
        keys_by_name[normalise_column_name(name)].append(key)
    id_keys: dict[str, str] = {}
    for name, keys in keys_by_name.items():
        if (stem := name.removesuffix("name")) and (stem in aliases.PEOPLE or "author" in keys):
            id_keys.update(zip(keys, keys_by_name.get(f"{stem}id", ()), strict=False))
    return id_keys


def _select_text_columns(
    schema: TableSchema, file: InputFile, names: dict[str, str], stats: _ColumnStats
) -> None:
    # A column "post" or "comments" may be empty, or hold ids or counts.
    usable = {key: name for key, name in names.items() if key in stats.with_letters}
    schema.text_key = next(iter(usable), "text")
    comment_keys = match_columns(usable, aliases.COMMENTS)
    description_keys = match_columns(usable, aliases.DESCRIPTIONS)
    if not description_keys and (comment_keys[1:] or stats.with_jira_comments & {*comment_keys}):
        description_keys = ["description"]  # The column is missing, or empty in every row.
    if description_keys and schema.text_key in comment_keys + description_keys:
        schema.text_key, schema.comment_keys = description_keys[0], comment_keys
    unread_keys = stats.with_phrases - {schema.text_key, *schema.comment_keys}
    if unread_names := [name for key, name in usable.items() if key in unread_keys]:
        _logger.warning(
            "%s: the text is taken from the column %r, although %r has words too. "
            "Choose with --column text=NAME.",
            file.name,
            names.get(schema.text_key) or names[comment_keys[0]],
            unread_names[0],
        )


def _has_parent_ids(parents: dict[str, str | None]) -> bool:
    """Return whether `parents` holds ids, and not the names or addresses of a "Reply to"."""
    return any(
        parent in parents or (parent[-1].isdigit() and "@" not in parent)
        for parent in parents.values()
        if parent
    )


def _group_replies(schema: TableSchema, parents: dict[str, str | None]) -> None:
    schema.parents, schema.reply_groups = parents, DisjointSet()
    for id, parent in parents.items():
        # 0 means "no parent", unless a message has that id.
        if parent == "0" and parent not in parents:
            parents[id] = None
        elif parent is not None:
            schema.reply_groups.union(id, parent)


def _guess_conversation_key(
    file: InputFile, names: dict[str, str], stats: _ColumnStats
) -> str | None:
    """Return the key of the column to group rows by, or None to read all as one conversation."""
    keys = [key for key in stats.channel_keys if key in stats.with_channel_names]
    if key := next(iter(keys or stats.non_empty & {"title"}), None):
        guess = f"rows are grouped by {names[key]!r}"
    elif stats.non_empty:  # Only media, such as "email" or "phone", so these are tickets.
        key, guess = "id", "each row is read as one"
    else:
        guess = "the whole file is read as one"
    if stats.row_count > 1:
        _logger.warning(
            "%s has no column that names conversations, so %s. "
            "If that is wrong, name one with --column conversation=NAME.",
            file.name,
            guess,
        )
    return key
