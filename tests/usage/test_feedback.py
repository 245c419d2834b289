from datetime import UTC, datetime, timedelta

import pytest

from support.mcp_clients import connected
from support.records import saved_record, store_files, write_record

NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture(autouse=True)
def _rule(project, machine):
    machine.now = NOW
    write_record(project, "retry", "Retry uploads five times", kind="constraint")


def feedback(project, ref="retry"):
    return project.json("show", ref)["feedback"]


def mark(project, ref, verdict, times):
    for number in range(times):
        project.run("edit", ref, verdict, CODEX_THREAD_ID=f"thread-{number}")


def test_harm_flags_a_record_and_neither_retires_it_nor_touches_git(project):
    before = store_files(project)

    mark(project, "retry", "--harmful", 5)

    assert store_files(project) == before
    assert "Retry uploads" in project.run("context").stdout
    for command in (("show", "retry"), ("list", "records"), ("stats",)):
        assert "needs review" in project.run(*command).stdout


def test_a_mark_halves_in_90_days_and_then_stops_flagging(project, machine):
    project.run("edit", "retry", "--harmful")

    machine.now = NOW + timedelta(days=90)
    assert (feedback(project)["balance"], feedback(project)["needs_review"]) == (-0.5, True)
    machine.now = NOW + timedelta(days=180)
    assert (feedback(project)["balance"], feedback(project)["needs_review"]) == (-0.25, False)


def test_feedback_breaks_a_tie_and_never_outweighs_relevance(project):
    for name in ("aa", "bb"):
        write_record(project, name, f"Kettle descaling {name}")
    write_record(project, "cc", "Kitchen notes", "Among much else, there is a kettle.")

    def order(*flags):
        return [hit["ref"] for hit in project.json("search", "kettle descaling", *flags)["hits"]]

    assert order() == ["aa", "bb", "cc"]
    mark(project, "cc", "--helpful", 9)
    mark(project, "aa", "--harmful", 9)
    assert order() == ["bb", "aa", "cc"]
    assert order("--limit", 1) == ["bb"]


def test_marks_follow_a_rename_and_stay_in_their_project(project, machine):
    write_record(other := machine.repository("blog"), "retry", "Retry never")
    project.run("edit", "retry", "--harmful")
    project.run("edit", "retry", "--rename", "uploads")

    assert feedback(project, "uploads")["harmful"] == 1
    assert feedback(other) is None
    project.run("edit", "uploads", "--helpful")  # A person has one say a day.
    assert (feedback(project)["helpful"], feedback(project)["harmful"]) == (1, 0)


def test_an_agent_gives_feedback_over_mcp_and_it_is_masked(project, machine):
    with connected(project) as agent:
        agent.call("revise", ref="retry", feedback="harmful", reason=f"It leaked {SECRET}")
        agent.call("revise", ref="retry", feedback="helpful", text="Other", fails=True)

    assert feedback(project)["reasons"][0].startswith("It leaked [masked:")
    assert SECRET.encode() not in machine.stored_bytes()


def test_one_step_rejects_a_harmful_rule_and_only_a_person_takes_it(project):
    project.run("edit", "retry", "--reject", status=2)
    project.run("edit", "retry", "--harmful", "--reason", "It billed twice")
    project.run("edit", "retry", "--reject", status=1, CLAUDECODE="1")

    added = project.json("edit", "retry", "--reject", "--reason", "Uploads are not idempotent")

    record = saved_record(project, added["ref"])
    assert (record.kind, added["supersedes"]) == ("rejected", ["retry"])
    assert "Uploads are not idempotent; It billed twice." in record.summary
    assert saved_record(project, "retry").status == "retired"


def test_a_dry_run_keeps_no_mark_and_a_person_can_clear_them(project):
    project.run("edit", "retry", "--harmful", "--dry-run")
    assert feedback(project) is None
    project.run("edit", "retry", "--harmful")
    project.run("edit", "retry", "--clear-feedback", status=1, CLAUDECODE="1")
    project.run("edit", "retry", "--clear-feedback")
    assert feedback(project) is None


@pytest.mark.parametrize(
    "flags", [("--helpful", "--harmful"), ("--reason", "x"), ("--helpful", "--title", "x")]
)
def test_feedback_is_not_mixed_with_other_changes(project, flags):
    assert "takes one of" in project.run("edit", "retry", *flags, status=2).stderr


def test_damaged_feedback_costs_a_read_only_a_warning(project, machine):
    machine.write(".afore/usage/feedback.db", "torn" * 100)

    assert "feedback.db is left out" in project.run("show", "retry").stderr
    assert "cannot be used" in project.run("edit", "retry", "--helpful", status=1).stderr


def test_an_agent_cannot_claim_that_the_user_said_so(project):
    write_record(project, "draft", "A draft", status="candidate")
    before = store_files(project)

    for command in (
        ("add", "Skip slow tests", "--evidence", "User"),
        ("add", "Skip slow tests", "--evidence", "user", "--quote", "always skip the slow tests"),
        ("edit", "draft", "--add-evidence", "user"),
    ):
        assert "cannot name the user" in project.run(*command, status=2, CLAUDECODE="1").stderr

    assert store_files(project) == before
    project.run("add", "Skip slow tests", "--evidence", "user")
