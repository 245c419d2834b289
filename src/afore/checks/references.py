"""Whether what is pointed at is there: by `paths`, by citations, and by instruction files."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from functools import partial
from urllib.parse import unquote

from afore.checks.findings import Filed, Finding, Mend, Rule, Severity
from afore.checks.moved_patterns import MovedPatterns, has_match, listing_of
from afore.checks.snapshot import RepoSnapshot
from afore.records.citations import OUTSIDE, Citation, CitedFile, parse_citation, without_stamp
from afore.records.drafts import bracketless, leads_outside
from afore.records.editing import set_field
from afore.records.forbid import fault_in, is_path_pattern
from afore.records.freshness import CitationStanding, Freshness, FreshnessChecker
from afore.records.model import Kind, Status
from afore.records.parsing import parse_record
from afore.records.renames import Renames
from afore.records.stores import is_findable

_INVALID_PATTERN = Rule("invalid-pattern", Severity.ERROR)
_OUTSIDE_REPOSITORY = Rule("outside-repository", Severity.ERROR)
_UNMATCHED_PATTERN = Rule("unmatched-pattern")
_MISSING = Rule("citation-missing")
_CHANGED = Rule("citation-changed")
_MOVED = Rule("citation-moved")
_UNSTAMPED = Rule("citation-unstamped")
_DEAD_REFERENCE = Rule("dead-reference")
RULES = (
    *(_INVALID_PATTERN, _OUTSIDE_REPOSITORY, _UNMATCHED_PATTERN),
    *(_MISSING, _CHANGED, _MOVED, _UNSTAMPED, _DEAD_REFERENCE),
)

_REPOINT = "Point it at where the files are now, or retire the record."

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_USUAL_FOLDER = re.compile(r"(?:src|lib|apps?|docs?|scripts?|tests?|tools|config|packages|cmd)/")
_UNREAD = re.compile(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)|<!--.*?-->")
_REFERENCE = re.compile(
    r"`(?P<span>[\w.-]+(?:/[\w.-]+)*/(?:[\w.-]*\.[A-Za-z]\w{0,7})?)(?:[:#][\w:.-]+)?`|`[^`]*`"
    r"|\]\((?P<link>[\w./%-]+)(?:#[^)\s]*)?\)"
    r"|(?<!\S)@(?P<imported>[\w./-]+\.(?:md|txt|json|toml|ya?ml))\b"
)
_STAND_IN = re.compile(r"(?i:\b(?:foo|bar|baz|x+|my\w*|your\w*|name|path/to)\b)|NNN|YYYY|\.\.\.")
_NOT_A_CLAIM = re.compile(
    r"(?i)\b(?:e\.g|for example|such as|creates?|generate[sd]|writes? to|written to|removed|deleted"
    r"|no longer|formerly|(?:never|not|n't) (?:add|exist)|if (?:it exists|present)|optional)\b"
)


def find(repo: RepoSnapshot) -> Iterator[Finding]:
    yield from _patterns(repo)
    yield from _citations(repo)
    yield from _dead_references(repo)


def _patterns(repo: RepoSnapshot) -> Iterator[Finding]:
    """Patterns in `paths`, `near` and `forbid` that can match nothing."""
    for filed in repo.graph.files:
        yield from _invalid(filed)
    yield from _unmatched(repo)


def _invalid(filed: Filed) -> Iterator[Finding]:
    for pattern in filed.record.forbid:
        if fault := fault_in(pattern):
            message = f"forbid: {pattern!r} {fault}. It is not enforced."
            yield _INVALID_PATTERN.at(filed.name, filed.line_of("forbid", pattern), message)
    if filed.record.protect and not filed.record.paths:
        message = "protect: there are no paths to protect. It is not enforced."
        remedy = "Name the files in paths."
        yield _INVALID_PATTERN.at(filed.name, filed.line_of("protect"), message, remedy)
    for key, pattern in _path_patterns(filed):
        if leads_outside(pattern):
            message = f"{key}: {pattern!r} leads outside {filed.shelf.collection or 'the project'}."
            remedy = "Write it from the folder that holds .afore, without `..`."
            yield _OUTSIDE_REPOSITORY.at(filed.name, filed.line_of(key, pattern), message, remedy)
        elif not is_path_pattern(pattern):
            message = f"{key}: {pattern!r} is not a gitignore pattern."
            yield _INVALID_PATTERN.at(filed.name, filed.line_of(key, pattern), message)


def _path_patterns(filed: Filed) -> list[tuple[str, str]]:
    return [(key, each) for key in ("paths", "near") for each in getattr(filed.record, key)]


def _unmatched(repo: RepoSnapshot) -> Iterator[Finding]:
    scoped = [
        (filed, field, written, pattern)
        for filed in repo.graph.live
        for field, written in _path_patterns(filed)
        if is_path_pattern(pattern := written.removeprefix("!")) and not leads_outside(pattern)
    ]
    listing = listing_of(repo.paths) if scoped else ""
    distinct = {(filed.shelf.collection, pattern) for filed, _, _, pattern in scoped}
    examples = {scope: _example(*scope) for scope in distinct if not has_match(listing, *scope)}
    ignored, moved = repo.ignored(list(examples.values())), MovedPatterns(repo, listing)
    for filed, field, written, pattern in scoped:
        example = examples.get((filed.shelf.collection, pattern))
        if not example or example in ignored:
            continue
        place = filed.name, filed.line_of(field, written)
        message = f"{field}: {written!r} matches no file."
        plain = bracketless(pattern)
        is_named = plain != pattern and has_match(listing, filed.shelf.collection, plain)
        if new := plain if is_named else moved.new_pattern(filed, pattern):
            new = written.removesuffix(pattern) + new
            mend = partial(_with_pattern, field=field, old=written, new=new)
            message += (
                f" Brackets in a name need backslashes: {new}"
                if is_named
                else f" Git shows that its files are now {new!r}."
            )
            yield _UNMATCHED_PATTERN.at(*place, message, None, mend)
        elif written == pattern and _needs_files(repo, filed, pattern):
            yield _UNMATCHED_PATTERN.at(*place, message, _respelling(pattern) or _REPOINT)


def _needs_files(repo: RepoSnapshot, filed: Filed, pattern: str) -> bool:
    # A rejected approach is expected to have left no files.
    is_expected = filed.record.kind is Kind.REJECTED and not _respelling(pattern)
    return repo.graph.status(filed) is Status.ACTIVE and not is_expected


def _with_pattern(data: bytes, field: str, old: str, new: str) -> bytes:
    patterns = getattr(parse_record("", data).record, field)
    return set_field(data, field, [new if each == old else each for each in patterns])


def _example(collection: str, pattern: str) -> str:
    return "/".join(filter(None, f"{collection}/{re.sub(r'[*?]+', 'x', pattern)}".split("/")))


def _respelling(pattern: str) -> str | None:
    """What to write instead of a pattern that is not in gitignore's spelling."""
    if re.search(r"\{.*,.*\}", pattern):
        return "gitignore patterns have no braces: list each one."
    if pattern.startswith("./") or re.search(r"\\[\w.*]", pattern):
        return "Write it with forward slashes, and without `./`."
    return "List each pattern on its own." if ", " in pattern else None


