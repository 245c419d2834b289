"""The part of a long text that is shown: the lines around the one that matters."""

from collections.abc import Sequence
from typing import NamedTuple


class Part(NamedTuple):
    """Some lines, and how many are left out on either side."""

    text: str
    before: int
    after: int


def part_around(lines: Sequence[str], at: int, most: int) -> Part:
    start = max(0, min(at - most // 2, len(lines) - most))
    shown = lines[start : start + most]
    return Part("\n".join(shown), start, len(lines) - start - len(shown))
