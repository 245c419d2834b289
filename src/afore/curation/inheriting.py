"""What a successor takes from the records that it supersedes, unless it is given its own."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from afore.base.values import replace
from afore.curation import placing
from afore.records import drafts
from afore.records.catalog import Entry
from afore.records.citations import parse_citation, without_stamp
from afore.records.model import ALWAYS, Enforcement, Importance, Record
from afore.records.stores import Shelf

FROM_SUPERSEDED = (
    *("kind", "importance", "subject", "paths"),
    *("when", "triggers", "near", "forbid_in", "protect", "enforce"),
)


def inheriting(
    record: Record, unset: Collection[str], shelf: Shelf, olds: Sequence[Entry]
) -> Record:
    """`record` on `shelf`, with the fields in `unset` taken from `olds`."""
    taken = _merged([old.record for old in olds])
    # A record without paths applies everywhere, and so then does its successor.
    if "paths" in unset and all(old.record.paths for old in olds):
        moved = (placing.moved_patterns(old.record.paths, old.shelf, shelf) for old in olds)
        taken["paths"] = drafts.distinct(path for paths in moved for path in paths)
    taken["near"] = drafts.distinct(
        path for old in olds for path in placing.moved_hints(old.record.near, old.shelf, shelf)
    )
    record = replace(record, **{name: taken[name] for name in unset if name in taken})
    # The user's words made the old record always-on, and evidence is not passed on.
    was_on = any(old.record.is_users_rule and old.record.kind is record.kind for old in olds)
    if was_on and not (record.has_cues or record.paths or record.is_users_rule):
        return replace(record, when=ALWAYS)
    return record


def lost_guards(record: Record, unset: Collection[str], olds: Sequence[Entry]) -> Iterator[str]:
    """A warning for each guard that would end with the old record, unasked."""
    for old in olds:
        if old.record.forbid and not record.forbid:
            yield f"{old.ref} has forbid patterns, and its successor has none."
        if old.record.protect and not record.protect and "protect" in unset:
            yield f"{old.ref} protects its paths, and its successor does not."


def lost_citations(record: Record, olds: Sequence[Entry]) -> Iterator[str]:
    """Evidence is not passed on, though a citation also brings a record up for its file."""
    for old in () if any(map(parse_citation, record.evidence)) else olds:
        if cited := [without_stamp(each) for each in old.record.evidence if parse_citation(each)]:
            yield (
                f"{old.ref} cites {', '.join(cited)}. Its successor cites no file, so it is not"
                " checked against that code, nor sent for it. To cite it again:"
                f" afore edit {record.id} --add-evidence {shlex.quote(cited[0])}"
            )


def _merged(earlier: Sequence[Record]) -> dict[str, Any]:
    whens = [old.when for old in earlier if old.when]
    guards = [old for old in earlier if old.forbid or old.protect] or earlier
    targets = {frozenset(old.forbid_in) for old in guards}
    return {
        "kind": earlier[0].kind,
        "importance": min((old.importance for old in earlier), key=list(Importance).index),
        "subject": next((old.subject for old in earlier if old.subject), None),
        "when": ALWAYS if any(old.is_always_on for old in earlier) else next(iter(whens), None),
        "triggers": drafts.distinct(word for old in earlier for word in old.triggers),
        "forbid_in": guards[0].forbid_in if len(targets) == 1 else (),
        # The paths are joined, so one that was open must not be closed along with the others.
        "protect": all(old.protect for old in earlier),
        "enforce": min((old.enforce for old in guards), key=list(Enforcement).index),
    }
