"""Where records lie: the folders of the three stores, and the files in them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from afore.base.checkouts import STORE_FOLDER, Checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.files import is_within
from afore.base.projects import Project
from afore.base.settings import Settings, read_settings
from afore.base.text import storable
from afore.base.values import frozen
from afore.records.model import Store
from afore.records.nesting import nested_collections

FORMAT = 1
RECORDS_FOLDER = "records"
CONFIG_FILE = "config.toml"


@frozen
class Shelf:
    """One folder of records."""

    store: Store
    folder: Path
    """It may not exist."""
    root: Path | None = None
    """The checkout's root, for the project and personal stores."""
    collection: str = ""
    """The folder that holds a nested `.afore`, relative to the root, with forward slashes."""
    project: str | None = None
    """The project's name."""


class RecordFile(NamedTuple):
    """A record's file, as far as can be told without opening it."""

    path: str
    size: int
    modified: int
    """In nanoseconds, as is `changed`."""
    changed: int

    @property
    def id(self) -> str:
        return os.path.basename(self.path)[: -len(".md")]

    @property
    def version(self) -> str:
        """Changes when the file does."""
        return f"{self.size}:{self.modified}:{self.changed}"


class RefusedStoreError(AforeError):
    """A project's store must not be used: it leads out of the repository, or is too new."""


def shelves(
    env: Environment,
    checkout: Checkout | None,
    project: Project | None,
    warnings: list[str] | None = None,
) -> list[Shelf]:
    """Every shelf in reach, in order of precedence. What is left out is named in `warnings`."""
    warnings = [] if warnings is None else warnings
    found: dict[Path, Shelf] = {}
    if checkout:
        for collection in ("", *nested_collections(env, checkout)):
            if shelf := _readable_shelf(checkout, project, collection, warnings):
                found.setdefault(shelf.folder, shelf)
    personal = personal_shelves(env, checkout, project) if project else []
    return [*found.values(), *personal, global_shelf(env)]


def global_shelf(env: Environment) -> Shelf:
    return Shelf(Store.GLOBAL, env.afore_home / RECORDS_FOLDER)


def personal_shelves(env: Environment, checkout: Checkout | None, project: Project) -> list[Shelf]:
    """One for each id that the project has had. New records go to the first."""
    root = checkout.root if checkout else None
    folders = (env.afore_home / "personal" / each / RECORDS_FOLDER for each in project.ids)
    return [Shelf(Store.PERSONAL, folder, root, "", project.name) for folder in folders]


def project_shelf(checkout: Checkout, project: Project | None, collection: str = "") -> Shelf:
    """The shelf of a project or of one of its collections. Raises if its settings are wrong."""
    settings = project_settings(checkout.root, collection)
    written = settings.table("records").text("folder") or f"{STORE_FOLDER}/{RECORDS_FOLDER}"
    return _shelf_at(checkout, project, collection, written)


def project_settings(root: Path, collection: str = "") -> Settings:
    """The `config.toml` of a project or collection, if it is one that this afore may read."""
    store = confined(root / collection / STORE_FOLDER, root)
    settings = read_settings(confined(store / CONFIG_FILE, root))
    version = settings.number("version", FORMAT)
    if version > FORMAT:
        raise RefusedStoreError(
            f"{settings.path} has version {version:g}; this afore reads up to version {FORMAT}.",
            hint="Upgrade afore.",
        )
    return settings


def _readable_shelf(
    checkout: Checkout, project: Project | None, collection: str, warnings: list[str]
) -> Shelf | None:
    try:
        try:
            return project_shelf(checkout, project, collection)
        except RefusedStoreError:
            raise
        except AforeError as error:
            warnings.append(f"{error.message} The default records folder is read.")
            return _shelf_at(checkout, project, collection, f"{STORE_FOLDER}/{RECORDS_FOLDER}")
    except RefusedStoreError as error:
        warnings.append(f"{error.message} Its records are left out. {error.hint or ''}".strip())
        return None


def _shelf_at(checkout: Checkout, project: Project | None, collection: str, folder: str) -> Shelf:
    path = checkout.root / collection / storable(folder).strip().replace("\\", "/")
    path = Path(os.path.normpath(path))
    name = project.name if project else checkout.name
    return Shelf(Store.PROJECT, confined(path, checkout.root), checkout.root, collection, name)


def confined(path: Path, root: Path) -> Path:
    if not _stays_inside(path, root):
        raise RefusedStoreError(f"{path} leads outside the work tree {root}.")
    return path


def _stays_inside(path: str | Path, root: Path) -> bool:
    real, top = os.path.realpath(path), os.path.realpath(root)
    return is_within(real, top) and ".git" not in Path(real[len(top) :].lower()).parts


def record_files(shelf: Shelf, warnings: list[str] | None = None) -> Iterator[RecordFile]:
    """The Markdown files on a shelf, at any depth, in no set order. Hidden ones are not records."""
    warnings = [] if warnings is None else warnings
    folders = [str(shelf.folder)]
    visited = {os.path.realpath(shelf.folder)}
    while folders:
        for entry in _entries(folders.pop(), warnings):
            try:
                if entry.name[0] == "." or (entry.is_symlink() and _strays(entry, shelf, warnings)):
                    continue
                if entry.is_dir():
                    if (real := os.path.realpath(entry.path)) not in visited:
                        visited.add(real)
                        folders.append(entry.path)
                elif (
                    entry.name[-3:].lower() == ".md"
                    and entry.is_file()
                    and (entry.path.isascii() or _has_storable_name(entry.path, warnings))
                ):
                    yield record_file(entry.path, entry.stat())
            except FileNotFoundError:
                continue  # Deleted since the folder was listed.
            except OSError as error:
                warnings.append(f"{entry.path} could not be read: {error.strerror}.")


def _entries(folder: str, warnings: list[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except FileNotFoundError:
        return []
    except OSError as error:
        warnings.append(f"{folder} could not be read: {error.strerror}.")
        return []


def _strays(link: os.DirEntry[str], shelf: Shelf, warnings: list[str]) -> bool:
    if shelf.store is Store.PROJECT and shelf.root and not _stays_inside(link.path, shelf.root):
        warnings.append(f"{link.path} leads outside the work tree {shelf.root}, and is left out.")
        return True
    if not os.path.exists(link.path):
        warnings.append(f"{link.path} is a link that leads to no file, and is left out.")
        return True
    return False


def _has_storable_name(path: str, warnings: list[str]) -> bool:
    if storable(path) != path:
        warnings.append(f"The name of {storable(path)} is not UTF-8, and it is left out.")
    return storable(path) == path


def record_file(path: str, status: os.stat_result) -> RecordFile:
    return RecordFile(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
