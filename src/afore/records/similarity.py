"""Records that say much the same.

Shared words cannot tell a duplicate from a neighbour, so these are shown and never merged.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import ceil

from afore.base.values import frozen
from afore.records.model import Record
from afore.records.naming import folded

SIMILAR = 0.5
"""The share of two texts' words that they must have in common."""

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+(?:\+\+|#)?")
_UNSPACED_RUN = re.compile(rf"[{_UNSPACED}]{{2,}}")
_ENDING = re.compile(r"(?<=...)(?:i?e[sd]|ing|(?<!s)s|e|y)$")
_FILLERS = frozenset(
    """a all an and any are as at be been but by can do does for from has have i if in into is it
    its must of on only or our please s should so t than that the their then there these they this
    to us was we were when which will with you your""".split()  # noqa: SIM905 - shorter than a list
)
# Bounds the work on a store in which thousands of records have even their rarest words in common.
_MOST_PER_WORD = 40


@frozen
class Pair:
    """Two similar records, by their places in the sequence that was given."""

    first: int
    second: int
    similarity: float


def words_in(text: str) -> list[str]:
    """The words in order, without case or punctuation. In unspaced scripts, the characters."""
    return _WORD.findall(folded(text))


def terms(text: str) -> frozenset[str]:
    """The words that carry meaning, without their endings."""
    text = folded(text)
    pairs = [a + b for run in _UNSPACED_RUN.findall(text) for a, b in pairwise(run)]
    spaced = _WORD.findall(_UNSPACED_RUN.sub(" ", text))
    return frozenset([*pairs, *(_stem(word) for word in spaced if word not in _FILLERS)])


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """Jaccard's measure."""
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0.0


def similar_to(record: Record, others: Sequence[Record]) -> list[tuple[int, float]]:
    """The places of those that are like `record`, each with its similarity, the closest first."""
    title, whole = terms(record.title), _gist(record)
    scores = (max(overlap(title, terms(o.title)), overlap(whole, _gist(o))) for o in others)
    found = [(place, score) for place, score in enumerate(scores) if score >= SIMILAR]
    return sorted(found, key=lambda pair: -pair[1])


def similar_pairs(records: Sequence[Record], threshold: float = SIMILAR) -> list[Pair]:
    """Pairs whose titles and summaries are alike, the closest first.

    Two sets that overlap this much share one of their rarest words, so only those are looked up.
    """
    gists = [_gist(record) for record in records]
    counts = Counter(term for gist in gists for term in gist)
    holders: dict[str, list[int]] = defaultdict(list)
    found = []
    # In this order, equal texts are neighbours, and the bound on each word cannot part them.
    for place in sorted(range(len(gists)), key=lambda n: (len(gists[n]), sorted(gists[n]))):
        gist = gists[place]
        rarest = sorted(gist, key=lambda term: (counts[term], term))
        rarest = rarest[: len(gist) - ceil(threshold * len(gist) - 1e-9) + 1]
        found += [
            Pair(min(place, other), max(place, other), score)
            for other in {n for term in rarest for n in holders[term][-_MOST_PER_WORD:]}
            if (score := overlap(gist, gists[other])) >= threshold
        ]
        for term in rarest:
            holders[term].append(place)
    return sorted(found, key=lambda pair: (-pair.similarity, pair.first, pair.second))


def _gist(record: Record) -> frozenset[str]:
    return terms(f"{record.title}\n{record.summary}")


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return "use" if word in ("used", "using") else _ENDING.sub("", word)
