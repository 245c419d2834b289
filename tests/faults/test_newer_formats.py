"""Whatever a later afore has stored is refused by name, and keeps every byte."""

import gzip
import json
import re
import sqlite3
from contextlib import closing

import pytest

from support.records import write_record
from support.transcripts import ClaudeSession

NEWER = json.dumps({"version": 99, "shape": "unknown"})
BUNDLE = gzip.compress(b'{"format":"afore-history","version":99}\n{"type":"news"}\n')
DATABASE = object()

STORED = {
    "archive": (".afore/history/archive.db", DATABASE, ["sync", "--rebuild"]),
    "forgotten": (".afore/history/forgotten.jsonl.gz", BUNDLE, ["sync"]),
    "bundle": ("shop/all.gz", BUNDLE, ["import", "all.gz"]),
    "projects": (".afore/projects.json", NEWER, ["sync"]),
    "journal": (".afore/journal/write.json", NEWER, ["add", "Tea is hot"]),
    "store": ("shop/.afore/config.toml", "version = 99\n", ["add", "Tea is hot"]),
    "guard": ("shop/.afore/forgotten/a.json", NEWER, ["add", "Tea is hot"]),
    "run": ("shop/.afore/runs/speed/run.json", NEWER, ["show", "run:speed"]),
    "setup": (".afore/setup.json", NEWER, ["setup", "claude"]),
    "dismissals": (".afore/dismissed.json", NEWER, ["suggest", "--list"]),
    "deliveries": (".afore/logs/deliveries.db", DATABASE, ["list", "deliveries"]),
    "marks": (".afore/usage/feedback.db", DATABASE, ["stats"]),
}


@pytest.mark.parametrize(("name", "content", "arguments"), STORED.values(), ids=STORED)
def test_a_newer_format_is_refused_and_unchanged(project, machine, name, content, arguments):
    ClaudeSession(project).prompt("the samovar")
    write_record(project, "cups", importance="critical")
    path = machine.write(name, b"" if content is DATABASE else content)
    if content is DATABASE:
        with closing(sqlite3.connect(path)) as database:
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA user_version = 99")
    before = path.read_bytes()

    refusal = project.run(*arguments, status=None)
    project.run("doctor", "--fix", status=None)

    assert re.search("Upgrade afore|newer afore", refusal.stderr), refusal
    assert path.read_bytes() == before
