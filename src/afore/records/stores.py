"""Where records lie: the folders of the three stores, and a repository's nested collections."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from afore.base.checkouts import STORE_FOLDER, Checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.files import is_within
from afore.base.paths import Folding, folding_in, real_path
from afore.base.projects import Project
from afore.base.remembering import Remembered, Watch, saved
from afore.base.settings import Settings, read_settings
from afore.base.strings import storable
from afore.base.values import frozen
from afore.records.model import SHARED, Importance, Kind, LinkType, Record, Store, is_void

# In directory entries, of which opening a folder costs as much as twenty. All of it takes 5 ms.
_WALK_BUDGET = 6000
_FOLDER_COST = 20
_FOREIGN = frozenset(
    {"node_modules", "bower_components", "vendor", "third_party", "venv", "site-packages"}
    | {"__pycache__", "dist", "target", "fixtures", "testdata"}
)
_GIT_SECONDS = 5.0
_WALKS = Remembered[tuple[list[str], bool]](16)

FORMAT = 1
_RECORDS_FOLDER = "records"
CONFIG_FILE = "config.toml"
KEPT_FOLDER = "kept"
OWNERS = (Store.PROJECT.value, SHARED, Store.PERSONAL.value, Store.GLOBAL.value)
"""In order of precedence."""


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
    shared: str | None = None
    """The name of the shared store of which this is a read-only copy."""
    address: str = ""
    """That store's URL, without credentials."""

    @property
    def owner(self) -> str:
        """What a ref or a filter calls its store."""
        return SHARED if self.shared else self.store.value

    @cached_property
    def rank(self) -> int:
        return OWNERS.index(self.owner)

    @cached_property
    def folding(self) -> Folding:
        """How its records' paths are compared."""
        return folding_in(self.root or self.folder)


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


class RecordMeta(NamedTuple):
    """What routing needs to know of a record. A thousand cost less than a hundred `Entry`s."""

    ref: str
    shelf: Shelf
    file: str
    kind: Kind
    importance: Importance
    created: int
    """As the number YYYYMMDD, or 0. A file's own time differs from clone to clone."""
    tasks: tuple[str, ...]
    paths: tuple[str, ...]
    path_rules: str | None
    """`paths` compiled, as JSON: whether each pattern includes, and its regex."""
    subject: str | None
    links: tuple[tuple[LinkType, str], ...]
    """Its exception_to and distinct_from links, each with the ref of the record it leads to."""
    withheld: str | None
    """Why no pack may have it: it is a candidate, retired or shadowed."""
    near: tuple[str, ...] = ()
    near_rules: str | None = None
    cites: tuple[str, ...] = ()
    """The files in its evidence, which count as near."""
    wording: int = 0
    """Changes when what it says does."""
    is_always_on: bool = False
    has_situation: bool = False
    """Whether its `when` names one."""
    is_users_rule: bool = False
    breadth: int = 0
    """How many of its cues most tasks hold."""


def store_label(store: Store, shared: str | None) -> str:
    return f"{SHARED} by {shared}" if shared else store.value


def has_no_effect(link_type: LinkType, source: Shelf, target: Shelf, record: Record) -> bool:
    """As `is_void`. Only its own store ends a shared `record`, and only a project lifts a rule."""
    if not target.shared or source.shared == target.shared:
        return is_void(link_type, source.store, target.store, record)
    is_lifting = link_type is LinkType.EXCEPTION_TO and record.is_binding
    return link_type is LinkType.SUPERSEDES or (is_lifting and source.store is not Store.PROJECT)


def full_name_on(shelf: Shelf, path: str) -> str:
    """For namesakes: the project, the collection and the folders, then the id."""
    *folders, name = Path(os.path.relpath(path, shelf.folder)).parts
    owner = shelf.project or shelf.shared or shelf.store
    return storable(
        "/".join(filter(None, (owner, shelf.collection, *folders, name[: -len(".md")])))
    )


