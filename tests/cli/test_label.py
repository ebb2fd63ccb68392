import csv
import io
import json
import logging
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest
import spacy
import torch
from spacy.language import Language

from spacy_speechact import Conversation, Message
from spacy_speechact.inference.labelling import label_conversations
from spacy_speechact.inference.parallel import label_in_parallel
from spacy_speechact.io.output_files import write_jsonl


def write_lines(path, *records):
    lines = [record if isinstance(record, str) else json.dumps(record) for record in records]
    path.write_text("\n".join(lines) + "\n")
    return path


def make_conversation_record(text, **fields):
    return {"messages": [{"text": text, **fields}]}


@pytest.fixture
def input_path(tmp_path, sample_messages):
    return write_lines(
        tmp_path / "in.jsonl", {"id": "t1", "title": "Trains", "messages": sample_messages}
    )


def test_label_writes_uncoloured_table_to_pipe(speechact, input_path):
    result = speechact("label", input_path)
    assert result.exit_code == 0
    assert "Trains" in result.stdout
    row = next(line for line in result.stdout.splitlines() if "night train" in line)
    assert row.split()[:3] == ["ann", "Question", "question"]
    assert "\x1b" not in result.stdout


def test_label_formats_have_equal_sentences(speechact, input_path, tmp_path):
    for suffix in ("jsonl", "csv", "parquet"):
        assert speechact("label", input_path, "-o", tmp_path / f"out.{suffix}").exit_code == 0
    messages = json.loads((tmp_path / "out.jsonl").read_text())["messages"]
    expected = [
        (m["text"][s["start"] : s["end"]], s["act"]) for m in messages for s in m["sentences"]
    ]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(row["text"], row["act"]) for row in csv.DictReader(file)] == expected
    rows = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()
    assert [(row["text"], row["act"]) for row in rows] == expected


def test_label_is_idempotent(speechact, input_path):
    first = speechact("label", input_path, "--format", "jsonl").stdout
    assert speechact("label", "-", "--format", "jsonl", input=first).stdout == first


def test_label_keeps_provided_acts_unless_overwrite(speechact, tmp_path):
    sentences = [{"start": 0, "end": 12, "act": "Polite", "note": "mine"}]
    path = write_lines(
        tmp_path / "in.jsonl", make_conversation_record("Where is it?", sentences=sentences)
    )
    for options, act in (([], "Polite"), (["--overwrite"], "Question")):
        record = json.loads(speechact("label", path, "--format", "jsonl", *options).stdout)
        sentence = record["messages"][0]["sentences"][0]
        assert (sentence["act"], sentence["note"]) == (act, "mine")


def test_label_reports_malformed_line_and_continues(speechact, tmp_path):
    path = write_lines(
        tmp_path / "in.jsonl",
        make_conversation_record("A."),
        '{"messages": [{}]}',
        make_conversation_record("B."),
    )
    result = speechact("label", path, "-o", tmp_path / "out.jsonl")
    assert result.exit_code == 1
    assert f'{path}, line 2: message 1: "text" is required' in result.stderr
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 2


@pytest.mark.parametrize("arguments", [["missing.jsonl"], ["in.jsonl", "--model", "missing"]])
def test_label_failure_preserves_existing_output(
    speechact, input_path, tmp_path, monkeypatch, arguments
):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "out.jsonl", "old")
    result = speechact("label", *arguments, "-o", "out.jsonl")
    assert (result.exit_code, "missing" in result.stderr) == (1, True)
    assert (tmp_path / "out.jsonl").read_text() == "old\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


def test_label_rejects_input_as_output(speechact, input_path, tmp_path):
    before = input_path.read_bytes()
    (tmp_path / "link.jsonl").symlink_to(input_path)
    for source, output in (
        (input_path, input_path),
        (input_path, tmp_path / "link.jsonl"),
        (tmp_path, input_path),
    ):
        assert speechact("label", source, "-o", output).exit_code == 2
    assert input_path.read_bytes() == before


@pytest.mark.parametrize("options", [["--format", "parquet"], ["--from", "x"], ["--column", "x"]])
def test_label_usage_error_exits_with_2(speechact, input_path, options):
    assert speechact("label", input_path, *options).exit_code == 2


def test_csv_output_escapes_formulas(speechact, tmp_path):
    path = write_lines(
        tmp_path / "in.jsonl", make_conversation_record("=1+1", author="@a", **{"-key": " +2"})
    )
    text = speechact("label", path, "--format", "csv").stdout
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["text"], row["author"], row["'-key"]) == ("'=1+1", "'@a", "' +2")


@pytest.mark.parametrize("format", ["table", "csv", "jsonl"])
def test_label_output_has_no_control_characters(speechact, tmp_path, format):
    control_text = "a\x1b[2J\x9b1m\x07\u202e b"
    path = write_lines(
        tmp_path / "in.jsonl",
        make_conversation_record(control_text, author=control_text) | {"title": control_text},
    )
    text = speechact("label", path, "--format", format).stdout
    assert "[2J" in text
    assert not set(text) & set("\x1b\x9b\x07\u202e")
    if format == "jsonl":
        assert json.loads(text)["messages"][0]["text"] == control_text


