"""The shell lexer: a command line as the simple commands that it runs. Nothing is executed.

A line of PowerShell is first respelt, and each of its cmdlets then gets a POSIX twin.
"""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, takewhile
from typing import NamedTuple

from afore.base.remembering import cache_by_text
from afore.base.strings import POWERSHELL

LONGEST_READ = 200_000
_DEEPEST = 3
_HERE_DOCUMENT = r"""(?<!<)<<-?[ \t]*(\\?['"]?)([A-Za-z_][\w.-]*)"""
_STRING = r"""\$'(?:\\.|[^'\\])*+'|'[^']*+'"""
_PLAIN = rf"""{_STRING}|"(?:\\.|[^"\\])*+"|\\.|[^()]"""
# As deep as a command that anybody types.
_SUBSTITUTION = rf"\$\((?:{_PLAIN}|\((?:{_PLAIN}|\([^()]*+\))*+\))*+\)|`(?:\\.|[^`\\])*+`"
# A comment, a redirection, a word with its quotes, or an operator.
_TOKEN = (
    r"(?s)(?<!\S)\#[^\n]*|(\d?>&[\d-]|[\d&]?>[>|]?|<<-|<+)"
    rf"""|((?:{_SUBSTITUTION}|"(?:{_SUBSTITUTION}|\\.|[^"\\$`]++|[$`])*+"|{_STRING}|\\."""
    r"""|[^\s;&|()<>'"\\$`]++|[$`])++)|(&&|\|\||\|&|[;&|()\n])"""
)
_QUOTED = r"""(?s)"((?:\\.|[^"\\])*)"|'([^']*)'|\\([ ()])"""
_LITERAL = r"""(?s)\$'((?:\\.|[^'\\])*)'|'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)"""
_ESCAPES = {"n": "\n", "t": "\t"}
_KEYWORDS = frozenset({"then", "else", "elif", "do", "if", "while", "until", "{", "}", "!"})
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish"})

# What only starts another program, with those of its options that take a value.
_UV_OPTIONS = "--with --python -p --project --directory --extra --group --package --from"
_WRAPPERS = {
    **dict.fromkeys(("time", "command", "nohup", "exec", "stdbuf", "caffeinate", "cross-env"), ""),
    **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "pipx run", "rye run"), ""),
    **dict.fromkeys(("bunx", "bun x", "npm exec", "pnpm exec", "pnpm dlx", "corepack"), ""),
    **dict.fromkeys(("yarn exec", "yarn dlx", "bundle exec", "composer exec", "xvfb-run"), ""),
    **dict.fromkeys(("rtk", "rtk proxy", "rtk test", "rtk err", "mise exec", "mise x"), ""),
    **dict.fromkeys(("fnm exec", "volta run", "asdf exec", "rbenv exec", "pixi run"), ""),
    **dict.fromkeys(("builtin", "setsid", "unbuffer", "chronic", "pnpx", "hatch run"), ""),
    **dict.fromkeys(("op run", "doppler run", "infisical run", "aws-vault exec"), ""),
    **dict.fromkeys(("timeout", "gtimeout"), "-s -k"),
    **dict.fromkeys(("uv run", "uvx", "uv tool run"), _UV_OPTIONS),
    **dict.fromkeys(("conda run", "micromamba run"), "-n -p"),
    "npx": "-p --package",
    **dict.fromkeys(("sudo", "doas"), "-u -g --user --group -D"),
    "env": "-u -C --unset --chdir",
    "nice": "-n",
    "ionice": "-c -n",
    "dotenv": "-e -v",
    "busybox": "",
    "parallel": "-j -n",
    "xargs": "-I -n -P -L -d -a -E -J",
}
_UNTIL_DASHES = ("mise exec", "mise x", "op run", "doppler run", "infisical run", "aws-vault exec")
_GIT_OPTIONS = ("-C", "-c", "--git-dir", "--work-tree")

_QUESTIONS = frozenset({
    "grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "pgrep", "diff", "cmp", "test", "which",
    "[", "[[", "lsof",
})  # fmt: skip
_GIT_QUESTIONS = frozenset({"grep", "diff", "check-ignore"})
_PLUMBING = frozenset({"cd", "echo", "head", "tail", "jq", "grep", "cat", "sed", "wc", "true"})

