"""The lines that a person asks about, and the turns of sessions that wrote them or their file."""

import os
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from afore.agents.events import Change, Operation
from afore.base.checkouts import read_within
from afore.base.errors import NotFoundError
from afore.history.archive.connection import Archive
from afore.history.archive.events import commands_in_turn
from afore.history.archive.file_events import Touch, changes_of, command_of, is_applied
from afore.history.archive.sessions import sessions_at
from afore.history.opening import History
from afore.history.provenance.authorship import WantedLines
from afore.history.provenance.commits import Commit, Revision, blamed, content_at, in_background
from afore.history.provenance.file_at import family, replay, steps_around, with_moves
from afore.history.provenance.shell_edits import script_adds
from afore.history.provenance.target import Target
from afore.history.provenance.work import effects, is_relative
from afore.text.secrets import holds_mask

_MOST_EDITS = 12
"""Of one turn, and of those replayed to learn what stood around an edit."""


@dataclass
class Writing:
    """The applied edits of one turn to the file, in order."""

    edits: list[Touch]
    changes: list[Change]
    lines: set[int] = field(default_factory=set)


class Writers:
    """Looks through a file's edits in the order given, reading only those that it gets to."""

    def __init__(self, archive: Archive, edits: Sequence[Touch]) -> None:
        self._archive = archive
        self._edits = edits
        self._commands: dict[tuple[int, int], list[int]] = {}
        self._by_session: dict[tuple[int, str], list[Touch]] = {}
        for edit in sorted(edits, key=lambda edit: edit.number):
            self._by_session.setdefault((edit.session, edit.path), []).append(edit)

    def of_file(self) -> Iterator[Writing]:
        seen = set()
        for edit in self._edits:
            if (turn := self._turn_of(edit)) not in seen and is_applied(self._archive, edit):
                seen.add(turn)
                own = [
                    (e, changes)
                    for e, changes in self._up_to(edit)
                    if e.turn == edit.turn and self._turn_of(e) == turn
                ]
                yield Writing([e for e, _ in own], [c for _, changes in own for c in changes])

    def of_lines(self, wanted: WantedLines, most_read: int) -> Iterator[Writing]:
        for edit in self._edits[:most_read]:
            own = changes_of(self._archive, edit)
            sought = wanted.masked if any(holds_mask(change.new) for change in own) else wanted
            if any(map(sought.may_come_from, own)) and is_applied(self._archive, edit):
                changes = self._up_to(edit)[-1][1]
                if lines := {line for change in changes for line in sought.added_by(change)}:
                    yield Writing([edit], changes, lines)
            elif not own and (script := command_of(self._archive, edit)):
                lines = {n for n, text in wanted.distinctive() if script_adds(script, text)}
                if lines:
                    yield Writing([edit], [], lines)

    def _turn_of(self, edit: Touch) -> tuple[int, int, int]:
        """A bare slash command begins a turn too, though the archive does not count it."""
        key = (edit.session, edit.turn)
        if key not in self._commands:
            self._commands[key] = commands_in_turn(self._archive, *key)
        return (*key, bisect(self._commands[key], edit.number))

    def _up_to(self, last: Touch) -> list[tuple[Touch, list[Change]]]:
        earlier = [e for e in self._by_session[last.session, last.path] if e.number <= last.number]
        edits = [e for e in earlier[-_MOST_EDITS:] if is_applied(self._archive, e)]
        return list(zip(edits, effects(self._archive, edits), strict=True))


# The lines that a person asks about: their text, and the commits that git blames for them.


def last_content(
    history: History, target: Target, log: Sequence[Revision], edits: Sequence[Touch]
) -> tuple[str, str | None]:
    """The file; and where it comes from, if it is no longer there: a commit or a session."""
    if target.checkout:
        root = target.checkout.root
        if (text := read_within(root, target.path)) is not None:
            return text, None
        last = next((revision for revision in log if not revision.deletes), None)
        if last and (text := content_at(history.env, root, last.commit.id, last.name)):
            return text, f"commit:{last.commit.id}"
    elif not is_relative(target.path):
        path = Path(os.path.realpath(target.path))
        if (text := read_within(path.parent, path.name)) is not None:
            return text, None
    if rebuilt := _rebuilt(history, edits):
        return rebuilt
    raise NotFoundError(
        f"{target.path} cannot be read here, and neither git nor history has the whole of it.",
        hint="Without a line number, `why` lists the sessions that wrote the file.",
    )


def _rebuilt(history: History, edits: Sequence[Touch]) -> tuple[str, str] | None:
    archive = history.archive
    last = next((edit for edit in edits if is_applied(archive, edit)), None)
    session = sessions_at(archive, [last.session]).get(last.session) if last else None
    if last is None or session is None:
        return None
    relatives = family(archive, session)
    past, _ = steps_around(archive, relatives, with_moves(archive, relatives, last.path), None)
    kept = [step for step in past if all(c.operation is not Operation.DELETE for c in step.changes)]
    content = replay(kept, []).content
    return None if content is None else (content, session.ref())


class Blame:
    """Git's blame of some lines, worked out in the background."""

    def __init__(
        self, history: History, root: Path, name: str, span: range, commit: str | None = None
    ) -> None:
        self._env, self._root = history.env, root
        options = ("--line-porcelain", "--no-textconv", "-w", f"-L{span.start + 1},{span.stop}")
        start = (commit,) if commit else ()
        self._arguments = (*options, *start, "--", name)
        self._answer = in_background(history.env, root, "blame", *self._arguments)
        self.complaint = ""

    def commits(self) -> dict[int, Commit | None]:
        """By line number. Empty when git gave no answer, as for a file that it does not track."""
        if (answer := self._answer()).output is None:
            self.complaint = answer.complaint
            # People set blame.ignoreRevsFile for all repositories, and most have no such file.
            again = ("blame", "--no-ignore-revs-file", *self._arguments)
            answer = in_background(self._env, self._root, *again)()
        return blamed(self._env, answer.text or "")
