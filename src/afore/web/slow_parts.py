"""Parts of a page that are slow on a large memory: worked out in a thread, and kept.

A page waits a moment for them. What is not ready by then, the browser asks for again with `wait`.
"""

import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from threading import Lock, Thread
from typing import Any, TypeVar

Value = TypeVar("Value")

_PATIENCE_SECONDS = 0.1
_MOST_KEPT = 32
# What also depends on the work tree is kept for 30 times its cost: no time at all when it is cheap.
_LIFE_PER_COST, _LONGEST_LIFE = 30, 60.0


class _Part:
    def __init__(self, version: Hashable, work: Callable[[], Any], *, lasting: bool) -> None:
        self.version = version
        self.future: Future[Any] = Future()
        self.expires = float("inf")
        Thread(target=self._run, args=(work, lasting), daemon=True).start()

    def _run(self, work: Callable[[], Any], lasting: bool) -> None:  # noqa: FBT001 - a thread's
        began = time.monotonic()
        try:
            value = work()
        except Exception as error:  # noqa: BLE001 - the request that waits for it raises it
            self.expires = 0
            self.future.set_exception(error)
            return
        if not lasting:
            now = time.monotonic()
            self.expires = now + min((now - began) * _LIFE_PER_COST, _LONGEST_LIFE)
        self.future.set_result(value)


class SlowParts:
    """The latest result of each part."""

    def __init__(self) -> None:
        self._parts: dict[Hashable, _Part] = {}
        self._lock = Lock()

    def start(
        self, key: Hashable, version: Hashable, work: Callable[[], Value], *, lasting: bool = False
    ) -> Future[Value]:
        """`lasting` says that `version` covers all that the result depends on."""
        with self._lock:
            part = self._parts.pop(key, None)
            if part is None or part.version != version or part.expires < time.monotonic():
                part = _Part(version, work, lasting=lasting)
            self._parts[key] = part
            if len(self._parts) > _MOST_KEPT:
                del self._parts[next(iter(self._parts))]
            return part.future

    def drop(self, key: Hashable) -> None:
        with self._lock:
            self._parts.pop(key, None)

    def clear(self) -> None:
        with self._lock:
            self._parts.clear()


def ready(*parts: Future[Any], patient: bool) -> list[Any]:
    """The value of each part, or None for one that is still being worked out."""
    wait(parts, None if patient else _PATIENCE_SECONDS)
    return [part.result() if part.done() else None for part in parts]