POWERSHELLS = frozenset({"pwsh", "powershell"})
_VERBS = ("get-", "set-", "add-", "new-", "remove-", "copy-", "move-", "rename-", "clear-", "out-",
          "select-", "test-", "write-", "push-", "invoke-", "start-", "tee-", "where-")  # fmt: skip

_Documents = dict[str, list[str]]
"""The bodies that no command has taken yet, by the word that ends them."""


class Command(NamedTuple):
    """One simple command of a line. Words are without their quotes."""

    words: list[str]
    """From the program on: less variables, wrappers such as `uv run`, and git's own options."""
    written: list[str]
    """All of its words."""
    typed: list[str]
    """All of its words, with their quotes."""
    after: str
    """The operator that follows it: `&&`, `||`, `|`, `;`, `&`, or nothing at the line's end."""
    folders: tuple[str, ...]
    """Each `cd` that it runs behind, as written."""
    reads: list[str]
    writes: list[str]
    """The files of its redirections."""
    is_inner: bool = False
    """True within `$(…)`, where it only makes a word for another command."""
    source: str = ""
    """As it stands in the line, with its redirections."""
    joint: str = ""
    """What stands between it and the next command, with the brackets and spaces."""
    via: str = ""
    """What it is handed to as text, such as `sudo bash -c '`."""
    document: str = ""
    """Its here-document or here-string."""
    is_powershell: bool = False
    twin: tuple[str, ...] = ()
    """For a command of PowerShell's, the POSIX words that do the same, with their quotes."""
    originals: tuple[list[str], ...] = ()
    """For such a twin, PowerShell's words: as they were typed, and with all names in full."""

    @property
    def program(self) -> str:
        if self.twin:
            return self.meant.program
        return program(self.words) if self.words else ""

    @property
    def meant(self) -> "Command":
        """Its twin, if it has one."""
        if not self.twin:
            return self
        written, ending = [*map(_unquoted, self.twin)], self.source.rpartition(self.typed[-1])[2]
        source = " ".join(self.twin) + ending
        return self._replace(
            words=unwrapped(written), written=written, typed=[*self.twin], source=source, twin=()
        )

    @property
    def folder(self) -> str:
        """Where it runs, from where the line started. Empty if that is the same place."""
        folder = ""
        for target in self.folders:
            folder = behind(folder, target)
        return folder


@cache_by_text(2048)
def commands_in(line: str) -> tuple[Command, ...]:
    """The simple commands of a line, in order. A here-document holds no commands."""
    if line.startswith(POWERSHELL):
        return tuple(_lex_powershell(line.removeprefix(POWERSHELL), (), 0))
    commands = _lex(line, (), 0, {})
    # A transcript, or a tool that is called Bash whatever it runs, does not name its shell.
    is_powershell = any(_is_powershell(c) for c in commands if not (c.via or c.is_inner))
    return tuple(_lex_powershell(line, (), 0) if is_powershell else commands)


def _is_powershell(command: Command) -> bool:
    first, *rest = command.typed or [""]
    if first.lower().startswith(_VERBS):
        from afore.text.cmdlets import cmdlet_named  # noqa: PLC0415 - most lines are POSIX

        return bool(cmdlet_named(first))
    is_assignment = first[:1] == "$" and (rest[:1] == ["="] or first.startswith("$env:"))
    is_continued = any(word == "`" or word.startswith(("`\n", "`\r")) for word in rest)
    return is_assignment or is_continued or first.startswith(("@'", '@"'))


def _lex_powershell(line: str, start: tuple[str, ...], depth: int) -> list[Command]:
    from afore.text.powershell import respelt  # noqa: PLC0415 - as above

    text = respelt(line, LONGEST_READ)
    return _lex(line if text is None else text, start, depth, {}, is_powershell=text is not None)


def _with_twin(command: Command, before: Sequence[Command]) -> Command:
    from afore.text.cmdlets import meaning_of, quoted  # noqa: PLC0415 - as above

    fed_by = "".join(c.written[0] for c in before if c.written and c.after == "|")
    command = command._replace(is_powershell=True)
    if not (command.written and (meaning := meaning_of(command.written, fed_by))):
        return command
    return command._replace(
        twin=tuple(map(quoted, meaning.words)),
        originals=(command.written, meaning.in_full),
        document=meaning.document,
    )


