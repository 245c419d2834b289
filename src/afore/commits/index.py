"""A project's index of commits: its tables, and keeping it in step with git.

All clones and work trees of a project share the texts, and `held` says which repository has which.
A commit is listed first and read later, latest first, so that reading can stop at any moment.
"""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from afore import __version__
from afore.base.database import open_for_reading, open_for_writing, transaction
from afore.base.errors import AforeError
from afore.base.strings import storable
from afore.commits.messages import (
    Message,
    is_routine,
    paragraphs,
    reverted_ids,
    reverted_subject,
    subject_key,
)
from afore.commits.model import StoredCommit, Withheld
from afore.commits.repository import Branches, Repository
from afore.commits.storage import remove_index
from afore.text.words import CHUNK_BREAK, chunks, index_text, stems

FORMAT = f"4 {__version__}"
"""An index is made anew when this differs. A release may mask or stem in a new way."""

Progress = Callable[[int, int], None]
"""Told how many commits have been read, and of how many."""

_BATCH = 500
_WAIT_SECONDS = 3.0
_MOST_NAMED_FILES = 12
"""The names of more files than this say nothing of what a commit is about."""

# What filters and counts scan is kept apart from what is long. `time` is null until a commit is
# read, and `length` for one that is not searched.
_TABLES = (
    "TABLE state (format TEXT)",
    """TABLE repositories (id INTEGER PRIMARY KEY, folder TEXT UNIQUE,
        mark TEXT, tips TEXT, cut_at TEXT, off_branch TEXT)""",
    """TABLE commits (number INTEGER PRIMARY KEY AUTOINCREMENT, sha TEXT UNIQUE,
        time INTEGER, committed INTEGER, length INTEGER, is_revert INTEGER)""",
    """TABLE held (repository INTEGER, number INTEGER, PRIMARY KEY (repository, number))
        WITHOUT ROWID""",
    """TABLE texts (number INTEGER PRIMARY KEY,
        subject_key TEXT, author TEXT, subject TEXT, files TEXT, body TEXT)""",
    "VIRTUAL TABLE stems USING fts5(title, labels, body, tokenize = ascii)",
    "INDEX unread ON commits (number) WHERE time IS NULL",
    "INDEX reverts ON commits (number) WHERE is_revert",
    "INDEX subjects ON texts (subject_key)",
)


class _State(NamedTuple):
    """A repository, as it was last followed."""

    id: int
    mark: str | None
    tips: list[str]
    cut_at: list[str]


