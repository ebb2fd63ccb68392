"""Writers of chat exports, forum exports and transcripts."""

import json
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

type Record = dict[str, Any]


def add_fields(index: int, message: Record) -> Record:
    """Add a numeric id, the time as a datetime, and an offset as in a recording."""
    minutes, seconds = divmod(index, 60)
    return message | {
        "number": index + 1,
        "parent": int(message["reply_to"].partition("@")[0]) + 1 if message["reply_to"] else None,
        "sent": datetime.fromisoformat(message["time"]),
        "offset": f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}",
        "line": message["text"].replace("\n", " "),
    }


def write_lines(template: str, directory: Path, messages: Iterable[Record]) -> Path:
    path = directory / "input.txt"
    with path.open("w", encoding="utf-8") as file:
        for index, message in enumerate(messages):
            file.write(template.format_map(add_fields(index, message)))
    return path


def write_json(
    convert: Callable[[Record], Record],
    wrap: Callable[[list[Record]], Any] | None,
    directory: Path,
    messages: Iterable[Record],
) -> Path:
    """Write one document if there is a `wrap` function, and otherwise a record a line."""
    path = directory / "input.json"
    records = (convert(add_fields(index, message)) for index, message in enumerate(messages))
    with path.open("w", encoding="utf-8") as file:
        for value in [wrap(list(records))] if wrap else records:
            print(json.dumps(value), file=file)
    return path


def write_stack_exchange(directory: Path, messages: Iterable[Record]) -> Path:
    path = directory / "Posts.xml"
    question_ids: dict[int, int] = {}
    with path.open("w", encoding="utf-8") as file:
        file.write("<posts>\n")
        for id, message in enumerate(messages, 1):
            question_id = question_ids.setdefault(message["conversation"], id)
            kind = '"1"' if question_id == id else f'"2" ParentId="{question_id}"'
            body, time = quoteattr(message["text"]), message["time"]
            file.write(f'<row Id="{id}" PostTypeId={kind} CreationDate="{time}" Body={body}/>\n')
        file.write("</posts>\n")
    return path


def convert_to_slack(message: Record) -> Record:
    time = f"{message['sent'].timestamp():.6f}"
    return {"type": "message", "ts": time, "user": message["author"], "text": message["text"]}


def convert_to_discord(message: Record) -> Record:
    return {
        "id": message["number"],
        "timestamp": message["time"],
        "content": message["text"],
        "author": {"id": message["author"], "name": message["author"]},
        "reference": {"messageId": message["parent"]},
    }


def convert_to_telegram(message: Record) -> Record:
    return {
        "id": message["number"],
        "type": "message",
        "date": message["time"],
        "from_id": message["author"],
        "reply_to_message_id": message["parent"],
        "text": message["text"],
    }


def convert_to_teams(message: Record) -> Record:
    return {
        "id": message["id"],
        "chatId": str(message["conversation"]),
        "createdDateTime": message["time"],
        "from": {"user": {"id": message["author"]}},
        "body": {"contentType": "html", "content": message["text"]},
    }


def convert_to_github(message: Record) -> Record:
    return {
        "id": message["number"],
        "issue_url": f"https://api.github.com/repos/o/r/issues/{message['conversation']}",
        "created_at": message["time"],
        "user": {"login": message["author"]},
        "body": message["text"],
    }


def convert_to_discourse(message: Record) -> Record:
    return {
        "post_number": message["number"],
        "topic_id": message["conversation"] + 1,
        "created_at": message["time"],
        "username": message["author"],
        "cooked": message["text"],
    }


def convert_to_reddit(message: Record) -> Record:
    record = {"created_utc": message["sent"].timestamp(), "author": message["author"]}
    post_id = str(message["conversation"])
    if message["parent"]:
        return record | {"id": message["id"], "link_id": f"t3_{post_id}", "body": message["text"]}
    return record | {"id": post_id, "title": "Import", "selftext": message["text"]}


WRITERS = {
    "whatsapp": partial(write_lines, "{sent:%d.%m.%y, %H:%M} - {author}: {text}\n"),
    "zoom": partial(write_lines, "{sent:%F %T} From {author} to Everyone:\n\t{text}\n"),
    "srt": partial(write_lines, "{number}\n{offset},000 --> {offset},900\n{author}: {line}\n\n"),
    "transcript": partial(write_lines, "Speaker {conversation}  {offset}\n{line}\n\n"),
    "slack": partial(write_json, convert_to_slack, None),
    "discord": partial(
        write_json, convert_to_discord, lambda rows: {"guild": {}, "channel": {}, "messages": rows}
    ),
    "telegram": partial(write_json, convert_to_telegram, lambda rows: {"messages": rows}),
    "teams": partial(write_json, convert_to_teams, None),
    "github": partial(write_json, convert_to_github, None),
    "discourse": partial(write_json, convert_to_discourse, None),
    "reddit": partial(write_json, convert_to_reddit, None),
    "stackexchange": write_stack_exchange,
}
