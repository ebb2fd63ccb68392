"""Dispatches records to the writer of an output format."""

from collections.abc import Iterable
from pathlib import Path

from ..data.records import Record
from ..io.output_files import format_json_line, open_output
from .columnar import write_csv, write_parquet
from .terminal import write_table


def write_records(
    records: Iterable[Record],
    format: str,
    path: Path | None,
    *,
    columns: dict[str, type],
    table_widths: dict[str, int],
) -> None:
    """Write to `path`, or to standard output if it is None. Parquet needs a `path`."""
    if format == "table":
        write_table(records, table_widths, path)
    elif format == "csv":
        write_csv(records, columns, path)
    elif format == "parquet" and path:
        write_parquet(records, columns, path)
    else:
        with open_output(path) as file:
            file.writelines(map(format_json_line, records))
