"""The top of the command line: runs one, and turns its errors into a sentence."""

import io
import sys
from collections.abc import Sequence
from contextlib import suppress

from afore.base.environment import Environment
from afore.base.errors import UsageError
from afore.base.failures import explained
from afore.cli.console import Console


def run(arguments: Sequence[str], env: Environment, columns: int | None = None) -> int:
    """Run one command line and return its exit status."""
    console = Console(env, wants_json="--json" in arguments, columns=columns)
    try:
        return _dispatch(arguments, console)
    except KeyboardInterrupt:
        return console.fail("Interrupted.", status=130)
    except BrokenPipeError:  # Whoever was reading has had enough.
        return 0
    except Exception as error:  # noqa: BLE001 - the user never gets a traceback
        failure = explained(env, "cli", error)
        status = 2 if isinstance(failure, UsageError) else 1
        return console.fail(failure.message, hint=failure.hint, status=status)


def run_process(
    arguments: Sequence[str], env: Environment | None = None, columns: int | None = None
) -> int:
    """Run on whatever console this process was given. The worker names its client's width."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows a pipe gets the ANSI code page, which lacks most letters.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    status = run(arguments, env or Environment.current(), columns)
    for stream in (sys.stdout, sys.stderr):
        with suppress(BrokenPipeError):
            stream.flush()
    return status


def _dispatch(arguments: Sequence[str], console: Console) -> int:
    if "search" in arguments[:3]:
        from afore.cli.searching import plain_search  # noqa: PLC0415 - see that module

        if run_search := plain_search(arguments):
            run_search(console)
            return 0
    from afore.cli.main import dispatch  # noqa: PLC0415 - click

    return dispatch(arguments, console)
