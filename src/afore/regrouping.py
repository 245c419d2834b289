"""Parting and joining projects by choice, and sharing out what a parted project held.

The list of projects changes in one write. Each later step is whole or not begun, and any sync
takes up what is left.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from afore.base.aliases import new_id
from afore.base.checkouts import Checkout, find_checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.files import is_writable, make_private_folder
from afore.base.git import ask_git
from afore.base.parting import joined_by_choice, parted_by_choice
from afore.base.plans import FileChange, Plan, writing
from afore.base.projects import Project, Projects
from afore.base.refs import SessionRef, commit_id, parse_ref
from afore.base.strings import counted
from afore.base.values import frozen, replace
from afore.commits.storage import index_path, remove_index
from afore.history.capture.reading import capture
from afore.history.model import SessionFilter
from afore.history.opening import History, open_history
from afore.records.catalog import Entry, open_catalog
from afore.records.citations import parse_citation
from afore.records.kept import kept_copies, kept_folder
from afore.records.model import EVERY_RECORD
from afore.records.stores import personal_files, personal_shelves
from afore.records.tombstones import read_tombstones, tombstone_folder
from afore.records.writes import author_of

_ADDING = re.compile(r"\bafore add\s|^\S*remember ")


@frozen
class ProjectHoldings:
    """A project, and what it has."""

    name: str
    id: str
    folders: tuple[str, ...]
    sessions: int
    personal_records: tuple[str, ...]
    """Their ids."""
    undecided: bool
    """Whether it only holds what a parting could give to neither side."""

    def describe(self) -> str:
        """What an undecided one holds, as a sentence."""
        counts = (self.sessions, "session"), (len(self.personal_records), "personal record")
        held = " and ".join(counted(count, noun) for count, noun in counts if count)
        return f"A project was parted, and {self.name} holds {held} that went to no side."


@frozen
class Regrouping:
    """The projects that a change concerns, after it. A dry run shares out nothing."""

    action: str
    """`part`, `join` or `claim`."""
    projects: tuple[ProjectHoldings, ...]
    dry_run: bool
    warnings: tuple[str, ...] = ()


def part_project(
    env: Environment, folder: str, *, dry_run: bool = False, user_approved: bool = False
) -> Regrouping:
    """Make the repository in `folder` a project of its own, for good."""
    projects = _opened(env, "Parting projects", dry_run=dry_run, user_approved=user_approved)
    checkout = _checkout(env.at(folder))
    old = projects.of(checkout)

    def change(known: list[Project]) -> list[Project]:
        return parted_by_choice(env, known, _latest(known, old), checkout)

    projects.change(change, must_last=True)
    warnings = () if dry_run else _carry_through(env)
    left = _latest(projects.known, old, may_be_undecided=True)
    return Regrouping("part", _holdings(env, *projects.heirs_of(left), left), dry_run, warnings)


def join_project(
    env: Environment, project: str, *, dry_run: bool = False, user_approved: bool = False
) -> Regrouping:
    """Make `project`, given by its name, id or folder, part of the current one, for good."""
    projects = _opened(env, "Joining projects", dry_run=dry_run, user_approved=user_approved)
    checkout = _checkout(env)
    projects.of(checkout)
    other, own = projects.required(project), projects.of(checkout)

    def change(known: list[Project]) -> list[Project]:
        pair = _latest(known, own), _latest(known, other, may_be_undecided=other.undecided)
        return known if pair[0].id == pair[1].id else joined_by_choice(known, *pair)

    projects.change(change, must_last=True)
    warnings = () if dry_run else _carry_through(env)
    if own.id == other.id:
        warnings += (f"{project} was part of {own.name} already.",)
    return Regrouping("join", _holdings(env, _latest(projects.known, own)), dry_run, warnings)


def claim_record(
    env: Environment, record: str, *, dry_run: bool = False, user_approved: bool = False
) -> Regrouping:
    """Give the current project a personal record that a parting left undecided."""
    projects = _opened(env, "Claiming a record", dry_run=dry_run, user_approved=user_approved)
    own, name = projects.of(_checkout(env)), parse_ref(record).id
    found = [
        (old, Path(file.path))
        for old in _undecided(projects)
        for file in personal_files(env, old)
        if file.id == name or file.path == str(env.path(record))
    ]
    if len(found) != 1:
        paths = ", ".join(str(path) for _, path in found)
        hint = f"Give the path of one: {paths}." if found else "`afore doctor` names them."
        raise AforeError(f"{len(found) or 'No'} undecided records are called {name}.", hint=hint)
    [(old, path)] = found
    if not (changes := _move(env, path, own)):
        raise AforeError(f"{own.name} has a personal record {path.stem} already, so {path} stays.")
    warnings: tuple[str, ...] = ()
    if not dry_run:
        with writing(env) as writer:
            writer.apply(Plan(_move(env, path, own) if writer.recovered else changes))
            warnings = writer.recovered
    taker, giver = _holdings(env, own, old)
    if dry_run:
        rest = tuple(each for each in giver.personal_records if each != path.stem)
        taker = replace(taker, personal_records=(*taker.personal_records, path.stem))
        giver = replace(giver, personal_records=rest)
    return Regrouping("claim", (taker, giver), dry_run, warnings)


def undecided_holdings(env: Environment) -> list[ProjectHoldings]:
    """What partings have left for a person to decide."""
    parted = _undecided(Projects(env))
    held = _holdings(env, *parted) if parted else ()
    return [each for each in held if each.sessions or each.personal_records]


def _opened(env: Environment, action: str, *, dry_run: bool, user_approved: bool) -> Projects:
    if not dry_run:
        author_of(env, user_approved=user_approved).require_trust(action)
        capture(env)  # The projects that unread sessions show are then known.
    return Projects(env, remember=not dry_run)


def _checkout(env: Environment) -> Checkout:
    if checkout := find_checkout(env):
        return checkout
    raise AforeError(f"{env.cwd} is in no project. Nothing was changed.")


def _latest(known: list[Project], project: Project, *, may_be_undecided: bool = False) -> Project:
    found = next((each for each in known if project.id in each.ids), None)
    if found is None or (found.undecided and not may_be_undecided):
        raise AforeError(
            f"Another process has just changed {project.name}. Nothing was changed by this one.",
            hint="See `afore list projects`, and run the command again if it is still needed.",
        )
    return found


def _undecided(projects: Projects) -> list[Project]:
    return [project for project in projects.known if project.undecided]


def _carry_through(env: Environment) -> tuple[str, ...]:
    capture(env)
    return share_out(env)


def _holdings(env: Environment, *projects: Project) -> tuple[ProjectHoldings, ...]:
    with open_history(env, as_is=True) as history:
        return tuple(
            ProjectHoldings(
                each.name,
                each.id,
                () if each.undecided else each.folders,
                len(history.sessions(SessionFilter(each.ids))),
                tuple(sorted(file.id for file in personal_files(env, each))),
                each.undecided,
            )
            for each in projects
        )


# Sharing out the files of a parted project. Its sessions are placed by then.


def share_out(env: Environment) -> tuple[str, ...]:
    """Give each heir the files that are shown to be its own. Returns what was recovered first."""
    projects = Projects(env)
    if not (parted := _undecided(projects)) or not is_writable(env.afore_home):
        return ()
    with writing(env) as writer, open_history(env, as_is=True, whole=True) as history:
        for old in parted:
            heirs = projects.heirs_of(old)
            for each in old.ids:
                remove_index(index_path(env.afore_home, each))
            _move_kept_copies(env, old, heirs)
            moves = _record_moves(history, old, heirs)
            writer.apply(Plan((*_guard_copies(env, old, heirs), *moves)))
        return writer.recovered


def _record_moves(history: History, old: Project, heirs: list[Project]) -> list[FileChange]:
    env, moves = history.env, dict[Path, FileChange]()
    if not personal_files(env, old):
        return []
    owners = _Owners(history, old, heirs)
    with open_catalog(env, only=personal_shelves(env, None, old)) as catalog:
        for entry in catalog.entries(EVERY_RECORD):
            owner = owners.of(entry)
            changes = _move(env, entry.path, owner) if owner else ()
            if not any(change.path in moves for change in changes):
                moves |= {change.path: change for change in changes}
    return list(moves.values())


def _move(env: Environment, path: Path, project: Project) -> tuple[FileChange, ...]:
    """Nothing if the name is taken. The copy goes first, so the record is never nowhere."""
    if any(file.id == path.stem for file in personal_files(env, project)):
        return ()
    target, data = personal_shelves(env, None, project)[0].folder / path.name, path.read_bytes()
    return FileChange(target, None, data, private=True), FileChange(path, data, None)


def _guard_copies(env: Environment, old: Project, heirs: list[Project]) -> Iterator[FileChange]:
    """What was forgotten stays so on every side, which learns only its digest."""
    files = read_tombstones(personal_shelves(env, None, old), [])
    for guard in dict.fromkeys(replace(file.tombstone, title=None) for file in files):
        for heir in heirs:
            path = tombstone_folder(personal_shelves(env, None, heir)[0]) / guard.file_name
            if not path.exists():
                yield FileChange(path, None, guard.encode(), private=True)
    # Or a tombstone that a person lifts on one side would come back with the next sync.
    yield from (FileChange(file.path, file.path.read_bytes(), None) for file in files if heirs)


def _move_kept_copies(env: Environment, old: Project, heirs: list[Project]) -> None:
    for copy in kept_copies(env, old):
        project, tree = copy.path.relative_to(kept_folder(env)).parts[:2]
        source = kept_folder(env) / project / tree
        for heir in heirs:
            target = kept_folder(env) / heir.id / tree
            if str(copy.work_tree) in heir.folders and source.exists() and not target.exists():
                make_private_folder(target.parent)
                source.rename(target)


class _Owners:
    """Whose each personal record of a parted project is. All signs have to point to one heir."""

    def __init__(self, history: History, old: Project, heirs: list[Project]) -> None:
        self._history, self._old, self._heirs = history, old, heirs
        checkouts = ((heir, history.projects.checkout_of(heir)) for heir in heirs)
        self._roots = {heir: checkout.root for heir, checkout in checkouts if checkout}
        self._additions = {each: self._additions_in(each) for each in (*heirs, old)}

    def _additions_in(self, project: Project) -> list[str]:
        calls = self._history.calls_to_afore(SessionFilter(project.ids))
        texts = (f"{call.tool} {self._history.text(call)}" for call in calls)
        return list(filter(_ADDING.search, texts))

    def of(self, entry: Entry) -> Project | None:
        signs = [self._by_shelf(entry), self._by_addition(entry.record.title)]
        signs += map(self._by_evidence, entry.record.evidence)
        telling = [sign for sign in signs if sign]
        owners = set.intersection(*telling) if telling else set()
        return owners.pop() if len(owners) == 1 and self._old not in owners else None

    def _by_shelf(self, entry: Entry) -> set[Project]:
        """Nothing is added under an id once it is absorbed, so that shelf is from before."""
        ids = {heir: new_id(heir) for heir in self._heirs}
        if any(heir.aliased("remote") and own not in self._old.ids for heir, own in ids.items()):
            return set()
        shelf = entry.shelf.folder.parent.name
        return {heir for heir, own in ids.items() if own == shelf and own in self._old.absorbed}

    def _by_addition(self, title: str) -> set[Project]:
        """Where an agent added it."""
        forms = {f"'{title}'", f'"{title}"', json.dumps(title, ensure_ascii=False)}
        return {
            project
            for project, calls in self._additions.items()
            if any(form in call for call in calls for form in forms)
        }

    def _by_evidence(self, cited: str) -> set[Project]:
        if cited.lower().startswith("session:"):
            return self._by_session(cited)
        # That a lone heir has a file or a commit does not show that the other side lacked it.
        roots = self._roots if len(self._roots) == len(self._heirs) > 1 else {}
        if citation := parse_citation(cited):
            return {p for p, root in roots.items() if os.path.lexists(root / citation.path)}
        if re.fullmatch("[0-9a-f]{7,64}", sha := commit_id(cited) or ""):
            question = ("cat-file", "-t", sha)
            return {p for p, root in roots.items() if ask_git(self._history.env, root, *question)}
        return set()

    def _by_session(self, cited: str) -> set[Project]:
        try:
            session = self._history.session(SessionRef(parse_ref(cited).id))
        except AforeError:
            return set()
        return {each for each in (*self._heirs, self._old) if session.project in each.ids}
