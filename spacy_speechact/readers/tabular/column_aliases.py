"""The column names that people and programs use in a table of messages."""

from collections.abc import Mapping
from itertools import product

from ...errors import SpeechActError
from .parser import Columns, normalise_alias, normalise_column_name


def _expand_names(*word_lists: str) -> list[str]:
    """Return the product of comma-separated `word_lists`. An empty entry makes a word optional."""
    choices = product(*(words.split(",") for words in word_lists))
    return [" ".join(" ".join(choice).split()) for choice in choices]


_TICKET = "ticket, case, issue, incident, request, complaint"
_NUMBER = "key, id, number, no, num, nr, ref, reference"
_CONVERSATION = "conversation, conv, thread, topic, discussion, dialogue, dialog, chat"
_POST = "message, msg, comment, utterance, post, tweet, status"

DESCRIPTIONS = _expand_names(f", {_TICKET}, problem", "description")
DESCRIPTIONS += _expand_names(_TICKET, "details")
COMMENTS = _expand_names(f", {_TICKET}", "comment text, comment body, comment, comments")
REQUESTERS = _expand_names(
    "requester, requestor, reporter, submitter, caller, customer, client", ", name, email, id"
)
# Such a column identifies the conversation, unless it holds a ticket's medium, such as "email".
CHANNELS = _expand_names("channel, room", "id, name,")
TICKET_FIELDS = _expand_names(f", {_TICKET}", "priority, severity, assignee, assigned to")
TICKET_FIELDS += _expand_names(f", {_TICKET}", "resolution")
TICKET_FIELDS += _expand_names(_TICKET, "text, body, subject, title, summary, status, type")

TICKET_NUMBERS = _expand_names("ticket, case, issue, incident, work item", _NUMBER)
JIRA_KEYS = ["issue key", "work item key"]
STATUSES = _expand_names(f", {_TICKET}, {_CONVERSATION}", "status, state, status category")
RESOLUTIONS = ["resolution"]
LABELS = _expand_names(f", {_TICKET}", "labels, label, tags")
URLS = _expand_names(f"{_TICKET}, html, web,", "url, link, permalink")
# Normalised names of the columns that Jira pairs with a column of account ids.
PEOPLE = {"reporter", "assignee", "creator", "watchers", "projectlead"}

_ALIASES = {
    "text": _expand_names("text, body, message")
    + _expand_names(f"message, comment, post, tweet, email, reply, {_TICKET}", "text,body,content")
    + _expand_names("content, contents, utterance, comment, post, msg, sentence, tweet, full text")
    + _expand_names("selftext, transcript")
    + DESCRIPTIONS
    + COMMENTS,
    "author": _expand_names("author, speaker, sender, comment author", ", name")
    + _expand_names("from, user name, user, screen name, name, poster")
    + _expand_names("author, speaker, sender, user", "id")
    + _expand_names("role, created by")
    + REQUESTERS,
    "id": _expand_names("message, msg, comment, utterance, , post, tweet, status", "id"),
    "conversation": _expand_names("conversation id, conversation, thread id, thread")
    + _expand_names(_CONVERSATION, _NUMBER)
    + TICKET_NUMBERS
    + _expand_names("session id, link id, ticket, case")
    + _expand_names("request, complaint", _NUMBER),
    "reply_to": _expand_names("reply to, in reply to, in response to", f", {_POST}", ", id")
    + _expand_names("parent", f", {_POST}", "id")
    + _expand_names("parent, replies to"),
    "time": _expand_names("timestamp, date time, created at, created utc, created, sent at")
    + _expand_names("posted at, date, time, sent, posted, ts, created date, date created")
    + _expand_names("created on, opened at"),
    "title": _expand_names("title, subject, thread title, topic title")
    + _expand_names(_TICKET, "subject, title, summary")
    + _expand_names("topic, summary, short description"),
}


def resolve_message_columns(overrides: Mapping[str, str]) -> Columns:
    """Return each message field's aliases, or the one column name that `overrides` gives it."""
    for field in overrides:
        if field not in _ALIASES:
            raise SpeechActError(f'unknown field "{field}"; choose from {", ".join(_ALIASES)}')
    names = {field: [name] for field, name in overrides.items()}
    names |= {field: aliases for field, aliases in _ALIASES.items() if field not in names}
    return Columns(names, {"text", *overrides}, "name it with --column {}=NAME")


def match_columns(column_names: Mapping[str, str], aliases: list[str]) -> list[str]:
    """Return the keys of `column_names` whose name is in `aliases`, in the order of `aliases`."""
    ranks = {normalise_alias(alias): -rank for rank, alias in enumerate(reversed(aliases))}
    names = {key: normalise_column_name(name) for key, name in column_names.items()}
    return sorted((key for key in names if names[key] in ranks), key=lambda key: ranks[names[key]])
