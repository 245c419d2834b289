"""Questions to the indexes of shelves: records by name, by file, by facet, and their counts.

Within one index, a record is known by the number of its row.
"""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import date, tzinfo
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from afore.base.refs import STORE_PREFIXES, RecordRef
from afore.base.strings import counted, storable
from afore.base.values import frozen
from afore.records.index.schema import decode_record
from afore.records.model import (
    Flaw,
    Importance,
    Kind,
    Link,
    LinkType,
    Record,
    RecordFilter,
    Section,
    Status,
    Store,
)
from afore.records.scopes import is_matched
from afore.records.stores import RecordMeta, Shelf, full_name_on, has_no_effect

_AMONG = "IN (SELECT value FROM json_each(?))"


@frozen
class Row:
    """A record and its file."""

    number: int
    record: Record
    path: str
    modified: int
    """In milliseconds since 1970."""
    tokens: int


@frozen
class Selection:
    """A filter as SQL over the table `records`."""

    condition: str
    values: tuple[object, ...]


@frozen
class Edge:
    """A link, with what has to be known of the record that it leaves."""

    number: int
    id: str
    status: Status
    target: str


class IndexedFile(NamedTuple):
    """A record's file, as the index last saw it."""

    number: int
    path: str
    version: str
    modified: int


class ShelfIndex:
    """One snapshot of an index: what other processes write while it is open is not seen."""

    def __init__(self, shelf: Shelf, database: sqlite3.Connection, zone: tzinfo | None) -> None:
        self.shelf = shelf
        self.database = database
        self._zone = zone
        database.execute("BEGIN")

    def ask(self, sql: str, *values: object) -> list[Any]:
        return self.database.execute(sql, values).fetchall()

    @cached_property
    def state(self) -> Hashable | None:
        """Differs whenever a file does, and after a rebuild. None while a file is not indexed."""
        [(listing,)] = self.ask("SELECT listing FROM state")
        return listing and (
            self.shelf,
            self.shelf.folding,
            listing,
            *self.ask("PRAGMA schema_version"),
        )

    def select(self, wanted: RecordFilter, superseded: Collection[int]) -> Selection | None:
        """What `wanted` asks of this shelf. None when it rules the whole shelf out."""
        if wanted.stores and self.shelf.owner not in wanted.stores:
            return None
        folder = PurePosixPath(self.shelf.collection)
        if wanted.collection is not None and PurePosixPath(wanted.collection) != folder:
            return None
        parts = [("1", ()), *self._conditions(wanted, superseded)]
        values = tuple(value for _, values in parts for value in values)
        return Selection(" AND ".join(condition for condition, _ in parts), values)

    def _conditions(
        self, wanted: RecordFilter, superseded: Collection[int]
    ) -> Iterator[tuple[str, tuple[object, ...]]]:
        if wanted.statuses:
            status = f"iif(number {_AMONG}, 'retired', status)"
            yield f"{status} {_AMONG}", (_listed(superseded), _listed(wanted.statuses))
        if wanted.kinds:
            yield f"kind {_AMONG}", (_listed(wanted.kinds),)
        if wanted.importances:
            yield f"importance {_AMONG}", (_listed(wanted.importances),)
        for tag in wanted.tags:
            tagged = "SELECT number FROM facets WHERE name = 'tag' AND value = ?"
            yield f"number IN ({tagged})", (tag.casefold().encode(errors="replace").decode(),)
        if wanted.file is not None:
            yield f"number {_AMONG}", (_listed(self._about(wanted.file)),)
        if period := wanted.period:
            start, end = period.bounds(self._zone)
            days = str(period.first or date.min), str(period.last or date.max)
            instants = -(2**62) if start is None else start, 2**62 if end is None else end
            dated = "coalesce(created BETWEEN ? AND ?, modified >= ? AND modified < ?)"
            yield dated, (*days, *instants)

    def _about(self, file: str) -> Iterator[int]:
        """The records whose `paths` match `file`, or which cite it."""
        prefix = f"{self.shelf.collection}/" if self.shelf.collection else ""
        inner = file.removeprefix(prefix) if file.startswith(prefix) else None
        cited = f"SELECT number FROM facets WHERE name = 'cites' AND value {_AMONG}"
        yield from (number for (number,) in self.ask(cited, _listed([file, inner])))
        if inner is None:
            return
        scopes = "SELECT value, json_group_array(number) FROM facets WHERE name = 'paths'"
        for rules, numbers in self.ask(f"{scopes} GROUP BY value"):
            # As in gitignore, the last pattern that matches decides.
            latest_first, folding = json.loads(rules)[::-1], self.shelf.folding
            verdicts = (keep for keep, regex in latest_first if is_matched(regex, inner, folding))
            if next(verdicts, False):
                yield from json.loads(numbers)

    def count(self, selection: Selection) -> int:
        sql = f"SELECT count(*) FROM records WHERE {selection.condition}"
        return int(self.ask(sql, *selection.values)[0][0])

    def rows(self, selection: Selection) -> list[Row]:
        columns = "number, record, path, modified, tokens"
        sql = f"SELECT {columns} FROM records JOIN fields USING (number)"
        found = self.ask(f"{sql} WHERE {selection.condition}", *selection.values)
        return [Row(n, decode_record(r), p, m, t) for n, r, p, m, t in found]

    def row(self, number: int) -> Row:
        return self.rows(Selection("number = ?", (number,)))[0]

    def with_id(self, record_id: str) -> list[int]:
        sql = "SELECT number FROM records WHERE id = ? ORDER BY length(path), path"
        return [number for (number,) in self.ask(sql, record_id)]

    def with_alias(self, alias: str) -> list[int]:
        sql = """SELECT number FROM facets JOIN records USING (number)
            WHERE name = 'alias' AND value = ? ORDER BY path"""
        return [number for (number,) in self.ask(sql, alias)]

    def ids(self) -> list[str]:
        return [record_id for (record_id,) in self.ask("SELECT id FROM records")]

    def files(self) -> list[IndexedFile]:
        sql = "SELECT number, path, version, modified FROM records"
        return [IndexedFile(*row) for row in self.ask(sql)]

    def edges(self, link_type: LinkType) -> list[Edge]:
        sql = """SELECT number, id, status, value FROM facets JOIN records USING (number)
            WHERE name = ? ORDER BY path"""
        return [Edge(n, i, Status(s), target) for n, i, s, target in self.ask(sql, link_type.value)]

    def text(self, number: int) -> tuple[str, tuple[Section, ...]]:
        """A record's body, and its sections."""
        [(outline, body)] = self.ask("SELECT sections, body FROM texts WHERE number = ?", number)
        return body, tuple(
            Section(heading, anchor, text if isinstance(text, str) else body[slice(*text)], line)
            for heading, anchor, text, line in json.loads(outline)
        )

    def flaws(self, number: int) -> tuple[Flaw, ...]:
        found = self.ask("SELECT line, message, fatal FROM flaws WHERE number = ?", number)
        return tuple(Flaw(line, message, bool(fatal)) for line, message, fatal in found)

    def worst_flaws(self, limit: int) -> tuple[list[tuple[str, Flaw]], int]:
        """Some flaws, each with its file's path, and how many there are in all."""
        [(total,)] = self.ask("SELECT count(*) FROM flaws")
        sql = """SELECT path, line, message, fatal FROM flaws CROSS JOIN records USING (number)
            ORDER BY fatal DESC, path, line LIMIT ?"""
        found = self.ask(sql, limit)
        return [(p, Flaw(line, text, bool(f))) for p, line, text, f in found], total


