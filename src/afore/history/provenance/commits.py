"""What git says about one file: its commits, its earlier names, and which commit holds an edit."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from afore.agents.events import Change, Operation
from afore.base.environment import Environment
from afore.base.git import GitAnswer, ask_git, run_git
from afore.base.values import field, frozen
from afore.history.provenance.authorship import changed_lines, compact_diff
from afore.history.provenance.fate import essence

_MOST_COMMITS = 300
_PATIENCE_SECONDS = 5.0
_LOG = ("--literal-pathspecs", "log", "--no-show-signature", "--no-color", "--no-ext-diff")

_CLOCK_SLACK = 60_000
_TELLING_CHARACTERS = 30


@frozen
class Commit:
    """One commit that changed the file."""

    id: str
    subject: str
    author: str
    time: datetime


@frozen
class Revision:
    """A commit, with what it did to the file."""

    commit: Commit
    committed: int
    """In milliseconds. Unlike the author's time, it moves with a rebase."""
    name: str
    """What the file was called in this commit."""
    renamed_from: str | None
    deletes: bool
    diff: list[str] = field(repr=False)


class Message(NamedTuple):
    """What a commit says below its subject."""

    ref: str
    body: str
    is_about_one_file: bool


def message_of(env: Environment, root: Path, commit: Commit) -> Message | None:
    options = ("-1", "--format=%b%x00", "--name-only", "--no-renames")
    log = ask_git(env, root, *_LOG, *options, commit.id, timeout=_PATIENCE_SECONDS)
    body, _, files = (log or "").partition("\0")
    is_alone = len(files.strip().split("\n")) == 1
    return Message(f"commit:{commit.id}", body, is_alone) if body.strip() else None


def in_background(env: Environment, root: Path, *arguments: str) -> Callable[[], GitAnswer]:
    """Start git. Calling the result waits for its answer."""
    answers: list[GitAnswer] = []
    thread = Thread(
        target=lambda: answers.append(run_git(env, root, *arguments, timeout=_PATIENCE_SECONDS))
    )
    thread.start()

    def answer() -> GitAnswer:
        thread.join()
        return answers[0]

    return answer


def revisions(
    env: Environment, root: Path, name: str, start: str = "HEAD"
) -> list[Revision] | None:
    """The file's latest commits, latest first and through renames. None if git gave no answer."""
    options = ("-p", "-U0", "--no-textconv", f"-n{_MOST_COMMITS}")
    form = "--format=%x00%H%x01%at%x01%ct%x01%an%x01%s"
    arguments = (*options, form, "--end-of-options", start, "--", name)
    log = ask_git(env, root, *_LOG, "--follow", *arguments, timeout=_PATIENCE_SECONDS)
    if log is None:
        # Following a rename reads other files too, which a partial clone may not have.
        log = ask_git(env, root, *_LOG, *arguments, timeout=_PATIENCE_SECONDS)
    if log is None:
        return None
    found = []
    for entry in f"\n{log}".split("\n\0")[1:]:
        heading, _, patch = entry.partition("\n")
        commit_id, authored, committed, author, subject = heading.split("\x01", 4)
        header, _, body = patch.partition("\n@@")
        old = re.search(r"(?m)^rename from (.+)", header)
        commit = Commit(commit_id, subject, author, env.local_time(int(authored or 0) * 1000))
        deletes, lines = "\ndeleted file" in header, body.split("\n")[1:]
        time = int(committed or 0) * 1000
        found.append(Revision(commit, time, name, old[1] if old else None, deletes, lines))
        if "\ncopy from " in header:
            break
        name = old[1] if old else name
    return found


def content_at(env: Environment, root: Path, commit: str, name: str) -> str | None:
    """The file in a commit, if it is UTF-8."""
    content = ask_git(env, root, "cat-file", "blob", f"{commit}:{name}")
    return None if content is None or "\ufffd" in content else content


def blamed(env: Environment, porcelain: str) -> dict[int, Commit | None]:
    """The commit of each line in git's `--line-porcelain`. None for one not committed yet."""
    found: dict[int, Commit | None] = {}
    for entry in re.split(r"(?m)^\t.*\n", porcelain)[:-1]:
        heading, *rest = entry.split("\n")
        commit_id, _, number = heading.split()[:3]
        facts = dict(line.partition(" ")[::2] for line in rest)
        time = env.local_time(int(facts["author-time"]) * 1000)
        commit = Commit(commit_id, facts["summary"], facts["author"], time)
        found[int(number)] = commit if commit_id.strip("0") else None
    return found


# Which commit holds an edit.


def since(log: Sequence[Revision], time: int) -> list[Revision]:
    """The commits that were made after `time`, earliest first."""
    return [revision for revision in reversed(log) if revision.committed >= time - _CLOCK_SLACK]


def _net_lines(changes: Iterable[Change]) -> set[str]:
    """The essence of the lines added and removed, less what one change undid of another."""
    net: set[str] = set()
    for change in changes:
        own = changed_lines(compact_diff(change))
        undone = {line for line in net if _opposite(line) in own}
        earlier = set() if change.operation is Operation.WRITE else net - undone
        net = earlier | (own - set(map(_opposite, undone)))
    return net


def holder(
    log: Iterable[Revision], changes: Sequence[Change], *, share: float = 3 / 4
) -> Revision | None:
    """The first of the commits that holds this much of what the changes did."""
    lines = _net_lines(changes)
    for revision in log:
        if changes and changes[-1].operation is Operation.DELETE:
            holds = revision.deletes
        elif lines:
            holds = not revision.deletes and _share_held(revision, lines) >= share
        else:
            is_move = any(change.operation is Operation.MOVE for change in changes)
            holds = is_move and revision.renamed_from is not None
        if holds:
            return revision
    return None


def _share_held(revision: Revision, lines: Collection[str]) -> float:
    """By length, so that lines which any commit might add count for little."""
    added = [line for line in lines if line[0] == "+"]
    judged = added if sum(map(len, added)) >= _TELLING_CHARACTERS else list(lines)
    # An edit can begin and end in the middle of a line, and a formatter can wrap one.
    held = {sign: flat_side(revision, sign) for sign in "+-"}
    found = [line for line in judged if line[1:] in held[line[0]]]
    if added and not any(line[0] == "+" for line in found):
        return 0
    return sum(map(len, found)) / sum(map(len, judged)) if judged else 0


def flat_side(revision: Revision, sign: str) -> str:
    """The essence of all that the commit adds, or removes, as one line."""
    return essence("".join(line[1:] for line in revision.diff if line[:1] == sign))


def _opposite(line: str) -> str:
    return ("-" if line[0] == "+" else "+") + line[1:]
