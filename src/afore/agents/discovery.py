"""Lists an agent's files without opening any. Every search does this."""

import os
import stat
from collections.abc import Container, Iterator
from pathlib import Path

from afore.agents.contract import entries

_DEEPEST = 6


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
