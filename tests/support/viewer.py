"""The viewer without a port, on a port of this process, and as a process of its own."""

import re
import socket
import threading
from contextlib import contextmanager
from html import unescape

from starlette.testclient import TestClient

from afore.web.app import create_app
from afore.web.gate import Keys
from afore.web.server import create_server
from support.machine import finish

PORT = 7367
ORIGIN = f"http://127.0.0.1:{PORT}"


class Viewer:
    """A browser without JavaScript, which has opened the printed address unless told not to."""

    def __init__(self, folder, *, signed_in=True, **variables):
        self.keys = Keys(PORT)
        self.client = TestClient(create_app(folder.environment(**variables), self.keys), ORIGIN)
        if signed_in:
            self.html(f"/search?token={self.keys.token}")

    def html(self, url, status=200, **headers):
        response = self.client.get(url, headers=headers)
        assert response.status_code == status, words(response.text)
        return response.text

    def read(self, url, status=200, **headers):
        return words(self.html(url, status, **headers))

    def submit(self, html, action, status=200, **typed):
        """Send the first form of a page that posts to `action`. Returns the page that follows."""
        form = re.search(rf'(?s)<form method="post" action="({action}[^"]*)".*?</form>', html)
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form[0])
        fields = {name: unescape(value) for name, value in hidden} | typed
        response = self.client.post(unescape(form[1]), data=fields, headers={"Origin": ORIGIN})
        assert response.status_code == status, words(response.text)
        return response.text


def words(html):
    """What the main part of a page says."""
    main = re.sub(r"(?s).*<main[^>]*>|</main>.*|</?mark>|<wbr>", "", html)
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", main)).split())


@contextmanager
def listening(folder):
    """Yields the address. A thread starts in no time, where a process has to load all of afore."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        keys = Keys(listener.getsockname()[1])
        server = create_server(folder.environment(), keys)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield keys.url
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving(folder, *options, **variables):
    """Yields the process and the address that it printed."""
    process = folder.start("web", "--port", "0", *options, **variables)
    try:
        yield process, process.stdout.readline().decode().strip()
    finally:
        if process.returncode is None:
            process.terminate()
            finish(process, status=None)
