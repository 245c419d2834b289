"""The rules that a linter's output names, and the lines of code that break them."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from afore.base.remembering import cache_by_text
from afore.history.failures.runners import bare, read_part
from afore.text.escapes import without_colours

FORMATTING = "format"
"""The rule of every formatter."""

_PLACE = r"\S+\.\w+:\d+(?::\d+)?:?"
# The groups of a match, together, name the rule.
_RULES = (
    rf"{_PLACE} (?:([A-Z]+\d+|[a-z]+(?:[-A-Z][a-z]+)+): )?.* \((?!typecheck)([a-z][a-z0-9_]+)\)$",
    rf"{_PLACE} ([A-Z]{{1,5}}\d{{3,4}})\b",  # flake8, pylint, markdownlint, ruff's short form
    r"([A-Z]{1,5}\d{3,4}) (?:\[\*\] )?[A-Z`]\S* \S",  # ruff
    r"\d+:\d+ +error +.+  (\S+)$",  # eslint
    rf"(?:at )?{_PLACE} ((?:lint|assist)/[\w/]+) ",  # biome
    r"[\u00d7x] (\w[\w-]*\([\w-]+\)): ",  # oxlint
    r"= help: for further information visit \S+rust-clippy/\S+#(\w+)",
    rf"{_PLACE} [CWEF]: (?:\[Correctable\] )?(\w+/\w+): ",  # rubocop
    rf"\[(?:ERROR|WARN)\] {_PLACE} .* \[(\w+)\]$",  # checkstyle
    r"\S.*: error ((?:CA|IDE|SA|S)\d+): ",  # .NET analysers
    r"\d+ \| ERROR +\| .*\((\w+(?:\.\w+){2,})\)$",  # phpcs
    r"\^-*\^? (SC\d{4})",
)
_UNFORMATTED = (
    r"(?:at )?\S+ format \u2501|[Ww]ould reformat:? \S|(?:\[warn\] )?(?:Code style|Format) issues"
    r"|Diff in \S+\.rs|\S.*: error WHITESPACE|\u00d7 Formatter would have printed"
    r"|\S+\.swift:\d+:1: error: \(\w+\) "
)
_FORMATTERS = frozenset({"gofmt", "gofumpt", "goimports", "gci", "prettier/prettier"})
_FILE = r"([\w.@/\\-]*\w\.[A-Za-z]{1,6})(?=[:( ]|$)"
_GUTTER = r"^\s*>?\s*\d* *[│|] ?"
_QUOTED_WITHIN_LINES = 8


class Breach(NamedTuple):
    """One place that breaks a rule."""

    rule: str
    file: str
    """The file's last name. Empty if the output does not give it."""
    source: str
    """The line of code, if the linter quotes it."""


@cache_by_text(4096)
def rule_in(line: str) -> str:
    """The rule that a bare line of output says is broken. Empty for any other line."""
    found = _patterns().match(line)
    if not found:
        return ""
    rule = " ".join(filter(None, reversed(found.groups())))
    return FORMATTING if not rule or rule in _FORMATTERS else rule


@lru_cache(maxsize=16)
def breaches_in(output: str) -> list[Breach]:
    return list(_breaches(without_colours(read_part(output)).split("\n")))


def _breaches(written: list[str]) -> Iterator[Breach]:
    lines, heading, arrow = list(map(bare, written)), "", 0
    for at, line in enumerate(lines):
        if re.fullmatch(_FILE, line[:300]):
            heading = line  # eslint names a file once, above its findings.
        elif line.startswith("--> "):
            arrow = at
        elif rule := rule_in(line[:500]):
            # ruff gives the place below the rule, and clippy above it.
            is_above = "".join(lines[at + 1 : at + 2]).startswith("--> ")
            place = at + 1 if is_above else arrow if line[0] == "=" else at
            named = None if line[0].isdigit() else re.search(_FILE, lines[place])
            file = re.split(r"[/\\]", named[1] if named else heading)[-1]
            yield Breach(rule, file, _quoted(lines[place + 1 :][:_QUOTED_WITHIN_LINES]))


def _quoted(following: list[str]) -> str:
    """The line that a `>` marks, or that stands above the carets."""
    for before, line in zip(["", *following], following, strict=False):
        if rule_in(line[:500]):
            break
        if re.match(r"> *\d+ [│|]", line):
            return re.sub(_GUTTER, "", line).strip()
        if re.sub(_GUTTER, "", line).lstrip().startswith("^"):
            return re.sub(_GUTTER, "", before).strip()
    return ""


@cache
def _patterns() -> re.Pattern[str]:
    return re.compile("|".join([_UNFORMATTED, *_RULES]))
