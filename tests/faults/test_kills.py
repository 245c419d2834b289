"""kill -9 at seeded points. `make faults` sets how many kills each kind of work gets."""

import os
import random
import shutil
import signal
import time
from contextlib import closing

import pytest

from afore.history.redaction import tombstones_for
from support.erasing import archive_of, as_masked_earlier, places_with
from support.exchange import exchange, history, other_machine, record_texts, settle, stored_in
from support.faults import (
    ON_LINUX,
    ONLY_THOROUGH,
    THOROUGH,
    WORDS,
    Snapshot,
    at_work,
    indexed_prompts,
    kill_helper,
    seen_history,
    wait_until_alone,
    write_history,
)
from support.hooks import hook
from support.machine import finish
from support.projects import as_released, joined_clients, personal, sessions
from support.records import record_text, store_files, write_record

pytestmark = ON_LINUX

KILLS_EACH = int(os.environ.get("KILLS_EACH", "1"))
HISTORY = ("archive.lock", "no file")
JOURNAL = ("write.afore-tmp", "write.json")


def kill(process):
    process.kill()
    return process.wait() == -signal.SIGKILL


@pytest.fixture
def kills(project, tmp_path, request):
    """Run a command cleanly, and yield. Then yield after each kill of it, from the same start."""

    def each_kill(arguments, marks, strike=kill, reset=lambda: None):
        start, seeded = Snapshot(project, tmp_path / "start"), random.Random(request.node.name)
        with at_work(project, arguments, *marks) as (process, wait_for_end):
            began = time.monotonic()
            wait_for_end()
            span = time.monotonic() - began
            finish(process)
        yield
        landed = 0
        for attempt in range(1, KILLS_EACH * 20):
            start.restore()
            reset()
            with at_work(project, arguments, *marks) as (process, _):
                time.sleep(span * seeded.random())
                has_landed = strike(process)
                finish(process, status=None if strike is kill else 0)
            wait_until_alone(project.machine)
            if marks == JOURNAL:
                has_landed &= any((project.machine.home / ".afore/journal").iterdir())
            # A miss shows that this run was quicker than the clean one.
            span *= 1.01 if has_landed else 0.9
            landed += has_landed
            if has_landed:
                yield
            if landed == KILLS_EACH:
                print(f"{request.node.name}: {landed} of {attempt} kills landed in the work")  # noqa: T201
                return
        raise AssertionError("the work was always over before the kill")

    return each_kill


def synced(project):
    report = project.json("sync")
    assert (report["warnings"], project.json("doctor")["healthy"]) == ([], True)
    return report["agents"], seen_history(project)


@pytest.mark.parametrize(
    ("megabytes", "strike"),
    [
        pytest.param(15, kill, id="one process", marks=ONLY_THOROUGH),
        pytest.param(28, kill, id="the first of two", marks=ONLY_THOROUGH),
        pytest.param(28, kill_helper, id="the helper"),
    ],
)
def test_a_killed_sync_ends_as_a_clean_one(project, machine, kills, megabytes, strike):
    first, *_ = write_history(project, megabytes=megabytes)
    rounds = kills(["sync"], HISTORY, strike)
    next(rounds)
    clean, prompts = synced(project), indexed_prompts(machine)
    assert clean[1][first.ref]

    for _ in rounds:
        assert (synced(project), indexed_prompts(machine)) == (clean, prompts)


def test_a_killed_rebuild_loses_nothing_even_without_the_transcript(project, machine, kills):
    sessions = write_history(project, megabytes=2 * THOROUGH)
    project.run("add", "The samovar is descaled monthly")
    before, prompts = synced(project), indexed_prompts(machine)
    sessions[3].path.unlink()

    for _ in kills(["sync", "--rebuild"], HISTORY):
        assert seen_history(project) == before[1]
        assert (synced(project)[1], indexed_prompts(machine)) == (before[1], prompts)


