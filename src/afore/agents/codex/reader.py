"""Reading Codex's rollouts: messages, forks and subagents."""

import os
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from afore.agents.boilerplate import HostTags, HostText
from afore.agents.codex import FOLDERS, calls, entries
from afore.agents.codex.calls import Calls, Process, progress_in, unwrap
from afore.agents.codex.entries import (
    ENTRY,
    HEADER,
    SKIPPED,
    Git,
    Payload,
    RolloutLine,
    SessionMeta,
    texts_of,
)
from afore.agents.contract import Transcript
from afore.agents.events import Bookmark, EventKind, Problem, Relation, SessionFacts
from afore.agents.files import (
    ANYTHING,
    LONGEST_LINE,
    MEGABYTE,
    MISSHAPEN,
    Line,
    as_text,
    decode,
    entries_on,
    items_in,
    milliseconds,
    read_lines,
)
from afore.agents.long_texts import LONG, joined, narrowed_json
from afore.agents.readings import Event, EventMaker, Item
from afore.agents.tool_calls import give_endings
from afore.base.remembering import Remembered, Watch


def read(transcript: Transcript, start: Bookmark) -> Iterator[Item]:
    if transcript.path.endswith(".json"):
        yield from _read_document(transcript)
        return
    info = _info_of(transcript.path)
    yield info.facts
    start = start if start.offset else Bookmark()
    rollout = _Rollout(
        info, start, before=islice(read_lines(transcript.path, Bookmark()), start.line)
    )
    for line in read_lines(transcript.path, start):
        yield from items_in(line, rollout.interpret)
        rollout.passed(line)
    yield from rollout.at_end(appended=transcript.appended)


def lineage(transcript: Transcript) -> tuple[str, str | None] | None:
    if transcript.path.endswith(".json"):
        return None
    facts = _info_of(transcript.path).facts
    return facts.id, facts.parent


def amend(events: list[Event]) -> None:
    give_endings(events, progress_in)
    kinds = {event.key: event.kind for event in events}
    for event in events:
        if _HOST_TEXT.sort(event).kind is EventKind.OUTPUT:
            unwrap(event, kinds.get(event.call or "", EventKind.COMMAND))


# Sorts Codex's messages by who wrote them, and keeps one of the two copies of each.

_TYPES = frozenset(
    {
        *("message", "reasoning", "UserMessage", "AgentMessage", "Reasoning", "Plan"),
        *("user_message", "agent_message", "agent_reasoning", "agent_reasoning_raw_content"),
        *("error", "warning", "stream_error"),
    }
)

_NOTICES = ("subagent_notification", "user_shell_command", "user_action")
_TAGS = HostTags(
    (
        *_NOTICES,
        "hook_prompt",
        "environment_context",
        "user_instructions",
        "turn_aborted",
        "system-reminder",
        "recommended_plugins",
        r"(?:skills|plugins|apps)_instructions",
        r"ide_\w+",
    )
)
_INSTRUCTIONS = re.compile(
    r"\A\s*# AGENTS\.md instructions(?: for |\n).*?(?:</INSTRUCTIONS>\s*|\Z)", re.DOTALL
)
_EDITOR_OPENINGS = ("# Context from my IDE setup", "# Files mentioned by the user")
_REQUEST = re.compile(r"^#+ My request(?: for Codex)?:\s*", re.MULTILINE)
# Codex keeps adding tags. Should a user type such a message, its other copy still counts.
_ONE_ELEMENT = re.compile(
    r"\s*(?:<(skill|[a-z]+[_ ][a-z_ ]+)>.*</\1>|</?image\b[^>]*>)\s*", re.DOTALL
)
_SORTED_OPENINGS = tuple(f"<{tag}" for tag in (*_NOTICES, "hook_prompt", "environment_context"))
_WARNINGS = ("Warning: apply_patch was requested via", "Warning: The maximum number of unified")
_WAITING = 16

_HOST_TEXT = HostText(
    phrases=(
        r"\AContinue working toward the active thread goal\.(?s:.*)",
        # What a reviewer of approvals is sent: the other session's transcript.
        r"\AThe following is the Codex agent history (?:whose|added since) (?s:.*)",
        rf"\A## Code review guidelines:(?s:.*?){_REQUEST.pattern}",
    ),
    context=(
        *("codex_internal_context", "goal_context", "in-app-browser-context"),
        "system[_-]instructions?",
    ),
    notices=("codex_delegation",),
)


