import io
import zipfile

import pytest

from spacy_speechact.readers import read


def make_archive(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


CHATGPT = '[{"title": "Help", "mapping": {}}]'


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a", b"%PDF-1.7\n1 0 obj", "PDF"),
        ("a.txt", r"{\rtf1\ansi Hello}", "RTF"),
        ("a", make_archive({"[Content_Types].xml": "<T/>", "word/document.xml": "<d/>"}), "Word"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "Word"),
        ("a.txt", "BEGIN:VCALENDAR\nSUMMARY:Can you come?", "iCalendar"),
        ("a.txt", "<!DOCTYPE html>\n<html><p>Hello", "HTML"),
        ("a.txt", "=" * 62 + "\nGuild: Pots\nChannel: kiln", "Discord export in plain text"),
        ("a.json", {"messages": [{"sender_name": "A", "timestamp_ms": 1}]}, "Facebook"),
        ("a.json", {"messages": [{"creator": {}, "created_date": "", "text": "A"}]}, "Google Chat"),
        ("a.json", {"userId": "8:a", "conversations": []}, "Skype"),
        ("a.jsonl", '{"date": "", "sender": "A", "body": "Hi"}', "Signal"),
        ("a.jsonl", '{"messages": [{"role": "user", "content": "Hi"}]}', "language model"),
        ("a.json", CHATGPT, "ChatGPT"),
        ("a.zip", make_archive({"chat.html": "<html>", "conversations.json": CHATGPT}), "ChatGPT"),
        ("a.json", {"messages": [{"who": "A", "said": "Hi"}]}, "not in a format"),
    ],
    ids=range(15),
)
def test_detection_refuses_other_programs_by_name(load, name, content, expected):
    conversations, (error,) = load(name, content)
    assert not conversations and expected in error


def test_detection_names_a_skipped_file_in_a_directory(save, tmp_path, caplog):
    save("a.txt", "Hello.")
    save("b.pdf", b"%PDF-1.7\n")
    assert len(list(read(tmp_path))) == 1 and "b.pdf (a PDF document)" in caplog.text


def test_detection_accepts_our_format_with_other_programs_keys(load):
    message = {"text": "Hi", "author": "A", "role": "user", "content": "Hi", "ts": "1", "type": "m"}
    record = {"title": "T", "mapping": {}, "guild": {}, "channel": {}, "messages": [message]}
    (conversation,), _ = load("a.json", record)
    assert conversation.messages[0].extra["role"] == "user"
