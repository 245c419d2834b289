"""The sessions that a question's words or its meaning lead to, before they are hits."""

from collections.abc import Mapping
from heapq import nlargest
from typing import NamedTuple

from afore.index.history.ranking import Ranking, SessionMatch
from afore.index.semantic.fusion import FOUND_FROM, HISTORY_WORTH, NearEvent, fused


class Candidate(NamedTuple):
    """A session, with what each way of searching found in it. At least one found something."""

    session: int
    strength: float
    match: SessionMatch | None
    near: NearEvent | None


def best_candidates(
    ranking: Ranking, near: Mapping[int, NearEvent], limit: int, *, needs_words: bool
) -> list[Candidate]:
    """Best first. With `needs_words`, meaning only reorders what the words found."""
    matches = {match.session: match for match in ranking.matches}

    def candidate(session: int) -> Candidate:
        match, nearest = matches.get(session), near.get(session)
        strength = match.strength if match else 0.0
        if near:
            coverage = ranking.weights.coverage(match.found) if match else 0.0
            similarity = nearest.similarity if nearest else 0.0
            strength = fused(strength, coverage, similarity, HISTORY_WORTH)
        return Candidate(session, strength, match, nearest)

    others = (s for s in near if s not in matches and near[s].similarity >= FOUND_FROM)
    sessions = [*matches, *(() if needs_words else sorted(others, reverse=True))]
    return nlargest(limit, map(candidate, sessions), key=lambda found: round(found.strength, 4))
