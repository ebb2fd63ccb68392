"""ConvoKit corpus directories: read, and copied with the acts added."""

import json
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..data.conversation import Conversation, Message
from ..data.timestamps import format_iso_time
from ..errors import InputError, SpeechActError
from ..io.decoding import read_lines
from ..io.external_grouping import group_by_key
from ..io.input_files import InputFile
from ..io.json_stream import check_nesting, get_field, read_records, read_values
from ..io.output_files import create_directory_atomically
from .assembly import sort_messages
lazy from .forums.reddit import convert_reddit_markdown

ACTS_KEY = "speech_acts"
TEXT_KEY = "speech_acts_text"

# Corpora from Reddit hold its escaped Markdown. Any other's text is left as it is.
_REDDIT_KEYS = {"subreddit", "top_level_comment", "author_flair_text"}


def read_files(files: list[InputFile]) -> Iterator[Conversation]:
    for file in files:
        conversation_meta = _read_conversation_meta(file)
        for utterances in group_by_key(_read_utterances(file, conversation_meta)):
            id = utterances[0][0]
            meta = conversation_meta.get(str(id), {})
            messages = sort_messages([message for _, message in utterances])
            yield Conversation(messages, id, _get_title(meta), {"meta": meta} if meta else {})


def _read_conversation_meta(file: InputFile) -> dict[str, Any]:
    conversation_meta = {}
    if conversations := file.find_sibling("conversations.json"):
        for location, records in read_values(conversations):
            with conversations.capture_errors(location):
                if not isinstance(records, dict):
                    raise InputError("expected an object with an entry for each conversation")
                check_nesting([records])
                for id, record in records.items():
                    # Old corpora have the metadata itself here.
                    meta = get_field(record, "meta", dict)
                    conversation_meta[id] = record if meta is None else meta
    return conversation_meta


def _get_title(meta: dict[str, Any]) -> str | None:
    titles = (meta.get(key) for key in ("title", "page_title", "op-title"))
    return next((title for title in titles if title and isinstance(title, str)), None)


def _read_utterances(
    file: InputFile, conversation_meta: dict[str, Any]
) -> Iterator[tuple[Any, tuple[Any, Message]]]:
    for location, record in read_records(file):
        with file.capture_errors(location):
            id, conversation_id = get_field(record, "id", str, int), _get_conversation_id(record)
            if id is None:
                raise InputError('"id" is required')
            author, reply_to = (
                _get_first_field(record, "speaker", "user"),
                _get_first_field(record, "reply-to", "reply_to"),
            )
            author = None if author == "[deleted]" else author
            meta = get_field(record, "meta", dict) or {}
            check_nesting([meta])
            text = _convert_text(
                record,
                _get_title(conversation_meta.get(str(conversation_id), {}))
                if reply_to is None
                else None,
            )
            time = get_field(record, "timestamp", str, int, float)
            other_meta = {
                key: value for key, value in meta.items() if key not in (ACTS_KEY, TEXT_KEY)
            }
            extra = {"meta": other_meta} if other_meta else {}
            message = Message(
                text, id, author, reply_to, format_iso_time(time) or time, extra=extra
            )
            yield conversation_id, (conversation_id, message)


def _get_conversation_id(record: Any) -> Any:
    id = _get_first_field(record, "conversation_id", "root")
    is_placeholder = str(id).lower() in ("", "none", "null", "nan")
    return get_field(record, "id", str, int) if is_placeholder else id


def _convert_text(record: Any, title: str | None) -> str:
    text = get_field(record, "text", str) or ""
    if (get_field(record, "meta", dict) or {}).keys() & _REDDIT_KEYS:
        return convert_reddit_markdown(text, title)
    return text


def _get_first_field(record: Any, *keys: str) -> Any:
    values = (get_field(record, key, str, int) for key in keys)
    return next((value for value in values if value is not None), None)


