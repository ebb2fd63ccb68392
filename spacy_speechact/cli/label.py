"""`speechact label`: the act of every sentence."""

from copy import copy
from enum import StrEnum
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ..data.records import SENTENCE_COLUMNS, sentence_records
from ..io.output_files import format_conversation_line, open_output
from ..writers.corrections import (
    CORRECTION_COLUMNS,
    make_correction_records,
    select_least_confident,
)
from ..writers.formats import write_records
from . import options
from .context import CommandContext
lazy from ..readers.convokit import write_convokit

LabelFormat = StrEnum("LabelFormat", [*options.Format.__members__, "convokit"])  # type: ignore[misc]

_TABLE_WIDTHS = {"author": 14, "act": 10, "fine_act": 12, "confidence": 10}


def label(
    inputs: options.Inputs,
    model: options.Model = None,
    format: Annotated[
        LabelFormat | None,
        typer.Option(case_sensitive=False, show_default="by -o's suffix, else table"),
    ] = None,
    output: options.Output = None,
    jobs: options.Jobs = 1,
    overwrite: options.Overwrite = False,
    least_sure: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Write the N sentences most worth correcting, as CSV for adapt.",
        ),
    ] = None,
    input_format: options.From = None,
    columns: options.Columns = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
) -> None:
    """Label every sentence with its speech act."""
    options.check_output(output, inputs)
    output_format = options.choose_format(format, output, default="csv" if least_sure else "table")
    if least_sure and output_format not in ("csv", "table"):
        raise typer.BadParameter("it writes CSV, for adapt to read", param_hint="--least-sure")
    if output_format == "convokit" and (len(inputs) > 1 or not Path(inputs[0]).is_dir()):
        raise typer.BadParameter(
            "convokit needs one ConvoKit directory as input", param_hint="--format"
        )
    with CommandContext(inputs, input_format, columns, day_first, encoding) as context:
        label_inputs = partial(
            context.label_conversations,
            model=model,
            jobs=jobs,
            overwrite=overwrite,
            to_stdout=output is None,
        )
        if least_sure:
            records = chain.from_iterable(label_inputs(make_correction_records))
            write_records(
                select_least_confident(records, least_sure),
                output_format,
                output,
                columns=CORRECTION_COLUMNS,
                table_widths=_TABLE_WIDTHS,
            )
        elif output_format == "jsonl":
            with open_output(output) as file:
                file.writelines(label_inputs(format_conversation_line))
        elif output_format == "convokit" and output:
            write_convokit(Path(inputs[0]), label_inputs(copy), output)
        else:
            records = chain.from_iterable(label_inputs(sentence_records))
            write_records(
                records, output_format, output, columns=SENTENCE_COLUMNS, table_widths=_TABLE_WIDTHS
            )
