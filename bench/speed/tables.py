"""Figures, and their ratios to afore's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One figure for each tool that was measured."""

    label: str
    unit: str
    values: Mapping[str, float]
    more_is_better: bool = False


@dataclass(frozen=True)
class Table:
    """The figures for one corpus."""

    title: str
    rows: Sequence[Row]


def render(table: Table) -> str:
    """As Markdown, padded to read well on a terminal too."""
    names = list(dict.fromkeys(["afore", *(name for row in table.rows for name in row.values)]))
    grid = [[table.title, *names]]
    grid += [[row.label, *(_cell(row, name) for name in names)] for row in table.rows]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in grid)


def _cell(row: Row, name: str) -> str:
    if name not in row.values:
        return ""
    value, ours = row.values[name], row.values.get("afore")
    text = f"{_number(value)} {row.unit}".strip()
    if name == "afore" or not ours or not value:
        return text
    return f"{text} ({_number(ours / value if row.more_is_better else value / ours)}x)"


def _number(value: float) -> str:
    if isinstance(value, int) or value >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"
