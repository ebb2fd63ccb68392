"""`speechact report`: one HTML file that works offline."""

from pathlib import Path
from typing import Annotated

import typer

from ..analysis.report import build_page_data, get_default_title, write_page
from . import options
from .context import CommandContext
from .messages import print_message


def report(
    inputs: options.Inputs,
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")],
    title: Annotated[
        str | None, typer.Option(help="The page's heading.", show_default="the inputs' names")
    ] = None,
    model: options.Model = None,
    jobs: options.Jobs = 1,
    overwrite: options.Overwrite = False,
    input_format: options.From = None,
    columns: options.Columns = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
) -> None:
    """Write a page of who is waiting, what is due, charts and the conversations."""
    options.check_output(output, inputs)

    with CommandContext(inputs, input_format, columns, day_first, encoding) as context:
        conversations = context.label_conversations(
            build_page_data, model=model, jobs=jobs, overwrite=overwrite
        )
        write_page(conversations, output, title or get_default_title(inputs))
    print_message(f"wrote {output}")
