"""A progress bar on stderr, when that is a terminal and the work is long enough to need one."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_WORTH_A_BAR_BYTES = 2_000_000
_WORTH_TELLING_COUNT = 100
_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None] | None]:
    """Yields a function to call with the bytes done and the total; None off a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress  # noqa: PLC0415 - rich is slow to import, and only for terminals
    from rich.console import Console  # noqa: PLC0415

    bar = progress.Progress(
        progress.SpinnerColumn(finished_text="·"),
        "{task.description}",
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    task = bar.add_task(label)
    with ExitStack() as shown:

        def update(done: int, total: int) -> None:
            if total >= _WORTH_A_BAR_BYTES and not bar.live.is_started:
                shown.enter_context(bar)
            bar.update(
                task,
                completed=done,
                total=total,
                description="Indexing" if done == total else label,
            )

        yield update


@contextmanager
def counting(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the items done and the total, for work that can take hours.

    A terminal gets one line, rewritten. A log or an agent gets a new one every few seconds.
    """
    at_terminal, due, shown = sys.stderr.isatty(), 0.0, ""

    def update(done: int, total: int) -> None:
        nonlocal due, shown
        if total >= _WORTH_TELLING_COUNT and time.monotonic() >= due:
            shown = f"{label}: {done:,} of {total:,}. Stopping loses nothing."
            sys.stderr.write(f"\r{shown}" if at_terminal else f"afore: {shown}\n")
            sys.stderr.flush()
            due = time.monotonic() + (0.2 if at_terminal else _SECONDS_BETWEEN_LINES)

    try:
        yield update
    finally:
        if at_terminal and shown:
            sys.stderr.write(f"\r{' ' * len(shown)}\r")
