"""One search over records, history, runs and commits."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import date, timedelta
from functools import partial
from typing import TYPE_CHECKING

from afore.base.checkouts import project_path
from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.base.projects import Project, Projects, has_in_store, lately_used, roots_with_runs
from afore.base.refs import RecordRef
from afore.base.strings import clip, storable
from afore.base.values import field, frozen, replace
from afore.history.model import DamagedArchiveError
from afore.history.opening import History, NotIndexed, Scope, open_history
from afore.recall.commit_sources import CommitSources, open_commits
from afore.recall.hits import (
    CommitHit,
    HistoryHit,
    Hit,
    HitSource,
    RecordHit,
    SearchFilter,
    any_good,
    best,
    filters_only_for,
)
from afore.recall.in_commits import CommitHits
from afore.recall.in_history import HistoryHits
from afore.records.catalog import Catalog, Entry, RecordMatch, open_catalog
from afore.records.feedback import feedback_on
from afore.records.freshness import FreshnessChecker, Standing
from afore.records.model import RecordFilter, Store
from afore.records.stores import has_personal_store
from afore.semantic.switch import chosen_model, is_prose
from afore.text.dates import DatePhrase, Period, find_period, parse_period
from afore.text.excerpts import excerpt
from afore.text.query import Query, parse_query
from afore.text.ranking import NEAR_PERIOD_SHARE, OTHER_PERIOD_SHARE
from afore.text.relevance import on_scale, strength_of
from afore.text.words import STOP_WORDS, words

if TYPE_CHECKING:
    from afore.recall.in_runs import RunSearch
    from afore.recall.meaning import Meaning


# A calendar date often says when something happened, which is then talked about for some days.
_BEFORE, _AFTER = timedelta(days=1), timedelta(days=10)

Find = Callable[[Period | None], list[Hit]]

_SUMMARY_LENGTH = 360

DEFAULT_LIMIT = 10

_ELSEWHERE_LIMIT = 20


@frozen
class Dates:
    """The days that a search was held to."""

    since: date | None
    until: date | None
    phrase: str | None = None
    """The words of the query that named them. None when flags did."""
    fell_back: bool = False
    """True if these days had no good match and all dates were searched."""


@frozen
class Searched:
    """What was looked through. A count is None for a source that was left out."""

    project: str | None
    records: int | None
    sessions: int | None
    runs: int | None = None
    """Also None where there are no runs, unless they were asked for."""
    commits: int | None = None
    """On the same terms as runs."""


@frozen
class SearchResult:
    """The hits, best first, and what it means if there are none."""

    query: str
    hits: tuple[Hit, ...]
    searched: Searched
    dates: Dates | None
    other_projects: tuple[str | None, ...]
    """When there is no good match: the projects that have one. None stands for no project."""
    not_indexed: NotIndexed | None
    warnings: tuple[str, ...]
    terms: Query = field(repr=False)
    project_id: str | None = field(default=None, repr=False)
    limit: int = field(default=DEFAULT_LIMIT, repr=False)
    narrowed_by: tuple[str, ...] = field(default=(), repr=False)
    """The options, other than dates, that left something out."""
    unread_commits: int = field(default=0, repr=False)
    unread_elsewhere: bool = field(default=False, repr=False)
    """True if `other_projects` says nothing of some project's commits or records."""


def search(
    env: Environment,
    query: str,
    filters: SearchFilter | None = None,
    *,
    limit: int = DEFAULT_LIMIT,
) -> SearchResult:
    """Find the records and sessions that answer `query`, which is plain words.

    Words in double quotes have to appear as written. A phrase such as "last week" sets the dates.
    """
    return search_with(env, None, query, filters, limit=limit)


