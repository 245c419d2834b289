import json
import sys

import pytest
from mcp import StdioServerParameters

from support.machine import finish
from support.mcp_clients import connected, handshake, line, replies, tool_call
from support.records import write_record
from support.transcripts import ClaudeSession


def text_of(reply):
    return reply["result"]["content"][0]["text"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_is_served_from_the_folder_it_starts_in(project, mode):
    write_record(project, "cents", "Prices are cents")
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "afore", "mcp"],
        cwd=project.at("src").root,
        env=project.machine.variables,
    )

    with connected(project, server=server, mode=mode) as agent:
        assert "call context" in agent.client.instructions
        assert "Prices are cents" in agent.call("search", query="prices")


def test_all_tool_definitions_cost_under_1200_tokens(project):
    stdout = project.spawn("mcp", stdin=handshake("2024-11-05") + line("tools/list", 1)).stdout

    listed = replies(stdout)[1]["result"]
    assert len(listed["tools"]) == 7
    assert len(json.dumps(listed).encode()) / 4 < 1200


def test_bad_input_is_survived_and_closing_stdin_ends_it_after_the_last_answer(project):
    project.write(".afore/records/torn.md", "---\nkind: [")
    ClaudeSession(project).prompt("The kettle broke \ud83e")
    script = [
        "not JSON\n",
        handshake(),
        "{torn\n\n[]\n",
        tool_call(1, "search", query="\ud83e"),
        tool_call(2, "search", query="kettle"),
        tool_call(3, "remember", text="Größe → 大小"),
    ]

    answers = replies(project.spawn("mcp", stdin="".join(script), PYTHONIOENCODING="cp1252").stdout)

    assert answers.keys() == {0, 1, 2, 3}
    assert "The kettle broke \ufffd" in text_of(answers[2])
    assert "torn.md" in text_of(answers[2])
    assert project.json("search", "大小")["hits"][0]["title"] == "Größe → 大小"


def test_a_client_that_leaves_without_its_answer_gets_no_complaint(project):
    process = project.start("mcp")
    process.stdout.close()
    process.stdout = None

    assert process.communicate((handshake() + tool_call(1, "recap")).encode())[1] == b""
    assert process.returncode == 0


def test_servers_that_start_together_on_an_empty_home_lose_no_write(project):
    servers = [project.start("mcp") for _ in range(3)]
    for number, server in enumerate(servers):
        calls = [tool_call(n, "remember", text=f"Shelf {number}{n} is full") for n in range(1, 5)]
        server.stdin.write("".join([handshake(), *calls]).encode())
        server.stdin.flush()

    for server in servers:
        answers = replies(b"".join(server.stdout.readline() for _ in range(5)).decode())
        assert all("Added" in text_of(answers[n]) for n in range(1, 5))
        finish(server)
    assert len(project.json("list", "records")["items"]) == 12


def test_the_model_is_told_what_is_not_indexed_yet(machine, project):
    session = ClaudeSession(project).prompt("Descale the kettle")
    project.run("sync")
    session.prompt("Polish the samovar")
    script = handshake() + tool_call(1, "search", query="kettle")

    with machine.read_only_home() as prefix:
        text = text_of(replies(project.spawn("mcp", stdin=script, prefix=prefix).stdout)[1])

    assert "Warning: Not indexed yet: 1 transcript" in text
    assert "Descale the kettle" in text
