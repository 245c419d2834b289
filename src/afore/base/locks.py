"""Locks between afore's own processes. The system frees one when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from afore.base.errors import BusyError
from afore.base.files import make_private_folder


@contextmanager
def exclusive(afore_home: Path, name: str, *, wait: float) -> Iterator[None]:
    """Hold the lock called `name`, waiting up to `wait` seconds for it (negative: for ever)."""
    from filelock import FileLock, Timeout  # noqa: PLC0415 - 37 ms, and readers take no lock

    path = make_private_folder(afore_home / "locks") / f"{name}.lock"
    lock = FileLock(path, timeout=wait, mode=0o600)
    try:
        lock.acquire(poll_interval=0.01)
    except Timeout as error:
        raise BusyError(
            f"Another afore process holds the lock {path}.", hint="Try again when it has finished."
        ) from error
    try:
        yield
    finally:
        lock.release()


def is_held(afore_home: Path, name: str) -> bool:
    """Whether another process is seen to hold that lock just now."""
    try:
        with suppress(OSError), exclusive(afore_home, name, wait=0):
            pass
    except BusyError:
        return True
    return False
