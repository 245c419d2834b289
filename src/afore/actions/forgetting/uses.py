"""Taking what is forgotten out of the usage log and the feedback."""

import json
import sqlite3
from collections.abc import Callable, Collection
from pathlib import Path

from afore.actions.feedback import marks_path
from afore.actions.usage_log import guards_path, pause_path
from afore.archive.connection import Archive
from afore.archive.forgotten import Forgotten, sessions_with_losses
from afore.archive.phrases import redacted
from afore.base.database import is_damaged
from afore.base.environment import Environment
from afore.base.files import make_private_folder, replace_file
from afore.usage import log
from afore.usage.marks import Mark, rewrite_marks


def erase_history_uses(env: Environment, archive: Archive) -> None:
    """Drop each use that has a forgotten phrase, or that a forgotten session made or answered."""
    guards, lost = Forgotten(archive.database).phrases, sessions_with_losses(archive.database)
    if guards:
        make_private_folder(guards_path(env).parent)
        replace_file(guards_path(env), json.dumps(guards).encode())

    def is_unwanted(use: log.Use) -> bool:
        sessions = [ref.removeprefix("session:").partition("@")[0] for ref in use.refs]
        # Beside a mask, or where it was cut short, a query may hold part of a phrase.
        is_partial = bool(guards) and any(sign in (use.query or "") for sign in ("[masked:", "…"))
        holds = any(redacted(text, guards) != text for text in (use.query or "", *use.refs))
        return holds or is_partial or not lost.isdisjoint([use.session, *sessions])

    def without_words(mark: Mark) -> Mark:
        return mark._replace(reason="" if mark.occasion in lost else redacted(mark.reason, guards))

    log.erase(env.afore_home, is_unwanted)
    _rewrite_marks(env, without_words)


def erase_project_uses(env: Environment, project_ids: Collection[str]) -> None:
    if project_ids:
        log.erase(env.afore_home, lambda use: use.project in project_ids)


def erase_record_uses(env: Environment, names: Collection[str]) -> None:
    """Drop each use that found or opened a record with one of these ids, and its marks."""

    def is_unwanted(use: log.Use) -> bool:
        ids = (ref.partition("#")[0].replace("/", ":").rpartition(":")[2] for ref in use.refs)
        return any(name in names for name in ids)

    pause_logging(env)
    log.erase(env.afore_home, is_unwanted)
    _rewrite_marks(env, lambda mark: None if mark.record in names else mark)


def _rewrite_marks(env: Environment, rewritten: Callable[[Mark], Mark | None]) -> None:
    try:
        rewrite_marks(marks_path(env), rewritten)
    except sqlite3.DatabaseError as error:
        if not is_damaged(error):
            raise
        # It serves nobody, and may still hold the words.
        for suffix in ("-wal", "-shm", ""):
            Path(f"{marks_path(env)}{suffix}").unlink(missing_ok=True)


def pause_logging(env: Environment) -> None:
    make_private_folder(pause_path(env).parent)
    replace_file(pause_path(env), b"%d" % env.now.timestamp())
