"""Contexts that begin in the middle of a session."""

import pytest

from e2e.rig.server import SUMMARY


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "opencode"], scope="module")
def test_a_subagent_gets_the_pack_and_takes_no_path_rule_from_its_parent(workstation, client):
    turn = workstation.turn("Please delegate an audit.")
    own = [r for r in turn.requests if "Inspect the payment" in r and "delegate an audit" not in r]
    assert own[0].count("says the heron") == (0 if client == "gemini" else 1)
    assert own[-1].count("says the otter") == 1
    parents = [request for request in turn.requests if request not in own]
    assert parents[-1].count("says the otter") == 1


@pytest.mark.parametrize("client", ["claude", "codex", "opencode"], scope="module")
def test_after_compaction_the_pack_and_a_path_rule_come_again(workstation):
    last = workstation.turn("Please fill the context.").requests[-1]
    assert SUMMARY in last
    assert "says the heron" in last
    assert "says the otter" in last
