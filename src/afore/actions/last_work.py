"""Where a session left its work. It needs only the archive, so that a hook can afford it."""

from collections.abc import Iterator, Sequence

from afore.archive.connection import Archive
from afore.archive.events import event_at
from afore.archive.outlines import passed_since, plans_of, unverified_episodes
from afore.archive.recent import families, last_events
from afore.archive.sessions import SessionFilter, sessions_at
from afore.base.environment import Environment
from afore.base.text import clip, counted
from afore.base.values import replace
from afore.history.command_lines import Effect, effect_of
from afore.history.episodes import Episode
from afore.history.events import EventKind
from afore.history.plans import PlanItem
from afore.history.stored import Session


def open_failures(
    archive: Archive, wanted: SessionFilter, session: Session
) -> Iterator[tuple[Episode, str]]:
    """The session's failures that no session has since seen pass, with commands, latest first.

    A look that failed, such as `ls` of a missing file, is no unfinished work.
    """
    # Whoever saw it pass, whenever; but only in the same project.
    witnesses = SessionFilter(wanted.projects, wanted.folder)
    if witnesses == SessionFilter():
        own = (session.project,) if session.project else None
        witnesses = SessionFilter(own, None if own else session.cwd)
    for _, _, episode in unverified_episodes(archive, session.row):
        call = event_at(archive, session.row, episode.rounds[0].call)
        failure = event_at(archive, session.row, episode.rounds[-1].failure)
        if call and failure and effect_of(command := archive.text(call)) is not Effect.READS:
            later = replace(witnesses, since=failure.time)
            if not passed_since(archive, later, call, session.cwd, failure.time):
                yield episode, command


def unfinished_items(archive: Archive, session: Session) -> Sequence[PlanItem]:
    """What is left of the plan that the session last changed."""
    plan = next((plan for plan in plans_of(archive, session.row) if plan.items), None)
    return [item for item in plan.items if not item.is_finished] if plan else []


def recap_lines(
    env: Environment, archive: Archive, wanted: SessionFilter, without: str | None = None
) -> list[str]:
    """At most three lines on the latest session but the one whose id is `without`."""
    rows = next(iter(families(archive, wanted, without)), None)
    if rows is None:
        return []
    sessions = sessions_at(archive, rows)
    session = sessions[rows[0]]
    asks = last_events(archive, session.row, EventKind.PROMPT, 1)
    answers = last_events(archive, session.row, EventKind.REPLY, 1)
    ask = clip(archive.text(asks[0]) if asks else session.title, 140)
    day = env.local_time(session.ended).date()
    lines = [f"Last session ({session.agent}, {day}, {session.ref()}) was asked: {ask}"]
    if answers and (not asks or answers[0].number > asks[0].number):
        lines.append(f"It answered: {clip(archive.text(answers[0]), 160)}")
    left = []
    failures = (found for row in rows for found in open_failures(archive, wanted, sessions[row]))
    if failure := next(failures, None):
        left.append(f"`{clip(failure[1], 60)}` failed and was not seen to pass")
    if items := unfinished_items(archive, session):
        left.append(f"{counted(len(items), 'plan item')}, next: {clip(items[0].text, 80)}")
    return [*lines, f"Left open: {'; '.join(left)}"] if left else lines
