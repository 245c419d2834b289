"""Listing runs, and opening a run or one attempt."""

import math
from datetime import datetime

from afore.actions.runs.lookup import Runs, all_faults, attempt_in, readable, run_ref
from afore.base.environment import Environment
from afore.base.refs import RunRef
from afore.base.values import frozen
from afore.runs.model import Attempt, Goal, Run, best_of


@frozen(kw_only=True)
class RunSummary:
    """A run in figures."""

    ref: str
    id: str
    task: str
    status: str
    """`active` or `completed`."""
    goal: Goal
    evaluator: str
    policy: str
    max_workers: int
    workspace: str | None
    created_at: datetime
    finished_at: datetime | None
    attempt_count: int
    evaluated_count: int
    correct_count: int
    best_attempt: str | None
    best_score: float | None
    total_cost: float
    total_duration_ms: int


@frozen
class RunList:
    """The newest first."""

    items: tuple[RunSummary, ...]
    total: int
    warnings: tuple[str, ...] = ()


@frozen(kw_only=True)
class ShownRun:
    """A run with all of its attempts; or one attempt, with those that lead to it and from it."""

    ref: str
    run: RunSummary
    attempt: Attempt | None
    attempts: tuple[Attempt, ...]
    warnings: tuple[str, ...] = ()


def list_runs(env: Environment, *, limit: int | None = None) -> RunList:
    found = Runs(env).all()
    runs = [stored.run for stored in found if stored.run]
    runs.sort(key=lambda run: (run.created_at, run.id), reverse=True)
    warnings = (stored.describe(fault) for stored in found for fault in all_faults(stored)[:1])
    return RunList(tuple(map(summary_of, runs[:limit])), len(runs), tuple(warnings))


def show_run(env: Environment, ref: RunRef | str) -> ShownRun:
    ref = run_ref(ref) if isinstance(ref, str) else ref
    stored = Runs(env).named(ref.id)
    run = readable(stored)
    attempt = attempt_in(run, ref.attempt) if ref.attempt else None
    return ShownRun(
        ref=str(RunRef(run.id, attempt.id if attempt else None)),
        run=summary_of(run),
        attempt=attempt,
        attempts=_around(run, attempt) if attempt else run.attempts,
        warnings=tuple(map(stored.describe, all_faults(stored))),
    )


def _around(run: Run, attempt: Attempt) -> tuple[Attempt, ...]:
    line = {attempt.id}
    for each in reversed(run.attempts):
        if each.id in line:
            line.add(each.parent)
    return tuple(each for each in run.attempts if each.id in line or each.parent == attempt.id)


def summary_of(run: Run) -> RunSummary:
    results = [attempt.evaluation for attempt in run.attempts if attempt.evaluation]
    best = best_of(run.attempts, run.goal)
    return RunSummary(
        ref=str(RunRef(run.id)),
        id=run.id,
        task=run.task,
        status="completed" if run.finished_at else "active",
        goal=run.goal,
        evaluator=run.evaluator,
        policy=run.policy,
        max_workers=run.max_workers,
        workspace=run.workspace,
        created_at=run.created_at,
        finished_at=run.finished_at,
        attempt_count=len(run.attempts),
        evaluated_count=len(results),
        correct_count=sum(result.correct for result in results),
        best_attempt=best.id if best else None,
        best_score=best.evaluation.score if best and best.evaluation else None,
        total_cost=math.fsum(result.cost for result in results),
        total_duration_ms=sum(result.duration_ms for result in results),
    )