RowKey = tuple[ShelfIndex, int]
"""A record: its shelf's index and its number there."""

_METAS = """SELECT number, id, path, status, kind, importance,
    coalesce(CAST(replace(created, '-', '') AS INTEGER), 0), tasks, paths, subject,
    near, cites, wording, is_always_on, has_situation, is_users_rule, breadth FROM records"""
_KINDS = {kind.value: kind for kind in Kind}
_IMPORTANCES = {importance.value: importance for importance in Importance}

_FORBIDDING = """SELECT path, record FROM facets
    CROSS JOIN fields USING (number) CROSS JOIN records USING (number) WHERE name = 'forbids' """

_GROUPS = """SELECT iif(number IN (SELECT value FROM json_each(?)), 'retired', status), kind,
    importance, json_group_array(tokens) FROM records GROUP BY 1, 2, 3"""

_MOST_WARNINGS = 5


@frozen
class Succession:
    """What supersedes a record."""

    successor: RowKey
    retires: bool
    """Only an active successor retires a record. One retired in its turn is still worth naming."""


class Census(NamedTuple):
    """All but `statuses` and `flawed` are about the active records."""

    statuses: Counter[str]
    kinds: Counter[str]
    importances: Counter[str]
    stores: Counter[str]
    tokens: list[int]
    flawed: int


