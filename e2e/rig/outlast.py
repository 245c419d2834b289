"""Run a command in the sandbox, then give what it left running the time to end.

The sandbox kills every process when this one exits. Those that were still there are listed in
`/mnt/log/left.txt`.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_PATIENCE_SECONDS = 30


def _others() -> list[str]:
    commands = []
    for folder in Path("/proc").glob("[0-9]*"):
        if int(folder.name) not in (1, os.getpid()):
            with suppress(OSError):
                commands.append((folder / "cmdline").read_text().replace("\0", " "))
    return [command for command in commands if command]  # One that has ended has none.


def main() -> int:
    status = subprocess.call(sys.argv[1:])
    end = time.monotonic() + _PATIENCE_SECONDS
    while (left := _others()) and time.monotonic() < end:
        time.sleep(0.1)
    Path("/mnt/log/left.txt").write_text("\n".join(left))
    return status


if __name__ == "__main__":
    sys.exit(main())
