"""Recorded runs -> the Markdown tables of a page."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from statistics import mean, stdev

from . import published
from .grid import (
    ALL_LABELS,
    BASELINES,
    CRF,
    CURVE,
    HALF_LABELS,
    NO_LABELS,
    PAPER_MODELS,
    SPEECH_MODELS,
    VARIANTS,
    Grid,
    Run,
)
from .results import ResultStore

NOT_RUN = "not run"
RECIPE_TITLES = {
    "in-domain": "In-domain",
    "transfer": "Transfer",
    "merge": "Merge",
    "fine-tune": "Fine-tune",
    "adversarial": "Adversarial",
    "balanced": "Adversarial with λ = 0",
}


def make_tables(grid: Grid, results: ResultStore) -> dict[str, str]:
    """Return each table, keyed by the name in its marker comment."""
    return {
        "in-domain": _make_in_domain_table(grid, results),
        "speech": _make_speech_table(grid, results),
        "adaptation": _make_adaptation_table(grid, results),
        "claims": _make_claims_table(grid, results),
        "trials": _make_trials_table(grid, results),
    }


def fill_page(page: str, tables: dict[str, str]) -> str:
    """Replace the text between each table's markers. A table without markers is appended."""
    for name, table in tables.items():
        opening, closing = f"<!-- table: {name} -->", "<!-- end of table -->"
        block = f"{opening}\n\n{table}\n\n{closing}"
        if old := re.search(f"{opening}.*?{closing}", page, re.DOTALL):
            page = page[: old.start()] + block + page[old.end() :]
        else:
            page += f"\n{block}\n"
    return page


def format_summary(values: Sequence[float], sign: str = "") -> str:
    """Return the mean, the sample standard deviation and the number of values."""
    if not values:
        return NOT_RUN
    deviation = f" ± {stdev(values):.1f}" if len(values) > 1 else ""
    return f"{mean(values):{sign}.1f}{deviation} ({len(values)})"


def _make_in_domain_table(grid: Grid, results: ResultStore) -> str:
    corpora = [*grid.targets, grid.source]
    rows = []
    for row in BASELINES + PAPER_MODELS + VARIANTS:
        pair_runs = row.recipe == "pairs"
        published_scores = None if pair_runs else published.TABLE_5.get((row.model, row.vectors))
        measured = [
            # A meeting has no opening post, and the variants are for small corpora.
            "" if row in VARIANTS and corpus == grid.source else _format_cell(results, row, corpus)
            for corpus in corpora
        ]
        rows.append(
            [
                row.model.upper() + ", pairs" * pair_runs,
                row.vectors,
                *measured,
                _format_published(published_scores),
            ]
        )
    paper = f"paper: {', '.join(published.TABLE_5_CORPORA)}"
    return _format_markdown(["model", "vectors", *map(grid.get_title, corpora), paper], rows)


def _make_speech_table(grid: Grid, results: ResultStore) -> str:
    rows = []
    for corpus, model in product((grid.source, *grid.others), SPEECH_MODELS):
        macro_f1, accuracy = (
            format_summary(results.get_scores(Run(corpus, model), name))
            for name in ("macro_f1", "accuracy")
        )
        if (corpus, model) == (grid.source, CRF):
            macro_f1 = "see Table 5"
        rows.append([grid.get_title(corpus), model.upper(), macro_f1, accuracy])
    return _format_markdown(["corpus", "model", "macro-F1", "accuracy"], rows)


def _make_adaptation_table(grid: Grid, results: ResultStore) -> str:
    recipes = sorted(NO_LABELS + HALF_LABELS + ALL_LABELS + CURVE, key=lambda recipe: recipe[1])
    cells = [Run("", model, recipe="transfer", labelled=0) for model in ("svm", "ffn")] + [
        Run("", model, recipe=recipe, labelled=percentage)
        for model in grid.adapted_models
        for recipe, percentage in recipes
        if model == CRF or (recipe, percentage) not in CURVE
    ]
    rows = [
        [cell.model.upper(), RECIPE_TITLES[cell.recipe], f"{cell.labelled}%"]
        + [_format_cell(results, cell, corpus) for corpus in grid.targets]
        + [
            _format_published(
                published.TABLE_6.get(cell.model, {}).get((cell.recipe, cell.labelled))
            )
        ]
        for cell in cells
    ]
    paper = f"paper: {', '.join(published.TABLE_6_CORPORA)}"
    return _format_markdown(
        ["model", "recipe", "labels", *map(grid.get_title, grid.targets), paper], rows
    )


def _make_claims_table(grid: Grid, results: ResultStore) -> str:
    adversarial = Run("", recipe="adversarial")
    comparisons = {
        "B-LSTM: conversational over random vectors": (
            Run("", "b-lstm"),
            Run("", "b-lstm", "random"),
        ),
        "Adversarial over Merge": (adversarial, Run("", recipe="merge")),
        "Adversarial over Fine-tune": (adversarial, Run("", recipe="fine-tune")),
        "Adversarial over λ = 0": (adversarial, Run("", recipe="balanced")),
        "Adversarial over in-domain": (adversarial, Run("")),
        "Fine-tune over in-domain": (Run("", recipe="fine-tune"), Run("")),
    }
    rows = []
    for title, cells in comparisons.items():
        gains = [
            [
                results[first]["macro_f1"] - results[second]["macro_f1"]
                for first, second in results.pair_runs(*(replace(c, corpus=corpus) for c in cells))
            ]
            for corpus in grid.targets
        ]
        pooled = [gain for values in gains for gain in values]
        ahead = f"{sum(gain > 0 for gain in pooled)} of {len(pooled)}"
        rows.append([title, *(format_summary(values, "+") for values in gains), ahead])
    return _format_markdown(
        ["gain in macro-F1", *map(grid.get_title, grid.targets), "runs ahead"], rows
    )


def _make_trials_table(grid: Grid, results: ResultStore) -> str:
    rows = []
    for family, trials in grid.trials.items():
        cells = []
        for trial, settings in enumerate(trials):
            score = results.get_trial_score(grid, family, trial)
            description = ", ".join(_format_setting(*values) for values in settings.items())
            cell = f"{description}: {NOT_RUN if score is None else f'{score:.1f}'}"
            is_best = score is not None and settings == results.get_best_settings(grid, family)
            cells.append(f"**{cell}**" if is_best else cell)
        rows.append([family, "<br>".join(cells)])
    return _format_markdown(["tuned", "settings: dev macro-F1"], rows)


def _format_setting(key: str, value: object) -> str:
    name = key.rpartition(".")[2]
    return str(value).split(".")[-2] if name.startswith("@") else f"{name} {value}"


def _format_cell(results: ResultStore, row: Run, corpus: str) -> str:
    return format_summary(results.get_scores(replace(row, corpus=corpus)))


def _format_published(values: Iterable[float] | None) -> str:
    return ", ".join(f"{value:.1f}" for value in values or ())


def _format_markdown(header: list[str], rows: Iterable[list[str]]) -> str:
    """Omit the rows in which no cell has been run."""
    rows = (row for row in rows if NOT_RUN not in row or any(cell[-1:] == ")" for cell in row))
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
