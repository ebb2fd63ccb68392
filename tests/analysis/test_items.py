import csv
import json
from datetime import date

import pytest
import spacy
from pyarrow import parquet
from spacy.tokens import Doc
from spacy.training import Example

from spacy_speechact import (
    Conversation,
    ModelError,
    SpeechActError,
    find_actions,
    find_questions,
    make_doc,
)
from spacy_speechact.analysis.waiting import find_waiting
from spacy_speechact.doc import make_gold_doc
from spacy_speechact.inference.loading import has_linker, load_pipeline
from spacy_speechact.io.output_files import write_jsonl


@pytest.fixture
def marked_conversation(build_marked):
    return build_marked(
        ("Ann Lee", ("question", "How do I export a table?", {"open_probability": 0.1})),
        (
            "bo",
            ("suggestion", "Use the export button.", {"answers": (0, 0)}),
            ("request", "Please send me the table.", {"assignee": "Ann Lee"}),
        ),
        (
            "Ann Lee",
            ("commitment", "I'll send it tonight.", {"answers": (1, 1), "due_text": "tonight"}),
            ("question", "Is there a size limit?", {"open_probability": 0.63}),
            ("rhetorical", "Who would have thought?"),
            {"time": "2026-03-04T23:00:00-08:00"},
        ),
    )


@pytest.fixture
def run_command(speechact, marked_conversation, tmp_path):
    write_jsonl([marked_conversation], tmp_path / "in.jsonl")
    return lambda command, *options: speechact(command, tmp_path / "in.jsonl", *options)


def test_find_questions_returns_the_first_answer(linking_nlp, marked_conversation):
    answered, unanswered = find_questions([marked_conversation], linking_nlp)
    assert (answered["status"], answered["open"], answered["answers"]) == ("answered", False, 1)
    assert (answered["answer_author"], answered["answer_message"]) == ("bo", "m1")
    assert (unanswered["text"], unanswered["open"]) == ("Is there a size limit?", True)
    assert find_questions(marked_conversation, linking_nlp, only_open=True) == [unanswered]


def test_find_actions_lists_an_accepted_request_as_open(linking_nlp, marked_conversation):
    (request,) = find_actions(marked_conversation, linking_nlp, only_open=True, assignee="ann")
    assert (request["author"], request["due"]) == ("bo", "2026-03-04")
    assert request["answer_text"] == "I'll send it tonight."


@pytest.mark.parametrize(
    ("filters", "expected_count"),
    [
        ({"author": "ANN"}, 2),
        ({"author": "an"}, 0),
        ({"assignee": "bo"}, 0),
        ({"since": "2026-03-04"}, 1),
        ({"since": date(2026, 3, 5)}, 0),
        ({"since": "2026-03-05T00:00Z"}, 1),
        ({"min_probability": 0.5}, 1),
    ],
)
def test_filters_agree_in_python_and_the_command(
    linking_nlp, marked_conversation, run_command, filters, expected_count
):
    records = find_questions(marked_conversation, linking_nlp, **filters)
    options = [f"--{name.replace('_', '-')}={value}" for name, value in filters.items()]
    lines = run_command("questions", "--format", "jsonl", *options).stdout.splitlines()
    assert len(records) == expected_count
    assert [json.loads(line)["text"] for line in lines] == [record["text"] for record in records]


@pytest.mark.parametrize(
    ("name", "value"), [("since", "soon"), ("since", "01/02/2026"), ("min_probability", 60)]
)
def test_invalid_filter_is_a_usage_error(marked_conversation, run_command, name, value):
    with pytest.raises(SpeechActError, match=f"{name} must be .*{value}"):
        find_questions(marked_conversation, **{name: value})
    assert run_command("questions", f"--{name.replace('_', '-')}", value).exit_code == 2


def test_find_questions_accepts_every_source_type(linking_nlp, export_conversation, tmp_path):
    write_jsonl([export_conversation], tmp_path / "in.jsonl")
    expected = find_questions(export_conversation, linking_nlp)
    linked, unlinked = (
        linking_nlp(make_doc(linking_nlp, export_conversation, keep_acts=True)),
        make_gold_doc(linking_nlp, export_conversation),
    )
    for source in (tmp_path / "in.jsonl", export_conversation.to_dict(), linked, unlinked):
        assert find_questions(source) == expected
    assert find_questions(iter([linked, export_conversation, unlinked])) == expected * 3


