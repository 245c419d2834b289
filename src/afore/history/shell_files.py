"""The files that a shell command names as ones to read or to change."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

_LONGEST_READ = 200_000
_MOST_FILES = 40
_HERE_DOCUMENT = r"""(?<!<)<<-?[ \t]*\\?['"]?([A-Za-z_]\w*)"""
# A redirection, a word with its quotes, or what ends a simple command.
_PIECE = (
    r"""(?s)(?<!\S)\#[^\n]*|(\d?>&[\d-]|[\d&]?>[>|]?|<+)"""
    r"""|((?:"(?:\\.|[^"\\])*+"|'[^']*+'|\\.|[^\s;&|()<>'"\\])++)|([;&|()\n])"""
)
_QUOTED = r"""(?s)"((?:\\.|[^"\\])*)"|'([^']*)'|\\([ ()])"""

_PATCHED = r"(?m)^(?:\+\+\+|---) (?:[ab]/)?(\S+)"
_OPENED = r"""(?:\b(\w+) ?= ?)?\b(?:open|Path)\(['"]([^'"\n]+)['"](, ?['"]r?b?[wax+]|\)\.write_)?"""

_PREFIXES = frozenset({"then", "else", "elif", "do", "if", "while", "{", "!"})
_WRAPPERS = frozenset({"sudo", "env", "time", "command", "timeout", "nice", "nohup", "exec"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_SHOWERS = frozenset(
    {"cat", "head", "tail", "less", "more", "nl", "bat", "tac", "diff", "get-content"}
)
_SEARCHERS = frozenset({"grep", "egrep", "rg"})
_SCRIPTED = _SEARCHERS | {"sed", "perl", "awk", "jq"}
_CHANGERS = frozenset({"tee", "touch", "rm", "mv", "truncate", "set-content", "add-content"})


class ShellFiles(NamedTuple):
    """Paths as written, behind any folder that the command first moved to."""

    read: list[str]
    changed: list[str]


def shell_files(command: str) -> ShellFiles:
    """What the command's text tells. A program or a variable can reach files that it does not."""
    files, folders = ShellFiles([], []), [""]
    values: dict[str, list[str]] = {}
    carried = cache(lambda find: find(command[:_LONGEST_READ]))
    for words, named in _steps(without_documents(command)[:_LONGEST_READ]):
        find = _finder_for(words)
        operands = carried(find) if find else _operands(words)
        for found, written in zip(files, map(list.__add__, named, operands), strict=True):
            paths = (path for word in written for path in _expanded(word, values))
            found += [posixpath.join(folders[-1], path) for path in paths if _is_path(path)]
        match words:
            case ["cd" | "pushd", *_, to]:
                folders[-1] = to if to[:1] == "~" else posixpath.join(folders[-1], to)
            case ["("]:
                folders.append(folders[-1])
            case [")"] if folders[1:]:
                folders.pop()
            case ["for", name, "in", *each]:
                values[name] = each[:_MOST_FILES]
            case [word] if "=" in word:
                name, _, value = word.partition("=")
                values[name] = [value]
    return ShellFiles(*(list(dict.fromkeys(paths))[:_MOST_FILES] for paths in files))


def mentions(command: str) -> list[str]:
    """The arguments that are only looked for, struck out, or told to afore."""
    found = []
    for words, _ in _steps(without_documents(command)[:_LONGEST_READ]):
        program, *rest = (words[1:] if words[:2] == ["git", "grep"] else words) or [""]
        program = posixpath.basename(program)
        if program in _SEARCHERS:
            found += _scripts(rest)
        elif program == "sed":
            found += [script for script in _scripts(rest) if re.fullmatch(r"/.*/[dp]", script)]
        elif program == "afore" and "run" not in rest:
            found += rest
    return [word for word in found if word and "$(" not in word and "`" not in word]


def only_saves_documents(command: str) -> bool:
    """Whether each here-document goes into a file and to no other program."""
    opening = [line for line in without_documents(command).split("\n") if "<<" in line]
    saving = r"(?:[^<]*(?:&&|;))?\s*(?:cat|tee)\b[^|;&]*"
    return bool(opening) and all(re.fullmatch(saving, line[:1000]) for line in opening)


def without_documents(command: str) -> str:
    if "<<" not in command:
        return command
    kept, end = [], None
    for line in command.split("\n"):
        if end is None:
            kept.append(line)
            end = found[1] if (found := re.search(_HERE_DOCUMENT, line)) else None
        elif line.strip() == end:
            end = None
    return "\n".join(kept)


def _steps(command: str) -> Iterator[tuple[list[str], ShellFiles]]:
    """Each simple command's words and the files of its redirections, and each parenthesis."""
    words: list[str] = []
    redirected, arrow = ShellFiles([], []), ""
    for redirection, written, end in re.findall(_PIECE, command.replace("\\\n", " ") + "\n"):
        word = re.sub(_QUOTED, r"\1\2\3", written) if re.search(r"['\"\\]", written) else written
        if end:
            words = _unwrapped(words)
            is_shell = words[2:] and posixpath.basename(words[0]) in _SHELLS
            if is_shell and re.fullmatch(r"-[a-z]*c", words[1]):
                yield from _steps(f"({without_documents(words[2])}\n)")
            yield words, redirected
            yield from [([end], ShellFiles([], []))] if end in "()" else ()
            words, redirected = [], ShellFiles([], [])
        elif written and arrow:
            if not arrow.startswith("<<"):
                (redirected.read if arrow == "<" else redirected.changed).append(word)
        elif written and (words or word not in _PREFIXES):
            words.append(word)
        arrow = "" if ">&" in redirection else redirection


def _unwrapped(words: list[str]) -> list[str]:
    """From the program on: less the variables set for it, and `sudo -u NAME` or `timeout 5`."""
    for at, word in enumerate(words):
        is_option = at and (word[:1] == "-" or word[:1].isdigit() or words[at - 1] == "-u")
        if not (is_option or word in _WRAPPERS or "=" in word):
            return words[at:]
    return words


def _expanded(word: str, values: dict[str, list[str]]) -> list[str]:
    if not (found := re.match(r"\$\{?(\w+)\}?", word) if word[:1] == "$" else None):
        return [word]
    known = ["."] if found[1] == "PWD" else values.get(found[1], [])
    return [value + word[found.end() :] for value in known]


def _finder_for(words: list[str]) -> Callable[[str], ShellFiles] | None:
    """For a program whose files are named in the diff or the script that it is given."""
    if words[:1] == ["patch"] or (words[:2] == ["git", "apply"] and "--check" not in words):
        return _in_diff
    program = words[2:3] if words[1:2] == ["run"] else words[:1]
    return _in_python if program and posixpath.basename(program[0]).startswith("python") else None


def _in_diff(command: str) -> ShellFiles:
    return ShellFiles([], re.findall(_PATCHED, command)[: 2 * _MOST_FILES])


def _in_python(command: str) -> ShellFiles:
    files, written_to = ShellFiles([], []), set(re.findall(r"\b(\w+)\.write_", command))
    for name, path, writes in re.findall(_OPENED, command)[:_MOST_FILES]:
        (files.changed if writes or name in written_to else files.read).append(path)
    return files


def _operands(words: list[str]) -> ShellFiles:
    program = posixpath.basename(words[0]).lower() if words else ""
    plain = _plain(words[1:])
    if program == "git":
        return _git_operands(words[1:])
    if program in _SHOWERS:
        return ShellFiles(plain, [])
    if program in _CHANGERS:
        return ShellFiles([], plain)
    if program == "cp":
        return ShellFiles([], plain[-1:])
    if program not in _SCRIPTED:
        return ShellFiles([], [])
    scripts = _scripts(words[1:])
    files = [word for word in plain if word not in scripts]
    edits = program in ("sed", "perl") and any(re.match(r"-[Enprsz0]*i|--in-", w) for w in words)
    return ShellFiles([], files) if edits else ShellFiles(files, [])


def _git_operands(words: list[str]) -> ShellFiles:
    after_dashes = words[words.index("--") + 1 :] if "--" in words else []
    match words:
        case ["mv" | "rm" | "restore", *rest] if {"--staged", "--cached"}.isdisjoint(rest):
            return ShellFiles([], after_dashes or _plain(rest))
        case ["checkout", *_]:
            return ShellFiles([], after_dashes)
        case ["diff" | "show" | "blame", *rest]:
            # A revision is told from a file only by its looks.
            named = (word.rpartition(":")[2] for word in _plain(rest))
            files = [word for word in named if re.search(r"[^.]\.[A-Za-z]\w*$", word)]
            return ShellFiles(after_dashes or files, [])
    return ShellFiles([], [])


def _plain(arguments: list[str]) -> list[str]:
    return [word for word in arguments if word and not word.startswith("-")]


def _scripts(arguments: list[str]) -> list[str]:
    """What grep, sed and their like are to do, as against the files to do it to."""
    given = [arguments[at + 1] for at, word in enumerate(arguments[:-1]) if word in ("-e", "-f")]
    return given or _plain(arguments)[:1]


def _is_path(word: str) -> bool:
    is_number = word.lstrip("+").isdigit()
    return 0 < len(word) < 1000 and not (is_number or word.startswith(("$", "`", "/dev/")))
