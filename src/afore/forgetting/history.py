"""Forgetting part of history for good, and saying where it can still be found."""

import re
from collections.abc import Sequence

from afore.base.checkouts import STORE_FOLDER, find_checkout
from afore.base.environment import Environment
from afore.base.errors import ChangedError, UsageError
from afore.base.refs import SessionRef
from afore.base.strings import decode_saved, storable
from afore.base.values import field, frozen, replace
from afore.curation.versions import version_of
from afore.forgetting.leftovers import Leftover, find_leftovers
from afore.forgetting.sought import Sought, sought_lines, sought_phrase
from afore.history.capture.exclusions import Exclusions
from afore.history.capture.reading import capture
from afore.history.capture.scrubbing import scrubbed_places
from afore.history.erasing import (
    Parts,
    PendingErasure,
    erased_texts,
    erasing,
    excluded_parts,
    named_parts,
    project_parts,
)
from afore.history.model import Loss
from afore.history.opening import History, open_history
from afore.history.redaction import PhraseTombstone, holds, tombstones_for
from afore.history.settings import written_exclusions
from afore.records.catalog import open_catalog
from afore.records.model import EVERY_RECORD
from afore.records.writes import author_of
from afore.text.seen import seen
from afore.usage.erasing import erase_project_uses, pause_logging

SHORTEST_PHRASE = 4

_Phrase = Sequence[PhraseTombstone]

_CITATION = re.compile(r"session:([\w.-]*\w)(?:@(\d+))?")


@frozen
class Remains:
    """What forgetting does not change. Exported bundles and git's history cannot be listed."""

    transcripts: tuple[str, ...]
    """The agents' own files, with those of forks, which may open with a copy."""
    records: tuple[str, ...]
    """Refs of the records that cite what goes, or that hold the phrase."""
    files: tuple[str, ...]
    """Copies of the archive, and the lists of names, runs and questions that hold the phrase."""


@frozen(kw_only=True)
class UnwantedHistory:
    """What to forget. Exactly one of the first four fields is set."""

    ref: SessionRef | None = None
    project: str | None = None
    phrase: str | None = field(default=None, repr=False)
    excluded: bool = False
    """All that is stored and that today's exclusions would keep out."""
    force: bool = False
    """Accept a very short phrase."""


@frozen
class HistoryForgetting:
    """What went, or in a preview what would go. It never quotes any of it."""

    applied: bool
    sessions: tuple[Loss, ...]
    labels: int
    """Titles, paths and messages that lose a phrase."""
    guards_phrase: bool
    scrubbed: tuple[str, ...]
    """The places that no longer hold a byte of it. Empty while any part is unfinished."""
    unfinished: tuple[str, ...]
    out_of_reach: Remains
    captured_again: str | None
    """A project whose later sessions will be stored, since it is not excluded."""
    warnings: tuple[str, ...]
    left: tuple[Leftover, ...] | None = field(default=None, kw_only=True)
    """Where a search after the erasure still found its words. None if there was no search."""
    plan: str = field(default="", kw_only=True, repr=False, compare=False)
    """Given back with `apply`, it refuses to erase anything but what this preview listed."""


def forget_history(
    env: Environment,
    unwanted: UnwantedHistory,
    *,
    apply: bool = False,
    user_approved: bool = False,
    plan: str | None = None,
) -> HistoryForgetting:
    """Work out what would go; with `apply`, erase it and keep it from being stored again."""
    check_unwanted(unwanted)
    if apply:
        author_of(env, user_approved=user_approved).require_trust("Forgetting")
        capture(env)  # What is not read yet could otherwise arrive afterwards.
    with open_history(env, whole=True) as history:
        parts, warnings = _parts(history, unwanted), history.warnings
        captured_again = _captured_again(history, unwanted.project)
        sought = _sought(history, parts, unwanted) if apply else None
        project = history.scope(unwanted.project).project if unwanted.project else None
    with erasing(env, parts, unwanted.phrase) as erasure:
        remains, unfinished = _remains(env, erasure, unwanted), []
        planned = version_of(erasure.losses)
        if plan not in (None, planned):
            raise ChangedError("History has changed since the preview. Nothing was erased.")
        if apply:
            pause_logging(env)
            erase_project_uses(env, project.ids if project else ())
            unfinished = erasure.commit()
            remains = replace(remains, files=_files(env, erasure, _phrase_of(unwanted)))
    warnings = [*warnings, *unfinished]
    left = find_leftovers(env, sought, warnings) if sought else None
    return HistoryForgetting(
        applied=apply,
        sessions=tuple(erasure.losses),
        labels=erasure.labels,
        guards_phrase=unwanted.phrase is not None,
        scrubbed=scrubbed_places() if apply and not unfinished else (),
        unfinished=tuple(unfinished),
        out_of_reach=remains,
        captured_again=captured_again,
        warnings=tuple(warnings),
        left=left,
        plan=planned,
    )


