"""What a search takes and returns."""

from datetime import date
from enum import StrEnum

from afore.agents.events import EventKind
from afore.base.strings import clip
from afore.base.values import field, frozen
from afore.history.failures.reports import EpisodeBrief
from afore.history.model import Conclusion
from afore.history.provenance.work import Work
from afore.recall.commit_views import Reverted
from afore.records.freshness import Freshness
from afore.records.model import LIVE, Importance, Kind, Status, Store


class HitSource(StrEnum):
    """Where a hit comes from."""

    RECORD = "record"
    HISTORY = "history"
    RUN = "run"
    COMMIT = "commit"


@frozen(kw_only=True)
class SearchFilter:
    """What to search. A filter that only one source has leaves the other sources out."""

    sources: tuple[HitSource, ...] = ()
    project: str | None = None
    all_projects: bool = False
    since: str | None = None
    until: str | None = None
    file: str | None = None
    """Records that apply to this file or cite it; sessions and commits that touched it."""

    kinds: tuple[Kind, ...] = ()
    tags: tuple[str, ...] = ()
    importances: tuple[Importance, ...] = ()
    statuses: tuple[Status, ...] = LIVE
    stores: tuple[str, ...] = ()
    collection: str | None = None

    agents: tuple[str, ...] = ()
    events: tuple[EventKind, ...] = ()
    tools: tuple[str, ...] = ()

    with_commits: bool = False
    """Whether commits are searched too when `sources` names none."""

    def includes(self, source: HitSource) -> bool:
        if self.sources:
            return source in self.sources
        if source is HitSource.RUN and self.file:
            return False
        if source is HitSource.COMMIT and not self.with_commits:
            return False
        narrowed = [each for each in HitSource if filters_only_for(self, each)]
        return source in narrowed or not narrowed


def filters_only_for(filters: SearchFilter, source: HitSource) -> list[str]:
    """The names of the filters in use that only `source` has."""
    given: dict[str, object] = {}
    if source is HitSource.HISTORY:
        given = {"agent": filters.agents, "event": filters.events, "tool": filters.tools}
    elif source is HitSource.RECORD:
        given = {
            "kind": filters.kinds,
            "tag": filters.tags,
            "importance": filters.importances,
            "status": filters.statuses != LIVE and filters.statuses,
            "store": filters.stores,
            "collection": filters.collection,
        }
    return [name for name, value in given.items() if value]


@frozen(kw_only=True)
class Hit:
    """One record, session, run or commit that matches."""

    ref: str
    source: HitSource
    title: str
    text: str
    """A record's summary, or the words around the match, verbatim."""
    score: float
    """From 0 to 1, on one scale for all sources. A plain match of every word is near 0.7."""
    weak: bool
    """True if it lacks most of the question, going by the rarity of the words."""
    date: date
    tokens: int
    """What `show` of this ref costs to read."""
    project: str | None
    in_period: bool = field(default=True)
    """False for a hit from outside the dates that the question names."""


@frozen(kw_only=True)
class RecordHit(Hit):
    """A record. `ref` opens the whole of it, and `section` the part that matched."""

    kind: Kind
    status: Status
    importance: Importance
    store: Store
    superseded_by: str | None
    section: str | None
    section_text: str | None
    freshness: Freshness = Freshness.UNCHECKED
    observation: str | None = None
    """What was seen of the cited code, when it has changed or is missing."""
    shared: str | None = None
    """The name of the shared store that it is from."""


@frozen(kw_only=True)
class CommitHit(Hit):
    """A commit. The title is its subject, and the text is from the rest of its message."""

    author: str
    files: tuple[str, ...]
    """The first few of `file_count`."""
    file_count: int
    on_branch: bool
    """False if the checked-out branch does not have it."""
    reverted: Reverted | None


class Basis(StrEnum):
    """What ties a record to a piece of history."""

    FORBID = "forbid"
    EVIDENCE = "evidence"
    WORDING = "wording"


@frozen
class LaterRecord:
    """An active record on the subject of some history. Whether the two agree is not known."""

    ref: str
    title: str
    kind: Kind
    created: date | None
    is_later: bool
    """True if it was created on the day of the history, or after it."""
    basis: Basis
    superseded: str | None
    """When the tie is to a record that this one has replaced, that record."""

    def describe(self) -> str:
        """One line for an agent. It is made here because a pack's budget counts its words."""
        facts = ", ".join(str(fact) for fact in (self.kind, self.created) if fact)
        named = f"{clip(self.title, 120)} [{self.ref}] ({facts})"
        tie = "citing this session" if self.basis is Basis.EVIDENCE else "on this"
        if self.superseded:
            return f"The record {tie}, {self.superseded}, is superseded. Current: {named}"
        tie = "forbidding this" if self.basis is Basis.FORBID else tie
        return f"{'Later record' if self.is_later else 'Record'} {tie}: {named}"


@frozen(kw_only=True)
class HistoryHit(Hit):
    """The best turn of a session, at the event that stands for it."""

    session: str
    agent: str
    kind: EventKind
    tool: str | None
    failed: bool
    time: str
    transcript_exists: bool
    """False once the agent has deleted its own file. The archive still has the session."""
    answer: str | None = None
    """The texts of `conclusions`, one to a line."""
    episode: EpisodeBrief | None = None
    """The failure and fix that the event is part of, or that the query is about."""
    work: Work | None = None
    """What became of its own edit, of its episode's fix, or for talk of its turn's edits."""
    later_records: tuple[LaterRecord, ...] = ()
    """Active records on its subject, of its day or later. They hold, whatever it says."""
    conclusions: tuple[Conclusion, ...] = ()
    """How its turn ended, unless that is `text`. The first hit adds the next best turns."""
    applied: bool | None = None
    """For an edit that has a result, and for that result: false if it was refused or failed."""
    commit: CommitHit | None = None
    """When commits are searched too: one that matches, and that this turn made or shows."""


@frozen(kw_only=True)
class RunHit(Hit):
    """The attempt of a run that matches best. The title is its proposal."""

    task: str
    failed: bool
    outcome: str | None
    """None until it is evaluated."""
    attempt_score: float | None


def any_good(hits: list[Hit]) -> bool:
    return any(not hit.weak for hit in hits)


def best(hits: list[Hit], limit: int) -> list[Hit]:
    # The sort is stable and records are listed first, so a reviewed record wins a tie.
    return sorted(hits, key=lambda hit: -hit.score)[:limit]
