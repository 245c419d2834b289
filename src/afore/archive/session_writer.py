"""Adding a reader's events to one session. Doing it again changes nothing."""

import os
import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple

from afore.archive.batch import Batch
from afore.archive.events import event_at
from afore.archive.forgotten import Trace
from afore.archive.forks import Inheritance, copied_from
from afore.archive.phrases import redacted_event
from afore.archive.session_row import SessionRow
from afore.archive.texts import digest_of, lane_of
from afore.history.edits import after_changes, join_changes
from afore.history.events import CALLS, Change, EventKind, Relation, SessionFacts
from afore.history.readings import Event
from afore.history.recalled import is_afore_tool, without_recalled
from afore.history.shell import answered_no, folders_entered, only_runs_afore

_ASIDES = (EventKind.CONTEXT, EventKind.UNKNOWN)
_LATEST_TIME = 32_000_000_000_000  # About the year 3000. Later ones cannot all be shown as dates.
_ROW_WEIGHT = 300
_SHORTEST_SPILLED = 4000
_LONG_OUTPUT = 1_000_000


class _Known(NamedTuple):
    number: int
    turn: int
    digest: int
    exit_code: int | None
    size: int

    def is_revised_by(self, event: Event, digest: int, size: int) -> bool:
        # Once an agent deletes the file that held a long output, only its start can be read.
        if event.kind is EventKind.OUTPUT and size < self.size > _SHORTEST_SPILLED:
            return False
        return (self.digest, self.exit_code) != (digest, event.exit_code)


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
        self._inheritance: Inheritance | None = None
        self._replaying = False
        self._at_opening = from_start or self.row.started is None
        batch.flush()
        query = "SELECT key, number, turn, digest, exit_code, size FROM events WHERE session = ?"
        rows = batch.database.execute(query, (self.row.id,))
        self._known = {key: _Known(*rest) for key, *rest in rows}

    def learn(self, facts: SessionFacts) -> None:
        self.row.learn(facts)
        self._replaying |= facts.replays_parent
        row, forgotten = self.row, self._batch.forgotten
        if not self.is_barred and forgotten.bars(row.name, row.parent, row.relation):
            self.is_barred = True
            forgotten.add_session(row.saved_id())

    def add(self, event: Event) -> None:
        if event.kind is EventKind.OUTPUT and len(event.text) > _LONG_OUTPUT:
            layout, data = None, self._batch.masked_data(event.text)
            # From here on the text is needed only to tell whether there is any.
            event.text = data[:_SHORTEST_SPILLED].decode(errors="ignore")
        else:
            layout = self._clean(event)
            data = event.text.encode()
        key, digest = _key_of(event.key), digest_of(data)
        known = self._known.get(key)
        if event.exit_code and event.exit_code.bit_length() > 32:
            event.exit_code = None  # No system has such a code, and SQLite may not hold it.
        if event.time is not None and 0 <= event.time < _LATEST_TIME:
            self._time = event.time
        if known is None and self._is_inherited(event, key, digest):
            return
        self._at_opening &= event.kind in _ASIDES
        if known is None and self._is_forgotten(event, key, digest):
            return
        call = self._call_of(event)
        if known is None or known.is_revised_by(event, digest, len(data)):
            if known is None and call.changes and event.kind is EventKind.OUTPUT:
                self._keep_original(event, call)
            self._write(event, data, (key, digest), layout, call)
        if event.kind in CALLS:
            call.number = self._known[key].number
            self._calls[event.key] = call

    def _clean(self, event: Event) -> str | None:
        """Mask the event's text. For an edit, make that text and return its layout."""
        clean = self._batch.masked
        if event.changes:
            event.changes = tuple(
                Change(clean(c.path), c.operation, clean(c.old), clean(c.new))
                for c in event.changes
            )
            event.text, layout = join_changes(event.changes)
            return layout
        event.text = clean(event.text)
        if event.kind is EventKind.PROMPT and (own := without_recalled(event.text)) != event.text:
            event.kind = EventKind.PROMPT if own.strip() else EventKind.CONTEXT
            event.text = own.strip() or event.text
        return None

    def _is_forgotten(self, event: Event, key: int, digest: int) -> bool:
        forgotten = self._batch.forgotten
        if not forgotten.has_traces:
            return False
        trace = Trace(key, event.kind.value, digest, self._time)
        if self.is_barred:
            # A fork may copy what the session said after it was forgotten.
            forgotten.add(self.row.saved_id(), trace)
        return forgotten.holds(self.row.id, trace)

    def _is_inherited(self, event: Event, key: int, digest: int) -> bool:
        row, database = self.row, self._batch.database
        if self._inheritance is None:
            parent = row.parent if row.relation == Relation.FORK else None
            if parent is None and self._at_opening:
                parent = copied_from(database, row.agent, row.name, event, (key, digest))
            if parent is None:
                return False
            if row.parent is None:
                row.learn(SessionFacts(row.name, parent=parent, relation=Relation.FORK))
            self._inheritance = Inheritance(database, parent, row.id)
        if self._inheritance.holds(event, key, digest):
            return True
        if not (self._replaying and self._at_opening):
            return False
        # An output comes after its call, so while every call was a copy, so is every output.
        return self._inheritance.take(event, digest) or event.kind is EventKind.OUTPUT

    def _call_of(self, event: Event) -> _Call:
        """The call that `event` is, or that it answers."""
        if event.kind in CALLS:
            command = event.text if event.kind is EventKind.COMMAND else None
            own = is_afore_tool(event.tool) or (command is not None and only_runs_afore(command))
            tool = event.tool and self._batch.clean(event.tool)
            return _Call(None, tool, command, event.changes, not own)
        if event.call is None:
            return _NO_CALL
        return self._calls.pop(event.call, None) or self._stored_call(event.call)

    def _stored_call(self, call_key: str) -> _Call:
        known = self._known.get(_key_of(call_key))
        if known is None or self.row.id is None:
            return _NO_CALL
        self._batch.flush(texts=True)
        archive = self._batch.archive
        call = event_at(archive, self.row.id, known.number)
        if call is None:
            return _NO_CALL
        command = archive.text(call) if call.kind is EventKind.COMMAND else None
        return _Call(call.number, call.tool, command, archive.changes(call), call.searchable)

    def _keep_original(self, output: Event, call: _Call) -> None:
        """Store the file as it was before an edit, unless the earlier events already tell."""
        if output.failed:
            return
        batch, path = self._batch, call.changes[0].path
        place = (self.row.saved_id(), batch.path_id(path))
        if output.before is not None:
            query = "SELECT checksum FROM contents WHERE session = ? AND path = ?"
            if batch.database.execute(query, place).fetchone() != (_checksum(output.before),):
                snapshot = Event(EventKind.SNAPSHOT, f"{output.key}:before", None, path=path)
                data = batch.masked(output.before).encode()
                identity = (_key_of(snapshot.key), digest_of(data))
                if not self._is_forgotten(snapshot, *identity):
                    self._write(snapshot, data, identity, None, replace(call, tool=None))
        after = after_changes(output.before, (c for c in call.changes if c.path == path))
        batch.database.execute("REPLACE INTO contents VALUES (?, ?, ?)", (*place, _checksum(after)))

    def _write(
        self, event: Event, data: bytes, identity: tuple[int, int], layout: str | None, call: _Call
    ) -> None:
        batch, row, kind = self._batch, self.row, event.kind
        key, digest = identity
        stored_digest = digest
        if batch.forgotten.phrases:
            text, layout = redacted_event(data.decode(), layout, batch.forgotten.phrases)
            data = text.encode()
            stored_digest = digest_of(data)
        session = row.saved_id()
        earlier = self._known.get(key)
        number, turn = earlier[:2] if earlier else row.next_place(kind)
        if kind not in _ASIDES:
            row.note(event, self._time, turn)
        failed = event.failed and not (
            call.command and answered_no(call.command, event.exit_code, event.text)
        )
        tool = batch.clean(event.tool) if kind in _ASIDES and event.tool else call.tool
        searchable = call.searchable and kind not in _ASIDES and bool(data)
        # sqlite3 binds an int several times faster than a bool.
        batch.events.append((
            session, number, turn, kind.value, self._time, tool, call.number, int(failed),
            event.exit_code, int(searchable), int(earlier is not None), layout, digest,
            *batch.texts.store(data, stored_digest, lane_of(kind)),
            key, batch.path_id(event.cwd) if event.cwd else None,
        ))  # fmt: skip
        for path, how in _touched(event):
            batch.touches.append((session, number, batch.path_id(path), how))
        batch.weight += len(data) + _ROW_WEIGHT
        self._known[key] = _Known(number, turn, digest, event.exit_code, len(data))
        self.added += 1


def _touched(event: Event) -> list[tuple[str, str]]:
    if event.path:
        return [(event.path, "snapshot" if event.kind is EventKind.SNAPSHOT else "read")]
    if event.kind is EventKind.COMMAND:
        return [
            (folder if folder[:1] == "~" else os.path.join(event.cwd or "", folder), "enter")
            for folder in folders_entered(event.text)
        ]
    return [(path, "edit") for change in event.changes for path in change.paths]


def _key_of(key: str) -> int:
    return digest_of(key.encode("utf-8", "surrogatepass"))


def _checksum(content: str | None) -> int | None:
    return None if content is None else zlib.crc32(content.encode("utf-8", "surrogatepass"))
