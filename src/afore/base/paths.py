"""One file under its many spellings: another case, Unicode form, shell or system."""

import os
import stat
import unicodedata
import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from afore.base.remembering import Remembered, Watch

_DRIVE_MOUNTS = ("/mnt/", "/cygdrive/", "/")
_WSL_HOSTS = ("wsl$", "wsl.localhost")
_DEEPEST = 60


class Folding(NamedTuple):
    """The differences between two names that a file system passes over."""

    case: bool = False
    form: bool = False

    def composed(self, text: str) -> str:
        if not self.form or text.isascii():
            return text
        return unicodedata.normalize("NFC", text)

    def key(self, text: str) -> str:
        """Equal for two names of one file."""
        return self.composed(text.lower() if self.case else text)


_ANY = Folding(case=True, form=True)
_FOLDINGS = Remembered[Folding](256)
_SPELLINGS = Remembered[str](1024)


def real_path(path: str | os.PathLike[str]) -> str:
    """As `os.path.realpath`, in a third of the time for a whole path without links."""
    written = os.fspath(path)
    parts, there = written.split("/"), ""
    if os.name == "nt" or parts.pop(0) or not parts or not {"", ".", ".."}.isdisjoint(parts):
        return os.path.realpath(written)
    for part in parts:
        there = f"{there}/{part}"
        try:
            if stat.S_ISLNK(os.lstat(there).st_mode):
                return os.path.realpath(written)
        except OSError:
            break
    return written


def folding_in(folder: str | os.PathLike[str]) -> Folding:
    return _FOLDINGS.get(os.fspath(folder), partial(_folding_in, os.fspath(folder)))


def _folding_in(folder: str, watch: Watch) -> Folding:
    """Case is tried on a name that is there. Form cannot be, short of writing a file."""
    watch(folder)
    names, above = _listed(folder), os.path.dirname(folder)
    name = next((n for n in names if n.isascii() and n.swapcase() not in names), None)
    if name is None:
        return _folding_in(above, watch) if len(above) < len(folder) else Folding()
    case = os.path.lexists(os.path.join(folder, name.swapcase()))
    # Windows tells the forms apart, and macOS does not, even where it minds case.
    return Folding(case, os.name != "nt" and (case or os.uname().sysname == "Darwin"))


def as_stored(path: str) -> str:
    """An absolute path, with each part that exists spelt as its folder lists it."""
    there, rest = path, list[str]()
    while not os.path.lexists(there):
        there, name = os.path.split(there)
        if not name or len(rest) == _DEEPEST:
            return path
        rest.insert(0, name)
    # One look settles it for most paths on Linux.
    if there.isascii() and not os.path.lexists(_in_other_case(there)):
        return path
    return os.path.join(_stored(there), *rest)


def _in_other_case(path: str) -> str:
    """With its last letter changed, which lies on the innermost file system that it can."""
    at = next((at for at in reversed(range(len(path))) if path[at].isalpha()), 0)
    return path[:at] + path[at:].swapcase()


def _stored(path: str) -> str:
    above, name = os.path.split(path)
    if not name:
        return path.upper() if path[1:2] == ":" else path
    above = _stored(above)
    return os.path.join(above, _SPELLINGS.get((above, name), partial(_spelling, above, name)))


def _spelling(folder: str, name: str, watch: Watch) -> str:
    watch(folder)
    if name in (names := _listed(folder)):
        return name
    return next((each for each in names if _ANY.key(each) == _ANY.key(name)), name)


def _listed(folder: str | os.PathLike[str]) -> set[str]:
    try:
        return set(os.listdir(folder))
    except (OSError, ValueError):
        return set()


def native(written: str, variables: Mapping[str, str]) -> str:
    """A path of Git Bash's, WSL's or Windows' as this system has it, if it is within reach."""
    if written.startswith(("\\\\?\\", "//?/")):
        written = f"\\{written[7:]}" if written[4:7].upper() == "UNC" else written[4:]
    return _for_windows(written) if os.name == "nt" else _for_wsl(written, variables)


def _for_windows(written: str) -> str:
    plain = written.replace("\\", "/")
    for mount in (mount for mount in _DRIVE_MOUNTS if plain.startswith(mount)):
        drive, _, rest = plain[len(mount) :].partition("/")
        if len(drive) == 1 and drive.isalpha() and os.path.isdir(f"{drive}:/"):
            return f"{drive.upper()}:/{rest}"
    return written


def _for_wsl(written: str, variables: Mapping[str, str]) -> str:
    plain = written.replace("\\", "/")
    if plain[1:3] == ":/" and os.path.isdir(mount := f"/mnt/{plain[0].lower()}"):
        return mount + plain[2:]
    if plain.startswith("//"):
        host, system, rest, *_ = (*plain[2:].split("/", 2), "", "")
        own = variables.get("WSL_DISTRO_NAME", "").lower()
        if host.lower() in _WSL_HOSTS and own and system.lower() == own:
            return f"/{rest}"
    return written


def compiling_globs() -> AbstractContextManager[object]:
    """Around `re`'s work on a glob, in which `[[` and `--` in brackets are plain characters."""
    return warnings.catch_warnings(action="ignore", category=FutureWarning)
