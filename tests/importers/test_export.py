"""Exporting records."""

import json
import re

from support.importing import SAMPLES, counts, records, snapshot
from support.records import write_record


def lines_of(folder, *options):
    return [
        json.loads(line) for line in folder.run("export", "--jsonl", *options).stdout.splitlines()
    ]


def test_json_lines_read_back_as_the_same_records(project, machine):
    for store in ("oldhand", "memory-custodian/protocol-0.8"):
        project.run("import", SAMPLES / store)
    write_record(
        project, "no-eval", "Never eval", "It runs text.", forbid=["eval\\(a, "], owner="me"
    )
    project.run("export", "--jsonl", "../all.jsonl")
    other = machine.repository("other")

    other.run("import", "../all.jsonl")

    ours, theirs = lines_of(project), lines_of(other)
    assert len(ours) == 28
    for one, two in zip(ours, theirs, strict=True):
        assert one | {"fields": None, "origin": None} == two | {"fields": None, "origin": None}
        assert one["fields"].get("owner") == two["fields"].get("owner")
    assert counts(project.json("import", "../all.jsonl")) == (0, 0, 28, 0)


def test_personal_records_leave_only_on_request_and_stay_personal(project, machine):
    project.run("add", "Shared")
    project.run("add", "Mine", "--store", "personal")
    other = machine.repository("other")

    project.run("export", "--jsonl", "../all.jsonl", "--store", "all")
    other.run("import", "../all.jsonl")

    assert [line["id"] for line in lines_of(project)] == ["shared"]
    assert records(other)["mine"]["store"] == "personal"


def test_json_lines_replace_no_other_file(project):
    assert "unchanged" in project.run("export", "--jsonl", "README.md", status=1).stderr


def test_every_link_in_a_vault_leads_to_a_note_and_foreign_files_stay(project, machine):
    project.run("import", SAMPLES / "oldhand")
    project.run("add", "Mine", "--store", "personal")
    text = "See [[gift-cards]], [[mine]] and [[nothing|this]]. Run `[[ -f x ]]`."
    write_record(project, "wiki", "Wiki", text, links={"related_to": ["mine"]})
    vault = machine.at("vault")
    vault.write("carts-in-redis.md", "My own note.\n")

    project.run("export", "--vault", vault.root)

    notes = snapshot(vault.root)
    targets = re.findall(r"(?<!`)\[\[([^|\]]+)", b"".join(notes.values()).decode())
    assert len(targets) == 8
    assert set(targets) <= {path.stem for path in notes}
    assert vault.read("carts-in-redis.md") == "My own note.\n"
    assert "[[carts-in-redis-2|Keep carts in Redis]]" in vault.read("carts-in-postgres.md")
    assert "mine and this. Run `[[ -f x ]]`." in vault.read("wiki.md")
    project.run("export", "--vault", vault.root)
    assert snapshot(vault.root) == notes


def test_a_later_export_follows_the_records_but_keeps_edited_notes(project, machine):
    for name in ("gone", "edited", "changed"):
        write_record(project, name)
    vault = machine.at("vault")
    project.run("export", "--vault", vault.root)
    vault.write("edited.md", vault.read("edited.md") + "My thought.\n")
    project.run("forget", "gone", "--yes")
    write_record(project, "changed", body="Now with a text.")

    result = project.run("export", "--vault", vault.root)

    assert "edited.md" in result.stderr
    assert "My thought." in vault.read("edited.md")
    assert "Now with a text." in vault.read("changed.md")
    assert not (vault.root / "gone.md").exists()


def test_imported_links_reach_their_notes_by_the_names_that_the_files_had(project, machine):
    text = "[[My Note|that]] [[sub/a]] [[Other name]] [b](sub/a.md) [n](My%20Note.md#part)"
    machine.write("notes/a.md", f"# Alpha\n{text} [gone](gone.md) [web](https://x.test/a.md)\n")
    machine.write("notes/sub/a.md", "# Beta\nSee [above](../a.md) and `[code](../a.md)`.\n")
    machine.write("notes/My Note.md", "---\naliases: [Other name]\n---\n# Gamma\n## Part\nText.\n")
    project.run("import", "~/notes")
    vault = machine.at("vault")

    project.run("export", "--vault", vault.root)

    gamma = next(ref for ref, item in records(project).items() if item["title"] == "Gamma")
    assert (
        f"[[{gamma}|that]] [[beta|sub/a]] [[{gamma}|Other name]] [b](beta.md) [n]({gamma}.md#part)"
        " gone (gone.md) [web](https://x.test/a.md)"
    ) in vault.read("a.md")
    assert "[above](a.md) and `[code](../a.md)`" in vault.read("beta.md")