def search_with(
    env: Environment,
    catalog: Catalog | None,
    query: str,
    filters: SearchFilter | None = None,
    *,
    limit: int,
) -> SearchResult:
    """As `search`, for a caller that may have the scope's catalog open."""
    query = storable(query)
    if not query.strip():
        raise UsageError("The query is empty.")
    terms = parse_query(query)
    filters = _with_project_path(env, filters or SearchFilter())
    period = parse_period(filters.since, filters.until, env.today)
    # Text of several lines was pasted, and the times in a log are not what is being asked for.
    phrase = None if period or "\n" in query.strip() else find_period(query, env.today)
    dates = Dates(period.first, period.last) if period else None
    with ExitStack() as opened:
        sources = _Sources(env, query, filters, opened, catalog)
        if phrase and (phrase.relative or _has_subject(phrase.rest)):
            terms = parse_query(phrase.rest if _has_subject(phrase.rest) else query)
            hits, fell_back = _hits_for_phrase(sources, terms, phrase, limit)
            dates = Dates(phrase.period.first, phrase.period.last, phrase.phrase, fell_back)
            period = phrase.period if phrase.relative and not fell_back else None
        else:
            hits = sources.hits(terms, period, limit)
        notes = _idle_options(filters)
        if not any_good(hits) and (loose := terms.loosened()):
            notes.append("Nothing good has the quoted words as written, so they were not required.")
            terms, hits = loose, sources.hits(loose, period, limit)
        if sources.failure and not any_good(hits):
            raise sources.failure  # With nothing else to show, this must not read as "no match".
        sources.require_commits(hits)
        history = sources.history
        return SearchResult(
            query=query,
            hits=sources.completed(hits, terms),
            searched=sources.searched(period),
            dates=dates,
            other_projects=() if any_good(hits) or not limit else sources.elsewhere(terms, period),
            not_indexed=history.not_indexed if history and history.not_indexed else None,
            warnings=(*notes, *sources.warnings()),
            terms=terms,
            project_id=sources.project_id,
            limit=limit,
            narrowed_by=_narrowing_options(filters),
            unread_commits=sources.commits.sources.unread if sources.commits else 0,
            unread_elsewhere=sources.unread_elsewhere,
        )


def _narrowing_options(filters: SearchFilter) -> tuple[str, ...]:
    searched = filter(filters.includes, HitSource)
    names = [name for source in searched for name in filters_only_for(filters, source)]
    if filters.file:
        names.append("file")
    return tuple(f"--{name}" for name in names)  # The released values have the dashes.


def _idle_options(filters: SearchFilter) -> list[str]:
    """Warnings about filters for a source that is left out."""
    return [
        f"The {option} filter has no effect, since the search leaves out {name}."
        for source, name in ((HitSource.RECORD, "records"), (HitSource.HISTORY, "history"))
        if not filters.includes(source)
        for option in filters_only_for(filters, source)
    ]


def _hits_for_phrase(
    sources: "_Sources", terms: Query, phrase: DatePhrase, limit: int
) -> tuple[list[Hit], bool]:
    """The hits, and whether the search had to fall back to all dates."""
    find = partial(sources.hits, terms, limit=limit)
    if not phrase.relative:
        return _nearest_first(find, phrase.period, limit)
    if _has_subject(phrase.rest) or not (sources.in_history or sources.commits):
        return _within_or_anywhere(find(phrase.period), find, phrase.period)
    return _within_or_anywhere(sources.of_days(terms, phrase.period, limit), find, phrase.period)


