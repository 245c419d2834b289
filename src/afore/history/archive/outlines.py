"""Reading the episodes, commits, plans and passes that `outlining` has worked out."""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from afore.base.refs import SessionRef
from afore.history.archive.connection import Archive
from afore.history.archive.events import event_at, select_events
from afore.history.archive.sessions import filter_sql
from afore.history.commits import Announced, commits_in
from afore.history.failures.episodes import Ending, Episode, Occurrence, Outcome, Round
from afore.history.failures.runners import bare
from afore.history.model import SessionFilter, StoredEvent
from afore.history.plans import LIST_TOOLS, PLAN_TOOLS, TASK_TOOLS, Plan, PlanCall, latest_plans

_AMONG = "IN (SELECT value FROM json_each(?))"
_NEAR_EVENTS = 8
_CLOSING_EVENTS = 3


class StoredEpisode(NamedTuple):
    """An episode, and where and when it began."""

    session: int
    time: int
    episode: Episode


def episodes_in(
    archive: Archive, wanted: SessionFilter, outcomes: Collection[Outcome], limit: int | None
) -> tuple[list[StoredEpisode], int]:
    """The latest episodes that began within the filter's dates, and how many there are."""
    within, values = _within(wanted, dated=True)
    clause = f"WHERE {within} AND outcome {_AMONG}"
    values.append(json.dumps(list(outcomes)))
    [(total,)] = archive.database.execute(f"SELECT count(*) FROM episodes {clause}", values)
    order = f"ORDER BY {archive.recency_sql()} DESC, number DESC LIMIT ?"
    return _episodes(archive, f"{clause} {order}", *values, -1 if limit is None else limit), total


def episodes_between(archive: Archive, session: int, first: int, last: int) -> list[StoredEpisode]:
    clause = "WHERE session = ? AND first <= ? AND last >= ? ORDER BY number"
    return _episodes(archive, clause, session, last, first)


def episodes_left_open(archive: Archive, session: int) -> list[StoredEpisode]:
    """Those that were still failing when the session ended, latest first."""
    clause = """WHERE session = ?1 AND number IN (
        SELECT number FROM landmarks WHERE session = ?1 AND mark = 'open') ORDER BY last DESC"""
    return _episodes(archive, clause, session)


def ending_of(archive: Archive, session: int, episode: Episode) -> Ending | None:
    """What closed the episode, which may be given from a later failure on."""
    query = """SELECT mark FROM landmarks
        WHERE session = ?1 AND mark IN (SELECT value FROM json_each(?3)) AND number = coalesce(
            (SELECT episode FROM errors WHERE session = ?1 AND number = ?2), ?2)"""
    values = (session, episode.number, json.dumps(list(Ending)))
    row = archive.database.execute(query, values).fetchone()
    return Ending(row[0]) if row else None


def episode_called(archive: Archive, session: int, number: int) -> Episode | None:
    found = _episodes(archive, "WHERE session = ? AND number = ?", session, number)
    return found[0].episode if found else None


def episode_around(archive: Archive, session: int, number: int) -> Episode | None:
    """The episode that an event is part of, or lies in the midst of."""
    # Before its first command, only the ask belongs to an episode.
    clause = """WHERE session = ?1 AND (ask = ?2 OR first <= ?2) AND last >= ?3
        ORDER BY number DESC LIMIT 20"""
    near = []
    for _, _, episode in _episodes(archive, clause, session, number, number - _CLOSING_EVENTS):
        numbers = episode.numbers
        distance = min(abs(number - own) for own in numbers)
        if number > numbers[-1] and not _same_turn(archive, session, number, numbers[-1]):
            continue
        if distance <= _NEAR_EVENTS or number < numbers[0]:
            near.append((distance, episode))
    return min(near, key=lambda pair: pair[0])[1] if near else None


def stated_error(
    archive: Archive, failure: StoredEvent, signature: str | None = None
) -> tuple[str, str] | None:
    """The line that states a failure's main error, or the given one; and its signature.

    A line that passing runs of the project print too comes last.
    """
    query = """SELECT start, stop, signature FROM errors
        WHERE session = ? AND number = ? ORDER BY place"""
    rows = archive.database.execute(query, (failure.session, failure.number)).fetchall()
    # This looks into every session of the project, so it is asked as seldom as can be.
    passing = """SELECT 1 FROM passes WHERE command = ?2 AND passes.session IN (
        SELECT b.id FROM sessions a JOIN sessions b USING (project) WHERE a.id = ?1) LIMIT 1"""
    choices = chain(
        (row for row in rows if row[2] == signature or len(rows) == 1),
        (
            r
            for r in rows
            if not archive.database.execute(passing, (failure.session, r[2])).fetchall()
        ),
        rows,
    )
    row = next(choices, None)
    return (bare(archive.text(failure)[row[0] : row[1]]), row[2]) if row else None


def occurrences(
    archive: Archive, wanted: SessionFilter, signatures: Sequence[str] | None = None
) -> list[Occurrence]:
    """Where these errors were seen, latest first. Without any, each failure's main error."""
    within, values = _within(wanted, dated=True, column="+episodes.session")
    chosen = "place = 0" if signatures is None else f"signature {_AMONG}"
    rows = archive.database.execute(
        f"""SELECT signature, errors.session, episode, max(errors.number), time, outcome
        FROM errors CROSS JOIN episodes
            ON episodes.session = errors.session AND episodes.number = episode
        WHERE {within} AND {chosen} GROUP BY 1, 2, 3 ORDER BY {archive.recency_sql()} DESC""",
        values if signatures is None else [*values, json.dumps(list(signatures))],
    )
    return [Occurrence._make((*row[:5], Outcome(row[5]))) for row in rows]


