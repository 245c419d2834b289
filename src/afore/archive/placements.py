"""Where sessions worked, and the projects that they were placed in."""

from collections.abc import Sequence

from afore.archive.connection import Archive
from afore.base.values import frozen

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
        """SELECT id, cwd, repository, remote, project, NOT placed FROM sessions
        WHERE started IS NOT NULL AND (NOT placed OR (? AND project IS NULL) OR ?)
        ORDER BY ended""",
        (unplaced, everything),
    )
    return [Whereabouts(*row) for row in rows]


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
    return archive.database.execute(query).fetchone() is not None