class _Sources:
    """The sources that the filters leave in, opened for one search."""

    def __init__(
        self,
        env: Environment,
        typed: str,
        filters: SearchFilter,
        opened: ExitStack,
        lent: Catalog | None,
    ) -> None:
        self._opened, self._lent = opened, lent
        self._typed = typed
        self._env = env
        self._filters = filters
        self._checker = FreshnessChecker(env)
        self.failure: AforeError | None = None
        self.history = self._open_history(opened) if filters.includes(HitSource.HISTORY) else None
        self._scope = self._find_scope()
        self._of_meaning: list[str] = []
        self._meaning = opened.enter_context(open_meaning(env, typed, self._of_meaning))
        turns = self._meaning.turns if self._meaning else None
        self.in_history = (
            HistoryHits(self.history, self._scope, filters, typed, turns) if self.history else None
        )
        self._catalog: Catalog | None = None
        if filters.includes(HitSource.RECORD) and self._scope.folder is None:
            self._catalog = self._open_catalog()
        self.project_id = self._scope.project.id if self._scope.project else None
        self._runs = _open_runs(env, self._scope) if filters.includes(HitSource.RUN) else None
        self.commits = self._open_commits() if filters.includes(HitSource.COMMIT) else None
        self.unread_elsewhere = False

    def hits(self, query: Query, period: Period | None, limit: int) -> list[Hit]:
        records: list[RecordMatch] = []
        if self._catalog:
            wanted = _record_filter(self._filters, period)
            records = _record_matches(self._env, self._catalog, query, wanted, limit, self._meaning)
        runs = self._runs.hits(query, period, limit) if self._runs else []
        sessions = self.in_history.hits(query, period, limit) if self.in_history else []
        commits = self.commits.hits(query, period, limit) if self.commits else []
        others = best([*runs, *self._together(sessions, commits)], limit)
        # Checking a record's citations is dear, so only those that make the list are checked.
        scores = sorted([*(_score(m) for m in records), *(h.score for h in others)], reverse=True)
        least = min(scores[:limit], default=0)
        hits = [_hit(m, query, self._checker.of(m.entry)) for m in records if _score(m) >= least]
        return self._with_messages(best([*hits, *others], limit), query)

    def of_days(self, query: Query, period: Period, limit: int) -> list[Hit]:
        """For a question with only a time: the sessions of those days, then their commits."""
        sessions = self.in_history.openings(period, limit) if self.in_history else []
        commits = self.commits.latest(period, limit) if self.commits else []
        return self._with_messages(self._together(sessions, commits)[:limit], query)

    def require_commits(self, hits: list[Hit]) -> None:
        """When commits were asked for and could not be read, that must not read as "no match"."""
        failures = self.commits.sources.failures if self.commits else ()
        if failures and HitSource.COMMIT in self._filters.sources and not any_good(hits):
            raise AforeError(failures[0])

    def completed(self, hits: list[Hit], query: Query) -> tuple[Hit, ...]:
        of_history = [hit for hit in hits if isinstance(hit, HistoryHit)]
        if self.in_history and of_history:
            of_history = self.in_history.completed(of_history, query)
            catalog = self._catalog or self._open_catalog()
            if not catalog.is_empty:
                of_history = self.in_history.with_later_records(of_history, catalog, query)
        done = iter(of_history)
        return tuple(next(done) if isinstance(hit, HistoryHit) else hit for hit in hits)

    def searched(self, period: Period | None) -> Searched:
        no_runs = 0 if HitSource.RUN in self._filters.sources else None
        no_commits = 0 if HitSource.COMMIT in self._filters.sources else None
        return Searched(
            self._scope.name,
            self._catalog.count(_record_filter(self._filters, period)) if self._catalog else None,
            self.in_history.count(period) if self.in_history else None,
            self._runs.count(period) if self._runs else no_runs,
            (self.commits and self.commits.count(period)) or no_commits,
        )

    def elsewhere(self, query: Query, period: Period | None) -> tuple[str | None, ...]:
        """The other projects that have a good match."""
        here = self._scope.project
        if self._scope.name is None:
            return ()
        hits: list[Hit] = []
        if self.history:
            everywhere = HistoryHits(self.history, Scope(), self._filters, self._typed)
            hits += everywhere.hits(query, period, _ELSEWHERE_LIMIT)
        if self._filters.includes(HitSource.RUN) and (runs := _open_runs(self._env, Scope(), here)):
            hits += runs.hits(query, period, _ELSEWHERE_LIMIT)
        if self._filters.includes(HitSource.COMMIT):
            hits += self._commits_elsewhere().hits(query, period, _ELSEWHERE_LIMIT)
        wanted = _record_filter(self._filters, period)
        wanted = replace(wanted, stores=wanted.stores or (Store.PROJECT, Store.PERSONAL))
        for project in self._others_with_records() if self._catalog else ():
            with open_catalog(self._env, project=project) as catalog:
                matches = _record_matches(self._env, catalog, query, wanted, 1)
                hits += [_hit(match, query, Standing()) for match in matches]
        # This goes by words alone, so it can pass a hit of this project that meaning found weak.
        good = (hit.project for hit in best(hits, len(hits)) if not hit.weak)
        return tuple(dict.fromkeys(name for name in good if name != self._scope.name))

    def warnings(self) -> tuple[str, ...]:
        of_records = (*(self._catalog.warnings if self._catalog else ()), *self._of_meaning)
        of_records = (*of_records, *(self._runs.warnings if self._runs else ()))
        of_records = (*of_records, *self._of_commits())
        if self.failure:
            return (f"History was not searched. {self.failure} {self.failure.hint}", *of_records)
        return (*of_records, *(self.history.warnings if self.history else ()))

    def _together(self, sessions: list[HistoryHit], commits: list[CommitHit]) -> list[Hit]:
        if self.in_history and commits:
            return self.in_history.with_commits(sessions, commits)
        return [*sessions, *commits]

    def _with_messages(self, hits: list[Hit], query: Query) -> list[Hit]:
        def completed(hit: Hit) -> Hit:
            if self.commits and isinstance(hit, HistoryHit) and hit.commit:
                return replace(hit, commit=self.commits.completed(hit.commit, query))
            if self.commits and isinstance(hit, CommitHit):
                return self.commits.completed(hit, query)
            return hit

        return list(map(completed, hits))

    def _of_commits(self) -> tuple[str, ...]:
        if self.commits is None:
            return ()
        sources = self.commits.sources
        left_out = sources.excluded if HitSource.COMMIT in self._filters.sources else []
        notes = [f"{name} is excluded, so its commits were not read." for name in left_out]
        return (*sources.warnings(), *notes)

    def _open_commits(self) -> CommitHits | None:
        if self._scope.folder is not None:
            return None

        sources = self._opened.enter_context(open_commits(self._env, self._scope.project))
        return CommitHits(self._env, sources, self._filters.file)

    def _others_with_records(self) -> list[Project]:
        """A miss must not grow with the number of projects."""
        here, env = self._scope.project, self._env
        others = [p for p in Projects(env).known if here is None or p.id != here.id]
        holders = [p for p in others if has_in_store("", p) or has_personal_store(env, p)]
        near = lately_used(holders)
        self.unread_elsewhere |= len(near) < len(holders)
        return near

    def _commits_elsewhere(self) -> CommitHits:
        """Only what is read already: a miss must not wait for every other repository."""
        sources = CommitSources(self._env, self._opened)
        self.unread_elsewhere |= not sources.add_others(self._scope.project)
        return CommitHits(self._env, sources, self._filters.file)

    def _open_catalog(self) -> Catalog:
        here = self._scope.project
        named = here if self._filters.project else None
        return self._lent or self._opened.enter_context(
            open_catalog(self._env, project=named, all_projects=here is None)
        )

    def _open_history(self, opened: ExitStack) -> History | None:
        try:
            return opened.enter_context(open_history(self._env))
        except DamagedArchiveError as error:
            self.failure = error
            return None

    def _find_scope(self) -> Scope:
        filters = self._filters
        if self.history:
            return self.history.scope(filters.project, all_projects=filters.all_projects)
        projects = Projects(self._env)
        if filters.project is None:
            return Scope(None if filters.all_projects else projects.current())
        return Scope(projects.required(filters.project))


