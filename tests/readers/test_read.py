import gzip
import json
import random
import subprocess
import sys

import pytest

from spacy_speechact import Conversation, InputError, Message, SpeechActError
from spacy_speechact.io import decoding
from spacy_speechact.readers import jsonl, read

LINE = '{"id": "t1", "messages": [{"text": "Is the café open? It’s £5."}]}\n'
TEXT = "Is the café open? It’s £5."


def get_texts(conversations):
    return [[message.text for message in item.messages] for item in conversations]


def test_jsonl_round_trip_is_lossless(load):
    sentence = {"start": 1, "end": 3, "act": "Question", "fine_act": "question", "note": [1]}
    message = {"id": 2**70, "author": 7, "reply_to": None, "time": "01/02/24", "x": {"y": 0.1}}
    message |= {"text": " a?\r\n\u2028\0 ", "sentences": [sentence]}
    record = {"id": 1, "title": None, "tags": ["a"], "messages": [message]}
    (conversation,), _ = load("a.jsonl", json.dumps(record, ensure_ascii=False))
    assert conversation.to_dict() == record


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "content"), [("a.jsonl", LINE), ("a.txt", TEXT), ("a.csv", f"id,text\n1,{TEXT}\n")]
)
def test_read_handles_encodings_and_line_endings(load, name, content, encoding, line_ending):
    conversations, errors = load(name, (content + "\n").replace("\n", line_ending).encode(encoding))
    assert (get_texts(conversations), errors) == ([[TEXT]], [])


@pytest.mark.parametrize("text", ["£5?", "™©®§¶ ¿¡", "# coding: latin-1\né", "a +AGE- b", "a\0 é"])
def test_short_utf8_is_detected(load, text):
    assert get_texts(load("a.txt", text)[0]) == [[text]]


@pytest.mark.parametrize("content", [[json.loads(LINE)], json.loads(LINE)])
def test_indented_json_is_read(load, content):
    assert get_texts(load("a.json", content)[0]) == [[TEXT]]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"messages": [', "not valid JSON"),
        ('{"messages": [{"author": "x"}]}', 'message 1: "text" is required'),
        ('{"messages": [], "x": ' + "[" * 150 + "]" * 150 + "}", "nested more than 100"),
        ('{"x": ' + "[" * 100_000 + "}", "nested more than 100"),
        ('{"x": ' + "1" * 5000 + "}", "too many digits"),
    ],
    ids=range(5),
)
@pytest.mark.parametrize("valid_count", [0, 1])
def test_invalid_line_is_reported_and_skipped(load, line, reason, valid_count):
    conversations, (error,) = load("a.jsonl", LINE * valid_count + line + "\n" + LINE)
    assert len(conversations) == valid_count + 1
    assert f"a.jsonl, line {valid_count + 1}: " in error and reason in error


def test_errors_are_deferred_without_handler(save):
    conversations = read(save("a.jsonl", "oops\n{}\n" + LINE))
    assert next(conversations).id == "t1"
    with pytest.raises(InputError, match=r"(?s)2 parts.*line 1.*line 2"):
        next(conversations)


def test_missing_file_raises_immediately_without_handler(save, tmp_path):
    sources, errors = (tmp_path / "gone", save("a.jsonl", LINE)), []
    with pytest.raises(InputError, match="gone: no such file"):
        read(*sources)
    assert len(list(read(*sources, on_error=errors.append))) == len(errors) == 1


def test_lone_surrogate_and_nan_are_replaced(load):
    line = r'{"messages": [{"text": "a\ud83d \ud83d\ude00", "author": NaN}]}'
    message = load("a.jsonl", line)[0][0].messages[0]
    assert (message.text, message.author) == ("a\ufffd 😀", None)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", random.Random(0).randbytes(3000)),
        ("a.pdf", b"%PDF-1.4\n1 0 obj"),
        ("a.json", b'{"name": "package"}'),
        ("a.xml", b'<?xml version="1.0"?><feed/>'),
        ("a.py", b"print(1)"),
    ],
    ids=range(5),
)
def test_unknown_format_error_lists_formats(load, name, content):
    conversations, (error,) = load(name, content)
    assert not conversations and "mbox" in error and "WebVTT" in error


