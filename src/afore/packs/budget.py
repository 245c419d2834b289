"""Fitting whole entries into a number of tokens."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from afore.base.values import frozen
from afore.packs.wording import QUOTING_TOKENS, left_out, line_cost

_NAMING_TOKENS = 40
_MOST_MISSES = 5
"""After so many entries that did not fit, the pack is full and no more records are read."""


class Bundle(NamedTuple):
    """Entries that go in together or not at all."""

    refs: tuple[str, ...]
    is_critical: bool = False


@frozen
class Wording:
    """How entries read, by ref. Each is asked for only if there may be room for it."""

    short: Callable[[str], str]
    full: Callable[[str], str | None]
    """A longer form, taken if it fits once all that is critical is in. Most entries have none."""


@frozen
class Fit:
    """What a budget holds."""

    entries: dict[str, str]
    omitted: tuple[str, ...]
    footer: str


def fit(bundles: Sequence[Bundle], wording: Wording, budget: int) -> Fit:
    """The best of `bundles`, which are in order of need. Critical ones go first."""
    refs = [ref for bundle in bundles for ref in bundle.refs]
    room = budget - QUOTING_TOKENS
    entries = _filled(bundles, wording, room, 0)
    if len(entries) < len(refs):
        counting = line_cost(left_out(refs, 0))
        entries = _filled(bundles, wording, room - counting, min(_NAMING_TOKENS, budget // 10))
    omitted = tuple(ref for ref in refs if ref not in entries)
    room -= sum(map(line_cost, entries.values()))
    footer = left_out(omitted, room)
    return Fit(entries, omitted, footer if line_cost(footer) <= room else "")


def least_budget(bundles: Sequence[Bundle], wording: Wording) -> int:
    """The smallest budget that cuts nothing critical."""
    refs = [ref for bundle in bundles for ref in bundle.refs]
    critical = [ref for bundle in bundles if bundle.is_critical for ref in bundle.refs]
    counting = line_cost(left_out(refs, 0)) if len(critical) < len(refs) else 0
    return QUOTING_TOKENS + counting + sum(line_cost(wording.short(ref)) for ref in critical)


def _filled(bundles: Sequence[Bundle], wording: Wording, room: int, naming: int) -> dict[str, str]:
    """`naming` is kept free for the names of what is cut, unless something critical needs it."""
    entries: dict[str, str] = {}
    critical = [bundle for bundle in bundles if bundle.is_critical]
    room = _take(critical, wording, entries, room)
    if len(entries) < sum(len(bundle.refs) for bundle in critical):
        return entries  # Nothing lesser is served in the place of a critical record.
    room = _lengthen(list(entries), wording, entries, room - naming)
    _take([bundle for bundle in bundles if not bundle.is_critical], wording, entries, room)
    return entries


def _take(bundles: Sequence[Bundle], wording: Wording, entries: dict[str, str], room: int) -> int:
    misses = 0
    for bundle in bundles:
        texts = {ref: wording.short(ref) for ref in bundle.refs}
        if (cost := sum(map(line_cost, texts.values()))) <= room:
            entries.update(texts)
            room -= cost
            if not bundle.is_critical:
                room = _lengthen(bundle.refs, wording, entries, room)
        elif (misses := misses + 1) == _MOST_MISSES:
            break
    return room


def _lengthen(refs: Sequence[str], wording: Wording, entries: dict[str, str], room: int) -> int:
    for ref in refs:
        full = wording.full(ref)
        if full and (more := line_cost(full) - line_cost(entries[ref])) <= room:
            entries[ref] = full
            room -= more
    return room
