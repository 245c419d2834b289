"""Records and history rank together; filters, dates and misses say what they did."""

from datetime import UTC, datetime

import pytest

import afore
from support.transcripts import ClaudeSession, CodexSession


def refs(folder, *arguments, **variables):
    hits = folder.json("search", *arguments, **variables)["hits"]
    return [hit["ref"].partition("@")[0] for hit in hits]


def test_one_question_gives_the_record_and_the_session_that_decided_it(project):
    body = "We stopped using floats for prices, because their sums drift."
    record = project.json("add", "Prices are integer cents", "--body", body)["ref"]
    decided = CodexSession(project).prompt("Should prices stay floats?")
    decided.command("pytest").reply("No. Stop using them: sums drift. Use integer cents.")
    ClaudeSession(project).prompt("Make the sidebar float left")

    result = afore.search(project.environment(), "why did we stop using floats for prices?")

    strong = [hit for hit in result.hits if not hit.weak]
    assert [hit.ref.partition("@")[0] for hit in strong] == [record, decided.ref]
    assert all(project.run("show", hit.ref).stdout and hit.tokens for hit in result.hits)


def test_a_session_that_answers_outranks_a_record_that_shares_a_word(project):
    project.run("add", "Webhooks are signed", "--body", "Webhooks carry a signature. " * 5)
    session = ClaudeSession(project).prompt("webhooks time out after the proxy upgrade")

    assert refs(project, "webhooks time out proxy")[0] == session.ref


def test_one_long_session_does_not_crowd_out_the_others(project):
    long = ClaudeSession(project)
    for _ in range(300):
        long.prompt("kettle kettle")
    other = ClaudeSession(project).prompt("someone mentioned a kettle once, in passing")

    assert refs(project, "kettle") == [long.ref, other.ref]
    assert len(refs(project, "kettle", "--limit", 1)) == 1


def test_each_filter_narrows_the_search(project):
    project.run("add", "Matcha is whisked", "--id", "rule", "--kind", "constraint", "--tag", "tea",
                "--importance", "high", "--path", "src/**")  # fmt: skip
    project.run("add", "Matcha is my favourite", "--id", "mine", "--store", "personal")
    project.write(".afore/records/old.md", "---\nstatus: retired\n---\n# Matcha was stirred\n")
    project.write("web/.afore/records/web.md", "# Matcha has a page\n")
    asked = ClaudeSession(project).prompt("matcha?").write(project.root / "src/tea.py", "x").ref
    ran = ClaudeSession(project).prompt("run").command("make", "matcha ok").ref
    said = CodexSession(project).prompt("tell").reply("matcha it is").ref
    expected = {
        (): {"rule", "mine", "web", asked, ran, said},
        ("--in", "records"): {"rule", "mine", "web"},
        ("--in", "history"): {asked, ran, said},
        ("--kind", "constraint"): {"rule"},
        ("--tag", "TEA"): {"rule"},
        ("--importance", "high"): {"rule"},
        ("--status", "retired"): {"old"},
        ("--store", "personal"): {"mine"},
        ("--collection", "web"): {"web"},
        ("--agent", "codex"): {said},
        ("--event", "prompt"): {asked},
        ("--tool", "bash"): {ran},
        ("--file", "src/tea.py"): {"rule", asked},
        ("--kind", "constraint", "--agent", "codex"): {"rule", said},
    }

    assert {options: set(refs(project, "matcha", *options)) for options in expected} == expected


def test_dates_are_local_days_and_apply_to_messages(project):
    session = ClaudeSession(project, at="2026-05-01T01:00:00Z").prompt("chai on the first")
    session.at("2026-05-09T19:30:00Z").prompt("chai on the tenth, more or less")
    days = ("--since", "2026-05-10", "--until", "2026-05-10")

    [hit] = project.spawn("search", "chai", *days, "--json", TZ="Pacific/Auckland").json["hits"]

    assert (hit["text"], hit["date"]) == ("chai on the tenth, more or less", "2026-05-10")
    assert refs(project, "chai", *days) == []


