"""Work done in a forked child, which can be killed before any of its file operations."""

import os
import signal
import sys
import traceback
from itertools import count

import pytest

FORKS = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="the writers are forked"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
FILE_OPERATIONS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod"}


def fork(work, *arguments):
    if child := os.fork():
        return child
    try:
        work(*arguments)
    except BaseException:  # noqa: BLE001 - a child must never return into pytest
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def exit_code(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def killed(should_die, work, *arguments):
    """Whether a child that does `work` was killed, before the first file operation chosen."""

    def audit(event, details):
        if event in FILE_OPERATIONS and should_die(event, details):
            os.kill(os.getpid(), signal.SIGKILL)

    def child():
        sys.addaudithook(audit)
        work(*arguments)

    code = exit_code(fork(child))
    assert code in (0, -signal.SIGKILL)
    return code != 0


def at_step(step):
    steps = count()
    return lambda *_: next(steps) == step
