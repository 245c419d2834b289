"""Which project a folder belongs to, whether or not the folder is still there."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from afore.base.aliases import with_foreign_folders
from afore.base.checkouts import Checkout, find_checkout, remote_key
from afore.base.environment import Environment
from afore.base.files import is_within
from afore.base.paths import native
from afore.base.projects import Project, Projects
from afore.history.archive.placements import Whereabouts
from afore.history.settings import user_settings

_ROOT_MARKS = (".git", ".afore")


class FolderProjects:
    """Which project each folder belongs to, asked once."""

    def __init__(self, env: Environment, *, remember: bool = True) -> None:
        self._env = env
        self.projects = Projects(env, remember=remember)
        self._by_folder: dict[str, str | None] = {}
        self._checkouts: dict[str, Checkout | None] = {}
        self._by_checkout: dict[Checkout, str] = {}
        self.is_gone = cache(_is_gone)
        self.checkout_of = cache(self.projects.checkout_of)
        table = user_settings(env).table("projects")
        self.assigned = {self._env.expanded(key): table.text(key) or "" for key in table.names()}

    def at(self, folder: str | None) -> str | None:
        if not folder:
            return None
        if folder not in self._by_folder:
            self._by_folder[folder] = self._resolve(self.plain(folder))
        return self._by_folder[folder]

    def meet(self, folders: Iterable[str | None]) -> None:
        """Look up many folders, with one write for all the projects that are new."""
        distinct = [folder for folder in dict.fromkeys(folders) if folder]
        checkouts = (
            self.checkout_around(folder)
            for folder in map(self.plain, distinct)
            if os.path.isabs(folder) and not any(is_within(folder, a) for a in self.assigned)
        )
        self.projects.meet(filter(None, dict.fromkeys(checkouts)))
        for folder in distinct:
            self.at(folder)

    def by_remote(self, session: Whereabouts) -> str | None:
        """The project of the remote that the transcript names, when its folder tells nothing."""
        if not session.remote or self.at(session.cwd):
            return None
        # A folder that is still there, outside any checkout, is no folder of the project.
        gone = session.cwd if session.cwd and not os.path.isdir(session.cwd) else None
        project = self.projects.of_remote(session.remote, gone)
        return project.id if project else None

    def owner(self, folder: str, session: Whereabouts) -> str | None:
        """As `at`, but of several projects that had the folder in turn only the session's own."""
        project, seen = self.at(folder), self.projects.once_at(self.plain(folder))
        holders = self.projects.holders(seen[1]) if seen else []
        if len(holders) < 2:
            return project
        remote = f"remote:{remote_key(session.remote or '')}"
        own = [p for p in holders if session.project in p.ids or remote in p.aliases]
        return own[0].id if own else None

    def former_root(self, folder: str) -> str | None:
        """The root around `folder`, if only afore's memory ties that to a project."""
        folder = self.plain(folder)
        seen = self.projects.once_at(folder) if self.is_gone(folder) else None
        if seen is None or any(is_within(folder, known) for known in self.assigned):
            return None
        return seen[1] if self.is_gone(seen[1]) else None

    def is_unknown(self, folder: str) -> bool:
        """Whether a folder that is gone may have been a work tree that no project has yet."""
        project, root = self.projects.once_at(folder) or (None, "")
        return not (project and self.checkout_of(project)) or "worktree" in below(root, folder)

    def gone_above(self, path: str) -> Iterator[str]:
        """The folders around `path` that are gone, nearest first."""
        while (end := max(path.rfind("/"), path.rfind("\\"))) > 2 and self.is_gone(path[:end]):
            path = path[:end]
            yield path

    def plain(self, folder: str) -> str:
        folder = self._env.expanded(folder)
        return os.path.normpath(folder) if os.path.isabs(folder) else folder

    def ask_again(self) -> None:
        """Forget the answers, after projects have gained folders."""
        self._by_folder.clear()

    def _resolve(self, folder: str) -> str | None:
        assigned = [known for known in self.assigned if is_within(folder, known)]
        if assigned:
            return self._assign(max(assigned, key=len))
        local = native(folder, self._env.variables)
        checkout = self.checkout_around(local) if os.path.isabs(local) else None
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

    def checkouts_among(self, paths: Iterable[str]) -> set[tuple[str, str]]:
        """Which of these sorted paths lie in a checkout: what they start with, and its root.

        One look settles all that is below a checkout, or below a folder that is not there.
        """
        found, settled = set(), None
        for path in paths:
            if settled and path.startswith(settled) and ".." not in path:
                continue
            top = local = native(self.plain(path), self._env.variables)
            if not os.path.isabs(local):
                continue
            if checkout := self.checkout_around(local):
                top = str(checkout.root)
            while not checkout and (up := os.path.dirname(top)) != top and not os.path.isdir(up):
                top = up
            rest = below(top, local) if is_within(local, top) else ""
            if is_settled := rest and ".." not in path and below("", path).endswith(f"/{rest}"):
                settled = path[: path.replace("\\", "/").rindex(rest)]
            if checkout:
                found.add(((is_settled and settled) or path, top))
        return found

    def _assign(self, folder: str) -> str:
        name = self.assigned[folder]
        project = self.projects.named(self._env.expanded(name)) or Project(
            "", name, (f"name:{name}",)
        )
        # As a folder of the project, it lets that session's paths be matched to the checkout's.
        # With no checkout to match them to, a folder that is here stays in the one around it.
        is_matched = self.checkout_of(project) or not os.path.isdir(folder)
        sighting = Project(project.id, project.name, project.aliases)
        return self.projects.learn(
            with_foreign_folders(sighting, [folder] if is_matched else [])
        ).id


def below(folder: str, path: str) -> str:
    """`path` from the `folder` that it lies in, with forward slashes."""
    return path[len(folder) :].replace("\\", "/").strip("/")


def _is_gone(folder: str) -> bool:
    """Removing a worktree can leave its folder behind, with nothing but hidden files."""
    if not (folder.startswith(("/", "\\")) or folder[1:2] == ":"):
        return False
    try:
        with os.scandir(folder) as entries:
            return all(entry.name[0] == "." and entry.name not in _ROOT_MARKS for entry in entries)
    except (FileNotFoundError, NotADirectoryError):
        return True
    except (OSError, ValueError):
        return False
