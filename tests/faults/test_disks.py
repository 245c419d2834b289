"""A disk that is full, and a home that cannot be written."""

import shutil

import pytest

from support.erasing import places_with
from support.faults import (
    ON_LINUX,
    Snapshot,
    limited,
    on_a_full_disk,
    seen_history,
    some,
    wait_until_alone,
    write_history,
)
from support.records import store_files, write_record
from support.transcripts import ClaudeSession

pytestmark = ON_LINUX

ROOMS = (0, 20_000, 60_000, 100_000, 150_000, 250_000, 350_000, 450_000)
FORGET = ("forget", "--phrase", "project tamarind", "--keep-records", "--yes")


@pytest.mark.parametrize(
    "arguments",
    [("sync",), ("sync", "--rebuild"), FORGET, ("import", "all.jsonl.gz")],
    ids=["sync", "rebuild", "forget", "import"],
)
def test_a_full_disk_is_reported_and_loses_nothing(project, machine, tmp_path, arguments):
    sessions = write_history(project)
    project.run("export", "--history", "all.jsonl.gz")
    if arguments in (("sync",), ("import", "all.jsonl.gz")):
        shutil.rmtree(machine.home / ".afore")
    else:
        sessions[3].path.unlink()
    start = Snapshot(project, tmp_path / "start")
    project.run(*arguments)
    clean = seen_history(project)

    for room in some(ROOMS, 1, arguments[-1]):
        start.restore()
        full = on_a_full_disk(project, arguments, room, tmp_path / "disk")
        wait_until_alone(machine)
        assert full.status == 0 or full.stderr.startswith("afore: ")
        assert full.status == 1 or room > 60_000

        project.run(*arguments)
        assert seen_history(project) == clean
        assert project.json("doctor")["healthy"]
        assert arguments != FORGET or not places_with(machine, "tamarind")


def test_a_write_that_runs_out_of_room_changes_no_record(project):
    names = [write_record(project, f"pot-{n}", body="Clay. " * 500).stem for n in range(5)]
    before = store_files(project)

    full = project.spawn("retire", *names, prefix=limited(FSIZE=2000), status=1)

    assert ("could not be written" in full.stderr, store_files(project)) == (True, before), full


def test_in_a_read_only_home_reads_answer_and_writes_are_refused(project, machine):
    kept, *_ = write_history(project)
    project.run("export", "--history", "all.jsonl.gz")
    before = seen_history(project)
    ClaudeSession(project).prompt("Unread so far")

    with machine.read_only_home() as prefix:
        stored = machine.stored_bytes()
        assert "Mend kettle0" in project.spawn("show", kept.ref, prefix=prefix).stdout
        for arguments in (("sync", "--rebuild"), FORGET, ("import", "all.jsonl.gz")):
            refusal = project.spawn(*arguments, prefix=prefix, status=1).stderr
            assert "Permission denied" in refusal
        assert machine.stored_bytes() == stored

    assert seen_history(project).items() > before.items()
