"""Ending the process on time, whatever it is waiting for."""

import _thread
import os
import signal
import time
from collections.abc import Callable
from typing import NoReturn

_TICK_SECONDS = 0.05
_LAST_WORDS_SECONDS = 0.5


class Deadline:
    """Of the work and its deadline, whichever ends first ends the process, with status 0."""

    def __init__(self, seconds: float, on_expiry: Callable[[], None]) -> None:
        self.on_expiry = on_expiry
        self._began = time.monotonic()
        self._ending = _thread.allocate_lock()
        self.allow(seconds)
        _thread.start_new_thread(self._watch, ())

    def allow(self, seconds: float) -> None:
        """Counted from the beginning."""
        self._end = self._began + seconds
        # A thread cannot interrupt a regular expression, nor a signal a wait inside SQLite.
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGALRM, lambda *_: self._expire())
            signal.setitimer(signal.ITIMER_REAL, max(self._end - time.monotonic(), 0.001))

    def finish(self, output: bytes) -> NoReturn:
        if not self._ending.acquire(blocking=False):
            time.sleep(_LAST_WORDS_SECONDS)
            os._exit(0)
        try:
            while output:
                output = output[os.write(1, output) :]
        finally:
            os._exit(0)

    def _watch(self) -> None:
        while time.monotonic() < self._end:
            time.sleep(_TICK_SECONDS)
        self._expire()
        time.sleep(_LAST_WORDS_SECONDS)  # The host is not reading the answer.
        os._exit(0)

    def _expire(self) -> None:
        if not self._ending.acquire(blocking=False):
            return
        done = _thread.allocate_lock()
        done.acquire()

        def last_words() -> None:
            try:
                self.on_expiry()
            finally:
                done.release()

        # In a thread of their own, since it may be the disk that is slow.
        _thread.start_new_thread(last_words, ())
        done.acquire(timeout=_LAST_WORDS_SECONDS)
        os._exit(0)
