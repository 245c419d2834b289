import pytest

from support.records import saved_record, store_files, write_record
from support.transcripts import ClaudeSession

TITLE = "Ship tamarind in spring"


def stored(project):
    return b"".join(store_files(project).values()).lower()


@pytest.mark.parametrize(
    ("mode", "revealed", "guarded"),
    [("soft", True, True), ("hard", False, True), ("purge", False, False)],
)
def test_each_mode_leaves_what_it_says_and_nothing_in_the_home(
    machine, project, mode, revealed, guarded
):
    write_record(project, "plan", TITLE, "The quokka signed.")
    write_record(project, "other", "Keep me")
    project.run("context")
    assert b"quokka" in machine.stored_bytes()

    preview = project.run("forget", "plan", "--mode", mode, "--dry-run").stdout
    said = project.run("forget", "plan", "--mode", mode, "--yes").stdout

    assert ("tamarind" in preview, b"tamarind" in stored(project)) == (revealed, revealed)
    assert "git history, other clones" in said
    assert b"quokka" not in machine.stored_bytes() + stored(project)
    assert b"tamarind" not in machine.stored_bytes()
    assert project.json("search", "tamarind")["hits"] == []
    project.run("add", "We ship Tamarind in spring!", status=int(guarded))


def test_without_yes_it_is_only_a_preview(project):
    path = write_record(project, "plan", TITLE)

    assert "Would erase 1 whole record" in project.run("forget", "plan").stdout
    assert list(store_files(project)) == [path]


def test_only_a_person_brings_a_forgotten_record_back(project):
    write_record(project, "plan", TITLE)
    project.run("forget", "plan", "--yes")

    project.run("add", TITLE, "--relearn", status=1, CLAUDECODE="1")
    added = project.json("add", TITLE, "--relearn")

    assert [str(path) for path in store_files(project)] == [added["path"]]


def test_a_link_blocks_it_unless_the_link_may_go_too(project):
    write_record(project, "plan", TITLE, aliases=["early"])
    write_record(project, "other", links={"depends_on": ["early"]})

    assert "--unlink" in project.run("forget", "plan", "--yes", status=1).stderr
    project.run("forget", "plan", "--yes", "--unlink")

    assert saved_record(project, "other").links == ()


def test_a_phrase_in_several_records_needs_ids_and_erases_nothing_without(project):
    session = ClaudeSession(project).prompt("Is Redis up?")
    write_record(project, "redis", "Cache in Redis")
    carts = write_record(project, "carts", "Keep carts in Postgres", "Redis lost them.")

    project.run("forget", "--phrase", "redis", "--yes", status=1)
    assert "Redis" in project.run("show", session.ref).stdout
    result = project.json("forget", "redis", "--phrase", "redis", "--yes")

    assert [item["ref"] for item in result["records"]["items"]] == ["redis"]
    assert result["out_of_reach"]["records"] == ["carts"]
    assert carts.exists()
    assert "Redis" not in project.run("show", session.ref).stdout


def test_hard_hides_earlier_guards_and_purge_takes_them_and_retired_records(project):
    write_record(project, "plan", TITLE)
    retired = write_record(project, "old", "Old", "About Tamarind.", status="retired")
    project.run("forget", "--phrase", "tamarind", "--yes")
    project.run("add", "Other", "--body", "On tamarind.", status=1)

    project.run("forget", "--phrase", "tamarind", "--mode", "hard", "--yes")
    assert [p for p, data in store_files(project).items() if b"amarind" in data] == [retired]
    project.run("forget", "--phrase", "tamarind", "--mode", "purge", "--yes")

    assert b"tamarind" not in stored(project)
    project.run("add", "Other", "--body", "On tamarind.")


def test_forgetting_a_phrase_names_the_runs_that_still_hold_it(project):
    project.run("run", "start", "Launch", "--id", "launch")
    project.run("run", "try", 'Ship "Größe" first', "--id", "first", "--score", "1")
    project.run("run", "try", "Wait", "--id", "wait", "--score", "2")

    report = project.run("forget", "--phrase", '"größe" first', "--yes").stdout

    assert "first.json" in report.partition("Out of reach")[2]
    assert "wait.json" not in report
    assert ".afore/runs" in project.run("forget", "run:launch", "--yes", status=2).stderr


def test_a_forgotten_phrase_is_not_kept_in_the_title_of_a_tombstone(project):
    project.run("add", "Quorvane wants invoices by post", "--store", "personal")
    project.run("add", "Parcels leave on Mondays", "--body", "Quorvane asked for that.")

    said = project.run("forget", "--phrase", "quorvane", "--all-matches", "--yes").stdout

    assert "no longer finds the words" in said
    assert b"quorvane" not in project.machine.stored_bytes().lower() + stored(project)
    assert b"parcels leave on mondays" in stored(project)
    assert "tombstone" in project.run("add", "Quorvane wants tea", status=1).stderr
