"""Sessions, their refs and their projects, on every machine."""

import shutil
from datetime import UTC, datetime

import pytest

from support.erasing import places_with, refs
from support.exchange import (
    REMOTE,
    copied,
    exchange,
    history,
    other_machine,
    parcels,
    settle,
    stored_in,
)
from support.transcripts import ClaudeSession, CodexSession


def own_refs(folder):
    return {item["ref"] for item in folder.json("list", "sessions")["items"]}


def test_three_machines_end_with_the_same_sessions_and_refs(laptop, desktop, server, place):
    first = (
        ClaudeSession(laptop).prompt("Mend the kettle").command("pytest", "no spout", exit_code=1)
    )
    first.edit(laptop.root / "tea.py", "1", "2", before="cups = 1").fork().prompt("Try a samovar")
    first.subagent().prompt("Find the lid")
    CodexSession(desktop).prompt("Weigh the tea").reply("Four grams.")
    settle(place, laptop, desktop, server)
    first.prompt("And the handle").reply("Glued.")
    exchange(laptop, place)
    first.title("Kettle repairs")
    settle(place, laptop, desktop, server)

    assert history(laptop) == history(desktop) == history(server)
    assert (len(history(server)), history(server)[first.ref][0]) == (4, "Kettle repairs")
    assert server.json("search", "handle")["hits"][0]["ref"].startswith(first.ref)
    again = [exchange(each, place) for each in (laptop, desktop, server)]
    assert {(done["files_read"], done["files_written"]) for done in again} == {(0, 0)}


def test_only_what_is_new_moves_and_no_file_changes(laptop, desktop, place):
    session = ClaudeSession(laptop).prompt("Mend the kettle").reply("Mended.")
    settle(place, laptop, desktop)
    before = {path: path.read_bytes() for path in parcels(place)}
    session.prompt("And the lid")

    sent, received = exchange(laptop, place), exchange(desktop, place)

    assert (sent["events_sent"], sent["files_read"]) == (1, 0)
    assert (received["events_received"], received["files_read"]) == (1, 1)
    assert (received["events_sent"], received["files_written"]) == (0, 0)
    assert {path: path.read_bytes() for path in before} == before


def test_a_transcript_that_both_have_gets_one_numbering_as_it_goes_on(laptop, place):
    session = ClaudeSession(laptop).prompt("Count cups").edit("/t/a.py", "1", "2", before="n = 1")
    desktop = copied(laptop, "desktop", ".claude")
    settle(place, laptop, desktop)
    session.edit("/t/a.py", "2", "3", before="n = 2").reply("Three.")
    shutil.copytree(laptop.home / ".claude", desktop.home / ".claude", dirs_exist_ok=True)
    laptop.run("search", "cups")
    desktop.run("search", "cups")
    settle(place, laptop, desktop)

    assert history(laptop) == history(desktop)
    assert [kind for _, kind, _ in history(desktop)[session.ref][1]].count("edit") == 2


def test_a_session_that_went_on_in_two_ways_loses_nothing_and_no_ref_moves(laptop, place):
    session = ClaudeSession(laptop).prompt("Choose a tea")
    desktop = copied(laptop, "desktop", ".claude")
    session.prompt("Green")
    ClaudeSession(desktop, session.id, cwd=session.cwd).prompt("Black")
    before = history(desktop)[session.ref][1]

    exchange(laptop, place)
    done = exchange(desktop, place, warned=True)

    assert done["renumbered_sessions"] == [session.ref]
    assert history(desktop)[session.ref][1] == [*before, (f"{session.ref}@3", "prompt", "Green")]


@pytest.mark.parametrize("text", ["The water is boiling", "Boiling"])
def test_an_event_that_was_rewritten_is_replaced(laptop, desktop, place, text):
    session = ClaudeSession(laptop).prompt("Tell me").reply("The water")
    settle(place, laptop, desktop)
    session.path.write_text(session.path.read_text().replace("The water", text))
    settle(place, laptop, desktop)

    assert history(desktop) == history(laptop)
    assert desktop.json("search", "boiling")["hits"]


def test_a_copied_home_writes_under_a_name_of_its_own(laptop, server, place):
    ClaudeSession(laptop).prompt("Before the copy")
    exchange(laptop, place)
    twin = copied(laptop, "twin", ".afore")
    ClaudeSession(laptop).prompt("On the original")
    ClaudeSession(twin).prompt("On the copy")

    assert exchange(twin, place)["events_sent"] == 1
    settle(place, laptop, twin, server)

    assert len({path.parent for path in parcels(place)}) == 2
    assert history(laptop) == history(twin) == history(server)
    assert len(history(server)) == 3


def test_a_copy_that_looks_the_same_from_within_is_noticed_in_the_place(laptop, desktop, place):
    ClaudeSession(laptop).prompt("Before the snapshot")
    exchange(laptop, place)
    archive = laptop.home / ".afore/history/archive.db"
    snapshot = archive.read_bytes()
    ClaudeSession(laptop).prompt("On the first clone")
    settle(place, laptop, desktop)
    shutil.rmtree(laptop.home / ".claude")
    archive.write_bytes(snapshot)
    ClaudeSession(laptop).prompt("On the second clone")

    settle(place, laptop, desktop)

    assert history(laptop) == history(desktop)
    assert len(history(desktop)) == 3


