"""Claude Code's hooks, each in a context that has been sent nothing yet."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bench.speed.tables import Row
from bench.speed.timing import Timed, median_times
from bench.speed.tools import Tool

_BARE = "python -c pass"
_SHELL = {"tool_name": "Bash", "tool_input": {"command": "python -m pytest -q"}}
_FILE = {"file_path": "src/cart.py", "old_string": "a", "new_string": "b"}
EVENTS: dict[str, tuple[str, dict[str, object]]] = {
    "start": ("SessionStart", {"source": "startup"}),
    "prompt": ("UserPromptSubmit", {"prompt": "$long"}),
    "before a command": ("PreToolUse", {**_SHELL}),
    "before an edit": ("PreToolUse", {"tool_name": "Edit", "tool_input": _FILE}),
    "after a read": ("PostToolUse", {"tool_name": "Read", "tool_input": _FILE}),
    "failed command": ("PostToolUseFailure", {**_SHELL, "error": "KeyError: 'quantity'"}),
    "end of a turn": ("Stop", {}),
}


def hook_rows(afore: Tool, rounds: Sequence[Mapping[str, str]]) -> Iterator[Row]:
    tools = {"afore": afore, _BARE: replace(afore, program=afore.program.with_name("python"))}
    for label, (event, fields) in EVENTS.items():
        payload = json.dumps({"hook_event_name": event, "session_id": "$context", **fields})
        contexts = [
            {"context": f"{label} {number}", "long": json.dumps(each["long"])[1:-1]}
            for number, each in enumerate(rounds)
        ]
        timed = Timed(f"Hook: {label}", {"afore": "hook claude", _BARE: "-c pass"}, payload)
        yield median_times(timed, tools, contexts)
