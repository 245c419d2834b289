"""The delivery log: each decision of a hook, and what each context has already been sent.

It holds refs and scores, and nobody's words.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from enum import StrEnum
from pathlib import Path

from afore.base.database import is_damaged, open_for_writing, transaction
from afore.base.errors import AforeError
from afore.base.projects import Project
from afore.base.values import frozen

FORMAT = 1
PART_OF = "\t"
"""Between a context and a project's id, in the name of the list of what it has of that project."""
_MOST_DELIVERIES = 20_000
_PRUNED_EVERY = 200
_MOST_SENT = 100_000
_WAIT_SECONDS = 1.2

_WITHIN = "context >= ?1 AND context < ?1 || char(10)"  # It, and it followed by `PART_OF`.

_SCHEMA = (
    """TABLE deliveries (id INTEGER PRIMARY KEY, time INTEGER, agent TEXT, session TEXT,
        subagent TEXT, project TEXT, moment TEXT, tokens INTEGER, reason TEXT)""",
    "TABLE considered (delivery INTEGER, ref TEXT, fate TEXT, score REAL)",
    "INDEX considered_by_delivery ON considered (delivery)",
    "TABLE sent (context TEXT, key TEXT, time INTEGER, UNIQUE (context, key))",
)
# A log may have been begun by a release that kept no scores, and which can still use it.
_SCORES = "TABLE IF NOT EXISTS scores (session TEXT, ref TEXT, score REAL, UNIQUE (session, ref))"
_TEXTS = (
    *(("sent", "context"), ("sent", "key"), ("deliveries", "reason")),
    *(("considered", "ref"), ("scores", "ref")),
)


class Moment(StrEnum):
    """An occasion for a hook to act. Each value is also the setting that switches it off."""

    START = "start"
    SUBAGENT = "subagent"
    PROMPT = "prompt"
    FILES = "files"
    FIXES = "fixes"
    GUARD = "guard"
    CAPTURE = "capture"


class Fate(StrEnum):
    """What became of a record or a fix that a hook considered."""

    SENT = "sent"
    DENIED = "denied"
    """It was sent as the reason for a denial."""
    REPEAT = "repeat"
    """The context already had it."""
    CUT = "cut"
    NEAR = "near"
    """It was among the best, and scored too little to be pointed at."""
    POINTED = "pointed"
    """Its title and id were sent."""

    @property
    def is_delivered(self) -> bool:
        return self in (Fate.SENT, Fate.DENIED)


@frozen
class Considered:
    """One ref in a delivery."""

    ref: str
    fate: Fate
    score: float | None = None


@frozen(kw_only=True)
class Delivery:
    """What one hook sent, or why it sent nothing."""

    time: int
    """In milliseconds since 1970."""
    agent: str
    session: str
    subagent: str
    project: str | None
    """The project's id."""
    moment: Moment
    tokens: int
    reason: str
    considered: tuple[Considered, ...]


class NewerLogError(AforeError):
    """The log has a format that this release does not know."""


def log_path(afore_home: Path) -> Path:
    return afore_home / "logs" / "deliveries.db"


def has_tables(database: sqlite3.Connection) -> bool:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise NewerLogError("The delivery log was written by a newer afore.", hint="Upgrade afore.")
    return bool(version)


def scores_key(session: str, project: Project | None) -> str:
    return f"{session}/{project.id if project else ''}"


def prompt_scores(database: sqlite3.Connection, session: str) -> dict[str, float]:
    """How closely the session's prompts matched each record, by ref."""
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'scores'").fetchone():
        return {}
    return dict(database.execute("SELECT ref, score FROM scores WHERE session = ?", (session,)))