def repeated_errors(
    archive: Archive, wanted: SessionFilter, limit: int
) -> Iterator[tuple[str, str, int, int]]:
    """Main errors of several sessions: the latest one's ref and line, the sessions, its time."""
    conditions, values = filter_sql(wanted)
    # Beside max(), SQLite takes the other columns from the row that has the maximum.
    rows = archive.database.execute(
        f"""SELECT name, session, number, start, stop, spread, last FROM (
            SELECT errors.*, count(DISTINCT errors.session) AS spread, time AS last,
                max({archive.recency_sql()}) AS recency
            FROM episodes CROSS JOIN errors
                ON errors.session = episodes.session AND errors.number = episodes.number
            WHERE place = 0 AND time >= coalesce(?, time) AND episodes.session IN (
                SELECT id FROM sessions WHERE started IS NOT NULL {conditions})
            GROUP BY signature HAVING spread > 1 ORDER BY spread DESC, recency DESC LIMIT ?
        ) JOIN sessions ON id = session ORDER BY spread DESC, recency DESC""",
        (wanted.since, *values, limit),
    )
    for name, session, number, start, stop, spread, last in rows.fetchall():
        if event := event_at(archive, session, number):
            yield str(SessionRef(name, number)), archive.text(event)[start:stop], spread, last


def signatures_at(archive: Archive, session: int, number: int) -> list[str]:
    """The main errors of the episode that holds this event."""
    query = """SELECT DISTINCT signature FROM errors WHERE session = ?1 AND place = 0
        AND episode IN (SELECT number FROM episodes
            WHERE session = ?1 AND ?2 BETWEEN first AND last)"""
    return [signature for (signature,) in archive.database.execute(query, (session, number))]


def commits_made(
    archive: Archive, sessions: Collection[int]
) -> Iterator[tuple[StoredEvent, Announced]]:
    """The commits of these sessions, latest first. Texts are read only as far as this is."""
    order = f"{archive.recency_sql()} DESC, events.number DESC"
    for event in _landmarks(archive, sessions, "commit", order):
        yield from ((event, commit) for commit in reversed(commits_in(archive.text(event))))


def plans_of(archive: Archive, session: int) -> list[Plan]:
    """The session's plans in their latest state. A call that failed or was refused changed none."""
    refused = _refused(archive, session)
    events = _landmarks(archive, [session], "plan", "events.number")
    applied = [event for event in events if event.number not in refused]
    # Each list replaces the one before.
    stale = {event.number for event in [e for e in applied if e.tool in LIST_TOOLS][:-2]}
    return latest_plans(
        PlanCall(event, archive.text(event), _result(archive, event), archive.changes(event))
        for event in applied
        if event.number not in stale
    )


def plans_after(archive: Archive, session: int, calls: Sequence[StoredEvent]) -> dict[int, Plan]:
    """By number, the plan as each of these calls left it, or as it proposed it."""

    def read(event: StoredEvent) -> PlanCall:
        return PlanCall(event, archive.text(event), _result(archive, event))

    # A call about one task says nothing of the others.
    tasks = []
    if any(call.tool in TASK_TOOLS for call in calls):
        refused, events = (
            _refused(archive, session),
            _landmarks(archive, [session], "plan", "events.number"),
        )
        tasks = [read(e) for e in events if e.tool in TASK_TOOLS and e.number not in refused]
    plans = {}
    for call in (call for call in calls if call.tool in PLAN_TOOLS):
        earlier = (task for task in tasks if task.event.number <= call.number)
        found = latest_plans(earlier if call.tool in TASK_TOOLS else [read(call)])
        if found and found[0].event.number == call.number:
            plans[call.number] = found[0]
    return plans


def _refused(archive: Archive, session: int) -> set[int]:
    query = "SELECT call FROM events INDEXED BY failures WHERE session = ? AND failed"
    return {call for (call,) in archive.database.execute(query, (session,))}


def _result(archive: Archive, call: StoredEvent) -> str:
    clause = "WHERE session = ?1 AND number BETWEEN ?2 AND ?2 + 100 AND call = ?2 LIMIT 1"
    output = next(select_events(archive, clause, call.session, call.number), None)
    return archive.text(output) if output else ""


def _landmarks(
    archive: Archive, sessions: Collection[int], mark: str, order: str
) -> Iterator[StoredEvent]:
    clause = f"""WHERE id IN (SELECT id FROM landmarks CROSS JOIN events USING (session, number)
        WHERE landmarks.session {_AMONG} AND mark = ?) ORDER BY {order}"""
    return select_events(archive, clause, json.dumps(list(sessions)), mark)


def _same_turn(archive: Archive, session: int, *numbers: int) -> bool:
    events = (event_at(archive, session, number) for number in numbers)
    return len({event and event.turn for event in events}) == 1


def _within(
    wanted: SessionFilter, *, dated: bool = False, column: str = "session"
) -> tuple[str, list[object]]:
    conditions, values = filter_sql(wanted)
    sql = f"{column} IN (SELECT id FROM sessions WHERE started IS NOT NULL {conditions})"
    if dated:
        sql += " AND time >= coalesce(?, time) AND time < coalesce(?, time + 1)"
        values += [wanted.since, wanted.until]
    return sql, values


def _episodes(archive: Archive, clause: str, *values: object) -> list[StoredEpisode]:
    found = []
    query = f"SELECT session, time, shape FROM episodes {clause}"
    for session, time, shape in archive.database.execute(query, values):
        rounds, verification, commit = json.loads(shape)
        episode = Episode([Round(*part) for part in rounds], verification, commit)
        found.append(StoredEpisode(session, time, episode))
    return found