class Copy(Enum):
    """Codex writes a message once as the model saw it, and once as the user did."""

    MODEL = auto()
    SCREEN = auto()
    ONLY = auto()


class Said(NamedTuple):
    """A message, or one voice in it."""

    kind: EventKind
    text: str
    copy: Copy


class Twins:
    """The messages of this turn whose other copy has not come yet."""

    def __init__(self) -> None:
        self._waiting: deque[Said] = deque(maxlen=_WAITING)

    @property
    def awaits_prompt(self) -> bool:
        return bool(self._waiting) and self._waiting[-1].kind is EventKind.PROMPT

    def is_first(self, said: Said) -> bool:
        """Whether `said` is new. If so it waits for its twin; if not, its twin waits no longer."""
        if said.copy is Copy.ONLY:
            return True
        # The start of a very long text is enough to know its twin by.
        said = said._replace(text=said.text[: LONG // 2 if said.copy is Copy.SCREEN else LONG])
        for first in self._waiting:
            if first.kind is said.kind and first.copy is not said.copy and _alike(first, said):
                self._waiting.remove(first)
                return False
        self._waiting.append(said)
        return True


def _alike(first: Said, second: Said) -> bool:
    one, other = (said.text.replace("[image]", "").strip() for said in (first, second))
    # The model's copy can have more: a plan, a citation, a picture's label.
    screen, model = (one, other) if first.copy is Copy.SCREEN else (other, one)
    return screen in model


def said_in(payload: Payload) -> Iterator[Said]:
    """What was said in a payload of one of `_TYPES`."""
    return (said for said in _said_in(payload) if said.text and not said.text.isspace())


def _said_in(payload: Payload) -> Iterator[Said]:
    texts = texts_of(payload.content or payload.message or payload.text)
    match payload.type:
        case "message":
            yield from _model_message(payload, texts)
        case "UserMessage" | "user_message":
            yield from _user_message(texts, Copy.SCREEN)
        case "agent_message" if payload.content:
            yield Said(EventKind.NOTICE, joined(texts), Copy.ONLY)
        case "AgentMessage" | "agent_message" | "Plan":
            yield Said(EventKind.REPLY, joined(texts), Copy.SCREEN)
        case "error" | "warning" | "stream_error":
            yield Said(EventKind.CONTEXT, joined(texts), Copy.ONLY)
        case _:
            copy = Copy.MODEL if payload.type == "reasoning" else Copy.SCREEN
            summary = texts_of(payload.summary or payload.summary_text)
            for text in (*summary, *texts, *texts_of(payload.raw_content)):
                yield Said(EventKind.THINKING, text, copy)


def _model_message(payload: Payload, texts: list[str]) -> Iterator[Said]:
    if payload.role == "assistant":
        yield Said(EventKind.REPLY, joined(texts), Copy.MODEL)
        return
    sources = payload.marks.content_item_kinds or [] if payload.marks else []
    if len(sources) != len(texts):
        sources = ["unknown"] * len(texts)
    typed = []
    for source, text in zip(sources, texts, strict=True):
        if source.startswith("hooks."):
            yield Said(EventKind.CONTEXT, text, Copy.ONLY)
        elif payload.role == "user" and _may_be_typed(source, text):
            typed.append(text)
    yield from _user_message(typed, Copy.MODEL)


def _may_be_typed(source: str, text: str) -> bool:
    """Whether a part of a user message is worth sorting: it is not plainly the host's alone."""
    if source.startswith("user.") or text.lstrip().startswith(_SORTED_OPENINGS):
        return True
    return source == "unknown" and not (_ONE_ELEMENT.fullmatch(text) or text.startswith(_WARNINGS))


def _user_message(texts: list[str], copy: Copy) -> Iterator[Said]:
    typed = []
    for text in texts:
        words, blocks = _TAGS.part(_INSTRUCTIONS.sub("", text))
        for tag, content in blocks:
            if tag in _NOTICES:
                yield Said(EventKind.NOTICE, content.strip(), copy)
            elif tag == "hook_prompt":
                yield Said(EventKind.CONTEXT, content.strip(), copy)
        if words.lstrip().startswith(_EDITOR_OPENINGS):
            words = _REQUEST.split(words, maxsplit=1)[-1]
        typed.append(words)
    yield Said(EventKind.PROMPT, joined(filter(None, typed)), copy)


# Works out from the top of a rollout which session it is, and where that came from.

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HEADER_LINES = 3


class RolloutInfo(NamedTuple):
    """What holds for a whole rollout."""

    facts: SessionFacts
    first_ordinal: int = 0
    """Lines numbered below this are a subagent's copy of its parent's."""


def _info_of(path: str) -> RolloutInfo:
    headers = _headers(path) or [SessionMeta()]
    own = headers[0]
    replayed = next((other.id for other in headers if other.id != own.id), None)
    return _info_from(own, path, replayed)


def _info_from(header: SessionMeta, path: str, replayed: str | None = None) -> RolloutInfo:
    name = os.path.basename(path).partition(".")[0]
    session = header.id or next(iter(_UUID.findall(name)), name)
    spawner = header.parent_thread_id or _spawner(header)
    base = (header.history_base or {}).get("thread_id")
    # A rewind has a base too, but that is the same thread.
    parents = (spawner, header.forked_from_id, replayed, base)
    parent = next((named for named in parents if isinstance(named, str) and named != session), None)
    first_ordinal = header.subagent_history_start_ordinal
    is_copy = bool(replayed or header.forked_from_id)
    git = header.git or Git()
    facts = SessionFacts(
        session,
        cwd=header.cwd,
        # A subagent has no prompt to serve as its title, only its task.
        title=_title(path, session) or (spawner and _task(header)),
        parent=parent,
        relation=(Relation.SUBAGENT if spawner else Relation.FORK) if parent else None,
        branch=git.branch,
        remote=git.repository_url,
        replays_parent=is_copy and header.history_base is None and first_ordinal is None,
    )
    return RolloutInfo(facts, first_ordinal or 0)


def _task(header: SessionMeta) -> str | None:
    is_guardian = header.source == {"subagent": {"other": "guardian"}}
    return "Review of approvals" if is_guardian else header.agent_path


def _spawner(header: SessionMeta) -> str | None:
    match header.source:
        case {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}:
            return parent
    return None


def _headers(path: str) -> list[SessionMeta]:
    headers = []
    for line in islice(read_lines(path, Bookmark()), _HEADER_LINES):
        if b'"session_meta"' not in line.data and line.number > 1:
            continue
        for entry in entries_on(replace(line), ENTRY):
            if entry.type == "session_meta" or (entry.type is None and entry.id):
                body = replace(line, data=bytes(entry.payload)) if entry.payload else line
                headers += entries_on(body, HEADER)[:1]
    return headers


def _title(path: str, session: str) -> str | None:
    root = next((above for above in PurePath(path).parents if above.name in FOLDERS), None)
    if root is None:
        return None
    index = str(root.parent / "session_index.jsonl")
    try:
        return _TITLES.get(index, partial(_titles, index)).get(session)
    except OSError:
        return None


_TITLES = Remembered[dict[str, str]](1)


def _titles(index: str, watch: Watch) -> dict[str, str]:
    watch(index)
    titles = {}
    for line in read_lines(index, Bookmark()) if os.path.getsize(index) else ():
        try:
            entry = decode(line.data, ANYTHING)
        except MISSHAPEN:
            continue  # That session's first prompt serves as its title.
        match entry:
            case {"id": str(session), "thread_name": str(title)} if title:
                titles[session] = title
    return titles


# Reads a Codex rollout. The lines of a turn refer to each other, so it resumes between turns.

_TURN_STARTS = ("task_started", "turn_started")
_TURN_ENDS = ("task_complete", "turn_complete", "turn_aborted")


def _read_document(transcript: Transcript) -> Iterator[Item]:
    """The oldest format: one JSON object, whose items are counted as lines."""
    try:
        document = _decode_document(transcript)
    except MISSHAPEN as error:
        yield _info_from(SessionMeta(), transcript.path).facts
        yield Problem(0, str(error))
        return
    info = _info_from(document.session, transcript.path)
    yield info.facts
    rollout = _Rollout(info, Bookmark(), milliseconds(document.session.timestamp))
    for number, item in enumerate(document.items, 1):
        line = Line(number, 0, bytes(item), complete=True)
        yield from items_in(line, rollout.interpret)
        rollout.passed(line)
    yield from rollout.at_end(appended=False)


def _decode_document(transcript: Transcript) -> entries.Document:
    if transcript.size > LONGEST_LINE:
        raise ValueError(f"larger than {LONGEST_LINE // MEGABYTE} MB")
    with open(transcript.path, "rb") as file:
        return decode(narrowed_json(file.read()), entries.DOCUMENT)


class _Rollout:
    """Turns lines into items. Whatever it needs to know, it learns again after a bookmark."""

    def __init__(
        self,
        info: RolloutInfo,
        start: Bookmark,
        time: int | None = None,
        before: Iterable[Line] = (),
    ) -> None:
        """The lines `before` the bookmark are read only if a command from there is polled."""
        self._info = info
        self._cwd = info.facts.cwd
        self._time = time
        self._passed = start
        self._can_resume = bool(start.offset)
        self._before = before
        self._running: dict[str, Process] = {}
        self._calls, self._twins = Calls(self._left_running), Twins()
        self._keys: Counter[str] = Counter()
        self._last_keyed = 0

    def passed(self, line: Line) -> None:
        if line.complete:
            self._passed = line.after

    def at_end(self, *, appended: bool) -> Iterator[Item]:
        yield from self._calls.output_so_far()
        if not appended:
            yield self._passed
        elif not self._can_resume:
            # Older versions mark no turns. The next reading starts over, but these lines were read.
            yield Bookmark(0, self._passed.line)

    def interpret(self, line: Line) -> list[Item]:
        entry = decode(line.data, entries.ENTRY)
        if entry.ordinal is not None and entry.ordinal < self._info.first_ordinal:
            return []
        body = entry.payload or line.data
        if entry.type is None and (entry.record_type or entry.id):
            self._time = milliseconds(entry.timestamp) or self._time
            return []
        if entry.type in ("session_meta", "turn_context"):
            cwd = decode(body, entries.HEADER).cwd
            self._cwd = cwd if cwd and entry.type == "turn_context" else self._cwd
            return []
        kind = entry.type or "untyped"
        if kind in ("event_msg", "response_item"):
            outer = decode(body, entries.KIND)
            kind = outer.type
            if kind == "item_completed" and outer.item:
                body, kind = outer.item, decode(outer.item, entries.KIND).type
        if kind in SKIPPED or (entry.metadata and entry.metadata.compaction_output):
            return []
        if kind in _TYPES or kind in calls.TYPES or kind == "compacted":
            return self._content(kind, decode(body, entries.PAYLOAD), entry, line)
        return self._marker(kind, entry, line)

    def _left_running(self, name: str) -> Process | None:
        if name not in self._running and self._before:
            earlier = _Rollout(self._info, Bookmark())
            for line in self._before:
                items_in(line, earlier.interpret)
            self._running, self._before = earlier._running | self._running, ()
        return self._running.pop(name, None)

    def _content(
        self, kind: str, payload: entries.Payload, entry: RolloutLine, line: Line
    ) -> list[Item]:
        if kind in calls.TYPES:
            time = milliseconds(entry.timestamp) or self._time
            return [*self._calls.events(payload, EventMaker(line.key, time, self._cwd))]
        if kind == "compacted":
            text = payload.message
            return [self._event(EventKind.SUMMARY, text, entry, line)] if text else []
        fresh = filter(self._twins.is_first, said_in(payload))
        return [_HOST_TEXT.sort(self._event(said.kind, said.text, entry, line)) for said in fresh]

    def _marker(self, kind: str, entry: RolloutLine, line: Line) -> list[Item]:
        has_begun = self._twins.awaits_prompt or self._cwd != self._info.facts.cwd
        if kind in _TURN_STARTS and has_begun:
            return []  # Its prompt or its folder came first, and a bookmark here would lose that.
        if kind in _TURN_STARTS or kind in _TURN_ENDS:
            return self._between_turns(entry, line)
        event = self._event(EventKind.UNKNOWN, as_text(line.data).strip(), entry, line)
        event.tool = kind
        return [event]

    def _between_turns(self, entry: RolloutLine, line: Line) -> list[Item]:
        items: list[Item] = [*self._calls.abandoned_scripts(), *self._calls.output_so_far()]
        self._running |= self._calls.still_running()
        self._calls, self._twins = Calls(self._left_running), Twins()
        self._cwd = self._info.facts.cwd
        # Keys count the messages of one millisecond, so a bookmark must not fall among them.
        if line.complete and (milliseconds(entry.timestamp) or 1) > self._last_keyed:
            self._can_resume = True
            items.append(line.after)
        return items

    def _event(self, kind: EventKind, text: str, entry: RolloutLine, line: Line) -> Event:
        """An event keyed by its time, which unlike its id or its line survives a migration."""
        time = milliseconds(entry.timestamp)
        self._last_keyed = max(self._last_keyed, time or 0)
        stem = f"{kind}-{time}" if time else f"{kind}-{line.key}"
        self._keys[stem] += 1
        return Event(kind, f"{stem}-{self._keys[stem]}", time or self._time, text, self._cwd)
