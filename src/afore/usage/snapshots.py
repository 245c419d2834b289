"""One snapshot a day of a store's health. It holds counts only."""

from datetime import date
from pathlib import Path

from afore.base.values import frozen
from afore.usage.log import usage_folder
from afore.usage.tables import changing, rows

_KEPT = "-2 years"

_TABLE = """snapshots (scope TEXT, day TEXT, active INTEGER, candidates INTEGER, retired INTEGER,
    critical INTEGER, stale INTEGER, flagged INTEGER, tokens INTEGER, PRIMARY KEY (scope, day))"""


@frozen
class Snapshot:
    """The records of a project, or of all, as they last were on one day."""

    day: date
    active: int
    candidates: int
    retired: int
    critical: int
    stale: int
    flagged: int
    tokens: int


def save_snapshot(afore_home: Path, scope: str, snapshot: Snapshot) -> None:
    day, *counts = vars(snapshot).values()
    with changing(_path(afore_home), _TABLE, wait=0) as database:
        values = (scope, str(day), *counts)
        database.execute("REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
        database.execute("DELETE FROM snapshots WHERE day < date(?, ?)", (str(day), _KEPT))


def read_snapshots(afore_home: Path, scope: str) -> list[Snapshot]:
    """Oldest first."""
    found = rows(_path(afore_home), "SELECT * FROM snapshots WHERE scope = ? ORDER BY day", scope)
    return [Snapshot(date.fromisoformat(day), *counts) for _, day, *counts in found]


def _path(afore_home: Path) -> Path:
    return usage_folder(afore_home) / "snapshots.db"
