"""Which way hooks and plain searches go: through the worker, or each in its own process."""

import os
from collections.abc import Iterator

from afore.base.environment import Environment
from afore.base.worker_link import SILENCE_SECONDS, SWITCH, connect, socket_path
from afore.health.findings import Finding, Level

_AREA = "worker"
_COLD = "Each hook and search starts afore anew"


def examine_worker(env: Environment) -> Iterator[Finding]:
    path = socket_path({**env.variables, "AFORE_HOME": str(env.afore_home)})
    if path is None:
        reason = "Windows has no worker" if os.name == "nt" else f"{SWITCH} is off"
        yield Finding(_AREA, Level.OK, f"{_COLD}: {reason}.")
        return
    try:
        link, worker = connect(path, SILENCE_SECONDS)
    except (FileNotFoundError, ConnectionRefusedError):
        seen = "no worker of this install is listening. `afore mcp` keeps one while an agent runs"
        yield Finding(_AREA, Level.OK, f"{_COLD}: {seen}.")
    except OSError as error:
        seen = error.strerror or f"no answer in {SILENCE_SECONDS:g} s"
        yield Finding(_AREA, Level.NOTE, f"{_COLD}: {path} cannot be used ({seen}).")
    else:
        link.close()
        message = f"Hooks and plain searches go to the worker of `afore mcp`, process {worker}."
        yield Finding(_AREA, Level.OK, message)
