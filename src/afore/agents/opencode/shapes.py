"""The shapes of OpenCode's objects, which are the same in the database and in the older tree."""

from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field


class Times(Struct, gc=False):
    """Milliseconds since the epoch."""

    created: float | None = None
    completed: float | None = None
    start: float | None = None
    end: float | None = None


class Session(Struct, gc=False):
    """What holds for a whole session."""

    id: str
    directory: str | None = None
    title: str | None = None
    parent: str | None = field(default=None, name="parentID")
    time: Times = field(default_factory=Times)


class Place(Struct, gc=False):
    """Where the model was working."""

    cwd: str | None = None


class Message(Struct, gc=False):
    """A turn of the user or a step of the model. What was said is in its parts."""

    role: str
    time: Times = field(default_factory=Times)
    path: Place | None = None
    summary: Any = None


class State(Struct, gc=False):
    """How far a tool call has come."""

    status: str
    input: Any = None
    output: str | None = None
    error: str | None = None
    metadata: dict[str, Any] | None = None
    time: Times = field(default_factory=Times)


class Typed(Struct, gc=False):
    """Any part, when only its type matters."""

    type: str = "untyped"


class Part(Typed, gc=False):
    """One piece of a message."""

    text: str | None = None
    prompt: str | None = None
    mime: str = ""
    synthetic: bool | None = None
    ignored: bool | None = None
    time: Times = field(default_factory=Times)
    tool: str = ""
    state: State | None = None


class Stored(NamedTuple):
    """A message or a part, not yet decoded."""

    id: str
    data: bytes


SESSION = msgspec.json.Decoder(Session)
MESSAGE = msgspec.json.Decoder(Message)
TYPED = msgspec.json.Decoder(Typed)
PART = msgspec.json.Decoder(Part)
