"""Keeping history's vectors level with the archive: which events wait, and embedding them."""

import sqlite3
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from afore.agents.events import EventKind
from afore.base.database import transaction
from afore.history.archive.connection import Archive, read_archive
from afore.history.archive.events import event_at, last_arrival, select_events
from afore.history.archive.outlines import stated_error
from afore.history.model import StoredEvent
from afore.history.vectors import Slot, count_waiting, enqueue, fill, remove, slots, waiting
from afore.semantic.cache import digest, fact, needs_scrubbing, scrubbing, set_fact
from afore.text.recalled import without_recalled
from afore.text.words import CHUNK_LENGTH, chunks

if TYPE_CHECKING:
    from afore.semantic.model import Model


_TALK = """WHERE id > ? AND searchable AND (kind = 'prompt' OR kind = 'reply' AND 'reply' IS NOT (
    SELECT later.kind FROM events AS later
    WHERE later.session = events.session AND later.number > events.number
        AND later.kind IN ('prompt', 'reply') ORDER BY later.number LIMIT 1))"""
_EPISODES = """WHERE +id > ? AND searchable
    AND (session, number) IN (SELECT session, number FROM episodes)"""

_MOST_CHUNKS = 4


def event_texts(archive: Archive, event: StoredEvent | None) -> list[str]:
    """What is embedded of an event. A failure is its command and the line that states its error."""
    if event is None or not event.searchable:
        return []
    text = without_recalled(archive.text(event)).strip()
    if event.kind is not EventKind.OUTPUT:
        return [chunk for chunk in islice(chunks(text), _MOST_CHUNKS) if chunk.strip()]
    call = event_at(archive, event.session, event.call) if event.call else None
    error = stated_error(archive, event)
    command = archive.text(call)[: CHUNK_LENGTH // 3] if call else ""
    return [f"{command}\n{error[0][:CHUNK_LENGTH] if error else text[-CHUNK_LENGTH:]}"]


def _slot_texts(archive: Archive, slot: Slot) -> list[str]:
    return event_texts(archive, event_at(archive, slot.session, slot.number))


def follows(database: sqlite3.Connection, archive: Archive) -> bool:
    """Whether the cache's rows are known to be about this archive's events."""
    return fact(database, "archive") == archive.fact("identity")


def _unqueued(database: sqlite3.Connection, archive: Archive) -> Iterator[StoredEvent]:
    after = _watermark(database) if follows(database, archive) else 0
    if after >= last_arrival(archive):
        return iter(())
    return chain(_prompts_and_answers(archive, after), _first_failures(archive, after))


def count_unembedded(database: sqlite3.Connection, archive: Archive) -> int:
    return count_waiting(database) + sum(1 for _ in _unqueued(database, archive))


def queue_arrivals(
    afore_home: Path, database: sqlite3.Connection, *, thorough: bool = False
) -> None:
    # The archive is opened under the cache's lock, so that nothing just forgotten is queued.
    with transaction(database), read_archive(afore_home) as archive:
        # A cache that is ahead follows another copy of the archive.
        if not follows(database, archive) or _watermark(database) > last_arrival(archive):
            _drop_outdated(database, archive)
        enqueue(database, _unqueued(database, archive))
        if thorough:
            # Episodes are outlined after their events arrive, and can lie behind the watermark.
            enqueue(database, _first_failures(archive, 0))
        set_fact(database, "watermark", last_arrival(archive))


def has_arrivals(database: sqlite3.Connection, archive: Archive) -> bool:
    return not follows(database, archive) or _watermark(database) != last_arrival(archive)


def scrub_event_vectors(afore_home: Path, archive: Archive) -> None:
    """Leave no vector of a text that the archive no longer holds. The others stay."""
    if needs_scrubbing(afore_home):
        with scrubbing(afore_home) as database:
            _drop_outdated(database, archive)


def _drop_outdated(database: sqlite3.Connection, archive: Archive) -> None:
    """Waiting events are queued anew, as another process may be embedding their old texts."""
    remove(
        database,
        (s for s in slots(database) if not s.digest or s.digest != digest(_slot_texts(archive, s))),
    )
    set_fact(database, "archive", archive.fact("identity"))
    set_fact(database, "watermark", 0)


def _watermark(database: sqlite3.Connection) -> int:
    row = fact(database, "watermark")
    return row if isinstance(row, int) else 0


# The events that say what a session was about: its prompts, final answers and episodes.


def _prompts_and_answers(archive: Archive, after: int) -> Iterator[StoredEvent]:
    """Prompts, and the last reply to each, that arrived after the event in row `after`."""
    return select_events(archive, _TALK, after)


def _first_failures(archive: Archive, after: int) -> Iterator[StoredEvent]:
    """The failure that opens each episode, on the same terms."""
    return select_events(archive, _EPISODES, after)


# Embedding the events of history that wait for it.


def embed_events(afore_home: Path, database: sqlite3.Connection, model: "Model", most: int) -> int:
    """Embed and commit the newest waiting events, in about `most` vectors. Returns how many."""
    slots = waiting(database, most)
    if not slots:
        return 0
    with read_archive(afore_home) as archive:
        texts = [_slot_texts(archive, slot) for slot in slots]
    taken = []
    for its in texts:
        if most > 0:
            taken.append(its)
            most -= len(its)
    vectors = model.packed_each(taken)
    with transaction(database):
        for slot, its, packed in zip(slots, taken, vectors, strict=False):
            fill(database, slot, digest(its), packed)
    return len(taken)
