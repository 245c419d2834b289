"""Where work stopped, across agents, within a budget of tokens."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from itertools import islice

from afore.agents.events import EventKind, Relation
from afore.agents.registry import AGENTS, calling_agent, live_session
from afore.base.environment import Environment
from afore.base.errors import UsageError
from afore.base.refs import SessionRef
from afore.base.strings import clip, token_cost
from afore.base.values import field, frozen, replace
from afore.history.archive.connection import Archive
from afore.history.archive.events import (
    asks_before,
    calls_after,
    families,
    files_changed,
    last_events,
    prompt_in_full,
)
from afore.history.archive.outlines import commits_made
from afore.history.archive.sessions import children_of, has_transcript, session_called, sessions_at
from afore.history.failures.left_open import LeftOpen, open_failures
from afore.history.failures.reports import clip_error, error_of, short_path, text_at
from afore.history.last_work import unfinished_items
from afore.history.listing import SessionSelection
from afore.history.model import NAMESAKE_MARK, Session, SessionFilter
from afore.history.opening import History, NotIndexed, Scope, open_history
from afore.history.plans import PlanItem
from afore.history.twins import sessions_elsewhere

DEFAULT_SESSIONS = 5
DEFAULT_BUDGET = 1500
LEAST_BUDGET = 300

NO_FOLDER = " # no such folder here now"
_FRAME_TOKENS = 110
"""For the heading, a warning, and the line that names the sessions left out."""
_LINE_TOKENS = 5
_NAMED_OMISSIONS = 3
_DETAIL = (5, 3, 1, 0)
"""How many entries of each kind a session gets, tried in turn until it fits."""


@frozen
class RecapCommit:
    """A commit that the session made."""

    sha: str
    subject: str
    ref: str = field(default="", repr=False, compare=False)
    """The event that made it. A squashed commit is not in the repository, but this still opens."""


@frozen
class OpenFailure:
    """A command that the session left failing, and that no session has since seen pass."""

    ref: str
    command: str
    error: str
    passed_later: str | None = None
    """The ref of another command, in a later session, that checks the same and passed."""


@frozen(kw_only=True)
class SessionRecap:
    """Where one session stopped. The work of its subagents counts as its own."""

    ref: str
    agent: str
    project: str | None
    branch: str | None
    ended: datetime
    asks: tuple[str, ...]
    """The last few, in the order that they were made."""
    answer: str | None
    """None if the last ask got none."""
    files: tuple[str, ...]
    commits: tuple[RecapCommit, ...]
    open_failures: tuple[OpenFailure, ...]
    unfinished: tuple[PlanItem, ...]
    resume: str | None
    left_out: dict[str, int]
    """How many more files, commits, open failures and plan items there are."""
    title: str = ""
    is_cut_short: bool = False
    """Whether work went on after `answer`, which then is no conclusion."""
    lacks_folder: bool = field(default=False, repr=False)
    """True if the folder which `resume` moves to is not on this machine."""


@frozen(kw_only=True)
class Recap:
    """The latest sessions, latest first."""

    project: str | None
    today: date
    since: date | None
    items: tuple[SessionRecap, ...]
    total: int
    """How many sessions there are, the caller's own aside."""
    omitted: tuple[str, ...]
    """The first few of those that the limit or the budget left out."""
    own_session_left_out: bool
    agents: tuple[str, ...]
    """Whose transcripts were looked for."""
    not_indexed: NotIndexed | None
    warnings: tuple[str, ...]


def recap(
    env: Environment,
    selection: SessionSelection | None = None,
    *,
    limit: int = DEFAULT_SESSIONS,
    budget: int = DEFAULT_BUDGET,
) -> Recap:
    """Where the latest sessions stopped, in about `budget` tokens of text at most."""
    if budget < LEAST_BUDGET:
        raise UsageError(f"A recap needs a budget of at least {LEAST_BUDGET} tokens.")
    with open_history(env) as history:
        archive, live = history.archive, live_session(env)
        scope, wanted = (selection or SessionSelection()).resolve(history)
        found = families(archive, wanted, live)
        items = _fitting(history, wanted, found[:limit], budget - _FRAME_TOKENS)
        if not found and scope:
            own = history.projects.by_id(next(iter(wanted.projects or ()), None))
            history.warnings.extend(sessions_elsewhere(history, own))
        following = [rows[0] for rows in found[len(items) :][:_NAMED_OMISSIONS]]
        omitted = sessions_at(archive, following)
        return Recap(
            project=scope,
            today=env.today,
            since=None if wanted.since is None else env.local_time(wanted.since).date(),
            items=tuple(items),
            total=len(found),
            omitted=tuple(omitted[row].ref() for row in following),
            own_session_left_out=bool(live and session_called(archive, live, exactly=True)),
            agents=wanted.agents or tuple(agent.name for agent in AGENTS),
            not_indexed=history.not_indexed or None,
            warnings=tuple(history.warnings),
        )


def recap_of(env: Environment, ref: SessionRef) -> SessionRecap:
    """Where one session stopped, in as much detail as a recap ever gives."""
    with open_history(env, as_is=True, whole=not calling_agent(env)) as history:
        session = history.session(ref)
        project = history.projects.by_id(session.project) if session.project else None
        rows = [member.row for member in _with_subagents(history.archive, session)]
        return _shortened(_session_recap(history, Scope(project).sessions, rows), _DETAIL[0])


