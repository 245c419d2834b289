"""Searching all that afore keeps for what was just erased, and saying how to be rid of the rest."""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from afore.base.checkouts import STORE_FOLDER
from afore.base.database import open_for_reading, stored_texts
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.projects import Projects
from afore.base.strings import decode_saved
from afore.base.values import frozen
from afore.forgetting.sought import Sought
from afore.history.erasing import events_with, fields_with
from afore.history.opening import open_history
from afore.records.catalog import open_catalog
from afore.records.instruction_files import exported_files
from afore.records.model import EVERY_RECORD

# The archive is searched through its rows, and its index has just been made from those.
_NOT_TEXT = ("history", "index/history", "locks", "models")
_SIDE_FILES = ("-wal", "-shm", "-journal")

_AGAIN = "then forget the words with `afore forget --phrase`"
_EVENT = "To erase an event: `afore forget REF`. For only its words: `--phrase`, as spelled there."
_EDIT = "Take the words out of the file."
_DELETE = "Delete the file. afore works without it."
_CACHE = "Delete the file. It is a cache, which gets the words again while their source has them."
_RECORD = "Edit the record, or erase it with `afore forget ID` in its project."
_EXPORTED = (
    "If a record brought the words here, `afore check --fix` in its project renews the file."
)
_IN_HOME = {
    "shared": "Change the record in its shared store's repository, and run `afore sync` twice.",
    "projects.json": (
        "Rename the folder or remote that has the words (for a worktree that is gone, run"
        f" `git worktree prune`), {_AGAIN}. A name that config.toml excludes stays."
    ),
    "journal": f"Run `afore doctor --fix` to end the unfinished write, {_AGAIN}.",
    **dict.fromkeys(("index", "cache"), _CACHE),
    **dict.fromkeys(("kept", "logs", "usage", "wishes"), _DELETE),
}
_IN_A_STORE = {
    "runs": "A run is sealed, so delete its folder.",
    "forgotten": "Run `afore forget --phrase WORDS --mode hard`, to take the title out.",
    "records": _RECORD,
}
_IN_THE_ARCHIVE = {
    "transcripts": f"Delete the agent's files whose paths have the words, {_AGAIN}.",
    "facts": "Take the words out of config.toml, run `afore sync`, and forget them again.",
}
_FIELD = "Forget the words as they are spelled there, with `afore forget --phrase`."


@frozen
class Leftover:
    """A place where erased words are still found."""

    place: str
    """A ref, a file, or a field of the archive."""
    remedy: str


def find_leftovers(
    env: Environment, sought: Sought, warnings: list[str], *, besides: Collection[Path] = ()
) -> tuple[Leftover, ...] | None:
    """None if there is nothing to look for, or the search failed, which `warnings` then says."""
    if not sought:
        return None
    try:
        return (*_in_history(env, sought), *_in_files(env, sought, besides))
    except (AforeError, OSError, sqlite3.Error) as error:
        warnings.append(f"The search for what is left failed: {error}")
        return None


def _in_history(env: Environment, sought: Sought) -> Iterator[Leftover]:
    with open_history(env, as_is=True, whole=True) as history:
        yield from (Leftover(ref, _EVENT) for ref in events_with(history, sought.is_in))
        for table, column in fields_with(history, sought.is_in):
            place = f"{history.path} ({table}: {column})"
            yield Leftover(place, _IN_THE_ARCHIVE.get(table, _FIELD))


def _in_files(env: Environment, sought: Sought, besides: Collection[Path]) -> Iterator[Leftover]:
    for path, remedy in _kept_files(env).items():
        try:
            if path not in besides and any(map(sought.is_in, _texts_of(path))):
                yield Leftover(str(path), remedy)
        except FileNotFoundError:
            continue
        except (OSError, sqlite3.Error) as error:
            yield Leftover(str(path), f"It could not be searched: {error}.")


def _kept_files(env: Environment) -> dict[Path, str]:
    """Those of afore's home and of each checkout's store, each with its remedy."""
    with open_catalog(env, all_projects=True) as catalog:
        files = {e.path: _RECORD for e in catalog.entries(EVERY_RECORD) if not e.shelf.shared}
    folders = [folder for project in Projects(env).known for folder in project.folders]
    files |= {path: _EXPORTED for folder in folders for path in exported_files(Path(folder))}
    for store in dict.fromkeys([env.afore_home, *(Path(f, STORE_FOLDER) for f in folders)]):
        is_home = store == env.afore_home
        for path in _files_in(store, [store / name for name in _NOT_TEXT] if is_home else ()):
            parts = path.relative_to(store).parts
            remedies = [_IN_HOME.get(parts[0]) if is_home else None, *map(_IN_A_STORE.get, parts)]
            files.setdefault(path, next(filter(None, remedies), _EDIT))
    return files


def _files_in(top: Path, skipped: Collection[Path]) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if Path(folder, name) not in skipped)
        paths = (Path(folder, name) for name in sorted(names) if not name.endswith(_SIDE_FILES))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _texts_of(path: Path) -> Iterator[str]:
    yield path.name
    if path.suffix != ".db":
        yield decode_saved(path.read_bytes()).text
        return
    with closing(open_for_reading(path)) as database:
        yield from (text for _, _, text in stored_texts(database))
