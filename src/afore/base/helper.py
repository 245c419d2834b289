"""A second process that works ahead of this one, so that a long job has two cores.

It changes nothing on disk, and so can be killed at any moment. Whatever it does not deliver, the
caller has to do itself.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Queue
from threading import Thread
from typing import TypeVar

T = TypeVar("T")

_MOST_WAITING = 16
_AHEAD_FROM = 3

_waiting: Queue[bytes] = Queue(_MOST_WAITING)


class Helper:
    """Runs one generator at a time. Without a process, each yields nothing."""

    def __init__(self, process: "subprocess.Popen[bytes] | None" = None) -> None:
        self._process = process

    def stream(self, generate: Callable[..., Iterator[T]], *arguments: object) -> Iterator[T]:
        """Start `generate`, which is a module's function. Its values end early if it fails."""
        process, self._process = self._process, None
        if process and process.stdin:
            with suppress(OSError):
                pickle.dump((generate, arguments), process.stdin)
                process.stdin.flush()
                return self._received(process)
        return iter(())

    def _received(self, process: "subprocess.Popen[bytes]") -> Iterator[T]:
        with suppress(EOFError, OSError, ValueError, MemoryError, pickle.UnpicklingError):
            while process.stdout and (message := pickle.load(process.stdout)):  # noqa: S301 - from our own child
                yield message[0]
            self._process = process


@contextmanager
def second_process() -> Iterator[Helper]:
    """A helper that ends with this block. `multiprocessing` would run `__main__` again."""
    # -P keeps the working folder, which may be anybody's repository, off the import path.
    command = [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve()", __file__]
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    except OSError:
        process = None
    if process is None:
        yield Helper()
        return
    try:
        yield Helper(process)
    finally:
        process.kill()
        with suppress(BrokenPipeError), process:
            pass  # This closes its pipes, and waits for it.


def is_ahead() -> bool:
    """For a generator in the helper: whether it has time for work that the caller could do."""
    return _waiting.qsize() >= _AHEAD_FROM


def serve() -> None:
    """Be the helper, until the caller has gone. It must be running this very copy of afore."""
    gc.set_threshold(100_000)  # As in the program itself.
    Thread(target=_send, daemon=True).start()
    try:
        while sys.argv[1] == __file__:
            generate, arguments = pickle.load(sys.stdin.buffer)  # noqa: S301 - from our own parent
            for value in generate(*arguments):
                _waiting.put(pickle.dumps((value,)))
            _waiting.put(pickle.dumps(()))
    finally:
        os._exit(0)


def _send() -> None:
    try:
        while True:
            sys.stdout.buffer.write(_waiting.get())
            sys.stdout.buffer.flush()
    finally:
        os._exit(0)
