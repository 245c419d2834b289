"""Commits, as git itself announces them."""

import re
from typing import NamedTuple

_ANNOUNCEMENT = (
    r"(?m)^(?:\[(detached HEAD|[^\s\]]+)(?: \([^)\n]+\))? |Commit )([0-9a-f]{7,64})\]? (.*?)\r?$"
)
_SUM = r"\n \d+ files? changed"
_VERBS = ("commit", "cherry-pick", "revert", "rebase", "merge")
_LONGEST_SUBJECT = 200


class Announced(NamedTuple):
    """A commit that a command made."""

    sha: str
    subject: str
    branch: str | None


def may_commit(command: str) -> bool:
    """Whether the command asks git for something that can make a commit."""
    if "git" not in command or not any(verb in command for verb in _VERBS):
        return False
    options = r"""(?:\s+-[cC]\s+(?:"[^"]*"|'[^']*'|\S)+?|\s+--\S+)*"""
    return bool(re.search(rf"\bgit(?:\.exe)?{options}\s+(?:{'|'.join(_VERBS)})\b", command))


def commits_in(output: str) -> list[Announced]:
    return [
        Announced(sha, subject[:_LONGEST_SUBJECT], None if " " in branch else branch or None)
        for branch, sha, subject in re.findall(_ANNOUNCEMENT, output)
    ]


def sums_up_commit(output: str) -> bool:
    """Whether git counts the files under an announcement, as it does once the commit is made."""
    return bool(re.search(rf"{_ANNOUNCEMENT}(?:\n (?:Author|Committer|Date): .*)*{_SUM}", output))
