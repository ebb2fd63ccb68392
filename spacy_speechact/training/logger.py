"""The `spacy train` logger for the `speech_act` component."""

import sys
from collections.abc import Callable
from statistics import mean
from typing import IO, Any

from spacy.language import Language
from spacy.util import registry


@registry.loggers("spacy_speechact.Logger.v1")
def create_logger(component: str = "speech_act") -> Callable[..., tuple[Callable, Callable]]:
    """Print the mean losses since the last line, and the dev scores."""
    header = ["step", "seconds", "act loss", "domain loss", "domain acc", "lambda"]
    header += ["dev macro-F1", "dev acc", "dev fine F1"]

    def set_up_logger(
        nlp: Language, stdout: IO = sys.stdout, stderr: IO = sys.stderr
    ) -> tuple[Callable, Callable]:
        pipe: Any = nlp.get_pipe(component)
        logged_step = -1

        def write_row(cells: list[str]) -> None:
            row = (cell.rjust(max(len(name), 6)) for cell, name in zip(cells, header, strict=True))
            print("  ".join(row), file=stdout, flush=True)

        def log_step(info: dict[str, Any] | None) -> None:
            nonlocal logged_step
            if info is None:
                return
            act_loss = info["losses"].get(component, 0.0) / (info["step"] - logged_step)
            logged_step = info["step"]
            domain = ["-"] * 3
            if pipe.domain_log:
                means = map(mean, zip(*pipe.domain_log, strict=True))
                domain = [f"{value:.3f}" for value in (*means, pipe.adversary_weight)]
                pipe.domain_log.clear()
            dev = [
                f"{100 * info['other_scores'].get(f'speech_act_{name}', 0.0):.2f}"
                for name in ("macro_f", "accuracy", "fine_macro_f")
            ]
            write_row([str(info["step"]), str(info["seconds"]), f"{act_loss:.3f}", *domain, *dev])

        write_row(header)
        return log_step, lambda: None

    return set_up_logger
