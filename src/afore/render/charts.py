"""Charts of one line."""

from collections.abc import Sequence
from math import ceil

_HEIGHTS = "·▁▂▃▄▅▆▇█"


def sparkline(values: Sequence[int | None], highest: int | None = None) -> str:
    """From zero, which is a dot. A value that is not known is a gap."""
    top = highest or max(filter(None, values), default=1)
    return "".join(" " if v is None else _HEIGHTS[ceil(8 * v / top)] for v in values)


def bar(value: int, highest: int, width: int = 20) -> str:
    return "█" * ceil(width * value / highest) if highest else ""
