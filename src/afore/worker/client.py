"""Asking the worker. Whatever goes wrong, the caller can still do the work itself.

This is all that a hook loads while a worker runs. Even `contextlib` would add a tenth to its time.
"""

import _signal  # type: ignore[import-not-found]
import os
import sys
import time

from afore.base.worker_link import GREETING_SECONDS, SILENCE_SECONDS, connect, socket_path

# ruff: noqa: SIM105 - see above

_LARGEST_PAYLOAD = 2_000_000  # The worker would keep the memory that a larger one takes.
_LONGEST_HOOK_SECONDS = 9


def relay_hook(arguments: list[str]) -> tuple[bytes, float | None]:
    """Have the worker answer, and end this process.

    Otherwise return what was read from stdin, and the clock of a request that the worker may have
    begun on.
    """
    began, path = time.monotonic(), _worker_path()
    if not path or os.environ.get("AFORE_HOOK_PROBE"):
        return b"", None
    # The deadline is the worker's to keep. This is for a host that does not read the answer.
    _signal.signal(_signal.SIGALRM, lambda *_: os._exit(0))
    _signal.alarm(_LONGEST_HOOK_SECONDS)
    stdin = _read_payload()
    if not _looks_whole(stdin):
        return stdin, None
    now = time.time()
    answer, was_asked = _ask(path, now, ("hook", arguments, stdin, time.monotonic() - began))
    if answer:
        try:
            _write(1, answer[1])
        finally:
            os._exit(0)
    return stdin, now if was_asked else None


def relay_search(arguments: list[str]) -> int | None:
    """Have the worker run the command line, and return its status; or None if it did not."""
    if not ((path := _worker_path()) and sys.stdout and sys.stderr):
        return None
    streams = [(stream.isatty(), stream.encoding) for stream in (sys.stdout, sys.stderr)]
    columns = os.get_terminal_size(1).columns if sys.stdout.isatty() else None
    try:
        answer, _ = _ask(path, time.time(), ("search", arguments, streams, columns))
        if not answer:
            return None
        status, stdout, stderr = answer
        _write(2, stderr)
        _write(1, stdout)
    except KeyboardInterrupt:
        _write(2, b"afore: Interrupted.\n")
        return 130
    except BrokenPipeError:  # Whoever was reading has had enough.
        return 0
    except OSError:  # Such as a full disk, which the caller will meet too, and report.
        return None
    return status


def _worker_path() -> str | None:
    path = socket_path(os.environ)
    return path if path and os.path.exists(path) else None


def _read_payload() -> bytes:
    """What comes at once. A host need not close the stream, and may write nothing."""
    from select import select  # noqa: PLC0415 - not where no worker runs

    data = b""
    try:
        while select([0], [], [], GREETING_SECONDS)[0] and (piece := os.read(0, 1 << 20)):
            data += piece
            if _looks_whole(data) or len(data) > _LARGEST_PAYLOAD:
                break
    except OSError:  # Whoever reads on meets it again, and notes it.
        pass
    return data


def _looks_whole(payload: bytes) -> bool:
    """The worker parses it, and refuses one that only happened to be cut behind a brace."""
    return len(payload) <= _LARGEST_PAYLOAD and payload.rstrip().endswith(b"}")


def _ask(
    path: str, now: float, job: tuple[object, ...]
) -> tuple[tuple[int, bytes, bytes] | None, bool]:
    """The status, stdout and stderr if they came, and whether the worker got the request."""
    try:
        folder = os.getcwd()
        link, worker = connect(path)
    except (TimeoutError, ConnectionRefusedError):
        _withdraw(path)
        return None, False
    except OSError:
        return None, False
    try:
        link.send((folder, dict(os.environb), now, job))
        # While it works, it keeps saying how long to wait for its next word.
        message = link.receive(SILENCE_SECONDS)
        while isinstance(message, float):
            message = link.receive(message)
    except TimeoutError:
        _end(worker)
        return None, True
    except OSError:
        return None, True
    finally:
        link.close()
    return message, True


def _withdraw(path: str) -> None:
    """Spare later calls the wait. A worker that was only busy listens again when it is free."""
    try:
        os.unlink(path)
    except OSError:
        pass


def _end(worker: int) -> None:
    """It may hold locks, and must not wake up and note as sent what nobody got."""
    try:
        os.kill(worker, _signal.SIGKILL)
    except OSError:
        pass


def _write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]
