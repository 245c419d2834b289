"""Ranking the turns of history for a query.

A question is answered by what people and agents said, so a turn is scored mostly by its talk. Tool
output has so many words that some passage of it matches any question. It therefore counts for
little, unless it holds the query word for word: then the query was pasted, and it comes first.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from tantivy import Occur, Searcher
from tantivy import Query as Clause

from afore.base.processes import side_by_side
from afore.base.values import replace
from afore.history.index.layout import session_of, split_address, turn_name
from afore.history.index.matching import Body, Condition, Matcher, PassageFilter
from afore.history.index.reader import HistoryIndex
from afore.text.query import Query, Term
from afore.text.ranking import (
    FEWEST_PLAIN_RUNS,
    HISTORY_PAIR_SHARE,
    LONG_HISTORY,
    PASSAGE_SHARE,
    PRESENCE,
    SESSION_BM25,
    SESSION_SHARE,
    SHORT_SESSION,
    TOOL_WORTH,
    VERBATIM_FROM,
    WEAK_BELOW,
)

_CANDIDATES = 70
_ROUNDS = 8
_POSTINGS = 400
_SPREAD_TERMS = 8
_RUNS_SPARED = 0.7
_EXACT_BITS = 24
"""A score is a 32-bit float, which can carry this many flags."""

TurnKey = tuple[int, int]
"""A session's row and a turn's number."""


class Passage(NamedTuple):
    """A piece of one event."""

    number: int
    position: int
    found: frozenset[Term]
    is_talk: bool


class TurnMatch(NamedTuple):
    """A turn that has some of the query's terms."""

    session: int
    turn: int
    strength: float
    found: frozenset[Term]
    """The terms in its talk, or in `passage` if there is one."""
    verbatim: float
    """How much of the query it holds word for word, from `VERBATIM_FROM` to 1; or else 0."""
    passage: Passage | None = None
    """None when it is the talk as a whole that matches."""


class _Posting(NamedTuple):
    score: float
    address: int
    turn: int
    is_talk: int

    @property
    def key(self) -> TurnKey:
        return session_of(self.address), self.turn


