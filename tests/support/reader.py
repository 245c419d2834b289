"""Someone at a terminal who types what a page of the docs shows."""

import io
import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import reduce
from operator import getitem

import pytest

from afore.cli.running import run
from support.hooks import raw_hook
from support.pages import SavedFile

_COLUMNS = 100


class Reader:
    """Runs afore in this process, which is quick and fixes the clock, and all else in bash.

    `folders` has the working folder of each machine that a prompt can name, as in `laptop$`.
    """

    def __init__(self, folders):
        self.folders = dict(folders)

    def mistakes(self, steps):
        """Take the steps, and describe each that does not go as the page says."""
        found = []
        for step in steps:
            if isinstance(step, SavedFile):
                folder = self.folders[""]
                folder.write(_expanded(folder, step.path), step.content)
                continue
            status, printed = self.type(step)
            differs = step.shown.strip() and not step.shows(printed)
            if differs or status != step.status or "afore: Unexpected" in printed:
                found.append(f"$ {step.line}\n{printed}\nExit {status}. The page:\n{step.shown}")
        return "\n".join(found)

    def type(self, example):
        """The exit status, and all that appears on the screen."""
        folder = self.folders[example.machine]
        if example.words[0] == "cd":
            self.folders[example.machine] = folder.at(_expanded(folder, example.words[1]))
            return 0, ""
        status, printed = self._run(folder, example)
        return status, printed.replace(str(folder.machine.home), "/home/dev")

    def _run(self, folder, example):
        words = example.words
        if words[0] == "afore" or words[2:4] == ["|", "afore"]:
            return _typed(folder, words)
        return _in_bash(folder, example.line)


class ShellReader(Reader):
    """Gives every line to bash, so afore is the program on PATH and the clock is the real one."""

    def _run(self, folder, example):
        status, printed = _in_bash(folder, example.line)
        printed = re.sub(r"\d{4}-\d\d-\d\d", "2026-12-25", printed)
        return status, re.sub(r"\d\d:\d\d:\d\d", "09:30:00", printed)


def _expanded(folder, word):
    return str(folder.machine.home / word[2:]) if word.startswith("~/") else word


def _in_bash(folder, line):
    """Run a line with a terminal for its output, and nobody to answer questions."""
    termios = pytest.importorskip("termios", reason="the page needs a POSIX shell")
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (40, _COLUMNS))
    variables = folder.machine.variables | {"NO_COLOR": "1", "GIT_PAGER": "cat"}
    with subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", line],
        cwd=folder.root,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=terminal,
        stderr=terminal,
    ) as shell:
        os.close(terminal)
        printed = b""
        with suppress(OSError):  # Linux reports the end of a terminal's output as an error.
            while chunk := os.read(screen, 65536):
                printed += chunk
    os.close(screen)
    return shell.returncode, printed.decode().replace("\r\n", "\n")


class _Screen(io.TextIOWrapper):
    def isatty(self):
        return True

    def fileno(self):
        return 1


def _typed(folder, words):
    """Run `[echo TEXT |] afore … [| READER]` with nobody to answer questions.

    Returns the status, and stdout and stderr together. The reader is not started, but
    `jq -r .PATH` is imitated for a hook's reply.
    """
    stdin = ""
    if words[0] == "echo" and words[2] == "|":
        stdin, words = words[1], words[3:]
    piped = "|" in words
    program, *arguments = words[: words.index("|")] if piped else words
    assert program == "afore", "Only afore is run. Simplify the line, or add it to LEFT_OUT."
    arguments = [_expanded(folder, word) for word in arguments]
    if arguments[0] == "web":
        return _served(folder, arguments)
    if arguments[0] == "hook" and "--help" not in arguments:
        reply = raw_hook(folder, stdin, *arguments[1:])
        if reply and words[-3:-1] == ["jq", "-r"]:
            reply = reduce(getitem, words[-1].split(".")[1:], json.loads(reply))
        return 0, reply
    if {"hook", "mcp"} & {*arguments[:3]}:  # They take over the process, and may end it.
        done = folder.spawn(*arguments, stdin=stdin, status=None)
        return done.status, done.stdout + done.stderr

    screen = io.BytesIO()
    stdout = (io.TextIOWrapper if piped else _Screen)(screen, "utf-8", write_through=True)
    stderr = io.TextIOWrapper(screen, "utf-8", write_through=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "get_terminal_size", lambda _: os.terminal_size((_COLUMNS, 40)))
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8"))
        patch.setattr(sys, "stdout", stdout)
        patch.setattr(sys, "stderr", stderr)
        status = run(arguments, folder.environment(NO_COLOR="1"))
    return status, screen.getvalue().decode()


def _served(folder, arguments):
    """Start the viewer and end it. Its usual port may be in use, and `true` is its browser."""
    with folder.start(*arguments, "--port", "0", BROWSER="true") as viewer:
        try:
            address = viewer.stdout.readline().decode()
        finally:
            viewer.kill()
        return int(not address.startswith("http://127.0.0.1:")), viewer.stderr.read().decode()
