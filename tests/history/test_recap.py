"""`recap`, and the listings of commits, plans and projects."""

import sqlite3
from contextlib import closing

import pytest

from afore.base.projects import Projects
from afore.base.strings import token_cost
from afore.history.archive.connection import archive_path
from afore.history.start_recap import start_recap
from support.transcripts import ClaudeSession, CodexSession

LATER = "2026-03-03T09:00:00Z"


def todos(**states):
    return {"todos": [{"content": text, "status": status} for text, status in states.items()]}


@pytest.fixture
def session(project):
    session = ClaudeSession(project, "abc").prompt("Add tax")
    session.tool("TodoWrite", todos(rates="pending", docs="pending"))
    session.write(project.root / "src/tax.py", "RATE = 1")
    session.edit(project.root / "refused.py", "a", "b", failed=True)
    session.command("git commit -am x", "[tax (root-commit) 1a2b3c4] Add rates\n 1 file changed")
    session.tool("TodoWrite", todos(rates="completed", docs="pending"))
    session.command("ls nothing", "No such file", exit_code=2)
    return session.command("pytest", "KeyError: 'vat'", exit_code=1).reply("VAT is missing.")


def test_a_recap_says_where_work_stopped(project, session):
    [item] = project.json("recap")["items"]

    assert (item["asks"], item["answer"]) == (["Add tax"], "VAT is missing.")
    assert item["files"] == ["src/tax.py"]
    assert item["commits"] == [{"sha": "1a2b3c4", "subject": "Add rates"}]
    assert [(f["command"], f["error"]) for f in item["open_failures"]] == [
        ("pytest", "KeyError: 'vat'")
    ]
    assert [step["text"] for step in item["unfinished"]] == ["docs"]
    assert str(project.root) in item["resume"]
    assert item["resume"].endswith("&& claude --resume abc")


def test_only_a_later_pass_in_the_same_project_closes_a_failure(machine, project, session):
    CodexSession(project, at="2026-03-01T09:00:00Z").prompt("a").command("pytest").done()
    CodexSession(machine.repository("blog"), at=LATER).prompt("b").command("pytest").done()
    assert "failing:" in project.run("recap").stdout
    assert "failing:" in machine.run("recap").stdout

    CodexSession(project, at=LATER).prompt("c").command("cd . && pytest 2>&1").done()

    assert "failing:" not in project.run("recap", "--agent", "claude").stdout


def test_a_subagent_counts_for_its_parent_and_a_deleted_transcript_cannot_resume(project, session):
    session.subagent().prompt("Help").write(project.root / "help.py", "x")
    project.run("sync")
    session.path.unlink()

    [item] = project.json("recap")["items"]

    assert (set(item["files"]), item["resume"]) == ({"help.py", "src/tax.py"}, None)


def test_the_callers_own_session_is_left_out_and_an_empty_recap_says_where_it_looked(project):
    CodexSession(project, "live").prompt("Where was I?").done()

    text = project.run("recap", CODEX_THREAD_ID="live").stdout

    assert "No sessions in shop besides this one. Looked at the history of claude, codex" in text


@pytest.mark.parametrize("budget", [300, 600, 1500])
def test_a_recap_keeps_to_its_budget_and_names_what_it_left_out(project, budget):
    for _ in range(6):
        busy = ClaudeSession(project).prompt("long ask " * 200)
        for number in range(18):
            busy.write(project.root / f"module_{number}.py", "x")
        busy.command("make", "error: no widget", exit_code=2).reply("long answer " * 200)

    text = project.run("recap", "--budget", budget).stdout

    assert token_cost(text) <= budget
    assert "asked: long ask" in text
    assert "left out: " in text
    assert "Left out: " in text


def test_a_recap_opens_with_a_warning_when_transcripts_are_not_indexed(machine, project, session):
    project.run("sync")
    session.prompt("More")

    with machine.read_only_home() as prefix:
        text = project.spawn("recap", prefix=prefix).stdout

    assert text.startswith("Later work may be missing. Not indexed yet: 1 transcript")


def test_hooks_get_a_short_recap(project, session):
    ClaudeSession(project, "def", at=LATER).prompt("Again")
    env = project.environment()

    project.run("sync")

    lines = start_recap(env, Projects(env).current(), without="def")

    assert lines[0] == f"Last session (claude, 2026-03-02, {session.ref}) was asked: Add tax"
    assert lines[2].endswith("1 plan item, next: docs")


def test_commits_come_only_from_git_making_one(project, session):
    session.command("cat notes", "[main 9999999] Quoted")
    session.command("git commit -m x", "[main 8888888] Hook", exit_code=1)
    session.command("git -C . commit -m x", "[detached HEAD 7777777] Loose end")

    def listed(*text):
        return [(c["sha"], c["branch"]) for c in project.json("list", "commits", *text)["items"]]

    assert listed() == [("7777777", None), ("1a2b3c4", "tax")]
    assert listed("RATES") == listed("1a2b") == [("1a2b3c4", "tax")]


def test_each_plan_is_listed_in_its_latest_state(project):
    steps = {"plan": [{"step": "ship", "status": "in_progress"}]}
    CodexSession(project).prompt("a").tool("update_plan", steps, "Plan updated").done()
    session = ClaudeSession(project, at=LATER).prompt("b")
    session.tool("ExitPlanMode", {"plan": "# Tax\n- [ ] round"})
    session.tool("TaskCreate", {"subject": "test"}, "Task #7 created successfully: test")
    session.tool("TaskUpdate", {"taskId": "7", "status": "completed"})
    session.tool("TaskUpdate", {"taskId": "7", "status": "deleted"}, failed=True)
    path = project.machine.home / ".claude/plans/fox.md"
    session.write(path, "# Fox\n- [ ] jump\n").edit(path, "[ ]", "[x]")

    plans = project.json("list", "plans")["items"]

    assert [[tuple(item.values()) for item in plan["items"]] for plan in plans] == [
        [("jump", "completed")],
        [("test", "completed")],
        [("round", "pending")],
        [("ship", "in_progress")],
    ]


def test_projects_are_listed_with_the_folders_of_unplaced_sessions(machine, project, session):
    CodexSession(project, at=LATER).prompt("a").done()
    ClaudeSession(machine, cwd="/gone/away").prompt("b")

    listed = machine.json("list", "projects")

    [shop] = listed["items"]
    assert (shop["name"], shop["sessions"], shop["agents"]) == ("shop", 2, ["claude", "codex"])
    assert shop["last_activity"].startswith("2026-03-03")
    assert [(u["folder"], u["sessions"]) for u in listed["unplaced"]] == [("/gone/away", 1)]


def test_what_older_rules_outlined_is_outlined_again_by_the_next_read(project, session):
    commits = project.json("list", "commits")["items"]
    with closing(sqlite3.connect(archive_path(project.environment().afore_home))) as database:
        database.executescript(
            "DELETE FROM landmarks; UPDATE facts SET value = '0:99' WHERE name = 'outlined'"
        )

    assert project.json("list", "commits")["items"] == commits != []


def test_a_resume_command_says_that_its_folder_is_gone(project):
    folder = project.at("spike")
    ClaudeSession(folder).prompt("Try it")
    assert "no such folder" not in project.run("recap").stdout

    folder.root.rmdir()

    assert "# no such folder here now" in project.run("recap").stdout
