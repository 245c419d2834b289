"""Ranking sessions for a query.

tantivy picks the best passages. The sessions that hold them are then scored at three ranges: the
passage, the two turns around it, and the whole session. A question's words are often spread over
an ask and its answer, which no single event shows.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple

from tantivy import Occur, Searcher
from tantivy import Query as Clause

from afore.base.threads import side_by_side
from afore.base.values import frozen, replace
from afore.index.history.layout import session_of, split_address
from afore.index.history.matching import Matcher, PassageFilter
from afore.index.history.reader import HistoryIndex
from afore.index.query import Query, Term
from afore.index.relevance import Weights

_CANDIDATES = 150
_SCORED_SESSIONS = 20
_ROUNDS = 8
_POSTINGS = 200
_SPREAD_TERMS = 8
"""How many of the rarest terms are looked for beyond the best passages."""

PRESENCE = 0.6
"""The share of a match's worth that comes from being there at all, however long the passage."""
PAIR_SHARE = 0.65
PASSAGE_SHARE, TURNS_SHARE, SESSION_SHARE = 0.3, 0.4, 0.3
SESSION_SATURATION = 2.0
SESSION_LENGTH_POWER = 0.4
TOOL_WORTH = 0.8
"""What people and agents said answers more questions than what tools printed."""


@frozen
class SessionMatch:
    """A session, and its best passage."""

    session: int
    number: int
    passage: int
    strength: float
    found: frozenset[Term]
    """Terms seen in the two turns around the passage. A very common one may have been missed."""


@frozen
class Ranking:
    """Sessions, best first, and the weights by which to judge how much of the query each has."""

    matches: list[SessionMatch]
    weights: Weights


class _Posting(NamedTuple):
    score: float
    address: int
    turn: int
    is_talk: int


def rank_sessions(
    index: HistoryIndex,
    query: Query,
    wanted: PassageFilter,
    limit: int,
    lengths: Callable[[Collection[int]], dict[int, int]],
) -> Ranking:
    """The best `limit` sessions. `lengths` counts the events of sessions."""
    matcher = Matcher(index, query)
    candidates = _candidates(index, matcher, wanted, limit) if limit else {}
    if len(candidates) < limit and matcher.lead_with_all():
        candidates = _candidates(index, matcher, wanted, limit)
    sizes = lengths(list(candidates)[: max(limit, _SCORED_SESSIONS)])
    spread = _spread(index, matcher, replace(wanted, sessions=sizes)) if sizes else {}
    usual = sum(sizes.values()) / max(len(sizes), 1)
    matches = [
        _score(matcher, candidates[session], spread.get(session, {}), size / usual)
        for session, size in sizes.items()
    ]
    # Among equals the later session comes first, as the likelier to be still true.
    matches.sort(key=lambda match: (-round(match.strength, 4), -match.session))
    return Ranking(matches[:limit], matcher.weights)


def _candidates(
    index: HistoryIndex, matcher: Matcher, wanted: PassageFilter, limit: int
) -> dict[int, list[_Posting]]:
    """The best passages by session, best first, from `limit` sessions if that many match."""
    clauses = [_any_term(matcher, shard) for shard in range(len(index.shards))]
    conditions = matcher.conditions(wanted)
    page = max(_CANDIDATES, limit * 4)
    found: dict[int, list[_Posting]] = defaultdict(list)
    for _ in range(_ROUNDS):
        # One long session can fill a page, so the next page leaves out those already seen.
        others = [(Occur.MustNot, matcher.labelled("session", found))] if found else []
        postings = _best(index, clauses, conditions + others, page)
        for posting in postings:
            found[session_of(posting.address)].append(posting)
        if len(postings) < page or len(found) >= limit:
            break
    return found


