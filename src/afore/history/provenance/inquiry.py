"""Which sessions and commits wrote a file or some of its lines: history's half of `why`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from afore.base.errors import NotFoundError
from afore.base.git import refusal_of
from afore.base.strings import counted
from afore.base.values import frozen, replace
from afore.history.archive.file_events import Touch, changed_in_turn, command_of
from afore.history.archive.sessions import sessions_at
from afore.history.model import Session
from afore.history.net_changes import net_changes
from afore.history.opening import History
from afore.history.provenance.authorship import WantedLines, compact_diff
from afore.history.provenance.commits import (
    Commit,
    flat_side,
    holder,
    in_background,
    message_of,
    since,
)
from afore.history.provenance.fate import Fate, essence
from afore.history.provenance.motives import ExplainedEdit, Motive, ReasonSource
from afore.history.provenance.target import edits_of, find_target, git_history
from afore.history.provenance.work import Work, WorkTrees
from afore.history.provenance.writers import Blame, Writers, Writing, last_content
from afore.text.secrets import mask

_EDITS_READ_PER_ANSWER = 30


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
    proposal: str | None = None
    """What the prompt picks or agrees to, if it is a short answer such as "2" or "yes"."""
    request: str | None = None
    """The prompt before, if this one is a short answer or was typed in the midst of the work."""
    earlier_requests: tuple[str, ...] = ()
    """Those before `request`, latest first, back to the one that began the work."""
    reason: str | None
    """Sentences that give a cause or a purpose, and bear on this file or edit."""
    reason_source: ReasonSource | None = None
    reason_ref: str | None = None
    diff: str
    """Empty for a shell command whose text does not show what it wrote."""
    command: str | None = None
    """The turn's last shell command that changed the file."""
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


