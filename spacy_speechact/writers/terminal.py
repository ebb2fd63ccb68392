"""Records as a table to read in a terminal, under a heading for each conversation."""

import os
import shutil
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import typer

from ..data.records import Record
from ..io.escaping import collapse_whitespace
from ..io.output_files import open_output

_ACT_COLOURS = {
    "Question": "yellow",
    "Suggestion": "green",
    "Response": "cyan",
    "Polite": "magenta",
}
_MIN_TEXT_WIDTH = 30


def write_table(records: Iterable[Record], widths: dict[str, int], path: Path | None) -> None:
    """Show the columns in `widths`, then each record's text. Only a terminal gets colour."""
    with open_output(path) as file:
        colour = file.isatty() and not os.environ.get("NO_COLOR")
        indent = sum(widths.values()) + 2 * len(widths)
        text_width = max(shutil.get_terminal_size().columns - indent, _MIN_TEXT_WIDTH)

        def write_line(line: str, **style: Any) -> None:
            file.write((typer.style(line, **style) if colour and style else line) + "\n")

        heading: tuple[Any, Any] | None = None
        for index, record in enumerate(records):
            if not index:
                write_line(
                    _format_cells({name: name.replace("_", " ") for name in widths}, widths)
                    + "text"
                )
            if heading != (heading := (record["conversation"], record["title"])):
                name = heading[1] or heading[0]
                if name is not None:
                    write_line("\n" + collapse_whitespace(str(name)), bold=True)
            text = collapse_whitespace(record["text"])
            if file.isatty():
                text = ("\n" + " " * indent).join(textwrap.wrap(text, text_width))
            act = record.get("act", "")
            write_line(
                _format_cells(record, widths) + text,
                fg=_ACT_COLOURS.get(act),
                dim=act is None or None,
            )


def _format_cells(record: Record, widths: dict[str, int]) -> str:
    cells = []
    for name, width in widths.items():
        text = collapse_whitespace(_format_value(record[name]))
        cells.append((text if len(text) <= width else text[: width - 1] + "…").ljust(width + 2))
    return "".join(cells)


def _format_value(value: Any) -> str:
    match value:
        case None | []:
            return "-"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.2f}"
        case [*items]:
            return ", ".join(map(str, items))
    return str(value)
