"""Placing each session in its project, by everywhere it worked and not only where it began."""

import os
from collections import Counter
from pathlib import Path

from afore.actions.capture.backlog import user_settings
from afore.archive import placements
from afore.archive.connection import Archive
from afore.archive.placements import Whereabouts
from afore.base.checkouts import Checkout, find_checkout
from afore.base.database import transaction
from afore.base.environment import Environment
from afore.base.files import is_within
from afore.base.projects import Project, Projects


def place_sessions(env: Environment, archive: Archive, *, retry: bool = False) -> None:
    """Place the sessions that have news; with `retry`, those that have no project too.

    A session that was placed stays so until it has news, because its folder may since have been
    removed or given to another repository.
    """
    places = Places(env)
    assigned = repr(sorted(places.assigned.items()))
    reassigned = assigned != (archive.fact("assigned") or "[]")
    everything = retry or reassigned
    sessions = [
        session
        for session in placements.to_place(archive, unplaced=retry, everything=everything)
        if session.changed or reassigned or places.projects.by_id(session.project) is None
    ]
    # What exists is looked at first, since a repository knows about its removed worktrees.
    for session in sessions:
        places.at(session.cwd)
    for session in sessions:
        places.by_remote(session)
    places.forget_misses()
    with transaction(archive.database):
        for session in sessions:
            activity = placements.activity(archive, session.session)
            placements.place(archive, session.session, _projects_of(places, session, activity))
        if reassigned:
            archive.set_fact("assigned", assigned)


def _projects_of(
    places: "Places", session: Whereabouts, activity: list[tuple[str, str, int]]
) -> list[str]:
    """The projects that it edited, most first, and the one where it did most else."""
    edits: Counter[str] = Counter()
    visits: Counter[str] = Counter()
    for path, how, times in [(session.cwd or "", "enter", 1), *activity]:
        if project := places.at(path if how == "enter" else os.path.dirname(path)):
            (edits if how == "edit" else visits)[project] += times
    ranked = sorted(edits, key=lambda project: (-edits[project], -visits[project]))
    ranked += [project for project, _ in visits.most_common(1) if project not in edits]
    return ranked or list(
        filter(None, [places.at(session.repository) or places.by_remote(session)])
    )


class Places:
    """Which project each folder belongs to, asked once."""

    def __init__(self, env: Environment, *, remember: bool = True) -> None:
        self._env = env
        self.projects = Projects(env, remember=remember)
        self._by_folder: dict[str, str | None] = {}
        self._checkouts: dict[str, Checkout | None] = {}
        self._by_checkout: dict[Checkout, str] = {}
        table = user_settings(env).table("projects")
        self.assigned = {self._env.expanded(key): table.text(key) or "" for key in table.names()}

    def at(self, folder: str | None) -> str | None:
        if not folder:
            return None
        if folder not in self._by_folder:
            self._by_folder[folder] = self._resolve(self._env.expanded(folder))
        return self._by_folder[folder]

    def by_remote(self, session: Whereabouts) -> str | None:
        """The project of the remote that the transcript names, when its folder tells nothing."""
        if not session.remote or self.at(session.cwd):
            return None
        # A folder that is still there, outside any checkout, is no folder of the project.
        gone = session.cwd if session.cwd and not os.path.isdir(session.cwd) else None
        project = self.projects.of_remote(session.remote, gone)
        return project.id if project else None

    def forget_misses(self) -> None:
        self._by_folder = {folder: found for folder, found in self._by_folder.items() if found}

    def _resolve(self, folder: str) -> str | None:
        assigned = [known for known in self.assigned if is_within(folder, known)]
        if assigned:
            return self._assign(max(assigned, key=len))
        absolute = os.path.isabs(folder)
        folder = os.path.normpath(folder) if absolute else folder
        checkout = self.checkout_around(folder) if absolute else None
        earlier = self.projects.once_at(folder)
        if earlier and (checkout is None or len(earlier[1]) > len(str(checkout.root))):
            return earlier[0].id
        if checkout and checkout not in self._by_checkout:
            self._by_checkout[checkout] = self.projects.of(checkout).id
        return self._by_checkout[checkout] if checkout else None

    def checkout_around(self, folder: str) -> Checkout | None:
        gone = []
        while folder not in self._checkouts:
            if os.path.isdir(folder) or os.path.dirname(folder) == folder:
                self._checkouts[folder] = find_checkout(self._env, Path(folder))
            else:
                gone.append(folder)
                folder = os.path.dirname(folder)
        self._checkouts |= dict.fromkeys(gone, self._checkouts[folder])
        return self._checkouts[folder]

    def _assign(self, folder: str) -> str:
        name = self.assigned[folder]
        project = self.projects.named(self._env.expanded(name)) or Project(
            "", name, (f"name:{name}",)
        )
        # As a folder of the project, it lets that session's paths be matched to the checkout's.
        gone = () if os.path.isdir(folder) else (folder,)
        return self.projects.learn(Project(project.id, project.name, project.aliases, gone)).id
