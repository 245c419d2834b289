"""A running `afore mcp`, its worker, and telling who answered a call."""

import os
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from afore.base.worker_link import connect, socket_path

HAS_WORKER = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no worker")
TRACED = {"PYTHONPROFILEIMPORTTIME": "1"}


def wait_for(condition):
    for _ in range(3000):
        if result := condition():
            return result
        time.sleep(0.02)
    raise AssertionError("it never happened")


def address(machine):
    return Path(socket_path(machine.variables))


def worker_of(machine, *, other_than=None):
    """Wait until a worker is free, and return its process id."""

    def ask():
        with suppress(OSError):
            link, pid = connect(str(address(machine)), 5)
            link.close()
            return pid != other_than and pid

    return wait_for(ask)


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    status = Path(f"/proc/{pid}/stat")  # In a container, nobody may be there to reap an orphan.
    with suppress(OSError):
        return status.read_text().rpartition(")")[2].split()[0] != "Z"
    return True


@contextmanager
def serving(folder, **variables):
    """Yields the server, once a worker listens."""
    with folder.start("mcp", **variables) as server:
        try:
            worker_of(folder.machine)
            yield server
        finally:
            server.kill()


def traced(folder, *arguments, **options):
    """Run afore as a process. The result also has what it `loaded`, and whether it `was_warm`."""
    result = folder.spawn(*arguments, **TRACED, **options)
    lines = result.stderr.splitlines(keepends=True)
    result.loaded = {x.rpartition("|")[2].strip() for x in lines if x.startswith("import time:")}
    result.stderr = "".join(x for x in lines if not x.startswith("import time:"))
    result.was_warm = "afore.base.environment" not in result.loaded
    return result


def warm(folder, *arguments, stdin="", **options):
    """A call that the worker answered. On a busy machine a client may not wait for it.

    Each try has `$try` in its stdin replaced, so that it can be a new session.
    """
    for number in range(20):
        worker_of(folder.machine)
        result = traced(folder, *arguments, stdin=stdin.replace("$try", str(number)), **options)
        if result.was_warm:
            return result
    raise AssertionError("the worker never answered")
