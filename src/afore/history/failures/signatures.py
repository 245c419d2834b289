"""The lines of a command's output that state its error, and a signature that finds them again.

A signature stands for one line, which is why it is the same for a whole output and for the part
that a person pastes. Patterns are compiled on first use: most searches need none of them.
"""

import re
from collections.abc import Iterator
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from afore.base.remembering import cache_by_text
from afore.base.strings import fingerprint
from afore.history.failures.lint_rules import rule_in
from afore.history.failures.runners import FOOTER, bare

MOST_ERRORS = 8
NAMES_TEST = 3
"""The rank of a line that only says which test failed."""

_HEAD, _TAIL, _LONGEST_LINE = 12_000, 20_000, 500
_STATED_CHARACTERS = 200

_TROUBLES = (
    *("not found", "no such ", "denied", "refused", "cannot ", "could not ", "couldn't "),
    *("can't ", "unable to ", "no rule to ", "undefined reference", "not recognized", "no module "),
    *("already in use", "already exists", "does not exist", "no space left", "missing separator"),
    *("not permitted", "syntax error", "unbound variable", "no required module", "timed out"),
    *("illegal option", "invalid option", "unknown flag", "unknown command", "are ignored by"),
    *("failed to ", "build constraints exclude", "err_pnpm_"),
)
_CUES = ("err", "exception", "fail", "fatal", "panic", "assert", "ora-", "●", "rspec ", *_TROUBLES)

_EXCEPTION = (
    r"""(?<![\w"'`])(?:[A-Z]\w*(?:Error|Exception)|(?<=errors\.)[A-Z]\w+|\w*DoesNotExist)"""
    r"(?: \[\w+\])?: .+"
)
_DIAGNOSTIC = (
    r"""(?<![\w"'`./-])(?:error|fatal|panic)"""
    r"(?:\[\w+\]| [a-z]{0,4}\d+(?: \(\w+\))?(?: at line \d+)?| response from daemon)?: +.+"
)
# From the surest sign of an error to the least sure. The first group is what identifies it.
_RULES = (
    (3, r"^(?:ERROR|FAIL): (\w+) \(|^--- FAIL: (\S+)|^● (.+)"),
    (3, r"^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$|^FAIL +\S+ > (.+)|^test (\S+) \.{3} FAILED"),
    (3, r"^ERROR (\S+\.py\S*)$"),
    (3, r"^rspec \S+ # (.+)|^Failed (\w+\.[\w.]+)|^(\w+ > .+) FAILED$"),
    (0, r"(?:^E +|^|AssertionError: | - )(assert .+)"),
    (0, f"({_EXCEPTION})"),
    (1, f"(?i)({_DIAGNOSTIC})"),
    (1, r"^npm (?:ERR!|error) (.+)|^\d+:\d+ +error +(.+)"),
    (1, r"\b(ORA-\d+: .+)|\b(?:ERROR|FATAL)\]? +(.+)"),
    (1, r"^\S+\.\w+:\d+(?::\d+)?: (?!in |warning|note|\w+$)(.+)"),
    (3, r"^FAILED \S+?::(\S+)"),
)
_NOT_THE_ERROR = (
    r"^(?:raise|throw|except|catch|return|at|File|warning:|note:|help:|hint:) |^>|^[\d ]*[|│]"
    r"|(?i:could not compile|aborting due to|complete log|for more information|test failed, to"
    r"|(?:failed|exited|returned) with (?:exit )?(?:code|status)|ld returned|non-zero exit status"
    r"|lifecycle script|log file|: too many errors$|\[help \d)"
    r"|^npm \S+ (?:code|errno|path|syscall|command|workspace|location|To see|Did you|  )"
    r"|^(?:ERROR|WARNING) +\S+:\w+\.py:\d+ |\d\d:\d\d:\d\d\S* (?:INFO|DEBUG) "
    r"|^FAILED .*\.\.\.$|^(?:\(pass\)|✓|--- PASS|=== RUN) |\bPASSED\b|: alias: "
    rf"|^(?:{FOOTER})"
)
_VARYING = (
    (r""" (?:imported )?from ['"]?(?:/|[A-Z]:\\).*""", ""),
    (r"\b\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d(?::\d\d)?(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?)?", " "),
    (r"\b\d\d?:\d\d:\d\d(?:[.,]\d+)?", " "),
    (r"^\W*(?:\S*/)?(?:(?:ba|z|da)?sh|\S+\.sh|g?make(?:\[\d+\])?): (?:line )?(?:\d+: )?", ""),
    (r"^command not found: (\S+)|^(\S+): not found$", r"\1\2: command not found"),
    (r"(?:\b\d{1,3}(?:\.\d{1,3}){3}|\blocalhost|\[?::1\]?)(?::\d+)?", " "),
    (r"(?<![^\s(])[^\s(]+\.[A-Za-z]\w*(?::\d+){1,2}\b", " "),
    (r"""(?<![^\s'"`(=])(?:[A-Za-z]:[\\/]|[~.]{0,2}/)(?:[^\s'"`]*[\\/])?""", ""),
    (r"""(?<![^\s'"`(=])[\w.-]+[\\/](?:[\w.-]+[\\/])*(?=[\w-]+\.\w)""", ""),
    (r"\b0x[0-9a-fA-F]+|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\btmp\w{6,}", " "),
    (
        r"(?<![A-Za-z0-9])(?:(?=[a-f]*\d)[0-9a-f]{7,}|\d{5,}|(?=(?:[A-Za-z]*\d){3})[^\W_]{12,})\b",
        " ",
    ),
    (r"(?i)\b\d+(?:\.\d+)? ?(?:[mnµ]?s|m|h|secs?|seconds?|minutes?)\b", " "),
    (
        r"(?i)(\b(?:line|col|column|char|position|offset|pid|port|process)|[_ (]id\)?)[ =:#(]+\d+",
        r"\1",
    ),
)
_GENERIC = """error errors err exception assertionerror runtimeerror assert fatal panic fail failed
    failure command process exit exited code status test tests build compilation with an a the is
    not none true false unknown occurred something went wrong expect expected received tobe toequal
    to be equal got want object is equality script suite run"""


