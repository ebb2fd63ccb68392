"""`python -m spacy_speechact.experiments`: run the grid, report on it, or package a model."""

import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from ..cli.messages import print_message
from ..errors import InputError, SpeechActError
from ..extras import require_extra
from ..io.output_files import open_output
from ..packaging.licences import SOURCES, find_source
from .grid import Grid
from .results import ResultStore
from .tables import fill_page, make_tables
lazy from ..packaging.wheel import build_wheel
lazy from .figures import draw_confusions, draw_label_curve
lazy from .runner import Runner

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

GridFile = Annotated[Path, typer.Option(exists=True, help="The corpora and settings to try.")]
ResultsFile = Annotated[Path, typer.Option(help="The file of finished runs.")]
GRID = Path("configs/paper/grid.yml")
RESULTS = Path("benchmarks/results/paper.jsonl")


@app.command()
def run(
    grid: GridFile = GRID,
    results: ResultsFile = RESULTS,
    table: Annotated[
        int | None, typer.Option(min=5, max=6, help="Only in-domain (5) or adaptation (6).")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Seeds for each fold.")] = 5,
    minutes: Annotated[
        float | None, typer.Option(min=0, help="Start no run after this timeout.")
    ] = None,
    vectors: Annotated[Path, typer.Option(exists=True, help="Conversational vectors.")] = Path(
        "training/vectors"
    ),
    ready_made: Annotated[
        Path | None, typer.Option(exists=True, help="Off-the-shelf vectors, for their row.")
    ] = None,
) -> None:
    """Train the runs of the grid that the results file lacks, the most informative first."""
    started = time.monotonic()
    runner = Runner(Grid.load(grid), ResultStore(results), vectors=vectors, ready_made=ready_made)
    for next_run in runner.grid.list_runs(seeds):
        if minutes is not None and time.monotonic() - started >= 60 * minutes:
            print_message("timeout reached; run the same command to resume")
            return
        if table in (None, next_run.table):
            runner.complete_run(next_run)


@app.command()
def report(
    grid: GridFile = GRID,
    results: ResultsFile = RESULTS,
    page: Annotated[Path, typer.Option(help="The page to fill or create.")] = Path("docs/paper.md"),
) -> None:
    """Rebuild a page's tables, and the two figures in images/ beside it."""
    require_extra("experiments")
    plan, finished = Grid.load(grid), ResultStore(results)
    if not finished:
        raise InputError("found no finished runs", str(results))
    text = fill_page(page.read_text("utf-8") if page.exists() else "", make_tables(plan, finished))
    with open_output(page) as file:
        file.write(text)
    images = page.parent / "images"
    images.mkdir(exist_ok=True)
    draw_label_curve(plan, finished, images / f"{page.stem}-label-curve.png")
    draw_confusions(plan, finished, images / f"{page.stem}-confusions.png")
    print_message(f"{page}: {len(finished):,} runs")


@app.command()
def package(
    model: Annotated[Path, typer.Argument(help="A trained pipeline's directory.")],
    name: Annotated[str, typer.Option(help="The package's name, after the language's code.")],
    test: Annotated[Path, typer.Option(help="Labelled conversations, for the card's scores.")],
    source: Annotated[
        list[str],
        typer.Option(help=f"Each training source: {', '.join(SOURCES)}, or NAME=LICENCE."),
    ],
    version: Annotated[str, typer.Option(help="The package's version.")] = "0.1.0",
    output: Annotated[Path, typer.Option("--output", "-o", help="The output directory.")] = Path(
        "packages"
    ),
) -> None:
    """Build a trained pipeline's wheel, with a card, test scores and its sources' licences."""
    require_extra("experiments")
    sources = [find_source(text) for text in source]
    typer.echo(build_wheel(model, output, name=name, version=version, sources=sources, test=test))


if __name__ == "__main__":
    try:
        app()
    except (SpeechActError, OSError) as error:
        print_message(f"error: {error}")
        sys.exit(1)
