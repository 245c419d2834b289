"""A project, the aliases that a checkout shows, and when those make two projects one.

| Alias | Is | Joins |
|---|---|---|
| `stamp:`, `folder:` | The mark of a repository, or of its local origin | Yes |
| `remote:` | Its origin | Yes |
| `name:` | A name from the settings | Yes |
| `upstream:` | A remote of which it may be a fork | Only that remote's own project |
| `root:` | Its first commit | Only a project that may have moved there |
| `other:` | Any remote but its origin | No |
| `elsewhere:` | Its folder on another machine, where this one has a folder of that name too | No |
"""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from afore.base.checkouts import Checkout, find_checkout, remote_key
from afore.base.environment import Environment
from afore.base.values import frozen, replace

_LOCAL_CLONE_DEPTH = 3
_STRONG = ("stamp:", "folder:", "remote:", "name:")


@frozen
class Project:
    """One body of work, wherever it is checked out."""

    id: str
    name: str
    aliases: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    """Where it has been seen checked out, latest last. Some may be gone."""
    absorbed: tuple[str, ...] = ()
    """Ids of projects that turned out to be this one."""
    ties: tuple[tuple[str, str], ...] = ()
    """Each repository's mark, with every strong alias that it has shown."""
    former: tuple[str, ...] = ()
    """Ids of the projects that it was parted out of."""
    apart: tuple[str, ...] = ()
    """Those of them that a person parted. Two projects with one in common never join unasked."""
    undecided: bool = False
    """Whether it only holds what a parting could give to neither side."""

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *self.absorbed)

    @property
    def remotes(self) -> set[str]:
        """The keys of all its remotes, also of those that do not identify it."""
        return self.values_of("remote") | self.values_of("other")

    @property
    def roots(self) -> tuple[str, ...]:
        """The folders from which the paths in its sessions start."""
        return (*sorted(self.values_of("elsewhere")), *self.folders)

    def aliased(self, scheme: str) -> set[str]:
        return {alias for alias in self.aliases if alias.startswith(scheme + ":")}

    def values_of(self, scheme: str) -> set[str]:
        return {alias.partition(":")[2] for alias in self.aliased(scheme)}


def mark_of(checkout: Checkout) -> str:
    """The alias that its repository alone has."""
    stamp = checkout.stamp()
    return f"stamp:{stamp}" if stamp else f"folder:{checkout.common or checkout.root}"


def sighting_of(env: Environment, checkout: Checkout) -> Project:
    """What a checkout shows without a call to git, its mark first. It has no id yet."""
    remotes = checkout.remotes()
    strong = _strong_aliases(env, checkout, remotes.origin)
    names = {key.rpartition("/")[2] for key in _keys(remotes.origin)}
    upstreams = [key for key in _keys(remotes.upstream) if key.rpartition("/")[2] in names]
    others = _keys(remotes.others)
    aliases = [*strong, *(f"other:{key}" for key in others)]
    aliases += [f"upstream:{key}" for key in (upstreams if remotes.origin else others)]
    folders = (*map(str, checkout.worktrees()), str(checkout.root))
    ties = tuple((strong[0], alias) for alias in strong)
    return Project("", checkout.name, distinct(aliases), folders, ties=ties)


def _keys(urls: Iterable[str]) -> list[str]:
    return [key for key in map(remote_key, urls) if key]


def _strong_aliases(
    env: Environment, checkout: Checkout, urls: Iterable[str], depth: int = 0
) -> tuple[str, ...]:
    aliases = [mark_of(checkout)]
    for url in urls:
        if key := remote_key(url):
            aliases.append(f"remote:{key}")
            continue
        origin = Path(os.path.realpath(checkout.root / url.removeprefix("file://")))
        aliases.append(f"folder:{origin}")
        cloned = find_checkout(env, origin) if depth < _LOCAL_CLONE_DEPTH else None
        if cloned and origin in (cloned.root, cloned.common):
            aliases += _strong_aliases(env, cloned, cloned.remotes().origin, depth + 1)
    return distinct(aliases)


def root_commits(env: Environment, checkout: Checkout) -> tuple[str, ...]:
    if not checkout.has_whole_history():
        return ()
    from afore.base.git import ask_git  # noqa: PLC0415 - asked once in a project's life

    roots = ask_git(env, checkout.root, "rev-list", "--max-parents=0", "--first-parent", "HEAD")
    return tuple(f"root:{commit}" for commit in (roots or "").split())


