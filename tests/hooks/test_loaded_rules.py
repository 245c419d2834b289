"""An agent is not sent a rule that it loads by itself."""

import json

import pytest

from support.hooks import payload, raw_hook, tool

RULE = "Keep every price in integer cents, since floats drift."


def is_sent(folder, agent, session="session-1"):
    """At the start, for a prompt or with an edit."""
    path = str(
        folder.root / "cart.py" if folder.root.name == "api" else folder.root / "api/cart.py"
    )
    edit = tool("Edit", file_path=path, old_string="1", new_string="2")
    events = {
        "SessionStart": {"source": "startup"},
        "UserPromptSubmit": {"prompt": "Should a price be in integer cents or floats?"},
        "PreToolUse": edit,
    }
    if agent == "gemini":
        events = {"BeforeAgent": events["UserPromptSubmit"]}
    elif agent == "cursor":
        events = {"sessionStart": {}}
    elif agent == "pi":
        events = {"before_agent_start": events["UserPromptSubmit"]}
    elif agent == "antigravity":
        events = {"PreInvocation": {"lastUserInput": events["UserPromptSubmit"]["prompt"]}}
    calls = {e: payload(e, session, cwd=str(folder.root), **fields) for e, fields in events.items()}
    return any("integer cents" in raw_hook(folder, call, agent, e) for e, call in calls.items())


@pytest.mark.parametrize(
    ("agent", "source", "others", "sent"),
    [
        ("claude", "AGENTS.md", {}, False),
        ("claude", "AGENTS.md", {"CLAUDE.md": "Hello"}, True),
        ("claude", "AGENTS.md", {"CLAUDE.md": "See @AGENTS.md"}, False),
        ("claude", "AGENTS.md", {"CLAUDE.md": f"- {RULE}"}, False),
        ("claude", "api/AGENTS.md", {}, False),
        ("claude", "api/AGENTS.md", {"CLAUDE.md": "Hello"}, True),
        ("claude", "api/CLAUDE.md", {}, False),
        ("claude", ".claude/rules/a.md", {}, False),
        ("claude", ".github/copilot-instructions.md", {}, True),
        ("codex", "AGENTS.md", {}, False),
        ("codex", "AGENTS.md", {"AGENTS.override.md": "Hello"}, True),
        ("codex", "api/AGENTS.md", {}, True),
        ("codex", "CLAUDE.md", {"AGENTS.md": "@CLAUDE.md"}, True),
        ("gemini", "AGENTS.md", {}, True),
        ("gemini", "api/GEMINI.md", {}, False),
        (
            "gemini",
            "AGENTS.md",
            {".gemini/settings.json": json.dumps({"context": {"fileName": "AGENTS.md"}})},
            False,
        ),
        ("cursor", ".cursorrules", {}, False),
        ("cursor", "CLAUDE.md", {}, True),
        ("qwen", "QWEN.md", {"AGENTS.md": "Hello"}, False),
        ("qwen", "AGENTS.md", {"QWEN.md": "Hello"}, False),
        ("qwen", ".qwen/rules/a.md", {}, False),
        ("qwen", "api/AGENTS.md", {}, True),
        ("qwen", "GEMINI.md", {}, True),
        ("pi", "CLAUDE.md", {}, False),
        ("pi", "CLAUDE.md", {"AGENTS.md": "@CLAUDE.md"}, True),
        ("antigravity", "GEMINI.md", {}, False),
        ("antigravity", "CLAUDE.md", {}, True),
    ],
)
def test_a_rule_is_sent_only_if_the_agent_does_not_load_it(project, agent, source, others, sent):
    for path, text in {source: f"- {RULE}\n", **others}.items():
        project.write(path, text)
    project.run("import")

    assert is_sent(project, agent) is sent


def test_codex_loads_a_folders_file_when_it_starts_there_but_only_so_much(project):
    project.write("api/AGENTS.md", f"- {RULE}\n")
    project.run("import")
    assert not is_sent(project.at("api"), "codex")

    project.write("AGENTS.md", "Filler. " * 5000)

    assert is_sent(project.at("api"), "codex", "session-2")


def test_a_rule_is_sent_once_it_has_left_the_file_or_says_something_else(project):
    project.write("CLAUDE.md", f"- {RULE}\n")
    ref = project.json("import")["items"][0]["ref"]
    project.run("edit", ref, "--title", "Prices are integer cents", "--when", "always")
    assert not is_sent(project, "claude")

    project.write("CLAUDE.md", "# Shop\n")
    assert is_sent(project, "claude", "session-2")

    project.write("CLAUDE.md", f"- {RULE}\n")
    project.run("edit", ref, "--body", "Yen are the exception, and have no fraction.")
    assert is_sent(project, "claude", "session-3")


def test_a_guard_holds_though_the_agent_loads_the_rule(project):
    project.write("CLAUDE.md", "- Never install with pip here.\n")
    ref = project.json("import")["items"][0]["ref"]
    project.run("edit", ref, "--forbid", "pip install")

    call = payload("PreToolUse", cwd=str(project.root), **tool("Bash", command="pip install x"))

    assert "deny" in str(raw_hook(project, call, "claude"))


def test_the_log_says_why_a_loaded_rule_was_not_sent(project):
    project.write("AGENTS.md", f"- {RULE}\n")
    project.run("import")

    assert not raw_hook(project, payload("UserPromptSubmit", prompt=RULE), "claude")

    assert "not counting 1 that the agent loads itself" in project.run("list", "deliveries").stdout
