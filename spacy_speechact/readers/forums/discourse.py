"""Discourse topics, as /t/ID.json and /t/ID/posts.json give them, and lists of posts."""

import re
from collections.abc import Iterator
from typing import Any

from ...data.conversation import Conversation, Message
from ...data.timestamps import format_iso_time
from ...errors import InputError
from ...io.input_files import InputFile
from ...io.json_stream import get_field
from ...text.html import html_to_text
from ...text.markdown import markdown_to_text
from ..assembly import drop_empty_values
from ..exports import Entry, assemble_topics, group_entries, parse_records
from ..titles import prepend_title

_EXPORT_HINT = "For Discourse, save /t/ID.json?print=true, or add /t/ID.json?page=2 and so on."
_STAFF_POST, _SMALL_ACTION, _WHISPER = 2, 3, 4
# Old versions wrote their notices as staff posts, which are otherwise a moderator's own words.
_OLD_NOTICE = re.compile(r"This topic (is|was|has been|will) |(I moved )?(\d+|[Aa]) posts? (to|w)")
_STATES_BY_ACTION = {
    f"{action}.{change}": state
    for action in ("closed", "autoclosed")
    for change, state in (("enabled", "closed"), ("disabled", "open"))
}
# Discourse shows a pasted address as the title of its page, which the author did not write.
_TITLED_LINK = re.compile(r'<a href="([^"<>]*+)" class="inline-onebox"[^<>]*+>[^<>]*+</a>')
_ORIGIN = re.compile(r"(https?://[\w.:/-]+?)/t/")


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    groups = map(_resolve_metadata, group_entries(parse_records(files, _parse_page)))
    return assemble_topics(groups, files[0], _EXPORT_HINT)


def _resolve_metadata(entries: list[Entry]) -> list[Entry]:
    """Apply what only some pages of a topic have, an accepted answer and the site, to all."""
    urls = (entry.extra.get("url", "") for entry in entries)
    origin = next((match[1] for url in urls if (match := _ORIGIN.match(url))), "")
    is_solved = any(entry.extra.get("state") == "solved" for entry in entries)
    for entry in entries:
        if is_solved:
            entry.extra["state"] = "solved"
        for extra in (entry.extra, entry.message.extra):
            if extra.get("url", "").startswith("/"):
                extra["url"] = origin + extra["url"]
    return entries


def _parse_page(file: InputFile, location: str, page: Any) -> Iterator[Entry]:
    posts = get_field(page, "post_stream.posts", list)
    topic = page if posts is not None else {}
    if posts is None:
        posts = get_field(page, "latest_posts", list)
    origin, extra = _find_origin(topic), _parse_metadata(topic)
    for index, record in enumerate([page] if posts is None else posts, 1):
        with file.capture_errors(f"{location}, post {index}"):
            entry = _parse_post(file, record, topic, origin)
            entry.extra |= extra if entry.extra.get("state") != "solved" else extra | entry.extra
            yield entry


def _find_origin(topic: Any) -> str:
    """Return the site's address, which a topic has only in links to other topics."""
    for link in get_field(topic, "details.links", list) or []:
        is_internal = isinstance(link, dict) and link.get("internal")
        if is_internal and (match := _ORIGIN.match(str(link.get("url"))[:500])):
            return match[1]
    return ""


def _parse_metadata(topic: Any) -> dict[str, Any]:
    extra: dict[str, Any] = {"kind": "topic"}
    if any(map(topic.get, ("accepted_answer", "accepted_answers", "has_accepted_answer"))):
        extra["state"] = "solved"
    elif "closed" in topic:
        extra["state"] = "closed" if topic["closed"] or topic.get("archived") else "open"
    tags = get_field(topic, "tags", list) or []
    names = [tag.get("name") if isinstance(tag, dict) else tag for tag in tags]
    if names := [name for name in names if isinstance(name, str)]:
        extra["labels"] = names
    return extra


def _parse_post(file: InputFile, record: Any, topic: Any, origin: str) -> Entry:
    number = get_field(record, "post_number", int)
    if (cooked := get_field(record, "cooked", str)) is not None:
        text = html_to_text(_TITLED_LINK.sub(r"\1", cooked))
    else:
        text = markdown_to_text(get_field(record, "raw", str) or "")
    skip_reason = _get_skip_reason(record, text)
    if not skip_reason and cooked is None and record.get("raw") is None:
        raise InputError('a post needs "cooked" or "raw"')
    title = get_field(topic, "title", str) or get_field(record, "topic_title", str)
    id = get_field(record, "topic_id", int) or get_field(topic, "id", int)
    # Two forums can use the same number, but hardly with the same slug.
    slug = get_field(record, "topic_slug", str) or get_field(topic, "slug", str)
    url = f"{origin}/t/{slug or '-'}/{id}" if id else None
    solution = topic.get("accepted_answer")
    is_accepted = record.get("accepted_answer") is True or (
        isinstance(solution, dict) and solution.get("post_number") == number
    )
    # Replies cite a post's number in its topic, so that number is the id.
    message = Message(
        prepend_title(title, text) if number == 1 else text,
        number,
        get_field(record, "username", str),
        get_field(record, "reply_to_post_number", int) or None,
        format_iso_time(get_field(record, "created_at", str)),
        extra=drop_empty_values(
            post_id=get_field(record, "id", int),
            url=f"{url}/{number}" if url and number else None,
            accepted=is_accepted or None,
            bot=_is_bot(record) or None,
        ),
    )
    state = _STATES_BY_ACTION.get(get_field(record, "action_code", str))
    if is_accepted or record.get("topic_accepted_answer"):
        state = "solved"
    # "stream" lists the posts that the exporting user can see, which "posts_count" may not match.
    expected_count = len(get_field(topic, "post_stream.stream", list) or [])
    expected_count = expected_count or get_field(topic or record, "posts_count", int) or 0
    id = id or file.name
    extra = drop_empty_values(url=url, state=state)
    return Entry(f"{slug}/{id}" if slug else id, message, title, extra, skip_reason, expected_count)


def _is_bot(record: Any) -> bool:
    return (get_field(record, "user_id", int) or 0) < 0


def _get_skip_reason(record: Any, text: str) -> str | None:
    post_type = get_field(record, "post_type", int)
    if post_type == _SMALL_ACTION or (post_type == _STAFF_POST and _OLD_NOTICE.match(text)):
        return "event"
    if post_type == _WHISPER:
        return "whisper"
    if record.get("user_deleted") or record.get("deleted_at"):
        return "deleted"
    if record.get("hidden") or record.get("cooked_hidden"):
        return "hidden"
    return "bot" if _is_bot(record) and record.get("post_number") != 1 else None
