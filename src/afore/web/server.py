"""Listening on loopback, opening a browser, and stopping cleanly."""

import errno
import signal
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import uvicorn

from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.web.app import create_app
from afore.web.gate import LOOPBACK, Keys, forwarding_page

_SECONDS_TO_FINISH = 5
_LONGEST_ADDRESS = 4_000_000
"""More than a browser sends, so that a long paste gets the search's own answer."""


def serve(env: Environment, port: int, *, browser: bool, announce: Callable[[str], None]) -> None:
    """Serve until SIGINT or SIGTERM. `announce` gets the URL once the port accepts connections."""
    with _listening(port) as listener:
        keys = Keys(listener.getsockname()[1])
        server = create_server(env, keys)
        # uvicorn raises the signal again once it has stopped, which would not be a clean exit.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        announce(keys.url)
        with _opened_in_browser(keys.url) if browser else nullcontext():
            server.run(sockets=[listener])


def create_server(env: Environment, keys: Keys) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(env, keys),
        access_log=False,  # A URL holds the token, or what was searched for.
        log_config=None,
        log_level="error",
        lifespan="off",
        ws="none",
        h11_max_incomplete_event_size=_LONGEST_ADDRESS,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        hint = "Name another with --port, or let --port 0 pick a free one."
        if error.errno == errno.EADDRINUSE:
            raise AforeError(f"Port {port} is already in use.", hint=hint) from error
        raise AforeError(f"Port {port} could not be opened: {error}.", hint=hint) from error
    # Connections inherit this. Without it, a page waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _opened_in_browser(url: str) -> Iterator[None]:
    """Every user can read a command line, so the browser gets a private file that forwards."""
    with tempfile.TemporaryDirectory(prefix="afore-web-") as folder:
        page = Path(folder, "open.html")
        page.touch(0o600)
        page.write_text(forwarding_page(url), "utf-8")
        # A browser in the terminal does not return until it is closed.
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield
