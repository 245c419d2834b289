"""Why a file, or a line of it, is as it is: the records, the sessions and the commits."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from afore.actions.catalog import open_catalog
from afore.actions.freshness import FreshnessChecker
from afore.actions.history import History, open_history
from afore.actions.list_records import ListedRecord, listed
from afore.actions.provenance.commits import Commit, Revision, in_background
from afore.actions.provenance.lines import Blame, last_content
from afore.actions.provenance.target import Target, edits_of, find_target, git_history
from afore.actions.provenance.work import Work, WorkTrees
from afore.actions.provenance.writers import Writers, Writing, reason_for
from afore.archive.file_events import Touch, prompt_before
from afore.archive.sessions import sessions_at
from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.base.text import counted
from afore.base.values import frozen
from afore.history.authorship import WantedLines, changed_lines, compact_diff
from afore.history.fate import Fate
from afore.index.records.filters import RecordFilter
from afore.records.model import Importance

DEFAULT_LIMIT = 5
_EDITS_READ_PER_ANSWER = 30
_CLOCK_SLACK = 60_000


@frozen(kw_only=True)
class Writer:
    """A turn of a session that wrote the file or the lines."""

    ref: str
    session: str
    agent: str
    title: str
    time: datetime
    path: str
    """The file as the transcript names it."""
    lines: tuple[int, ...]
    """Which of the lines asked about it added."""
    prompt: str | None
    reason: str | None
    """The agent's reply or thinking just before the edit, verbatim."""
    diff: str
    commit: Commit | None
    uncommitted: bool
    work: Work


@frozen
class Line:
    """One of the lines asked about."""

    number: int
    text: str
    commit: Commit | None
    uncommitted: bool


@frozen(kw_only=True)
class Why:
    """What records, transcripts and git show about a file."""

    path: str
    project: str | None
    exists: bool
    lines: tuple[Line, ...]
    lines_from: str | None
    """For a file that is not there, the commit or session whose version was numbered."""
    records: tuple[ListedRecord, ...]
    more_records: int
    sessions: tuple[Writer, ...]
    more: bool
    """That a higher limit may find more sessions."""
    commit: Commit | None
    """The latest commit of the lines, or of the file."""
    uncommitted: bool
    warnings: tuple[str, ...]


def why(env: Environment, path: str, *, limit: int = DEFAULT_LIMIT) -> Why:
    """`path` may end in `:LINE` or `:LINE-LINE`."""
    written, span = split_lines(env, path)
    with open_history(env) as history:
        inquiry = _Inquiry(history, written, span)
        records, warnings = _records(env, inquiry.target)
        found = list(islice(inquiry.writings(limit), limit + 1))
        shown = sorted(found[:limit], key=lambda writing: -writing.edits[-1].time)
        kept = max(limit, sum(record.importance is Importance.CRITICAL for record in records))
        lines, log, place = inquiry.lines, inquiry.log, inquiry.target.place
        commits = [line.commit for line in lines if line.commit]
        latest = log[0].commit if log and span is None else None
        return Why(
            path=inquiry.target.path,
            project=place.project.name if place else None,
            exists=inquiry.exists,
            lines=lines,
            lines_from=inquiry.lines_from,
            records=tuple(records[:kept]),
            more_records=len(records[kept:]),
            sessions=tuple(inquiry.describe(shown)),
            more=len(found) > limit or inquiry.left_unread(limit),
            commit=max(commits, key=lambda commit: commit.time, default=latest),
            uncommitted=any(line.uncommitted for line in lines) if span else inquiry.is_dirty,
            warnings=(*warnings, *history.warnings, *inquiry.warnings),
        )


def split_lines(env: Environment, written: str) -> tuple[str, range | None]:
    """The path, and the lines after it, counted from 0."""
    path, _, symbol = written.partition("#")
    if symbol and os.path.isfile(env.path(path or ".")) and not os.path.lexists(env.path(written)):
        raise UsageError(f"`why` takes lines, and {symbol} is a name.", hint=f"Give {path}:LINE.")
    found = re.fullmatch(r"(.+?):([0-9]{1,9})(?:-([0-9]{1,9})|:[0-9]+)?:?", written)
    if not found or os.path.lexists(env.path(written)):
        return written, None
    first, last = int(found[2]), int(found[3] or found[2])
    if not 1 <= first <= last:
        raise UsageError(f"In {written}, lines count from 1 and the first comes before the last.")
    return found[1], range(first - 1, last)


def _records(env: Environment, target: Target) -> tuple[list[ListedRecord], list[str]]:
    if target.place is None:
        return [], []
    with open_catalog(env, project=target.place.project) as catalog:
        entries = catalog.entries(RecordFilter(file=target.path))
    entries.sort(key=lambda entry: list(Importance).index(entry.record.importance))
    checker = FreshnessChecker(env)
    return [listed(entry, checker.of(entry)) for entry in entries], catalog.warnings


