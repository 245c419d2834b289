"""One turn of each agent: the scene "mend the cart" of story.json."""

import sqlite3
from contextlib import closing

import pytest

from support.hooks import failures

pytestmark = pytest.mark.parametrize(
    "client",
    ["claude", "codex", "gemini", "opencode", "qwen", "pi", "cline", "kilo"],
    scope="module",
)
FIX = "This error was fixed here before"


@pytest.fixture(scope="module")
def turn(workstation):
    return workstation.turn("Please mend the cart. Should invoices round half up?")


@pytest.fixture(scope="module")
def captured(workstation, turn):
    """Each agent's latest event in the archive, read before a command could catch up."""
    sql = """SELECT agent, kind, max(events.id) FROM events
        JOIN sessions ON sessions.id = session WHERE searchable GROUP BY agent"""
    with closing(sqlite3.connect(workstation.home / ".afore/history/archive.db")) as archive:
        return {agent: kind for agent, kind, _ in archive.execute(sql)}


def test_the_start_pack_is_in_the_first_request(turn):
    assert turn.first_with("says the heron") == 0


def test_the_start_pack_has_an_index_of_the_other_titles(turn):
    index = turn.requests[0].partition("More, by title.")[2]
    assert "Totals stay whole" in index
    assert "Receipts go through one queue" in index


def test_the_prompt_brings_its_record(turn):
    assert turn.first_with("says the ibex") == 0


def test_the_server_answers_the_very_first_call(turn):
    assert turn.first_with("says the narwhal") == 1


def test_a_failure_brings_the_fix_that_another_agent_found(turn, teacher):
    assert turn.first_with(f"{FIX} ({teacher}, ") == 2


def test_reading_a_file_brings_its_rule(turn):
    assert turn.first_with("says the otter") == 3


def test_a_broader_rule_for_that_file_comes_as_a_pointer(turn):
    assert turn.first_with("opens one.\\n- Log through one logger [logs]") == 3
    assert turn.first_with("says the gecko") is None


def test_a_forbidden_command_is_denied_and_does_not_run(turn, workstation):
    assert turn.first_with("says the badger") == 7
    assert not (workstation.project / "deployed").exists()


def test_a_critical_rule_denies_the_first_edit_and_the_retry_passes(turn, workstation):
    assert turn.first_with("says the lynx") == 8
    assert "017_tax.sql" not in (workstation.project / "after-first-try.txt").read_text()
    assert (workstation.project / "017_tax.sql").read_text() == "select 1;\n"


def test_nothing_is_sent_twice(turn):
    texts = [FIX, *(f"says the {animal}" for animal in ("heron", "ibex", "otter", "lynx"))]
    assert {text: turn.most_of(text) for text in texts} == dict.fromkeys(texts, 1)


def test_the_end_of_the_turn_captures_the_session_to_its_last_reply(captured, client):
    assert captured[client] == "reply"


def test_what_the_agent_said_is_a_hit_and_what_afore_gave_it_is_not(captured, workstation, client):
    def hits(words):
        return workstation.afore("search", words, "--in", "history")["hits"]

    assert [hit["agent"] for hit in hits("pangolin")] == [client]
    assert hits("heron ibex narwhal otter badger lynx") == []


def test_a_resumed_session_is_not_sent_what_it_has(captured, workstation, client):
    if client == "cline":
        pytest.skip("Cline resumes a session only on a terminal.")
    again = workstation.turn("Please look at it again. Should invoices round half up?", "--resume")
    assert again.first_with("pangolin") == 0
    assert [again.most_of(f"says the {each}") for each in ("heron", "ibex", "otter")] == [1, 1, 1]


def test_hooks_reach_the_worker_of_the_server_that_the_agent_started(turn, workstation):
    loaded = (workstation.home / "hooks.log").read_text().split()
    assert loaded.count("afore.hooks.main") < loaded.count("afore.worker.client")


def test_no_hook_failed_and_no_process_is_left(turn, workstation):
    assert failures(workstation) == []
    assert turn.left_running == ""