def named(indexes: Sequence[ShelfIndex], ref: RecordRef) -> Iterator[RowKey]:
    """The records that `ref` could mean, the one that it does mean first."""
    within = [index for index in indexes if ref.store in (None, index.shelf.owner)]
    if ref.store == Store.GLOBAL:  # A program may make a ref of a shared record's `store`.
        within += [index for index in indexes if index.shelf.shared]
    name = storable(ref.id)
    record_id = name.rpartition("/")[2]
    for index in within:
        for number in index.with_id(record_id):
            owner = index.shelf.shared or index.shelf.project
            is_short = name in (record_id, f"{owner}/{record_id}")
            if is_short or name == full_name(index, index.row(number)):
                yield index, number
    for index in within:
        yield from ((index, number) for number in index.with_alias(name))


def ref_of(indexes: Sequence[ShelfIndex], index: ShelfIndex, row: Row) -> RecordRef:
    """The shortest ref that opens this record and not a namesake."""
    store = index.shelf.owner
    for ref in (RecordRef(row.record.id), RecordRef(row.record.id, store=store)):
        if next(named(indexes, ref), None) == (index, row.number):
            return ref
    return RecordRef(full_name(index, row), store=None if store == Store.PROJECT else store)


def full_name(index: ShelfIndex, row: Row) -> str:
    return full_name_on(index.shelf, row.path)


def successions(indexes: Sequence[ShelfIndex]) -> dict[RowKey, Succession]:
    """Each record that a `supersedes` link points at. A candidate's link counts for nothing."""
    found: dict[RowKey, Succession] = {}
    for index in indexes:
        for edge in index.edges(LinkType.SUPERSEDES):
            source = index, edge.number
            if edge.status is Status.CANDIDATE:
                continue
            target = link_end(indexes, index.shelf, edge.target, source)
            if target is None or _is_void(LinkType.SUPERSEDES, index, target):
                continue
            if not (target in found and found[target].retires):
                found[target] = Succession(source, retires=edge.status is Status.ACTIVE)
    return found


def link_end(
    indexes: Sequence[ShelfIndex], shelf: Shelf, target: str, source: RowKey | None
) -> RowKey | None:
    """Where a link points: to its own shelf first, never to itself or into another project.

    A shared store's links stay in it, where it is the project.
    """
    project = shelf.project
    if shelf.shared:
        indexes = [index for index in indexes if index.shelf.folder == shelf.folder]
        target = target.removeprefix(f"{Store.PROJECT}:")
    reach = [
        index for index in indexes if project is None or index.shelf.project in (None, project)
    ]
    reach.sort(key=lambda index: index.shelf.folder != shelf.folder)
    return next((place for place in named(reach, _as_ref(target)) if place != source), None)


def backlinks(indexes: Sequence[ShelfIndex], place: RowKey) -> Iterator[tuple[Link, RowKey]]:
    """Each link that points at a record, with the record that it leaves."""
    record = place[0].row(place[1]).record
    names = {record.id, *record.aliases}
    for index in indexes:
        for link_type in LinkType:
            for edge in index.edges(link_type):
                source = index, edge.number
                is_near = (
                    _as_ref(edge.target).id.rpartition("/")[2] in names or edge.target in names
                )
                if is_near and link_end(indexes, index.shelf, edge.target, source) == place:
                    yield Link(link_type, edge.target), source


def read_metas(
    indexes: Sequence[ShelfIndex], successions: Mapping[RowKey, Succession]
) -> list[RecordMeta]:
    """In no set order. `indexes` are in order of precedence."""
    metas: list[RecordMeta] = []
    shelves = [(index, index.ask(_METAS)) for index in indexes]
    namesakes = _repeated([row[1] for _, rows in shelves for row in rows])
    owners: dict[str, str] = {}
    lists, active = _Lists(), Status.ACTIVE.value
    for index, rows in shelves:
        shelf, links = index.shelf, _links(indexes, index)
        rules = dict(index.ask("SELECT number, value FROM facets WHERE name = 'paths'"))
        near_rules = dict(index.ask("SELECT number, value FROM facets WHERE name = 'near'"))
        # A namesake must not switch off a shared ban. That takes an exception, which names it.
        bans = with_facet([index], "forbids") if shelf.shared and namesakes else ()
        for number, name, file, status, kind, weight, created, tasks, paths, *rest in rows:
            subject, near, cites, *for_delivery = rest
            ref, withheld = name, None if status == active else status
            if successions and (after := successions.get((index, number))) and after.retires:
                withheld = f"superseded by {_ref(indexes, after.successor)}"
            if name in namesakes:
                ref = _ref(indexes, (index, number))
                is_hidden = not withheld and owners.setdefault(name, shelf.owner) != shelf.owner
                if is_hidden and (index, number) not in bans:
                    withheld = f"shadowed by the {owners[name]} record with this id"
            metas.append(RecordMeta(
                ref, shelf, file, _KINDS[kind], _IMPORTANCES[weight], created, lists[tasks],
                lists[paths], rules.get(number), subject, links.get(number, ()), withheld,
                lists[near], near_rules.get(number), lists[cites], *for_delivery,
            ))  # fmt: skip
    return metas


