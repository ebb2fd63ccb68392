"""Writers of Excel workbooks and of Jira's CSV export."""

import csv
from collections.abc import Iterable
from datetime import datetime
from itertools import batched
from pathlib import Path
from typing import Any

from openpyxl import Workbook

_COLUMNS = ["conversation", "id", "reply_to", "author", "time", "text"]


def write_xlsx(directory: Path, messages: Iterable[dict[str, Any]]) -> Path:
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.append(_COLUMNS)
    for message in messages:
        sheet.append([message[column] for column in _COLUMNS])
    workbook.save(path := directory / "input.xlsx")
    return path


def write_jira(directory: Path, messages: Iterable[dict[str, Any]]) -> Path:
    path = directory / "input.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Issue key", "Reporter", "Created", "Description", *["Comment"] * 4])
        for batch in batched(messages, 500, strict=False):
            issues: dict[int, list[list[str]]] = {}
            for message in batch:
                time = datetime.fromisoformat(message["time"]).strftime("%d/%b/%y %I:%M %p")
                text = f"[~{message['author']}] {{quote}}*Why?*{{quote}}\n{message['text']}"
                issues.setdefault(message["conversation"], []).append(
                    [time, message["author"], text]
                )
            for id, ((time, author, text), *comments) in issues.items():
                padding = [""] * (4 - len(comments))
                writer.writerow([f"P-{id}", author, time, text, *map(";".join, comments), *padding])
    return path


WRITERS = {"xlsx": write_xlsx, "jira": write_jira}
