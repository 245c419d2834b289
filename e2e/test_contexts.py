"""Contexts that begin in the middle of a session."""

import pytest

from e2e.rig.server import SUMMARY


@pytest.mark.parametrize("client", ["claude", "codex", "opencode"], scope="module")
def test_a_subagent_gets_the_pack(workstation):
    turn = workstation.turn("Please delegate an audit.")
    own = [r for r in turn.requests if "Inspect the payment" in r and "delegate an audit" not in r]
    assert own
    assert own[0].count("says the heron") == 1


@pytest.mark.parametrize("client", ["claude", "codex", "opencode"], scope="module")
def test_after_compaction_the_pack_and_a_path_rule_come_again(workstation):
    last = workstation.turn("Please fill the context.").requests[-1]
    assert SUMMARY in last
    assert "says the heron" in last
    assert "says the otter" in last
