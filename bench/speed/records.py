"""Records: afore beside oldhand."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from bench.speed.tables import Row, Table
from bench.speed.timing import MB, Timed, first_index_rows, median_times
from bench.speed.tools import BenchError, Tool, bytes_under, note
from bench.speed.workshop import Workshop


def _search(words: str) -> dict[str, str]:
    return dict.fromkeys(("afore", "oldhand"), f"search '{words}' --limit 10 --json")


TIMED = (
    Timed("Cold search, 3 words", _search("$short")),
    Timed("Cold search, 15 words", _search("$long")),
)
"""Add a command here. A round has $short and $long, which are queries, and a $record id."""

# afore has no command for this: any read brings the index up to date.
_FIRST_INDEX = {"afore": "search file", "oldhand": "rebuild"}
_RECORDS = "project/.afore/records"
_STORE = {"afore": ".afore", "oldhand": f"{_RECORDS}/.oldhand"}
_HITS = {"afore": ("hits", "ref"), "oldhand": ("results", "id")}
_NEW_WORDS = ("quokka", "axolotl", "pangolin")


def measure_records(workshop: Workshop, count: int, queries: int) -> Table:
    corpus = workshop.corpus("records", count)
    needles = json.loads((corpus / "record_needles.json").read_bytes())
    size = bytes_under(corpus / "records")
    tools = {name: _in_project(tool, corpus) for name, tool in workshop.tools(*_HITS).items()}
    note("Indexing records")
    costs = {name: tool.run(_FIRST_INDEX[name], watch_memory=True) for name, tool in tools.items()}
    stored = {name: bytes_under(tool.home / _STORE[name]) for name, tool in tools.items()}
    note("Searching records")
    found = {
        name: sum(_top_hit(name, tool, needle["query"]) == needle["id"] for needle in needles)
        for name, tool in tools.items()
    }
    rounds = [_round(corpus / needle["path"]) for needle in islice(cycle(needles), queries)]
    rows = [
        *first_index_rows(costs, stored, size),
        Row(f"Needles in the top hit, of {len(needles)}", "", found, more_is_better=True),
        *(median_times(timed, tools, rounds) for timed in TIMED),
        _after_an_edit(tools, Path(needles[0]["path"]).relative_to("records")),
    ]
    return Table(f"{count:,} records, {size / MB:.0f} MB", rows)


def _in_project(tool: Tool, corpus: Path) -> Tool:
    project = tool.home / "project"
    shutil.copytree(corpus / "records", tool.home / _RECORDS)
    Tool(Path("git"), tool.home).run("init --quiet project")
    return replace(tool, cwd=project, variables={"OLDHAND_ROOT": str(tool.home / _RECORDS)})


def _round(record: Path) -> dict[str, str]:
    """Queries in the corpus's own words: the start of a record's summary, and its longest words."""
    words = record.read_text("utf-8").partition("## Summary")[2].replace(".", "").split()[:15]
    short = sorted(words, key=len)[-3:]
    return {"short": " ".join(short), "long": " ".join(words), "record": record.stem}


def _top_hit(name: str, tool: Tool, words: str) -> str | None:
    listing, key = _HITS[name]
    hits: Sequence[Mapping[str, str]] = json.loads(tool.run(_search(words)[name]).stdout)[listing]
    return hits[0][key].partition("#")[0] if hits else None


def _after_an_edit(tools: Mapping[str, Tool], record: Path) -> Row:
    def edits() -> Iterator[dict[str, str]]:
        for word in _NEW_WORDS:
            for tool in tools.values():
                with (tool.home / _RECORDS / record).open("a", encoding="utf-8") as file:
                    file.write(f"\nMind the {word}.\n")
            yield {"word": word}

    row = median_times(Timed("Search after one edit", _search("$word")), tools, edits())
    for name, tool in tools.items():
        if _top_hit(name, tool, _NEW_WORDS[-1]) != record.stem:
            raise BenchError(f"{name} did not find the words that were added to {record}.")
    return row
