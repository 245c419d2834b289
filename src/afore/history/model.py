"""Sessions and events as the archive holds them, and the values that its queries take and give."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from afore.agents.events import EventKind, Relation
from afore.base.errors import AforeError
from afore.base.refs import SessionRef
from afore.base.values import frozen

_CLOCK_DRIFT_SECONDS = 600


def horizon_at(now: datetime) -> int:
    """The latest time that can be believed. What is dated after it is ahead of the clock."""
    return int((now.timestamp() + _CLOCK_DRIFT_SECONDS) * 1000)


NAMESAKE_MARK = "--"
"""Comes between an agent's id that was taken, and what tells this session from the first."""


@frozen
class Session:
    """One conversation with one agent."""

    row: int
    """Its number in this archive. Never shown, and never used again."""
    id: str
    agent: str
    title: str
    started: int
    ended: int
    cwd: str | None
    branch: str | None
    parent: str | None
    relation: Relation | None
    project: str | None
    """The id of the project where most of its work was done. None if it could not be placed."""

    def ref(self, number: int | None = None) -> str:
        return str(SessionRef(self.id, number))


class StoredEvent(NamedTuple):
    """An event without its text, which the archive fetches on request."""

    row: int
    """Its place in the order of arrival. A revised event gets a new one."""
    session: int
    number: int
    """The N of `session:ID@N`, which never changes."""
    turn: int
    """How many prompts the session had seen by then."""
    kind: EventKind
    time: int
    tool: str | None
    call: int | None
    """On an output or a snapshot, the number of its call."""
    failed: bool
    exit_code: int | None
    searchable: bool
    revised: bool
    layout: str | None
    """On an edit, how its text splits into changes."""
    digest: int
    """Equal for events that had the same text when they were read."""
    block: int
    start: int
    size: int


@frozen
class SessionFilter:
    """Which sessions are meant. Every field that is set has to hold."""

    projects: tuple[str, ...] | None = None
    """The ids of one project."""
    folder: str | None = None
    """For sessions in no project: the folder that they started in or under, or its last name."""
    agents: tuple[str, ...] = ()
    file: str | None = None
    """A file or folder that was read or edited: its whole path, or the end of it."""
    since: int | None = None
    until: int | None = None


class LastSession(NamedTuple):
    """What a new context is told of the session before it."""

    agent: str
    ended: int
    ref: str
    ask: str
    outcome: list[str]
    """A line each on its answer, and on what it left open."""
    family: list[str]
    """Its id, and those of its parent and its subagents."""
    latest_time: int
    """Of any session in the archive."""


@frozen
class Counts:
    """A session's own content, without what it inherited from a parent."""

    user_prompts: int
    assistant_texts: int
    thinking: int
    tool_calls: int
    failed_commands: int
    edits: int
    unknown: int
    unapplied_edits: int = 0
    """Those of `edits` that were refused or failed."""


@frozen
class AgentTotals:
    """All that has been read of one agent."""

    agent: str
    sessions: int
    unplaced_sessions: int
    transcripts: int
    lines: int
    skipped: int
    unknown: int
    """Entries of a type that the reader does not know. They are kept, but not searched."""


@frozen
class Skipped:
    """A line of a transcript, or with line 0 the whole of it, that is not in the archive."""

    path: str
    line: int
    reason: str


@frozen
class Loss:
    """What one session loses."""

    ref: str
    agent: str
    whole: bool
    erased_events: int
    rewritten_events: int
    """Events that stay, with a phrase taken out."""
    transcripts: tuple[str, ...]
    """The agent's own files, which afore never changes."""


@frozen
class Conclusion:
    """Sentences of the last reply of a turn, verbatim, with … where some are left out."""

    ref: str
    text: str
    turns_later: int
    """0 for the hit's own turn, and negative for an earlier one."""


class DamagedArchiveError(AforeError):
    """Part of the archive's file cannot be read."""

    def __init__(self, path: Path, error: Exception) -> None:
        hint = (
            "`afore doctor --fix` keeps this file, and makes a new one from all that can be read."
        )
        super().__init__(f"The history archive {path} is damaged: {error}.", hint=hint)
