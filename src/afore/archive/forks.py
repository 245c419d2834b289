"""Telling what a fork copied from its parent, so that nothing is counted or found twice."""

import re
import sqlite3
from collections import Counter

from afore.history.events import EventKind
from afore.history.readings import Event

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_ANCESTORS_EVENTS = """
WITH RECURSIVE line (id, parent) AS (
    SELECT id, parent FROM sessions WHERE name = :parent
    UNION SELECT sessions.id, sessions.parent FROM sessions, line WHERE sessions.name = line.parent
)
SELECT key, kind, digest FROM events WHERE session IN (SELECT id FROM line) AND session IS NOT :self
UNION ALL SELECT key, kind, digest FROM forgotten_events
WHERE session IN (SELECT id FROM line) AND session IS NOT :self
"""
_HOLDER = """
SELECT name FROM sessions JOIN (
    SELECT session, digest FROM events WHERE kind IN ('prompt', 'summary') AND key = :key
    UNION ALL SELECT session, digest FROM forgotten_events WHERE key = :key
) ON sessions.id = session
WHERE digest = :digest AND agent = :agent AND name != :session AND parent IS NOT :session
"""


class Inheritance:
    """The events of a session's ancestors, as far as the archive has or had them."""

    def __init__(self, database: sqlite3.Connection, parent: str, own_row: int | None) -> None:
        self._keys: set[int] = set()
        self._contents: Counter[tuple[str, int]] = Counter()
        for key, kind, digest in database.execute(
            _ANCESTORS_EVENTS, {"parent": parent, "self": own_row}
        ):
            self._keys.add(key)
            self._contents[kind, digest] += 1
        self._digests = {digest for _, digest in self._contents}

    def holds(self, event: Event, key: int, digest: int) -> bool:
        """Whether this is a copy under its original key."""
        # A copied output can differ: the file that held the whole of it stays with the parent.
        return key in self._keys and (event.kind is EventKind.OUTPUT or digest in self._digests)

    def take(self, event: Event, digest: int) -> bool:
        """Whether this repeats an ancestor's event that no earlier one has repeated."""
        self._contents[event.kind, digest] -= 1
        return self._contents[event.kind, digest] >= 0


def copied_from(
    database: sqlite3.Connection, agent: str, session: str, event: Event, identity: tuple[int, int]
) -> str | None:
    """The other session that holds this opening event, when a transcript is an unmarked copy."""
    if event.kind not in (EventKind.PROMPT, EventKind.SUMMARY) or not _UUID.search(event.key):
        return None
    values = {"key": identity[0], "digest": identity[1], "agent": agent, "session": session}
    row = database.execute(_HOLDER, values).fetchone()
    return row[0] if row else None
