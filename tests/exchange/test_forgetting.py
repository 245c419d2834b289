"""What is forgotten on one machine goes from the others, and from the place."""

import pytest

from support.erasing import places_with, refs
from support.exchange import REMOTE, exchange, history, parcels, record_texts, settle, stored_in
from support.transcripts import ClaudeSession

PHRASE = ("--phrase", "zanzibar", "--yes")


@pytest.mark.parametrize("what", ["phrase", "session", "event"])
def test_it_goes_though_its_writer_never_returns_and_the_rest_stays(
    laptop, desktop, server, place, what
):
    kept = ClaudeSession(laptop).prompt("Weigh the tea")
    session = ClaudeSession(laptop).prompt("Ship it to Zanzibar").reply("Shipped.")
    session.title("Zanzibar freight")
    exchange(laptop, place)
    exchange(desktop, place)
    assert b"zanzibar" in stored_in(place)
    named = {"session": (session.ref, "--yes"), "event": (f"{session.ref}@1", "--yes")}

    desktop.run("forget", *named.get(what, PHRASE))
    assert exchange(desktop, place)["files_cleared"] == 1
    exchange(server, place)

    assert b"zanzibar" not in stored_in(place)
    assert places_with(desktop, "zanzibar") == places_with(server, "zanzibar") == set()
    assert history(server) == history(desktop)
    assert kept.ref in refs(server)

    assert exchange(laptop, place)["events_erased"]
    assert (places_with(laptop, "zanzibar"), history(laptop)) == (set(), history(desktop))


def test_a_phrase_goes_from_paths_records_and_drafts_too(laptop, desktop, place):
    shop = laptop.repository("shop", remote=REMOTE)
    ClaudeSession(shop, branch="zanzibar").prompt("Work").write(shop.root / "zanzibar.py", "n = 1")
    shop.run("add", "Freight goes by sea", "--body", "As to Zanzibar.", "--store", "personal")
    settle(place, laptop, desktop)
    draft = parcels(place)[0].with_name(".0123456789ab.afore-tmp")
    draft.write_bytes(parcels(place)[-1].read_bytes())
    laptop.run("add", "Cloves are bought abroad", "--body", "In Zanzibar, mostly.")

    desktop.run("forget", *PHRASE, "--keep-records")
    settle(place, desktop, laptop)

    assert b"zanzibar" not in stored_in(place)
    assert places_with(laptop, "zanzibar") == set()
    assert len(record_texts(laptop)) == len(record_texts(desktop)) == 2


def test_words_that_arrive_after_the_forgetting_are_taken_out_by_their_first_reader(
    laptop, desktop, place
):
    lagging = place.with_name("lagging copy")
    ClaudeSession(laptop).prompt("Ship it to Zanzibar")
    exchange(laptop, lagging)
    desktop.run("forget", *PHRASE)
    exchange(desktop, place)
    for path in [path for path in lagging.rglob("*") if path.is_file()]:
        desktop.write(place / path.relative_to(lagging), path.read_bytes())

    assert exchange(desktop, place)["events_received"] == 1
    assert b"zanzibar" not in stored_in(place)
    assert places_with(desktop, "zanzibar") == set()


def test_only_the_machine_that_forgot_reads_the_whole_place_again(laptop, desktop, place):
    for n in range(6):
        ClaudeSession(laptop).prompt(f"Cup {n}")
        exchange(laptop, place)
    exchange(desktop, place)
    laptop.run("forget", *PHRASE)

    assert exchange(laptop, place)["files_read"] >= 6
    assert exchange(desktop, place)["files_read"] <= 3
    assert exchange(laptop, place)["files_read"] == 0


@pytest.mark.parametrize("mode", ["soft", "purge"])
def test_a_record_goes_and_what_spreads_that_has_no_title(laptop, desktop, server, place, mode):
    ref = laptop.json("add", "Cloves come from Zanzibar")["ref"]
    laptop.run("add", "Tea is weighed in grams")
    settle(place, laptop, desktop)
    laptop.run("search", "cloves")

    desktop.run("forget", ref, "--mode", mode, "--yes")
    exchange(desktop, place)
    removed = exchange(laptop, place)["records_removed"]
    exchange(server, place)

    assert removed == ["global:cloves-come-from-zanzibar"]
    assert b"zanzibar" not in stored_in(place) + laptop.stored_bytes().lower()
    assert (
        list(record_texts(server)) == list(record_texts(laptop)) == ["tea-is-weighed-in-grams.md"]
    )
    server.run("add", "Cloves come from Zanzibar", status=1 if mode == "soft" else 0)


def test_forget_says_that_the_place_has_the_words_until_the_next_sync(laptop, place):
    ClaudeSession(laptop).prompt("Ship it to Zanzibar")
    exchange(laptop, place)

    assert f"Run `afore sync` to take it out of {place}" in laptop.run("forget", *PHRASE).stderr


@pytest.mark.parametrize("what", [("tea", "--yes"), PHRASE], ids=["record", "phrase"])
def test_it_still_spreads_when_the_exchange_broke_off_after_sending_it(
    laptop, desktop, place, what
):
    ClaudeSession(laptop).prompt("Ship it to Zanzibar")
    laptop.write(".afore/records/tea.md", "# Tea is weighed\n")
    settle(place, laptop, desktop)
    laptop.run("forget", *what)
    obstacle = place / "afore-exchange" / ("0" * 16)
    obstacle.symlink_to(desktop.home)
    assert "is a link" in exchange(laptop, place, warned=True)["warnings"]

    obstacle.unlink()
    settle(place, laptop, desktop)

    assert (history(desktop), record_texts(desktop)) == (history(laptop), record_texts(laptop))
    assert bool(places_with(desktop, "zanzibar")) == (what != PHRASE)


@pytest.mark.parametrize("remedy", ["forget", "rename"])
def test_kept_records_are_said_to_differ_and_a_name_has_a_remedy(laptop, desktop, place, remedy):
    laptop.run("add", "Zanzibar wants csv", "--store", "global")
    settle(place, laptop, desktop)

    kept = laptop.run("forget", *PHRASE, "--keep-records")
    exchange(laptop, place)
    said = exchange(desktop, place, warned=True)["warnings"]

    assert "on this machine only" in kept.stderr
    ref = "global:zanzibar-wants-csv"
    if remedy == "forget":
        assert f"afore forget {ref} --mode hard" in said
        desktop.run("forget", ref, "--mode", "hard", "--yes")
    else:
        assert f"afore edit {ref} --rename NEW" in said
        desktop.run("edit", ref, "--rename", "csv")
        desktop.run("edit", "csv", "--clear", "aliases")
    settle(place, desktop, laptop)
    assert record_texts(laptop) == record_texts(desktop)
    assert len(record_texts(laptop)) == (remedy == "rename")
    assert places_with(laptop, "zanzibar") == places_with(desktop, "zanzibar") == set()


def test_the_privacy_guides_steps_leave_a_name_on_no_machine(laptop, desktop, place):
    laptop.run("add", "Zanzibar wants csv", "--store", "global")
    settle(place, laptop, desktop)
    desktop.run("search", "csv")

    laptop.run("forget", *PHRASE, "--all-matches", "--mode", "hard", "--unlink")
    settle(place, laptop, desktop)

    assert record_texts(laptop) == record_texts(desktop) == {}
    assert places_with(laptop, "zanzibar") == places_with(desktop, "zanzibar") == set()
