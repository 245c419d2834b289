"""Whether the code that a record cites is still what it was when the record was vouched for."""

import posixpath
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.remembering import saved
from afore.base.strings import fingerprint
from afore.base.values import field, frozen
from afore.records.catalog import Entry
from afore.records.citations import (
    ABSENT,
    OUTSIDE,
    Citation,
    CitedFile,
    Lines,
    Stamp,
    Unread,
    parse_citation,
    read_cited,
    without_stamp,
)
from afore.records.stores import Shelf

if TYPE_CHECKING:
    from afore.records.renames import Renames


class Freshness(StrEnum):
    """How cited code compares with its stamp, worst first."""

    MISSING = "missing"
    CHANGED = "changed"
    UNCHECKED = "unchecked"
    FRESH = "fresh"

    @property
    def is_stale(self) -> bool:
        return self in (Freshness.MISSING, Freshness.CHANGED)


@frozen
class CitationStanding:
    """What was seen of one `file:` citation."""

    citation: str
    """As written, without its stamp."""
    freshness: Freshness
    observation: str
    """One line, with no full stop."""
    path: str | None = None
    """Where the file is now, from the root of the repository."""
    lines: Lines | None = None
    file: CitedFile | None = field(default=None, repr=False, compare=False)

    @property
    def code(self) -> str | None:
        """What those lines hold now, with secrets masked. Masking loads re2."""
        from afore.text.secrets import mask  # noqa: PLC0415 - a flag needs no code

        return mask(self.file.code(self.lines)) if self.file and self.lines else None


@frozen
class Standing:
    """A record is as fresh as the worst of its citations, and unchecked if it has none."""

    freshness: Freshness = Freshness.UNCHECKED
    citations: tuple[CitationStanding, ...] = ()

    @property
    def observation(self) -> str | None:
        """What was seen of the worst citation, if the record is stale."""
        worst = (each for each in self.citations if each.freshness is self.freshness)
        return next(worst).observation if self.freshness.is_stale else None

    @property
    def unconfirmed(self) -> list[CitationStanding]:
        """What makes a record stale, and the citations that confirming would give a first stamp."""
        return [
            seen
            for seen in (self.citations if self.freshness.is_stale else ())
            if seen.freshness.is_stale or (seen.freshness is Freshness.UNCHECKED and seen.file)
        ]


class FreshnessChecker:
    """Reads each file and asks git each question once. Keep it for one request."""

    def __init__(
        self, env: Environment, read: Callable[[Path, str], CitedFile | Unread] = read_cited
    ) -> None:
        self.env = env
        self._read_cited = read
        self._files: dict[tuple[Path, str], CitedFile | Unread] = {}
        self._comparisons: dict[tuple[Citation, CitedFile], tuple[Freshness, Lines | None]] = {}
        self._renames: dict[Path, Renames] = {}

    def of(self, entry: Entry) -> Standing:
        return self.of_evidence(entry.shelf, entry.record.evidence)

    def of_evidence(self, shelf: Shelf, evidence: Sequence[str]) -> Standing:
        seen = tuple(
            self._standing(shelf, without_stamp(written), citation)
            for written in evidence
            if (citation := parse_citation(written))
        )
        if not seen:
            return Standing()
        return Standing(min((each.freshness for each in seen), key=list(Freshness).index), seen)

    def stamped(self, shelf: Shelf, written: str) -> str:
        """One piece of evidence, vouched for as its code is now, where its code is now."""
        citation = parse_citation(written)
        if citation is None or shelf.root is None:
            return written
        if not citation.path:
            raise _unresolved(written, "it names no file")
        seen = self._standing(shelf, without_stamp(written), citation)
        path = posixpath.join(shelf.collection, citation.path)
        if seen.freshness is Freshness.MISSING or self._read(shelf.root, path) is OUTSIDE:
            raise _unresolved(seen.citation, seen.observation)
        if seen.file is None:
            return seen.citation
        now = citation._replace(
            path=posixpath.relpath(f"/{seen.file.path}", f"/{shelf.collection}"),
            lines=seen.lines if citation.lines else None,
        )
        if now.path.startswith("../"):
            raise _unresolved(seen.citation, f"{seen.path} is outside {shelf.collection}")
        if now == citation and seen.freshness is Freshness.FRESH:
            return written  # A line that is left alone cannot conflict in a merge.
        return str(now._replace(stamp=_stamp_of(now, seen.file)))

    def _standing(self, shelf: Shelf, written: str, citation: Citation) -> CitationStanding:
        if shelf.root is None:
            reason = "the record has no checkout to look in"
            return CitationStanding(written, Freshness.UNCHECKED, reason)
        path = posixpath.join(shelf.collection, citation.path)
        file = self._read(shelf.root, path)
        if file is ABSENT:
            file = self._followed(shelf.root, path, citation) or ABSENT
        if isinstance(file, Unread):
            freshness = Freshness.MISSING if file is ABSENT else Freshness.UNCHECKED
            return CitationStanding(written, freshness, f"{path} {file.reason}")
        if (citation, file) not in self._comparisons:
            self._comparisons[citation, file] = _compared(self.env, citation, file)
        freshness, lines = self._comparisons[citation, file]
        observation = _observation(citation, freshness, file.path, lines)
        if file.path != path:
            observation += f" (moved from {path})"
        return CitationStanding(written, freshness, observation, file.path, lines, file)

    def _read(self, root: Path, path: str) -> CitedFile | Unread:
        if (root, path) not in self._files:
            self._files[root, path] = self._read_cited(root, path)
        return self._files[root, path]

    def _followed(self, root: Path, path: str, citation: Citation) -> CitedFile | None:
        """The file under its new name: by git's word, or because it has the stamped code."""
        if citation.stamp is None:
            return None
        from afore.records.renames import Renames  # noqa: PLC0415 - few files are absent

        renames = self._renames[root] = self._renames.get(root) or Renames(self.env, root)
        if (name := renames.new_name(path)) and isinstance(
            renamed := self._read(root, name), CitedFile
        ):
            return renamed
        for name in renames.lookalikes(path):
            file = self._read(root, name)
            if isinstance(file, Unread):
                continue
            if _compared(self.env, citation, file)[0] is Freshness.FRESH:
                return file
        return None


