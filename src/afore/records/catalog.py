"""Every record within a caller's reach, as one collection to list, look up and search."""

import sqlite3
from collections.abc import Callable, Collection, Container, Hashable, Mapping, Sequence
from datetime import date
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, NamedTuple, ParamSpec, Self, TypeVar

from afore.base.checkouts import Checkout, find_checkout
from afore.base.environment import Environment
from afore.base.projects import Project, Projects
from afore.base.refs import RecordRef
from afore.base.remembering import Remembered, Watch
from afore.base.settings import SIZE_LIMIT
from afore.base.strings import counted, decode_saved
from afore.base.values import field, frozen
from afore.records.index.queries import (
    Census,
    IndexedFile,
    Row,
    RowKey,
    Selection,
    ShelfIndex,
    Succession,
    backlinks,
    census,
    due,
    flaw_warnings,
    forbidding,
    full_name,
    link_end,
    listings,
    named,
    read_metas,
    ref_of,
    successions,
    with_facet,
)
from afore.records.index.upkeep import Upkeep, drop_indexes, drop_orphans, is_unusable, purge
from afore.records.model import (
    LIVE_RECORDS,
    SHARED,
    Kind,
    Link,
    ParsedRecord,
    Record,
    RecordFilter,
    Status,
    Store,
)
from afore.records.stores import CONFIG_FILE, RecordMeta, Shelf, personal_files, shelves

if TYPE_CHECKING:
    from afore.records.index.search import Ranked
    from afore.records.vectors import RecordVectors
    from afore.semantic.fusion import Nearness
    from afore.semantic.model import Model
    from afore.text.query import Query

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")

_METAS = Remembered[list[RecordMeta]](4)
_TITLES = Remembered[Mapping[str, str]](4)
_BANS = Remembered[Mapping[str, Record]](4)


@frozen
class Entry:
    """A record with its place, and with the ref and status that the other records leave it."""

    ref: RecordRef
    """What opens this record: its id, and more when a namesake shadows it."""
    record: Record
    shelf: Shelf
    path: Path
    tokens: int
    """The cost of reading the whole record."""
    status: Status
    """The file's, unless an active record supersedes this one."""
    superseded_by: RecordRef | None
    day: date
    """When it was created, or else when its file was changed."""


@frozen
class RecordMatch:
    """A record that a search found."""

    entry: Entry
    anchor: str | None
    """Of the best section. None when the title or the summary is the match."""
    text: str = field(repr=False)
    """Of the best section, or else the summary."""
    score: float
    coverage: float
    weak: bool


class Wording(NamedTuple):
    """The stems of a record's title and summary."""

    title: set[str]
    summary: set[str]
    entry: Callable[[], Entry]
    """Reads the record. Few of the candidates are ever needed."""


def _repairing(
    method: Callable[Concatenate["Catalog", _Arguments], _Answer],
) -> Callable[Concatenate["Catalog", _Arguments], _Answer]:
    """Rebuild the indexes and ask again if a query meets damage that opening them did not."""

    @wraps(method)
    def repairing(
        catalog: "Catalog", /, *args: _Arguments.args, **named: _Arguments.kwargs
    ) -> _Answer:
        try:
            return method(catalog, *args, **named)
        except sqlite3.DatabaseError as error:
            if not is_unusable(error):
                raise
        catalog.was_damaged = True
        catalog.rebuild()
        return method(catalog, *args, **named)

    return repairing