def test_a_project_is_the_same_at_another_path(laptop, desktop, place):
    shop, clone = (
        laptop.repository("shop", remote=REMOTE),
        desktop.repository("src/store", remote="git@example.com:me/shop"),
    )
    notes = laptop.repository("notes")
    desktop.git("clone", "-q", notes.root, "jottings")
    desktop.at("jottings").git("remote", "remove", "origin")
    sessions = [ClaudeSession(each).prompt("Work") for each in (shop, clone, notes)]
    exchange(laptop, place)
    shutil.move(notes.root, laptop.home / "out of reach")
    exchange(desktop, place)
    exchange(laptop, place)

    assert own_refs(shop) == own_refs(clone) == {sessions[0].ref, sessions[1].ref}
    assert own_refs(desktop.at("jottings")) == {sessions[2].ref}


def test_unrelated_projects_stay_apart_at_one_path_or_with_one_first_commit(laptop, desktop, place):
    app = laptop.repository("app", remote=REMOTE)
    session = ClaudeSession(app).prompt("Work").edit(app.root / "a.py", "1", "2")
    starter = laptop.repository("north")
    shutil.copytree(starter.root, laptop.home / "south")
    starters = [ClaudeSession(laptop.at(name)).prompt("Begin") for name in ("north", "south")]
    exchange(laptop, place)
    session.prompt("More").edit(app.root / "a.py", "2", "3")
    exchange(laptop, place)
    for name in ("app", "north", "south"):
        shutil.move(laptop.home / name, laptop.home / f"{name} elsewhere")
    stranger = desktop.repository(app.root, remote="https://example.com/me/other.git")

    exchange(desktop, place)

    items = desktop.json("list", "sessions", "--all-projects")["items"]
    projects = {item["ref"]: item["project"] for item in items}
    assert [projects[each.ref] for each in starters] == ["north", "south"]
    assert own_refs(stranger) == set()


def test_the_receivers_exclusions_apply_until_they_are_lifted(laptop, desktop, place):
    ClaudeSession(laptop.repository("diary")).prompt("Dear zanzibar")
    session = ClaudeSession(laptop).prompt("Check the settings")
    session.block(type="tool_use", id="c1", name="Bash", input={"command": "cat .env"})
    exchange(laptop, place)
    session.prompt([{"type": "tool_result", "tool_use_id": "c1", "content": "CITY=zanzibar"}])
    session.reply("Checked.")
    exchange(laptop, place)
    desktop.write(".afore/config.toml", '[history]\nexclude = ["diary", ".env"]\n')

    assert exchange(desktop, place)["events_excluded"]
    assert (refs(desktop), places_with(desktop, "zanzibar")) == ({session.ref}, set())
    assert history(desktop)[session.ref][1][-1] == history(laptop)[session.ref][1][-1]

    desktop.write(".afore/config.toml", "")
    exchange(desktop, place)
    assert history(desktop) == history(laptop)


def test_what_was_stored_before_an_exclusion_is_not_sent_until_it_is_lifted(laptop, desktop, place):
    diary = laptop.repository("diary")
    ClaudeSession(diary).prompt("Dear zanzibar")
    diary.run("add", "Zanzibar is for holidays", "--store", "personal")
    laptop.run("sync")
    laptop.write(".afore/config.toml", '[history]\nexclude = ["diary"]\n')

    exchange(laptop, place, warned=True)
    assert b"zanzibar" not in stored_in(place)

    laptop.write(".afore/config.toml", "")
    settle(place, laptop, desktop)
    assert history(desktop) == history(laptop) != {}
    assert desktop.json("list", "records", "--all-projects")["items"]


def test_expiry_stays_on_its_machine(laptop, desktop, server, place):
    old = ClaudeSession(laptop, at="2020-01-01T00:00:00Z").prompt("Long ago")
    new = ClaudeSession(laptop, at=datetime.now(UTC)).prompt("Today")
    for each in (laptop, desktop):
        each.write(".afore/config.toml", "[history]\nretention_days = 30\n")

    settle(place, laptop, desktop, server)
    assert (refs(laptop), refs(desktop), refs(server)) == ({new.ref}, {new.ref}, {old.ref, new.ref})

    old.path.unlink()
    laptop.write(".afore/config.toml", "")
    exchange(laptop, place)
    assert history(laptop) == history(server)


def test_a_damaged_archive_gets_back_from_the_place_what_it_lost(laptop, desktop, place):
    ClaudeSession(laptop).prompt("Mend the kettle")
    desktop.run("add", "Tea is weighed in grams")
    settle(place, laptop, desktop)
    desktop.write(".afore/history/archive.db", b"junk" * 2000)

    assert exchange(desktop, place, warned=True)["rivals"] == []
    assert history(desktop) == history(laptop)


