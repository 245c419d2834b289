"""Finding the checkout around a folder, and what identifies it, by reading git's own files."""

import os
import re
from contextlib import suppress
from itertools import chain
from pathlib import Path

from afore.base.environment import Environment
from afore.base.files import is_within
from afore.base.paths import as_stored, real_path
from afore.base.remembering import Watch
from afore.base.strings import decode_saved, fingerprint
from afore.base.values import frozen

STORE_FOLDER = ".afore"
_LARGEST_FILE = 4_000_000
_MAIN_BRANCHES = ("main", "master", "trunk", "develop")


@frozen
class Remotes:
    """The URLs of a repository's remotes."""

    origin: list[str]
    """Of `origin`; without one, of the remote that the main branch follows."""
    upstream: list[str]
    others: list[str]
    """All but `origin`."""


@frozen
class Checkout:
    """A git work tree, or a folder outside git in which `afore init` was run."""

    root: Path
    common: Path | None
    """The `.git` folder that all worktrees of the repository share. None outside git."""

    @property
    def name(self) -> str:
        """What the project is called: after its main work tree, not a linked one."""
        if self.common is not None and self.common.name == ".git":
            return self.common.parent.name
        return self.root.name

    def is_submodule_of(self, outer: "Checkout") -> bool:
        is_below = self.common is not None and outer.common in self.common.parents
        return is_below and outer.root in self.root.parents

    def stamp(self) -> str | None:
        """A mark that follows this repository when it is moved, and that no other one has."""
        anchors = (self.common / "description", self.common / "info") if self.common else ()
        for anchor in anchors:
            try:
                status = anchor.stat()
            except OSError:
                continue
            # Git writes these once. The time tells apart two files that had one inode in turn.
            return f"{status.st_ino}-{status.st_mtime_ns}"
        return None

    def link_mark(self) -> str | None:
        """For a linked work tree, a mark that the next one in the same folder will not have."""
        pointer = self._pointer()
        try:
            status = (self.root / pointer / "commondir").stat() if pointer else None
        except (OSError, ValueError):
            return None
        return f"{status.st_ino}-{status.st_mtime_ns}" if status else None

    def remotes(self) -> Remotes:
        """As the repository's configuration has them."""
        urls: dict[str, list[str]] = {}
        followed, kind, name = "", "", ""
        for line in map(str.strip, _read(self.common / "config") if self.common else ()):
            key, _, value = (part.strip().strip('"') for part in line.partition("="))
            if line.startswith("["):
                kind, name = line[1:].partition(" ")[0].lower(), [*line.split('"'), ""][1]
            elif (kind, key.lower()) == ("remote", "url"):
                urls.setdefault(name, []).append(value)
            elif (kind, key.lower()) == ("branch", "remote") and name in _MAIN_BRANCHES:
                followed = followed or value
        origin = urls.pop("origin" if "origin" in urls else followed, [])
        return Remotes(origin, urls.get("upstream", []), [u for its in urls.values() for u in its])

    def was_cloned(self) -> bool:
        """Whether `git clone` made it, as opposed to `git init` or a copy of that."""
        return self.common is not None and any(self.common.glob("refs/remotes/*/HEAD"))

    def worktrees(self) -> list[Path]:
        """Linked work trees that git still lists, deleted ones included."""
        notes = self.common.glob("worktrees/*/gitdir") if self.common else ()
        return [
            Path(os.path.normpath(note.parent / line)).parent
            for note in notes
            for line in _read(note)[:1]
        ]

    def moves(self) -> int:
        """A number that changes when the main work tree gets another commit."""
        try:
            return (self.common / "logs" / "HEAD").stat().st_size if self.common else 0
        except OSError:
            return 0

    @property
    def own_folder(self) -> Path:
        """This work tree's part of `.git`, with its head and its index."""
        return self.root / (self._pointer() or ".git")

    def watch_commits(self, watch: Watch) -> None:
        """What can give a commit other parents than its id stands for."""
        common = self.common or self.root
        watch(f"{common}/shallow", f"{common}/info/grafts", f"{common}/refs/replace")

    def watch_head(self, watch: Watch) -> None:
        """What tells which commit is checked out, and its history."""
        self.watch_commits(watch)
        watch(f"{self.root}/.git" if self._pointer() else f"{self.root}/.git/HEAD")
        folders, names = {self.own_folder, self.common or self.root}, ["HEAD"]
        watch(*(f"{f}/{name}" for f in folders for name in ("packed-refs", "reftable/tables.list")))
        for name in names:
            watch(*(files := [folder / name for folder in folders]))
            links = (line[4:].strip() for f in files for line in _read(f) if line[:4] == "ref:")
            names += [link for link in links if link not in names]

    def branch_mark(self) -> str:
        """A mark that changes when the head or a branch moves, or a shallow clone is deepened."""
        common, own = self.common or self.root, self.own_folder
        default = common / "refs" / "remotes" / "origin" / "HEAD"
        named = [common / line.removeprefix("ref: ") for line in _read(default)]
        tables = [folder / "reftable" / "tables.list" for folder in (common, own)]
        files = [own / "HEAD", common / "shallow", default, *tables, *filter(os.path.isfile, named)]
        seen: list[object] = [_read(path) for path in files]
        seen += [(path.name, _read(path)) for path in sorted(common.glob("refs/heads/**/*"))]
        with suppress(OSError):
            packed = (common / "packed-refs").stat()
            seen.append((packed.st_ino, packed.st_size, packed.st_mtime_ns))
        return fingerprint(ascii(seen))

    def _pointer(self) -> str:
        """Where a linked work tree has its own part of `.git`. Empty for any other."""
        return next(iter(_read(self.root / ".git")), "").removeprefix("gitdir:").strip()

    def has_whole_history(self) -> bool:
        """Whether there are commits, and the first one is among them."""
        if self.common is None or (self.common / "shallow").exists():
            return False
        branches = self.common / "refs" / "heads"
        packed = (self.common / "packed-refs").exists()
        return packed or not branches.is_dir() or any(branches.iterdir())


