"""The file that a person asks about, under every name that transcripts may have for it."""

import os
from collections.abc import Sequence
from pathlib import Path

from afore.base.checkouts import Checkout, find_checkout, project_path
from afore.base.errors import UsageError
from afore.base.paths import Folding, as_stored, folding_in
from afore.base.strings import storable
from afore.base.values import frozen
from afore.history.archive.file_events import (
    Touch,
    edits_of_paths,
    moves_of,
    paths_called,
    paths_ending,
)
from afore.history.archive.sessions import sessions_at
from afore.history.opening import History
from afore.history.provenance.commits import Revision, revisions
from afore.history.provenance.renames import staged_name
from afore.history.provenance.work import ProjectFile, ProjectPaths, is_relative

_FOREVER = 2**62


@frozen
class Target:
    """One file, which need not exist."""

    path: str
    """From the project's root; outside a project, as transcripts have it."""
    spellings: tuple[str, ...]
    """The paths that stand for it, besides those that its place gives."""
    place: ProjectFile | None = None
    checkout: Checkout | None = None


def find_target(history: History, places: ProjectPaths, written: str) -> Target:
    env = history.env
    if not written.strip() or storable(written) != written:
        raise UsageError(f"{written!r} is not a path.")
    here = find_checkout(env)
    path = env.path(here.root / project_path(env, written) if here else written)
    if os.path.isdir(path):
        hint = f"`afore list sessions --file {written}` lists the sessions that worked in it."
        raise UsageError(f"{written} is a folder, and `why` takes a file.", hint=hint)
    if checkout := find_checkout(env, path.parent):
        real = Path(as_stored(os.path.join(os.path.realpath(path.parent), path.name)))
        place = ProjectFile(
            history.projects.of(checkout), real.relative_to(checkout.root).as_posix()
        )
        # The path may lead into a worktree that stood inside this checkout.
        inner = None if os.path.lexists(real) else places.of(str(real))
        place = inner if inner and inner.project.id == place.project.id else place
        return Target(place.relative, (str(path), str(env.path(written))), place, checkout)
    spellings = [str(path), written] if not is_relative(written) else [str(path)]
    if is_relative(written) and not os.path.lexists(path):
        spellings = paths_ending(history.archive, Path(written).as_posix()) or spellings
    found = {places.of(spelling) for spelling in spellings[: None if is_relative(written) else 1]}
    if len(found) == 1 and (only := found.pop()):
        return Target(only.relative, tuple(spellings), only, places.checkout(only.project))
    return Target(spellings[0] if len(set(spellings)) == 1 else written, tuple(spellings))


def git_history(history: History, target: Target) -> tuple[list[Revision] | None, dict[str, int]]:
    """The file's commits; and its names in git, each with the time until which it held."""
    names = {target.path: _FOREVER}
    if target.checkout is None or target.checkout.common is None:
        return None, names
    env, root = history.env, target.checkout.root
    log = revisions(env, root, target.path)
    if log == [] and (old := staged_name(env, root, target.path)):
        log, names[old] = revisions(env, root, old), _FOREVER
    for revision in log or ():
        if revision.renamed_from:
            names.setdefault(revision.renamed_from, revision.committed + 1000)
    return log, names


def spellings_of(history: History, places: ProjectPaths, target: Target, name: str) -> list[str]:
    """The paths in the archive that may stand for the project's file called `name`."""
    own = list(target.spellings) if name == target.path else []
    if target.place is None:
        return own
    wanted = (target.place.project, name)
    folders = target.place.project.roots
    folding = folding_in(target.checkout.root) if target.checkout else Folding()
    return own + [
        path
        for path in paths_called(history.archive, name.rpartition("/")[2], folding)
        if is_relative(path)
        or places.of(path) == wanted
        or any(path.replace("\\", "/") == f"{f}/{name}".replace("\\", "/") for f in folders)
    ]


def edits_of(
    history: History, places: ProjectPaths, target: Target, names: dict[str, int]
) -> list[Touch]:
    """Every edit to the file under its `names` or one that an agent moved it from, latest first."""
    edits: dict[Touch, None] = {}
    pending, done = [(target, name, until) for name, until in names.items()], set(names)
    while pending:
        named, name, until = pending.pop()
        paths = spellings_of(history, places, named, name)
        found = [e for e in edits_of_paths(history.archive, paths) if e.time <= until]
        found = _in_project(history, places, named, name, found)
        edits |= dict.fromkeys(found)
        for touch, move in moves_of(history.archive, paths):
            place = places.of(move.path)
            old = place.relative if place else move.path
            if move.new == touch.path and touch in edits and old not in done:
                done.add(old)
                pending.append((Target(old, (move.path,), place), old, touch.time))
    return sorted(edits, key=lambda edit: (-history.recency(edit.time), -edit.number))


def _in_project(
    history: History, places: ProjectPaths, target: Target, name: str, edits: Sequence[Touch]
) -> list[Touch]:
    """Without those that only look like it: relative paths, and another repository's folder."""
    if target.place is None:
        return list(edits)
    sessions = sessions_at(history.archive, {edit.session for edit in edits})
    pairs = {(edit.session, edit.path) for edit in edits if edit.session in sessions}
    wanted = (target.place.project.id, name)
    placed = {(row, path): places.of(path, sessions[row]) for row, path in pairs}
    kept = {pair for pair, p in placed.items() if p and (p.project.id, p.relative) == wanted}
    return [edit for edit in edits if (edit.session, edit.path) in kept]
