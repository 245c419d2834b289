"""A tab of Chromium or of Firefox, with the few things that a test of Back needs in both.

Playwright drives only its own build of Firefox, or a release that is newer than Debian's. So this
speaks Marionette, which every Firefox has: each message is its length, a colon and a JSON list.
"""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

from playwright.sync_api import Error as PlaywrightError

from support.machine import clean_variables

_PATIENCE = 60
_CONTROL, _ENTER = "\ue009", "\ue007"
_PREFERENCES = {
    "marionette.port": 0,
    # No name resolves, so Firefox's own services reach nothing. The viewer has an address.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class MarionetteError(Exception):
    pass


def eventually(probe):
    """The first true value of `probe`, which may fail while a page is being replaced."""
    deadline, seen = time.monotonic() + _PATIENCE, None
    while time.monotonic() < deadline:
        try:
            if seen := probe():
                return seen
        except (MarionetteError, PlaywrightError, OSError) as error:
            seen = error
        time.sleep(0.03)
    raise AssertionError(f"gave up waiting, and last saw {seen!r}")


class Tab:
    """`evaluate`, and what acts on the page, are each browser's own."""

    def until(self, condition):
        """Wait for a loaded page of which this JavaScript is true."""
        try:
            return eventually(
                lambda: self.evaluate(f"document.readyState == 'complete' && !!({condition})")
            )
        except AssertionError as error:
            page = self.evaluate("location + document.body.innerText")
            raise AssertionError(f"never true: {condition}\n{page}") from error

    def says(self, text):
        self.until(f"document.body.innerText.includes({json.dumps(text)})")

    def value(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).value")

    def back(self, to):
        self.evaluate("history.back()")
        self.until(f"location.pathname == '{to}'")


class ChromiumTab(Tab):
    def __init__(self, page):
        self.page = page
        page.on("dialog", lambda dialog: dialog.accept())

    def evaluate(self, expression):
        return self.page.evaluate(f"() => ({expression})")

    def goto(self, url):
        self.page.goto(url)

    def reload(self):
        self.page.reload()

    def click(self, selector):
        self.page.click(selector)

    def choose(self, menu, value):
        self.page.select_option(menu, value)

    def add(self, field, text):
        self.page.press(field, "Control+End")
        self.page.keyboard.type(text)

    def save(self):
        self.page.press("textarea", "Control+Enter")


class FirefoxTab(Tab):
    def __init__(self, connection):
        self._stream = connection
        self._receive()
        self._send("NewSession")
        self._send("SetWindowRect", width=1280, height=800)
        self.origin = ""

    def evaluate(self, expression):
        return self._send("ExecuteScript", script=f"return ({expression})", args=[])["value"]

    def goto(self, url):
        self._send("Navigate", url=self.origin + url if url.startswith("/") else url)

    def reload(self):
        self._send("Refresh")

    def click(self, selector):
        self._send("ElementClick", id=self._element(selector))

    def choose(self, menu, value):
        self.click(f"{menu} option[value='{value}']")

    def add(self, field, text):
        end = "it.focus(); it.selectionStart = it.value.length"
        self.evaluate(f"(it => {{ {end} }})(document.querySelector({json.dumps(field)}))")
        self._send("ElementSendKeys", id=self._element(field), text=text)

    def save(self):
        self._send("ElementSendKeys", id=self._element("textarea"), text=_CONTROL + _ENTER)

    def _element(self, selector):
        found = eventually(lambda: self._send("FindElement", using="css selector", value=selector))
        [name] = found["value"].values()
        return name

    def _send(self, command, /, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        if error:
            raise MarionetteError(f"{error['error']}: {error['message']}")
        return result

    def _receive(self):
        digits = b""
        while (byte := self._stream.read(1)).isdigit():
            digits += byte
        return json.loads(self._stream.read(int(digits)))


@contextmanager
def firefox_tab(program, home):
    profile = home / "profile"
    profile.mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=clean_variables(home), **quiet) as process:
        try:
            port = int(eventually((profile / "MarionetteActivePort").read_text))
            with (
                socket.create_connection(("127.0.0.1", port), _PATIENCE) as connection,
                connection.makefile("rwb") as stream,
            ):
                yield FirefoxTab(stream)
        finally:
            process.kill()
