"""Opening the history index for a search."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import tantivy

from afore.base.values import frozen
from afore.index.history.layout import index_folder, read_state


@frozen
class HistoryIndex:
    """The index as it stood when it was opened."""

    schema: tantivy.Schema
    searcher: tantivy.Searcher
    watermark: int


@contextmanager
def open_index(afore_home: Path, archive: str | None) -> Iterator[HistoryIndex | None]:
    """The index that follows `archive`; None if there is none that can be read."""
    with ExitStack() as cleanup:
        # The second try is for a rebuild that replaced the generation during the first.
        yield _open(afore_home, archive, cleanup) or _open(afore_home, archive, cleanup)


def _open(afore_home: Path, archive: str | None, cleanup: ExitStack) -> HistoryIndex | None:
    state = read_state(afore_home, archive)
    if state is None:
        return None
    folder = index_folder(afore_home) / str(state.generation)
    try:
        try:
            index = tantivy.Index.open(str(folder))
        except ValueError:
            index = tantivy.Index.open(_mirror(folder, cleanup))
    except (ValueError, OSError):
        return None
    return HistoryIndex(index.schema, index.searcher(), state.watermark)


def _mirror(folder: Path, cleanup: ExitStack) -> str:
    """Links to the index's files, in a folder where tantivy can create the lock that it wants."""
    import tempfile  # noqa: PLC0415 - only a read-only home needs it

    mirror = cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    for name in os.listdir(folder):
        if not name.endswith(".lock"):
            os.symlink(folder / name, os.path.join(mirror, name))
    return mirror
