"""Everything that a call depends on from outside, read once and passed down."""

import os
from collections.abc import Mapping
from datetime import UTC, date, datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Self

from afore.base.errors import UsageError
from afore.base.paths import native
from afore.base.values import field, frozen, replace


@frozen
class Environment:
    """Who is asking, from where, and when."""

    home: Path
    cwd: Path
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    zone: tzinfo | None = None
    """The user's time zone. None is the system's, with its daylight-saving rules."""
    agent: str | None = None
    """The agent that is calling, when a front end knows it. Otherwise `variables` tell."""
    session: str | None = None
    """The agent's live session, on the same terms."""

    @classmethod
    def current(cls) -> Self:
        """The environment of this process."""
        try:
            cwd = Path.cwd()
        except FileNotFoundError:
            cwd = Path.home()
        return cls(Path.home(), cwd, dict(os.environ))

    def at(self, folder: str | os.PathLike[str]) -> Self:
        """The same environment, as if started in `folder`."""
        cwd = self.path(folder)
        if not cwd.is_dir():
            raise UsageError(f"{cwd} is not a folder.")
        return replace(self, cwd=cwd.resolve())

    def path(self, written: str | os.PathLike[str]) -> Path:
        """A path as the user wrote it, made absolute. `~` is this environment's home."""
        path = Path(native(os.fspath(written), self.variables))
        if path.parts[:1] == ("~",):
            path = self.home.joinpath(*path.parts[1:])
        return Path(os.path.normpath(self.cwd / path))

    def expanded(self, written: str) -> str:
        """With `~` as this home. Any other path stays as it is: it may be another system's."""
        return str(self.path(written)) if written.startswith("~") else written

    def folder(self, variable: str, default: Path) -> Path:
        """The folder that `variable` names, or `default` when it is unset or empty."""
        value = self.variables.get(variable)
        return self.path(value) if value else default

    @cached_property
    def afore_home(self) -> Path:
        # Not XDG: Codex hides those variables from MCP servers but not from hooks.
        return self.folder("AFORE_HOME", self.home / ".afore")

    @property
    def today(self) -> date:
        return self.now.astimezone(self.zone).date()

    def local_time(self, milliseconds: int) -> datetime:
        """An instant of the archive, to the second, in the user's zone."""
        return datetime.fromtimestamp(milliseconds // 1000, UTC).astimezone(self.zone)
