import re
import signal
import socket
import stat
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener, url2pathname

import pytest

from support.machine import finish
from support.records import write_record
from support.viewer import serving

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a shell")


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_first_line_opens_the_viewer_and_a_signal_ends_it_with_nothing_logged(project, stop):
    write_record(project, "cents", "Prices are integer cents")

    with serving(project, "--no-browser") as (process, url):
        origin, token = re.fullmatch(r"(http://127\.0\.0\.1:\d+)/\?token=(\S{32})", url).groups()
        with build_opener(ProxyHandler({})).open(f"{origin}/search?q=prices&token={token}") as page:
            assert b"/record/cents" in page.read()
        process.send_signal(stop)
        result = finish(process)

    assert token not in result.stdout + result.stderr
    assert "prices" not in result.stdout + result.stderr
    assert token.encode() not in project.machine.stored_bytes()


def test_a_port_in_use_gets_a_clear_message(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = project.run("web", "--port", port, "--no-browser", status=1)

    assert f"Port {port} is already in use." in result.stderr
    assert "--port 0" in result.stderr
    assert not result.stdout


@posix
def test_the_browser_gets_the_token_from_a_private_file_and_not_its_command_line(project):
    seen = project.root / "arguments"
    browser = project.write("browser", f'#!/bin/sh\necho "$@" > {seen}.new; mv {seen}.new {seen}\n')
    browser.chmod(0o755)

    with serving(project, BROWSER=str(browser)) as (_, url):
        deadline = time.monotonic() + 30
        while not seen.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        page = Path(url2pathname(urlsplit(seen.read_text().strip()).path))

        assert url.partition("token=")[2] not in seen.read_text()
        assert url in page.read_text()
        assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert not page.exists()
