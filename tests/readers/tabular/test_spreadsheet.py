"""Workbooks, which must read as the same table saved as CSV."""

import csv
import gzip
import io
import zipfile
from datetime import date, datetime, time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from odf import opendocument, table, text
from openpyxl import Workbook

from spacy_speechact.readers.tabular import spreadsheet

ROWS = [
    ["Export"],
    [],
    ["thread", "id", "author", "text"],
    ["t", "1", "Ann", 'Tea, or\n"coffee"?'],
    ["t", "2", "Bo", "Thé; merci."],
]


def make_xlsx(*sheets, hidden=()):
    workbook, buffer = Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for index, rows in enumerate(sheets):
        sheet = workbook.create_sheet(f"S{index}")
        sheet.sheet_state = "hidden" if index in hidden else "visible"
        for row in rows:
            sheet.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


def make_ods(rows):
    document, sheet, buffer = (
        opendocument.OpenDocumentSpreadsheet(),
        table.Table(name="S"),
        io.BytesIO(),
    )
    for row in rows:
        sheet.addElement(row_element := table.TableRow())
        for value in row:
            row_element.addElement(cell := table.TableCell(valuetype="string"))
            for line in value.split("\n"):
                cell.addElement(text.P(text=line))
    document.spreadsheet.addElement(sheet)
    document.save(buffer)
    return buffer.getvalue()


def make_csv(rows):
    csv.writer(buffer := io.StringIO()).writerows(rows)
    return buffer.getvalue()


def make_zip(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "make_content"),
    [
        ("a.xlsx", make_xlsx),
        ("a.ods", make_ods),
        ("misnamed.csv", make_xlsx),
        ("a.xlsx.gz", lambda rows: gzip.compress(make_xlsx(rows))),
        ("a.zip", lambda rows: make_zip("a.ods", make_ods(rows))),
    ],
)
def test_workbook_reads_as_csv(load, name, make_content):
    (expected,), _ = load("a.csv", make_csv(ROWS))
    assert expected.messages[0].text == 'Tea, or\n"coffee"?'
    assert load(name, make_content(ROWS)) == ([expected], [])


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('aé1 ,;"\t\n|<&😀', max_size=12), min_size=1, max_size=5))
def test_any_text_reads_the_same_from_xlsx_and_csv(load, texts):
    rows = [["thread", "author", "text"], *(["t", "Ann", cell] for cell in texts)]
    (conversation,), errors = load("a.xlsx", make_xlsx(rows))
    assert [message.text for message in conversation.messages] == [t.strip() for t in texts]
    assert load("a.csv", make_csv(rows)) == ([conversation], errors)


def test_numbers_and_dates_are_formatted(load):
    rows = [
        ["thread", "id", "date", "time", "text"],
        [7, 1.0, date(2024, 2, 1), time(9, 30), "A"],
        [7, 2, datetime(2024, 2, 3, 10, 5), None, "B"],
    ]
    (conversation,), _ = load("a.xlsx", make_xlsx(rows))
    assert conversation.id == "7"
    actual = [(message.id, message.time) for message in conversation.messages]
    assert actual == [("1", "2024-02-01T09:30:00"), ("2", "2024-02-03T10:05:00")]


def test_every_visible_worksheet_with_text_is_read(load, caplog):
    sheets = [[["Totals"], [3]], *([["thread", "text"], [name, name]] for name in "ABC"), []]
    conversations, errors = load("a.xlsx", make_xlsx(*sheets, hidden=[2]))
    assert ([conversation.id for conversation in conversations], errors) == (["A", "C"], [])
    assert "sheet 'S0' has no text column" in caplog.text


def test_error_names_worksheet_and_row(load):
    rows = [[], ["text", "act", "fine_act"], ["A\nB", "Polite"], ["Why?", "Question", "agree"]]
    conversations, (error,) = load("a.xlsx", make_xlsx([], rows))
    assert len(conversations) == 2
    assert "a.xlsx, sheet 'S1', line 4" in error


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (make_xlsx([["Who", "What"], ["Ann", "Hi"]]), "no column for text"),
        (make_zip("[Content_Types].xml", "<Types/>"), "a.xlsx"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged or needs a password"),
    ],
    ids=["no text column", "no workbook", "encrypted"],
)
def test_unusable_workbook_gives_one_error(load, content, reason):
    conversations, (error,) = load("a.xlsx", content)
    assert not conversations and reason in error


def test_workbook_over_the_size_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(spreadsheet, "MAX_WORKBOOK_BYTES", 2**20)
    conversations, (error,) = load(
        "a.xlsx", make_xlsx([["text"], *([str(n) * 15_000] for n in range(10, 60))])
    )
    assert not conversations and "limited to 1 MB uncompressed" in error
