"""Test, lint, type and build runners: how each is called, and what it prints at its end.

To support another runner, add a row to `RUNNERS` and a sample to tests/history/test_runners.py.
Patterns match at the start of a line, after colours and a task runner's prefix are taken off.
"""

import re
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from afore.base.remembering import cache_by_text
from afore.text.escapes import without_colours

_HEAD, _TAIL = 12_000, 20_000
_CLOSING_LINES = 3


class Kind(StrEnum):
    """What a runner checks."""

    TEST = "test"
    LINT = "lint"
    FORMAT = "format"
    TYPES = "types"
    BUILD = "build"
    ALL = "all"
    """Several of the others, such as `make check` or a commit's hooks."""


class Runner(NamedTuple):
    """One program, or one subcommand of a program."""

    language: str
    kind: Kind
    commands: str
    """The ways to call it, parted by commas."""
    failed: str = ""
    passed: str = ""
    """Empty for a runner that prints nothing when it passes."""


_N = r"[1-9]\d*"
# ruff: noqa: E501 - a pattern reads best whole
# fmt: off
RUNNERS = (
    Runner("python", Kind.TEST, "pytest, py.test",
           rf"=* ?(?:\d+ \w+, )*{_N} (?:failed|errors?)\b.* in [\d.]+s|FAILED \S+::|ERROR \S+\.py\b",
           rf"=* ?{_N} passed\b.* in [\d.]+s"),
    Runner("python", Kind.TEST, "unittest, manage.py test",
           r"FAILED \((?:failures|errors)=", r"OK(?: \((?:skipped|expected).*\))?$"),
    Runner("python", Kind.FORMAT, "ruff format, black, isort",
           r"\d+ files? would be reformatted", r"\d+ files? (?:already formatted|would be left)"),
    Runner("python", Kind.LINT, "ruff check, ruff",
           rf"Found \d+ errors? \(\d+ fixed, {_N} rem|\[\*\] \d+ fixable with|No fixes available",
           r"All checks passed!|Found \d+ errors? \(\d+ fixed, 0 rem"),
    Runner("python", Kind.LINT, "pylint",
           r"Your code has been rated at (?!10\.00)", r"Your code has been rated at 10\.00"),
    Runner("python", Kind.LINT, "flake8", r"\S+\.py:\d+:\d+: [A-Z]+\d+ "),
    Runner("python", Kind.TYPES, "mypy, dmypy",
           r"Found \d+ errors? in \d+ files? \(|\S+\.pyi?:\d+: error: ", "Success: no issues found"),
    Runner("python", Kind.TYPES, "pyright, basedpyright, ty check",
           rf"{_N} errors?, \d+ warnings?, \d+ (?:inf|note)|Found \d+ diagnostics?",
           r"0 errors, \d+ warnings?, \d+ (?:inf|note)"),
    Runner("js", Kind.TEST, "jest",
           rf"(?:Tests|Test Suites): +{_N} failed", r"Tests: +(?:\d+ \w+, )*\d+ passed"),
    Runner("js", Kind.TEST, "vitest",
           rf"(?:Tests|Test Files) +{_N} failed|Errors +{_N} errors?$", r"Tests +\d+ passed"),
    Runner("js", Kind.TEST, "bun test", rf"{_N} fail$|\(fail\) ", r"0 fail$"),
    Runner("js", Kind.TEST, "mocha, cypress run", rf"{_N} failing$", r"\d+ passing \("),
    Runner("js", Kind.TEST, "playwright test", rf"{_N} failed$", r"\d+ passed \([\d.]+m?s?\)$"),
    Runner("js", Kind.TEST, "node --test, tsx --test",
           rf"(?:#|\u2139) fail {_N}$", r"(?:#|\u2139) fail 0$"),
    Runner("js", Kind.TEST, "deno test", r"FAILED \| \d+ passed", r"ok \| \d+ passed"),
    Runner("js", Kind.LINT, "eslint, next lint",
           rf"✖ \d+ problems? \({_N} error|ESLint found too many warnings"),
    Runner("js", Kind.LINT, "biome check, biome lint, biome ci",
           r"\u00d7 Some (?:errors|warnings) were emitted", r"Checked \d+ files? in .*[Ff]ixe[sd]"),
    Runner("js", Kind.LINT, "oxlint",
           rf"Found \d+ warnings? and {_N} error", r"Found \d+ warnings? and 0 errors"),
    Runner("js", Kind.FORMAT, "prettier, oxfmt, biome format",
           r"(?:\[warn\] )?(?:Code style|Format) issues found", r"All matched files use"),
    Runner("js", Kind.TYPES, "tsc, vue-tsc, tsgo", r"\S.*\berror TS\d+: "),
    Runner("js", Kind.BUILD, "vite build, next build, webpack, tsup",
           r"error during build:|Failed to compile|\S+ Build failed|webpack .*with \d+ errors?",
           r"✓ (?:built in|Compiled successfully)|webpack .*compiled successfully"),
    Runner("go", Kind.TEST, "go test, gotestsum",
           r"--- FAIL: |FAIL(?:\t\S.*)?$", r"ok +\t\S+|PASS$"),
    Runner("go", Kind.LINT, "golangci-lint run",
           rf"{_N} issues?:$|\S+\.go:\d+:\d+: .* \([a-z]+\)$", r"0 issues\.$"),
    Runner("go", Kind.LINT, "go vet, staticcheck", r"vet: \S+\.go:"),
    Runner("go", Kind.BUILD, "go build", r"\S+\.go:\d+:\d+: "),
    Runner("rust", Kind.TEST, "cargo test, cargo nextest",
           rf"test result: FAILED|error: test (?:run )?failed|Summary \[.* {_N} failed",
           r"test result: ok|Summary \[.* passed"),
    Runner("rust", Kind.LINT, "cargo clippy", r"= note: `-D clippy::", r"Finished `?\w+`? "),
    Runner("rust", Kind.FORMAT, "cargo fmt, rustfmt", r"Diff in \S+\.rs"),
    Runner("rust", Kind.BUILD, "cargo build, cargo check",
           r"error\[E\d+\]|error: could not compile", r"Finished `?\w+`? "),
    Runner("java", Kind.TEST, "mvn test, mvnw test, gradle test, gradlew test",
           rf"(?:\[\w+\] )?Tests run: \d+, (?:Failures: {_N}|Failures: 0, Errors: {_N})"
           r"|\d+ tests? completed, \d+ failed",
           r"(?:\[\w+\] )?Tests run: \d+, Failures: 0, Errors: 0"),
    Runner("java", Kind.BUILD, "javac, kotlinc", r"\S+\.java:\d+: error: |e: \S+\.kts?:"),
    Runner("ruby", Kind.TEST, "rspec",
           rf"\d+ examples?, (?:{_N} failure|.* errors? occurred)", r"\d+ examples?, 0 failures"),
    Runner("ruby", Kind.TEST, "rails test, ruby -Itest",
           rf"\d+ (?:runs|tests), \d+ assertions, (?:{_N} failures|0 failures, {_N} errors)",
           r"\d+ (?:runs|tests), \d+ assertions, 0 failures, 0 errors"),
    Runner("ruby", Kind.LINT, "rubocop, standardrb",
           r"\d+ files? inspected, (\d+) offenses? detected(?!, \1 offenses? corrected)",
           r"\d+ files? inspected, "),
    # dotnet translates its words, but not the order of its counts or the codes of its errors.
    Runner("dotnet", Kind.TEST, "dotnet test",
           rf"[^!]{{1,20}}! +\W [^:]+: +{_N}, .*Total:|Test summary: .*failed: {_N}|Test Run Failed",
           r"[^!]{1,20}! +\W [^:]+: +0, .*Total:|Test summary: .*failed: 0|Test Run Successful"),
    Runner("dotnet", Kind.FORMAT, "dotnet format", r"\S.*: error WHITESPACE: "),
    Runner("dotnet", Kind.BUILD, "dotnet build, dotnet publish, msbuild",
           rf"Build (?:FAILED|failed with)|\S.*: error [A-Z]+\d+: |{_N} Err\w*\(\w+\)$",
           r"Build succeeded|0 Err\w*\(\w+\)$"),
    Runner("php", Kind.TEST, "phpunit, paratest, pest, artisan test",
           r"(?:FAILURES|ERRORS)!$", r"OK \(\d+ tests?|OK, but "),
    Runner("php", Kind.TYPES, "phpstan, psalm",
           r"\[ERROR\] Found \d+ errors?|\d+ errors? found$", r"\[OK\] No errors|No errors found!"),
    Runner("php", Kind.LINT, "phpcs, php-cs-fixer, pint",
           rf"FOUND {_N} ERRORS?|FAIL +\.+ \d+ files?|Found {_N} of \d+ files that can be fixed"),
    Runner("swift", Kind.TEST, "swift test, xcodebuild test",
           rf"Executed \d+ tests?, with {_N} failure|\*\* TEST FAILED",
           r"Executed \d+ tests?, with 0 failures"),
    Runner("swift", Kind.BUILD, "swift build, xcodebuild build",
           r"\S+\.swift:\d+:\d+: error: |\*\* BUILD FAILED", r"Build complete!|\*\* BUILD SUCC"),
    Runner("swift", Kind.LINT, "swiftlint", rf"Done linting! Found \d+ violations?, {_N} serious", r"Done linting!"),
    Runner("swift", Kind.FORMAT, "swiftformat", rf"{_N}/\d+ files require formatting", r"0/\d+ files require"),
    Runner("", Kind.LINT, "shellcheck, markdownlint, yamllint, actionlint", r"\^-*\^? SC\d{4}"),
    Runner("", Kind.ALL, "pre-commit run, prek run, lefthook run, lint-staged",
           r"\S.*\.{3}Failed$", r"\S.*\.{3}Passed$"),
    Runner("python", Kind.ALL, "tox, nox",
           r"evaluation failed :\(|\S+: FAIL code \d|nox > Session \S+ failed",
           r"congratulations :\)|nox > Session \S+ was successful"),
    Runner("java", Kind.ALL, "mvn, mvnw, gradle, gradlew",
           r"(?:\[INFO\] )?BUILD FAIL(?:URE|ED)", r"(?:\[INFO\] )?BUILD SUCCESS"),
)
# fmt: on

