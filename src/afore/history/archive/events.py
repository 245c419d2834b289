"""Reading events: by number, by turn, the latest, and prompts with what they answer."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from afore.agents.events import CALLS, EventKind, Relation
from afore.history.archive.connection import Archive
from afore.history.archive.sessions import filter_sql
from afore.history.commits import may_commit
from afore.history.model import SessionFilter, StoredEvent
from afore.history.plans import PROPOSAL_TOOLS, is_plan_file, proposed_plan
from afore.history.proposals import is_short_answer, proposal_answered
from afore.history.titles import is_bare_request, is_setting

_COLUMNS = ", ".join(("events.id", *(f"events.{name}" for name in StoredEvent._fields[1:])))
_KINDS = {kind.value: kind for kind in EventKind}

_LONGEST_TALK = 200_000
"""Nobody types more bytes than this. Such a prompt is a pasted log."""
_SHORTEST_FINDING = 200
_ANNOUNCING = (
    r"(?i)\b(?:let me|let['\u2019]s|I['\u2019]ll|I will|I['\u2019]m (?:going to|now)|I need to)\b"
    r"|(?:^|[.!] +|\n)(?:now|next|first|(?!\w*thing\b)\w{3,}ing)\b"
    r"|(?::|…|\.\.\.)\**\Z"
)

_MOST_PROMPTS_BACK = 6
_END = 1 << 40
# A slash command without arguments is kept as context, and starts no turn.
# Of a prompt or a reply: that it is no copy of another session's, kept only for its ref.
_IS_OWN = "(searchable OR NOT size)"
_MAY_BE_TALK = f"""(searchable AND kind NOT IN ('output', 'snapshot', 'notice')
    AND (kind != 'tool' OR tool IN ({", ".join(map(repr, PROPOSAL_TOOLS))})))"""
_MAY_BE_COMMAND = "(kind = 'context' AND size BETWEEN 2 AND 80)"


def select_events(archive: Archive, clause: str, *values: object) -> Iterator[StoredEvent]:
    """The events that an SQL `clause` picks. For the modules of this package."""
    return map(_event, archive.database.execute(f"SELECT {_COLUMNS} FROM events {clause}", values))


def event_at(archive: Archive, session: int, number: int) -> StoredEvent | None:
    return next(select_events(archive, "WHERE session = ? AND number = ?", session, number), None)


def events_of(archive: Archive, session: int, kinds: Sequence[EventKind] = ()) -> list[StoredEvent]:
    """A session's events in order; all of them, or those of some kinds."""
    of_kind = f"AND kind IN ({', '.join('?' * len(kinds))})" if kinds else ""
    clause = f"WHERE session = ? {of_kind} ORDER BY number"
    return list(select_events(archive, clause, session, *kinds))


def events_in_blocks(archive: Archive, blocks: Sequence[int]) -> list[StoredEvent]:
    clause = "WHERE size AND block IN (SELECT value FROM json_each(?)) ORDER BY block"
    return list(select_events(archive, clause, json.dumps(blocks)))


def unsearched_calls(archive: Archive, session: int) -> list[StoredEvent]:
    clause = "WHERE session = ? AND NOT searchable AND kind IN ('command', 'tool') ORDER BY number"
    return list(select_events(archive, clause, session))


def event_numbers(archive: Archive, session: int, kinds: Sequence[EventKind]) -> list[int]:
    query = f"""SELECT number FROM events
        WHERE session = ? AND kind IN ({", ".join("?" * len(kinds))}) ORDER BY number"""
    return [number for (number,) in archive.database.execute(query, (session, *kinds))]


def arrivals(
    archive: Archive, after: int, limit: int, *, only_talk: bool = False
) -> list[StoredEvent]:
    """The events that came in after the one in row `after`, in that order.

    `only_talk` leaves out most of those that cannot change what was said in a turn.
    """
    among = f"AND (revised OR {_MAY_BE_TALK})" if only_talk else ""
    return list(select_events(archive, f"WHERE id > ? {among} ORDER BY id LIMIT ?", after, limit))


def last_arrival(archive: Archive) -> int:
    row: int | None = archive.database.execute("SELECT max(id) FROM events").fetchone()[0]
    return row or 0


