"""`show session:…` pages, filters and folds a session."""

import pytest

from support.transcripts import ClaudeSession


@pytest.fixture
def session(project):
    session = ClaudeSession(project, "abc-123")
    for number in range(1, 6):
        session.prompt(f"ask {number}").reply(f"answer {number}")
    return session


def texts(project, *arguments):
    return [event["text"] for event in project.json("show", *arguments)["events"]]


def test_pages_follow_one_another_to_the_end(project, session):
    seen, offset = [], 0
    while offset is not None:
        page = project.json("show", session.ref, "--limit", 4, "--offset", offset)
        seen += [event["number"] for event in page["events"]]
        offset = page["next_offset"]

    assert seen == list(range(1, 11))
    assert texts(project, session.ref, "--offset", -2) == ["ask 5", "answer 5"]


def test_an_event_comes_with_its_neighbours(project, session):
    assert texts(project, "session:abc@4", "--around", 1) == ["ask 2", "answer 2", "ask 3"]
    assert texts(project, "session:abc@4", "--around", 1, "--event", "reply") == [
        "answer 1",
        "answer 2",
        "answer 3",
    ]


def test_an_edit_is_a_diff_and_long_output_is_folded_until_asked_for(project):
    log = "\n".join(f"line {number} of the log" for number in range(100))
    session = ClaudeSession(project).prompt("fix").command("make", log)
    session.edit(project.root / "a.py", "keep\nold\n", "keep\nnew\n")

    folded = project.run("show", session.ref).stdout

    assert "   keep\n  -old\n  +new" in folded
    assert "line 99" not in folded
    assert f"afore show {session.ref}@3" in folded
    assert "line 99" in project.run("show", f"{session.ref}@3").stdout


@pytest.mark.parametrize(
    ("ref", "status", "message"),
    [
        ("session:zzz", 1, "no session zzz"),
        ("session:abc-123@99", 1, "no event 99"),
        ("session:abc", 1, "abc-123, abc-456"),
        ("session:abc-123@x", 2, "not an event number"),
        ("session:", 2, "no id"),
        ("session:*", 1, "no session"),
    ],
)
def test_a_ref_that_opens_nothing_says_why(project, session, ref, status, message):
    ClaudeSession(project, "abc-456").prompt("other")

    assert message in project.run("show", ref, status=status).stderr
