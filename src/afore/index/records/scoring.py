"""How well one record answers a query, judged on its stored stems."""

from bisect import bisect
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

from afore.index.query import Term
from afore.index.records.schema import CHUNK_BREAK, SECTION_BREAK
from afore.index.relevance import Weights

P = dict(
    k=1.2,
    b=0.75,
    title=3.0,
    summary=1.0,
    labels=1.0,
    chunk=0.5,
    pair=0.5,
    ck=1.2,
    cb=0.5,
    ct=1.0,
    cs=0.0,
)


@dataclass(frozen=True)
class Stemmed:
    """A record's stems, field by field."""

    title: str
    summary: str
    labels: str
    body: str


@dataclass(frozen=True)
class Judgement:
    """What a record is worth to a query."""

    strength: float
    coverage: float
    section: int | None
    """The place of the best section. None when the title and the summary say as much."""


class Scorer:
    """BM25F of the whole record, mixed with BM25 of its best chunk."""

    def __init__(self, weights: Weights, pairs: Mapping[Term, float], usual_length: float) -> None:
        self._weights = weights
        self._usual_length = usual_length
        self._total = weights.total
        worths = {**{pair: P["pair"] * worth for pair, worth in pairs.items()}, **weights.of}
        self._sought = [(term, f" {' '.join(term.stems)} ", w) for term, w in worths.items()]

    def judge(self, text: Stemmed) -> Judgement:
        chunks = text.body.replace(SECTION_BREAK, CHUNK_BREAK).split(CHUNK_BREAK)
        ends = list(accumulate(len(chunk) + 1 for chunk in chunks))
        dilution = 1 - P["b"] + P["b"] * len(text.body) / self._usual_length
        whole = in_title = 0.0
        gains = [0.0] * len(chunks)
        in_head: list[Term] = []
        in_chunks: dict[Term, dict[int, int]] = {}
        for term, needle, worth in self._sought:
            title, summary = needle in text.title, needle in text.summary
            labels = needle in text.labels
            counts = in_chunks[term] = _counts(text.body, needle, ends)
            head = P["title"] * title + P["summary"] * summary + P["labels"] * labels
            whole += worth * _saturated(head + sum(counts.values()) / dilution, P["k"])
            above = P["ct"] * title + P["cs"] * summary
            base = _saturated(above, P["ck"])
            in_title += worth * base
            for place, count in counts.items():
                d = 1 - P["cb"] + P["cb"] * len(chunks[place]) / 500
                gains[place] += worth * (_saturated(above + count / d, P["ck"]) - base)
            if head:
                in_head.append(term)
        best = gains.index(max(gains))
        strength = (1 - P["chunk"]) * whole + P["chunk"] * (in_title + gains[best])
        found = [t for t in self._weights.of if t in in_head or best in in_chunks[t]]
        adds = any(term not in in_head for term in found)
        section = text.body.count(SECTION_BREAK, 0, ends[best] - 1) if adds else None
        return Judgement(strength / self._total, self._weights.coverage(found), section)


def _counts(body: str, needle: str, ends: list[int]) -> dict[int, int]:
    """How often `needle` is in each chunk that has it."""
    counts: dict[int, int] = {}
    at = body.find(needle)
    while at >= 0:
        place = bisect(ends, at)
        counts[place] = body.count(needle, at, ends[place])
        at = body.find(needle, ends[place])
    return counts


def _saturated(frequency: float, k: float) -> float:
    return frequency * (k + 1) / (frequency + k)
