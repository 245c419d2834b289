"""The README and the docs, read for their commands and links."""

import re
import shlex
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

REPOSITORY = Path(__file__).parents[2]
PAGES = sorted(
    page.relative_to(REPOSITORY).as_posix()
    for pattern in ("*.md", "docs/**/*.md")
    for page in REPOSITORY.glob(pattern)
)

_MARKDOWN = MarkdownIt("commonmark").enable("table")


@dataclass
class Example:
    """A command line, the output that the page shows below it, and the machine in its prompt."""

    line: str
    shown: str = ""
    machine: str = ""

    @property
    def words(self):
        return shlex.split(self.line, comments=True)

    @property
    def status(self):
        """0, unless the line's comment begins with "exits N"."""
        said = re.search(r"# exits (\d+)", self.line)
        return int(said[1]) if said else 0

    def shows(self, printed):
        """Wrapping and indentation do not count, and a line `…` stands for any lines."""
        parts = re.split(r"(?m)^ *…$", self.shown)
        pattern = ".*".join(re.escape(_comparable(part)) for part in parts)
        return bool(re.fullmatch(pattern, _comparable(printed)))


@dataclass
class SavedFile:
    """A block that the reader is told to save, marked as in "```toml file=~/.afore/config.toml"."""

    path: str
    content: str


def _comparable(text):
    # The sizes of a traceback and a parcel go with the home's path and the version of Python.
    text = re.sub(r"(failed output · \S+ · )~\d+", r"\1~N", " ".join(text.split()))
    return re.sub(r"\([\d.]+ kB\)", "(N kB)", text).replace(" ", "")


def read(page):
    return (REPOSITORY / page).read_text("utf-8")


def blocks(text, language):
    fences = (token for token in _MARKDOWN.parse(text) if token.type == "fence")
    return [fence.content for fence in fences if fence.info == language]


def steps(text):
    """What a reader does, in order: the lines of `sh` and `console` blocks, and files to save."""
    for token in _MARKDOWN.parse(text):
        content = token.content.replace("\\\n", "")
        if token.info == "sh":
            yield from map(Example, content.splitlines())
        elif token.info == "console":
            _, *parts = re.split(r"(?m)^([a-z]*)\$ ", content)
            for machine, entry in zip(parts[::2], parts[1::2], strict=True):
                yield Example(*entry.split("\n", 1), machine)
        elif saved := re.search(r" file=(\S+)", token.info):
            yield SavedFile(saved[1], token.content)


def examples(text):
    """The command lines that name afore, in order."""
    named = re.compile(r"(^|\s)afore(\s|$)")
    lines = (step for step in steps(text) if isinstance(step, Example))
    return [e for e in lines if named.search(e.line) and "afore" in e.words]


def links(text):
    """The targets of links and images, but for those on the web."""
    spans = (span for token in _MARKDOWN.parse(text) for span in token.children or ())
    targets = (span.attrGet("href") or span.attrGet("src") for span in spans)
    return [target for target in targets if target and not re.match(r"[a-z]+:", target)]


def anchors(text):
    """The anchors that GitHub gives the headings."""
    tokens, found = _MARKDOWN.parse(text), []
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            words = "".join(span.content for span in heading.children)
            found.append(re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-"))
    return {*found, *(f"{name}-{n}" for name in found for n in range(1, found.count(name)))}
