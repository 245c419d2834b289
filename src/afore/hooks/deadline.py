"""A hook's one deadline, and what the hook says if that comes first."""

import _thread
import json
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from afore.agents.hooks import Answer, Dialect, Request, Trigger, unguarded
from afore.base.values import replace

_SECONDS_TO_READ = 3.0
_TICK_SECONDS = 0.05
_LAST_WORDS_SECONDS = 0.5


class Reply:
    """What to print if the hook ends now. Until the guard has decided, that is a notice."""

    def __init__(self) -> None:
        self.output = b""
        self._undecided = False

    def begin(self, dialect: Dialect, request: Request) -> None:
        self._dialect, self._request = dialect, request
        call = request.call
        self._undecided = request.trigger is Trigger.BEFORE_TOOL and bool(
            call.command or call.edits
        )
        self.excuse("it ran out of time")

    def excuse(self, reason: str) -> None:
        if self._undecided:
            self._write(self._relayed(Answer(notice=unguarded(reason))))

    def settle(self, answer: Answer) -> None:
        if (answer := self._relayed(answer)).text:
            from afore.render.style import quoted_within  # noqa: PLC0415 - most hooks say nothing

            answer = replace(answer, text=quoted_within(answer.text, self._dialect.cap))
        self._write(answer)
        self._undecided = False

    def _relayed(self, answer: Answer) -> Answer:
        is_seen = self._dialect.shows_notices or self._request.trigger is not Trigger.BEFORE_TOOL
        if is_seen or not answer.notice:
            return answer
        return replace(answer, text=f"{answer.text}\nTell the user: {answer.notice}".lstrip())

    def _write(self, answer: Answer) -> None:
        # Escaped to ASCII, which is UTF-8 whatever code page a host reads it in.
        reply = {} if answer == Answer() else self._dialect.reply(self._request, answer)
        # Not even `{}`: a host may take that for a denial.
        self.output = json.dumps(reply).encode() + b"\n" if reply else b""


def _print(output: bytes) -> None:
    while output:
        output = output[os.write(1, output) :]


class Deadline:
    """Of the work and its deadline, whichever ends first ends the process, with status 0."""

    def __init__(
        self,
        spent: float = 0,
        *,
        say: Callable[[bytes], None] = _print,
        on_change: Callable[[float], None] = lambda _: None,
    ) -> None:
        """`spent` is the seconds that the hook has already had."""
        self.on_expiry: Callable[[], None] = lambda: None
        self.reply = Reply()
        self._say, self._on_change = say, on_change
        self._began = time.monotonic() - spent
        self._ending = _thread.allocate_lock()
        self._is_work_done = self._is_released = False
        # A late retry has to get as far as the settings, and the notice that time ran out.
        self.allow(max(_SECONDS_TO_READ, spent + _LAST_WORDS_SECONDS))
        _thread.start_new_thread(self._watch, ())

    def allow(self, seconds: float) -> None:
        """Counted from the beginning."""
        self._end = self._began + seconds
        self._on_change(seconds)
        # A thread cannot interrupt a regular expression, nor a signal a wait inside SQLite.
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGALRM, self._on_alarm)
            left = max(self._end - time.monotonic(), 0.001)
            signal.setitimer(signal.ITIMER_REAL, left, 2 * _LAST_WORDS_SECONDS)

    def _on_alarm(self, *_: object) -> None:
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        self._expire()
        # The thread has begun to end the process. Going back to work would silence it.
        if not self._is_work_done:
            time.sleep(2 * _LAST_WORDS_SECONDS)
            os._exit(0)

    def finish(self, output: bytes) -> NoReturn:
        self._come_first()
        try:
            self._say(output)
        finally:
            os._exit(0)

    def release(self) -> None:
        """The work is done, and the process is to live on. Too late, this does not return."""
        self._come_first()
        self._is_released = True
        signal.setitimer(signal.ITIMER_REAL, 0)

    def _come_first(self) -> None:
        self._is_work_done = True
        if not self._ending.acquire(blocking=False):
            time.sleep(_LAST_WORDS_SECONDS)
            os._exit(0)

    def _watch(self) -> None:
        while time.monotonic() < self._end:
            time.sleep(_TICK_SECONDS)
            if self._is_released:
                return
        self._expire()
        time.sleep(_LAST_WORDS_SECONDS)
        if not self._is_released:  # The host is not reading the answer.
            os._exit(0)

    def _expire(self) -> None:
        if not self._ending.acquire(blocking=False):
            return
        done = _thread.allocate_lock()
        done.acquire()

        def last_words() -> None:
            try:
                with suppress(OSError):
                    self._say(self.reply.output)
                self.on_expiry()
            finally:
                done.release()

        # In a thread of their own, since it may be the disk that is slow.
        _thread.start_new_thread(last_words, ())
        done.acquire(timeout=_LAST_WORDS_SECONDS)
        os._exit(0)
