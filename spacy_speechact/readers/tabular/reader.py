"""The reader of tables, which chooses among messages, labelled sentences and corrections."""

import logging
from collections.abc import Iterator

from ...data.conversation import Conversation
from ...errors import InputError
from ...io.input_files import InputFile
from .corrections import is_correction_sheet, read_correction_sheet
from .messages import read_message_table
from .parser import Columns, read_column_names
from .sentence_table import get_sentence_table_columns, read_sentence_table
from .spreadsheet import find_tables

_logger = logging.getLogger("spacy_speechact")


def read_files(
    files: list[InputFile], columns: Columns, day_first: bool | None
) -> Iterator[Conversation]:
    for file in files:
        with file.capture_errors():
            yield from _read_file(file, columns, day_first)


def _read_file(file: InputFile, columns: Columns, day_first: bool | None) -> Iterator[Conversation]:
    """Read each table of `file`. One without a text column is an error only if all are."""
    header_errors, has_table = [], False
    for table in find_tables(file):
        try:
            read_column_names(table, columns)
        except InputError as error:
            header_errors.append(error)
            continue
        has_table = True
        with table.capture_errors():
            if is_correction_sheet(table):
                yield from read_correction_sheet(table)
            elif sentence_columns := get_sentence_table_columns(table, columns):
                yield from read_sentence_table(table, sentence_columns, day_first)
            else:
                yield from read_message_table(table, columns, day_first)
    if header_errors and not has_table:
        raise header_errors[0]
    if not has_table:
        _logger.warning("%s has no visible worksheet with data.", file.name)
    for header_error in header_errors:
        _logger.warning("%s has no text column, and was skipped.", header_error.source)
