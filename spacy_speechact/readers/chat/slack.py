"""Slack exports, with a directory for each channel and a file for each day, and API pages."""

import html
import re
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

from ...data.conversation import Conversation, Message
from ...data.timestamps import format_iso_time
from ...errors import InputError
from ...io.input_files import InputFile
from ...io.json_stream import get_field, read_records
from ..assembly import drop_empty_values
from ..exports import Entry, parse_records
from .channels import assemble_channels
from .markup import normalise_markup

_EXPORT_HINT = (
    "For Slack, export a longer period, or add each thread's conversations.replies page to the "
    "directory."
)
# Every other subtype is an event, such as a join or a change of topic.
_SPEECH_SUBTYPES = {None, "thread_broadcast", "reply_broadcast", "me_message", "bot_message"}
_FILE_SUBTYPES = {"file_share", "file_comment"}
_FILE_NOTICE = re.compile(
    r"<@[^<>]*> (?:(?:uploaded|shared) a file: <[^<>]*>(?: and commented: )?"
    r"|commented on <@[^<>]*>.s file <[^<>]*>: )"
)
_LINK = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


class _Workspace(NamedTuple):
    user_names: dict[str, str]
    channel_ids: dict[str, str]


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    directories: dict[str, list[InputFile]] = {}
    for file in files:
        directories.setdefault(file.directory, []).append(file)
    workspaces: dict[PurePath, _Workspace] = {}
    for directory, members in directories.items():
        root = PurePath(directory).parent if _is_day(members[0]) else PurePath(directory)
        if root not in workspaces:
            workspaces[root] = _read_workspace(members[0])
        # The API gives a thread's replies in another file than the channel's history.
        thread_channels: dict[str, str] = {}
        parse = partial(_parse_page, workspaces[root], thread_channels)
        # Discussions move to threads, so a session between them can be one message.
        entries = parse_records(members, parse)
        for conversation in assemble_channels(entries, members[0], _EXPORT_HINT, min_length=1):
            conversation.title = f"#{conversation.title}"
            yield conversation


def _is_day(file: InputFile) -> bool:
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", file.path.stem))


def _read_workspace(file: InputFile) -> _Workspace:
    workspace, used_names = _Workspace({}, {}), set()
    # Enterprise Grid keeps each workspace in teams/NAME, below org_users.json.
    for listing, location, user in _read_listings(file, ("users.json", "org_users.json"), 3):
        with listing.capture_errors(location):
            if (id := get_field(user, "id", str)) and id not in workspace.user_names:
                name = _get_profile_name(user, "profile") or get_field(user, "name", str) or id
                workspace.user_names[id] = f"{name} ({id})" if name in used_names else name
                used_names.add(name)
    # Channel ids serve only for links, so an entry without one is no error.
    for _, _, channel in _read_listings(file.copy_silenced(), ("channels.json", "groups.json"), 1):
        if isinstance(channel, dict) and isinstance(id := channel.get("id"), str):
            workspace.channel_ids[str(channel.get("name"))] = id
    return workspace


def _read_listings(
    file: InputFile, names: tuple[str, str], max_levels: int
) -> Iterator[tuple[InputFile, str, Any]]:
    """Yield the records of both `names` beside `file` or its directory, or of the second above."""
    for levels_up in range(max_levels + 1):
        for name in names if levels_up < 2 else names[1:]:
            if listing := file.find_sibling(name, levels_up):
                for location, page in read_records(listing):
                    is_api_page = isinstance(page, dict) and "ok" in page
                    records = is_api_page and (page.get("members") or page.get("channels"))
                    for record in records if isinstance(records, list) else [page]:
                        yield listing, location, record


def _get_profile_name(record: Any, key: str) -> str | None:
    names = (get_field(record, f"{key}.{field}", str) for field in ("display_name", "real_name"))
    return next(filter(None, names), None)


def _parse_page(
    workspace: _Workspace,
    thread_channels: dict[str, str],
    file: InputFile,
    location: str,
    page: Any,
) -> Iterator[Entry]:
    channel = PurePath(file.directory).name if _is_day(file) else file.path.stem
    records = get_field(page, "messages", list)
    for record in [page] if records is None else records:
        with file.capture_errors(location):
            thread_id = get_field(record, "thread_ts", str)
            thread_id = thread_id if format_iso_time(thread_id) else None  # not "0000000000.000000"
            name = thread_channels.setdefault(thread_id, channel) if thread_id else channel
            yield _parse_message(record, workspace, name, thread_id)


def _parse_message(
    record: Any, workspace: _Workspace, channel: str, thread_id: str | None
) -> Entry:
    subtype, text = get_field(record, "subtype", str), get_field(record, "text", str) or ""
    if subtype in _FILE_SUBTYPES and (notice := _FILE_NOTICE.match(text)):
        text = text[notice.end() :]
    bot_id = get_field(record, "bot_id", str)
    is_bot = subtype == "bot_message" or bot_id is not None
    skip_reason = "bot" if is_bot and not text else None
    if subtype not in _SPEECH_SUBTYPES | _FILE_SUBTYPES:
        skip_reason = "deleted" if subtype == "tombstone" else "event"
    id = get_field(record, "ts", str) or ""
    if not (time := format_iso_time(id)) or not id.replace(".", "", 1).isdigit():
        raise InputError(f'"ts" must be a time in seconds, got {id[:40]!r}')
    user = get_field(record, "user", str) or get_field(record, "comment.user", str)
    author = workspace.user_names.get(user) or _get_profile_name(record, "user_profile")
    url = get_field(record, "permalink", str)
    if not url and (channel_id := workspace.channel_ids.get(channel)):
        url = f"https://slack.com/archives/{channel_id}/p{id.replace('.', '')}"
        url += f"?thread_ts={thread_id}" if thread_id not in (None, id) else ""
    message = Message(
        _strip_markup(text, workspace.user_names),
        id,
        author if user else get_field(record, "username", str) or bot_id,
        thread_id if thread_id != id else None,
        time,
        extra=drop_empty_values(user=user, bot=is_bot or None, url=url),
    )
    entry = Entry(channel, message, None, {"channel": channel}, skip_reason)
    entry.expected_count = 1 + (get_field(record, "reply_count", int) or 0)
    entry.author_id, entry.thread_id = user, thread_id
    return entry


def _strip_markup(text: str, user_names: dict[str, str]) -> str:
    def render_link(match: re.Match[str]) -> str:
        target, label = match.groups()
        if target[0] == "@":
            return "@" + user_names.get(target[1:], label or target[1:])
        if target[0] == "#":
            return "#" + (label or target[1:])
        return label or ("@" + target[1:] if target[0] == "!" else target)

    text = _LINK.sub(render_link, text)
    return normalise_markup(re.sub(r"&(?:amp|lt|gt);", lambda match: html.unescape(match[0]), text))
