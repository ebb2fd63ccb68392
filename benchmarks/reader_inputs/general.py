"""Writers of JSON Lines and CSV."""

import csv
import json
from collections.abc import Iterable
from compression import zstd
from itertools import batched
from pathlib import Path
from typing import Any


def write_jsonl(directory: Path, messages: Iterable[dict[str, Any]]) -> Path:
    path = directory / "input.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for batch in batched(messages, 500, strict=False):
            conversations: dict[int, list[dict[str, Any]]] = {}
            for message in batch:
                conversations.setdefault(message.pop("conversation"), []).append(message)
            for id, group in conversations.items():
                print(json.dumps({"id": id, "messages": group}, ensure_ascii=False), file=file)
    return path


def write_jsonl_zst(directory: Path, messages: Iterable[dict[str, Any]]) -> Path:
    path = directory / "input.jsonl.zst"
    with write_jsonl(directory, messages).open("rb") as source, zstd.open(path, "wb") as file:
        file.writelines(source)
    return path


def write_csv(directory: Path, messages: Iterable[dict[str, Any]]) -> Path:
    path = directory / "input.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["conversation", "id", "reply_to", "author", "time", "text"])
        writer.writeheader()
        writer.writerows(messages)
    return path


WRITERS = {"jsonl": write_jsonl, "jsonl.zst": write_jsonl_zst, "csv": write_csv}
