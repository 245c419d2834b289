"""The fingerprint of cited code.

A fingerprint is a hash of the tokens, which reformatting leaves as it is.
"""

import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import dropwhile

from afore.records.citations import Citation, CitedFile, Lines, Stamp
from afore.records.code_symbols import Definitions
from afore.records.code_tokens import DEDENT, INDENT, PROSE, Syntax, Token, syntax_of, tokens_of

# A polynomial hash, so that it can roll along a file in search of lines that have moved.
_MODULUS = 2**61 - 1
_BASE = 0x1F3D5B79A3C1E5F7
_DIGITS = 10


def stamp_of(citation: Citation, file: CitedFile) -> Stamp | None:
    """The stamp of what is cited, as it is now. None if the file does not have it."""
    syntax = syntax_of(file.path, file.text)
    if citation.lines:
        return _stamp_of_lines(citation.lines, file, syntax)
    if citation.symbol:
        return _stamp_of_symbol(citation.symbol, file, syntax)
    tokens = _tokens(file.text, syntax)
    return _stamp(Lines(1, _line_count(file)), tokens, file)


def locate(citation: Citation, file: CitedFile) -> tuple[Lines | None, bool]:
    """Where the cited code is now, if anywhere, and whether it is what was stamped."""
    stamp = citation.stamp
    if citation.lines:
        if stamp and (found := _found_again(citation.lines, stamp, file)):
            return found, True
        first, last, count = *citation.lines, _line_count(file)
        if stamp and first <= count:
            return Lines(first, min(last, count)), False
        return citation.lines if _stamp_of_lines(citation.lines, file, PROSE) else None, False
    now = stamp_of(citation, file)
    if now is None:
        return None, False
    return now.lines, stamp is not None and now.fingerprint == stamp.fingerprint


@lru_cache(maxsize=8)
def _definitions(text: str, syntax: Syntax) -> Definitions:
    return Definitions(text, syntax)


@lru_cache(maxsize=8)
def _tokens(text: str, syntax: Syntax) -> Sequence[Token]:
    return tokens_of(text, syntax)


def _line_count(file: CitedFile) -> int:
    return file.text.count("\n") + (not file.text.endswith("\n"))


def _stamp(lines: Lines, tokens: Sequence[Token], file: CitedFile) -> Stamp:
    total = 0
    for value in _values(tokens):
        total = (total * _BASE + value) % _MODULUS
    return Stamp(lines, len(tokens), 1, _digits(total), file.checksum)


def _values(tokens: Sequence[Token]) -> list[int]:
    return [zlib.crc32(word.encode("utf-8", "replace")) + 1 for word, _ in tokens]


def _digits(total: int) -> str:
    return f"{total % 16**_DIGITS:0{_DIGITS}x}"


def _stamp_of_symbol(symbol: str, file: CitedFile, syntax: Syntax) -> Stamp | None:
    text = file.text
    spans = _definitions(text, syntax).of(symbol)
    if not spans:
        return None
    codes = [text[span.start : span.end].rstrip() for span in spans]
    first = text.count("\n", 0, spans[0].start) + 1
    last = text.count("\n", 0, spans[-1].start + len(codes[-1])) + 1
    return _stamp(Lines(first, last), [t for code in codes for t in tokens_of(code, syntax)], file)


def _stamp_of_lines(lines: Lines, file: CitedFile, syntax: Syntax) -> Stamp | None:
    if not 1 <= lines.first <= lines.last <= _line_count(file):
        return None
    # Lines that hold nothing but comments are cited for their words.
    for reading in dict.fromkeys((syntax, PROSE)):
        tokens = _tokens(file.text, reading)
        if cited := _on(lines, tokens):
            stamp = _stamp(lines, cited, file)
            return stamp._replace(copies=sum(1 for _ in _copies(tokens, stamp)))
    return None


def _found_again(lines: Lines, stamp: Stamp, file: CitedFile) -> Lines | None:
    syntax = syntax_of(file.path, file.text)
    for reading in dict.fromkeys((syntax, PROSE)):
        tokens = _tokens(file.text, reading)
        if _stamp(lines, _on(lines, tokens), file).fingerprint == stamp.fingerprint:
            return lines
        if copies := list(_copies(tokens, stamp)):
            nearest = min(copies, key=lambda copy: abs(copy.first - lines.first))
            return nearest if len(copies) >= stamp.copies else None
    return None


def _on(lines: Lines, tokens: Sequence[Token]) -> list[Token]:
    """The tokens of some lines, without the marks that tie them to the lines above."""
    cited = (token for token in tokens if lines.first <= token[1] <= lines.last)
    return list(dropwhile(lambda token: token[0] in (INDENT, DEDENT), cited))


def _copies(tokens: Sequence[Token], stamp: Stamp) -> Iterator[Lines]:
    """Each run of whole lines with the stamp's fingerprint. `x = 1` is not in `x = 1 + y`."""
    size, wanted = stamp.size, int(stamp.fingerprint, 16)
    values, oldest, total = _values(tokens), pow(_BASE, size, _MODULUS), 0
    for end, value in enumerate(values if size else ()):
        start = end - size + 1
        total = (
            total * _BASE + value - (values[start - 1] * oldest if start > 0 else 0)
        ) % _MODULUS
        if start >= 0 and total % 16**_DIGITS == wanted and _fills_lines(tokens, start, end):
            yield Lines(tokens[start][1], tokens[end][1])


def _fills_lines(tokens: Sequence[Token], start: int, end: int) -> bool:
    before = tokens[start - 1] if start else (INDENT, 0)
    opens = before[0] in (INDENT, DEDENT) or before[1] < tokens[start][1]
    return opens and (end + 1 == len(tokens) or tokens[end + 1][1] > tokens[end][1])
