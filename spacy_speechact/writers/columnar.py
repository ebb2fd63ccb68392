"""Records as CSV and Parquet, which need their columns before the first row."""

import csv
from collections.abc import Iterable, Iterator
from itertools import batched, chain, islice
from pathlib import Path
from typing import Any

lazy import pyarrow as pa
lazy from pyarrow.parquet import ParquetWriter

from ..data.records import Record
from ..io.escaping import escape_formula
from ..io.output_files import create_file_atomically, encode_json, open_output

# Fields that first appear after `_SAMPLED_ROWS` rows are written to this column as JSON.
_LATE_FIELDS = "other_fields"
_SAMPLED_ROWS = 1000
_MAX_EXTRA_COLUMNS = 200
_PARQUET_GROUP_ROWS = 50_000


def write_csv(records: Iterable[Record], columns: dict[str, type], path: Path | None) -> None:
    columns, rows = _convert_to_rows(records, columns)
    # Without the byte-order mark, Excel reads UTF-8 as a local code page.
    with open_output(path, encoding="utf-8-sig") as file:
        # Quoting all text keeps a cell whole where a spreadsheet splits on semicolons.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for row in chain([list(columns)], rows):
            writer.writerow([_format_csv_cell(cell) for cell in row])


def write_parquet(records: Iterable[Record], columns: dict[str, type], path: Path) -> None:
    columns, rows = _convert_to_rows(records, columns)
    with (
        create_file_atomically(path) as temporary,
        ParquetWriter(temporary, build_arrow_schema(columns)) as writer,
    ):
        for group in batched(rows, _PARQUET_GROUP_ROWS, strict=False):
            writer.write_batch(build_arrow_batch(group, columns))


def build_arrow_schema(columns: dict[str, type]) -> Any:
    types: dict[Any, Any] = {
        str: pa.string(),
        int: pa.int64(),
        float: pa.float64(),
        bool: pa.bool_(),
    }
    types[list[str]] = pa.list_(pa.string())
    return pa.schema([(name, types[column_type]) for name, column_type in columns.items()])


def build_arrow_batch(rows: Iterable[list[Any]], columns: dict[str, type]) -> Any:
    return pa.record_batch(
        list(map(list, zip(*rows, strict=True))), schema=build_arrow_schema(columns)
    )


def _convert_to_rows(
    records: Iterable[Record], columns: dict[str, type]
) -> tuple[dict[str, type], Iterator[list[Any]]]:
    """Return `columns` plus the extra fields of the first records, and the rows."""
    records = iter(records)
    sample = list(islice(records, _SAMPLED_ROWS))
    extra_columns = {key: str for record in sample for key in record if key not in columns}
    extra_columns.pop(_LATE_FIELDS, None)
    all_columns = columns | dict(islice(extra_columns.items(), _MAX_EXTRA_COLUMNS))

    def generate_rows() -> Iterator[list[Any]]:
        for record in chain(sample, records):
            late_fields = {key: record[key] for key in record.keys() - all_columns.keys()}
            yield [
                *convert_row(record, all_columns),
                _format_cell(dict(sorted(late_fields.items())) or None),
            ]

    return all_columns | {_LATE_FIELDS: str}, generate_rows()


def convert_row(record: Record, columns: dict[str, type]) -> list[Any]:
    """Return the record's value for each column. A missing value is None in any column."""
    return [
        _format_cell(record.get(name)) if column_type is str else _convert_value(record.get(name))
        for name, column_type in columns.items()
    ]


def _convert_value(value: Any) -> Any:
    return list(map(_format_cell, value)) if isinstance(value, list | tuple) else value


def _format_csv_cell(value: Any) -> Any:
    if isinstance(value, list):
        value = encode_json(value) if value else None
    return escape_formula(value) if isinstance(value, str) else value


def _format_cell(value: Any) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else encode_json(value)
    # A lone surrogate has no UTF-8 encoding.
    return text if text.isascii() else text.encode(errors="replace").decode()
