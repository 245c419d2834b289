"""Having transcripts read after a hook has returned, by at most one process that then ends.

A hook leaves a job, and then tries to take the indexer's lock. The indexer releases the lock, and
then looks for jobs once more. So no job is missed, whichever comes first.
"""

import json
import os
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afore.base.environment import Environment
from afore.base.files import make_private_folder
from afore.delivery.hook_call import HookCall

HEARTBEAT_SECONDS = 2.0
_DEAD_AFTER_SECONDS = 20.0
_WINDOWS_DETACHED = 0x08000200  # No window, and a process group of its own.
# When it quits, OpenCode kills all that descends from its MCP server, and the worker does.
_ORPHANED = ("/bin/sh", "-c", '"$@" &', "sh")


class IndexJob(NamedTuple):
    """Index the records of `cwd`, or if it names an agent, capture that session."""

    cwd: str
    agent: str = ""
    session: str = ""
    transcript: str = ""


def give(hook: HookCall) -> None:
    """Have the session's transcript read, at the end of a turn or of the session."""
    env, request = hook.env, hook.request
    if hook.is_retry:  # The first try may have got as far as the lock. Two indexers do no harm.
        lock_path(env).unlink(missing_ok=True)
    wake_indexer(env, IndexJob(str(env.cwd), env.agent or "", request.session, request.transcript))


def lock_path(env: Environment) -> Path:
    """A file that exists while an indexer runs, which keeps touching it."""
    return env.afore_home / "locks" / "indexer.running"


def job_files(env: Environment) -> list[Path]:
    return sorted((env.afore_home / "wishes").glob("*.json"))


def wake_indexer(env: Environment, job: IndexJob) -> None:
    data = json.dumps(job).encode()
    folder = make_private_folder(env.afore_home / "wishes")
    draft = folder / f"{os.getpid()}.draft"
    draft.touch(0o600)
    draft.write_bytes(data)
    draft.replace(folder / f"{zlib.crc32(data):08x}.json")
    if take_lock(env):
        try:
            _start_indexer(env)
        except OSError:
            lock_path(env).unlink(missing_ok=True)
            raise


def take_lock(env: Environment) -> bool:
    lock = lock_path(env)
    make_private_folder(lock.parent)
    with suppress(FileNotFoundError):
        if abs(time.time() - lock.stat().st_mtime) > _DEAD_AFTER_SECONDS:
            lock.unlink()
    try:
        lock.touch(0o600, exist_ok=False)
    except FileExistsError:
        return False
    return True


def _start_indexer(env: Environment) -> None:
    import subprocess  # noqa: PLC0415 - of many hooks at once, one gets here

    # -P and the working folder keep anybody's repository off the import path.
    command = [sys.executable, "-P", "-m", "afore.delivery.indexer"]
    starter = subprocess.Popen(
        command if os.name == "nt" else [*_ORPHANED, *command],
        cwd=env.afore_home,
        env={**env.variables, "AFORE_HOME": str(env.afore_home)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_WINDOWS_DETACHED if os.name == "nt" else 0,
    )
    if os.name == "nt":
        starter.returncode = 0  # Nobody is to wait for it.
    starter.wait()