class _Inquiry:
    """What history and git hold about one file."""

    def __init__(self, history: History, written: str, span: range | None) -> None:
        self._history, self._trees = history, WorkTrees(history)
        self.target = target = find_target(history, self._trees.places, written)
        checkout, env = target.checkout, history.env
        self.exists = os.path.lexists((checkout.root if checkout else env.cwd) / target.path)
        root = checkout.root if checkout and checkout.common else None
        options = ("--literal-pathspecs", "status", "--porcelain", "--ignored", "--", target.path)
        status = in_background(env, root, *options) if root else None
        blame = Blame(history, root, target.path, span) if root and span and self.exists else None
        log, names = git_history(history, target)
        self.log = log or []
        self._edits = edits_of(history, self._trees.places, target, names)
        self.is_dirty = bool(status and status())
        is_silent = root and log is None and checkout and checkout.has_whole_history()
        self.warnings = ["git gave no log of the file, so commits are missing."] * bool(is_silent)
        self.lines: tuple[Line, ...] = ()
        self.lines_from: str | None = None
        self._wanted = self._find_lines(span, blame) if span else None

    def _find_lines(self, span: range, blame: Blame | None) -> WantedLines:
        target = self.target
        content, self.lines_from = last_content(self._history, target, self.log, self._edits)
        texts = content.replace("\r\n", "\n").removesuffix("\n").split("\n")
        if span.start >= len(texts) or not content:
            length = counted(len(texts) if content else 0, "line")
            raise AforeError(f"{target.path} has {length}, so there is no line {span.start + 1}.")
        span = span[: len(texts) - span.start]
        last = next((r for r in self.log if self.lines_from == f"commit:{r.commit.id}"), None)
        if last and target.checkout:
            blame = Blame(self._history, target.checkout.root, last.name, span, last.commit.id)
        commits = blame.commits() if blame else {}
        is_new = self.is_dirty and not self.log
        self.lines = tuple(
            Line(n, texts[n - 1], commits.get(n), commits[n] is None if n in commits else is_new)
            for n in range(span.start + 1, span.stop + 1)
        )
        return WantedLines(texts, span)

    def writings(self, limit: int) -> Iterator[Writing]:
        archive = self._history.archive
        if self._wanted is None:
            return Writers(archive, self._edits).of_file()
        # Only so many edits are read, and a line's author is likeliest just before its commit.
        times = [line.commit.time.timestamp() * 1000 for line in self.lines if line.commit]
        is_committed = len(times) == len(self.lines)
        edits = sorted(self._edits, key=lambda e: is_committed and e.time > max(times) + 1000)
        return Writers(archive, edits).of_lines(self._wanted, limit * _EDITS_READ_PER_ANSWER)

    def left_unread(self, limit: int) -> bool:
        return self._wanted is not None and len(self._edits) > limit * _EDITS_READ_PER_ANSWER

    def describe(self, writings: Sequence[Writing]) -> Iterator[Writer]:
        archive = self._history.archive
        sessions = sessions_at(archive, {writing.edits[0].session for writing in writings})
        self._trees.expect(list(sessions.values()))
        for writing in writings:
            first, last = writing.edits[0], writing.edits[-1]
            session = sessions[last.session]
            file = self._trees.of_file(session, writing.edits)
            prompt, reason = prompt_before(archive, first), reason_for(archive, first)
            diffs = ["\n".join(compact_diff(change)) for change in writing.changes]
            diff = "\n@@\n".join(diffs)
            commit, uncommitted = self._commit_of(writing, diff, file.state)
            yield Writer(
                ref=session.ref(last.number),
                session=session.ref(),
                agent=session.agent,
                title=session.title,
                time=self._history.env.local_time(last.time),
                path=last.path,
                lines=tuple(sorted(writing.lines)),
                prompt=archive.text(prompt) if prompt else None,
                reason=archive.text(reason) if reason else None,
                diff=diff,
                commit=commit,
                uncommitted=uncommitted,
                work=Work(file.state, (file,)),
            )

    def _commit_of(self, writing: Writing, diff: str, state: Fate) -> tuple[Commit | None, bool]:
        if own := [line for line in self.lines if line.number in writing.lines]:
            return own[0].commit, own[0].uncommitted
        revision = _carrier(self.log, diff, writing.edits[0])
        if revision is None and state is Fate.PRESENT and not self.is_dirty:
            # The lines are there and committed, whatever the clocks say: blame would name this.
            revision = next(_carriers(self.log, diff), None)
        is_pending = self.is_dirty and state in (Fate.PRESENT, Fate.CHANGED)
        return (revision.commit, False) if revision else (None, is_pending)


def _carrier(log: Sequence[Revision], diff: str, edit: Touch) -> Revision | None:
    """The first commit after the edit that holds its changes."""
    later = [
        revision for revision in reversed(log) if revision.committed >= edit.time - _CLOCK_SLACK
    ]
    return next(_carriers(later, diff), None)


def _carriers(log: Sequence[Revision], diff: str) -> Iterator[Revision]:
    """The commits that add most of the diff's added lines, or else remove most of its removed."""
    changed = changed_lines(diff.split("\n"))
    telling = {line for line in changed if line[0] == "+"} or changed
    for revision in log:
        if telling:
            carries = len(telling & changed_lines(revision.diff)) * 2 >= len(telling)
        else:
            carries = revision.deletes if diff == "deleted" else revision.renamed_from is not None
        if carries:
            yield revision
