"""What a reader yields, and how it makes the events of one entry. Only a sync loads this."""

import zlib
from collections import Counter
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import NamedTuple

from afore.agents.events import CALLS, Bookmark, Change, EventKind, Problem, SessionFacts
from afore.agents.long_texts import LONG, in_pieces

PART = "\x1f"


# Not frozen: a first sync makes a million of these, and freezing triples what each costs.
@dataclass(slots=True)
class Event:
    """One thing that happened in a session."""

    kind: EventKind
    key: str
    """Names this event within its session, the same on every reading of the transcript.

    A key that comes again with other content revises the event; with the same, it is ignored.
    A call's key is the agent's call id, so that its output can point at it.
    """
    time: int | None
    """Milliseconds since the epoch. None takes the time of the event before."""
    text: str = ""
    cwd: str | None = None
    tool: str | None = None
    """On a call, the agent's own name for the tool."""
    changes: tuple[Change, ...] = ()
    """On an edit, what it does. The archive makes the edit's text from these."""
    path: str | None = None
    """On a tool call, the file that it reads."""
    call: str | None = None
    """On an output, the key of its call."""
    failed: bool = False
    """On an output, that the exit code or the error flag says so. Its text never does."""
    exit_code: int | None = None
    """On a command's output, when the command ran to its end and the code is known."""
    before: str | None = None
    """On an edit's output, the whole file before the edit, where the transcript has it."""
    drawn_from: tuple[str, ...] = ()
    """The keys of other events whose text is in this one. If one was forgotten, this stays out."""
    unmasked: tuple[str, ...] = ()
    """Those of its texts that masking is known to leave as they are. No reader sets this."""

    def __reduce__(self) -> tuple[object, ...]:
        # Three times as fast as pickle's own way with slots.
        return Event, _fields_of(self)

    @property
    def is_long(self) -> bool:
        """Whether its text is long, in which case it may be narrowed."""
        changed = sum(len(c.old) + len(c.new) for c in self.changes) if self.changes else 0
        return len(self.text) + changed > LONG


_fields_of = attrgetter(*(field.name for field in fields(Event)))


class EventMaker(NamedTuple):
    """Makes the events of one entry in a transcript, which share its key, time and folder."""

    key: str
    time: int | None
    cwd: str | None

    def part(self, name: object) -> "EventMaker":
        return EventMaker(f"{self.key}:{name}", self.time, self.cwd)

    def said(self, kind: EventKind, text: str | None) -> list[Event]:
        """An event with this text, or none if the text is blank."""
        if not text or text.isspace():
            return []
        return [Event(kind, f"{self.key}:{kind}", self.time, text, self.cwd)]

    def unknown(self, kind: str, raw: str) -> list[Event]:
        return [Event(EventKind.UNKNOWN, self.key, self.time, raw.strip(), self.cwd, kind)]

    def output(self, call: str | None, text: str, *, failed: bool = False) -> Event:
        key = f"{call or self.key}:output"
        return Event(EventKind.OUTPUT, key, self.time, text, self.cwd, call=call, failed=failed)


def part_key(key: str, name: str) -> str:
    """The key of an event that is split off the one with `key`.

    The archive has only the hash of a key, and can work out this one's hash from that alone.
    """
    return f"{key}{PART}{name}"


def exited(output: Event, code: int) -> None:
    """Note on a command's output that the command ran to its end."""
    output.exit_code, output.failed = code, code != 0


class TurnKeys:
    """Keys for messages without ids: the turn's opening words, the kind, the place in the turn.

    So a reply that grows revises itself, and a turn that is cut out renames no other.
    """

    def __init__(self) -> None:
        self._openings: Counter[int] = Counter()
        self._kinds: Counter[str] = Counter()
        self._turn = "0"

    def open_turn(self, words: str) -> None:
        words = words.strip()
        end = words.find("\n")  # Not `partition`, which would copy all the rest.
        opening = checksum(words[:end].strip() if end >= 0 else words)
        self._openings[opening] += 1
        self._turn = f"{opening:x}.{self._openings[opening]}"
        self._kinds.clear()

    def next(self, kind: EventKind) -> str:
        # What sort of call it is may show only once all its arguments have been written.
        name = "call" if kind in CALLS else kind.value
        self._kinds[name] += 1
        return f"{self._turn}:{name}:{self._kinds[name]}"


def checksum(text: str) -> int:
    value = 0
    for piece in in_pieces(text):
        value = zlib.crc32(piece.encode("utf-8", "replace"), value)
    return value


Item = Event | SessionFacts | Problem | Bookmark
