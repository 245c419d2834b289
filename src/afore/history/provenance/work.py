"""What became of a session's edits, judged by the files of today's checkout."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from afore.agents.edits import after_changes, in_context
from afore.agents.events import Change
from afore.base.checkouts import Checkout, find_checkout, read_within
from afore.base.files import is_within
from afore.base.paths import as_stored, native
from afore.base.projects import Project
from afore.base.remembering import Remembered, Watch
from afore.base.values import frozen
from afore.history.archive.connection import Archive
from afore.history.archive.events import event_at
from afore.history.archive.file_events import Touch, changes_of, deletes, moves_of, originals_in
from afore.history.archive.placements import is_placed_in
from afore.history.model import Session
from afore.history.opening import History
from afore.history.provenance.fate import Content, Fate, fate_of, overall

_MOST_FILES = 12
_MOST_FILE_EDITS = 12
_FATES = Remembered[Fate](500)


class ProjectFile(NamedTuple):
    """A file of a project, whichever checkout it is in."""

    project: Project
    relative: str
    """From the root, with forward slashes."""


class ProjectPaths:
    """Maps paths to projects and projects to checkouts, for one request."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._checkouts: dict[str, Checkout | None] = {}
        if here := find_checkout(history.env):
            self._checkouts[history.projects.of(here).id] = here

    def of(self, path: str, session: Session | None = None) -> ProjectFile | None:
        projects = self._history.projects
        own = projects.by_id(session.project) if session and session.project else None
        if path.startswith("~"):
            path = str(self._history.env.path(path))
        elif is_relative(path):
            if session is None or not session.cwd:
                return ProjectFile(own, path.replace("\\", "/")) if own else None
            path = os.path.normpath(os.path.join(session.cwd, path))
        local = native(path, self._history.env.variables)
        if os.path.isabs(local) and (stored := as_stored(local)) != path:
            path = stored if projects.once_at(stored) else path
        seen = projects.once_at(path)
        if own and session and (root := _foreign_root(own, session, path, seen)):
            return ProjectFile(own, path[len(root) :].replace("\\", "/").strip("/"))
        if seen is None and own and os.path.isabs(path):
            path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
            seen = projects.once_at(path)
        if seen is None:
            return None
        project, folder = seen
        # A folder can pass from one repository to another.
        project = own if own and folder in own.folders else project
        if session and project is not own and not self._has_worked_in(session, project, folder):
            return None
        return ProjectFile(project, path[len(folder) :].replace("\\", "/").strip("/"))

    def checkout(self, project: Project) -> Checkout | None:
        """The one that the user is in, or else the latest that is still there."""
        if project.id not in self._checkouts:
            self._checkouts[project.id] = self._history.projects.checkout_of(project)
        return self._checkouts[project.id]

    def _has_worked_in(self, session: Session, project: Project, folder: str) -> bool:
        """A folder that is gone may have been another repository's when the session was there."""
        archive = self._history.archive
        return os.path.isdir(folder) or is_placed_in(archive, session.row, project.ids)


def _foreign_root(
    own: Project, session: Session, path: str, seen: tuple[Project, str] | None
) -> str | None:
    """Where the session had its project, if that folder is something else on this machine."""
    roots = (
        root
        for root in own.values_of("elsewhere")
        if is_within(path, root) and is_within(session.cwd or "", root)
        if seen is None or len(root) >= len(seen[1])
    )
    return max(roots, key=len, default=None)


@frozen
class FileWork:
    """What became of the edits to one file."""

    path: str
    """From the project's root, when the file is in a project."""
    state: Fate
    now: str | None = None
    """The file's present name, if it was renamed."""


@frozen
class Work:
    """What became of some edits."""

    state: Fate
    files: tuple[FileWork, ...]
    of_session: bool = False
    """Always false: only a hit's own edits are judged."""


