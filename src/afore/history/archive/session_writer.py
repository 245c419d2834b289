"""Taking a reader's events into a session. Doing it again changes nothing."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from afore.agents.edits import after_changes, join_changes
from afore.agents.events import (
    CALLS,
    OUT_OF_MEMORY,
    Bookmark,
    Change,
    EventKind,
    Operation,
    Problem,
    Relation,
    SessionFacts,
)
from afore.agents.long_texts import LONG
from afore.agents.readings import PART, Event, Item, checksum
from afore.base.checkouts import remote_key
from afore.base.strings import clip, storable
from afore.history.archive.batch import Batch
from afore.history.archive.connection import Archive
from afore.history.archive.events import event_at
from afore.history.archive.forgotten import Trace
from afore.history.archive.forks import Inheritance, Relatives, copied_from
from afore.history.archive.ledger import TranscriptPass
from afore.history.archive.openings import (
    OPENING_BYTES,
    TITLE_LENGTH,
    Opening,
    opening_of,
    stored_opening,
)
from afore.history.archive.texts import digest_of, lane_of
from afore.history.model import StoredEvent
from afore.history.titles import is_title
from afore.text.recalled import is_afore_tool, without_recalled
from afore.text.shell import answered_no, folders_entered, only_runs_afore

_FACTS = ("title", "opening", "cwd", "branch", "remote", "repository", "parent", "relation")
_COLUMNS = ("id", "started", "ended", "last_number", "last_turn", *_FACTS)

_ASIDES = (EventKind.CONTEXT, EventKind.UNKNOWN)
_LATEST_TIME = 32_000_000_000_000  # About the year 3000. Later ones cannot all be shown as dates.
_ROW_WEIGHT = 300
_SHORTEST_SPILLED = 4000
_LONGEST_MASK = 32

COMMIT_WEIGHT = 6_000_000
_REASON_LENGTH = 200


# A session's own row while events are being added to it.


def session_name(batch: Batch, agent: str, agents_id: str) -> str:
    """What the session is called in refs: the agent's id, unless that cannot stand in one."""
    name = re.sub(r"[\s@]", "-", storable(agents_id))
    query = "SELECT 1 FROM sessions WHERE name = ? AND agent != ?"
    return f"{name}-{agent}" if batch.database.execute(query, (name, agent)).fetchone() else name


class SessionRow:
    """The row is created with the session's first event, and brought up to date by `save`."""

    def __init__(self, batch: Batch, agent: str, name: str) -> None:
        self._batch = batch
        self.agent = agent
        self.name = name
        query = f"SELECT {', '.join(_COLUMNS)} FROM sessions WHERE name = ?"
        stored = batch.database.execute(query, (name,)).fetchone() or (None, None, None, 0, 0)
        self.id: int | None = stored[0]
        self.started: int | None = stored[1]
        self.ended: int | None = stored[2]
        self._last_number: int = stored[3]
        self._last_turn: int = stored[4]
        self._facts: dict[str, str | None] = dict(zip(_FACTS, stored[5:], strict=False))
        self._has_news = False
        self._opening: Opening | None = None

    @property
    def parent(self) -> str | None:
        return self._facts.get("parent")

    @property
    def relation(self) -> str | None:
        return self._facts.get("relation")

    def learn(self, facts: SessionFacts) -> None:
        clean = self._batch.clean
        # A remote's URL can hold a token, and only its host and path are needed.
        remote = facts.remote and remote_key(facts.remote)
        title = facts.title if facts.title and is_title(facts.title) else None
        told = {
            "title": title and clip(clean(title), TITLE_LENGTH),
            "cwd": self._facts.get("cwd") or facts.cwd,
            "branch": facts.branch,
            "remote": remote and f"https://{remote}",
            "repository": facts.repository,
        }
        if facts.parent and facts.parent != facts.id:
            told |= {"parent": facts.parent, "relation": facts.relation}
        for name, value in told.items():
            if value and value != self._facts.get(name):
                self._facts[name] = clean(str(value))
                self._has_news |= name in ("remote", "repository")

    def next_place(self, kind: EventKind) -> tuple[int, int]:
        """The number and the turn of a new event."""
        self._last_number += 1
        self._last_turn += kind is EventKind.PROMPT
        return self._last_number, self._last_turn

    def reserve(self, number: int, turn: int) -> None:
        """Take account of a place that was given out elsewhere."""
        self._last_number = max(self._last_number, number)
        self._last_turn = max(self._last_turn, turn)

    def note(self, event: Event, time: int, number: int) -> None:
        """Take account of an event of conversation, before it is stored."""
        self._has_news = True
        is_first_reply = event.kind is EventKind.REPLY and not self._facts.get("opening")
        if event.kind is EventKind.PROMPT or is_first_reply:
            guards = self._batch.forgotten.phrases
            self._offer(opening_of(event.kind, event.text, time, number, guards))
        if self.started is None or time < self.started:
            self.started = time
        if self.ended is None or time > self.ended:
            self.ended = time

    def _offer(self, opening: Opening) -> None:
        batch = self._batch
        if self._opening is None and self.id is not None and self._facts.get("opening"):
            batch.flush(texts=True)
            self._opening = stored_opening(batch.archive, self.id, batch.forgotten.phrases)
        best = self._opening
        if best is None or opening.number == best.number or opening < best:
            self._opening, self._facts["opening"] = opening, opening.text

    def saved_id(self) -> int:
        if self.id is None:
            query = "INSERT INTO sessions (name, agent) VALUES (?, ?) RETURNING id"
            [(self.id,)] = self._batch.database.execute(query, (self.name, self.agent)).fetchall()
        return self.id

    def save(self) -> None:
        forgotten = self._batch.forgotten
        if self.started is None and forgotten.has_lost_events(self.id):
            self._facts = {"parent": self.parent, "relation": self.relation}
        elif (title := self._facts.get("title")) and forgotten.holds_title(title):
            self._facts["title"] = None
        values = (self.started, self.ended, self._last_number, self._last_turn)
        columns = ", ".join(f"{column} = ?" for column in _COLUMNS[1:])
        self._batch.database.execute(
            f"UPDATE sessions SET {columns}, placed = placed AND NOT ? WHERE id = ?",
            (*values, *map(self._facts.get, _FACTS), self._has_news, self.id),
        )


