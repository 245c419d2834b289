"""What kept failing, and what mended it, as lessons."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from afore.base.refs import SessionRef
from afore.base.strings import clip
from afore.curation.excerpts import lesson
from afore.curation.suggestions.findings import project_of, suggestion_id
from afore.curation.suggestions.remarks import conversations_of
from afore.curation.suggestions.settled import Settled
from afore.curation.suggestions.wording import MOST_QUOTES, Suggestion, Wording
from afore.history.failures.advice import Advice
from afore.history.failures.episodes import Occurrence, Outcome
from afore.history.failures.recurring import recurring_failures
from afore.history.failures.remedies import Means
from afore.history.failures.reports import error_line, fix_of
from afore.history.failures.signatures import line_signature
from afore.history.model import Session
from afore.history.opening import History, Scope
from afore.records.model import Kind

_BY_EDIT = 0.45
"""A linter or a test tells of such a fault by itself, where nothing tells of the right command."""
_LEAST_BY_RULE = 3
_TELLING_WORDS = 3
_MOVE, _SUBCOMMAND = re.compile(r"(?s)cd (.+?) && (.+)"), re.compile(r"[a-z][\w:-]*")
# The end of a name that `mktemp` made, which will be another the next time.
_TEMPORARY = re.compile(
    r"(\b(?:tmp|temp)\b\S*?[-_.])(?=[a-zA-Z\d]+[A-Z]|[a-z]+\d+[a-z])[a-zA-Z\d]{6,10}(?![\w.-])"
)
_RULE_AT_END = re.compile(r" [(\[][\w@/.-]{2,40}[)\]]$")
_PLACE = re.compile(r"^(?:at )?\S+\.\w+(?:[:(]\d[\d:,)]*)? |^\d+:\d+ +|[\s\u2500-\u257f]+$")


class Sighting(NamedTuple):
    """One episode of a failure."""

    id: str
    session: Session
    seen: Occurrence
    line: str

    @property
    def former_ids(self) -> Iterator[str]:
        """An earlier afore knew an error by its words alone, and began more episodes."""
        if mark := line_signature(self.line):
            for number in (self.seen.episode, self.seen.failure):
                yield suggestion_id(self.session.ref(number), mark)


class Lesson(NamedTuple):
    """The episodes of one cause of failure in one project, the earliest first."""

    project: str | None
    members: Sequence[Sighting]
    advice: Advice
    sessions: int
    merit: float

    @property
    def time(self) -> int:
        return self.members[-1].seen.time

    def is_among(self, dismissed: frozenset[str]) -> bool:
        return any(dismissed.intersection([one.id, *one.former_ids]) for one in self.members)

    def worded(self, wording: Wording, settled: Settled) -> Suggestion | None:
        history, fix = wording.history, self.advice.example
        session = history.session(SessionRef(fix.ref.partition(":")[2].rpartition("@")[0], None))
        error = wording.shareable(session, fix.error)
        title = _title(self.advice, error, partial(wording.shareable, session))
        refs = [m.session.ref(n) for m in self.members for n in (m.seen.episode, m.seen.failure)]
        if settled.has_failure(error, refs) or settled.has_forgotten(title, error):
            return None
        if self.advice.means is Means.CORRECTION and not self.advice.folder:
            commands = (fix.command, fix.fixes[0].command or "")
            wrong, right = (_opening(command) for command in commands)
            if wrong != right and settled.has_correction(wrong, right):
                return None
        quotes = {
            name: wording.quote(its, seen.failure, seen.time, line)
            for name, its, seen, line in reversed(self.members)
        }
        by_ref = {quote.ref: quote for quote in quotes.values()}
        shown = sorted(by_ref.values(), key=lambda quote: quote.ref != fix.ref)[:MOST_QUOTES]
        _, body = lesson(history, session, fix, shown)
        return Suggestion(
            id=self.members[0].id,
            text=error,
            kind=Kind.LESSON,
            paths=self._paths(wording),
            sessions=self.sessions,
            project=wording.project_name,
            evidence=tuple(by_ref),
            quotes=tuple(by_ref.values()),
            fix=fix,
            draft=title,
            body=body,
            cited=tuple(filter(None, [*(quote.ref for quote in shown), fix.verification])),
            ids=tuple(quotes),
            root=wording.root,
        )

    def _paths(self, wording: Wording) -> tuple[str, ...]:
        """The files that it took to fix it both of the last times. Else it can come up anywhere."""
        fixed = [one.seen for one in self.members if one.seen.outcome is Outcome.FIXED][-2:]
        if self.advice.means is not Means.EDIT or self.advice.rule or len(fixed) < 2:
            return ()
        now, then = (
            {path for change in brief.fixes for path in change.paths} if brief else set()
            for brief in (fix_of(wording.history, seen) for seen in fixed)
        )
        return tuple(sorted(filter(wording.exists, now & then)))


def lessons_in(history: History, scope: Scope) -> Iterator[Lesson]:
    sessions = {session.row: session for session in history.sessions(scope.sessions)}
    by_project: dict[str | None, dict[int, str]] = defaultdict(dict)
    for row, conversation in conversations_of(sessions.values()).items():
        by_project[project_of(history, scope, sessions[row])][row] = conversation
    for project, conversations in by_project.items():
        own = Scope(known) if (known := history.projects.by_id(project)) else scope
        for advice, seen, remedied in recurring_failures(history, own.sessions, conversations):
            is_edit = advice.means is Means.EDIT
            if len(remedied) >= (_LEAST_BY_RULE if advice.rule else 2 if is_edit else 1):
                members = [_sighting(history, sessions[one.session], one) for one in reversed(seen)]
                spread = len({conversations[one.session] for one in seen})
                merit = len(remedied) * (_BY_EDIT if is_edit else 1)
                yield Lesson(project, members, advice, spread, merit)


def _sighting(history: History, session: Session, seen: Occurrence) -> Sighting:
    name = suggestion_id(session.ref(seen.episode), seen.signature)
    return Sighting(name, session, seen, error_line(history, seen))


def error_gist(error: str) -> str:
    """Without the place where it was seen, and with its end, where a linter names the rule."""
    gist = _PLACE.sub("", error)
    rule = found[0] if (found := _RULE_AT_END.search(gist)) else ""
    return clip(gist.removesuffix(rule), 120 - len(rule)) + rule or error


def _title(advice: Advice, error: str, shared: Callable[[str], str]) -> str:
    """What to do, if that is a command. An edit is too long for a title, so the error stands."""
    stated = error_gist(error)
    if advice.means is Means.EDIT:
        return stated
    wrong, right = shared(advice.example.command), shared(advice.example.fixes[0].command or "")
    if advice.means is Means.COMMAND:
        right = _TEMPORARY.sub(r"\1XXXXXX", right)
        return f"When `{_opening(wrong)}` fails with `{clip(stated, 50)}`, run `{clip(right, 70)}`"
    if move := _MOVE.fullmatch(
        right if advice.folder is None else f"cd {advice.folder} && {right}"
    ):
        folder = "the project's root" if (its := shared(move[1])) == "." else f"`{its}`"
        return f"Run `{_opening(move[2])}` from {folder}"
    rights, wrongs = right.split(), wrong.split()
    while min(len(rights), len(wrongs)) > _TELLING_WORDS and rights[-1] == wrongs[-1]:
        del rights[-1], wrongs[-1]
    return f"Use `{clip(' '.join(rights), 70)}`, not `{clip(' '.join(wrongs), 70)}`"


def _opening(command: str) -> str:
    """The program and its subcommands."""
    program, *rest = command.split() or [""]
    return " ".join([program, *takewhile(_SUBCOMMAND.fullmatch, rest[:_TELLING_WORDS])])
