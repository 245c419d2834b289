"""Searching history: which sessions a question leads to, and what each hit shows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from afore.agents.events import EventKind
from afore.agents.registry import live_session
from afore.base.values import replace
from afore.history.archive.events import (
    Turn,
    edit_applied,
    event_at,
    events_of,
    last_prompt,
    turn_at,
)
from afore.history.archive.file_events import edits_in_turn, is_applied, touches_in
from afore.history.archive.outlines import episode_around, episodes_between
from afore.history.archive.sessions import (
    find_sessions,
    session_called,
    session_lengths,
    session_recency,
    session_rows,
    sessions_at,
)
from afore.history.failures.episodes import Episode
from afore.history.failures.reports import (
    EpisodeBrief,
    EpisodeReader,
    error_of,
    fix_of,
    fixed_before,
    text_at,
)
from afore.history.index.layout import SAID, Passages
from afore.history.index.matching import PassageFilter
from afore.history.index.ranking import Passage, TurnKey, TurnMatch, TurnRanker
from afore.history.model import Conclusion, Session, SessionFilter, StoredEvent
from afore.history.opening import History
from afore.history.provenance.work import Work, WorkTrees
from afore.semantic.fusion import NearEvent, fused, is_weak
from afore.text.dates import Period
from afore.text.excerpts import EXCERPT_LENGTH, best_sentences, excerpt, terms_in
from afore.text.query import Query
from afore.text.ranking import (
    FOUND_FROM,
    HISTORY_GAIN,
    MOST_UNHEARD,
    NEARLY_ALL,
    ONLY_DATED_SCORE,
    SAME_ERROR_SCORE,
    SAME_SUBJECT,
    STRONG,
    STRONG_WITH_SIMILARITY,
    WEAK_BELOW,
)
from afore.text.recalled import without_recalled
from afore.text.relevance import Weights, on_scale

if TYPE_CHECKING:
    from afore.history.near_turns import NearTurns

_MOST_TURNS = 6
"""How many of a session's turns are kept, to show the conclusions of those that have one."""
_REORDERED = 30
"""How many matches of words are weighed at least, when meaning may lift a low one."""
_FIRST_ROOM, _LATER_ROOM = 1200, 560
"""The characters of text and answer in the first hit, and in each of the others."""
_MOST_CONCLUSIONS = 3
_ASK_LENGTH = 200
_MOST_EPISODES = 20
_DIAGNOSIS_WITHIN = 6


class Match(NamedTuple):
    """The event that stands for a session that was found."""

    session: Session
    event: StoredEvent
    score: float = 0.0
    weak: bool = False
    fix: EpisodeBrief | None = None
    """Set when the event showed the very error that the query holds, which was then fixed."""
    passage: int = 0
    text: str | None = None
    """The part that was near in meaning, when that is what found it."""
    other_turns: Sequence[tuple[int, float]] = ()
    """The session's next best turns, each with its strength as a share of this one's."""


class Details(NamedTuple):
    """What a match shows: its words, conclusions and episode, and the fate of its edits."""

    text: str
    conclusions: tuple[Conclusion, ...]
    episode: EpisodeBrief | None
    applied: bool | None
    work: Work | None


class _Candidate(NamedTuple):
    """A turn, with what each way of searching found in it. At least one found something."""

    key: TurnKey
    strength: float
    match: TurnMatch | None
    near: NearEvent | None = None

    @property
    def rank(self) -> tuple[float, float, int, int]:
        session, turn = self.key
        return self.match.verbatim if self.match else 0.0, round(self.strength, 4), session, -turn


