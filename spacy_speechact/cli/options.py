"""The arguments that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..io.output_files import find_overwritten_input
from ..readers import FORMATS


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"
    parquet = "parquet"


_READING_PANEL = "Reading"

Inputs = Annotated[
    list[str], typer.Argument(metavar="INPUT...", help="Files or directories; - is standard input.")
]
Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME_OR_PATH",
        help="An installed or saved pipeline.",
        show_default="the bundled model",
    ),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="The file to write.", show_default="standard output"),
]
OutputFormat = Annotated[
    Format | None,
    typer.Option("--format", case_sensitive=False, show_default="by -o's suffix, else table"),
]
Jobs = Annotated[int, typer.Option("--jobs", "-j", min=1, max=256, help="Processes to use.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace the acts in the input with predictions.")
]
From = Annotated[
    str | None,
    typer.Option(
        "--from",
        metavar="FORMAT",
        help=f"The input's format: {', '.join(FORMATS)}.",
        show_default="by its content",
        rich_help_panel=_READING_PANEL,
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=NAME",
        help="The CSV column that holds text, author, id, conversation, reply_to, time or title.",
        rich_help_panel=_READING_PANEL,
    ),
]
DayFirst = Annotated[
    bool | None,
    typer.Option(
        "--day-first/--month-first",
        help="How to read a date such as 01/02/2024.",
        show_default=False,
        rich_help_panel=_READING_PANEL,
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding",
        metavar="NAME",
        help="The text encoding of the input, such as cp1251 or shift_jis.",
        show_default="detected",
        rich_help_panel=_READING_PANEL,
    ),
]


def check_output(output: Path | None, inputs: list[str]) -> None:
    if output and (source := find_overwritten_input(output, inputs)):
        raise typer.BadParameter(f"it would overwrite the input {source}", param_hint="-o")


def choose_format(format: str | None, output: Path | None, default: str = "table") -> str:
    suffix = output.suffix.lower().removeprefix(".") if output else ""
    if not format and suffix not in (*Format.__members__, "txt", ""):
        raise typer.BadParameter(
            f"unsupported suffix .{suffix}: use .csv, .jsonl, .parquet or .txt, or set --format",
            param_hint="-o",
        )
    format = format or (suffix if suffix in Format.__members__ else default)
    if format in ("parquet", "convokit") and output is None:
        raise typer.BadParameter(f"{format} needs -o", param_hint="--format")
    return format
