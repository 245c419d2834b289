"""What the agents are reported to do, beyond what the recorded homes and payloads show."""

import json
import shutil

import pytest

from afore.agents.registry import calling_agent, live_session
from support.hooks import failures, raw_hook
from support.machine import FIXTURES
from support.readings import Reading, reading_of
from support.transcripts import ClaudeSession


@pytest.fixture
def ruled(project):
    project.run("add", "Prices are cents", "--kind", "constraint", "--importance", "critical")
    return project


@pytest.mark.parametrize("marks", [1, 2])
def test_cursors_payload_is_read_behind_byte_order_marks(ruled, marks):
    payload = "\ufeff" * marks + '{"conversation_id": "one"}\r\n'

    reply = json.loads(raw_hook(ruled, payload, "cursor", "sessionStart"))

    assert "Prices are cents" in reply["additional_context"]


def test_nothing_counts_as_sent_to_a_subagent_of_cursor_which_cannot_hear_it(ruled, machine):
    payload = '{"conversation_id": "one", "subagent_id": "two"}'

    assert raw_hook(ruled, payload, "cursor", "subagentStart") == ""
    assert failures(machine) == []


@pytest.mark.parametrize(
    ("agent", "mark", "variable"),
    [
        ("pi", "PI_CODING_AGENT", "PI_SESSION_ID"),
        ("cursor", "CURSOR_AGENT", "CURSOR_CONVERSATION_ID"),
    ],
)
def test_a_command_knows_the_session_that_runs_it(machine, agent, mark, variable):
    env = machine.environment(**{mark: "1", variable: "one"})

    assert (calling_agent(env), live_session(env)) == (agent, "one")


def test_the_log_of_a_claude_code_workflow_is_no_session(project, machine):
    session = ClaudeSession(project).prompt("run the workflow")
    log = session.path.with_suffix("") / "subagents/workflows/wf_1/journal.jsonl"
    machine.write(log, '{"type": "result", "agentId": "a1", "result": "done"}\n')
    project.run("sync")

    assert [item["ref"] for item in machine.json("list", "sessions")["items"]] == [session.ref]
    assert "1 transcript " in project.run("sync", "--rebuild").stdout


@pytest.mark.parametrize("kind", ["isolation-latch", "relocated", "fork-context-ref", "frame-link"])
def test_claude_codes_bookkeeping_is_not_counted_as_unknown(machine, kind):
    session = ClaudeSession(machine).prompt("first").raw({"type": kind})

    assert reading_of(session).said == [("prompt", "first")]


@pytest.mark.parametrize("kind", ["session.usage_checkpoint", "session.binary_asset"])
def test_copilots_accounts_and_images_are_not_kept(machine, kind):
    recorded = min((FIXTURES / "homes/copilot").rglob("events.jsonl"))
    path = machine.home / recorded.name
    shutil.copy(recorded, path)
    with path.open("ab") as file:
        file.write(json.dumps({"type": kind, "data": {"data": "iVBORw0K"}}).encode() + b"\n")

    assert Reading("copilot").go_on(path).of_kind("unknown") == []
