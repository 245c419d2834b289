"""What can be told from the text of a shell command, without running it."""

import re
from collections.abc import Iterator

# A word (quotes and all), or the operator that ends a simple command.
_TOKEN = re.compile(
    r"""(\d*>&\d*|&>>?|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;&|()'"\\])+)|(&&|\|\||[;&|()\n])""",
    re.DOTALL,
)
_LONGEST_READ = 4000
_ASSIGNMENT = re.compile(r"\w+=")
_LAUNCHERS = (
    ("uv", "run"),
    ("pipx", "run"),
    ("poetry", "run"),
    ("python", "-m"),
    ("python3", "-m"),
    ("uvx",),
    ("env",),
    ("sudo",),
    ("time",),
    ("xargs",),
)
_QUESTIONS = frozenset(
    {
        "grep",
        "egrep",
        "fgrep",
        "zgrep",
        "rg",
        "ag",
        "ack",
        "pgrep",
        "diff",
        "cmp",
        "test",
        "which",
        "[",
    }
)
_GIT_QUESTIONS = frozenset({"grep", "diff", "check-ignore"})
_PLUMBING = frozenset({"cd", "echo", "head", "tail", "jq", "grep", "cat", "sed", "wc", "true"})


def simple_commands(command: str) -> Iterator[list[str]]:
    """The words of each command in a line, less quotes, variables set for it and launchers."""
    words: list[str] = []
    for word, _operator in (*_TOKEN.findall(command[:_LONGEST_READ]), ("", ";")):
        if word:
            words.append(word[1:-1] if word[0] in "'\"" and word[-1] == word[0] else word)
        elif words:
            if bare := _without_launchers(words):
                yield bare
            words = []


def program(words: list[str]) -> str:
    return words[0].replace("\\", "/").rpartition("/")[2].removesuffix(".exe")


def _without_launchers(words: list[str]) -> list[str]:
    while words:
        opening = (program(words), *words[1:2])
        skipped = next((len(known) for known in _LAUNCHERS if opening[: len(known)] == known), 0)
        if not (skipped := 1 if _ASSIGNMENT.match(words[0]) else skipped):
            break
        words = words[skipped:]
    return words


def answered_no(command: str, exit_code: int | None, output: str) -> bool:
    """Whether exit code 1 only means that a search or comparison found nothing, or a difference."""
    if exit_code != 1:
        return False
    steps = [words for words in simple_commands(command) if words[0] != "cd"]
    if not steps or not _is_question(steps[-1]):
        return False
    # After `build && grep …`, output suggests that it was the build that stopped.
    return "&&" not in command or not output.strip() or all(map(_is_question, steps))


def _is_question(words: list[str]) -> bool:
    name = program(words)
    return name in _QUESTIONS or (name == "git" and not _GIT_QUESTIONS.isdisjoint(words[1:2]))


def only_runs_afore(command: str) -> bool:
    """Whether all that the command prints comes from afore."""
    if "afore" not in command:
        return False
    programs = {program(words) for words in simple_commands(command)}
    return programs - _PLUMBING == {"afore"}


def folders_entered(command: str) -> list[str]:
    """The folders that the command moves to, or points git at, as written."""
    if "cd " not in command and "git -C" not in command:
        return []
    return [
        words[1] if words[0] == "cd" else words[2]
        for words in simple_commands(command)
        if (words[0] == "cd" and len(words) == 2) or (words[:2] == ["git", "-C"] and len(words) > 2)
    ]
