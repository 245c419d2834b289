"""The files that a shell command names as ones to read or to change."""

import posixpath
import re
from collections.abc import Iterator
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

_PREFIXES = frozenset({"sudo", "env", "time", "command", "then", "else", "do", "if", "{", "!"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_SHOWERS = frozenset({"cat", "head", "tail", "less", "more", "nl", "bat", "tac", "get-content"})
_SCRIPTED = frozenset({"sed", "perl", "awk", "grep", "egrep", "rg", "jq"})
_CHANGERS = frozenset({"tee", "touch", "rm", "mv", "truncate", "set-content", "add-content"})


class ShellFiles(NamedTuple):
    """Paths as written, behind any folder that the command first moved to."""

    read: list[str]
    changed: list[str]


def shell_files(command: str) -> ShellFiles:
    """What the command's text tells. A program or a variable can reach files that it does not."""
    files, folder = ShellFiles([], []), ""
    for words, named in _steps(_without_documents(command)[:_LONGEST_READ]):
        operands = _operands(words)
        for found, paths in zip(files, map(list.__add__, named, operands), strict=True):
            found += [posixpath.join(folder, path) for path in paths if _is_path(path)]
        if words[:1] in (["cd"], ["pushd"]) and len(words) > 1:
            folder = words[-1] if words[-1][:1] == "~" else posixpath.join(folder, words[-1])
    return ShellFiles(*(list(dict.fromkeys(paths))[:_MOST_FILES] for paths in files))


def _without_documents(command: str) -> str:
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
    """Each simple command's words, and the files of its redirections."""
    words: list[str] = []
    redirected, arrow = ShellFiles([], []), ""
    for redirection, written, end in re.findall(_PIECE, command.replace("\\\n", " ") + "\n"):
        word = re.sub(_QUOTED, r"\1\2\3", written) if re.search(r"['\"\\]", written) else written
        if end:
            is_script = len(words) > 2 and words[0] in _SHELLS and words[1] in ("-c", "-lc")
            yield from _steps(_without_documents(words[2])) if is_script else ()
            yield words, redirected
            words, redirected = [], ShellFiles([], [])
        elif written and arrow:
            if not arrow.startswith("<<"):
                (redirected.read if arrow == "<" else redirected.changed).append(word)
        elif written and (words or not (word in _PREFIXES or "=" in word)):
            words.append(word)
        arrow = "" if ">&" in redirection else redirection


def _operands(words: list[str]) -> ShellFiles:
    if words[:2] in (["git", "mv"], ["git", "rm"]):
        words = words[1:]
    program = posixpath.basename(words[0]).lower() if words else ""
    plain = [word for word in words[1:] if word and not word.startswith("-")]
    if program in _SHOWERS:
        return ShellFiles(plain, [])
    if program in _CHANGERS:
        return ShellFiles([], plain)
    if program == "cp":
        return ShellFiles([], plain[-1:])
    if program not in _SCRIPTED:
        return ShellFiles([], [])
    scripts = [words[at + 1] for at, word in enumerate(words[:-1]) if word in ("-e", "-f")]
    files = [word for word in plain if word not in scripts] if scripts else plain[1:]
    edits = program in ("sed", "perl") and any(re.match(r"-[Enprsz0]*i|--in-", w) for w in words)
    return ShellFiles([], files) if edits else ShellFiles(files, [])


def _is_path(word: str) -> bool:
    is_number = word.lstrip("+").isdigit()
    return 0 < len(word) < 1000 and not (is_number or word.startswith(("$", "`", "/dev/")))
