"""Which of a record's patterns matches a file, and how narrowly."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache

from afore.base.paths import Folding, compiling_globs

_WILD = re.compile(r"\[.*\]|[*?/\\\s]")


def inside(collection: str, path: str) -> str | None:
    """`path` as a collection's patterns see it. None if it lies outside."""
    prefix = f"{collection}/" if collection else ""
    return path.removeprefix(prefix) if path.startswith(prefix) else None


def matching_pattern(
    patterns: Sequence[str], rules: str | None, path: str, folding: Folding
) -> str | None:
    """The pattern that takes `path` in. `rules` are the patterns as the index has compiled them."""
    # Compiling a regex costs as much as a hundred of these looks at a pattern's plain parts.
    holds = folding.key(path).__contains__
    for pattern in patterns:
        if all(map(holds, _plain_parts(pattern, folding))):
            break
    else:
        return None
    compiled = json.loads(rules or "[]")
    for number in reversed(range(len(compiled))):  # As in gitignore, the last match decides.
        includes, regex = compiled[number]
        if is_matched(regex, path, folding):
            pattern = patterns[number] if len(compiled) == len(patterns) else ", ".join(patterns)
            return pattern if includes else None
    return None


@lru_cache(maxsize=4096)
def _plain_parts(pattern: str, folding: Folding) -> tuple[str, ...]:
    """The last first, since most patterns of a store begin alike."""
    return tuple(filter(None, reversed(_WILD.split(folding.key(pattern)))))


def is_matched(regex: str, path: str, folding: Folding) -> bool:
    flags = re.IGNORECASE if folding.case else re.NOFLAG
    with compiling_globs():
        return bool(re.search(folding.composed(regex), folding.composed(path), flags))


def specificity(pattern: str, collection: str, path: str) -> float:
    """How many parts of `path` a pattern that matches it spells out. One with a wildcard is half.

    A pattern that names the file itself is as specific as any, whatever folders it leaves open.
    """
    parts, of_path = pattern.strip("/").split("/"), path.split("/")
    if parts[-1] == of_path[-1]:
        return len(of_path)
    named = [part for part in (*collection.split("/"), *parts) if part.strip("*")]
    return sum(0.5 if _WILD.search(part) else 1 for part in named)
