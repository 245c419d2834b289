"""When two command lines are the same command, what a pass proves, and what changes things."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from afore.history.shell import program, simple_commands

_PIECE = r"""(?s)((?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[<>]&|&>|[^;&|\n])++)(&&|\|\||\|&|[;&|\n]|\Z)"""
_MERGED_STREAMS = r" ?2> ?(?:&1|/dev/null)"
_WRITES_FILE = r"(?<![-=<2])>>? ?(?!&|/dev/|/tmp/|\S*\.log\b)[\w./~$]"
_QUOTED = r"""'[^']*'|"[^"]*\""""
_UNKNOWN_FOLDER = r"^[~-]|[$`%*]|:$"
_LONGEST_PARSED = 2000


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READERS = _words("""ls cat head tail grep egrep rg ag find fd tree wc pwd echo printf which type
    file stat du df ps lsof diff cmp sed awk sort uniq cut nl jq less more printenv date whoami id
    uname sleep true test [ cd set git gh afore tee dir""")
_CHANGERS = _words("""rm rmdir mv cp mkdir touch chmod chown ln patch unzip tar export unset source
    . kill pkill killall createdb dropdb black isort""")
_GIT_CHANGES = _words("""checkout switch restore reset revert stash merge rebase pull fetch
    cherry-pick apply am clean submodule mv rm init clone""")
_CHANGING_WORDS = _words("""install uninstall reinstall add remove update upgrade downgrade sync
    lock migrate makemigrations generate start stop restart up down ci tidy fmt format clean prune
    rebuild create --fix --write""")
_CHECKING_WORDS = _words("""test tests pytest unittest jest vitest lint check vet mypy pyright tsc
    eslint flake8 pylint clippy typecheck status list show logs ps freeze --version --help
    --check --dry-run""")


class Effect(Enum):
    """What a command does to the machine, as far as its text tells."""

    READS = 0
    CHECKS = 1
    UNKNOWN = 2
    CHANGES = 3


class CommandLine(NamedTuple):
    """A command line, less spacing, `cd` and the merging of its streams."""

    whole: str
    steps: tuple[str, ...]
    """The commands in it that matter, each without the filters that it is piped into."""
    proven: tuple[str, ...]
    """Those that must have passed if the line did."""
    folder: str
    """Where its last command ran: as much of the path's end as is known, each name after a `/`."""

    def may_run_in(self, cwd: str | None) -> bool:
        folder = _moved("", cwd or "")
        # One end will do, since a link or a mount gives a folder two beginnings.
        return self.folder.endswith(folder) or folder.endswith(self.folder)

    def place(self, start: str | None) -> str:
        """Names its folder alike in every checkout: empty where the session started."""
        return "" if start and self.may_run_in(start) else self.folder.rpartition("/")[2]

    def proves(self, failed: "CommandLine") -> bool:
        """Whether this line's passing shows that `failed` now passes."""
        is_shown = self.whole == failed.whole or set(failed.steps) <= set(self.proven)
        return is_shown and self.may_run_in(failed.folder)

    def repeats(self, failed: "CommandLine") -> bool:
        """Whether this line ends by running what `failed` ran."""
        return self.steps[-len(failed.steps) :] == failed.steps and self.may_run_in(failed.folder)


@lru_cache(maxsize=4096)
def parse_command(command: str, cwd: str | None = None) -> CommandLine:
    folder = current = _moved("", cwd or "")
    if "<<" in command or len(command) > _LONGEST_PARSED:
        whole = " ".join(command.split())
        return CommandLine(whole, (whole,), (whole,), folder)
    whole, before = "", ""
    steps: list[str] = []
    proven: list[str] = []
    for piece, operator in _pieces(command):
        if piece == "cd" or piece.startswith("cd "):
            current = _moved(current, piece[3:] or "~")
            continue
        whole, folder = f"{whole}{before}{piece}", current
        # A line's exit code is that of its last command, so only `&&` carries proof across.
        if before.startswith("|") and before != "||":
            is_filter = piece.partition(" ")[0] in _READERS
            steps[-1] += "" if is_filter else f" | {piece}"
            proven = proven if "pipefail" in command else proven[:-1]
            proven += [] if is_filter else steps[-1:]
        elif before == "||":
            proven = []
        else:
            proven = [*proven, piece] if before == "&&" else [piece]
            steps.append(piece)
        before = operator
    main = [step for step in steps if not step.startswith(("echo ", "set -"))] or steps or [whole]
    if before == "&":
        return CommandLine(f"{whole}&", tuple(main), (), folder)
    return CommandLine(whole, tuple(main), tuple(proven), folder)


@lru_cache(maxsize=256)
def _moved(folder: str, target: str) -> str:
    """Where `cd target` leads from `folder`. What only the shell could expand is not known."""
    target = re.sub(r"""['"]|\\(?= )""", "", target).replace("\\", "/").lower()
    names = [name for name in target.split("/") if name not in ("", ".")]
    # An agent may note the folder only after the command has moved there.
    if folder.endswith("".join(f"/{name}" for name in names)) and target != "/":
        return folder
    folder = "" if target.startswith("/") else folder
    for name in names:
        if name == "..":
            folder = folder.rpartition("/")[0]
        else:
            folder = "" if re.search(_UNKNOWN_FOLDER, name) else f"{folder}/{name}"
    return folder


def _pieces(command: str) -> list[tuple[str, str]]:
    text = command.replace("\\\n", " ").strip()
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    text = re.sub(_MERGED_STREAMS, "", text) if "2>" in text else text
    pieces = ((" ".join(piece.split()), operator) for piece, operator in re.findall(_PIECE, text))
    return [(piece, operator) for piece, operator in pieces if piece]


@lru_cache(maxsize=4096)
def effect_of(command: str) -> Effect:
    """The most that any part of the command line does."""
    line = command.partition("\n")[0] if "<<" in command else command[:_LONGEST_PARSED]
    if ">" in line and re.search(_WRITES_FILE, re.sub(_QUOTED, "x", line)):
        return Effect.CHANGES
    effects = map(_effect, simple_commands(line))
    return max(effects, key=lambda effect: effect.value, default=Effect.READS)


def _git_effect(words: list[str]) -> Effect:
    verb = words[0] if words else ""
    if verb in _GIT_CHANGES and not {"list", "show", "status"}.intersection(words[1:2]):
        return Effect.CHANGES
    if verb == "config" and sum(word[:1] != "-" for word in words) > 2:
        return Effect.CHANGES
    return Effect.CHECKS if verb in ("commit", "push") else Effect.READS


def _effect(words: list[str]) -> Effect:
    name, rest = program(words), words[1:]
    if name == "git":
        return _git_effect(rest[2:] if rest[:1] == ["-C"] else rest)
    in_place = name in ("sed", "perl") and any(w.startswith(("-i", "-pi", "--in-")) for w in rest)
    if in_place or name in _CHANGERS or (name == "find" and "-delete" in rest):
        return Effect.CHECKS if "--check" in rest else Effect.CHANGES
    if name in _READERS:
        return Effect.READS
    if not _CHANGING_WORDS.isdisjoint(rest) and {"--check", "--dry-run", "--help"}.isdisjoint(rest):
        return Effect.CHANGES
    return Effect.UNKNOWN if _CHECKING_WORDS.isdisjoint([name, *rest]) else Effect.CHECKS
