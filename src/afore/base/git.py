"""Asking git itself. Finding a checkout needs no process: see `checkouts`."""

import os
import subprocess
from pathlib import Path

from afore.base.environment import Environment

TIMEOUT_SECONDS = 30.0

# Set inside git's own hooks, these would send a command to another repository than `folder`.
_REDIRECTIONS = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"})
# A read takes no lock, fetches nothing, and runs no program that the repository names.
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
_OPTIONS = ("-c", "core.quotepath=off", "-c", "core.fsmonitor=false")


def ask_git(
    env: Environment,
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    timeout: float = TIMEOUT_SECONDS,
) -> str | None:
    """What a read-only git command prints in `folder`; None if it fails or git is absent."""
    answer = git_bytes(env, folder, *arguments, stdin=stdin, timeout=timeout)
    return None if answer is None else answer.decode("utf-8", "replace")


def git_bytes(
    env: Environment,
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    timeout: float = TIMEOUT_SECONDS,
) -> bytes | None:
    """As `ask_git`, for the content of files, which can be in any encoding."""
    variables = {k: v for k, v in env.variables.items() if k not in _REDIRECTIONS} | _QUIET
    try:
        done = subprocess.run(
            [_program(env), *_OPTIONS, *arguments],
            cwd=folder,
            env=variables,
            input=stdin,
            capture_output=True,
            timeout=timeout,
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return done.stdout


def _program(env: Environment) -> str:
    """Git's absolute path. Windows, or a `.` on PATH, would prefer one in the repository."""
    name = "git.exe" if os.name == "nt" else "git"
    for folder in filter(os.path.isabs, os.get_exec_path(env.variables)):
        if os.path.isfile(path := os.path.join(folder, name)) and os.access(path, os.X_OK):
            return path
    raise FileNotFoundError(name)
