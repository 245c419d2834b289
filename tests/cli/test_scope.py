"""`--project`, `--all-projects` and `--limit` mean the same on every command."""

import pytest

from afore.cli.main import afore
from support.transcripts import ClaudeSession


@pytest.fixture
def depot(machine, project):
    """A second project, with a record, a session and a run."""
    depot = machine.repository("depot")
    depot.run("add", "Pallets are counted weekly")
    depot.run("run", "start", "Stack pallets faster", "--id", "stacking")
    depot.run("run", "try", "Use a forklift", "--id", "forklift", "--score", "3")
    ClaudeSession(depot).prompt("Why do the pallets wobble?")
    depot.run("sync")
    return depot


@pytest.mark.parametrize("listing", list(afore.commands["list"].commands))
def test_every_listing_can_be_widened_and_capped(project, depot, listing):
    assert project.json("list", listing, "--all-projects", "--limit", "0")["items"] == []


def test_runs_of_other_projects_are_listed_on_request_and_outside_any(machine, project, depot):
    assert project.json("list", "runs")["items"] == []
    for listed in (
        project.json("list", "runs", "--all-projects"),
        project.json("list", "runs", "--project", "depot"),
        machine.json("list", "runs"),
    ):
        assert [(r["ref"], r["project"]) for r in listed["items"]] == [("run:stacking", "depot")]


def test_show_opens_a_run_that_a_search_found_in_another_project(machine, project, depot):
    (hit,) = project.json("search", "forklift", "--all-projects")["hits"]

    assert project.json("show", hit["ref"])["ref"] == "run:stacking/forklift"
    assert machine.json("show", hit["ref"])["ref"] == "run:stacking/forklift"


def test_a_run_id_that_two_projects_have_is_never_guessed(machine, project, depot):
    project.run("run", "start", "Stack tins", "--id", "stacking")
    project.run("sync")

    assert project.json("show", "run:stacking")["run"]["task"] == "Stack tins"
    assert "several projects" in machine.run("show", "run:stacking", status=1).stderr


@pytest.mark.parametrize("command", ["recap", "stats"])
def test_naming_a_project_is_like_being_in_it(project, depot, command):
    assert project.run(command, "--project", "depot").stdout == depot.run(command).stdout


def test_a_pack_takes_history_but_no_rules_from_other_projects(project, depot):
    assert project.json("context", "pallets")["items"] == []
    items = project.json("context", "pallets", "--all-projects")["items"]
    assert [item["source"] for item in items] == ["history"]


def test_a_limit_of_0_is_not_reported_as_no_match(depot):
    assert "No match" not in depot.run("search", "pallets", "--limit", "0").stdout


def test_what_awaits_review_or_import_can_be_capped(project):
    project.run("add", "Tins are airtight", "--candidate")
    project.write("docs/adr/0001-use-sqlite.md", "# 1. Use SQLite\n\n## Status\n\nAccepted\n")

    waiting, found = project.json("accept", "-n", "0"), project.json("import", "-n", "0")

    assert (waiting["items"], waiting["total"]) == ([], 1)
    assert (found["sources"], found["total"]) == ([], 1)
