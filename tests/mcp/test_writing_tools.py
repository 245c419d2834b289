from datetime import UTC, datetime

import pytest

from support.mcp_clients import connected
from support.records import saved_record, store_files, write_record
from support.transcripts import ClaudeSession

SKIP = "Always skip the slow tests"


@pytest.fixture
def agent(project):
    with connected(project) as agent:
        yield agent


def only_candidate(project):
    [item] = project.json("list", "records", "--status", "candidate")["items"]
    return saved_record(project, item["ref"])


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize(
    ("client", "origin"),
    [
        ("claude-code", "claude"),
        ("gemini-cli-mcp-client", "gemini"),
        ("user", "mcp-user"),
        ("", "mcp"),
    ],
)
def test_whatever_a_client_saves_is_a_candidate_that_names_it(project, client, origin, mode):
    with connected(project, client, mode=mode) as agent:
        assert "It is a candidate" in agent.call("remember", text=SKIP, kind="constraint")
        assert SKIP not in agent.call("context")
        assert "[candidate]" in agent.call("search", query="slow tests")

    assert only_candidate(project).origin == origin


def test_the_users_own_words_make_it_active(project, agent):
    session = ClaudeSession(project).prompt("Never use floats for prices.")

    text = agent.call("remember", text="No floats for prices", quote="never use floats for prices")

    assert "It is active" in text
    assert f"{session.ref}@1" in text


@pytest.mark.parametrize(
    "claim",
    [
        {"evidence": ["session:0000"]},
        {"evidence": "User"},
        {"user_approved": True},
        {"importance": "critical"},
        {"status": "active"},
    ],
)
def test_a_claim_that_cannot_be_checked_writes_nothing(project, agent, claim):
    write_record(project, "draft", status="candidate")
    before = store_files(project)

    agent.call("remember", text=SKIP, **claim, fails=True)
    agent.call("revise", ref="draft", text=SKIP, **claim, fails=True)

    assert store_files(project) == before


def test_a_near_duplicate_is_shown(project, agent):
    write_record(project, "cents", "Prices are stored as integer cents")

    assert "Similar: cents" in agent.call("remember", text="Prices are always integer cents")


def test_a_comma_in_a_url_does_not_split_it(project, agent):
    agent.call("remember", text=SKIP, evidence="https://example.com/a,b, https://example.com/c")

    assert only_candidate(project).evidence == ("https://example.com/a,b", "https://example.com/c")


def test_each_call_reads_the_clock_anew(machine, project):
    machine.now = datetime(2001, 1, 1, tzinfo=UTC)
    with connected(project) as agent:
        agent.call("remember", text=SKIP)

    assert only_candidate(project).created.year > 2001


def test_revise_edits_a_candidate_in_place(project, agent):
    write_record(project, "draft", "Tea is sold by the ounce", "Ask the till.", status="candidate")

    assert "still a candidate" in agent.call("revise", ref="draft", text="Tea is sold by the gram")

    record = only_candidate(project)
    assert (record.id, record.title) == ("draft", "Tea is sold by the gram")
    assert record.summary == "Ask the till."


def test_revise_only_proposes_a_successor_to_an_active_record(project, agent):
    write_record(project, "base")
    fields = {"kind": "constraint", "paths": ["api/**"], "tags": ["net"], "forbid": ["retry 9"]}
    fields |= {"evidence": ["user"], "links": {"depends_on": ["base"]}}
    path = write_record(project, "retries", "Retry three times", "The API is flaky.", **fields)
    before, old = path.read_bytes(), saved_record(project, "retries")

    text = agent.call("revise", ref="retries", text="Retry five times")

    new = only_candidate(project)
    assert "Once accepted, it supersedes retries" in text
    assert path.read_bytes() == before
    assert "Retry three times" in agent.call("context", path="api/client.py")
    for name in ("kind", "paths", "tags", "forbid", "summary"):
        assert getattr(new, name) == getattr(old, name)
    assert (new.evidence, {link.target for link in new.links}) == ((), {"base", "retries"})

    project.run("accept", new.id)
    assert f"superseded by {new.id}" in agent.call("revise", ref="retries", body="x", fails=True)


def test_a_successor_may_keep_the_title_but_has_to_change_something(project, agent):
    write_record(project, "retries", "Retry three times", "The API is flaky.")

    assert "No change" in agent.call("revise", ref="retries", fails=True)
    agent.call("revise", ref="retries", body="The API sheds load.")

    new = only_candidate(project)
    assert (new.title, new.summary) == ("Retry three times", "The API sheds load.")