class CommitIndex:
    """The index as one repository sees it. `is_held` is the condition for a commit of its own."""

    def __init__(self, database: sqlite3.Connection, repository: Repository) -> None:
        self.database, self.repository = database, repository
        self._folder = storable(str(repository.folder))
        self.newly_read = 0

    def ask(self, sql: str, *values: object) -> list[Any]:
        return self.database.execute(sql, values).fetchall()

    @property
    def is_held(self) -> str:
        own = f"repository = {self._state().id} AND held.number = commits.number"
        return f"EXISTS (SELECT 1 FROM held WHERE {own})"

    def commit(self, number: int) -> StoredCommit:
        [commit] = self.commits([number])
        return commit

    def commits(self, numbers: Sequence[int]) -> list[StoredCommit]:
        rows = self.ask(
            """SELECT sha, time, committed, author, subject, body, files FROM json_each(?) AS wanted
            CROSS JOIN commits ON number = wanted.value JOIN texts USING (number)
            ORDER BY wanted.key""",
            json.dumps(numbers),
        )
        return [
            StoredCommit(sha, at, committed, who, Message(subject, body), _lines(files))
            for sha, at, committed, who, subject, body, files in rows
        ]

    def unread(self) -> int:
        return int(
            self.ask(f"SELECT count(*) FROM commits WHERE time IS NULL AND {self.is_held}")[0][0]
        )

    def off_branch(self) -> set[str]:
        """The commits that only other branches than the checked-out one have."""
        rows = self.ask("SELECT off_branch FROM repositories WHERE folder = ?", self._folder)
        return {sha for (listed,) in rows for sha in listed.split()}

    def follow(self) -> None:
        """List the commits that have come, and drop those that no branch has any more."""
        mark = self.repository.branch_mark()
        if self._state().mark == mark:
            return
        branches = self.repository.branches()
        tips = self.repository.code_tips(branches)
        off_branch = self.repository.between(tips, [branches.head] if branches.head else [])
        with transaction(self.database):
            self.ask("INSERT OR IGNORE INTO repositories (folder) VALUES (?)", self._folder)
            own, _, _, cut_at = self._state()
            if deepened := set(cut_at) - set(branches.cut_at):
                self._delete(self._numbers(deepened))  # Git can now tell their files.
            come, gone = self._changes(tips, branches)
            self._hold(own, come)
            self._release(own, self._numbers(gone))
            update = """UPDATE repositories SET mark = ?, tips = ?, cut_at = ?, off_branch = ?
                WHERE id = ?"""
            self.ask(update, mark, *map(" ".join, (tips, branches.cut_at, off_branch)), own)
            self._drop_vanished()

    def read(self, withheld: Withheld, deadline: float, progress: Progress | None = None) -> None:
        """Read the listed commits, until `deadline` on the monotonic clock."""
        waiting = f"""SELECT sha, number FROM commits WHERE time IS NULL AND {self.is_held}
            ORDER BY number DESC LIMIT {_BATCH}"""
        done, total = 0, self.unread() if progress else 0
        while time.monotonic() < deadline and (numbers := dict(self.ask(waiting))):
            if progress:
                progress(min(done, total), total)
            done += len(numbers)
            found = {each.sha: each for each in self.repository.read(list(numbers), withheld)}
            with transaction(self.database):
                for sha, number in numbers.items():
                    self._store(number, found.get(sha))

    def _state(self) -> _State:
        sql = "SELECT id, mark, tips, cut_at FROM repositories WHERE folder = ?"
        [(own, mark, *listed)] = self.ask(sql, self._folder) or [(0, None, None, None)]
        return _State(own, mark, *((each or "").split() for each in listed))

    def _changes(self, tips: list[str], branches: Branches) -> tuple[list[str], Iterable[str]]:
        _, _, old_tips, cut_at = self._state()
        between = self.repository.between
        if cut_at == branches.cut_at:
            with suppress(AforeError):  # Git may have collected an old tip.
                return between(tips, old_tips), between(old_tips, tips)
        listed = between(tips, ())
        held = {sha for (sha,) in self.ask(f"SELECT sha FROM commits WHERE {self.is_held}")}
        return listed, held.difference(listed)

    def _drop_vanished(self) -> None:
        for other, folder in self.ask("SELECT id, folder FROM repositories"):
            if not os.path.isdir(folder):
                held = self.ask("SELECT number FROM held WHERE repository = ?", other)
                self._release(other, [number for (number,) in held])
                self.ask("DELETE FROM repositories WHERE id = ?", other)

    def _numbers(self, shas: Iterable[str]) -> list[int]:
        sql = "SELECT number FROM commits WHERE sha IN (SELECT value FROM json_each(?))"
        return [number for (number,) in self.ask(sql, json.dumps(list(shas)))]

    def _hold(self, repository: int, shas: Sequence[str]) -> None:
        listed, each = json.dumps(shas[::-1]), "SELECT value FROM json_each(?)"
        self.ask(f"INSERT OR IGNORE INTO commits (sha) {each}", listed)
        sql = f"INSERT OR IGNORE INTO held SELECT ?, number FROM commits WHERE sha IN ({each})"
        self.ask(sql, repository, listed)

    def _release(self, repository: int, numbers: list[int]) -> None:
        sql = "DELETE FROM held WHERE repository = ? AND number = ?"
        self.database.executemany(sql, [(repository, number) for number in numbers])
        sql = "SELECT 1 FROM held WHERE repository IN (SELECT id FROM repositories) AND number = ?"
        self._delete([number for number in numbers if not self.ask(sql, number)])

    def _delete(self, numbers: list[int]) -> None:
        for table in ("commits", "texts", "stems"):
            self.database.executemany(f"DELETE FROM {table} WHERE rowid = ?", zip(numbers))

    def _store(self, number: int, commit: StoredCommit | None) -> None:
        update = """UPDATE commits SET time = ?, committed = ?, length = ?, is_revert = ?
            WHERE number = ? AND time IS NULL"""
        if commit is None or is_routine(commit.message, commit.author):
            self.ask(update, 0, 0, None, False, number)  # noqa: FBT003 - a value of the row
            return
        message, body = commit.message, "\n\n".join(paragraphs(commit.message))
        body = CHUNK_BREAK.join(map(_stemmed, chunks(body)))
        is_revert = bool(reverted_ids(message) or reverted_subject(message))
        row = (commit.time, commit.committed, len(body), is_revert, number)
        if not self.database.execute(update, row).rowcount:
            return  # Another process has read it, or dropped it.
        self.newly_read += 1
        key, files = subject_key(message.subject), "\n".join(["", *commit.files, ""])
        texts = (number, key, commit.author, message.subject, files, message.body)
        self.ask("INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?)", *texts)
        labels = _stemmed(files) if len(commit.files) <= _MOST_NAMED_FILES else ""
        sql = "INSERT INTO stems (rowid, title, labels, body) VALUES (?, ?, ?, ?)"
        self.ask(sql, number, _stemmed(message.subject), labels, body)


