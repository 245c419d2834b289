"""What afore needs from each agent's package, and listing its files without opening any.

Every search lists them.
"""

import os
import stat
from collections.abc import Callable, Container, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from afore.base.environment import Environment
from afore.base.strings import decode_saved
from afore.base.values import frozen

if TYPE_CHECKING:
    from afore.agents.events import Bookmark
    from afore.agents.file_reads import WholeRead
    from afore.agents.readings import Event, Item

_DEEPEST = 6


class Transcript(NamedTuple):
    """One thing to read: a file, or one session in an agent's database."""

    path: str
    """The file. For a session in a database, the database's path, `#` and the session's id."""
    size: int
    """Bytes to read, or a fair guess at them."""
    modified: int
    """Nanoseconds since the epoch."""
    version: str
    """Changes whenever the content may have."""
    appended: bool = True
    """Whether it is a plain file that grows at its end, so that bookmarks are byte offsets."""

    @classmethod
    def of_file(cls, path: str, status: os.stat_result, *, appended: bool = True) -> "Transcript":
        # The change time catches a rewrite that kept the size and put the old date back.
        version = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
        # Every search makes one for each file, and the class's own constructor is Python.
        return tuple.__new__(cls, (path, status.st_size, status.st_mtime_ns, version, appended))


@frozen
class Retention:
    """One setting of an agent: after how long it deletes transcripts."""

    file: Path
    key: str
    """Dotted, from the top of the JSON file."""
    default: str
    unit: str = ""
    switch: str | None = None
    """The key that turns deletion off when it is false."""

    def describe(self) -> str:
        from afore.agents.settings.json_files import read_jsonc, value_at  # noqa: PLC0415 - only for `doctor`

        try:
            settings = read_jsonc(decode_saved(self.file.read_bytes()).text)
        except FileNotFoundError:
            settings = {}
        except (OSError, ValueError, RecursionError):
            return f"unknown: {self.file} could not be read"
        if self.switch and value_at(settings, *self.switch.split(".")) is False:
            return f"keeps its transcripts ({self.switch} is false)"
        value = value_at(settings, *self.key.split("."))
        source = f"the default of {self.key}" if value is None else f"{self.key} in {self.file}"
        age = self.default if value is None else value
        return f"deletes its transcripts after {age}{self.unit} ({source})"


class Reader(Protocol):
    """The module `reader` of an agent's package. It is imported only when there is work.

    It may also have the functions `amend` and `whole_read`, which `Agent` describes.
    """

    def read(self, transcript: Transcript, start: "Bookmark") -> Iterator["Item"]:
        """Everything from `start` on, beginning with `SessionFacts`.

        `start` is a bookmark that an earlier reading yielded, and only if the bytes before it are
        unchanged. Reading in several steps must give the same keys and content as reading at once.
        For a transcript that is not appended to, `start` holds only the last bookmark's memo.
        """
        ...

    def lineage(self, transcript: Transcript) -> tuple[str, str | None] | None:
        """The session's id and its fork parent's, from a glance, so that parents are read first."""
        ...


@frozen
class Agent:
    """Where one agent keeps its history. Every search consults this, so it imports little."""

    name: str
    title: str
    roots: Callable[[Environment], list[Path]]
    """The folders to look in, given a home and the variables that relocate them."""
    find: Callable[[Path], Iterator[Transcript]]
    """The transcripts in one of those folders, which need not exist."""
    marks: tuple[str, ...] = ()
    """Variables that the agent sets for the commands it runs."""
    session_variable: str | None = None
    """The variable that holds the live session's id in those commands."""
    resume: str | None = None
    """The command that resumes a session, with `{id}` for its id."""
    retention: Callable[[Environment], Retention] | None = None
    """The setting by which it deletes old transcripts, if it has one."""
    records_exit_codes: bool = True
    """Whether its transcripts say how nearly every command ended."""

    @property
    def reader(self) -> Reader:
        return cast("Reader", import_module(f"afore.agents.{self.name}.reader"))

    @property
    def has_hooks(self) -> bool:
        """True if its package has the modules `hooks` and `wiring`, which come as a pair."""
        from importlib.util import find_spec  # noqa: PLC0415 - a search never asks

        return find_spec(f"afore.agents.{self.name}.hooks") is not None

    def amend(self, events: "list[Event]") -> None:
        """Correct, in place, what earlier versions of the reader made of one archived session.

        Each event keeps its key. One that is split off another is appended, under a `part_key`.
        The result is what reading the transcript gives today, and doing it again changes nothing.
        """
        if amend := getattr(self.reader, "amend", None):
            amend(events)

    def whole_read(self, tool: str, arguments: str, output: str) -> "WholeRead | None":
        """The whole file in the archived output of a tool that reads files, if that is certain."""
        from afore.agents.file_reads import common_read  # noqa: PLC0415 - a search never asks

        return getattr(self.reader, "whole_read", common_read)(tool, arguments, output)

    def is_marked_in(self, variables: Mapping[str, str]) -> bool:
        return any(variables.get(mark) for mark in self.marks)


def regular_file(path: str) -> os.stat_result | None:
    """The status of the file at `path`. None if there is none, or it is a folder or a pipe."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """What is in `folder`; nothing if it is not there or cannot be listed."""
    try:
        with os.scandir(folder) as listing:
            return list(listing)
    except OSError:
        return []


def files_under(
    root: str | Path, suffixes: tuple[str, ...], *, skip: Container[str] = ()
) -> Iterator[tuple[str, os.stat_result]]:
    """The regular files below `root` that end in one of `suffixes`, outside folders in `skip`."""
    folders = [(os.fspath(root), 0)]
    while folders:
        folder, depth = folders.pop()
        for entry in entries(folder):
            try:
                if entry.name.endswith(suffixes):
                    status = entry.stat()
                    # Opening a pipe would wait for ever.
                    if stat.S_ISREG(status.st_mode):
                        yield entry.path, status
                elif depth < _DEEPEST and entry.name not in skip and _leads_down(entry):
                    folders.append((entry.path, depth + 1))
            except OSError:
                continue  # It was deleted since the listing, or it is a link to nothing.


def _leads_down(entry: os.DirEntry[str]) -> bool:
    """Whether it is a folder, and not a link back to one above it."""
    if not entry.is_dir():
        return False
    if not entry.is_symlink():
        return True
    here = Path(os.path.realpath(os.path.dirname(entry.path)))
    return not here.is_relative_to(os.path.realpath(entry.path))
