"""The process that hooks leave their slow work to. It ends when no job is left."""

import json
import os
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread

from afore.agents.contract import Transcript
from afore.agents.registry import agent_named
from afore.base.environment import Environment
from afore.base.errors import AforeError, BusyError
from afore.base.failures import record_failure
from afore.base.files import is_within
from afore.base.projects import Projects
from afore.base.remembering import let_settle
from afore.base.values import replace
from afore.delivery.capture import HEARTBEAT_SECONDS, IndexJob, job_files, lock_path, take_lock
from afore.history.capture.backlog import Unread, folders_of
from afore.history.capture.reading import capture
from afore.history.opening import CATCH_UP_BYTES
from afore.history.settings import user_settings
from afore.history.start_recap import start_recap
from afore.packs.sources import open_sources
from afore.records.kept import keep_all_copies

_MOST_OTHERS = 200
_WAIT_SECONDS = 60.0
_LONGEST_LIFE_SECONDS = 900.0
_LINGER_SECONDS = 0.5
"""A turn's end and the session's come together, and some hosts write on after their hook."""


def serve(env: Environment) -> None:
    """Do jobs until none is left. The caller holds the lock."""
    while True:
        time.sleep(_LINGER_SECONDS)
        is_done = _do_jobs(env, _take_jobs(env))
        lock_path(env).unlink(missing_ok=True)
        if not (is_done and job_files(env) and take_lock(env)):
            return


def _take_jobs(env: Environment) -> list[IndexJob]:
    jobs = []
    for file in job_files(env):
        with suppress(FileNotFoundError, ValueError, TypeError):
            data = file.read_bytes()
            file.unlink()
            jobs.append(IndexJob(*map(str, json.loads(data))))
    return jobs


def _do_jobs(env: Environment, jobs: list[IndexJob]) -> bool:
    try:
        for cwd in {job.cwd for job in jobs if not job.agent}:
            with open_sources(replace(env, cwd=Path(cwd))):
                pass
        for cwd in {job.cwd for job in jobs if job.agent}:
            with suppress(OSError, AforeError):  # History must not wait on a work tree's files.
                keep_all_copies(env.at(cwd))
        if sessions := [job for job in jobs if job.agent]:
            capture(env, wait=_WAIT_SECONDS, choose=partial(_chosen, env, sessions))
            _prepare_starts(env, {job.cwd for job in sessions})
    except BusyError:
        return False  # A long sync is running, and the next turn's hook will come after it.
    except Exception as error:  # noqa: BLE001 - the top of a process that has no terminal
        record_failure(env, "indexer", error)
        return False
    return True


def _prepare_starts(env: Environment, folders: set[str]) -> None:
    """A start is the one hook that seldom finds a worker running."""
    let_settle()
    for folder in folders:
        with suppress(OSError, AforeError):  # The start itself will report it.
            if project := Projects(env.at(folder), remember=False).current():
                start_recap(env, project)


def _chosen(env: Environment, jobs: list[IndexJob], backlog: list[Unread]) -> list[Unread]:
    """The calling sessions always. The rest only if it is little: a first index is for `sync`."""
    own, others = list[Unread](), list[Unread]()
    for unread in backlog:
        is_own = any(_is_of(job, unread.transcript.path) for job in jobs)
        (own if is_own else others).append(unread)
    is_little = len(others) <= _MOST_OTHERS and sum(u.size for u in others) <= CATCH_UP_BYTES
    strays = {stray.transcript.path: stray for job in jobs if (stray := _stray(env, job))}
    return [*own, *strays.values(), *(others if is_little else ())]


def _is_of(job: IndexJob, path: str) -> bool:
    """The paths of a session's subagents have its id too."""
    return path == job.transcript or (len(job.session) >= 8 and job.session in path)


def _stray(env: Environment, job: IndexJob) -> Unread | None:
    """A transcript that was relocated by variables which this process was not started with."""
    agent, path = agent_named(job.agent), job.transcript
    if not (path.endswith(".jsonl") and os.path.isabs(path) and os.path.isfile(path)):
        return None
    folders = map(os.path.realpath, folders_of(env, agent, user_settings(env)))
    if any(is_within(os.path.realpath(path), folder) for folder in folders):
        return None
    transcript = Transcript.of_file(path, os.stat(path))
    return Unread(agent, transcript, transcript.size)


def _keep_lock_fresh(env: Environment) -> None:
    for _ in range(int(_LONGEST_LIFE_SECONDS / HEARTBEAT_SECONDS)):
        time.sleep(HEARTBEAT_SECONDS)
        with suppress(OSError):
            os.utime(lock_path(env))
    os._exit(1)  # Reading is safe to interrupt, and the next indexer carries on.


if __name__ == "__main__":
    Thread(target=_keep_lock_fresh, args=(Environment.current(),), daemon=True).start()
    serve(Environment.current())
