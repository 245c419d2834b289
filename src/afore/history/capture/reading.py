"""History's part of a sync: correct what is stored, read the backlog, place and index it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from math import inf
from pathlib import Path
from threading import Thread

from afore.agents.events import OUT_OF_MEMORY, Bookmark, Problem
from afore.agents.readings import Item
from afore.agents.registry import AGENTS
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.failures import record_failure
from afore.base.helper import Helper, second_process
from afore.base.locks import exclusive
from afore.base.memory import release_freed, spare_address_space
from afore.history.archive.amending import amend_session
from afore.history.archive.batch import Batch
from afore.history.archive.connection import Archive, read_archive, write_archive
from afore.history.archive.events import last_arrival
from afore.history.archive.ledger import (
    TranscriptPass,
    forget_progress,
    last_upgraded,
    mark_upgraded,
    read_again_after,
    read_again_if_changed,
    sessions_to_upgrade,
)
from afore.history.archive.outlining import (
    Outline,
    outline_sessions,
    outlines_of,
    sessions_to_outline,
)
from afore.history.archive.salvage import close_gaps, has_gaps, outdate_derived, salvage
from afore.history.archive.session_writer import COMMIT_WEIGHT, Intake
from afore.history.archive.sessions import transcripts_of
from afore.history.capture.backlog import Unread, find_backlog
from afore.history.capture.exclusions import Exclusions, screened
from afore.history.capture.indexing import follow_archive, indexing_early
from afore.history.capture.namesakes import SessionNames
from afore.history.capture.ordering import newest_first, oldest_first
from afore.history.capture.placement import folders_in_order, place_sessions
from afore.history.capture.reading_ahead import ReadAhead
from afore.history.capture.scrubbing import finish_scrubbing
from afore.history.index.layout import read_state
from afore.history.model import Skipped
from afore.history.settings import written_exclusions

Progress = Callable[[int, int], None]
"""Told how many bytes have been read, and of how many."""

_SESSIONS_AT_ONCE = 200

_LONG_FROM_BYTES = 25_000_000
_LONG_FROM_EVENTS = 15_000
_NAMED_PROBLEMS = 10
_NOT_INDEXED = "it is stored, but memory ran out in indexing it; `afore sync --rebuild` tries again"


@dataclass
class SyncCounts:
    """What a reading added."""

    transcripts: int
    bytes: int
    events: int = 0
    sessions: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)
    unscrubbed: list[str] = field(default_factory=list)
    """What an earlier erasure still owes, in sentences."""


def capture(
    env: Environment,
    *,
    rebuild: bool = False,
    retry_placing: bool = False,
    wait: float = -1,
    progress: Progress | None = None,
    choose: Callable[[list[Unread]], list[Unread]] = list,
) -> SyncCounts:
    home = env.afore_home
    spare_address_space()
    with exclusive(home, "archive", wait=wait), write_archive(home) as archive:
        unscrubbed = finish_scrubbing(env, archive)
        upgrade_archive(archive)
        read_again_if_changed(archive, "\n".join(written_exclusions(env)))
        if rebuild:
            forget_progress(archive)
        elif retry_placing:
            read_again_after(archive, OUT_OF_MEMORY)
        unread = find_backlog(env, archive)
        backlog = choose(unread)
        is_long = _is_long(home, archive, backlog, rebuild=rebuild)
        with second_process() if is_long else nullcontext(Helper()) as helper:
            # During a rebuild, searches go on with the index that was there.
            is_early = is_long and not rebuild
            backlog = newest_first(backlog) if is_early else oldest_first(backlog)
            ahead = ReadAhead(helper, backlog)
            with (
                indexing_early(home) if is_early else nullcontext(lambda: None) as follow,
                folders_in_order(env, archive) if is_early else nullcontext(),
            ):

                def after_commit() -> None:
                    # Placed as they come, sessions can be searched by project meanwhile.
                    place_sessions(env, archive)
                    follow()

                counts = _read_backlog(env, archive, backlog, ahead, after_commit, progress)
                if has_gaps(archive) and len(backlog) == len(unread):
                    close_gaps(archive)
                if is_early:
                    place_sessions(env, archive)
            made, unfit = None, list[int]()
            if is_long:
                made = _outlined_ahead(helper, home, archive, anew=rebuild)
                unfit += follow_archive(home, anew=rebuild, wait=wait)
                release_freed()  # Outlining a huge text would come on top of what indexing took.
            unfit += outline_sessions(archive, anew=rebuild, made=made)
        place_sessions(env, archive, retry=retry_placing)
        unfit += [] if is_long else follow_archive(home, anew=rebuild, wait=wait)
        paths = dict.fromkeys(path for row in unfit for path in transcripts_of(archive, row))
        counts.skipped += [Skipped(path, 0, _NOT_INDEXED) for path in paths]
    counts.unscrubbed = unscrubbed
    return counts


def _is_long(home: Path, archive: Archive, backlog: list[Unread], *, rebuild: bool) -> bool:
    """Whether there is enough to do for a second process, and for searches that cannot wait."""
    if sum(each.size for each in backlog) > _LONG_FROM_BYTES:
        return True
    state = None if rebuild else read_state(home, archive.fact("identity"))
    return last_arrival(archive) - (state.watermark if state else 0) > _LONG_FROM_EVENTS


def _outlined_ahead(
    helper: Helper, home: Path, archive: Archive, *, anew: bool
) -> dict[int, Outline]:
    """It fills while this process indexes."""
    made: dict[int, Outline] = {}
    outlines = helper.stream(outlines_of, home, sessions_to_outline(archive, anew=anew))
    Thread(target=made.update, args=(outlines,), daemon=True).start()
    return made


def rescue_archive(env: Environment) -> str:
    """Put what can be read of a damaged archive in its place, and say what was done."""
    with exclusive(env.afore_home, "archive", wait=-1):
        return salvage(env.afore_home, f"{env.now:%Y%m%d}").describe()


def skip_warnings(skipped: list[Skipped]) -> list[str]:
    warnings = [
        f"Skipped {item.path}{f':{item.line}' if item.line else ''}: {item.reason}"
        for item in skipped[:_NAMED_PROBLEMS]
    ]
    more = len(skipped) - len(warnings)
    return [*warnings, f"{more:,} more were skipped."] if more else warnings


def foresee(env: Environment, *, rebuild: bool) -> SyncCounts:
    """What a sync would read."""
    with read_archive(env.afore_home) as archive:
        everything = rebuild or bool(sessions_to_upgrade(archive))
        sizes = [unread.size for unread in find_backlog(env, archive, everything=everything)]
    return SyncCounts(len(sizes), sum(sizes))


# Reading a backlog of transcripts into the archive.


def _read_backlog(
    env: Environment,
    archive: Archive,
    backlog: list[Unread],
    ahead: ReadAhead,
    on_commit: Callable[[], None],
    progress: Progress | None,
) -> SyncCounts:
    done, total = 0, sum(unread.size for unread in backlog)
    counts = SyncCounts(len(backlog), total)
    written = written_exclusions(env)
    exclusions = Exclusions(env, written) if written and backlog else None
    intake = Intake(archive, on_commit)
    names = SessionNames(env, intake.batch)
    for unread in backlog:
        agent, transcript = unread.agent.name, unread.transcript
        reading = TranscriptPass(archive, agent, transcript.path, appended=transcript.appended)
        items = ahead.items(unread, reading.start, partial(_items, env, unread, reading.start))
        if exclusions:
            items = screened(items, exclusions, archive, reading)
        items = names.applied(items, agent, reading)
        if progress:
            items = _reported(items, progress, done + unread.size - transcript.size, done, total)
        time = transcript.modified // 1_000_000
        try:
            taken = intake.take(reading, items, agent=agent, version=transcript.version, time=time)
        except MemoryError as error:
            message = f"Memory ran out while {transcript.path} was read."
            raise AforeError(message, hint="With more memory, `afore sync` carries on.") from error
        counts.events += taken.events
        counts.sessions |= taken.sessions
        counts.skipped += [Skipped(transcript.path, p.line, p.reason) for p in taken.problems]
        done += unread.size
    intake.finish()
    ahead.finish()
    if progress:
        progress(total, total)
    return counts


def _items(env: Environment, unread: Unread, start: Bookmark) -> Iterator[Item]:
    try:
        yield from unread.agent.reader.read(unread.transcript, start)
    except OSError as error:
        yield Problem(0, f"could not be read: {error.strerror or error}")
    except MemoryError:
        yield Problem(0, OUT_OF_MEMORY)
    except Exception as error:  # noqa: BLE001 - one odd file must not keep all others out
        record_failure(env, "sync", error)
        yield Problem(0, f"reading stopped at an unexpected {type(error).__name__}")


def _reported(
    items: Iterable[Item], progress: Progress, file_start: int, done: int, total: int
) -> Iterator[Item]:
    progress(done, total)
    for item in items:
        if isinstance(item, Bookmark):
            progress(min(max(done, file_start + item.offset), total), total)
        yield item


# Giving what an earlier afore archived the benefit of today's readers.


def upgrade_archive(archive: Archive) -> None:
    """Amend each session, and then have every transcript read again. It is safe to interrupt."""
    if last_upgraded(archive) is None:
        return
    batch = Batch(archive)
    for count, (session, agent) in enumerate(sessions_to_upgrade(archive), 1):
        amend_sessions(batch, [(session, agent)], indexed_up_to=inf)
        if batch.weight > COMMIT_WEIGHT or count % _SESSIONS_AT_ONCE == 0:
            mark_upgraded(archive, session)
            batch.commit()
            batch.begin()
    mark_upgraded(archive, None)
    batch.commit()


def amend_sessions(
    batch: Batch, sessions: Iterable[tuple[int, str]], *, indexed_up_to: float
) -> None:
    """Each is a row and its agent's name, which in a bundle may be one that is not known here."""
    amenders = {agent.name: agent.amend for agent in AGENTS}
    for session, agent in sessions:
        changed = amend_session(batch, session, amenders.get(agent, lambda _: None))
        if changed is not None and changed <= indexed_up_to:
            outdate_derived(batch.archive)