def write_convokit(source: Path, labelled: Iterable[Conversation], out: Path) -> None:
    """Copy the corpus in `source` to the new directory `out`, adding to each utterance's meta.

    "speech_acts" lists its sentences. Their offsets are into the utterance's text or, where the
    reader changed that, into "speech_acts_text". The directory appears whole or not at all.
    """
    source, out = Path(source), Path(out)
    name = next(
        (n for n in ("utterances.jsonl", "utterances.json") if (source / n).is_file()), None
    )
    if name is None:
        raise InputError("not a ConvoKit directory: it has no utterances.jsonl", str(source))
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise SpeechActError(f"{out} already exists; name a new directory")
    if out.resolve().is_relative_to(source.resolve()):
        raise SpeechActError(f"{out} is inside the corpus; name a directory outside it")
    try:
        # SQLite keeps a database without a name in a temporary file.
        with create_directory_atomically(out) as draft, closing(sqlite3.connect("")) as labels:
            _copy_directory(source, draft, excluded=source / name)
            _store_labels(labelled, labels)
            _write_utterances(source / name, draft / name, labels)
            _update_index(source / "index.json", draft / "index.json")
    except (OSError, sqlite3.OperationalError) as error:
        raise SpeechActError(f"cannot write {out}: {error}") from None


def _copy_directory(source: Path, target: Path, excluded: Path) -> None:
    # Not copytree, which would copy a read-only corpus's permissions too.
    for path in sorted(source.rglob("*")):
        if path.is_dir():
            (target / path.relative_to(source)).mkdir()
        elif path != excluded:
            shutil.copyfile(path, target / path.relative_to(source))


def _store_labels(labelled: Iterable[Conversation], labels: sqlite3.Connection) -> None:
    labels.execute("CREATE TABLE labels (key TEXT, text TEXT, sentences TEXT)")
    labels.execute("CREATE INDEX by_key ON labels (key)")
    for conversation in labelled:
        for message in conversation.messages:
            sentences = [
                {"text": message.text[sentence.start : sentence.end], **sentence.to_dict()}
                for sentence in message.sentences
            ]
            row = (ascii((conversation.id, message.id)), message.text, json.dumps(sentences))
            labels.execute("INSERT INTO labels VALUES (?, ?, ?)", row)


def _write_utterances(source: Path, target: Path, labels: sqlite3.Connection) -> None:
    file = InputFile(str(source), source, _raise_error)
    with target.open("w", encoding="utf-8", newline="\n") as output:
        if source.suffix == ".json":
            json.dump([_add_acts(record, labels) for _, record in read_records(file)], output)
            return
        for line in read_lines(file):
            # A line that the reader reported is copied as it stands.
            with suppress(ValueError, RecursionError):
                line = json.dumps(_add_acts(json.loads(line), labels)) + "\n"
            output.write(line)


def _add_acts(record: Any, labels: sqlite3.Connection) -> Any:
    key = ascii((_get_conversation_id(record), get_field(record, "id", str, int)))
    rows = labels.execute("SELECT text, sentences FROM labels WHERE key = ? ORDER BY rowid", [key])
    # Where an id is repeated, the text tells its utterances apart.
    sentences_by_text = dict(rows.fetchall())
    text = record.get("text") or ""
    if not isinstance(text, str):
        return record
    labelled_text = text if text in sentences_by_text else _convert_text(record, None)
    if labelled_text not in sentences_by_text:
        labelled_text = next(iter(sentences_by_text), text)
    added = {
        ACTS_KEY: json.loads(sentences_by_text.get(labelled_text, "[]")),
        TEXT_KEY: None if labelled_text == text else labelled_text,
    }
    return record | {"meta": (get_field(record, "meta", dict) or {}) | added}


def _update_index(source: Path, target: Path) -> None:
    index: dict[str, Any] = {"speakers-index": {}, "conversations-index": {}, "overall-index": {}}
    if source.exists():
        index = next(
            (value for _, value in read_values(InputFile(str(source), source, _raise_error))), {}
        )
    types = get_field(index, "utterances-index", dict) or {}
    index["utterances-index"] = types | {ACTS_KEY: [str(list)], TEXT_KEY: [str(str)]}
    index.setdefault("version", 1)
    target.write_text(json.dumps(index), encoding="utf-8")


def _raise_error(error: InputError) -> None:
    raise error
