"""Opening the archive, reading its texts, and how far it has been outlined."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path

from afore.agents.edits import split_changes
from afore.agents.events import Change, EventKind
from afore.base.database import is_damaged, open_for_reading, open_for_writing, require_sqlite
from afore.history.archive.schema import OLDEST_READABLE, migrate, stored_format
from afore.history.model import DamagedArchiveError, StoredEvent, horizon_at

_CACHED_BYTES = 8_000_000
_COMMAND_BYTES = 100_000
_BEYOND_ALL_TIMES = 1 << 50

RULES = 10
"""Raise this when a rule for episodes, signatures, commits or plans changes."""


class DamagedBlockError(Exception):
    """A block of texts cannot be unpacked."""


def archive_path(afore_home: Path) -> Path:
    return afore_home / "history" / "archive.db"


class Archive:
    """An open archive. The modules beside this one hold the queries."""

    def __init__(self, database: sqlite3.Connection, now: datetime | None = None) -> None:
        self.database = database
        self.hides_sessions = False
        """Whether `hiding` has left some sessions out."""
        self.horizon = horizon_at(now) if now else _BEYOND_ALL_TIMES
        """Any later time is ahead of the clock. Without `now`, none is."""
        self._blocks: dict[int, bytes] = {}
        self._unpack: Callable[[bytes], bytes] | None = None

    def recency(self, time: int) -> int:
        """What to sort a time by. One ahead of the clock counts as older than all others."""
        return time if time <= self.horizon else time - _BEYOND_ALL_TIMES

    def recency_sql(self, time: str = "time") -> str:
        return f"iif({time} <= {self.horizon}, {time}, {time} - {_BEYOND_ALL_TIMES})"

    @property
    def ended_sql(self) -> str:
        """A session's end. Events that are ahead of the clock count only if it has no others."""
        return f"""iif(ended <= {self.horizon} OR started > {self.horizon}, ended, coalesce(
            (SELECT max(time) FROM events WHERE events.session = sessions.id
                AND time <= {self.horizon} AND kind NOT IN ('context', 'unknown')), started))"""

    @property
    def latest_sessions_first(self) -> str:
        return f"ORDER BY {self.recency_sql(self.ended_sql)} DESC, id DESC"

    def fact(self, name: str) -> str | None:
        row = self.database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else None

    def set_fact(self, name: str, value: str) -> None:
        self.database.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def text(self, event: StoredEvent) -> str:
        return self.data(event).decode()

    def lean_text(self, event: StoredEvent) -> str:
        """For rules to judge, in bounded memory.

        A very long command is cut. Any other such text keeps its offsets, but has "?" for each
        emoji, which would widen all of it.
        """
        if event.size < _CACHED_BYTES:
            return self.text(event)
        if event.kind is EventKind.COMMAND:
            return self.data(event)[:_COMMAND_BYTES].decode(errors="ignore")
        return re.sub(rb"[\xf0-\xf4][\x80-\xbf]{3}", b"?", self.data(event)).decode()

    def data(self, event: StoredEvent) -> bytes:
        """The event's text in UTF-8."""
        if not event.size:
            return b""
        return self.block(event.block)[event.start : event.start + event.size]

    def changes(self, event: StoredEvent) -> tuple[Change, ...]:
        return split_changes(self.text(event), event.layout) if event.layout else ()

    def block(self, number: int) -> bytes:
        if number in self._blocks:
            return self._blocks[number]
        query = "SELECT data FROM blocks WHERE id = ?"
        row = self.database.execute(query, (number,)).fetchone()
        data = self._unpacked(row[0] if row else b"")
        if len(data) < _CACHED_BYTES:
            self._blocks[number] = data
            while sum(map(len, self._blocks.values())) > _CACHED_BYTES:
                del self._blocks[next(iter(self._blocks))]
        return data

    def _unpacked(self, packed: bytes) -> bytes:
        import zstandard  # noqa: PLC0415 - the hook before a command seldom reads a text

        self._unpack = self._unpack or zstandard.ZstdDecompressor().decompress
        try:
            return self._unpack(packed)
        except zstandard.ZstdError as error:
            raise DamagedBlockError(error) from error


@contextmanager
def read_archive(afore_home: Path, now: datetime | None = None) -> Iterator[Archive]:
    """The archive as it stands at one moment. Before the first sync, an empty one."""
    path = archive_path(afore_home)
    with _reporting_damage(path), closing(_readable(path)) as database:
        database.execute("BEGIN")
        yield Archive(database, now)


@contextmanager
def write_archive(afore_home: Path) -> Iterator[Archive]:
    """The archive, created or migrated as needed. The caller holds the lock called `archive`."""
    path = archive_path(afore_home)
    with _reporting_damage(path), closing(open_for_writing(path, durable=True)) as database:
        migrate(database, path)
        yield Archive(database)


def _readable(path: Path) -> sqlite3.Connection:
    require_sqlite()
    if path.exists():
        with ExitStack() as opened:
            database = opened.enter_context(closing(open_for_reading(path)))
            if (version := stored_format(database, path)) >= OLDEST_READABLE:
                opened.pop_all()
                return database
        if version:
            with closing(open_for_writing(path, durable=True)) as database:
                migrate(database, path)
            return open_for_reading(path)
    empty = sqlite3.connect(":memory:", isolation_level=None)
    migrate(empty, path)
    return empty


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except DamagedBlockError as error:
        raise DamagedArchiveError(path, error) from error
    except sqlite3.DatabaseError as error:
        if is_damaged(error):
            raise DamagedArchiveError(path, error) from error
        raise


# How far `outlining` has come. Every read of history asks, so this imports no rule.


def last_outlined(archive: Archive) -> int:
    """The arrival up to which events are outlined by today's rules."""
    rules, _, done = (archive.fact("outlined") or "").partition(":")
    return int(done) if rules == str(RULES) else 0


def mark_outlined(archive: Archive, arrival: int) -> None:
    archive.set_fact("outlined", f"{RULES}:{arrival}")