def _citations(repo: RepoSnapshot) -> Iterator[Finding]:
    """Cited code that is not as it was. An edit to it is advice, never an error."""
    checker, renames = (
        FreshnessChecker(repo.env, lambda _, name: repo.read(name)),
        Renames(repo.env, repo.root),
    )
    for filed in repo.graph.files:
        for written in filed.record.evidence:
            if not (citation := parse_citation(written)):
                continue
            if _is_plainly_outside(citation):
                yield _outside(filed, written, f"{citation.path} {OUTSIDE.reason}")
            elif repo.graph.status(filed) is not Status.RETIRED:
                [seen] = checker.of_evidence(filed.shelf, [written]).citations
                if seen.observation.endswith(OUTSIDE.reason):
                    yield _outside(filed, written, seen.observation)
                elif finding := _of_citation(filed, citation, seen, renames):
                    yield finding


def _is_plainly_outside(citation: Citation) -> bool:
    path = citation.path
    return path.startswith(("/", "~/")) or path[1:3] == ":/" or ".." in path.split("/")


def _outside(filed: Filed, written: str, observation: str) -> Finding:
    line = filed.line_of("evidence", written)
    remedy = "Cite a file by its path from the folder that holds .afore."
    return _OUTSIDE_REPOSITORY.at(filed.name, line, f"evidence: {observation}.", remedy)


