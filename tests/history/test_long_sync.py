"""A long sync has a helper process, and makes prompts and replies searchable first."""

import json
import random
import shutil
import signal
import sqlite3
import time
from contextlib import closing, suppress

import pytest

from support.faults import ON_LINUX, indexed_prompts, wait_until_alone, write_history
from support.machine import FIXTURES, finish
from support.mcp_clients import handshake, replies, tool_call
from support.transcripts import ClaudeSession, CodexSession, unmarked_fork

TOKEN = "ghp_" + "x7Kq2mZr9T" * 3 + "b4Lw8d"


def make_long(project):
    """Repeats are cheap bulk."""
    session = ClaudeSession(project, at="2026-04-01T09:00:00Z").prompt("Watch the pot")
    for step in range(60):
        session.command(f"watch {step}", "the water is not boiling yet\n" * 8000)
    return session.reply("It boils at last.")


def stored(machine, *, without=None):
    items = machine.json("list", "sessions", "--limit", "1000")["items"]
    refs = [item["ref"] for item in items if item["ref"] != without]
    events = {ref: machine.json("show", ref, "--event", "all", "--full")["events"] for ref in refs}
    return events, machine.json("list", "episodes", "--limit", "1000")["items"]


def test_a_long_sync_stores_what_a_short_one_does_for_every_agent(machine, project):
    for home in (FIXTURES / "homes").iterdir():
        shutil.copytree(home, machine.home, dirs_exist_ok=True)
    write_history(project)
    leaky = ClaudeSession(project).prompt(f"Use {TOKEN}").edit(project.root / "a.sh", "x", TOKEN)
    leaky.command("cat big.log", "a line that is too long for two processes " * 100_000)
    leaky.raw('{"torn').reply("After the torn line.")
    report = machine.json("sync")
    short = stored(machine)
    shutil.rmtree(machine.home / ".afore")
    bulk = make_long(project)

    assert machine.json("sync")["skipped"] == report["skipped"] != []

    assert stored(machine, without=bulk.ref) == short
    assert short[1]
    assert TOKEN not in json.dumps(short)


@pytest.mark.parametrize("seed", range(2))
def test_the_newest_is_read_first_and_a_copy_still_belongs_to_its_parent(machine, project, seed):
    seeded, sessions = random.Random(seed), []
    for day in range(1, 29):
        kind = seeded.choice(("new", "new", "fork", "unmarked", "resumed") if sessions else ["new"])
        earlier = seeded.choice(sessions[-4:] or [None])
        if kind == "new":
            session = seeded.choice((ClaudeSession, CodexSession))(project, f"{day:08}-session")
        elif kind == "resumed":
            session = earlier
        elif isinstance(earlier, CodexSession):
            session = earlier.at(f"2026-03-{day:02}T08:00Z").fork(replay=kind == "fork")
        else:
            session = earlier.fork() if kind == "fork" else unmarked_fork(earlier, f"{day:08}-copy")
        session.at(f"2026-03-{day:02}T09:00Z").prompt(f"Day {day}").reply(f"Done with {day}.")
        sessions.append(session)
    machine.run("sync")
    short = stored(machine)
    shutil.rmtree(machine.home / ".afore")
    bulk = make_long(project)

    machine.run("sync")

    assert stored(machine, without=bulk.ref) == short
    with closing(sqlite3.connect(machine.home / ".afore/history/archive.db")) as archive:
        assert archive.execute("SELECT name FROM sessions ORDER BY id").fetchone() == (bulk.id,)


def test_of_equal_hits_the_later_session_is_first_whichever_was_read_first(project):
    days = [ClaudeSession(project, at=f"2026-03-0{n}T09:00Z").prompt("Apricots") for n in (1, 2, 3)]
    make_long(project)
    project.run("sync")

    refs = [hit["ref"] for hit in project.json("search", "apricots")["hits"]]

    assert refs == [f"{session.ref}@1" for session in reversed(days)]


def test_the_clone_that_was_used_last_is_the_projects_latest(machine):
    clones = [machine.repository(name, remote="https://example.com/shop.git") for name in "ab"]
    ClaudeSession(clones[0], at="2026-01-01T09:00Z").prompt("Long ago")
    make_long(clones[1])

    machine.run("sync")

    (project,) = machine.json("list", "projects")["items"]
    assert project["folders"] == [str(clone.root) for clone in clones]


def has_early_shard(machine):
    with suppress(FileNotFoundError):
        return json.loads(machine.read(".afore/index/history/state.json"))["early"]
    return False


@ON_LINUX
def test_prompts_are_found_while_it_runs_and_a_kill_then_leaves_each_indexed_once(machine, project):
    new = ClaudeSession(project, at="2026-05-01T09:00:00Z").prompt("Order apricots")
    new.command("make", "no quinces left")
    bulk = make_long(project)
    sync = project.start("sync")
    while sync.poll() is None and not has_early_shard(machine):
        time.sleep(0.005)
    sync.send_signal(signal.SIGSTOP)
    try:
        said = project.json("search", "apricots")
        printed = project.run("search", "quinces")
        script = handshake() + tool_call(1, "search", query="apricots")
        over_mcp = str(replies(project.spawn("mcp", stdin=script).stdout)[1]["result"]["content"])
    finally:
        sync.kill()
        finish(sync, status=None)
    wait_until_alone(machine)

    assert [hit["ref"] for hit in said["hits"]] == [f"{new.ref}@1"]
    assert said["not_indexed"]["partly_indexed"] > 0
    assert "No match" in printed.stdout
    for text in (printed.stdout + printed.stderr, over_mcp):
        assert "all but the prompts and replies" in " ".join(text.split())
        assert "Another afore process is indexing" in text
    assert new.ref[:16] in over_mcp

    project.run("sync")

    found = project.json("search", "quinces")
    assert ([hit["ref"] for hit in found["hits"]], found["not_indexed"]) == ([f"{new.ref}@3"], None)
    assert project.json("search", "boils")["hits"][0]["ref"].startswith(bulk.ref)
    assert indexed_prompts(machine) == 2