# Adding a reader's events to one session. Doing it again changes nothing.


class _Known(NamedTuple):
    number: int
    turn: int
    kind: str
    digest: int
    exit_code: int | None
    size: int
    searchable: bool


@dataclass(slots=True)
class _Call:
    number: int | None
    tool: str | None
    command: str | None
    changes: tuple[Change, ...]
    searchable: bool


_NO_CALL = _Call(None, None, None, (), searchable=True)


class SessionWriter:
    """Takes one reading of one session. It owns the events that it is given, and changes them."""

    def __init__(self, batch: Batch, agent: str, name: str, *, from_start: bool, time: int) -> None:
        self._batch = batch
        self.row = SessionRow(batch, agent, name)
        self.added = 0
        self.is_barred = False
        """Whether the session was forgotten whole."""
        self._time = self.row.ended or time
        self._calls: dict[str, _Call] = {}
        self._summed = "", checksum("")
        self._inheritance: Inheritance | None = None
        self._relatives: Relatives | None = None
        self._replaying = self._names_parent = False
        self._span = (self.row.started or 0, self.row.ended or 0)
        """When the events that were stored before this reading began and ended."""
        self._old_turn: int | None = None
        """The turn of the last of those that this reading has passed."""
        self._at_opening = from_start or self.row.started is None
        batch.flush()
        query = """SELECT key, number, turn, kind, digest, exit_code, size, searchable FROM events
            WHERE session = ?"""
        rows = batch.database.execute(query, (self.row.id,))
        self._known = {key: _Known(*rest) for key, *rest in rows}

    def learn(self, facts: SessionFacts) -> None:
        self.row.learn(facts)
        self._replaying |= facts.replays_parent
        self._names_parent |= facts.parent is not None
        row, forgotten = self.row, self._batch.forgotten
        if not self.is_barred and forgotten.bars(row.name, row.parent, row.relation):
            self.is_barred = True
            forgotten.add_session(row.saved_id())

    def add(self, event: Event) -> None:
        if event.is_long:
            data, layout = self._clean_long(event)
        else:
            layout = self._clean(event)
            data = event.text.encode()
        key, digest = key_of(event.key), digest_of(data)
        known = self._known.get(key)
        if event.exit_code and event.exit_code.bit_length() > 32:
            event.exit_code = None  # No system has such a code, and SQLite may not hold it.
        if event.time is not None and 0 <= event.time < _LATEST_TIME:
            self._time = event.time
        trace = Trace(key, event.kind.value, digest, self._time)
        if known is None and self._is_inherited(event, trace):
            return
        self._at_opening &= event.kind in _ASIDES
        if (known is None and self._is_forgotten(trace)) or self._draws_on_forgotten(event):
            return
        if known and event.kind is not EventKind.OUTPUT:
            self._old_turn = known.turn
        call = self._call_of(event)
        if call.changes and event.kind is EventKind.OUTPUT:
            self._keep_original(event, call, is_new=known is None)
        if known is None or self._is_revised(known, event, digest, len(data)):
            self._write(event, data, (key, digest), layout, call)
        if event.kind in CALLS:
            call.number = self._known[key].number
            self._calls[event.key] = call

    def _clean(self, event: Event) -> str | None:
        """Mask the event's text. For an edit, make that text and return its layout."""

        def clean(text: str) -> str:
            return text if text in event.unmasked else self._batch.masked(text)

        if event.changes:
            event.changes = tuple(
                Change(clean(c.path), c.operation, clean(c.old), clean(c.new))
                for c in event.changes
            )
            event.text, layout = join_changes(event.changes)
            return layout
        event.text = clean(event.text)
        _leave_own_words(event)
        return None

    def _clean_long(self, event: Event) -> tuple[bytes, str | None]:
        """The masked text and its layout. The event keeps only the start, and an edit's paths."""
        batch, layout = self._batch, None
        if event.changes:
            data, layout = batch.masked_edit(event.changes)
            paths = (path for change in event.changes for path in change.paths)
            event.changes = tuple(Change(batch.masked(path), Operation.OTHER) for path in paths)
        else:
            _leave_own_words(event)
            data = batch.masked_data(event.text)
        event.text = data[:OPENING_BYTES].decode(errors="ignore")
        return data, layout

    def _is_revised(self, known: _Known, event: Event, digest: int, size: int) -> bool:
        if (known.kind, known.digest, known.exit_code) == (event.kind, digest, event.exit_code):
            return False
        is_set_aside = known.size and not known.searchable and known.kind not in _ASIDES
        if is_set_aside and self.row.parent:
            return False  # A copy of the parent's event, which is kept only for its ref.
        has_ended = known.exit_code is None and event.exit_code is not None
        # Once an agent deletes the file that held a long output, only its start can be read.
        if event.kind is EventKind.OUTPUT and size < known.size > _SHORTEST_SPILLED:
            return has_ended or known.size - size <= self._count_masks(known) * _LONGEST_MASK
        return True

    def _count_masks(self, known: _Known) -> int:
        """A text also gets shorter when what was taken for a secret no longer is."""
        stored = self._stored(known)
        return self._batch.archive.data(stored).count(b"[masked:") if stored else 0

    def _is_forgotten(self, trace: Trace) -> bool:
        forgotten = self._batch.forgotten
        if not forgotten.has_traces:
            return False
        if self.is_barred:
            # A fork may copy what the session said after it was forgotten.
            forgotten.add(self.row.saved_id(), trace)
        return forgotten.holds(self.row.id, trace)

    def _draws_on_forgotten(self, event: Event) -> bool:
        forgotten = self._batch.forgotten
        if not forgotten.has_traces:
            return False
        whole, is_part, _ = event.key.partition(PART)
        sources = (whole, *event.drawn_from) if is_part else event.drawn_from
        return any(forgotten.holds_key(self.row.id, key_of(source)) for source in sources)

    def _is_inherited(self, event: Event, trace: Trace) -> bool:
        row, database = self.row, self._batch.database
        if self._inheritance is None:
            parent = row.parent if row.relation == Relation.FORK or self._replaying else None
            if parent is None and self._at_opening:
                parent = copied_from(database, row.agent, row.name, event, trace)
            if parent is None:
                return False
            self._inheritance = self._descend_from(parent)
        if self._inheritance.holds(event, trace):
            return True
        if self._replaying and self._at_opening:
            # An output comes after its call, so while every call was a copy, so is every output.
            is_copy = self._inheritance.take(trace) or event.kind is EventKind.OUTPUT
            return is_copy or trace.time < self._span[0]
        if self._names_parent or row.started is not None or row.parent is None:
            return False
        # A fork's fork opens with the events of the first session, and goes on with the second's.
        self._relatives = self._relatives or Relatives(database, row.parent, row.name)
        if nearer := self._relatives.holder(trace):
            self._inheritance = self._descend_from(nearer)
        return nearer is not None

    def _descend_from(self, parent: str) -> Inheritance:
        row = self.row
        if row.parent is None or row.relation == Relation.FORK:
            row.learn(SessionFacts(row.name, parent=parent, relation=Relation.FORK))
        return Inheritance(self._batch.database, parent, row.id)

    def _call_of(self, event: Event) -> _Call:
        """The call that `event` is, or that it answers."""
        if event.kind in CALLS:
            command = event.text if event.kind is EventKind.COMMAND else None
            tool = event.tool and self._batch.clean(event.tool)
            return _Call(None, tool, command, event.changes, not is_about_afore(event))
        if event.call is None:
            return _NO_CALL
        return self._calls.pop(event.call, None) or self._stored_call(event.call)

    def _stored(self, known: _Known | None) -> StoredEvent | None:
        if known is None or self.row.id is None:
            return None
        self._batch.flush(texts=True)
        return event_at(self._batch.archive, self.row.id, known.number)

    def _stored_call(self, call_key: str) -> _Call:
        archive, call = self._batch.archive, self._stored(self._known.get(key_of(call_key)))
        if call is None:
            return _NO_CALL
        command = archive.lean_text(call) if call.kind is EventKind.COMMAND else None
        return _Call(call.number, call.tool, command, archive.changes(call), call.searchable)

    def _keep_original(self, output: Event, call: _Call, *, is_new: bool) -> None:
        """Store the file as it was before an edit, unless the earlier events already tell."""
        batch, path = self._batch, call.changes[0].path
        key = key_of(f"{output.key}:before")
        known = self._known.get(key)
        if output.failed or not (is_new or known):
            return
        place = (self.row.saved_id(), batch.path_id(path))
        query = "SELECT checksum FROM contents WHERE session = ? AND path = ?"
        told = batch.database.execute(query, place).fetchone()
        if output.before is not None and (known or told != (self._checksum(output.before),)):
            snapshot = Event(EventKind.SNAPSHOT, "", None, path=path)
            data = batch.masked_data(output.before)
            trace = Trace(key, snapshot.kind.value, digest_of(data), self._time)
            if (
                self._is_revised(known, snapshot, trace.digest, len(data))
                if known
                else not self._is_forgotten(trace)
            ):
                self._write(snapshot, data, (key, trace.digest), None, replace(call, tool=None))
        if not is_new:
            return
        after = after_changes(output.before, (c for c in call.changes if c.path == path))
        batch.database.execute(
            "REPLACE INTO contents VALUES (?, ?, ?)", (*place, self._checksum(after))
        )

    def _checksum(self, content: str | None) -> int | None:
        """An edit mostly starts from what the last one left, and comparing is the cheaper."""
        if content is None or len(content) > LONG:
            return None if content is None else checksum(content)
        if content != self._summed[0]:
            self._summed = content, checksum(content)
        return self._summed[1]

    def _write(
        self, event: Event, data: bytes, identity: tuple[int, int], layout: str | None, call: _Call
    ) -> None:
        batch, row, kind = self._batch, self.row, event.kind
        key, digest = identity
        stored_digest = digest
        if batch.forgotten.phrases:
            data, layout = batch.redacted_data(data, layout)
            stored_digest = digest_of(data)
        # First, so that the session is unchanged if memory runs out.
        location = batch.texts.store(data, stored_digest, lane_of(kind))
        session = row.saved_id()
        earlier = self._known.get(key)
        place = earlier[:2] if earlier else batch.forgotten.take_back(session, key)
        number, turn = place or row.next_place(kind)
        if kind is EventKind.PROMPT and not earlier:
            self._old_turn = None
        elif not place and self._old_turn is not None and self._time <= self._span[1]:
            turn = self._old_turn  # An earlier reading missed it, and its number is out of order.
        if kind not in _ASIDES:
            row.note(event, self._time, number)
        failed = has_failed(event, call.command)
        tool = batch.clean(event.tool) if kind in _ASIDES and event.tool else call.tool
        searchable = call.searchable and kind not in _ASIDES and bool(data)
        # sqlite3 binds an int several times faster than a bool.
        batch.events.append((
            session, number, turn, kind.value, self._time, tool, call.number, int(failed),
            event.exit_code, int(searchable), int(earlier is not None), layout, digest,
            *location, key, batch.path_id(event.cwd) if event.cwd else None,
        ))  # fmt: skip
        for path, how in _touched(event):
            batch.touches.append((session, number, batch.path_id(path), how))
        batch.weight += len(data) + _ROW_WEIGHT
        self._known[key] = _Known(
            number, turn, kind, digest, event.exit_code, len(data), searchable
        )
        self.added += 1