class Catalog:
    """A snapshot of the records on some shelves. Get one from `open_catalog` for each request."""

    def __init__(
        self,
        env: Environment,
        found: Sequence[Shelf],
        warnings: Sequence[str],
        checkout: Checkout | None = None,
        *,
        for_bans: bool = False,
    ) -> None:
        self.checkout = checkout
        """The checkout that `open_catalog` found, if it looked for one."""
        self.shelves = tuple(found)
        self.warnings: list[str] = []
        self.unread: list[str] = []
        """Those of the warnings that name a store or a file which was left out."""
        self.was_damaged = False
        self.is_partial = False
        """True if it was opened `for_bans`, and has only the records that bear on them."""
        self._env = env
        self._shelf_warnings = warnings
        self._indexes: list[ShelfIndex] = []
        self._successions: dict[RowKey, Succession] = {}
        self._entries: dict[RowKey, Entry] = {}
        try:
            self._open(for_bans=for_bans)
        except sqlite3.DatabaseError as error:
            if not is_unusable(error):
                raise
            self.was_damaged = True
            self.rebuild()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._indexes:
            self._indexes.pop().database.close()

    @property
    def is_empty(self) -> bool:
        """True if no shelf has ever had a record."""
        return not self._indexes

    @_repairing
    def version(self) -> Hashable:
        """A value that differs whenever a record's file does."""
        return listings(self._indexes)

    @_repairing
    def census(self) -> Census:
        return census(self._indexes)

    @_repairing
    def count(self, wanted: RecordFilter = LIVE_RECORDS) -> int:
        return sum(index.count(selection) for index, selection in self._scope(wanted) if selection)

    @_repairing
    def entries(self, wanted: RecordFilter = LIVE_RECORDS) -> list[Entry]:
        """Shelf by shelf, and by id on each."""
        return [
            self._entry(index, row)
            for index, selection in self._scope(wanted)
            if selection
            for row in sorted(index.rows(selection), key=lambda row: (row.record.id, row.path))
        ]

    @_repairing
    def metas(self) -> list[RecordMeta]:
        """One for each record, whatever its status."""
        return list(self._recalled(_METAS, lambda: read_metas(self._indexes, self._successions)))

    @_repairing
    def titles(self) -> Mapping[str, str]:
        """By the path of each record's file."""
        sql = "SELECT path, heading FROM records"
        return self._recalled(_TITLES, lambda: dict(r for i in self._indexes for r in i.ask(sql)))

    @_repairing
    def sketches(self) -> dict[str, str]:
        """A sample of each imported rule's text, by the path of its record's file."""
        sql = "SELECT path, value FROM facets CROSS JOIN records USING (number) WHERE name = ?"

        def named(name: str) -> dict[str, str]:
            return {path: text for index in self._indexes for path, text in index.ask(sql, name)}

        imported = named("imported_text")
        return imported | named("successor_text") if imported else {}

    @_repairing
    def entry_of(self, meta: RecordMeta) -> Entry:
        index = next(index for index in self._indexes if index.shelf == meta.shelf)
        return self._entry(index, index.rows(Selection("path = ?", (meta.file,)))[0])

    @_repairing
    def find(self, ref: RecordRef) -> Entry | None:
        """The record with this id, or else with this alias, whatever its status."""
        place = next(named(self._indexes, ref), None)
        return self._entry_at(place) if place else None

    @_repairing
    def namesakes(self, ref: RecordRef) -> list[Entry]:
        return [*map(self._entry_at, named(self._indexes, ref))]

    @_repairing
    def read(self, entry: Entry) -> ParsedRecord:
        """All that an entry's file holds, with secrets masked."""
        index, number = self._place(entry)
        return ParsedRecord(entry.record, *index.text(number), index.flaws(number))

    @_repairing
    def linked(self, shelf: Shelf, target: str, source: Entry | None = None) -> Entry | None:
        """The record that a link to `target` reaches from `shelf`. None if it dangles."""
        place = link_end(self._indexes, shelf, target, self._place(source) if source else None)
        return self._entry_at(place) if place else None

    @_repairing
    def backlinks(self, entry: Entry) -> list[tuple[Link, Entry]]:
        """The links that reach a record, each with the record that it leaves."""
        found = backlinks(self._indexes, self._place(entry))
        return [(link, self._entry_at(place)) for link, place in found]

    @_repairing
    def full_name(self, entry: Entry) -> str:
        index, number = self._place(entry)
        return full_name(index, index.row(number))

    @_repairing
    def ids(self) -> list[str]:
        return sorted({record_id for index in self._indexes for record_id in index.ids()})

    @_repairing
    def due(self, today: date) -> list[Entry]:
        """The records whose `review_by` has passed, whatever their status."""
        return [*map(self._entry_at, due(self._indexes, today))]

    @_repairing
    def citing_files(self) -> list[Entry]:
        return [*map(self._entry_at, with_facet(self._indexes, "cites"))]

    @_repairing
    def citing_sessions(self) -> list[Entry]:
        return [*map(self._entry_at, with_facet(self._indexes, "session"))]

    @_repairing
    def citing_session(self, session: str) -> list[Entry]:
        """The records whose evidence has this session, by its id or the start of it."""
        from afore.records.index.search import citing  # noqa: PLC0415 - hooks never search

        return [*map(self._entry_at, citing(self._indexes, session))]

    @_repairing
    def forbidding(self) -> Mapping[str, Record]:
        """The records that forbid or protect, by the path of their files, whatever their status."""
        return self._recalled(_BANS, lambda: forbidding(self._indexes))

    @_repairing
    def may_forbid(self, text: str) -> list[Entry]:
        """The records whose `forbid` could match. Only for those is it worth loading RE2."""
        from afore.records.index.search import may_forbid  # noqa: PLC0415 - hooks never search

        return [*map(self._entry_at, may_forbid(self._indexes, text))]

    @_repairing
    def worded_like(self, stems: Collection[str], kinds: Collection[Kind]) -> list[Wording]:
        """The records whose title and summary match best, among these kinds and the retired."""
        from afore.records.index.search import worded  # noqa: PLC0415 - hooks never search

        found = worded(self._indexes, stems, kinds)
        return [
            Wording(title, summary, partial(self._entry_at, at)) for at, title, summary in found
        ]

    @_repairing
    def cue_scores(self, text: str) -> dict[str, float]:
        """How much a task, or a file's name, calls for each record, by the path of its file."""
        from afore.records.index.cues import cue_scores  # noqa: PLC0415 - it loads the stemmer

        return cue_scores(text, self._indexes)

    @_repairing
    def prompt_scores(self, prompt: str, allowed: Container[str]) -> dict[str, float]:
        """How clearly each record answers a prompt, from 0 to 1 and best first.

        Both `allowed` and the result know a record by the path of its file.
        """
        from afore.records.index.prompt_gate import best_matches  # noqa: PLC0415 - only for a prompt

        return best_matches(prompt, allowed, self._indexes)

    def semantic_prompt_scores(
        self,
        model_folder: Path,
        prompt: str,
        allowed: Container[str],
        by_words: Mapping[str, float],
    ) -> dict[str, float]:
        """`prompt_scores` with semantic search added. Raises if the model or the vectors fail."""
        from afore.records.vectors import with_meaning  # noqa: PLC0415 - only while it is on

        home = self._env.afore_home
        return with_meaning(home, model_folder, prompt, by_words, allowed, self._indexes)

    def vectors(self, database: sqlite3.Connection, model: "Model") -> "RecordVectors":
        """The vectors of these records, as `database` holds them."""
        from afore.records.vectors import RecordVectors  # noqa: PLC0415 - only while it is on

        return RecordVectors(database, model, self._files())

    @_repairing
    def search(
        self,
        query: "Query",
        wanted: RecordFilter = LIVE_RECORDS,
        limit: int = 10,
        nearness: "Callable[[Catalog], dict[str, Nearness]] | None" = None,
        tie_breaker: Callable[[Sequence[Entry]], Sequence[float]] | None = None,
    ) -> list[RecordMatch]:
        """The best matches first, one for each record.

        `nearness` says how near in meaning each record is, by the path of its file. Of records
        that are equal in all else, the one with the higher number from `tie_breaker` comes first.
        """
        if not self._indexes:
            return []
        from afore.records.index.search import rank  # noqa: PLC0415 - hooks never search

        near = nearness(self) if nearness else None
        by_row = (lambda rows: tie_breaker([*map(self._entry_at, rows)])) if tie_breaker else None
        return [*map(self._match, rank(query, self._scope(wanted), limit, near, by_row))]

    def rebuild(self) -> None:
        """Index every file of these shelves again."""
        self._open(anew=True)

    def purge(self) -> None:
        """Leave no word of a deleted or edited record in any index, of these shelves or others."""
        self._open()
        home = self._env.afore_home
        drop_indexes(home, keep=[Upkeep(home, shelf).path for shelf in self.shelves])
        for index in self._indexes:
            index.database.execute("COMMIT")
            purge(index.database)
        self._open()

    def _open(self, *, anew: bool = False, for_bans: bool = False) -> None:
        self.close()
        self._entries.clear()
        unread: list[str] = []
        self.is_partial = False
        for shelf in reversed(self.shelves):
            upkeep = Upkeep(self._env.afore_home, shelf)
            # A record shadows its namesakes on later shelves, whatever it says itself.
            later = {name for index in self._indexes for name in index.ids()} if for_bans else ()
            if database := upkeep.open_for_bans(later) if for_bans else upkeep.open(anew=anew):
                self._indexes.insert(0, ShelfIndex(shelf, database, self._env.zone))
            unread[:0] = upkeep.warnings
            self.was_damaged |= upkeep.was_damaged
            self.is_partial |= upkeep.is_partial
        self.unread = [*self._shelf_warnings, *unread]
        self._successions = successions(self._indexes)
        flaws = flaw_warnings(self._indexes, unread, self._env.cwd)
        self.warnings = [*self._shelf_warnings, *flaws]

    def _recalled(self, known: Remembered[_Answer], read: Callable[[], _Answer]) -> _Answer:
        """What `read` last gave for this very state of the files and their indexes."""
        states = tuple(index.state for index in self._indexes)
        if None in states:
            return read()

        def read_anew(watch: Watch) -> _Answer:
            watch(*(Upkeep(self._env.afore_home, index.shelf).path for index in self._indexes))
            return read()

        return known.get(tuple(shelf.folder for shelf in self.shelves), read_anew, states)

    def _place(self, entry: Entry) -> RowKey:
        return next(named(self._indexes, entry.ref))

    def _scope(self, wanted: RecordFilter) -> list[tuple[ShelfIndex, Selection | None]]:
        retired = [place for place, succession in self._successions.items() if succession.retires]
        return [
            (index, index.select(wanted, [number for its, number in retired if its is index]))
            for index in self._indexes
        ]

    def _entry_at(self, place: RowKey) -> Entry:
        if place not in self._entries:
            index, number = place
            self._entries[place] = self._entry(index, index.row(number))
        return self._entries[place]

    def _entry(self, index: ShelfIndex, row: Row) -> Entry:
        status, successor = row.record.status, None
        succession = self._successions.get((index, row.number))
        if succession and (succession.retires or status is Status.RETIRED):
            its_index, number = succession.successor
            successor = ref_of(self._indexes, its_index, its_index.row(number))
            status = Status.RETIRED
        day = row.record.created or self._env.local_time(row.modified).date()
        ref = ref_of(self._indexes, index, row)
        path = Path(row.path)
        return Entry(ref, row.record, index.shelf, path, row.tokens, status, successor, day)

    @_repairing
    def _files(self) -> dict[ShelfIndex, list[IndexedFile]]:
        return {index: index.files() for index in self._indexes}

    def _match(self, ranked: "Ranked") -> RecordMatch:
        from afore.text.relevance import on_scale  # noqa: PLC0415 - as in `search`

        entry = self._entry_at((ranked.index, ranked.number))
        judged = ranked.judgement
        anchor, text = None, entry.record.summary
        if judged.section is not None:
            section = ranked.index.text(ranked.number)[1][judged.section]
            anchor, text = section.anchor if section.heading else None, section.text
        score = on_scale(judged.strength)
        return RecordMatch(entry, anchor, text, score, judged.coverage, ranked.weak)


