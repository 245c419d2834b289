"""The few things that an exchange does with a place, and a folder as one."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from afore.base.files import make_private_folder, replace_file

TOP = "afore-exchange"
"""The folder in a place that holds all of afore's files."""


class Place(Protocol):
    """Names are relative to `TOP`, with forward slashes. Every failure is an `OSError`."""

    def exists(self) -> bool:
        """Whether the folder or bucket that the user named is there."""

    def create(self) -> None:
        """Make the folder that the user named, but none above it."""

    def names(self, folder: str) -> list[str]:
        """What a folder holds, which is nothing if it is missing."""

    def read(self, name: str, limit: int) -> bytes | None:
        """At most `limit` bytes of a file. None if it is missing."""

    def write(self, name: str, data: bytes) -> None:
        """The file appears whole. A writer that is killed may leave a draft beside it."""

    def remove(self, name: str) -> None:
        """It may be missing."""

    def close(self) -> None: ...


class Folder:
    """A place on this machine's own disks, which another program may be copying."""

    def __init__(self, path: str) -> None:
        self._root = Path(path)

    def exists(self) -> bool:
        return self._root.is_dir()

    def create(self) -> None:
        self._root.mkdir(mode=0o700, exist_ok=True)  # Another machine may be making it too.

    def names(self, folder: str) -> list[str]:
        try:
            return os.listdir(self._path(folder))
        except FileNotFoundError:
            return []

    def read(self, name: str, limit: int) -> bytes | None:
        path = self._path(name)
        try:
            status = path.lstat()
            if not stat.S_ISREG(status.st_mode):
                return b""
            with path.open("rb") as file:
                return file.read(min(limit, status.st_size))
        except FileNotFoundError:
            return None

    def write(self, name: str, data: bytes) -> None:
        path = self._path(name)
        if not self.exists():  # A disk that was taken away must not come back as a plain folder.
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        make_private_folder(path.parent)
        replace_file(path, data)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._path(name).unlink()

    def close(self) -> None:
        pass

    def _path(self, name: str) -> Path:
        top = self._root / TOP
        for folder in (top, top / name.partition("/")[0]):
            if folder.is_symlink():
                raise OSError(f"{folder} is a link, which afore does not follow")
        return top / name