def check_unwanted(unwanted: UnwantedHistory) -> None:
    named = [unwanted.ref, unwanted.project, unwanted.phrase, unwanted.excluded or None]
    if sum(part is not None for part in named) != 1:
        raise UsageError("Name one thing to forget: a ref, --project, --phrase or --excluded.")
    if unwanted.phrase is None:
        return
    length = len(seen(unwanted.phrase).strip())
    if not length:
        raise UsageError("The phrase is empty.")
    if length < SHORTEST_PHRASE and not unwanted.force:
        raise UsageError(
            f"A phrase under {SHORTEST_PHRASE} characters is also part of many other words.",
            hint="If that is meant, add --force.",
        )


def _captured_again(history: History, project: str | None) -> str | None:
    if project is None:
        return None
    scope = history.scope(project)
    exclusions = Exclusions(history.env, written_exclusions(history.env))
    if scope.project:
        is_excluded = exclusions.has_all_of(scope.project)
    else:
        is_excluded = exclusions.has_project(scope.name or "") or exclusions.has_folder(
            scope.folder or ""
        )
    return None if is_excluded else scope.name


def _parts(history: History, unwanted: UnwantedHistory) -> Parts:
    if unwanted.project is not None:
        return project_parts(history, unwanted.project)
    if unwanted.ref is not None:
        return named_parts(history, unwanted.ref)
    return excluded_parts(history) if unwanted.excluded else {}


def _sought(history: History, parts: Parts, unwanted: UnwantedHistory) -> Sought:
    if unwanted.phrase is not None:
        return sought_phrase(unwanted.phrase)
    texts = erased_texts(history, parts)
    if unwanted.ref and unwanted.ref.number is not None:
        # The user picked this one text out, so it counts even if it is short.
        only = list(texts)
        return sought_lines(only, titles=only)
    return sought_lines(texts)


def _remains(env: Environment, erasure: PendingErasure, unwanted: UnwantedHistory) -> Remains:
    phrase = _phrase_of(unwanted)
    records = _records(env, erasure.session_ids, unwanted.ref, phrase)
    return Remains(erasure.transcripts(), records, _files(env, erasure, phrase))


def _phrase_of(unwanted: UnwantedHistory) -> _Phrase:
    return tombstones_for(storable(unwanted.phrase)) if unwanted.phrase else []


def _files(env: Environment, erasure: PendingErasure, phrase: _Phrase) -> tuple[str, ...]:
    files = erasure.copies()
    if phrase:
        files += _lists_with(env, erasure, phrase) + _project_files_with(env, phrase)
    return tuple(files)


def _lists_with(env: Environment, erasure: PendingErasure, phrase: _Phrase) -> list[str]:
    """Sessions are placed, and transcripts found again, by names that therefore have to stay."""
    lists = [env.afore_home / "projects.json", env.afore_home / "config.toml"]
    found = [p for p in lists if p.is_file() and holds(decode_saved(p.read_bytes()).text, phrase)]
    if erasure.is_in_transcript_paths(phrase):
        return [*map(str, found), f"{erasure.path} (the paths of transcripts)"]
    return list(map(str, found))


def _records(
    env: Environment, ids: Sequence[str], ref: SessionRef | None, phrase: _Phrase
) -> tuple[str, ...]:
    number = ref.number if ref else None

    def is_concerned(text: str) -> bool:
        if phrase:
            return holds(text, phrase)
        return any(
            any(whole.startswith(cited) for whole in ids)
            for cited, event in _CITATION.findall(text)
            if number is None or not event or int(event) == number
        )

    with open_catalog(env, all_projects=True) as catalog:
        return tuple(
            str(entry.ref)
            for entry in catalog.entries(EVERY_RECORD)
            if entry.path.is_file() and is_concerned(decode_saved(entry.path.read_bytes()).text)
        )


def _project_files_with(env: Environment, phrase: _Phrase) -> list[str]:
    """Runs are sealed, and questions and settings are a person's to edit."""
    checkout = find_checkout(env)
    if checkout is None:
        return []
    store = checkout.root / STORE_FOLDER
    paths = [*store.glob("runs/*/**/*.json"), store / "questions.jsonl", store / "config.toml"]
    readable = (path for path in sorted(paths) if path.is_file() and not path.is_symlink())
    return [str(path) for path in readable if holds(decode_saved(path.read_bytes()).text, phrase)]
