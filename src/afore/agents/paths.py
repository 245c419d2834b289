"""Paths in a transcript, which may have been written on another system."""

import ntpath
import os
import posixpath
import re
from urllib.parse import unquote

_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\")


def absolute(path: str, cwd: str | None) -> str:
    """`path`, or a `file://` URL, as seen from `cwd`."""
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
        return path[1:] if _WINDOWS.match(path, 1) else path
    if not cwd or path.startswith(("/", "~")) or _WINDOWS.match(path):
        return path
    system = ntpath if _WINDOWS.match(cwd) else posixpath
    return str(system.normpath(system.join(cwd, path)))


def side_file(folder: str, subfolder: str, written: str) -> str | None:
    """The output that an agent spilled to the path `written`, if it is in the session's `folder`.

    Only the name is taken from the transcript: homes move, and a tool's output can name any file.
    """
    from afore.agents.lines import LONGEST_LINE  # noqa: PLC0415 - hooks must not load its parsers

    try:
        expected = os.path.join(os.path.realpath(folder), subfolder, ntpath.basename(written))
        if os.path.realpath(expected) != expected or not os.path.isfile(expected):
            return None
        with open(expected, "rb") as file:
            size = min(os.fstat(file.fileno()).st_size, LONGEST_LINE)
            return file.read(size).decode("utf-8", "replace")
    except (OSError, ValueError):
        return None