_PLACED = r"^\S+\.\w+(?::\d+|\(\d+,\d+\))|^error\[E\d|^\[ERROR\] \S+\.java"
_COMMONPLACE = (
    r"(?i)assert|\bexpect|nil pointer|NullPointer|NullReference|NoneType|for nil|index out of"
    r"|of (?:undefined|null)|is not an object"
)


class Sort(Enum):
    """What kind of thing an error line states."""

    RULE = "rule"
    """A linter's rule, which is the same wherever in the code it is broken."""
    SLIP = "slip"
    """A compiler's message, a failed test, an assertion or a null: true of one place, once."""
    FAULT = "fault"
    """An exception, or a program's complaint."""


class ErrorLine(NamedTuple):
    """A line that states an error."""

    rank: int
    """0 for the surest kind of statement."""
    start: int
    end: int
    signature: str
    sort: Sort = Sort.FAULT
    rule: str = ""


def signature(output: str) -> str | None:
    """What identifies the error in `output`. None if it is too generic to identify anything."""
    lines = error_lines(output)
    return lines[0].signature if lines else None


def line_signature(line: str) -> str | None:
    """What identifies one line by its words, even if it names a linter's rule."""
    stated = _statement(line)
    return _signature_of(stated[1]) if stated else None


def error_lines(output: str, most: int = MOST_ERRORS) -> list[ErrorLine]:
    """The distinct errors, the main one first: the last of the surest kind."""
    found: dict[str, ErrorLine] = {}
    statements = sorted(_statements(output), key=lambda stated: (stated[0].rank, -stated[0].start))
    for line, statement in statements[: most * 10]:
        mark = fingerprint(f"rule {line.rule}") if line.rule else _signature_of(statement)
        # A summary repeats an error; its first statement is the plainer one.
        if mark and (mark not in found or found[mark].rank == line.rank):
            found[mark] = line._replace(signature=mark)
    return list(found.values())[:most]


def pasted_errors(prompt: str) -> list[ErrorLine]:
    """The errors in a prompt that hands one over. A plan or a review only speaks of them."""
    if len(prompt) > _HEAD + _TAIL or len(re.findall(r"(?m)^#{1,4} \w", prompt)) > 1:
        return []
    return [_less_lead_in(e, prompt) for e in error_lines(prompt) if _is_pasted(e, prompt)]


