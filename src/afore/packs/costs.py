"""What each task's pack would cost if nothing were cut."""

from collections.abc import Iterable

from afore.base.values import frozen
from afore.packs.routes import Route, Routes
from afore.packs.wording import QUOTING_TOKENS, line_cost, record_entry
from afore.records.model import Importance, Record


@frozen
class RouteCost:
    """One task's pack for no path, against `route.budget`."""

    route: Route
    tokens: int
    critical_tokens: int
    """What cannot be cut. Over the budget, `context` fails."""
    records: tuple[tuple[str, int], ...]
    """Each id with its cost, dearest first."""

    @property
    def is_over(self) -> bool:
        return self.tokens > self.route.budget


def route_costs(routes: Routes, records: Iterable[Record]) -> list[RouteCost]:
    """For each task, from the active records of one place. Those with `paths` do not count.

    The brief counts as its summary, which is what it shrinks to before anything is cut.
    """
    priced = [(r, line_cost(record_entry(r.id, r))) for r in records if not r.paths]
    priced.sort(key=lambda pair: (-pair[1], pair[0].id))
    costs = []
    for route in routes.tasks:
        its = [(r, cost) for r, cost in priced if route.loads(r.kind, r.importance, r.tasks)]
        critical = sum(cost for r, cost in its if r.importance is Importance.CRITICAL)
        total = QUOTING_TOKENS + sum(cost for _, cost in its)
        each = tuple((record.id, cost) for record, cost in its)
        costs.append(RouteCost(route, total, QUOTING_TOKENS + critical, each))
    return costs
