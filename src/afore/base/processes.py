"""Ending a program that afore started."""

import os
import signal
import subprocess
import sys
from contextlib import suppress


def end_tree(process: subprocess.Popen[bytes]) -> None:
    """Kill `process`, which was started in a session of its own, and all that it started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # The group is empty.
            os.killpg(process.pid, signal.SIGKILL)
    elif process.returncode is None:
        ending = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
        subprocess.run(ending, capture_output=True, check=False)
