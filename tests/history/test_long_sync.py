"""A long sync has a helper process, and makes prompts and replies searchable first."""

import json
import shutil
import signal
import time
from contextlib import suppress

from support.faults import ON_LINUX, indexed_prompts, wait_until_alone, write_history
from support.machine import FIXTURES, finish
from support.mcp_clients import handshake, replies, tool_call
from support.transcripts import ClaudeSession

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


def has_early_shard(machine):
    with suppress(FileNotFoundError):
        return json.loads(machine.read(".afore/index/history/state.json"))["early"]
    return False


@ON_LINUX
def test_prompts_are_found_while_it_runs_and_a_kill_then_leaves_each_indexed_once(machine, project):
    old = ClaudeSession(project).prompt("Order apricots").command("make", "no quinces left")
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

    assert [hit["ref"] for hit in said["hits"]] == [f"{old.ref}@1"]
    assert said["not_indexed"]["partly_indexed"] > 0
    assert "No match" in printed.stdout
    for text in (printed.stdout + printed.stderr, over_mcp):
        assert "all but the prompts and replies" in " ".join(text.split())
        assert "Another afore process is indexing" in text
    assert old.ref[:16] in over_mcp

    project.run("sync")

    found = project.json("search", "quinces")
    assert ([hit["ref"] for hit in found["hits"]], found["not_indexed"]) == ([f"{old.ref}@3"], None)
    assert project.json("search", "boils")["hits"][0]["ref"].startswith(bulk.ref)
    assert indexed_prompts(machine) == 2