def open_catalog(
    env: Environment,
    *,
    project: Project | None = None,
    all_projects: bool = False,
    stores: Collection[Store] | None = None,
    only: Sequence[Shelf] | None = None,
    for_bans: bool = False,
) -> Catalog:
    """The records of `project`, by default the current one, and the shared and global ones.

    With `all_projects`, or outside any project, those of every known project follow. With
    `stores`, only those stores are opened, and never another project's. `only` opens exactly the
    shelves given. A shelf that is not opened has no part in how rare a word is. With `stores`,
    `for_bans` waits for no indexing, at the price that the catalog may be partial.
    """
    if only is not None:
        return Catalog(env, only, ())
    projects = Projects(env)
    checkout = find_checkout(env)
    current = projects.of(checkout) if checkout else None
    if project and not (current and project.id in current.ids):
        checkout, current = projects.checkout_of(project), project
    warnings: list[str] = []
    found = with_shared(env, shelves(env, checkout, current, warnings), warnings)
    if current and current.former and stores is None:
        warnings += _undecided(env, projects, current)
    if stores is not None:
        wanted = [shelf for shelf in found if shelf.store in stores]
        return Catalog(env, wanted, warnings, checkout, for_bans=for_bans)
    if all_projects or current is None:
        for other in projects.known:
            if current is None or other.id != current.id:
                found += shelves(env, projects.checkout_of(other), other, warnings)
    distinct: dict[Path, Shelf] = {}
    for shelf in found:
        distinct.setdefault(shelf.folder, shelf)
    return Catalog(env, list(distinct.values()), warnings, checkout)