FOOTER = (
    r"(?:\[[^\]]+\]|mise) ERROR task failed|error: script \S+ (?:exited|was terminated)"
    r"|(?:error |ERROR )?Command (?:failed|\S+ exited) with|ELIFECYCLE|ERR_PNPM_RECURSIVE_"
    r"|npm (?:ERR!|error) (?:Lifecycle script|Test failed|code ELIFECYCLE)|Exited with code [1-9]"
    r"|g?make(?:\[\d+\])?: \*\*\* \[|error: [Rr]ecipe \S+ failed|task: Failed to run task"
    r"|husky - \S+ (?:script failed|hook exited)|rake aborted!|ERROR +run failed|FAILED: git \w+$"
    r"|NX +Running targets? .* failed|Script .* returned with error code"
    r"|\[ERROR\] Failed to execute goal|FAILURE: Build (?:failed|completed with)"
    r"|Error: Process completed with exit code"
    r"|Found \d+ errors?(?: in [^(]*)?\.?$"
)
"""What says that something failed, and nothing of why: above all, a task runner's last line."""

# mise's `[lint] `, turbo's `web:test: `, and the `web test: ` of bun and pnpm.
_PREFIX = r"\[(?!warn|error)[a-z][\w:.-]*\] |[@\w./-]+[: ](?:test|lint|build|typecheck)[\w:-]*: "


