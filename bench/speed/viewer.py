"""The viewer: each page beside a cold search on the command line, with history and records."""

import http.client
import statistics
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from string import Template
from urllib.parse import quote, urlsplit

from bench.speed.tables import Row, Table
from bench.speed.timing import Timed, median_times
from bench.speed.tools import BenchError, Tool, note

PAGES = {
    "Overview": "/?scope=*&wait=1",
    "Search, 3 words": "/search?scope=*&q=$short",
    "Search, 15 words": "/search?scope=*&q=$long",
    "Review": "/review?scope=*&wait=1",
    "Records": "/records?scope=*",
    "A record": "/record/$record?scope=*",
    "The editor": "/edit?ref=$record",
    "Sessions": "/sessions?scope=*",
    "A session": "/session/$session?scope=*",
    "Why": "/why?scope=*&path=$file",
    "A run": "/run/timed",
    "This machine": "/health?wait=1",
}
"""With `wait`, a page comes whole: none of its slow parts is left for a second request."""

_WORKED_OUT_ONCE = ("Overview", "Review", "Records", "This machine")
_SECONDS_TO_START = 60


def measure_viewer(afore: Tool, rounds: Sequence[Mapping[str, str]]) -> Table:
    note("Timing the viewer")
    short, long = (_cold_search(afore, words, rounds) for words in ("$short", "$long"))
    medians, firsts = [], []
    with _serving(afore) as url:
        for label, page in PAGES.items():
            times = [_milliseconds(url, Template(page).substitute(_quoted(r))) for r in rounds]
            cold = {"cold search": long if "$long" in page else short}
            medians.append(Row(label, "ms", {"afore": statistics.median(times), **cold}))
            if label in _WORKED_OUT_ONCE:
                firsts.append(Row(f"{label}, first after a change", "ms", {"afore": times[0]}))
    return Table("The viewer's pages, with both", medians + firsts)


def _cold_search(afore: Tool, words: str, rounds: Sequence[Mapping[str, str]]) -> float:
    timed = Timed("", {"afore": f"search '{words}' --all-projects"})
    return median_times(timed, {"afore": afore}, rounds).values["afore"]


def _quoted(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: quote(value) for name, value in variables.items()}


def _milliseconds(url: str, page: str) -> float:
    address = urlsplit(url)
    with closing(http.client.HTTPConnection(address.netloc)) as connection:
        began = time.perf_counter()
        connection.request("GET", f"{page}{'&' if '?' in page else '?'}{address.query}")
        response = connection.getresponse()
        response.read()
        elapsed = time.perf_counter() - began
    if response.status != 200:
        raise BenchError(f"The viewer answered {page} with status {response.status}.")
    return elapsed * 1000


@contextmanager
def _serving(afore: Tool) -> Iterator[str]:
    log = afore.home / "web.log"
    with log.open("wb") as output:
        server = afore.start("web --port 0 --no-browser", subprocess.DEVNULL, output, output)
    try:
        deadline = time.monotonic() + _SECONDS_TO_START
        while b"token=" not in (said := log.read_bytes()):
            if server.poll() is not None or time.monotonic() > deadline:
                raise BenchError(f"afore's viewer did not start. See {log}")
            time.sleep(0.05)
        yield said.decode().partition("\n")[0]
    finally:
        server.terminate()
        server.wait()