def with_sighting(known: list[Project], sighting: Project) -> tuple[Project, list[Project]]:
    """The project that `sighting` shows, and all projects with what is new about it."""
    strong = [alias for alias in sighting.aliases if alias.startswith(_STRONG)]
    matches = [p for alias in strong for p in known if alias in p.aliases]
    with_id = [p for p in known if sighting.id and sighting.id in p.ids]
    matches = list(dict.fromkeys([*(p for p in with_id if not p.undecided), *matches]))
    if barred := [p for p in matches[1:] if set(p.apart) & set(matches[0].apart)]:
        matches = [p for p in matches if p not in barred]
        sighting = without(sighting, {a for p in barred for a in p.aliases if a in strong})
    # Another machine's word does not join two projects that are checked out here.
    is_disputed = not sighting.ties and sum(bool(p.aliased("stamp")) for p in matches) > 1
    if with_id and (is_disputed or not matches):
        return with_id[0], known
    if is_disputed:
        name = f"{sighting.name}-undecided"
        sighting, matches = Project(sighting.id, name, undecided=True), []
    seen = merged([*matches, sighting])
    found = {p.id for p in matches}
    others = [p for p in known if not p.undecided and p.id not in found]
    kin = {f"{scheme}:{key}" for key in seen.remotes for scheme in ("remote", "upstream")}
    may_be_fork = [p for p in others if not kin.isdisjoint(p.aliases) and is_fork(p, seen)]
    roots = sighting.aliased("root")
    may_have_moved = [p for p in others if not roots.isdisjoint(p.aliases) and _has_moved(p, seen)]
    likely = may_be_fork or may_have_moved
    if len(likely) == 1 and set(likely[0].former).isdisjoint(seen.former):
        found.add(likely[0].id)
    matches = [p for p in known if p.id in found]  # The oldest keeps its id.
    first = matches[0] if matches else replace(sighting, id=sighting.id or new_id(sighting, known))
    # A project keeps its name for as long as a folder of that name is there.
    named = any(Path(f).name == first.name and os.path.isdir(f) for f in first.folders)
    here = any(os.path.isdir(folder) for folder in sighting.folders)
    project = merged([first, *matches[1:], replace(sighting, id="") if with_id else sighting])
    project = replace(project, name=sighting.name if here and not named else first.name)
    listed = [project if p is first else p for p in known if p is first or p.id not in found]
    return project, listed if matches else [*known, project]


def with_foreign_folders(project: Project, folders: Iterable[str]) -> Project:
    """Those that it has on another machine. One that is here too is not claimed for it."""
    here = {folder: os.path.isdir(folder) for folder in folders}
    return replace(
        project,
        aliases=distinct((*project.aliases, *(f"elsewhere:{f}" for f in here if here[f]))),
        folders=tuple(folder for folder in here if not here[folder]),
    )


def is_fork(one: Project, other: Project) -> bool:
    """Whether one is the other's upstream. Two that only have the same upstream are not."""
    mine, theirs = one.values_of("upstream"), other.values_of("upstream")
    follows = mine & other.values_of("remote") or theirs & one.values_of("remote")
    return bool(follows) and mine.isdisjoint(theirs) and not began_apart(one, other)


def began_apart(one: Project, other: Project) -> bool:
    """Whether the first commits of both are known, and differ."""
    mine, theirs = one.aliased("root"), other.aliased("root")
    return bool(mine and theirs) and mine.isdisjoint(theirs)


def _has_moved(known: Project, seen: Project) -> bool:
    """To another disk or machine, where its mark is new. Copies of a starter must not pass."""
    # A move takes the origin along.
    if known.aliased("remote") and (seen.aliased("remote") or known.aliased("stamp")):
        return False
    return not any(map(os.path.isdir, set(known.folders) - set(seen.folders)))


def merged(parts: list[Project]) -> Project:
    """The first of them, with all that the others have."""
    first = parts[0]
    return replace(
        first,
        aliases=distinct(alias for part in parts for alias in part.aliases),
        folders=distinct(folder for part in parts for folder in part.folders),
        absorbed=distinct(i for part in parts for i in part.ids if i and i != first.id),
        ties=tuple(dict.fromkeys(tie for part in parts for tie in part.ties)),
        former=distinct(i for part in parts for i in part.former),
        apart=distinct(i for part in parts for i in part.apart),
    )


def without(project: Project, aliases: Collection[str]) -> Project:
    return replace(
        project,
        aliases=tuple(alias for alias in project.aliases if alias not in aliases),
        ties=tuple(tie for tie in project.ties if tie[1] not in aliases),
    )


def new_id(sighting: Project, known: Iterable[Project] = ()) -> str:
    """An id made from an alias. If the list is lost, the same ids and personal records return."""
    import hashlib  # noqa: PLC0415 - needed once in a project's life

    taken = {each for project in known for each in project.ids}
    seed = min(sighting.aliased("remote"), default=sighting.aliases[0])
    while (made := hashlib.sha256(os.fsencode(seed)).hexdigest()[:12]) in taken:
        seed += made
    return made


def distinct(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))
