"""Which record a name means among several shelves, and which records have been superseded."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from afore.base.refs import STORE_PREFIXES, RecordRef
from afore.base.text import storable
from afore.base.values import frozen
from afore.index.records.shelf_index import Row, ShelfIndex
from afore.records.model import LinkType, Status, Store

Place = tuple[ShelfIndex, int]
"""A record: its shelf's index and its number there."""


@frozen
class Succession:
    """That a record has a successor."""

    successor: Place
    retires: bool
    """Only an active successor retires a record. One retired in its turn is still worth naming."""


def named(indexes: Sequence[ShelfIndex], ref: RecordRef) -> Iterator[Place]:
    """The records that `ref` could mean, the one that it does mean first."""
    within = [index for index in indexes if ref.store in (None, index.shelf.store)]
    name = storable(ref.id)
    record_id = name.rpartition("/")[2]
    for index in within:
        for number in index.with_id(record_id):
            if name == record_id or name == _full_name(index, index.row(number)):
                yield index, number
    for index in within:
        yield from ((index, number) for number in index.with_alias(name))


def ref_of(indexes: Sequence[ShelfIndex], index: ShelfIndex, row: Row) -> RecordRef:
    """The shortest ref that opens this record and not a namesake."""
    store = index.shelf.store.value
    for ref in (RecordRef(row.record.id), RecordRef(row.record.id, store=store)):
        if next(named(indexes, ref), None) == (index, row.number):
            return ref
    return RecordRef(_full_name(index, row), store=None if store == Store.PROJECT else store)


def _full_name(index: ShelfIndex, row: Row) -> str:
    """For namesakes in one store: the project, the collection and the folders, then the id."""
    shelf = index.shelf
    folders = Path(os.path.relpath(row.path, shelf.folder)).parts[:-1]
    owner = shelf.project or shelf.store
    return storable("/".join(filter(None, (owner, shelf.collection, *folders, row.record.id))))


def successions(indexes: Sequence[ShelfIndex]) -> dict[Place, Succession]:
    """Each record that a `supersedes` link points at. A candidate's link counts for nothing."""
    found: dict[Place, Succession] = {}
    for index in indexes:
        reach = _reach(indexes, index)
        for edge in index.edges(LinkType.SUPERSEDES):
            source = index, edge.number
            others = (place for place in named(reach, _as_ref(edge.target)) if place != source)
            target = None if edge.status is Status.CANDIDATE else next(others, None)
            if target and not (target in found and found[target].retires):
                found[target] = Succession(source, retires=edge.status is Status.ACTIVE)
    return found


def _reach(indexes: Sequence[ShelfIndex], source: ShelfIndex) -> list[ShelfIndex]:
    """Where a link can point: its own shelf first, and never into another project."""
    project = source.shelf.project
    return [source] + [
        index
        for index in indexes
        if index is not source and (project is None or index.shelf.project in (None, project))
    ]


def _as_ref(target: str) -> RecordRef:
    store, colon, rest = target.partition(":")
    return RecordRef(rest, store=store) if colon and store in STORE_PREFIXES else RecordRef(target)
