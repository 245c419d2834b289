"""Writing history to a bundle, and merging one in."""

import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

from afore.base.aliases import with_foreign_folders
from afore.base.environment import Environment
from afore.base.locks import exclusive
from afore.base.parting import held_together, is_joined_by_choice
from afore.base.projects import Project, Projects
from afore.base.values import frozen
from afore.history.archive import bundle_lines as lines
from afore.history.archive.arriving import bundle_here
from afore.history.archive.batch import Batch
from afore.history.archive.bundle_lines import Line
from afore.history.archive.bundles import (
    GZIP_MARK,
    ForgettingMerge,
    SessionMerge,
    event_lines,
    forgotten_lines,
    read_bundle,
    session_line,
    write_bundle,
)
from afore.history.archive.connection import Archive, archive_path, write_archive
from afore.history.archive.events import last_arrival
from afore.history.archive.outlining import outline_sessions
from afore.history.archive.sessions import session_rows
from afore.history.capture.exclusions import Exclusions, Screen
from afore.history.capture.indexing import follow_archive
from afore.history.capture.reading import amend_sessions, upgrade_archive
from afore.history.capture.scrubbing import finish_scrubbing
from afore.history.model import Loss, SessionFilter
from afore.history.opening import History
from afore.history.settings import written_exclusions

# Other aliases name a place on one machine, and could join strangers on another.
_JOINED = "joined:by-choice"
_PORTABLE = ("remote:", "root:", "name:")


@frozen
class ImportedBundle:
    """What a bundle added, or would add."""

    path: Path
    applied: bool
    erases: tuple[Loss, ...]
    """What is stored here and was forgotten where the bundle comes from."""
    new_sessions: int = 0
    extended_sessions: int = 0
    unchanged_sessions: int = 0
    events: int = 0
    renumbered_events: int = 0
    """Events whose number this archive had given to another event."""
    forgotten_events: int = 0
    excluded_events: int = 0
    warnings: tuple[str, ...] = ()


def is_bundle(path: Path) -> bool:
    """Whether the file starts as a bundle does, be it whole or not, and of any version."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(GZIP_MARK):
        try:
            start = zlib.decompressobj(31).decompress(start, 200)
        except zlib.error:
            return True  # Reading it will say what is wrong.
    return f'"{lines.FORMAT}"'.encode() in start[:200].partition(b"\n")[0]


def save_bundle(history: History, wanted: SessionFilter, path: Path | None) -> tuple[int, int]:
    """Write these sessions and all that was forgotten. Returns how many sessions and events.

    Without a path, they are only counted.
    """
    counts: Counter[type] = Counter()
    content = _content(history, sorted(session_rows(history.archive, wanted)))
    if path is None:
        counts.update(map(type, content))
    else:
        write_bundle(path, _counted(content, counts))
    return counts[lines.SessionLine], counts[lines.EventLine]


def merge_bundle(
    env: Environment, path: Path, *, dry_run: bool, may_erase: Callable[[], bool]
) -> ImportedBundle:
    """All of it or none. `may_erase` is asked if the bundle forgets what is stored here."""
    for _ in read_bundle(path):  # Damage has to show before the list of projects changes.
        pass
    with _archive(env, dry_run=dry_run) as archive:
        if not dry_run:
            upgrade_archive(archive)
        batch, indexed = Batch(archive), last_arrival(archive)
        named = bundle_here(archive.database, read_bundle(path))
        erases, content = _take_over_forgetting(batch, named)
        apply = not dry_run and (not erases or may_erase())
        merge = _Merge(env, batch, Projects(env, remember=apply))
        merge.take(content)
        warnings = []
        if apply:
            batch.flush(texts=True)
            # An earlier afore may have written the bundle.
            amend_sessions(batch, merge.changed, indexed_up_to=indexed)
            batch.commit()
            outline_sessions(archive)
            warnings = finish_scrubbing(env, archive)
            follow_archive(env.afore_home)
    return ImportedBundle(path, apply, erases, **merge.counts, warnings=tuple(warnings))


def _content(history: History, rows: list[int]) -> Iterator[Line]:
    archive = history.archive
    yield from forgotten_lines(archive)
    named = {project for row in rows for project in session_line(archive, row).projects}
    for project_id in sorted(named):
        if project := history.projects.by_id(project_id):
            yield project_line(project, project_id)
    for row in rows:
        yield session_line(archive, row)
        yield from event_lines(archive, row)


def _counted(content: Iterable[Line], counts: Counter[type]) -> Iterator[Line]:
    for line in content:
        counts[type(line)] += 1
        yield line


@contextmanager
def _archive(env: Environment, *, dry_run: bool) -> Iterator[Archive]:
    """The archive, locked. A dry run in a home that has none gets a passing one."""
    with ExitStack() as stack:
        home = env.afore_home
        if dry_run and not archive_path(home).exists():
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(exclusive(home, "archive", wait=-1))
        yield stack.enter_context(write_archive(home))


def _take_over_forgetting(
    batch: Batch, content: Iterator[Line]
) -> tuple[tuple[Loss, ...], Iterable[Line]]:
    """What the bundle's first part erases here, and the rest of its lines."""
    merge = ForgettingMerge(batch)
    for line in content:
        if isinstance(line, lines.ProjectLine | lines.SessionLine | lines.EventLine):
            return tuple(merge.erasure.apply()), chain([line], content)
        merge.add(line)
    return tuple(merge.erasure.apply()), ()


