"""One of the editor's `state.vscdb` files. Every query of it is here.

Cursor keeps its login tokens in the same tables as its chats, so each query names chat keys.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Any

from afore.agents.databases import open_foreign
from afore.agents.decoding import ANYTHING, decode

_WAIT_SECONDS = 2
_VALUE = "SELECT CAST(value AS BLOB) FROM"


class Listing(StrEnum):
    """The only keys of `ItemTable` that are read."""

    OLD_CHATS = "workbench.panel.aichat.view.aichat.chatdata"
    WORKSPACE_COMPOSERS = "composer.composerData"
    ALL_COMPOSERS = "composer.composerHeaders"


class State:
    """The chats in one database. Cursor calls a chat a composer, and a message a bubble."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        self._tables = {name for (name,) in names} & {"ItemTable", "cursorDiskKV"}

    @property
    def is_recognised(self) -> bool:
        return bool(self._tables)

    def listing(self, key: Listing) -> dict[str, Any]:
        return _parsed(self._value("ItemTable", key.value))

    def composers(self) -> list[tuple[int, str]]:
        """The row number and the id of each."""
        rows = self._rows_under("composerData") if "cursorDiskKV" in self._tables else []
        return [(row, key.partition(":")[2]) for row, key in rows]

    def composer(self, name: str) -> dict[str, Any]:
        return _parsed(self._value("cursorDiskKV", f"composerData:{name}"))

    def bubble(self, composer: str, name: str) -> dict[str, Any]:
        return _parsed(self._value("cursorDiskKV", f"bubbleId:{composer}:{name}"))

    def content(self, name: object) -> str | None:
        """A file's text, from before or after an edit."""
        is_content = isinstance(name, str) and name.startswith("composer.content.")
        data = self._value("cursorDiskKV", str(name)) if is_content else None
        return None if data is None else data.decode("utf-8", "replace")

    def fingerprint(self, name: str) -> str:
        """Changes with the composer, with its newest bubble, and when any bubble is replaced."""
        query = "SELECT count(*), total(rowid), max(rowid), key FROM cursorDiskKV"
        bounds = (f"bubbleId:{name}:", f"bubbleId:{name};")
        *rows, newest = self._database.execute(
            f"{query} WHERE key > ? AND key < ?", bounds
        ).fetchone()
        mark = zlib.crc32(f"{name}{rows}".encode())
        for key in filter(None, (f"composerData:{name}", newest)):
            mark = zlib.crc32(self._value("cursorDiskKV", key) or b"", mark)
        return f"{name[:8]}{mark:x}"

    def _rows_under(self, prefix: str) -> list[tuple[int, str]]:
        query = "SELECT rowid, key FROM cursorDiskKV WHERE key > ? AND key < ? ORDER BY rowid"
        return self._database.execute(query, (f"{prefix}:", f"{prefix};")).fetchall()

    def _value(self, table: str, key: str) -> bytes | None:
        if table not in self._tables:
            return None
        row = self._database.execute(f"{_VALUE} {table} WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None


def _parsed(data: bytes | None) -> dict[str, Any]:
    value = (data and decode(data, ANYTHING)) or {}
    if not isinstance(value, dict):
        raise TypeError("not a JSON object")
    return value


@contextmanager
def open_state(path: str | Path) -> Iterator[State]:
    """Opens it so that nothing is written, to the file or beside it."""
    with open_foreign(
        path, ("sqlite_master", "ItemTable", "cursorDiskKV"), _WAIT_SECONDS
    ) as database:
        database.text_factory = lambda data: data.decode("utf-8", "replace")
        yield State(database)
