"""One request in the worker: the same code as without one, in the client's circumstances."""

import io
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from datetime import UTC, datetime
from importlib import import_module
from threading import Lock

from afore.base.environment import Environment
from afore.base.memory import give_back_freed_memory
from afore.base.values import replace
from afore.base.worker_link import SILENCE_SECONDS, Link
from afore.cli.running import run_process
from afore.cli.searching import plain_search
from afore.history.opening import close_kept_index, keep_index_open
from afore.hooks.deadline import Deadline
from afore.hooks.main import is_whole, run_hook
from afore.usage.deliveries import Moment

BEAT_SECONDS = 0.05


def load() -> None:
    """Prepare a process that lasts, and import what a hook loads only when its moment comes."""
    for name in ("answering", *(each for each in Moment if each is not Moment.SUBAGENT)):
        import_module(f"afore.delivery.{name}")
    keep_index_open()
    give_back_freed_memory()


def rest() -> None:
    """Let go of what only pays while requests keep coming."""
    close_kept_index()


class Job:
    """Answers a client. If the link closes with no answer, the client does the work itself."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._sending = Lock()
        self._is_awaited = False
        self._silence = SILENCE_SECONDS

    def run(self) -> None:
        try:
            self._link.send(os.getpid())
            folder, variables, now, (kind, *details) = self._link.receive(SILENCE_SECONDS)
            self._is_awaited = True
            with _as_client(folder, variables):
                env = replace(Environment.current(), now=datetime.fromtimestamp(now, UTC))
                (self._hook if kind == "hook" else self._search)(env, *details)
        except OSError:  # The client has gone, or its folder has.
            pass
        finally:
            with self._sending:
                self._is_awaited = False
                self._link.close()

    def beat(self) -> bool:
        """Show the client that work goes on. False if it has gone without its answer."""
        with self._sending:
            try:
                if self._is_awaited:
                    self._link.send(self._silence)
            except OSError:
                return False
        return True

    def _hook(self, env: Environment, arguments: Sequence[str], stdin: bytes, spent: float) -> None:
        if not is_whole(stdin):
            return
        deadline = Deadline(spent, say=self._answer, on_change=self._allow)
        output = run_hook(arguments, lambda: stdin, env, deadline)
        deadline.release()
        self._answer(output)

    def _allow(self, seconds: float) -> None:
        """Should this process freeze, the client needs most of the deadline for the work."""
        if (silence := max(seconds / 3, 3 * BEAT_SECONDS)) < self._silence:
            self._silence = silence
            self.beat()

    def _search(
        self,
        env: Environment,
        arguments: Sequence[str],
        streams: Sequence[tuple[bool, str]],
        columns: int | None,
    ) -> None:
        if not plain_search(arguments):
            return
        stdout, stderr = (_Stream(encoding, is_terminal=is_it) for is_it, encoding in streams)
        with redirect_stdout(stdout), redirect_stderr(stderr):
            status = run_process(arguments, env, columns)
        self._answer(stdout.buffer.getvalue(), stderr.buffer.getvalue(), status)

    def _answer(self, stdout: bytes, stderr: bytes = b"", status: int = 0) -> None:
        with self._sending, suppress(OSError):
            self._is_awaited = False
            self._link.send((status, stdout, stderr))


class _Stream(io.TextIOWrapper):
    """Stands in for one of the client's."""

    buffer: io.BytesIO

    def __init__(self, encoding: str, *, is_terminal: bool) -> None:
        super().__init__(io.BytesIO(), encoding)
        self._is_terminal = is_terminal

    def isatty(self) -> bool:
        return self._is_terminal


@contextmanager
def _as_client(folder: str, variables: dict[bytes, bytes]) -> Iterator[None]:
    """For the whole process, since libraries read these too, and the zone is the C library's."""
    os.chdir(folder)
    for name in os.environb.keys() - variables.keys():
        del os.environb[name]
    for name, value in variables.items() - os.environb.items():
        os.environb[name] = value
    time.tzset()
    try:
        yield
    finally:
        os.chdir("/")  # Or the folder's disk could not be unmounted.
