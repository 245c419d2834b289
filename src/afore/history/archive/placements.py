"""Where sessions worked, and the projects that they were placed in."""

import json
from collections.abc import Collection, Iterator, Sequence

from afore.base.files import is_within
from afore.base.projects import Project
from afore.base.values import frozen
from afore.history.archive.connection import Archive
from afore.history.archive.events import last_arrival

RULES = 1
"""Raise this when the evidence for a worktree that is gone changes."""

_EXAMINED = "examined for worktrees"
_PARTED = "parted projects"
_SELECT = """SELECT id, cwd, repository, remote, project, NOT placed FROM sessions
WHERE started IS NOT NULL"""
# Every path in a folder sorts between these two, with either separator.
_BELOW = """SELECT id FROM paths WHERE path >= ?1 AND path < ?1 || ']'
AND substr(path, length(?1) + 1, 1) IN ('', '/', '\\')"""
_ACTIVITY = """
SELECT paths.path, how, times FROM (
    SELECT cwd AS path, 'enter' AS how, count(*) AS times FROM events
    WHERE session = :session AND cwd IS NOT NULL GROUP BY cwd
    UNION ALL
    SELECT path, how, count(*) FROM touches WHERE session = :session GROUP BY path, how
) AS visits JOIN paths ON paths.id = visits.path
"""


@frozen
class Whereabouts:
    """What a session says about where it ran."""

    session: int
    cwd: str | None
    repository: str | None
    remote: str | None
    project: str | None
    changed: bool
    """Whether it has events that its placement has not seen."""


def to_place(archive: Archive, *, unplaced: bool, everything: bool) -> list[Whereabouts]:
    """The sessions with news; also those in no project, or all, when asked."""
    rows = archive.database.execute(
        f"{_SELECT} AND (NOT placed OR (? AND project IS NULL) OR ?) ORDER BY ended",
        (unplaced, everything),
    )
    return [Whereabouts(*row) for row in rows]


def last_ends(archive: Archive) -> dict[str, int]:
    """For each folder that sessions began in, when the last of them ended."""
    query = (
        "SELECT cwd, max(ended) FROM sessions WHERE cwd NOT NULL AND ended NOT NULL GROUP BY cwd"
    )
    return dict(archive.database.execute(query))


def folders_and_files(archive: Archive) -> Iterator[str]:
    """Every path that a session names as a place of its work, in order."""
    query = """SELECT path FROM paths UNION ALL SELECT DISTINCT cwd FROM sessions WHERE cwd NOT NULL
        UNION ALL SELECT DISTINCT repository FROM sessions WHERE repository NOT NULL ORDER BY 1"""
    return (path for (path,) in archive.database.execute(query))


def whereabouts(archive: Archive, sessions: Collection[int]) -> list[Whereabouts]:
    query = f"{_SELECT} AND id IN (SELECT value FROM json_each(?)) ORDER BY ended"
    rows = archive.database.execute(query, (json.dumps(list(sessions)),))
    return [Whereabouts(*row) for row in rows]


def unexamined(archive: Archive) -> set[int]:
    """The sessions with events that have not been searched for signs of a worktree."""
    return with_events_after(archive, _last_examined(archive))


def with_events_after(archive: Archive, arrival: int) -> set[int]:
    query = "SELECT DISTINCT session FROM events NOT INDEXED WHERE id > ?"
    return {row for (row,) in archive.database.execute(query, (arrival,))}


def mark_examined(archive: Archive) -> None:
    if _last_examined(archive) != (last := last_arrival(archive)):
        archive.set_fact(_EXAMINED, f"{RULES}:{last}")


def _last_examined(archive: Archive) -> int:
    rules, _, done = (archive.fact(_EXAMINED) or "").partition(":")
    return int(done) if rules == str(RULES) else 0


def was_visited(archive: Archive, folder: str) -> bool:
    """Whether any session worked in the folder."""
    return archive.database.execute(f"{_BELOW} LIMIT 1", (folder,)).fetchone() is not None


def files_below(archive: Archive, folder: str, limit: int) -> list[str]:
    """The files there that sessions have read or edited last."""
    query = f"""SELECT paths.path FROM paths JOIN touches ON touches.path = paths.id
        JOIN sessions ON sessions.id = touches.session WHERE paths.id IN ({_BELOW})
        GROUP BY paths.id ORDER BY max(ended) DESC, paths.id DESC LIMIT ?2"""
    return [path for (path,) in archive.database.execute(query, (folder, limit))]


def visitors(archive: Archive, folders: Collection[str]) -> set[int]:
    """The sessions that started in these folders, entered them or touched a file there."""
    query = f"SELECT DISTINCT session FROM touches WHERE path IN ({_BELOW})"
    found = {row for folder in folders for (row,) in archive.database.execute(query, (folder,))}
    starts = archive.database.execute("SELECT id, cwd FROM sessions WHERE cwd IS NOT NULL")
    return found | {row for row, cwd in starts if any(is_within(cwd, f) for f in folders)}


def remotes_seen(archive: Archive) -> list[tuple[str, str]]:
    """The folders that sessions started in, each with the remote that it then had."""
    query = "SELECT DISTINCT cwd, remote FROM sessions WHERE cwd NOT NULL AND remote NOT NULL"
    return archive.database.execute(query).fetchall()


def is_placed_in(archive: Archive, session: int, projects: Collection[str]) -> bool:
    query = """SELECT 1 FROM placements
        WHERE project IN (SELECT value FROM json_each(?)) AND session = ?"""
    found = archive.database.execute(query, (json.dumps(list(projects)), session))
    return found.fetchone() is not None


def placed_in(archive: Archive, projects: Collection[str]) -> dict[int, list[str]]:
    """The sessions of these projects, each with all that it is in."""
    query = """SELECT session, project FROM placements WHERE session IN (
        SELECT session FROM placements WHERE project IN (SELECT value FROM json_each(?)))"""
    found: dict[int, list[str]] = {}
    for session, project in archive.database.execute(query, (json.dumps(list(projects)),)):
        found.setdefault(session, []).append(project)
    return found


def new_partings(archive: Archive, known: Collection[Project]) -> list[Project]:
    """The parted projects whose sessions have not been shared out."""
    done = (archive.fact(_PARTED) or "").split()
    return [project for project in known if project.undecided and project.id not in done]


def note_partings(archive: Archive, parted: Collection[Project]) -> None:
    done = (archive.fact(_PARTED) or "").split()
    archive.set_fact(_PARTED, " ".join([*done, *(project.id for project in parted)]))


def activity(archive: Archive, session: int) -> list[tuple[str, str, int]]:
    """Each path that the session entered, read or edited, which of these, and how often."""
    return archive.database.execute(_ACTIVITY, {"session": session}).fetchall()


def place(archive: Archive, session: int, projects: Sequence[str]) -> None:
    """Put the session in `projects`, its main one first. With none, it stays where it is."""
    database = archive.database
    query = "UPDATE sessions SET placed = 1, project = coalesce(?, project) WHERE id = ?"
    database.execute(query, (projects[0] if projects else None, session))
    if projects:
        database.execute("DELETE FROM placements WHERE session = ?", (session,))
        database.executemany(
            "INSERT INTO placements VALUES (?, ?)", [(p, session) for p in projects]
        )


def has_news_to_place(archive: Archive) -> bool:
    query = "SELECT 1 FROM sessions WHERE NOT placed AND started IS NOT NULL LIMIT 1"
    is_unplaced = archive.database.execute(query).fetchone() is not None
    return is_unplaced or _last_examined(archive) < last_arrival(archive)
