"""The records that await a person, in full and a page at a time; and whether anything changed."""

import os
from collections.abc import Hashable
from contextlib import suppress

from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.projects import Projects
from afore.base.refs import RecordRef
from afore.base.values import frozen
from afore.curation.suggestions.suggest import dismissals_path
from afore.curation.versions import record_version
from afore.history.opening import open_history
from afore.recall.show import ShownRecord, show_record, shown_record
from afore.records.catalog import Catalog, Entry, open_catalog
from afore.records.code_changes import CodeChange, code_changes
from afore.records.freshness import Freshness, FreshnessChecker
from afore.records.listing import CANDIDATES
from afore.records.model import RecordFilter, Status
from afore.usage.deliveries import log_path

DECLINED = "Declined in review."


@frozen
class Card:
    """All that a person needs in order to answer for a record."""

    record: ShownRecord
    changes: tuple[CodeChange, ...]
    version: str | None
    """Give it to the write that answers the card, which then refuses anything else."""

    @property
    def can_be_confirmed(self) -> bool:
        """Code that is missing cannot be stamped."""
        record = self.record
        is_ours = self.version is not None and not record.shared
        return is_ours and record.status is Status.ACTIVE and record.freshness is Freshness.CHANGED


@frozen
class Queue:
    """One page of the records that wait, the newest first."""

    items: tuple[Card, ...]
    total: int
    warnings: tuple[str, ...]


def open_card(env: Environment, ref: RecordRef) -> Card:
    """A record that is only found by its title, or in another checkout, has no version."""
    with open_catalog(env) as catalog:
        if entry := catalog.find(ref):
            return _card(env, catalog, entry, ref.section)
    return Card(show_record(env, ref), (), None)


def candidates(env: Environment, page: slice, project: str | None = None) -> Queue:
    """`project` narrows what is within reach of `env`, so the refs hold for writes from there."""
    with open_catalog(env) as catalog:
        return _queue(env, catalog, catalog.entries(CANDIDATES), page, project)


def stale_records(env: Environment, page: slice, project: str | None = None) -> Queue:
    """The active records whose cited code has changed or is missing."""
    checker = FreshnessChecker(env)
    with open_catalog(env) as catalog:
        active = catalog.entries(RecordFilter(statuses=(Status.ACTIVE,)))
        stale = [entry for entry in active if checker.of(entry).freshness.is_stale]
        return _queue(env, catalog, stale, page, project)


def memory_version(env: Environment) -> Hashable:
    """Differs once history, commits, the records in reach, dismissals or deliveries change."""
    files, arrival = [log_path(env.afore_home), dismissals_path(env)], None
    # Records can be read without history. What does need it reports why it cannot be opened.
    with suppress(AforeError), open_history(env) as history:
        arrival = history.last_arrival()
        files.append(history.path)
    with open_catalog(env) as catalog:
        stamps = tuple(_stamp(f"{path}{ending}") for path in files for ending in ("", "-wal"))
        commits = catalog.checkout and catalog.checkout.branch_mark()
        return arrival, catalog.version(), stamps, env.today, commits


def _queue(
    env: Environment, catalog: Catalog, entries: list[Entry], page: slice, project: str | None
) -> Queue:
    name = Projects(env).required(project).name if project else None
    entries = [entry for entry in entries if name is None or entry.shelf.project in (name, None)]
    entries.sort(key=lambda entry: entry.day, reverse=True)
    items = tuple(_card(env, catalog, entry) for entry in entries[page])
    return Queue(items, len(entries), tuple(catalog.warnings))


def _card(env: Environment, catalog: Catalog, entry: Entry, section: str | None = None) -> Card:
    standing = FreshnessChecker(env).of(entry)
    return Card(
        shown_record(env, catalog, entry, section),
        tuple(code_changes(env, entry, standing)),
        record_version(catalog, entry, standing),
    )


def _stamp(path: str) -> tuple[int, int] | None:
    """None for an empty file too: a mere reader of a database leaves an empty log."""
    try:
        seen = os.stat(path)
    except OSError:
        return None
    return (seen.st_mtime_ns, seen.st_size) if seen.st_size else None
