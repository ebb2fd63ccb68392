"""The `read` function: finds the input files, detects their formats and yields conversations."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from ..data.conversation import Conversation
from ..errors import InputError, SpeechActError
from ..io.decoding import check_encoding
from ..io.discovery import find_files
from ..io.input_files import ErrorHandler, ReadContext
from .detection import FORMATS, read_sources
from .summary import ReadSummary
from .tabular.column_aliases import resolve_message_columns

__all__ = ["FORMATS", "read"]

_MAX_LISTED_ERRORS = 20


def read(
    *sources: str | Path,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
    on_error: Callable[[InputError], None] | None = None,
) -> Iterator[Conversation]:
    """Yield the conversations in files, directories, archives or standard input ("-").

    The `sources` are read together, so a conversation may span files.

    format: one of FORMATS. By default it is detected from each file's content.
    columns: for tables, the column name of each of text, author, id, conversation, reply_to, time
        and title that is not recognised by default.
    day_first: whether 01/02/2024 is in February, if no date in the file determines the order.
    encoding: the encoding of text files, and of mail bodies that declare no charset. By default
        it is detected.
    on_error: called for each unusable file, line or message. Without it, a missing file raises
        InputError immediately, and other errors are raised as one after the last conversation.
    """
    if format is not None and format.lower() not in FORMATS:
        raise SpeechActError(f'unknown format "{format}"; choose from {", ".join(FORMATS)}')
    if encoding is not None:
        check_encoding(encoding)
    column_names = resolve_message_columns(columns or {})

    def read_conversations(report: ErrorHandler) -> Iterator[Conversation]:
        context = ReadContext(encoding)
        summary = ReadSummary(context)
        with ExitStack() as cleanup:
            files = [find_files(source, report, cleanup, context) for source in sources]
            format_name = format and format.lower()
            for conversation in read_sources(files, format_name, column_names, day_first):
                summary.add_conversation(conversation)
                yield conversation
        summary.log_warnings()

    if on_error:
        return read_conversations(on_error)
    for source in sources:
        if str(source) != "-" and not Path(source).exists():
            raise InputError("no such file or directory", str(source))
    return _defer_errors(read_conversations)


def _defer_errors(
    read_conversations: Callable[[ErrorHandler], Iterable[Conversation]],
) -> Iterator[Conversation]:
    errors: list[InputError] = []
    error_count = 0

    def record_error(error: InputError) -> None:
        nonlocal error_count
        error_count += 1
        if error_count <= _MAX_LISTED_ERRORS:
            errors.append(error)

    yield from read_conversations(record_error)
    if error_count == 1:
        raise errors[0]
    if error_count:
        lines = [f"{error_count:,} parts of the input were skipped:", *map(str, errors)]
        if error_count > len(errors):
            lines.append(f"and {error_count - len(errors):,} more")
        raise InputError("\n  ".join(lines))
