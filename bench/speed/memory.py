"""The memory of a process and of all that it starts, from Linux's /proc."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CAN_WATCH = Path("/proc/self/status").exists()

_SECONDS_BETWEEN_SAMPLES = 0.05
_HIGH_WATER = re.compile(r"^VmHWM:\s*(\d+) kB", re.MULTILINE)


@contextmanager
def watching_memory(root: int) -> Iterator[dict[int, int]]:
    """Yields each process's high-water mark in bytes, kept up to date.

    Their sum is an upper bound: peaks need not coincide, and shared pages count in each process.
    """
    peaks: dict[int, int] = {}
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(_SECONDS_BETWEEN_SAMPLES):
            for pid in _family(root):
                # The latest reading, not the largest: until it execs, a child shows its parent's.
                if found := _HIGH_WATER.search(_read(pid, "status")):
                    peaks[pid] = int(found[1]) * 1024

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        finished.set()
        watcher.join()


def held_by_children(root: int) -> tuple[int, int]:
    """In bytes: memory of their own, and pages of files, which the system shares and can drop."""
    said = "".join(_read(pid, "status") for pid in _family(root)[1:])
    own, files = (re.findall(rf"Rss{kind}:\s*(\d+) kB", said) for kind in ("Anon", "File"))
    return sum(map(int, own)) * 1024, sum(map(int, files)) * 1024


def _family(root: int) -> list[int]:
    # Not /proc/PID/task/*/children, which many kernels are built without.
    children: dict[int, list[int]] = {}
    for folder in Path("/proc").glob("[0-9]*"):
        if fields := _read(int(folder.name), "stat").rpartition(")")[2].split():
            children.setdefault(int(fields[1]), []).append(int(folder.name))
    family = [root]
    for pid in family:
        family.extend(children.get(pid, ()))
    return family


def _read(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text("utf-8", "replace")
    except OSError:
        return ""  # It has just ended.
