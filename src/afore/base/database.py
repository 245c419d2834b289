"""Opening SQLite files so that many processes, and a read-only home, both work."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from afore.base.files import make_private_folder

BUSY_SECONDS = 30.0


def open_for_writing(path: Path, *, wait: float = BUSY_SECONDS) -> sqlite3.Connection:
    """Open or create an owner-only database in WAL mode. Writes go inside `transaction`."""
    make_private_folder(path.parent)
    if not path.exists():
        # Only when new: closing any descriptor of a file drops this process's locks on it.
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    database = sqlite3.connect(path, timeout=wait, isolation_level=None)
    try:
        _use_write_ahead_log(database, time.monotonic() + wait)
        database.execute("PRAGMA synchronous = NORMAL")
    except sqlite3.Error:
        database.close()
        raise
    return database


def _use_write_ahead_log(database: sqlite3.Connection, deadline: float) -> None:
    # When two processes switch a new file to WAL, one fails at once despite its busy timeout.
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if not is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
        else:
            return


def open_for_reading(path: Path, *, wait: float = BUSY_SECONDS) -> sqlite3.Connection:
    """Open an existing database without changing it, even in a folder that cannot be written."""
    try:
        return _open_read_only(path, "mode=ro", wait)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise
    # A WAL reader has to create side files. That they are absent shows that nobody is writing.
    return _open_read_only(path, "immutable=1", wait)


def _open_read_only(path: Path, option: str, wait: float) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{option}"
    database = sqlite3.connect(uri, uri=True, timeout=wait, isolation_level=None)
    try:
        database.execute("PRAGMA schema_version")
    except sqlite3.Error:
        database.close()
        raise
    return database


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Commit the block's writes together, or none of them."""
    database.execute("BEGIN IMMEDIATE")
    try:
        yield
        database.execute("COMMIT")
    finally:
        if database.in_transaction:
            database.execute("ROLLBACK")


def is_busy(error: sqlite3.Error) -> bool:
    return _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def is_damaged(error: sqlite3.Error) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
