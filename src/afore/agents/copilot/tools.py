"""Copilot CLI's tool calls and their results, as events."""

import re

from afore.agents.copilot.shapes import Data, Text
from afore.agents.moments import Moment, exited
from afore.agents.toolkits import Arguments, Toolkit, replacement
from afore.agents.whole_files import temporary_file
from afore.history.events import Change, Operation
from afore.history.readings import Event

_EDITORS = ("str_replace_editor", "str_replace", "edit", "create", "insert")
_EXIT = re.compile(r"(?:\A|\n)<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>\s*\Z")
_SAVED = re.compile(r"Output too large to read at once \([^)\n]*\)\. Saved to: ([^\r\n]+)")
_SPILL = re.compile(r"\d+-copilot-tool-output-[\w-]+\.txt")


def _changes(tool: str, path: str, arguments: Arguments) -> tuple[Change, ...]:
    if tool not in _EDITORS or arguments.get("command") == "view":
        return ()
    match arguments:
        case {"file_text": str(content)}:
            return (Change(path, Operation.WRITE, new=content),)
        case {"insert_line": int(), "new_str": str(new)}:
            return (Change(path, Operation.OTHER, new=new),)
        case {"old_str": str(old)} if isinstance(new := arguments.get("new_str", ""), str):
            return (replacement(path, old, new),)
    return ()


TOOLS = Toolkit(
    shells=("bash", "powershell", "local_shell"),
    file_arguments=("path",),
    changes=_changes,
    searches=("grep", "rg", "glob"),
    planner="update_todo",
)


def result_event(moment: Moment, data: Data) -> Event:
    text = _text(data.result) or _text(data.error)
    output = moment.output(data.tool_call_id, text, failed=data.success is False)
    code = data.shell_execution.exit_code if data.shell_execution else None
    if found := _EXIT.search(text):
        output.text = text[: found.start()]
        code = int(found[1]) if code is None else code
    if code is not None:
        exited(output, code)
    if saved := _SAVED.match(text):
        output.text = temporary_file(saved[1].strip(), _SPILL) or output.text
    return output


def _text(result: Text | str | None) -> str:
    return (result.content or result.message if isinstance(result, Text) else result) or ""
