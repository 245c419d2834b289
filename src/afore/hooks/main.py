"""The top of a hook. Whatever happens, it exits 0 on time, with a valid reply or none."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import NoReturn

from afore.agents.hooks import (
    Dialect,
    Payload,
    Request,
    ToolUse,
    Trigger,
    dialect_of,
)
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.values import replace
from afore.hooks.deadline import Deadline, Reply

_LARGEST_PAYLOAD = 64_000_000


class PayloadError(AforeError):
    """What came on stdin is not one JSON object."""


class DeadlineError(AforeError):
    """The hook was not done in time."""


class HookSettingsError(AforeError):
    """Something under `[hooks]` is wrong. `afore list deliveries` says what."""


def run_hook_process(
    arguments: Sequence[str],
    env: Environment | None = None,
    *,
    spent: float = 0,
    stdin: bytes = b"",
    asked_at: float | None = None,
) -> NoReturn:
    """The keywords tell of a try at the worker: its seconds, what it read, and its clock."""
    deadline, output = Deadline(spent), b""
    with suppress(BaseException):  # Also an interrupt, and a failure to note a failure.
        env = env or Environment.current()
        if env.variables.get("AFORE_HOOK_PROBE") == "1":
            deadline.finish(b"afore-ok\n")
        deadline.on_expiry = partial(_note, env, DeadlineError("No payload came."))
        if asked_at:
            env = replace(env, now=datetime.fromtimestamp(asked_at, UTC))
        read = partial(_read_stdin, stdin)
        output = run_hook(arguments, read, env, deadline, is_retry=bool(asked_at))
    deadline.finish(output)


def run_hook(
    arguments: Sequence[str],
    read: Callable[[], bytes],
    env: Environment,
    deadline: Deadline | None = None,
    *,
    is_retry: bool = False,
) -> bytes:
    """What to print. A retry has the clock of a try whose answer never arrived."""
    reply = deadline.reply if deadline else Reply()
    try:
        agent, event, *_ = (*arguments, "", "")
        dialect, payload = dialect_of(agent), _payload(read())
        if host := dialect.other_host(payload):
            agent, dialect = host, dialect_of(host)
        request = dialect.request(payload, event)
        if not _needs_attention(request):
            return b""
        if dialect.runs_powershell(env.variables):
            request = replace(request, call=request.call.in_powershell())
        reply.begin(dialect, request)
        env = replace(env, agent=agent, session=request.session)
        env = env.at(request.cwd) if os.path.isdir(env.path(request.cwd)) else env
        _answer(env, dialect, request, reply, deadline, is_retry=is_retry)
    except Exception as error:  # noqa: BLE001 - no failure of ours may stop an agent
        reply.excuse(f"the hook failed ({type(error).__name__})")
        _note(env, error)
    return reply.output


def _read_stdin(beginning: bytes) -> bytes:
    data, piece = bytearray(beginning), beginning
    # A host need not close the stream once it has written a whole object.
    while not (piece.rstrip().endswith(b"}") and is_whole(data)):
        if not (piece := os.read(0, 1 << 20)):
            break
        data += piece
        if len(data) > _LARGEST_PAYLOAD:
            raise PayloadError(f"It is over {_LARGEST_PAYLOAD:,} bytes.")
    return bytes(data)


def is_whole(data: bytes | bytearray) -> bool:
    try:
        _payload(data)
    except PayloadError:
        return False
    return True


def _payload(data: bytes | bytearray) -> Payload:
    try:
        text = data.decode(json.detect_encoding(data), "replace")
        # On Windows, Cursor's PowerShell wrapper can put two byte order marks in front.
        payload = json.loads(text.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError) as error:
        raise PayloadError("It is not JSON.") from error
    if not isinstance(payload, dict):
        raise PayloadError("It is not an object.")
    return payload


def _needs_attention(request: Request) -> bool:
    if request.trigger in (Trigger.BEFORE_TOOL, Trigger.AFTER_TOOL):
        return request.call != ToolUse()
    return request.trigger is not Trigger.NOTHING


def _answer(
    env: Environment,
    dialect: Dialect,
    request: Request,
    reply: Reply,
    deadline: Deadline | None,
    *,
    is_retry: bool,
) -> None:
    from afore.delivery.answering import answer  # noqa: PLC0415 - after the early exit
    from afore.delivery.hook_call import HookCall, hook_settings  # noqa: PLC0415

    settings = hook_settings(env)
    if settings.faults:
        _note(env, HookSettingsError(settings.faults[0]))
    with HookCall(env, dialect, request, settings) as hook:
        if deadline:
            deadline.on_expiry = lambda: _hand_over(hook.env)  # The checkout that it has got to.
            deadline.allow(settings.deadline)
        hook.on_verdict, hook.is_retry = reply.settle, is_retry
        answer(hook)
        reply.settle(hook.answer)


def _hand_over(env: Environment) -> None:
    """What most often takes this long is the first index of a large store."""
    from afore.delivery.capture import IndexJob, wake_indexer  # noqa: PLC0415

    with suppress(OSError):
        wake_indexer(env, IndexJob(str(env.cwd)))
    _note(env, DeadlineError("The hook ran out of time."))


def _note(env: Environment, error: Exception) -> None:
    from afore.base.failures import record_failure  # noqa: PLC0415 - only a failure pays for it

    record_failure(env, "hook", error)