def behind(folder: str, path: str) -> str:
    """`path` as a command that runs in `folder` means it. Either may be one of Windows."""
    return path if path[:1] in ("~", "\\") or path[1:2] == ":" else posixpath.join(folder, path)


def simple_commands(line: str) -> list[list[str]]:
    return [command.words for command in commands_in(line) if command.words]


def program(words: list[str]) -> str:
    name = words[0].replace("\\", "/").rpartition("/")[2]
    return name[:-4] if name.endswith((".exe", ".cmd", ".bat")) else name


def literal(typed: str) -> str:
    """A word as a POSIX shell hands it on. `Command.words` keeps the backslashes of Windows."""

    def plain(found: re.Match[str]) -> str:
        escaped, single, double, character = found.groups("")
        return unescaped(escaped) + single + re.sub(r'\\([$`"\\])', r"\1", double) + character

    return re.sub(_LITERAL, plain, typed)


def unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text)


def without_documents(line: str) -> str:
    return _split_documents(line, {})


def _split_documents(line: str, documents: _Documents) -> str:
    """The line less the bodies of its here-documents, which go into `documents`."""
    if "<<" not in line:
        return line
    kept, parts, at = [], line.split("\n"), 0
    ends: dict[str, list[int]] = {}
    for number, part in enumerate(parts):
        # The last line of a script or a substitution may close that too.
        ends.setdefault(part.strip().rstrip(")\"'"), []).append(number)
    while at < len(parts):
        kept.append(part := parts[at])
        at += 1
        for found in re.finditer(_HERE_DOCUMENT, part) if "<<" in part else ():
            name, numbers = found[2], ends.get(found[2], [])
            end = next(iter(numbers[bisect_left(numbers, at) :][:1]), len(parts))
            is_quoted = any(part.count(quote, 0, found.start()) % 2 for quote in "'\"")
            is_marker = (found[1] or name.isupper()) and not is_quoted
            if end == len(parts) and (documents.get(name) or not is_marker):
                continue  # Its body went with the outer line's; or it is a shift, or only talk.
            documents.setdefault(name, []).append("".join(f"{p}\n" for p in parts[at:end]))
            kept += filter(None, (last.strip().removeprefix(name) for last in parts[end : end + 1]))
            at = end + 1
    return "\n".join(kept)


class _Draft:
    """The simple command that is being read."""

    def __init__(self) -> None:
        self.typed: list[str] = []
        self.reads: list[str] = []
        self.writes: list[str] = []
        self.document = ""
        self.start = self.end = 0

    def cover(self, token: re.Match[str]) -> None:
        self.start, self.end = self.start if self.end else token.start(), token.end()

    def redirect(self, arrow: str, target: str, documents: _Documents) -> None:
        if arrow == "<<<":
            self.document += f"{literal(target)}\n"
        elif not arrow.startswith("<<"):
            (self.reads if arrow == "<" else self.writes).append(_unquoted(target))
        elif bodies := documents.get(literal(target)):
            self.document += bodies.pop(0)

    def command(self, line: str, after: str, folders: tuple[str, ...]) -> Command:
        words = list(map(_unquoted, self.typed))
        ahead = line[self.end : self.end + 200]
        return Command(
            *(unwrapped(words), words, self.typed, after, folders, self.reads, self.writes),
            source=line[self.start : self.end],
            joint=ahead[: len(ahead) - len(ahead.lstrip(" \t\r\n;&|()}"))],
            document=self.document,
        )