def _lines(text: str) -> tuple[str, ...]:
    return tuple(filter(None, text.split("\n")))


def _stemmed(text: str) -> str:
    return f" {' '.join(stems(index_text(text).split()))} "


def open_stored(
    path: Path, withheld: Callable[[], Withheld]
) -> tuple[sqlite3.Connection, Withheld]:
    """The index at `path`, emptied if it was made by other rules."""
    database = open_for_writing(path, wait=_WAIT_SECONDS)
    try:
        # Asked with the file open: a `forget` that comes later then removes this very file.
        rules = withheld()
        if _format_of(database) is None:
            _create_tables(database, rules)
        if _format_of(database) == _format(rules):
            return database, rules
    except BaseException:
        database.close()
        raise
    database.close()
    remove_index(path)
    return open_stored(path, withheld)


def open_as_it_is(path: Path, withheld: Withheld) -> sqlite3.Connection | None:
    """For reading only. None if there is no such index, or it was made by other rules."""
    with suppress(OSError, sqlite3.Error):
        database = open_for_reading(path, wait=_WAIT_SECONDS)
        with suppress(sqlite3.Error):
            if _format_of(database) == _format(withheld):
                return database
        database.close()
    return None


def in_memory(path: Path, withheld: Withheld) -> sqlite3.Connection:
    """An index for a home that cannot be written. It starts from what is stored at `path`."""
    database = sqlite3.connect(":memory:", isolation_level=None)
    if stored := open_as_it_is(path, withheld):
        with closing(stored), suppress(sqlite3.Error):
            stored.backup(database)
    _create_tables(database, withheld)
    return database


def _format(withheld: Withheld) -> str:
    return f"{FORMAT} {withheld.mark}"


def _format_of(database: sqlite3.Connection) -> str | None:
    if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        return None
    has_state = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchone()
    return str(database.execute("SELECT max(format) FROM state").fetchone()[0]) if has_state else ""


def _create_tables(database: sqlite3.Connection, withheld: Withheld) -> None:
    with transaction(database):
        if _format_of(database) is None:
            for definition in _TABLES:
                database.execute(f"CREATE {definition}")
            database.execute("INSERT INTO state VALUES (?)", (_format(withheld),))
