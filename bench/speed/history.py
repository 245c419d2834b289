"""Transcripts: afore beside agentsview and rg."""

import json
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

from bench.speed.corpus import lay_out, needles_in, phrases_said, rounds_for, transcript_folders
from bench.speed.tables import Row, Table
from bench.speed.timing import MB, Timed, first_index_rows, median_times, running_time_until
from bench.speed.tools import BenchError, Tool, bytes_under, note
from bench.speed.worker import COLD, cold, mcp_running
from bench.speed.workshop import Workshop

# --fts covers prompts and replies only. Without it, agentsview scans all text for a substring.
_SUBSTRING = "agentsview, substring"


def _search(words: str, *, afore_options: str = "") -> dict[str, str]:
    ours = f"search {words} --limit 10 {afore_options}"
    return {
        "afore": ours,
        COLD: ours,
        "agentsview": f"session search --json --limit 10 --fts {words}",
        _SUBSTRING: f"session search --json --limit 10 {words}",
        "rg": f"-lF {words} --hidden --no-ignore .",
    }


SEARCHES = (
    Timed("Search, 3 words", _search("'$short'")),
    Timed("Search, 15 words", _search("'$long'")),
)
TIMED = (
    *SEARCHES,
    Timed("Show a session", {"afore": "show session:$session"}),
    Timed("Recap of all projects", {"afore": "recap"}),
)
"""Add a command here. A round has $short and $long, which are queries, and a $session id."""

_RESYNC = Timed("Sync with no change", {"afore": "sync", "agentsview": "sync"})
_SUGGEST = Timed("Suggest for all projects", {"afore": "suggest"})
_RESYNCS = 5
_LOOKS = 50
_SECONDS_TO_START = 300
_SECONDS_TO_SEARCH = 10


def measure_history(workshop: Workshop, corpus: Path, queries: int) -> Table:
    """`corpus` is a generated one, or a real home. It is only read."""
    tools = workshop.tools("afore", "agentsview", "rg")
    for tool in tools.values():
        lay_out(corpus, tool.home)
    size = sum(bytes_under(corpus / name) for name in transcript_folders(corpus))
    rows = list(_indexing(workshop, corpus, tools, size))
    rounds = rounds_for(tools["afore"], corpus, queries)
    note("Searching history")
    if "rg" in tools:
        tools["rg"] = replace(tools["rg"], statuses=(0, 1))  # 1 is "no match".
    if agentsview := tools.get("agentsview"):
        tools[_SUBSTRING] = agentsview
    tools[COLD] = cold(tools["afore"])
    with daemon_running(agentsview) if agentsview else nullcontext(), mcp_running(tools["afore"]):
        # These come first, so that they warm every tool's caches.
        if needles := needles_in(corpus):
            rows.append(_needles_found(tools, needles))
        else:
            median_times(TIMED[0], tools, rounds[:3])
        rows += [median_times(timed, tools, rounds) for timed in TIMED]
    rows.append(median_times(_SUGGEST, tools, rounds[:3]))
    return Table(f"{size / MB:.0f} MB of transcripts", rows)


def _indexing(
    workshop: Workshop, corpus: Path, tools: Mapping[str, Tool], size: int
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
    # agentsview is searched through its daemon, which listens only once its sync is over.
    times = {name: cost.wall for name, cost in costs.items()}
    times["afore"] = _until_searchable(workshop, corpus, tools["afore"], times["afore"])
    yield Row("Until prompts and replies are searchable", "s", times)
    for tool in indexers.values():
        tool.run("sync")  # A second link to a transcript has changed its status.
    yield median_times(_RESYNC, indexers, [{}] * _RESYNCS)


def _until_searchable(workshop: Workshop, corpus: Path, afore: Tool, whole: float) -> float:
    """Index once more, until searches find every phrase that they find in the whole index."""
    note("Indexing history again, and searching meanwhile")
    phrases = phrases_said(afore).items()
    missing = [(phrase, session) for phrase, session in phrases if _finds(afore, phrase, session)]
    if not missing:
        raise BenchError("No phrase of a prompt or a reply was found in the whole index.")
    fresh = replace(afore, home=workshop.fresh_home("afore-again"))
    lay_out(corpus, fresh.home)

    def has_all() -> bool:
        missing[:] = dropwhile(lambda sought: _finds(fresh, *sought), missing)
        return not missing

    seconds = running_time_until(fresh, "sync", has_all, step=whole / _LOOKS)
    shutil.rmtree(fresh.home)
    return seconds


def _finds(afore: Tool, phrase: str, session: str) -> bool:
    line = f"""search '"{phrase}"' --in history --limit 100 --json"""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        search = afore.start(line, subprocess.DEVNULL, stdout, stderr)
        try:
            search.wait(_SECONDS_TO_SEARCH)
        except subprocess.TimeoutExpired:  # The sync was paused while it held a lock.
            search.kill()
        stdout.seek(0)
        hits = [] if search.wait() else json.load(stdout)["hits"]
    return any(session in hit["ref"] and not hit["weak"] for hit in hits)


def _needles_found(tools: Mapping[str, Tool], needles: Sequence[Mapping[str, str]]) -> Row:
    found = dict.fromkeys((name for name in tools if name in _TOP_HIT), 0)
    for needle in needles:
        lines = _search(shlex.quote(needle["query"]), afore_options="--json")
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
def daemon_running(agentsview: Tool) -> Iterator[None]:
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
