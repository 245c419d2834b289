"""Turns the text form of an agent transcript into the entries of the JSONL form."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

_ROLES = {"user:": "user", "assistant:": "assistant"}
_MARKER = re.compile(r"\[(Thinking|Tool call|Tool result)\] ?(.*)")
_ARGUMENT = re.compile(r"  (\w+)(?:: ?|=)(.*)")
# A value goes on over further lines as it is, so a line of YAML in it can look like an argument.
_FREE_TEXT = {
    "contents": ("path",),
    "old_string": ("new_string", "path"),
    "new_string": ("replace_all", "path"),
    "command": ("description", "working_directory", "block_until_ms", "required_permissions"),
}


def text_entries(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    for role, marker, first, body in _sections(lines):
        if marker == "Tool call":
            blocks = _call_blocks(first.strip(), body)
        elif marker == "Tool result":
            own, prose = _indented(body)
            result = {"type": "tool_result", "name": first.partition(" ")[0], "content": own}
            blocks = [result, _text(prose)]
        elif marker == "Thinking":
            own, prose = ("\n".join([first, *body]), "") if first else _indented(body)
            blocks = [{"type": "thinking", "thinking": own}, _text(prose)]
        else:
            blocks = [_text("\n".join(body))]
        yield {"role": role, "message": {"content": blocks}}


def _sections(lines: Iterable[str]) -> Iterator[tuple[str, str, str, list[str]]]:
    """The role, the marker, the rest of the marker's line, and the lines under it."""
    role, marker, first, in_query = "", "", "", False
    body: list[str] = []
    for line in lines:
        # The user may paste a transcript, so nothing inside a query opens a section.
        new_role = None if in_query else _ROLES.get(line.rstrip())
        found = _MARKER.match(line) if role == "assistant" else None
        if new_role or found:
            if role:
                yield role, marker, first, body
            role, body = new_role or role, []
            marker, first = found.groups() if found else ("", "")
            continue
        body.append(line)
        if role == "user":
            in_query = (in_query or line.startswith("<user_query>")) and "</user_query>" not in line
    if role:
        yield role, marker, first, [] if role == "user" and _is_unfinished(body) else body


def _is_unfinished(message: list[str]) -> bool:
    """Whether the editor's tags have begun, and the user's words have not yet ended."""
    text = "\n".join(message).lstrip()
    return text.startswith("<") and "</user_query>" not in text


def _indented(body: list[str]) -> tuple[str, str]:
    """The indented lines under a marker, and the model's words after them."""
    end = next((n for n, line in enumerate(body) if line[:1].strip()), len(body))
    return textwrap.dedent("\n".join(body[:end])).strip("\n"), "\n".join(body[end:])


def _call_blocks(tool: str, body: list[str]) -> list[dict[str, Any]]:
    values: dict[str, list[str]] = {}
    name = ""
    for line in body[:-1] if body[-1:] == [""] else body:
        found = _ARGUMENT.fullmatch(line)
        if found and found[1] not in values and found[1] in _FREE_TEXT.get(name, (found[1],)):
            name, line = found.groups()  # noqa: PLW2901 - the rest of it is the value's first line
        values.setdefault(name, []).append(line)
    arguments = {name or "input": "\n".join(lines) for name, lines in values.items()}
    return [{"type": "tool_use", "name": tool, "input": arguments}]


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
