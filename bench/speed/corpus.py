"""The transcripts to measure, generated or real, and what to search them for."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path

from bench.speed.tools import BenchError, Tool

_FOLDERS = (".claude/projects", ".codex/sessions", ".copilot/session-state")
_SAMPLED_SESSIONS = 12
_SHORT, _LONG, _PHRASE = 3, 15, 6
_PLAIN_WORDS = re.compile(rf"(?<!\S)(?:[A-Za-z]+ ){{{_PHRASE - 1}}}[A-Za-z]+(?!\S)")


def transcript_folders(corpus: Path) -> list[str]:
    """Those of a home that both afore and agentsview read."""
    if folders := [name for name in _FOLDERS if (corpus / name).is_dir()]:
        return folders
    raise BenchError(f"{corpus} has none of {', '.join(_FOLDERS)}.")


def lay_out(corpus: Path, home: Path) -> None:
    """Give a scratch home the transcripts, and nothing else of an agent's."""
    for name in transcript_folders(corpus):
        shutil.copytree(corpus / name, home / name, copy_function=_link_or_copy)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # It is on another file system.
        shutil.copy2(source, target)


def needles_in(corpus: Path) -> list[dict[str, str]]:
    """What the generator has planted. Real history has none."""
    listed = corpus / "needles.json"
    return json.loads(listed.read_bytes()) if listed.exists() else []


def rounds_for(afore: Tool, corpus: Path, count: int) -> list[dict[str, str]]:
    """Each has $short and $long, which are queries, and a $session id.

    Real history is asked for words of its own prompts, which `afore` must have indexed.
    """
    if needles := needles_in(corpus):
        queries = json.loads((corpus / "queries.json").read_bytes())
        sessions = cycle(needle["session_id"] for needle in needles)
        rows = zip(cycle(queries["short"]), cycle(queries["long"]), sessions)
    else:
        prompts = ((s, re.findall("[A-Za-z]{3,}", t)) for s, t in _said(afore, "prompt"))
        asked = {session: words for session, words in prompts if len(words) >= _LONG}
        if not asked:
            raise BenchError(f"{corpus} has no prompt of {_LONG} words to search for.")
        short = (" ".join(sorted(w[:_LONG], key=len)[-_SHORT:]) for w in asked.values())
        long = (" ".join(words[:_LONG]) for words in asked.values())
        rows = zip(cycle(short), cycle(long), cycle(asked))
    return [dict(zip(("short", "long", "session"), r, strict=True)) for r in islice(rows, count)]


def phrases_said(afore: Tool) -> Mapping[str, str]:
    """Phrases of prompts and replies from all over history, each with the id of its session."""
    phrases: dict[str, str] = {}
    for kind in ("prompt", "reply"):
        last = {
            s: found[0] for s, text in _said(afore, kind) if (found := _PLAIN_WORDS.search(text))
        }
        phrases |= {phrase: session for session, phrase in last.items()}
    return phrases


def _said(afore: Tool, kind: str) -> Iterator[tuple[str, str]]:
    """Ids and texts, of sessions that are evenly spread from the newest to the oldest."""
    items: Sequence[Mapping[str, str]]
    items = json.loads(afore.run("list sessions --limit 1000000 --json").stdout)["items"]
    places = {n * (len(items) - 1) // (_SAMPLED_SESSIONS - 1) for n in range(_SAMPLED_SESSIONS)}
    for session in (items[place]["id"] for place in sorted(places) if items):
        shown = afore.run(f"show session:{session} --event {kind} --full --json").stdout
        yield from ((session, event["text"]) for event in json.loads(shown)["events"])
