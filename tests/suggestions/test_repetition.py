"""Habits, corrections and remedies are found by their coming back."""

import hashlib
import json

import pytest

from afore.base.strings import fingerprint
from support.transcripts import ClaudeSession

REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected."
    " To tell you how to proceed, the user said:\n"
)
RIDERS = (
    "commit and update the changelog",
    "commit this and update changelog",
    "update the changelog as well",
    "then commit, and update CHANGELOG.md",
    "commit and update the changelog please",
)
CHATTER = (
    "Rename the basket and rerun the tests",
    "why is the total off by one?",
    "umm, we have changes in our working copy",
    "ok commit and push",
    "the receipt still shows the old price",
    "yes, go ahead",
)
PLAIN_RULES = (
    "Never merge until the CI is green.",
    "Always ask me first if we need a new dependency.",
    "Always write temporary files to ./tmp, never to /tmp.",
    "We use pnpm here, not npm.",
    "Don't mock the database in tests.",
    "From now on sign your commits.",
    "Stop adding docstrings to private helpers.",
    "I prefer early returns over nested ifs.",
    "We tried Redis for the cart and dropped it.",
    "Use pathlib instead of os.path.",
)


def session(project, day, *prompts):
    made = ClaudeSession(project, at=f"2026-03-{day:02}T09:00:00Z").prompt("Hello").reply("Hi.")
    for prompt in prompts:
        made.prompt(prompt).reply("Done.")
    return made


def each_in_a_session(project, *prompts):
    return [session(project, day, prompt) for day, prompt in enumerate(prompts, 1)]


def items(project):
    return project.json("suggest")["items"]


def titles(project):
    return [item["draft"].partition("\n")[0] for item in items(project)]


def dismiss_by_hand(machine, place):
    name = "s-" + hashlib.sha256(place.encode()).hexdigest()[:8]
    machine.write(".afore/dismissed.json", json.dumps({"version": 1, "ids": [name]}))


def test_a_rider_is_a_habit_with_the_step_that_it_rides_on(project):
    each_in_a_session(project, *RIDERS)

    [item] = items(project)
    added = project.json("accept", item["id"])

    assert (item["sessions"], item["kind"]) == (5, "preference")
    assert item["text"] in RIDERS
    assert {quote["text"] for quote in item["quotes"]} == set(RIDERS)
    assert added["title"] == "Update changelog when you commit"
    assert items(project) == []


@pytest.mark.parametrize(
    "prompts",
    [
        ["regenerate the sitemap"] * 2,
        ["commit and push", "can you take a look?", "fix the error", "continue"] * 3,
        ["you can skip the hooks", "I allow you to skip the hooks", "feel free to skip the hooks"]
        * 2,
        ["skip the slow suite for now"] * 4,
        ["the price cache is stale", "why is the price cache so big?", "the price cache broke"] * 2,
        [
            f"the till printed this on start number {n}\n\nAnother till is open.\n"
            "To hide this notice in future sessions, run:\n  till quiet"
            for n in range(4)
        ],
    ],
    ids=["twice", "routine", "permission", "for now", "topic", "output"],
)
def test_not_all_that_comes_back_is_a_habit(project, prompts):
    each_in_a_session(project, *prompts)

    assert titles(project) == []


def test_what_is_decided_case_by_case_is_no_habit(project):
    each_in_a_session(project, *["deploy to staging", "ok but don't deploy it to staging"] * 3)

    assert "Deploy to staging" not in titles(project)


def test_a_request_within_one_session_and_its_forks_is_no_habit(project):
    parent = session(project, 1, *RIDERS)
    for _ in range(3):
        parent.fork().prompt(RIDERS[0]).reply("Done.")

    assert titles(project) == []


def test_words_typed_to_refuse_a_tool_need_two_sessions(project):
    for day, words in enumerate(("target the staging bucket", "target our staging bucket"), 1):
        session(project, day).tool("Bash", {"command": "make ship"}, REFUSED + words, failed=True)

    [item] = items(project)

    assert (item["sessions"], item["text"].endswith("staging bucket")) == (2, True)


def test_a_habit_in_another_language_is_found_word_for_word(project):
    each_in_a_session(
        project, *["danach, Übersetzungen nachziehen", "Übersetzungen nachziehen"] * 3
    )

    assert titles(project) == ["Übersetzungen nachziehen"]


def test_a_habit_that_was_also_stated_is_one_rule_in_the_stated_words(project):
    each_in_a_session(project, *RIDERS, "Always update the changelog.")

    [item] = items(project)

    assert (item["text"], item["sessions"]) == ("Always update the changelog.", 6)


