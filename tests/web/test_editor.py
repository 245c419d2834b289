"""The editor loses neither the change on disk nor the typed text."""

from datetime import date
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from support.records import saved_record, write_record
from support.transcripts import ClaudeSession
from support.viewer import serving

RULE = "No, never use print for diagnostics. Always use the logging module."


@pytest.fixture
def suggestion_editor(project, page):
    for _ in range(2):
        ClaudeSession(project).prompt("Add a label").reply("Done.").prompt(RULE)
    page.goto("/review?wait=1")
    page.get_by_role("link", name="Edit").click()
    return page.get_by_role("textbox")


def save_while_typing(page, text):
    """The answer is held back until `text` is typed."""
    held = []  # Playwright takes no built-in method as a handler.
    page.route("**/*", lambda route: held.append(route), times=1)  # noqa: PLW0108
    with page.expect_request(lambda request: request.method == "POST"):
        page.keyboard.press("Control+Enter")
    page.keyboard.type(text)
    held.pop().continue_()


def test_a_conflict_marks_the_differences_and_only_its_button_overwrites(project, page):
    path = write_record(project, "cents", "Cents", "One.")
    page.goto("/edit?ref=cents")
    page.get_by_role("textbox").fill("# Cents\n\nMine.\n")
    path.write_text("# Cents\n\nTheirs.\n")
    replace = page.get_by_role("button", name="Replace the file with my text")

    for _ in range(2):
        with page.expect_response(lambda response: response.request.method == "POST"):
            page.keyboard.press("Control+Enter")
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        assert path.read_text() == "# Cents\n\nTheirs.\n"
    expect(page.locator(".diff .removed")).to_have_text(["-One.", "-Theirs."])
    expect(page.locator(".diff .added")).to_have_text(["+Theirs.", "+Mine."])
    path.write_text("# Cents\n\nA third.\n")
    replace.click()
    expect(page.locator(".diff .added")).to_have_text(["+A third.", "+Mine."])
    replace.click()
    expect(page.get_by_text("Saved cents.")).to_be_visible()
    assert path.read_text() == "# Cents\n\nMine.\n"

    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("A third.")).to_be_visible()


def test_text_typed_during_a_save_stays_and_is_saved_next(project, page):
    path = write_record(project, "cents", "Cents")
    page.goto("/edit?ref=cents")
    page.get_by_role("textbox").fill("# Cents\n\nFirst.")

    save_while_typing(page, " Second.")

    expect(page.get_by_text("What you typed since is not saved yet")).to_be_visible()
    assert path.read_text() == "# Cents\n\nFirst."
    page.keyboard.press("Control+Enter")
    expect(page.locator("article")).to_have_text("First. Second.")


def test_text_outlives_a_restart_in_its_own_tab_and_in_a_new_one(project, browser):
    path = write_record(project, "cents", "Cents")
    with browser.new_context() as context:
        old, new = context.new_page(), context.new_page()
        with serving(project, "--no-browser") as (_, url):
            old.goto(url.replace("/?", "/edit?ref=cents&"))
        old.get_by_role("textbox").fill("# Mine\n")
        old.keyboard.press("Control+Enter")
        expect(old.get_by_text("The viewer did not answer")).to_be_visible()

        with serving(project, "--no-browser", "--port", urlsplit(url).port) as (_, url):
            old.keyboard.press("Control+Enter")
            expect(old.get_by_text("needs its token")).to_be_visible()
            new.goto(url.replace("/?", "/edit?ref=cents&"))
            expect(new.get_by_role("textbox")).to_have_value("# Mine\n")
            old.keyboard.press("Control+Enter")
            expect(old.get_by_role("alert")).to_contain_text("Save again")
            old.keyboard.press("Control+Enter")
            expect(old.get_by_text("Saved cents.")).to_be_visible()

            assert path.read_text() == "# Mine\n"
            assert new.evaluate("localStorage.length") == 0


def test_unsaved_text_can_be_discarded(project, page):
    write_record(project, "cents", "Cents")
    page.goto("/edit?ref=cents")
    page.get_by_role("textbox").fill("# Mine\n")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()

    page.get_by_role("link", name="Discard it").click()

    expect(page.get_by_role("textbox")).to_have_value("# Cents\n")
    assert page.evaluate("localStorage.length") == 0


def test_a_reworded_suggestion_keeps_its_fields_and_stays_forgotten(
    project, page, suggestion_editor
):
    fields = "status: candidate\naliases: [logs]\ncreated: 2020-02-03\nticket: OPS-7 # ours\n"
    suggestion_editor.fill(f"---\n{fields}---\n# Keep stdout clean\n")

    page.keyboard.press("Control+Enter")

    expect(page.get_by_text("Added keep-stdout-clean")).to_be_visible()
    saved = saved_record(project, "keep-stdout-clean")
    assert (saved.status, saved.aliases, saved.created) == (
        "candidate",
        ("logs",),
        date(2020, 2, 3),
    )
    assert fields in project.read(".afore/records/keep-stdout-clean.md")
    page.get_by_role("link", name="Forget").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("History has no rule or recurring failure left")).to_be_visible()


def test_text_typed_while_a_suggestion_is_accepted_goes_on_as_an_edit(page, suggestion_editor):
    suggestion_editor.fill("# Keep stdout clean\n\nFirst.")

    save_while_typing(page, " Second.")

    expect(page.get_by_role("heading", level=1)).to_have_text("Edit keep-stdout-clean")
    expect(suggestion_editor).to_have_value("# Keep stdout clean\n\nFirst. Second.")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".diff .removed").filter(has_text=RULE).first).to_be_visible()
