"""A command line as steps: where each runs, what the exit code proves, what it calls."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from afore.base.remembering import cache_by_text
from afore.base.strings import clip, fingerprint
from afore.text.shell import Command, commands_in, program
from afore.text.shell_files import operands

# A command line as steps: where each runs, what the exit code proves, and what changes things.

_SHOWN_WORD = 100
_UNKNOWN_FOLDER = r"^[~-]|[$`%*]|:$"
_SCRATCH_FILE = r"/dev/|/(?:private/)?tmp/|.*\.log$"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READERS = _words("""ls cat head tail grep egrep rg ag find fd tree wc pwd echo printf which type
    file stat du df ps lsof diff cmp sed awk sort uniq cut tr nl jq less more printenv date whoami
    id uname sleep true test [ [[ cd set git gh afore tee dir od xxd column basename dirname for
    done fi read exit wait pgrep""")
_CHANGERS = _words("""rm rmdir mv cp mkdir touch chmod chown ln patch unzip tar export unset source
    . kill pkill killall createdb dropdb""")
_FORMATTERS = _words("black isort gofmt goimports gofumpt rustfmt swiftformat pint phpcbf")
_GIT_CHANGES = _words("""checkout switch restore reset revert stash merge rebase pull fetch
    cherry-pick apply am clean submodule mv rm init clone read-tree gc prune update-ref""")
_GIT_ACTS = _words("commit push add tag worktree")
_GH_ACTS = _words("create merge review edit comment close ready")
_FIXING_WORDS = _words("fmt format fix write autocorrect spotlessApply ktlintFormat")
_CHANGING_WORDS = _words("""install uninstall reinstall add remove update upgrade downgrade sync
    lock migrate makemigrations generate codegen start stop restart up down tidy clean prune
    rebuild restore create""")
_CHECKING_WORDS = _words("""test tests pytest unittest jest vitest lint check vet mypy pyright tsc
    eslint flake8 pylint clippy typecheck status list show logs ps freeze version help""")
_HOLDING_BACK = _words("check dry-run help diff verify-no-changes")


class Effect(IntEnum):
    """What a command does to the machine, as far as its text tells."""

    READS = 0
    CHECKS = 1
    """It does something, such as a test or a push, that leaves the working files as they were."""
    UNKNOWN = 2
    CHANGES = 3


class Step(NamedTuple):
    """One command of a line, with the filters that its output is piped into."""

    command: Command
    filters: tuple[Command, ...]
    folder: str
    """As much of the end of its folder's path as is known, each name after a `/`."""
    is_proven: bool
    """Whether it must have passed if the line did."""
    effect: Effect

    @property
    def key(self) -> str:
        """Equal for two runs of the same command."""
        return " ".join(self.command.written)

    @property
    def text(self) -> str:
        """As it was typed, with long words cut, and with those filters that pick something."""
        commands = [self.command, *(f for f in self.filters if f.program not in ("head", "tail"))]
        words = (["…" if "<<" in w else clip(w, _SHOWN_WORD) for w in c.typed] for c in commands)
        return " | ".join(map(" ".join, words))

    @property
    def is_probe(self) -> bool:
        """Whether it is a one-off script, as in `python -c`."""
        return not {"-c", "-e", "-p", "-"}.isdisjoint(self.command.words[1:2])

    @property
    def is_commit(self) -> bool:
        return self.command.words[:2] == ["git", "commit"]

    @property
    def after(self) -> str:
        return (self.command, *self.filters)[-1].after

    @property
    def filter_steps(self) -> list["Step"]:
        """Each of its filters, as a step of its own."""
        return [Step(each, (), self.folder, self.is_proven, _effect(each)) for each in self.filters]


class CommandLine(NamedTuple):
    """The steps of a line that matter: less `cd` and `set`."""

    steps: tuple[Step, ...]
    script: str
    """The whole line, if a here-document holds the program that it runs."""

    @property
    def keys(self) -> list[str]:
        return [step.key for step in self.steps]

    @property
    def effect(self) -> Effect:
        return max((step.effect for step in self.steps), default=Effect.READS)

    @property
    def acts(self) -> bool:
        """Whether it does more than look."""
        return self.effect is not Effect.READS

    def runs(self, wanted: Step) -> Step | None:
        """Its last step that is the same command in the same folder."""
        alike = (step for step in reversed(self.steps) if step.key == wanted.key)
        return next((step for step in alike if is_same_folder(step.folder, wanted.folder)), None)


def is_same_folder(one: str, other: str) -> bool:
    # One end will do, since a link or a mount gives a folder two beginnings.
    return one.endswith(other) or other.endswith(one)


@cache_by_text(2048)
def parse_command(line: str, cwd: str | None = None) -> CommandLine:
    commands = [command for command in commands_in(line) if not command.is_inner]
    options = " ".join(word for c in commands if c.program == "set" for word in c.words[1:])
    carries = {"&&", *([";"] if re.search(r"-\w*e", options) else [])}
    pipelines: list[tuple[Command, list[Command]]] = []
    for at, command in enumerate(commands):
        if at and commands[at - 1].after == "|" and command.program in _READERS - {"git", "gh"}:
            pipelines[-1][1].append(command)
        else:
            pipelines.append((command, []))
    steps: list[Step] = []
    # A line's exit code is that of its last command, so only `&&` carries proof back.
    reaches_end = True
    for at, (command, filters) in reversed(list(enumerate(pipelines))):
        after = (command, *filters)[-1].after
        before = (pipelines[at - 1][0], *pipelines[at - 1][1])[-1].after if at else ""
        reaches_end &= after in carries or after in ("", "|")
        is_lost = before == "||" or (command.after == "|" and "pipefail" not in options)
        if command.program not in ("cd", "set"):
            folder = folder_reached(cwd, *command.folders)
            effect = max(map(_effect, (command, *filters)))
            steps.append(Step(command, tuple(filters), folder, reaches_end and not is_lost, effect))
    is_script = "<<" in line and any(c.program not in ("git", "gh", "cat") for c in commands)
    return CommandLine(tuple(reversed(steps)), line if is_script else "")


@lru_cache(maxsize=256)
def folder_reached(cwd: str | None, *targets: str) -> str:
    """Where `cd` to each target leads from `cwd`. What only the shell could expand is not known."""
    folder = ""
    for written in (cwd or "", *targets):
        target = written.replace("\\", "/").lower()
        names = [name for name in target.split("/") if name not in ("", ".")]
        # An agent may note the folder only after the command has moved there.
        if folder.endswith("".join(f"/{name}" for name in names)) and target != "/":
            continue
        folder = "" if target.startswith("/") else folder
        for name in names:
            if name == "..":
                folder = folder.rpartition("/")[0]
            else:
                folder = "" if re.search(_UNKNOWN_FOLDER, name) else f"{folder}/{name}"
    return folder


def is_fixer(command: Command) -> bool:
    """Whether the command rewrites code to suit a formatter or a linter."""
    words = _short_words(command)
    if command.program in _READERS or "--check" in command.words:
        return False
    is_asked = not _FIXING_WORDS.isdisjoint(words) or (
        command.program == "rubocop" and not {"-a", "-A"}.isdisjoint(command.words)
    )
    is_held_back = any(":check" in word or word in ("--diff", "--lint") for word in command.words)
    return (is_asked or command.program in _FORMATTERS) and not is_held_back


def _short_words(command: Command) -> set[str]:
    """Its subcommands and flags, and the parts of a script's name such as `lint:fix`."""
    plain = (word for word in command.words[1:] if re.fullmatch(r"(?!--no-)[\w:-]+", word))
    return {part for word in plain for part in (word.lstrip("-"), *re.split("[:-]", word))}


def _effect(command: Command) -> Effect:
    name = command.program
    if name == "git":
        return _git_effect(command.words[1:])
    if any(not re.match(_SCRATCH_FILE, f) for f in (*command.writes, *operands(command).changed)):
        return Effect.CHANGES
    if name in _CHANGERS or (name == "find" and "-delete" in command.words) or is_fixer(command):
        return Effect.CHANGES
    if name in _READERS or not name:
        acts = name == "gh" and not _GH_ACTS.isdisjoint(command.words[2:3])
        return Effect.CHECKS if acts else Effect.READS
    words = _short_words(command.meant)
    is_change = not _CHANGING_WORDS.isdisjoint(words) or command.words[:2] == ["npm", "ci"]
    if is_change and _HOLDING_BACK.isdisjoint(words):
        return Effect.CHANGES
    is_check = not (_CHECKING_WORDS | _HOLDING_BACK).isdisjoint([name, *words])
    return Effect.CHECKS if is_check else Effect.UNKNOWN


def _git_effect(words: list[str]) -> Effect:
    verb = words[0] if words else ""
    if not {"list", "show", "status"}.isdisjoint(words[1:2]):
        return Effect.READS
    if verb in _GIT_CHANGES or (
        verb in ("config", "remote")
        and sum(word[:1] != "-" for word in words) > 2
        and "get-url" not in words
    ):
        return Effect.CHANGES
    if verb in ("tag", "branch") and not {"-d", "-D"}.isdisjoint(words):
        return Effect.CHANGES
    return Effect.CHECKS if verb in _GIT_ACTS else Effect.READS


# Ways of calling a program, as fingerprints that a hook can look up before a command runs.

_MOST_WORDS = 12


def shape_of(step: Step) -> str:
    """The step's words, less what differs from one day to the next: numbers and texts."""
    words = ("…" if " " in word or "\n" in word else word for word in step.command.written)
    return re.sub(r"\b\d+\b", "0", " ".join(words)[:300].replace("=", " "))


def _invocation(command: Command, word: str) -> str:
    """A program together with one word that it is given, or with itself."""
    first = next((each for each in command.written if "=" not in each or each == word), "")
    verbs = [each for each in command.words[1:3] if re.fullmatch(r"[a-z]+", each)]
    verbs = verbs if word in command.words else []  # An option of git itself, or of a wrapper.
    is_flag = word[:1] == "-"
    subject = (
        [command.program, *verbs] if is_flag else [first if first == word else program([first])]
    )
    return " ".join([*subject, word.partition("=")[0] if is_flag else word])


def avoided_in(step: Step, word: str) -> str:
    """What was wrong with a step: the word that its program objected to, or else all of it."""
    return fingerprint(_invocation(step.command, word) if word else shape_of(step))


def invocations_in(line: CommandLine, *, with_shapes: bool = True) -> set[str]:
    """All that `avoided_in` can give for this line."""
    found = set()
    for step in line.steps:
        if with_shapes and (
            step.effect is not Effect.READS or step.command.program in ("git", "gh")
        ):
            found.add(shape_of(step))
        for command in (step.command, *step.filters):
            words = command.written[:_MOST_WORDS]
            named = [word for word in words[:3] if re.fullmatch(r"[a-z][\w:.-]*|=+", word)]
            flags = [word for word in words if re.match(r"--?[A-Za-z]", word)]
            found.update(_invocation(command, word) for word in (*named, *flags))
    return set(map(fingerprint, found))
