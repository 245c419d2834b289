"""Keeping back the sessions that were stored before their project or folder was excluded.

Judging a folder loads much and asks the disk. Hooks cannot afford that, so verdicts are cached.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.files import make_private_folder, replace_file
from afore.base.projects import Projects
from afore.base.strings import fingerprint
from afore.history.archive.connection import Archive
from afore.history.archive.events import last_arrival
from afore.history.archive.hiding import hide, places_since
from afore.history.settings import written_exclusions


class _Verdicts(NamedTuple):
    archive: str | None
    basis: str = ""
    """Changes with the settings and with the list of projects."""
    arrival: int = 0
    sessions: tuple[int, ...] = ()
    projects: tuple[str, ...] = ()


def hide_excluded(env: Environment, archive: Archive) -> None:
    path = env.afore_home / "cache" / "excluded.json"
    try:
        entries = written_exclusions(env)
        if not entries:
            return
        verdicts = _renewed(env, archive, entries, path)
    except AforeError:
        # Capture reports what cannot be read. Until it is mended, the last verdicts stand.
        verdicts = _cached(archive, path)
    hide(archive, verdicts.sessions, verdicts.projects)


def _cached(archive: Archive, path: Path) -> _Verdicts:
    identity = archive.fact("identity")
    with suppress(OSError, ValueError, TypeError):
        verdicts = _Verdicts(*json.loads(path.read_bytes()))
        if verdicts.archive == identity:
            return verdicts
    return _Verdicts(identity)


def _renewed(env: Environment, archive: Archive, entries: tuple[str, ...], path: Path) -> _Verdicts:
    known, arrival = _cached(archive, path), last_arrival(archive)
    stamps = [_stamp(env.afore_home / name) for name in ("config.toml", "projects.json")]
    basis = fingerprint(json.dumps([entries, stamps]))
    if not arrival or (known.basis, known.arrival) == (basis, arrival):
        return known
    from afore.history.capture.exclusions import Exclusions  # noqa: PLC0415 - as the module says

    exclusions = Exclusions(env, entries)
    if known.basis != basis:
        projects = filter(exclusions.has_all_of, Projects(env).known)
        known = _Verdicts(known.archive, basis, projects=tuple(i for p in projects for i in p.ids))
    sessions = set(known.sessions)
    for row, remote, *folders in places_since(archive, known.arrival):
        is_there = any(map(exclusions.has_folder, filter(None, folders)))
        if is_there or (remote and exclusions.has_remote(remote)):
            sessions.add(row)
    known = known._replace(arrival=arrival, sessions=tuple(sessions))
    with suppress(OSError):
        make_private_folder(path.parent)
        replace_file(path, json.dumps(known).encode())
    return known


def _stamp(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return 0
