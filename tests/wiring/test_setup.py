"""`setup` for the user: it adds its own part, once, and can take it back."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from afore.agents.settings.json_files import read_jsonc
from afore.agents.skill import SKILL
from afore.install.files import swap
from plugins.generate import ROOT, manifests
from support.machine import Machine
from support.mcp_clients import handshake, replies, tool_call
from support.transcripts import ClaudeSession
from support.wiring import AGENTS, install, tree

on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, modes and sh")

GATE = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint-gate.sh"}]}
THEIRS = {
    ".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [GATE], "Stop": []}}, indent=4),
    ".claude/CLAUDE.md": "Be brief.",
    ".claude.json": '{"mcpServers":{"db":{"env":{"KEY":"hunter2"}}},"token":"hunter2"}',
    ".codex/config.toml": '# mine\r\n[mcp_servers.db]\r\nenv = {KEY = "hunter2"}\r\n',
    ".gemini/settings.json": '\ufeff{\r\n\t"key": "hunter2" // mine\r\n}',
    ".config/opencode/opencode.jsonc": '{\n  // mine\n  "mcp": {\n  },\n}\n',
    ".copilot/mcp-config.json": "",
    ".cursor/hooks.json": '{"version": 1, "hooks": {}}',
}


@pytest.fixture
def used(machine):
    for name, text in THEIRS.items():
        machine.write(name, text).chmod(0o640)
    return machine


def settings(machine, name=".claude/settings.json"):
    return read_jsonc(machine.read(name).lstrip("\ufeff"))


def test_without_apply_it_shows_the_diff_and_writes_nothing(used):
    before = tree(used)

    for more in ([], ["--apply", "--dry-run"]):
        assert "hook claude || true" in used.run("setup", *more).stdout

    assert tree(used) == before
    assert not (used.home / ".afore").exists()


def test_it_keeps_what_is_there_is_repeatable_and_undoes_to_the_byte(used):
    before = tree(used)

    used.run("setup", "--apply")
    wired = tree(used)

    assert settings(used)["hooks"]["PreToolUse"][0] == GATE
    assert all(wired[name][0] != before[name][0] for name in THEIRS)
    assert all(wired[name][1] == before[name][1] for name in THEIRS)
    assert used.json("setup", "--apply")["files"] == []
    assert tree(used) == wired
    used.run("setup", "--undo", "--apply")
    assert tree(used) == before


@pytest.mark.parametrize("order", [AGENTS, AGENTS[::-1]])
def test_undo_removes_the_files_and_folders_that_setup_made_and_no_others(machine, order):
    machine.at(".cursor")
    before = tree(machine)

    for agent in AGENTS:
        machine.run("setup", agent, "--apply")
    for agent in order:
        machine.run("setup", agent, "--undo", "--apply")

    assert tree(machine) == before


def test_other_entries_secrets_are_neither_printed_nor_kept(used):
    runs = [used.run("setup", "--apply"), used.run("setup", "--undo", "--json")]

    assert not any("hunter2" in run.stdout + run.stderr for run in runs)
    assert b"hunter2" not in used.stored_bytes()


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("claude", ".claude/settings.json", '{"model": "opus"'),
        ("claude", ".claude/settings.json", "[]"),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": {}}}'),
        ("claude", ".claude/settings.json", '{"hooks": null}'),
        ("claude", ".claude/CLAUDE.md", "<!-- afore:begin -->\nMy own rules."),
        ("codex", ".codex/config.toml", "[mcp_servers"),
        ("codex", ".codex/config.toml", "mcp_servers = 3"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_named_and_costs_only_itself(machine, agent, name, text):
    machine.write(name, text)

    result = machine.run("setup", agent, "gemini", "--apply", status=1)

    assert machine.read(name) == text
    assert name.rpartition("/")[2] in result.stderr
    assert "afore" in result.stdout.partition("by hand:")[2].partition("refused")[0]
    assert "BeforeAgent" in settings(machine, ".gemini/settings.json")["hooks"]


def test_undo_after_the_users_own_changes_removes_only_afores_part(machine):
    machine.run("setup", "claude", "codex", "--apply")
    changed = settings(machine) | {"model": "opus"}
    changed["hooks"]["Stop"][0]["hooks"] += GATE["hooks"]
    machine.write(".claude/settings.json", json.dumps(changed))
    later = "# about the next table\n[tui]\ntheme = 'dark'\n"
    for name in (".codex/config.toml", ".claude/CLAUDE.md", ".claude/skills/afore/SKILL.md"):
        machine.write(name, f"{machine.read(name)}\n{later}")

    output = machine.run("setup", "--undo", "--apply").stdout

    assert "OpenCode" not in output
    assert settings(machine) == {"model": "opus", "hooks": {"Stop": [{"hooks": GATE["hooks"]}]}}
    assert machine.read(".codex/config.toml") == machine.read(".claude/CLAUDE.md") == later
    assert later in machine.read(".claude/skills/afore/SKILL.md")


def test_entries_that_the_user_made_for_afore_come_back_on_undo(machine):
    machine.write(".claude.json", '{"mcpServers": {"afore": {"command":"afore", "timeout": 5}}}')
    machine.write(".claude/settings.json", '{"permissions": {"allow": ["mcp__afore__why"]}}')
    machine.write(".codex/config.toml", "[mcp_servers.afore]\ncommand = 'afore'\n\n[tui]\n")
    before = tree(machine)

    machine.run("setup", "claude", "codex", "--apply")

    server = settings(machine, ".claude.json")["mcpServers"]["afore"]
    assert (os.path.isabs(server["command"]), server["timeout"]) == (True, 5)
    machine.run("setup", "--undo", "--apply")
    assert tree(machine) == before


@on_posix
def test_settings_that_are_a_link_into_dotfiles_stay_one(machine):
    kept = machine.write("dotfiles/claude.json", "{}\n")
    (machine.at(".claude").root / "settings.json").symlink_to(kept)
    before = tree(machine)

    machine.run("setup", "claude", "--apply")

    assert "hook claude" in kept.read_text()
    machine.run("setup", "--undo", "--apply")
    assert tree(machine) == before


def test_a_file_that_a_running_agent_has_just_written_is_not_replaced(machine):
    state = machine.write(".claude.json", '{"newer": true}')
    before = tree(machine)

    assert not swap(state, b"{}", b'{"mcpServers": {}}', private=True)
    assert tree(machine) == before


def test_a_read_only_file_is_respected(machine):
    machine.write(".claude/settings.json", "{}").chmod(0o444)

    assert "read-only" in machine.run("setup", "claude", "--apply", status=1).stderr


@on_posix
def test_agents_are_found_by_a_moved_folder_or_by_their_program(machine):
    machine.write("bin/gemini", "").chmod(0o755)
    variables = {"PATH": str(machine.home / "bin"), "CLAUDE_CONFIG_DIR": str(machine.at("c").root)}

    report = machine.json("setup", "--apply", **variables)

    assert [agent["agent"] for agent in report["agents"]] == ["claude", "gemini"]
    server = settings(machine, "c/.claude.json")["mcpServers"]["afore"]
    assert server["env"] == {"CLAUDE_CONFIG_DIR": variables["CLAUDE_CONFIG_DIR"]}


@on_posix
def test_a_moved_install_updates_its_own_entries_which_run_with_a_short_path(used, tmp_path):
    before = tree(used)
    used.run("setup", "--apply")
    python = install(tmp_path / "dev's tools")

    subprocess.run([python, "-m", "afore", "setup", "--apply"], check=True, capture_output=True)

    _, ours = settings(used)["hooks"]["PreToolUse"]
    variables = used.variables | {"PATH": "/usr/bin:/bin", "AFORE_HOOK_PROBE": "1"}
    command = ours["hooks"][0]["command"]
    assert "s tools" in command
    assert subprocess.check_output(["sh", "-c", command], env=variables).strip() == b"afore-ok"
    servers = tomllib.loads(used.read(".codex/config.toml"))["mcp_servers"]
    assert servers["afore"]["command"] == str(python)
    assert str(python) in used.read(".config/opencode/plugins/afore.js")
    used.run("setup", "--undo", "--apply")
    assert tree(used) == before


@on_posix
def test_codexs_entries_are_appended_and_never_change_since_trust_depends_on_them(project):
    project.write(".codex/hooks.json", json.dumps({"hooks": {"Stop": [GATE]}}))

    output = project.run("setup", "codex", "--project", "--apply").stdout

    command = "command -v afore >/dev/null && afore hook codex || true"
    ours = {"hooks": [{"type": "command", "command": command, "timeout": 10}]}
    usual = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse")
    assert settings(project, ".codex/hooks.json")["hooks"] == {
        **{event: [ours] for event in usual},
        "Stop": [GATE, ours],
        "SessionEnd": [{"hooks": [ours["hooks"][0] | {"timeout": 3}]}],
    }
    forwarded = tomllib.loads(project.read(".codex/config.toml"))["mcp_servers"]["afore"]
    assert {"AFORE_HOME", "CLAUDE_CONFIG_DIR", "XDG_DATA_HOME"} <= set(forwarded["env_vars"])
    assert "Hooks need review" in output


def test_it_reads_history_and_says_what_it_allowed(project):
    ClaudeSession(project).prompt("hello")

    output = project.run("setup", "claude", "--apply").stdout

    assert "Searchable: 1 session" in output
    assert "Allowed without asking: afore's read-only tools" in output
    assert "mcp__afore__remember" not in settings(project.machine)["permissions"]["allow"]


@on_posix
@pytest.mark.parametrize(("answer", "writes"), [(b"y\n\n", True), (b"\n", False)])
def test_on_a_terminal_it_asks_first(machine, answer, writes):
    ours, theirs = os.openpty()
    os.write(ours, answer)
    command = [sys.executable, "-m", "afore", "setup", "cursor"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs), open(ours, "rb", 0) as terminal:
        os.close(theirs)
        try:
            while terminal.read(4096):
                pass
        except OSError:  # Linux reports the far end's closing so.
            pass

    assert (machine.home / ".cursor/hooks.json").exists() == writes


@pytest.mark.parametrize("name", ["nobody", "aider"])
def test_an_agent_that_cannot_be_wired_is_a_usage_error(machine, name):
    assert "claude" in machine.run("setup", name, status=2).stderr


def test_the_shipped_plugins_are_what_the_tables_give():
    for name, text in manifests().items():
        assert (ROOT / name).read_text("utf-8") == text, "Run python -m plugins.generate"


def test_the_commands_that_the_skill_teaches_exist(project):
    project.write("src/prices.py", "")
    taught = re.findall(r"(?:`|^    )afore (\w[^`\n]*)", SKILL, re.MULTILINE)

    assert len(taught) > 5
    for number, line in enumerate(taught):
        project.write("FILE", f'[{{"title": "Rule {number}"}}]')
        project.run(*shlex.split(line), status=int(line == "show REF"))


def test_setup_says_when_a_setting_keeps_its_hooks_from_running(machine):
    machine.at(machine.home).write(".claude/settings.json", '{"disableAllHooks": true}')

    steps = machine.at(machine.home).json("setup", "claude", "--apply")["next_steps"]

    assert any("disableAllHooks is true" in step for step in steps)


@pytest.mark.parametrize(
    ("file", "found", "step"),
    [
        ("AGENTS.md", "1 rule in 1 instruction file", "afore import"),
        ("docs/adr/0001-cents.md", "1 item of adr", "afore import docs/adr"),
        ("notes.txt", "no rules to import", 'afore add "A rule"'),
    ],
)
def test_the_first_setup_ends_with_what_it_found_and_a_step_that_works(project, file, found, step):
    project.write(file, "- Keep prices in cents.\n")

    ending = project.run("setup", "claude", "--apply").stdout.split("\n\n")[-1]

    assert found in ending
    assert f"Next: `{step}`" in ending
    project.run(*shlex.split(step)[1:])
    assert len(project.json("list", "records")["items"]) == 1
    assert "Next:" not in project.run("setup", "claude", "--apply").stdout


@pytest.mark.parametrize("with_whole_paths", [False, True], ids=["today", "as released"])
def test_undo_is_exact_after_the_home_has_moved(used, with_whole_paths):
    before = tree(used)
    used.run("setup", "--apply")
    if with_whole_paths:
        home = json.dumps(str(used.home))[:-1]
        used.write(".afore/setup.json", used.read(".afore/setup.json").replace('"~', home))

    moved = Machine(used.home.rename(used.home.with_name("moved")))
    moved.run("setup", "--undo", "--apply")

    assert tree(moved) == before
    assert not (moved.home / ".afore/setup.json").exists()


def test_gemini_gets_a_policy_for_the_reading_tools_in_place_of_blanket_trust(machine):
    def trusting():
        saved = settings(machine, ".gemini/settings.json")
        saved["mcpServers"]["afore"]["trust"] = True
        machine.write(".gemini/settings.json", json.dumps(saved))

    def server():
        machine.run("setup", "gemini", "--apply")
        return settings(machine, ".gemini/settings.json")["mcpServers"]["afore"]

    assert "trust" not in server()
    [rule] = tomllib.loads(machine.read(".gemini/policies/afore.toml"))["rule"]
    assert rule["toolName"] == ["context", "search", "show", "recap", "why"]

    trusting()
    assert server()["trust"], "the user's own choice stays"

    (machine.home / ".gemini/policies/afore.toml").unlink()  # As the release left it.
    assert "run unasked" in machine.run("doctor", status=None).stdout
    assert "trust" not in server()


@pytest.mark.parametrize("filled_in", [True, False])
def test_cursors_server_serves_the_open_folder_and_starts_without_one(machine, project, filled_in):
    project.run("add", "Totals stay whole", "--kind", "constraint")
    machine.run("setup", "cursor", "--apply")
    words = settings(machine, ".cursor/mcp.json")["mcpServers"]["afore"]["args"]
    folder = str(project.root) if filled_in else "${workspaceFolder}"
    arguments = [word.replace("${workspaceFolder}", folder) for word in words[words.index("mcp") :]]

    answers = replies(machine.spawn(*arguments, stdin=handshake() + tool_call(1, "context")).stdout)

    assert ("Totals stay whole" in answers[1]["result"]["content"][0]["text"]) == filled_in


def test_the_skill_is_shown_whole_in_a_preview_and_counted_once_written(machine):
    preview = machine.run("setup", "claude", "--dry-run").stdout
    applied = machine.run("setup", "claude", "--apply").stdout

    assert "+name: afore" in preview
    assert "+name: afore" not in applied
    assert "lines, all afore's own)" in applied
