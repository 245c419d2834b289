"""Finding a program, using a second core, and ending a program that afore started."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

# ruff: noqa: PLC0415 - every search loads this module, and most need none of these imports


def find_program(variables: Mapping[str, str], name: str) -> str | None:
    """Its absolute path. Windows, or a `.` on PATH, would prefer one in the repository."""
    name += ".exe" if os.name == "nt" else ""
    for folder in filter(os.path.isabs, os.get_exec_path(variables)):
        if os.path.isfile(path := os.path.join(folder, name)) and os.access(path, os.X_OK):
            return path
    return None


def end_tree(process: "Popen[bytes]") -> None:
    """Kill `process`, which was started in a session of its own, and all that it started."""
    import signal
    import subprocess

    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # The group is empty.
            os.killpg(process.pid, signal.SIGKILL)
    elif process.returncode is None:
        ending = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
        subprocess.run(ending, capture_output=True, check=False)


def side_by_side(calls: Sequence[Callable[[], object]]) -> None:
    """Make every call, on two threads if there are several. The first error is raised here.

    Importing `concurrent.futures` for this would add 5 ms to a search.
    """
    waiting = iter(list(calls))  # Both threads draw from it.
    errors: list[Exception] = []

    def work() -> None:
        try:
            for call in waiting:
                call()
        except Exception as error:  # noqa: BLE001 - it is raised again below
            errors.append(error)

    if len(calls) < 2:
        work()
    else:
        from threading import Thread

        helper = Thread(target=work)
        helper.start()
        work()
        helper.join()
    if errors:
        raise errors[0]
