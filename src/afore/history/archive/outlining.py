"""Working out each session's episodes, remedies, commits and plans, as its events arrive.

The tables hold only event numbers and fingerprints, never text, and can always be made anew.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from afore.base.database import transaction
from afore.history.archive.calls import calls_of
from afore.history.archive.connection import Archive, last_outlined, mark_outlined, read_archive
from afore.history.archive.events import event_at, last_arrival, select_events
from afore.history.archive.remedies import TABLE
from afore.history.commits import commits_in, may_commit, sums_up_commit
from afore.history.failures.calls import Call
from afore.history.failures.command_lines import invocations_in
from afore.history.failures.endings import Found, Work, find_episodes, pasted_episode
from afore.history.failures.fixes import Evidence
from afore.history.failures.remedies import Means, Remedy, find_remedies
from afore.history.failures.signatures import Sort, error_lines, pasted_errors
from afore.history.failures.verdicts import Verdict
from afore.history.plans import PLAN_TOOLS, is_plan_file

_TABLES = ("episodes", "errors", "landmarks", "passes", "remedies")
_ASK_WITHIN_EVENTS = 30
_HARMLESS_LINES = 40
_LONGEST_FOR_HELPER = 4_000_000
_PASSES_READ = 3
"""How many passing runs of one command are read for the errors that they print."""


Outline = list[tuple[str, list[tuple[object, ...]]]]
"""What is concluded from one session: statements, each with the rows that it is run for."""


def sessions_to_outline(archive: Archive, *, anew: bool = False) -> list[int]:
    """Those that have new events; all of them if the rules have changed."""
    query = "SELECT DISTINCT session FROM events NOT INDEXED WHERE id > ? AND kind = 'output'"
    rows = archive.database.execute(query, (0 if anew else last_outlined(archive),))
    return [session for (session,) in rows]


def outline_sessions(
    archive: Archive, *, anew: bool = False, made: dict[int, Outline] | None = None
) -> list[int]:
    """Outline the sessions that are due. Returns those for which memory ran out.

    `made` has the outlines that a helper has worked out so far, going from first to last.
    """
    after, last = 0 if anew else last_outlined(archive), last_arrival(archive)
    if after == last:
        return []
    unfit, sessions = [], sessions_to_outline(archive, anew=anew)
    # From the other end, until the two meet.
    for session in reversed(sessions):
        if made is not None and session not in made:
            with suppress(MemoryError):
                made[session] = _outline_of(archive, session)
    with transaction(archive.database):
        if not after:
            archive.database.execute("DROP TABLE IF EXISTS remedies")
        _make_table(archive)
        for session in sessions:
            try:
                _save(archive, session, (made or {}).get(session) or _outline_of(archive, session))
            except MemoryError:
                unfit.append(session)
        mark_outlined(archive, last)
    return unfit


def outlines_of(afore_home: Path, sessions: Sequence[int]) -> Iterator[tuple[int, Outline]]:
    """For a helper. It leaves out a session with a text too long to be held twice."""
    query = "SELECT 1 FROM events WHERE session = ? AND size > ?"
    with read_archive(afore_home) as archive:
        for session in sessions:
            if not archive.database.execute(query, (session, _LONGEST_FOR_HELPER)).fetchone():
                yield session, _outline_of(archive, session)


def _make_table(archive: Archive) -> None:
    # Not a step of the format, so that an older archive can still be read where it is read-only.
    for statement in TABLE:
        archive.database.execute(statement)


def outline_session(archive: Archive, session: int) -> None:
    """Replace what is known of one session. For one without events, that removes it."""
    _make_table(archive)
    _save(archive, session, _outline_of(archive, session))


def _save(archive: Archive, session: int, outline: Outline) -> None:
    database = archive.database
    for table in _TABLES:
        database.execute(f"DELETE FROM {table} WHERE session = ?", (session,))
    database.execute("DELETE FROM touches WHERE session = ? AND how = 'write'", (session,))
    for statement, rows in outline:
        database.executemany(statement, rows)


def _outline_of(archive: Archive, session: int) -> Outline:
    calls = calls_of(archive, session)
    commits = [call for call in calls if _made_commit(call)]
    passing = [call for call in calls if _has_passing_check(call)]
    harmless = _harmless_errors(passing)
    work = Work(calls, commits, harmless)
    pasted = list(_pasted_episodes(archive, session, work))
    marks = [("commit", call.output.number) for call in commits]
    marks += [("plan", number) for number in _plan_calls(archive, session)]
    marks += [("pass", call.number) for call in passing]
    episodes = [*find_episodes(work), *pasted]
    for found in episodes:
        marks += [(found.ending.value, found.episode.number)] if found.ending else []
        marks += [("open", found.episode.number)] if found.is_left_open else []
    remedies = (*find_remedies(work), *_pasted_remedies(pasted))
    # The files that shell commands changed, as far as their text names them.
    writes = [(c.number, path) for c in calls if c.command and c.has_written for path in c.paths]

    def own(rows: Iterable[Iterable[object]]) -> list[tuple[object, ...]]:
        return [(session, *row) for row in rows]

    return [
        ("REPLACE INTO errors VALUES (?, ?, ?, ?, ?, ?, ?)", own(_error_rows(episodes))),
        (
            "REPLACE INTO episodes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            own(_episode_row(archive, session, found) for found in episodes),
        ),
        ("REPLACE INTO landmarks VALUES (?, ?, ?)", own(marks)),
        ("REPLACE INTO remedies VALUES (?, ?, ?, ?, ?, ?, ?, ?)", own(remedies)),
        ("REPLACE INTO passes VALUES (?, ?, '', 0)", own(zip(_accepted(calls) | harmless))),
        ("INSERT OR IGNORE INTO paths (path) VALUES (?)", [(path,) for _, path in writes]),
        (
            "INSERT OR IGNORE INTO touches SELECT ?, ?, id, 'write' FROM paths WHERE path = ?",
            own(writes),
        ),
    ]


def _made_commit(call: Call) -> bool:
    if not may_commit(call.command):
        return False
    # The failure may be that of a `git push` after the commit.
    return bool(commits_in(call.printed)) and (
        not call.output.failed or sums_up_commit(call.printed)
    )


def _has_passing_check(call: Call) -> bool:
    return any(each.verdict is Verdict.PASSED for each in call.result.checks)


def _harmless_errors(passing: Sequence[Call]) -> set[str]:
    """The signatures of lines that look like errors, and that passing runs print."""
    runs: dict[str, list[Call]] = {}
    for call in passing:
        if all(each.verdict is Verdict.PASSED for each in call.result.checks):
            runs.setdefault(call.command, []).append(call)
    read = (call for alike in runs.values() for call in (alike[0], *alike[1:][1 - _PASSES_READ :]))
    return {
        error.signature
        for call in read
        if call.result.has_passed and not _shows_failure(call)
        for error in error_lines(call.printed, _HARMLESS_LINES)
        if error.sort is not Sort.RULE
    }


def _shows_failure(call: Call) -> bool:
    """Whether the line may print an old failure too, as one that runs a test twice does."""
    return len({each.step.key for each in call.result.checks}) < len(call.result.checks)


def _pasted_episodes(archive: Archive, session: int, work: Work) -> Iterator[Found]:
    turns = {call.event.turn for call in work.calls if call.is_edit}
    clause = """WHERE session = ?1 AND kind = 'prompt' AND searchable AND NOT EXISTS (
        SELECT 1 FROM sessions WHERE id = ?1 AND relation = 'subagent') ORDER BY number"""
    prompts = list(select_events(archive, clause, session)) if turns else []
    texts = list(map(archive.lean_text, prompts))
    errors = list(map(pasted_errors, texts))
    for at, (prompt, text) in enumerate(zip(prompts, texts, strict=True)):
        if errors[at] and prompt.turn in turns:
            said = "\n".join(text[error.start : error.end] for error in errors[at])
            later = {error.signature for each in errors[at + 1 :] for error in each}
            evidence = Evidence(text, errors[at], said, is_of_code=True)
            came_back = errors[at][0].signature in later
            if found := pasted_episode(prompt, evidence, work, came_back=came_back):
                yield found


def _pasted_remedies(pasted: Sequence[Found]) -> Iterator[Remedy]:
    for episode, _, _, errors in pasted:
        for error in errors[episode.number] if episode.verification else ():
            if error.sort is Sort.FAULT:
                fix, proof = episode.rounds[0].changes[0], episode.verification
                yield Remedy(episode.number, error.signature, Means.EDIT, fix, "", proof)


def _plan_calls(archive: Archive, session: int) -> list[int]:
    rows = archive.database.execute(
        """SELECT number, NULL FROM events
        WHERE session = ?1 AND kind = 'tool' AND tool IN (SELECT value FROM json_each(?2))
        UNION ALL SELECT number, paths.path FROM touches JOIN paths ON paths.id = touches.path
        WHERE session = ?1 AND how = 'edit' AND paths.path LIKE '%plan%.md'""",
        (session, json.dumps(PLAN_TOOLS)),
    )
    return [number for number, path in rows if path is None or is_plan_file(path)]


def _accepted(calls: Sequence[Call]) -> set[str]:
    """The invocations that programs accepted."""
    accepted: set[str] = set()
    for call in calls:
        if call.command and call.has_run and not call.result.objection:
            accepted |= invocations_in(call.line, with_shapes=not call.result.has_failed)
    return accepted


def _error_rows(episodes: Sequence[Found]) -> Iterator[tuple[object, ...]]:
    for found in episodes:
        for failure, errors in found.errors.items():
            for place, error in enumerate(errors):
                yield failure, place, found.episode.number, error.signature, error.start, error.end


def _episode_row(archive: Archive, session: int, found: Found) -> tuple[object, ...]:
    episode = found.episode
    numbers, failure = episode.numbers, event_at(archive, session, episode.number)
    asked = archive.database.execute(
        """SELECT max(number) FROM events
        WHERE session = ? AND number BETWEEN ? AND ? AND kind = 'prompt'""",
        (session, numbers[0] - _ASK_WITHIN_EVENTS, numbers[0]),
    ).fetchone()[0]
    span = (asked, numbers[0], numbers[-1], failure.time if failure else 0)
    return episode.number, *span, episode.outcome.value, json.dumps(episode)