class TurnRanker:
    """One query and its filters, held against the index."""

    def __init__(self, index: HistoryIndex, query: Query, wanted: PassageFilter) -> None:
        self._query = query
        self._wanted = wanted
        self._matcher = matcher = Matcher(index, query)
        # A turn is of no one kind or tool.
        self._has_talk = not (wanted.kinds or wanted.tools)
        self.is_long = matcher.talk.texts >= LONG_HISTORY
        self.weights = (matcher.talk if self.is_long else matcher.passages).weights
        """The rarity of the query's terms, by which to judge how much of it a text has."""
        self.unheard = 1 - self.weights.coverage(matcher.talk.present_terms())
        """The share of the query that nobody has ever said."""

    def matches(
        self, limit: int, lengths: Callable[[Collection[int]], dict[int, int]]
    ) -> list[TurnMatch]:
        """The best turns of at least `limit` sessions. `lengths` counts the events of sessions."""
        talk = dict(self._talk_matches(limit, lengths)) if self._has_talk else {}
        passages = self._passage_matches(limit, talk)
        # Talk with no passage has its words outside the dates, or lacks a quoted phrase.
        return [self._joined(talk.get(key), passage) for key, passage in passages.items()]

    def passages_in(self, turns: Collection[TurnKey]) -> dict[TurnKey, list[Passage]]:
        """The passages of these turns that have any of the terms, in order."""
        body, found = self._matcher.passages, defaultdict(list)
        terms = self._terms_held(body, self._within(turns), _POSTINGS * len(turns))
        for posting in sorted(terms, key=lambda posting: posting.address):
            session, number, position = split_address(posting.address)
            found[session, posting.turn].append(
                Passage(number, position, terms[posting], bool(posting.is_talk))
            )
        return found

    def _joined(self, talk: TurnMatch | None, passage: TurnMatch) -> TurnMatch:
        """One turn, from the match of its talk and that of its best passage."""
        if not self._has_talk:
            return passage
        strength = PASSAGE_SHARE * passage.strength
        strength += (1 - PASSAGE_SHARE) * talk.strength if talk else 0.0
        if passage.verbatim:
            is_said = talk and talk.verbatim >= passage.verbatim
            strength = max(strength, passage.strength * (1.0 if is_said else TOOL_WORTH))
        if talk is None or talk.verbatim < passage.verbatim:
            return passage._replace(strength=strength)
        in_talk, in_passage = (self.weights.coverage(match.found) for match in (talk, passage))
        is_output_better = not talk.verbatim and in_passage > max(2 * in_talk, WEAK_BELOW)
        return (passage if is_output_better else talk)._replace(strength=strength)

    def _talk_matches(
        self, limit: int, lengths: Callable[[Collection[int]], dict[int, int]]
    ) -> Iterator[tuple[TurnKey, TurnMatch]]:
        body = self._matcher.talk
        candidates = self._candidates(body, limit, presence=0.0)
        sizes = lengths(list(candidates))
        overall = self._session_scores(sizes) if sizes else {}
        postings = [posting for session in sizes for posting in candidates[session]]
        for posting, found, verbatim in self._examined(body, postings):
            session = session_of(posting.address)
            share = SESSION_SHARE * min(1.0, SHORT_SESSION / max(sizes[session], 1))
            score = (1 - share) * posting.score + share * overall.get(session, 0.0)
            yield posting.key, TurnMatch(*posting.key, score / body.worths.total, found, verbatim)

    def _passage_matches(self, limit: int, turns: Collection[TurnKey]) -> dict[TurnKey, TurnMatch]:
        """The best passage of each of `turns`, and of the turns that have the best passages."""
        body, matches = self._matcher.passages, dict[TurnKey, TurnMatch]()
        candidates = self._candidates(body, limit, PRESENCE)
        postings = [posting for its in candidates.values() for posting in its]
        waiting = set(turns) - {posting.key for posting in postings}
        every = self._query.terms
        clauses = [_any_term(body, n, every, PRESENCE) for n in body.numbers]
        for _ in range(_ROUNDS):
            page = _best(body, clauses, self._within(waiting), 4 * len(waiting))
            if not page:
                break
            postings += {posting.key: posting for posting in reversed(page)}.values()
            waiting -= {posting.key for posting in page}
        for posting, found, verbatim in self._examined(body, postings):
            if posting.key not in matches or verbatim > matches[posting.key].verbatim:
                passage = Passage(*split_address(posting.address)[1:], found, bool(posting.is_talk))
                strength = posting.score / body.worths.total
                matches[posting.key] = TurnMatch(*posting.key, strength, found, verbatim, passage)
        return matches

    def _within(self, turns: Iterable[TurnKey]) -> list[Condition]:
        among = self._matcher.labelled("turn", (turn_name(*turn) for turn in turns))
        return [_required(among), *self._matcher.conditions(self._wanted, self._matcher.passages)]

    def _candidates(self, body: Body, limit: int, presence: float) -> dict[int, list[_Posting]]:
        """The best texts by session, best first, from `limit` sessions if that many match."""
        conditions = self._matcher.conditions(self._wanted, body)
        page = max(_CANDIDATES, limit * 4)
        found: dict[int, list[_Posting]] = defaultdict(list)
        for leading in dict.fromkeys([body.rarest_terms(), frozenset(self._query.terms)]):
            clauses = [_any_term(body, shard, leading, presence) for shard in body.numbers]
            for _ in range(_ROUNDS):
                # One long session can fill a page, so the next leaves out those already seen.
                seen = [(Occur.MustNot, self._matcher.labelled("session", found))] if found else []
                postings = _best(body, clauses, conditions + seen, page)
                for posting in postings:
                    found[session_of(posting.address)].append(posting)
                if len(postings) < page or len(found) >= limit:
                    break
            if len(found) >= limit:
                break
        return found

    def _session_scores(self, sizes: Mapping[int, int]) -> dict[int, float]:
        """BM25 of each session, in which a turn that has a term is one mention of it."""
        body = self._matcher.talk
        conditions = self._matcher.conditions(replace(self._wanted, sessions=sizes), body)
        usual = sum(sizes.values()) / len(sizes) or 1.0
        scores: dict[int, float] = defaultdict(float)
        for term in body.present_terms()[:_SPREAD_TERMS]:
            mentions: dict[int, float] = defaultdict(float)
            for posting in _best(body, [body.clause(0, term)], conditions, _POSTINGS):
                mentions[session_of(posting.address)] += posting.score
            for session, count in mentions.items():
                dilution = SESSION_BM25.dilution(sizes[session] / usual)
                scores[session] += body.worths.of[term] * SESSION_BM25.saturated(count / dilution)
        return scores

    def _examined(
        self, body: Body, postings: Sequence[_Posting]
    ) -> Iterator[tuple[_Posting, frozenset[Term], float]]:
        """Each text with the terms that it has, and how much of the query it has word for word."""
        among = [_required(self._matcher.addressed(posting.address for posting in postings))]
        terms = {p.address: its for p, its in self._terms_held(body, among, len(postings)).items()}
        needed = VERBATIM_FROM
        if self._query.is_plain and self._query.runs:
            needed = max(needed, min(1.0, round(FEWEST_PLAIN_RUNS / len(self._query.runs), 2)))
        shares = self._runs_held(body, among, len(postings), needed)
        for posting in postings:
            found, share = terms.get(posting.address, frozenset()), shares.get(posting.address, 0)
            found -= self._matcher.guessed
            if self._query.is_keywords:
                share = 1.0 if self.weights.is_complete(found) else 0.0
            yield posting, found, share if share >= needed else 0.0

    def _runs_held(
        self, body: Body, among: list[Condition], limit: int, needed: float
    ) -> dict[int, float]:
        """The share of the runs that each text has, by its address. Mostly none has enough."""
        spared, shards = needed * _RUNS_SPARED, len(body.shards)
        likely = _best(body, [body.runs(spared)] * shards, among, 1)
        if not likely or round(likely[0].score + spared, 2) < needed:
            return {}
        held = _best(body, [body.runs()] * shards, among, limit)
        return {posting.address: round(posting.score, 2) for posting in held}

    def _terms_held(
        self, body: Body, conditions: list[Condition], limit: int
    ) -> dict[_Posting, frozenset[Term]]:
        """Which terms each text has. Each term scores one bit, so one search tells for many."""
        terms = body.present_terms()
        held: dict[_Posting, frozenset[Term]] = defaultdict(frozenset)
        for start in range(0, len(terms), _EXACT_BITS):
            bits = {term: 1 << at for at, term in enumerate(terms[start : start + _EXACT_BITS])}
            clauses = [
                _any(
                    Clause.const_score_query(clause, bit)
                    for term, bit in bits.items()
                    if (clause := body.clause(shard, term))
                )
                for shard in body.numbers
            ]
            flagged: dict[float, frozenset[Term]] = {}
            for score, *place in _best(body, clauses, conditions, limit):
                if score not in flagged:
                    flagged[score] = frozenset(t for t, bit in bits.items() if int(score) & bit)
                posting = _Posting(0, *place)
                held[posting] = held[posting] | flagged[score] if start else flagged[score]
        return held


