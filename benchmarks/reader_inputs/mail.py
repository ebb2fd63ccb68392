"""Writers of the mail formats. No library writes a .pst."""

import struct
import tarfile
from collections.abc import Iterable
from datetime import datetime
from email.utils import format_datetime
from itertools import batched
from pathlib import Path
from typing import Any

END_OF_CHAIN, FAT_SECTOR, NO_ENTRY = -2, -3, -1
SECTOR_BYTES, MINI_SECTOR_BYTES = 4096, 64


def format_mail(message: dict[str, Any]) -> str:
    parent = f"In-Reply-To: <{message['reply_to']}>\n" if message["reply_to"] else ""
    return (
        f"From: {message['author']} <{message['author']}@example.org>\nTo: list@example.org\n"
        f"Date: {format_datetime(datetime.fromisoformat(message['time']))}\n"
        f"Subject: Topic {message['conversation']}\nMessage-ID: <{message['id']}>\n{parent}"
        f"Content-Type: text/plain; charset=utf-8\n\n{message['text']}\n\n"
    )


def write_mbox(directory: Path, messages: Iterable[dict[str, Any]]) -> Path:
    path = directory / "input.mbox"
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"From list Mon Mar  4 09:12:00 2024\n{format_mail(m)}" for m in messages)
    return path


def write_mbox_tgz(directory: Path, messages: Iterable[dict[str, Any]]) -> Path:
    path = directory / "input.tgz"
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        archive.add(write_mbox(directory, messages), "input.mbox")
    return path


def write_emlx(directory: Path, messages: Iterable[dict[str, Any]]) -> Path:
    for index, message in enumerate(messages):
        data = format_mail(message).encode()
        (directory / f"{index}.emlx").write_bytes(b"%d\n%s<plist/>" % (len(data), data))
    return directory


def write_digests(directory: Path, messages: Iterable[dict[str, Any]]) -> Path:
    headers = "From: list@example.org\nContent-Type: multipart/digest; boundary=b\n\n"
    for index, batch in enumerate(batched(messages, 20, strict=False)):
        parts = "".join(f"--b\n\n{format_mail(message)}" for message in batch)
        (directory / f"{index}.eml").write_text(f"{headers}{parts}--b--\n", encoding="utf-8")
    return directory


def write_msg(directory: Path, messages: Iterable[dict[str, Any]]) -> Path:
    for index, message in enumerate(messages):
        headers, _, body = format_mail(message).partition("\n\n")
        (directory / f"{index}.msg").write_bytes(build_msg({0x007D: headers, 0x1000: body}))
    return directory


def build_msg(properties: dict[int, str | bytes | int | datetime]) -> bytes:
    """Serialise MAPI `properties`, by id, as an Outlook message ([MS-OXMSG])."""
    table, streams = bytes(32), {}
    for id, value in properties.items():
        if isinstance(value, datetime):
            table += struct.pack("<HHIQ", 0x40, id, 6, int(value.timestamp() + 11644473600) * 10**7)
        elif isinstance(value, int):
            table += struct.pack("<HHIQ", 0x03, id, 6, value)
        else:
            kind, data = (0x1F, value.encode("utf-16-le")) if type(value) is str else (0x102, value)
            streams[f"__substg1.0_{id:04X}{kind:04X}"] = data
            table += struct.pack("<HHIQ", kind, id, 6, len(data))
    return build_compound_file(streams | {"__properties_version1.0": table})


def build_compound_file(streams: dict[str, bytes]) -> bytes:
    """Serialise `streams`, by name, as a version 4 compound file ([MS-CFB]) of under 4 MB."""
    sectors, fat, mini_sectors, mini_fat = bytearray(), [], bytearray(), []

    def allocate_chain(data: bytes, *, is_mini: bool = False) -> int:
        size, store, table = (
            (MINI_SECTOR_BYTES, mini_sectors, mini_fat) if is_mini else (SECTOR_BYTES, sectors, fat)
        )
        start = len(table)
        store += data + bytes(-len(data) % size)
        table += [*range(start + 1, len(store) // size), END_OF_CHAIN]
        return start

    def pack_entry(name: str, kind: int, sibling: int, child: int, start: int, size: int) -> bytes:
        fields = (2 * len(name) + 2, kind, 1, NO_ENTRY, sibling, child, start, size)
        return struct.pack("<64sHBBiii36xiQ", name.encode("utf-16-le"), *fields)

    def pack_table(table: list[int], length: int = SECTOR_BYTES // 4) -> bytes:
        padded = table + [NO_ENTRY] * (-len(table) % length)
        return struct.pack(f"<{len(padded)}i", *padded)

    entries = b""
    for number, (name, data) in enumerate(sorted(streams.items()), 1):
        start = allocate_chain(data, is_mini=len(data) < SECTOR_BYTES)
        sibling = number + 1 if number < len(streams) else NO_ENTRY
        entries += pack_entry(name, 2, sibling, NO_ENTRY, start, len(data))
    root = pack_entry("Root Entry", 5, NO_ENTRY, 1, allocate_chain(mini_sectors), len(mini_sectors))
    directory_start = allocate_chain(root + entries)
    mini_fat_start = allocate_chain(pack_table(mini_fat))
    header = struct.pack(
        "<8s16x5H6x9i", bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 4, 0xFFFE, 12, 6,
        1, 1, directory_start, 0, SECTOR_BYTES, mini_fat_start, 1, END_OF_CHAIN, 0,
    ) + pack_table([len(fat)], 109)  # fmt: skip
    return header.ljust(SECTOR_BYTES, b"\0") + sectors + pack_table([*fat, FAT_SECTOR])


WRITERS = {
    "mbox": write_mbox,
    "mbox.tgz": write_mbox_tgz,
    "emlx": write_emlx,
    "digest": write_digests,
    "msg": write_msg,
}
