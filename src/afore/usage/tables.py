"""A small private SQLite file with one table and a format version."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from afore.base.database import open_for_reading, open_for_writing, transaction
from afore.base.errors import AforeError

FORMAT = 1


@contextmanager
def changing(path: Path, table: str, *, wait: float = 5.0) -> Iterator[sqlite3.Connection]:
    """One transaction. What it deletes leaves no bytes behind."""
    with closing(open_for_writing(path, wait=wait)) as database:
        database.execute("PRAGMA secure_delete = ON")
        with transaction(database):
            if not _has_table(database, path):
                database.execute(f"CREATE TABLE {table}")
                database.execute(f"PRAGMA user_version = {FORMAT}")
            yield database
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def rows(path: Path, query: str, *values: object) -> list[Any]:
    """Works in a read-only home, and never waits."""
    if not path.exists():
        return []
    with closing(open_for_reading(path, wait=0)) as database:
        return database.execute(query, values).fetchall() if _has_table(database, path) else []


def _has_table(database: sqlite3.Connection, path: Path) -> bool:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise AforeError(f"{path} was written by a newer afore.", hint="Upgrade afore.")
    return bool(version)
