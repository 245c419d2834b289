"""Finding a run or an attempt by what was typed, listing runs, and opening one."""

import math
import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from afore.base.checkouts import find_checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError, NotFoundError, UsageError
from afore.base.projects import Project, Projects, roots_with_runs
from afore.base.refs import RunRef
from afore.base.strings import counted
from afore.base.values import frozen
from afore.records.stores import RefusedStoreError, confined
from afore.runs.folder import RUNS_FOLDER, Stored, read_run, run_ids
from afore.runs.format import FINISHED_FILE, Fault
from afore.runs.model import Attempt, Goal, Run, best_of
from afore.runs.saving import all_faults

_NAMED = 8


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


@frozen(kw_only=True)
class ListedRun(RunSummary):
    """A run, and whose it is."""

    project: str


@frozen
class RunList:
    """The newest first."""

    items: tuple[ListedRun, ...]
    total: int
    project: str | None
    """None when every project was looked in."""
    warnings: tuple[str, ...] = ()


@frozen(kw_only=True)
class ShownRun:
    """A run with all of its attempts; or one attempt, with those that lead to it and from it."""

    ref: str
    run: RunSummary
    attempt: Attempt | None
    attempts: tuple[Attempt, ...]
    warnings: tuple[str, ...] = ()


class Runs:
    """The runs of the current project. A typed id is compared with theirs, and never opened."""

    def __init__(self, env: Environment) -> None:
        if (checkout := find_checkout(env)) is None:
            raise AforeError(
                f"{env.cwd} is in no project, and runs are kept in one.",
                hint="Run this in a git repository, or after `afore init`.",
            )
        self.root: Path = checkout.root
        self.folder = confined(self.root / RUNS_FOLDER, self.root)

    def all(self) -> list[Stored]:
        return [read_run(self.folder, each) for each in run_ids(self.folder)]

    def has(self, prefix: str) -> bool:
        return any(each.casefold().startswith(prefix.casefold()) for each in run_ids(self.folder))

    def named(self, written: str | None) -> Stored:
        """The run with this id or unique prefix; with None, the only open one."""
        ids = run_ids(self.folder)
        if written is None:
            return read_run(self.folder, self._only_open(ids))
        if (ref := run_ref(written)).attempt:
            raise UsageError(f"{written} names an attempt, and a run is needed.")
        return read_run(self.folder, run_id_among(ref.id, ids))

    def _only_open(self, ids: list[str]) -> str:
        found = [each for each in ids if not os.path.lexists(self.folder / each / FINISHED_FILE)]
        if not found:
            raise AforeError("No run is open.", hint='Start one: afore run start "TASK"')
        if len(found) > 1:
            raise AforeError(
                f"{len(found)} runs are open: {_some(found)}.", hint="Name one with --run."
            )
        return found[0]


def run_ref(written: str) -> RunRef:
    """`ID` or `ID/ATTEMPT`, with or without `run:`."""
    text = written.strip()
    run, _, attempt = (text[4:] if text[:4].lower() == "run:" else text).partition("/")
    if not run:
        raise UsageError(f"{written!r} names no run.")
    return RunRef(run, attempt or None)


def run_id_among(written: str, ids: Iterable[str]) -> str:
    return _chosen(written, ids, "run", "afore list runs")


def readable(stored: Stored) -> Run:
    if stored.run is None:
        raise refusal(stored, stored.faults[0])
    return stored.run


def sound(stored: Stored) -> Run:
    """The run, if every file of it can be trusted."""
    if faults := all_faults(stored):
        raise refusal(stored, faults[0])
    return readable(stored)


def refusal(stored: Stored, fault: Fault) -> AforeError:
    return AforeError(stored.describe(fault), hint=fault.remedy)


def attempt_in(run: Run, written: str) -> Attempt:
    """The attempt with this id, unique prefix or ref."""
    name = written.strip()
    if "/" in name:
        ref = run_ref(name)
        if not run.id.casefold().startswith(ref.id.casefold()):
            raise AforeError(f"{written} is not an attempt of run:{run.id}.")
        name = ref.attempt or ""
    by_id = {attempt.id: attempt for attempt in run.attempts}
    return by_id[_chosen(name, by_id, "attempt", f"afore show run:{run.id}")]


def list_runs(
    env: Environment,
    *,
    project: str | None = None,
    all_projects: bool = False,
    limit: int | None = None,
) -> RunList:
    chosen = Projects(env).chosen(project, all_projects=all_projects)
    items: list[ListedRun] = []
    warnings: list[str] = []
    for name, runs in _runs_of(env, chosen, warnings):
        found = runs.all()
        items += (ListedRun(**vars(summary_of(s.run)), project=name) for s in found if s.run)
        warnings += (stored.describe(fault) for stored in found for fault in all_faults(stored)[:1])
    items.sort(key=lambda run: (run.created_at, run.id), reverse=True)
    return RunList(
        tuple(items[:limit]), len(items), chosen.name if chosen else None, tuple(warnings)
    )


def show_run(env: Environment, ref: RunRef | str) -> ShownRun:
    ref = run_ref(ref) if isinstance(ref, str) else ref
    stored = _holder(env, ref.id).named(ref.id)
    run = readable(stored)
    attempt = attempt_in(run, ref.attempt) if ref.attempt else None
    return ShownRun(
        ref=str(RunRef(run.id, attempt.id if attempt else None)),
        run=summary_of(run),
        attempt=attempt,
        attempts=_around(run, attempt) if attempt else run.attempts,
        warnings=tuple(map(stored.describe, all_faults(stored))),
    )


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


def _chosen(written: str, ids: Iterable[str], noun: str, listing: str) -> str:
    wanted = written.casefold()
    starting = [each for each in ids if wanted and each.casefold().startswith(wanted)]
    exact = [each for each in starting if each == written]
    found = exact or [each for each in starting if each.casefold() == wanted] or starting
    if not found:
        raise NotFoundError(f"There is no {noun} {written}.", hint=f"`{listing}` lists them.")
    if len(found) > 1:
        raise AforeError(f"{counted(len(found), noun)} start with {written}: {_some(found)}.")
    return found[0]


def _some(ids: list[str]) -> str:
    return ", ".join(ids if len(ids) <= _NAMED else [*ids[:_NAMED], "…"])


def _runs_of(
    env: Environment, project: Project | None, warnings: list[str]
) -> Iterator[tuple[str, Runs]]:
    for name, root in roots_with_runs(env, project):
        try:
            yield name, Runs(env.at(str(root)))
        except RefusedStoreError as error:
            if project:
                raise
            warnings.append(f"{error.message} Its runs are left out.")


def _holder(env: Environment, run_id: str) -> Runs:
    """This project's runs; or another's, as a search of all projects prints their refs too."""
    here = Runs(env) if Projects(env).current() else None
    if here and here.has(run_id):
        return here
    holders = [(name, runs) for name, runs in _runs_of(env, None, []) if runs.has(run_id)]
    if len(holders) > 1:
        names = ", ".join(f"{name} ({runs.root})" for name, runs in holders)
        raise AforeError(f"run:{run_id} is in several projects: {names}.", hint="Add -C FOLDER.")
    return holders[0][1] if holders else here or Runs(env)


def _around(run: Run, attempt: Attempt) -> tuple[Attempt, ...]:
    line = {attempt.id}
    for each in reversed(run.attempts):
        if each.id in line:
            line.add(each.parent)
    return tuple(each for each in run.attempts if each.id in line or each.parent == attempt.id)
