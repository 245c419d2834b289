"""Records overrule history: finding the records that a piece of history has to be read with."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from afore.agents.edits import diff_lines
from afore.agents.events import Change, Operation
from afore.base.refs import RecordRef, parse_ref
from afore.recall.hits import Basis, LaterRecord
from afore.records.catalog import Catalog, Entry, Wording
from afore.records.model import Kind, Status
from afore.text.query import Query
from afore.text.ranking import (
    EVERYDAY_SHARE,
    LATER_FEWEST_IN_TITLE,
    LATER_FEWEST_SHARED,
    LATER_LEAST_WEIGHT,
    LATER_TITLE_SHARE,
)
from afore.text.words import STOP_WORDS, is_everyday, stems, words

if TYPE_CHECKING:
    from afore.history.failures.reports import EpisodeBrief

_SETTLING = (Kind.DECISION, Kind.REJECTED, Kind.CONSTRAINT, Kind.PREFERENCE)
_MOST_SHOWN = 2
# A title has these to say how it rules, and they are no part of its subject.
_VERDICTS = frozenset(["never", "alway", "avoid", "reject", "instead", "rather", "prefer", "use"])


class PastAction(NamedTuple):
    """What was said or done at one place in history."""

    session: str
    """Its id."""
    day: date
    project: str | None
    """Its name."""
    said: Sequence[str] = ()
    commands: Sequence[str] = ()
    changes: Sequence[Change] = ()

    def with_fix(self, episode: "EpisodeBrief") -> "PastAction":
        """What mended a failure is advice too, and may since have been ruled out."""
        commands = [fix.command for fix in episode.fixes if fix.command]
        edits = [(path, fix.diff) for fix in episode.fixes if fix.diff for path in fix.paths[:1]]
        changes = [Change(path, Operation.PATCH, new=diff) for path, diff in edits]
        return self._replace(
            commands=[*self.commands, *commands], changes=[*self.changes, *changes]
        )


class LaterRecords:
    """Keep it for one request. Records are compared by their words only if `query` has one."""

    def __init__(self, catalog: Catalog, query: Query | None = None) -> None:
        self._catalog = catalog
        self._terms = [" ".join(term.stems) for term in query.terms] if query else []

    def of(self, action: PastAction) -> tuple[LaterRecord, ...]:
        """The surest first."""
        found: dict[str, LaterRecord] = {}
        for basis, entry in self._bearing(action):
            if entry.shelf.project in (None, action.project):
                for later in self._in_force(action, basis, entry):
                    found.setdefault(later.ref, later)
            if len(found) >= _MOST_SHOWN:
                break
        return tuple(found.values())[:_MOST_SHOWN]

    def _bearing(self, action: PastAction) -> Iterator[tuple[Basis, Entry]]:
        catalog = self._catalog
        if done := "\n".join([*action.commands, *(change.new for change in action.changes)]):
            suspects = catalog.may_forbid(done)
            yield from ((Basis.FORBID, entry) for entry in suspects if _forbids(entry, action))
        cited = catalog.citing_session(action.session)
        alike = list(self._alike(action.said))
        # A long session is cited for many things. What is also about these words comes first.
        yield from ((Basis.EVIDENCE, entry) for entry in alike if entry in cited)
        yield from ((Basis.WORDING, entry) for entry in alike)
        yield from ((Basis.EVIDENCE, entry) for entry in cited)

    @cached_property
    def _candidates(self) -> list[Wording]:
        return self._catalog.worded_like(self._terms, _SETTLING)

    def _alike(self, texts: Sequence[str]) -> Iterator[Entry]:
        for text in filter(None, texts):
            if not self._candidates:
                return
            said = set(stems({*words(text)} - STOP_WORDS)) - _VERDICTS
            for record in self._candidates:
                if _is_about(said, record.title, record.summary):
                    yield record.entry()

    def _in_force(self, action: PastAction, basis: Basis, entry: Entry) -> Iterator[LaterRecord]:
        if entry.status is Status.ACTIVE:
            # What is forbidden today is no example to follow, whichever came first.
            if basis is Basis.FORBID or (
                entry.record.kind in _SETTLING and entry.day >= action.day
            ):
                yield _later(action, entry, basis, None)
        elif entry.superseded_by and basis is not Basis.FORBID:
            from afore.records.relations import successors_of  # noqa: PLC0415 - rarely needed

            for step in successors_of(self._catalog, entry):
                ref = parse_ref(step.ref)
                current = isinstance(ref, RecordRef) and self._catalog.find(ref)
                if current and current.status is Status.ACTIVE:
                    yield _later(action, current, basis, str(entry.ref))


def _is_about(said: set[str], title: set[str], summary: set[str]) -> bool:
    """Most of the title's subject, and three words of the title and summary together."""
    if len(in_title := said & title) < LATER_FEWEST_IN_TITLE:
        return False
    if len(shared := in_title | (said & summary)) < LATER_FEWEST_SHARED:
        return False
    subject = title - _VERDICTS - _stop_stems()
    return _weight(shared) >= LATER_LEAST_WEIGHT and _weight(
        in_title
    ) >= LATER_TITLE_SHARE * _weight(subject)


@cache
def _stop_stems() -> frozenset[str]:
    return frozenset(stems(STOP_WORDS))


def _weight(some: Collection[str]) -> float:
    return sum(EVERYDAY_SHARE if is_everyday(word) or word.isdigit() else 1.0 for word in some)


def _forbids(entry: Entry, action: PastAction) -> bool:
    if entry.status is not Status.ACTIVE or entry.shelf.project not in (None, action.project):
        return False
    from afore.records import forbid, forbid_commands  # noqa: PLC0415 - loads RE2

    bans = [forbid.Ban(entry.record, entry.shelf.collection)]
    root = f"{entry.shelf.root.as_posix()}/" if entry.shelf.root else ""
    for change in action.changes:
        added = "\n".join(line[1:] for line in diff_lines(change) if line[:1] == "+")
        path = change.path.replace("\\", "/").removeprefix(root)
        if forbid.broken_by_text(bans, path, added):
            return True
    return any(forbid_commands.broken_by_command(bans, command) for command in action.commands)


def _later(action: PastAction, entry: Entry, basis: Basis, superseded: str | None) -> LaterRecord:
    record = entry.record
    # A file's own time says when it was cloned, and not when the record was made.
    is_later = record.created is not None and record.created >= action.day
    return LaterRecord(
        str(entry.ref), record.title, record.kind, record.created, is_later, basis, superseded
    )
