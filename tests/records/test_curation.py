import sys

import pytest

from afore.cli.console import Console
from afore.records.model import Link, LinkType
from support.records import saved_record, store_files, write_record

HANDWRITTEN = (
    "---\n# ask Ops first\nType: Decision\nowner: ops  # theirs\ntopics: [db]\n---\n"
    "# Größe\n\nWhy it is so.\n"
)


def test_a_successor_inherits_and_retires_in_one_plan(project):
    fields = {"kind": "decision", "importance": "high", "paths": ["db/**"], "subject": "db"}
    write_record(project, "old", "Use MySQL", **fields)

    added = project.json("add", "Use Postgres", "--supersedes", "old", "--importance", "low")

    new = saved_record(project, added["ref"])
    assert (new.kind, new.importance, new.paths, new.subject) == (
        "decision",
        "low",
        ("db/**",),
        "db",
    )
    assert new.links == (Link(LinkType.SUPERSEDES, "old"),)
    assert saved_record(project, "old").status == "retired"
    assert not any("also settles" in line for line in added["advice"])


def test_a_candidate_successor_retires_nothing_until_it_is_accepted(project):
    write_record(project, "old", "Use MySQL")
    new = project.json("add", "Use MySQL", "--supersedes", "old", "--candidate")["ref"]

    assert f"proposed successor: {new}" in project.run("show", "old").stdout
    assert [item["ref"] for item in project.json("accept")["items"]] == [new]
    assert project.json("show", "old")["status"] == "active"

    project.run("accept", new)

    assert [saved_record(project, ref).status for ref in ("old", new)] == ["retired", "active"]
    assert project.json("list", "candidates")["items"] == []


def test_a_personal_successor_leaves_the_teams_file_alone(project):
    write_record(project, "old")

    project.run("add", "Mine", "--supersedes", "old", "--store", "personal")

    assert saved_record(project, "old").status == "active"
    assert project.json("show", "old")["status"] == "retired"


def test_add_points_out_but_never_blocks(project):
    project.write(".afore/config.toml", '[subjects]\nretries = ["Re Tries"]\n')
    write_record(
        project, "twin", "Failed payments are retried", subject="retries", paths=["pay/**"]
    )
    write_record(project, "apart", subject="retries", paths=["web/**"])

    added = project.json(
        "add", "Retry a failed payment", "--subject", "re-tries", "--path", "pay/a.py"
    )

    assert [other["ref"] for other in added["similar"]] == ["twin"]
    assert [line.split()[0] for line in added["advice"]] == ["twin", "It"]
    [subject] = project.json("list", "subjects")["items"]
    assert (subject["name"], subject["count"], subject["aliases"]) == ("retries", 3, ["re-tries"])


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")],
)
def test_an_edit_changes_only_its_lines_and_a_repeat_nothing(project, encoding, newline):
    def as_saved(text):
        return text.replace("\n", newline).encode(encoding)

    path = project.write(".afore/records/a.md", as_saved(HANDWRITTEN))
    edit = ("edit", "a", "--kind", "decision", "--add-tag", "sql", "--summary", "For speed.")

    project.run(*edit)

    expected = HANDWRITTEN.replace("[db]", "[db, sql]").replace("Why it is so.", "For speed.")
    assert path.read_bytes() == as_saved(expected)
    assert project.run(*edit).stdout == "a is unchanged.\n"


def test_lists_are_set_added_to_removed_from_and_cleared(project):
    write_record(project, "a", tags=["x", "Y"], paths=["a/**"], tasks=["review"], subject="s")

    project.at("src").run(
        *("edit", "a", "--remove-tag", "y", "--add-tag", "z", "--path", "./b.py"),
        *("--clear", "tasks", "--clear", "subject", "--title", "New", "--importance", "high"),
    )

    a = saved_record(project, "a")
    assert (a.tags, a.paths, a.tasks, a.subject) == (("x", "z"), ("src/b.py",), (), None)
    assert (a.title, a.importance) == ("New", "high")
    assert [item["name"] for item in project.json("list", "tags")["items"]] == ["x", "z"]


@pytest.mark.parametrize(
    "arguments",
    [
        "edit a",
        "edit a --link related_to:a",
        "edit a --link related_to:nobody",
        "edit a --link likes:b",
        "edit c --link supersedes:a",
        "edit b --status active",
        "edit a --rename ../out",
        "edit a --rename B",
        "edit a --add-alias b",
        "edit a --add-path ../out",
        "edit a --add-evidence session:nowhere",
        "edit a --collection ..",
        "edit ../../README --importance high",
        "edit torn --importance high",
        "edit torn --rename whole",
        "retire a torn",
        "retire a --by a",
        "retire a --by b",
        "accept c",
        "add New --supersedes a --supersedes torn",
    ],
)
def test_a_refused_write_changes_nothing(project, arguments):
    write_record(project, "a", links={"supersedes": ["b"]})
    write_record(project, "b", status="retired", links={"supersedes": ["c"]})
    write_record(project, "c", status="retired")
    project.write(".afore/records/torn.md", "---\nkind: [\n---\n# Torn\n")
    before = store_files(project)

    assert project.run(*arguments.split(), status=None).status in (1, 2)
    assert store_files(project) == before


