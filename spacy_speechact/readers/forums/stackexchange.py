"""Stack Exchange data dumps: Posts.xml, with Comments.xml if it is given."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any
from xml.parsers import expat

from ...data.conversation import Conversation, Message
from ...data.timestamps import parse_time
from ...errors import InputError
from ...io.input_files import MEGABYTE, InputFile
from ...text.html import html_to_text
from ...text.markdown import markdown_to_text
from ..assembly import drop_empty_values
from ..exports import Entry, assemble_topics, group_entries
from ..titles import prepend_title

MAX_ROW_BYTES = 16 * MEGABYTE
MAX_DEPTH = 100

_EXPORT_HINT = "For Stack Exchange, give the directory that has both Posts.xml and Comments.xml."
_QUESTION, _ANSWER = "1", "2"
# Dumps have a fabricated question and answer with ids of ten digits, as a watermark.
_WATERMARK_ID = re.compile(r"10000000\d\d")
_SITE = re.compile(r"(?:[a-z\d]+\.)+(?:com|net)")
# A comment has only inline Markdown: tags and block markers in it are text.
_COMMENT_LITERAL = re.compile(r"(`[^`]*+`)|<|\A(?:[#+-]|\*(?= ))")


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    sites: dict[str, list[InputFile]] = {}
    for file in files:
        sites.setdefault(file.directory, []).append(file)
    for directory, members in sites.items():
        # A site's archive unpacks to a directory that has its host name.
        host = _SITE.fullmatch(PurePath(directory).name)
        entries = _read_entries(members, f"https://{host[0]}" if host else "")
        groups = map(_mark_accepted_answer, group_entries(entries))
        yield from assemble_topics(groups, members[0], _EXPORT_HINT)


def _mark_accepted_answer(entries: list[Entry]) -> list[Entry]:
    accepted_ids = {id for entry in entries for id in entry.expected_ids}
    for entry in entries:
        if entry.message.id in accepted_ids:
            entry.message.extra["accepted"] = True
    return entries


def _read_entries(files: list[InputFile], origin: str) -> Iterator[Entry]:
    # A comment names only its post, so the posts are read first to learn each answer's question.
    question_ids: dict[str, str] = {}
    has_comments = any(map(_is_comments_file, files))
    for file in sorted(files, key=_is_comments_file):
        with file.capture_errors():
            for line_number, row in _read_rows(file):
                with file.capture_errors(f"line {line_number}"):
                    # Other types are tag wikis and other pages of the site.
                    if row.get("PostTypeId") in (_QUESTION, _ANSWER, None):
                        yield _parse_row(row, question_ids, origin, has_comments)


def _is_comments_file(file: InputFile) -> bool:
    return b"<comments>" in file.read_head(65536).replace(b"\0", b"")


def _parse_row(
    row: dict[str, str], question_ids: dict[str, str], origin: str, has_comments: bool
) -> Entry:
    id, kind, title = row.get("Id"), row.get("PostTypeId"), row.get("Title")
    parent = row.get("PostId") or row.get("ParentId") or None
    if not id or not (kind or parent):
        raise InputError("the row is neither a post nor a comment")
    url = f"{origin}/{ {_QUESTION: 'q', _ANSWER: 'a', None: 'posts/comments'}[kind] }/{id}"
    if kind is None:
        # Comments are numbered apart from posts.
        id, text = f"c{id}", _convert_comment(row.get("Text", ""))
    else:
        body = html_to_text(row.get("Body", ""))
        text = prepend_title(title if kind == _QUESTION else None, body)
    if kind == _ANSWER and parent:
        question_ids[id] = parent
    authors = ("OwnerUserId", "UserId", "OwnerDisplayName", "UserDisplayName")
    author = next(filter(None, map(row.get, authors)), None)
    time = parse_time(row.get("CreationDate"))  # dumps are in UTC without saying so
    extra = drop_empty_values(score=_get_integer(row, "Score"), url=url)
    message = Message(text, id, author, parent, time.isoformat() if time else None, extra=extra)
    entry = Entry(question_ids.get(parent, parent) if parent else id, message, title)
    entry.is_counted = kind == _ANSWER
    if row.get("DeletionDate"):
        entry.skip_reason = "deleted"
    elif _WATERMARK_ID.fullmatch(id):
        entry.skip_reason = "watermark"
    if kind == _QUESTION:
        entry.extra = _parse_metadata(row) | {"url": url}
        entry.expected_ids = [answer] if (answer := row.get("AcceptedAnswerId")) else []
        keys = ["AnswerCount"] if has_comments else ["AnswerCount", "CommentCount"]
        entry.expected_count = sum(_get_integer(row, key) or 0 for key in keys)
    return entry


def _parse_metadata(row: dict[str, str]) -> dict[str, Any]:
    state = (
        "solved" if row.get("AcceptedAnswerId") else "closed" if row.get("ClosedDate") else "open"
    )
    # Tags are written "<a><b>" in old dumps and "|a|b|" in new ones.
    labels = re.findall(r"[^<>|]+", row.get("Tags", ""))
    return drop_empty_values(kind="topic", state=state, labels=labels or None)


def _convert_comment(markdown: str) -> str:
    # A comment is one line, so a quotation marker would hide the reply that follows the quotation.
    markdown = _COMMENT_LITERAL.sub(
        lambda match: match[1] or f"\\{match[0]}", markdown.lstrip("> ")
    )
    return markdown_to_text(markdown)


def _get_integer(row: dict[str, str], key: str) -> int | None:
    value = row.get(key, "")[:20]
    return int(value) if value.removeprefix("-").isdecimal() else None


def _read_rows(file: InputFile) -> Iterator[tuple[int, dict[str, str]]]:
    parser = expat.ParserCreate()
    rows: list[tuple[int, dict[str, str]]] = []
    depth = pending_bytes = 0

    def start_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_DEPTH:
            raise InputError(f"it is nested more than {MAX_DEPTH} levels deep")
        if name == "row":
            rows.append((parser.CurrentLineNumber, attributes))

    def end_element(name: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse_doctype(*declaration: object) -> None:
        # Entities can be declared only there, so none is ever fetched or expanded.
        raise InputError("it has a DOCTYPE, which no Stack Exchange dump has")

    parser.StartElementHandler, parser.EndElementHandler = start_element, end_element
    parser.StartDoctypeDeclHandler = refuse_doctype
    with file.open() as stream:
        while True:
            block = stream.read(MEGABYTE)
            try:
                parser.Parse(block, not block)
            except (expat.ExpatError, ValueError, LookupError) as error:
                yield from rows
                reason = str(error) if isinstance(error, InputError) else f"not valid XML ({error})"
                raise InputError(reason) from None
            pending_bytes = 0 if rows else pending_bytes + len(block)
            if pending_bytes > MAX_ROW_BYTES:
                raise InputError(f"a row is longer than {MAX_ROW_BYTES // MEGABYTE} MB")
            yield from rows
            rows.clear()
            if not block:
                return
