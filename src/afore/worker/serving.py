"""The worker's life: wait to be the only one, listen, answer in turn, and end with `afore mcp`."""

import fcntl
import gc
import os
import socket
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from select import select
from threading import Event, Thread
from typing import TYPE_CHECKING, NoReturn

from afore.base.files import make_private_folder
from afore.base.remembering import Watch, watch_erasures
from afore.base.worker_link import PACKAGE, Link, by_short_name, is_private, socket_path

if TYPE_CHECKING:
    from afore.worker.jobs import Job

_IDLE_SECONDS = 5.0
_REST_AFTER_SECONDS = 120.0
_HEAVY_SECONDS = 2.0
"""A job that takes so much processor time has indexed something, and Python keeps that memory."""


class _Worker:
    def __init__(self, path: str) -> None:
        self._path = path
        self._lock_path = path.removesuffix(".sock") + ".lock"
        self._listener: socket.socket | None = None
        self._job: Job | None = None
        self._is_busy = Event()
        self._source, self._erasures = Watch(), Watch()
        self._last_job = time.monotonic()
        self._host = os.uname().nodename

    def serve(self) -> NoReturn:
        Thread(target=self._end_with_server, daemon=True).start()
        folder = make_private_folder(Path(self._path).parent)
        if not is_private(str(folder)):
            folder.chmod(0o700)
        self._source(*_source_files())
        # One worker serves all agents. The others wait here, small, until its server has gone.
        self._lock = os.open(self._lock_path, os.O_CREAT | os.O_RDWR, 0o600)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        self._erasures = watch_erasures(folder.parent)
        from afore.worker import jobs  # noqa: PLC0415 - not while waiting

        jobs.load()
        gc.freeze()
        Thread(target=self._beat, args=[jobs.BEAT_SECONDS], daemon=True).start()
        listener = self._listen()
        os.write(1, b"\n")
        while True:
            is_called = select([listener], [], [], _IDLE_SECONDS)[0]
            if not self._is_current():
                self._end()
            if not is_called and time.monotonic() - self._last_job > _REST_AFTER_SECONDS:
                jobs.rest()
            if is_called:
                with suppress(ConnectionError):
                    self._run(jobs.Job(Link(listener.accept()[0])))
            # A client that waited in vain took the name away. Those who wait now come first.
            if not os.path.exists(self._path) and not select([listener], [], [], 0)[0]:
                with closing(listener):
                    listener = self._listen()

    def _listen(self) -> socket.socket:
        """The socket gets its name only once it is private and listens."""
        draft = self._path.removesuffix(".sock") + ".new"
        Path(draft).unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        by_short_name(listener.bind, draft)
        os.chmod(draft, 0o600)
        listener.listen()
        os.replace(draft, self._path)
        self._listener = listener
        return listener

    def _run(self, job: "Job") -> None:
        began, self._job = time.process_time(), job
        self._is_busy.set()
        job.run()
        self._is_busy.clear()
        self._last_job = time.monotonic()
        if time.process_time() - began > _HEAVY_SECONDS:
            self._end()
        gc.collect(1)  # Now that nobody waits.

    def _is_current(self) -> bool:
        """False after an upgrade, and after afore's home was removed.

        Also once something was forgotten, since memory and open files may still hold it.
        """
        # The socket is named for the host, and macOS renames that with the network.
        if not self._erasures.sees_no_change() or os.uname().nodename != self._host:
            return False
        with suppress(OSError):
            has_lock = os.path.samestat(os.fstat(self._lock), os.stat(self._lock_path))
            return has_lock and self._source.sees_no_change()
        return False

    def _beat(self, seconds: float) -> None:
        while self._is_busy.wait():
            time.sleep(seconds)
            # A client that is interrupted would have taken its own work along.
            if self._job and not self._job.beat():
                self._end()

    def _end_with_server(self) -> None:
        os.read(0, 1)
        self._end()

    def _end(self) -> NoReturn:
        if self._listener:
            with suppress(OSError):
                os.unlink(self._path)
        os._exit(0)


def _source_files() -> Iterator[str]:
    """An installer replaces every file. In a checkout, any one can change."""
    if os.path.basename(os.path.dirname(PACKAGE)).endswith("-packages"):
        yield from (os.path.join(PACKAGE, "__init__.py"), os.path.dirname(PACKAGE))
    else:
        yield from map(str, Path(PACKAGE).rglob("*.py"))


if __name__ == "__main__":
    gc.set_threshold(100_000)
    if address := socket_path(os.environ):
        _Worker(address).serve()
