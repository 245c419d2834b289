"""The rows that history and records have in common."""

import os
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from string import Template

from bench.speed.memory import CAN_WATCH
from bench.speed.tables import Row
from bench.speed.tools import BenchError, Cost, Tool

MB = 1_000_000


@dataclass(frozen=True)
class Timed:
    """A command to time. Its lines and `stdin` may name the `$variables` of a round."""

    label: str
    lines: Mapping[str, str]
    """The arguments, for each tool that takes part."""
    stdin: str = ""
    """It may also name the `$tool`."""


def median_times(
    timed: Timed, tools: Mapping[str, Tool], rounds: Iterable[Mapping[str, str]]
) -> Row:
    """Tools take turns, each round in another order, so that load falls on all of them alike."""
    names = [name for name in timed.lines if name in tools]
    times: dict[str, list[float]] = {name: [] for name in names}
    for variables in rounds:
        for name in names:
            stdin = Template(timed.stdin).substitute(variables, tool=name)
            line = Template(timed.lines[name]).substitute(variables)
            times[name].append(tools[name].run(line, stdin=stdin).wall * 1000)
        names = names[1:] + names[:1]
    return Row(timed.label, "ms", {name: statistics.median(runs) for name, runs in times.items()})


def running_time_until(tool: Tool, line: str, is_done: Callable[[], bool], step: float) -> float:
    """How many seconds a command has run when `is_done` first holds. It is then ended.

    All its processes are paused for each look, so that looking takes no core from them.
    """
    with tempfile.TemporaryFile() as output:
        resumed, seconds = time.perf_counter(), 0.0
        process = tool.start(line, subprocess.DEVNULL, output, output, own_group=True)

        def send(number: signal.Signals) -> None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, number)

        try:
            while True:
                time.sleep(step)
                has_ended = process.poll() is not None
                send(signal.SIGSTOP)
                seconds += time.perf_counter() - resumed
                if is_done():
                    return seconds
                if has_ended:
                    raise BenchError(f"`{line}` ended without doing what was waited for.")
                resumed = time.perf_counter()
                send(signal.SIGCONT)
        finally:
            send(signal.SIGKILL)
            process.wait()


def first_index_rows(
    costs: Mapping[str, Cost], stored: Mapping[str, int], input_bytes: int
) -> Iterator[Row]:
    def each(figure: Callable[[Cost], float]) -> dict[str, float]:
        return {name: figure(cost) for name, cost in costs.items()}

    speeds = each(lambda cost: input_bytes / MB / cost.wall)
    counted = "all processes" if CAN_WATCH else "largest process only"
    yield Row("First index", "s", each(lambda cost: cost.wall))
    yield Row("First index, CPU", "s", each(lambda cost: cost.cpu))
    yield Row("First index, speed", "MB/s", speeds, more_is_better=True)
    yield Row(f"Peak memory, {counted}", "MB", each(lambda cost: cost.peak_memory / MB))
    yield Row("Store / input", "", {name: size / input_bytes for name, size in stored.items()})
