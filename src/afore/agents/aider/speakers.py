"""Tells who wrote each line of one chat: the user, the model or Aider itself.

The user's lines start with `####` and Aider's with `>`, but so do a model's headings and
quotations. Aider ends its own with two spaces, which settles it until an editor trims them.
"""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto

_PREFIX = re.compile(r"\A(?:####|>)(?:\s|\Z)")
_FENCE = re.compile(r"\s*(`{3,})([^`]*)")
_AFTER_REPLY = ("> Tokens: ", "> Applied edit to ")


class Speaker(Enum):
    """Who wrote a line."""

    USER = auto()
    MODEL = auto()
    AIDER = auto()


def passages(lines: Iterable[str]) -> Iterator[tuple[Speaker, list[str]]]:
    """Each unbroken run of one speaker's lines, without their prefixes."""
    teller, speaker = _Teller(), None
    run: list[str] = []
    for line in lines:
        now = teller.speaker_of(line)
        if now is not speaker:
            if speaker:
                yield speaker, run
            speaker, run = now, []
        run.append(line if now is Speaker.MODEL else _bare(line))
    if speaker:
        yield speaker, run


def _bare(line: str) -> str:
    return _PREFIX.sub("", line).rstrip()


class _Teller:
    def __init__(self) -> None:
        self._last: Speaker | None = None
        self._spaces_kept = False
        self._fence = ""

    def speaker_of(self, line: str) -> Speaker | None:
        """None for a blank line between passages."""
        if _PREFIX.match(line) and self._is_believed(line):
            self._spaces_kept |= line.endswith("  ")
            self._last, self._fence = Speaker.USER if line[0] == "#" else Speaker.AIDER, ""
        elif self._last is not Speaker.MODEL and not line.strip():
            self._last = None
        elif self._last is not Speaker.AIDER:  # Only the first line of a message may be marked.
            self._last = Speaker.MODEL
            self._follow_fence(line)
        return self._last

    def _is_believed(self, line: str) -> bool:
        if self._fence:
            # A reply that was cut short leaves its fence open.
            return line.startswith(_AFTER_REPLY) or (self._spaces_kept and line.endswith("  "))
        goes_on = self._last in (Speaker.USER, Speaker.AIDER)
        return goes_on or line.endswith("  ") or not self._spaces_kept

    def _follow_fence(self, line: str) -> None:
        if found := _FENCE.fullmatch(line):
            if not self._fence:
                self._fence = found[1]
            elif found[1].startswith(self._fence) and not found[2].strip():
                self._fence = ""