def _leave_own_words(event: Event) -> None:
    if event.kind is EventKind.PROMPT and (own := without_recalled(event.text)) != event.text:
        event.kind = EventKind.PROMPT if own.strip() else EventKind.CONTEXT
        event.text = own.strip() or event.text


def has_failed(output: Event, command: str | None) -> bool:
    """A look that finds nothing is no failure, whatever its exit code."""
    return output.failed and not (command and answered_no(command, output.exit_code, output.text))


def is_about_afore(call: Event) -> bool:
    """Whether the call only asks afore, whose answers must not come back as history."""
    is_command = call.kind is EventKind.COMMAND
    return is_afore_tool(call.tool) or (is_command and only_runs_afore(call.text))


def _touched(event: Event) -> list[tuple[str, str]]:
    if event.path:
        return [(event.path, "snapshot" if event.kind is EventKind.SNAPSHOT else "read")]
    if event.kind is EventKind.COMMAND:
        return [
            (folder if folder[:1] == "~" else os.path.join(event.cwd or "", folder), "enter")
            for folder in folders_entered(event.text)
        ]
    return [(path, "edit") for change in event.changes for path in change.paths]


def stored_keys(event: Event) -> tuple[int, ...]:
    """The keys under which an event can be stored, in order: a snapshot precedes its output."""
    return key_of(f"{event.key}:before"), key_of(event.key)


