"""Giving memory back, and making do under a limit on it, where native code would just abort."""

import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def require_room(size: int) -> None:
    """Raise MemoryError unless this many more bytes can be had. None of them is touched."""
    bytes(size)


def spare_address_space() -> None:
    """Under `ulimit -v`, keep glibc from setting 64 MB of it aside for each thread."""
    if sys.platform == "linux":
        import resource  # noqa: PLC0415 - Windows lacks it

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            _call_glibc("mallopt", _M_ARENA_MAX, 1)


def release_freed() -> None:
    """Glibc keeps what each thread has freed for that thread, also after it has ended."""
    if sys.platform == "linux":
        _call_glibc("malloc_trim", 0)


def give_back_freed_memory() -> None:
    """From now on, for a process that lasts. Otherwise indexing a few lines leaves it 80 MB."""
    if sys.platform == "linux":
        _call_glibc("mallopt", _M_MMAP_THRESHOLD, 500_000)
        _call_glibc("mallopt", _M_TRIM_THRESHOLD, 4_000_000)
        _call_glibc("mallopt", _M_ARENA_MAX, 2)


def _call_glibc(function: str, *arguments: int) -> None:
    with suppress(ImportError, OSError, AttributeError):  # Not every C library has it.
        import ctypes  # noqa: PLC0415 - slow to load, and seldom needed

        getattr(ctypes.CDLL(None), function)(*arguments)
