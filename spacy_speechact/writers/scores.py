"""Scores as text tables."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..io.escaping import collapse_whitespace


def format_scores(scores: dict[str, Any]) -> str:
    score_sets = scores, scores["end_to_end"]
    overall = [
        ["macro-F1", *(format_percent(score_set["macro_f1"]) for score_set in score_sets)],
        ["accuracy", *(format_percent(score_set["accuracy"]) for score_set in score_sets)],
        [
            "fine-act macro-F1",
            *(format_percent(score_set["fine_macro_f1"]) for score_set in score_sets),
        ],
        [
            "calibration error",
            *(_format_number(score_set["calibration_error"], 3) for score_set in score_sets),
        ],
    ]
    confusion = scores["confusion"]
    predicted = list(next(iter(confusion.values())))
    tables = [
        format_table(
            [f"{scores['sentences']:,} sentences", "gold boundaries", "end to end"], overall
        ),
        format_per_label("act", scores["per_act"]),
        format_per_label("fine act", scores["per_fine_act"]),
        format_per_label("answers", _get_link_rows(scores)),
        _format_item_scores(scores["end_to_end"].get("items")),
        format_table(
            ["gold \\ predicted", *predicted],
            ([gold, *map(str, row.values())] for gold, row in confusion.items()),
        ),
    ]
    return "\n\n".join(filter(None, tables))


def _get_link_rows(scores: dict[str, Any]) -> dict[str, dict[str, float]]:
    if "answers" not in scores:
        return {}
    return {
        f"{key.replace('_', ' ')}, {setting}": score_set["answers"][key]
        for key in ("links", "open_questions")
        for setting, score_set in (("gold acts", scores), ("end to end", scores["end_to_end"]))
    }


def _format_item_scores(scores: dict[str, Any] | None) -> str:
    if scores is None:
        return ""
    rows = {name.replace("_", " "): row for name, row in scores.items() if isinstance(row, dict)}
    error = _format_number(scores["open_calibration_error"], 3)
    table = format_per_label("items, end to end", rows)
    return f"{table}\ncalibration error of open_probability: {error}"


def format_per_label(heading: str, rows: dict[str, dict[str, float]]) -> str:
    if not rows:
        return ""
    return format_table(
        [heading, "precision", "recall", "F1", "support"],
        (
            [name, *(format_percent(row[key]) for key in "prf"), str(row["support"])]
            for name, row in rows.items()
        ),
    )


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Align the first column to the left and the others to the right."""
    lines = [[collapse_whitespace(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=False)])
        for name, *cells in lines
    )


def format_percent(fraction: float | None) -> str:
    return _format_number(fraction and 100 * fraction, 1)


def _format_number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
