"""One command's pass over its input: reading, labelling, progress and the error count."""

import atexit
import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import typer
from tqdm import tqdm
lazy import torch

from ..data.conversation import Conversation
from ..errors import InputError, SpeechActError
from ..inference.sources import read_inputs
from .messages import print_message
lazy from ..inference.loading import load_pipeline
lazy from ..inference.parallel import label_in_parallel

_PROGRESS_DELAY_SECONDS = 2


@dataclass
class CommandContext:
    """As a context manager, exits with code 1 if any input error was reported."""

    inputs: list[str]
    input_format: str | None = None
    columns: list[str] | None = None
    day_first: bool | None = None
    encoding: str | None = None
    error_count: int = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        if self.error_count and exception_type is None:
            raise typer.Exit(1)

    def report_error(self, error: InputError) -> None:
        self.error_count += 1
        print_message(f"error: {error}")

    def read_conversations(self, *, progress: bool = True) -> Iterator[Conversation]:
        """Validate the reading options eagerly, and read `inputs` lazily."""
        return self._track_progress(self._read_sources(self.inputs, self.input_format), progress)

    def read_sources(self, sources: list[str]) -> Iterator[Conversation]:
        """Read additional `sources`, whose formats are detected, with the other reading options."""
        return self._read_sources(sources, None)

    def _read_sources(self, sources: list[str], format: str | None) -> Iterator[Conversation]:
        if any("=" not in column for column in self.columns or ()):
            raise typer.BadParameter("expected FIELD=NAME, e.g. text=Body", param_hint="--column")
        try:
            return read_inputs(
                *sources,
                format=format,
                columns=dict(column.split("=", 1) for column in self.columns or ()),
                day_first=self.day_first,
                encoding=self.encoding,
                on_error=self.report_error,
            )
        except SpeechActError as error:
            raise typer.BadParameter(str(error)) from None

    def _track_progress(
        self, conversations: Iterator[Conversation], progress: bool
    ) -> Iterator[Conversation]:
        count = 0
        hidden = not (progress and sys.stderr.isatty())
        with tqdm(
            unit=" messages", delay=_PROGRESS_DELAY_SECONDS, leave=False, disable=hidden
        ) as bar:
            for conversation in conversations:
                count += 1
                bar.update(len(conversation.messages))
                yield conversation
        if self.error_count and not count:
            # Exiting here preserves an existing output file.
            raise typer.Exit(1)

    def label_conversations[Result](
        self,
        postprocess: Callable[[Conversation], Result],
        *,
        model: str | None,
        jobs: int = 1,
        overwrite: bool = False,
        to_stdout: bool = False,
        needs: Sequence[str] = (),
    ) -> Iterator[Result]:
        """Yield `postprocess` of each labelled conversation. `to_stdout`: the output is stdout."""
        conversations = self.read_conversations(progress=not (to_stdout and sys.stdout.isatty()))
        nlp = load_pipeline(model, needs=needs)
        # One thread a process makes the output identical for any --jobs.
        torch.set_num_threads(1)
        # Garbage collection would spend a tenth of the time scanning the libraries' objects.
        gc.freeze()
        # Extension modules such as triton report objects that are still frozen at exit as leaks.
        atexit.register(gc.unfreeze)
        return label_in_parallel(
            nlp,
            conversations,
            postprocess,
            jobs=jobs,
            overwrite=overwrite,
            on_error=self.report_error,
        )