def test_a_machine_with_two_places_carries_news_between_them(laptop, desktop, server, place):
    ClaudeSession(desktop).prompt("From the desktop")
    server.run("add", "Tea is weighed in grams")
    second = place.with_name("second")
    exchange(desktop, place)
    exchange(server, second)
    exchange(laptop, place)
    exchange(laptop, second)

    for each in (desktop, server):
        each.run("sync")

    assert history(server) == history(desktop) != {}
    assert desktop.json("list", "records")["items"]
    assert [done["files_written"] for done in laptop.json("sync")["exchanges"]] == [0, 0]


def test_a_new_turn_costs_one_file_however_many_machines_have_written(laptop, place):
    others = [other_machine(laptop, f"machine-{n}") for n in range(4)]
    sessions = [ClaudeSession(each).prompt("Begin") for each in others]
    for each in (*others, laptop):
        exchange(each, place)
    sessions[-1].prompt("Go on")
    exchange(others[-1], place)

    done = exchange(laptop, place)

    assert (done["machines"], done["files_read"], done["events_received"]) == (4, 1, 1)


def words_by_session(machine):
    return sorted([text for *_, text in events] for _, events in history(machine).values())


def test_two_sessions_with_one_id_stay_apart_and_are_forgotten_apart(laptop, desktop, place):
    diary = ClaudeSession(laptop.repository("diary")).prompt("the ocelot")
    later = "2026-03-04T09:00:00Z"
    blog = ClaudeSession(desktop.repository("blog"), diary.id, at=later).prompt("the lemur")
    desktop.run("sync")
    settle(place, laptop, desktop)
    diary.reply("fed")
    settle(place, laptop, desktop)
    assert words_by_session(desktop) == [["the lemur"], ["the ocelot", "fed"]]

    desktop.run("forget", blog.ref, "--yes")
    settle(place, desktop, laptop)
    assert words_by_session(laptop) == [["the ocelot", "fed"]]
    assert (b"lemur" in stored_in(place), b"ocelot" in stored_in(place)) == (False, True)

    laptop.run("forget", diary.ref, "--yes")
    exchange(laptop, place)
    exchange(desktop, place)
    assert not history(desktop)


def test_so_do_those_of_a_bundle(laptop, desktop):
    diary = ClaudeSession(laptop.repository("diary")).prompt("the ocelot")
    ClaudeSession(desktop.repository("blog"), diary.id, at="2026-03-04T09:00:00Z").prompt("a lemur")
    bundle = laptop.home / "history.jsonl.gz"
    laptop.run("export", "--history", bundle)
    desktop.run("sync")

    counts = [desktop.json("import", bundle)["new_sessions"] for _ in range(2)]

    assert (counts, words_by_session(desktop)) == ([1, 0], [["a lemur"], ["the ocelot"]])


@pytest.mark.parametrize("there", ["nothing", "the clone", "a folder", "another repository"])
def test_the_senders_paths_lead_into_this_clone_whatever_is_at_their_place(
    laptop, desktop, place, there
):
    shop = laptop.repository("shop", remote=REMOTE)
    clone = desktop.repository("src/store", remote=REMOTE)
    for each in (shop, clone):
        each.write("cli/main.py", "retries = 3\n")
    session = ClaudeSession(shop).prompt("Retry").write(shop.root / "cli/main.py", "retries = 3\n")
    exchange(laptop, place)
    if there != "the clone":
        shutil.move(shop.root, laptop.home / "out of reach")
    if there == "a folder":
        laptop.write("shop/notes.txt", "Tea")
    if there == "another repository":
        other = laptop.repository("shop", remote="https://example.com/me/blog.git")
        other.write("cli/main.py", "retries = 3\n")
        desktop.run("-C", other.root, "recap")
    exchange(desktop, place)

    assert session.ref in clone.run("why", "cli/main.py").stdout
    assert clone.json("recap")["items"][0]["files"] == ["cli/main.py"]
    if there == "another repository":
        assert session.ref not in desktop.run("-C", other.root, "why", "cli/main.py").stdout


def test_what_was_joined_on_the_sender_is_not_parted_by_a_look_at_its_checkout(
    laptop, desktop, place
):
    first = laptop.repository("first", remote=REMOTE, empty=True)
    session = ClaudeSession(first).prompt("Retry").write(first.root / "a.py", "retries = 3\n")
    copy = laptop.repository("copy")
    copy.run("sync")
    copy.run("doctor", "--join", "first")
    copy.run("add", "My port is 9", "--store", "personal")
    desktop.git("clone", "-q", "--bare", copy.root, "origin.git")
    desktop.git("clone", "-q", "origin.git", "clone")
    clone = desktop.at("clone")
    exchange(laptop, place)
    exchange(clone, place)

    assert own_refs(clone) == {session.ref}

    looked = clone.run("why", first.root / "a.py")

    assert "parted" not in looked.stderr
    assert session.ref in looked.stdout
    assert own_refs(clone) == {session.ref}
