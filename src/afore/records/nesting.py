"""Finding a repository's nested `.afore` folders at a cost that does not grow with its size."""

import json
import os
from collections import deque
from contextlib import suppress
from pathlib import Path

from afore.base.checkouts import STORE_FOLDER, Checkout
from afore.base.environment import Environment
from afore.base.files import make_private_folder, replace_file
from afore.base.text import storable

# In directory entries, of which opening a folder costs as much as twenty. All of it takes 5 ms.
_WALK_BUDGET = 6000
_FOLDER_COST = 20
_FOREIGN = frozenset(
    {"node_modules", "bower_components", "vendor", "third_party", "venv", "site-packages"}
    | {"__pycache__", "dist", "target", "fixtures", "testdata"}
)
_GIT_SECONDS = 5.0


def nested_collections(env: Environment, checkout: Checkout) -> list[str]:
    """The folders below the root that hold a `.afore`, relative to it, sorted.

    In a repository too large to walk, git tells. One that git does not track yet is then sure to
    be found only from inside it.
    """
    found, is_complete = _walk(checkout.root)
    if not is_complete and checkout.common:
        found += [name for name in _tracked(env, checkout) if _is_collection(checkout.root / name)]
    found += enclosing_collections(env, checkout)
    return sorted({name for name in found if storable(name) == name})


def enclosing_collections(env: Environment, checkout: Checkout) -> list[str]:
    """The nested collections that the working folder is in, nearest first."""
    here = Path(os.path.realpath(env.cwd))
    return [
        folder.relative_to(checkout.root).as_posix()
        for folder in (here, *here.parents)
        if checkout.root in folder.parents and _is_collection(folder)
    ]


def _is_collection(folder: Path) -> bool:
    # Somebody's afore home has the same name. Only a home holds locks.
    store = folder / STORE_FOLDER
    return os.path.isdir(store) and not os.path.isdir(store / "locks")


def is_findable(collection: str) -> bool:
    """Whether a collection is looked for from outside it: not in hidden or vendored folders."""
    return all(map(_is_searched, collection.split("/")))


def _is_searched(name: str) -> bool:
    return not name.startswith(".") and name not in _FOREIGN


def _walk(root: Path) -> tuple[list[str], bool]:
    """Collections near the top, and whether the budget lasted to the bottom."""
    found, queue, budget = [], deque([""]), _WALK_BUDGET
    while queue and budget > 0:
        prefix = queue.popleft()
        names, folders = _listing(f"{root}/{prefix}", budget)
        budget -= _FOLDER_COST + len(names)
        if prefix and not names.isdisjoint((".git", "pyvenv.cfg", "CACHEDIR.TAG")):
            continue
        if prefix and STORE_FOLDER in names and _is_collection(root / prefix):
            found.append(prefix[:-1])
        queue.extend(f"{prefix}{name}/" for name in sorted(folders))
    return found, budget > 0


def _listing(folder: str, limit: int) -> tuple[set[str], list[str]]:
    names, folders = set(), []
    with suppress(OSError), os.scandir(folder) as entries:
        for _, entry in zip(range(limit), entries, strict=False):
            names.add(entry.name)
            if entry.is_dir(follow_symlinks=False) and _is_searched(entry.name):
                folders.append(entry.name)
    return names, folders


def _tracked(env: Environment, checkout: Checkout) -> list[str]:
    """The collections in git's index, asked for once each time that the index changes."""
    try:
        index = _git_index(checkout.root).stat()
        cache = env.afore_home / "cache" / f"collections-{checkout.root.stat().st_ino}.json"
    except (OSError, ValueError):
        return []
    key = f"{checkout.root}:{index.st_size}:{index.st_mtime_ns}"
    with suppress(OSError, ValueError, KeyError, TypeError):
        return [str(name) for name in json.loads(cache.read_bytes())[key]]
    from afore.base.git import ask_git  # noqa: PLC0415 - only a changed index pays for a process

    pattern = f"*/{STORE_FOLDER}/*"
    listing = ask_git(env, checkout.root, "ls-files", "-z", "--", pattern, timeout=_GIT_SECONDS)
    if listing is None:
        return []
    holders = {path.partition(f"/{STORE_FOLDER}/")[0] for path in listing.split("\0") if path}
    names = sorted(filter(is_findable, holders))
    with suppress(OSError):
        make_private_folder(cache.parent)
        replace_file(cache, json.dumps({key: names}).encode())
    return names


def _git_index(root: Path) -> Path:
    own = root / ".git"
    if own.is_file():
        own = root / own.read_text("utf-8").removeprefix("gitdir:").strip()
    return own / "index"
