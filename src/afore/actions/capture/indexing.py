"""Bringing the history index level with the archive, which always commits first.

Run as a program, it does so beside a long sync, so that reading and indexing get a core each.
"""

import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from afore.archive.connection import read_archive
from afore.archive.events import arrivals, last_arrival
from afore.base.errors import AforeError
from afore.base.locks import exclusive
from afore.index.history.reader import open_index
from afore.index.history.writer import HistoryIndexWriter

_EVENTS_AT_ONCE = 2000


def follow_archive(
    afore_home: Path, *, anew: bool = False, wait: float = -1, commits: Iterable[object] = ()
) -> None:
    """Index what the archive has, and again after each of `commits`."""
    with exclusive(afore_home, "history-index", wait=wait):
        with read_archive(afore_home) as archive:
            identity, last = archive.fact("identity") or "", last_arrival(archive)
            with open_index(afore_home, identity) as index:
                if index and index.watermark == last and not anew and commits == ():
                    return
                # An index that is ahead follows another copy of the archive.
                anew = anew or index is None or index.watermark > last
        try:
            writer = HistoryIndexWriter(afore_home, identity, anew=anew)
            for _ in commits:
                _add_arrivals(afore_home, writer)
            _add_arrivals(afore_home, writer)
            writer.finish()
        except ValueError as error:
            raise AforeError(
                f"The history index could not be written: {error}",
                hint="The archive is unaffected. `afore sync --rebuild` makes a new index.",
            ) from error


def _add_arrivals(afore_home: Path, writer: HistoryIndexWriter) -> None:
    while True:
        # Opened anew each time, as one long read would keep SQLite from reusing its log.
        with read_archive(afore_home) as archive:
            events = arrivals(archive, writer.state.watermark, _EVENTS_AT_ONCE)
            for event in events:
                writer.add(event, archive.text(event) if event.searchable else "")
        if not events:
            return
        writer.reached(events[-1].row)


@contextmanager
def indexing_alongside(afore_home: Path) -> Iterator[Callable[[], None]]:
    """Start a process that indexes each commit that it is told of. It ends with this block.

    If it fails, nothing is lost: the caller's own `follow_archive` does what is left.
    """
    # -P keeps the working folder, which may be anybody's repository, off the import path.
    command = [sys.executable, "-P", "-m", __name__, str(afore_home)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, bufsize=0
    ) as indexer:

        def announce_commit() -> None:
            if indexer.stdin:
                with suppress(OSError):
                    indexer.stdin.write(b"\n")

        try:
            yield announce_commit
        except BaseException:
            indexer.kill()
            raise


if __name__ == "__main__":
    follow_archive(Path(sys.argv[1]), commits=sys.stdin.buffer)
