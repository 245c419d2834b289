"""Finding the edits and reads of files, through the index of touches."""

import json
from collections.abc import Collection, Iterator
from typing import NamedTuple

from afore.agents.events import Change, EventKind, Operation
from afore.base.paths import Folding
from afore.history.archive.connection import Archive
from afore.history.archive.events import event_at, select_events
from afore.history.model import StoredEvent

_AMONG = "IN (SELECT value FROM json_each(?))"
_TOUCHES = """
SELECT touches.session, touches.number, turn, time, paths.path
FROM touches CROSS JOIN events USING (session, number) CROSS JOIN paths ON paths.id = touches.path
"""
# What an old fork copied from its parent is kept, but is not searchable.
_CHANGING = "(how = 'edit' OR how = 'write' AND searchable)"
_OF_PATHS = f"touches.path IN (SELECT id FROM paths WHERE path {_AMONG})"


class Touch(NamedTuple):
    """One event's edit or read of one file."""

    session: int
    number: int
    turn: int
    time: int
    path: str


def paths_ending(archive: Archive, end: str) -> list[str]:
    """The paths in the archive whose last parts are `end`, which has forward slashes."""
    query = """SELECT path FROM paths WHERE instr(path, ?1)
        AND substr('/' || replace(path, '\\', '/'), -length(?2)) = ?2"""
    rows = archive.database.execute(query, (end.rpartition("/")[2], f"/{end}"))
    return [path for (path,) in rows]


def paths_called(archive: Archive, name: str, folding: Folding) -> list[str]:
    """The paths in the archive whose last part such a file system takes for `name`."""
    if not any(folding):
        return paths_ending(archive, name)
    ending = f"/{folding.key(name)}"
    paths = (path for (path,) in archive.database.execute("SELECT path FROM paths"))
    return [path for path in paths if folding.key(f"/{path}").replace("\\", "/").endswith(ending)]


def edits_of_paths(archive: Archive, paths: Collection[str]) -> list[Touch]:
    """Applied or not, and by an edit tool or the shell, latest first."""
    order = f"{archive.recency_sql()} DESC, touches.number DESC"
    clause = f"WHERE {_CHANGING} AND {_OF_PATHS} ORDER BY {order}"
    return _touches(archive, clause, json.dumps(list(paths)))


def touches_in(archive: Archive, session: int, how: str = "edit", limit: int = -1) -> list[Touch]:
    """A session's edits, applied or not, or its reads, in order."""
    clause = "WHERE touches.session = ? AND how = ? ORDER BY touches.number LIMIT ?"
    return _touches(archive, clause, session, how, limit)


def edits_in_turn(archive: Archive, session: int, turn: int) -> list[Touch]:
    """Applied or not, in order."""
    clause = "WHERE touches.session = ? AND how = 'edit' AND turn = ? ORDER BY touches.number"
    return _touches(archive, clause, session, turn)


def changed_in_turn(archive: Archive, session: int, turn: int) -> set[str]:
    """The files that a turn changed or tried to, also through the shell."""
    clause = f"WHERE touches.session = ? AND {_CHANGING} AND turn = ?"
    return {touch.path for touch in _touches(archive, clause, session, turn)}


def moves_of(archive: Archive, paths: Collection[str]) -> Iterator[tuple[Touch, Change]]:
    """The applied renames from or to these paths, earliest first."""
    # A move touches two paths. Asking that first spares reading the event of each other edit.
    clause = f"""WHERE how = 'edit' AND {_OF_PATHS} AND EXISTS (
            SELECT 1 FROM touches AS other WHERE other.session = touches.session
            AND other.number = touches.number AND other.path != touches.path)
        AND instr(layout, 'move') ORDER BY time"""
    for touch in _touches(archive, clause, json.dumps(list(paths))):
        if is_applied(archive, touch):
            changes = changes_of(archive, touch)
            yield from ((touch, c) for c in changes if c.operation is Operation.MOVE)


def output_of(archive: Archive, session: int, call: int) -> StoredEvent | None:
    clause = "WHERE session = ?1 AND number > ?2 AND call = ?2 AND kind = 'output' LIMIT 1"
    return next(select_events(archive, clause, session, call), None)


def is_applied(archive: Archive, edit: Touch) -> bool:
    """Whether the edit has a result, and that is no failure or refusal."""
    output = output_of(archive, edit.session, edit.number)
    return output is not None and not output.failed


def changes_of(archive: Archive, edit: Touch) -> tuple[Change, ...]:
    """What the edit does to its file, and not to others that the same call changes."""
    event = event_at(archive, edit.session, edit.number)
    if event and event.kind is EventKind.COMMAND:
        from afore.history.provenance.shell_edits import shell_changes  # noqa: PLC0415 - spares every search

        return shell_changes(archive.text(event), edit.path)
    return tuple(c for c in archive.changes(event) if edit.path in c.paths) if event else ()


def command_of(archive: Archive, edit: Touch) -> str | None:
    """The command line, if the file was changed through the shell."""
    event = event_at(archive, edit.session, edit.number)
    return archive.text(event) if event and event.kind is EventKind.COMMAND else None


def deletes(archive: Archive, edit: Touch) -> bool:
    """Whether the edit leaves its file deleted. For most, the layout tells without the text."""
    event = event_at(archive, edit.session, edit.number)
    if event is None or (event.layout and Operation.DELETE not in event.layout):
        return False
    return [change.operation for change in changes_of(archive, edit)[-1:]] == [Operation.DELETE]


def originals_in(archive: Archive, session: int, path: str) -> dict[int | None, StoredEvent]:
    """A session's snapshots of a file, by the number of the edit that each comes before."""
    clause = """WHERE session = ?1 AND number IN (SELECT number FROM touches WHERE session = ?1
        AND how = 'snapshot' AND +path = (SELECT id FROM paths WHERE path = ?2))"""
    return {event.call: event for event in select_events(archive, clause, session, path)}


def events_before(archive: Archive, edit: Touch) -> Iterator[StoredEvent]:
    """The events of the edit's turn that come before it, nearest first."""
    clause = "WHERE session = ? AND number < ? ORDER BY number DESC"
    for event in select_events(archive, clause, edit.session, edit.number):
        if event.turn != edit.turn:
            return
        yield event


def conclusion_of(archive: Archive, edit: Touch, before: int | None = None) -> StoredEvent | None:
    """The reply that ends the edit's turn. None if the turn broke off in the midst of its work."""
    clause = """WHERE session = ?1 AND number > ?2 AND turn = ?3 AND (?4 IS NULL OR number < ?4)
        AND kind IN ('reply', 'command', 'edit') ORDER BY number DESC LIMIT 1"""
    last = next(select_events(archive, clause, edit.session, edit.number, edit.turn, before), None)
    return last if last and last.kind is EventKind.REPLY else None


def folder_of(archive: Archive, event: StoredEvent) -> str | None:
    """The working folder of one event."""
    query = "SELECT path FROM events JOIN paths ON paths.id = cwd WHERE events.id = ?"
    row = archive.database.execute(query, (event.row,)).fetchone()
    return str(row[0]) if row else None


def subagents_of(archive: Archive, name: str) -> list[int]:
    query = "SELECT id FROM sessions WHERE parent = ? AND relation = 'subagent'"
    return [row for (row,) in archive.database.execute(query, (name,))]


def _touches(archive: Archive, clause: str, *values: object) -> list[Touch]:
    return list(map(Touch._make, archive.database.execute(f"{_TOUCHES} {clause}", values)))
