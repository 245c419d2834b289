"""Placing each session in its project, by everywhere it worked and not only where it began."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from afore.base.database import transaction
from afore.base.environment import Environment
from afore.base.files import is_within
from afore.base.projects import Project, Projects
from afore.base.strings import fingerprint
from afore.base.values import replace
from afore.history.archive import placements
from afore.history.archive.connection import Archive, last_outlined
from afore.history.archive.events import last_arrival
from afore.history.archive.placements import Whereabouts
from afore.history.archive.sessions import session_recency
from afore.history.capture.folders import FolderProjects, below
from afore.history.capture.worktrees import Worktrees

_RETRIED = "worktrees to retry"
_TRIED = "unplaced sessions tried"
_MOST_RETRIED = 30
_FEWEST_FOREIGN_FILES = 3


def place_sessions(env: Environment, archive: Archive, *, retry: bool = False) -> None:
    """Place the sessions that have news; with `retry`, those that have no project too.

    A session that was placed stays so until it has news, because its folder may since have been
    removed or given to another repository. The finding of a worktree that it worked in is news.
    """
    places = FolderProjects(env)
    _place_news(env, archive, places, retry=retry)
    if placements.new_partings(archive, places.projects.known):
        with transaction(archive.database):
            _share_out(env, archive, FolderProjects(env))


@contextmanager
def folders_in_order(env: Environment, archive: Archive) -> Iterator[None]:
    """A project's latest folder is its last, also when the block meets the newest first."""
    earlier = {folder for project in Projects(env).known for folder in project.folders}
    yield
    ends, projects = placements.last_ends(archive), Projects(env)

    def last_used(folder: str) -> int:
        within = (ended for cwd, ended in ends.items() if is_within(cwd, folder))
        return -1 if folder in earlier else max(within, default=0)

    def ordered(known: list[Project]) -> list[Project]:
        return [
            replace(p, folders=tuple(sorted(p.folders, key=last_used))) if p.folders[1:] else p
            for p in known
        ]

    if ordered(projects.known) != projects.known:
        projects.change(ordered)


def _place_news(env: Environment, archive: Archive, places: FolderProjects, *, retry: bool) -> None:
    assigned = repr(sorted(places.assigned.items()))
    reassigned = assigned != (archive.fact("assigned") or "[]")
    everything = retry or reassigned
    sessions = {
        session.session: session
        for session in placements.to_place(archive, unplaced=retry, everything=everything)
        if session.changed or reassigned or places.projects.by_id(session.project) is None
    }
    checkouts = None
    if retry and not reassigned and any(session.project is None for session in sessions.values()):
        checkouts = sorted(places.checkouts_among(placements.folders_and_files(archive)))
        sessions = _worth_retrying(archive, places, sessions, _outlook(places, checkouts))
    # What exists is looked at first, since a repository knows about its removed worktrees.
    places.meet(session.cwd for session in sessions.values())
    with transaction(archive.database):
        # In the midst of a long sync, the session that explains a folder may not be read yet.
        is_read = last_outlined(archive) == last_arrival(archive)
        claims = _find_worktrees(env, archive, places, retry=retry) if is_read else {}
        sessions |= {each.session: each for each in placements.whereabouts(archive, claims)}
        for row, session in sessions.items():
            if not claims.get(row):
                places.by_remote(session)
        places.ask_again()
        for row, session in sessions.items():
            activity = placements.activity(archive, row)
            projects = _projects_of(places, session, activity, claims.get(row, {}))
            placements.place(archive, row, projects)
        if reassigned:
            archive.set_fact("assigned", assigned)
        if checkouts is not None:
            tried = f"{_outlook(places, checkouts)}:{last_arrival(archive)}"
            if tried != archive.fact(_TRIED):
                archive.set_fact(_TRIED, tried)


def _outlook(places: FolderProjects, checkouts: list[tuple[str, str]]) -> str:
    """A fingerprint of what decides whether a folder that had no project has one now."""
    return fingerprint(ascii((placements.RULES, places.projects.known, checkouts)))


def _worth_retrying(
    archive: Archive, places: FolderProjects, sessions: dict[int, Whereabouts], outlook: str
) -> dict[int, Whereabouts]:
    """Less those in no project that were tried when projects and checkouts were as they are now."""
    then, _, arrival = (archive.fact(_TRIED) or "").partition(":")
    if then != outlook:
        return sessions
    later = placements.with_events_after(archive, int(arrival))
    return {
        row: each
        for row, each in sessions.items()
        # In a folder that a project once had, that project's files decide as well.
        if each.changed or each.project or row in later or places.at(each.cwd)
    }


