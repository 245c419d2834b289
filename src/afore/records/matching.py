"""How much the work on some files needs each record: one score for the files and the prompt.

The score is a sum. A pattern that matches gives a share that is larger the fewer records have as
narrow a claim on the file. The words of the file's path and of the session's prompt add the rest.
"""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from afore.records.catalog import Catalog, Entry
from afore.records.model import Importance
from afore.records.scopes import inside, matching_pattern, specificity
from afore.records.stores import RecordMeta
from afore.text.ranking import (
    CROWDING,
    NAME_SHARE,
    PLACE_SCORE,
    PROMPT_SHARE,
    SITUATION_SHARE,
    WORDS_ALONE_SHARE,
)

_NAMED_PARTS = 3
_MOST_NAMED_FILES = 12
_ORDER = {value: rank for rank, value in enumerate(Importance)}


class Match(NamedTuple):
    """A record, and how much a prompt or a file needs it."""

    meta: RecordMeta
    score: float
    is_placed: bool = False
    """Whether its `paths`, collection, `near` or a citation ties it to one of the files."""
    is_in_scope: bool = False
    """Whether it is its `paths` or its collection that does."""


def best_first(match: Match) -> tuple[object, ...]:
    meta = match.meta
    is_binding = match.is_in_scope and meta.importance is Importance.CRITICAL
    lesser = _ORDER[meta.importance], meta.shelf.rank, -meta.created, meta.ref
    return not is_binding, -round(match.score, 3), *lesser


def match_files(
    catalog: Catalog,
    metas: Sequence[RecordMeta],
    paths: Sequence[str],
    by_prompt: Mapping[str, float],
    changed: Collection[str] = (),
) -> list[Match]:
    """Best first. `paths` are from the repository's root, and `by_prompt` is by ref.

    Words alone bring a record only for a file that is being `changed`, as far more are read.
    """
    best: dict[str, Match] = {}
    for number, path in enumerate(paths):
        placed = dict(_placed(metas, path))
        is_named = number < _MOST_NAMED_FILES and (placed or path in changed)
        by_name = catalog.cue_scores(_name_of(path)) if is_named else {}
        for meta in metas:
            match = placed.get(meta.file)
            if match is None and path in changed and meta.file in by_name:
                is_for_other_files = meta.paths or meta.shelf.collection
                match = None if is_for_other_files else Match(meta, 0)
            if match is None:
                continue
            words = NAME_SHARE * by_name.get(meta.file, 0)
            words += PROMPT_SHARE * by_prompt.get(meta.ref, 0)
            if not match.is_placed:
                words *= WORDS_ALONE_SHARE
            other = best.get(meta.file, match)
            best[meta.file] = Match(
                meta,
                max(match.score + words, other.score),
                match.is_placed or other.is_placed,
                match.is_in_scope or other.is_in_scope,
            )
    return sorted(best.values(), key=best_first)


def is_any_placed(metas: Sequence[RecordMeta], paths: Sequence[str]) -> bool:
    """Whether a pattern or a citation ties any record to one of the files."""
    return any(next(_placed(metas, path), None) for path in paths)


def within_reach(metas: Sequence[RecordMeta], paths: Sequence[str]) -> Iterator[RecordMeta]:
    """Those that `match_files` could give for the files. It does nothing until it is asked."""
    placed = {file for path in paths for file, _ in _placed(metas, path)}
    yield from (m for m in metas if m.file in placed or not (m.paths or m.shelf.collection))


def ordered_for_file(
    catalog: Catalog, entries: Sequence[Entry], path: str, by_prompt: Mapping[str, float]
) -> list[Entry]:
    """`entries` in the order in which a hook would give them for the file."""
    files = {str(entry.path) for entry in entries}
    metas = [meta for meta in catalog.metas() if meta.file in files]
    matches = match_files(catalog, metas, [path], by_prompt)
    ranks = {match.meta.file: rank for rank, match in enumerate(matches)}
    return sorted(entries, key=lambda entry: ranks.get(str(entry.path), len(ranks)))


def _placed(metas: Sequence[RecordMeta], path: str) -> Iterator[tuple[str, Match]]:
    in_scope, near = [], []
    for meta in metas:
        is_scoped = meta.paths or meta.shelf.collection
        if is_scoped and (narrowness := _by_scope(meta, path)) is not None:
            in_scope.append((meta, narrowness))
        if (meta.near or meta.cites) and (narrowness := _by_nearness(meta, path)) is not None:
            near.append((meta, narrowness))
    scoped = {meta.file for meta, _ in in_scope}
    shares: dict[str, float] = {}
    for claims in (in_scope, near):
        narrowest_first = sorted((narrowness for _, narrowness in claims), reverse=True)
        rivals = {narrowness: count for count, narrowness in enumerate(narrowest_first, 1)}
        for meta, narrowness in claims:
            share = PLACE_SCORE / rivals[narrowness] ** CROWDING
            if claims is in_scope and meta.has_situation and narrowness < len(path.split("/")):
                share *= SITUATION_SHARE
            shares[meta.file] = max(share, shares.get(meta.file, 0))
            yield meta.file, Match(meta, shares[meta.file], True, meta.file in scoped)  # noqa: FBT003


def _by_scope(meta: RecordMeta, path: str) -> float | None:
    collection = meta.shelf.collection
    if (inner := inside(collection, path)) is None:
        return None
    folding = meta.shelf.folding
    pattern = matching_pattern(meta.paths, meta.path_rules, inner, folding) if meta.paths else "**"
    return None if pattern is None else specificity(pattern, collection, path)


def _by_nearness(meta: RecordMeta, path: str) -> float | None:
    collection = meta.shelf.collection
    inner = inside(collection, path)
    if path in meta.cites or inner in meta.cites:
        return specificity(path, "", path)
    if inner is None or not meta.near:
        return None
    pattern = matching_pattern(meta.near, meta.near_rules, inner, meta.shelf.folding)
    return None if pattern is None else specificity(pattern, collection, path)


def _name_of(path: str) -> str:
    """The end of a path says what a file is about. Its start is shared by half the repository."""
    return " ".join(os.path.splitext(path)[0].split("/")[-_NAMED_PARTS:])
