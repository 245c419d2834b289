"""Finding sessions in the archive, and counting what is in them."""

import json
import os
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from afore.agents.events import Relation
from afore.base.errors import AforeError
from afore.history.archive.connection import Archive
from afore.history.model import NAMESAKE_MARK, Counts, Session, SessionFilter

_SELECT = """
SELECT id, name, agent, coalesce(title, opening, ''), started, {ended}, cwd, branch, parent,
    relation, project
FROM sessions WHERE started IS NOT NULL
"""
_AMONG = "IN (SELECT value FROM json_each(?))"
_FAILED_CALL = """CASE WHEN failed THEN (SELECT kind FROM events AS called
    WHERE called.session = events.session AND called.number = events.call) END"""


def find_sessions(
    archive: Archive, wanted: SessionFilter, limit: int | None = None
) -> list[Session]:
    """Latest first."""
    conditions, values = filter_sql(wanted)
    query = f"{_select(archive)} {conditions} {archive.latest_sessions_first} LIMIT ?"
    return _sessions(archive.database.execute(query, (*values, -1 if limit is None else limit)))


def session_rows(archive: Archive, wanted: SessionFilter) -> list[int]:
    conditions, values = filter_sql(wanted)
    query = f"SELECT id FROM sessions WHERE started IS NOT NULL {conditions}"
    return [row for (row,) in archive.database.execute(query, values)]


def sessions_ahead(archive: Archive) -> list[tuple[int, str, int]]:
    """The row, id and end of each session that has a time ahead of the clock, furthest first."""
    query = "SELECT id, name, ended FROM sessions WHERE ended > ? ORDER BY ended DESC"
    return archive.database.execute(query, (archive.horizon,)).fetchall()


def latest_time(archive: Archive) -> int:
    return int(archive.database.execute("SELECT max(ended) FROM sessions").fetchone()[0] or 0)


def sessions_at(archive: Archive, rows: Collection[int]) -> dict[int, Session]:
    found = archive.database.execute(
        f"{_select(archive)} AND id {_AMONG}", (json.dumps(list(rows)),)
    )
    return {session.row: session for session in _sessions(found)}


def children_of(archive: Archive, session: Session) -> list[Session]:
    """Its own subagents and forks, earliest first."""
    query = f"{_select(archive)} AND parent = ? ORDER BY started"
    return _sessions(archive.database.execute(query, (session.id,)))


def session_starts(archive: Archive, wanted: SessionFilter) -> list[tuple[int, str]]:
    """When each session began, and its agent. A subagent is part of its parent's work."""
    conditions, values = filter_sql(wanted)
    query = f"""SELECT started, agent FROM sessions
        WHERE started >= coalesce(?, started) AND relation IS NOT 'subagent' {conditions}"""
    return archive.database.execute(query, (wanted.since, *values)).fetchall()


def session_lengths(archive: Archive, rows: Collection[int]) -> dict[int, int]:
    """How many events each of these sessions has had."""
    query = f"SELECT id, last_number FROM sessions WHERE id {_AMONG}"
    return dict(archive.database.execute(query, (json.dumps(list(rows)),)))


def session_recency(archive: Archive, rows: Collection[int]) -> dict[int, int]:
    """What to sort these sessions by. Their rows only tell in which order they were read."""
    query = (
        f"SELECT id, {archive.recency_sql('coalesce(ended, 0)')} FROM sessions WHERE id {_AMONG}"
    )
    return dict(archive.database.execute(query, (json.dumps(list(rows)),)))


def session_called(archive: Archive, name: str, *, exactly: bool = False) -> Session | None:
    """The session with this id, or the only one whose id starts so."""
    pattern = _glob_escaped(name) if exactly else f"{_glob_escaped(name)}*"
    query = f"{_select(archive)} AND name GLOB ? ORDER BY name LIMIT 6"
    found = _sessions(archive.database.execute(query, (pattern,)))
    # The start of an id must go on opening the session that had it first.
    rivals = [s for s in found[1:] if not s.id.startswith(found[0].id + NAMESAKE_MARK)]
    if rivals and found[0].id != name:
        names = ", ".join(session.id for session in found[:5]) + (", …" if len(found) > 5 else "")
        raise AforeError(
            f"Several sessions start with {name}: {names}", hint="Give more of the id."
        )
    return found[0] if found else None


