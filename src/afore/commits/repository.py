"""Asking git for branches and commits.

Only plumbing is used: `git log` would run the program that `gpg.program` names.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from afore.base.checkouts import Checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.git import GitAnswer, run_git
from afore.base.values import replace
from afore.commits.messages import Message, parse_message
from afore.commits.model import StoredCommit, Withheld
from afore.text.escapes import without_controls

# ruff: noqa: PLC0415 - a search of a repository that has not changed masks nothing

MOST_COMMITS = 200_000
"""Listing more would keep a first search waiting."""

_TRUNKS = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master")
_LONGEST_MESSAGE = 100_000
_FIELDS = "%H%x00%P%x00%at%x00%ct%x00%an%x00%B%x00"
_NAMES = ("-r", "--root", "--name-only", "--no-renames", "--no-ext-diff", "--no-textconv")


class Branches(NamedTuple):
    """Where a repository's history starts and ends, as commit ids."""

    head: str | None
    trunks: list[str]
    """The head and the default branch."""
    others: list[str]
    cut_at: list[str]
    """The oldest commits of a shallow clone."""


class Repository:
    """The history that one checkout can see."""

    def __init__(self, env: Environment, checkout: Checkout) -> None:
        # An older git fetches what a partial clone lacks, through a program that it is told of.
        self._env = replace(env, variables={**env.variables, "GIT_ALLOW_PROTOCOL": "none"})
        self.root, self.branch_mark = checkout.root, checkout.branch_mark
        self.folder = checkout.common or checkout.root
        """The same for all of its work trees."""

    def branches(self) -> Branches:
        form = "--format=%(refname) %(objectname)"
        listed = self._required("for-each-ref", form, "refs/heads", _TRUNKS[0]).split("\n")
        tips = {name: sha for name, _, sha in (line.rpartition(" ") for line in listed) if sha}
        head = self.resolve("HEAD")
        trunks = set(filter(None, [head, *map(tips.get, _TRUNKS)]))
        return Branches(head, sorted(trunks), sorted({*tips.values()} - trunks), self._cut_at())

    def resolve(self, name: str) -> str | None:
        return (
            self._ask("rev-parse", "-q", "--verify", f"{name}^{{commit}}") or ""
        ).strip() or None

    def is_on_branch(self, sha: str) -> bool:
        return self._ask("merge-base", "--is-ancestor", sha, "HEAD") is not None

    def code_tips(self, branches: Branches) -> list[str]:
        """The trunks, and the branches that grew from one. Transcripts and built pages did not."""
        if not branches.others or not branches.trunks:
            return branches.trunks
        options = ("--parents", "--topo-order", "--reverse")
        revisions = _range(branches.others, branches.trunks)
        apart: set[str] = set()
        for line in self._required("rev-list", *options, "--stdin", lines=revisions).splitlines():
            sha, *parents = line.split()
            if apart.issuperset(parents):
                apart.add(sha)
        return [*branches.trunks, *(tip for tip in branches.others if tip not in apart)]

    def between(self, tips: Collection[str], without: Collection[str]) -> list[str]:
        """The commits that `tips` reach and `without` do not, latest first."""
        if set(tips) <= set(without):
            return []
        limit, revisions = f"--max-count={MOST_COMMITS}", _range(tips, without)
        return self._required("rev-list", limit, "--stdin", lines=revisions).split()

    def read(self, shas: Sequence[str], withheld: Withheld) -> Iterator[StoredCommit]:
        """Those that changed only excluded files are left out."""
        from afore.text.secrets import mask

        divider = os.urandom(16).hex()  # A message or a file's name can hold any fixed one.
        options = ("--stdin", "--always", "-z", "--encoding=UTF-8", f"--format={divider}{_FIELDS}")
        log = self._ask("diff-tree", *options, *_NAMES, lines=shas)
        # A partial clone may have the commits and not their trees.
        log = log or self._required("rev-list", "--no-walk", *options[3:], "--stdin", lines=shas)
        cut_at = set(self._cut_at())
        for entry in log.split(divider)[1:]:
            sha, parents, written, committed, author, text, names = entry.split("\0", 6)
            # Git takes the oldest commit of a shallow clone to have added every file.
            names = "" if sha in cut_at or "\0" not in names else names.lstrip("\0\n")
            files = list(filter(None, names.split("\0")))
            if files and (has_file := withheld.has_file):
                files = [name for name in files if not has_file(name)]
                if not files:
                    continue
            text = mask(without_controls(text))[:_LONGEST_MESSAGE]
            message = parse_message(text, is_merge=" " in parents)
            yield StoredCommit(
                sha,
                _milliseconds(written),
                _milliseconds(committed),
                withheld.redacted(mask(author)),
                _redacted(message, withheld),
                tuple(withheld.redacted(mask("\n".join(files))).split("\n")) if files else (),
            )

    def _cut_at(self) -> list[str]:
        try:
            return sorted((self.folder / "shallow").read_text("ascii", "replace").split())
        except OSError:
            return []

    def _ask(self, *arguments: str, lines: Iterable[str] = ()) -> str | None:
        return self._run(arguments, lines).text

    def _required(self, *arguments: str, lines: Iterable[str] = ()) -> str:
        answer = self._run(arguments, lines)
        if (text := answer.text) is None:
            raise AforeError(f"`git {arguments[0]}` failed in {self.root}. {answer.complaint}")
        return text

    def _run(self, arguments: Sequence[str], lines: Iterable[str]) -> GitAnswer:
        stdin = "".join(f"{line}\n" for line in lines).encode()
        return run_git(self._env, self.root, *arguments, stdin=stdin)


def _range(tips: Iterable[str], without: Iterable[str]) -> list[str]:
    return [*tips, *(f"^{sha}" for sha in without)]


def _milliseconds(seconds: str) -> int:
    """A date can be missing, or beyond any calendar."""
    return int(seconds) * 1000 if seconds.isdecimal() and len(seconds) < 12 else 0


def _redacted(message: Message, withheld: Withheld) -> Message:
    """Messages are wrapped, so a forgotten phrase can have a line break in it."""
    subject, body = map(withheld.redacted, message)
    flat = " ".join(f"{subject} {body}".split())
    if (redacted := withheld.redacted(flat)) == flat:
        return Message(subject, body)
    kept = len(os.path.commonprefix([subject, redacted]))  # noqa: RUF071 - these are no paths
    return Message(redacted[:kept].strip(), redacted[kept:].strip())
