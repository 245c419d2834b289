"""Transcripts: afore beside agentsview and rg."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from bench.speed.tables import Row, Table
from bench.speed.timing import MB, Timed, first_index_rows, median_times
from bench.speed.tools import BenchError, Tool, bytes_under, note
from bench.speed.workshop import Workshop

# --fts covers prompts and replies only. Without it, agentsview scans all text for a substring.
_SUBSTRING = "agentsview, substring"


def _search(words: str, *, afore_options: str = "") -> dict[str, str]:
    return {
        "afore": f"search '{words}' --limit 10 {afore_options}",
        "agentsview": f"session search --json --limit 10 --fts '{words}'",
        _SUBSTRING: f"session search --json --limit 10 '{words}'",
        "rg": f"-lF '{words}' .claude/projects",
    }


TIMED = (
    Timed("Cold search, 3 words", _search("$short")),
    Timed("Cold search, 15 words", _search("$long")),
    Timed("Show a session", {"afore": "show session:$session"}),
    Timed("Recap of all projects", {"afore": "recap"}),
)
"""Add a command here. A round has $short and $long, which are queries, and a $session id."""

_RESYNC = Timed("Sync with no change", {"afore": "sync", "agentsview": "sync"})
_SUGGEST = Timed("Suggest for all projects", {"afore": "suggest"})
_SECONDS_TO_START = 300


def measure_history(workshop: Workshop, mb: int, queries: int) -> Table:
    corpus = workshop.corpus("mb", mb)
    needles = json.loads((corpus / "needles.json").read_bytes())
    rounds = _rounds(corpus, needles, queries)
    tools = workshop.tools("afore", "agentsview", "rg")
    for tool in tools.values():
        shutil.copytree(corpus / ".claude", tool.home / ".claude", copy_function=os.link)
    size = bytes_under(corpus / ".claude")
    rows = list(_indexing(tools, size, rounds[:5]))
    note("Searching history")
    if "rg" in tools:
        tools["rg"] = replace(tools["rg"], statuses=(0, 1))  # 1 is "no match".
    if agentsview := tools.get("agentsview"):
        tools[_SUBSTRING] = agentsview
    with _daemon(agentsview) if agentsview else nullcontext():
        # These come first, so that they warm every tool's caches.
        rows.append(_needles_found(tools, needles))
        rows += [median_times(timed, tools, rounds) for timed in TIMED]
    rows.append(median_times(_SUGGEST, tools, rounds[:3]))
    return Table(f"{size / MB:.0f} MB of transcripts", rows)


def _rounds(corpus: Path, needles: Sequence[Mapping[str, str]], count: int) -> list[dict[str, str]]:
    queries = json.loads((corpus / "queries.json").read_bytes())
    pairs = islice(cycle(zip(queries["short"], queries["long"], strict=True)), count)
    return [
        {"short": short, "long": long, "session": needle["session_id"]}
        for (short, long), needle in zip(pairs, cycle(needles))
    ]


def _indexing(
    tools: Mapping[str, Tool], size: int, rounds: Sequence[Mapping[str, str]]
) -> Iterator[Row]:
    note("Indexing history")
    # Left to itself, agentsview would hand the work to a daemon, whose cost we could not see.
    indexers = {
        name: replace(tool, variables={"AGENTSVIEW_NO_DAEMON": "1"})
        for name, tool in tools.items()
        if name in _RESYNC.lines
    }
    costs = {name: tool.run("sync", watch_memory=True) for name, tool in indexers.items()}
    stored = {name: bytes_under(tool.home / f".{name}") for name, tool in indexers.items()}
    yield from first_index_rows(costs, stored, size)
    yield median_times(_RESYNC, indexers, rounds)


def _needles_found(tools: Mapping[str, Tool], needles: Sequence[Mapping[str, str]]) -> Row:
    found = dict.fromkeys((name for name in tools if name in _TOP_HIT), 0)
    for needle in needles:
        lines = _search(needle["query"], afore_options="--json")
        for name in found:
            top_hit = _TOP_HIT[name](tools[name].run(lines[name]).stdout)
            found[name] += needle["session_id"] in top_hit
    return Row(f"Needles in the top hit, of {len(needles)}", "", found, more_is_better=True)


def _first(listing: str, key: str) -> Callable[[str], str]:
    return lambda output: next((hit[key] for hit in json.loads(output)[listing] or ()), "")


_TOP_HIT: dict[str, Callable[[str], str]] = {
    "afore": _first("hits", "ref"),
    "agentsview": _first("matches", "session_id"),
    _SUBSTRING: _first("matches", "session_id"),
    "rg": lambda output: output.partition("\n")[0],
}


@contextmanager
def _daemon(agentsview: Tool) -> Iterator[None]:
    """The server that agentsview's searches need."""
    log = agentsview.home / "serve.log"
    with log.open("wb") as output:
        serve = "serve --no-browser --no-update-check --port 0"
        server = agentsview.start(serve, subprocess.DEVNULL, output, output)
    try:
        deadline = time.monotonic() + _SECONDS_TO_START
        while b"listening at" not in log.read_bytes():
            if server.poll() is not None or time.monotonic() > deadline:
                raise BenchError(f"agentsview's server did not start listening. See {log}")
            time.sleep(0.1)
        yield
    finally:
        server.terminate()
        try:
            server.wait(timeout=20)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()
