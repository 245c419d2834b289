"""How well a record or a run answers a query, judged on its stored stems."""

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from afore.base.values import frozen
from afore.text.query import Query, Term
from afore.text.ranking import (
    CHUNK_BM25,
    LABEL_MENTIONS,
    RECORD_BM25,
    RECORD_PAIR_SHARE,
    SUMMARY_MENTIONS,
    TITLE_MENTIONS,
    USUAL_CHUNK,
)
from afore.text.relevance import Weights, rarity, weight
from afore.text.words import CHUNK_BREAK, SECTION_BREAK


@frozen
class WeightedTerm:
    """A term as this store spells it, and what finding it is worth."""

    term: Term | None
    """None for what adds to the score but covers none of the question."""
    spellings: tuple[str, ...]
    """Each is one stem or several, with a space before and after."""
    worth: float
    found_in: int
    """How many texts have it."""


class Stemmed(NamedTuple):
    """A record's stems, field by field."""

    title: str
    summary: str
    labels: str
    body: str


@frozen
class Judgement:
    """What a record is worth to a query."""

    strength: float
    coverage: float
    section: int | None
    """The place of the best section. None when the title and the summary say as much."""


class _Mentions(NamedTuple):
    """Where a record has one of the terms."""

    weighted: WeightedTerm
    in_title: bool
    in_head: float
    """In the title, the summary and the labels, weighted."""
    in_chunks: dict[int, int]


def weigh_terms(
    query: Query,
    spellings: Mapping[Term, Iterable[str]],
    found_in: Mapping[Term, int],
    among: int,
) -> tuple[Weights, list[WeightedTerm]]:
    """The weights of the query's terms, and those of its terms and pairs that some text has."""
    weights = Weights({term: weight(term, found_in[term], among) for term in query.terms})
    present = [
        WeightedTerm(term, padded(spellings[term]), weights.of[term], count)
        if term in weights.of
        else WeightedTerm(
            None, padded(spellings[term]), RECORD_PAIR_SHARE * rarity(count, among), count
        )
        for term, count in found_in.items()
        if count
    ]
    return weights, present


def padded(spellings: Iterable[str]) -> tuple[str, ...]:
    """Each with a space on either side, as stored stems have."""
    return tuple(f" {spelling} " for spelling in spellings)


def chunks_of(body: str) -> list[str]:
    return body.replace(SECTION_BREAK, CHUNK_BREAK).split(CHUNK_BREAK)


def judge(
    text: Stemmed, terms: Sequence[WeightedTerm], weights: Weights, usual_length: float
) -> Judgement:
    """The mean of two scores: BM25F of the whole record, and BM25 of its best chunk."""
    sizes = [len(chunk) + 1 for chunk in chunks_of(text.body)]
    ends = list(accumulate(sizes))
    mentions = [its for each in terms if (its := _mentions(text, each, ends))]
    dilution = RECORD_BM25.dilution(len(text.body) / usual_length)
    whole = sum(
        m.weighted.worth * RECORD_BM25.saturated(m.in_head + sum(m.in_chunks.values()) / dilution)
        for m in mentions
    )
    best, chunk_score = _best_chunk(mentions, sizes)
    found = [m for m in mentions if m.in_head or best in m.in_chunks]
    adds_to_head = any(not m.in_head for m in found)
    return Judgement(
        strength=(whole + chunk_score) / 2 / weights.total,
        coverage=weights.coverage([m.weighted.term for m in found if m.weighted.term]),
        section=text.body.count(SECTION_BREAK, 0, ends[best] - 1) if adds_to_head else None,
    )


def _mentions(text: Stemmed, weighted: WeightedTerm, ends: list[int]) -> _Mentions | None:
    title = summary = label = False
    counts: dict[int, int] = {}
    find = text.body.find
    for spelling in weighted.spellings:
        title |= spelling in text.title
        summary |= spelling in text.summary
        label |= spelling in text.labels
        at = find(spelling)
        while at >= 0:
            chunk = bisect(ends, at)
            counts[chunk] = counts.get(chunk, 0) + 1
            at = find(spelling, at + len(spelling) - 1)
    if not (counts or title or summary or label):
        return None
    in_head = TITLE_MENTIONS * title + SUMMARY_MENTIONS * summary + LABEL_MENTIONS * label
    return _Mentions(weighted, title, in_head, counts)


def _best_chunk(mentions: list[_Mentions], sizes: list[int]) -> tuple[int, float]:
    """Its place and its score. Every chunk is read under the record's title."""
    scores = [sum(m.weighted.worth for m in mentions if m.in_title)] * len(sizes)
    dilutions = [CHUNK_BM25.dilution(size / USUAL_CHUNK) for size in sizes]
    for m in mentions:
        in_title = 1 if m.in_title else 0
        for chunk, count in m.in_chunks.items():
            frequency = in_title + count / dilutions[chunk]
            scores[chunk] += m.weighted.worth * (CHUNK_BM25.saturated(frequency) - in_title)
    best = max(scores)
    return scores.index(best), best
