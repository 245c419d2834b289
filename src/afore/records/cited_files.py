"""Reading a cited file, without ever leaving the repository."""

import os
import stat
import zlib
from pathlib import Path
from typing import NamedTuple

from afore.base.files import is_within
from afore.base.text import decode_saved
from afore.records.citations import Lines

SIZE_LIMIT = 1_000_000


class CitedFile(NamedTuple):
    """A text file, with plain newlines."""

    path: str
    """From the root of the repository, with forward slashes."""
    text: str
    checksum: str

    def code(self, lines: Lines) -> str:
        return "\n".join(self.text.split("\n", lines.last)[lines.first - 1 : lines.last])


class Unread(NamedTuple):
    """Why a path gave no text, in words that follow the path."""

    reason: str


ABSENT = Unread("does not exist")
OUTSIDE = Unread("leads outside the work tree")


def read_cited(root: Path, path: str) -> CitedFile | Unread:
    """The file at `path`, which is relative to `root` and has forward slashes."""
    if path.startswith("/") or path[1:3] == ":/" or ".." in path.split("/"):
        return OUTSIDE
    try:
        top, real = os.path.realpath(root), os.path.realpath(os.path.join(root, path))
        if not is_within(real, top) or ".git" in real[len(top) :].lower().split(os.sep):
            return OUTSIDE
        return _read(real, path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return ABSENT
    except OSError as error:
        return Unread(f"could not be read: {error.strerror}")


def _read(real: str, path: str) -> CitedFile | Unread:
    status = os.stat(real)
    if not stat.S_ISREG(status.st_mode):
        return Unread("is a folder" if stat.S_ISDIR(status.st_mode) else "is not a regular file")
    if status.st_size > SIZE_LIMIT:
        return Unread("is over 1 MB")
    with open(real, "rb") as stream:
        text = decode_saved(stream.read(SIZE_LIMIT)).text
    if "\0" in text:
        return Unread("is not text")
    return CitedFile(path, text, f"{zlib.crc32(text.encode('utf-8', 'replace')):08x}")
