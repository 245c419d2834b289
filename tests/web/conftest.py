"""Real browsers, each test with a viewer of its own."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from afore.web.gate import forwarding_page
from support.machine import clean_variables
from support.tabs import ChromiumTab, firefox_tab
from support.viewer import listening

IN_CI = os.environ.get("CI") == "true"


def installed(*names):
    """The path of the first of these programs that is on PATH."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if IN_CI else pytest.skip)(f"this test of the viewer needs {names[0]} on PATH")
    return path


# For a module, not a session: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def playwright():
    expect.set_options(timeout=20_000)
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="module")
def browser(playwright, tmp_path_factory):
    path = installed("chromium", "chromium-browser", "google-chrome")
    variables = clean_variables(tmp_path_factory.mktemp("browser"))
    return playwright.chromium.launch(executable_path=path, env=variables)


@pytest.fixture
def page(browser, project):
    """A tab that came in as `afore web` sends it in: through a file that forwards."""
    with listening(project) as url:
        context = browser.new_context(base_url=url.partition("/?")[0])
        tab, complaints = context.new_page(), []
        tab.on("pageerror", complaints.append)
        tab.on("console", lambda said: "Content Security" in said.text and complaints.append(said))
        opener = project.machine.write("open.html", forwarding_page(url))
        tab.goto(opener.as_uri(), wait_until="commit")
        expect(tab.get_by_role("heading", level=1)).to_have_text("shop")
        assert "token" not in tab.url
        yield tab
        context.close()
    assert not complaints


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = installed("firefox", "firefox-esr")
    with firefox_tab(program, tmp_path_factory.mktemp("firefox")) as running:
        yield running


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, project):
    """A signed-in tab of each browser."""
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("page"))
        return
    running = request.getfixturevalue("firefox")
    with listening(project) as url:
        running.origin = url.partition("/?")[0]
        running.goto(url)
        running.until("document.querySelector('nav')")
        yield running
        running.goto("about:blank")