def last_prompt(archive: Archive, session: int) -> StoredEvent | None:
    clause = "WHERE session = ? AND kind = 'prompt' ORDER BY number DESC LIMIT 1"
    return next(select_events(archive, clause, session), None)


def edit_applied(archive: Archive, event: StoredEvent) -> bool | None:
    """False for an edit that was refused or failed. None without a result, or for other events."""
    if event.kind is not EventKind.EDIT:
        return None
    clause = "WHERE session = ?1 AND number > ?2 AND call = ?2 AND kind = 'output' LIMIT 1"
    output = next(select_events(archive, clause, event.session, event.number), None)
    return not output.failed if output else None


def paths_of(archive: Archive, event: StoredEvent) -> tuple[str, ...]:
    """The files that the event edits, reads or is a snapshot of."""
    rows = archive.database.execute(
        """SELECT paths.path FROM touches JOIN paths ON paths.id = touches.path
        WHERE session = ? AND number = ? AND how != 'enter'""",
        (event.session, event.number),
    )
    return tuple(path for (path,) in rows)


def _event(row: Sequence[Any]) -> StoredEvent:
    return tuple.__new__(StoredEvent, (*row[:4], _KINDS[row[4]], *row[5:]))


# Turns: a prompt, and everything up to the next one.


class Turn(NamedTuple):
    """Where a turn starts and how it ends."""

    first: int
    last: int
    prompt: StoredEvent | None
    last_reply: StoredEvent | None
    conclusion: StoredEvent | None
    """Its last reply. If work went on after that, its longest, unless all only announce work."""


def turn_at(archive: Archive, session: int, turn: int) -> Turn:
    query = """SELECT min(number), max(number),
        max(number) FILTER (WHERE kind IN ('command', 'edit', 'tool'))
        FROM events WHERE session = ? AND turn = ?"""
    [(first, last, last_call)] = archive.database.execute(query, (session, turn))
    clause = """WHERE session = ? AND number BETWEEN ? AND ? AND turn = ?
        AND kind IN ('prompt', 'reply') AND searchable ORDER BY number"""
    said = list(select_events(archive, clause, session, first, last, turn))
    prompt = next((event for event in said if event.kind is EventKind.PROMPT), None)
    replies = [event for event in said if event.kind is EventKind.REPLY]
    conclusion = last_reply = replies[-1] if replies else None
    if last_reply and last_reply.number < (last_call or 0):
        findings = [reply for reply in replies if not _is_announcement(archive, reply)]
        conclusion = max(findings, key=lambda reply: reply.size, default=None)
    return Turn(first or 0, last or 0, prompt, last_reply, conclusion)


def _is_announcement(archive: Archive, reply: StoredEvent) -> bool:
    """Whether a reply is brief, and says what the agent is about to do."""
    if reply.size >= _SHORTEST_FINDING:
        return False
    return re.search(_ANNOUNCING, archive.text(reply).strip()) is not None


def talk_in(
    archive: Archive, session: int, turns: Collection[int], last_row: int
) -> Iterator[StoredEvent]:
    """What people and agents wrote in prose in these turns, in order, up to a row.

    That is prompts, replies, thinking and summaries; and plans, commits and pull requests.
    """
    clause = f"""WHERE session = ? AND turn IN (SELECT value FROM json_each(?)) AND +id <= ?
        AND size <= ? AND {_MAY_BE_TALK} ORDER BY number"""
    values = (session, json.dumps(list(turns)), last_row, _LONGEST_TALK)
    return (event for event in select_events(archive, clause, *values) if _is_talk(archive, event))


def _is_talk(archive: Archive, event: StoredEvent) -> bool:
    if event.kind is EventKind.COMMAND:
        command = archive.text(event)
        return may_commit(command) or " pr create" in command or " mr create" in command
    if event.kind is EventKind.EDIT:
        return any(map(is_plan_file, paths_of(archive, event)))
    return True


# What the user asked, and what a prompt such as "2" or "yes" answers.


class Answered(NamedTuple):
    """What came before a short answer."""

    proposal: str | None
    """The agent's words that it picks or agrees to. None when that is not clear."""
    reply: StoredEvent | None
    """The reply or plan that ended the turn before."""
    request: StoredEvent | None
    """The user's last prompt that stands on its own."""


