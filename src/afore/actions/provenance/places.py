"""Finding the file in a checkout that a path in a transcript stands for."""

import os
from pathlib import Path
from typing import NamedTuple

from afore.actions.history import History
from afore.base.checkouts import Checkout, find_checkout
from afore.base.files import is_within
from afore.base.projects import Project
from afore.base.text import decode_saved
from afore.history.stored import Session

LARGEST_FILE = 4_000_000


class Place(NamedTuple):
    """A file of a project, whichever checkout it is in."""

    project: Project
    relative: str
    """From the root, with forward slashes."""


class Places:
    """Maps paths to projects and projects to checkouts, for one request."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._checkouts: dict[str, Checkout | None] = {}
        if here := find_checkout(history.env):
            self._checkouts[history.projects.of(here).id] = here

    def of(self, path: str, session: Session | None = None) -> Place | None:
        projects = self._history.projects
        own = projects.by_id(session.project) if session and session.project else None
        if path.startswith("~"):
            path = str(self._history.env.path(path))
        elif is_relative(path):
            if session is None or not session.cwd:
                return Place(own, path.replace("\\", "/")) if own else None
            path = os.path.normpath(os.path.join(session.cwd, path))
        seen = projects.once_at(path)
        if seen is None and own and os.path.isabs(path):
            path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
            seen = projects.once_at(path)
        if seen is None:
            return None
        project, folder = seen
        # A folder can pass from one repository to another.
        project = own if own and folder in own.folders else project
        return Place(project, path[len(folder) :].replace("\\", "/").strip("/"))

    def checkout(self, project: Project) -> Checkout | None:
        """The one that the user is in, or else the latest that is still there."""
        if project.id not in self._checkouts:
            self._checkouts[project.id] = self._history.projects.checkout_of(project)
        return self._checkouts[project.id]


def is_relative(path: str) -> bool:
    """Whether a path, written on any system, needs a folder to start from."""
    return not (path.startswith(("/", "\\", "~")) or path[1:2] == ":")


def read_within(root: Path, relative: str) -> str | None:
    """A file's text. None if it is missing, no plain file, too large, or leads out of `root`."""
    try:
        path = os.path.realpath(os.path.join(root, relative))
        if not is_within(path, str(root)) or not os.path.isfile(path):
            return None
        if os.path.getsize(path) > LARGEST_FILE:
            return None
        with open(path, "rb") as file:
            return decode_saved(file.read()).text
    except (OSError, ValueError):
        return None