class _Merge:
    """Brings a bundle's projects and sessions in, past this machine's exclusions."""

    def __init__(self, env: Environment, batch: Batch, projects: Projects) -> None:
        self._batch = batch
        self._projects = projects
        written = written_exclusions(env)
        self._exclusions = Exclusions(env, written) if written else None
        self._offered: dict[str, lines.ProjectLine] = {}
        self._joined: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.changed: list[tuple[int, str]] = []
        """The row and agent of each session that gained events."""

    def take(self, content: Iterable[Line]) -> None:
        session, screen, projects = None, None, tuple[str, ...]()
        for line in content:
            if isinstance(line, lines.ProjectLine):
                self._offered[line.id] = line
            elif isinstance(line, lines.SessionLine):
                self._finish(session, projects)
                session, projects = SessionMerge(self._batch, line), line.projects
                screen = self._screen(line)
            elif isinstance(line, lines.EventLine) and session:
                event = line.event()
                if screen is None or screen.admits(event):
                    session.add(line, event)
                else:
                    self.counts["excluded_events"] += 1
        self._finish(session, projects)

    def _screen(self, line: lines.SessionLine) -> Screen | None:
        if self._exclusions is None:
            return None
        screen = Screen(self._exclusions)
        screen.enter(line.facts())
        main = self._offered.get(line.projects[0]) if line.projects else None
        names = (main.name, *(a.partition(":")[2] for a in main.aliases)) if main else ()
        screen.is_shut |= any(map(self._exclusions.has_project, names))
        return screen

    def _finish(self, session: SessionMerge | None, projects: tuple[str, ...]) -> None:
        if session is None:
            return
        known = [self._local_id(p) for p in projects if session.added and p in self._offered]
        session.finish(list(dict.fromkeys(known)))
        if session.added:
            self.changed.append((session.row.saved_id(), session.row.agent))
            self.counts["new_sessions" if session.is_new else "extended_sessions"] += 1
        elif not session.is_new:
            self.counts["unchanged_sessions"] += 1
        self.counts.update(
            events=session.added,
            renumbered_events=session.renumbered,
            forgotten_events=session.forgotten,
        )

    def _local_id(self, offered: str) -> str:
        if offered not in self._joined:
            line = self._offered[offered]
            self._joined[offered] = offered_project(self._projects, line, self._batch.clean).id
        return self._joined[offered]


def project_line(project: Project, named: str) -> lines.ProjectLine:
    """What another machine can know the project by. `named` is the id that sessions give it."""
    aliases = tuple(alias for alias in project.aliases if alias.startswith(_PORTABLE))
    aliases += (_JOINED,) if is_joined_by_choice(project) else ()
    return lines.ProjectLine(named, project.name, aliases, tuple(dict.fromkeys(project.roots)))


def offered_project(
    projects: Projects, line: lines.ProjectLine, clean: Callable[[str], str]
) -> Project:
    """The project here that another machine describes, which is new if none fits."""
    aliases = tuple(clean(alias) for alias in line.aliases if alias.startswith(_PORTABLE))
    sighting = Project(line.id, clean(line.name), aliases)
    # On one machine, two checkouts with one first commit and no remote may be two projects.
    # Across machines they are the same, unless there is a choice.
    kin = [p for p in projects.known if p.aliased("root") & sighting.aliased("root")]
    if len(kin) == 1 and not (kin[0].aliased("remote") and sighting.aliased("remote")):
        sighting = Project(kin[0].id, sighting.name, aliases)
    project = projects.learn(with_foreign_folders(sighting, map(clean, line.folders)))
    # What a person joined there must not fall apart here at the first look at a checkout.
    is_unreviewed = project.aliased("stamp") and not project.ties
    if _JOINED in line.aliases and not is_unreviewed and held_together(project) != project:
        projects.change(lambda known: [held_together(p) if p == project else p for p in known])
    return project
