"""Noticing that the sessions of a project which has none lie under another project."""

import os
import shlex
from pathlib import Path

from afore.base.projects import Project, lately_used
from afore.base.strings import counted
from afore.history.archive.placements import files_below
from afore.history.archive.sessions import session_rows
from afore.history.capture.folders import below
from afore.history.opening import History, Scope

_SAMPLE = 200
_FEWEST_FILES = 3


def sessions_elsewhere(history: History, project: Project | None) -> list[str]:
    """A warning if this project has no sessions, and those of another worked on its files.

    Two copies of a starter look the same, so only a person can join them.
    """
    if project is None or session_rows(history.archive, Scope(project).sessions):
        return []
    checkout = history.projects.checkout_of(project)
    if checkout is None or project != history.projects.current():
        return []
    others = [
        other
        for other in history.projects.known
        if other != project and not other.undecided and set(other.former).isdisjoint(project.former)
    ]
    for other in lately_used(others):
        is_alike = _has_its_files(history, checkout.root, other)
        if is_alike and (rows := session_rows(history.archive, Scope(other).sessions)):
            is_unique = sum(each.name == other.name for each in history.projects.known) == 1
            name = shlex.quote(other.name) if is_unique else other.id
            return [
                (
                    f"{project.name} has no sessions, but {other.name} ({other.roots[-1]}) has"
                    f" {counted(len(rows), 'session')}, and most of the files that they worked on"
                    f" are here too. If the two are one project: afore doctor --join {name}"
                )
            ]
    return []


def _has_its_files(history: History, root: Path, other: Project) -> bool:
    names = {
        below(folder, path)
        for folder in other.roots
        for path in files_below(history.archive, folder, _SAMPLE)
    }
    # Any two repositories may have a README.md and a package.json.
    telling = [name for name in names if "/" in name]
    here = sum(os.path.isfile(root / name) for name in telling)
    return here >= _FEWEST_FILES and here * 2 > len(telling)
