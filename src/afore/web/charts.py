"""The geometry of charts and diagrams.

Across, places are percentages, so text keeps its size at any width.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from afore.base.values import frozen
from afore.recall.show import ShownRecord
from afore.records.model import LinkType, Status
from afore.runs.model import RUN_ROOT, Attempt, figure
from afore.runs.replay import Curve

TOP, BOTTOM = 16, 166
_DAYS = 42

_MOST_ON_A_SIDE = 6


class Tick(NamedTuple):
    """A label on an axis."""

    at: float
    label: str


class Shape(NamedTuple):
    """A bar between two corners, or a line between two ends."""

    series: int
    x1: float
    y1: float
    x2: float
    y2: float
    label: str


@frozen
class Chart:
    """Ready for a template to draw."""

    series: Sequence[str]
    shapes: Sequence[Shape]
    across: Sequence[Tick]
    upward: Sequence[Tick]


class _Scale:
    """A vertical axis with round ends."""

    def __init__(self, low: float, high: float) -> None:
        span = 0 if figure(low) == figure(high) else high - low
        rough = (span or abs(high) or 1) / 4
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * n for n in (1, 2, 5, 10) if unit * n >= rough)
        first = math.floor(low / step)
        self._values = [n * step for n in range(first, max(math.ceil(high / step), first + 1) + 1)]

    def y(self, value: float) -> float:
        low, high = self._values[0], self._values[-1]
        return round(BOTTOM - (value - low) / (high - low) * (BOTTOM - TOP), 1)

    def ticks(self) -> list[Tick]:
        return [Tick(self.y(value), _short(value)) for value in self._values]


def by_day(counts: Iterable[tuple[date, str, int]], today: date) -> Chart | None:
    """Stacked bars for the six weeks up to today, or up to the last count if those are empty."""
    rows = [row for row in counts if row[2]]
    if not rows:
        return None
    latest = max(day for day, _, _ in rows)
    first = (today if 0 <= (today - latest).days < _DAYS else latest) - timedelta(_DAYS - 1)
    rows = sorted(row for row in rows if row[0] >= first)
    series = sorted({name for _, name, _ in rows})
    stacked, totals = [], defaultdict[date, int](int)
    for day, name, count in rows:
        stacked.append((day, name, totals[day], count))
        totals[day] += count
    scale, width, shapes = _Scale(0, max(*totals.values(), 4)), 100 / _DAYS, []
    for day, name, below, count in stacked:
        left, label = ((day - first).days + 0.14) * width, f"{day:%b} {day.day}: {count:,} {name}"
        corners = left, scale.y(below + count), left + 0.72 * width, scale.y(below)
        shapes.append(Shape(series.index(name), *corners, label))
    marks = [(n, first + timedelta(n)) for n in range(3, _DAYS, 7)]
    across = [Tick((n + 0.5) * width, f"{day.day} {day:%b}") for n, day in marks]
    return Chart(series, shapes, across, scale.ticks())


def by_budget(curves: Sequence[Curve]) -> Chart | None:
    """A staircase for each policy."""
    scores = [score for curve in curves for _, score in curve.gains]
    if not scores or not math.isfinite(2 * (max(scores) - min(scores))):
        return None
    scale, most = _Scale(min(scores), max(scores)), max(curve.budget for curve in curves)

    def x(budget: float) -> float:
        return round((budget - 0.5) / most * 100, 2)

    shapes = []
    for series, curve in enumerate(curves):
        ends = [*curve.gains[1:], *((most + 0.5, score) for _, score in curve.gains[-1:])]
        for (budget, score), (until, then) in zip(curve.gains, ends, strict=True):
            label = f"{curve.policy}: {figure(score)} at a budget of {budget}"
            shapes.append(Shape(series, x(budget), scale.y(score), x(until), scale.y(then), label))
    across = [Tick(x(n), str(n)) for n in range(1, most + 1, math.ceil(most / 10))]
    return Chart([curve.policy for curve in curves], shapes, across, scale.ticks())


def _short(value: float) -> str:
    """With every digit that it has, or close scores would all get one label."""
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if size <= abs(value) < size * 1000 and value % (size / 10) == 0:
            return f"{value / size:g}{suffix}"
    return f"{value:.13g}"


class Box(NamedTuple):
    """A record in the picture of links. Boxes are drawn one under another."""

    ref: str | None
    title: str
    relation: str
    status: Status | None
    joins: int | None
    """The row at the other end of its arrow. None for the record itself."""


class Twig(NamedTuple):
    """An attempt on a line, which came after the one above it. None is the root."""

    attempt: Attempt | None
    branches: "list[list[Twig]]"
    """The other lines that start from it."""


def link_picture(record: ShownRecord) -> list[Box]:
    """What points at the record is above it, and what it points at is below: arrows lead down."""
    later = record.successors[:_MOST_ON_A_SIDE][::-1]
    refs = [step.ref for step in later]
    pointing = [
        link
        for link in record.backlinks
        if not (link.type is LinkType.SUPERSEDES and link.ref in refs)
    ][:_MOST_ON_A_SIDE]
    own = len(later) + len(pointing)
    rows = {ref: row for row, ref in enumerate(refs)}
    boxes = [
        Box(s.ref, s.title, "supersedes", s.status, rows.get(s.supersedes, own)) for s in later
    ]
    for link in pointing:
        relation = f"{link.type.replace('_', ' ')} this"
        boxes.append(Box(link.ref, link.title or link.target, relation, link.status, own))
    boxes.append(Box(None, record.title, "this record", record.status, None))
    for link in record.links[:_MOST_ON_A_SIDE]:
        relation = link.type.replace("_", " ") + (" (no such record)" if link.ref is None else "")
        boxes.append(Box(link.ref, link.title or link.target, relation, link.status, own))
    return boxes if len(boxes) > 1 else []


def run_tree(attempts: Sequence[Attempt]) -> list[Twig]:
    """The main line from the root. It follows the largest subtree, so branches seldom nest."""
    children: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        children[attempt.parent].append(attempt)
    sizes: dict[str, int] = defaultdict(int)
    for attempt in reversed(attempts):
        sizes[attempt.parent] += sizes[attempt.id] + 1

    def line_from(attempt: Attempt | None) -> list[Twig]:
        line = []
        while True:
            under = children.pop(attempt.id if attempt else RUN_ROOT, [])
            main = max(reversed(under), key=lambda each: sizes[each.id], default=None)
            line.append(Twig(attempt, [line_from(each) for each in under if each is not main]))
            if (attempt := main) is None:
                return line

    return line_from(None) if attempts else []
