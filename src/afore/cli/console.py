"""Where a command's results go: a terminal, a pipe, or JSON."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from afore.agents.registry import calling_agent
from afore.base.environment import Environment
from afore.render.data import as_json
from afore.render.style import Style, quoted
from afore.text.escapes import without_controls

Result = TypeVar("Result")

_WIDEST = 110


class Console:
    """One command line's environment and streams."""

    def __init__(
        self, env: Environment, *, wants_json: bool = False, columns: int | None = None
    ) -> None:
        self._columns = columns
        self.env = env
        self.wants_json = wants_json

    def move_to(self, folder: str | None) -> None:
        if folder is not None:
            self.env = self.env.at(folder)

    @property
    def is_interactive(self) -> bool:
        """Whether a person is there to answer a question."""
        at_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
        return at_terminal and not self.wants_json and not calling_agent(self.env)

    @property
    def style(self) -> Style:
        variables = self.env.variables
        terminal = sys.stdout.isatty()
        wanted = terminal and variables.get("TERM") != "dumb"
        colour = not variables.get("NO_COLOR") and (wanted or bool(variables.get("FORCE_COLOR")))
        width = None
        if terminal:
            with suppress(OSError):
                columns = self._columns
                if columns is None:
                    columns = os.get_terminal_size(sys.stdout.fileno()).columns
                width = min(columns or 80, _WIDEST)
        return Style(colour=colour, width=width)

    def report(
        self, result: Result, render: Callable[[Result, Style], str], *, recalled: bool = False
    ) -> None:
        """Print a result, and its `warnings` on stderr.

        `recalled` says that the text holds stored words, which an agent then gets as quoted data.
        """
        for warning in getattr(result, "warnings", ()):
            self.warn(warning)
        if self.wants_json:
            self.write_bytes(as_json(result).encode("utf-8", "replace") + b"\n")
        elif text := render(result, self.style):
            self.print(quoted(text) if recalled and calling_agent(self.env) else text)

    def print(self, text: str) -> None:
        sys.stdout.write(text + "\n")

    def write_bytes(self, data: bytes) -> None:
        """Write to stdout whatever its encoding: for JSON, and for the content of files."""
        sys.stdout.flush()
        sys.stdout.buffer.write(data)

    def warn(self, message: str) -> None:
        sys.stderr.write(f"afore: {without_controls(message)}\n")

    def fail(self, message: str, *, hint: str | None = None, status: int = 1) -> int:
        self.warn(f"{message}\n  {hint}" if hint else message)
        self.report_error(message, hint)
        return status

    def report_error(self, message: str, hint: str | None) -> None:
        """The one object that `--json` promises, for a command that failed."""
        if self.wants_json:
            self.write_bytes(as_json({"error": message, "hint": hint}).encode("utf-8", "replace"))
            self.write_bytes(b"\n")
