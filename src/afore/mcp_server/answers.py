"""What a model gets back: one quoted page of a result, or an error, within a fixed size."""

from collections.abc import Sequence

from afore.base.errors import AforeError, UsageError
from afore.base.text import counted, storable
from afore.base.values import frozen
from afore.render.quoting import quoted
from afore.render.style import printable

MOST_BYTES = 8000
"""The cap on any result: 2,000 tokens. The smallest limit known among hosts is 10,000 bytes."""

# Warnings have room of their own, so that pages break at the same places with or without them.
_WARNING_BYTES = 1000
_LEAST_WARNING_BYTES = 160
_FRAME_BYTES = 400
_PAGE_BYTES = MOST_BYTES - _WARNING_BYTES - _FRAME_BYTES


@frozen
class Answer:
    """A rendered result, and which page of it was asked for."""

    text: str
    warnings: Sequence[str] = ()
    page: int | None = None
    """None for a write, which must not be repeated to read on."""


def answer_text(answer: Answer) -> str:
    pages = _pages(storable(answer.text))
    number = 1 if answer.page is None else answer.page
    if not 1 <= number <= len(pages):
        raise UsageError(f"There is no page {number}; this has {counted(len(pages), 'page')}.")
    text = quoted("\n".join([*_warning_lines(answer.warnings), pages[number - 1]]))
    if len(pages) == 1:
        return text
    if answer.page is None:
        return f"{text}\nThe rest is cut. `show` opens the record."
    onward = f" For the rest, repeat the call with page={number + 1}." * (number < len(pages))
    return f"{text}\nPage {number} of {len(pages)}.{onward}"


def error_text(error: AforeError, untaken_flags: Sequence[str] = ()) -> str:
    lines = [error.message, error.hint or ""]
    if untaken_flags:
        lines.append(f"Only on the command line, not in this tool: {', '.join(untaken_flags)}.")
    return "\n".join(_within(line, _PAGE_BYTES // 3) for line in lines if line)


def _pages(text: str) -> list[str]:
    """Cut at a line's end where there is one in a page's second half. Nothing is lost."""
    data, start, pages = text.encode(), 0, []
    while len(data) - start > _PAGE_BYTES:
        half, end = start + _PAGE_BYTES // 2, start + _PAGE_BYTES
        end = data.rfind(b"\n", half, end) + 1 or data.rfind(b" ", half, end) + 1 or end
        while data[end] & 0xC0 == 0x80:  # Inside a character.
            end -= 1
        pages.append(data[start:end].decode())
        start = end
    return [*pages, data[start:].decode()]


def _warning_lines(warnings: Sequence[str]) -> list[str]:
    lines: list[str] = []
    room = _WARNING_BYTES
    for warning in warnings:
        if room < _LEAST_WARNING_BYTES:
            return [*lines, f"{counted(len(warnings) - len(lines), 'more warning')} left out."]
        lines.append(_within(f"Warning: {warning}", room - 1))
        room -= len(lines[-1].encode()) + 1
    return lines


def _within(text: str, size: int) -> str:
    data = printable(storable(text)).encode()
    return data.decode() if len(data) <= size else data[: size - 3].decode(errors="ignore") + "…"
