"""Bringing the history index level with the archive, which always commits first."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from afore.base.errors import AforeError, BusyError
from afore.base.locks import exclusive
from afore.history.archive.connection import Archive, read_archive
from afore.history.archive.events import arrivals, last_arrival, talk_in
from afore.history.index.layout import read_state
from afore.history.index.reader import open_index
from afore.history.index.writer import EarlyWriter, HistoryIndexWriter, drop_unused_shards
from afore.history.model import StoredEvent

_EVENTS_AT_ONCE = 2000
_LONG_BYTES = 16_000_000
"""Only for a longer text is running out of memory the text's own fault."""
_FIRST_PUBLISHED, _PUBLISHED_EVERY = (1, 4), 16
"""After which of the archive's commits searches see more. Each time costs two segments."""


def follow_archive(afore_home: Path, *, anew: bool = False, wait: float = -1) -> list[int]:
    """Index what the archive has. Returns the sessions with a text for which memory ran out."""
    unfit: list[int] = []
    with exclusive(afore_home, "history-index", wait=wait):
        identity, is_level, is_usable = _standing(afore_home)
        state = read_state(afore_home, identity)
        if is_level and state and not (anew or state.early):
            drop_unused_shards(afore_home, state)
            return []
        try:
            writer = HistoryIndexWriter(afore_home, identity, anew=anew or not is_usable)
            for archive, events in _arrivals(afore_home, writer.state.watermark):
                unfit += _add_events(archive, writer, events)
                _add_talk(archive, writer, [e for e in events if e.row > writer.state.said])
                writer.reached(events[-1].row)
            writer.finish()
        except ValueError as error:
            raise AforeError(
                f"The history index could not be written: {error}",
                hint=f"The archive is unaffected. {_remedy(error)}",
            ) from error
    return unfit


def _standing(afore_home: Path) -> tuple[str, bool, bool]:
    """The archive's identity; whether the index is level with it; whether it can be added to."""
    with read_archive(afore_home) as archive:
        identity, last = archive.fact("identity") or "", last_arrival(archive)
        with open_index(afore_home, identity) as index:
            # An index that is ahead follows another copy of the archive.
            if index is None or index.said > last:
                return identity, False, False
            return identity, index.watermark == last, True


def _remedy(error: ValueError) -> str:
    if "(os error " in str(error):
        return "When the index can be written, `afore sync` carries on."
    return "`afore sync --rebuild` makes a new index."


def _arrivals(
    afore_home: Path, after: int, *, only_talk: bool = False
) -> Iterator[tuple[Archive, list[StoredEvent]]]:
    while True:
        # Opened anew each time, as one long read would keep SQLite from reusing its log.
        with read_archive(afore_home) as archive:
            if not (events := arrivals(archive, after, _EVENTS_AT_ONCE, only_talk=only_talk)):
                return
            yield archive, events
        after = events[-1].row


def _add_events(
    archive: Archive, writer: HistoryIndexWriter, events: list[StoredEvent]
) -> list[int]:
    unfit = []
    for event in events:
        try:
            writer.add(event, archive.data(event) if event.searchable else b"")
        except MemoryError:
            if event.size <= _LONG_BYTES:
                raise
            unfit.append(event.session)
    return unfit


def _add_talk(
    archive: Archive, writer: EarlyWriter | HistoryIndexWriter, events: list[StoredEvent]
) -> None:
    """Index anew each turn that these events add to."""
    grown: dict[int, dict[int, list[tuple[StoredEvent, bytes]]]] = {}
    for event in events:
        grown.setdefault(event.session, {}).setdefault(event.turn, [])
    for session, turns in grown.items():
        for event in talk_in(archive, session, turns, events[-1].row):
            turns[event.turn].append((event, archive.data(event)))
        for turn, talk in turns.items():
            writer.set_talk(session, turn, talk)


@contextmanager
def indexing_early(afore_home: Path) -> Iterator[Callable[[], None]]:
    """Index prompts and replies each time that the archive has committed, and at the end.

    If that fails, nothing is lost: `follow_archive` does what is left, or says why it cannot.
    """
    writer: EarlyWriter | None = None
    commits = count(1)

    def follow(*, is_due: bool = False) -> None:
        nonlocal writer
        number, current, writer = next(commits), writer, None
        with suppress(ValueError, OSError, MemoryError):
            if current:
                _add_early(afore_home, current)
                if is_due or number in _FIRST_PUBLISHED or number % _PUBLISHED_EVERY == 0:
                    current.publish()
                writer = current

    with ExitStack() as held:
        with suppress(BusyError, ValueError, OSError):
            held.enter_context(exclusive(afore_home, "history-index", wait=0))
            identity, _, is_usable = _standing(afore_home)
            writer = EarlyWriter(afore_home, identity, anew=not is_usable)
            held.callback(writer.close)
        with read_archive(afore_home) as archive:
            lags = writer and writer.state.said < last_arrival(archive)
        if lags:  # As after an upgrade, when reading every transcript again adds next to nothing.
            follow(is_due=True)
        yield follow
        follow(is_due=True)


def _add_early(afore_home: Path, writer: EarlyWriter) -> None:
    for archive, events in _arrivals(afore_home, writer.state.said, only_talk=True):
        for event in events:
            writer.add(event, archive.data)
        _add_talk(archive, writer, events)
    with read_archive(afore_home) as archive:  # The caller's lock keeps it as it was just read.
        writer.reached(last_arrival(archive))
