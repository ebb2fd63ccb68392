"""Reddit listings as the API gives them, and dumps with a post or comment a line."""

import html
import re
from collections.abc import Iterator
from string import ascii_lowercase, digits
from typing import Any

from ...data.conversation import Conversation, Message
from ...data.timestamps import format_iso_time
from ...errors import InputError
from ...io.input_files import InputFile
from ...io.json_stream import get_field
from ...text.markdown import markdown_to_text
from ..assembly import drop_empty_values
from ..exports import Entry, assemble_topics, group_entries, parse_records
from ..titles import prepend_title

_EXPORT_HINT = "For Reddit, add /comments/ID.json?limit=500 and the pages of /api/morechildren."
_DELETED = re.compile(r"(?i)\s*\[ ?(?:deleted|removed)(?: by [\w ]{1,30}| in response [^]]*)?\]\s*")
# Spoilers and superscripts keep their text. Embedded media and zero-width spaces have none.
_REDDIT_MARKUP = re.compile(
    r"(`[^`\n]*+`)|>!((?:(?![>!]!|!<).)*+!?)!<|\^\(([^()\n]*+)\)"
    r"|!\[(?:gif|img)\]\([^()\n]*+\)|&#x200[Bb];"
)
_SOLVED_FLAIR = re.compile(r"(?i)\W*(?:solved|resolved|answered)\W*")


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    groups = map(_skip_deleted_leaves, group_entries(parse_records(files, _parse_listing)))
    return assemble_topics(groups, files[0], _EXPORT_HINT)


def convert_reddit_markdown(body: str, title: str | None) -> str:
    """Turn Reddit's escaped Markdown into text. `title` is given for an opening post."""
    markdown = _REDDIT_MARKUP.sub(r"\1\2\3", _unescape(body))
    return prepend_title(title, "" if _DELETED.fullmatch(body) else markdown_to_text(markdown))


def _unescape(text: str) -> str:
    return re.sub(r"&(?:amp|lt|gt);", lambda match: html.unescape(match[0]), text)


def _skip_deleted_leaves(entries: list[Entry]) -> list[Entry]:
    """Keep a deleted comment, without text, only if it connects a reply to the tree."""
    parent_ids = {entry.message.reply_to for entry in entries}
    for entry in entries:
        if entry.message.id in parent_ids:
            entry.skip_reason = None
    return entries


def _parse_listing(file: InputFile, location: str, record: Any) -> Iterator[Entry]:
    stack = [record]
    entries: list[Entry] = []
    while stack:
        thing = stack.pop()
        with file.capture_errors(location):
            kind = get_field(thing, "kind", str)
            data = (get_field(thing, "data", dict) or {}) if kind else thing
            children = get_field(data, "children", list) if kind in ("Listing", "more") else None
            if kind == "more":
                # A stub does not name its post. "Continue this thread" lists no children.
                if entries:
                    entries[-1].expected_ids += [f"t1_{id}" for id in children or ["_"]]
                continue
            stack += reversed(children or get_field(data, "json.data.things", list) or [])
            if isinstance(replies := get_field(data, "replies", dict, str, list), dict):
                stack.append(replies)
            if kind in ("t1", "t3") or (kind is None and "json" not in data):
                entries.append(_parse_post(data))
    yield from entries


def _get_parent_id(data: Any, post_id: str | None) -> str | None:
    parent = get_field(data, "parent_id", str, int)
    if not isinstance(parent, int):
        return parent or post_id
    # Some dumps write the value of the base-36 id.
    id = ""
    while parent > 0:
        parent, digit = divmod(parent, 36)
        id = (digits + ascii_lowercase)[digit] + id
    return post_id if post_id == f"t3_{id}" or not id else f"t1_{id}"


def _parse_post(data: Any) -> Entry:
    post_id, id = get_field(data, "link_id", str), get_field(data, "id", str)
    title = None if post_id else get_field(data, "title", str)
    if not id or not (post_id or title):
        raise InputError("it is neither a post nor a comment")
    name = f"t1_{id}" if post_id else f"t3_{id}"
    title = title and _unescape(title)
    author, permalink = get_field(data, "author", str), get_field(data, "permalink", str)
    url = f"https://www.reddit.com{permalink}" if permalink and permalink[0] == "/" else permalink
    try:
        body = get_field(data, "body" if post_id else "selftext", str) or ""
        message = Message(
            convert_reddit_markdown(body, title),
            name,
            None if _DELETED.fullmatch(author or "") else author,
            _get_parent_id(data, post_id),
            format_iso_time(get_field(data, "created_utc", int, float, str)),
            extra=drop_empty_values(
                permalink=permalink,
                url=url,
                score=get_field(data, "score", int),
                bot=author == "AutoModerator" or None,
            ),
        )
    except InputError as error:
        raise InputError(f"message {name}: {error.reason}") from None
    extra = {"kind": "topic", "url": f"https://www.reddit.com/comments/{(post_id or name)[3:]}"}
    if post_id:
        skip_reason = "deleted" if _DELETED.fullmatch(body) else None
        return Entry(post_id, message, get_field(data, "link_title", str), extra, skip_reason)
    flair = get_field(data, "link_flair_text", str) or ""
    state = "solved" if _SOLVED_FLAIR.fullmatch(flair) else "closed" if data.get("locked") else None
    extra |= drop_empty_values(state=state, labels=[_unescape(flair)] if flair else None)
    # "num_comments" includes removed comments that no export has, so only zero against it is sure.
    expected_count = 2 if get_field(data, "num_comments", int) else 0
    return Entry(name, message, title, extra, expected_count=expected_count)
