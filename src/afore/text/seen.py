"""Text as a reader sees it. Masking, indexing, exclusions and forgetting all judge that.

The archive keeps what was written, so `Seen` leads back from a match to the stored characters.
"""

import re
import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Callable
from functools import cache, cached_property

from afore.text.escapes import CODE

Replacement = str | Callable[[re.Match[str]], str]

_ASCII = bytes(range(128))
# JSON and CI logs spell the escape character out.
_SPELLED_CODE = r"\\u001[bB]\[[0-9;:]*[mK]|\^\[\[[0-9;:]*[mK]"
_CONTROLS = "\x1b\x07\x08\x0e\x0f\x7f"
_CONTROL_BYTES, _BACKSLASH, _CARET = _CONTROLS.encode(), ord("\\"), ord("^")
_OVERSTRIKE = r"_\x08|(?P<struck>.)\x08(?=(?P=struck))"
_CURSOR_MOVE = r"\x1b\[[0-9;]*[A-Hdf]"
_BLANK_LETTERS = "\u034f\u115f\u1160\u3164\uffa0"


def seen(text: str) -> str:
    """`text` without codes and invisible characters, with plain spaces and one form of a letter.

    Accents are composed, and wide letters and ligatures become plain ones. Letter case and line
    ends stay. Plain text is returned as it is, for the price of a few quick scans.
    """
    pattern = _unseen_in(text)
    return pattern.sub(_shown, text) if pattern else text


def has_codes(data: bytes) -> bool:
    """Whether `seen` may change this text, which is ASCII."""
    if any(map(data.__contains__, _CONTROL_BYTES)):
        return True
    return (_BACKSLASH in data and b"\\u001" in data) or (_CARET in data and b"^[[" in data)


class Rewritten:
    """A text with each match of a pattern replaced, and the way back to the stored one."""

    def __init__(self, stored: str, pattern: re.Pattern[str] | None, shown: Replacement) -> None:
        self.stored = stored
        self.text = pattern.sub(shown, stored) if pattern else stored
        self._pattern = pattern
        self._shown = shown

    def stored_span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` is stored: with the codes inside it, and none of those around."""
        first = self._source(start)[0]
        return first, self._source(end - 1)[1] if end > start else first

    def _source(self, at: int) -> tuple[int, int]:
        """The stored characters that gave the one at this place."""
        starts, ends, stored_starts, stored_ends = self._changes
        last = bisect_right(starts, at) - 1
        if last >= 0 and at < ends[last]:
            return stored_starts[last], stored_ends[last]
        at += stored_ends[last] - ends[last] if last >= 0 else 0
        return at, at + 1

    @cached_property
    def _changes(self) -> tuple["array[int]", ...]:
        starts, ends, stored_starts, stored_ends = (array("q") for _ in range(4))
        shift = 0
        for found in self._pattern.finditer(self.stored) if self._pattern else ():
            starts.append(found.start() + shift)
            shown = self._shown if isinstance(self._shown, str) else self._shown(found)
            shift += len(shown) - len(found[0])
            ends.append(found.end() + shift)
            stored_starts.append(found.start())
            stored_ends.append(found.end())
        return starts, ends, stored_starts, stored_ends


class Seen(Rewritten):
    """`text` is `seen(stored)`, and is the same object when nothing had to change.

    A terminal's link or title is stored and not seen. Whoever takes something out for good looks
    at `stored` as well.
    """

    def __init__(self, stored: str) -> None:
        super().__init__(stored, _unseen_in(stored), _shown)


def foreign_characters(text: str) -> set[str]:
    """The characters of `text` that are not ASCII."""
    foreign = text.encode("utf-8", "surrogatepass").translate(None, _ASCII)
    return set(foreign.decode("utf-8", "surrogatepass"))


def _unseen_in(text: str) -> re.Pattern[str] | None:
    """A pattern for only what this text has, since each further choice slows the scan."""
    choices = [_OVERSTRIKE] if "\x08" in text else []
    if any(map(text.__contains__, _CONTROLS)):
        choices += [CODE, f"[{_CONTROLS}]"]
    if ("\\" in text and "u001" in text) or ("^" in text and "^[[" in text):
        choices.append(_SPELLED_CODE)
    if not text.isascii():
        odd = sorted(filter(_is_odd, foreign_characters(text)))
        marks = "".join(filter(_joins, odd))
        if marks and not unicodedata.is_normalized("NFKC", text):
            choices.append(rf"[^\x00-\x20]?[{marks}]+")
        if others := "".join(character for character in odd if _plain(character) != character):
            choices.append(f"[{others}]")
    return re.compile("|".join(choices)) if choices else None


def _shown(found: re.Match[str]) -> str:
    text = found[0]
    if text[0] == "\x1b":
        return " " if text[-1] != "m" and re.fullmatch(_CURSOR_MOVE, text) else ""
    if text.isascii() or text[-1] == "\x08":
        return ""
    return unicodedata.normalize("NFC", "".join(map(_plain, text)))


@cache
def _is_odd(character: str) -> bool:
    return _plain(character) != character or _joins(character)


def _joins(character: str) -> bool:
    """Whether it can make one letter with what is before it, as an accent or a Hangul vowel can."""
    is_mark = unicodedata.category(character)[0] == "M" or "\u1161" <= character <= "\u11c2"
    return is_mark and _plain(character) != ""


@cache
def _plain(character: str) -> str:
    kind = unicodedata.category(character)
    is_selector = "\ufe00" <= character <= "\ufe0f" or "\U000e0100" <= character <= "\U000e01ef"
    if kind in ("Zl", "Zp") or character == "\x85":
        return "\n"
    if kind in ("Cf", "Cc") or is_selector or character in _BLANK_LETTERS:
        return ""
    if kind == "Zs":
        return " "
    is_letter = kind[0] == "L" or kind == "Nd" or "\uff01" <= character <= "\uff5e"
    return unicodedata.normalize("NFKC" if is_letter else "NFC", character)
