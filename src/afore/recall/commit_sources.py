"""Opening the commits of projects: caught up with git, and without what the user keeps out."""

import json
import math
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from afore.base.checkouts import Checkout
from afore.base.database import is_damaged
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.files import is_writable
from afore.base.projects import Project, Projects, checkouts_of, lately_used
from afore.base.strings import counted, fingerprint
from afore.commits.index import CommitIndex, Progress, in_memory, open_as_it_is, open_stored
from afore.commits.model import Withheld
from afore.commits.repository import Repository
from afore.commits.searching import CommitFilter, count_commits
from afore.commits.storage import index_path, remove_index
from afore.history.opening import open_history
from afore.history.settings import written_exclusions

if TYPE_CHECKING:
    from afore.history.capture.exclusions import Exclusions

# ruff: noqa: PLC0415 - most homes exclude nothing, and have forgotten nothing

Found = TypeVar("Found")

READ_SECONDS = 3.0
"""How long a search reads new commits. The next search, or a sync, goes on from there."""


class CommitSources:
    """The indexes that one call has open, each with its project and checkout."""

    def __init__(
        self,
        env: Environment,
        opened: ExitStack,
        seconds: float = READ_SECONDS,
        progress: Progress | None = None,
    ) -> None:
        self._progress = progress
        self._env, self._opened = env, opened
        self._deadline = time.monotonic() + seconds
        self._remedy = "Run `afore sync`."
        self.indexes: dict[CommitIndex, tuple[Project, Checkout]] = {}
        self.unread = 0
        self.failures: list[str] = []
        self.excluded: list[str] = []

    def add(self, project: Project, checkout: Checkout) -> CommitIndex | None:
        """None if it is excluded, or could not be read, which `failures` then says."""
        path = index_path(self._env.afore_home, project.id)
        try:
            if self.is_excluded(checkout):
                self.excluded.append(project.name)
                with suppress(OSError):
                    remove_index(path)
                return None
            index = self._caught_up(path, Repository(self._env, checkout))
        except (AforeError, OSError, sqlite3.Error) as error:
            self.failures.append(f"The commits of {project.name} were not read. {error}")
            return None
        self._keep(index, project, checkout)
        return index

    def add_as_it_is(self, project: Project, checkout: Checkout) -> bool:
        """Without asking git. Returns whether there is nothing left to read, as far as is known."""
        with suppress(AforeError, sqlite3.Error):
            if self.is_excluded(checkout):
                return True
            path = index_path(self._env.afore_home, project.id)
            if database := open_as_it_is(path, self.withheld(checkout.root)):
                self._opened.enter_context(closing(database))
                self._keep(
                    CommitIndex(database, Repository(self._env, checkout)), project, checkout
                )
                return not self.unread
        return False

    def add_others(self, besides: Project | None) -> bool:
        """As `add_as_it_is`, for the other projects that have an index, up to a bound."""
        is_all_read, home = True, self._env.afore_home
        others = [p for p in Projects(self._env).known if not besides or p.id != besides.id]
        near = lately_used(p for p in others if index_path(home, p.id).exists())
        ids = {project.id for project in near}
        for project, checkout in checkouts_of(self._env, None, wanted=lambda p: p.id in ids):
            is_all_read &= not checkout.common or self.add_as_it_is(project, checkout)
        rest = checkouts_of(self._env, None, besides, lambda p: p.id not in ids)
        return is_all_read and not any(its.common and not self.is_excluded(its) for _, its in rest)

    def count(self, wanted: CommitFilter) -> int:
        return self.mending(lambda: sum(count_commits(index, wanted) for index in self.indexes))

    def mending(self, look_up: Callable[[], Found]) -> Found:
        """If the look-up meets damage, the indexes are made anew and it is tried again."""
        try:
            return look_up()
        except sqlite3.DatabaseError as error:
            if not is_damaged(error):
                raise
        stale, self.indexes, self.unread = self.indexes, {}, 0
        for index, (project, checkout) in stale.items():
            index.database.close()
            with suppress(OSError):
                remove_index(index_path(self._env.afore_home, project.id))
            self.add(project, checkout)
        return look_up()

    def warnings(self) -> tuple[str, ...]:
        unread = f"Not read yet: {counted(self.unread, 'older commit')}. {self._remedy}"
        return (*self.failures, *([unread] if self.unread else []))

    def is_excluded(self, checkout: Checkout) -> bool:
        return bool(self._exclusions and self._exclusions.has_folder(str(checkout.root)))

    def withheld(self, root: Path) -> Withheld:
        with open_history(self._env, as_is=True, whole=True) as history:
            phrases = history.forgotten_phrases()
        mark = fingerprint(json.dumps([self._entries, sorted(each.digest for each in phrases)]))
        has_file = partial(self._exclusions.has_file, cwd=str(root)) if self._exclusions else None
        if not phrases:
            return Withheld(mark, str, has_file)
        from afore.history.redaction import redacted

        return Withheld(mark, partial(redacted, tombstones=phrases), has_file)

    @cached_property
    def _entries(self) -> tuple[str, ...]:
        return written_exclusions(self._env)

    @cached_property
    def _exclusions(self) -> "Exclusions | None":
        if not self._entries:
            return None
        from afore.history.capture.exclusions import Exclusions

        return Exclusions(self._env, self._entries)

    def _keep(self, index: CommitIndex, project: Project, checkout: Checkout) -> None:
        index.ask("BEGIN")  # One view for the whole call, whatever other processes drop.
        self.unread += index.unread()
        self.indexes[index] = project, checkout

    def _caught_up(self, path: Path, repository: Repository) -> CommitIndex:
        if not is_writable(path.parent):
            obstacle = f"{self._env.afore_home} cannot be written from here."
            return self._unsaved(path, repository, obstacle)
        try:
            try:
                return self._saved(path, repository)
            except sqlite3.DatabaseError as error:
                if not is_damaged(error):
                    raise
            remove_index(path)
            return self._saved(path, repository)
        except (OSError, sqlite3.OperationalError) as error:
            return self._unsaved(path, repository, f"{path} could not be written: {error}.")

    def _saved(self, path: Path, repository: Repository) -> CommitIndex:
        database, withheld = open_stored(path, partial(self.withheld, repository.root))
        return self._updated(database, repository, withheld)

    def _unsaved(self, path: Path, repository: Repository, obstacle: str) -> CommitIndex:
        self._remedy = obstacle
        withheld = self.withheld(repository.root)
        return self._updated(in_memory(path, withheld), repository, withheld)

    def _updated(
        self, database: sqlite3.Connection, repository: Repository, withheld: Withheld
    ) -> CommitIndex:
        with ExitStack() as unfinished:
            unfinished.enter_context(closing(database))
            index = CommitIndex(database, repository)
            index.follow()
            index.read(withheld, self._deadline, self._progress)
            self._opened.enter_context(unfinished.pop_all())
        return index


