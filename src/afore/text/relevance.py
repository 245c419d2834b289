"""One absolute scale of relevance, on which records and history rank together.

A score is BM25 divided by what the query could score at best, so that it depends on how well a
text answers the question and not on how long the question is, or how large the store.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from afore.base.values import frozen
from afore.text.query import Term
from afore.text.ranking import EVERYDAY_SHARE, FLATTENING, RECURRENCE, UNSEEN_TEXTS
from afore.text.words import is_everyday


def rarity(found_in: int, among: int) -> float:
    """What a word tells, from 0 to 1, when it is found in `found_in` of `among` texts."""
    return _idf(min(max(found_in, 1), among + 1), among) / _idf(1, among)


def weight(term: Term, found_in: int, among: int) -> float:
    """What a term tells: its rarity, and less if it is an everyday word."""
    return rarity(found_in, among) * everyday_share(term.stems)


def prompt_weight(term: Term, found_in: int, among: int) -> float:
    """As `weight`, but a word that no record has counts most, as it shows another subject."""
    rare = _idf(found_in, among) / _idf(0, among)
    if not found_in:
        # In a small store it says less that a word is absent.
        rare *= (1 + among / (among + UNSEEN_TEXTS)) / 2
    return rare * everyday_share(term.stems)


def cue_weight(stem: str, found_in: int, among: int) -> float:
    """What a word of a task tells, from 0 to 1. One that no record has counts most."""
    return _idf(found_in, among) / _idf(0, among) * everyday_share([stem])


def worth(term: Term, found_in: int, among: int, mentions: int) -> float:
    """What a term adds to the score of history. `mentions` counts it within the texts that have it.

    This is flatter than `weight`, as a question's rarest word is often in a text by chance. A word
    that keeps coming back once it has been said names a subject, and counts for more.
    """
    recurrence = (max(mentions, found_in) + 1) / (found_in + 1)
    flattened = math.pow(rarity(found_in, among), FLATTENING)
    return flattened * math.pow(recurrence, RECURRENCE) * everyday_share(term.stems)


def everyday_share(stems: Iterable[str]) -> float:
    """The share of its weight that a term keeps: less if any text may hold its words."""
    return EVERYDAY_SHARE if all(map(is_everyday, stems)) else 1.0


def _idf(found_in: int, among: int) -> float:
    return math.log((among + UNSEEN_TEXTS + 1) / (found_in + 0.5))


@frozen
class Weights:
    """The rarity of each of a query's terms in one body of texts."""

    of: Mapping[Term, float]

    @cached_property
    def total(self) -> float:
        """The weight of a text that has every term. Never zero."""
        needed = sum(weight for term, weight in self.of.items() if not term.optional)
        return needed or sum(self.of.values()) or 1.0

    def coverage(self, found: Collection[Term]) -> float:
        """The share of the question, by rarity, that the terms in `found` make up."""
        return min(1.0, sum(map(self.of.__getitem__, found)) / self.total)

    def is_complete(self, found: Collection[Term]) -> bool:
        return all(term.optional or term in found for term in self.of)


def on_scale(strength: float) -> float:
    """A score from 0 to 1, given a strength that is 1 for a plain match of every term."""
    return strength / (strength + 0.5)


def strength_of(score: float) -> float:
    """The inverse of `on_scale`."""
    return 0.5 * score / max(1 - score, 1e-6)
