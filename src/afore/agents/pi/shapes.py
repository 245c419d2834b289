"""The shapes of pi's entries. A field that is not named here is never decoded."""

from typing import Any

import msgspec
from msgspec import Struct


class Header(Struct, rename="camel", gc=False):
    """The first line of a transcript."""

    type: str
    id: str
    cwd: str | None = None
    parent_session: str | None = None
    branched_from: str | None = None


class Block(Struct, gc=False):
    """One piece of a message."""

    type: str = "text"
    text: str | None = None
    thinking: str | None = None
    id: str | None = None
    name: str = ""
    arguments: Any = None


Content = str | list[Block] | None


class Message(Struct, rename="camel", gc=False):
    """What the user, the model, a tool or an extension said."""

    role: str
    content: Content = None
    error_message: str | None = None
    summary: str | None = None
    tool_call_id: str | None = None
    tool_name: str | None = None
    is_error: bool | None = None
    command: str = ""
    output: str = ""
    exit_code: int | None = None
    cancelled: bool | None = None
    full_output_path: str | None = None


class Entry(Struct, gc=False):
    """A line of a transcript, as far as every type agrees."""

    type: str = "untyped"
    id: Any = None
    timestamp: Any = None


class Body(Struct, gc=False):
    """The rest of a line whose type is known."""

    message: Message | None = None
    summary: str | None = None
    content: Content = None
    name: str | None = None


HEADER = msgspec.json.Decoder(Header)
ENTRY = msgspec.json.Decoder(Entry)
BODY = msgspec.json.Decoder(Body)


def text_of(content: Content) -> str:
    if isinstance(content, list):
        return "\n".join(b.text or "" if b.type == "text" else f"[{b.type}]" for b in content)
    return content or ""
