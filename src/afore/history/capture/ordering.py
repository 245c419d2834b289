"""The order in which transcripts are read. What two of them share belongs to the first."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import inf
from typing import NamedTuple

from afore.agents.contract import Transcript
from afore.agents.files import milliseconds
from afore.history.capture.backlog import Unread

_TAIL_BYTES = 1 << 16
_HEAD_LINES = 12
_LONGEST_HEAD_LINE = 4_000_000
_STAMP = re.compile(rb'"timestamp": ?"([\d:.TZ+-]{19,35})"')


class _Dated(NamedTuple):
    unread: Unread
    ended: int
    name: str
    parent: str | None


def oldest_first(backlog: list[Unread]) -> list[Unread]:
    """And a fork after its parent."""
    return backlog if len(backlog) < 2 else _parents_first(_by_end(backlog))


def newest_first(backlog: list[Unread]) -> list[Unread]:
    """For a long reading, so that recent work can be searched soonest.

    A copy keeps the times of what it copied, or names its parent. So transcripts that overlap in
    time, or are related by name, form one stretch, and within that the oldest is still first.
    """
    by_agent: dict[str, list[_Dated]] = {}
    for each in _by_end(backlog):
        by_agent.setdefault(each.unread.agent.name, []).append(each)
    stretches = [stretch for dated in by_agent.values() for stretch in _stretches(dated)]
    stretches.sort(key=lambda stretch: -stretch[-1].ended)
    return [unread for stretch in stretches for unread in _parents_first(stretch)]


def _by_end(backlog: list[Unread]) -> list[_Dated]:
    dated = (_Dated(each, _last_written(each.transcript), *_lineage(each)) for each in backlog)
    return sorted(dated, key=lambda each: (each.ended, each.unread.size))


def _stretches(dated: Sequence[_Dated]) -> Iterator[Sequence[_Dated]]:
    first_ended: dict[str | None, int] = {}
    for each in dated:
        for name in filter(None, (each.name, each.parent)):
            first_ended.setdefault(name, each.ended)
    stop, began = len(dated), inf
    for place, each in reversed(list(enumerate(dated))):
        related = (first_ended.get(name, inf) for name in (each.name, each.parent))
        began = min(began, _first_written(each.unread.transcript), *related)
        if not place or dated[place - 1].ended < began:
            yield dated[place:stop]
            stop, began = place, inf


def _parents_first(dated: Sequence[_Dated]) -> list[Unread]:
    parents = {each.name: each.parent for each in dated if each.parent}

    def ancestors(name: str) -> int:
        seen = set()
        while name in parents and name not in seen:
            seen.add(name)
            name = parents[name]
        return len(seen)

    return [each.unread for each in sorted(dated, key=lambda each: ancestors(each.name))]


def _first_written(transcript: Transcript) -> int:
    """The earliest time in its first entries. Where that is unknown, it is before all others."""
    if not transcript.appended:
        return 0
    try:
        with open(transcript.path, "rb") as file:
            lines = [file.readline(_LONGEST_HEAD_LINE) for _ in range(_HEAD_LINES)]
    except OSError:
        return 0
    if any(len(line) == _LONGEST_HEAD_LINE for line in lines):
        return 0
    stamps = [stamp for line in lines for stamp in _STAMP.findall(line)]
    return (stamps and milliseconds(min(stamps).decode())) or 0


def _last_written(transcript: Transcript) -> int:
    """The time of its last entry. A file's own date also moves when it is renamed or copied."""
    modified = transcript.modified // 1_000_000
    if not transcript.appended:
        return modified
    try:
        with open(transcript.path, "rb") as file:
            file.seek(max(0, transcript.size - _TAIL_BYTES))
            stamps = _STAMP.findall(file.read(_TAIL_BYTES))
    except OSError:
        return modified  # Reading the file proper will report it.
    return (stamps and milliseconds(max(stamps).decode())) or modified


def _lineage(unread: Unread) -> tuple[str, str | None]:
    with suppress(Exception):  # Reading the file proper will meet the same fault, and report it.
        return unread.agent.reader.lineage(unread.transcript) or ("", None)
    return "", None
