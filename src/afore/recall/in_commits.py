"""What a search of commit messages finds, as hits; and opening a commit."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date
from functools import cache
from itertools import chain, repeat

from afore.base.checkouts import Checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError, NotFoundError, UsageError
from afore.base.projects import Project, Projects
from afore.base.strings import clip, token_cost
from afore.base.values import replace
from afore.commits.index import CommitIndex
from afore.commits.messages import subject_key
from afore.commits.model import StoredCommit
from afore.commits.repository import Repository
from afore.commits.reverts import find_reverts
from afore.commits.searching import (
    CommitFilter,
    CommitMatch,
    CommitRanker,
    latest_commits,
)
from afore.recall.commit_sources import CommitSources, repositories
from afore.recall.commit_views import Reverted, ShownCommit
from afore.recall.hits import CommitHit, HitSource
from afore.text.dates import Period
from afore.text.query import Query
from afore.text.ranking import OFF_BRANCH_SHARE, ONLY_DATED_SCORE
from afore.text.relevance import on_scale, strength_of

_FIRST_ROOM, _LATER_ROOM = 800, 360
_FILES_IN_A_HIT, _FILES_SHOWN = 5, 100
_ID = re.compile(r"[0-9a-f]{4,64}")


class CommitHits:
    """The commits of some projects, narrowed to a file or a folder.

    Hits come without their texts at first, and only those that are returned are completed.
    """

    def __init__(self, env: Environment, sources: CommitSources, file: str | None) -> None:
        self._env, self.sources, self._file = env, sources, file
        self._found: dict[tuple[str, str | None], tuple[CommitMatch, int]] = {}
        self._ranker_of = cache(CommitRanker)
        self._off_branch = cache(CommitIndex.off_branch)
        self._reverted = cache(lambda index: _reverted(env, index, self._off_branch(index)))

    def count(self, period: Period | None) -> int:
        return self.sources.count(self._filter(period))

    def hits(self, query: Query, period: Period | None, limit: int) -> list[CommitHit]:
        wanted = self._filter(period)
        return self.sources.mending(
            lambda: self._best(self._ranker(query).matches(wanted, limit), limit)
        )

    def completed(self, hit: CommitHit, query: Query) -> CommitHit:
        """One of the hits that were last found, with its text and its revert."""
        match, room = self._found[hit.ref, hit.project]
        commit, folder = match.commit, match.source.repository.folder

        def complete() -> CommitHit:
            # After damage, another index has taken the place of the one that the match is from.
            index = next((i for i in self.sources.indexes if i.repository.folder == folder), None)
            text = self._ranker(query).passage(commit.message, room)
            reverted = self._reverted(index).get(commit.sha) if index else None
            return replace(hit, text=text or clip(commit.message.subject, room), reverted=reverted)

        return self.sources.mending(complete)

    def latest(self, period: Period, limit: int) -> list[CommitHit]:
        """For a question with only a time."""
        return self.sources.mending(lambda: self._best(self._latest(period, limit), limit))

    def reverted(self, sha: str) -> Reverted | None:
        return self.sources.mending(
            lambda: next((self._reverted(i).get(sha) for i in self.sources.indexes), None)
        )

    def _ranker(self, query: Query) -> CommitRanker:
        return self._ranker_of(tuple(self.sources.indexes), query)

    def _latest(self, period: Period, limit: int) -> list[CommitMatch]:
        return [
            CommitMatch(index, commit, strength_of(ONLY_DATED_SCORE), weak=False)
            for index in self.sources.indexes
            for commit in latest_commits(index, self._filter(period), limit)
        ]

    def _best(self, matches: list[CommitMatch], limit: int) -> list[CommitHit]:
        """A change that was picked or rebased to several branches is one hit."""
        matches = [self._on_its_branch(match) for match in matches]
        matches.sort(key=lambda match: (-round(match.strength, 3), -match.commit.committed))
        first: dict[object, CommitMatch] = {}
        for match in matches:
            subject, body = match.commit.message
            if len(first) < limit:
                first.setdefault((match.source, subject_key(subject), body), match)
        hits = list(map(self._hit, first.values()))
        rooms = chain([_FIRST_ROOM], repeat(_LATER_ROOM))
        self._found = {
            (hit.ref, hit.project): (match, room)
            for hit, match, room in reversed(list(zip(hits, first.values(), rooms, strict=False)))
        }
        return hits

    def _on_its_branch(self, match: CommitMatch) -> CommitMatch:
        if match.commit.sha in self._off_branch(match.source):
            return match._replace(strength=match.strength * OFF_BRANCH_SHARE)
        return match

    def _hit(self, match: CommitMatch) -> CommitHit:
        index, commit = match.source, match.commit
        asked_first = sorted(commit.files, key=lambda name: not name.startswith(self._file or ""))
        return CommitHit(
            ref=f"commit:{commit.sha}",
            source=HitSource.COMMIT,
            title=clip(commit.message.subject, 200),
            text="",
            score=round(on_scale(match.strength), 4),
            weak=match.weak,
            date=_day(self._env, commit),
            tokens=_cost(commit),
            project=self.sources.indexes[index][0].name,
            author=commit.author,
            files=tuple(asked_first[:_FILES_IN_A_HIT]),
            file_count=len(commit.files),
            on_branch=commit.sha not in self._off_branch(index),
            reverted=None,
        )

    def _filter(self, period: Period | None) -> CommitFilter:
        since, until = period.bounds(self._env.zone) if period else (None, None)
        return CommitFilter(since, until, self._file)


def show_commit(env: Environment, written: str) -> ShownCommit:
    """Any commit of this project, or else of another: a search of all projects prints theirs."""
    name = written.lower()
    if not _ID.fullmatch(name):
        raise UsageError(f"In commit:{written}, what follows the colon is not a commit's id.")
    with ExitStack() as opened:
        sources = CommitSources(env, opened)
        for project, checkout in _nearest_first(env):
            repository = Repository(env, checkout)
            sha = None if sources.is_excluded(checkout) else repository.resolve(name)
            if sha is None or not sha.startswith(name):  # A branch can be called "beef".
                continue
            commit = next(repository.read([sha], sources.withheld(checkout.root)), None)
            if commit is None:
                raise AforeError(f"commit:{name} changed only files that are excluded.")
            sources.add(project, checkout)
            return ShownCommit(
                ref=f"commit:{sha}",
                title=commit.message.subject,
                text=commit.message.body,
                author=commit.author,
                date=_day(env, commit),
                project=project.name,
                files=commit.files[:_FILES_SHOWN],
                file_count=len(commit.files),
                on_branch=repository.is_on_branch(sha),
                reverted=CommitHits(env, sources, None).reverted(sha),
                warnings=tuple(sources.failures),
            )
    raise NotFoundError(
        f"No project that afore reads has exactly one commit that starts with {name}."
    )


def _nearest_first(env: Environment) -> Iterator[tuple[Project, Checkout]]:
    if here := Projects(env).current():
        yield from repositories(env, here)
    yield from repositories(env, None, besides=here)


def _reverted(env: Environment, index: CommitIndex, off_branch: set[str]) -> dict[str, Reverted]:
    return {
        original.sha: Reverted(
            f"commit:{revert.sha}", _day(env, revert), again and f"commit:{again.sha}"
        )
        for original, revert, again in find_reverts(index, off_branch)
    }


def _day(env: Environment, commit: StoredCommit) -> date:
    return env.local_time(commit.time).date()


def _cost(commit: StoredCommit) -> int:
    return token_cost("\n".join([*commit.message, *commit.files[:_FILES_SHOWN]]))
