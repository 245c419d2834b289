"""The shapes of Claude Code's rows. A field that is not named here is never decoded."""

from typing import Any

import msgspec
from msgspec import Raw, Struct


class Block(Struct, gc=False):
    """One piece of a message, or of a tool's result."""

    type: str = "text"
    text: str | None = None
    thinking: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: "str | list[Block | str] | Block | None" = None
    is_error: bool | None = None
    tool_name: str | None = None
    title: str | None = None
    url: str | None = None


Content = str | list[Block | str] | Block | None


class Message(Struct, gc=False):
    """What the model's API was sent, or sent back."""

    content: Content = None
    model: str | None = None


class Link(Struct, rename="camel", gc=False):
    """A pointer from a row to somewhere else."""

    kind: str | None = None
    session_id: str | None = None
    original_cwd: str | None = None
    worktree_branch: str | None = None


class Row(Struct, rename="camel", gc=False):
    """A line of a transcript."""

    type: str = "untyped"
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: Any = None
    session_id: str | None = None
    request_session_id: str | None = None
    forked_from: Link | str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    message: Message | str | None = None
    tool_use_result: Raw = Raw()
    attachment: Raw = Raw()
    origin: Link | str | None = None
    subtype: str | None = None
    content: Content = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    custom_title: str | None = None
    agent_name: str | None = None
    ai_title: str | None = None
    worktree_session: Link | None = None

    @property
    def said(self) -> Content:
        if isinstance(self.message, Message):
            return self.message.content
        return self.message or self.content


class ResultRow(Struct, rename="camel", gc=False):
    """Where in a line a tool's result stands, twice."""

    type: str = "untyped"
    message: Raw = Raw()
    tool_use_result: Raw = Raw()


class Typed(Struct, gc=False):
    """Any entry, when only its type matters."""

    type: str = "untyped"


class Attachment(Struct, rename="camel", gc=False):
    """What a queued message or a hook added to a turn."""

    prompt: Content = None
    content: Content = None
    message: Any = None
    blocking_error: Any = None
    command_mode: str | None = None
    origin: Link | str | None = None
    is_meta: bool | None = None


class Details(Struct, rename="camel", gc=False):
    """The host's own record of a tool's result."""

    stdout: Raw = Raw()
    interrupted: bool | None = None
    background_task_id: str | None = None
    return_code_interpretation: str | None = None
    original_file: str | None = None
    original_file_contents: str | None = None


ROW = msgspec.json.Decoder(Row)
RESULT_ROW = msgspec.json.Decoder(ResultRow)
TYPED = msgspec.json.Decoder(Typed)
ATTACHMENT = msgspec.json.Decoder(Attachment)
DETAILS = msgspec.json.Decoder(Details)


def blocks_of(content: Content) -> list[Block]:
    parts = content if isinstance(content, list) else [content]
    return [Block(text=part) if isinstance(part, str) else part for part in parts if part]


def text_of(content: Content) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(map(_block_text, blocks_of(content)))


def _block_text(block: Block) -> str:
    if block.text is not None or block.type == "text":
        return block.text or ""
    named = " ".join(filter(None, (block.tool_name, block.title, block.url)))
    return text_of(block.content) or named or f"[{block.type}]"
