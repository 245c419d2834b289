"""Parting a project whose repositories do not belong together, and joining two by choice.

Every side of a parting gets a new id, and the old one stays as an undecided project with no
checkout. So one write of the list takes its sessions and personal records away from all sides,
and each is then given to a side only on evidence.
"""

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import combinations
from pathlib import Path

from afore.base.aliases import (
    Project,
    began_apart,
    distinct,
    is_fork,
    mark_of,
    merged,
    new_id,
    root_commits,
    sighting_of,
    without,
)
from afore.base.checkouts import Checkout, find_checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.files import is_within
from afore.base.values import replace

_CHOSEN = "chosen"
"""In place of a mark, on the ties that a person made."""


class _Side:
    """Repositories of one project that are on this machine, and belong together."""

    def __init__(
        self, env: Environment, project: Project, members: dict[Checkout, Project]
    ) -> None:
        self._env, self._project, self.members = env, project, members
        self.seen = merged(list(members.values()))
        self.marks = {mark for mark, _ in self.seen.ties}
        self.now = {alias for _, alias in self.seen.ties}
        """Their strong aliases today."""
        self.ever = self.now | {alias for mark, alias in project.ties if mark in self.marks}
        self.has_origin = self.now != self.marks
        self.is_chosen = any((_CHOSEN, alias) in project.ties for alias in self.ever)

    @cached_property
    def rooted(self) -> Project:
        """As `seen`, with the first commits, for which git is asked."""
        roots = [root for checkout in self.members for root in root_commits(self._env, checkout)]
        return replace(self.seen, aliases=distinct((*self.seen.aliases, *roots)))

    def with_all(self, others: Iterable["_Side"]) -> "_Side":
        members = {key: seen for side in (self, *others) for key, seen in side.members.items()}
        return _Side(self._env, self._project, members)


def reviewed(env: Environment, known: list[Project], project: Project) -> list[Project]:
    """The list, with `project` parted if its repositories have nothing that holds them together."""
    return _parted(known, project, _sides(env, project))


def migrated(env: Environment, known: list[Project], project: Project) -> list[Project]:
    """As `reviewed`, for a project of format 1, which any remote or a first commit had joined."""
    groups = _groups(env, project)
    if not groups:
        return known  # It gets its turn when a checkout of it is seen.
    all_here = groups[0].with_all(groups[1:])
    seconds = {f"remote:{key}" for key in all_here.seen.values_of("other")} - all_here.now
    renewed = without(merged([project, all_here.seen]), seconds)
    if len(groups) == 2 and _was_renamed(renewed, *groups):
        ties = [(mark, alias) for mark in sorted(all_here.marks) for alias in sorted(all_here.now)]
        renewed = merged([renewed, Project("", "", ties=tuple(ties))])
    known = [renewed if each.id == project.id else each for each in known]
    is_mixed = bool(seconds) and _had_stranger(project, all_here)
    return _parted(known, renewed, _sides(env, renewed), always=is_mixed)


def parted_by_choice(
    env: Environment, known: list[Project], project: Project, checkout: Checkout
) -> list[Project]:
    """The checkout's repository leaves, and its clones with it unless they are all there is."""
    mark, groups = mark_of(checkout), _groups(env, project, by_choice=False)
    if len(groups) == 1:
        groups = _repositories(env, project)
    [leaving] = [group for group in groups if mark in group.marks]
    rest = [group for group in groups if group is not leaving]
    if not rest and all(_is_inside(folder, leaving) for folder in project.folders):
        raise AforeError(
            f"{project.name} has no checkout but {checkout.root} and its worktrees, so there is "
            "nothing to part it from."
        )
    sides = [rest[0].with_all(rest[1:]), leaving] if rest else [leaving]
    return _parted(known, project, sides, always=True, by_choice=True)


def joined_by_choice(known: list[Project], own: Project, other: Project) -> list[Project]:
    """`own` takes in `other`, and no later review parts them."""
    if other.undecided:
        held = {folder for each in known if not each.undecided for folder in each.folders}
        folders = (*(folder for folder in other.folders if folder not in held), *own.folders)
        whole = replace(own, folders=folders, absorbed=(*own.absorbed, *other.ids))
    else:
        whole = held_together(merged([own, other]))
        whole = replace(whole, apart=tuple(sorted(set(own.apart) ^ set(other.apart))))
    return [whole if each.id == own.id else each for each in known if each.id != other.id]


def held_together(project: Project) -> Project:
    """With ties that keep a review from parting the repositories that it has now."""
    strong = [a for a in project.aliases if a.startswith(("stamp:", "folder:", "remote:"))]
    return merged([project, Project("", "", ties=tuple((_CHOSEN, a) for a in strong))])


def is_joined_by_choice(project: Project) -> bool:
    return any(mark == _CHOSEN for mark, _ in project.ties)


def _repositories(env: Environment, project: Project) -> list[_Side]:
    found: dict[str, _Side] = {}
    for folder in filter(os.path.isdir, project.folders):
        checkout = find_checkout(env, Path(folder))
        if checkout and str(checkout.root) == folder:
            side = _Side(env, project, {checkout: sighting_of(env, checkout)})
            mark = mark_of(checkout)
            # One that was restored from a backup has a new mark, and only its origin tells.
            if mark in project.aliases or (not project.ties and side.now & set(project.aliases)):
                found[mark] = found[mark].with_all([side]) if mark in found else side
    return list(found.values())


