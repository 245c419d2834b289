"""Holding a very long text at one byte a character, on its way from a transcript to the archive.

Python holds all of a text at the width of its widest character, so one emoji makes 50 MB into 200,
and each copy as much again. In a narrowed text, such characters stand as marks in ASCII. Readers
treat it as any other text, and the archive widens it a piece at a time.
"""

import io
import json
import re
from collections.abc import Iterable, Iterator

from afore.base.strings import storable

LONG = 1_000_000
"""Texts of up to this length stay as they are."""

_OPENING = "\x7f~w"
_MARK = re.compile(f"{_OPENING}((?:[0-9a-f]{{2}})+);")
_CUT_MARK = re.compile(r"\x7f(?:~(?:w[0-9a-f]{0,200})?)?\Z")
_LONGEST_MARK = 210

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_ASCII = bytes(range(0x80))
_NOT_ASTRAL = bytes(range(0xF0))

_WIDE = rb"[\x80-\xff][\x80-\xbf]{0,3}(?:[\xc0-\xff][\x80-\xbf]{0,3}){0,15}"
_ASTRAL = rb"[\xf0-\xf4][\x80-\xbf]{0,3}"
_PAIR = rb"[dD][89abAB][0-9a-fA-F]{2}(?:\\u[dD][c-fC-F][0-9a-fA-F]{2})?"
# An escaped backslash is matched only to be passed over.
_WIDE_IN_JSON = rb"%b|\\\\|\\u(?:%b|(?!00[0-7])[0-9a-fA-F]{4})" % (_WIDE, _PAIR)
_ASTRAL_IN_JSON = rb"%b|\\\\|\\u%b" % (_ASTRAL, _PAIR)


def narrowed_json(data: bytes) -> bytes:
    """JSON with each of its long strings narrowed."""
    if len(data) <= LONG or (data.isascii() and b"\\u" not in data):
        return data
    spans = (found.span() for found in _STRING.finditer(data))
    return _with_marks(data, (span for span in spans if span[1] - span[0] > LONG), is_json=True)


def narrowed_lines(data: bytes) -> bytes:
    """UTF-8 with its long lines narrowed, and with no emoji beside them to widen it all."""
    if len(data) <= LONG or data.isascii():
        return data
    spans = (found.span() for found in re.finditer(rb"[^\n]+", data))
    if not (long := [span for span in spans if span[1] - span[0] > LONG]):
        return data
    data = _with_marks(data, long, is_json=False)
    is_done = data.isascii() or _worth_marking(data, 0, len(data), is_json=False) is None
    return data if is_done else re.sub(_ASTRAL, lambda found: _mark(found[0]), data)


def narrowed(data: bytes) -> bytes:
    """UTF-8 that is one text, narrowed if it is long."""
    return _with_marks(data, [(0, len(data))], is_json=False) if len(data) > LONG else data


def joined(parts: Iterable[str]) -> str:
    """The parts, each on lines of its own. An emoji in a short one does not widen a long one."""
    parts = list(parts)
    if len(parts) > 1 and sum(map(len, parts)) > LONG:
        parts = [part if part.isascii() or len(part) > LONG else _marked(part) for part in parts]
    return "\n".join(parts)


def widened(text: str) -> str:
    """The text as it was written; the same object if it is not narrowed."""
    # One character is found twenty times as fast as three.
    return _MARK.sub(_characters, text) if _OPENING[0] in text else text


def widened_pieces(pieces: Iterable[str]) -> Iterator[str]:
    """The same for a text in pieces, which may be cut anywhere."""
    rest = ""
    for piece in pieces:
        text = rest + piece
        cut = _CUT_MARK.search(text, max(0, len(text) - _LONGEST_MARK))
        text, rest = (text[: cut.start()], cut[0]) if cut else (text, "")
        yield widened(text)
    if rest:
        yield rest


def in_pieces(text: str) -> Iterator[str]:
    """A text as it was written, in pieces that end with a line wherever one is near."""

    def cut() -> Iterator[str]:
        start = 0
        while start < len(text):
            end = text.find("\n", start + LONG, start + 2 * LONG) + 1 or start + 2 * LONG
            yield text[start:end]
            start = end

    return widened_pieces(cut())


def _with_marks(data: bytes, spans: Iterable[tuple[int, int]], *, is_json: bool) -> bytes:
    view, written, done = memoryview(data), io.BytesIO(), 0
    for span in spans:
        pattern = _worth_marking(data, *span, is_json=is_json)
        for found in re.compile(pattern).finditer(data, *span) if pattern else ():
            if (wide := found[0]) != b"\\\\":
                written.write(view[done : found.start()])
                written.write(_mark(_unescaped(wide) if wide[0] == ord("\\") else wide))
                done = found.end()
    if not done:
        return data
    written.write(view[done:])
    return written.getvalue()


def _worth_marking(data: bytes, start: int, end: int, *, is_json: bool) -> bytes | None:
    """A mark is longer than its characters, so those of which a text is mostly made stay."""
    wide = astral = 0
    for at in range(start, end, LONG):
        piece = data[at : min(at + LONG, end)]
        high = piece.translate(None, _ASCII)
        wide += len(high)
        astral += 4 * len(high.translate(None, _NOT_ASTRAL))
        if is_json:
            wide += 6 * (piece.count(b"\\u") - piece.count(b"\\u001"))
            astral += 6 * piece.lower().count(b"\\ud")
    if wide <= (end - start) / 6:
        return _WIDE_IN_JSON if is_json else _WIDE
    if 0 < astral <= (end - start) / 4:
        return _ASTRAL_IN_JSON if is_json else _ASTRAL
    return None


def _unescaped(escapes: bytes) -> bytes:
    return storable(json.loads(b'"%b"' % escapes)).encode()


def _mark(wide: bytes) -> bytes:
    return f"{_OPENING}{wide.hex()};".encode()


def _marked(text: str) -> str:
    return re.sub(_WIDE, lambda found: _mark(found[0]), storable(text).encode()).decode()


def _characters(mark: re.Match[str]) -> str:
    return bytes.fromhex(mark[1]).decode("utf-8", "replace")
