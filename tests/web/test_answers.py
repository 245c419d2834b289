"""A button acts on what its card showed, or refuses; and what it did can be undone."""

import pytest
from playwright.sync_api import expect

from support.records import saved_record, store_files, write_record
from support.transcripts import ClaudeSession

RULE = "No, never use print for diagnostics. Always use the logging module."


def button(page, name):
    return page.get_by_role("button", name=name)


def cart(rate):
    return f"import tax\n\n\ndef total():\n    return {rate}\n"


def test_accept_refuses_a_rewritten_candidate_until_it_is_shown(project, page):
    write_record(project, "cents", "Prices are integer cents", status="candidate")
    page.goto("/review?wait=1")
    write_record(project, "cents", "Prices are floats", status="candidate")

    page.keyboard.press("j")
    page.keyboard.press("a")
    expect(page.get_by_role("alert")).to_contain_text("cents has changed since it was shown")
    page.keyboard.press("a")
    page.get_by_role("link", name="Show it as it is now").click()
    expect(page.locator(".title")).to_have_text("Prices are floats")
    assert saved_record(project, "cents").status == "candidate"

    button(page, "Accept").click()
    expect(page.get_by_text("Accepted cents.")).to_be_visible()


def test_dismiss_refuses_a_record_that_has_become_active(project, page):
    write_record(project, "cents", status="candidate")
    page.goto("/record/cents")
    project.run("accept", "cents")

    button(page, "Dismiss").click()

    expect(page.get_by_role("alert")).to_contain_text("Its status is active")
    assert saved_record(project, "cents").status == "active"


def test_confirm_stamps_only_the_code_that_the_card_showed(project, page):
    project.write("cart.py", cart(1))
    project.commit()
    project.run("add", "Totals", "--evidence", "file:cart.py")
    project.write("cart.py", cart(2))
    page.goto("/review?wait=1")
    project.write("cart.py", cart(3))
    before = store_files(project)

    button(page, "Confirm").click()
    expect(page.get_by_role("alert")).to_contain_text("The code that totals cites has changed")
    assert store_files(project) == before
    page.get_by_role("link", name="Show it as it is now").click()
    expect(page.locator(".diff .added")).to_have_text("+    return 3")
    expect(page.locator(".diff .removed")).to_have_text("-    return 1")
    button(page, "Confirm").click()

    expect(page.get_by_text("Confirmed totals.")).to_be_visible()
    assert project.json("show", "totals")["freshness"] == "fresh"


def test_a_double_click_answers_one_candidate_and_undo_takes_it_back(project, page):
    for day, name in enumerate(["older", "newer"], 1):
        write_record(project, name, status="candidate", created=f"2026-03-0{day}")
    before = store_files(project)
    page.goto("/review?wait=1")
    button(page, "Accept").first.hover()

    for count in (1, 2, 1):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.get_by_text("Accepted newer.")).to_be_visible()
    expect(page.locator("#candidates [data-count]")).to_have_text("1")
    assert saved_record(project, "older").status == "candidate"
    page.keyboard.press("u")

    expect(page.locator("#candidates [data-count]")).to_have_text("2")
    expect(button(page, "Accept")).to_have_count(2)
    assert store_files(project) == before


def test_undo_refuses_once_the_file_has_changed(project, page):
    path = write_record(project, "cents", "Cents")
    page.goto("/record/cents")
    button(page, "Retire").click()
    expect(page.get_by_text("Retired cents.")).to_be_visible()
    path.write_text(later := path.read_text() + "\nA later thought.\n")

    button(page, "Undo").click()

    expect(page.get_by_text("has changed since then")).to_be_visible()
    assert path.read_text() == later


@pytest.mark.parametrize("answer", ["Accept", "Dismiss"])
def test_an_answer_to_a_suggestion_is_undone(project, page, answer):
    for _ in range(2):
        ClaudeSession(project).prompt("Add a label").reply("Done.").prompt(RULE)
    page.goto("/review?wait=1")

    button(page, answer).click()
    expect(button(page, "Undo")).to_be_visible()
    assert not project.json("suggest")["items"]
    button(page, "Undo").click()

    expect(button(page, answer)).to_be_visible()
    assert len(project.json("suggest")["items"]) == 1
    assert not project.json("list", "records", "--status", "all")["items"]


def test_answers_skip_no_card_of_a_long_queue_and_an_edit_returns_to_its_page(project, page):
    for day in range(1, 24):
        write_record(project, f"day-{day}", status="candidate", created=f"2026-03-{day:02}")
    page.goto("/review?wait=1&candidates=10")
    titles = page.locator("[data-item] .title")

    button(page, "Dismiss").first.click()
    expect(titles).to_have_text([f"day-{day}" for day in range(12, 2, -1)])
    page.locator("[data-item]").get_by_role("link", name="Edit").first.click()
    page.get_by_role("link", name="Cancel").click()

    expect(titles.first).to_have_text("day-12")
