"""The archive's tables, its format version, and the steps from each version to the next."""

import sqlite3
from pathlib import Path

from afore.base.database import transaction
from afore.base.errors import AforeError

_FORMAT_1 = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value ANY) STRICT;
INSERT INTO facts VALUES ('identity', lower(hex(randomblob(8))));

CREATE TABLE transcripts (
    id INTEGER PRIMARY KEY,
    agent TEXT NOT NULL,
    path TEXT NOT NULL UNIQUE,
    version TEXT,                          -- as last read to its end; NULL until then
    bookmark INTEGER NOT NULL DEFAULT 0,
    lines INTEGER NOT NULL DEFAULT 0,
    checksum INTEGER NOT NULL DEFAULT 0    -- CRC-32 of the bytes before the bookmark
) STRICT;

CREATE TABLE problems (
    transcript INTEGER NOT NULL,
    line INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (transcript, line)
) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,             -- the agent's own id
    agent TEXT NOT NULL,
    title TEXT,
    opening TEXT,                          -- the start of the first prompt
    cwd TEXT,
    branch TEXT,
    remote TEXT,
    repository TEXT,
    parent TEXT,
    relation TEXT,
    started INTEGER,                       -- NULL until it holds some conversation
    ended INTEGER,
    last_number INTEGER NOT NULL DEFAULT 0,
    last_turn INTEGER NOT NULL DEFAULT 0,
    project TEXT,
    placed INTEGER NOT NULL DEFAULT 0      -- whether `project` has seen the latest events
) STRICT;

CREATE TABLE placements (
    project TEXT NOT NULL,
    session INTEGER NOT NULL,
    PRIMARY KEY (project, session)
) STRICT, WITHOUT ROWID;

CREATE TABLE origins (
    session INTEGER NOT NULL,
    transcript INTEGER NOT NULL,
    PRIMARY KEY (session, transcript)
) STRICT, WITHOUT ROWID;

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- the index follows this
    session INTEGER NOT NULL,
    number INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    kind TEXT NOT NULL,
    time INTEGER NOT NULL,
    tool TEXT,
    call INTEGER,
    failed INTEGER NOT NULL,
    exit_code INTEGER,
    searchable INTEGER NOT NULL,
    revised INTEGER NOT NULL,
    layout TEXT,
    digest INTEGER NOT NULL,
    block INTEGER NOT NULL,
    start INTEGER NOT NULL,
    size INTEGER NOT NULL,
    key INTEGER NOT NULL,                  -- a hash of the reader's key
    cwd INTEGER
) STRICT;
CREATE UNIQUE INDEX events_in_order ON events (session, number);
CREATE INDEX openings_by_key ON events (key) WHERE kind IN ('prompt', 'summary');
CREATE INDEX failures ON events (session, number) WHERE failed;
CREATE INDEX unknowns ON events (session) WHERE kind = 'unknown';

CREATE TABLE blocks (id INTEGER PRIMARY KEY AUTOINCREMENT, data BLOB NOT NULL) STRICT;

CREATE TABLE long_texts (
    digest INTEGER PRIMARY KEY,
    block INTEGER NOT NULL,
    start INTEGER NOT NULL,
    size INTEGER NOT NULL
) STRICT;

CREATE TABLE paths (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE touches (
    session INTEGER NOT NULL,
    number INTEGER NOT NULL,
    path INTEGER NOT NULL,
    how TEXT NOT NULL,                     -- edit, read, enter or snapshot
    PRIMARY KEY (session, number, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX touches_by_path ON touches (path);

CREATE TABLE contents (                    -- what the session's edits have left in a file
    session INTEGER NOT NULL,
    path INTEGER NOT NULL,
    checksum INTEGER,
    PRIMARY KEY (session, path)
) STRICT, WITHOUT ROWID;
"""

# Step N takes an archive from format N to N + 1. A released step is never changed.
MIGRATIONS: tuple[str, ...] = (_FORMAT_1,)
FORMAT = len(MIGRATIONS)


def stored_format(database: sqlite3.Connection, path: Path) -> int:
    """The archive's format version, which is 0 for a new file. A newer one is refused."""
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise AforeError(
            f"{path} has format {version}, and this afore reads up to {FORMAT}. It is unchanged.",
            hint="Upgrade afore.",
        )
    return version


def migrate(database: sqlite3.Connection, path: Path) -> None:
    """Bring the archive to the current format in one transaction."""
    if stored_format(database, path) == FORMAT:
        return
    with transaction(database):
        for script in MIGRATIONS[stored_format(database, path) :]:
            # Not `executescript`, which would commit what came before it.
            for statement in script.split(";\n"):
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {FORMAT}")
