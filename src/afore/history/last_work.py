"""Where a session left its work. It needs only the archive, so that a hook can afford it."""

from collections.abc import Sequence
from itertools import islice

from afore.agents.events import EventKind
from afore.base.strings import clip, counted
from afore.history.archive.connection import Archive
from afore.history.archive.events import (
    asks_before,
    calls_after,
    families,
    last_events,
    prompt_in_full,
)
from afore.history.archive.outlines import episodes_left_open, plans_of
from afore.history.archive.sessions import latest_time, sessions_at
from afore.history.model import LastSession, Session, SessionFilter
from afore.history.plans import PlanItem

_PLAN_KEPT_WITHIN_CALLS = 8
"""Agents often finish a list without ticking it off."""


def unfinished_items(archive: Archive, session: Session) -> Sequence[PlanItem]:
    """What is left of the plan that the session last changed, if it was being kept."""
    plan = next((plan for plan in plans_of(archive, session.row) if plan.items), None)
    if plan is None or calls_after(archive, plan.event) > _PLAN_KEPT_WITHIN_CALLS:
        return []
    return [item for item in plan.items if not item.is_finished]


def last_session(
    archive: Archive, wanted: SessionFilter, without: str | None
) -> LastSession | None:
    """The latest session but the one whose id is `without`."""
    rows = next(iter(families(archive, wanted, without)), None)
    if rows is None:
        return None
    sessions = sessions_at(archive, rows)
    session = sessions[rows[0]]
    asks = list(islice(asks_before(archive, session.row), 1))
    answers = last_events(archive, session.row, EventKind.REPLY, 1)
    ask = clip(prompt_in_full(archive, asks[0]) if asks else session.title, 140)
    lines = []
    if answers and (not asks or answers[0].number > asks[0].number):
        verb = "last said" if calls_after(archive, answers[0]) else "answered"
        lines.append(f"It {verb}: {clip(archive.text(answers[0]), 160)}")
    left = []
    if any(episodes_left_open(archive, row) for row in rows):
        from afore.history.failures.left_open import open_failures  # noqa: PLC0415 - few sessions need it

        failures = open_failures(archive, wanted, [sessions[row] for row in rows])
        if failure := next((each for each in failures if not each.passed_later), None):
            left.append(f"`{clip(failure.command, 60)}` failed and was not seen to pass")
    if items := unfinished_items(archive, session):
        left.append(f"{counted(len(items), 'plan item')}, next: {clip(items[0].text, 80)}")
    if left:
        lines.append(f"Left open: {'; '.join(left)}")
    family = [name for each in sessions.values() for name in (each.id, each.parent) if name]
    latest = latest_time(archive)
    return LastSession(session.agent, session.ended, session.ref(), ask, lines, family, latest)
