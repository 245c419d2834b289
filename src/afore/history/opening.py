"""Opening history for reading, and what other packages can ask of it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from afore.agents.events import Change, EventKind
from afore.base.environment import Environment
from afore.base.errors import AforeError, BusyError, NotFoundError
from afore.base.files import is_writable
from afore.base.locks import is_held
from afore.base.projects import Project, Projects
from afore.base.refs import SessionRef
from afore.base.strings import byte_size, counted
from afore.base.values import field, frozen
from afore.history.archive import events, outlines, sessions
from afore.history.archive.connection import Archive, archive_path, last_outlined, read_archive
from afore.history.failures.episodes import Episode, Occurrence
from afore.history.model import Session, SessionFilter, StoredEvent

if TYPE_CHECKING:
    from afore.history.commits import Announced
    from afore.history.index.reader import HistoryIndex
    from afore.history.redaction import PhraseTombstone

# ruff: noqa: PLC0415 - hooks open history as it is, and must not load what catching up takes

# Either takes about a second.
CATCH_UP_BYTES = 25_000_000
CATCH_UP_EVENTS = 15_000
UPGRADE_EVENTS = 150_000
"""The bound for the one catch-up after an upgrade, without which a read would find nothing."""
_WAIT_SECONDS = 5.0
_BUSY = "Another afore process is indexing."

OUTDATED = "An earlier afore wrote the archive, so titles, prompts and episodes are not up to date."


@frozen
class NotIndexed:
    """What a search cannot see yet."""

    transcripts: int = 0
    bytes: int = 0
    events: int = 0
    """Events that are in the archive but not in its index."""
    partly_indexed: int = 0
    """Among so many of those, the prompts and replies can be found already."""

    def __bool__(self) -> bool:
        return bool(self.transcripts or self.events)

    def describe(self) -> str:
        unread = f"{counted(self.transcripts, 'transcript')} ({byte_size(self.bytes)})"
        parts = [unread] if self.transcripts else []
        if unseen := self.events - self.partly_indexed:
            parts.append(counted(unseen, "archived event"))
        if self.partly_indexed:
            among = counted(self.partly_indexed, "event")
            parts.append(f"all but the prompts and replies among {among}")
        return " and ".join(parts)


@frozen
class Scope:
    """The part of history that a call is about."""

    project: Project | None = None
    folder: str | None = None
    """In place of a project, for sessions that are in none."""

    @property
    def name(self) -> str | None:
        """None for everything."""
        return self.project.name if self.project else self.folder

    @property
    def sessions(self) -> SessionFilter:
        return SessionFilter(self.project.ids if self.project else None, self.folder)


@frozen
class History:
    """History at one moment. Only this package uses `archive` and `index`."""

    env: Environment
    archive: Archive
    index: "HistoryIndex | None" = None
    not_indexed: NotIndexed = field(default_factory=NotIndexed)
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def projects(self) -> Projects:
        return Projects(self.env)

    def scope(self, project: str | None = None, *, all_projects: bool = False) -> Scope:
        """The named project; else the current one, or everything when outside one."""
        if project is None:
            return Scope(None if all_projects else self.projects.current())
        if known := self.projects.named(project):
            return Scope(known)
        folder = str(self.env.path(project)) if project[:1] in ".~" else project
        if folder and sessions.session_rows(self.archive, SessionFilter(folder=folder)):
            return Scope(folder=folder)
        return Scope(self.projects.required(project))

    def session(self, ref: SessionRef) -> Session:
        session = sessions.session_called(self.archive, ref.id)
        if session is None:
            from afore.history.archive.hiding import is_hidden

            if is_hidden(self.archive, ref.id):
                raise AforeError(f"Session {ref.id} worked in a place that config.toml excludes.")
            unread = self.not_indexed.transcripts
            hint = f"Not read yet: {self.not_indexed.describe()}. Run `afore sync`."
            raise NotFoundError(
                f"The archive has no session {ref.id}.", hint=hint if unread else None
            )
        return session

    def sessions(self, wanted: SessionFilter) -> list[Session]:
        """Latest first."""
        return sessions.find_sessions(self.archive, wanted)

    def session_starts(self, wanted: SessionFilter) -> list[tuple[int, str]]:
        """When each session began, and its agent. Subagents are left out."""
        return sessions.session_starts(self.archive, wanted)

    def recency(self, time: int) -> int:
        """What to sort a time by, so that one ahead of the clock displaces no other."""
        return self.archive.recency(time)

    def project_name(self, session: Session) -> str | None:
        project = self.projects.by_id(session.project) if session.project else None
        return project.name if project else None

    def event(self, session: Session, number: int) -> StoredEvent:
        event = events.event_at(self.archive, session.row, number)
        if event is None:
            raise NotFoundError(f"{session.ref()} has no event {number}.")
        return event

    def find_event(self, ref: SessionRef) -> StoredEvent | None:
        """The event that a ref with a whole id names, if this archive has it."""
        session = sessions.session_called(self.archive, ref.id, exactly=True)
        if session is None or ref.number is None:
            return None
        return events.event_at(self.archive, session.row, ref.number)

    def text(self, event: StoredEvent) -> str:
        return self.archive.text(event)

    def changes(self, edit: StoredEvent) -> tuple[Change, ...]:
        return self.archive.changes(edit)

    def call_of(self, event: StoredEvent) -> StoredEvent:
        """The call that gave an output or a snapshot. Any other event stands for itself."""
        return (event.call and events.event_at(self.archive, event.session, event.call)) or event

    def has_transcript(self, session: Session) -> bool:
        """False once the agent has deleted its own file."""
        return sessions.has_transcript(self.archive, session.row)

    def prompts_of(self, session: Session) -> list[StoredEvent]:
        """In the order in which they were sent."""
        return events.events_of(self.archive, session.row, [EventKind.PROMPT])

    def user_prompts(self, wanted: SessionFilter) -> list[StoredEvent]:
        """What people typed in these sessions, in the order in which it is quickest to read."""
        return events.user_prompts(self.archive, wanted)

    def calls_to_afore(self, wanted: SessionFilter) -> list[StoredEvent]:
        """Among the calls that no search finds, which are mostly those."""
        rows = sessions.session_rows(self.archive, wanted)
        return [call for row in rows for call in events.unsearched_calls(self.archive, row)]

    def edited_before(self, prompt: StoredEvent) -> list[str]:
        """The files that were edited in the turn that this prompt answers."""
        return events.edited_before(self.archive, prompt)

    def episode_around(self, session: Session, number: int) -> Episode | None:
        """The episode that an event is part of, or lies in the midst of."""
        return outlines.episode_around(self.archive, session.row, number)

    def signatures_at(self, event: StoredEvent) -> list[str]:
        """The main errors of the episode that holds this event."""
        return outlines.signatures_at(self.archive, event.session, event.number)

    def occurrences(
        self, wanted: SessionFilter, signatures: Sequence[str] | None = None
    ) -> list[Occurrence]:
        """Where these errors were seen, latest first. Without any, each failure's main error."""
        return outlines.occurrences(self.archive, wanted, signatures)

    def repeated_errors(
        self, wanted: SessionFilter, limit: int
    ) -> Iterator[tuple[str, str, int, int]]:
        """Errors of several sessions: the latest one's ref and line, the sessions, its time."""
        return outlines.repeated_errors(self.archive, wanted, limit)

    def commits_made(self, session: Session) -> "Iterator[tuple[StoredEvent, Announced]]":
        """Each with the output that announced it, latest first."""
        return outlines.commits_made(self.archive, [session.row])

    def forgotten_phrases(self) -> "list[PhraseTombstone]":
        from afore.history.archive.scrubbing import has_forgotten_phrases

        if not has_forgotten_phrases(self.archive):
            return []
        from afore.history.archive.forgotten import Forgotten

        return Forgotten(self.archive.database).phrases

    def last_arrival(self) -> int:
        """A number that grows with each event that is stored."""
        return events.last_arrival(self.archive)

    @property
    def path(self) -> Path:
        """The archive's file."""
        return archive_path(self.env.afore_home)


