import gzip
import json
import shutil
import sys

import pytest
from markdown_it import MarkdownIt

from support.erasing import places_with, refs, texts
from support.machine import Machine
from support.transcripts import ClaudeSession, CodexSession


@pytest.fixture
def laptop(tmp_path):
    (tmp_path / "laptop").mkdir()
    return Machine((tmp_path / "laptop").resolve())


@pytest.fixture
def session(project):
    session = ClaudeSession(project).prompt("Plan the tamarind launch").title("Launch")
    session.edit(project.root / "plan.py", "a", "b", before="a")
    return session.command("pytest", "1 failed", exit_code=1).reply("Planned.")


def bundle_of(machine, *filters):
    path = machine.home / "history.jsonl.gz"
    machine.run("export", "--history", path, *filters)
    return path


def share_transcripts(source, target):
    shutil.copytree(source.home / ".claude", target.home / ".claude", dirs_exist_ok=True)


def rewrite(path, change):
    path.write_bytes(gzip.compress(change(gzip.decompress(path.read_bytes()))))


def test_a_bundle_restores_history_and_nothing_doubles(machine, session, laptop):
    fork = session.fork().prompt("Another way")
    bundle = bundle_of(machine)

    first, second = laptop.json("import", bundle), laptop.json("import", bundle)

    assert (first["new_sessions"], second["events"], second["unchanged_sessions"]) == (2, 0, 2)
    assert sys.platform == "win32" or bundle.stat().st_mode & 0o077 == 0
    assert laptop.json("search", "tamarind")["hits"][0]["ref"] == f"{session.ref}@1"
    assert len(laptop.json("list", "episodes")["items"]) == 1
    share_transcripts(machine, laptop)
    assert laptop.json("sync")["events_added"] == 0
    for each in (session, fork):
        there, here = (m.json("show", each.ref, "--event", "all") for m in (laptop, machine))
        assert there["events"] == here["events"]
        assert there["session"]["title"] == here["session"]["title"]


def test_a_shared_session_gains_only_what_it_lacks(machine, session, laptop):
    share_transcripts(machine, laptop)
    laptop.run("sync")
    session.prompt("And then?")

    result = laptop.json("import", bundle_of(machine))

    assert (result["extended_sessions"], result["events"]) == (1, 1)
    assert texts(laptop, session) == texts(machine, session)


def test_when_both_sides_went_on_local_refs_stand(machine, session, laptop):
    share_transcripts(machine, laptop)
    there = ClaudeSession(laptop, session.id, cwd=session.cwd).prompt("On the laptop")
    before = texts(laptop, there)
    session.prompt("On the desk")

    assert laptop.json("import", bundle_of(machine))["renumbered_events"] == 1

    assert texts(laptop, there) == before | {max(before) + 1: "On the desk"}


@pytest.mark.parametrize("remote", ["https://example.com/me/shop.git", None])
def test_projects_join_by_remote_or_first_commit(machine, laptop, remote):
    shop = machine.repository("shop", remote=remote)
    session = ClaudeSession(shop).prompt("Tea")
    if remote:
        clone = laptop.repository("store", remote=remote)
    else:
        shutil.copytree(shop.root, laptop.home / "store")
        clone = laptop.at("store")
    own = CodexSession(clone).prompt("Coffee")
    clone.run("sync")

    laptop.run("import", bundle_of(machine))

    assert {i["ref"] for i in clone.json("list", "sessions")["items"]} == {session.ref, own.ref}


def test_export_takes_every_project_unless_filtered(machine, project, session):
    CodexSession(machine.repository("site")).prompt("Elsewhere")

    assert project.json("export", "--history", "../all.gz")["sessions"] == 2
    assert project.json("export", "--history", "../all.gz", "--project", "site")["sessions"] == 1
    assert "not a bundle" in project.run("export", "--history", "README.md", status=1).stderr


