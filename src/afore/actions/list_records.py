"""List the records within reach."""

from dataclasses import replace
from datetime import date
from pathlib import Path

from afore.actions.catalog import Entry, open_catalog
from afore.base.checkouts import find_checkout
from afore.base.environment import Environment
from afore.base.errors import UsageError
from afore.base.projects import Project, Projects
from afore.base.values import frozen
from afore.index.records.filters import EVERY_RECORD, LIVE_RECORDS, RecordFilter
from afore.records.model import Importance, Kind, Status, Store


@frozen
class ListedRecord:
    """One record, without its text."""

    ref: str
    title: str
    kind: Kind
    status: Status
    store: Store
    importance: Importance
    summary: str
    tags: tuple[str, ...]
    paths: tuple[str, ...]
    project: str | None
    collection: str
    date: date
    tokens: int
    superseded_by: str | None
    path: Path


@frozen
class RecordList:
    """The records that pass a filter: by importance, then by kind, then shelf by shelf."""

    items: tuple[ListedRecord, ...]
    total: int
    """How many pass the filter. More than `items` holds when a limit cut them."""
    left_out: int
    """How many do not pass it."""
    warnings: tuple[str, ...] = ()


def list_records(
    env: Environment,
    wanted: RecordFilter = LIVE_RECORDS,
    *,
    project: str | None = None,
    all_projects: bool = False,
    limit: int | None = None,
) -> RecordList:
    """`wanted.file` may be written as a person would, from the working folder."""
    if wanted.file is not None:
        wanted = replace(wanted, file=repository_path(env, wanted.file))
    chosen = None if project is None else _project_named(env, project)
    with open_catalog(env, project=chosen, all_projects=all_projects) as catalog:
        entries = sorted(catalog.entries(wanted), key=_order)
        left_out = catalog.count(EVERY_RECORD) - len(entries)
    items = tuple(map(listed, entries[:limit]))
    return RecordList(items, len(entries), left_out, tuple(catalog.warnings))


def repository_path(env: Environment, written: str) -> str:
    """A path from the root of the current checkout, with forward slashes."""
    checkout, path = find_checkout(env), env.path(written)
    for spelling in (path, path.resolve()):
        if checkout and spelling.is_relative_to(checkout.root):
            return spelling.relative_to(checkout.root).as_posix() + ("/" if path.is_dir() else "")
    return Path(written).as_posix()


def _project_named(env: Environment, name: str) -> Project:
    projects = Projects(env)
    projects.current()
    if project := projects.named(name):
        return project
    known = ", ".join(sorted({project.name for project in projects.known}))
    raise UsageError(f"No project is called {name}.", hint=f"Known: {known}." if known else None)


def _order(entry: Entry) -> tuple[bool, int, int]:
    record = entry.record
    ranks = list(Importance).index(record.importance), list(Kind).index(record.kind)
    return entry.status is Status.RETIRED, *ranks


def listed(entry: Entry) -> ListedRecord:
    record, shelf = entry.record, entry.shelf
    return ListedRecord(
        ref=str(entry.ref),
        title=record.title,
        kind=record.kind,
        status=entry.status,
        store=shelf.store,
        importance=record.importance,
        summary=record.summary,
        tags=record.tags,
        paths=record.paths,
        project=shelf.project,
        collection=shelf.collection,
        date=entry.day,
        tokens=entry.tokens,
        superseded_by=str(entry.superseded_by) if entry.superseded_by else None,
        path=entry.path,
    )
