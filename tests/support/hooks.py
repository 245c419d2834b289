"""Calling hooks as an agent would."""

import json
import time

from afore.hooks.main import run_hook


def payload(event, session="session-1", **fields):
    return json.dumps({"hook_event_name": event, "session_id": session, **fields})


def tool(name, **arguments):
    return {"tool_name": name, "tool_input": arguments}


def raw_hook(folder, stdin, *arguments):
    return run_hook(arguments, stdin.encode, folder.environment()).decode()


def hook(folder, event, **fields):
    """What Claude Code's model reads. A denial starts with DENIED."""
    reply = raw_hook(folder, payload(event, **fields), "claude")
    said = json.loads(reply)["hookSpecificOutput"] if reply else {"additionalContext": ""}
    if "permissionDecision" in said:
        assert said["permissionDecision"] == "deny"
        return "DENIED " + said["permissionDecisionReason"]
    return said["additionalContext"]


def failures(machine):
    log = machine.home / ".afore/logs/failures.jsonl"
    return [json.loads(x)["class"] for x in log.read_text().splitlines()] if log.exists() else []


def wait_for_indexer(machine):
    for _ in range(600):
        if not any(machine.home.glob(".afore/locks/*.running")) and not any(
            machine.home.glob(".afore/wishes/*.json")
        ):
            return
        time.sleep(0.1)
    raise AssertionError("the indexer is still running")