def _lex(
    line: str,
    start: tuple[str, ...],
    depth: int,
    documents: _Documents,
    *,
    is_powershell: bool = False,
) -> list[Command]:
    found: list[Command] = []
    groups = [(start, 0)]  # Of each open parenthesis: its folders, and its first command.
    closed_from, draft, arrow, pushed = None, _Draft(), "", list[tuple[str, ...]]()
    line = (line if is_powershell else _joined(line, documents if depth == 0 else None)) + "\n"
    inner = partial(_lex, depth=depth + 1, documents=documents, is_powershell=is_powershell)
    for match in re.finditer(_TOKEN, line):
        (redirection, token, operator), folders = match.groups(""), groups[-1][0]
        if redirection or (token and (arrow or draft.typed or token not in _KEYWORDS)):
            draft.cover(match)
            found += _substituted(token, folders, depth, inner)
            if token and arrow:
                draft.redirect(arrow, token, documents)
                if arrow in ("<<", "<<-") and token == literal(token):
                    # Its text is expanded like one in double quotes.
                    text = re.sub(r"""(?<!\\)["']""", " ", draft.document)
                    found += _substituted(text, folders, depth, inner)
            elif token:
                draft.typed.append(token)
        elif operator:
            after = {"\n": ";", "|&": "|", "(": ";", ")": ";"}.get(operator, operator)
            if draft.typed or draft.reads or draft.writes:
                command = draft.command(line, after, folders)
                command = _with_twin(command, found[-1:]) if is_powershell else command
                found += _expanded(command, depth, documents)
                groups[-1] = (_moved(command.meant, pushed), groups[-1][1])
            elif closed_from is not None and operator != "(":
                found[closed_from:] = _followed_by(found[closed_from:], after)
            closed_from = groups.pop()[1] if operator == ")" and groups[1:] else None
            if operator == "(":
                groups.append((groups[-1][0], len(found)))
            draft = _Draft()
        arrow = "" if ">&" in redirection else redirection
    return _followed_by(found, "") if found and found[-1].after == ";" else found


def _joined(line: str, documents: _Documents | None) -> str:
    """With its continued lines as one, and less the here-documents that go into `documents`."""
    line = line if documents is None else _split_documents(line, documents)
    return re.sub(r"\\\r?\n", " ", line[:LONGEST_READ])


def _unquoted(token: str) -> str:
    is_plain = "'" not in token and '"' not in token and "\\" not in token
    return token if is_plain else re.sub(_QUOTED, r"\1\2\3", token)


def _substituted(
    token: str, folders: tuple[str, ...], depth: int, lex: Callable[..., list[Command]]
) -> list[Command]:
    if ("$(" not in token and "`" not in token) or depth == _DEEPEST:
        return []
    inner, in_quotes, done = [], False, 0
    for found in re.finditer(rf"""(?s)({_SUBSTITUTION})|\\.|["']""", token):
        if found.start() < done:
            continue
        if script := found[1]:
            inner += lex(script.removeprefix("$")[1:-1], folders)
        elif found[0] == '"':
            in_quotes = not in_quotes
        elif found[0] == "'" and not in_quotes:
            done = token.find("'", found.end()) + 1
    return [command._replace(is_inner=True) for command in inner]


def _expanded(command: Command, depth: int, documents: _Documents) -> list[Command]:
    """The command itself, or for `bash -c SCRIPT` those of the script."""
    words, written = command.words, command.written
    if command.program == "git" and "-C" in (options := written[: len(written) - len(words) + 1]):
        folders = (folder for option, folder in pairwise(options) if option == "-C")
        return [command._replace(folders=(*command.folders, *folders))]
    if command.program in POWERSHELLS and depth < _DEEPEST:
        return _within_powershell(command, depth)
    if command.program not in SHELLS or depth == _DEEPEST:
        return [command]
    options = list(takewhile(lambda word: word[:1] in "-+" or word == "pipefail", words[1:]))
    at = len(written) - len(words) + 1 + len(options)
    if at == len(written) or not any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in options):
        return [command]
    text = _split_documents(literal(command.typed[at]), documents)
    return handed_on(command, at, _lex(text, command.folders, depth + 1, documents))


def _within_powershell(command: Command, depth: int) -> list[Command]:
    marks = (n for n, word in enumerate(command.written) if word.lower() in ("-c", "-command"))
    if not (at := next(marks, -1) + 1) or not (typed := command.typed[at:]):
        return [command]
    # `literal` would take the backslashes out of a path that has no quotes.
    text = " ".join(literal(word) if word[0] in "'\"" else word for word in typed)
    return handed_on(command, at, _lex_powershell(text, command.folders, depth + 1))


