"""Scrubbing afore's home of what the archive's rows no longer hold.

Whatever else keeps a copy of history's words, or something derived from them, adds an `Eraser`
to `CACHES`. Every eraser has to be safe to run again.
"""

import json
import sqlite3
from collections.abc import Callable
from functools import partial

from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.files import make_private_folder, replace_file
from afore.base.remembering import drop_remembered
from afore.base.values import frozen
from afore.commits.storage import remove_indexes
from afore.history.archive import scrubbing
from afore.history.archive.batch import Batch
from afore.history.archive.bundles import reconcile_forgotten
from afore.history.archive.connection import Archive
from afore.history.archive.erasure import PHRASES_SOUGHT, Erasure
from afore.history.archive.forgotten import Forgotten, sessions_with_losses
from afore.history.capture.indexing import follow_archive
from afore.history.capture.project_names import erase_from_projects
from afore.history.embedding import scrub_event_vectors
from afore.history.index.layout import index_folder, read_state
from afore.history.redaction import holds, redacted
from afore.usage import log
from afore.usage.deliveries import erase_texts
from afore.usage.marks import Mark, erase_from_marks


@frozen
class Eraser:
    """One place that can hold forgotten words. `erase` runs under the lock called `archive`."""

    place: str
    erase: Callable[[Environment, Archive], None]


def _renew_index(env: Environment, archive: Archive) -> None:
    # Deleted passages would leave their terms in tantivy's dictionaries.
    follow_archive(env.afore_home, anew=True)
    folder, state = (
        index_folder(env.afore_home),
        read_state(env.afore_home, archive.fact("identity")),
    )
    if any(
        entry.is_dir() and not (state and entry.name in state.folders) for entry in folder.iterdir()
    ):
        raise AforeError(f"an earlier index in {folder} could not be removed")


def _erase_uses(env: Environment, archive: Archive) -> None:
    """Drop each use that has a forgotten phrase, or that a forgotten session made or answered."""
    guards, lost = Forgotten(archive.database).phrases, sessions_with_losses(archive.database)
    if guards:
        make_private_folder(log.guards_path(env).parent)
        replace_file(log.guards_path(env), json.dumps(guards).encode())

    def is_unwanted(use: log.Use) -> bool:
        sessions = [ref.removeprefix("session:").partition("@")[0] for ref in use.refs]
        # Beside a mask, or where it was cut short, a query may hold part of a phrase.
        is_partial = bool(guards) and any(sign in (use.query or "") for sign in ("[masked:", "…"))
        has_phrase = any(holds(text, guards) for text in (use.query or "", *use.refs))
        return has_phrase or is_partial or not lost.isdisjoint([use.session, *sessions])

    def without_words(mark: Mark) -> Mark:
        return mark._replace(reason="" if mark.occasion in lost else redacted(mark.reason, guards))

    log.erase(env.afore_home, is_unwanted)
    erase_from_marks(env, without_words)


def _erase_deliveries(env: Environment, archive: Archive) -> None:
    if guards := Forgotten(archive.database).phrases:
        erase_texts(env.afore_home, partial(holds, tombstones=guards))


def _erase_project_names(env: Environment, archive: Archive) -> None:
    erase_from_projects(env, Forgotten(archive.database).phrases)


def _erase_small_caches(env: Environment, archive: Archive) -> None:
    guards = Forgotten(archive.database).phrases
    drop_remembered(env.afore_home)
    for pattern in ("cache/*.json", "index/runs/*.json") if guards else ():
        for path in env.afore_home.glob(pattern):
            if holds(path.read_text("utf-8", "replace"), guards):
                path.unlink(missing_ok=True)


CACHES: tuple[Eraser, ...] = (
    Eraser("the search index", _renew_index),
    Eraser("the usage log", _erase_uses),
    Eraser("the vectors", lambda env, archive: scrub_event_vectors(env.afore_home, archive)),
    Eraser("the index of commits", lambda env, _: remove_indexes(env.afore_home)),
    Eraser("the log of hooks", _erase_deliveries),
    Eraser("the list of projects", _erase_project_names),
    Eraser("the other caches", _erase_small_caches),
)

# In this order: each step leaves old bytes where the next one finds them.
_ARCHIVE = (
    Eraser("the archive's texts", lambda _, archive: scrubbing.blank_unused_texts(archive)),
    Eraser("the archive's free pages", lambda _, archive: scrubbing.rewrite_file(archive)),
    Eraser("the archive's log", lambda _, archive: scrubbing.empty_log(archive)),
)


def scrubbed_places() -> tuple[str, ...]:
    return tuple(eraser.place for eraser in (*_ARCHIVE, *CACHES))


def _erase_lookalikes(archive: Archive) -> None:
    """An earlier afore erased a phrase only where it stood letter for letter. This runs once."""
    if scrubbing.has_forgotten_phrases(archive) and archive.fact(PHRASES_SOUGHT) is None:
        batch = Batch(archive)
        erasure = Erasure(batch)
        erasure.phrases_again()
        erasure.apply()
        batch.commit()


def finish_scrubbing(env: Environment, archive: Archive) -> list[str]:
    """Do the scrubbing that is owed, if any. Returns a sentence on each part that is still owed."""
    faults = reconcile_forgotten(env.afore_home, archive)
    _erase_lookalikes(archive)
    done = scrubbing.steps_done(archive)
    if done is None:
        return faults
    unfinished = []
    for series in (*((cache,) for cache in CACHES), _ARCHIVE):
        for eraser in (eraser for eraser in series if eraser.place not in done):
            try:
                eraser.erase(env, archive)
            except (AforeError, OSError, sqlite3.OperationalError) as error:
                unfinished.append(
                    f"Forgotten text may still be on disk: {eraser.place} could not be scrubbed "
                    f"({error}). The next `afore sync` tries again."
                )
                break
            scrubbing.note_step(archive, eraser.place)
    if not unfinished:
        scrubbing.note_scrubbed(archive)
    return faults + unfinished
