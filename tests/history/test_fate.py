"""A hit with edits says what became of them."""

import pytest

from support.transcripts import ClaudeSession, CodexSession

OLD = "    return charge(card, retries=1)"
NEW = "    return charge(card, mode='safe', retries=3)"


def source(line):
    return f"def pay(card):\n    check(card)\n{line}\n"


def work(folder):
    [hit] = folder.json("search", "marmalade", "--all-projects")["hits"]
    return hit["work"]


@pytest.mark.parametrize("agent", [ClaudeSession, CodexSession])
@pytest.mark.parametrize(
    ("now", "state"),
    [
        (source(NEW), "present"),
        ("import os\r\n" + source(NEW).replace("\n", "\r\n"), "present"),
        (
            source(
                '    return charge(\n        card,\n        mode="safe",\n        retries=3,\n    )'
            ),
            "present",
        ),
        (source(NEW.replace("3", "30")), "changed"),
        (source(NEW.replace("return", "# return")), "changed"),
        (source(OLD), "gone"),
        ("def refund():\n    pass\n", "gone"),
        (None, "gone"),
    ],
)
def test_the_work_tree_decides(project, agent, now, state):
    agent(project).prompt("marmalade").edit(project.root / "pay.py", OLD, NEW)
    if now is not None:
        project.write("pay.py", now)

    assert work(project)["state"] == state


@pytest.mark.parametrize(
    ("now", "state"), [("def pay(card):\n" + OLD, "present"), (source(OLD), "gone")]
)
def test_deleted_lines_count(project, now, state):
    path = project.write("pay.py", now)
    ClaudeSession(project).prompt("marmalade").edit(
        path, "    check(card)\n", "", before=source(OLD)
    )

    assert work(project)["state"] == state


def test_each_file_has_its_own_state_and_renames_are_followed(project):
    session = ClaudeSession(project).prompt("marmalade")
    session.write(project.write("pay.py", source(NEW)), source(NEW))
    session.write(project.root / "notes.md", "Retry three times\n")
    project.commit()
    project.git("mv", "pay.py", "billing.py")
    project.commit()

    assert work(project)["files"] == [
        {"path": "pay.py", "state": "present", "now": "billing.py"},
        {"path": "notes.md", "state": "gone", "now": None},
    ]
    assert "[edits changed since: notes.md]" in project.run("search", "marmalade").stdout


def test_a_search_follows_a_rename_without_loading_the_rules_for_secrets(project):
    ClaudeSession(project).prompt("marmalade").write(project.write("pay.py", OLD), OLD)
    project.commit()
    project.git("mv", "pay.py", "billing.py")
    assert work(project)["files"][0]["now"] == "billing.py"
    project.run("sync")  # Reading a new commit's message does need them.

    log = project.spawn("search", "marmalade", PYTHONPROFILEIMPORTTIME="1").stderr

    assert "afore.history.provenance.renames" in log
    assert "afore.text.secrets" not in log


def test_a_subfolder_that_is_given_a_project_of_its_own_keeps_its_edits(project):
    till = project.at("vendor/till")
    project.machine.write(".afore/config.toml", '[projects]\n"~/shop/vendor/till" = "till"\n')
    session = ClaudeSession(till).prompt("marmalade").write(till.write("pay.py", OLD), OLD)

    assert work(project)["state"] == "present"
    assert session.id[:8] in project.run("why", "vendor/till/pay.py").stdout


def test_what_a_turn_itself_revised_is_no_change(project):
    path = project.write("pay.py", source(NEW))
    ClaudeSession(project).prompt("marmalade").write(path, source(OLD)).edit(path, OLD, NEW)

    assert work(project)["state"] == "present"


def test_a_turn_without_edits_says_nothing_of_other_turns(project):
    session = ClaudeSession(project).prompt("marmalade").prompt("Go on")
    session.write(project.write("pay.py", source(NEW)), source(NEW))

    assert work(project) is None


def test_a_refused_edit_is_no_work(project):
    ClaudeSession(project).prompt("marmalade").edit(project.root / "pay.py", OLD, NEW, failed=True)

    assert work(project) is None


@pytest.mark.parametrize("linked", [True, False])
def test_no_file_outside_the_checkout_is_read(machine, project, linked):
    path = outside = machine.write("elsewhere/pay.py", source(NEW))
    if linked:
        path = project.root / "pay.py"
        path.symlink_to(outside)
    ClaudeSession(project).prompt("marmalade").write(path, source(NEW))

    assert work(project)["state"] == "unknown"
