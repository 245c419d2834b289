import json
import shutil
from pathlib import Path

from support.erasing import places_with
from support.hooks import hook, tool
from support.records import write_record
from support.transcripts import ClaudeSession

NAME = "Zoë Quillfeather"
SENTENCE = "The tamarind warehouse moves to the northern harbour before the monsoon."


def left(folder, *arguments):
    found = folder.json("forget", *arguments, "--yes")["left"]
    return {each["place"]: each["remedy"] for each in found}


def test_it_says_so_when_nothing_is_left(project):
    ClaudeSession(project).prompt(f"Bill {NAME}")
    project.run("search", NAME)

    assert project.json("forget", "--phrase", NAME)["left"] is None
    assert "no longer finds" in project.run("forget", "--phrase", NAME, "--yes").stdout


def test_other_spellings_of_a_phrase_are_named_and_the_remedy_works(machine, project):
    session = ClaudeSession(project, branch="bill-zoe_quillfeather").prompt(f"Bill {NAME}")
    session.reply("Mail zoe.quillfeather@example.com").reply("See /Zo%C3%AB%20Quillfeather")

    places = left(project, "--phrase", NAME)

    archive = machine.home / ".afore/history/archive.db"
    assert places.keys() == {
        f"{session.ref}@2",
        f"{session.ref}@3",
        f"{archive} (sessions: branch)",
    }
    project.run("forget", f"{session.ref}@2", "--yes")
    project.run("forget", f"{session.ref}@3", "--yes")
    assert left(project, "--phrase", "zoe_quillfeather") == {}
    assert left(project, "--phrase", NAME) == {}
    assert not places_with(machine, "quillfeather")


def test_files_that_hold_the_phrase_are_named_in_every_checkout(machine, project):
    other = machine.repository("other")
    ClaudeSession(other).prompt("Tea")
    record = write_record(other, "client", title=f"Bill {NAME}")
    other.write(".afore/runs/one/run.json", json.dumps({"goal": NAME.replace(" ", "\n")}))
    machine.write(".afore/config.toml", f"# For {NAME}\n".encode("utf-16"))

    places = left(project, "--phrase", NAME)

    files = {Path(place) for place in places if "index" not in Path(place).parts}
    run = other.root / ".afore/runs/one/run.json"
    assert files == {record, run, machine.home / ".afore/config.toml"}
    assert "sealed" in places[str(run)]


def test_an_earlier_tombstone_that_keeps_the_phrase_in_a_title_is_named(project):
    project.run("forget", project.json("add", f"Bill {NAME} monthly")["ref"], "--yes")

    [remedy] = left(project, "--phrase", NAME).values()

    assert "--mode hard" in remedy
    assert left(project, "--phrase", NAME, "--mode", "hard") == {}


def test_what_quotes_a_forgotten_session_is_named(project):
    session = ClaudeSession(project).prompt(f"Yes. {SENTENCE}").reply("Done.")
    later = ClaudeSession(project).prompt("Yes.").reply(f"You said: {SENTENCE}").reply("Done.")
    record = write_record(project, "move", title="We move", body=f"> {SENTENCE}")

    places = left(project, session.ref)

    assert {place for place in places if ".db" not in place} == {f"{later.ref}@2", str(record)}


def test_where_a_forgotten_record_is_still_found_is_named(machine, project):
    ref = project.json("add", SENTENCE)["ref"]
    project.commit()
    project.git("worktree", "add", machine.home / "second")
    session = ClaudeSession(project).prompt("Tea").reply(SENTENCE.upper())
    project.run("sync")

    places = left(project, ref)

    assert places.keys() == {
        f"{session.ref}@2",
        str(machine.home / f"second/.afore/records/{ref}.md"),
    }


def test_a_folders_name_goes_from_every_list_once_the_folder_has(machine, project):
    client = machine.repository("quillfeather", remote="https://example.com/quillfeather/app.git")
    client.run("add", "Tea is weighed in grams", "--path", "*.py")
    session = ClaudeSession(client).prompt("Tea")
    hook(client, "SessionStart", source="startup")
    hook(project, "PreToolUse", **tool("Bash", command=f"cd {client.root} && make"))

    places = left(project, "--phrase", "quillfeather")

    assert "Rename" in places[str(machine.home / ".afore/projects.json")]
    assert client.json("list", "sessions")["items"]
    client.git("remote", "remove", "origin")
    client.root.rename(machine.home / "client")
    shutil.rmtree(session.path.parent)
    assert left(project, "--phrase", "quillfeather") == {}
    assert not places_with(machine, "quillfeather")
    assert [item["ref"] for item in machine.at("client").json("list", "sessions")["items"]] == [
        session.ref
    ]


def test_a_commit_that_why_names_has_lost_the_phrase(project):
    project.write("tea.py", "grams = 1\n")
    project.commit(f"Weigh it for {NAME}")
    project.run("forget", "--phrase", NAME, "--yes")

    for place in ("tea.py", "tea.py:1"):
        assert project.json("why", place)["commit"]["subject"] == "Weigh it for [forgotten]"
