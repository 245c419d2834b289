"""Running a search, and recognising the plainest command lines for one without click.

Those are the lines that the worker answers. Any line that is not plainly right is left to click, so
help and errors have one source.
"""

from collections.abc import Callable, Sequence

from afore.base.values import replace
from afore.cli.console import Console
from afore.recall.hits import HitSource, SearchFilter
from afore.recall.search import DEFAULT_LIMIT, search
from afore.recall.usage_log import note_search
from afore.render.search import render_search

SOURCES = {
    "records": HitSource.RECORD,
    "history": HitSource.HISTORY,
    "runs": HitSource.RUN,
    "commits": HitSource.COMMIT,
}


def run_search(console: Console, words: Sequence[str], filters: SearchFilter, limit: int) -> None:
    # A program that reads JSON meets no new shape of hit unless it asks for that source.
    filters = replace(filters, with_commits=not console.wants_json)
    result = search(console.env, " ".join(words), filters, limit=limit)
    if limit:
        note_search(console.env, result)
    console.report(result, render_search, recalled=True)


def plain_search(arguments: Sequence[str]) -> Callable[[Console], None] | None:
    """What runs `[-C DIR] search WORDS… [--json] [--all-projects] [--limit N] [--in X]`."""
    has_folder = arguments[0] == "-C"
    rest = iter(arguments[2:] if has_folder else arguments)
    if next(rest, None) != "search":
        return None
    words, sources, limit = [], [], DEFAULT_LIMIT
    for argument in rest:
        if argument == "--in" and (name := next(rest, "")) in SOURCES:
            sources.append(SOURCES[name])
        elif argument == "--limit" and (number := next(rest, "")).isdecimal() and len(number) < 9:
            limit = int(number)
        elif not argument.startswith("-"):
            words.append(argument)
        elif argument not in ("--json", "--all-projects"):
            return None

    def run(console: Console) -> None:
        console.move_to(arguments[1] if has_folder else None)
        filters = SearchFilter(sources=tuple(sources), all_projects="--all-projects" in arguments)
        run_search(console, words, filters, limit)

    return run if words else None