class Report(NamedTuple):
    """What the runners in one output say of themselves."""

    failed: list[Runner]
    passed: list[Runner]
    """Each in the order of their last lines."""
    has_failed: bool
    """True also when only a footer says so."""
    ends_failed: bool
    """Whether the last word, close to the output's end, is a failure."""
    ends_passed: bool


def bare(line: str) -> str:
    """One line of output, less colours, indent and the name of the task that printed it."""
    line = without_colours(line).strip()
    prefix = _compiled(_PREFIX).match(line)
    return line[prefix.end() :].lstrip() if prefix and "ERROR task" not in line else line


def read_part(output: str) -> str:
    """Runners sum up at the end, and a line piped to `head` has only a start."""
    return output if len(output) <= _HEAD + _TAIL else f"{output[:_HEAD]}\n{output[-_TAIL:]}"


def report_in(output: str) -> Report:
    lines = [line for line in map(bare, without_colours(read_part(output)).split("\n")) if line]
    failed: list[Runner] = []
    passed: list[Runner] = []
    last_failure = last_pass = -1
    for at, line in enumerate(lines):
        if not _any_summary().match(line[:300]):
            continue
        failing, passing = _summary(line[:300])
        if failing is None:
            passed, last_pass = [*(r for r in passed if r not in passing), *passing], at
        else:
            failed, last_failure = [*(r for r in failed if r not in failing), *failing], at
    ends_failed = last_failure > max(last_pass, len(lines) - 1 - _CLOSING_LINES)
    return Report(failed, passed, last_failure >= 0, ends_failed, last_pass > last_failure)


def failing_line(output: str) -> str:
    """The first line in which a runner says that it failed."""
    lines = (line[:300] for line in map(bare, read_part(output).split("\n")))
    return next((line for line in lines if _any_summary().match(line) and _summary(line)[0]), "")


@cache_by_text(4096)
def _summary(line: str) -> tuple[list[Runner] | None, list[Runner]]:
    """The runner whose failure the line states, or None and those whose pass it can be."""
    for runner in RUNNERS:
        if runner.failed and _compiled(runner.failed).match(line):
            return [runner], []
    if _compiled(FOOTER).match(line):
        return [], []
    return None, [r for r in RUNNERS if r.passed and _compiled(r.passed).match(line)]


@cache
def _any_summary() -> re.Pattern[str]:
    patterns = (pattern for runner in RUNNERS for pattern in (runner.failed, runner.passed))
    return re.compile("|".join([*filter(None, patterns), FOOTER]))


_compiled = cache(re.compile)
