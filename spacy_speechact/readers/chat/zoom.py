"""Zoom's saved chat, from the desktop program or a cloud recording."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from ...data.conversation import Conversation, Message
from ...data.timestamps import format_iso_time
from ...io.decoding import read_lines
from ...io.input_files import InputFile
from ..exports import Entry
from ..line_records import split_records
from ..speakers import SpeakerNames
from .channels import assemble_channels

_HEADER = re.compile(
    r"(?:(?P<date>\d{4}-\d\d-\d\d) )?(?P<clock>\d\d?:\d\d:\d\d)(?:"
    r"\s{1,4}(?:From|Von|De|Da|Van)\s{1,2}(?P<sender>[^\n]{1,150}?)"
    r"(?:\s{1,2}(?:[Tt]o|an|à|para|aan)\s{1,2}(?P<recipient>[^\n]{1,150}?))?\s?:(?:\s|$)"
    r"|\t(?P<author>[^\t\n]{1,150}):(?:\t|\s*$))"
)
_PRIVATE = re.compile(
    r"(?i)\s*\((?:priva[^()]*|direct message|direktnachricht|[^()]* direct[oa]?)\)$"
)
_REACTION = re.compile(
    r'(?s)Reacted to .{1,2000} with "?[^\w\s]\S{0,15}|Removed an? \S{1,16} reaction from .*'
    r'|(?:\w+ ){0,2}[Rr][eé]a(?:ccion|g)\w+ \w+ ["“„«].{1,2000} (?:con|avec|mit|com|met) [^\w\s]\S*'
)
_REPLY = re.compile(r'Replying to ["“](.*?)(?:\.\.\.|…)?["”]:?(?:\s+|$)', re.DOTALL)
_DIRECTORY_DATE = re.compile(r"(\d{4}-\d\d-\d\d) \d\d\.\d\d\.\d\d ")
_REPLY_WINDOW = 500


def is_zoom_chat(text: str) -> bool:
    lines = islice(filter(str.strip, text.splitlines()), 50)
    matches = [bool(_HEADER.match(line)) for line in lines]
    return any(matches[:1]) or (any(matches[:4]) and sum(matches) > 2)


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    for file in files:
        with file.capture_errors():
            yield from assemble_channels(_read_entries(file), file)


def _read_entries(file: InputFile) -> Iterator[Entry]:
    # The desktop program saves the chat in a directory named after the meeting's start and topic.
    meeting = _DIRECTORY_DATE.match(directory := file.path.parent.name)
    channel = directory if meeting else file.path.name
    names = SpeakerNames()
    recent: deque[Message] = deque(maxlen=_REPLY_WINDOW)
    for line_number, header, raw_text in split_records(file, read_lines(file), _HEADER.match):
        text = "\n".join(line.removeprefix("\t").rstrip() for line in raw_text.split("\n")).strip()
        entry = Entry(file.name, message := Message(text, line_number), None, {"channel": channel})
        if header:
            message.author = names.resolve_name(header["sender"] or header["author"])
            # The times of a cloud recording, which has no "From", are offsets.
            date = header["date"] or (meeting[1] if meeting and header["sender"] else None)
            message.time = format_iso_time(f"{date} {header['clock']}") if date else None
            message.time = message.time or header["clock"]
            if private := _PRIVATE.search(header["recipient"] or ""):
                recipient = names.resolve_name(header["recipient"][: private.start()])
                pair = " and ".join(sorted([message.author, recipient]))
                entry.group_id, entry.extra = (
                    f"{file.name}/{pair}",
                    {"channel": f"{channel}, {pair}"},
                )
        if _REACTION.fullmatch(text):
            entry.skip_reason = "reaction"
        elif reply := _REPLY.match(text):
            message.text = text[reply.end() :]
            parents = (other.id for other in recent if other.text.startswith(reply[1]))
            message.reply_to = next(parents, None)
        recent.appendleft(message)
        yield entry
