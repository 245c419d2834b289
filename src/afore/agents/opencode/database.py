"""Looks into OpenCode's database without changing it, its folder, or seeing its login tokens."""

import os
import sqlite3
from collections.abc import Callable
from typing import TypeVar

from afore.agents.databases import is_in_use, open_foreign
from afore.base.database import log_size

T = TypeVar("T")

_TABLES = frozenset({"session", "message", "part", "event_sequence"})
_ATTEMPTS = 3


def consult(path: str, ask: Callable[[sqlite3.Connection], T], *, wait: float) -> T:
    """What `ask` finds in the database. It may be asked again, so it must only read."""
    path = os.path.realpath(path)
    for _ in range(_ATTEMPTS):
        before = _state(path)
        is_locked = is_in_use(path)
        try:
            with open_foreign(path, _TABLES, wait) as database:
                answer = ask(database)
        except sqlite3.DatabaseError:
            if is_locked or _state(path) == before:
                raise
        else:
            if is_locked or _state(path) == before:
                return answer
    raise sqlite3.OperationalError("it kept changing while it was read")


def _state(path: str) -> tuple[int, int, int | None]:
    """The file's size and time, and the size of its write-ahead log if it has one."""
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, log_size(path)
