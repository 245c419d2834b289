"""Writes a session as Claude Code or Codex would have."""

import difflib
import json
import os
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

Json = dict[str, object]
Plan = Sequence[tuple[str, str]]
"""Each item's status and text."""

_SECONDS_TO_TYPE = 70
_SECONDS_PER_LINE = 4


@dataclass
class Clock:
    """The story's time, which transcripts and commits share."""

    now: datetime

    def advance(self, seconds: int) -> str:
        self.now += timedelta(seconds=seconds)
        return f"{self.now:%Y-%m-%dT%H:%M:%S}.000Z"


class _Lines:
    def __init__(self, session: str, cwd: Path, clock: Clock, file: str) -> None:
        self._session, self._cwd, self._clock, self._file = session, cwd, clock, file
        self._entries: list[Json] = []

    def save(self, home: Path) -> None:
        path = home / self._file
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (json.dumps(e, ensure_ascii=False, separators=(",", ":")) for e in self._entries)
        path.write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="\n")
        os.utime(path, (self._clock.now.timestamp(),) * 2)

    def _append(self, entry: Json) -> None:
        self._entries.append({"timestamp": self._clock.advance(_SECONDS_PER_LINE)} | entry)

    def _next_id(self) -> uuid.UUID:
        return uuid.uuid5(uuid.UUID(self._session), str(len(self._entries)))


class Claude(_Lines):
    """A transcript of Claude Code."""

    def __init__(self, session: str, cwd: Path, clock: Clock) -> None:
        folder = re.sub(r"[^A-Za-z0-9]", "-", str(cwd))[-200:]
        super().__init__(session, cwd, clock, f".claude/projects/{folder}/{session}.jsonl")

    def prompt(self, text: str) -> None:
        self._clock.advance(_SECONDS_TO_TYPE)
        self._row("user", text)

    def thinking(self, text: str) -> None:
        self._row("assistant", [{"type": "thinking", "thinking": text, "signature": ""}])

    def reply(self, text: str) -> None:
        self._row("assistant", [{"type": "text", "text": text}])

    def plan(self, items: Plan) -> None:
        todos = [{"content": text, "status": status, "activeForm": text} for status, text in items]
        self._tool("TodoWrite", {"todos": todos}, "Todos updated.", {"newTodos": todos})

    def read(self, file: str, text: str) -> None:
        path = str(self._cwd / file)
        shown = "\n".join(f"{number}\t{line}" for number, line in enumerate(text.splitlines(), 1))
        details = {"type": "text", "file": {"filePath": path, "content": text}}
        self._tool("Read", {"file_path": path}, shown, details)

    def command(self, line: str, output: str, code: int) -> None:
        output = f"Exit code {code}\n{output.rstrip()}" if code else output.rstrip()
        passed = {"stdout": output, "stderr": "", "interrupted": False}
        details = f"Error: {output}" if code else passed
        self._tool("Bash", {"command": line}, output, details, is_error=bool(code))

    def edit(self, path: Path, before: str | None, after: str, old: str | None, new: str) -> None:
        target: Json = {"file_path": str(path)}
        details: Json = {"filePath": str(path), "originalFile": before}
        if old is None:
            details |= {"type": "create" if before is None else "update", "content": after}
            self._tool("Write", target | {"content": after}, f"Wrote {path}.", details)
        else:
            details |= {"oldString": old, "newString": new}
            arguments = target | {"old_string": old, "new_string": new}
            self._tool("Edit", arguments, f"The file {path} has been updated.", details)

    def _tool(self, name: str, arguments: Json, output: str, details: object, **flag: bool) -> None:
        call = f"toolu_{self._next_id().hex[:24]}"
        self._row("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output, **flag}
        self._row("user", [result], toolUseResult=details)

    def _row(self, role: str, content: object, **fields: object) -> None:
        parent = self._entries[-1]["uuid"] if self._entries else None
        ids = {"uuid": str(self._next_id()), "parentUuid": parent, "sessionId": self._session}
        place = {"cwd": str(self._cwd), "gitBranch": "main", "isSidechain": False}
        message = {"role": role, "content": content}
        self._append({"type": role, **ids, **place, "message": message, **fields})


class Codex(_Lines):
    """A rollout of Codex."""

    def __init__(self, session: str, cwd: Path, clock: Clock) -> None:
        file = f".codex/sessions/{clock.now:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{session}.jsonl"
        super().__init__(session, cwd, clock, file)
        self._line("session_meta", id=session, cwd=str(cwd), source="cli", git={"branch": "main"})

    def prompt(self, text: str) -> None:
        self._clock.advance(_SECONDS_TO_TYPE)
        self._line("event_msg", type="task_started", turn_id=str(self._next_id()))
        self._line("turn_context", cwd=str(self._cwd))
        self._response("message", role="user", content=[{"type": "input_text", "text": text}])
        self._item("UserMessage", content=[{"type": "text", "text": text}])

    def thinking(self, text: str) -> None:
        self._item("Reasoning", summary_text=[text])
        self._response("reasoning", summary=[{"type": "summary_text", "text": text}])

    def reply(self, text: str) -> None:
        """In the story, Codex replies only at the end of a turn."""
        self._item("AgentMessage", content=[{"type": "Text", "text": text}])
        self._response("message", role="assistant", content=[{"type": "output_text", "text": text}])
        self._line("event_msg", type="task_complete", last_agent_message=text)

    def plan(self, items: Plan) -> None:
        call = f"call_{self._next_id().hex[:20]}"
        plan = json.dumps({"plan": [{"step": text, "status": status} for status, text in items]})
        self._response("function_call", name="update_plan", arguments=plan, call_id=call)
        self._response("function_call_output", call_id=call, output="Plan updated")

    def read(self, file: str, text: str) -> None:
        self.command(f"cat {file}", text, 0)

    def command(self, line: str, output: str, code: int) -> None:
        self._item(
            "CommandExecution",
            command=["/bin/bash", "-lc", line],
            cwd=self._cwd.as_uri(),
            status="failed" if code else "completed",
            aggregated_output=output,
            exit_code=code,
        )

    def edit(self, path: Path, before: str | None, after: str, *_replaced: str | None) -> None:
        if before is None:
            mark, change = "A", {"type": "add", "content": after}
        else:
            old, new = (text.splitlines(keepends=True) for text in (before, after))
            _from, _to, *hunks = difflib.unified_diff(old, new, n=1)
            mark, change = "M", {"type": "update", "unified_diff": "".join(hunks)}
        file = path.relative_to(self._cwd).as_posix()
        said = f"Success. Updated the following files:\n{mark} {file}\n"
        self._item("FileChange", changes={str(path): change}, status="completed", stdout=said)

    def _item(self, kind: str, **item: object) -> None:
        item = {"type": kind, "id": f"item-{self._next_id()}"} | item
        self._line("event_msg", type="item_completed", item=item)

    def _response(self, kind: str, **payload: object) -> None:
        self._line("response_item", type=kind, **payload)

    def _line(self, kind: str, **payload: object) -> None:
        self._append({"type": kind, "payload": payload})


Transcript = Claude | Codex
AGENTS: dict[str, type[Transcript]] = {"claude": Claude, "codex": Codex}
