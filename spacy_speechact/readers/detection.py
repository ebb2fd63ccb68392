"""The table of input formats, and the detection of each file's format."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module

from ..data.conversation import Conversation
from ..io.input_files import InputFile
from .foreign import describe_foreign_file, is_our_record
from .mail.detection import is_mail_file
from .sample import Sample
from .tabular.parser import Columns, is_table
from .tabular.spreadsheet import is_spreadsheet
lazy from .chat.whatsapp import is_whatsapp
lazy from .chat.zoom import is_zoom_chat
lazy from .forums.github import is_github
lazy from .transcripts.captions import is_captions
lazy from .transcripts.text_turns import is_transcript

type Detector = Callable[[Sample], object]


@dataclass(frozen=True)
class Format:
    """An input format. `module` has its `read_files`, which takes the keywords in `options`."""

    names: str  # the values of `format` that select it, separated by spaces
    module: str
    detect: Detector
    is_pooled: bool = False  # conversations span files, so all files are read as one batch
    is_binary: bool = False  # `detect` accepts files that are not text
    options: tuple[str, ...] = ()


def _match_keys(*key_sets: str) -> Detector:
    """Build a detector of JSON records or their messages that have all the keys of a key set."""
    return lambda sample: any(
        record.keys() >= set(keys.split()) and not is_our_record(record)
        for record in sample.records + sample.messages
        for keys in key_sets
    )


def _match_text(detect: Callable[[str], bool]) -> Detector:
    return lambda sample: sample.is_free_text and sample.has_text_name and detect(sample.text)


def _is_jsonl(sample: Sample) -> bool:
    if any("messages" in record for record in sample.records):
        return not sample.messages or any("text" in message for message in sample.messages)
    return sample.values == [[]] and not _is_companion(sample)  # an export with no conversations


def _is_github(sample: Sample) -> object:
    keys = {"title", "body", "comments", "reviews", "items"}
    is_comment = _match_keys("issue_url body", "pull_request_url body")(sample)
    return is_comment or any(item.keys() & keys and is_github(item) for item in sample.records)


def _is_stack_exchange(sample: Sample) -> object:
    root = r"<(posts|comments)>\s*<(row|/)|<!DOCTYPE (posts|comments)"
    return sample.is_xml and re.search(root, sample.text)


def _is_csv(sample: Sample) -> bool:
    if sample.suffix in (".csv", ".tsv", ".tab"):
        return True
    is_unnamed = sample.is_free_text and sample.suffix not in _NAMES_BY_SUFFIX
    return is_unnamed and is_table(sample.text, sample.columns)


_is_slack = _match_keys("messages ok has_more", "ts type", "ts user text")
_is_discord = _match_keys("guild channel messages")
_is_telegram = _match_keys(
    "about chats", "id name type messages", "type date from_id text", "type date actor_id action"
)
_is_teams = _match_keys("messageType createdDateTime body", "chatId createdDateTime body")
_is_discourse = _match_keys("post_stream", "latest_posts", "post_number topic_id")
_is_reddit = _match_keys("kind data", "json", "link_id body", "selftext title")
_is_convokit = _match_keys("id text speaker conversation_id", "id text user root")
_TABLE_OPTIONS = ("columns", "day_first")

# In order of detection: a format comes before any other whose detector would accept its files.
_FORMAT_TABLE = (
    Format(
        "mbox eml maildir emlx msg pst",
        "mail.reader",
        lambda sample: is_mail_file(sample.file, sample.head),
        is_pooled=True,
        is_binary=True,
    ),
    Format(
        "xlsx ods xls",
        "tabular.reader",
        lambda sample: is_spreadsheet(sample.file, sample.head),
        is_binary=True,
        options=_TABLE_OPTIONS,
    ),
    Format("slack", "chat.slack", _is_slack, is_pooled=True),
    Format("discord", "chat.discord", _is_discord, is_pooled=True),
    Format("telegram", "chat.telegram", _is_telegram, is_pooled=True),
    Format("teams", "chat.teams", _is_teams, is_pooled=True),
    Format("jsonl", "jsonl", _is_jsonl),
    Format("discourse", "forums.discourse", _is_discourse, is_pooled=True),
    Format("reddit", "forums.reddit", _is_reddit, is_pooled=True),
    Format("convokit", "convokit", _is_convokit),
    Format("github", "forums.github", _is_github, is_pooled=True),
    Format("stackexchange", "forums.stackexchange", _is_stack_exchange, is_pooled=True),
    Format(
        "webvtt srt",
        "transcripts.captions",
        lambda sample: sample.is_free_text and is_captions(sample.text),
    ),
    Format("csv tsv", "tabular.reader", _is_csv, options=_TABLE_OPTIONS),
    Format("whatsapp", "chat.whatsapp", _match_text(is_whatsapp), options=("day_first",)),
    Format("zoom", "chat.zoom", _match_text(is_zoom_chat)),
    Format("transcript", "transcripts.text_turns", _match_text(is_transcript)),
    Format("text", "plain_text", _match_text(bool)),
)
_FORMATS_BY_NAME = {name: entry for entry in _FORMAT_TABLE for name in entry.names.split()}
FORMATS = tuple(sorted(_FORMATS_BY_NAME, key=lambda name: (name != "jsonl", name)))

# For a file that no detector accepts, such as a damaged one: its reader reports the fault.
_NAMES_BY_SUFFIX = {".ndjson": "jsonl", ".vtt": "webvtt"} | {
    f".{name}": name for name in ("jsonl", "mbox", "eml", "emlx", "srt")
}
_SUPPORTED_FORMATS = (
    "The formats are JSON Lines, plain text, tables (CSV, TSV, .xlsx, .ods), email (mbox, .eml, "
    "Maildir, .emlx, .msg, .pst), Slack, Teams, Discord, Telegram, WhatsApp, Zoom chat, GitHub, "
    "Discourse, Reddit, Stack Exchange, ConvoKit and transcripts (WebVTT, SRT, text), also in "
    ".zip, .tar, .gz, .xz, .bz2 or .zst"
)
# Files that come with an export and hold no messages.
_COMPANION = re.compile(
    r"(?i)(readme|licen[cs]e|dovecot)\b.*|"
    r"(users|org_users|channels|groups|dms|mpims|canvases|lists|integration_logs|"
    r"file_conversations|huddle_transcripts|conversations|speakers|corpus|index)\.json|"
    r"info\..*\.jsonl|(badges|posthistory|postlinks|tags|users|votes)\.xml"
)

_logger = logging.getLogger("spacy_speechact")


def read_sources(
    sources: Iterable[list[InputFile]],
    format_name: str | None,
    columns: Columns,
    day_first: bool | None,
) -> Iterator[Conversation]:
    """Read the files in input order, in batches: one for each file, or for each pooled format."""
    batches: dict[object, tuple[Format, list[InputFile]]] = {}
    for files in sources:
        for entry, file in _detect_formats(files, format_name, columns):
            key = entry if entry.is_pooled else len(batches)
            batches.setdefault(key, (entry, []))[1].append(file)
    options = {"columns": columns, "day_first": day_first}
    for entry, files in batches.values():
        reader = import_module(f".{entry.module}", __package__)
        with files[0].capture_errors():
            yield from reader.read_files(files, **{name: options[name] for name in entry.options})


def _detect_formats(
    files: list[InputFile], format_name: str | None, columns: Columns
) -> list[tuple[Format, InputFile]]:
    """Return the formats of one source's `files`. A source with nothing to read is an error."""
    detected: list[tuple[Format, InputFile]] = []
    # Each with its description, if it is another program's.
    unknown: list[tuple[InputFile, str | None]] = []
    companions: list[tuple[InputFile, str | None]] = []
    for file in files:
        with file.capture_errors():
            sample = Sample(file, columns)
            if sample.is_empty:
                _logger.warning("%s is empty.", file.name)
            elif file.in_directory and _is_companion(sample):
                description = describe_foreign_file(sample) if sample.suffix == ".json" else None
                if sample.suffix == ".json" and not description and _is_jsonl(sample):
                    detected.append((_FORMATS_BY_NAME["jsonl"], file))
                else:
                    (unknown if description else companions).append((file, description))
            elif isinstance(result := _detect_format(sample, format_name), Format):
                detected.append((result, file))
            else:
                unknown.append((file, result))
    # An export's JSON names its program better than its pages and images do.
    unknown.sort(key=lambda pair: (not pair[1], pair[0].path.suffix != ".json"))
    if not detected and (refused := unknown or companions):
        file, description = refused[0]
        others = f" (nor are {len(refused) - 1:,} other files)" if refused[1:] else ""
        reason = f": it is {description}" if description else ""
        file.report_error(
            f"not in a format that can be read{others}{reason}. {_SUPPORTED_FORMATS}."
        )
    elif unknown:
        names = ", ".join(
            f"{file.name} ({description.partition(';')[0]})" if description else file.name
            for file, description in unknown[:3]
        )
        more = ", ..." if unknown[3:] else ""
        _logger.warning(
            "Files in no readable format were skipped (%d): %s", len(unknown), names + more
        )
    return detected


def _detect_format(sample: Sample, format_name: str | None) -> Format | str | None:
    """Return the file's format, or else the description of another program's file."""
    requested = _FORMATS_BY_NAME.get(format_name or "")
    for entry in _FORMAT_TABLE:
        is_allowed = requested is None or requested.module == entry.module
        if entry.is_binary and is_allowed and entry.detect(sample):
            return entry
    if sample.is_binary:
        return describe_foreign_file(sample)
    if result := requested or describe_foreign_file(sample):
        return result
    for entry in _FORMAT_TABLE:
        if not entry.is_binary and entry.detect(sample):
            return entry
    name = "jsonl" if sample.json_errors else _NAMES_BY_SUFFIX.get(sample.suffix, "")
    return _FORMATS_BY_NAME.get(name)


def _is_companion(sample: Sample) -> bool:
    return bool(_COMPANION.fullmatch(sample.file.path.name))
