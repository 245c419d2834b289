"""Sessions in a browser: where work stopped, plans, edits that were not applied, and subagents."""

import re

import pytest
from playwright.sync_api import expect

from support.transcripts import ClaudeSession

MARK = "not applied: refused or failed"
REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def todos(*statuses):
    steps = zip(("Round each line", "Round the total"), statuses, strict=True)
    return {"todos": [{"content": s, "status": status, "activeForm": s} for s, status in steps]}


@pytest.fixture
def session(project):
    """Over three pages of events, with plans, two edits that were not applied, and subagents."""
    cart = project.write("cart.py", "total = 0\n")
    session = ClaudeSession(project).prompt("Mend the rounding")
    session.tool("ExitPlanMode", {"plan": "# Round once\n\nUse **cents** throughout."}, "Approved.")
    session.tool("TodoWrite", todos("in_progress", "pending"), "Modified.")
    for subject in ("Read the ledger", "Check the tax"):
        session.tool("TaskCreate", {"subject": subject}, f"Task #{subject[0]} created")
    session.tool("TaskUpdate", {"taskId": "R", "status": "completed"}, "Updated task #R")
    refused = {"file_path": str(cart), "old_string": "total = 0", "new_string": "total = marzipan"}
    session.tool("Edit", refused, REFUSAL, failed=True)
    session.edit(cart, "absent", "total = nougat", failed=True)
    for number in range(60):
        session.reply(f"Step {number}.").edit(cart, f"total = {number}", f"total = {number + 1}")
        session.command(f"echo {number}", str(number))
    session.subagent("a1").prompt("Survey the ledger").write(project.root / "ledger.py", "x = 1")
    session.subagent("a2").prompt("Survey the taxes").reply("They round twice.")
    session.at("2026-03-02T12:00:00Z").prompt("Now run the tests")
    session.command("pytest", "ValueError: bad total\n1 failed in 0.1s", exit_code=1)
    return session.tool("TodoWrite", todos("completed", "pending"), "Modified.").reply("One fails.")


def test_a_long_session_shows_its_recap_plans_refused_edits_and_subagents(project, session, page):
    [recapped] = project.json("recap")["items"]
    page.goto("/")
    expect(page.get_by_role("heading", level=2).first).to_have_text("Where work stopped")
    expect(page.locator("#recap .command")).to_have_text(recapped["resume"])

    page.get_by_role("link", name="Sessions", exact=True).first.click()
    top = page.locator("[data-item]").first
    expect(top).to_contain_text("2 of 62 edits not applied")
    top.get_by_role("link").click()

    for said in (recapped["resume"], "One fails.", "bad total", "Round the total", "ledger.py"):
        expect(page.locator("#recap").get_by_text(said)).to_be_visible()
    expect(page.locator("#e2 .prose strong")).to_have_text("cents")
    expect(page.locator("#e4 li")).to_contain_text(["each line in progress", "total pending"])
    expect(page.locator("#e10 li")).to_contain_text(["ledger completed", "tax pending"])
    expect(page.locator("main")).not_to_contain_text("activeForm")
    expect(page.locator(".call").filter(has_text=MARK)).to_have_count(2)
    page.get_by_role("link", name="Survey the taxes").click()
    page.get_by_role("link", name="subagent of another session").click()
    page.get_by_role("link", name="Last", exact=True).first.click()
    expect(page.locator(".episode")).to_contain_text("ValueError: bad total")


def test_an_edit_that_was_not_applied_is_marked_everywhere(project, session, page):
    page.goto(f"/session/{session.id}?view=edits")
    refused = page.locator(".call").filter(has_text=MARK)
    expect(refused).to_contain_text(["marzipan", "nougat"])
    refused.first.locator("summary").click()
    expect(refused.first.locator(".added")).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    refused.first.locator(".stamp").click()
    expect(page.locator(".heading")).to_contain_text(MARK)

    for query in ("marzipan", '"String not found"'):
        page.goto(f"/search?q={query}")
        expect(page.locator("#results [data-item]")).to_contain_text(MARK)
        assert MARK in project.run("search", query).stdout
    shown = " ".join(project.run("show", session.ref).stdout.split())
    assert "2 of 62 edits not applied" in shown
    assert "subagent: session:agent-a2 Survey the taxes" in shown
    assert project.json("show", session.ref)["session"]["counts"]["unapplied_edits"] == 2


def test_an_edit_without_a_result_is_not_taken_for_applied(project, page):
    arguments = {"file_path": str(project.root / "cart.py"), "content": "total = 1"}
    session = ClaudeSession(project).prompt("Begin")
    session.block(type="tool_use", id="toolu_1", name="Write", input=arguments)

    page.goto(f"/session/{session.id}")

    expect(page.locator("#e2 summary")).to_contain_text("no result recorded")
    assert "no result recorded" in project.run("show", session.ref).stdout


def test_a_phone_shows_whole_commands_files_and_words_and_no_colour_codes(project, page):
    command = "pytest tests/checkout/test_rounding.py -k 'half_cents'"
    table = "| " + " | ".join(["Reconciliation"] * 5) + " |\n" + "|---" * 5 + "|\n"
    session = ClaudeSession(project).prompt("Why \x1b[31mcrimson\x1b[0m?").reply(table)
    session.command(command, "\x1b[31mValueError: crimson\x1b[0m total", exit_code=1)
    session.edit(project.root / "src/checkout/pricing/rounding/half_cents.py", "a", "\x1b[1mb")
    page.set_viewport_size({"width": 360, "height": 700})

    for path in ("/?wait=1", "/search?q=crimson", f"/event/{session.id}@4", "/sessions"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text("crimson")
        assert not re.search(r"\x1b|\[\d+m", page.locator("main").text_content()), path
    page.goto(f"/session/{session.id}")

    assert not re.search(r"\x1b|\[\d+m", page.locator("main").text_content())
    is_whole = "it => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight + 1"
    assert [gist.evaluate(is_whole) for gist in page.locator(".gist").all()] == [True, True]
    assert page.locator(".prose th").first.bounding_box()["height"] < 45
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
