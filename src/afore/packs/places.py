"""Whether a record applies to the files and folders that a pack is for."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from afore.records.cards import Card

_WILD = re.compile(r"\[.*\]|[*?/\\\s]")


class Place(NamedTuple):
    """A file or a folder, from the root of the repository, which is itself the empty path."""

    path: str
    is_folder: bool = False

    def __str__(self) -> str:
        return f"{self.path or '.'}/" if self.is_folder else self.path

    def lies_in(self, folder: str) -> bool:
        return not folder or f"{self.path}/".startswith(f"{folder}/")

    def touches(self, folder: str) -> bool:
        return self.lies_in(folder) or (self.is_folder and Place(folder).lies_in(self.path))


def why_it_applies(card: Card, places: Sequence[Place]) -> str | None:
    """What ties a record that has `paths` or a collection to one of `places`, if anything does."""
    collection = card.shelf.collection
    for place in places:
        if collection and not place.touches(collection):
            continue
        if not card.paths:
            return f"{place} is in reach of the collection {collection}"
        if pattern := _pattern_for(card, place):
            return f"{place} matches {pattern}"
    return None


def _pattern_for(card: Card, place: Place) -> str | None:
    collection = card.shelf.collection
    inner = place.path[len(collection) :].lstrip("/")
    if place.is_folder:
        return _matching(card, f"{inner}/") or _reaching_into(card, place)
    # A name that does not exist yet may be meant as a folder.
    is_bare = "." not in inner.rpartition("/")[2]
    return _matching(card, inner) or (_matching(card, f"{inner}/") if is_bare else None)


def _matching(card: Card, path: str) -> str | None:
    # Compiling a regex costs as much as a hundred of these looks at a pattern's plain parts.
    if not any(all(map(path.__contains__, _WILD.split(pattern))) for pattern in card.paths):
        return None
    rules = json.loads(card.path_rules or "[]")
    for number in reversed(range(len(rules))):  # As in gitignore, the last match decides.
        includes, regex = rules[number]
        if re.search(regex, path):
            pattern = card.paths[number] if len(rules) == len(card.paths) else ", ".join(card.paths)
            return pattern if includes else None
    return None


def _reaching_into(card: Card, folder: Place) -> str | None:
    """A pattern that could match some file below `folder`."""
    from afore.records.subjects import Scope, scopes_overlap  # noqa: PLC0415 - it loads hashlib

    for number, pattern in enumerate(card.paths):
        if pattern.startswith("!"):
            continue
        exclusions = (later for later in card.paths[number:] if later.startswith("!"))
        scope = Scope(card.shelf.collection, (pattern, *exclusions))
        if scopes_overlap(scope, Scope(folder.path)):
            return pattern
    return None
