"""What several changes to one file come to, once a later one has reworked an earlier one."""

from collections.abc import Sequence
from typing import NamedTuple

from afore.agents.edits import diff_hunks, diff_lines
from afore.agents.events import Change, Operation


class _Passage(NamedTuple):
    """Some consecutive lines of the file, before and after."""

    old: list[str]
    new: list[str]


def net_changes(changes: Sequence[Change]) -> list[Change]:
    """Changes to the same passage as one, and without those that were undone."""
    if len(changes) < 2 or not all(hunks := list(map(diff_hunks, changes))):
        return list(changes)
    passages: list[_Passage] = []
    is_reworked = False
    for change, its_hunks in zip(changes, hunks, strict=True):
        if change.operation is Operation.WRITE and passages:
            passages, is_reworked = [], True
        for hunk in its_hunks:
            later = _Passage(*([ln[1:] for ln in hunk if ln[0] != sign] for sign in "+-"))
            place = len(passages)
            for at in reversed(range(len(passages))):
                if joined := _joined(passages[at], later):
                    del passages[at]
                    later, place, is_reworked = joined, at, True
            passages.insert(place, later)
    if not is_reworked:
        return list(changes)
    return [_patch(changes[0].path, each) for each in passages if each.old != each.new]


def _joined(first: _Passage, then: _Passage) -> _Passage | None:
    """Both as one, if the second starts from lines that the first left, in just one way."""
    left, found = first.new, then.old
    if not left or not found:
        return _Passage(first.old, then.new) if left == found and first.old == then.new else None
    shifts = {at for at, line in enumerate(left) if line == found[0]}
    shifts |= {-at for at, line in enumerate(found) if line == left[0]}
    fits = [shift for shift in shifts if _overlaps(left, found, shift)]
    if len(fits) != 1:
        return None
    [shift] = fits
    return _Passage(
        [*found[: max(-shift, 0)], *first.old, *found[len(left) - shift :]],
        [*left[: max(shift, 0)], *then.new, *left[len(found) + shift :]],
    )


def _overlaps(left: list[str], found: list[str], shift: int) -> bool:
    """Braces and blank lines agree anywhere, so they prove nothing."""
    ours, theirs = left[max(shift, 0) :], found[max(-shift, 0) :]
    shared = ours[: len(theirs)]
    return shared == theirs[: len(ours)] and any(map(str.isalnum, "".join(shared)))


def _patch(path: str, passage: _Passage) -> Change:
    old, new = ("".join(f"{line}\n" for line in side) for side in passage)
    lines = diff_lines(Change(path, Operation.REPLACE, old, new))
    return Change(path, Operation.PATCH, new="\n".join(["@@", *lines, ""]))
