"""The part of a long text that a query is about, and the words in it to highlight."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from afore.index.analysis import index_text, is_unspaced
from afore.index.english import stems
from afore.index.query import Query, Term

EXCERPT_LENGTH = 320

_WORD = re.compile(r"[^\W_]+(?:\+\+|#)?")


class _Occurrence(NamedTuple):
    start: int
    end: int
    stems: frozenset[str]


def highlights(text: str, query: Query) -> list[tuple[int, int]]:
    """The start and end of each word of `text` that the query asks for."""
    return [(found.start, found.end) for found in _occurrences(text, query)]


def terms_in(text: str, query: Query) -> frozenset[Term]:
    """The query's single words that `text` has, in any form."""
    present = {stem for its in _wanted_words(text, query).values() for stem in its}
    return frozenset(t for t in query.terms if len(t.stems) == 1 and t.stems[0] in present)


def excerpt(text: str, query: Query, length: int = EXCERPT_LENGTH) -> str:
    """About `length` characters of `text`, verbatim, around the most of the query's words."""
    text = text.strip()
    if len(text) <= length:
        return text
    first, last = _densest(list(_occurrences(text, query)), length)
    start = _opening(text, first, max(0, last - length, first - length // 3))
    end = max(start + length, last)
    if end < len(text):
        end = max(text.rfind(" ", last, end), text.rfind("\n", last, end), end - 24, last)
    return ("…" if start else "") + text[start:end].strip() + ("…" if end < len(text) else "")


def _wanted_words(text: str, query: Query) -> dict[str, frozenset[str]]:
    """Each word of `text` that holds some of the query's stems, and those stems."""
    wanted = {stem for term in query.terms for stem in term.stems}
    # A word shares its first letters with its stem, which spares most words the analysis.
    openings = {word[:3] for term in query.terms for word in (*term.words, *term.stems)}
    known = {}
    for word in set(_WORD.findall(text)):
        lower = word.lower()
        is_plain = word.isascii() and word.isalnum()
        if is_plain and (
            lower[:3] not in openings and (word == lower or not any(o in lower for o in openings))
        ):
            continue
        if its := wanted.intersection(
            stems([lower] if is_plain and word == lower else index_text(word).split())
        ):
            known[word] = frozenset(its)
    return known


def _occurrences(text: str, query: Query) -> Iterator[_Occurrence]:
    known = _wanted_words(text, query)
    for match in _WORD.finditer(text):
        if not known.get(word := match[0]):
            continue
        if not any(map(is_unspaced, word)):
            yield _Occurrence(match.start(), match.end(), known[word])
            continue
        for at, character in enumerate(word, match.start()):
            if character in known[word]:
                yield _Occurrence(at, at + 1, frozenset(character))


def _densest(found: list[_Occurrence], length: int) -> tuple[int, int]:
    """The span of at most `length` that holds the most. A word seen all over counts for less."""
    seen = Counter(stem for occurrence in found for stem in occurrence.stems)
    best, best_span = (0.0, 0), (0, 0)
    for index, first in enumerate(found):
        inside: set[str] = set()
        end = first.end
        for other in found[index : index + 40]:
            if other.end - first.start > length * 0.8:
                break
            if not other.stems <= inside:
                inside |= other.stems
                end = other.end
        worth = (round(sum(1 + 1 / seen[stem] for stem in inside), 6), first.start - end)
        if worth > best:
            best, best_span = worth, (first.start, end)
    return best_span


def _opening(text: str, first: int, earliest: int) -> int:
    """Where to begin: at a line or a sentence if one starts shortly before `first`."""
    if earliest == 0:
        return 0
    for boundary in ("\n", ". "):
        if (at := text.rfind(boundary, earliest, first)) >= 0:
            return at + len(boundary)
    return text.find(" ", earliest, first) + 1 or earliest
