"""Where the worker listens, and how messages pass between it and a client.

Every hook loads this, so it imports only what Python has loaded by then. Both ends are the same
install on the same Python, which is why `marshal` will do.
"""

import marshal
import os
import sys

from afore import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from collections.abc import Callable, Mapping
    from typing import Any

SWITCH = "AFORE_WORKER"
PACKAGE = os.path.dirname(os.path.dirname(__file__))
GREETING_SECONDS = 0.1
"""About what a start from nothing takes, so a longer wait for a busy worker gains nothing."""
SILENCE_SECONDS = 1.0
"""A worker that is at work and says nothing for so long counts as frozen."""

_NAMESPACES = ("/proc/self/ns/mnt", "/proc/self/ns/pid")
_LARGE_PRIME = 2**61 - 1


def socket_path(variables: "Mapping[str, str]") -> str | None:
    """None where there is to be no worker.

    The name differs for a process that would do the work differently, or see other files: another
    install, user or machine, or one inside a container or sandbox.
    """
    if os.name == "nt" or variables.get(SWITCH) == "off":
        return None
    home = variables.get("AFORE_HOME") or "~/.afore"
    if home.startswith("~/"):
        home = (variables.get("HOME") or os.path.expanduser("~")) + home[1:]
    install = __version__, PACKAGE, sys.prefix, sys.hexversion, sys.getfilesystemencoding()
    views = [os.stat(each).st_ino for each in _NAMESPACES if os.path.exists(each)]
    identity = ascii((install, os.geteuid(), os.uname().nodename, views))
    name = int.from_bytes(identity.encode()) % _LARGE_PRIME
    return os.path.join(home, "run", f"{name:016x}.sock")


def is_private(folder: str) -> bool:
    """A request holds all variables, so it goes only where nobody else can have put a socket."""
    status = os.stat(folder)
    return status.st_uid == os.geteuid() and not status.st_mode & 0o077


def by_short_name(use: "Callable[[str], None]", path: str) -> None:
    """Bind or connect. An address holds about 100 bytes, and a home's path can be longer."""
    if len(os.fsencode(path)) < 100:
        use(path)
        return
    earlier = os.getcwd()
    os.chdir(os.path.dirname(path))
    try:
        use(os.path.basename(path))
    finally:
        os.chdir(earlier)


class Link:
    """One connection, which carries one request."""

    def __init__(self, connection: "socket") -> None:
        self._socket = connection

    def send(self, message: object) -> None:
        data = marshal.dumps(message)  # type: ignore[arg-type]
        self._socket.settimeout(SILENCE_SECONDS)
        self._socket.sendall(len(data).to_bytes(4) + data)

    def receive(self, seconds: float) -> "Any":  # noqa: ANN401
        """Raises `TimeoutError` after a silence of `seconds`, and another `OSError` at the end."""
        self._socket.settimeout(seconds)
        return marshal.loads(self._read(int.from_bytes(self._read(4))))  # noqa: S302

    def close(self) -> None:
        self._socket.close()

    def _read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            if not (piece := self._socket.recv(size - len(data))):
                raise ConnectionResetError("The other end has closed.")
            data += piece
        return data


def connect(path: str, seconds: float = GREETING_SECONDS) -> tuple[Link, int]:
    """A link to a worker that is free, and its process id. Otherwise this raises `OSError`.

    The worker speaks first. So a client that gave up waiting leaves it no request to act on.
    """
    import _socket  # noqa: PLC0415 - not where no worker runs; `socket` would load ten modules

    if not is_private(os.path.dirname(path)):
        raise PermissionError(0, "Its folder is open to other users")
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(seconds)
        by_short_name(connection.connect, path)
        link = Link(connection)
        return link, link.receive(seconds)
    except BaseException:
        connection.close()
        raise
