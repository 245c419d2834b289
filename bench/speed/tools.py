"""Running a program in its scratch home, and what that costs."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from bench.speed.memory import watching_memory

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
_NO_TELEMETRY = {"DO_NOT_TRACK": "1", "AGENTSVIEW_TELEMETRY_ENABLED": "0"}


class BenchError(Exception):
    """A run whose figures would mean nothing."""


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Cost:
    """Of one run: seconds, bytes, and what it printed."""

    wall: float
    cpu: float
    peak_memory: int
    stdout: str


@dataclass(frozen=True)
class Tool:
    """A program that sees only its own home."""

    program: Path
    home: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    cwd: Path | None = None
    statuses: tuple[int, ...] = (0,)
    """The exit statuses that are no failure."""

    def start(
        self,
        line: str,
        stdin: IO[bytes] | int,
        stdout: IO[bytes],
        stderr: IO[bytes],
        *,
        own_group: bool = False,
    ) -> subprocess.Popen[bytes]:
        clean = {"HOME": str(self.home), "PATH": os.environ.get("PATH", ""), "LANG": "C.UTF-8"}
        return subprocess.Popen(
            [self.program, *shlex.split(line)],
            cwd=self.cwd or self.home,
            env={**clean, **_NO_TELEMETRY, **self.variables},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=own_group,
        )

    def run(self, line: str, *, stdin: str = "", watch_memory: bool = False) -> Cost:
        """Run to the end. Without `watch_memory`, the peak is that of the largest process."""
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
            ExitStack() as stack,
        ):
            os.pwrite(given.fileno(), stdin.encode(), 0)
            began = time.perf_counter()
            process = self.start(line, given, stdout, stderr)
            peaks = stack.enter_context(watching_memory(process.pid)) if watch_memory else {}
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - began
            stack.close()
            process.returncode = code = os.waitstatus_to_exitcode(status)
            if code not in self.statuses:
                said = (_text(stdout) + _text(stderr))[-2000:]
                raise BenchError(f"`{self.program.name} {line}` exited with {code}:\n{said}")
            peak = max(sum(peaks.values()), usage.ru_maxrss * _MAXRSS_UNIT)
            return Cost(wall, usage.ru_utime + usage.ru_stime, peak, _text(stdout))


def bytes_under(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8", "replace")
