"""Finding the paragraph that sums a record up, among badges, labels and tables of contents."""

import re
from collections.abc import Iterator

from afore.base.values import frozen
from afore.records.outline import Heading, title_among
from afore.records.vocabulary import plain

_SUMMARY_HEADINGS = frozenset({"summary", "tldr", "abstract"})
_LABELS = (
    "status|state|date|created|updated|last ?(?:updated|modified|reviewed)|authors?|owners?"
    "|deciders?|decision makers|reviewers?|approvers?|consulted|informed|tags|type|version"
    "|supersedes|superseded by|technical story|tracking issue"
)
_METADATA_HEADING = re.compile(rf"(?i)(?:{_LABELS}|(?:table of )?contents|toc|metadata|evidence):?")
_BLOCK = re.compile(
    r"[ \t]*(?:<!--(?s:.*?)(?:-->|\Z)"
    r"|(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})(?s:.*?)(?:\n[ \t]*(?P=fence).*|\Z))"
    r"|(?P<lines>[^\S\n]*\S.*(?:\n(?![ \t]*(?:```|~~~|<!--))[^\S\n]*\S.*)*)|[^\S\n]+",
    re.MULTILINE,
)
_BULLET = re.compile(r"\s*(?:[-*+>]|\d+[.)])\s+")
_LABELLED = re.compile(
    rf"(?i)[*_]*(?:{_LABELS})[*_]*:|(?:\*\*|__)[^*:]{{1,40}}(?::[*_]{{2}}|[*_]{{2}}:)"
    r"(?:\s+\S+){0,12}\s*$|[\w-]+(?: [\w-]+){0,2}:(?: +\S+){1,3}(?<![.!?])\s*$"
)
_DECORATION = re.compile(r"!?\[(?:[^\[\]]|\[[^\[\]]*\])*\](?:\([^()]*\)|\[[^\[\]]*\])|<[^<>]*>")
_NOT_PROSE = re.compile(r"\s*(?:\||#+ |\[[^\]]+\]: |\[+_?(?i:toc)_?\]|\[!\w+\]\s*$)")
_CONTENTS = re.compile(r"(?i)\W*(?:table of )?contents\W*")
_LONGEST_LABEL_LINE = 2000


@frozen
class Span:
    """The characters `body[start:end]`."""

    start: int
    end: int


def find_summary(body: str, headings: list[Heading]) -> Span | None:
    """The first paragraph of a Summary section, or else of the text; failing that, a list."""
    title = title_among(headings)
    ends = [*(heading.start for heading in headings), len(body)]
    spans = [Span(0, ends[0])]
    for heading, end in zip(headings, ends[1:], strict=True):
        span = Span(heading.end, end)
        if heading is not title and plain(heading.text) in _SUMMARY_HEADINGS:
            if found := next(_prose(body, span), None):
                return found
        elif heading is title or not _METADATA_HEADING.fullmatch(heading.text):
            spans.append(span)
    first_list = None
    for found in (found for span in spans for found in _prose(body, span)):
        if not _BULLET.match(body, found.start):
            return found
        first_list = first_list or found
    return first_list


def _prose(body: str, span: Span) -> Iterator[Span]:
    for block in _BLOCK.finditer(body, span.start, span.end):
        if not block["lines"] or block["lines"].startswith(("    ", "\t")):
            continue
        start = block.start()
        for line in block["lines"].split("\n"):
            continues_label = start > block.start() and (line[0].isspace() or line[0].islower())
            if not continues_label and not _is_metadata(line[:_LONGEST_LABEL_LINE]):
                yield Span(start, block.end())
                break
            start += len(line) + 1


def _is_metadata(line: str) -> bool:
    bullet = _BULLET.match(line)
    text = line[bullet.end() :] if bullet else line.strip()
    if _LABELLED.match(text) or _NOT_PROSE.match(text) or _CONTENTS.fullmatch(text):
        return True
    return not any(map(str.isalnum, _DECORATION.sub("", text)))
