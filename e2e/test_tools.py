"""afore as a program that others start: an agent's shell, and the MCP Inspector."""

import json

import pytest

from e2e.workstation import AFORE


@pytest.mark.parametrize("client", ["codex"], scope="module")
def test_search_finds_a_new_record_and_history_from_inside_codexs_sandbox(workstation):
    workstation.turn("Please search from the shell.")
    assert not (workstation.home / ".afore/escaped").exists()
    assert "Gift cards never expire" in (workstation.project / "record.txt").read_text()
    history = (workstation.project / "history.txt").read_text()
    assert "session:" in history
    assert "KeyError: 'quantity'" in history


@pytest.mark.parametrize("client", ["codex"], scope="module")
def test_codex_waits_for_a_server_that_starts_slowly(workstation):
    config = workstation.home / ".codex/config.toml"
    slow = f'command = "sh"\nargs = ["-c", "sleep 2; exec {AFORE} mcp"]'
    config.write_text(config.read_text().replace(f'command = "{AFORE}"\nargs = ["mcp"]', slow))
    assert slow in config.read_text()
    assert workstation.turn("Hello.").first_with("mcp__afore") == 0


@pytest.mark.parametrize("client", ["inspector"], scope="module")
def test_the_inspector_lists_and_calls_the_tools(workstation):
    def inspect(*arguments):
        command = ("mcp-inspector", "--cli", AFORE, "mcp", "--method", *arguments)
        return json.loads(workstation.run(*command))

    names = {tool["name"] for tool in inspect("tools/list")["tools"]}
    assert names == {"context", "search", "show", "recap", "why", "remember", "revise"}
    result = inspect("tools/call", "--tool-name", "search", "--tool-arg", "query=receipts queue")
    assert "says the narwhal" in result["content"][0]["text"]
