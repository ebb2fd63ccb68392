"""Grouping of more items than fit in memory, in a temporary SQLite database."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from .temporary_storage import make_storage_error


def group_by_key[Item](pairs: Iterable[tuple[object, Item]]) -> Iterator[list[Item]]:
    """Group the items of (key, item) `pairs` by key, in order of first appearance."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as db:
            db.execute("CREATE TABLE items (key TEXT, item BLOB)")
            rows = ((ascii(key), pickle.dumps(item)) for key, item in pairs)
            db.executemany("INSERT INTO items VALUES (?, ?)", rows)
            db.execute("CREATE INDEX by_key ON items (key)")
            for (key,) in db.execute("SELECT key FROM items GROUP BY key ORDER BY min(rowid)"):
                cursor = db.execute("SELECT item FROM items WHERE key = ? ORDER BY rowid", [key])
                yield [pickle.loads(item) for (item,) in cursor]
    except sqlite3.OperationalError as error:
        raise make_storage_error(error) from None