def _with_subagents(archive: Archive, session: Session) -> list[Session]:
    family = [session]
    for member in family:
        own = (each for each in children_of(archive, member) if each.relation is Relation.SUBAGENT)
        family += [each for each in own if each not in family]
    return family


def _fitting(
    history: History, wanted: SessionFilter, found: Sequence[list[int]], tokens: int
) -> list[SessionRecap]:
    items: list[SessionRecap] = []
    for rows in found:
        whole = _session_recap(history, wanted, rows)
        # A session leaves half of what remains to those before it, if it can.
        share = tokens if rows is found[-1] else tokens // 2
        forms = [_shortened(whole, most) for most in _DETAIL]
        fitting = [form for form in forms[:-1] if _cost(form) <= share]
        fitting += [form for form in forms[-2:] if _cost(form) <= tokens]
        if not fitting:
            break
        items.append(fitting[0])
        tokens -= _cost(fitting[0])
    return items


def _session_recap(history: History, wanted: SessionFilter, rows: list[int]) -> SessionRecap:
    archive = history.archive
    family = sessions_at(archive, rows)
    session = family[rows[0]]
    project = history.projects.by_id(session.project) if session.project else None
    asks = list(islice(asks_before(archive, session.row), 3))
    replies = last_events(archive, session.row, EventKind.REPLY, 1)
    answered = replies and (not asks or replies[0].number > asks[0].number)
    commits = list(_standing_commits(archive, family))
    files = (short_path(path, project, session) for path in files_changed(archive, rows))
    failures = list(open_failures(archive, wanted, [family[row] for row in rows]))
    return SessionRecap(
        ref=session.ref(),
        title=session.title,
        agent=session.agent,
        project=project.name if project else None,
        branch=session.branch,
        ended=history.env.local_time(max((s.ended for s in family.values()), key=history.recency)),
        asks=tuple(clip(prompt_in_full(archive, ask), 240) for ask in reversed(asks)),
        answer=clip(archive.text(replies[0]), 480) if answered else None,
        files=tuple(dict.fromkeys(files)),
        commits=tuple(commits[: _DETAIL[0]]),
        open_failures=tuple(_failure(history, failure) for failure in failures[: _DETAIL[0]]),
        unfinished=tuple(unfinished_items(archive, session)),
        resume=_resume_command(history, session),
        is_cut_short=bool(answered and calls_after(archive, replies[0])),
        lacks_folder=bool(session.cwd and not os.path.isdir(session.cwd)),
        left_out={
            "commits": len(commits[_DETAIL[0] :]),
            "open_failures": len(failures[_DETAIL[0] :]),
        },
    )


def _standing_commits(archive: Archive, family: Mapping[int, Session]) -> Iterator[RecapCommit]:
    """Latest first, less those that `--amend` replaced or a rebase only replayed."""
    amending = None
    for output, commit in commits_made(archive, list(family)):
        command = text_at(archive, output.session, output.call or 0)
        is_replayed = commit.branch is None and "rebase" in command
        if amending != (output.session, commit.branch) and not is_replayed:
            ref = family[output.session].ref(output.number)
            yield RecapCommit(commit.sha, clip(commit.subject, 80), ref)
        amending = (output.session, commit.branch) if "--amend" in command else None


def _failure(history: History, left: LeftOpen) -> OpenFailure:
    session, number = left.session, left.failure.output.number
    error, _ = error_of(history.archive, session.row, number)
    return OpenFailure(
        session.ref(number), clip(left.command, 100), clip_error(error, 140), left.passed_later
    )


def _resume_command(history: History, session: Session) -> str | None:
    pattern = next((agent.resume for agent in AGENTS if agent.name == session.agent), None)
    is_own = session.relation is not Relation.SUBAGENT
    if not (pattern and is_own and has_transcript(history.archive, session.row)):
        return None
    agents_id = re.sub(rf"{NAMESAKE_MARK}[0-9a-f]{{6}}$", "", session.id)
    command = pattern.format(id=shlex.quote(agents_id))
    return f"cd {shlex.quote(session.cwd)} && {command}" if session.cwd else command


def _shortened(whole: SessionRecap, most: int) -> SessionRecap:
    left_out = {
        "files": len(whole.files[most * 3 :]),
        "commits": len(whole.commits[most:]) + whole.left_out["commits"],
        "open_failures": len(whole.open_failures[most:]) + whole.left_out["open_failures"],
        "unfinished": len(whole.unfinished[most * 2 :]),
    }
    length = 80 * (most + 1)
    return replace(
        whole,
        asks=tuple(clip(ask, length) for ask in whole.asks[-max(most, 1) :]),
        answer=whole.answer and clip(whole.answer, length),
        files=whole.files[: most * 3],
        commits=whole.commits[:most],
        open_failures=whole.open_failures[:most],
        unfinished=whole.unfinished[: most * 2],
        left_out={kind: count for kind, count in left_out.items() if count},
    )


def _cost(item: SessionRecap) -> int:
    lines = [
        f"{item.ref} {item.agent} {item.project} {item.branch} {item.ended}",
        *item.asks,
        item.answer or "",
        ", ".join(item.files),
        *(f"{commit.sha} {commit.subject}" for commit in item.commits),
        *(
            f"{fail.ref} {fail.command} {fail.error} {fail.passed_later}"
            for fail in item.open_failures
        ),
        *(f"{step.status} {step.text}" for step in item.unfinished),
        (item.resume or "") + NO_FOLDER * item.lacks_folder,
        str(item.left_out),
    ]
    return sum(token_cost(line) + _LINE_TOKENS for line in lines)
