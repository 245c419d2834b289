"""The shapes of Gemini CLI's entries. A field that is not named here is never decoded."""

from typing import Any

import msgspec
from msgspec import Raw, Struct, field


class Header(Struct, rename="camel", gc=False):
    """What opens a chat."""

    session_id: str
    project_hash: str = ""


class Document(Header, kw_only=True):
    """A whole chat, as versions up to 0.28 at least wrote it."""

    messages: list[Raw]
    summary: str | None = None


class Response(Struct, gc=False):
    """What a tool gave the model."""

    response: dict[str, Any] = {}


class Part(Struct, rename="camel", gc=False):
    """One piece of a message, or of a tool's result."""

    text: str | None = None
    thought: Any = None
    function_response: Response | None = None
    inline_data: Raw = Raw()


Content = str | list[Part | str] | Part | None


class Thought(Struct, gc=False):
    """One step of the model's thinking."""

    subject: str | None = None
    description: str | None = None


class Call(Struct, rename="camel", gc=False):
    """A tool call, with its result once there is one."""

    name: str
    id: str | None = None
    args: Any = None
    status: str | None = None
    timestamp: Any = None
    result: Content = None
    result_display: Any = None


class Message(Struct, rename="camel", gc=False):
    """What the user, the model or the host said."""

    content: Content = None
    display_content: Content = None
    thoughts: list[Thought] | None = None
    tool_calls: list[Call] | None = None


class Update(Struct, rename="camel", gc=False):
    """New values for fields of the chat."""

    session_id: str | None = None
    summary: str | None = None
    messages: list[Raw] | None = None


class Entry(Struct, rename="camel", gc=False):
    """A line of a chat, as far as is needed to tell what it is."""

    id: Any = None
    type: str | None = None
    timestamp: Any = None
    session_id: Any = None
    update: Update | None = field(default=None, name="$set")
    patch: Raw = field(default=Raw(), name="$patch")
    rewind: Raw = field(default=Raw(), name="$rewindTo")


HEADER = msgspec.json.Decoder(Header)
DOCUMENT = msgspec.json.Decoder(Document)
ENTRY = msgspec.json.Decoder(Entry)
MESSAGE = msgspec.json.Decoder(Message)


def parts_of(content: Content) -> list[Part]:
    parts = content if isinstance(content, list) else [content]
    return [Part(text=part) if isinstance(part, str) else part for part in parts if part]


def texts_of(content: Content) -> list[str]:
    """What was said aloud: no thought, call or result."""
    parts = (part for part in parts_of(content) if not part.thought)
    return [part.text or "[image]" for part in parts if part.text or part.inline_data]
