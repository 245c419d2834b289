"""afore with `afore mcp` running, as it is while an agent works, and afore without."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bench.speed.memory import CAN_WATCH, held_by_children
from bench.speed.tables import Row
from bench.speed.timing import MB
from bench.speed.tools import BenchError, Tool

COLD = "afore, no server"

_PING = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
_SECONDS_TO_START = 60


def cold(afore: Tool) -> Tool:
    return replace(afore, variables={**afore.variables, "AFORE_WORKER": "off"})


@contextmanager
def mcp_running(afore: Tool) -> Iterator[int]:
    """Yields the server's process id, once it has loaded and its worker listens."""
    with (
        tempfile.TemporaryFile() as said,
        afore.start("mcp", subprocess.PIPE, said, said) as server,
    ):
        if server.stdin:
            server.stdin.write(_PING)
            server.stdin.flush()
        deadline = time.monotonic() + _SECONDS_TO_START
        while not (said.tell() and any(afore.home.glob(".afore/run/*.sock"))):
            if server.poll() is not None or time.monotonic() > deadline:
                raise BenchError("`afore mcp` did not start a worker.")
            time.sleep(0.05)
        yield server.pid


def memory_rows(server: int) -> Iterator[Row]:
    if CAN_WATCH:
        own, files = held_by_children(server)
        yield Row("The worker's own memory", "MB", {"afore": own / MB})
        yield Row("Files that it has mapped", "MB", {"afore": files / MB})
