"""Asking git itself. Finding a checkout needs no process: see `checkouts`."""

from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from afore.base.checkouts import Checkout
from afore.base.environment import Environment
from afore.base.processes import find_program
from afore.base.remembering import Watch, saved
from afore.base.strings import clip

TIMEOUT_SECONDS = 30.0

# Set inside git's own hooks, these would send a command to another repository than `folder`.
_REDIRECTIONS = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"})
# A read takes no lock, fetches nothing, and runs no program that the repository names.
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
_SETTINGS = ("core.quotepath=off", "core.fsmonitor=false", "i18n.logOutputEncoding=UTF-8")
_OPTIONS = tuple(word for setting in _SETTINGS for word in ("-c", setting))
_LONGEST_COMPLAINT = 600


class GitAnswer(NamedTuple):
    """What a git command printed, or why it gave nothing."""

    output: bytes | None
    complaint: str = ""
    """Git's own words, on one line. They often hold the remedy."""

    @property
    def text(self) -> str | None:
        return None if self.output is None else self.output.decode("utf-8", "replace")


def ask_git(
    env: Environment,
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    timeout: float = TIMEOUT_SECONDS,
) -> str | None:
    """What a read-only git command prints in `folder`; None if it fails or git is absent."""
    return run_git(env, folder, *arguments, stdin=stdin, timeout=timeout).text


class Depends(IntEnum):
    """What an answer of git's depends on. Each includes those before it."""

    ON_COMMITS = 1
    """Those that the question names by id."""
    ON_HEAD = 2
    ON_INDEX = 3


def recall_git(
    env: Environment, checkout: Checkout, depends: Depends, *arguments: str, timeout: float
) -> str | None:
    """As `ask_git`, but git is asked again only after a change. Not for a commit's message."""

    def ask(watch: Watch) -> str | None:
        (checkout.watch_head if depends >= Depends.ON_HEAD else checkout.watch_commits)(watch)
        if depends is Depends.ON_INDEX:
            watch(checkout.own_folder / "index")
        return ask_git(env, checkout.root, *arguments, timeout=timeout)

    return saved(env.afore_home, "git", (str(checkout.root), arguments), ask)


def refusal_of(env: Environment, folder: Path) -> str:
    """Why git does not work in this repository at all, as when another user owns it; or nothing."""
    return run_git(env, folder, "rev-parse", "--git-dir").complaint


def run_git(
    env: Environment,
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    timeout: float = TIMEOUT_SECONDS,
) -> GitAnswer:
    """As `ask_git`, for a caller that reports a failure, or reads files in any encoding."""
    import subprocess  # noqa: PLC0415 - a saved answer needs no process

    variables = {k: v for k, v in env.variables.items() if k not in _REDIRECTIONS} | _QUIET
    try:
        done = subprocess.run(
            [_program(env), *_OPTIONS, *arguments],
            cwd=folder,
            env=variables,
            input=stdin,
            capture_output=True,
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return GitAnswer(None, f"git did not answer within {timeout:g} seconds.")
    except (OSError, ValueError) as error:
        return GitAnswer(None, f"git could not be run: {error}.")
    if not done.returncode:
        return GitAnswer(done.stdout)
    said = clip(done.stderr.decode("utf-8", "replace"), _LONGEST_COMPLAINT)
    return GitAnswer(None, f"git says: {said}" if said else f"git exited with {done.returncode}.")


def _program(env: Environment) -> str:
    if path := find_program(env.variables, "git"):
        return path
    raise FileNotFoundError("it is not on PATH")