def answered(archive: Archive, prompt: StoredEvent) -> Answered | None:
    """None for a prompt that stands on its own."""
    text = archive.text(prompt)
    if not is_short_answer(text):
        return None
    request, last = _request_before(archive, prompt), _step_before(archive, prompt)
    if last and last.kind is EventKind.REPLY:
        return Answered(proposal_answered(text, archive.text(last)), last, request)
    if last and last.tool in PROPOSAL_TOOLS and (plan := proposed_plan(archive.text(last))):
        return Answered(plan.partition("\n")[0].strip("# "), last, request)
    return Answered(None, None, request)


def asks_before(archive: Archive, session: int, number: int = _END) -> Iterator[StoredEvent]:
    """Prompts and bare slash commands, latest first, without settings such as `/model opus`."""
    clause = f"""WHERE session = ? AND number < ?
        AND (kind = 'prompt' AND {_IS_OWN} OR {_MAY_BE_COMMAND}) ORDER BY number DESC"""
    for event in select_events(archive, clause, session, number):
        text = archive.text(event)
        if not is_setting(text) if event.kind is EventKind.PROMPT else is_bare_request(text):
            yield event


def commands_in_turn(archive: Archive, session: int, turn: int) -> list[int]:
    """The numbers of the bare slash commands, each of which begins other work."""
    clause = f"WHERE session = ? AND turn = ? AND {_MAY_BE_COMMAND} ORDER BY number"
    events = select_events(archive, clause, session, turn)
    return [event.number for event in events if is_bare_request(archive.text(event))]


def _request_before(archive: Archive, prompt: StoredEvent) -> StoredEvent | None:
    """The last earlier prompt that stands on its own."""
    earlier = islice(asks_before(archive, prompt.session, prompt.number), _MOST_PROMPTS_BACK)
    return next((each for each in earlier if not is_short_answer(archive.text(each))), None)


def requests_under_way(archive: Archive, prompt: StoredEvent) -> list[StoredEvent]:
    """What a short answer or an interruption goes on from, back to where that work began."""
    found, later = [], prompt
    for earlier in islice(asks_before(archive, prompt.session, prompt.number), _MOST_PROMPTS_BACK):
        last = _step_before(archive, later)
        broke_in = last is not None and last.kind in (*CALLS, EventKind.PROMPT)
        if not broke_in and not is_short_answer(archive.text(later)):
            break
        before = answered(archive, earlier)
        if before is None or (broke_in and before.proposal):
            found.append(earlier)
        later = earlier
    return found


def _step_before(archive: Archive, prompt: StoredEvent) -> StoredEvent | None:
    """What the prompt follows: a reply if the agent had finished, a call if the user broke in."""
    clause = """WHERE session = ? AND number < ?
        AND kind IN ('prompt', 'reply', 'command', 'edit', 'tool') ORDER BY number DESC"""
    for step in select_events(archive, clause, prompt.session, prompt.number):
        if step.kind is not EventKind.PROMPT or not is_setting(archive.text(step)):
            return step
    return None


def prompt_in_full(archive: Archive, prompt: StoredEvent) -> str:
    """The prompt's text; for a short answer, as in `2 → Cap the basket`."""
    text, before = archive.text(prompt), answered(archive, prompt)
    return f"{text.strip()} → {before.proposal}" if before and before.proposal else text


# What a recap asks of the archive. Each query reads a session from its end, or only an index.


def families(archive: Archive, wanted: SessionFilter, without: str | None) -> list[list[int]]:
    """The rows of each session followed by those of its subagents, the latest work first."""
    conditions, values = filter_sql(wanted)
    rows = archive.database.execute(
        f"""SELECT name, id, iif(relation = ?, parent, NULL) FROM sessions
        WHERE started IS NOT NULL {conditions} {archive.latest_sessions_first}""",
        (Relation.SUBAGENT.value, *values),
    )
    known = {name: (row, parent) for name, row, parent in rows}
    found: dict[str, list[int]] = {}
    for name, (row, _) in known.items():
        line = [name]
        while (parent := known[line[-1]][1]) in known and parent not in line:
            line.append(parent)
        if without is None or without not in (*line, parent):
            family = found.setdefault(line[-1], [known[line[-1]][0]])
            if len(line) > 1:
                family.append(row)
    return list(found.values())


