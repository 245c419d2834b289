"""Importing again: after the source changes, after people curate, and on other clones."""

import pytest

from support.importing import SAMPLES, copied, counts, errors, records, skipped, snapshot
from support.records import saved_record, write_record

FIRST, QUEUE = "0001-write-decisions-down", "0006-send-email-from-a-queue"


@pytest.fixture
def imported(project):
    copied("adr/nygard", project)
    project.run("import", ".")
    return project


def amend(project, name):
    path = f"doc/adr/{name}.md"
    project.write(path, project.read(path) + "\nLater we learned more.\n")


def test_a_change_updates_only_what_nobody_edited_and_names_the_rest(imported):
    imported.run("edit", QUEUE, "--add-tag", "email")
    amend(imported, FIRST)
    amend(imported, QUEUE)

    report = imported.json("import", "doc/adr")

    assert counts(report) == (0, 1, 5, 1)
    assert "edited here" in skipped(report)[f"doc/adr/{QUEUE}.md"]
    assert "learned more" in imported.read(f".afore/records/{FIRST}.md")
    assert "learned more" not in imported.read(f".afore/records/{QUEUE}.md")


def test_a_clone_with_other_line_ends_has_nothing_to_import_and_can_update(imported, machine):
    imported.commit()
    machine.git("clone", "-qc", "core.autocrlf=true", imported.root, "theirs")
    clone = machine.at("theirs")

    assert counts(clone.json("import", ".")) == (0, 0, 7, 0)
    assert clone.git("status", "--porcelain") == ""
    amend(clone, FIRST)
    assert counts(clone.json("import", ".")) == (0, 1, 6, 0)


@pytest.mark.parametrize(
    "command",
    [
        ("edit", FIRST, "--rename", "adrs"),
        ("edit", FIRST, "--store", "personal"),
        ("edit", FIRST, "--store", "global"),
        ("retire", FIRST, "--reason", "Obvious."),
        ("forget", FIRST, "--yes"),
        ("forget", FIRST, "--yes", "--mode", "hard"),
        ("forget", FIRST, "--yes", "--mode", "purge"),
    ],
    ids=" ".join,
)
def test_a_record_that_a_person_put_away_does_not_come_back(imported, command):
    imported.run(*command)
    before = snapshot(imported.root / ".afore/records")

    imported.run("import", ".")
    amend(imported, FIRST)
    imported.run("import", ".")

    assert snapshot(imported.root / ".afore/records") == before


def test_a_deleted_record_comes_back_on_request(imported):
    (imported.root / f".afore/records/{FIRST}.md").unlink()

    assert "--restore" in imported.run("import", ".").stdout
    assert counts(imported.json("import", ".", "--restore")) == (1, 0, 6, 0)


def test_an_item_that_left_the_source_is_named_and_kept(imported):
    (imported.root / f"doc/adr/{FIRST}.md").unlink()

    assert FIRST in imported.run("import", ".").stderr
    assert FIRST in records(imported)


def test_one_file_of_a_store_keeps_the_links_that_the_whole_gave_it(imported):
    assert counts(imported.json("import", f"doc/adr/{QUEUE}.md")) == (0, 0, 1, 0)
    assert saved_record(imported, QUEUE).links


def test_a_taken_id_is_left_alone_and_links_follow_the_new_one(project):
    mine = write_record(project, "carts-in-redis", "Something else")
    before = mine.read_bytes()

    project.run("import", SAMPLES / "oldhand")

    assert mine.read_bytes() == before
    assert records(project)["carts-in-redis"]["status"] == "active"
    assert saved_record(project, "carts-in-postgres").links[0].target == "keep-carts-in-redis"
    assert errors(project) == []


def test_two_stores_with_the_same_paths_do_not_replace_each_other(project):
    for store in ("protocol-0.5", "protocol-0.8"):
        project.run("import", SAMPLES / "memory-custodian" / store)

    assert len(records(project)) == 25


@pytest.mark.parametrize(
    ("options", "variables", "active"),
    [
        (["--as-candidates"], {}, 0),
        ([], {"CLAUDECODE": "1"}, 0),
        (["--user-approved"], {"CLAUDECODE": "1"}, 4),
    ],
)
def test_review_is_asked_for_or_forced_on_an_agent(project, options, variables, active):
    project.run("import", SAMPLES / "adr/nygard", *options, **variables)

    statuses = [record["status"] for record in records(project).values()]
    assert (statuses.count("active"), statuses.count("retired")) == (active, 2)


def test_an_agent_cannot_change_an_active_record_through_its_source(imported):
    amend(imported, FIRST)

    assert counts(imported.json("import", ".", CLAUDECODE="1")) == (0, 0, 6, 1)


def test_an_update_does_not_end_a_pending_review(project):
    copied("adr/nygard", project)
    project.run("import", ".", "--as-candidates")
    amend(project, FIRST)

    assert project.json("import", ".")["updated"] == 1
    assert saved_record(project, FIRST).status == "candidate"


def test_a_dry_run_writes_nothing_and_its_plan_is_the_real_one(project):
    preview = project.json("import", SAMPLES / "oldhand", "--dry-run")

    assert not (project.root / ".afore").exists()
    assert project.json("import", SAMPLES / "oldhand", "--plan", preview["plan"])["imported"] == 16
