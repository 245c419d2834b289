"""How cited code differs from what was stamped. A stamp holds no code, so git supplies the old."""

import difflib
import io
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from afore.base.environment import Environment
from afore.base.git import ask_git, run_git
from afore.base.values import frozen
from afore.records.catalog import Entry
from afore.records.citations import (
    SIZE_LIMIT,
    Citation,
    CitedFile,
    Lines,
    cited_file,
    parse_citation,
    without_stamp,
)
from afore.records.fingerprints import locate
from afore.records.freshness import CitationStanding, Standing
from afore.records.stores import Shelf
from afore.text.secrets import mask

_MOST_VERSIONS, _VERSIONS_AT_ONCE = 100, 10
_CONTEXT_LINES, _SHOWN_IN_FULL = 3, 25
_GIT_SECONDS = 5.0
_BLOB = re.compile(r"(?m)^(?::\d+ \d+ \w+|\d+) ([0-9a-f]{40,64}) ")
_HUNK = re.compile(r"(?m)^@@ -(\d+)(\S*) \+(\d+)")


@frozen
class CodeChange:
    """A citation whose code nobody has vouched for as it is now. Secrets are masked."""

    seen: CitationStanding
    diff: str | None
    """From the stamped code to today's. None if git has no copy of the stamped code."""
    code: str | None
    """Today's, when there is no difference to show."""
    is_of_lines: bool = False
    """Whether lines are cited by number, so that code can leave them and still be in the file."""

    @property
    def line_count(self) -> int:
        return (self.diff or self.code or "").count("\n") + 1


def code_changes(env: Environment, entry: Entry, standing: Standing) -> Iterator[CodeChange]:
    stamped = {without_stamp(written): parse_citation(written) for written in entry.record.evidence}
    for seen in standing.unconfirmed:
        citation, diff = stamped[seen.citation], None
        if citation and (old := _stamped_code(env, entry.shelf, citation)):
            diff = _diff(*old, seen)
        yield CodeChange(seen, diff, None if diff else seen.code, bool(citation and citation.lines))


def _stamped_code(env: Environment, shelf: Shelf, citation: Citation) -> tuple[str, Lines] | None:
    if citation.stamp and shelf.root:
        for file in _versions(env, shelf.root, posixpath.join(shelf.collection, citation.path)):
            lines, is_same = locate(citation, file)
            if lines and is_same:
                return mask(file.code(lines)), lines
    return None


def _versions(env: Environment, root: Path, path: str) -> Iterator[CitedFile]:
    """The file as it is staged, and then as it was committed, the latest first."""
    log = ("log", "--no-show-signature", "--follow", "-m", "--raw", "--no-abbrev", "--format=")
    listed = "".join(
        ask_git(env, root, *question, "--", f":(literal){path}", timeout=_GIT_SECONDS) or ""
        for question in (("ls-files", "--stage"), (*log, f"-{_MOST_VERSIONS}"))
    )
    blobs = list(dict.fromkeys(_BLOB.findall(listed)))
    for start in range(0, len(blobs), _VERSIONS_AT_ONCE):
        asked = "\n".join(blobs[start : start + _VERSIONS_AT_ONCE]).encode()
        answer = run_git(env, root, "cat-file", "--batch", stdin=asked, timeout=_GIT_SECONDS)
        stream = io.BytesIO(answer.output or b"")
        while header := stream.readline().split():
            if header[-1].isdigit():  # Else it is missing, as in a partial clone.
                data = stream.read(int(header[-1]) + 1)[:-1]
                if len(data) <= SIZE_LIMIT and isinstance(it := cited_file(path, data), CitedFile):
                    yield it


def _diff(old: str, was_at: Lines, seen: CitationStanding) -> str:
    """Short code is shown in full. Line numbers are those of the file."""
    before, after = old.split("\n"), seen.code.split("\n") if seen.code else []
    context = _SHOWN_IN_FULL if len(before) <= _SHOWN_IN_FULL else _CONTEXT_LINES
    rows = list(difflib.unified_diff(before, after, n=context, lineterm=""))[2:]
    above, above_now = was_at.first - 1, seen.lines.first - 1 if seen.lines else 0
    return _HUNK.sub(
        lambda at: f"@@ -{int(at[1]) + above}{at[2]} +{int(at[3]) + above_now}", "\n".join(rows)
    )
