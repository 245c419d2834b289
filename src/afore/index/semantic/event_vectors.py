"""The vectors of history's events, and the queue of those that wait for one."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from afore.history.stored import StoredEvent
from afore.index.history.matching import PassageFilter
from afore.index.semantic.fusion import NearEvent

if TYPE_CHECKING:
    from afore.index.semantic.model import Model, Vector

_EVENTS_AT_ONCE = 1000
_AMONG = "IN (SELECT value FROM json_each(?))"


class Slot(NamedTuple):
    """An event's row in the cache. An id is never used again, so a late write finds no row."""

    id: int
    session: int
    number: int
    digest: int | None


def enqueue(database: sqlite3.Connection, events: Iterable[StoredEvent]) -> None:
    """Add events to the queue, unless they are known and have not been revised since."""
    database.executemany(
        """REPLACE INTO events (session, number, arrival, kind, tool, time)
        SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE NOT EXISTS
            (SELECT 1 FROM events WHERE session = ?1 AND number = ?2 AND arrival = ?3)""",
        ((e.session, e.number, e.row, e.kind, e.tool and e.tool.lower(), e.time) for e in events),
    )


def waiting(database: sqlite3.Connection, limit: int) -> list[Slot]:
    """Newest first."""
    sql = """SELECT id, session, number, digest FROM events
        WHERE vectors IS NULL ORDER BY time DESC LIMIT ?"""
    return list(map(Slot._make, database.execute(sql, (limit,))))


def count_waiting(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT count(*) FROM events WHERE vectors IS NULL").fetchone()[0])


def fill(database: sqlite3.Connection, slot: Slot, digest: int, vectors: bytes) -> None:
    sql = "UPDATE events SET digest = ?, vectors = ? WHERE id = ?"
    database.execute(sql, (digest, vectors, slot.id))


def slots(database: sqlite3.Connection) -> Iterator[Slot]:
    sql = "SELECT id, session, number, digest FROM events ORDER BY session, number"
    return map(Slot._make, database.execute(sql))


def remove(database: sqlite3.Connection, unwanted: Iterable[Slot]) -> None:
    database.executemany("DELETE FROM events WHERE id = ?", [(slot.id,) for slot in unwanted])


def nearest_events(
    database: sqlite3.Connection, model: "Model", question: "Vector", wanted: PassageFilter
) -> dict[int, NearEvent]:
    """By session, among the events that `wanted` lets through."""
    conditions = list(_conditions(wanted))
    where = " AND ".join(condition for condition, _ in conditions)
    values = [value for _, its in conditions for value in its]
    cursor = database.execute(f"SELECT session, number, vectors FROM events WHERE {where}", values)
    found: dict[int, NearEvent] = {}
    while rows := cursor.fetchmany(_EVENTS_AT_ONCE):
        cosines = iter(model.cosines(b"".join(row[2] for row in rows), [question]))
        for session, number, vectors in rows:
            for piece, cosine in enumerate(islice(cosines, len(vectors) // model.width)):
                if session not in found or cosine > found[session].similarity:
                    found[session] = NearEvent(cosine, number, piece)
    return found


def _conditions(wanted: PassageFilter) -> Iterator[tuple[str, tuple[object, ...]]]:
    yield "vectors IS NOT NULL", ()
    if wanted.sessions is not None:
        yield f"session {_AMONG}", (json.dumps(list(wanted.sessions)),)
    if wanted.kinds:
        yield f"kind {_AMONG}", (json.dumps(wanted.kinds),)
    if wanted.tools:
        yield f"tool {_AMONG}", (json.dumps([tool.lower() for tool in wanted.tools]),)
    if wanted.since is not None:
        yield "time >= ?", (wanted.since,)
    if wanted.until is not None:
        yield "time < ?", (wanted.until,)
    if wanted.hidden_from:
        yield "NOT (session = ? AND number >= ?)", wanted.hidden_from
