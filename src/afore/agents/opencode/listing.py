"""Lists OpenCode's sessions, each with a version, touching little. Every search does this.

A part is updated in place, and its session's own time does not follow at once. Current versions
count every update in `event_sequence`. For the others, the last parts of the sessions most
recently at work are looked at too.
"""

import os
import sqlite3
from collections.abc import Container, Iterator
from contextlib import suppress
from operator import itemgetter

from afore.agents.contract import Transcript, entries
from afore.agents.discovery import files_under
from afore.agents.opencode.database import consult

_RECENT_SESSIONS = 8
_RECENT_PARTS = 32
_RECENT_MESSAGES = 3
_WAIT = 0.2
_TREE_SESSION_SIZE = 200_000

_SESSIONS = "SELECT id, CAST(ifnull(time_updated, 0) AS INTEGER), {} FROM session"
_UPDATES = "(SELECT seq FROM event_sequence WHERE aggregate_id = session.id)"
_LAST_WRITTEN = f"SELECT session_id FROM part ORDER BY rowid DESC LIMIT {_RECENT_PARTS}"
_LAST_PARTS = f"""
SELECT max(number), sum(time_updated) FROM (
    SELECT rowid AS number, time_updated FROM part WHERE session_id = ?
    ORDER BY rowid DESC LIMIT {_RECENT_PARTS}
)
"""


def sessions_in_database(path: str) -> tuple[list[Transcript], list[str]]:
    """The transcripts, and the ids of their sessions.

    The first stands for the database itself. Reading it reports a fault, or clears the last one.
    """
    try:
        status = os.stat(path)
    except OSError:
        return [], []
    try:
        rows, recent = consult(path, _survey, wait=_WAIT)
    except (sqlite3.Error, OSError):
        return [Transcript.of_file(path, status, appended=False)._replace(size=0)], []
    size = status.st_size // max(len(rows), 1)
    transcripts = [Transcript(path, 0, 0, "readable", appended=False)]
    for name, time, updates in rows:
        version = f"{time}:{updates}:{recent.get(name, '')}"
        transcripts.append(
            Transcript(f"{path}#{name}", size, time * 1_000_000, version, appended=False)
        )
    return transcripts, [row[0] for row in rows]


def check(database: sqlite3.Connection) -> None:
    """Raise whatever keeps the sessions from being listed."""
    _survey(database)


def _survey(
    database: sqlite3.Connection,
) -> tuple[list[tuple[str, int, int | None]], dict[str, object]]:
    try:
        rows = database.execute(_SESSIONS.format(_UPDATES)).fetchall()
    except sqlite3.DatabaseError:
        rows = database.execute(_SESSIONS.format("NULL")).fetchall()
    names = {row[0] for row in sorted(rows, key=itemgetter(1))[-_RECENT_SESSIONS:]}
    recent: dict[str, object] = {}
    # Damage among the parts costs only the sessions that have it, and is reported with them.
    with suppress(sqlite3.DatabaseError):
        names.update(name for (name,) in database.execute(_LAST_WRITTEN))
    for name in names:
        with suppress(sqlite3.DatabaseError):
            recent[name] = database.execute(_LAST_PARTS, (name,)).fetchone()
    return rows, recent


def sessions_in_tree(storage: str, migrated: Container[str]) -> Iterator[Transcript]:
    """The sessions in the tree of JSON files that versions up to 1.1 kept, but those `migrated`."""
    found = []
    for project in entries(os.path.join(storage, "session")):
        for entry in entries(project.path):
            name = entry.name.removesuffix(".json")
            if name != entry.name and name not in migrated:
                with suppress(OSError):
                    found.append((entry.stat(), entry.path, name))
    found.sort(key=lambda session: -session[0].st_mtime_ns)
    for rank, (status, path, name) in enumerate(found):
        parts = _last_parts(storage, name) if rank < _RECENT_SESSIONS else None
        version = f"{status.st_size}:{status.st_ctime_ns}:{status.st_mtime_ns}:{parts}"
        yield Transcript(path, _TREE_SESSION_SIZE, status.st_mtime_ns, version, appended=False)


def _last_parts(storage: str, session: str) -> int:
    messages = sorted(entry.name for entry in entries(os.path.join(storage, "message", session)))
    folders = (
        os.path.join(storage, "part", name.removesuffix(".json"))
        for name in messages[-_RECENT_MESSAGES:]
    )
    return len(messages) + sum(
        status.st_mtime_ns + status.st_size
        for folder in folders
        for _, status in files_under(folder, (".json",))
    )
