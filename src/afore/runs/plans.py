"""The changes to files that bring a run's folder up to date."""

from pathlib import Path

from afore.base.errors import AforeError
from afore.base.plans import FileChange, Plan, current_bytes
from afore.base.values import replace
from afore.runs.documents import encode
from afore.runs.faults import faults_in
from afore.runs.folder import RUNS_FOLDER, read_run, run_ids
from afore.runs.model import Attempt, Run, in_order
from afore.runs.seals import documents_of


def plan_change(runs: Path, before: Run | None, after: Run) -> Plan:
    """Write those files of `after` that say something else than they did in `before`."""
    old = documents_of(before) if before else {}
    changes = []
    for name, document in documents_of(after).items():
        if document != old.get(name):
            path = runs / after.id / name
            held = current_bytes(path) if name in old else None
            changes.append(FileChange(path, held, encode(document)))
    return Plan(tuple(changes))


def plan_import(root: Path, run: Run) -> Plan:
    """Plan to keep `run`, ids and all, in the checkout at `root`. Empty if it is there already.

    A run that was imported while it was open gains the attempts, evaluations and finish that it
    lacks. Nothing is overwritten: any other difference raises AforeError.
    """
    if fault := next(faults_in(run), None):
        raise AforeError(f"{fault.file or run.id}: {fault.message}", hint=fault.remedy)
    runs = root / RUNS_FOLDER
    if not runs.resolve().is_relative_to(root.resolve()):
        raise AforeError(f"{runs} leads outside the work tree {root}.")
    same = [each for each in run_ids(runs) if each.casefold() == run.id.casefold()]
    if not same:
        return plan_change(runs, None, run)
    stored = read_run(runs, same[0])
    if stored.run is None or stored.faults:
        raise AforeError(stored.describe(stored.faults[0]))
    joined = _joined(stored.run, run)
    if joined is None or (stored.run.finished_at and joined != stored.run):
        raise AforeError(
            f"run:{stored.id} exists and differs from the source. It was left as it is."
        )
    return plan_change(runs, stored.run, joined)


def _joined(ours: Run, theirs: Run) -> Run | None:
    """All that either of two states of one run holds. None if they disagree."""
    if replace(theirs, attempts=ours.attempts, finished_at=ours.finished_at) != ours:
        return None
    attempts = {attempt.id: attempt for attempt in ours.attempts}
    for attempt in theirs.attempts:
        known = attempts.get(attempt.id)
        if known is None or known == _unevaluated(attempt):
            attempts[attempt.id] = attempt
        elif attempt not in (known, _unevaluated(known)):
            return None
    finished_at = ours.finished_at or theirs.finished_at
    joined = replace(ours, attempts=in_order(attempts.values()), finished_at=finished_at)
    return None if any(faults_in(joined)) else joined


def _unevaluated(attempt: Attempt) -> Attempt:
    return replace(attempt, evaluation=None)