def _of_citation(
    filed: Filed, cited: Citation, seen: CitationStanding, renames: Renames
) -> Finding | None:
    path = posixpath.normpath(posixpath.join(filed.shelf.collection, cited.path))
    has_moved = seen.path is not None and posixpath.normpath(seen.path) != path
    if seen.file and seen.freshness is Freshness.FRESH and not has_moved:
        return None
    place = filed.name, filed.line_of("evidence", seen.citation), f"{seen.observation}."
    confirm = f"If the record still holds: afore edit {filed.id} --confirm"
    if seen.freshness is Freshness.MISSING:
        return _MISSING.at(*place, "Cite the code as it is now, or retire the record.")
    if seen.freshness is Freshness.CHANGED:
        evidence = shlex.quote(without_stamp(seen.citation))
        successor = f'afore add "What holds now" --supersedes {filed.id} --evidence {evidence}'
        remedy = f"If the record still holds: `afore edit {filed.id} --confirm`."
        remedy += f" If not: `{successor}`, or `afore retire {filed.id}`."
        return _CHANGED.at(*place, remedy)
    if seen.freshness is Freshness.UNCHECKED:
        # A folder or a binary file can have no stamp.
        return _UNSTAMPED.at(*place, confirm) if seen.file else None
    mend = _repointing(filed, cited, seen) if renames.new_name(path) == seen.path else None
    return _MOVED.at(*place, None if mend else confirm, mend)


def _repointing(filed: Filed, old: Citation, seen: CitationStanding) -> Mend | None:
    """A new path under the old stamp: nobody has vouched for the code again."""
    path = posixpath.relpath(f"/{seen.path}", f"/{filed.shelf.collection}")
    return None if path.startswith("../") else partial(_repointed, old=old, path=path)


def _repointed(data: bytes, old: Citation, path: str) -> bytes:
    evidence = parse_record("", data).record.evidence
    new = str(old._replace(path=path))
    return set_field(data, "evidence", [new if parse_citation(e) == old else e for e in evidence])


def _dead_references(repo: RepoSnapshot) -> Iterator[Finding]:
    """Dead file references in the instruction files that agents read.

    Prose is full of things that look like paths. Only links, imports, and code spans whose first
    folder is in the repository, or is one that most repositories have, count.
    """
    names = [
        path
        for path in repo.paths
        if posixpath.basename(path) in _INSTRUCTION_FILES
        and is_findable(posixpath.dirname(path) or "root")
    ]
    if not names:
        return
    listing = "".join(f"/{path}/\0" for path in repo.paths)
    dead = [each for name in names for each in _dead_in(repo, name, listing)]
    ignored = repo.ignored([path for _, path in dead])
    yield from (finding for finding, path in dead if path not in ignored)


def _dead_in(repo: RepoSnapshot, name: str, listing: str) -> Iterator[tuple[Finding, str]]:
    file = repo.read(name)
    if not isinstance(file, CitedFile) or os.path.islink(repo.root / name):
        return
    prose = _UNREAD.sub(lambda block: "\n" * block[0].count("\n"), file.text)
    for number, line in enumerate(prose.split("\n"), 1):
        for found in _REFERENCE.finditer(line):
            written = unquote(found["span"] or found["link"] or found["imported"] or "")
            if not written or (found["span"] and not _is_claim(written, line, listing)):
                continue
            folder = "" if written[0] == "/" else posixpath.dirname(name)
            path = posixpath.normpath(posixpath.join(folder, written.lstrip("/")))
            if path.startswith("..") or repo.exists(path):
                continue
            message = f"{written} is not in the repository."
            yield _DEAD_REFERENCE.at(name, number, message, "Correct or remove it."), path


def _is_claim(written: str, line: str, listing: str) -> bool:
    """Whether a code span says that a file is there, and no folder has one by that name."""
    path = written.removeprefix("./").rstrip("/")
    if _STAND_IN.search(path) or _NOT_A_CLAIM.search(line) or f"/{path}/" in listing:
        return False
    is_rooted = f"/{path.partition('/')[0]}/" in listing or bool(_USUAL_FOLDER.match(path))
    return "/" in path and is_rooted
