"""`doctor` says what was read and what is wrong, and `--fix` drops nothing."""

import json
import os
import random
import shutil
import sys

import pytest

from support.machine import FIXTURES
from support.transcripts import ClaudeSession, CodexSession


def agent(health, name):
    return next(each for each in health["agents"] if each["agent"] == name)


def problems(health):
    return [finding["area"] for finding in health["findings"] if finding["level"] == "problem"]


def test_it_says_per_agent_where_it_looked_and_what_it_read(project, machine):
    config = machine.home / "moved"
    ClaudeSession(project, config=config).prompt("hi").row("hologram").raw("{torn").reply("ho")
    machine.write(".gemini/tmp/shop/chats/session-odd.json", '{"shape": "new"}')

    health = project.json("doctor", CLAUDE_CONFIG_DIR=str(config))

    claude = agent(health, "claude")
    assert claude["looked_in"] == [str(config / "projects")]
    assert (claude["files_read"], claude["lines_read"], claude["lines_skipped"]) == (1, 4, 1)
    assert claude["unrecognised"] == {"hologram": 1}
    assert (agent(health, "gemini")["files_skipped"], agent(health, "codex")["files_found"]) == (
        1,
        0,
    )
    assert "hologram (1)" in project.run("doctor", CLAUDE_CONFIG_DIR=str(config)).stdout


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("claude", None, "after 30 days (the default"),
        ("claude", '{"cleanupPeriodDays": 400, /* kept long */}', "after 400 days"),
        ("claude", '{"cleanupPeriodDays": ', "could not be read"),
        ("gemini", '{"general": {"sessionRetention": {"maxAge": "4w"}}}', "after 4w"),
        ("gemini", '{"general": {"sessionRetention": {"enabled": false}}}', "keeps its"),
    ],
)
def test_it_states_the_agents_own_retention(machine, name, settings, expected):
    if settings:
        machine.write(f".{name}/settings.json", settings)

    assert expected in agent(machine.json("doctor"), name)["retention"]


def test_it_names_the_folders_of_unplaced_sessions(machine):
    ClaudeSession(machine, cwd="/gone/app").prompt("hello")

    assert "1 session not placed in a project: /gone/app" in machine.run("doctor").stdout


@pytest.mark.parametrize("which", [0, 1])
def test_a_flipped_bit_in_either_index_is_found_and_fixed(project, machine, which):
    ClaudeSession(project).prompt("the oolong supplier")
    assert project.json("doctor")["healthy"]
    postings = sorted((machine.home / ".afore/index/history").glob("*/*.idx"), key=os.path.getsize)[
        which
    ]
    data = postings.read_bytes()
    postings.write_bytes(bytes([data[0] ^ 1]) + data[1:])

    assert problems(project.json("doctor", "--fix", "--dry-run")) == ["index"]
    assert project.json("doctor", "--fix")["healthy"]
    assert project.json("search", "oolong")["hits"]


def many_sessions(project, seeded):
    return [
        ClaudeSession(project).prompt(f"topic{n}").command("cat", seeded.randbytes(90_000).hex(" "))
        for n in range(8)
    ]


@pytest.mark.parametrize(
    ("damage", "least_saved"),
    [
        (lambda data: b"junk" * 25 + data[100:], 8),
        (lambda data: data[:-200_000] + bytes(8192) + data[-191_808:], 8),
        (lambda data: data[:-150_000], 8),
        (lambda _: b"junk", 0),
    ],
    ids=["header", "middle", "end", "whole"],
)
def test_a_damaged_archive_is_set_aside_and_salvaged(project, machine, damage, least_saved):
    kept, *deleted = many_sessions(project, random.Random(1))
    project.run("sync")
    before = project.json("show", kept.ref)["events"]
    for session in deleted:
        session.path.unlink()
    archive = machine.home / ".afore/history/archive.db"
    damaged = damage(archive.read_bytes())
    archive.write_bytes(damaged)
    assert problems(project.json("doctor")) == ["archive"]

    assert project.json("doctor", "--fix")["healthy"]

    [aside] = archive.parent.glob("damaged-*.db")
    assert aside.read_bytes() == damaged
    assert len(project.json("list", "sessions")["items"]) == max(least_saved, 1)
    assert project.json("show", kept.ref)["events"] == before
    assert project.json("search", "topic0")["hits"][0]["session"] == kept.ref


def test_with_a_damaged_archive_records_are_still_found_and_sync_mends_it(project, machine):
    project.run("add", "Tea is weighed in grams")
    ClaudeSession(project).prompt("the samovar")
    project.run("sync")
    machine.write(".afore/history/archive.db", "junk" * 100)

    result = project.run("search", "tea", "--json")
    assert (len(result.json["hits"]), "damaged" in result.stderr) == (1, True)
    assert "damaged" in project.run("search", "samovar", status=1).stderr

    assert "set aside" in project.run("sync").stderr
    assert project.json("search", "samovar")["hits"]


def test_logged_failures_are_counted_by_class(machine):
    entry = {"time": "2999-01-01T00:00:00+00:00", "front_end": "hook", "class": "TimeoutError"}
    old = entry | {"time": "2001-01-01T00:00:00+00:00", "class": "KeyError"}
    machine.write(".afore/logs/failures.jsonl", "\n".join(map(json.dumps, [entry, entry, old, 1])))

    text = machine.run("doctor").stdout

    assert "hook: TimeoutError, 2 times" in text
    assert "KeyError" not in text


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_a_home_that_others_can_read_is_made_private(machine):
    machine.at(".afore").root.chmod(0o755)

    assert problems(machine.json("doctor")) == ["home"]
    assert machine.json("doctor", "--fix")["healthy"]


def test_a_source_without_lines_is_not_said_to_have_given_none(machine):
    shutil.copytree(FIXTURES / "homes" / "gemini-0.28.2", machine.home, dirs_exist_ok=True)
    machine.run("sync")

    assert "  read 1 file" in machine.run("doctor").stdout.splitlines()


def test_it_notices_when_commands_stop_carrying_exit_codes(project):
    session = CodexSession(project).prompt("Build it")
    for _ in range(30):
        session.command("make")
    session.tool("exec_command", {"cmd": "make serve"}, "Process running\nOutput:\n")
    assert "agents" not in problems(project.json("doctor"))

    for _ in range(11):
        session.tool("exec_command", {"cmd": "make"}, "Finished with status 0\nbuilt")

    assert "12 of Codex's last 20 commands" in project.run("doctor").stdout


def test_agents_without_history_share_a_line_once_another_has_some(project):
    assert "Codex: nothing in" in project.run("doctor", status=None).stdout
    ClaudeSession(project).prompt("Work")

    said = project.run("doctor", status=None).stdout

    assert "nothing in" not in said
    assert "No history of Codex, " in said
