"""Looks into OpenCode's database without changing it, its folder, or seeing its login tokens."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_TABLES = frozenset({"session", "message", "part", "event_sequence"})
_ATTEMPTS = 3


def consult(path: str, ask: Callable[[sqlite3.Connection], T], *, wait: float) -> T:
    """What `ask` finds in the database. It may be asked again, so it must only read."""
    path = os.path.realpath(path)
    for _ in range(_ATTEMPTS):
        before = _state(path)
        # Even a read-only connection creates the -wal and -shm files, and cannot remove them.
        # Without them no one has the database open, and it can be read as a plain file.
        if before[-1] or (before[-1] == 0 and os.path.exists(f"{path}-shm")):
            return _ask(path, "mode=ro", ask, wait)
        try:
            answer = _ask(path, "mode=ro&immutable=1", ask, wait)
        except sqlite3.DatabaseError:
            if _state(path) == before:
                raise
        else:
            if _state(path) == before:
                return answer
    raise sqlite3.OperationalError("it kept changing while it was read")


def _state(path: str) -> tuple[int, int, int | None]:
    """The file's size and time, and the size of its write-ahead log if it has one."""
    status = os.stat(path)
    try:
        log = os.stat(f"{path}-wal").st_size
    except FileNotFoundError:
        log = None
    return status.st_size, status.st_mtime_ns, log


def _ask(path: str, options: str, ask: Callable[[sqlite3.Connection], T], wait: float) -> T:
    address = f"{Path(path).as_uri()}?{options}"
    with closing(sqlite3.connect(address, uri=True, timeout=wait)) as database:
        database.execute("BEGIN")  # Every query sees the same moment.
        database.set_authorizer(_authorize)
        return ask(database)


def _authorize(action: int, table: str | None, *_: str | None) -> int:
    is_allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION) or (
        action == sqlite3.SQLITE_READ and table in _TABLES
    )
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY
