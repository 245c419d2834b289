"""Claude Code's hooks, each in a context that has been sent nothing yet."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bench.speed.tables import Row
from bench.speed.timing import Timed, median_times
from bench.speed.tools import Tool
from bench.speed.worker import COLD, cold

_BARE = "python -c pass"
_SHELL = {"tool_name": "Bash", "tool_input": {"command": "$command"}}
_FILE = {"file_path": "$file", "old_string": "a", "new_string": "b"}
EVENTS: dict[str, tuple[str, dict[str, object]]] = {
    "start": ("SessionStart", {"source": "startup"}),
    "prompt": ("UserPromptSubmit", {"prompt": "$long"}),
    "before a command": ("PreToolUse", {**_SHELL}),
    "before an edit": ("PreToolUse", {"tool_name": "Edit", "tool_input": _FILE}),
    "after a read": ("PostToolUse", {"tool_name": "Read", "tool_input": _FILE}),
    "failed command": ("PostToolUseFailure", {**_SHELL, "error": "$error"}),
    "end of a turn": ("Stop", {}),
}


def hook_rows(afore: Tool, rounds: Sequence[Mapping[str, str]]) -> Iterator[Row]:
    bare = replace(afore, program=afore.program.with_name("python"))
    tools = {"afore": afore, COLD: cold(afore), _BARE: bare}
    lines = {"afore": "hook claude", COLD: "hook claude", _BARE: "-c pass"}
    for label, (event, fields) in EVENTS.items():
        payload = json.dumps({"hook_event_name": event, "session_id": "$context $tool", **fields})
        contexts = [
            {name: json.dumps(text)[1:-1] for name, text in each.items()}
            | {"context": f"{label} {number}"}
            for number, each in enumerate(rounds)
        ]
        times = median_times(Timed("", lines, payload), tools, contexts).values
        yield Row(f"Hook: {label}", "ms", times)
        multiples = {name: times[name] / times[_BARE] for name in ("afore", COLD)}
        yield Row(f"  in times of {_BARE}", "", multiples)
