"""Which checkouts are one project: clones, worktrees and a moved folder are.

A project has an opaque id and aliases. The list lives in `projects.json` in afore's home.
"""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache, partial, reduce
from pathlib import Path
from typing import Any

from afore.base.aliases import Project, distinct, mark_of, root_commits, sighting_of, with_sighting
from afore.base.checkouts import STORE_FOLDER, Checkout, find_checkout, remote_key
from afore.base.environment import Environment
from afore.base.errors import AforeError, NotFoundError, UsageError
from afore.base.files import is_within, replace_file
from afore.base.values import all_fields, replace

# ruff: noqa: PLC0415 - only a writer pays for filelock, and for what parts a project

__all__ = ["Project", "Projects", "checkouts_of", "has_in_store", "lately_used", "roots_with_runs"]

FORMAT = 2
_MOST_FOR_A_HINT = 40
_LISTS = ("aliases", "folders", "absorbed", "former", "apart")

Change = Callable[[list[Project]], list[Project]]


class Projects:
    """The projects known on this machine.

    Looking up a checkout also remembers it, unless `remember` is false or the home is read-only.
    """

    def __init__(self, env: Environment, *, remember: bool = True) -> None:
        self._env = env
        self._remember = remember
        self._path = env.afore_home / "projects.json"
        self._version, self.known = _load(self._path)
        if self._version < FORMAT:
            self.change(list)

    def current(self) -> Project | None:
        checkout = find_checkout(self._env)
        return self.of(checkout) if checkout else None

    def by_id(self, project_id: str | None) -> Project | None:
        return next((project for project in self.known if project_id in project.ids), None)

    def of(self, checkout: Checkout) -> Project:
        sighting = self._sighting(checkout)
        project, known = with_sighting(self.known, sighting)
        if known == self.known:
            return project
        self.change(lambda latest: self._with_checkout(latest, sighting))
        return _marked(self.known, sighting) or project

    def meet(self, checkouts: Iterable[Checkout]) -> None:
        """Remember those that are new in one write, where `of` would make one for each."""
        seen = {alias for project in self.known for alias in project.aliases}
        if new := [self._sighting(each) for each in checkouts if mark_of(each) not in seen]:
            self.change(partial(reduce, self._with_checkout, new))

    def _sighting(self, checkout: Checkout) -> Project:
        sighting = sighting_of(self._env, checkout)
        own = _marked(self.known, sighting)
        if own and own.aliased("root"):
            return sighting
        return replace(sighting, aliases=(*sighting.aliases, *root_commits(self._env, checkout)))

    def _with_checkout(self, known: list[Project], sighting: Project) -> list[Project]:
        """A new repository, or a new origin, can show that the project is really two."""
        project, learnt = with_sighting(known, sighting)
        before = next((each for each in known if each.id == project.id), None)
        if before is None or before.ties == project.ties:
            return learnt
        from afore.base import parting

        if parting.is_joined_by_choice(before) and not before.aliased("stamp"):
            # The first checkout here of what was joined on another machine is part of that choice.
            return [parting.held_together(each) if each == project else each for each in learnt]
        if not before.ties and before.aliased("stamp"):
            unreviewed = replace(project, ties=())
            return parting.migrated(self._env, learnt, unreviewed)
        return parting.reviewed(self._env, learnt, project)

    def of_remote(self, url: str, folder: str | None) -> Project | None:
        """The project behind a remote that a transcript names, though no checkout is left."""
        key = remote_key(url)
        if key is None:
            return None
        known = self.with_remote(key)
        name = known.name if known else key.rpartition("/")[2]
        return self.learn(Project("", name, (f"remote:{key}",), (folder,) if folder else ()))

    def with_remote(self, key: str) -> Project | None:
        return next((p for p in self.known if f"remote:{key}" in p.aliases), None)

    def holders(self, folder: str) -> list[Project]:
        """The projects that have been checked out at `folder`."""
        return [
            project for project in self.known if folder in project.folders and not project.undecided
        ]

    def add_former_folder(
        self, project: Project, folder: str, *, instead_of: Collection[str] = ()
    ) -> None:
        """Remember a work tree that is gone, so that its paths map to the project's."""

        def with_folder(own: Project) -> Project:
            kept = (each for each in own.folders if each not in instead_of)
            return replace(own, folders=distinct((folder, *kept)))

        self.change(lambda known: [with_folder(p) if project.id in p.ids else p for p in known])

    def once_at(self, path: str) -> tuple[Project, str] | None:
        """The project last seen checked out around `path`, and the folder that it had."""
        known = (project for project in self.known if not project.undecided)
        seen = [(p, f) for p in known for f in p.folders if is_within(path, f)]
        return max(reversed(seen), key=lambda pair: len(pair[1]), default=None)

    def named(self, written: str) -> Project | None:
        """The project that a person means by a name, an id, a remote or a folder."""
        wanted = written.casefold()
        key = remote_key(written) or wanted
        matches = [
            p
            for p in self.known
            if wanted == p.name.casefold() or written in p.ids or f"remote:{key}" in p.aliases
        ] or [p for p in self.known if f"other:{key}" in p.aliases]
        if len(matches) > 1:
            choices = ", ".join(
                f"{p.id} ({(p.folders or p.aliases or p.ids)[-1]})" for p in matches
            )
            message = f"Several projects are called {written}: {choices}."
            raise UsageError(message, hint="Give its id or its folder instead.")
        if matches:
            return matches[0]
        folder = self._env.path(written)
        if not os.path.isdir(folder):
            return next((p for p in reversed(self.known) if str(folder) in p.folders), None)
        checkout = find_checkout(self._env, folder)
        return self.of(checkout) if checkout else None

    def chosen(self, name: str | None, *, all_projects: bool = False) -> Project | None:
        """The named project, else the current one. None stands for all of them."""
        if name is not None:
            return self.required(name)
        return None if all_projects else self.current()

    def required(self, written: str) -> Project:
        project = self.named(written)
        if project is None:
            names = ", ".join(sorted({known.name for known in self.known})[:20]) or "none"
            raise NotFoundError(f"No project is called {written!r}. Known projects: {names}.")
        return project

    def checkout_of(self, project: Project) -> Checkout | None:
        """The latest checkout of `project` that is still there."""
        for folder in reversed(project.folders):
            checkout = find_checkout(self._env, Path(folder)) if os.path.isdir(folder) else None
            if checkout and mark_of(checkout) in project.aliases:
                return checkout
        return None

    def heirs_of(self, undecided: Project) -> list[Project]:
        """The projects that it was parted into."""
        return [project for project in self.known if undecided.id in project.former]

    def learn(self, sighting: Project) -> Project:
        """The project that `sighting` shows, after adding what is new about it."""
        project, known = with_sighting(self.known, sighting)
        if known != self.known:
            self.change(lambda latest: with_sighting(latest, sighting)[1])
            project = with_sighting(self.known, sighting)[0]
        return project

    def change(self, change: Change, *, must_last: bool = False) -> None:
        """Change the list in one write. If that fails, it holds only here, unless `must_last`."""
        if self._remember:
            try:
                self.known = self._saved(change)
            except OSError:
                if must_last:
                    raise
                self._remember = False
        if not self._remember:
            self.known = change(self._migrated(self._version, self.known))
        self._version = FORMAT

    def _saved(self, change: Change) -> list[Project]:
        from afore.base.locks import exclusive

        with exclusive(self._env.afore_home, "projects", wait=30):
            known = change(self._migrated(*_load(self._path)))
            document = {"version": FORMAT, "projects": [all_fields(p) for p in known]}
            replace_file(self._path, json.dumps(document, indent=1).encode())
        return known

    def _migrated(self, version: int, known: list[Project]) -> list[Project]:
        """Format 1 has no ties, and was joined on weaker evidence."""
        if version == FORMAT:
            return known
        from afore.base.parting import migrated

        for project in list(known):
            known = migrated(self._env, known, project)
        return known


