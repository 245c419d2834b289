"""A session's timeline: a page of it, the window around an event, or all of it for a document."""

import sys
from collections.abc import Container, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from afore.agents.edits import diff_text
from afore.agents.events import EventKind, Relation
from afore.agents.registry import calling_agent
from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.base.files import replace_file
from afore.base.refs import SessionRef, parse_ref
from afore.base.values import frozen
from afore.history.archive.events import edit_applied, event_at, event_numbers, paths_of
from afore.history.archive.outlines import episode_around, episodes_between, plans_after
from afore.history.archive.sessions import children_of
from afore.history.failures.reports import EpisodeBrief, EpisodeReader, EpisodeReport, error_of
from afore.history.listing import SessionSummary, summarise
from afore.history.model import Session, StoredEvent
from afore.history.opening import History, open_history
from afore.history.plans import Plan, PlanItem

PAGE_EVENTS = 200
AROUND_EVENTS = 2

_SHOWN_BY_DEFAULT = tuple(
    kind for kind in EventKind if kind not in (EventKind.CONTEXT, EventKind.SNAPSHOT)
)


@frozen
class ShownPlan:
    """A to-do list as one call left it, or the plan that it proposed."""

    items: tuple[PlanItem, ...]
    text: str | None


@frozen
class TimelineEvent:
    """One event, with its whole text."""

    ref: str
    number: int
    kind: EventKind
    time: datetime
    text: str
    tool: str | None
    call: str | None
    """On an output, the ref of the call that it answers."""
    failed: bool
    exit_code: int | None
    paths: tuple[str, ...]
    diff: str | None
    applied: bool | None = None
    """For an edit that has a result: false if it was refused or failed."""
    error: str | None = None
    """For the output of a failure, whatever its exit code: the words that state it."""
    plan: ShownPlan | None = None
    """For a call that keeps a to-do list or proposes a plan."""


@frozen
class ChildSession:
    """A subagent or a fork."""

    ref: str
    title: str
    relation: Relation | None
    started: datetime


@frozen
class Timeline:
    """A stretch of one session."""

    ref: str
    session: SessionSummary
    events: tuple[TimelineEvent, ...]
    focus: int | None
    """The number of the event that the ref names."""
    total: int
    """How many events of these kinds the session has."""
    offset: int
    """How many of those come before this stretch."""
    next_offset: int | None
    episode: EpisodeReport | None
    """The episode that the focus is part of."""
    episodes: tuple[EpisodeBrief, ...]
    """Those that reach into this stretch."""
    warnings: tuple[str, ...]
    children: tuple[ChildSession, ...] = ()


@frozen(kw_only=True)
class SessionPage:
    """Which stretch of a session to show."""

    offset: int = 0
    """Events to pass over. A negative number counts from the end."""
    limit: int = PAGE_EVENTS
    around: int = AROUND_EVENTS
    """For a ref to one event: how many to show on each side of it."""
    kinds: Sequence[EventKind] = ()
    """By default, all but injected context and snapshots of files."""


def show_session(env: Environment, ref: SessionRef, page: SessionPage | None = None) -> Timeline:
    with open_history(env, whole=not calling_agent(env)) as history:
        return timeline(history, ref, page or SessionPage())


def timeline(history: History, ref: SessionRef, page: SessionPage) -> Timeline:
    archive, session = history.archive, history.session(ref)
    numbers = event_numbers(archive, session.row, page.kinds or _SHOWN_BY_DEFAULT)
    if ref.number is None:
        start = page.offset if page.offset >= 0 else max(0, len(numbers) + page.offset)
        end = start + page.limit
    else:
        numbers = sorted({*numbers, history.event(session, ref.number).number})
        position = numbers.index(ref.number)
        start, end = max(0, position - page.around), position + page.around + 1
    reader, shown = EpisodeReader(history, session), numbers[start:end]
    events = [event for n in shown if (event := event_at(archive, session.row, n))]
    episode = episode_around(archive, session.row, ref.number) if ref.number else None
    episodes = episodes_between(archive, session.row, shown[0], shown[-1]) if shown else []
    failures = {part.failure for stored in episodes for part in stored.episode.rounds}
    plans = plans_after(archive, session.row, [e for e in events if e.kind is EventKind.TOOL])
    return Timeline(
        ref=session.ref(ref.number),
        session=summarise(history, session),
        events=tuple(_described(history, session, event, failures, plans) for event in events),
        focus=ref.number,
        total=len(numbers),
        offset=start,
        next_offset=end if end < len(numbers) else None,
        episode=reader.report(episode) if episode else None,
        episodes=tuple(reader.brief(stored.episode) for stored in episodes),
        warnings=tuple(history.warnings),
        children=tuple(
            ChildSession(
                each.ref(), each.title, each.relation, history.env.local_time(each.started)
            )
            for each in children_of(archive, session)
        ),
    )


def _described(
    history: History,
    session: Session,
    event: StoredEvent,
    failures: Container[int],
    plans: Mapping[int, Plan],
) -> TimelineEvent:
    archive, plan = history.archive, plans.get(event.number)
    is_failure = event.kind is EventKind.OUTPUT and (event.failed or event.number in failures)
    has_paths = event.kind in (EventKind.EDIT, EventKind.TOOL, EventKind.SNAPSHOT)
    return TimelineEvent(
        ref=session.ref(event.number),
        number=event.number,
        kind=event.kind,
        time=history.env.local_time(event.time),
        text=archive.text(event),
        tool=event.tool,
        call=session.ref(event.call) if event.call else None,
        failed=bool(event.failed),
        exit_code=event.exit_code,
        paths=paths_of(archive, event) if has_paths else (),
        diff=diff_text(archive.changes(event)) or None,
        applied=edit_applied(archive, event),
        error=error_of(archive, session.row, event.number)[0] if is_failure else None,
        plan=ShownPlan(plan.items, plan.text) if plan else None,
    )


# A whole session, for a document.


def whole_session(env: Environment, written: str) -> Timeline:
    ref = parse_ref(written)
    if not isinstance(ref, SessionRef):
        raise UsageError(f"export takes session:ID, and {written} is not that.")
    if ref.number is not None:
        raise UsageError(f"Only a whole session can be exported: {SessionRef(ref.id)}.")
    return show_session(env, ref, SessionPage(limit=sys.maxsize))


def save_document(env: Environment, file: str | Path, text: str, *, dry_run: bool = False) -> Path:
    """Write `text` for its owner only. A file that starts otherwise is somebody's, and is kept."""
    path, data = env.path(file), text.encode("utf-8", "replace")
    if not path.parent.is_dir():
        raise AforeError(f"There is no folder {path.parent}.")
    if path.exists() and not (
        path.is_file() and _first_line(path) in (b"", data.partition(b"\n")[0])
    ):
        raise AforeError(f"{path} exists and is no export of this session. It is unchanged.")
    if not dry_run:
        replace_file(path, data)
    return path


def _first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(4096).rstrip(b"\r\n")