def name_of(archive: Archive, session: int) -> str:
    """Its id, even if it holds no events."""
    [(name,)] = archive.database.execute("SELECT name FROM sessions WHERE id = ?", (session,))
    return str(name)


def counts_of(archive: Archive, session: int) -> Counts:
    row = archive.database.execute(
        f"""SELECT sum(kind = 'prompt'), sum(kind = 'reply'), sum(kind = 'thinking'),
            sum(kind IN ('command', 'edit', 'tool')), sum({_FAILED_CALL} = 'command'),
            sum(kind = 'edit'), sum(kind = 'unknown'), sum({_FAILED_CALL} = 'edit')
        FROM events WHERE session = ?
            AND (searchable OR NOT size OR kind NOT IN ('prompt', 'reply', 'thinking'))""",
        (session,),
    ).fetchone()
    return Counts(*(count or 0 for count in row))


def transcripts_of(archive: Archive, session: int) -> list[str]:
    query = "SELECT path FROM origins JOIN transcripts ON id = transcript WHERE session = ?"
    return [path for (path,) in archive.database.execute(query, (session,))]


def transcripts_of_forks(archive: Archive, names: Collection[str]) -> list[str]:
    """The transcripts of these sessions' forks, and of theirs."""
    rows = archive.database.execute(
        """WITH RECURSIVE forks (session, name) AS (
            SELECT NULL, value FROM json_each(?)
            UNION SELECT id, sessions.name FROM sessions JOIN forks ON parent = forks.name
            WHERE relation = 'fork')
        SELECT DISTINCT path FROM forks JOIN origins USING (session)
        JOIN transcripts ON id = transcript ORDER BY path""",
        (json.dumps(list(names)),),
    )
    return [path for (path,) in rows]


def has_transcript(archive: Archive, session: int) -> bool:
    return any(map(is_on_disk, transcripts_of(archive, session)))


def is_on_disk(transcript: str) -> bool:
    """Whether the file with this path, or the database that it names a part of, is still there."""
    return os.path.exists(transcript) or os.path.isfile(transcript.rpartition("#")[0])


def filter_sql(wanted: SessionFilter) -> tuple[str, list[object]]:
    """Conditions on `sessions`, each starting with AND, and their values."""
    folder = _glob_escaped((wanted.folder or "").replace("\\", "/").rstrip("/"))
    file = _glob_escaped((wanted.file or "").replace("\\", "/").strip("/"))
    conditions: list[tuple[object, str, object]] = [
        (
            wanted.projects is not None,
            f"id IN (SELECT session FROM placements WHERE project {_AMONG})",
            json.dumps(wanted.projects),
        ),
        (
            wanted.folder,
            "project IS NULL AND '/' || replace(cwd, '\\', '/') || '/' GLOB ?",
            f"*/{folder}/*",
        ),
        (wanted.agents, f"agent {_AMONG}", json.dumps(wanted.agents)),
        (
            wanted.file,
            """id IN (SELECT session FROM touches WHERE how != 'enter' AND path IN (
            SELECT id FROM paths WHERE '/' || replace(path, '\\', '/') || '/' GLOB ?))""",
            f"*/{file}/*",
        ),
        (wanted.since is not None, "ended >= ?", wanted.since),
        (wanted.until is not None, "started < ?", wanted.until),
    ]
    used = [(sql, value) for is_set, sql, value in conditions if is_set]
    return "".join(f" AND {sql}" for sql, _ in used), [value for _, value in used]


def _select(archive: Archive) -> str:
    return _SELECT.format(ended=archive.ended_sql)


def _sessions(rows: Iterable[Sequence[Any]]) -> list[Session]:
    return [
        Session(*row[:9], relation=row[9] and Relation(row[9]), project=row[10])  # type: ignore[misc]
        for row in rows
    ]


def _glob_escaped(text: str) -> str:
    return "".join(f"[{character}]" if character in "*?[" else character for character in text)
