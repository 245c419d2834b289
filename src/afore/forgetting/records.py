"""Forgetting whole records: their files, the links to them, and their words in the index."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from enum import StrEnum
from pathlib import Path

from afore.base.environment import Environment
from afore.base.errors import AforeError, BusyError, UsageError
from afore.base.refs import RecordRef, parse_ref
from afore.base.remembering import drop_remembered
from afore.base.strings import counted, decode_saved
from afore.base.values import field, frozen, replace
from afore.curation import linking
from afore.curation.lifecycle import keep_retired
from afore.curation.revision import Consent, Revision, revising
from afore.curation.suggestions.suggest import dismiss_recorded
from afore.forgetting.leftovers import Leftover, find_leftovers
from afore.forgetting.sought import sought_lines
from afore.history.redaction import holds, tombstones_for
from afore.records import tombstones
from afore.records.catalog import Entry, open_catalog
from afore.records.kept import kept_copies
from afore.records.model import EVERY_RECORD, LinkType, Status, Store
from afore.records.vectors import purge_record_vectors
from afore.text.seen import seen
from afore.text.words import folded
from afore.usage.deliveries import erase_records
from afore.usage.erasing import erase_record_uses


class ForgetMode(StrEnum):
    """What is left of a forgotten record."""

    SOFT = "soft"
    """A tombstone that has its title, unless that holds the forgotten phrase."""
    HARD = "hard"
    """A tombstone that has only a digest."""
    PURGE = "purge"
    """Nothing. A phrase also takes retired records and earlier tombstones."""


@frozen(kw_only=True)
class UnwantedRecords:
    """Which records to forget. With a phrase, `refs` choose among those that hold it."""

    refs: Sequence[str] = ()
    phrase: str | None = field(default=None, repr=False)
    mode: ForgetMode = ForgetMode.SOFT
    all_matches: bool = False
    unlink: bool = False
    """Remove the links to them, rather than be stopped by those."""


@frozen
class ForgottenRecord:
    """A record that goes."""

    ref: str
    title: str | None
    """Only in soft mode."""
    status: Status
    path: Path
    mention: bool
    """True if the phrase is not in its title, so it may be about something else."""


@frozen
class CutLink:
    """A link from a record that stays to one that goes."""

    source: str
    type: LinkType
    target: str


@frozen(kw_only=True)
class RecordsForgetting:
    """What went, or in a preview what would go."""

    applied: bool
    mode: ForgetMode
    items: tuple[ForgottenRecord, ...]
    links: tuple[CutLink, ...]
    guards: tuple[Path, ...]
    removed_guards: tuple[Path, ...]
    obstacle: str | None
    """Why this preview cannot be applied as it is, and what would let it."""
    scrubbed: bool
    """True if the index of records has been rewritten without their words."""
    plan: str
    diff: str
    """Only in soft mode."""
    warnings: tuple[str, ...]
    copies: tuple[Path, ...] = ()
    """Those that afore kept of records which a work tree had not committed."""
    left: tuple[Leftover, ...] | None = None
    """Where a search after the erasure still found their words. None if there was no search."""


def forget_records(
    env: Environment,
    unwanted: UnwantedRecords,
    *,
    apply: bool = False,
    user_approved: bool = False,
    plan: str | None = None,
) -> RecordsForgetting:
    """Work out what would go; with `apply`, erase it in one plan."""
    if not (unwanted.refs or folded(seen(unwanted.phrase or ""))):
        raise UsageError("Name a record or a phrase to forget.")
    consent = Consent(user_approved=user_approved, dry_run=not apply, plan=plan)
    with revising(env, consent) as revision:
        result = _planned(revision, replace(unwanted, mode=ForgetMode(unwanted.mode)))
        if not apply:
            return result
        revision.author.require_trust("Forgetting")
        if result.obstacle:
            raise AforeError(f"Nothing was erased. {result.obstacle}")
        entries = [revision.entry(item.ref) for item in result.items]
        going = [entry.record for entry in entries]
        bodies = [revision.catalog.read(entry).body for entry in entries]
        erase_record_uses(env, {n for record in going for n in (record.id, *record.aliases)})
    result = _scrubbed(env, result)
    if result.mode is not ForgetMode.PURGE:
        try:
            dismiss_recorded(env, entries, bodies)
        except AforeError as error:  # The records are gone, and must not seem to have stayed.
            warning = f"What it quoted may be suggested again: {error.message}"
            result = replace(result, warnings=(*result.warnings, warning))
    if unwanted.phrase:
        return result  # That search waits until history has lost the phrase too.
    sought = sought_lines(bodies, titles=(each.title for each in going))
    warnings = list(result.warnings)
    left = find_leftovers(env, sought, warnings, besides=result.guards)
    return replace(result, left=left, warnings=tuple(warnings))


def _planned(revision: Revision, unwanted: UnwantedRecords) -> RecordsForgetting:
    phrase, is_soft = folded(seen(unwanted.phrase or "")), unwanted.mode is ForgetMode.SOFT
    holders = _holders(revision, phrase, unwanted.mode) if phrase else []
    kept = kept_copies(revision.env, revision.project)
    # Of a record that went with its work tree, there is only the copy.
    only_kept = {
        copy.id
        for copy in kept
        if copy.id in unwanted.refs and not revision.catalog.find(RecordRef(copy.id))
    }
    refs = [ref for ref in unwanted.refs if ref not in only_kept]
    named = {entry.path: entry for entry in map(revision.entry, refs)}
    going = list(named.values()) if unwanted.refs else holders
    shared = [entry.record for entry in going if entry.shelf.store is Store.PROJECT]
    ids = only_kept | {name for record in shared for name in (record.id, *record.aliases)}
    copies = [copy for copy in kept if copy.id in ids]
    if phrase and not unwanted.refs:
        everywhere = kept_copies(revision.env, None)
        copies += [c for c in everywhere if c not in copies and _holds(c.id, c.path, phrase)]
    for copy in copies:
        revision.put(copy.path, None)
    links = _cut_links(revision, going, unlink=unwanted.unlink)
    for entry in going:
        keep_retired(revision, entry)
    for entry in going:
        _delete(revision, entry)
    # While a record that holds the phrase is kept, the phrase itself is not ruled out.
    is_complete = all(holder in going for holder in holders)
    made, removed = _leave_tombstones(
        revision, going, phrase, unwanted.mode, whole_phrase=is_complete
    )
    return RecordsForgetting(
        applied=not revision.consent.dry_run,
        mode=unwanted.mode,
        items=tuple(_described(entry, phrase, revealing=is_soft) for entry in going),
        links=tuple(links),
        guards=tuple(made),
        removed_guards=tuple(removed),
        obstacle=_obstacle(unwanted, going, links),
        scrubbed=False,
        plan=revision.plan.id,
        diff=revision.diff if is_soft and revision.consent.dry_run else "",
        warnings=tuple(revision.warnings),
        copies=tuple(copy.path for copy in copies),
    )


def _holders(revision: Revision, phrase: str, mode: ForgetMode) -> list[Entry]:
    """By the files, since the index has secrets masked, and a phrase may be one."""
    return [
        entry
        for entry in revision.catalog.entries(EVERY_RECORD)
        if not entry.shelf.shared  # The search for what is left names those.
        if mode is ForgetMode.PURGE or entry.status is not Status.RETIRED
        if _holds(entry.record.id, entry.path, phrase)
    ]


def _holds(record_id: str, path: Path, phrase: str) -> bool:
    with suppress(FileNotFoundError):
        return _is_in(f"{record_id}\n{decode_saved(path.read_bytes()).text}", phrase)
    return False


def _is_in(text: str, phrase: str) -> bool:
    return phrase in folded(text) or holds(text, tombstones_for(phrase))


def _cut_links(revision: Revision, going: list[Entry], *, unlink: bool) -> list[CutLink]:
    paths, cut = {entry.path for entry in going}, []
    for entry in going:
        for link, source in revision.catalog.backlinks(entry):
            if source.path not in paths:
                cut.append(CutLink(str(source.ref), link.type, str(entry.ref)))
                if unlink:
                    linking.remove_link(revision, source, link)
    return cut


def _delete(revision: Revision, entry: Entry) -> None:
    revision.put(entry.path, None)
    if entry.path.is_symlink():
        real = os.path.realpath(entry.path)
        revision.warnings.append(f"{entry.path} is a link. Its text stays in {real}.")


def _leave_tombstones(
    revision: Revision, going: list[Entry], phrase: str, mode: ForgetMode, *, whole_phrase: bool
) -> tuple[list[Path], list[Path]]:
    """Returns the tombstones that are made, and those that are removed."""
    revealing = mode is ForgetMode.SOFT
    wanted = []
    for entry in going:
        title = entry.record.title
        keeps_title = revealing and not (phrase and _is_in(title, phrase))
        wanted.append((entry.shelf, tombstones.title_tombstone(title, revealing=keeps_title)))
    if phrase and whole_phrase:
        wanted += [(entry.shelf, tombstones.phrase_tombstone(phrase)) for entry in going]
    digests = {tombstone.digest for _, tombstone in wanted} | {
        tombstones.phrase_tombstone(phrase).digest
    }
    removed = []
    for kept in (
        () if revealing else tombstones.read_tombstones(revision.catalog.shelves, revision.warnings)
    ):
        title = kept.tombstone.title or ""
        is_concerned = kept.tombstone.digest in digests or (phrase and _is_in(title, phrase))
        if is_concerned and (title or mode is ForgetMode.PURGE):
            revision.put(kept.path, None)
            removed.append(kept.path)
            wanted.append((kept.shelf, replace(kept.tombstone, title=None)))
    made = []
    for shelf, tombstone in () if mode is ForgetMode.PURGE else wanted:
        made.append(tombstones.tombstone_folder(shelf) / tombstone.file_name)
        if not os.path.lexists(made[-1]):
            revision.put(made[-1], tombstone.encode(), shelf)
    return list(dict.fromkeys(made)), removed


def _described(entry: Entry, phrase: str, *, revealing: bool) -> ForgottenRecord:
    title = entry.record.title
    mention = bool(phrase) and not _is_in(title, phrase)
    return ForgottenRecord(
        str(entry.ref), title if revealing else None, entry.status, entry.path, mention
    )


def _obstacle(unwanted: UnwantedRecords, going: list[Entry], links: list[CutLink]) -> str | None:
    if len(going) > 1 and not (unwanted.refs or unwanted.all_matches):
        refs = ", ".join(str(entry.ref) for entry in going[:10]) + (
            ", …" if len(going) > 10 else ""
        )
        return (
            f"The phrase is in {counted(len(going), 'record')}: {refs}. Name those that are to go,"
            " or add --all-matches or --keep-records."
        )
    if links and not unwanted.unlink:
        sources = ", ".join(dict.fromkeys(link.source for link in links))
        return f"Links from {sources} would dangle. Add --unlink to remove those links too."
    return None


def _scrubbed(env: Environment, result: RecordsForgetting) -> RecordsForgetting:
    try:
        with ExitStack() as afterwards:
            afterwards.callback(drop_remembered, env.afore_home)
            with open_catalog(env) as catalog:
                catalog.purge()
            purge_record_vectors(env.afore_home)
            ids = [parse_ref(item.ref).id for item in result.items]
            erase_records(env.afore_home, [*ids, *(copy.stem for copy in result.copies)])
    except (BusyError, OSError, sqlite3.OperationalError) as error:
        warning = (
            f"The index of records may still hold the words: {error} To be rid of them, delete"
            f" {env.afore_home / 'index'}, which is only a cache."
        )
        return replace(result, warnings=(*result.warnings, warning))
    return replace(result, scrubbed=True)
