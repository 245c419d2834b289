"""What a search of history finds, as hits."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from afore.agents.events import EventKind
from afore.agents.registry import agent_named
from afore.base.strings import CHARACTERS_PER_TOKEN
from afore.base.values import replace
from afore.history.commits import may_commit
from afore.history.opening import History, Scope
from afore.history.searching import HistorySearch, Match
from afore.recall.hits import CommitHit, HistoryHit, Hit, HitSource, SearchFilter
from afore.recall.later_records import LaterRecords, PastAction
from afore.records.catalog import Catalog
from afore.text.dates import Period
from afore.text.query import Query

if TYPE_CHECKING:
    from afore.history.near_turns import NearTurns


class HistoryHits:
    """Hits come without their texts at first, and only those that are returned are completed."""

    def __init__(
        self,
        history: History,
        scope: Scope,
        filters: SearchFilter,
        typed: str,
        near_turns: "NearTurns | None" = None,
    ) -> None:
        agents = tuple(agent_named(name).name for name in filters.agents)
        sessions = replace(scope.sessions, agents=agents, file=filters.file)
        self._history = history
        self._search = HistorySearch(
            history,
            sessions,
            typed,
            kinds=filters.events,
            tools=filters.tools,
            near_turns=near_turns,
        )
        self._matches: dict[str, Match] = {}

    def count(self, period: Period | None) -> int:
        return self._search.count(period)

    def hits(self, query: Query, period: Period | None, limit: int) -> list[HistoryHit]:
        return [self._hit(match) for match in self._search.find(query, period, limit)]

    def openings(self, period: Period, limit: int) -> list[HistoryHit]:
        return [self._hit(match) for match in self._search.openings(period, limit)]

    def completed(self, hits: list[HistoryHit], query: Query) -> list[HistoryHit]:
        # Finding a hit again without its fix must not take the fix from the first.
        matches = [self._matches[hit.ref]._replace(fix=hit.episode) for hit in hits]
        return [
            replace(
                hit,
                text=details.text,
                answer="\n".join(each.text for each in details.conclusions) or None,
                conclusions=details.conclusions,
                episode=details.episode,
                failed=hit.failed or details.applied is False,
                applied=details.applied,
                work=details.work,
            )
            for hit, details in zip(hits, self._search.details(matches, query), strict=True)
        ]

    def with_later_records(
        self, hits: list[HistoryHit], catalog: Catalog, query: Query
    ) -> list[HistoryHit]:
        later, history, done = LaterRecords(catalog, query), self._history, []
        for hit in hits:
            session, event, *_ = self._matches[hit.ref]
            # An output stands for its call, and its words are nobody's view.
            call = history.call_of(event)
            said = [] if call is not event or hit.weak else [hit.text, hit.answer or ""]
            commands = [history.text(call)] if call.kind is EventKind.COMMAND else []
            action = PastAction(
                session.id, hit.date, hit.project, said, commands, history.changes(call)
            )
            found = later.of(action.with_fix(hit.episode) if hit.episode else action)
            done.append(replace(hit, later_records=found) if found else hit)
        return done

    def with_commits(self, hits: list[HistoryHit], commits: list[CommitHit]) -> list[Hit]:
        """Both together. A commit that a hit of history made or shows is part of that hit."""
        joined: list[Hit] = []
        for hit in hits:
            fitting = (each for each in commits if each.weak or not hit.weak)
            if commit := next(filter(self._shown_by(hit), fitting), None):
                commits = [each for each in commits if each is not commit]
                joined.append(replace(hit, commit=commit, score=max(hit.score, commit.score)))
            else:
                joined.append(hit)
        return [*joined, *commits]

    def _shown_by(self, hit: HistoryHit) -> Callable[[CommitHit], bool]:
        session, event, *_ = self._matches[hit.ref]
        # "Commit it" is often a turn of its own.
        made = [
            commit
            for output, commit in self._history.commits_made(session)
            if 0 <= output.turn - event.turn <= 1
        ]
        # A rebase or an amendment changes the id.
        subjects, text = {commit.subject for commit in made}, self._history.text(event)

        def is_shown(commit: CommitHit) -> bool:
            sha = commit.ref.removeprefix("commit:")
            is_made = commit.title in subjects or any(sha.startswith(each.sha) for each in made)
            is_quoted = commit.title in text and (sha[:7] in text or may_commit(text))
            return commit.project == hit.project and (is_made or is_quoted)

        return is_shown

    def _hit(self, match: Match) -> HistoryHit:
        session, event = match.session, match.event
        self._matches[session.ref(event.number)] = match
        moment = self._history.env.local_time(event.time)
        return HistoryHit(
            ref=session.ref(event.number),
            source=HitSource.HISTORY,
            title=session.title,
            text="",
            score=round(match.score, 4),
            weak=match.weak,
            date=moment.date(),
            tokens=-(-event.size // CHARACTERS_PER_TOKEN),
            project=self._history.project_name(session),
            session=session.ref(),
            agent=session.agent,
            kind=event.kind,
            tool=event.tool,
            failed=bool(event.failed),
            time=moment.isoformat(),
            transcript_exists=self._history.has_transcript(session),
            episode=match.fix,
        )
