"""`setup --project` writes files that are fit to commit."""

import json
import subprocess
import sys

import pytest

from support.wiring import AGENTS, tree

on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and sh")


def with_block(project):
    files = (path for path in project.root.rglob("*.md") if not path.is_symlink())
    return sorted(
        path.relative_to(project.root).as_posix()
        for path in files
        for _ in range(path.read_text().count("afore:begin"))
    )


def test_committed_files_hold_no_personal_path_and_the_home_is_left_alone(project, machine):
    moved = {"CODEX_HOME": str(machine.home / "moved")}

    project.at("web/src").run("setup", *AGENTS, "--project", "--apply", **moved)

    written = b"".join(data for data, _ in tree(project).values() if data).decode()
    assert "hook copilot sessionStart" in written
    assert str(machine.home) not in written
    assert sys.prefix not in written
    assert {path.name for path in machine.home.iterdir()} == {"shop", ".afore"}


@on_posix
def test_a_hook_is_silent_where_afore_is_absent(project):
    project.run("setup", "gemini", "--project", "--apply")
    hook = json.loads(project.read(".gemini/settings.json"))["hooks"]["BeforeAgent"][0]["hooks"][0]

    command = ["/bin/sh", "-c", hook["command"]]
    done = subprocess.run(command, env={"PATH": "/none"}, capture_output=True, check=True)

    assert done.stdout + done.stderr == b""


@pytest.mark.parametrize(
    ("agents", "files", "expected"),
    [
        (["claude"], {}, ["AGENTS.md"]),
        (["claude", "codex", "copilot", "cursor"], {"AGENTS.md": "Hi."}, ["AGENTS.md"]),
        (["claude", "opencode", "copilot"], {"CLAUDE.md": "Hi."}, ["CLAUDE.md"]),
        (["claude", "codex"], {"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "Hi."}, ["AGENTS.md"]),
        (["claude", "codex"], {"CLAUDE.md": "Hi."}, ["AGENTS.md", "CLAUDE.md"]),
        (["claude"], {".claude/rules/mine.md": "Hi."}, [".claude/rules/afore.md"]),
        (["copilot", "gemini"], {}, ["GEMINI.md"]),
        (
            ["gemini", "codex"],
            {".gemini/settings.json": '{"context": {"fileName": ["GEMINI.md", "AGENTS.md"]}}'},
            ["AGENTS.md"],
        ),
    ],
)
def test_the_block_goes_once_into_the_file_that_is_read(project, agents, files, expected):
    for name, text in files.items():
        project.write(name, text)
    before = tree(project)

    for _ in range(2):
        project.run("setup", *agents, "--project", "--apply")
        assert with_block(project) == expected

    project.run("setup", "--project", "--undo", "--apply")
    assert tree(project) == before


@on_posix
def test_instruction_files_that_are_one_file_get_one_block(project):
    project.write("AGENTS.md", "Hi.\n")
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")

    project.run("setup", "claude", "codex", "--project", "--apply")

    assert with_block(project) == ["AGENTS.md"]


@on_posix
@pytest.mark.parametrize(
    ("link", "leads_to"),
    [(".claude", "../elsewhere"), ("AGENTS.md", "../elsewhere/a.md"), (".mcp.json", ".git/x")],
)
def test_it_never_writes_through_a_link_that_leaves_the_repository(project, link, leads_to):
    elsewhere = project.machine.at("elsewhere")
    (project.root / link).symlink_to(leads_to)

    result = project.run("setup", "claude", "--project", "--apply", status=1)

    assert "not among the repository's files" in result.stderr
    assert tree(elsewhere) == {}
    assert not (project.root / ".git/x").exists()


def test_undoing_one_agent_leaves_what_another_still_uses(project):
    project.run("setup", "copilot", "--project", "--apply")
    alone = tree(project)
    project.run("setup", "claude", "codex", "--project", "--apply")

    project.run("setup", "claude", "codex", "--project", "--undo", "--apply")

    assert tree(project) == alone


@pytest.mark.parametrize("sets_up_too", [False, True])
def test_undo_works_on_a_teammates_clone(project, machine, sets_up_too):
    project.write("AGENTS.md", "# Rules\n")
    project.write(".claude/settings.json", '{\n  "model": "opus"\n}\n')
    original = project.commit()
    project.run("setup", *AGENTS, "--project", "--apply")
    project.commit()
    machine.git("clone", "shop", "clone")
    clone = machine.at("clone")

    if sets_up_too:
        assert clone.json("setup", *AGENTS, "--project", "--apply")["files"] == []
    clone.run("setup", "--project", "--undo", "--apply")

    assert clone.git("diff", original) == ""
    assert set(tree(clone)) == {"README.md", "AGENTS.md", ".claude", ".claude/settings.json"}


def test_outside_a_project_there_is_nothing_to_write_to(machine):
    assert "not in a project" in machine.run("setup", "claude", "--project", status=1).stderr
