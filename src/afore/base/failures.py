"""A private log of failures that nobody expected, so that they can be looked into later."""

import json
import sqlite3
from pathlib import Path

from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.files import make_private_folder

_SIZE_LIMIT = 500_000


def failure_log(env: Environment) -> Path:
    return env.afore_home / "logs" / "failures.jsonl"


def explained(env: Environment, front_end: str, error: Exception) -> AforeError:
    """Any error as a sentence for the user. One that afore did not expect is logged."""
    if isinstance(error, AforeError):
        return error
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return AforeError(f"{where}{error.strerror or error}.")
    if isinstance(error, sqlite3.DatabaseError):
        return AforeError(f"SQLite reported: {error}.")
    log = record_failure(env, front_end, error)
    hint = f"Where it happened is noted in {log}." if log else None
    return AforeError(f"Unexpected {type(error).__name__}: {error}", hint=hint)


def record_failure(env: Environment, front_end: str, error: BaseException) -> Path | None:
    """Note where `error` arose, and return the log if it could be written.

    The error's message is left out, as it may quote a transcript or a prompt.
    """
    import traceback  # noqa: PLC0415 - only a failure pays for it

    frames = traceback.extract_tb(error.__traceback__)
    entry = {
        "time": env.now.isoformat(timespec="seconds"),
        "front_end": front_end,
        "class": type(error).__name__,
        "where": [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames[-8:]],
    }
    log = failure_log(env)
    try:
        make_private_folder(log.parent)
        if log.exists() and log.stat().st_size > _SIZE_LIMIT:
            log.replace(log.with_suffix(".old"))
        log.touch(0o600)
        with log.open("a", encoding="utf-8") as file:
            file.write(json.dumps(entry) + "\n")
    except OSError:
        return None
    return log
