"""Atomic output files and directories, and JSON Lines serialisation."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO
from uuid import uuid4

from ..data.conversation import Conversation
from ..errors import SpeechActError
from .escaping import escape_controls

encode_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def format_json_line(record: dict[str, Any]) -> str:
    return escape_controls(encode_json(record)) + "\n"


def format_conversation_line(conversation: Conversation) -> str:
    return format_json_line(conversation.to_dict())


@contextmanager
def create_file_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary sibling file that replaces `path` if the block succeeds."""
    if path.is_dir():
        raise SpeechActError(f"{path} is a directory; the output must be a file")
    if path.exists() and not path.is_file():
        yield path  # A device or a pipe, which must not be replaced.
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid4().hex[:8]}.partial")
    try:
        temporary.touch(mode=path.stat().st_mode & 0o777 if path.exists() else 0o666)
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def create_directory_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary directory that replaces `path` if the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{path.name}.", suffix=".partial", dir=path.parent) as staging:
        directory = Path(staging, "new")
        directory.mkdir()
        yield directory
        if path.exists():
            path.rename(Path(staging, "old"))
        directory.rename(path)


@contextmanager
def open_output(path: Path | None, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Open `path`, or standard output. A lone surrogate is written as its JSON escape."""
    options: dict[str, Any] = {"errors": "backslashreplace", "newline": ""}
    if path is None:
        sys.stdout.reconfigure(encoding="utf-8", **options)  # type: ignore[union-attr]
        yield sys.stdout
        sys.stdout.flush()
        return
    with (
        create_file_atomically(path) as temporary,
        temporary.open("w", encoding=encoding, **options) as file,
    ):
        yield file


def write_jsonl(conversations: Iterable[Conversation], path: Path | str) -> None:
    with open_output(Path(path)) as file:
        file.writelines(map(format_conversation_line, conversations))


def find_overwritten_input(output: Path, inputs: Iterable[str | Path]) -> Path | None:
    """Return the input that writing `output` would replace, or add a file to."""
    for source in inputs:
        if str(source) == "-":
            if output.is_file() and os.path.samestat(output.stat(), os.fstat(0)):
                return output
        elif (path := Path(source)).is_dir():
            if output.resolve().is_relative_to(path.resolve()):
                return path
        elif path.exists() and output.exists() and path.samefile(output):
            return path
    return None