class HistorySearch:
    """History, narrowed to some sessions, kinds of event and tools.

    Finding and `details` are two steps, as most of the cost is spent only on what is returned.
    """

    def __init__(
        self,
        history: History,
        sessions: SessionFilter,
        typed: str,
        *,
        kinds: tuple[EventKind, ...],
        tools: tuple[str, ...],
        near_turns: "NearTurns | None",
    ) -> None:
        """`typed` is the query as it was given, which may be a pasted error."""
        self._history = history
        self._sessions = sessions
        self._typed = typed
        self._kinds = kinds
        self._tools = tools
        self._near_turns = near_turns
        self._weights: dict[Query, Weights] = {}
        self._turn_at = cache(partial(turn_at, history.archive))

    def count(self, period: Period | None) -> int:
        return len(session_rows(self._history.archive, self._sessions_in(period)))

    def find(self, query: Query, period: Period | None, limit: int) -> list[Match]:
        """The best sessions, best first."""
        matches = self._matches(query, period, limit)
        fixes = self._earlier_fixes(period, limit, matches)
        taken = {fix.session.row for fix in fixes}
        return [*fixes, *(each for each in matches if each.session.row not in taken)][:limit]

    def openings(self, period: Period, limit: int) -> list[Match]:
        """Each session's first prompt in `period`, for a question with only a time."""
        archive = self._history.archive
        hits = []
        for session in find_sessions(archive, self._sessions_in(period), limit):
            prompts = events_of(archive, session.row, [EventKind.PROMPT])
            days = ((p, self._history.env.local_time(p.time).date()) for p in prompts)
            if first := next((prompt for prompt, day in days if period.holds(day)), None):
                hits.append(Match(session, first, ONLY_DATED_SCORE))
        return hits

    def details(self, matches: list[Match], query: Query) -> list[Details]:
        """What each one shows. The first has the most room."""
        weights = self._weights.get(query) or Weights(dict.fromkeys(query.terms, 1.0))
        reader = _DetailReader(self._history, query, weights, self._turn_at)
        reader.trees.expect([match.session for match in matches])
        return [reader.details(match, is_first=match is matches[0]) for match in matches]

    def _matches(self, query: Query, period: Period | None, limit: int) -> list[Match]:
        archive, index = self._history.archive, self._history.index
        if index is None or not limit:
            return []
        wanted = self._passages_in(period)
        ranker = TurnRanker(index, query, wanted)
        self._weights[query] = ranker.weights
        depth = max(limit, _REORDERED) if self._near_turns else limit
        turns = _by_words(ranker.matches(depth, partial(session_lengths, archive)))
        keys = [found.key for found in turns[:_REORDERED]]
        if self._near_turns and (near := self._near_turns.find(archive, wanted, keys, depth)):
            turns = _with_meaning(turns, near, ranker.weights, needs_words=bool(query.phrases))
        # Among equals the later session comes first, as the likelier to be still true.
        recency = session_recency(archive, {each.key[0] for each in turns})
        turns.sort(key=lambda each: (each.rank[:2], recency.get(each.key[0], 0)), reverse=True)
        best = _by_session(turns)[:limit]
        sessions = sessions_at(archive, [found.key[0] for found, *_ in best])
        passages = ranker.passages_in([found.key for found, *_ in best])
        hits = []
        for found, *others in best:
            # An index can be a step ahead of this view of the archive.
            session = sessions.get(found.key[0])
            match = session and self._best_event(
                session, found, passages[found.key], ranker.weights
            )
            if match:
                shares = [(o.key[1], o.strength / found.strength) for o in others if o.strength]
                weak = _is_doubtful(found, ranker)
                score = on_scale(found.strength)
                hits.append(match._replace(score=score, weak=weak, other_turns=shares))
        return hits

    def _best_event(
        self, session: Session, found: _Candidate, passages: list[Passage], weights: Weights
    ) -> Match | None:
        """The event that has the words; or, if it has few, the one that is nearest in meaning."""
        archive, match, near = self._history.archive, found.match, found.near
        is_worded = match and (match.verbatim or weights.coverage(match.found) >= WEAK_BELOW)
        if self._near_turns and near and near.similarity >= FOUND_FROM and not is_worded:
            event = event_at(archive, session.row, near.number)
            return event and Match(
                session, event, text=self._near_turns.text_of(archive, event, near)
            )
        passage = match and (match.passage or self._standing_for(match, passages, weights))
        event = event_at(archive, session.row, passage.number) if passage else None
        return Match(session, event, passage=passage.position) if passage and event else None

    def _standing_for(
        self, match: TurnMatch, passages: list[Passage], weights: Weights
    ) -> Passage | None:
        """The turn's prompt or its conclusion, unless only what lies between has the words."""
        turn = self._turn_at(match.session, match.turn)

        def coverage(passage: Passage) -> float:
            return weights.coverage(passage.found)

        ask, conclusion = (
            max((p for p in passages if end and p.number == end.number), key=coverage, default=None)
            for end in (turn.prompt, turn.conclusion)
        )
        ends = [end for end in (ask, conclusion) if end]
        if ends and not match.verbatim:
            return ends[0]
        best = max([*ends, *passages], key=lambda p: (coverage(p), p.is_talk), default=None)
        if best is None or not ends:
            return best
        in_ends = weights.coverage({term for end in ends for term in end.found})
        return max(ends, key=coverage) if in_ends >= coverage(best) else best

    def _earlier_fixes(
        self, period: Period | None, limit: int, matches: list[Match]
    ) -> list[Match]:
        """The failures that showed the error in the query, and were then fixed.

        A signature leaves out paths and numbers, so the order of `matches` decides among them.
        """
        history = self._history
        if self._tools or (self._kinds and EventKind.OUTPUT not in self._kinds):
            return []
        found = fixed_before(history, self._sessions_in(period), self._typed)
        ranks = {match.session.row: rank for rank, match in enumerate(matches)}
        found = sorted(found, key=lambda seen: ranks.get(seen.session, len(ranks)))[:limit]
        sessions = sessions_at(history.archive, [seen.session for seen in found])
        hits = []
        for seen in found:
            event = event_at(history.archive, seen.session, seen.failure)
            if event and (fix := fix_of(history, seen)):
                hits.append(Match(sessions[seen.session], event, SAME_ERROR_SCORE, fix=fix))
        return hits

    def _sessions_in(self, period: Period | None) -> SessionFilter:
        since, until = period.bounds(self._history.env.zone) if period else (None, None)
        return replace(self._sessions, since=since, until=until)

    def _passages_in(self, period: Period | None) -> PassageFilter:
        dated = self._sessions_in(period)
        is_narrowed = self._sessions != SessionFilter() or self._history.archive.hides_sessions
        return PassageFilter(
            sessions=session_rows(self._history.archive, dated) if is_narrowed else None,
            kinds=self._kinds,
            tools=self._tools,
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


def _by_words(matches: Iterable[TurnMatch]) -> list[_Candidate]:
    """Best first."""
    return _ranked(_Candidate((m.session, m.turn), m.strength, m) for m in matches)


def _with_meaning(
    candidates: list[_Candidate],
    near: Mapping[TurnKey, NearEvent],
    weights: Weights,
    *,
    needs_words: bool,
) -> list[_Candidate]:
    """Best first. With `needs_words`, meaning only reorders what the words found."""
    matches = {found.key: found.match for found in candidates}
    if not needs_words:
        matches = {key: None for key in near if near[key].similarity >= FOUND_FROM} | matches

    def weighed(key: TurnKey) -> _Candidate:
        match, nearest = matches[key], near.get(key)
        strength, coverage = (match.strength, weights.coverage(match.found)) if match else (0, 0)
        similarity = nearest.similarity if nearest else 0.0
        return _Candidate(key, fused(strength, coverage, similarity, HISTORY_GAIN), match, nearest)

    return _ranked(map(weighed, matches))


def _by_session(candidates: list[_Candidate]) -> list[list[_Candidate]]:
    """The best few turns of each session, best first.

    A text that holds the query word for word may be ahead of a stronger one. That one's strength
    is lowered to match, so that the order holds when hits are sorted by their scores.
    """
    sessions: dict[int, list[_Candidate]] = {}
    ceiling = candidates[0].strength if candidates else 0.0
    for found in candidates:
        turns = sessions.setdefault(found.key[0], [])
        if not turns:
            ceiling = min(ceiling, found.strength)
        if len(turns) < _MOST_TURNS:
            turns.append(found._replace(strength=min(ceiling, found.strength)))
    return list(sessions.values())


def _is_doubtful(found: _Candidate, ranker: TurnRanker) -> bool:
    """Whether the hit is weak."""
    match, similarity = found.match, found.near.similarity if found.near else None
    coverage = ranker.weights.coverage(match.found) if match else 0.0
    if (match and match.verbatim) or coverage >= NEARLY_ALL:
        return False
    if not ranker.is_long:
        return coverage < WEAK_BELOW and is_weak(coverage, similarity)
    # In a long history some turn has half the words of any question, so more is asked.
    if not is_weak(0.0, similarity):
        return False
    needed = STRONG if similarity is None else STRONG_WITH_SIMILARITY
    return found.strength < needed or ranker.unheard > MOST_UNHEARD


def _ranked(candidates: Iterable[_Candidate]) -> list[_Candidate]:
    return sorted(candidates, key=lambda found: found.rank, reverse=True)


class _DetailReader:
    """Reads what the matches of one query show."""

    def __init__(
        self, history: History, query: Query, weights: Weights, turns: Callable[[int, int], Turn]
    ) -> None:
        self._turn_at = turns
        self._history = history
        self._archive = history.archive
        self._query = query
        self._weights = weights
        self.trees = WorkTrees(history)

    def details(self, match: Match, *, is_first: bool) -> Details:
        turn = self._turn_at(match.session.row, match.event.turn)
        episode = match.fix or self._episode(match, turn)
        text, conclusions = (
            (match.fix.error, ()) if match.fix else self._texts(match, turn, is_first=is_first)
        )
        applied = edit_applied(self._archive, self._history.call_of(match.event))
        return Details(text, conclusions, episode, applied, self._work(match, episode))

    def _texts(
        self, match: Match, turn: Turn, *, is_first: bool
    ) -> tuple[str, tuple[Conclusion, ...]]:
        event, text = match.event, self._own_text(match)
        replies = self._conclusions(match, turn, _MOST_CONCLUSIONS if is_first else 0)
        texts = [(without_recalled(self._archive.text(reply)), share) for reply, share in replies]
        choose = partial(best_sentences, texts, self._query, self._weights)
        room = _FIRST_ROOM if is_first else _LATER_ROOM
        is_the_match = self._share(text) >= SAME_SUBJECT
        if event != turn.conclusion:
            # Where a tool's text is what was sought, the turn mostly ended on something else.
            is_aside = event.kind not in SAID and (is_the_match or not is_first)
            parts = choose(room - len(text), only_matching=is_aside)
        else:
            parts = choose(room)
            # The sentences stand for the reply, unless they miss a match in its code or its depths.
            if parts[0] and (not is_the_match or self._share(parts[0]) >= self._share(text)):
                text = parts[0]
            parts[0] = ""
        conclusions = tuple(
            Conclusion(match.session.ref(reply.number), part, reply.turn - event.turn)
            for (reply, _), part in zip(replies, parts, strict=True)
            if part
        )
        return text, conclusions

    def _conclusions(self, match: Match, turn: Turn, most: int) -> list[tuple[StoredEvent, float]]:
        """The conclusions of its turn and of the next best, up to `most`, with their worth."""
        replies = [(turn.conclusion, 1.0)] if turn.conclusion else []
        for number, share in match.other_turns:
            if len(replies) >= most:
                break
            if reply := self._turn_at(match.session.row, number).conclusion:
                replies.append((reply, share))
        return replies

    def _own_text(self, match: Match) -> str:
        """The words around the match. Of a long prompt with few of them, its best sentences."""
        whole = match.text or Passages(self._archive.data(match.event)).text_at(match.passage)
        text = excerpt(whole, self._query)
        if match.event.kind is not EventKind.PROMPT or len(whole) <= _ASK_LENGTH:
            return text
        if self._share(text) >= SAME_SUBJECT:
            return text
        return best_sentences([(whole, 1.0)], self._query, self._weights, _ASK_LENGTH)[0] or text

    def _share(self, text: str) -> float:
        """How much of the query a text has."""
        return self._weights.coverage(terms_in(text, self._query))

    def _episode(self, match: Match, turn: Turn) -> EpisodeBrief | None:
        """The one that the event is a step of; else the one of its turn that the query is about."""
        reader, event = EpisodeReader(self._history, match.session), match.event
        found = episodes_between(self._archive, event.session, turn.first, turn.last)
        episodes = [stored.episode for stored in found]
        for episode in episodes:
            if _is_step(event, episode):
                return reader.brief(episode)
        shares = [
            (self._share(self._failure(event.session, e)), e) for e in episodes[-_MOST_EPISODES:]
        ]
        share, best = max(shares, key=lambda pair: pair[0], default=(0.0, None))
        return reader.brief(best) if best and share >= SAME_SUBJECT else None

    def _failure(self, session: int, episode: Episode) -> str:
        """The start of the command, and the error that it gave."""
        error, _ = error_of(self._archive, session, episode.number)
        command = (
            "" if episode.is_pasted else text_at(self._archive, session, episode.rounds[0].call)
        )
        return f"{command[:EXCERPT_LENGTH]}\n{error}"

    def _work(self, match: Match, episode: EpisodeBrief | None) -> Work | None:
        """An edit is judged alone, a failure by its fix, and talk by the edits of its turn."""
        archive, session, event = self._archive, match.session, match.event
        call = self._history.call_of(event)
        if event.kind is EventKind.SNAPSHOT:
            return None
        if call.kind is EventKind.EDIT or episode:
            own = {call.number}
            if episode and call.kind is not EventKind.EDIT:
                own = self._fix_numbers(session, episode)
            edits = [edit for edit in touches_in(archive, session.row) if edit.number in own]
        elif event.kind in SAID:
            edits = edits_in_turn(archive, session.row, event.turn)
        else:
            return None
        return self.trees.of_edits(session, [edit for edit in edits if is_applied(archive, edit)])

    def _fix_numbers(self, session: Session, brief: EpisodeBrief) -> set[int]:
        """A brief names the first few changes of its fix, and its episode has the rest."""
        named = {int(fix.ref.rpartition("@")[2]) for fix in brief.fixes}
        if brief.more_fixes and (episode := episode_around(self._archive, session.row, min(named))):
            named |= {n for part in episode.rounds for n in part.changes if n > min(named)}
        return named


def _is_step(event: StoredEvent, episode: Episode) -> bool:
    """Whether it is a call or a result of the episode, or said between a failure and its fix."""
    if event.kind is EventKind.SNAPSHOT:
        return False
    if event.kind not in (EventKind.REPLY, EventKind.THINKING):
        return event.number in episode.numbers or event.call in episode.numbers
    return any(
        part.failure < event.number < min(part.changes[0], part.failure + _DIAGNOSIS_WITHIN)
        for part in episode.rounds
        if part.changes
    )
