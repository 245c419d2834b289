"""The headings of a record's Markdown, and the sections that they make."""

import functools
import re
from itertools import accumulate
from typing import TYPE_CHECKING

from afore.base.values import frozen
from afore.records.model import Section

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# The lines that can be a heading or hide one. Searching for a newline is faster than for `^`.
_LANDMARK = re.compile(
    r"\n(?=[ #`~<=-])(?P<indent> {0,3})(?:(?P<hashes>#{1,6})(?P<text>[ \t].*)?$"
    r"|(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})|(?P<rule>=+|-+)[ \t]*$|<)",
    re.MULTILINE,
)


@frozen
class Heading:
    """A heading that fills the lines `body[start:end]`."""

    level: int
    text: str
    start: int
    end: int


def find_headings(body: str) -> list[Heading]:
    """The headings that CommonMark finds outside lists, quotes and code."""
    # Some keyboards type a no-break space after a hash, and what was meant is plain.
    body = body.replace("#\xa0", "# ")
    headings = _plain_headings(body)
    return _parsed_headings(body) if headings is None else headings


def title_among(headings: list[Heading]) -> Heading | None:
    return next((heading for heading in headings if heading.level == 1 and heading.text), None)


def _plain_headings(body: str) -> list[Heading] | None:
    """A scan many times as fast as the parser. It gives up where a line depends on its context."""
    text, position, headings = "\n" + body, 0, []
    while mark := _LANDMARK.search(text, position):
        position = mark.end()
        if mark["rule"] and text[mark.start() - 1 : mark.start()] in ("", "\n"):
            continue
        if mark["indent"] or not (mark["hashes"] or mark["fence"]):
            return None
        if fence := mark["fence"]:
            closing = re.compile(rf"\n {{0,3}}{fence}{fence[0]}*[ \t]*$", re.MULTILINE)
            closed = closing.search(text, position)
            position = closed.end() if closed else len(text)
        else:
            words = _without_closing_hashes(mark["text"] or "")
            end = min(position, len(body))
            headings.append(Heading(len(mark["hashes"]), words, mark.start(), end))
    return headings


def _without_closing_hashes(text: str) -> str:
    bare = text.rstrip(" \t").rstrip("#")
    return " ".join((bare if bare.endswith((" ", "\t")) else text).split())


def _parsed_headings(body: str) -> list[Heading]:
    starts = [0, *accumulate(len(line) + 1 for line in body.split("\n"))]
    # A stray carriage return would make the parser count lines that the file does not have.
    tokens = _parser().parse(body.replace("\r", " "))
    return [
        Heading(
            int(token.tag[1]),
            " ".join(tokens[index + 1].content.split()),
            starts[token.map[0]],
            min(starts[token.map[1]], len(body)),
        )
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # noqa: PLC0415 - most records never need it

    return MarkdownIt("commonmark").disable(["inline", "text_join"])


def split_sections(body: str, headings: list[Heading], first_line: int) -> tuple[Section, ...]:
    """All the text of `body`, by heading. What comes before the title joins what follows it."""
    title = title_among(headings)
    ends = [*(heading.start for heading in headings), len(body)]
    lead, sections = body[: ends[0]], []
    line, counted = first_line, 0
    anchors: dict[str, int] = {}
    for heading, end in zip(headings, ends[1:], strict=True):
        line += body.count("\n", counted, heading.start)
        counted = heading.start
        text = body[heading.end : end]
        if heading is title:
            lead += text
        else:
            anchor = _new_anchor(heading.text, anchors)
            sections.append(Section(heading.text, anchor, text.strip("\n").rstrip(), line))
    if lead.strip():
        line = first_line + (body.count("\n", 0, title.start) if title else 0)
        sections.insert(0, Section("", "", lead.strip("\n").rstrip(), line))
    return tuple(sections)


def _new_anchor(heading: str, taken: dict[str, int]) -> str:
    """The anchor that GitHub gives a heading, so that a ref and a link to the file agree."""
    anchor = stem = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") or "section"
    while anchor in taken:
        taken[stem] += 1
        anchor = f"{stem}-{taken[stem]}"
    taken[anchor] = 0
    return anchor