def full_ref(shelf: Shelf, path: str) -> str:
    """The ref that opens a record from any folder."""
    store = "" if shelf.store is Store.PROJECT else f"{shelf.owner}:"
    return store + full_name_on(shelf, path)


def nested_collections(env: Environment, checkout: Checkout) -> list[str]:
    """The folders below the root that hold a `.afore`, relative to it, sorted.

    The cost does not grow with the repository: in one too large to walk, git tells. A collection
    that git does not track yet is then sure to be found only from inside it.
    """
    seen, is_complete = _WALKS.get(checkout.root, partial(_walk, checkout.root))
    tracked = _tracked(env, checkout) if checkout.common and not is_complete else []
    found = [name for name in (*seen, *tracked) if _is_collection(checkout.root / name)]
    found += enclosing_collections(env, checkout)
    return sorted({name for name in found if storable(name) == name})


def enclosing_collections(env: Environment, checkout: Checkout) -> list[str]:
    """The nested collections that the working folder is in, nearest first."""
    here = Path(real_path(env.cwd))
    if here == checkout.root:
        return []
    return [
        folder.relative_to(checkout.root).as_posix()
        for folder in (here, *here.parents)
        if checkout.root in folder.parents and _is_collection(folder)
    ]


def is_findable(collection: str) -> bool:
    """Whether a collection is looked for from outside it: not in hidden or vendored folders."""
    return all(map(_is_searched, collection.split("/")))


def shelves(
    env: Environment,
    checkout: Checkout | None,
    project: Project | None,
    warnings: list[str] | None = None,
) -> list[Shelf]:
    """The shelves that can be written, in order of precedence. `warnings` name what is left out."""
    warnings = [] if warnings is None else warnings
    found: dict[Path, Shelf] = {}
    if checkout:
        for collection in ("", *nested_collections(env, checkout)):
            if shelf := _readable_shelf(checkout, project, collection, warnings):
                found.setdefault(shelf.folder, shelf)
    personal = personal_shelves(env, checkout, project) if project else []
    return [*found.values(), *personal, global_shelf(env)]


def global_shelf(env: Environment) -> Shelf:
    return Shelf(Store.GLOBAL, env.afore_home / _RECORDS_FOLDER)


def personal_shelves(env: Environment, checkout: Checkout | None, project: Project) -> list[Shelf]:
    """One for each id that the project has had. New records go to the first."""
    root = checkout.root if checkout else None
    folders = (env.afore_home / "personal" / each / _RECORDS_FOLDER for each in project.ids)
    return [Shelf(Store.PERSONAL, folder, root, "", project.name) for folder in folders]


def has_personal_store(env: Environment, project: Project) -> bool:
    home = os.fspath(env.afore_home)
    return any(os.path.isdir(f"{home}/personal/{each}") for each in project.ids)


def personal_files(env: Environment, project: Project) -> list[RecordFile]:
    return [file for shelf in personal_shelves(env, None, project) for file in record_files(shelf)]


def project_shelf(checkout: Checkout, project: Project | None, collection: str = "") -> Shelf:
    """The shelf of a project or of one of its collections. Raises if its settings are wrong."""
    written = records_folder(project_settings(checkout.root, collection))
    return _shelf_at(checkout, project, collection, written)


def records_folder(settings: Settings) -> str:
    return settings.table("records").text("folder") or f"{STORE_FOLDER}/{_RECORDS_FOLDER}"


def project_settings(root: Path, collection: str = "") -> Settings:
    """The `config.toml` of a project or collection, if it is one that this afore may read."""
    store = confined(root.joinpath(collection, STORE_FOLDER), root)
    return require_known_version(read_settings(confined(store / CONFIG_FILE, root)))


def require_known_version(settings: Settings) -> Settings:
    version = settings.number("version", FORMAT)
    if version > FORMAT:
        raise RefusedStoreError(
            f"{settings.path} has version {version:g}; this afore reads up to version {FORMAT}.",
            hint="Upgrade afore.",
        )
    return settings


