"""What a path pattern has to say now, if git shows that its files were renamed."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from afore.base.git import ask_git
from afore.checks.findings import Filed
from afore.checks.snapshot import RepoSnapshot
from afore.records.forbid import applies_to
from afore.records.renames import RENAMED

_WILDCARD = re.compile(r"\[.*\]|[*?]|\\.")
_MOST_RENAMES = 8
_MOST_COMMITS = 20
_MOST_QUESTIONS = 400
_GIT_SECONDS = 5.0


def listing_of(paths: Sequence[str]) -> str:
    return "\0".join(["", *paths, ""])


def has_match(listing: str, collection: str, pattern: str) -> bool:
    """Only the names that hold the pattern's longest plain piece are tried."""
    piece, position = _longest_piece(pattern), 1
    while 0 <= (found := listing.find(piece, position)) < len(listing):
        start, end = listing.rfind("\0", 0, found) + 1, listing.find("\0", found)
        if applies_to((pattern,), collection, listing[start:end]):
            return True
        position = end + 1
    return False


class MovedPatterns:
    """Follows the patterns of one repository. Git is asked each question once, and only so many."""

    def __init__(self, repo: RepoSnapshot, listing: str) -> None:
        self._repo = repo
        self._listing = listing
        self._answers: dict[tuple[str, ...], str] = {}

    def new_pattern(self, filed: Filed, pattern: str) -> str | None:
        """For one that matches nothing. None unless the new one has its files and no others."""
        for _ in range(_MOST_RENAMES):
            if (newer := self._next(filed, pattern)) is None:
                break
            if has_match(self._listing, filed.shelf.collection, pattern := newer):
                return pattern
        return None

    def _next(self, filed: Filed, pattern: str) -> str | None:
        collection = filed.shelf.collection
        moves, before = self._moves(filed, pattern)
        if not moves or any(new.startswith("../") for _, new in moves):
            return None
        earlier = "\0" + self._ask("ls-tree", "-r", "-z", "--name-only", before)
        for candidate in _candidates(pattern, *moves[0]):
            holds_all = all(applies_to((candidate,), "", new) for _, new in moves)
            if holds_all and earlier != "\0" and not has_match(earlier, collection, candidate):
                return candidate
        return None

    def _moves(self, filed: Filed, pattern: str) -> tuple[list[tuple[str, str]], str]:
        """The renames out of the pattern, from the collection; and the commit before the first."""
        collection, moves, before = filed.shelf.collection, [], "HEAD"
        for commit in (None, *self._removals(filed, pattern)):
            comparison = (
                ("diff-tree", f"{commit}^", commit)
                if commit
                else ("diff-index", "--cached", "HEAD")
            )
            fields = self._ask(comparison[0], *RENAMED, *comparison[1:]).split("\0")
            for old, new in zip(fields[1::3], fields[2::3], strict=False):
                if applies_to((pattern,), collection, old) > applies_to(
                    (pattern,), collection, new
                ):
                    moves.append((_within(collection, old), _within(collection, new)))
                    before = f"{commit}^" if commit else before
        return moves, before

    def _removals(self, filed: Filed, pattern: str) -> list[str]:
        """The commits that took such files away since the record was committed, or the last."""
        if not (piece := _longest_piece(pattern)):
            return []
        written = self._ask("rev-list", "-1", "HEAD", "--", f":(literal){filed.name}").strip()
        options = ("--format=%x01%H", "-z", "--name-only", "--no-renames", "--diff-filter=D")
        for span, most in ((f"{written or 'HEAD'}..HEAD", _MOST_COMMITS), ("HEAD", 1)):
            answer = self._ask("log", f"-{_MOST_COMMITS}", *options, span, "--", f":(top)*{piece}*")
            removals = (re.split(r"\0\n?", each) for each in answer.split("\1")[1:])
            found = [
                commit
                for commit, *names in removals
                if has_match(listing_of(names), filed.shelf.collection, pattern)
            ]
            if found:
                return found[:most]
        return []

    def _ask(self, *arguments: str) -> str:
        if arguments not in self._answers and len(self._answers) < _MOST_QUESTIONS:
            answer = ask_git(self._repo.env, self._repo.root, *arguments, timeout=_GIT_SECONDS)
            self._answers[arguments] = answer or ""
        return self._answers.get(arguments, "")


def _candidates(pattern: str, old: str, new: str) -> Iterator[str]:
    """The pattern with one name exchanged, and the pattern with another beginning."""
    parts, olds, news = pattern.split("/"), old.split("/"), new.split("/")
    if len(olds) == len(news):
        exchanged = {a: _escaped(b) for a, b in zip(olds, news, strict=True) if a != b}
        yield "/".join(exchanged.get(part, part) for part in parts)
    parts = pattern.removeprefix("**/").removeprefix("/").split("/")
    plain = next((n for n, p in enumerate(parts) if not p or _WILDCARD.search(p)), len(parts))
    ends = (n + plain for n in range(len(olds)) if olds[n : n + plain] == parts[:plain])
    if plain and (end := next(ends, None)) and (kept := len(news) - len(olds) + end) > 0:
        moved = "/".join([*map(_escaped, news[:kept]), *parts[plain:]])
        # Without a slash, a pattern would match at any depth.
        yield moved if "/" in moved.rstrip("/") and pattern[0] != "/" else f"/{moved}"


def _escaped(name: str) -> str:
    return re.sub(r"[][*?\\]|^[!#]", r"\\\g<0>", name)


def _within(collection: str, path: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{collection}")


def _longest_piece(pattern: str) -> str:
    return max((part.strip("/") for part in _WILDCARD.split(pattern.strip())), key=len)
