"""How meaning joins words, on the absolute scale of `relevance`.

Meaning only ever adds, so a text that is not embedded keeps the score that its words earn.
"""

from typing import NamedTuple

from afore.index.relevance import WEAK_BELOW

RECORD_WORTH, HISTORY_WORTH = 3.0, 2.0
"""The strength of a whole unit of similarity. Of a session, only a part is embedded."""

FOUND_FROM = 0.3
"""The similarity at which a text is a match though it has none of the words."""

_UNRELATED = 0.2
_PLAIN_MATCH = 0.5
_GOOD_ALONE, _GOOD_WITH_WORDS = 0.55, 0.85


class Nearness(NamedTuple):
    """How near in meaning a record is to the question."""

    similarity: float
    """A cosine."""
    section: int | None = None
    """The place of its nearest section. None for the title and summary."""


class NearEvent(NamedTuple):
    """The event of a session that is nearest in meaning, and which of its texts is."""

    similarity: float
    number: int
    piece: int


def fused(strength: float, coverage: float, similarity: float, worth: float) -> float:
    """The strength of a match, given that of its words alone."""
    # A model makes little of an identifier, and sees no tool output. To have every word of the
    # question shows that a text is about it, and keeps a needle above texts that resemble it.
    if coverage > 0.99:
        similarity = max(similarity, _PLAIN_MATCH)
    return strength + worth * max(0.0, similarity - _UNRELATED)


def is_weak(coverage: float, similarity: float) -> bool:
    """Whether neither the words, nor the meaning, nor both together make a good match."""
    return (
        coverage < WEAK_BELOW
        and similarity < _GOOD_ALONE
        and coverage + similarity < _GOOD_WITH_WORDS
    )