class WorkTrees:
    """The checkouts as they are now. Git is asked about renames once, for a missing file."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._places: ProjectPaths | None = None
        self._contents: dict[tuple[Path, str], tuple[Content | None, Watch]] = {}
        self._identity = history.archive.fact("identity")
        self._renames: dict[Path, list[tuple[str, str]] | None] = {}
        self._since = 0

    @property
    def places(self) -> ProjectPaths:
        self._places = self._places or ProjectPaths(self._history)
        return self._places

    def expect(self, sessions: Sequence[Session]) -> None:
        """Spare git the history from before the sessions that will be asked about."""
        if not self._renames:
            self._since = min((session.started for session in sessions), default=0)

    def of_edits(self, session: Session, edits: Sequence[Touch]) -> Work | None:
        """What became of some of a session's applied edits, which are in order."""
        by_path: dict[str, list[Touch]] = {}
        for edit in edits:
            by_path.setdefault(edit.path, []).append(edit)
        files = [
            self.of_file(session, its, look=index < _MOST_FILES)
            for index, its in enumerate(by_path.values())
        ]
        # A scratch file outside the project says nothing about the work.
        inside = [
            f for f, path in zip(files, by_path, strict=True) if self.places.of(path, session)
        ]
        states = (file.state for file in inside or files)
        return Work(overall(states), tuple(files)) if files else None

    def of_file(self, session: Session, edits: Sequence[Touch], *, look: bool = True) -> FileWork:
        """What became of one session's applied edits to one file."""
        place = self.places.of(edits[0].path, session)
        checkout = self.places.checkout(place.project) if place and look else None
        if place is None or checkout is None:
            return FileWork(place.relative if place else edits[0].path, Fate.UNKNOWN)
        name: str | None = place.relative
        if not _exists(checkout, place.relative):
            if deletes(self._history.archive, edits[-1]):
                return FileWork(place.relative, Fate.PRESENT)
            name = self._moved_to(checkout, session, edits[-1])
            name = name or self._renamed_to(checkout, place.relative)
        now = name if name and name != place.relative else None
        return FileWork(place.relative, self._fate(checkout, name, edits[-_MOST_FILE_EDITS:]), now)

    def _fate(self, checkout: Checkout, name: str | None, edits: Sequence[Touch]) -> Fate:
        if name is None:
            has_asked = (
                self._renames.get(checkout.root) is not None and self._since <= edits[0].time
            )
            return Fate.GONE if has_asked or checkout.common is None else Fate.UNKNOWN
        archive, first = self._history.archive, edits[0]
        # A stored event says where its text lies, and no other text comes to lie there.
        events = [event_at(archive, edit.session, edit.number) for edit in edits]
        originals = originals_in(archive, first.session, first.path).values()
        key = self._identity, checkout.root, name, first.path, *events, *originals
        return _FATES.get(key, partial(self._fate_in, checkout.root, name, edits))

    def _fate_in(self, root: Path, name: str, edits: Sequence[Touch], watch: Watch) -> Fate:
        archive, key = self._history.archive, (root, name)
        if key not in self._contents:
            (seen := Watch())(root / name)
            text = read_within(*key)
            self._contents[key] = None if text is None else Content(text), seen
        content, seen = self._contents[key]
        watch.add(seen)
        changes = [change for edit in edits for change in changes_of(archive, edit)]
        if content is None or not changes:
            return Fate.UNKNOWN
        if all(map(content.holds_verbatim, changes)):
            return Fate.PRESENT
        return fate_of([change for its in effects(archive, edits) for change in its], content)

    def _moved_to(self, checkout: Checkout, session: Session, edit: Touch) -> str | None:
        """Where an agent moved the file, which git need not have heard of."""
        for touch, move in moves_of(self._history.archive, [edit.path]):
            place = self.places.of(move.new, session) if touch.time >= edit.time else None
            if place and move.path == edit.path and _exists(checkout, place.relative):
                return place.relative
        return None

    def _renamed_to(self, checkout: Checkout, name: str) -> str | None:
        if checkout.common is not None and not self._renames:
            from afore.history.provenance.renames import renames_since  # noqa: PLC0415 - few files are absent

            env = self._history.env
            self._renames[checkout.root] = renames_since(env, checkout, self._since)
        for old, new in self._renames.get(checkout.root) or ():
            name = new if old == name else name
        return name if _exists(checkout, name) else None


def _exists(checkout: Checkout, relative: str) -> bool:
    return os.path.lexists(os.path.join(checkout.root, relative))


# Edits with the lines around them, as far as the session's own snapshots tell.


def effects(archive: Archive, edits: Sequence[Touch]) -> list[list[Change]]:
    """The changes of each of `edits`: one session's applied edits to one file, with no gaps."""
    originals = originals_in(archive, edits[0].session, edits[0].path)
    content: str | None = None
    found = []
    for edit in edits:
        if edit.number in originals:
            content = archive.text(originals[edit.number])
        changes = []
        for change in changes_of(archive, edit):
            changes.append(in_context(change, content))
            content = after_changes(content, [change])
        found.append(changes)
    return found


# Finding the file in a checkout that a path in a transcript stands for.


def is_relative(path: str) -> bool:
    """Whether a path, written on any system, needs a folder to start from."""
    return not (path.startswith(("/", "\\", "~")) or path[1:2] == ":")
