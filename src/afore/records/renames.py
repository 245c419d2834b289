"""Where a cited file has moved."""

import os
import posixpath
from itertools import islice
from pathlib import Path

from afore.base.checkouts import find_checkout
from afore.base.environment import Environment
from afore.base.git import Depends, ask_git, recall_git

_MOST_RENAMES = 8
_MOST_QUESTIONS = 200
_MOST_LOOKALIKES = 20
_MOST_FOLDERS = 300
_TIMEOUT_SECONDS = 2.0
RENAMED = ("-r", "-z", "-M", "-l1000", "--name-status", "--diff-filter=R")


class Renames:
    """Follows the files of one work tree. Git is asked each question once, and only so many."""

    def __init__(self, env: Environment, root: Path) -> None:
        self._env = env
        self._root = root
        self._checkout = find_checkout(env, root)
        self._answers: dict[tuple[str, ...], str | None] = {}

    def new_name(self, path: str) -> str | None:
        """What git says `path` has become, through commits and the index. It may be gone too."""
        name = None
        for _ in range(_MOST_RENAMES):
            newer = self._staged(name or path) or self._committed(name or path)
            name = newer or name
            if newer is None or os.path.lexists(self._root / newer):
                break
        return name

    def lookalikes(self, path: str) -> list[str]:
        """Files that `path` may have become unseen by git: new ones of its type, or namesakes."""
        folder, name = posixpath.split(self.new_name(path) or path)
        new = self._names(None, "ls-files", "-z", "--others", "--exclude-standard")
        added = ("diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", "HEAD")
        new += [p for p in self._names(Depends.ON_INDEX, *added) if os.path.lexists(self._root / p)]
        is_whole = self._checkout and self._checkout.has_whole_history()
        if not (is_whole and self._ask(Depends.ON_HEAD, "rev-parse", "HEAD")):
            known = self._names(Depends.ON_INDEX, "ls-files", "-z") or self._walk()
            new += [p for p in known if name == posixpath.basename(p) or _is_in(p, folder)]
        alike = (p for p in dict.fromkeys(new) if Path(p).suffix == Path(name).suffix)
        ranked = sorted(alike, key=lambda p: (posixpath.basename(p) != name, not _is_in(p, folder)))
        return ranked[:_MOST_LOOKALIKES]

    def _staged(self, path: str) -> str | None:
        return self._renamed(Depends.ON_INDEX, "diff-index", "--cached", *RENAMED, "HEAD").get(path)

    def _committed(self, path: str) -> str | None:
        last = self._ask(Depends.ON_HEAD, "rev-list", "-1", "HEAD", "--", f":(literal){path}")
        if not last:
            return None
        question = ("diff-tree", "--no-commit-id", "-m", *RENAMED, last.strip())
        return self._renamed(Depends.ON_COMMITS, *question).get(path)

    def _renamed(self, depends: Depends, *arguments: str) -> dict[str, str]:
        fields = self._names(depends, *arguments)
        return dict(zip(fields[1::3], fields[2::3], strict=False))

    def _names(self, depends: Depends | None, *arguments: str) -> list[str]:
        return (self._ask(depends, *arguments) or "").split("\0")[:-1]

    def _ask(self, depends: Depends | None, *arguments: str) -> str | None:
        """`depends` is None for a question about the work tree's files."""
        env, checkout = self._env, self._checkout
        if arguments not in self._answers and len(self._answers) < _MOST_QUESTIONS:
            if depends and checkout and checkout.common and checkout.root == self._root:
                answer = recall_git(env, checkout, depends, *arguments, timeout=_TIMEOUT_SECONDS)
            else:
                answer = ask_git(env, self._root, *arguments, timeout=_TIMEOUT_SECONDS)
            self._answers[arguments] = answer
        return self._answers.get(arguments)

    def _walk(self) -> list[str]:
        found: list[str] = []
        for folder, inner, files in islice(os.walk(self._root), _MOST_FOLDERS):
            inner[:] = sorted(name for name in inner if name[0] != "." and name != "node_modules")
            found += (Path(folder, file).relative_to(self._root).as_posix() for file in files)
        return sorted(found)


def _is_in(path: str, folder: str) -> bool:
    return posixpath.dirname(path) == folder