def test_damage_elsewhere_blocks_nothing_and_a_dangling_link_can_go(project):
    project.write(".afore/records/torn.md", "---\nkind: [")
    write_record(project, "a", links={"depends_on": ["deleted"]})

    assert "deleted  (no such record)" in project.run("show", "a").stdout
    project.run("edit", "a", "--unlink", "depends_on:deleted", "--link", "related_to:torn")

    assert saved_record(project, "a").links == (Link(LinkType.RELATED_TO, "torn"),)
    assert [(k["type"], k["ref"]) for k in project.json("show", "torn")["backlinks"]] == [
        ("related_to", "a")
    ]


def test_a_symlink_out_of_the_repository_is_never_written_through(machine, project):
    outside = machine.write("outside.md", "# Outside\n")
    write_record(project, "a")
    (project.root / ".afore/records/out.md").symlink_to(outside)
    (project.root / ".afore/forgotten").symlink_to(machine.at("elsewhere").root)

    for arguments in ("edit out --importance high", "edit a --rename out", "forget a --yes"):
        project.run(*arguments.split(), status=1)

    assert outside.read_text() == "# Outside\n"
    assert not any((machine.home / "elsewhere").iterdir())


def test_a_plan_id_holds_until_a_file_changes(project):
    path = write_record(project, "a")
    before = store_files(project)
    preview = project.json("retire", "a", "--dry-run")
    assert "+status: retired" in preview["diff"]
    assert store_files(project) == before

    path.write_text("# a\n\nBy hand.\n")
    project.run("retire", "a", "--plan", preview["plan"], status=1)
    path.write_bytes(before[path])
    project.run("retire", "a", "--plan", preview["plan"])

    assert saved_record(project, "a").status == "retired"


def test_one_successor_retires_many_and_show_follows_the_chain(project):
    for name in "abc":
        write_record(project, name)

    project.run("retire", "a", "b", "--by", "c", "--reason", "Said twice: #1")
    project.run("add", "Last", "--supersedes", "c")

    shown = project.run("show", "a").stdout
    assert "Retired: superseded by c.\nReason: Said twice: #1\n" in shown
    assert "Current: last (Last)." in shown
    assert "unchanged" in project.run("retire", "a").stdout


def test_retiring_a_successor_does_not_revive_what_its_link_had_retired(project):
    write_record(project, "old")
    write_record(project, "new", links={"supersedes": ["old"]})

    project.run("retire", "new")

    assert project.json("list", "records")["items"] == []


def test_a_move_keeps_paths_and_citations_pointing_at_the_same_files(project):
    project.write("web/app.py", "x = 1\n")
    project.at("web").run("init", "--here")
    project.run("add", "Rule", "--path", "web/app.py", "--evidence", "file:web/app.py")

    project.run("edit", "rule", "--collection", "web")
    moved = project.json("show", "rule")
    collections = project.json("list", "collections")["items"]
    project.run("edit", "rule", "--store", "personal")
    personal = project.json("show", "rule")

    assert (moved["paths"], moved["freshness"]) == (["/app.py"], "fresh")
    assert [(item["name"], item["count"]) for item in collections] == [("web", 1), (".", 0)]
    assert (personal["store"], personal["paths"]) == ("personal", ["web/app.py"])
    assert store_files(project.at("web")).keys() <= {
        project.root / "web/.afore/config.toml",
        project.root / "web/.afore/records/.gitkeep",
    }


def test_only_confirm_clears_a_changed_citation(project):
    project.write("vat.py", "def rate():\n    return 19\n")
    project.run("add", "Rate", "--evidence", "file:vat.py#rate")
    project.write("vat.py", "def rate():\n    return 21\n")

    project.run("edit", "rate", "--add-evidence", "user", "--add-evidence", "file:vat.py#rate")
    assert project.json("show", "rate")["freshness"] == "changed"
    project.run("edit", "rate", "--confirm")
    assert project.json("show", "rate")["freshness"] == "fresh"


@pytest.fixture
def typing(machine, monkeypatch, tmp_path):
    """Variables for a terminal whose editor saves the given text."""
    monkeypatch.setattr(Console, "is_interactive", True)
    script = "import shutil, sys; shutil.copyfile(*sys.argv[1:])"

    def variables(text):
        editor = f'"{sys.executable}" -c "{script}" "{machine.write("typed", text)}"'
        return {"EDITOR": editor, "TMPDIR": str(tmp_path)}

    return variables


def test_what_is_typed_in_the_editor_is_saved_or_kept(project, typing, tmp_path):
    project.run("add", **typing("# Typed\n\nA day of notes.\n"))
    project.run("edit", "typed", **typing("# Typed\n\nMore notes.\n"))
    assert saved_record(project, "typed").summary == "More notes."
    assert not list(tmp_path.glob("afore-*.md"))

    for command, text in (
        (["add"], "Typed\n\nAgain."),
        (["edit", "typed"], "---\nkind: x\n---\n# T"),
    ):
        refusal = project.run(*command, status=1, **typing(text)).stderr
        [draft] = tmp_path.glob("afore-*.md")
        assert str(draft) in refusal
        assert draft.read_text() == text
        draft.unlink()
    assert saved_record(project, "typed").summary == "More notes."


@pytest.mark.parametrize("link", ["depends_on", "caused_by", "exception_to"])
def test_a_link_that_would_fail_check_as_a_cycle_is_refused(project, link):
    write_record(project, "one", links={link: ["two"]})
    write_record(project, "two", links={link: ["three"]})
    write_record(project, "three")

    assert "cycle" in project.run("edit", "three", "--link", f"{link}:one", status=1).stderr
    project.run("edit", "three", "--link", "related_to:one")
    project.run("check")