@pytest.mark.parametrize("what", ["session", "event", "phrase"])
def test_what_either_side_forgot_stays_forgotten(machine, session, laptop, what):
    old = bundle_of(machine).rename(machine.home / "old.gz")
    laptop.run("import", old)
    named = {"session": [session.ref], "event": [f"{session.ref}@1"]}
    machine.run("forget", *named.get(what, ["--phrase", "tamarind"]), "--yes")
    machine.run("import", old)
    assert not places_with(machine, "tamarind")
    new = bundle_of(machine)
    assert b"tamarind" not in gzip.decompress(new.read_bytes())

    assert session.ref in laptop.run("import", new, status=1).stdout
    laptop.run("import", new, "--yes", status=1, CLAUDECODE="1")
    assert "terms" in places_with(laptop, "tamarind")
    laptop.run("import", new, "--yes")

    laptop.run("import", new)
    laptop.run("import", old)
    session.fork().prompt("Own words")
    share_transcripts(machine, laptop)
    laptop.run("sync")
    assert not places_with(laptop, "tamarind")


def test_imported_text_is_masked_and_screened(machine, session, laptop):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
    session.command("cat .env", "walnut")
    bundle = bundle_of(machine)
    rewrite(bundle, lambda data: data.replace(b"Planned.", token.encode()))
    laptop.write(".afore/config.toml", '[history]\nexclude = [".env"]')

    assert laptop.json("import", bundle)["excluded_events"] == 2

    assert not places_with(laptop, token)
    assert not places_with(laptop, "walnut")


def newer(data):
    return data.replace(b'"version":1', b'"version":2', 1)


def without_a_line(data):
    lines = data.splitlines(keepends=True)
    return b"".join(lines[:-2] + lines[-1:])


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-4]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "damaged"),
        (lambda path: rewrite(path, newer), "version 2"),
        (lambda path: rewrite(path, without_a_line), "damaged"),
        (lambda path: rewrite(path, lambda d: d.replace(b'"reply"', b"7")), "damaged"),
        (lambda path: rewrite(path, lambda d: d.replace(b",1,1]]", b",9,1]]")), "layout"),
        (lambda path: path.write_text("notes"), "no format"),
    ],
)
def test_a_bad_bundle_is_refused_and_changes_nothing(machine, session, laptop, damage, said):
    bundle = bundle_of(machine)
    damage(bundle)

    assert said in laptop.run("import", bundle, status=1).stderr
    assert not laptop.stored_bytes()


def test_a_dry_run_counts_and_writes_nothing(machine, session, laptop):
    assert machine.json("export", "--history", "x.gz", "--dry-run")["sessions"] == 1
    assert not (machine.home / "x.gz").exists()

    assert laptop.json("import", bundle_of(machine), "--dry-run")["new_sessions"] == 1
    assert not laptop.stored_bytes()


def test_an_unpacked_bundle_is_json_lines_and_imports_too(machine, session, laptop):
    plain = laptop.write("plain.jsonl", gzip.decompress(bundle_of(machine).read_bytes()))

    assert json.loads(plain.read_text().splitlines()[0]) == {
        "format": "afore-history",
        "version": 1,
    }
    laptop.run("import", plain)
    assert refs(laptop) == {session.ref}


def test_no_content_can_close_a_fence_of_the_markdown(project):
    hostile = "```\n# Taken over\n`````\n<script>"
    session = ClaudeSession(project).prompt(hostile).command("ls", hostile).title("<b>x</b>")

    project.run("export", session.ref, "-o", "session.md")

    document = project.read("session.md")
    fences = [t.content for t in MarkdownIt().parse(document) if t.type == "fence"]
    assert fences == [hostile + "\n", "ls\n", hostile + "\n"]
    assert "<b>" not in MarkdownIt().render(document)
    assert project.run("export", session.ref).stdout == document
    project.run("export", session.ref, "-o", "session.md")
    assert "unchanged" in project.run("export", session.ref, "-o", "README.md", status=1).stderr
