"""Reasons to doubt that a pack's scope was stated well enough."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from afore.base.text import counted
from afore.base.values import frozen
from afore.packs.rivals import unsettled
from afore.packs.routes import Routes
from afore.packs.selection import Occasion, Verdict, lacks_a_path
from afore.records.subjects import Subjects


class Fault(StrEnum):
    """What is wrong with a scope."""

    INCOMPLETE = "incomplete"
    AMBIGUOUS = "ambiguous"


@frozen
class Doubt:
    """One thing that `--strict` fails on."""

    scope: Fault
    message: str

    def __str__(self) -> str:
        return f"The scope is {self.scope}: {self.message}"


def doubts(
    verdicts: Sequence[Verdict], occasion: Occasion, routes: Routes, subjects: Subjects
) -> Iterator[Doubt]:
    task = occasion.routes[0]
    if task.needs_paths and (unseen := sum(map(lacks_a_path, verdicts))):
        message = f"with no --path, {task.name} misses {counted(unseen, 'path-scoped record')}."
        yield Doubt(Fault.INCOMPLETE, message)
    for group, folders in routes.exclusive:
        touched = [f for f in folders if any(place.touches(f) for place in occasion.places)]
        if len(touched) > 1:
            message = f"the paths span {' and '.join(touched)}, exclusive areas of {group}."
            yield Doubt(Fault.AMBIGUOUS, message)
    yield from (Doubt(Fault.AMBIGUOUS, message) for message in unsettled(verdicts, subjects))
