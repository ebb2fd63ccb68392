"""`speechact adapt`: fit a model to the user's labelled conversations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from tqdm import tqdm

from ..data.conversation import Conversation
from ..errors import InputError
from ..io.output_files import create_directory_atomically
from ..tagset import normalise_act
from ..writers.scores import format_percent, format_table
from . import options
from .context import CommandContext
from .messages import print_message
lazy from ..inference.loading import load_pipeline
lazy from ..pipeline.base import get_tagger
lazy from ..training import adaptation
lazy from ..training.folds import MIN_SENTENCES
lazy from ..training.label_selection import count_reviews

_OVERALL_SCORES = {"macro-F1": "macro_f1", "accuracy": "accuracy", "fine macro-F1": "fine_macro_f1"}
_PIPELINE_FILES = {"config.cfg", "meta.json", "tokenizer", "vocab", "speech_act", "answer_linker"}
# Of --unlabelled and of --source. It bounds the memory that their Docs take.
_MAX_EXTRA_CHARACTERS = 1_500_000


def adapt(
    labelled: Annotated[
        list[str],
        typer.Argument(metavar="LABELLED...", help="Labelled conversations, or a corrected sheet."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The pipeline directory to write.")
    ],
    unlabelled: Annotated[
        list[str] | None, typer.Option(help="More of your conversations. May be repeated.")
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(help="A labelled corpus from another domain, to mix in. May be repeated."),
    ] = None,
    model: options.Model = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the folds and the training.")] = 0,
    input_format: options.From = None,
    columns: options.Columns = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
) -> None:
    """Fit the model to your own labelled conversations, in our tag set or in yours."""
    _check_paths(output, [*labelled, *(unlabelled or ()), *(source or ())])
    with CommandContext(labelled, input_format, columns, day_first, encoding) as context:
        conversations = list(context.read_conversations())
        _report_unchecked_rows(conversations)
        unlabelled_conversations = list(_read_limited(context, unlabelled or []))
        source_conversations = list(_read_limited(context, source or []))
        nlp = load_pipeline(model)
        with tqdm(unit=" steps", leave=False, disable=None) as bar:

            def show_progress(step: int, step_count: int) -> None:
                bar.total = step_count
                bar.update()

            result = adaptation.adapt_pipeline(
                nlp,
                conversations,
                unlabelled=unlabelled_conversations,
                source=source_conversations,
                seed=seed,
                on_step=show_progress,
            )
        typer.echo(_format_comparison(result.before, result.after))
        tagger = get_tagger(nlp)
        if result.is_improved:
            _save_pipeline(tagger, model, output)
            layers = "all layers" if result.is_fine_tuned else "the output layer"
            labels = ", ".join(str(label.fine_act or label.act) for label in tagger.tagset.labels)
            print_message(
                f"Trained {layers}, and saved a pipeline with the labels {labels}. "
                f"Use it with --model {output}"
            )
        elif (output / "config.cfg").exists():
            print_message(f"Adapting did worse, so {output} is left as it was. Label more.")
        else:
            _save_pipeline(tagger, model, output)
            start = model or "the bundled model"
            print_message(f"Adapting did worse, so {output} is a copy of {start}. Label more.")


def _report_unchecked_rows(conversations: list[Conversation]) -> None:
    reviews = count_reviews(conversations)
    if not reviews["unchecked"]:
        return
    print_message(
        f"Rows changed: {reviews['changed']:,}. Confirmed: {reviews['confirmed']:,}. "
        f"Neither, and so unused: {reviews['unchecked']:,}."
    )
    act_count = sum(conversation.count_labelled() for conversation in conversations)
    if act_count < MIN_SENTENCES:
        raise InputError(
            f"adapting needs {MIN_SENTENCES} sentences with an act; found {act_count}. To confirm "
            'a row that is right, put x in its column "checked", adding that column if necessary'
        )


def _read_limited(context: CommandContext, sources: list[str]) -> Iterator[Conversation]:
    """Yield the first messages of `sources`, up to `_MAX_EXTRA_CHARACTERS`."""
    remaining = _MAX_EXTRA_CHARACTERS
    for conversation in context.read_sources(sources):
        for index, message in enumerate(conversation.messages):
            # A Doc has a fixed cost too, however short its text.
            remaining -= len(message.text) + 200
            if remaining < 0:
                del conversation.messages[index:]
                yield conversation
                return
        yield conversation


def _save_pipeline(tagger: Any, model: str | None, output: Path) -> None:
    """Save `tagger` in a newly loaded pipeline, whose StringStore has none of the user's text."""
    nlp = load_pipeline(model)
    get_tagger(nlp).from_bytes(tagger.to_bytes(exclude=["vocab"]))
    if model is None:
        nlp.meta.update(name="speechact_adapted", version="0.1.0", license="CC BY-SA 4.0")
    with create_directory_atomically(output) as directory:
        nlp.to_disk(directory)


def _check_paths(output: Path, inputs: list[str]) -> None:
    for path in (Path(name) for name in inputs if name != "-"):
        if not path.exists():
            raise InputError("no such file or directory", str(path))
        if path.resolve().is_relative_to(output.resolve()):
            raise typer.BadParameter(f"it would overwrite the input {path}", param_hint="-o")
    if output.exists() and not output.is_dir():
        raise typer.BadParameter(f"{output} is a file; name a directory", param_hint="-o")
    names = {path.name for path in output.iterdir()} if output.is_dir() else set()
    if names and not _PIPELINE_FILES >= names >= {"config.cfg", "speech_act"}:
        raise typer.BadParameter(f"{output} holds other files; name another", param_hint="-o")


def _format_comparison(before: dict[str, Any], after: dict[str, Any]) -> str:
    rows = [(name, before[key], after[key]) for name, key in _OVERALL_SCORES.items()]
    # The two models may spell an act in different letter case.
    old_f1 = {normalise_act(act): scores["f"] for act, scores in before["per_act"].items()}
    for act, scores in after["per_act"].items():
        rows.append((f"{act} F1", old_f1.get(normalise_act(act)), scores["f"]))
    return format_table(
        [f"{after['sentences']:,} held-out sentences", "before", "after"],
        ([name, *map(format_percent, scores)] for name, *scores in rows if None not in scores),
    )
