"""OpenCode: where its sessions are."""

import os
from collections.abc import Iterator
from pathlib import Path

from afore.agents.contract import Agent, Transcript, entries
from afore.agents.opencode.listing import sessions_in_database, sessions_in_tree
from afore.base.environment import Environment


def _roots(env: Environment) -> list[Path]:
    data = env.folder("XDG_DATA_HOME", env.home / ".local" / "share") / "opencode"
    chosen = env.variables.get("OPENCODE_DB")
    if not chosen or chosen == ":memory:":
        return [data]
    database = data / chosen
    return [data] if database.parent == data and _is_database(database.name) else [data, database]


def _is_database(name: str) -> bool:
    """Each release channel but the main one has its own, `opencode-<channel>.db`."""
    return name.startswith("opencode") and name.endswith(".db")


def _find(root: Path) -> Iterator[Transcript]:
    named = [entry.path for entry in entries(root) if _is_database(entry.name)]
    migrated: set[str] = set()
    for database in filter(os.path.isfile, [str(root), *named]):
        transcripts, sessions = sessions_in_database(database)
        migrated.update(sessions)
        yield from transcripts
    yield from sessions_in_tree(os.path.join(root, "storage"), migrated)


AGENT = Agent(
    name="opencode",
    title="OpenCode",
    roots=_roots,
    find=_find,
    marks=("OPENCODE",),
    resume="opencode --session {id}",
)
