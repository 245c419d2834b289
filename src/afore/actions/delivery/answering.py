"""Which moments an event is. A moment's module is loaded only when that moment has come."""

from collections.abc import Iterator
from importlib import import_module

from afore.actions.delivery.visit import Visit
from afore.agents.dialects import Trigger
from afore.deliveries.model import Moment


def attend(visit: Visit) -> None:
    """Decide what the agent gets, which is then in `visit.texts`."""
    for moment in _moments(visit):
        visit.attempt(import_module(f"afore.actions.delivery.{moment}").give)
        if visit.denies:
            return


def _moments(visit: Visit) -> Iterator[Moment]:
    request, dialect = visit.request, visit.dialect
    if request.trigger is Trigger.PROMPT:
        if not (dialect.announces_start and dialect.announces_compaction):
            yield Moment.START
        yield from filter(visit.is_on, [Moment.PROMPT])
    elif request.trigger is Trigger.BEFORE_TOOL:
        yield from filter(visit.is_on, [Moment.GUARD, Moment.FILES])
    elif request.trigger is Trigger.AFTER_TOOL:
        has_failed = bool(request.failure and request.call.command)
        yield from filter(visit.is_on, [*[Moment.FIXES] * has_failed, Moment.FILES])
    elif request.trigger is Trigger.END:
        yield from filter(visit.is_on, [Moment.CAPTURE])
    else:
        yield Moment.START  # Also when it is switched off: a new context forgets what was sent.