def test_format_overrides_detection(load):
    assert get_texts(load("a.jsonl", LINE, format="text")[0]) == [[LINE.strip()]]
    with pytest.raises(SpeechActError, match="choose from jsonl"):
        read(format="docx")


def test_directory_is_sorted_and_unknown_files_are_logged(save, tmp_path, caplog):
    for name in ("b.txt", "a.txt", ".hidden.txt", "LICENSE.txt", "logo.svg"):
        save(name, name)
    assert get_texts(read(tmp_path)) == [["a.txt"], ["b.txt"]]
    assert "logo.svg" in caplog.text and "LICENSE" not in caplog.text


def test_truncated_gzip_yields_earlier_lines(load):
    lines = "".join(LINE.replace("t1", str(n**9)) for n in range(5000))
    conversations, (error,) = load("a.jsonl.gz", gzip.compress(lines.encode())[:-2000])
    assert len(conversations) > 4000 and "cannot be read" in error


def test_line_past_limit_is_skipped(load, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_LINE_CHARACTERS", 1000)
    conversations, (error,) = load("a.jsonl", LINE + "x" * 5000 + "\n" + LINE)
    assert len(conversations) == 2 and "line 2: it is longer than" in error


def test_invalid_links_are_kept_and_counted_in_one_warning(load, caplog):
    links = [(1, "gone"), (2, 2), (3, 4), (4, 3), (1, None)]
    messages = [{"id": id, "reply_to": parent, "text": "x"} for id, parent in links]
    (conversation,), _ = load("a.json", {"messages": messages})
    assert [(message.id, message.reply_to) for message in conversation.messages] == links
    (warning,) = caplog.messages
    for count in ("repeated ids: 1", "not there: 1", "themselves: 1", "cycles: 1"):
        assert count in warning


def test_jsonl_imports_no_other_formats_libraries(save):
    code = (
        "import sys; from spacy_speechact import read; list(read(sys.argv[1]));"
        "print({'spacy', 'markdown_it', 'selectolax', 'dateutil'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, save("a.jsonl", LINE)]
    assert subprocess.check_output(command, text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("utf-8", TEXT), ("utf-16", TEXT), ("cp1252", TEXT), ("cp1251", "Когда будет готов отчёт?")],
)
def test_first_non_ascii_byte_may_be_late(load, encoding, text):
    lines = [json.dumps({"messages": [{"text": item}]}, ensure_ascii=False) for item in ("a", text)]
    conversations, _ = load("a.jsonl", (f"{lines[0]}\n" * 9000 + lines[1]).encode(encoding))
    assert get_texts(conversations[-1:]) == [[text]]


def test_legacy_encoding_is_detected_and_logged(load, caplog):
    content = "conversation,author,text\n1,Иван,Is it fixed?\n".encode("cp1251")
    assert load("a.csv", content)[0][0].messages[0].author == "Иван"
    assert "a.csv as Windows-1251" in caplog.text


def test_encoding_overrides_detection(load, caplog):
    assert get_texts(load("a.txt", "Dvořák".encode("cp1250"), encoding="cp1250")[0]) == [["Dvořák"]]
    assert not caplog.text
    assert "cannot be decoded as utf-16" in load("a.jsonl", LINE, encoding="utf-16")[1][0]


@pytest.mark.parametrize("encoding", ["utf-9", "hex", "idna", ""])
def test_unknown_encoding_raises_immediately(encoding):
    with pytest.raises(SpeechActError, match="unknown encoding"):
        read(encoding=encoding)


def test_summary_has_one_line_for_counts_and_one_for_incomplete_input(save, monkeypatch, caplog):
    def read_files(files):
        files[0].copy_silenced().count_skipped("bot")
        files[0].count_skipped("draft", 2)
        files[0].add_export_hint("Export the next page.")
        yield Conversation([Message("Sale!", extra={"bulk": True})], extra={"incomplete": True})

    monkeypatch.setattr(jsonl, "read_files", read_files)
    assert len(list(read(save("a.jsonl", LINE), save("b.jsonl", LINE)))) == 2
    counts, incomplete = caplog.messages
    assert counts == "Messages left out (draft: 4). Bulk mail, which makes no items: 2."
    assert "export: 2." in incomplete and incomplete.count("Export the next page.") == 1
