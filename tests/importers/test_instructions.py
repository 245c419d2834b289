"""Importing instruction files rule by rule, and following them afterwards."""

import pytest

from support.importing import counts, records, snapshot

CENTS = "Keep every price in integer cents, since floats drift when they are summed."
LOGS = "Never write a card number to the log."
GUIDE = f"# Shop\n\n## Layout\n\n- `src/` - the code\n\n## Rules\n\n- {CENTS}\n- {LOGS}\n"
CENTS_ID = "keep-every-price-in-integer-cents-since-floats-drift-when"
LOGS_ID = "never-write-a-card-number-to-the-log"


@pytest.fixture
def imported(project):
    project.write("AGENTS.md", GUIDE)
    project.run("import")
    return project


def drifts(project, *options):
    findings = project.json("check", *options)["findings"]
    return [(f["rule"], f["fixable"]) for f in findings if f["rule"].startswith("source-")]


def test_each_rule_becomes_a_record_and_description_is_named(project):
    project.write("AGENTS.md", GUIDE)

    said = project.run("import").stdout

    assert set(records(project)) == {CENTS_ID, LOGS_ID}
    assert "AGENTS.md: 1 line (Layout)" in said
    assert project.read("AGENTS.md") == GUIDE


def test_a_rule_has_its_folders_scope_its_cues_and_stamped_citations(project):
    project.write(".gitignore", ".env\n")
    for path in ("api/codes.py", "api/.env", "web/app.js"):
        project.write(path, "A = 1\n")
    rule = (
        "Raise only known codes. `codes.py` has them, not `.env` or `gone.py`; `web/` shows them."
    )
    project.write("api/AGENTS.md", f"## Errors\n\n- {rule}\n")

    [item] = project.at("web").json("import")["items"]

    shown = project.json("show", item["ref"])
    assert (shown["paths"], shown["when"], shown["near"]) == (["api/**"], "Errors", ["web/**"])
    assert (shown["title"], shown["summary"]) == ("Errors: Raise only known codes", rule)
    assert [each.split(" @")[0] for each in shown["evidence"]] == ["file:api/codes.py"]
    assert shown["freshness"] == "fresh"
    project.write("api/codes.py", "A = 2\n")
    assert counts(project.json("import")) == (0, 0, 1, 0)
    assert project.json("show", item["ref"])["freshness"] == "changed"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_importing_again_changes_nothing_however_the_file_is_saved(imported, encoding):
    wrapped = GUIDE.replace(", since", ",\n  since").replace("- Never", "-\xa0Never")
    imported.write("AGENTS.md", wrapped.replace("\n", "\r\n").encode(encoding))
    imported.write("CLAUDE.md", GUIDE)
    before = snapshot(imported.root)

    for arguments in ((), (".",), ("AGENTS.md",)):
        assert counts(imported.json("import", *arguments)) == (0, 0, 2, 0)

    assert snapshot(imported.root) == before


def test_a_deleted_record_does_not_come_back(imported):
    (imported.root / f".afore/records/{LOGS_ID}.md").unlink()

    assert counts(imported.json("import")) == (0, 0, 1, 1)


def test_a_personal_file_never_reaches_the_shared_store(imported):
    imported.write("AGENTS.md", GUIDE.replace(f"- {CENTS}\n", ""))
    imported.write("CLAUDE.local.md", f"- {CENTS} Ask Zanzibar.\n")

    imported.run("import", "--store", "project")
    imported.run("import", "CLAUDE.local.md")
    imported.run("check", "--fix")

    assert [r["store"] for r in records(imported).values()].count("personal") == 1
    assert b"Zanzibar" not in b"".join(snapshot(imported.root / ".afore").values())


def test_a_rule_file_that_was_imported_whole_gets_no_doubles(project):
    project.write(".cursor/rules/money.mdc", f"---\nalwaysApply: true\n---\n{GUIDE}")
    project.run("import", ".cursor/rules")

    assert "afore retire money" in project.run("import").stdout
    assert set(records(project)) == {"money"}
    (project.root / ".afore/records/money.md").unlink()
    assert counts(project.json("import")) == (0, 0, 0, 2)
    assert counts(project.json("import", "--restore")) == (2, 0, 0, 0)
    assert project.json("import", ".", "--restore")["imported"] == 0


def test_a_page_that_is_loaded_on_request_stays_whole(project):
    project.write(".cursor/rules/money.mdc", f"---\ndescription: Prices\n---\n{GUIDE}")

    [item] = project.json("import")["items"]

    shown = project.json("show", item["ref"])
    assert (shown["kind"], shown["when"]) == ("note", "Prices")
    assert GUIDE.strip() in shown["text"]


def test_fix_follows_a_reworded_rule_and_keeps_what_was_refined(imported):
    imported.run("edit", CENTS_ID, "--when", "computing money", "--importance", "high")
    imported.write("AGENTS.md", GUIDE.replace("integer cents", "integer mills"))
    assert drifts(imported) == [("source-changed", True)]

    imported.run("check", "--fix")

    shown = imported.json("show", CENTS_ID)
    assert "integer mills" in shown["title"]
    assert "integer mills" in shown["summary"]
    assert (shown["when"], shown["importance"]) == ("computing money", "high")
    assert drifts(imported) == []
    assert counts(imported.json("import")) == (0, 0, 2, 0)


def test_a_text_that_changed_on_both_sides_waits_for_a_person(imported):
    imported.run("edit", CENTS_ID, "--body", "Yen have no cents.")
    imported.write("AGENTS.md", GUIDE.replace("summed.", "summed. So do refunds."))

    imported.run("check", "--fix")

    assert imported.json("show", CENTS_ID)["summary"] == "Yen have no cents."
    assert drifts(imported) == [("source-changed", False)]
    confirmed = imported.json("edit", CENTS_ID, LOGS_ID, "--confirm")
    assert [item["ref"] for item in confirmed["items"]] == [CENTS_ID, LOGS_ID]
    assert drifts(imported) == []


