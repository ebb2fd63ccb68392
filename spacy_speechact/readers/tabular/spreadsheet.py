"""Excel and OpenDocument workbooks, each worksheet of which is read as a table."""

import csv
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import date, time

lazy from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...errors import InputError
from ...io.input_files import MEGABYTE, InputFile

# A worksheet is held in memory whole.
MAX_WORKBOOK_BYTES = 512 * MEGABYTE

_ZIP_MAGIC = b"PK\x03\x04"
_OLE_MAGIC = b"\xd0\xcf\x11\xe0"
_ODS_MEDIA_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"


@dataclass(slots=True, kw_only=True)
class Worksheet(InputFile):
    """One worksheet of a workbook file."""

    sheet: CalamineSheet

    def format_lines(self) -> Iterator[str]:
        """Yield each row as one CSV record, so that line numbers are the worksheet's rows."""
        buffer = io.StringIO()
        writer = csv.writer(buffer, quoting=csv.QUOTE_ALL, lineterminator="\n")
        for row in self.sheet.iter_rows():
            writer.writerow(map(_format_cell, row) if row.count("") < len(row) else ())
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()


def is_spreadsheet(file: InputFile, head: bytes) -> bool:
    """Return whether `file`, whose first bytes are `head`, is an .xlsx, .ods or .xls workbook."""
    if head.startswith(_OLE_MAGIC):
        # An encrypted .xlsx has this container too, as do Word documents and Outlook messages.
        return file.path.suffix.lower() in (".xls", ".xlsx", ".xlsm")
    if not head.startswith(_ZIP_MAGIC):
        return False
    try:
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            if "mimetype" in archive.namelist():
                return archive.open("mimetype").read(len(_ODS_MEDIA_TYPE)) == _ODS_MEDIA_TYPE
            return "xl/workbook.xml" in archive.namelist()
    except InputError, RuntimeError:
        return False


def find_tables(file: InputFile) -> Iterator[InputFile]:
    """Yield the visible, non-empty worksheets of a workbook, or any other `file` itself."""
    if not is_spreadsheet(file, file.read_head(len(_ZIP_MAGIC))):
        yield file
        return
    attributes = {field.name: getattr(file, field.name) for field in fields(InputFile)}
    workbook = _open_workbook(file)
    for metadata in workbook.sheets_metadata:
        if (metadata.typ, metadata.visible) != (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible):
            continue
        location = f"sheet {metadata.name!r}"
        try:
            sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
        except CalamineError as error:
            file.report_error(f"cannot be read: {error}", location)
            continue
        if sheet.height:
            if workbook.sheet_names[1:]:
                attributes["name"] = f"{file.name}, {location}"
            yield Worksheet(**attributes, sheet=sheet)


def _open_workbook(file: InputFile) -> CalamineWorkbook:
    with file.open() as stream:
        content = io.BytesIO(stream.read(MAX_WORKBOOK_BYTES + 1))
        byte_count = len(content.getvalue())
        if byte_count <= MAX_WORKBOOK_BYTES and content.getvalue().startswith(_ZIP_MAGIC):
            byte_count = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
    if byte_count > MAX_WORKBOOK_BYTES:
        limit = MAX_WORKBOOK_BYTES // MEGABYTE
        raise InputError(f"a workbook is limited to {limit} MB uncompressed; save it as CSV")
    content.seek(0)
    try:
        return CalamineWorkbook.from_filelike(content)
    except CalamineError as error:
        raise InputError(f"the workbook is damaged or needs a password: {error}") from None


def _format_cell(value: object) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).replace("\r\n", "\n").replace("\r", "\n")
