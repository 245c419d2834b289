"""A write as data: which files change, from what, to what. `base.writer` applies it."""

import difflib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from afore.base.text import decode_saved
from afore.base.values import frozen


@frozen
class FileChange:
    """One file's bytes before and after. None is no file."""

    path: Path
    before: bytes | None
    after: bytes | None
    private: bool = False
    """Whether a new file, and any folder made for it, is for its owner only."""


@frozen
class Plan:
    """Changes that happen together or not at all."""

    changes: tuple[FileChange, ...] = ()
    folders: tuple[Path, ...] = ()
    """Folders to create, beside those that the changes need."""

    def __post_init__(self) -> None:
        if len({change.path for change in self.changes}) < len(self.changes):
            raise ValueError("A plan changes each file once.")

    def __bool__(self) -> bool:
        return bool(self.changes or self.folders)

    @property
    def id(self) -> str:
        """The same for the same write to the same files, and for no other."""
        parts = [(os.fsencode(c.path), c.before, c.after) for c in self.changes]
        parts += [(os.fsencode(folder), None, None) for folder in self.folders]
        return hashlib.sha256(repr(sorted(parts, key=lambda p: p[0])).encode()).hexdigest()[:12]

    def diff(self, root: Path | None = None) -> str:
        """The plan as a unified diff. Paths below `root` are shown relative to it."""
        lines = [f"+++ {_shown(folder, root)}/" for folder in self.folders]
        lines += [line for change in self.changes for line in _diff(change, root)]
        return "\n".join(lines)


def current_bytes(path: Path) -> bytes | None:
    """What a file holds now, for a change's `before`."""
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _diff(change: FileChange, root: Path | None) -> Iterator[str]:
    name = _shown(change.path, root)
    yield f"--- {'/dev/null' if change.before is None else name}"
    yield f"+++ {'/dev/null' if change.after is None else name}"
    lines = difflib.unified_diff(_lines(change.before), _lines(change.after), lineterm="")
    yield from list(lines)[2:]


def _lines(data: bytes | None) -> list[str]:
    return decode_saved(data).text.removesuffix("\n").split("\n") if data else []


def _shown(path: Path, root: Path | None) -> str:
    return (path.relative_to(root) if root and path.is_relative_to(root) else path).as_posix()