@contextmanager
def open_history(
    env: Environment, *, as_is: bool = False, whole: bool = False
) -> Iterator[History]:
    """History, caught up with the transcripts if that is quick, and with a warning if it is not.

    With `as_is` it is the archive alone, which is all that a hook can afford: no transcript is
    looked at, and there is no index to search. Only with `whole` does it have the sessions of
    projects and folders that are excluded by now.
    """
    with ExitStack() as opened:
        if as_is:
            history = History(env, opened.enter_context(read_archive(env.afore_home, env.now)))
        else:
            history = _caught_up(env, opened)
        if not whole and (env.afore_home / "config.toml").exists():
            from afore.history.excluded import hide_excluded

            hide_excluded(env, history.archive)
            if history.archive.hides_sessions and not as_is:
                history.warnings.extend(_on_hidden_sessions(history))
        yield history


def keep_index_open() -> None:
    """From one search to the next. Only for a process that ends when anything is forgotten."""
    from afore.history.index.reader import keep_shards_open

    keep_shards_open()


def close_kept_index() -> None:
    """While it is open, tantivy has a thread for each shard that wakes twice a second."""
    from afore.history.index.reader import close_kept_shards

    close_kept_shards()


def _on_hidden_sessions(history: History) -> list[str]:
    """Only those of the current project are missed."""
    from afore.history.archive.hiding import hidden_in

    project = history.projects.current()
    count = hidden_in(history.archive, project.ids) if project else 0
    sessions = counted(count, "stored session")
    return [f"Left out, as config.toml excludes where they worked: {sessions}."] if count else []


