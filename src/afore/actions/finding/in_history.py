"""Searching history."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from afore.actions.catalog import Catalog
from afore.actions.earlier_fixes import fix_of, fixed_before
from afore.actions.episodes import EpisodeReader
from afore.actions.finding.candidates import Candidate, best_candidates
from afore.actions.finding.hits import HistoryHit, HitSource, SearchFilter
from afore.actions.history import History, Scope
from afore.actions.provenance.work import WorkTrees
from afore.agents.registry import agent_named, live_session
from afore.archive.events import answer_to, event_at, events_of, last_prompt
from afore.archive.outlines import episode_around
from afore.archive.sessions import (
    SessionFilter,
    find_sessions,
    has_transcript,
    session_called,
    session_lengths,
    session_rows,
    sessions_at,
)
from afore.base.periods import Period
from afore.base.text import CHARACTERS_PER_TOKEN, clip
from afore.base.values import replace
from afore.history.events import EventKind
from afore.history.stored import Session, StoredEvent
from afore.index.excerpts import EXCERPT_LENGTH, excerpt, terms_in
from afore.index.history.layout import Passages
from afore.index.history.matching import PassageFilter
from afore.index.history.ranking import rank_sessions
from afore.index.query import Query
from afore.index.relevance import WEAK_BELOW, Weights, on_scale
from afore.index.semantic.fusion import FOUND_FROM, is_weak

if TYPE_CHECKING:
    from afore.actions.meaning.question import Meaning

_SAME_ERROR_SCORE = 0.99
"""Above any match of words: this very error was fixed there."""
_ONLY_DATED_SCORE = 0.5
_REORDERED = 30
"""How many matches of words are weighed at least, when meaning may lift a low one."""


class _Place(NamedTuple):
    session: Session
    event: StoredEvent
    passage: int
    text: str | None = None
    """The part that was near in meaning, when that is what found it."""


class HistorySearch:
    """History, narrowed to a scope and a set of filters.

    Hits are made in two steps, as most of a hit's cost is spent only on those that are returned.
    """

    def __init__(
        self,
        history: History,
        scope: Scope,
        filters: SearchFilter,
        typed: str = "",
        meaning: "Meaning | None" = None,
    ) -> None:
        """`typed` is the query as it was given, which may be a pasted error."""
        self._typed = typed
        self._meaning = meaning
        self._history = history
        self._filters = filters
        self._places: dict[str, _Place] = {}
        agents = tuple(agent_named(name).name for name in filters.agents)
        self._sessions = replace(scope.sessions, agents=agents, file=filters.file)

    def count(self, period: Period | None) -> int:
        return len(session_rows(self._history.archive, self._sessions_in(period)))

    def hits(self, query: Query, period: Period | None, limit: int) -> list[HistoryHit]:
        """The best sessions, ready to be shown."""
        return self.completed(self.outlines(query, period, limit), query)

    def outlines(self, query: Query, period: Period | None, limit: int) -> list[HistoryHit]:
        """The best sessions, with their scores but not yet their texts."""
        fixes = self._earlier_fixes(period, limit)
        taken = {hit.session for hit in fixes}
        matches = self._matches(query, period, limit)
        return [*fixes, *(hit for hit in matches if hit.session not in taken)][:limit]

    def openings(self, period: Period, limit: int) -> list[HistoryHit]:
        """Outlines of each session's first prompt in `period`, for a question with only a time."""
        archive = self._history.archive
        hits = []
        for session in find_sessions(archive, self._sessions_in(period), limit):
            prompts = events_of(archive, session.row, [EventKind.PROMPT])
            days = ((p, self._history.env.local_time(p.time).date()) for p in prompts)
            if first := next((prompt for prompt, day in days if period.holds(day)), None):
                hits.append(self._outline(_Place(session, first, 0), _ONLY_DATED_SCORE))
        return hits

    def completed(self, outlines: list[HistoryHit], query: Query) -> list[HistoryHit]:
        trees = WorkTrees(self._history)
        trees.expect([self._places[hit.ref].session for hit in outlines])
        return [self._completed(hit, query, trees) for hit in outlines]

    def with_later_records(
        self, hits: list[HistoryHit], catalog: Catalog, query: Query
    ) -> list[HistoryHit]:
        from afore.actions.finding import later_records  # noqa: PLC0415 - only if there are records

        later, archive, done = later_records.LaterRecords(catalog, query), self._history.archive, []
        for hit in hits:
            session, event, *_ = self._places[hit.ref]
            # An output stands for its call, and its words are nobody's view.
            call = (event.call and event_at(archive, session.row, event.call)) or event
            said = [] if call is not event or hit.weak else [hit.text, hit.answer or ""]
            commands = [archive.text(call)] if call.kind is EventKind.COMMAND else []
            deed = later_records.Deed(
                session.id, hit.date, hit.project, said, commands, archive.changes(call)
            )
            found = later.of(deed.with_fix(hit.episode) if hit.episode else deed)
            done.append(replace(hit, later_records=found) if found else hit)
        return done

    def _matches(self, query: Query, period: Period | None, limit: int) -> list[HistoryHit]:
        archive, index = self._history.archive, self._history.index
        if index is None:
            return []
        lengths, wanted = partial(session_lengths, archive), self._passages_in(period)
        near = self._meaning.of_history(archive, wanted) if self._meaning else {}
        depth = max(limit, _REORDERED) if near else limit
        ranking = rank_sessions(index, query, wanted, depth, lengths)
        found = best_candidates(ranking, near, limit, needs_words=bool(query.phrases))
        sessions = sessions_at(archive, [candidate.session for candidate in found])
        # An index can be a step ahead of this view of the archive.
        hits = (
            self._judged(candidate, sessions[candidate.session], query, ranking.weights)
            for candidate in found
            if candidate.session in sessions
        )
        return [hit for hit in hits if hit]

    def _judged(
        self, found: Candidate, session: Session, query: Query, weights: Weights
    ) -> HistoryHit | None:
        """The event that has the words; or, if it has few, the one that is nearest in meaning."""
        archive, match, near = self._history.archive, found.match, found.near
        place, coverage, similarity = None, 0.0, None
        if match and (event := event_at(archive, session.row, match.number)):
            place, coverage = _Place(session, event, match.passage), weights.coverage(match.found)
            if coverage < WEAK_BELOW:
                coverage = weights.coverage(match.found | terms_in(self._text(place), query))
        is_nearer = near and near.similarity >= FOUND_FROM and coverage < WEAK_BELOW
        if self._meaning and near and is_nearer and not query.phrases:
            similarity = near.similarity
            if event := event_at(archive, session.row, near.number):
                # Words from another part of the session do not back this event up.
                coverage *= bool(place and abs(place.event.turn - event.turn) <= 1)
                place = _Place(session, event, 0, self._meaning.text_of(archive, event, near))
        weak = is_weak(coverage, similarity)
        return self._outline(place, on_scale(found.strength), weak=weak) if place else None

    def _earlier_fixes(self, period: Period | None, limit: int) -> list[HistoryHit]:
        """The failures that showed the error in the query, and were then fixed."""
        history, filters = self._history, self._filters
        if filters.tools or (filters.events and EventKind.OUTPUT not in filters.events):
            return []
        found = fixed_before(history, self._sessions_in(period), self._typed)[:limit]
        sessions = sessions_at(history.archive, [seen.session for seen in found])
        hits = []
        for seen in found:
            event = event_at(history.archive, seen.session, seen.failure)
            if event and (fix := fix_of(history, seen)):
                hit = self._outline(_Place(sessions[seen.session], event, 0), _SAME_ERROR_SCORE)
                hits.append(replace(hit, text=fix.error, episode=fix))
        return hits

    def _sessions_in(self, period: Period | None) -> SessionFilter:
        since, until = period.bounds(self._history.env.zone) if period else (None, None)
        return replace(self._sessions, since=since, until=until)

    def _passages_in(self, period: Period | None) -> PassageFilter:
        dated, is_narrowed = self._sessions_in(period), self._sessions != SessionFilter()
        return PassageFilter(
            sessions=session_rows(self._history.archive, dated) if is_narrowed else None,
            kinds=self._filters.events,
            tools=self._filters.tools,
            since=dated.since,
            until=dated.until,
            hidden_from=self._live_turn(),
        )

    def _live_turn(self) -> tuple[int, int] | None:
        """Where the calling agent's current turn starts: its own question is no answer."""
        name = live_session(self._history.env)
        session = session_called(self._history.archive, name, exactly=True) if name else None
        prompt = last_prompt(self._history.archive, session.row) if session else None
        return (prompt.session, prompt.number) if prompt else None

    def _text(self, place: _Place) -> str:
        if place.text:
            return place.text
        return Passages(self._history.archive.data(place.event)).text_at(place.passage)

    def _outline(self, place: _Place, score: float, *, weak: bool = False) -> HistoryHit:
        session, event, *_ = self._places[place.session.ref(place.event.number)] = place
        moment = self._history.env.local_time(event.time)
        return HistoryHit(
            ref=session.ref(event.number),
            source=HitSource.HISTORY,
            title=session.title,
            text="",
            score=round(score, 4),
            weak=weak,
            date=moment.date(),
            tokens=-(-event.size // CHARACTERS_PER_TOKEN),
            project=self._history.project_name(session),
            session=session.ref(),
            agent=session.agent,
            kind=event.kind,
            tool=event.tool,
            failed=bool(event.failed),
            time=moment.isoformat(),
            transcript_exists=has_transcript(self._history.archive, session.row),
        )

    def _completed(self, hit: HistoryHit, query: Query, trees: WorkTrees) -> HistoryHit:
        history, place = self._history, self._places[hit.ref]
        session, event, *_ = place
        episode = (
            None if hit.episode else episode_around(history.archive, session.row, event.number)
        )
        answer = answer_to(history.archive, event) if event.kind is EventKind.PROMPT else None
        return replace(
            hit,
            text=hit.text or excerpt(self._text(place), query),
            answer=clip(history.archive.text(answer), EXCERPT_LENGTH) if answer else None,
            episode=EpisodeReader(history, session).brief(episode) if episode else hit.episode,
            work=trees.of_turn(session, event.turn),
        )
