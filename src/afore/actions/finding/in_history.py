"""Searching history."""

from dataclasses import replace
from functools import partial

from afore.actions.earlier_fixes import fix_of, fixed_before
from afore.actions.episodes import EpisodeReader
from afore.actions.finding.hits import Filters, HistoryHit, Source
from afore.actions.history import History, Scope
from afore.actions.provenance.work import WorkTrees
from afore.agents.registry import agent_named, live_session
from afore.archive.events import event_at, events_of, last_prompt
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
from afore.base.text import CHARACTERS_PER_TOKEN
from afore.history.events import EventKind
from afore.history.recalled import without_recalled
from afore.history.stored import Session, StoredEvent
from afore.index.excerpts import excerpt
from afore.index.history.layout import passage
from afore.index.history.matching import PassageFilter
from afore.index.history.ranking import SessionMatch, rank_sessions
from afore.index.query import Query
from afore.index.relevance import WEAK_BELOW

_SAME_ERROR_SCORE = 0.99
"""Above any match of words: this very error was fixed there."""


class HistorySearch:
    """History, narrowed to a scope and a set of filters."""

    def __init__(self, history: History, scope: Scope, filters: Filters, typed: str = "") -> None:
        """`typed` is the query as it was given, which may be a pasted error."""
        self._typed = typed
        self._history = history
        self._filters = filters
        self._trees = WorkTrees(history)
        agents = tuple(agent_named(name).name for name in filters.agents)
        self._sessions = replace(scope.sessions, agents=agents, file=filters.file)

    def count(self, period: Period | None) -> int:
        return len(session_rows(self._history.archive, self._sessions_in(period)))

    def matches(self, query: Query, period: Period | None, limit: int) -> list[SessionMatch]:
        history = self._history
        if history.index is None:
            return []
        since, until = period.bounds(history.env.zone) if period else (None, None)
        is_narrowed = self._sessions != SessionFilter()
        wanted = PassageFilter(
            sessions=session_rows(history.archive, self._sessions) if is_narrowed else None,
            kinds=self._filters.events,
            tools=self._filters.tools,
            since=since,
            until=until,
            hidden_from=self._live_turn(),
        )
        lengths = partial(session_lengths, history.archive)
        return rank_sessions(history.index, query, wanted, limit, lengths)[:limit]

    def hits(self, query: Query, period: Period | None, limit: int) -> list[HistoryHit]:
        archive = self._history.archive
        hits = self._earlier_fixes(period, limit)
        matches = self.matches(query, period, limit)
        sessions = sessions_at(archive, [match.session for match in matches])
        self._trees.expect(list(sessions.values()))
        taken = {hit.session for hit in hits}
        for match in matches:
            # The index can be a step ahead of this view of the archive.
            event = event_at(archive, match.session, match.number)
            if event and match.session in sessions and sessions[match.session].ref() not in taken:
                text = passage(without_recalled(archive.text(event)), match.passage)
                hit = self._hit(sessions[match.session], event, excerpt(text, query))
                hits.append(
                    replace(hit, score=round(match.score, 4), weak=match.coverage < WEAK_BELOW)
                )
        return hits[:limit]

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
                hit = self._hit(sessions[seen.session], event, fix.error)
                hits.append(replace(hit, score=_SAME_ERROR_SCORE, episode=fix))
        return hits

    def openings(self, query: Query, period: Period, limit: int) -> list[HistoryHit]:
        """Each session's first prompt in `period`, for a question that only names a time."""
        archive = self._history.archive
        wanted = self._sessions_in(period)
        hits = []
        for session in find_sessions(archive, wanted, limit):
            prompts = events_of(archive, session.row, [EventKind.PROMPT])
            days = ((p, self._history.env.local_time(p.time).date()) for p in prompts)
            if first := next((prompt for prompt, day in days if period.holds(day)), None):
                hits.append(self._hit(session, first, excerpt(archive.text(first)[:2000], query)))
        return hits

    def _sessions_in(self, period: Period | None) -> SessionFilter:
        since, until = period.bounds(self._history.env.zone) if period else (None, None)
        return replace(self._sessions, since=since, until=until)

    def _live_turn(self) -> tuple[int, int] | None:
        """Where the calling agent's current turn starts: its own question is no answer."""
        name = live_session(self._history.env)
        session = session_called(self._history.archive, name, exactly=True) if name else None
        prompt = last_prompt(self._history.archive, session.row) if session else None
        return (prompt.session, prompt.number) if prompt else None

    def _hit(self, session: Session, event: StoredEvent, text: str) -> HistoryHit:
        moment = self._history.env.local_time(event.time)
        episode = episode_around(self._history.archive, session.row, event.number)
        return HistoryHit(
            ref=session.ref(event.number),
            source=Source.HISTORY,
            title=session.title,
            text=text,
            score=0.5,
            weak=False,
            date=moment.date(),
            tokens=-(-event.size // CHARACTERS_PER_TOKEN),
            project=self._history.project_name(session),
            session=session.ref(),
            agent=session.agent,
            kind=event.kind,
            tool=event.tool,
            failed=bool(event.failed),
            time=moment.isoformat(),
            episode=EpisodeReader(self._history, session).brief(episode) if episode else None,
            transcript_exists=has_transcript(self._history.archive, session.row),
            work=self._trees.of_turn(session, event.turn),
        )
