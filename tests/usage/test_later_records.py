import json

import pytest

from support.mcp_clients import connected
from support.records import write_record
from support.transcripts import ClaudeSession, CodexSession

SAID = "Let's put the job queue on Redis, since it is already deployed."
MAY, JUNE = "2026-05-10T09:00", "2026-06-01"


def postgres(project, name="queue", **fields):
    fields = {"kind": "decision", "created": JUNE} | fields
    write_record(project, name, "Use Postgres for the job queue", "Redis lost jobs.", **fields)


def later(project, query, *flags):
    hits = project.json("search", query, *flags)["hits"]
    [hit] = [hit for hit in hits if hit["source"] == "history"]
    return [(each["ref"], each["basis"], each["superseded"]) for each in hit["later_records"]]


def test_a_later_decision_comes_with_the_history_on_every_surface(project):
    ClaudeSession(project, at=MAY).prompt(SAID)
    postgres(project)
    line = "Later record on this: Use Postgres for the job queue [queue] (decision, 2026-06-01)"

    assert later(project, "redis", "--in", "history") == [("queue", "wording", None)]
    assert line in project.run("search", "redis queue").stdout
    assert line in project.run("context", "redis queue").stdout
    with connected(project) as agent:
        assert line in agent.call("search", query="redis", source="history")


@pytest.mark.parametrize(
    ("said", "fields", "shown"),
    [
        (SAID, {"created": "2026-05-10"}, True),
        (SAID, {"created": "2026-05-09"}, False),
        (SAID, {"status": "candidate"}, False),
        (SAID, {"status": "retired"}, False),
        (SAID, {"kind": "note"}, False),
        ("Upgrade Redis and Postgres on the staging box.", {}, False),
        ("The Redis dashboard shows a print queue.", {}, False),
    ],
)
def test_only_a_later_active_ruling_on_the_same_subject_counts(project, said, fields, shown):
    ClaudeSession(project, at=MAY).prompt(said)
    postgres(project, **fields)

    assert bool(later(project, "redis")) is shown


def test_a_record_without_a_date_is_not_called_later(project):
    ClaudeSession(project, at=MAY).prompt(SAID)
    write_record(project, "no", "Redis as the job queue", kind="rejected")

    assert "  Record on this: Redis as the job queue [no]" in project.run("search", "redis").stdout


def test_an_earlier_ban_is_shown_too_and_not_called_later(project):
    CodexSession(project, at=MAY).prompt("Go").command("pip install httpx")
    write_record(project, "uv", "Use uv", forbid=["pip install"], created="2026-01-01")

    assert "  Record forbidding this: Use uv" in project.run("search", "httpx").stdout


def test_another_projects_record_overrules_nothing(project, machine):
    ClaudeSession(project, at=MAY).prompt(SAID)
    postgres(other := machine.repository("blog"))
    other.run("list", "records")

    assert later(project, "redis", "--all-projects") == []


@pytest.mark.parametrize(
    "pattern",
    [r"\bpip install", r"(?i)PIP3? +INSTALL", r"conda|pip in", r"(pip|npm) i[n]st", r"p.p\x20i"],
)
def test_a_forbid_pattern_that_matches_the_command_is_enough(project, pattern):
    CodexSession(project, at=MAY).prompt("Go").command("pip install httpx", "Installed anyio")
    write_record(project, "uv", "Packages go through uv", forbid=[pattern], created=JUNE)
    write_record(project, "other", "Other", forbid=["pip install requests"], created=JUNE)

    assert later(project, "httpx") == later(project, "anyio") == [("uv", "forbid", None)]


@pytest.mark.parametrize(
    ("path", "old", "new", "shown"),
    [
        ("src/a.py", "x", "float(vat)", 1),
        ("src/a.py", "float(vat)", "vat", 0),
        ("b.py", "x", "float(vat)", 0),
    ],
)
def test_an_edit_counts_if_it_adds_forbidden_text_in_scope(project, path, old, new, shown):
    ClaudeSession(project, at=MAY).prompt("Go").edit(project.root / path, old, new)
    write_record(project, "cents", "Cents", forbid=[r"float\("], paths=["src/**"], created=JUNE)

    assert later(project, "vat") == [("cents", "forbid", None)] * shown


@pytest.mark.parametrize("basis", ["evidence", "wording"])
def test_a_hit_behind_a_superseded_record_names_the_current_one(project, basis):
    session = ClaudeSession(project, at=MAY).prompt(SAID)
    evidence = [f"{session.ref[:18]}@1"] * (basis == "evidence")
    write_record(project, "first", "The job queue is on Redis", evidence=evidence, status="retired")
    write_record(project, "second", "Try SQS", links={"supersedes": ["first"]}, status="retired")
    write_record(project, "third", "Cron is enough", links={"supersedes": ["second"]})

    assert later(project, "redis") == [("third", basis, "first")]
    assert "first, is superseded. Current: Cron is enough" in project.run("search", "redis").stdout


def test_a_hook_gives_an_earlier_fix_with_the_record_that_forbids_it(project):
    error = "ModuleNotFoundError: No module named 'httpx'"
    session = ClaudeSession(project, at=MAY).prompt("Run the tests")
    session.command("pytest", error, exit_code=1).command("pip install httpx").command("pytest")
    write_record(project, "uv", "Packages go through uv", forbid=["pip install"], created=JUNE)
    project.run("sync")
    payload = {
        "hook_event_name": "PostToolUseFailure",
        "session_id": "next",
        "cwd": str(project.root),
        "tool_name": "Bash",
        "tool_input": {"command": "pytest"},
        "error": f"Exit code 1\n{error}",
    }

    answer = project.spawn("hook", "claude", stdin=json.dumps(payload)).stdout

    assert "Later record forbidding this: Packages go through uv [uv]" in answer
