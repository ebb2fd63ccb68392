"""The command list, and the conversion of exceptions to messages and exit codes."""

import os
import signal
import sys
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Annotated, Any, NoReturn

import typer

from ..errors import SpeechActError
from ..io.escaping import replace_controls
from . import adapt, convert, evaluate, items, label, report, vectors
from .messages import configure_logging, print_message

COMMANDS: list[Callable[..., None]] = [
    items.waiting,
    label.label,
    items.questions,
    items.actions,
    report.report,
    evaluate.evaluate,
    adapt.adapt,
    convert.convert,
    vectors.vectors,
]

_TERMINATION_SIGNALS = [s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP")]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(requested: bool) -> None:
    if requested:
        typer.echo(version("spacy_speechact"))
        raise typer.Exit


@app.callback()
def _parse_global_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Label each sentence of a conversation with its speech act."""


def _exit_with_message(message: str, exit_code: int = 1) -> NoReturn:
    print_message(message)
    raise typer.Exit(exit_code)


def _wrap_with_error_handling(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run_command(**options: Any) -> None:
        try:
            command(**options)
        except typer.BadParameter as error:
            error.message = replace_controls(error.message)
            raise
        except SpeechActError as error:
            _exit_with_message(f"error: {error}")
        except KeyboardInterrupt:
            _exit_with_message("interrupted; no output file was written", 128 + signal.SIGINT)
        except MemoryError:
            _exit_with_message("error: out of memory")
        except OSError as error:
            # Python would try to flush standard output again at exit.
            sys.stdout = open(os.devnull, "w")  # noqa: SIM115, PTH123
            if isinstance(error, BrokenPipeError):
                _exit_with_message("stopped: the output was closed", 141)
            path = error.filename or options.get("output")
            reason = f"{path}: {error.strerror}" if path and error.strerror else error
            _exit_with_message(f"error: {reason}")

    return run_command


for _command in COMMANDS:
    app.command()(_wrap_with_error_handling(_command))


def _raise_interrupt(*_: object) -> NoReturn:
    # A closing terminal sends SIGHUP twice, and the second must not interrupt the cleanup.
    for number in _TERMINATION_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    # Termination unwinds as Ctrl-C does, removing temporary files. `nohup` keeps its effect.
    for number in _TERMINATION_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _raise_interrupt)
    configure_logging()
    app(prog_name="speechact")