def test_a_killed_forget_is_whole_or_not_begun(project, machine, kills):
    write_history(project)
    gone = machine.repository("project tamarind", remote="https://example.com/project tamarind")
    hook(gone, "SessionStart", source="startup")
    shutil.rmtree(gone.root)
    before = synced(project)
    forget = ["forget", "--phrase", "project tamarind", "--keep-records", "--yes"]
    rounds = kills(forget, HISTORY)
    next(rounds)
    after = synced(project)
    assert after != before

    for _ in rounds:
        if synced(project) == before:
            project.run(*forget)
        assert (synced(project), places_with(machine, "tamarind")) == (after, set())


def test_a_killed_expiry_is_whole_or_not_begun(project, machine, kills):
    write_history(project)
    before = synced(project)[1]
    machine.write(".afore/config.toml", "[history]\nretention_days = 1\n")

    for _ in kills(["sync", "--yes"], HISTORY):
        assert len(project.json("list", "sessions")["items"]) in (0, len(before) - len(WORDS))
        machine.write(".afore/config.toml", "")
        assert synced(project)[1] == before


def test_a_killed_return_of_expired_sessions_moves_no_ref(project, machine, kills):
    write_history(project, megabytes=15 * THOROUGH)
    before = synced(project)[1]
    machine.write(".afore/config.toml", "[history]\nretention_days = 1\n")
    assert project.json("sync", "--yes")["sessions"] == 0
    machine.write(".afore/config.toml", "")

    for _ in kills(["sync"], HISTORY):
        assert synced(project)[1] == before


def test_a_killed_erasure_of_the_lookalikes_that_the_release_left_is_finished(
    project, machine, kills
):
    write_history(project)[0].prompt("Or project\ntamarind")
    project.run("sync")
    with closing(archive_of(machine)) as database:
        [guard] = tombstones_for("project tamarind")
        database.execute("INSERT INTO forgotten_phrases VALUES (?, ?, ?, ?, ?)", guard)
    rounds = kills(["sync"], HISTORY)
    next(rounds)
    after = synced(project)

    for _ in rounds:
        assert (synced(project), places_with(machine, "tamarind")) == (after, set())


def test_a_killed_masking_is_whole_or_not_begun(project, machine, kills):
    write_history(project)[1].command("env", "DB_PASSWERD=swordfish")
    before = synced(project)
    as_masked_earlier(machine)
    assert "(password 1)" in project.run("doctor").stdout
    rounds = kills(["doctor", "--fix"], HISTORY)
    next(rounds)
    after = synced(project)
    assert after != before

    for _ in rounds:
        project.run("doctor", "--fix")
        assert (places_with(machine, "swordfish"), synced(project)) == (set(), after)


def test_a_killed_import_of_a_bundle_is_whole_or_not_begun(project, machine, kills, tmp_path):
    write_history(project, megabytes=2 * THOROUGH)
    project.run("export", "--history", tmp_path / "all.jsonl.gz")
    exported = seen_history(project)
    for folder in (".afore", ".claude", ".codex"):
        shutil.rmtree(machine.home / folder)
    nothing = synced(project)[1]

    for _ in kills(["import", tmp_path / "all.jsonl.gz"], HISTORY):
        assert synced(project)[1] in (nothing, exported)
        project.run("import", tmp_path / "all.jsonl.gz")
        assert synced(project)[1] == exported


