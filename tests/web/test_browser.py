import re
import threading
from contextlib import ExitStack
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from playwright.sync_api import expect

from support.records import saved_record, write_record
from support.transcripts import ClaudeSession


@pytest.fixture
def other_site(tmp_path):
    """Serves one page from another port of this machine, and returns its address."""
    with ExitStack() as running:

        def serve(html):
            (tmp_path / "index.html").write_text(html)
            handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
            server = running.enter_context(HTTPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            running.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}/"

        yield serve


def test_search_follows_the_typing_and_keys_open_a_hit(project, page):
    write_record(project, "cents", "Prices are integer cents")
    write_record(project, "vat", "Round VAT once")
    page.goto("/records")

    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("integer prices")
    expect(page.locator("#results mark")).to_have_text(["Prices", "integer"])
    expect(page).to_have_url(re.compile(r"/search\?q=integer\+prices$"))
    for key in ("Escape", "j", "Enter"):
        page.keyboard.press(key)

    expect(page.get_by_role("heading", level=1)).to_have_text("Prices are integer cents")


def test_a_queue_is_reviewed_by_keyboard_and_forgetting_previews_first(project, page):
    for day, name in enumerate(["gone", "declined", "wanted"], 1):
        write_record(project, name, status="candidate", created=f"2026-03-0{day}")
    page.goto("/review")
    cards = page.locator("#candidates [data-item]")
    expect(cards).to_have_count(3)

    page.keyboard.press("j")
    for key, following in [("a", "declined"), ("d", "gone")]:
        page.keyboard.press(key)
        expect(page.locator("[data-item]:focus .title")).to_have_text(following)
    page.keyboard.press("f")
    expect(page.get_by_role("heading", level=1)).to_have_text("Forget this record?")
    assert saved_record(project, "gone").status == "candidate"
    page.get_by_role("button", name="Erase for good").click()

    expect(page.get_by_text("Forgot 1 record.")).to_be_visible()
    records = project.json("list", "records", "--status", "all")["items"]
    assert {r["ref"]: r["status"] for r in records} == {"wanted": "active", "declined": "retired"}


def test_what_was_typed_outlives_a_conflict(project, page):
    path = write_record(project, "cents", "Cents")
    page.goto("/edit?ref=cents")
    page.get_by_role("textbox").fill("# Mine\n")
    path.write_text("# Theirs\n")

    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("changed while it was in the editor")
    assert path.read_text() == "# Theirs\n"
    page.get_by_role("button", name="Replace the file with my text").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Mine")


def test_a_page_on_another_port_is_refused_though_it_has_the_cookie(project, page, other_site):
    write_record(project, "cents", status="candidate")
    page.goto("/record/cents")
    form = page.locator("form[action='/accept']").evaluate("form => form.outerHTML")
    viewer = page.url.removesuffix("/record/cents")
    page.goto(other_site(form.replace("/accept", f"{viewer}/accept")))

    with page.expect_response(f"{viewer}/accept") as answer:
        page.get_by_role("button").click()

    assert answer.value.status == 403
    expect(page.get_by_text("another origin")).to_be_visible()
    assert saved_record(project, "cents").status == "candidate"


def test_a_transcript_full_of_script_tags_stays_text(project, page):
    tags = '</pre></title>"><script>window.ran=1</script><img src=/seen onerror="window.ran=1">'
    text = f"{tags}\n\n![x](/seen) [y](javascript:window.ran=1)\n\n| a |\n|--:|\n| kelp |"
    session = ClaudeSession(project).title(tags).prompt(text).thinking(text).reply(text)
    session.command(text, f"ValueError: {text}", exit_code=1).tool(tags, {tags: tags}, text)
    session.write(project.write("page.html", text), text).command(text, "ok " * 900 + "THE END")
    write_record(project, "tags", f"A {tags}", text, status="candidate", evidence=[tags])
    paths = ["/search?q=kelp", "/record/tags", "/review?wait=1", "/why?path=page.html:1"]

    for path in [*paths, "/edit?ref=tags", "/sessions", f"/session/{session.id}"]:
        page.goto(path)
        expect(page.locator("main")).to_contain_text("<script>window.ran=1</script>")
        assert page.locator("main :is(script, img, [style], [href^=javascript])").count() == 0
        assert page.evaluate("window.ran") is None
    page.locator("summary").last.click()
    page.get_by_role("link", name="Show all").click()
    expect(page.get_by_text("THE END")).to_be_visible()


def test_the_theme_is_kept_help_opens_and_pages_fit_a_phone(project, page):
    write_record(project, "long", "word" * 60, "```\n" + "code " * 90 + "\n```", status="candidate")
    page.keyboard.press("?")
    expect(page.get_by_text("Next and previous item")).to_be_visible()
    page.get_by_role("button", name="Switch between light and dark").click()
    page.set_viewport_size({"width": 360, "height": 700})

    for path in ("/?wait=1", "/search?q=code", "/review?wait=1", "/record/long"):
        page.goto(path)
        expect(page.locator("html")).to_have_css("color-scheme", "dark")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