def _marked(known: list[Project], sighting: Project) -> Project | None:
    return next((project for project in known if sighting.aliases[0] in project.aliases), None)


def _load(path: Path) -> tuple[int, list[Project]]:
    """The file's format version, and its projects."""
    try:
        version, known = _parsed(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return FORMAT, []
    except (ValueError, KeyError, TypeError) as error:
        raise AforeError(
            f"{path} is not a valid list of projects: {error}.",
            hint="Move it aside and run `afore sync --rebuild`, which places sessions anew.",
        ) from error
    if version > FORMAT:
        raise AforeError(f"{path} was written by a newer afore.", hint="Upgrade afore.")
    return version, list(known)


@lru_cache(maxsize=1)  # One command asks many times.
def _parsed(data: bytes) -> tuple[int, tuple[Project, ...]]:
    document = json.loads(data)
    version = document["version"]
    return version, () if version > FORMAT else tuple(map(_project_in, document["projects"]))


def _project_in(stored: dict[str, Any]) -> Project:
    return Project(
        stored["id"],
        stored["name"],
        **{name: tuple(stored[name]) for name in _LISTS if name in stored},
        ties=tuple((mark, alias) for mark, alias in stored.get("ties", ())),
        undecided=bool(stored.get("undecided")),
    )


def checkouts_of(
    env: Environment,
    only: Project | None,
    besides: Project | None = None,
    wanted: Callable[[Project], bool] = lambda _: True,
) -> Iterator[tuple[Project, Checkout]]:
    """A checkout of each project that still has one, or of `only` one.

    Finding one takes several reads, which `wanted` spares for the projects that it turns down.
    """
    projects, here = Projects(env), find_checkout(env)
    for project in [only] if only else projects.known:
        if (besides and project.id == besides.id) or not wanted(project):
            continue
        # Of a project's work trees, the one that the caller is in counts.
        is_here = here is not None and str(here.root) in project.folders
        if checkout := here if is_here else projects.checkout_of(project):
            yield project, checkout


def has_in_store(name: str, project: Project) -> bool:
    """Whether the `.afore` of any of its checkouts has this. An empty name asks for the folder."""
    return any(os.path.lexists(f"{folder}/{STORE_FOLDER}/{name}") for folder in project.folders)


def lately_used(projects: Iterable[Project]) -> list[Project]:
    """As many as a mere hint may open: those in which git last did something."""

    def last_used(project: Project) -> float:
        places = filter(os.path.exists, (f"{folder}/.git" for folder in project.folders))
        return max(map(os.path.getmtime, places), default=0)

    return sorted(projects, key=last_used, reverse=True)[:_MOST_FOR_A_HINT]


def roots_with_runs(
    env: Environment, only: Project | None, besides: Project | None = None
) -> list[tuple[str, Path]]:
    """For each project that has runs, or `only` for one: its name and the root of a checkout."""
    return [
        (project.name, checkout.root)
        for project, checkout in checkouts_of(env, only, besides, partial(has_in_store, "runs"))
        if os.path.lexists(checkout.root / STORE_FOLDER / "runs")
    ]
