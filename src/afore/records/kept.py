"""Private copies of the records that a linked work tree has not committed.

`git worktree remove --force` takes such files along, and so does an agent that cleans up after
itself. A copy lies at `kept/PROJECT/WORK TREE/{new,changed}/PATH` in afore's home.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from afore.base.checkouts import Checkout, find_checkout
from afore.base.environment import Environment
from afore.base.files import make_private_folder, replace_file
from afore.base.git import ask_git
from afore.base.projects import Project, Projects
from afore.base.strings import decode_saved
from afore.base.values import frozen
from afore.records.model import Store
from afore.records.stores import KEPT_FOLDER, record_files, shelves

# ruff: noqa: PLC0415 - a session's start asks here, and nearly always nothing is kept

_ORIGIN, _NEW, _CHANGED = "origin", "new", "changed"
_GIT_SECONDS = 2.0
_DAY_SECONDS = 86_400
_LARGEST = 2_000_000


@frozen
class KeptCopy:
    """One record's file, as a work tree last had it."""

    path: Path
    name: str
    """The record's path from the root of its work tree."""
    work_tree: Path
    is_new: bool
    """False for an edit to a record that was committed before."""

    @property
    def id(self) -> str:
        return self.path.stem


def kept_folder(env: Environment) -> Path:
    return env.afore_home / KEPT_FOLDER


def keep_copies(env: Environment, checkout: Checkout) -> None:
    """Make the copies of one work tree match what it has not committed."""
    if not (mark := checkout.link_mark()) or (files := _uncommitted(env, checkout)) is None:
        return
    project = Projects(env).of(checkout)
    folder = kept_folder(env) / project.id / mark
    wanted = {folder / (_NEW if is_new else _CHANGED) / name: name for name, is_new in files}
    for path, name in wanted.items():
        data = _without_secrets((checkout.root / name).read_bytes())
        if not path.is_file() or path.read_bytes() != data:
            make_private_folder(path.parent)
            replace_file(path, data)
    if wanted:
        replace_file(folder / _ORIGIN, os.fsencode(checkout.root))
    for copy in kept_copies(env, project):
        if copy.path not in wanted and _folder_of(copy).name == mark:
            discard(copy)


def keep_all_copies(env: Environment) -> None:
    """Those of every linked work tree of this repository: records are also written by hand."""
    here = find_checkout(env)
    for root in filter(os.path.isdir, here.worktrees() if here else ()):
        if checkout := find_checkout(env, root):
            keep_copies(env.at(root), checkout)


def kept_copies(env: Environment, project: Project | None) -> list[KeptCopy]:
    """Those of `project`, or of all."""
    names = project.ids if project else ("*",)
    origins = (path for name in names for path in kept_folder(env).glob(f"{name}/*/{_ORIGIN}"))
    return [copy for origin in sorted(origins) for copy in _copies_beside(origin)]


def lost_records(env: Environment, checkout: Checkout) -> list[KeptCopy]:
    """The copies whose work tree is gone, less those that a commit or this checkout has."""
    copies = kept_copies(env, Projects(env).of(checkout))
    roots = {copy.work_tree for copy in copies}
    roots |= set(checkout.worktrees()) if copies else set()
    alive = {Checkout(root, checkout.common).link_mark() for root in roots}
    lost = []
    for copy in copies:
        if _folder_of(copy).name in alive:
            continue
        if _is_committed(env, checkout, copy) or _is_back(env, checkout, copy):
            with suppress(OSError):  # The home may be read-only.
                discard(copy)
        else:
            lost.append(copy)
    return lost


def discard(copy: KeptCopy) -> None:
    """Delete a copy, and with the last one its work tree's folder."""
    copy.path.unlink(missing_ok=True)
    folder = _folder_of(copy)
    if not any(_copies_beside(folder / _ORIGIN)):
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            folder.parent.rmdir()
            folder.parent.parent.rmdir()


def _folder_of(copy: KeptCopy) -> Path:
    return copy.path.parents[copy.name.count("/") + 1]


def _copies_beside(origin: Path) -> Iterator[KeptCopy]:
    with suppress(FileNotFoundError):
        root = Path(os.fsdecode(origin.read_bytes()))
        for folder in (origin.parent / _NEW, origin.parent / _CHANGED):
            for path in sorted(filter(os.path.isfile, folder.rglob("*.[mM][dD]"))):
                yield KeptCopy(path, path.relative_to(folder).as_posix(), root, folder.name == _NEW)


def _uncommitted(env: Environment, checkout: Checkout) -> list[tuple[str, bool]] | None:
    """Each such record's path, and whether it is new. None if git does not tell."""
    own = [shelf for shelf in shelves(env, checkout, None) if shelf.store is Store.PROJECT]
    records = {
        Path(file.path).relative_to(checkout.root).as_posix()
        for shelf in own
        for file in record_files(shelf)
        if file.size <= _LARGEST
    }
    if not records:
        return []
    options = ("--porcelain", "-z", "--untracked-files=all", "--ignored", "--no-renames")
    folders = (f":(literal){shelf.folder}" for shelf in own)
    answer = ask_git(env, checkout.root, "status", *options, "--", *folders)
    if answer is None:
        return None
    lines = (line for line in answer.split("\0") if line[3:] in records)
    return [(line[3:], not {"?", "!", "A"}.isdisjoint(line[:2])) for line in lines]


def _without_secrets(data: bytes) -> bytes:
    from afore.text.secrets import mask

    text = decode_saved(data).text
    return data if (masked := mask(text)) == text else masked.encode("utf-8", "replace")


def _is_committed(env: Environment, checkout: Checkout, copy: KeptCopy) -> bool:
    """On any branch: a new record in any wording, and an edit as it was copied."""

    def ask(*arguments: str, stdin: bytes = b"") -> str:
        answer = ask_git(env, checkout.root, *arguments, stdin=stdin, timeout=_GIT_SECONDS)
        return (answer or "").strip()

    written = int(copy.path.stat().st_mtime)
    blob = ask("hash-object", "--stdin", f"--path={copy.name}", stdin=copy.path.read_bytes())
    ways = [[f"--find-object={blob}", f"--since=@{written - _DAY_SECONDS}"]]
    ways += [["--diff-filter=A", f"--since=@{written}"]] if copy.is_new else []
    log = ("log", "--all", "-1", "--format=%H", "-s")
    return any(ask(*log, *way, "--", f":(literal){copy.name}") for way in ways)


def _is_back(env: Environment, checkout: Checkout, copy: KeptCopy) -> bool:
    """Whether the file was copied here. In a linked work tree, it then gets a copy of its own."""
    with suppress(OSError):
        if (checkout.root / copy.name).read_bytes() == copy.path.read_bytes():
            keep_copies(env, checkout)
            return True
    return False