def key_of_part(whole: int, name: str) -> int:
    return digest_of(f"{whole}{PART}{name}".encode("utf-8", "surrogatepass"))


def key_of(key: str) -> int:
    if PART in key:
        whole, _, name = key.partition(PART)
        return key_of_part(key_of(whole), name)
    return digest_of(key.encode("utf-8", "surrogatepass"))


# Taking what a reader yields into the archive, in commits that a crash cannot tear.


@dataclass
class Taken:
    """What one transcript added."""

    events: int = 0
    sessions: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)


class Intake:
    """A run of readings. Call `finish` after the last."""

    def __init__(self, archive: Archive, on_commit: Callable[[], None]) -> None:
        self.batch = Batch(archive)
        self._on_commit = on_commit

    def take(
        self, reading: TranscriptPass, items: Iterable[Item], *, agent: str, version: str, time: int
    ) -> Taken:
        """Store `items`. `time` dates the events of a transcript that has no dates of its own."""
        taken = Taken()
        writers: dict[str, SessionWriter] = {}
        writer = None
        for item in items:
            if isinstance(item, Event):
                if writer and not self._fits(writer, item):
                    self._note(Problem(0, OUT_OF_MEMORY), reading, taken)
                if self.batch.weight > COMMIT_WEIGHT:
                    self._save(reading, writers.values())
                    self.batch.commit()
                    self._on_commit()
                    self.batch.begin()
            elif isinstance(item, SessionFacts):
                if item.id not in writers:
                    name = session_name(self.batch, agent, item.id)
                    writers[item.id] = SessionWriter(
                        self.batch, agent, name, from_start=not reading.start.offset, time=time
                    )
                writer = writers[item.id]
                writer.learn(item)
            elif isinstance(item, Bookmark):
                reading.bookmark = item
            elif not (writer and writer.is_barred):
                self._note(item, reading, taken)
        self._save(reading, writers.values(), version)
        taken.events = sum(writer.added for writer in writers.values())
        taken.sessions = {w.row.name for w in writers.values() if w.added and w.row.started}
        return taken

    def finish(self) -> None:
        self.batch.commit()

    def _fits(self, writer: SessionWriter, event: Event) -> bool:
        """Add the event. False if it is long, and memory ran out."""
        is_long = event.is_long or len(event.before or "") > LONG
        try:
            writer.add(event)
        except MemoryError:
            # SQLite may have undone the whole transaction.
            if not (is_long and self.batch.database.in_transaction):
                raise
            event.text, event.changes, event.before = "", (), None
            return False
        return True

    def _note(self, problem: Problem, reading: TranscriptPass, taken: Taken) -> None:
        # A parser's complaint can quote the line.
        problem = Problem(problem.line, clip(self.batch.clean(problem.reason), _REASON_LENGTH))
        reading.note(problem)
        taken.problems.append(problem)

    def _save(
        self, reading: TranscriptPass, writers: Iterable[SessionWriter], version: str | None = None
    ) -> None:
        for writer in writers:
            if writer.row.id is not None:
                writer.row.save()
                reading.holds(writer.row.id)
        reading.save(version)
