"""Searching history."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from afore.actions.earlier_fixes import fix_of, fixed_before
from afore.actions.episodes import EpisodeReader
from afore.actions.finding.hits import Filters, HistoryHit, Source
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
from afore.history.events import EventKind
from afore.history.recalled import without_recalled
from afore.history.stored import Session, StoredEvent
from afore.index.excerpts import EXCERPT_LENGTH, excerpt, terms_in
from afore.index.history.layout import passage
from afore.index.history.matching import PassageFilter
from afore.index.history.ranking import rank_sessions
from afore.index.query import Query
from afore.index.relevance import WEAK_BELOW, on_scale

_SAME_ERROR_SCORE = 0.99
"""Above any match of words: this very error was fixed there."""
_ONLY_DATED_SCORE = 0.5


class _Place(NamedTuple):
    session: Session
    event: StoredEvent
    passage: int


class HistorySearch:
    """History, narrowed to a scope and a set of filters.

    Hits are made in two steps, as most of a hit's cost is spent only on those that are returned.
    """

    def __init__(self, history: History, scope: Scope, filters: Filters, typed: str = "") -> None:
        """`typed` is the query as it was given, which may be a pasted error."""
        self._typed = typed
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

    def _matches(self, query: Query, period: Period | None, limit: int) -> list[HistoryHit]:
        archive, index = self._history.archive, self._history.index
        if index is None:
            return []
        lengths = partial(session_lengths, archive)
        ranking = rank_sessions(index, query, self._passages_in(period), limit, lengths)
        sessions = sessions_at(archive, [match.session for match in ranking.matches])
        hits = []
        for match in ranking.matches:
            # The index can be a step ahead of this view of the archive.
            event = event_at(archive, match.session, match.number)
            if event and match.session in sessions:
                place = _Place(sessions[match.session], event, match.passage)
                found = match.found
                if ranking.weights.coverage(found) < WEAK_BELOW:
                    found |= terms_in(self._text(place), query)
                weak = ranking.weights.coverage(found) < WEAK_BELOW
                hits.append(self._outline(place, on_scale(match.strength), weak=weak))
        return hits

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
        return passage(without_recalled(self._history.archive.text(place.event)), place.passage)

    def _outline(self, place: _Place, score: float, *, weak: bool = False) -> HistoryHit:
        session, event, _ = self._places[place.session.ref(place.event.number)] = place
        moment = self._history.env.local_time(event.time)
        return HistoryHit(
            ref=session.ref(event.number),
            source=Source.HISTORY,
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
        session, event, _ = place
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
