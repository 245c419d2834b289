"""Answering what was asked before stdin closed. The SDK would drop those answers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

_GRACE_SECONDS = 5
_POLL_SECONDS = 0.02

_Incoming = SessionMessage | Exception


@asynccontextmanager
async def drained_stdio() -> AsyncIterator[
    tuple[ObjectReceiveStream[_Incoming], ObjectSendStream[SessionMessage]]
]:
    """The SDK's stdio streams, whose input ends only when no request is open, or after a grace."""
    unanswered: set[types.RequestId | None] = set()
    to_server, requests = anyio.create_memory_object_stream[_Incoming]()
    replies, from_server = anyio.create_memory_object_stream[SessionMessage]()

    async def pass_in() -> None:
        async with stdin, to_server:
            async for item in stdin:
                match item:
                    case SessionMessage(message=types.JSONRPCRequest(id=request)):
                        unanswered.add(request)
                await to_server.send(item)
            with anyio.move_on_after(_GRACE_SECONDS):  # A cancelled request is never answered.
                while unanswered:  # noqa: ASYNC110 - waited on once, at the very end
                    await anyio.sleep(_POLL_SECONDS)

    async def pass_out() -> None:
        async with stdout, from_server:
            async for item in from_server:
                await stdout.send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    unanswered.discard(item.message.id)

    async with stdio_server() as (stdin, stdout), anyio.create_task_group() as tasks:
        tasks.start_soon(pass_in)
        tasks.start_soon(pass_out)
        async with requests, replies:
            yield requests, replies
