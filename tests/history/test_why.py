"""`why` names the records, sessions and commits behind a file or a line, and no others."""

import pytest

from support.transcripts import ClaudeSession, CodexSession

BEFORE = "function tax(net) {\n  return net * 0.19\n}\n"
AFTER = "function tax(net) {\n  return net * 0.07\n}\n"


@pytest.fixture
def lowered(project):
    """A person wrote tax.js, and then a session changed its second line."""
    path = project.write("tax.js", BEFORE)
    project.commit("Add tax")
    session = ClaudeSession(project).prompt("Lower the tax").reply("Tea has the reduced rate.")
    session.edit(path, "0.19", "0.07", before=BEFORE)
    project.write("tax.js", AFTER)
    return session


def writers(folder, path, *options):
    return [writer["session"] for writer in folder.json("why", path, *options)["sessions"]]


def test_a_line_has_its_prompt_reason_diff_and_commit(project, lowered):
    commit = project.commit("Reduce the rate")

    for path in ("tax.js:2", "tax.js"):
        [writer] = project.json("why", path)["sessions"]
        assert (writer["prompt"], writer["reason"]) == (
            "Lower the tax",
            "Tea has the reduced rate.",
        )
        assert "-  return net * 0.19\n+  return net * 0.07" in writer["diff"]
        assert (writer["ref"], writer["commit"]["id"]) == (f"{lowered.ref}@3", commit)
        assert writer["work"]["state"] == "present"


@pytest.mark.usefixtures("lowered")
@pytest.mark.parametrize("path", ["tax.js", "tax.js:2"])
def test_an_edit_that_is_not_committed_says_so(project, path):
    assert project.run("why", path).stdout.endswith("  not committed yet\n")


@pytest.mark.usefixtures("lowered")
def test_a_line_that_no_session_wrote_still_has_its_commit(project):
    text = project.run("why", "tax.js:1").stdout

    assert "No session in the archive wrote this line" in text
    assert "Add tax" in text


def test_a_trivial_line_needs_its_neighbours(project, lowered):
    more = "function net(gross) {\n  return gross / 1.07\n}\n"
    path = project.write("tax.js", AFTER + more)
    other = CodexSession(project).prompt("Add net").edit(path, "", more)

    assert writers(project, "tax.js:3") == []
    assert writers(project, "tax.js:6") == [other.ref]
    assert set(writers(project, "tax.js:1-99")) == {other.ref, lowered.ref}


def test_refused_edits_and_rewrites_that_keep_the_line_are_not_its_authors(project, lowered):
    path = project.write("tax.js", f"// Rates\n{AFTER}// End of rates\n")
    ClaudeSession(project).prompt("Again").edit(path, "x", "  return net * 0.07", failed=True)
    ClaudeSession(project).prompt("Comment").write(path, project.read("tax.js"), before=AFTER)

    assert writers(project, "tax.js:3") == [lowered.ref]


def test_talk_about_other_work_is_no_reason(project):
    session = ClaudeSession(project).prompt("Add notes").reply("First the tests.")
    session.command("pytest").write(project.root / "notes.md", "Tea first\n")

    assert project.json("why", "notes.md")["sessions"][0]["reason"] is None


@pytest.mark.parametrize("committed", [True, False])
def test_renames_are_followed(project, lowered, committed):
    commit = project.commit("Reduce the rate")
    project.git("mv", "tax.js", "vat.js")
    if committed:
        project.commit("Rename")

    for path in ("vat.js", "vat.js:2"):
        [writer] = project.json("why", path)["sessions"]
        assert (writer["session"], writer["commit"]["id"]) == (lowered.ref, commit)
        assert writer["work"]["files"] == [{"path": "tax.js", "state": "present", "now": "vat.js"}]


def test_an_agents_own_move_is_followed(project, lowered):
    old, new = project.root / "tax.js", project.root / "vat.js"
    mover = CodexSession(project, at="2026-03-03T09:00:00Z").prompt("Rename it")
    change = {"type": "update", "unified_diff": "", "move_path": str(new)}
    mover.item("FileChange", changes={str(old): change}, status="completed")
    old.rename(new)

    assert writers(project, "vat.js") == [mover.ref, lowered.ref]


def test_a_deleted_file_is_still_explained(project, lowered):
    commit = project.commit("Reduce the rate")
    project.git("rm", "tax.js")
    project.commit("Drop tax")

    for path in ("tax.js", "tax.js:2"):
        [writer] = project.json("why", path)["sessions"]
        assert (writer["session"], writer["commit"]["id"]) == (lowered.ref, commit)
        assert writer["work"]["state"] == "gone"


def test_worktrees_count_and_other_projects_do_not(machine, project):
    project.git("worktree", "add", "-q", machine.home / "side")
    side, other = machine.at("side"), machine.repository("other")
    session = ClaudeSession(side).prompt("Add").write(side.root / "tax.js", AFTER)
    ClaudeSession(other).prompt("Add").write(other.root / "tax.js", AFTER)

    assert writers(project, "tax.js") == [session.ref]


@pytest.mark.parametrize("path", ["/srv/far/shop/tax.js", "shop/tax.js", "shop/tax.js:2"])
def test_a_session_from_another_machine_is_found_by_its_path_or_the_end_of_it(machine, path):
    session = ClaudeSession(machine, cwd="/srv/far").prompt("Add")
    session.write("/srv/far/shop/tax.js", AFTER).write("/srv/far/workshop/tax.js", AFTER)

    [writer] = machine.json("why", path)["sessions"]

    assert (writer["path"], writer["work"]["state"]) == ("/srv/far/shop/tax.js", "unknown")


@pytest.mark.usefixtures("lowered")
def test_the_records_that_apply_come_first_with_critical_ones_on_top(project):
    project.run("add", "Amounts are net", "--path", "*.js")
    project.run("add", "Rates come from the law", "--path", "tax.js", "--importance", "critical")
    project.run("add", "Styles are flat", "--path", "*.css")

    titles = [record["title"] for record in project.json("why", "tax.js")["records"]]

    assert titles == ["Rates come from the law", "Amounts are net"]


def test_the_limit_keeps_the_latest_and_says_that_there_are_more(project, lowered):
    later = ClaudeSession(project, at="2026-04-01T09:00:00Z").prompt("Rename")
    later.edit(project.root / "tax.js", "tax(", "vat(")

    assert writers(project, "tax.js") == [later.ref, lowered.ref]
    assert writers(project, "tax.js", "--limit", 1) == [later.ref]
    assert "raise --limit" in project.run("why", "tax.js", "--limit", 1).stdout


@pytest.mark.usefixtures("lowered")
@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("tax.js:9", 1, "has 3 lines"),
        ("tax.js:0", 2, "from 1"),
        (".", 2, "folder"),
        ("", 2, "path"),
    ],
)
def test_bad_paths_get_a_clear_error(project, path, status, words):
    assert words in project.run("why", path, status=status).stderr
