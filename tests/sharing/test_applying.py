"""A shared store's records among the others: labelled, read-only, and guarding."""

import json

import pytest

import afore
from support.hooks import hook, tool
from support.records import saved_record, write_record
from support.viewer import Viewer

LABEL = "shared by acme"


def verdict(folder, command="npm ci"):
    return hook(folder, "PreToolUse", **tool("Bash", command=command))


def copies(machine):
    return {path: path.read_bytes() for path in machine.home.glob(".afore/shared/**/*.md")}


def test_every_surface_names_the_store(synced, rules):
    for command in (["search", "pnpm"], ["show", "use-pnpm"], ["list", "records"], ["context"]):
        assert LABEL in synced.run(*command).stdout
        answer = synced.json(*command)
        first = (answer.get("hits") or answer.get("items") or [answer])[0]
        assert (first["store"], first["shared"]) == ("global", "acme")
    assert hook(synced, "SessionStart").count(LABEL) == 2
    assert LABEL in verdict(synced)
    page = Viewer(synced).read("/record/use-pnpm")
    assert LABEL in page
    assert rules.root.as_uri() in page
    assert "Retire" not in page


def test_citations_are_not_judged_against_this_project(synced):
    synced.write("logs.py", "other = 1\n")

    assert synced.json("show", "utc-logs")["freshness"] == "unchecked"


def test_no_command_changes_a_shared_record(machine, synced, rules):
    write_record(synced, "own")
    before = copies(machine)

    for command in (
        ["edit", "use-pnpm", "--importance", "low"],
        ["edit", "use-pnpm", "--store", "global"],
        ["edit", "own", "--link", "supersedes:utc-logs"],
        ["retire", "shared:use-pnpm"],
        ["retire", "use-pnpm", "--by", "own"],
        ["accept", "use-pnpm"],
        ["forget", "use-pnpm", "--yes"],
        ["add", "Use npm", "--supersedes", "use-pnpm"],
    ):
        assert f"Change it in {rules.root.as_uri()}" in synced.run(*command, status=1).stderr
    assert "read-only" in Viewer(synced).read("/edit?ref=use-pnpm", status=409)
    with pytest.raises(afore.AforeError, match="read-only"):
        afore.revise(synced.environment(), "use-pnpm", afore.Amendment(text="Use npm"))
    left = synced.run("forget", "--phrase", "packages with pnpm", "--yes", status=None)
    synced.run("check", "--fix")

    assert "shared store's repository" in " ".join((left.stdout + left.stderr).split())
    assert copies(machine) == before


def test_shared_records_never_pass_for_the_user_s_own(machine, synced):
    write_record(machine, "mine")

    def listed(store):
        return [item["ref"] for item in synced.json("list", "records", "--store", store)["items"]]

    exported = synced.run("export", "--jsonl", "--store", "all").stdout.splitlines()
    assert [json.loads(line)["id"] for line in exported] == listed("global") == ["mine"]
    assert listed("shared") == ["use-pnpm", "utc-logs"]
    copy = next(iter(copies(machine))).parent
    assert synced.run("import", copy, status=None).stdout.count("it is a shared store's") == 2


def test_namesakes_have_refs_and_leave_a_ban_in_force(machine, synced):
    write_record(synced, "use-pnpm", "The project's own")
    write_record(synced, "utc-logs", "The project's logs", kind="constraint")
    write_record(machine, "use-pnpm", "My own")

    items = synced.json("list", "records")["items"]
    assert {"use-pnpm", "shared:use-pnpm", "global:use-pnpm"} < {item["ref"] for item in items}
    assert all(synced.json("show", item["ref"])["title"] == item["title"] for item in items)
    assert "[shared:use-pnpm]" in verdict(synced)
    assert "dated in UTC" not in hook(synced, "SessionStart", session="next")


def test_only_a_project_s_exception_lifts_a_shared_ban(machine, synced):
    everywhere = {"exception_to": ["shared:use-pnpm"], "supersedes": ["use-pnpm"]}
    write_record(machine, "mine", paths=["**"], links=everywhere)
    exception = ("add", "The admin stays on npm", "--id", "admin", "--path", "admin/**")
    exception += ("--link", "exception_to:use-pnpm")
    assert "cannot lift" in synced.run(*exception, "--store", "personal", status=1).stderr
    assert verdict(synced.at("admin")).startswith("DENIED")

    assert synced.run(*exception).stderr == ""

    assert saved_record(synced, "admin").links[0].target == "shared:use-pnpm"
    assert not verdict(synced.at("admin")).startswith("DENIED")
    assert verdict(synced).startswith("DENIED")
    assert verdict(machine.at("no-project")).startswith("DENIED")


def test_a_shared_record_s_links_stay_in_its_store(machine, synced, rules):
    write_record(machine, "mine")
    write_record(rules, "newer", links={"supersedes": ["mine", "utc-logs"]})
    rules.commit()
    synced.run("sync")

    items = synced.json("list", "records")["items"]
    assert {item["ref"] for item in items} == {"mine", "newer", "use-pnpm"}


def test_a_branch_is_held_to_shared_bans_here_and_in_ci(machine, synced, rules):
    synced.write("admin/build.sh", "npm ci\n")
    synced.write("web/build.sh", "npm ci\n")
    write_record(synced, "admin", paths=["admin/**"], links={"exception_to": ["shared:use-pnpm"]})
    synced.commit()
    in_ci = {"AFORE_HOME": str(machine.home / "empty")}

    def breaches(*options, **variables):
        found = synced.json("check", "--base", "HEAD~", *options, status=None, **variables)
        return [(f["file"], f["message"]) for f in found["findings"] if f["severity"] == "error"]

    [(file, message)] = breaches()
    assert file == "web/build.sh"
    assert f"use-pnpm ({LABEL}) forbids" in message
    assert breaches(**in_ci) == []
    for place in ("../rules", rules.root.as_uri(), "../rules#main"):
        assert breaches("--shared", f"acme={place}", **in_ci) == [(file, message)]


def test_a_store_that_ci_names_has_to_be_readable(machine, project):
    for place in ("../nowhere", (machine.home / "nowhere").as_uri(), project.root):
        assert "could not be read" in project.run("check", "--shared", place, status=1).stderr
    project.run("check", "--shared", "ext::echo", status=2)


def test_check_spells_out_a_link_to_a_shared_record(synced):
    write_record(synced, "admin", paths=["README.md"], links={"exception_to": ["use-pnpm"]})
    synced.run("check", "--fix")
    assert saved_record(synced, "admin").links[0].target == "shared:use-pnpm"

    write_record(synced, "ours", links={"supersedes": ["shared:use-pnpm"]})
    assert "only its own store" in synced.run("check", status=1).stdout
    assert verdict(synced).startswith("DENIED")