def last_events(
    archive: Archive, session: int, kind: EventKind, limit: int, before: int = 1 << 40
) -> list[StoredEvent]:
    """Latest first."""
    clause = f"""WHERE session = ? AND number < ? AND kind = ?
        AND (kind NOT IN ('prompt', 'reply') OR {_IS_OWN}) ORDER BY number DESC LIMIT ?"""
    return list(select_events(archive, clause, session, before, kind.value, limit))


def calls_after(archive: Archive, event: StoredEvent) -> int:
    """How many commands and edits its session made after an event."""
    query = """SELECT count(*) FROM events
        WHERE session = ? AND number > ? AND kind IN ('command', 'edit')"""
    return int(archive.database.execute(query, (event.session, event.number)).fetchone()[0])


def talk_between(archive: Archive, session: int, after: int, before: int) -> list[StoredEvent]:
    """The agent's thinking and replies between two events."""
    clause = """WHERE session = ? AND number > ? AND number < ? AND kind IN ('thinking', 'reply')
        ORDER BY number LIMIT 20"""
    return list(select_events(archive, clause, session, after, before))


def files_changed(archive: Archive, sessions: Collection[int]) -> list[str]:
    """The files that these sessions changed by tool or shell, latest first. Less failed edits."""
    # The pairs are packed into one number, since SQLite scans a list of pairs for each miss.
    rows = archive.database.execute(
        """SELECT paths.path FROM touches CROSS JOIN paths ON paths.id = touches.path
        WHERE session IN (SELECT value FROM json_each(?1)) AND how IN ('edit', 'write')
            AND session << 32 | number NOT IN (SELECT session << 32 | call
                FROM events INDEXED BY failures
                WHERE session IN (SELECT value FROM json_each(?1)) AND failed AND call IS NOT NULL)
        GROUP BY touches.path ORDER BY max(number) DESC""",
        (json.dumps(list(sessions)),),
    )
    return [path for (path,) in rows]


def activity_by_project(archive: Archive) -> list[tuple[str, int, str, int]]:
    """A project's id, and the row, agent and last moment of one session that worked in it."""
    return archive.database.execute(
        f"""SELECT placements.project, id, agent, {archive.ended_sql}
        FROM placements JOIN sessions ON id = session WHERE started IS NOT NULL"""
    ).fetchall()


def unplaced_folders(archive: Archive) -> list[tuple[str | None, int, str, int]]:
    """Each folder with sessions in no project: their number, their agents and the last moment."""
    # Beside max(), SQLite takes the other columns from the row that has the maximum.
    rows = archive.database.execute(
        f"""SELECT cwd, count(*), group_concat(DISTINCT agent), {archive.ended_sql},
            max({archive.recency_sql(archive.ended_sql)}) FROM sessions
        WHERE started IS NOT NULL AND project IS NULL GROUP BY cwd ORDER BY 5 DESC"""
    )
    return [row[:4] for row in rows]


# What people typed, across sessions.


def user_prompts(archive: Archive, wanted: SessionFilter) -> list[StoredEvent]:
    """In the order in which their texts are stored. A subagent's were written by its parent."""
    conditions, values = filter_sql(wanted)
    # The index is used only if its own condition is spelt out.
    clause = f"""INDEXED BY openings_by_key WHERE kind IN ('prompt', 'summary') AND +kind = 'prompt'
        AND searchable
        AND +session IN (SELECT id FROM sessions
            WHERE started IS NOT NULL AND relation IS NOT 'subagent' {conditions})
        ORDER BY block, start"""
    return list(select_events(archive, clause, *values))


def edited_before(archive: Archive, prompt: StoredEvent) -> list[str]:
    """The files that were edited in the turn that this prompt answers."""
    rows = archive.database.execute(
        """SELECT DISTINCT paths.path FROM touches CROSS JOIN paths ON paths.id = touches.path
        WHERE session = ?1 AND how = 'edit' AND number < ?2 AND number > coalesce(
            (SELECT number FROM events WHERE session = ?1 AND number < ?2 AND kind = 'prompt'
                ORDER BY number DESC LIMIT 1), 0)""",
        (prompt.session, prompt.number),
    )
    return [path for (path,) in rows]
