"""Writing one file safely, and keeping private files private."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedWriter
from pathlib import Path

DRAFT_SUFFIX = ".afore-tmp"

_HELD_OPEN = (5, 32)  # Windows: access denied, and sharing violation.
_PAUSES = (0.002, 0.01, 0.05, 0.1, 0.3, 0.5)


def make_private_folder(folder: Path) -> Path:
    """Create `folder` and its missing parents, each for its owner only."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def replace_file(path: Path, data: bytes, *, mode: int = 0o600) -> None:
    """Give `path` the content `data` in one step: a reader sees the old bytes or the new."""
    with replacing(path, mode=mode) as file:
        file.write(data)


@contextmanager
def replacing(path: Path, *, mode: int = 0o600) -> Iterator[BufferedWriter]:
    """As `replace_file`, for content that comes in pieces."""
    draft = draft_in(path.parent)
    try:
        with new_file(draft, mode) as file:
            yield file
        move_over(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_file(path: Path, mode: int) -> Iterator[BufferedWriter]:
    """Create `path`, which must not exist. What the block writes is on the disk when it ends."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    with open(os.open(path, flags, mode), "wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def move_over(source: Path, target: Path) -> None:
    """Rename `source` to `target`. Windows refuses while a reader or a scanner has either open."""
    for pause in _PAUSES:
        try:
            os.replace(source, target)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _HELD_OPEN:
                raise
            time.sleep(pause)
        else:
            return
    os.replace(source, target)


def draft_in(folder: Path) -> Path:
    """A name for a file that is about to be renamed or removed."""
    return folder / f".{os.urandom(6).hex()}{DRAFT_SUFFIX}"


def is_writable(folder: Path) -> bool:
    """Whether a file can be created in `folder`, which is made if it is missing.

    It is tried rather than asked: a sandbox can refuse a write that the permission bits allow.
    """
    probe = draft_in(folder)
    try:
        make_private_folder(folder)
        probe.touch(0o600)
        probe.unlink()
    except OSError:
        return False
    return True


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it, by name. Either separator counts."""
    if folder[1:2] == ":" or folder.startswith("\\\\"):
        # Programs on Windows write one folder as `C:\Shop`, `c:\Shop` and `C:/shop`.
        path, folder = (each.replace("/", "\\").lower() for each in (path, folder))
    folder = folder.rstrip("/\\")
    return path.startswith(folder) and path[len(folder) : len(folder) + 1] in ("", "/", "\\")
