"""Using a second core for pure Python, where that is cheap and safe."""

import sys
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_A_FORK = 3000
"""How many items make up for starting a process."""


def map_on_two_cores(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """As `map`. The function is a module's own, and touches no file or database."""
    # A fork copies only one thread, and on macOS it breaks system libraries.
    if len(items) < WORTH_A_FORK or sys.platform != "linux" or threading.active_count() > 1:
        return _mapped(function, items)
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor  # noqa: PLC0415 - rare
    from multiprocessing import get_context  # noqa: PLC0415

    ours, theirs = items[: len(items) // 2], items[len(items) // 2 :]
    try:
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            rest = pool.submit(_mapped, function, theirs)
            return _mapped(function, ours) + rest.result()
    except (OSError, NotImplementedError, BrokenExecutor):  # A sandbox may allow no such process.
        return _mapped(function, items)


def _mapped(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(map(function, items))