@pytest.mark.parametrize(
    "work",
    [*(pytest.param(w, marks=ONLY_THOROUGH) for w in ("sending", "receiving")), "forgetting"],
)
def test_a_killed_exchange_ends_as_a_clean_one(project, machine, kills, tmp_path, work):
    place, start, other = tmp_path / "place", tmp_path / "place before", other_machine(machine, "b")
    write_history(other.repository("shop") if work == "receiving" else project)
    (other if work == "receiving" else machine).run("add", "Project tamarind ships in May")
    exchange(other, place)
    if work == "forgetting":
        settle(place, machine, other)
        machine.run("forget", "--phrase", "project tamarind", "--mode", "hard", "--yes")
    shutil.copytree(place, start)
    others_start = Snapshot(other, tmp_path / "other before")

    def outcome():
        settle(place, machine, other)
        assert (history(machine), record_texts(machine)) == (history(other), record_texts(other))
        seen = history(other), record_texts(other), b"tamarind" in stored_in(place)
        others_start.restore()
        return seen

    def put_back():
        shutil.rmtree(place)
        shutil.copytree(start, place)

    rounds = kills(["sync", "--with", place], ("exchange.lock", "no file"), reset=put_back)
    next(rounds)
    clean = outcome()
    assert (len(clean[0]), clean[2]) == (6, work != "forgetting")

    for _ in rounds:
        assert outcome() == clean


def assert_all_or_none(project, kills, arguments):
    before = store_files(project)
    rounds = kills(arguments, JOURNAL)
    next(rounds)
    after = store_files(project)
    assert len(after.items() - before.items()) >= 20

    for _ in rounds:
        assert project.json("doctor", "--fix")["healthy"]
        assert store_files(project) in (before, after)
        project.run(*arguments, status=None)
        assert store_files(project) == after


@ONLY_THOROUGH
def test_a_killed_import_of_a_store_is_whole_or_undone(project, kills):
    project.run("add", "Tea is weighed in grams")
    for n in range(20):
        project.write(f"docs/adr/{n:04}-pot.md", record_text(f"Pot {n}", "## Status\n\nAccepted"))

    assert_all_or_none(project, kills, ["import", "docs/adr"])


def test_a_killed_write_of_many_files_is_whole_or_undone(project, kills):
    names = [write_record(project, f"pot-{n}").stem for n in range(20)]

    assert_all_or_none(project, kills, ["retire", *names, "--reason", "Cracked."])


def sides(*folders):
    return [(sessions(folder), personal(folder)) for folder in folders]


@pytest.mark.parametrize("marks", [("projects.lock", "no file"), JOURNAL], ids=["list", "records"])
@pytest.mark.parametrize("is_upgrade", [False, pytest.param(True, marks=ONLY_THOROUGH)])
def test_a_killed_parting_gives_nothing_to_the_wrong_side(machine, kills, marks, is_upgrade):
    north, south, own = joined_clients(machine)
    shelf = next(machine.home.glob(".afore/personal/*/records"))
    for n in range(20):
        text = f"---\nevidence: [{own[0].ref}]\n---\n# Clause {n}\n"
        (shelf / f"clause-{n}.md").write_text(text)
    before = sides(north, south)
    arguments = ["sync"] if is_upgrade else ["doctor", "--part", south.root]
    if is_upgrade:
        as_released(machine)
    rounds = kills(arguments, marks)
    next(rounds)
    after = sides(north, south)
    assert after[1] == ({own[1].ref}, {"added"})

    for _ in rounds:
        if sides(north, south) == before:
            machine.run(*arguments)
        for (refs, records), (all_refs, all_records) in zip(
            sides(north, south), after, strict=True
        ):
            assert (refs, records - all_records) == (all_refs, set())
        assert machine.json("doctor", "--fix")["healthy"]
        assert (sides(north, south), personal(machine)) == (after, before[0][1])


def test_a_killed_join_is_whole_or_not_begun(project, machine, kills):
    north, south, _ = joined_clients(machine)
    project.run("sync")
    before = sides(project, north, south)
    rounds = kills(["doctor", "--join", south.root], ("projects.lock", "no file"))
    next(rounds)
    after = sides(project, north, south)
    assert after == [before[1]] * 3

    for _ in rounds:
        assert sides(project, north, south) in (before, after)
        project.run("doctor", "--join", south.root)
        assert sides(project, north, south) == after
