"""Which lines an edit really added, and whether a given line of a file is among them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile

from afore.agents.edits import diff_hunks, diff_lines
from afore.agents.events import Change
from afore.history.provenance.fate import essence, is_trivial
from afore.text.secrets import mask

_CONTEXT_LINES = 3
_DISTINCTIVE_LENGTH = 20
_LONGEST_ALIGNED = 2000


def aligned(hunk: list[str]) -> list[str]:
    """The hunk with the lines that it removes and puts back, at any indent, as unchanged."""
    old = [line[1:] for line in hunk if line[0] != "+"]
    new = [line[1:] for line in hunk if line[0] != "-"]
    before, after = ([essence(line) for line in side] for side in (old, new))
    matcher = SequenceMatcher(None, before, after, autojunk=len(new) > _LONGEST_ALIGNED)
    lines: list[str] = []
    for verb, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if verb != "equal":
            lines += (f"-{line}" for line in old[old_start:old_end])
        lines += (f"{' ' if verb == 'equal' else '+'}{line}" for line in new[new_start:new_end])
    return lines


def compact_diff(change: Change) -> list[str]:
    """The change's diff, with no more than a few unchanged lines around the changed ones."""
    shown: list[str] = []
    for hunk in diff_hunks(change):
        lines = aligned(hunk)
        lines = lines if any(line[0] != " " for line in lines) else hunk
        near = range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)
        kept = {at + step for at, line in enumerate(lines) if line[0] != " " for step in near}
        for at, line in enumerate(lines):
            if at in kept:
                shown += ["@@", line] if at == 0 or at - 1 not in kept else [line]
    return shown[1:] or diff_lines(change)


def changed_lines(diff: Iterable[str]) -> set[str]:
    """The essence of a diff's added and removed lines, each behind its sign."""
    lines = set(essence("\n".join(line for line in diff if line[:1] in ("+", "-"))).split("\n"))
    return {line for line in lines if not is_trivial(line[1:])} or lines - {""}


class WantedLines:
    """Some lines of a file, whose author is looked for."""

    def __init__(self, lines: Sequence[str], wanted: range) -> None:
        self._texts, self._wanted = lines, wanted
        self._lines = essence("\n".join(lines)).split("\n")
        self._counts = Counter(self._lines)
        self._places: dict[str, list[int]] = {}
        for place in wanted:
            self._places.setdefault(self._lines[place], []).append(place)

    @cached_property
    def masked(self) -> "WantedLines":
        """The same lines as the archive would hold them."""
        lines = [mask(text) if at in self._wanted else text for at, text in enumerate(self._texts)]
        return WantedLines(lines, self._wanted)

    def distinctive(self) -> Iterator[tuple[int, str]]:
        """The number and text of each wanted line that can be known without its neighbours."""
        for text, [place, *_] in self._places.items():
            if self._is_distinctive(text):
                yield place + 1, self._texts[place]

    def may_come_from(self, change: Change) -> bool:
        """A quick test that needs no more than the change itself."""
        new = essence(change.new).strip("\n").split("\n")
        if not self._places.keys().isdisjoint((*new, *(line[1:] for line in new), "")):
            return True
        # An edit can begin and end in the middle of a line.
        return bool(change.old) and any(new[0] in text or new[-1] in text for text in self._places)

    def added_by(self, change: Change) -> Iterator[int]:
        """The numbers, from 1, of the wanted lines that `change` added."""
        for hunk in diff_hunks(change):
            new = [line for line in aligned(hunk) if line[0] != "-"]
            side = [essence(line[1:]) for line in new]
            for at, line in enumerate(new):
                places = self._places.get(side[at], ()) if line[0] == "+" else ()
                yield from (place + 1 for place in places if self._fits(side, at, place))

    def is_unique(self, number: int) -> bool:
        """Whether the line with this number, from 1, says something that no other line does."""
        return self._is_unique(self._lines[number - 1])

    def _fits(self, side: list[str], at: int, place: int) -> bool:
        """A line that could stand elsewhere needs lines around it that could not."""
        text = side[at]
        if self._is_distinctive(text):
            return True
        sides = (side[:at][::-1], side[at + 1 :])
        runs = list(map(_agreeing, sides, (self._lines[:place][::-1], self._lines[place + 1 :])))
        agreed = [line for run in runs for line in run if not is_trivial(line)]
        if len(agreed) == sum(not is_trivial(line) for lines in sides for line in lines):
            return bool(agreed) or not is_trivial(text)
        is_astray = any(
            all(map(is_trivial, run)) and len(run) < len(lines)
            for run, lines in zip(runs, sides, strict=True)
        )
        if is_trivial(text) and is_astray:
            return False
        return bool(agreed) and any(map(self._is_unique, (text, *agreed)))

    def _is_distinctive(self, text: str) -> bool:
        return len(text) >= _DISTINCTIVE_LENGTH and self._is_unique(text)

    def _is_unique(self, text: str) -> bool:
        return self._counts[text] == 1 and not is_trivial(text)


def _agreeing(edited: Sequence[str], present: Sequence[str]) -> list[str]:
    """The lines with which both begin."""
    pairs = zip(edited, present, strict=False)
    return [line for line, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