class DeliveryLog:
    """An open log. A context is a session or one of its subagents; a key is mostly a ref."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        # Losing the last lines to a power cut costs less than waiting for the disk each time.
        database.execute("PRAGMA synchronous = OFF")
        database.execute("PRAGMA secure_delete = ON")
        if not has_tables(database):
            with transaction(database):
                for definition in () if has_tables(database) else _SCHEMA:
                    database.execute(f"CREATE {definition}")
                database.execute(f"PRAGMA user_version = {FORMAT}")

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """No other hook writes meanwhile, so that what is read as unsent stays so."""
        with transaction(self._database):
            yield

    def sent(self, context: str) -> dict[str, int]:
        """Each key that the context has, with the time since when."""
        query = "SELECT key, time FROM sent WHERE context = ?"
        return dict(self._database.execute(query, (context,)))

    def mark(self, context: str, keys: Collection[str], time: int) -> None:
        rows = [(context, key, time) for key in keys]
        self._database.executemany("INSERT OR IGNORE INTO sent VALUES (?, ?, ?)", rows)

    def unmark(self, context: str, keys: Collection[str]) -> None:
        rows = [(context, key) for key in keys]
        self._database.executemany(f"DELETE FROM sent WHERE {_WITHIN} AND key = ?2", rows)

    def take_back(self, session: str, time: int) -> None:
        """Forget what a call noted. Another of the same millisecond may then be repeated."""
        run, call = self._database.execute, (session, time)
        run("DELETE FROM sent WHERE instr(context, ? || '/') AND time = ?", call)
        its = "FROM deliveries WHERE session = ? AND time = ?"
        run(f"DELETE FROM considered WHERE delivery IN (SELECT id {its})", call)
        run(f"DELETE {its}", call)

    def scores(self, session: str) -> dict[str, float]:
        return prompt_scores(self._database, session)

    def set_scores(self, session: str, scores: Mapping[str, float]) -> None:
        self._database.execute(f"CREATE {_SCORES}")
        self._database.execute("DELETE FROM scores WHERE session = ?", (session,))
        rows = [(session, ref, score) for ref, score in scores.items()]
        self._database.executemany("INSERT INTO scores VALUES (?, ?, ?)", rows)

    def reset(self, context: str) -> None:
        self._database.execute(f"DELETE FROM sent WHERE {_WITHIN}", (context,))

    def lists_with(self, context: str, key: str) -> list[str]:
        """Those of the context's lists that have `key`."""
        query = f"SELECT context FROM sent WHERE {_WITHIN} AND key = ?2"
        return [name for (name,) in self._database.execute(query, (context, key))]

    def add(self, delivery: Delivery) -> None:
        run = self._database.execute
        number = run(
            """INSERT INTO deliveries VALUES
            (NULL, :time, :agent, :session, :subagent, :project, :moment, :tokens, :reason)""",
            vars(delivery),
        ).lastrowid
        rows = [(number, each.ref, each.fate, each.score) for each in delivery.considered]
        self._database.executemany("INSERT INTO considered VALUES (?, ?, ?, ?)", rows)
        if number and number % _PRUNED_EVERY == 0:
            run("DELETE FROM deliveries WHERE id <= ?", (number - _MOST_DELIVERIES,))
            run("DELETE FROM considered WHERE delivery <= ?", (number - _MOST_DELIVERIES,))
            run(f"CREATE {_SCORES}")
            for table in ("sent", "scores"):
                oldest = f"rowid <= (SELECT max(rowid) FROM {table}) - ?"
                run(f"DELETE FROM {table} WHERE {oldest}", (_MOST_SENT,))

    def erase(self, record_ids: Collection[str]) -> None:
        run = self._database.execute
        with self.alone():
            run(f"CREATE {_SCORES}")
            for name in record_ids:
                for table, column in (("considered", "ref"), ("sent", "key"), ("scores", "ref")):
                    is_named = f"{column} = ?1 OR substr({column}, -length(?1) - 1) IN (?2, ?3)"
                    run(f"DELETE FROM {table} WHERE {is_named}", (name, f":{name}", f"/{name}"))
        run("VACUUM")
        run("PRAGMA wal_checkpoint(TRUNCATE)")

    def erase_texts(self, is_unwanted: Callable[[str], bool]) -> None:
        """Drop the rows that have such a folder, ref or reason."""
        run = self._database.execute
        self._database.create_function("is_unwanted", 1, lambda text: is_unwanted(text or ""))
        with self.alone():
            run(f"CREATE {_SCORES}")
            for table, column in _TEXTS:
                values = f"SELECT * FROM (SELECT DISTINCT {column} FROM {table} LIMIT -1)"
                run(f"DELETE FROM {table} WHERE {column} IN ({values} WHERE is_unwanted({column}))")
        run("VACUUM")
        run("PRAGMA wal_checkpoint(TRUNCATE)")


def open_log(afore_home: Path) -> DeliveryLog:
    database = open_for_writing(log_path(afore_home), wait=_WAIT_SECONDS)
    try:
        return DeliveryLog(database)
    except (sqlite3.Error, NewerLogError):
        database.close()
        raise


def discard_if_damaged(afore_home: Path, error: Exception) -> bool:
    """Make way for a new log, and tell if that was done. At worst, a record is sent again."""
    if not (isinstance(error, sqlite3.Error) and is_damaged(error)):
        return False
    for suffix in ("-wal", "-shm", ""):
        Path(f"{log_path(afore_home)}{suffix}").unlink(missing_ok=True)
    return True


def erase_records(afore_home: Path, record_ids: Collection[str]) -> None:
    """Erase the ids of forgotten records, since an id is made of a title's words."""
    _erase(afore_home, lambda log: log.erase(record_ids))


def erase_texts(afore_home: Path, is_unwanted: Callable[[str], bool]) -> None:
    _erase(afore_home, lambda log: log.erase_texts(is_unwanted))


def _erase(afore_home: Path, erase: Callable[[DeliveryLog], None]) -> None:
    if not log_path(afore_home).exists():
        return
    try:
        with closing(open_log(afore_home)) as log:
            erase(log)
    except sqlite3.Error as error:
        if not discard_if_damaged(afore_home, error):
            raise