def _with_project_path(env: Environment, filters: SearchFilter) -> SearchFilter:
    return replace(filters, file=project_path(env, filters.file)) if filters.file else filters


def _has_subject(text: str) -> bool:
    return not STOP_WORDS.issuperset(words(text))


# What a date in the question does to the hits.


def _within_or_anywhere(inside: list[Hit], find: Find, period: Period) -> tuple[list[Hit], bool]:
    """The hits from `period`, unless only other days have a good one; and whether that was so."""
    if any_good(inside):
        return inside, False
    anywhere = [replace(hit, in_period=period.holds(hit.date)) for hit in find(None)]
    return (anywhere, True) if any_good(anywhere) or not inside else (inside, False)


def _nearest_first(find: Find, period: Period, limit: int) -> tuple[list[Hit], bool]:
    """The hits from all days, favouring `period`; and whether it holds none of them."""
    around = Period(period.first and period.first - _BEFORE, period.last and period.last + _AFTER)
    near = find(around)
    if not near:
        return _within_or_anywhere([], find, period)
    taken = {_source_of(hit) for hit in near}
    hits = [hit if period.holds(hit.date) else _lessened(hit, NEAR_PERIOD_SHARE) for hit in near]
    hits += [
        _lessened(hit, OTHER_PERIOD_SHARE) for hit in find(None) if _source_of(hit) not in taken
    ]
    return best(hits, limit), not any(hit.in_period for hit in hits)


