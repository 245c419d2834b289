"""Shows the arguments of a tool call as text."""

import shlex

from afore.agents.decoding import as_json

_SHELLS = {"sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "cmd"}
_SCRIPT_FLAGS = {"-c", "-lc", "-ic", "-command", "/c"}


def arguments_text(arguments: object) -> str:
    """A `name: value` line for each argument. Strings stay verbatim; the rest is JSON."""
    if isinstance(arguments, dict):
        return "\n".join(f"{name}: {_value_text(value)}" for name, value in arguments.items())
    return "" if arguments is None else _value_text(arguments)


def command_line(command: str | list[str]) -> str:
    """What a person would have typed: the script itself, when a shell was handed one."""
    if isinstance(command, str):
        return command
    if len(command) >= 3 and command[-2].lower() in _SCRIPT_FLAGS:
        program = command[0].replace("\\", "/").rpartition("/")[2]
        if program.lower().removesuffix(".exe") in _SHELLS:
            return command[-1]
    return command[0] if len(command) == 1 else shlex.join(command)


def _value_text(value: object) -> str:
    return value if isinstance(value, str) else as_json(value)