@pytest.mark.parametrize("slimmed", ["# Shop\n", "- Keep every price in integer cents.\n", None])
def test_slimming_the_file_retires_and_shortens_nothing(imported, slimmed):
    imported.write(".afore/config.toml", '[check]\nignore = ["no-brief"]\n')
    if slimmed:
        imported.write("AGENTS.md", slimmed)
    else:
        (imported.root / "AGENTS.md").unlink()

    assert ("source-gone", True) in drifts(imported, "--strict")
    imported.run("check", "--fix")
    imported.run("import")

    assert drifts(imported) == []
    assert [record["status"] for record in records(imported).values()] == ["active"] * 2
    assert imported.json("show", CENTS_ID)["summary"] == CENTS


def test_a_rule_that_moves_to_a_folders_file_takes_that_scope(imported):
    imported.write("AGENTS.md", GUIDE.replace(f"- {CENTS}", "- Run the linter before a commit."))
    imported.write("billing/AGENTS.md", f"- {CENTS}\n")

    imported.run("check", "--fix")

    assert records(imported)[CENTS_ID]["paths"] == ["billing/**"]
    assert drifts(imported) == [("source-unimported", False)]


def test_a_branch_answers_only_for_the_sources_that_it_changed(imported):
    imported.write("AGENTS.md", GUIDE.replace("integer cents", "integer mills"))
    imported.commit()
    imported.git("branch", "before")
    assert drifts(imported, "--base", "before") == []

    imported.write("AGENTS.md", GUIDE.replace("integer cents", "integer pence"))
    imported.commit()

    assert drifts(imported, "--base", "before") == [("source-changed", True)]


def test_fix_retires_a_decision_that_its_source_has_superseded(project):
    adr = "# Use MySQL\n\n## Status\n\n{}\n\n## Decision\n\nWe use MySQL.\n"
    project.write("docs/adr/0001-mysql.md", adr.format("Accepted"))
    project.run("import", "docs/adr")
    project.run("edit", "0001-mysql", "--tag", "storage")
    project.write("docs/adr/0001-mysql.md", adr.format("Deprecated"))
    assert drifts(project) == [("source-changed", True)]

    project.run("check", "--fix")

    record = records(project)["0001-mysql"]
    assert (record["status"], record["tags"]) == ("retired", ["storage"])


def test_confirm_stamps_many_records_or_none(project):
    project.write("a.py", "A = 1\n")
    refs = [project.json("add", t, "--evidence", "file:a.py")["ref"] for t in ("One", "Two")]
    project.write("a.py", "A = 2\n")

    project.run("edit", *refs, "missing", "--confirm", status=1)
    project.run("edit", *refs, "--tag", "x", status=2)
    assert {project.json("show", ref)["freshness"] for ref in refs} == {"changed"}
    project.run("edit", *refs, "--confirm")

    assert {project.json("show", ref)["freshness"] for ref in refs} == {"fresh"}


TABLE = "| Task | Place |\n|---|---|\n| Add tea | `a/` |\n| Pay | `b/` |\n| Print | `c/` |\n"


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (
            "### Do NOT:\n- Use a float for a price\n- Round in the middle of a sum\n",
            ["Do NOT: Round in the middle of a sum", "Do NOT: Use a float for a price"],
        ),
        (
            (
                "### Do NOT load fonts in the till\n- Fonts are in the printer\n"
                "- This prevents a slow start\n- Keeps the image small\n- Ensures one look\n"
            ),
            ["Do NOT load fonts in the till"],
        ),
        (
            f"## Rules\n- {LOGS}\n- Prevents a leak of the data\n- Tests live beside the code\n",
            [LOGS[:-1], "Tests live beside the code"],
        ),
        (f"Use these folders for the work:\n\n{TABLE}", ["Use these folders for the work"]),
        ("- Never write `a | b` in a type\n", ["Never write `a | b` in a type"]),
        (f"## Map\n{TABLE}| Refund | It must be on paper |\n", []),
        ("## Style checkers\n- **tidy** (fast): Detects the lines that are too long\n", []),
        ("## Always-on log\nErrors are logged but do not stop the till.\n", []),
        ("The script ensures:\n- No mix of the old and the new\n- No stale file in it\n", []),
        (
            "## Speed\n**Impact: CRITICAL (ten times)**\n\nLoad the price list only once.\n",
            ["Speed: Load the price list only once"],
        ),
    ],
)
def test_lead_ins_tables_reasons_and_descriptions_are_no_rules(project, text, titles):
    project.write("AGENTS.md", f"# Shop\n\nThis is the till of a shop.\n\n## Till\n\n{text}")

    items = project.json("import", "--dry-run")["items"]

    assert sorted(item["title"].removeprefix("Till: ") for item in items) == titles


def test_a_long_preview_lists_titles_and_ends_with_its_summary(project):
    rules = [f"Never sell tea number {n} by post" for n in range(20)]
    project.write("AGENTS.md", "# Shop\n\n" + "".join(f"- {rule}\n" for rule in rules))

    lines = project.run("import", "--dry-run").stdout.splitlines()

    assert [line.strip() for line in lines[1:21]] == rules
    assert lines[22].startswith("Would be: 20 imported")


def test_show_names_the_file_that_a_rule_came_from(imported):
    assert "imported from: AGENTS.md" in imported.run("show", LOGS_ID).stdout
