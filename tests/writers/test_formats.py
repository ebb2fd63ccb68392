import csv

import pyarrow.parquet
import pytest

from spacy_speechact.writers.formats import write_records

COLUMNS = {"text": str, "open": bool, "probability": float, "labels": list[str]}
RECORDS = [
    {"text": "A", "open": True, "probability": 0.25, "labels": ["bug", "=1+1"]},
    {"text": "B", "open": False, "probability": 1, "labels": []},
    {"text": "C", "open": None, "probability": None, "labels": None},
]


@pytest.fixture
def write_file(tmp_path):
    def write(format):
        columns = {"conversation": str, "title": str} | COLUMNS
        records = [{"conversation": None, "title": None} | record for record in RECORDS]
        widths = {"open": 4, "probability": 11, "labels": 9}
        write_records(records, format, tmp_path / "out", columns=columns, table_widths=widths)
        return tmp_path / "out"

    return write


def test_parquet_preserves_types_and_nulls(write_file):
    table = pyarrow.parquet.read_table(write_file("parquet"), columns=list(COLUMNS))
    assert table.to_pylist() == RECORDS


def test_csv_writes_lists_as_json_and_nulls_as_empty_cells(write_file):
    with write_file("csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [[row[name] for name in COLUMNS] for row in csv.DictReader(file)]
    assert rows == [
        ["A", "True", "0.25", '["bug", "=1+1"]'],
        ["B", "False", "1", ""],
        ["C", "", "", ""],
    ]


def test_table_formats_booleans_floats_and_lists(write_file):
    assert write_file("table").read_text().splitlines()[1:] == [
        "yes   0.25         bug, =1+1  A",
        "no    1            -          B",
        "-     -            -          C",
    ]