def forbidding(indexes: Sequence[ShelfIndex]) -> dict[str, Record]:
    """The records that forbid something, by the path of their files. No others are read."""
    return {path: decode_record(text) for index in indexes for path, text in index.ask(_FORBIDDING)}


def census(indexes: Sequence[ShelfIndex]) -> Census:
    """Count the records without reading them."""
    retired = [place for place, after in successions(indexes).items() if after.retires]
    statuses, kinds, importances, stores = (Counter[str]() for _ in range(4))
    tokens: list[int] = []
    for index in indexes:
        superseded = json.dumps([number for its, number in retired if its is index])
        for status, kind, importance, listed in index.ask(_GROUPS, superseded):
            sizes = json.loads(listed)
            statuses[status] += len(sizes)
            if status == Status.ACTIVE:
                kinds[kind] += len(sizes)
                importances[importance] += len(sizes)
                stores[index.shelf.owner] += len(sizes)
                tokens += sizes
    flawed = sum(index.ask("SELECT count(DISTINCT number) FROM flaws")[0][0] for index in indexes)
    return Census(statuses, kinds, importances, stores, sorted(tokens), flawed)


def with_facet(indexes: Sequence[ShelfIndex], name: str) -> list[RowKey]:
    sql = "SELECT DISTINCT number FROM facets WHERE name = ?"
    return [(index, number) for index in indexes for (number,) in index.ask(sql, name)]


def due(indexes: Sequence[ShelfIndex], today: date) -> list[RowKey]:
    """The records whose `review_by` has passed."""
    sql = "SELECT number FROM facets WHERE name = 'review_by' AND value < ?"
    return [(index, number) for index in indexes for (number,) in index.ask(sql, str(today))]


def listings(indexes: Sequence[ShelfIndex]) -> Hashable:
    """Which state of the files each index holds."""
    return tuple((index.shelf.folder, *index.ask("SELECT listing FROM state")) for index in indexes)


def flaw_warnings(indexes: Sequence[ShelfIndex], unread: Sequence[str], cwd: Path) -> list[str]:
    """Warnings on the worst few flaws, after those on `unread` files, and a count of the others."""
    flaws, total = [], len(unread)
    for index in indexes:
        worst, count = index.worst_flaws(_MOST_WARNINGS)
        flaws += worst
        total += count
    flaws.sort(key=lambda pair: not pair[1].fatal)
    warnings = [*unread, *(f"{path}:{flaw.line}: {flaw.message}" for path, flaw in flaws)]
    if total > _MOST_WARNINGS:
        warnings[_MOST_WARNINGS:] = [f"{counted(total - _MOST_WARNINGS, 'more flaw')} in records."]
    return [warning.removeprefix(f"{cwd}{os.sep}") for warning in warnings]


def _listed(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def _as_ref(target: str) -> RecordRef:
    store, colon, rest = target.partition(":")
    return RecordRef(rest, store=store) if colon and store in STORE_PREFIXES else RecordRef(target)


class _Lists(dict[str | None, tuple[str, ...]]):
    """Each list of texts is decoded once: many records have the same."""

    def __missing__(self, stored: str | None) -> tuple[str, ...]:
        self[stored] = texts = tuple(json.loads(stored)) if stored else ()
        return texts


def _repeated(ids: list[str]) -> set[str]:
    return {name for name, count in Counter(ids).items() if count > 1}


def _links(
    indexes: Sequence[ShelfIndex], index: ShelfIndex
) -> dict[int, tuple[tuple[LinkType, str], ...]]:
    links: dict[int, tuple[tuple[LinkType, str], ...]] = {}
    for link_type in (LinkType.EXCEPTION_TO, LinkType.DISTINCT_FROM):
        for edge in index.edges(link_type):
            target = link_end(indexes, index.shelf, edge.target, (index, edge.number))
            if target and not _is_void(link_type, index, target):
                link = link_type, _ref(indexes, target)
                links[edge.number] = (*links.get(edge.number, ()), link)
    return links


def _is_void(link_type: LinkType, source: ShelfIndex, target: RowKey) -> bool:
    index, number = target
    ends = source.shelf, index.shelf
    # Nearly every link stays in its store, and then no record has to be read.
    return source is not index and has_no_effect(link_type, *ends, index.row(number).record)


def _ref(indexes: Sequence[ShelfIndex], place: RowKey) -> str:
    index, number = place
    return str(ref_of(indexes, index, index.row(number)))