def repositories(
    env: Environment, only: Project | None, besides: Project | None = None
) -> list[tuple[Project, Checkout]]:
    """A checkout in git of each project that still has one, or of `only` one."""
    return [pair for pair in checkouts_of(env, only, besides) if pair[1].common]


@contextmanager
def open_commits(
    env: Environment,
    only: Project | None,
    seconds: float = READ_SECONDS,
    progress: Progress | None = None,
) -> Iterator[CommitSources]:
    """The commits of one project, or with None, of all."""
    with ExitStack() as opened:
        sources = CommitSources(env, opened, seconds, progress)
        for project, checkout in repositories(env, only):
            sources.add(project, checkout)
        yield sources


class CommitCounts(NamedTuple):
    """What a sync did about commits."""

    read: int = 0
    searchable: int = 0
    warnings: tuple[str, ...] = ()


def sync_commits(
    env: Environment, progress: Progress | None = None, *, rebuild: bool
) -> CommitCounts:
    """Read all commits of this project, and of each that has an index."""
    projects, read, searchable, warnings = Projects(env), 0, 0, list[str]()
    here = projects.current()
    for project in projects.known:
        path = index_path(env.afore_home, project.id)
        if project == here or path.exists():
            if rebuild:
                remove_index(path)
            with open_commits(env, project, math.inf, progress) as sources:
                warnings += sources.warnings()
                read += sum(index.newly_read for index in sources.indexes)
                searchable += sources.count(CommitFilter())
    return CommitCounts(read, searchable, tuple(warnings))
