"""Accepting candidates and retiring records."""

from collections.abc import Iterable

from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.curation import linking
from afore.curation.revision import (
    Consent,
    RevisedRecords,
    Revision,
    revised,
    revised_record,
    revising,
    subject_advice,
)
from afore.records import drafts
from afore.records.catalog import Entry
from afore.records.model import LinkType, Status
from afore.records.relations import void_link


def accept(
    env: Environment,
    refs: str | Iterable[str],
    *,
    user_approved: bool = False,
    dry_run: bool = False,
    plan: str | None = None,
    version: str | None = None,
) -> RevisedRecords:
    """Make candidates active, and retire what they supersede."""
    consent = Consent(user_approved=user_approved, dry_run=dry_run, plan=plan, version=version)
    with revising(env, consent) as revision:
        entries, retired = _entries(revision, refs), []
        for entry in entries:
            if entry.status is Status.RETIRED:
                raise AforeError(
                    f"{entry.ref} is retired, not a candidate. Nothing was written.",
                    hint=f"`afore show {entry.ref}` says what is known of why.",
                )
            activate(revision, entry)
            revision.sign(entry, "accepted")
        # Only now, or the order of the ids would decide whether one that another replaces lives.
        for entry in entries:
            retired += settle(revision, entry)
        advice = [line for entry in entries for line in _rivals(revision, entry)]
        return revised(revision, (revised_record(revision, e) for e in entries + retired), advice)


def retire(  # noqa: PLR0913 - four say on what terms it goes ahead
    env: Environment,
    refs: str | Iterable[str],
    *,
    reason: str | None = None,
    by: str | None = None,
    user_approved: bool = False,
    dry_run: bool = False,
    plan: str | None = None,
    version: str | None = None,
) -> RevisedRecords:
    """Take records out of service; their files stay. `by` is the one that replaces them all."""
    drafts.refuse_secrets({"reason": reason})
    why = " ".join(" ".join(drafts.distinct(reason or ())).split())
    consent = Consent(user_approved=user_approved, dry_run=dry_run, plan=plan, version=version)
    with revising(env, consent) as revision:
        entries = _entries(revision, refs)
        successor = None if by is None else _successor(revision, by, entries)
        for entry in entries:
            revision.require_own(entry, "Retiring")
            keep_retired(revision, entry)
            if successor:
                linking.note_rivals(revision, entry, successor)
                linking.add_link(revision, successor, LinkType.SUPERSEDES, entry)
                linking.retire_superseded(revision, successor.shelf, [entry])
            else:
                revision.set(entry, status=Status.RETIRED)
            if why and revision.record(entry).status is Status.RETIRED:
                revision.set(entry, retired_reason=why)
            revision.sign(entry, "retired")
        if successor:
            revision.sign(successor, "edited")
            entries.append(successor)
        return revised(revision, (revised_record(revision, entry) for entry in entries))


def activate(revision: Revision, entry: Entry) -> None:
    revision.author.require_trust("Making a record active")
    linking.refuse_void_links(revision, entry, entry.shelf)
    for link, source in revision.catalog.backlinks(entry):
        retires = link.type is LinkType.SUPERSEDES and source.record.status is Status.ACTIVE
        if retires and not void_link(link.type, source.shelf, entry):
            raise AforeError(
                f"The active record {source.ref} supersedes {entry.ref}. Nothing was written.",
                hint=f"First: afore edit {source.ref} --unlink supersedes:{link.target}",
            )
    revision.set(entry, status=Status.ACTIVE, retired_reason=None)


def settle(revision: Revision, entry: Entry) -> list[Entry]:
    """Retire what an active record supersedes. Returns the records whose files change."""
    olds = linking.predecessors(revision, entry)
    for old in olds:
        linking.refuse_cycle(revision, entry, old)
        linking.note_rivals(revision, old, entry)
    return linking.retire_superseded(revision, entry.shelf, olds)


def keep_retired(revision: Revision, entry: Entry) -> None:
    """What only this record's link had retired must not come back when this record goes."""
    if entry.record.status is Status.ACTIVE:
        olds = linking.predecessors(revision, entry)
        beside = (old for old in olds if old.shelf.owner == entry.shelf.owner)
        linking.retire_superseded(revision, entry.shelf, beside)


def _entries(revision: Revision, refs: str | Iterable[str]) -> list[Entry]:
    entries = {entry.path: entry for entry in map(revision.entry, drafts.distinct(refs))}
    if not entries:
        raise UsageError("No record was named.")
    for entry in entries.values():
        revision.require_shown(entry)
    return list(entries.values())


def _successor(revision: Revision, ref: str, retiring: list[Entry]) -> Entry:
    successor = revision.entry(ref)
    if any(entry.path == successor.path for entry in retiring):
        raise UsageError(f"{successor.ref} cannot be its own successor.")
    if successor.status is Status.CANDIDATE:
        raise AforeError(
            f"{successor.ref} is still a candidate. Nothing was written.",
            hint=f"First: afore accept {successor.ref}",
        )
    if successor.status is Status.RETIRED:
        later = successor.superseded_by
        hint = f"It is superseded by {later}." if later else None
        raise AforeError(f"{successor.ref} is retired. Nothing was written.", hint=hint)
    revision.author.require_trust("Superseding a record")
    return successor


def _rivals(revision: Revision, entry: Entry) -> list[str]:
    record = revision.record(entry)
    others = revision.catalog.entries() if record.subject else []
    return subject_advice(
        revision, record, entry.shelf, [o for o in others if o.path != entry.path]
    )
