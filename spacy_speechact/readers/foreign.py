"""Files of programs that have no reader, recognised so that they can be refused by name."""

import re
from typing import Any

from .sample import Sample

_SAVE_AS_TEXT = "save it as plain text"
_EXPORT_AS_JSON = "if it is a Telegram or Discord chat, export it as JSON"
_CONVERT = "convert it to JSON Lines or CSV"
_CONVERT_CAPTIONS = "convert them to WebVTT"
_XML = r"(?:<\?xml[^>]*>\s*)?"

# (description, hint, pattern for the start of the text, suffixes)
_DOCUMENTS = (
    ("a PDF document", _SAVE_AS_TEXT, r"%PDF-", ""),
    ("an RTF document", _SAVE_AS_TEXT, r"\{\\rtf", ""),
    ("a Word document", _SAVE_AS_TEXT, None, ".doc .docx .docm"),
    ("an OpenDocument text", _SAVE_AS_TEXT, None, ".odt"),
    ("a spreadsheet", "save it as .xlsx or CSV", None, ".xlsb .numbers"),
    ("a presentation", _SAVE_AS_TEXT, None, ".ppt .pptx .odp"),
    ("an SQLite database", _CONVERT, r"SQLite format 3\0", ""),
    ("a Parquet file", _CONVERT, r"PAR1\x15", ""),
    ("a 7z or RAR archive", "unpack it first", r"7z..\x27\x1c|Rar!\x1a", ""),
    ("an encrypted WhatsApp backup", 'use "Export chat"', None, ".crypt12 .crypt14 .crypt15"),
    ("an image", _SAVE_AS_TEXT, None, ".png .jpg .jpeg .gif .webp .heic"),
    ("a recording", "transcribe it first", None, ".mp3 .m4a .mp4 .wav .ogg .opus .webm"),
    ("an iCalendar file", _CONVERT, r"BEGIN:VCALENDAR", ""),
    ("a vCard file", _CONVERT, r"BEGIN:VCARD", ""),
    ("an HTML page", _EXPORT_AS_JSON, rf"{_XML}(?i:<!doctype html|<html\b|<head>)", ""),
    ("an SMS backup", _CONVERT, r"(?s:<\?xml.{0,1000}<smses\b)", ""),
    ("captions in TTML or ASS", _CONVERT_CAPTIONS, rf"{_XML}<tt\b|\[Script Info\]", ""),
    ("captions in SBV", _CONVERT_CAPTIONS, r"[\d:]+\.\d{3},[\d:]+\.\d{3}\n", ""),
    ("a Discord export in plain text", "export it as JSON", r"={20,}\nGuild: ", ""),
    ("an IRC log", _CONVERT, r"(?:--- Log .*\n)?(?:\[?[\d: -]{5,19}\]? <.{1,30}> .*\n){2}", ""),
    ("a LINE chat", _CONVERT, r"\[LINE\] ", ""),
    ("a KakaoTalk chat", _CONVERT, r"[^\n]{0,200}\n(?:Date Saved|저장한 날짜) ?: ", ""),
)  # fmt: skip

# (description, keys that a record or one of its "messages" has)
_JSON_EXPORTS = (
    ("a Facebook or Instagram export", "sender_name timestamp_ms"),
    ("a Facebook or Instagram export", "senderName timestamp"),
    ("a Facebook or Instagram export", "participants thread_path"),
    ("a Google Chat export", "creator created_date"),
    ("a Skype export", "userId conversations"),
    ("a Skype export", "originalarrivaltime"),
    ("a ChatGPT export", "mapping title"),
    ("a Claude export", "chat_messages"),
    ("a chat log of a language model", "role content"),
    ("a Signal export", "conversationId sent_at"),
    ("a Signal export", "date sender body"),
    ("a Signal export", "chatItem"),
    ("a Matrix export", "origin_server_ts"),
    ("a Zulip export", "sender_full_name"),
    ("a Zulip export", "zerver_message"),
    ("a page of Discord's API", "channel_id author content"),
    ("a page of Gmail's API", "id threadId"),
    ("a page of Jira's API", "issues maxResults"),
    ("a Jupyter notebook", "cells nbformat"),
)


def describe_foreign_file(sample: Sample) -> str | None:
    """Return what the file is and what to do with it, if it is of a known format without reader."""
    start = sample.text[:2000].lstrip()
    for description, hint, pattern, suffixes in _DOCUMENTS:
        if (pattern and re.match(pattern, start)) or (
            sample.suffix in suffixes.split() and sample.is_binary
        ):
            return f"{description}; {hint}"
    if sample.head.startswith(b"PK") and b"word/" in sample.head:
        return f"a Word document; {_SAVE_AS_TEXT}"
    records = [record for record in sample.records + sample.messages if not is_our_record(record)]
    for description, keys in _JSON_EXPORTS:
        if any(record.keys() >= set(keys.split()) for record in records):
            return f"{description}; {_CONVERT}"
    return None


def is_our_record(record: dict[str, Any]) -> bool:
    """Tell whether `record` is a conversation or message of ours, which may have any other keys."""
    messages = record.get("messages")
    message = messages[0] if messages and isinstance(messages, list) else record
    is_message = isinstance(message, dict) and "text" in message
    return is_message and bool(message.keys() & {"author", "sentences"})