@pytest.fixture
def two_weeks(project, machine):
    machine.now = datetime(2026, 5, 13, 12, tzinfo=UTC)
    recent = ClaudeSession(project, at="2026-05-06T09:00:00Z").prompt("the kettle broke")
    old = ClaudeSession(project, at="2026-03-03T09:00:00Z").prompt("the kettle and teapot broke")
    return recent.ref, old.ref


def test_a_time_phrase_sets_the_dates_and_shows_them(project, two_weeks):
    assert refs(project, "kettle last week") == [two_weeks[0]]
    assert "2026-05-04 to 2026-05-10" in project.run("search", "kettle last week").stdout
    assert refs(project, "what did we do last week?") == [two_weeks[0]]


def test_an_inferred_range_that_finds_nothing_falls_back_and_says_so(project, two_weeks):
    result = project.json("search", "teapot last week")

    assert (result["dates"]["fell_back"], result["hits"][0]["session"]) == (True, two_weeks[1])
    assert "searched all dates" in project.run("search", "teapot last week").stdout
    assert refs(project, "teapot", "--since", "last week") == []


def test_a_calendar_date_puts_its_days_first_and_marks_the_rest(project, two_weeks):
    hits = project.json("search", "kettle in March")["hits"]

    assert [(h["session"], h["in_period"]) for h in hits] == [
        (two_weeks[1], True),
        (two_weeks[0], False),
    ]


def test_a_miss_says_what_was_searched_and_where_else_it_is(project, machine):
    project.run("add", "Tea is weighed in grams")
    ClaudeSession(project).prompt("hello")
    session = ClaudeSession(machine.repository("till")).prompt("the samovar leaks")
    machine.repository("depot").run("add", "Pallets hold forty tins")

    miss = project.run("search", "samovar").stdout

    assert "No match in 1 record, 1 session and 1 commit of shop" in miss
    assert "other projects: till" in miss
    assert project.json("search", "pallets")["other_projects"] == ["depot"]
    assert project.json("search", "zeppelin")["other_projects"] == []
    for folder, options in (
        (project, ["--all-projects"]),
        (project, ["--project", "till"]),
        (machine, []),
    ):
        assert refs(folder, "samovar", *options) == [session.ref]


def test_searching_leaves_the_repository_untouched(project):
    project.run("add", "Tea is weighed in grams")
    project.commit()

    project.at("web/src").run("search", "tea")

    assert project.git("status", "--porcelain", "--ignored") == ""


def test_a_prompt_comes_with_its_answer(project):
    session = ClaudeSession(project).prompt("Should the kiosk cache menus?").reply("Let me look.")
    session.reply("No: they change hourly.").prompt("Thanks").reply("You are welcome.")

    assert project.json("search", "kiosk menus")["hits"][0]["answer"] == "No: they change hourly."


def test_a_miss_names_the_filters_and_does_not_blame_capture_for_them(project):
    ClaudeSession(project).prompt("the samovar leaks")

    for option, value in (("--tool", "Grep"), ("--file", "urn.py"), ("--agent", "codex")):
        miss = project.run("search", "samovar", option, value).stdout
        assert f"of shop, with the given {option}." in miss
        assert "doctor" not in miss
    assert "doctor" not in project.run("search", "samovar", "--until", "2020-01-01").stdout


def test_a_filter_that_cannot_apply_is_not_ignored_in_silence(project):
    ClaudeSession(project).prompt("the samovar leaks")

    result = project.run("search", "samovar", "--in", "history", "--tag", "tea")

    assert "The tag filter has no effect" in result.stderr


def test_a_miss_does_not_call_unplaced_sessions_a_project(project, machine):
    ClaudeSession(machine).prompt("the samovar leaks")

    assert "matches in sessions without a project." in project.run("search", "samovar").stdout