def stamp_evidence(env: Environment, shelf: Shelf, evidence: Sequence[str]) -> tuple[str, ...]:
    """`evidence` with each file citation stamped as of now. Raises if one does not resolve.

    A stamped citation first follows its code to a new file name or new lines. What cannot be
    checked (a folder, a binary or huge file, anything in a global record) gets no stamp.
    """
    checker = FreshnessChecker(env)
    return tuple(dict.fromkeys(checker.stamped(shelf, written) for written in evidence))


def _unresolved(citation: str, observation: str) -> AforeError:
    return AforeError(
        f"The citation {citation} does not resolve: {observation}. Nothing was written.",
        hint="Cite file:PATH, file:PATH#SYMBOL or file:PATH:10-20 as the code is now.",
    )


def _stamp_of(citation: Citation, file: CitedFile) -> Stamp | None:
    from afore.records.fingerprints import stamp_of  # noqa: PLC0415 - it compiles many patterns

    return stamp_of(citation, file)


def _compared(
    env: Environment, citation: Citation, file: CitedFile
) -> tuple[Freshness, Lines | None]:
    stamp = citation.stamp
    if stamp is None and not (citation.symbol or citation.lines):
        return Freshness.UNCHECKED, Lines(1, file.text.rstrip().count("\n") + 1)
    if stamp and stamp.checksum == file.checksum and _fits(stamp, citation, file):
        return Freshness.FRESH, stamp.lines
    key = str(citation), file.path, fingerprint(file.text)
    found, is_same = saved(env.afore_home, "cited", key, lambda _: _located(citation, file))
    if found is None:
        return Freshness.MISSING, None
    lines = Lines(*found)
    if stamp is None:
        return Freshness.UNCHECKED, lines
    return Freshness.FRESH if is_same else Freshness.CHANGED, lines


def _located(citation: Citation, file: CitedFile) -> tuple[Sequence[int] | None, bool]:
    from afore.records.fingerprints import locate  # noqa: PLC0415 - it compiles many patterns

    return locate(citation, file)


def _fits(stamp: Stamp, citation: Citation, file: CitedFile) -> bool:
    """False when a person has pointed the citation elsewhere and left the old stamp on it."""
    if citation.symbol:
        return citation.symbol.rpartition(".")[2] in file.code(stamp.lines)
    return citation.lines in (None, stamp.lines)


def _observation(citation: Citation, freshness: Freshness, path: str, now: Lines | None) -> str:
    if freshness is Freshness.MISSING:
        if citation.symbol:
            return (
                f"{citation.symbol} is {'no longer' if citation.stamp else 'not'} defined in {path}"
            )
        return f"{path} has no code at :{citation.lines}"
    what = f"{citation.symbol} in {path}" if citation.symbol else path
    what += f":{citation.lines}" if citation.lines else ""
    if freshness is Freshness.UNCHECKED:
        return f"{what} has no stamp to compare with"
    if freshness is Freshness.CHANGED:
        return f"{what} has changed"
    moved = f", now at :{now}" if citation.lines not in (None, now) else ""
    return f"{what} is unchanged{moved}"
