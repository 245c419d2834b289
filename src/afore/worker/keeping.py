"""Keeping a worker for as long as `afore mcp` runs."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread

from afore.base.environment import Environment
from afore.base.worker_link import SILENCE_SECONDS, socket_path

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 60.0


@contextmanager
def worker_running(env: Environment) -> Iterator[None]:
    """Start a worker, and another whenever it ends. Nothing that it does can fail the block."""
    if socket_path(env.variables) is None:
        yield
        return
    keeper = _Keeper(env)
    Thread(target=keeper.keep, daemon=True).start()
    try:
        yield
    finally:
        keeper.stop()


class _Keeper:
    def __init__(self, env: Environment) -> None:
        self._env = env
        self._worker: subprocess.Popen[bytes] | None = None
        self._stopped = Event()
        self._starting = Lock()

    def keep(self) -> None:
        pause = 0.0
        while not self._stopped.wait(pause):
            # One that cannot start, as during an upgrade, is tried ever more rarely.
            pause = 0 if self._serves() else min(2 * pause, _LONGEST_PAUSE)
            pause = max(pause, _SHORTEST_PAUSE)

    def stop(self) -> None:
        with self._starting:
            self._stopped.set()
        if (worker := self._worker) and worker.stdin:
            worker.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(SILENCE_SECONDS)
            worker.kill()

    def _serves(self) -> bool:
        """Run one worker to its end, and tell whether it got as far as listening."""
        with self._starting:
            if self._stopped.is_set():
                return False
            try:
                self._worker = worker = self._start()
            except OSError:
                return False
        with worker:
            said = worker.stdout and worker.stdout.read(1)
            worker.wait()
        return bool(said)

    def _start(self) -> subprocess.Popen[bytes]:
        # A new program and no fork: after an upgrade it is the new code, and macOS allows it.
        # It ends when its stdin does, so also when this process is killed. In a session of its
        # own, it keeps serving other agents while the user suspends this one.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "afore.worker.serving"],
            cwd="/",
            env={**self._env.variables, "AFORE_HOME": str(self._env.afore_home)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