def _less_lead_in(error: ErrorLine, prompt: str) -> ErrorLine:
    """People paste an error into the middle of their own sentence."""
    stated = re.search(f"{_EXCEPTION}|(?i:{_DIAGNOSTIC})", prompt[error.start : error.end])
    is_prose = stated and prompt.count(" ", error.start, error.start + stated.start()) > 3
    return error._replace(start=error.start + stated.start()) if stated and is_prose else error


def _is_pasted(error: ErrorLine, prompt: str) -> bool:
    line = prompt[error.start : error.end].strip()
    is_stated = error.rank <= 1 or line.startswith(("--- FAIL: ", "FAILED "))
    return is_stated and not re.match(r"[-*+|] |\d+\. |\W*(?:return|if|log|console)\b", line)


def error_saying(output: str, said: str) -> ErrorLine | None:
    """The line that says this, as an error, whether or not it looks like one."""
    for start, written in _lines(output):
        if said in bare(written):
            stated = _statement(said)
            mark = _signature_of(stated[1] if stated else said)
            return ErrorLine(0, start, start + len(written), mark) if mark else None
    return None


def _statements(output: str) -> Iterator[tuple[ErrorLine, str]]:
    """Each line that states an error, still without its signature, and the words that do."""
    follows_panic, is_log, message = False, False, None
    for (start, written), (_, following) in pairwise([*_lines(output), (0, "")]):
        line, end = bare(written[:_LONGEST_LINE]), start + len(written)
        # pytest shows what a failed test logged, up to its next heading.
        is_log = "- Captured " in line or (is_log and not line.startswith(("___", "===", "E  ")))
        if is_log:
            continue
        if rule := rule_in(line):
            # clippy names the rule some lines below its message.
            span = message if line[0] == "=" and message else (start, end)
            yield ErrorLine(1, *span, "", Sort.RULE, rule), line
        elif stated := (0, line) if follows_panic else _statement(line):
            message = (start, end)
            sort = Sort.SLIP if " --> " in following else _sort_of(line, *stated)
            yield ErrorLine(stated[0], start, end, "", sort), stated[1]
        follows_panic = " panicked at " in line and line.endswith(":")


def _sort_of(line: str, rank: int, statement: str) -> Sort:
    # Ruby puts a place before an exception too.
    is_placed = re.match(_PLACED, line) and not re.search(r"\w(?:Error|Exception)\)$", line)
    return (
        Sort.SLIP
        if rank == NAMES_TEST or is_placed or re.search(_COMMONPLACE, statement)
        else Sort.FAULT
    )


def _lines(output: str) -> Iterator[tuple[int, str]]:
    """Each line near the start or the end, and where it starts."""
    tail = max(len(output) - _TAIL, 0)
    for start, end in ((0, _HEAD), (tail, None)) if tail > _HEAD else ((0, None),):
        at = start
        for line in output[start:end].split("\n"):
            yield at, line
            at += len(line) + 1


@cache_by_text(4096)
def _statement(line: str) -> tuple[int, str] | None:
    lowered = line.lower()
    place, colon, _ = line.partition(": ")
    has_place = colon and place[-1:].isdigit() and ":" in place
    if not (has_place or any(map(lowered.__contains__, _CUES))) or re.search(_NOT_THE_ERROR, line):
        return None
    for rank, pattern in _RULES:
        if found := re.search(pattern, line):
            statement = found[found.lastindex or 0]
            # What tools put before a message varies, and is often left out of a paste.
            return rank, re.sub(r"(?i)^(?:(?:error|fatal): +)+", "", statement)
    return (2, line) if any(map(lowered.__contains__, _TROUBLES)) else None


@cache_by_text(1024)
def _signature_of(statement: str) -> str | None:
    for pattern, replacement in _VARYING:
        statement = re.sub(pattern, replacement, statement)
    words = re.findall(r"\w+", statement)
    generic = _GENERIC.split()
    if all(word.isdigit() or word.lower() in generic for word in words):
        return None
    return fingerprint(" ".join(words)[:_STATED_CHARACTERS])