def handed_on(outer: Command, at: int, script: Sequence[Command]) -> list[Command]:
    """The commands of `script`, in the place of `outer`, which has it from its word `at` on."""
    quote = "".join(word[0] for word in outer.typed[at : at + 1] if word[0] in "'\"")
    via = f"{outer.via}{' '.join(outer.typed[:at])} {quote}"
    inner = [c._replace(via=via + c.via, is_inner=c.is_inner or outer.is_inner) for c in script]
    if not (inner := _followed_by(inner, outer.after)):
        return []
    last = inner.pop()
    writes, document = [*last.writes, *outer.writes], last.document or outer.document
    source = last.source + outer.source.rpartition(outer.typed[-1])[2]
    return [
        *inner,
        last._replace(writes=writes, document=document, source=source, joint=outer.joint),
    ]


def _followed_by(group: list[Command], operator: str) -> list[Command]:
    if operator in ("|", "||", "&"):
        # The group's exit code is then lost, and with it what `&&` would show inside.
        group = [c._replace(after=";") if c.after == "&&" else c for c in group]
    return [*group[:-1], *(command._replace(after=operator) for command in group[-1:])]


def _moved(command: Command, pushed: list[tuple[str, ...]]) -> tuple[str, ...]:
    """The folders of what follows. `pushed` has those that each open `pushd` left."""
    if command.program == "popd" and pushed:
        return pushed.pop()
    if command.program not in ("cd", "pushd"):
        return command.folders
    if command.program == "pushd":
        pushed.append(command.folders)
    elif command.words[-1] == "-":
        return command.folders[:-1]
    return (*command.folders, command.words[-1] if command.words[1:] else "~")


def unwrapped(written: list[str]) -> list[str]:
    """The words from the program that does the work."""
    words = written
    while words and (peeled := wrapper_of(words)):
        words = peeled[1]
    if words[:2] == ["command", "-v"]:
        return ["which", *words[2:]]
    if words[1:] and words[1][:1] == "-" and program(words) == "git":
        return [words[0], *(_after_options(words[1:], _GIT_OPTIONS) or words[1:])]
    return words


def wrapper_of(words: list[str]) -> tuple[str, list[str]] | None:
    """If `words` begin with a variable or a wrapper: its name, and the words that it runs."""
    name = program(words)
    pair = f"{name} {words[1]}" if words[1:] else ""
    if "=" in words[0] and (variable := re.match(r"\w+=", words[0])):
        return variable[0], words[1:]
    if pair.endswith(" -m") and re.fullmatch(r"py|python[\d.]*", name):
        return pair, words[2:]
    if pair in _UNTIL_DASHES and "--" in words:
        return pair, words[words.index("--") + 1 :]
    for wrapper in (" ".join([pair, *words[2:3]]), pair, name) if pair != "command -v" else ():
        if wrapper in _WRAPPERS:
            rest = words[wrapper.count(" ") + 1 :]
            return wrapper, _after_options(rest, _WRAPPERS[wrapper].split())
    return None


def _after_options(words: list[str], with_value: list[str] | tuple[str, ...]) -> list[str]:
    """The words from the first that is no option, value of an option or duration."""
    for at, word in enumerate(words):
        if not (word[:1] == "-" or word[:1].isdigit() or (at and words[at - 1] in with_value)):
            return words[at:]
    return []


def answered_no(line: str, exit_code: int | None, output: str) -> bool:
    """Whether exit code 1 only means that a search or comparison found nothing, or a difference."""
    if exit_code != 1:
        return False
    steps = [c for c in commands_in(line) if c.words and not c.is_inner and c.program != "cd"]
    if not steps or not _is_question(steps[-1]):
        return False
    # After `build && grep …`, output suggests that it was the build that stopped.
    return "&&" not in line or not output.strip() or all(map(_is_question, steps))


def _is_question(command: Command) -> bool:
    if command.program == "git":
        return not _GIT_QUESTIONS.isdisjoint(command.words[1:2])
    return command.program in _QUESTIONS


def only_runs_afore(line: str) -> bool:
    """Whether all that the line prints comes from afore."""
    if "afore" not in line:
        return False
    return set(map(program, simple_commands(line))) - _PLUMBING == {"afore"}


def folders_entered(line: str) -> list[str]:
    """The folders that the line moves to, or points git at, as written."""
    if "cd " not in line and "git -C" not in line and "-Location" not in line:
        return []
    entered = []
    for command in (each.meant for each in commands_in(line)):
        if command.program == "cd" and len(command.words) == 2:
            entered.append(command.words[1])
        elif command.program == "git" and "-C" in command.written[:3]:
            entered += command.folders[-1:]
    return entered
