"""Opens another program's SQLite file without changing it, its folder, or seeing its logins."""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from afore.base.database import WITHOUT_LOCKS, database_uri, log_size


@contextmanager
def open_foreign(
    path: str | Path, tables: Collection[str], wait: float
) -> Iterator[sqlite3.Connection]:
    """A view of the database at one moment, in which only `tables` can be read."""
    path = os.path.realpath(path)
    options = _options(path)
    with closing(
        sqlite3.connect(database_uri(Path(path), options), uri=True, timeout=wait)
    ) as database:
        if options == WITHOUT_LOCKS:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")  # Keeps the log's index in memory.
        database.execute("BEGIN")

        def authorize(action: int, table: str | None, *_: str | None) -> int:
            is_allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION) or (
                action == sqlite3.SQLITE_READ and table in tables
            )
            return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

        database.set_authorizer(authorize)
        yield database


def is_in_use(path: str) -> bool:
    """Whether its program has it open in WAL mode, so that SQLite's locks protect a reader."""
    return log_size(path) is not None and os.path.exists(f"{path}-shm")


def _options(path: str) -> str:
    # Even a read-only connection creates whichever of -wal and -shm is missing, and leaves it.
    if is_in_use(path):
        return "mode=ro"
    if log_size(path):
        return WITHOUT_LOCKS
    with open(path, "rb") as file:
        keeps_log = file.read(20)[18:] == b"\2\2"
    return "mode=ro&immutable=1" if keeps_log else "mode=ro"
