"""Attempts in searches, warnings and records."""

import pytest

from support.mcp_clients import connected
from support.runs import import_runs, python, run_errors


@pytest.fixture
def shop(project):
    return import_runs(project)


def refs(folder, *arguments):
    return [hit["ref"] for hit in folder.json("search", *arguments)["hits"]]


def test_a_failed_attempt_is_found_and_says_that_it_failed(shop):
    hit = shop.json("search", "should we use a musl base image?")["hits"][0]

    assert (hit["ref"], hit["source"]) == ("run:image-size/alpine", "run")
    assert (hit["failed"], hit["weak"]) == (True, False)
    assert "failed" in hit["text"]
    assert "[failed]" in shop.run("search", "musl base").stdout


def test_a_run_is_one_hit_and_its_task_finds_its_best_attempt(shop):
    assert refs(shop, "shrink container", "--in", "runs") == ["run:image-size/stages"]


def test_one_shared_word_is_a_weak_match(shop):
    hits = shop.json("search", "musl kubernetes ingress certificate")["hits"]

    assert [hit["weak"] for hit in hits] == [True]


def test_filters_and_quotes_apply_to_runs(shop):
    assert refs(shop, '"musl base"', "--since=2026-12-25") == ["run:image-size/alpine"]
    for leaving_out in ("--until=2026-12-24", "--in=records", "--kind=lesson", "--file=README.md"):
        assert refs(shop, "musl", leaving_out) == []


def test_search_follows_the_files_and_finds_what_a_failure_printed(shop):
    assert refs(shop, "overflow") == []

    shop.run("run", "try", "Use int32", "--id=int", *python("raise SystemExit('total overflow')"))

    assert refs(shop, "overflow") == ["run:tax-rounding/int"]


def test_runs_of_another_project_are_searched_on_request(shop, machine):
    shop.run("search", "musl")
    blog = machine.repository("blog")

    assert blog.json("search", "musl base")["other_projects"] == ["shop"]
    assert refs(blog, "musl base", "--all-projects") == ["run:image-size/alpine"]


def test_a_search_loads_no_code_for_runs_that_it_does_not_need(project):
    def imported():
        project.spawn("search", "musl")
        log = project.spawn("search", "musl", PYTHONPROFILEIMPORTTIME="1").stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    assert "afore.runs" not in imported()
    import_runs(project)
    heavy = {"hashlib", "subprocess", "re2", "msgspec", "dataclasses"}
    assert imported() & {"afore.runs", *heavy} == {"afore.runs"}


def test_an_agent_finds_and_opens_an_attempt_over_mcp(shop):
    with connected(shop) as agent:
        assert "run:image-size/alpine [failed]" in agent.call("search", query="musl", source="runs")
        assert "wheel does not build" in agent.call("show", ref="run:image-size/alpine")


def test_proposing_what_already_failed_draws_a_warning(shop):
    again = shop.run("run", "try", "round the tax for each line", "--json")
    worked = shop.run("run", "try", "Build wheels in a separate stage")

    assert "already failed (failure): run:tax-rounding/per-line" in again.stderr
    assert again.json["failed_before"][0]["ref"] == "run:tax-rounding/per-line"
    assert worked.stderr == ""


def test_add_from_distils_an_attempt_and_cites_it(shop):
    added = shop.json("add", "--from", "run:image/stages")

    text = shop.read(added["path"])
    assert (added["title"], added["kind"]) == ("Build wheels in a separate stage", "lesson")
    assert "run:image-size/stages" in text
    assert "a score of 260, the best of 4 attempts" in text
    assert refs(shop, "build wheels separate stage")[:2] == [added["ref"], "run:image-size/stages"]
    assert run_errors(shop) == []


def test_a_distilled_failure_does_not_read_as_advice(shop):
    assert shop.json("add", "--from", "run:image-size/alpine")["title"].startswith("Failed: ")
    shop.run("add", "--from", "run:image-size", status=2)