def _caught_up(env: Environment, opened: ExitStack) -> History:
    from afore.history.archive.ledger import sessions_to_upgrade
    from afore.history.index.layout import has_older_layout

    archive, index, behind = _look(env, opened)
    warnings, remedy = list[str](), "Run `afore sync`."
    is_outdated = bool(sessions_to_upgrade(archive))
    has_old_index = index is None and has_older_layout(env.afore_home)
    is_upgrade = is_outdated or has_old_index or _has_old_outlines(archive)
    if is_upgrade and events.last_arrival(archive) <= UPGRADE_EVENTS:
        is_due = True
    else:
        is_small = not is_outdated and behind.events <= CATCH_UP_EVENTS
        is_due = is_small and (bool(behind) or _has_loose_ends(env, archive))
    if behind.partly_indexed and is_held(env.afore_home, "archive"):
        remedy = _BUSY  # It is a long sync, and what it has indexed so far is not to wait for it.
    elif is_due and behind.bytes <= CATCH_UP_BYTES:
        opened.close()
        obstacle = _catch_up(env, warnings)
        archive, index, behind = _look(env, opened)
        # Without an obstacle, what is left is what a live session wrote in the meantime.
        behind, remedy = (behind, obstacle) if obstacle else (NotIndexed(), "")
    if is_outdated and sessions_to_upgrade(archive):
        warnings.append(f"{OUTDATED} {remedy}")
    if behind:
        warnings.append(f"Not indexed yet: {behind.describe()}. {remedy}")
    elif remedy and not is_outdated and _unoutlined(archive) > 0:
        warnings.append(f"Episodes, commits and plans are not up to date. {remedy}")
    return History(env, archive, index, behind, warnings)


def _has_loose_ends(env: Environment, archive: Archive) -> bool:
    from afore.history.archive.placements import has_news_to_place, new_partings
    from afore.history.archive.scrubbing import steps_done

    # An erasure that was cut short leaves an index that still finds what is gone.
    is_unscrubbed = steps_done(archive) == []
    is_quick_to_outline = 0 < _unoutlined(archive) <= CATCH_UP_EVENTS
    is_unplaced = has_news_to_place(archive) or bool(new_partings(archive, Projects(env).known))
    return is_unscrubbed or is_quick_to_outline or is_unplaced


def _has_old_outlines(archive: Archive) -> bool:
    """Whether its events were outlined, but not by today's rules."""
    done = (archive.fact("outlined") or "").partition(":")[2]
    return done not in ("", "0") and not last_outlined(archive)


def _unoutlined(archive: Archive) -> int:
    return events.last_arrival(archive) - last_outlined(archive)


def _look(env: Environment, opened: ExitStack) -> "tuple[Archive, HistoryIndex | None, NotIndexed]":
    from afore.history.capture.backlog import find_backlog
    from afore.history.index.reader import open_index

    archive = opened.enter_context(read_archive(env.afore_home, env.now))
    index = opened.enter_context(open_index(env.afore_home, archive.fact("identity")))
    backlog = find_backlog(env, archive)
    unseen = max(0, events.last_arrival(archive) - (index.watermark if index else 0))
    partly = min(unseen, index.said - index.watermark) if index else 0
    size = sum(unread.size for unread in backlog)
    return archive, index, NotIndexed(len(backlog), size, unseen, partly)


def _catch_up(env: Environment, warnings: list[str]) -> str | None:
    """Sync history. Returns what stood in the way, if anything did."""
    if not is_writable(env.afore_home):
        return f"{env.afore_home} cannot be written from here."
    from afore.history.capture.reading import capture, skip_warnings

    try:
        warnings += skip_warnings(capture(env, wait=_WAIT_SECONDS).skipped)
    except BusyError:
        return _BUSY
    except (OSError, sqlite3.OperationalError, AforeError) as error:
        return f"Indexing failed: {error}"
    return None