def find_checkout(env: Environment, folder: Path | None = None) -> Checkout | None:
    """The checkout that holds `folder` (by default, the working folder), which need not exist.

    The home folder is never one: neither a dotfiles repository nor `~/.afore` makes a project.
    """
    start = Path(as_stored(real_path(env.cwd if folder is None else folder)))
    home = Path(as_stored(real_path(env.home)))
    outermost_store = None
    for candidate in chain([start], start.parents):
        if candidate == home:
            break
        if common := _common_folder(candidate / ".git"):
            return Checkout(candidate, common)
        if _is_project_store(env, candidate / STORE_FOLDER):
            outermost_store = candidate
    return Checkout(outermost_store, None) if outermost_store else None


def project_path(env: Environment, written: str) -> str:
    """A path as the user typed it, from the root of the current checkout if it lies in that.

    A relative path that exists from the root but not from the working folder is taken as given.
    """
    checkout = find_checkout(env)
    if checkout is None:
        return env.path(written).as_posix() if written[:1] in "~." else written
    path = env.path(written)
    if not os.path.lexists(path) and os.path.lexists(checkout.root / written):
        path = Path(os.path.normpath(checkout.root / written))
    path = Path(as_stored(os.path.join(real_path(path.parent), path.name)))
    inside = path.is_relative_to(checkout.root)
    return (path.relative_to(checkout.root) if inside else path).as_posix()


def read_within(root: Path, relative: str) -> str | None:
    """A file's text. None if it is missing, no plain file, too large, or leads out of `root`."""
    try:
        path = real_path(os.path.join(root, relative))
        if not is_within(path, str(root)) or not os.path.isfile(path):
            return None
        if os.path.getsize(path) > _LARGEST_FILE:
            return None
        with open(path, "rb") as file:
            return decode_saved(file.read()).text
    except (OSError, ValueError):
        return None


def _is_project_store(env: Environment, folder: Path) -> bool:
    if not os.path.isdir(folder) or os.path.realpath(folder) == os.path.realpath(env.afore_home):
        return False
    # Somebody's afore home has the same name. Only a home holds locks.
    return not os.path.isdir(folder / "locks")


def _common_folder(dot_git: Path) -> Path | None:
    if os.path.isfile(dot_git / "HEAD"):
        return dot_git
    pointer = next(iter(_read(dot_git)), "")
    if not pointer.startswith("gitdir:"):
        return None
    own = dot_git.parent / pointer.removeprefix("gitdir:").strip()
    # After the main work tree moves, a linked one points at nothing and has no `commondir`.
    shared = next(iter(_read(own / "commondir")), "../.." if own.parent.name == "worktrees" else "")
    return Path(os.path.realpath(own / shared))


def _read(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8", "replace").splitlines()
    except (OSError, ValueError):
        return []


def remote_key(url: str) -> str | None:
    """`host/path` for every spelling of one remote, without credentials. None for a folder."""
    match = re.match(r"(?i)(?!file:)[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/(.+)", url) or re.match(
        r"(?:[^@/]+@)?([^/:\\]{2,}):(?!//)(.+)", url
    )
    if not match:
        return None
    return f"{match[1]}/{match[2].strip('/').removesuffix('.git')}".lower()
