"""The names of a run's files, and what can be wrong between them: the tree, and causal order."""

from collections.abc import Iterator
from enum import StrEnum

from afore.base.values import frozen
from afore.runs.model import ID_RULE, RUN_ROOT, Attempt, Run, is_id

RUN_FILE = "run.json"
FINISHED_FILE = "finished.json"
ATTEMPTS_FOLDER = "attempts"


class Flaw(StrEnum):
    """The sorts of fault."""

    STRUCTURE = "structure"
    ORDER = "order"
    EDITED = "edited"


@frozen
class Fault:
    """One thing that is wrong in a run's folder."""

    flaw: Flaw
    file: str
    """Within the folder, with forward slashes. Empty for the folder itself."""
    message: str
    remedy: str | None = None


def attempt_file(attempt_id: str) -> str:
    return f"{ATTEMPTS_FOLDER}/{attempt_id}.json"


def faults_in(run: Run) -> Iterator[Fault]:
    if not is_id(run.id):
        yield Fault(Flaw.STRUCTURE, "", f"{run.id!r} cannot be the id of a run.", ID_RULE)
    by_id = {attempt.id: attempt for attempt in run.attempts}
    taken = {RUN_ROOT}
    for attempt in run.attempts:
        file, parent = attempt_file(attempt.id), by_id.get(attempt.parent)
        if not is_id(attempt.id):
            yield Fault(Flaw.STRUCTURE, file, f"{attempt.id!r} cannot be an id.", ID_RULE)
        if attempt.id.casefold() in taken:
            yield Fault(Flaw.STRUCTURE, file, f"The id {attempt.id} is taken.")
        taken.add(attempt.id.casefold())
        if parent is None and attempt.parent != RUN_ROOT:
            yield Fault(Flaw.STRUCTURE, file, f"Its parent {attempt.parent} is not in the run.")
        if run.finished_at and attempt.evaluation is None:
            yield Fault(Flaw.STRUCTURE, file, "It has no evaluation, and the run is finished.")
        yield from (Fault(Flaw.ORDER, file, seen) for seen in _disorder(run, attempt, parent))
    if run.finished_at and not run.attempts:
        yield Fault(Flaw.STRUCTURE, FINISHED_FILE, "The run is finished, and has no attempt.")


def _disorder(run: Run, attempt: Attempt, parent: Attempt | None) -> Iterator[str]:
    if attempt.created_at < run.created_at:
        yield "It was created before the run."
    if parent and (attempt.order <= parent.order or attempt.created_at < parent.created_at):
        yield f"It does not come after its parent {parent.id}."
    if evaluation := attempt.evaluation:
        if evaluation.evaluated_at < attempt.created_at:
            yield "It was evaluated before it was created."
        if run.finished_at and evaluation.evaluated_at > run.finished_at:
            yield "It was evaluated after the run was finished."
