"""The correction sheet, as a format of `read`."""

import csv
import gzip
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from spacy_speechact import read
from spacy_speechact.tagset import Label
from spacy_speechact.writers.corrections import select_least_confident

VERSION_1 = Path(__file__).parents[2] / "fixtures" / "tables" / "corrections-version-1.csv"
HEADER = "act,fine_act,checked,predicted,text,before,previous_message\n"


def get_labels(conversations):
    return [conversation.messages[-1].sentences[0].label for conversation in conversations]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("Suggestion,request,,request", None),
        ("Suggestion,request,FALSE,request", None),
        ("suggestion,,,request", None),
        (",,x,request", None),
        ("Suggestion,request,x,request", Label("Suggestion", "request")),
        ("Suggestion,request,TRUE,request", Label("Suggestion", "request")),
        ("Suggestion,commitment,,request", Label("Suggestion", "commitment")),
        ("Suggestion,Apology,,request", Label("Polite", "apology")),
        ("question,request,,request", Label("Question")),
        ("thanks,request,,request", Label("Polite", "thanks")),
        ("none,request,,request", Label(None, "none")),
        ("Complaint,request,,request", Label("Complaint")),
        ("none,none,,none", None),
        ("Question,none,,none", Label("Question")),
        ("Complaint,agree,,Complaint", Label("Response", "agree")),
    ],
)
def test_row_is_labelled_only_if_changed_or_checked(load, cells, expected):
    conversations, errors = load("a.csv", f"{HEADER}{cells},Go.,,\nPolite,thanks,,thanks,Ta.,,\n")
    assert (get_labels(conversations), errors) == ([expected, None], [])


def test_custom_tag_set_keeps_its_spelling(load):
    rows = ["STATEMENT,,x,STATEMENT", "STATEMENT,,,STATEMENT", "REQUEST,,,STATEMENT"]
    conversations, _ = load("a.csv", HEADER + "".join(f"{row},Go.,,\n" for row in rows))
    assert get_labels(conversations) == [Label("STATEMENT"), None, Label("REQUEST")]


def test_row_keeps_its_context(load):
    (conversation,), _ = load("a.csv", f"{HEADER}Response,agree,x,agree,'+1,Hm.,Tea?\n")
    assert [message.text for message in conversation.messages] == ["Tea?", "Hm. +1"]
    assert conversation.messages[1].sentences[0].start == 4


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.xlsx", "-"])
def test_version_1_sheet_labels_only_changed_rows(save, monkeypatch, name):
    assert get_labels(read(VERSION_1)) == [None] * 30
    rows = list(csv.reader(io.StringIO(VERSION_1.read_text("utf-8-sig"))))
    rows[2][0] = "Complaint"
    csv.writer(text := io.StringIO()).writerows(rows)
    content = text.getvalue().encode()
    if name == "a.xlsx":
        workbook, buffer = Workbook(), io.BytesIO()
        for row in rows:
            workbook.active.append(row)
        workbook.save(buffer)
        content = buffer.getvalue()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    path = name if name == "-" else save(name, gzip.compress(content) if "gz" in name else content)
    assert get_labels(read(path)) == [None, Label("Complaint"), *[None] * 28]


@given(st.lists(st.tuples(st.sampled_from("aAbcdefgh"), st.floats(0, 1))), st.integers(1, 4))
def test_select_least_confident_matches_sorting(pairs, count):
    lowest = {}
    for text, confidence in pairs:
        lowest[text.lower()] = min(confidence, lowest.get(text.lower(), 1))
    records = ({"text": text, "confidence": confidence} for text, confidence in pairs)
    actual = [record["confidence"] for record in select_least_confident(records, count)]
    assert actual == sorted(lowest.values())[:count]
