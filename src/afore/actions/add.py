"""Adding a record."""

import os
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from pathlib import Path

from afore.actions.record_writes import Author, author_of, planning, record_in, shelf_for
from afore.base.checkouts import find_checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.base.plans import FileChange, Plan
from afore.base.projects import Projects
from afore.base.refs import RecordRef
from afore.base.values import frozen
from afore.records import drafts, vocabulary
from afore.records.editing import new_file
from afore.records.model import Importance, Kind, Record, Status, Store
from afore.records.naming import checked_id, folded, ids_for
from afore.records.parsing import parse_record
from afore.records.stores import RecordFile, Shelf, record_files, shelves

_STORES = {store.value: store for store in Store}


@frozen
class Added:
    """A record that was added, or that would be."""

    ref: str
    title: str
    kind: Kind
    status: Status
    importance: Importance
    store: Store
    collection: str
    path: Path
    plan: str
    diff: str
    dry_run: bool
    warnings: tuple[str, ...] = ()


@frozen
class _Neighbour:
    shelf: Shelf
    file: RecordFile
    record: Record | None
    """Read only if it may have the new record's title, or its id as an alias."""


def add(  # noqa: PLR0913 - one keyword for each field of a record
    env: Environment,
    text: str,
    *,
    body: str = "",
    kind: Kind | str = Kind.NOTE,
    importance: Importance | str = Importance.NORMAL,
    paths: Iterable[str] = (),
    tags: Iterable[str] = (),
    tasks: Iterable[str] = (),
    subject: str | None = None,
    evidence: Iterable[str] = (),
    forbid: Iterable[str] = (),
    review_by: date | str | None = None,
    record_id: str | None = None,
    store: Store | str | None = None,
    candidate: bool = False,
    user_approved: bool = False,
    dry_run: bool = False,
) -> Added:
    """Save `text` as a record. Its first line is the title. No existing file is ever changed."""
    drafts.refuse_secrets({"text": text, "body": body, "id": record_id})
    title, rest = drafts.split_text(text)
    record = Record(
        "" if record_id is None else checked_id(record_id),
        title,
        kind=drafts.chosen("kind", kind, vocabulary.KINDS),
        status=Status.CANDIDATE if candidate else Status.ACTIVE,
        importance=drafts.chosen("importance", importance, vocabulary.IMPORTANCES),
        paths=drafts.distinct(paths),
        tasks=drafts.words(tasks),
        tags=drafts.words(tags),
        subject=next(iter(drafts.distinct(subject or ())), None),
        evidence=drafts.distinct(evidence),
        forbid=drafts.forbid_patterns(forbid),
        created=env.today,
        review_by=drafts.day(review_by),
    )
    typed = ("paths", "tasks", "tags", "subject", "evidence", "forbid")
    drafts.refuse_secrets({field: getattr(record, field) for field in typed})
    record = _signed(record, author_of(env, user_approved=user_approved))
    wanted = None if store is None else drafts.chosen("store", store, _STORES)
    return _save(env, record, f"{rest}\n\n{body}", wanted, dry_run=dry_run)


def _signed(record: Record, author: Author) -> Record:
    if record.importance is Importance.CRITICAL:
        author.require_trust("Marking a record critical")
    status = record.status if author.is_trusted else Status.CANDIDATE
    return replace(record, status=status, origin=author.origin)


def _save(
    env: Environment, record: Record, body: str, store: Store | None, *, dry_run: bool
) -> Added:
    checkout = find_checkout(env)
    project = Projects(env, remember=not dry_run).of(checkout) if checkout else None
    warnings: list[str] = []
    if store is None and checkout is None:
        warnings.append(f"{env.cwd} is in no project, so the record goes to your global store.")
    with planning(env, warnings, dry_run=dry_run) as apply:
        shelf = shelf_for(env, checkout, project, store)
        neighbours = _neighbours(record, shelves(env, checkout, project, warnings))
        record = _placed(_named(record, shelf, neighbours), shelf, env)
        path = shelf.folder / f"{record.id}.md"
        change = FileChange(path, None, _file(record, body), shelf.store is not Store.PROJECT)
        plan = Plan((change,))
        apply(plan)
    ref = _ref(record.id, shelf, neighbours, warnings)
    facts = (record.title, record.kind, record.status, record.importance)
    place = (shelf.store, shelf.collection, path)
    return Added(ref, *facts, *place, plan.id, plan.diff(shelf.root), dry_run, tuple(warnings))


def _neighbours(record: Record, in_reach: list[Shelf]) -> list[_Neighbour]:
    name = folded(record.id or next(ids_for(record.title)))
    words = folded(record.title).split()

    def may_clash(opening: str) -> bool:
        return name in opening or all(word in opening for word in words)

    return [
        _Neighbour(shelf, file, record_in(file, if_opening=may_clash))
        for shelf in in_reach
        for file in record_files(shelf)
    ]


def _named(record: Record, shelf: Shelf, neighbours: list[_Neighbour]) -> Record:
    """The record with an id that is free. Only its twin in another store may share it."""
    taken: dict[str, _Neighbour] = {}
    for other in neighbours:
        is_twin = other.record is not None and folded(other.record.title) == folded(record.title)
        in_store = other.shelf.store is shelf.store
        if is_twin and in_store and other.shelf.collection == shelf.collection:
            raise _exists("this title", other, "Edit that record, or give this one another title.")
        if in_store or not (is_twin or record.id):
            aliases = other.record.aliases if other.record else ()
            taken |= dict.fromkeys(map(folded, (other.file.id, *aliases)), other)
    if record.id and folded(record.id) in taken:
        raise _exists("this id", taken[folded(record.id)], "Choose another id.")
    for name in [record.id] if record.id else ids_for(record.title):
        if folded(name) not in taken and not os.path.lexists(shelf.folder / f"{name}.md"):
            return replace(record, id=name)
    raise AforeError(f"{shelf.folder / record.id}.md exists.", hint="Choose another id.")


def _exists(what: str, other: _Neighbour, hint: str) -> AforeError:
    store = None if other.shelf.store is Store.PROJECT else other.shelf.store
    status = other.record.status if other.record else Status.ACTIVE
    state = "" if status is Status.ACTIVE else f"{status} "
    ref = RecordRef(other.file.id, store=store)
    return AforeError(
        f"The {state}record {ref} already has {what} ({other.file.path}). Nothing was written.",
        hint=hint,
    )


def _placed(record: Record, shelf: Shelf, env: Environment) -> Record:
    base = shelf.root / shelf.collection if shelf.root else None
    return replace(
        record,
        paths=tuple(drafts.path_within(path, base, env.cwd) for path in record.paths),
        evidence=tuple(drafts.citation_within(cited, base, env.cwd) for cited in record.evidence),
    )


def _file(record: Record, body: str) -> bytes:
    data = new_file(record, body)
    if flaw := next((flaw for flaw in parse_record(record.id, data).flaws if flaw.fatal), None):
        raise UsageError(f"The record could not be read back, and was not written. {flaw.message}")
    return data


def _ref(record_id: str, shelf: Shelf, neighbours: list[_Neighbour], warnings: list[str]) -> str:
    """The ref that opens the new record. If another store has its id, one hides the other."""
    holders = {shelf.store, *(n.shelf.store for n in neighbours if n.file.id == record_id)}
    first, *hidden = (store for store in Store if store in holders)
    warnings += [f"The {first} record {record_id} hides {store}:{record_id}." for store in hidden]
    return str(RecordRef(record_id, store=None if first is shelf.store else shelf.store))