def _any_term(matcher: Matcher, shard: int) -> Clause | None:
    """Scores passages that have one of the terms that are rare enough to go through."""
    leads, others = list[Clause](), list[Clause]()
    for term, worth in matcher.worths.of.items():
        if clause := matcher.clause(shard, term):
            (leads if term in matcher.leading else others).extend([
                Clause.boost_query(clause, worth * (1 - PRESENCE)),
                Clause.const_score_query(clause, worth * PRESENCE),
            ])  # fmt: skip
    for pair, worth in matcher.pair_worths.items():
        if clause := matcher.clause(shard, pair):
            others.append(Clause.boost_query(clause, worth * PAIR_SHARE))
    if not leads:
        return None
    lead = Clause.boolean_query([(Occur.Should, clause) for clause in leads])
    return Clause.boolean_query([(Occur.Must, lead), *((Occur.Should, c) for c in others)])


def _spread(
    index: HistoryIndex, matcher: Matcher, wanted: PassageFilter
) -> dict[int, dict[Term, list[_Posting]]]:
    """By session, the passages that have each of the rarest terms."""
    conditions = matcher.conditions(wanted)
    shards = range(len(index.shards))
    clauses = {term: [matcher.clause(s, term) for s in shards] for term in matcher.weights.of}
    present = [term for term in clauses if any(clauses[term])]
    found: dict[int, dict[Term, list[_Posting]]] = defaultdict(lambda: defaultdict(list))
    for term in sorted(present, key=lambda term: -matcher.weights.of[term])[:_SPREAD_TERMS]:
        for posting in _best(index, clauses[term], conditions, _POSTINGS):
            found[session_of(posting.address)][term].append(posting)
    return found


def _best(
    index: HistoryIndex,
    clauses: list[Clause | None],
    conditions: list[tuple[Occur, Clause]],
    limit: int,
) -> list[_Posting]:
    """The passages that score best over all shards, each of which has its own clause."""
    rows: list[tuple[float, int, int]] = []

    def search(shard: Searcher, clause: Clause) -> None:
        whole = Clause.boolean_query([(Occur.Must, clause), *conditions])
        hits = shard.search(whole, limit, count=False).hits
        places = [place for _, place in hits]
        columns = [shard.fast_field_values(name, places) for name in ("address", "turn")]
        rows.extend(list(zip([score for score, _ in hits], *columns, strict=True)))

    pairs = zip(index.shards, clauses, strict=True)
    side_by_side([partial(search, shard, clause) for shard, clause in pairs if clause])
    rows.sort(reverse=True)
    return [_Posting(score, address, turn >> 1, turn & 1) for score, address, turn in rows[:limit]]


def _score(
    matcher: Matcher,
    candidates: list[_Posting],
    spread: Mapping[Term, list[_Posting]],
    relative_length: float,
) -> SessionMatch:
    weights = matcher.worths
    by_turn: dict[int, dict[Term, float]] = defaultdict(dict)
    overall = 0.0
    damping = SESSION_SATURATION * relative_length**SESSION_LENGTH_POWER
    for term, postings in spread.items():
        total = 0.0
        for posting in postings:
            worth = (PRESENCE + (1 - PRESENCE) * posting.score) * _voice(posting)
            total += worth
            if worth > by_turn[posting.turn].get(term, 0.0):
                by_turn[posting.turn][term] = worth
        overall += weights.of[term] * total * (SESSION_SATURATION + 1) / (total + damping)

    def nearby(turn: int, other: int) -> tuple[float, set[Term]]:
        here, there = by_turn[turn], by_turn[other]
        terms = here.keys() | there.keys()
        return sum(weights.of[t] * max(here.get(t, 0), there.get(t, 0)) for t in terms), terms

    options = [
        (PASSAGE_SHARE * posting.score * _voice(posting) + TURNS_SHARE * worth, posting, terms)
        for posting in candidates
        for worth, terms in (nearby(posting.turn, posting.turn + step) for step in (-1, 1))
    ]
    local, best, terms = max(options, key=lambda option: (round(option[0], 5), -option[1].address))
    strength = (local + SESSION_SHARE * overall) / weights.total
    return SessionMatch(*split_address(best.address), strength, frozenset(terms - matcher.guessed))


def _voice(posting: _Posting) -> float:
    return 1.0 if posting.is_talk else TOOL_WORTH
