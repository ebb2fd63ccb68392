"""Recorded runs -> the paper's Figure 3 (label curve) and Figure 4 (confusion matrices)."""

from pathlib import Path
from statistics import mean, stdev

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..metrics import Confusion
from ..tagset import sort_label_names
from .grid import Grid, Run
from .results import ResultStore
from .tables import NOT_RUN, RECIPE_TITLES

_PERCENTAGES = (0, 25, 50, 75, 100)
# Colours that readers with colour blindness can tell apart, and a marker each.
_STYLES = {
    "transfer": ("#000000", "D"),
    "merge": ("#009E73", "^"),
    "fine-tune": ("#D55E00", "s"),
    "adversarial": ("#0072B2", "o"),
}


def draw_label_curve(grid: Grid, results: ResultStore, path: Path) -> None:
    figure = Figure(figsize=(max(3.4 * len(grid.targets), 7), 3.8), layout="constrained")
    panels = figure.subplots(1, len(grid.targets), sharey=True, squeeze=False)[0]
    for axes, corpus in zip(panels, grid.targets, strict=True):
        if in_domain := results.get_scores(Run(corpus)):
            axes.axhline(
                mean(in_domain), color="grey", ls="--", lw=1, label="In-domain, all labels"
            )
        for index, recipe in enumerate(_STYLES):
            # Offset the recipes horizontally, so that their error bars do not overlap.
            _draw_recipe(axes, results, corpus, recipe, shift=1.5 * (index + 1 - len(_STYLES)))
        axes.set(title=grid.get_title(corpus), xticks=_PERCENTAGES, xlim=(-9, 105))
        if not axes.has_data():
            axes.text(0.5, 0.5, NOT_RUN, ha="center", transform=axes.transAxes)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    panels[0].set_ylabel("test macro-F1")
    panels[len(panels) // 2].set_xlabel("target conversations with labels (%)")
    legend = {
        label: handle
        for axes in panels
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(path, dpi=110)


def _draw_recipe(axes: Axes, results: ResultStore, corpus: str, recipe: str, shift: float) -> None:
    points = {
        percentage + shift: scores
        for percentage in _PERCENTAGES
        if (scores := results.get_scores(Run(corpus, recipe=recipe, labelled=percentage)))
    }
    if points:
        colour, marker = _STYLES[recipe]
        axes.errorbar(
            list(points),
            [mean(scores) for scores in points.values()],
            [stdev(scores) if len(scores) > 1 else 0 for scores in points.values()],
            color=colour,
            marker=marker,
            markersize=4,
            elinewidth=0.8,
            label=RECIPE_TITLES[recipe],
        )


def draw_confusions(grid: Grid, results: ResultStore, path: Path) -> None:
    """Pool the targets' test sets, over the folds and seeds that both recipes have finished."""
    pair_runs = [
        pair
        for corpus in grid.targets
        for pair in results.pair_runs(Run(corpus), Run(corpus, recipe="adversarial"))
    ]
    figure = Figure(figsize=(9.5, 4.3), layout="constrained")
    for column, axes in enumerate(figure.subplots(1, 2)):
        title = RECIPE_TITLES[("in-domain", "adversarial")[column]]
        axes.set_title(f"{title} H-LSTM-CRF, {len(pair_runs)} runs")
        if pair_runs:
            _draw_matrix(axes, results.sum_confusions(pair[column] for pair in pair_runs))
        else:
            axes.set_axis_off()
    figure.savefig(path, dpi=110)


def _draw_matrix(axes: Axes, sum_confusions: Confusion) -> None:
    acts = sort_label_names({act for pair in sum_confusions for act in pair})
    counts = np.array([[sum_confusions[gold, predicted] for predicted in acts] for gold in acts])
    percentages = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)
    axes.imshow(percentages, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    for (row, column), percentage in np.ndenumerate(percentages):
        colour = "white" if percentage > 55 else "black"
        axes.text(column, row, f"{percentage:.0f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(acts)), acts, fontsize=9)
    axes.set_yticks(range(len(acts)), acts, fontsize=9)
    axes.set(xlabel="predicted act (% of the row)", ylabel="gold act")
