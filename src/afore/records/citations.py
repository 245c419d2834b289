"""A `file:` citation, and reading the cited file without ever leaving the repository."""

import os
import re
import stat
import zlib
from pathlib import Path
from typing import NamedTuple

from afore.base.files import is_within
from afore.base.paths import real_path
from afore.base.strings import decode_saved

_SCHEME = "file:"

# Left to `re` to compile on first use: most searches meet no citation.
_STAMP = r"(\d{1,9})-(\d{1,9})\.(\d{1,9})(?:x(\d{1,9}))?\.([0-9a-f]{10})\.([0-9a-f]{8})"
_LINES = r"(?::|#(?=L\d))L?(\d{1,9})(?:[-\u2013]L?(\d{1,9}))?$"

SIZE_LIMIT = 1_000_000


class Unread(NamedTuple):
    """Why a path gave no text, in words that follow the path."""

    reason: str


ABSENT = Unread("does not exist")
OUTSIDE = Unread("leads outside the work tree")


class Lines(NamedTuple):
    """A range of lines, counted from 1, with both ends in it."""

    first: int
    last: int

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"


class Stamp(NamedTuple):
    """The cited code as it was when somebody last vouched for the record."""

    lines: Lines
    size: int
    """In tokens of code."""
    copies: int
    """How often the file had these very lines, so that a twin cannot stand in for them."""
    fingerprint: str
    checksum: str
    """Of the whole file. While that is the same, nothing has to be worked out."""

    def __str__(self) -> str:
        size = f"{self.size}x{self.copies}" if self.copies > 1 else self.size
        return f"{self.lines.first}-{self.lines.last}.{size}.{self.fingerprint}.{self.checksum}"


class Citation(NamedTuple):
    """A file, or a symbol or some lines in it."""

    path: str
    symbol: str | None = None
    lines: Lines | None = None
    stamp: Stamp | None = None

    def __str__(self) -> str:
        part = f"#{self.symbol}" if self.symbol else f":{self.lines}" if self.lines else ""
        return f"{_SCHEME}{self.path}{part}" + (f" @{self.stamp}" if self.stamp else "")


class CitedFile(NamedTuple):
    """A text file, with plain newlines."""

    path: str
    """From the root of the repository, with forward slashes."""
    text: str
    checksum: str

    def code(self, lines: Lines) -> str:
        return "\n".join(self.text.split("\n", lines.last)[lines.first - 1 : lines.last])


def without_stamp(evidence: str) -> str:
    """A piece of evidence as a person would write it."""
    cited, mark, _ = evidence.rpartition(" @")
    return cited.rstrip() if mark and _is_citation(evidence) else evidence


def parse_citation(evidence: str) -> Citation | None:
    """None for other evidence. A damaged stamp counts as no stamp."""
    if not _is_citation(evidence):
        return None
    cited = without_stamp(evidence)
    stamp = _stamp(evidence[len(cited) :].strip().removeprefix("@"))
    target = cited[len(_SCHEME) :].strip()
    if match := re.search(_LINES, target):
        lines = Lines(int(match[1]), int(match[2] or match[1]))
        return Citation(_path(target[: match.start()]), None, lines, stamp)
    # A `#` that ends a folder's name, as in `C#/`, starts no symbol.
    path, *symbol = re.split(r"#(?![/\\])", target, maxsplit=1)
    return Citation(_path(path), "".join(symbol).strip().removesuffix("()") or None, None, stamp)


def read_cited(root: Path, path: str) -> CitedFile | Unread:
    """The file at `path`, which is relative to `root` and has forward slashes."""
    if path.startswith("/") or path[1:3] == ":/" or ".." in path.split("/"):
        return OUTSIDE
    try:
        top, real = real_path(root), real_path(os.path.join(root, path))
        if not is_within(real, top) or ".git" in real[len(top) :].lower().split(os.sep):
            return OUTSIDE
        return _read(real, path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return ABSENT
    except OSError as error:
        return Unread(f"could not be read: {error.strerror}")


def _is_citation(evidence: str) -> bool:
    """Whether a piece of evidence cites a file of the project. A `file://` URL does not."""
    return evidence[:5].lower() == _SCHEME and evidence[5:7] != "//"


def _path(written: str) -> str:
    return written.strip().replace("\\", "/").removeprefix("./")


def _stamp(written: str) -> Stamp | None:
    match = re.fullmatch(_STAMP, written.lower()) if written else None
    if match is None:
        return None
    lines = Lines(int(match[1]), int(match[2]))
    return Stamp(lines, int(match[3]), int(match[4] or 1), match[5], match[6])


def _read(real: str, path: str) -> CitedFile | Unread:
    status = os.stat(real)
    if not stat.S_ISREG(status.st_mode):
        return Unread("is a folder" if stat.S_ISDIR(status.st_mode) else "is not a regular file")
    if status.st_size > SIZE_LIMIT:
        return Unread("is over 1 MB")
    with open(real, "rb") as stream:
        return cited_file(path, stream.read(SIZE_LIMIT))


def cited_file(path: str, data: bytes) -> CitedFile | Unread:
    text = decode_saved(data).text
    if "\0" in text:
        return Unread("is not text")
    return CitedFile(path, text, f"{zlib.crc32(text.encode('utf-8', 'replace')):08x}")