@pytest.mark.parametrize("times", [1, 2, 3])
def test_plain_rules_are_found_among_chatter(project, times):
    for day in range(1, times + 1):
        for place, rule in enumerate(PLAIN_RULES):
            session(project, day, CHATTER[place % 6].replace("basket", "ABCDEFGHIJ"[place]), rule)

    found = {item["text"]: item["sessions"] for item in items(project)}

    assert {rule: found.get(rule) for rule in PLAIN_RULES} == dict.fromkeys(PLAIN_RULES, times)
    assert set(list(found)[:7]) <= set(PLAIN_RULES)


@pytest.mark.parametrize(
    "said",
    [
        "No, never squash migrations.",
        "I told you already, never squash migrations!",
        "For the third time: never squash migrations",
        "How many times do I have to tell you? Never squash migrations.",
    ],
)
def test_a_title_is_the_rule_alone_and_its_quote_is_verbatim(project, said):
    session(project, 1, said)

    [item] = items(project)

    assert item["draft"] == "Never squash migrations"
    assert said.endswith(item["quotes"][0]["text"])


@pytest.mark.parametrize("file", ["AGENTS.md", "docs/CLAUDE.md", ".cursor/rules/habits.mdc"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_what_an_instruction_file_says_is_not_offered(project, file, encoding):
    each_in_a_session(
        project, *RIDERS, "Never use print for diagnostics.", "Always squash commits."
    )
    rules = (
        "---\nalwaysApply: true\n---\n# Rules\n\n- Update the changelog with each commit.\n"
        "- **Do not** use `print` for diagnostics.\n- Never squash commits.\n"
    )
    project.write(file, "").write_bytes(rules.replace("\n", "\r\n").encode(encoding))

    assert titles(project) == ["Always squash commits"]


def test_a_dismissed_habit_stays_away_when_it_is_asked_for_again(project):
    each_in_a_session(project, *RIDERS)
    project.run("suggest", "--dismiss", items(project)[0]["id"])
    session(project, 9, "update the changelog first")

    assert titles(project) == []


@pytest.mark.parametrize(
    ("prompts", "place"),
    [
        (["Never use print for diagnostics."], 0),
        (["The totals come from the till.\nNever use print for diagnostics."], 1),
        (RIDERS, 0),
    ],
)
def test_what_was_dismissed_by_the_ids_of_the_first_release_stays_away(
    machine, project, prompts, place
):
    first, *_ = each_in_a_session(project, *prompts)
    assert len(items(project)) == 1

    dismiss_by_hand(machine, f"{first.ref}@3 {place}")

    assert items(project) == []


def test_a_corrected_command_is_a_lesson_that_says_what_to_run(project):
    for day, file in enumerate(("cart.py", "till.py"), 1):
        made = session(project, day)
        made.command(
            f"sort --natural -u {file}", "sort: unrecognized option '--natural'", exit_code=2
        )
        made.command(f"sort -V -u {file}", "a")

    [item] = items(project)
    assert (item["draft"], item["sessions"]) == ("Use `sort -V -u`, not `sort --natural -u`", 2)
    assert item["text"] == "sort: unrecognized option '--natural'"


def test_errors_that_one_command_mends_are_one_lesson(project):
    for day, name in enumerate(("cart", "cart", "till", "till"), 1):
        made = session(project, day)
        made.command("npm test", f"Error: Cannot find module '{name}'", exit_code=1)
        made.command("npm install", "added 3 packages").command("npm test", "4 passed")

    [item] = items(project)

    assert item["sessions"] == 4
    assert item["draft"].endswith("run `npm install`")


def test_a_lint_rule_that_was_dismissed_by_its_words_stays_away(machine, project):
    error = "cart.go:7:2: Error return value of `save` is not checked (errcheck)"
    for day in (1, 2, 3):
        made = session(project, day).command("golangci-lint run", error, exit_code=1)
        made.edit(project.root / "cart.go", "save()", "save() //nolint:errcheck")
        made.command("golangci-lint run", "0 issues.")
    [item] = items(project)
    assert item["draft"] == "Error return value of `save` is not checked (errcheck)"
    words = fingerprint("Error return value of save is not checked errcheck")

    dismiss_by_hand(machine, f"{item['evidence'][0]} {words}")

    assert items(project) == []


def test_a_folder_above_an_attached_file_makes_no_habit(project):
    each_in_a_session(
        project,
        "update your basket",
        "Update them in the basket tab",
        "Update @docs/basket-notes/totals.md",
    )

    assert titles(project) == []


@pytest.mark.parametrize(
    ("folder", "shown"),
    [("tmp/runs/till-QxRtab", "tmp/runs/till-XXXXXX"), ("tmp/till-output",) * 2],
)
def test_a_lesson_does_not_name_one_temporary_folder(project, folder, shown):
    for day in (1, 2):
        failing = session(project, day, "Test it")
        failing.command("pytest", "E   ImportError: cannot import name 'tea'", exit_code=1)
        failing.command(f"rm -rf {folder}").command("pytest", "3 passed in 0.1s")

    assert titles(project)[0].endswith(f"run `rm -rf {shown}`")