def confined(path: Path, root: Path) -> Path:
    if not _stays_inside(path, root):
        raise RefusedStoreError(f"{path} leads outside the work tree {root}.")
    return path


def record_files(shelf: Shelf, warnings: list[str] | None = None) -> Iterator[RecordFile]:
    """The Markdown files on a shelf, at any depth, in no set order. Hidden ones are not records."""
    warnings = [] if warnings is None else warnings
    top = real_path(shelf.folder)
    folders, visited = [(str(shelf.folder), top)], {top}
    while folders:
        folder, real_folder = folders.pop()
        for entry in _entries(folder, warnings):
            name, path = entry.name, entry.path
            try:
                is_link = entry.is_symlink()
                if name[0] == "." or (is_link and _strays(entry, shelf, warnings)):
                    continue
                if entry.is_dir():
                    real = real_path(path) if is_link else os.path.join(real_folder, name)
                    if real not in visited:
                        visited.add(real)
                        folders.append((path, real))
                elif (
                    name[-3:].lower() == ".md"
                    and entry.is_file()
                    and (path.isascii() or _has_storable_name(path, warnings))
                ):
                    yield record_file(path, entry.stat())
            except FileNotFoundError:
                continue  # Deleted since the folder was listed.
            except OSError as error:
                warnings.append(f"{entry.path} could not be read: {error.strerror}.")


def record_file(path: str, status: os.stat_result) -> RecordFile:
    # Every hook makes one for each record, and the class's own constructor is Python.
    return tuple.__new__(RecordFile, (path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _is_collection(folder: Path) -> bool:
    # Somebody's afore home has the same name. Only a home holds locks.
    store = folder / STORE_FOLDER
    return os.path.isdir(store) and not os.path.isdir(store / "locks")


def _is_searched(name: str) -> bool:
    return not name.startswith(".") and name not in _FOREIGN


def _walk(root: Path, watch: Watch) -> tuple[list[str], bool]:
    """Folders with a `.afore` near the top, and whether the budget lasted to the bottom."""
    found, queue, budget = [], deque([""]), _WALK_BUDGET
    while queue and budget > 0:
        prefix = queue.popleft()
        watch(folder := f"{root}/{prefix}")
        names, folders = _listing(folder, budget)
        budget -= _FOLDER_COST + len(names)
        if prefix and not names.isdisjoint((".git", "pyvenv.cfg", "CACHEDIR.TAG")):
            continue
        if prefix and STORE_FOLDER in names:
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
    from afore.base.git import ask_git  # noqa: PLC0415 - only a large repository needs it

    def ask(watch: Watch) -> list[str] | None:
        watch(checkout.own_folder / "index")
        pattern = f"*/{STORE_FOLDER}/*"
        listing = ask_git(env, checkout.root, "ls-files", "-z", "--", pattern, timeout=_GIT_SECONDS)
        if listing is None:
            return None
        holders = {path.partition(f"/{STORE_FOLDER}/")[0] for path in listing.split("\0") if path}
        return sorted(filter(is_findable, holders))

    return saved(env.afore_home, "collections", str(checkout.root), ask) or []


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
            return _shelf_at(checkout, project, collection, f"{STORE_FOLDER}/{_RECORDS_FOLDER}")
    except RefusedStoreError as error:
        warnings.append(f"{error.message} Its records are left out. {error.hint or ''}".strip())
        return None


def _shelf_at(checkout: Checkout, project: Project | None, collection: str, folder: str) -> Shelf:
    path = checkout.root / collection / storable(folder).strip().replace("\\", "/")
    path = Path(os.path.normpath(path))
    name = project.name if project else checkout.name
    return Shelf(Store.PROJECT, confined(path, checkout.root), checkout.root, collection, name)


def _stays_inside(path: str | Path, root: Path) -> bool:
    real, top = real_path(path), real_path(root)
    return is_within(real, top) and ".git" not in real[len(top) :].lower().split(os.sep)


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
