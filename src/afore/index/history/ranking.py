"""Ranking sessions for a query.

tantivy picks the best passages. The sessions that hold them are then scored at three ranges: the
passage, the two turns around it, and the whole session. A question's words are often spread over
an ask and its answer, which no single event shows.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

from tantivy import DocAddress, Occur
from tantivy import Query as Clause

from afore.base.values import frozen
from afore.history.events import EventKind
from afore.index.history.layout import split_address
from afore.index.history.matching import Matcher, PassageFilter
from afore.index.history.reader import HistoryIndex
from afore.index.query import Query, Term
from afore.index.relevance import on_scale

_CANDIDATES = 120
_SPARE_SESSIONS = 10
_ROUNDS = 8
_POSTINGS = 400
_IN_FRONT = 64.0
"""Added to a score so that candidates are never cut from a list of postings. Above any real one."""

PRESENCE = 0.5
"""The share of a match's worth that comes from being there at all, however long the passage."""
PAIR_SHARE = 0.5
PASSAGE_SHARE, TURNS_SHARE, SESSION_SHARE = 0.3, 0.4, 0.3
SESSION_SATURATION = 1.2
SESSION_LENGTH_NORM = 0.75
TOOL_WORTH = 0.8
"""What people and agents said answers more questions than what tools printed."""

_TALK = (EventKind.PROMPT, EventKind.REPLY, EventKind.THINKING)


@frozen
class SessionMatch:
    """A session, and its best passage."""

    session: int
    number: int
    passage: int
    strength: float
    coverage: float

    @property
    def score(self) -> float:
        return on_scale(self.strength)


@dataclass
class _Passage:
    turn: int
    worth: dict[Term, float] = field(default_factory=dict)


def rank_sessions(
    index: HistoryIndex,
    query: Query,
    wanted: PassageFilter,
    limit: int,
    lengths: Callable[[Collection[int]], dict[int, int]],
) -> list[SessionMatch]:
    """At least the best `limit` sessions, best first. `lengths` counts the events of sessions."""
    matcher = Matcher(index, query)
    if not limit or not any(term in matcher.clauses for term in query.terms):
        return []
    candidates = _candidates(index, matcher, wanted, limit)
    in_order = dict.fromkeys(split_address(address)[0] for address in candidates)
    sessions = list(in_order)[: limit + _SPARE_SESSIONS]
    passages = _postings(index, matcher, replace(wanted, sessions=sessions), candidates)
    sizes = lengths(sessions)
    usual = sum(sizes.values()) / max(len(sizes), 1)
    matches = [
        _score(matcher, found, sizes[session] / usual)
        for session, found in passages.items()
        if session in sizes
    ]
    # Among equals the later session comes first, as the likelier to be still true.
    return sorted(matches, key=lambda match: (-round(match.strength, 6), -match.session))


def _candidates(
    index: HistoryIndex, matcher: Matcher, wanted: PassageFilter, limit: int
) -> list[int]:
    """The addresses of the best passages, from `limit` sessions if that many match."""
    weights = {pair: PAIR_SHARE * weight for pair, weight in matcher.pair_weights.items()}
    weights |= matcher.weights.of
    scored = []
    for term, clause in matcher.clauses.items():
        scored.append(Clause.boost_query(clause, weights[term] * (1 - PRESENCE)))
        if term in matcher.weights.of:
            scored.append(Clause.const_score_query(clause, weights[term] * PRESENCE))
    conditions = [
        (Occur.Must, Clause.boolean_query([(Occur.Should, clause) for clause in scored])),
        *matcher.conditions(wanted),
    ]
    page = max(_CANDIDATES, limit * 4)
    addresses: list[int] = []
    sessions: set[int] = set()
    for _ in range(_ROUNDS):
        # One long session can fill a page, so the next page leaves out those already seen.
        others = [(Occur.MustNot, matcher.labelled("session", sessions))] if sessions else []
        hits = index.searcher.search(
            Clause.boolean_query(conditions + others), page, count=False
        ).hits
        addresses += _values(index, "address", hits)
        sessions = {split_address(address)[0] for address in addresses}
        if len(hits) < page or len(sessions) >= limit:
            break
    return addresses


def _postings(
    index: HistoryIndex, matcher: Matcher, wanted: PassageFilter, candidates: list[int]
) -> dict[int, dict[int, _Passage]]:
    """By session and address, what each term is worth in the passages that have it."""
    conditions = [
        *matcher.conditions(wanted),
        (Occur.Should, Clause.const_score_query(matcher.at(candidates), 2 * _IN_FRONT)),
        (Occur.Should, Clause.const_score_query(matcher.labelled("kind", _TALK), _IN_FRONT)),
    ]
    found: dict[int, dict[int, _Passage]] = defaultdict(dict)
    for term, clause in matcher.clauses.items():
        clauses = Clause.boolean_query([(Occur.Must, clause), *conditions])
        hits = index.searcher.search(clauses, len(candidates) + _POSTINGS, count=False).hits
        places = zip(
            hits, _values(index, "address", hits), _values(index, "turn", hits), strict=True
        )
        for (score, _), address, turn in places:
            bonuses, frequency = divmod(score, _IN_FRONT)
            worth = PRESENCE + (1 - PRESENCE) * frequency
            passages = found[split_address(address)[0]]
            if address not in passages:
                passages[address] = _Passage(turn)
            passages[address].worth[term] = worth if bonuses % 2 else worth * TOOL_WORTH
    return found


def _values(index: HistoryIndex, name: str, hits: list[tuple[float, DocAddress]]) -> list[int]:
    return index.searcher.fast_field_values(name, [place for _, place in hits])  # type: ignore[return-value]


def _score(matcher: Matcher, passages: dict[int, _Passage], relative_length: float) -> SessionMatch:
    # Window N is turns N and N + 1, so that every turn is in two windows.
    windows: dict[int, dict[Term, float]] = defaultdict(dict)
    totals: dict[Term, float] = defaultdict(float)
    for passage in passages.values():
        for term, worth in passage.worth.items():
            totals[term] += worth
            for window in (windows[passage.turn - 1], windows[passage.turn]):
                window[term] = max(window.get(term, 0.0), worth)
    around = {turn: _strength(matcher, window.items()) for turn, window in windows.items()}

    def local_strength(address: int) -> float:
        passage = passages[address]
        own = _strength(matcher, passage.worth.items())
        return PASSAGE_SHARE * own + TURNS_SHARE * max(
            around[passage.turn - 1], around[passage.turn]
        )

    best = max(sorted(passages), key=local_strength)
    damping = SESSION_SATURATION * (
        1 - SESSION_LENGTH_NORM + SESSION_LENGTH_NORM * math.sqrt(relative_length)
    )
    overall = (
        (t, total * (SESSION_SATURATION + 1) / (total + damping)) for t, total in totals.items()
    )
    turn = passages[best].turn
    coverage = max(
        matcher.weights.coverage([term for term in windows[start] if term in matcher.weights.of])
        for start in (turn - 1, turn)
    )
    strength = local_strength(best) + SESSION_SHARE * _strength(matcher, overall)
    return SessionMatch(*split_address(best), strength, coverage)


def _strength(matcher: Matcher, worths: Iterable[tuple[Term, float]]) -> float:
    terms, pairs = matcher.weights.of, matcher.pair_weights
    total = sum(
        worth * (terms[term] if term in terms else PAIR_SHARE * pairs[term])
        for term, worth in worths
    )
    return total / matcher.weights.total