def test_csv_output_keeps_late_fields(speechact, tmp_path):
    records = [make_conversation_record("Yes.")] * 1001 + [make_conversation_record("No.", votes=3)]
    text = speechact(
        "label", write_lines(tmp_path / "in.jsonl", *records), "--format", "csv"
    ).stdout
    assert list(csv.DictReader(io.StringIO(text)))[-1]["other_fields"] == '{"votes": 3}'


def test_label_output_is_independent_of_jobs(speechact, tmp_path, sample_messages):
    records = [{"id": n, "messages": sample_messages[n % 3 :]} for n in range(2100)]
    path = write_lines(tmp_path / "in.jsonl", *records)
    one, two = (speechact("label", path, "--format", "jsonl", "--jobs", n).stdout for n in (1, 2))
    assert len(one.splitlines()) == len(records)
    assert one == two


@Language.component("fails_on_boom")
def fail_on_boom(doc):
    if "boom" in doc.text:
        raise RuntimeError("boom")
    return doc


def test_label_conversations_isolates_failures():
    nlp = spacy.blank("en")
    nlp.add_pipe("fails_on_boom")
    nlp.add_pipe("speech_act")
    conversations = [Conversation([Message(text)], text) for text in ("Why?", "boom", "How?")]
    errors = []
    results = label_conversations(nlp, conversations, on_error=errors.append)
    assert [len(result.messages[0].sentences) for result in results] == [1, 0, 1]
    assert "conversation boom: could not be labelled" in str(errors[0])


def test_evaluate_ignores_provided_acts_when_predicting(speechact, tmp_path):
    sentences = [
        {"start": 0, "end": 12, "act": "Question"},
        {"start": 13, "end": 17, "act": "Polite"},
    ]
    path = write_lines(
        tmp_path / "gold.jsonl", make_conversation_record("Where is it? Why?", sentences=sentences)
    )
    scores = json.loads(speechact("evaluate", path, "--format", "json").stdout)
    assert scores["accuracy"] == scores["end_to_end"]["accuracy"] == 0.5
    assert scores["confusion"]["Polite"]["Question"] == 1
    assert "gold \\ predicted" in speechact("evaluate", path).stdout


def test_evaluate_requires_gold_acts(speechact, tmp_path):
    write_jsonl([Conversation([Message("Hello.")])], tmp_path / "plain.jsonl")
    result = speechact("evaluate", tmp_path / "plain.jsonl")
    assert (result.exit_code, 'no sentence has an "act"' in result.stderr) == (1, True)


def test_label_reads_given_encoding(speechact, tmp_path):
    (tmp_path / "in.txt").write_bytes("Is Łódź far?".encode("cp1250"))
    assert "Is Łódź far?" in speechact("label", tmp_path / "in.txt", "--encoding", "cp1250").stdout
    assert speechact("label", tmp_path / "in.txt", "--encoding", "none").exit_code == 2


def test_usage_error_has_no_control_characters(speechact, tmp_path):
    path = write_lines(tmp_path / "a\x1b]0;title\x07.jsonl", make_conversation_record("Hi."))
    result = speechact("label", path, "-o", path)
    assert result.exit_code == 2
    assert "\x1b]" not in result.stderr


def test_log_records_have_no_control_characters(caplog):
    logging.getLogger("spacy_speechact").warning("%s is empty.", "a\x1b[2J.txt")
    assert caplog.messages == ["a\ufffd[2J.txt is empty."]


def test_python_warnings_have_no_control_characters():
    script = """
import warnings
from spacy_speechact.cli.messages import configure_logging
configure_logging()
warnings.warn("a" + chr(27) + "[2J")
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert "a\ufffd[2J" in result.stderr


def test_one_job_leaves_torch_threads_unchanged(nlp):
    original = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        conversations = [Conversation([Message("Why?")])]
        list(label_in_parallel(nlp, conversations, str, jobs=1, overwrite=False, on_error=print))
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(original)


def test_evaluate_reads_spacy_file_like_jsonl(speechact, tmp_path):
    source = Path(__file__).parents[1] / "fixtures/corpora/threads/email-bc3"
    speechact("convert", "threads", source, tmp_path, "--spacy")
    results = [speechact("evaluate", tmp_path / f"train.{suffix}") for suffix in ("jsonl", "spacy")]
    assert "macro-F1" in results[0].stdout
    assert results[0].stdout == results[1].stdout


def test_label_warns_once_about_foreign_text(speechact, tmp_path, caplog):
    text = "Ich habe gestern die neue Version installiert und sie funktioniert leider nicht."
    speechact("label", write_lines(tmp_path / "in.jsonl", *[make_conversation_record(text)] * 1001))
    [warning] = caplog.messages
    assert "1,001" in warning