def test_find_questions_rejects_a_pipeline_without_the_linker(export_conversation):
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act")
    with pytest.raises(ModelError, match="answer_linker"):
        find_questions(export_conversation, nlp)


def test_table_shows_status_probability_and_answer(run_command):
    table, open_table = run_command("questions").stdout, run_command("questions", "--open").stdout
    assert "answered" in table and "→ bo: Use the export button" in table
    assert "0.63" in open_table and "export" not in open_table
    assert "[for Ann Lee; due 2026-03-04]" in run_command("actions").stdout


def test_output_formats_have_the_same_rows(run_command, tmp_path):
    for suffix in ("jsonl", "csv", "parquet"):
        assert run_command("actions", "-o", tmp_path / f"out.{suffix}").exit_code == 0
    tables = [
        list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())),
        list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())),
        parquet.read_table(tmp_path / "out.parquet").to_pylist(),
    ]
    for rows in tables:
        assert [row["fine_act"] for row in rows] == ["request"]
        assert (rows[0]["answer_author"], rows[0]["due"]) == ("Ann Lee", "2026-03-04")


def test_waiting_command_writes_the_records_of_find_waiting(
    linking_nlp, marked_conversation, run_command
):
    lines = run_command("waiting", "--format", "jsonl").stdout.splitlines()
    assert list(map(json.loads, lines)) == find_waiting(marked_conversation, linking_nlp)
    assert "Please send me the table. [waiting on Ann Lee]" in run_command("waiting").stdout
    assert "nobody" in run_command("waiting", "--author", "cy").stderr


def test_label_writes_links(run_command):
    result = json.loads(run_command("label", "--format", "jsonl").stdout)
    assert result["messages"][1]["sentences"][0]["answers"] == [{"message": "m0", "sentence": 0}]


@pytest.mark.parametrize(
    ("acts", "links"), [(["Complaint", "Praise"], False), (["Question", "Other"], True)]
)
def test_custom_tag_set_needs_a_question_or_action_label(run_command, tmp_path, acts, links):
    nlp = spacy.blank("en")
    nlp.add_pipe("speech_act")
    messages = [
        {"text": "Well.", "sentences": [{"start": 0, "end": 5, "act": act}]} for act in acts
    ]
    gold = make_gold_doc(nlp, Conversation.from_dict({"messages": messages}))
    nlp.initialize(lambda: [Example(gold.copy(), gold)])
    nlp.to_disk(tmp_path / "model")
    assert has_linker(load_pipeline(tmp_path / "model")) == links
    result = run_command("actions", "--model", tmp_path / "model")
    assert result.exit_code == 1
    assert "'request' or 'commitment'" in result.stderr and acts[0] in result.stderr


def test_find_questions_reads_a_list_of_paths(linking_nlp, export_conversation, tmp_path):
    write_jsonl([export_conversation], tmp_path / "in.jsonl")
    paths = [tmp_path / "in.jsonl", str(tmp_path / "in.jsonl")]
    assert (
        len(find_questions(paths, linking_nlp))
        == 2 * len(find_questions(export_conversation, linking_nlp))
        == 4
    )


def test_removed_link_is_not_predicted_again(linking_nlp, export_conversation):
    record = export_conversation.to_dict()
    record["messages"][1]["sentences"][0]["answers"] = []
    assert Conversation.from_dict(record).to_dict() == record
    assert [record["open"] for record in find_questions(record, linking_nlp)] == [True, True]


def test_joined_docs_are_one_message(linking_nlp):
    doc = Doc.from_docs([linking_nlp("Why is it late?"), linking_nlp("Thanks!")])
    assert doc.spans["speech_acts"][0]._.message.text == doc.text
    assert [record["text"] for record in find_questions(linking_nlp(doc), linking_nlp)] == [
        "Why is it late?"
    ]


def test_unsupported_output_suffix_is_a_usage_error(run_command, tmp_path):
    assert run_command("questions", "-o", tmp_path / "out.xlsx").exit_code == 2
    assert not (tmp_path / "out.xlsx").exists()
