"""Looks into the JavaScript by which a model in code mode calls its tools."""

import json
import re
from typing import Any

from afore.agents.patches import BEGINNING

_TOOL = re.compile(r"\btools\.(\w+)\s*\(")
_STRING = r"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`)"""
_LITERAL = re.compile(_STRING, re.DOTALL)
_ARGUMENT = re.compile(
    rf"""[{{,]\s*["']?(cmd|workdir|chars|session_id)["']?\s*:\s*({_STRING}|\d+)\s*(?=[,}}])""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
_ITEMISED = ("exec_command", "shell_command", "write_stdin", "apply_patch", "mcp__")


def is_itemised(script: str) -> bool:
    """Whether it calls tools, and only those for which Codex writes an item."""
    tools = _TOOL.findall(script)
    return bool(tools) and all(tool.startswith(_ITEMISED) for tool in tools)


def only_call(script: str) -> tuple[str, dict[str, Any]] | None:
    """The tool and its arguments, when the script makes one call and spells it out."""
    arguments = {name: _value(literal) for name, literal in _ARGUMENT.findall(script)}
    match _TOOL.findall(script), patches_in(script):
        case ["exec_command"], _ if "cmd" in arguments:
            return "exec_command", arguments
        case ["write_stdin"], _ if "session_id" in arguments:
            return "write_stdin", arguments
        case ["apply_patch"], [patch]:
            return "apply_patch", {"input": patch}
    return None


def patches_in(script: str) -> list[str]:
    return [_value(literal) for literal in _LITERAL.findall(script) if BEGINNING in literal]


def _value(literal: str) -> str:
    return literal if literal.isdigit() else _ESCAPE.sub(_unescaped, literal[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    return _ESCAPED.get(escape[1], escape[1]) if escape[1] else str(json.loads(f'"{escape[0]}"'))
