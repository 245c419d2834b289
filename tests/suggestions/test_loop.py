"""From one person's corrections to a teammate's agent."""

import json

import pytest

from support.hooks import hook
from support.machine import Machine
from support.transcripts import CodexSession

CORRECTIONS = (
    "No, never use print for diagnostics. Always use the logging module.",
    "Again: don't use print for diagnostics, use the logging module.",
)


def test_a_correction_to_codex_reaches_a_teammates_claude_code(project, tmp_path):
    sessions = [
        CodexSession(project, at=f"2026-03-0{day}T09:00:00Z")
        .prompt("Show which tea was scanned")
        .reply("I added a print call.")
        .prompt(words)
        for day, words in enumerate(CORRECTIONS, 1)
    ]
    [suggestion] = project.json("suggest")["items"]
    record = project.read(project.json("accept", suggestion["id"])["path"])
    project.commit("Keep the rule on diagnostics")

    teammate = Machine(project.machine.at(tmp_path / "teammate").root)
    teammate.git("clone", "-q", project.root, "shop")
    clone = teammate.at("shop")
    payload = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "first"}
    answer = clone.spawn("hook", "claude", stdin=json.dumps(payload | {"cwd": str(clone.root)}))

    for session, words in zip(sessions, CORRECTIONS, strict=True):
        assert f"> {words}" in record
        assert f"{session.ref}@3" in record
    delivered = answer.json["hookSpecificOutput"]["additionalContext"]
    assert "Never use print for diagnostics" in delivered
    assert "Always use the logging module." in delivered


@pytest.mark.parametrize("command", [("accept",), ("add", "--from")])
def test_a_choice_of_one_tool_over_another_opens_the_next_session(project, command):
    CodexSession(project).prompt("Add a date picker").prompt("We use pnpm here, not npm.")
    [suggestion] = project.json("suggest")["items"]

    project.run(*command, suggestion["evidence"][0])

    assert "[we-use-pnpm-here-not-npm]" in hook(project, "SessionStart")
