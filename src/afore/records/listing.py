"""Listing the records within reach, and the tags, subjects and collections that they are under."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from pathlib import Path

from afore.base.checkouts import project_path
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.projects import Project, Projects
from afore.base.values import field, frozen, replace
from afore.records.catalog import Entry, open_catalog
from afore.records.feedback import Feedback, feedback_on
from afore.records.freshness import Freshness, FreshnessChecker, Standing
from afore.records.matching import ordered_for_file
from afore.records.model import (
    EVERY_RECORD,
    LIVE_RECORDS,
    Enforcement,
    Importance,
    Kind,
    RecordFilter,
    Status,
    Store,
)
from afore.records.similarity import Subjects, read_subjects
from afore.records.stores import Shelf, project_settings

CANDIDATES = RecordFilter(statuses=(Status.CANDIDATE,), stores=tuple(Store))
"""Those of a shared store are reviewed there."""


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
    freshness: Freshness
    observation: str | None
    """What was seen of the cited code, when it has changed or is missing."""
    feedback: Feedback | None
    shared: str | None = field(default=None, kw_only=True)
    """The name of the shared store that it is from. Its `store` is then global."""
    guard: Enforcement | None = field(default=None, kw_only=True, repr=False)
    """What a breach meets, if the record forbids or protects anything."""


@frozen
class RecordList:
    """The records that pass a filter: by importance, then by kind, then shelf by shelf."""

    items: tuple[ListedRecord, ...]
    total: int
    """How many pass the filter. More than `items` holds when a limit cut them."""
    left_out: int
    """How many do not pass it."""
    warnings: tuple[str, ...] = ()


@frozen
class Label:
    """A tag, a subject or a collection, and the records under it."""

    name: str
    count: int
    records: tuple[str, ...]
    aliases: tuple[str, ...] = ()


@frozen
class LabelList:
    """The busiest first."""

    noun: str
    items: tuple[Label, ...]
    total: int
    warnings: tuple[str, ...] = ()


def list_records(
    env: Environment,
    wanted: RecordFilter = LIVE_RECORDS,
    *,
    project: str | None = None,
    all_projects: bool = False,
    stale: bool = False,
    limit: int | None = None,
) -> RecordList:
    """`wanted.file` may be written as a person would, from the working folder."""
    if wanted.file is not None:
        wanted = replace(wanted, file=_file(env, wanted.file))
    chosen = None if project is None else _project(env, project)
    checker = FreshnessChecker(env)
    with open_catalog(env, project=chosen, all_projects=all_projects) as catalog:
        entries = sorted(catalog.entries(wanted), key=_order)
        if wanted.file is not None:
            entries = ordered_for_file(catalog, entries, wanted.file, {})
        if stale:
            entries = [entry for entry in entries if checker.of(entry).freshness.is_stale]
        left_out = catalog.count(EVERY_RECORD) - len(entries)
    marked = feedback_on(env, entries[:limit], catalog.warnings)
    items = tuple(listed(e, checker.of(e), marked.get(e.path)) for e in entries[:limit])
    return RecordList(items, len(entries), left_out, tuple(catalog.warnings))


def listed(entry: Entry, standing: Standing, feedback: Feedback | None = None) -> ListedRecord:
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
        freshness=standing.freshness,
        observation=standing.observation,
        feedback=feedback,
        shared=shelf.shared,
        guard=record.enforce if record.forbid or record.protect else None,
    )


def list_tags(
    env: Environment,
    wanted: RecordFilter = LIVE_RECORDS,
    *,
    all_projects: bool = False,
    limit: int | None = None,
) -> LabelList:
    with open_catalog(env, all_projects=all_projects) as catalog:
        groups = _grouped(catalog.entries(wanted), lambda e: map(str.casefold, e.record.tags))
    labels = [Label(name, len(refs), refs) for name, refs in groups.items()]
    return _label_list("tag", labels, limit, catalog.warnings)


def list_subjects(
    env: Environment,
    wanted: RecordFilter = LIVE_RECORDS,
    *,
    all_projects: bool = False,
    limit: int | None = None,
) -> LabelList:
    with open_catalog(env, all_projects=all_projects) as catalog:
        entries = catalog.entries(wanted)
    subjects = project_subjects(catalog.shelves, catalog.warnings)
    groups = _grouped(entries, lambda entry: [subjects.canonical(entry.record.subject or "")])
    labels = [Label(k, len(refs), refs, subjects.aliases_of(k)) for k, refs in groups.items()]
    return _label_list("subject", labels, limit, catalog.warnings)


def list_collections(
    env: Environment,
    wanted: RecordFilter = LIVE_RECORDS,
    *,
    all_projects: bool = False,
    limit: int | None = None,
) -> LabelList:
    """Each `.afore` of the project, the empty ones too. The root's is called `.`."""
    with open_catalog(env, all_projects=all_projects) as catalog:
        entries = catalog.entries(wanted)
    shelves = [shelf for shelf in catalog.shelves if shelf.store is Store.PROJECT]
    several = len({shelf.project for shelf in shelves}) > 1
    groups = _grouped(entries, lambda entry: [str(entry.shelf.folder)])
    labels = []
    for shelf in shelves:
        parts = filter(None, (shelf.project if several else None, shelf.collection))
        refs = groups.get(str(shelf.folder), ())
        labels.append(Label("/".join(parts) or ".", len(refs), refs))
    return _label_list("collection", labels, limit, catalog.warnings)


def project_subjects(shelves: Sequence[Shelf], warnings: list[str]) -> Subjects:
    """The aliases in the settings of the first shelf's project. None if those are wrong."""
    root = next((shelf.root for shelf in shelves if shelf.store is Store.PROJECT), None)
    try:
        return read_subjects(project_settings(root)) if root else Subjects()
    except AforeError as error:
        warnings.append(f"{error.message} Subjects are read without their aliases.")
        return Subjects()


def _file(env: Environment, written: str) -> str:
    # A pattern for a folder matches only a path that ends in a slash.
    return project_path(env, written) + ("/" if env.path(written).is_dir() else "")


def _project(env: Environment, name: str) -> Project:
    projects = Projects(env)
    projects.current()  # It may be meant, and not be known yet.
    return projects.required(name)


def _order(entry: Entry) -> tuple[bool, int, int]:
    record = entry.record
    ranks = list(Importance).index(record.importance), list(Kind).index(record.kind)
    return entry.status is Status.RETIRED, *ranks


def _grouped(
    entries: Iterable[Entry], names_of: Callable[[Entry], Iterable[str]]
) -> dict[str, tuple[str, ...]]:
    groups = defaultdict(list)
    for entry in entries:
        for name in filter(None, set(names_of(entry))):
            groups[name].append(str(entry.ref))
    return {name: tuple(refs) for name, refs in groups.items()}


def _label_list(
    noun: str, labels: list[Label], limit: int | None, warnings: list[str]
) -> LabelList:
    labels = sorted(labels, key=lambda label: (-label.count, label.name))
    return LabelList(noun, tuple(labels[:limit]), len(labels), tuple(warnings))
