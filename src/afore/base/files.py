"""Writing one file safely, and keeping private files private."""

import os
from pathlib import Path


def make_private_folder(folder: Path) -> Path:
    """Create `folder` and its missing parents, each for its owner only."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def replace_file(path: Path, data: bytes, *, mode: int = 0o600) -> None:
    """Give `path` the content `data` in one step: a reader sees the old bytes or the new."""
    draft = path.with_name(f".{os.urandom(6).hex()}.afore-tmp")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with open(os.open(draft, flags, mode), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def is_writable(folder: Path) -> bool:
    """Whether a file can be created in `folder`, which is made if it is missing.

    It is tried rather than asked: a sandbox can refuse a write that the permission bits allow.
    """
    probe = folder / f".{os.urandom(6).hex()}.afore-tmp"
    try:
        make_private_folder(folder)
        probe.touch(0o600)
        probe.unlink()
    except OSError:
        return False
    return True


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it, by name. Either separator counts."""
    folder = folder.rstrip("/\\")
    return path.startswith(folder) and path[len(folder) : len(folder) + 1] in ("", "/", "\\")