class Inquiry:
    """What history and git hold about one file."""

    def __init__(self, history: History, written: str, span: range | None) -> None:
        self._history, self._trees = history, WorkTrees(history)
        self._phrases = history.forgotten_phrases()
        self.target = target = find_target(history, self._trees.places, written)
        checkout, env = target.checkout, history.env
        self.exists = os.path.lexists((checkout.root if checkout else env.cwd) / target.path)
        root = checkout.root if checkout and checkout.common else None
        options = ("--literal-pathspecs", "status", "--porcelain", "--ignored", "--", target.path)
        status = in_background(env, root, *options) if root else None
        blame = Blame(history, root, target.path, span) if root and span and self.exists else None
        log, names = git_history(history, target)
        self.log = [replace(each, commit=self._as_shown(each.commit)) for each in log or ()]
        self._edits = edits_of(history, self._trees.places, target, names)
        self.is_dirty = bool(status and status().output)
        is_silent = root and log is None and checkout and checkout.has_whole_history()
        self._has_log = not is_silent
        self.warnings: list[str] = []
        if root and is_silent:
            missing = "git gave no log of the file, so commits are missing."
            self.warnings.append(f"{missing} {refusal_of(env, root)}".strip())
        self.lines: tuple[Line, ...] = ()
        self.lines_from: str | None = None
        self._wanted = self._find_lines(span, blame) if span else None

    def _as_shown(self, commit: Commit) -> Commit:
        return replace(
            commit, subject=self._clean(commit.subject), author=self._clean(commit.author)
        )

    def _clean(self, text: str) -> str:
        """Git still has the secrets and forgotten phrases that the archive is rid of."""
        from afore.history.redaction import redacted  # noqa: PLC0415 - no search needs these

        return redacted(mask(text), self._phrases)

    def _find_lines(self, span: range, blame: Blame | None) -> WantedLines:
        target = self.target
        content, self.lines_from = last_content(self._history, target, self.log, self._edits)
        texts = content.replace("\r\n", "\n").removesuffix("\n").split("\n")
        if span.start >= len(texts) or not content:
            length = counted(len(texts) if content else 0, "line")
            raise NotFoundError(
                f"{target.path} has {length}, so there is no line {span.start + 1}."
            )
        span = span[: len(texts) - span.start]
        last = next((r for r in self.log if self.lines_from == f"commit:{r.commit.id}"), None)
        if last and target.checkout:
            blame = Blame(self._history, target.checkout.root, last.name, span, last.commit.id)
        blamed = blame.commits() if blame else {}
        commits = {n: commit and self._as_shown(commit) for n, commit in blamed.items()}
        if blame and self.log and not commits:
            self.warnings.append(f"The commits of these lines are missing. {blame.complaint}")
        is_new = self.is_dirty and self._has_log and not self.log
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
        found = Writers(archive, edits).of_lines(self._wanted, limit * _EDITS_READ_PER_ANSWER)
        return self._authors(found, self._wanted)

    def _authors(self, writings: Iterable[Writing], wanted: WantedLines) -> Iterator[Writing]:
        """Edits that only wrote a line again, after its commit, count if there is no other."""
        late: list[Writing] | None = []
        for writing in writings:
            own = (line for line in self.lines if line.number in writing.lines)
            if lines := {line.number for line in own if self._may_have_written(writing, line)}:
                writing.lines, late = lines, None
                yield writing
            elif late is not None and writing.changes and all(map(wanted.is_unique, writing.lines)):
                late.append(writing)
        yield from late or ()

    def _may_have_written(self, writing: Writing, line: Line) -> bool:
        made = next((each for each in self.log if each.commit == line.commit), None)
        return made is None or bool(since([made], writing.edits[0].time))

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
            shown = net_changes(writing.changes) or writing.changes
            diff = "\n@@\n".join("\n".join(compact_diff(change)) for change in shown)
            commit, uncommitted = self._commit_of(writing, file.state)
            checkout = self.target.checkout
            message = (
                message_of(self._history.env, checkout.root, commit)
                if commit and checkout
                else None
            )
            message = message and message._replace(body=self._clean(message.body))
            motive = Motive(archive, session, first)
            reason = motive.reason(self._subject(session, first, diff), message)
            commands = (command_of(archive, edit) for edit in reversed(writing.edits))
            yield Writer(
                ref=session.ref(last.number),
                session=session.ref(),
                agent=session.agent,
                title=session.title,
                time=self._history.env.local_time(last.time),
                path=last.path,
                lines=tuple(sorted(writing.lines)),
                prompt=motive.prompt,
                proposal=motive.proposal,
                request=next(iter(motive.requests), None),
                earlier_requests=tuple(motive.requests[1:]),
                reason=reason.text if reason else None,
                reason_source=reason.source if reason else None,
                reason_ref=reason.ref if reason else None,
                diff=diff,
                command=next(filter(None, commands), None),
                commit=commit,
                uncommitted=uncommitted,
                work=Work(file.state, (file,)),
            )

    def _subject(self, session: Session, edit: Touch, diff: str) -> ExplainedEdit:
        paths = changed_in_turn(self._history.archive, edit.session, edit.turn) - {edit.path}
        # The agent's plans and notes are no part of the work.
        others = [p for p in paths if self._trees.places.of(p, session) or not self.target.place]
        changed = "\n".join(line[1:] for line in diff.split("\n") if line[:1] in ("+", "-"))
        return ExplainedEdit(edit.path, changed, others)

    def _commit_of(self, writing: Writing, state: Fate) -> tuple[Commit | None, bool]:
        later = since(self.log, writing.edits[0].time)
        if own := [line for line in self.lines if line.number in writing.lines]:
            line = own[0]
            if line.uncommitted or not self._may_have_written(writing, line):
                return None, line.uncommitted
            # Blame names the last commit to touch the line, which may only have moved it.
            adding = (each for each in later if essence(line.text) in flat_side(each, "+"))
            first = holder(adding, writing.changes, share=1 / 4)
            return first.commit if first else line.commit, False
        revision = holder(later, writing.changes)
        is_begun = holder(later, writing.changes, share=1 / 4) is not None
        is_there = state in (Fate.PRESENT, Fate.CHANGED)
        is_pending = self.is_dirty and self._has_log and is_there and not is_begun
        return (revision.commit, False) if revision else (None, is_pending)
