"""`speechact waiting`, `speechact questions` and `speechact actions`."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Annotated

import typer

from ..analysis.filters import ItemFilter, parse_since
from ..analysis.items import ACTIONS, ITEM_COLUMNS, build_item_records
from ..analysis.waiting import WAITING_COLUMNS, build_waiting_records, sort_waiting_records
from ..data.links import ANSWERABLE_ACTS, QUESTION, REQUEST
from ..data.records import Record
from ..data.timestamps import format_iso_time
from ..errors import SpeechActError
from ..writers.formats import write_records
from . import options
from .context import CommandContext
from .messages import print_message

_PROBABILITY_HEADER = "p(open)"
_WAITING_WIDTHS = {"author": 16, "since": 10, _PROBABILITY_HEADER: 7}
_ITEM_WIDTHS = {"author": 14, "time": 10, "status": 8, _PROBABILITY_HEADER: 7}
_MAX_ANSWER_CHARACTERS = 120
_MAX_WAITING_CHARACTERS = 300
_REASON_NOTES = {"failed_answer": "the answer did not work", "no_reply": "no reply"}

_filter_option = partial(typer.Option, rich_help_panel="Filters", show_default=False)
OnlyOpen = Annotated[bool, _filter_option("--open", help="Only items that somebody waits for.")]
Author = Annotated[
    str | None, _filter_option(metavar="NAME", help="Only this author's; a first name is enough.")
]
Assignee = Annotated[
    str | None, _filter_option(metavar="NAME", help="Only those on which this person is to act.")
]
Since = Annotated[
    str | None, _filter_option(metavar="DATE", help="Only those written on or after this date.")
]
MinProbability = Annotated[
    float | None,
    _filter_option(min=0, max=1, metavar="P", help="Only those at least this likely to be open."),
]


def waiting(
    inputs: options.Inputs,
    author: Author = None,
    assignee: Assignee = None,
    since: Since = None,
    min_probability: MinProbability = None,
    model: options.Model = None,
    format: options.OutputFormat = None,
    output: options.Output = None,
    jobs: options.Jobs = 1,
    overwrite: options.Overwrite = False,
    input_format: options.From = None,
    columns: options.Columns = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
) -> None:
    """List who is waiting, for what and on whom, longest wait first."""
    item_filter = _build_filter(author, assignee, since, min_probability, day_first)
    options.check_output(output, inputs)
    output_format = options.choose_format(format, output)
    with CommandContext(inputs, input_format, columns, day_first, encoding) as context:
        batches = context.label_conversations(
            partial(build_waiting_records, item_filter=item_filter),
            model=model,
            jobs=jobs,
            overwrite=overwrite,
            needs=ANSWERABLE_ACTS,
        )
        records = sort_waiting_records(chain.from_iterable(batches))
        rows = map(_format_waiting_row, records) if output_format == "table" else records
        write_records(
            rows, output_format, output, columns=WAITING_COLUMNS, table_widths=_WAITING_WIDTHS
        )
        if not records and output_format == "table":
            print_message("found nobody who is waiting")


def _make_item_command(name: str, kinds: Sequence[str], description: str) -> Callable[..., None]:
    def command(
        inputs: options.Inputs,
        only_open: OnlyOpen = False,
        author: Author = None,
        assignee: Assignee = None,
        since: Since = None,
        min_probability: MinProbability = None,
        model: options.Model = None,
        format: options.OutputFormat = None,
        output: options.Output = None,
        jobs: options.Jobs = 1,
        overwrite: options.Overwrite = False,
        input_format: options.From = None,
        columns: options.Columns = None,
        day_first: options.DayFirst = None,
        encoding: options.Encoding = None,
    ) -> None:
        item_filter = _build_filter(author, assignee, since, min_probability, day_first)
        options.check_output(output, inputs)
        output_format = options.choose_format(format, output)
        with CommandContext(inputs, input_format, columns, day_first, encoding) as context:
            batches = context.label_conversations(
                partial(
                    build_item_records, kinds=kinds, only_open=only_open, item_filter=item_filter
                ),
                model=model,
                jobs=jobs,
                overwrite=overwrite,
                to_stdout=output is None,
                needs=kinds,
            )
            records = chain.from_iterable(batches)
            rows = map(_format_item_row, records) if output_format == "table" else records
            write_records(
                rows, output_format, output, columns=ITEM_COLUMNS, table_widths=_ITEM_WIDTHS
            )

    command.__name__, command.__doc__ = name, description
    return command


questions = _make_item_command(
    "questions", [QUESTION], "List the questions, each with its status and first answer."
)
actions = _make_item_command(
    "actions", ACTIONS, "List the requests and commitments: who is to do what, and by when."
)


def _build_filter(
    author: str | None,
    assignee: str | None,
    since: str | None,
    min_probability: float | None,
    day_first: bool | None,
) -> ItemFilter:
    try:
        since_time = parse_since(since, day_first=day_first)
        return ItemFilter(author, assignee, since_time, min_probability)
    except SpeechActError as error:
        raise typer.BadParameter(str(error)) from None


def _format_waiting_row(record: Record) -> Record:
    notes = [
        _REASON_NOTES.get(record["reason"]),
        record["waiting_on"] and f"waiting on {record['waiting_on']}",
    ]
    return record | {
        "since": _format_date(record["waiting_since"]),
        _PROBABILITY_HEADER: record["open_probability"],
        "text": _truncate(record["item_text"], _MAX_WAITING_CHARACTERS) + _format_notes(notes),
    }


def _format_item_row(record: Record) -> Record:
    due = record["due"] or record["due_text"]
    has_assignee = record["fine_act"] == REQUEST and record["assignee"] is not None
    text = record["item_text"] + _format_notes(
        [f"for {record['assignee']}" if has_assignee else None, due and f"due {due}"]
    )
    if answer := record["answer_text"]:
        author = "" if record["answer_author"] is None else f"{record['answer_author']}: "
        text += f" → {author}{_truncate(answer, _MAX_ANSWER_CHARACTERS)}"
    return record | {
        "time": _format_date(record["time"]),
        _PROBABILITY_HEADER: record["open_probability"],
        "text": text,
    }


def _format_date(time: str | float | None) -> str | None:
    """Return the date of `time`, or `time` itself if it is a position in a recording."""
    if iso_time := format_iso_time(time):
        return iso_time[:10]
    return None if time is None else str(time).partition(".")[0]


def _format_notes(notes: Iterable[str | None]) -> str:
    text = "; ".join(filter(None, notes))
    return text and f" [{text}]"


def _truncate(text: str, max_characters: int) -> str:
    return text if len(text) <= max_characters else text[:max_characters].rstrip() + "…"
