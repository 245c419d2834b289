"""A finding as a suggestion: its text, its quotes, its likely paths, and the record it would be."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from afore.base.values import field, frozen
from afore.curation.excerpts import Quote, shareable
from afore.curation.suggestions.remarks import Remark
from afore.curation.versions import version_of
from afore.history.failures.reports import EpisodeBrief, short_path
from afore.history.model import Session
from afore.history.opening import History
from afore.records.model import Kind
from afore.text.sentences import NEGATIONS
from afore.text.words import terms

# "In api/, use X" says where the rule holds. "Put it in api/" and "use lib/http.py" do not.
_SCOPE = re.compile(
    r"(?i)\b(?:in|under|inside|within|edit(?:ing)?|touch(?:ing)?|modify(?:ing)?|chang(?:e|ing))"
    r"((?: +(?!(?:in|to|use|always|never|and|or|for|with|without|by)\b)[^\s,;:]+){1,4})"
)
_SUBJECT = re.compile(r"(\S+) (?:is|are) ")
_DESTINATION = re.compile(
    r"(?i)\b(?:put|place|keep|store|go|goes|lives?|belongs?|add|record|note|list|define|document"
    r"|write|update|look|bump|outside|except|only)\b[^,;:]*$"
)
_NEGATED = re.compile(rf"(?i)\b(?:{NEGATIONS}|stop)\b[^,;:]*$")
_PATH = re.compile(r"[\w.*-]+(?:/[\w.*-]*)+|[\w*-]*\.[A-Za-z]\w*")
_THIS_FILE = re.compile(r"(?i)\b(?:this|that|these|those) files?\b")
_THIS_FOLDER = re.compile(r"(?i)\b(?:this|that) (?:folder|directory|dir|package)\b")
_MOST_FILES = 3

MOST_QUOTES = 3
"""In a record. A suggestion lists them all."""


@frozen(kw_only=True)
class Suggestion:
    """Something that history says, and no record does."""

    id: str
    text: str
    """The user's words, or the repeated error."""
    kind: Kind
    paths: tuple[str, ...]
    sessions: int
    project: str | None
    evidence: tuple[str, ...]
    quotes: tuple[Quote, ...]
    """Latest first."""
    fix: EpisodeBrief | None = None
    """For a failure, its latest verified fix."""
    reversal: Quote | None = None
    """For a rule, the user's later words that say the opposite."""
    draft: str
    """The record's title, and on further lines what goes before its quotes."""
    body: str = field(repr=False)
    cited: tuple[str, ...] = field(repr=False)
    ids: tuple[str, ...] = field(repr=False)
    """One for each quote. Any of them names the suggestion, whose own is the earliest."""
    root: Path | None = field(repr=False)
    """The checkout that its record goes to."""

    @property
    def version(self) -> str:
        """Its id lasts while later sessions change its words, its quotes and its paths."""
        return version_of(self.draft, self.body, self.kind, self.paths, self.reversal)


class Wording:
    """Puts the findings of one project into words."""

    def __init__(self, history: History, project_id: str | None, root: Path | None) -> None:
        self.history = history
        self._project = history.projects.by_id(project_id)
        self.project_name = self._project.name if self._project else None
        self.root = root
        self._shared: dict[tuple[str | None, str], str] = {}

    def shareable(self, session: Session, text: str) -> str:
        key = session.project, text
        if key not in self._shared:
            self._shared[key] = shareable(self.history, session, text)
        return self._shared[key]

    def quote(self, session: Session, number: int, time: int, text: str) -> Quote:
        day = self.history.env.local_time(time).date()
        return Quote(session.ref(number), self.shareable(session, text), session.agent, day)

    def paths(self, sayings: Iterable[tuple[Remark, str]]) -> tuple[str, ...]:
        """Where a rule holds, by each time it was stated. None if that was ever everywhere."""
        found: list[str] = []
        for remark, said in sayings if self.root else ():
            text = self.shareable(remark.session, said)
            paths = _likely_paths(text, self.exists, partial(self._edited, remark))
            if not paths:
                return ()
            found += paths
        return tuple(dict.fromkeys(f"{p}/**" if self._is_folder(p) else p for p in found))

    def exists(self, path: str) -> bool:
        start = path.partition("*")[0]
        return bool(self.root and not os.path.isabs(start) and os.path.exists(self.root / start))

    def _edited(self, remark: Remark) -> list[str]:
        edited = self.history.edited_before(remark.prompt)
        paths = (short_path(path, self._project, remark.session) for path in edited)
        return list(filter(self.exists, paths))

    def _is_folder(self, path: str) -> bool:
        return bool(self.root and os.path.isdir(self.root / path))


# The paths that a rule is likely about. A wrong one hides the rule, so in doubt there are none.


def _likely_paths(
    text: str, exists: Callable[[str], bool], edited: Callable[[], Sequence[str]]
) -> tuple[str, ...]:
    """`edited` gives the project's files that the agent had just changed, relative to its root."""
    scopes = list(_scopes(text))
    words = (word.strip("`'\"()").rstrip(".!`") for scope in scopes for word in scope.split())
    paths = (word.removeprefix("./") for word in words if _PATH.fullmatch(word))
    named = [p for p in paths if p and ".." not in p and (p.startswith("*.") or exists(p))]
    if named:
        return tuple(dict.fromkeys(f"{p}**" if p.endswith("/") else p for p in named))
    if _THIS_FILE.search(text):
        return tuple(files) if len(files := edited()) <= _MOST_FILES else ()
    if _THIS_FOLDER.search(text):
        folders = set(map(posixpath.dirname, edited()))
        return (f"{folders.pop()}/**",) if len(folders) == 1 and all(folders) else ()
    return _folders_called(terms(" ".join(scopes[:-1])), edited()) if scopes[:-1] else ()


def _scopes(text: str) -> Iterator[str]:
    """The phrases that say where the rule holds, and last its subject, if it opens with one."""
    for scope in _SCOPE.finditer(text):
        before = text[: scope.start()].rpartition(". ")[2]
        if _NEGATED.search(before) or not _DESTINATION.search(before):
            yield scope[1].partition(". ")[0]
    subject = _SUBJECT.match(text)
    yield subject[1] if subject else ""


def _folders_called(words: frozenset[str], files: Sequence[str]) -> tuple[str, ...]:
    found = set()
    for file in files:
        parts = file.split("/")[:-1]
        depths = (n for n, part in enumerate(parts, 1) if terms(part) and terms(part) <= words)
        if depth := next(depths, None):
            found.add("/".join(parts[:depth]) + "/**")
    return tuple(sorted(found))