def _any_term(body: Body, shard: int, leading: Collection[Term], presence: float) -> Clause | None:
    """Scores the texts that have one of the `leading` terms."""
    leads, others = list[Clause](), list[Clause]()
    for term, worth in body.worths.of.items():
        if clause := body.clause(shard, term):
            clauses = leads if term in leading else others
            clauses.append(Clause.boost_query(clause, worth * (1 - presence)))
            if presence:
                clauses.append(Clause.const_score_query(clause, worth * presence))
    for pair, worth in body.pair_worths.items():
        if clause := body.clause(shard, pair):
            others.append(Clause.boost_query(clause, worth * HISTORY_PAIR_SHARE))
    lead = _any(leads)
    return lead and Clause.boolean_query([(Occur.Must, lead), *((Occur.Should, c) for c in others)])


def _any(clauses: Iterable[Clause]) -> Clause | None:
    options = [(Occur.Should, clause) for clause in clauses]
    return Clause.boolean_query(options) if options else None


def _required(clause: Clause) -> Condition:
    return Occur.Must, Clause.const_score_query(clause, 0.0)


def _best(
    body: Body, clauses: list[Clause | None], conditions: list[Condition], limit: int
) -> list[_Posting]:
    """The texts that score best over all shards, each of which has its own clause."""
    rows: list[tuple[float, int, int]] = []

    def search(shard: Searcher, clause: Clause) -> None:
        whole = Clause.boolean_query([(Occur.Must, clause), *conditions])
        hits = shard.search(whole, limit, count=False).hits
        places = [place for _, place in hits]
        columns = [shard.fast_field_values(name, places) for name in ("address", "turn")]
        rows.extend(list(zip([score for score, _ in hits], *columns, strict=True)))

    pairs = zip(body.shards, clauses, strict=True)
    side_by_side([partial(search, s.searcher, clause) for s, clause in pairs if clause and limit])
    rows.sort(reverse=True)
    return [_Posting(score, address, turn >> 1, turn & 1) for score, address, turn in rows[:limit]]