def with_shared(env: Environment, own: list[Shelf], warnings: list[str]) -> list[Shelf]:
    """`own` and the copies of the user's shared stores, in order of precedence."""
    try:
        with open(env.afore_home / CONFIG_FILE, "rb") as file:
            settings = decode_saved(file.read(SIZE_LIMIT)).text
    except OSError:
        return own
    if SHARED not in settings.lower():
        return own  # Parsing TOML would slow down every search.
    from afore.records.shared import copied_shelves  # noqa: PLC0415 - as is loading this

    return sorted([*own, *copied_shelves(env, warnings)], key=lambda shelf: shelf.rank)


def _undecided(env: Environment, projects: Projects, heir: Project) -> list[str]:
    parted = [old for old in projects.known if old.undecided and old.id in heir.former]
    if count := sum(len(personal_files(env, old)) for old in parted):
        is_chosen = any(old.id in heir.apart for old in parted)
        cause = "" if is_chosen else "afore did that, as their checkouts have no origin in common. "
        message = (
            f"Left out until it is decided whose they are: {counted(count, 'personal record')} "
            f"from before {heir.name} was parted from another project. {cause}See `afore doctor`."
        )
        return [message]
    return []


def drop_orphaned_indexes(env: Environment) -> None:
    """Delete the indexes of folders that are gone, such as those of removed worktrees."""
    drop_orphans(env.afore_home)
