"""What the viewer says when something is wrong: the health page, error pages and messages."""

import re

from playwright.sync_api import expect

from support.records import write_record
from support.transcripts import ClaudeSession
from support.viewer import Viewer

BARE_FLAG = re.compile(r"(?<![\w-])--[a-z]")


def test_health_lists_skipped_lines_and_follows_a_repair_at_once(project, page):
    session = ClaudeSession(project).prompt("Round the prices").raw('{"torn').reply("Done.")
    project.run("sync")
    (project.machine.home / ".afore/history/archive.db").write_bytes(b"no database" * 500)
    page.goto("/health")
    expect(page.locator("#findings")).to_contain_text("Something needs your attention")

    said = project.run("doctor", "--fix").stdout
    page.reload()

    expect(page.locator("#findings")).to_contain_text("No problem was found")
    [skipped] = [line.strip() for line in said.splitlines() if f"{session.path}:2:" in line]
    expect(page.get_by_text(skipped)).to_be_visible()


def test_a_damaged_archive_is_no_404_and_records_still_open(project, page):
    write_record(project, "cents", "Prices are integer cents")
    session = ClaudeSession(project).prompt("Round the prices")
    project.run("sync")
    archive = project.machine.home / ".afore/history/archive.db"
    archive.write_bytes(b"no database" * 500)

    for path in ("/", "/sessions", f"/session/{session.id}", "/search?q=round", "/why?path=a.py"):
        assert page.goto(f"{path}{'&' if '?' in path else '?'}wait=1").status == 500, path
        expect(page.get_by_role("alert")).to_contain_text("doctor --fix")
    page.goto("/records")
    expect(page.get_by_role("link", name="Prices are integer cents")).to_be_visible()


def test_an_id_that_fits_two_sessions_is_not_called_missing(project):
    for name in ("twin-1", "twin-2"):
        ClaudeSession(project, name).prompt(f"Round the prices, {name}")

    said = Viewer(project).read("/session/twin", 409)

    assert "This cannot be shown Several sessions start with twin" in said


def test_a_paste_that_is_too_long_is_told_the_limit(page):
    page.goto("/search?q=" + "%2F" * 150_000)

    expect(page.get_by_role("alert")).to_contain_text("the limit is 20,000")


def test_a_filter_is_not_called_by_its_flag(page):
    page.goto("/search?q=tea&since=2026-03-02&until=2026-03-01")
    expect(page.get_by_role("alert")).to_contain_text("is after the end date")

    page.goto("/search?q=tea&in=history&kind=lesson")
    expect(page.locator("#results")).to_contain_text("The kind filter has no effect")
    assert not BARE_FLAG.search(page.locator("main").inner_text())


def test_a_refused_edit_names_a_field_and_no_flag(project):
    write_record(project, "cents", "Old")
    viewer, text = Viewer(project), "---\nprotect: true\n---\n# Cents\n"

    page = viewer.submit(viewer.html("/edit?ref=cents"), "/edit", 409, text=text)

    assert "<code>paths</code>" in page
    assert not BARE_FLAG.search(page)