def _lessened(hit: Hit, share: float) -> Hit:
    return replace(hit, score=round(on_scale(strength_of(hit.score) * share), 4), in_period=False)


def _source_of(hit: Hit) -> str:
    return hit.ref.partition("@")[0]


# Searching records.


def _record_filter(filters: SearchFilter, period: Period | None) -> RecordFilter:
    return RecordFilter(
        kinds=filters.kinds,
        tags=filters.tags,
        importances=filters.importances,
        statuses=filters.statuses,
        stores=filters.stores,
        collection=filters.collection,
        file=filters.file,
        period=period,
    )


def _record_matches(
    env: Environment,
    catalog: Catalog,
    query: Query,
    wanted: RecordFilter,
    limit: int,
    meaning: "Meaning | None" = None,
) -> list[RecordMatch]:
    nearness = meaning.of_records if meaning else None
    return catalog.search(query, wanted, limit, nearness, tie_breaker=_tie_breaker(env, catalog))


def _score(match: RecordMatch) -> float:
    return round(match.score, 4)


def _tie_breaker(
    env: Environment, catalog: Catalog
) -> Callable[[Sequence[Entry]], list[float]] | None:
    """Feedback decides between records that are equal in all else."""
    if not (env.afore_home / "usage" / "feedback.db").exists():
        return None

    def balances(entries: Sequence[Entry]) -> list[float]:
        found = feedback_on(env, entries, catalog.warnings)
        return [found[entry.path].balance if entry.path in found else 0.0 for entry in entries]

    return balances


def _hit(match: RecordMatch, query: Query, standing: Standing) -> RecordHit:
    entry, record = match.entry, match.entry.record
    passage = excerpt(match.text, query)
    is_inside = bool(record.summary) and match.text.strip() != record.summary.strip()
    section = RecordRef(entry.ref.id, match.anchor, entry.ref.store) if match.anchor else None
    return RecordHit(
        ref=str(entry.ref),
        source=HitSource.RECORD,
        title=record.title,
        text=clip(record.summary, _SUMMARY_LENGTH) or passage or record.title,
        score=_score(match),
        weak=match.weak,
        date=entry.day,
        tokens=entry.tokens,
        project=entry.shelf.project,
        kind=record.kind,
        status=entry.status,
        importance=record.importance,
        store=entry.shelf.store,
        shared=entry.shelf.shared,
        superseded_by=str(entry.superseded_by) if entry.superseded_by else None,
        section=str(section) if section else None,
        section_text=passage if is_inside else None,
        freshness=standing.freshness,
        observation=standing.observation,
    )


# Semantic search and runs load no code while they are not in use.


@contextmanager
def open_meaning(env: Environment, text: str, warnings: list[str]) -> Iterator["Meaning | None"]:
    """What `text` means. None if that is off or of no use; or cannot be had, with a warning."""
    folder = chosen_model(env.afore_home)
    if folder is None or not is_prose(text):
        yield None
        return
    from afore.recall.meaning import Meaning  # noqa: PLC0415
    from afore.semantic.loading import load_model  # noqa: PLC0415

    try:
        model = load_model(folder)
    except AforeError as error:
        warnings.append(
            f"Semantic search is on, but only words were searched. {error} {error.hint}"
        )
        yield None
        return
    with closing(Meaning(env.afore_home, model, text, warnings)) as meaning:
        yield meaning


def _open_runs(
    env: Environment, scope: Scope, besides: Project | None = None
) -> "RunSearch | None":
    if scope.folder is not None or not (roots := roots_with_runs(env, scope.project, besides)):
        return None
    from afore.recall.in_runs import RunSearch  # noqa: PLC0415

    return RunSearch(env, roots)
