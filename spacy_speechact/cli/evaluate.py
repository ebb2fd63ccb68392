"""`speechact evaluate`: a model's scores on labelled conversations."""

import json
from enum import StrEnum
from typing import Annotated

import typer

from ..errors import InputError
from ..io.output_files import open_output
from ..writers.scores import format_scores
from . import options
from .context import CommandContext
lazy from ..evaluation.pipeline_scores import evaluate_pipeline
lazy from ..inference.loading import load_pipeline


class ScoreFormat(StrEnum):
    table = "table"
    json = "json"


def evaluate(
    gold: Annotated[
        list[str], typer.Argument(metavar="GOLD...", help="Conversations with labelled sentences.")
    ],
    model: options.Model = None,
    format: Annotated[ScoreFormat, typer.Option(case_sensitive=False)] = ScoreFormat.table,
    output: options.Output = None,
    input_format: options.From = None,
    columns: options.Columns = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
) -> None:
    """Score a model against gold labels, with their boundaries and from raw text."""
    options.check_output(output, gold)
    with CommandContext(gold, input_format, columns, day_first, encoding) as context:
        scores = evaluate_pipeline(load_pipeline(model), context.read_conversations())
        if not scores["sentences"]:
            raise InputError('no sentence has an "act" to score against', ", ".join(gold))
        as_json = format == ScoreFormat.json
        with open_output(output) as file:
            print(json.dumps(scores, indent=2) if as_json else format_scores(scores), file=file)
