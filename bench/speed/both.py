"""History and records together, in the project that has the most sessions."""

import json
import shlex
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from bench.speed.corpus import rounds_for
from bench.speed.history import SEARCHES, daemon_running
from bench.speed.hooks import hook_rows
from bench.speed.tables import Table
from bench.speed.timing import Timed, median_times
from bench.speed.tools import Tool, note
from bench.speed.viewer import measure_viewer
from bench.speed.worker import COLD, cold, mcp_running, memory_rows
from bench.speed.workshop import Workshop

_ATTEMPTS = 12
_CITING = 60
_ANY_FAILURE = {"command": "python -m pytest -q", "error": "KeyError: 'quantity'"}

TIMED = (
    *SEARCHES,
    Timed("Recap", {"afore": "recap"}),
    Timed("Why", {"afore": "why $file"}),
    Timed("Show a session", {"afore": "show session:$session"}),
    Timed("Suggest", {"afore": "suggest"}),
)


def measure_both(workshop: Workshop, history: Path, records: Path, queries: int) -> Iterator[Table]:
    """The tools have indexed the corpus `history` already. `records` is a corpus too."""
    note("Timing history and records together")
    left = workshop.as_left("afore", "agentsview")
    afore, folder = _with_project(left["afore"], records)
    rounds = _rounds(afore, history, records, folder, queries)
    _cite(afore, [each["file"] for each in rounds])
    tools = {**left, "afore": afore, COLD: cold(afore)}
    peer = left.get("agentsview")
    with mcp_running(afore) as server:
        with daemon_running(peer) if peer else nullcontext():
            rows = [median_times(timed, tools, rounds) for timed in TIMED]
        rows += [*hook_rows(afore, rounds), *memory_rows(server)]
    yield Table("In one project, with both", rows)
    yield measure_viewer(afore, rounds)


def _with_project(afore: Tool, records: Path) -> tuple[Tool, str]:
    """Also returns the folder that the transcripts give for it. A real one is only copied."""
    sessions = json.loads(afore.run("list sessions --limit 1000000 --json").stdout)["items"]
    folder: str = Counter(session["cwd"] for session in sessions).most_common(1)[0][0]
    project = afore.home / "project"
    if Path(folder, ".git").is_dir():
        shutil.copytree(folder, project, symlinks=True)
    else:
        Tool(Path("git"), afore.home).run("init --quiet project")
        settings = f'[projects]\n"{folder}" = "{project}"\n'
        (afore.home / ".afore" / "config.toml").write_text(settings, "utf-8")
    shutil.copytree(records / "records", project / ".afore" / "records")
    afore = replace(afore, cwd=project)
    afore.run("run start 'A run to time' --id timed")
    for number in range(_ATTEMPTS):
        parent = f"--parent a{number - 3}" if number >= 3 else ""
        afore.run(f"run try 'Attempt {number}' --id a{number} --score {number} {parent}")
    afore.run("run finish timed")
    afore.run("sync")
    return afore, folder


def _cite(afore: Tool, files: Sequence[str]) -> None:
    """Scope some records to the files that the hooks will name, and have them cite that code."""
    project = afore.cwd or afore.home
    items = json.loads(afore.run(f"list records --limit {_CITING} --json").stdout)["items"]
    for item, file in zip(items, cycle(files)):
        path = shlex.quote(file)
        evidence = f"--evidence file:{path}" if (project / file).is_file() else ""
        afore.run(f"edit {item['ref']} --path {path} {evidence}")


def _rounds(
    afore: Tool, history: Path, records: Path, folder: str, count: int
) -> list[dict[str, str]]:
    listed = json.loads(afore.run(f"list sessions --limit {count} --json").stdout)["items"]
    sessions = [session["ref"].removeprefix("session:") for session in listed]
    ids = [needle["id"] for needle in json.loads((records / "record_needles.json").read_bytes())]
    episodes = json.loads(afore.run(f"list episodes --limit {count} --json").stdout)["items"]
    columns: Mapping[str, Sequence[str]] = {
        "session": sessions,
        "record": ids,
        "file": [path for session in sessions for path in _edited(afore, session, folder)[:1]],
        **{name: [each[name] for each in episodes or [_ANY_FAILURE]] for name in _ANY_FAILURE},
    }
    rows = islice(zip(*map(cycle, columns.values()), strict=False), count)
    asked = rounds_for(afore, history, count)
    return [q | dict(zip(columns, row, strict=True)) for q, row in zip(asked, rows, strict=True)]


def _edited(afore: Tool, session: str, folder: str) -> list[str]:
    """The files within `folder`, relative to it."""
    events = json.loads(afore.run(f"show session:{session} --event edit --json").stdout)["events"]
    paths = (path.removeprefix(f"{folder}/") for event in events for path in event["paths"])
    return [path for path in paths if not path.startswith("/")]