def _groups(env: Environment, project: Project, *, by_choice: bool = True) -> list[_Side]:
    """Clones of one origin, or of each other; and with `by_choice`, what a person joined."""

    def is_tied(one: _Side, other: _Side) -> bool:
        return bool(one.now & other.now) or (by_choice and one.is_chosen and other.is_chosen)

    clusters = _clusters(_repositories(env, project), is_tied)
    return [first.with_all(rest) for first, *rest in clusters]


def _sides(env: Environment, project: Project) -> list[_Side]:
    """Groups stay together over a rename or a fork, but not over a third that both came from."""
    marks = {mark for mark, _ in project.ties} - {_CHOSEN}
    histories = [{alias for own, alias in project.ties if own == mark} for mark in marks]

    def is_linked(one: _Side, other: _Side) -> bool:
        if any(one.now & shown and other.now & shown for shown in histories):
            return True
        if one.ever & other.ever and not (one.has_origin and other.has_origin):
            return True
        return is_fork(one.seen, other.seen) and not began_apart(one.rooted, other.rooted)

    sides = []
    for cluster in _clusters(_groups(env, project), is_linked):
        is_whole = all(is_linked(*pair) for pair in combinations(cluster, 2))
        sides += [cluster[0].with_all(cluster[1:])] if is_whole else cluster
    return sides


def _clusters(sides: list[_Side], is_near: Callable[[_Side, _Side], bool]) -> list[list[_Side]]:
    clusters: list[list[_Side]] = []
    for side in sides:
        near = [each for each in clusters if any(is_near(side, other) for other in each)]
        clusters = [each for each in clusters if each not in near]
        clusters.append([*(other for each in near for other in each), side])
    return clusters


def _was_renamed(project: Project, one: _Side, other: _Side) -> bool:
    """Format 1 does not say what joined two. This holds when only a common origin can have."""
    both = one.with_all([other])
    origins = project.aliased("remote") | project.aliased("folder")
    own_folders = {f"folder:{folder}" for folder in project.folders}
    was_cloned_here = bool(origins & own_folders)
    are_clones = one.has_origin and other.has_origin and any(c.was_cloned() for c in both.members)
    return (
        (was_cloned_here or are_clones)
        and not project.absorbed
        and origins <= both.now | own_folders
        and one.seen.remotes.isdisjoint(other.seen.remotes)
        and not began_apart(one.rooted, other.rooted)
    )


def _had_stranger(project: Project, here: _Side) -> bool:
    """Whether a repository that is gone was joined by no more than a second remote.

    Format 1 lists aliases as they were learnt, so those after a mark came with that repository.
    """
    brought: dict[str, list[str]] = {}
    for alias in project.aliases:
        if alias.startswith("stamp:") or not brought:
            latest = brought.setdefault(alias, [])
        latest.append(alias)
    for place, (mark, aliases) in enumerate(brought.items()):
        gone = Project("", "", tuple(aliases))
        if mark in here.now or not gone.aliased("remote") or not here.now.isdisjoint(aliases):
            continue
        has_own_origin = place == 0 and not gone.remotes <= here.seen.remotes
        if has_own_origin or began_apart(gone, here.rooted):
            return True
    return False


def _parted(
    known: list[Project],
    project: Project,
    sides: list[_Side],
    *,
    always: bool = False,
    by_choice: bool = False,
) -> list[Project]:
    if len(sides) < 2 and not always:
        return known
    name = "+".join(distinct(side.seen.name for side in sides)) + "-undecided"
    left = Project(project.id, name, (), project.folders, project.absorbed, undecided=True)
    known = [left if each.id == project.id else each for each in known]
    for place, side in enumerate(sides):
        # What two show today goes to the earlier one, and what two once showed goes to neither.
        taken = {alias for earlier in sides[:place] for alias in earlier.now} - side.marks
        taken |= {a for other in sides if other is not side for a in other.ever} - side.now
        taken |= {mark for other in sides if other is not side for mark in other.marks}
        owners = (*side.marks, _CHOSEN) if len(side.marks) > 1 else side.marks
        ties = [(mark, a) for mark, a in project.ties if mark in owners and a in side.ever]
        past = Project("", "", tuple(alias for _, alias in ties), ties=tuple(ties))
        heir = replace(
            without(merged([side.rooted, past]), taken),
            folders=distinct((*_folders_of(project, side, sides), *side.seen.folders)),
            former=(*project.former, *project.ids),
            apart=(*project.apart, project.id) if by_choice else project.apart,
        )
        known.append(replace(heir, id=new_id(heir, known)))
    return known


def _folders_of(project: Project, side: _Side, sides: list[_Side]) -> list[str]:
    """Those that are gone from within its checkouts. Any other could have been any side's."""
    nested = [other for other in sides if other is not side]
    return [
        folder
        for folder in project.folders
        if _is_inside(folder, side) and not os.path.isdir(folder)
        if not any(_is_inside(folder, other) for other in nested)
    ]


def _is_inside(folder: str, side: _Side) -> bool:
    return any(is_within(folder, root) for root in side.seen.folders)
