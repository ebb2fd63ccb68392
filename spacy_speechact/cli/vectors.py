"""`speechact vectors`: word vectors from conversations, or from a ready-made file."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..extras import require_extra
from . import options
from .context import CommandContext
from .messages import print_message
lazy from ..vectors.storage import check_destination, save_vectors
lazy from ..vectors.text_format import read_pretrained_vectors
lazy from ..vectors.train import train_vectors


def vectors(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The spaCy pipeline directory to write.")
    ],
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT...", help="Files or directories; - is standard input."),
    ] = None,
    ready_made: Annotated[
        Path | None,
        typer.Option(help="Convert this GloVe or word2vec text file instead of training."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(help="Conversations to leave out, such as a test set. May be repeated."),
    ] = None,
    width: Annotated[int, typer.Option(min=1, max=2048, help="Dimensions of a vector.")] = 300,
    window: Annotated[int, typer.Option(min=1, max=50, help="Tokens on each side.")] = 10,
    min_threads: Annotated[
        int, typer.Option(min=1, help="Keep the words of at least this many conversations.")
    ] = 10,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the counts.")] = 25,
    seed: Annotated[int, typer.Option(min=0, help="Seeds initialisation and shuffling.")] = 0,
    lang: Annotated[str, typer.Option(help="The language of spaCy's tokenizer.")] = "en",
    input_format: options.From = None,
    columns: options.Columns = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
) -> None:
    """Train GloVe vectors on conversations, or convert a ready-made vector file."""
    if bool(inputs) == bool(ready_made):
        raise typer.BadParameter("give either conversations to train on, or --ready-made FILE")
    check_destination(output)
    with CommandContext(inputs or [], input_format, columns, day_first, encoding) as context:
        if ready_made:
            words, table = read_pretrained_vectors(ready_made)
        else:
            require_extra("vectors")
            # An unreadable part of `exclude` stops the run, since its text would be trained on.
            with replace(context) as exclude_context:
                held_out = list(exclude_context.read_sources(exclude)) if exclude else []
            words, table = train_vectors(
                context.read_conversations(),
                exclude=held_out,
                lang=lang,
                width=width,
                window=window,
                min_threads=min_threads,
                epochs=epochs,
                seed=seed,
                report=print_message,
            )
        save_vectors(words, table, output, lang)
        print_message(f"{output}: {len(words):,} vectors of {table.shape[1]} dimensions")