def _share_out(env: Environment, archive: Archive, places: FolderProjects) -> None:
    """Give the sessions of each parted project to its heirs. One that shows none stays."""
    projects = places.projects
    parted = placements.new_partings(archive, projects.known)
    for old in parted:
        placed = placements.placed_in(archive, old.ids)
        sessions = placements.whereabouts(archive, placed)
        worktrees = Worktrees(env, archive, places)
        worktrees.examine(sessions)
        places.ask_again()
        heirs = {heir.id for heir in projects.heirs_of(old)}
        for session in sessions:
            row = session.session
            activity = placements.activity(archive, row)
            found = _projects_of(places, session, activity, worktrees.claims.get(row, {}))
            # Its folder may since have been given to a repository that had no part in this.
            if heirs.intersection(found):
                others = [project for project in placed[row] if project not in old.ids]
                found = [project for project in found if project in heirs or project in others]
                placements.place(archive, row, list(dict.fromkeys([*found, *others])))
    placements.note_partings(archive, parted)


def _find_worktrees(
    env: Environment, archive: Archive, places: FolderProjects, *, retry: bool
) -> dict[int, dict[str, str]]:
    """The sessions to place anew, each with the projects that it shows its roots to be of.

    Sessions are examined when they have news. One that stays undecided is examined again when
    there is a new repository, or by a sync after a commit, which may have merged its work.
    """
    rows = placements.unexamined(archive)
    marks, undecided = json.loads(archive.fact(_RETRIED) or "[{}, []]")
    if rows or undecided:
        places.projects.current()
    known = places.projects.known
    if undecided and any(project.id not in marks for project in known):
        rows |= set(undecided)
    elif undecided and retry and marks != _marks(places):
        recency = session_recency(archive, undecided)
        rows |= set(sorted(recency, key=recency.__getitem__)[-_MOST_RETRIED:])
    placements.mark_examined(archive)
    if not rows:
        return {}

    worktrees = Worktrees(env, archive, places)
    worktrees.examine(placements.whereabouts(archive, rows))
    undecided = sorted(set(undecided) - rows | worktrees.undecided)
    latest = _marks(places)
    archive.set_fact(_RETRIED, json.dumps([latest if retry else latest | marks, undecided]))
    visitors = placements.visitors(archive, worktrees.learnt)
    return {row: {} for row in visitors} | worktrees.claims


def _marks(places: FolderProjects) -> dict[str, int]:
    """For each project, a number that changes with every commit or checkout."""
    checkouts = ((project.id, places.checkout_of(project)) for project in places.projects.known)
    return {project: checkout.moves() if checkout else 0 for project, checkout in checkouts}


def _projects_of(
    places: FolderProjects,
    session: Whereabouts,
    activity: list[tuple[str, str, int]],
    claims: Mapping[str, str],
) -> list[str]:
    """The projects that it edited, most first, and the one where it did most else."""
    edits: Counter[str] = Counter()
    visits: Counter[str] = Counter()
    former: dict[str, str | None] = dict(claims)
    for path, how, times in [(session.cwd or "", "enter", 1), *activity]:
        folder = path if how == "enter" else os.path.dirname(path)
        project = places.at(folder)
        if root := places.former_root(folder):
            if root not in former:
                former[root] = _former_project(places, session, activity, root)
            project = former[root]
        if project:
            (edits if how in ("edit", "write") else visits)[project] += times
    ranked = sorted(edits, key=lambda project: (-edits[project], -visits[project]))
    ranked += [project for project, _ in visits.most_common(1) if project not in edits]
    return ranked or list(
        filter(None, [places.at(session.repository) or places.by_remote(session)])
    )


def _former_project(
    places: FolderProjects, session: Whereabouts, activity: list[tuple[str, str, int]], root: str
) -> str | None:
    """The project of a folder that is gone, unless the session shows that it was reused."""
    project = places.projects.by_id(places.owner(root, session))
    checkout = places.checkout_of(project) if project else None
    if project is None or checkout is None or session.project in project.ids:
        return project.id if project else None
    if is_within(root, str(checkout.root)):
        return project.id
    start = places.at(session.cwd)
    if start not in (None, *project.ids):
        return None
    files = {p: how for p, how, _ in activity if how != "enter" and is_within(p, root)}
    had = {path for path, how, _ in activity if how in ("read", "snapshot") and path in files}
    is_foreign = len(had) >= _FEWEST_FOREIGN_FILES and not any(
        os.path.lexists(checkout.root / below(root, path)) for path in files
    )
    return None if is_foreign else project.id
