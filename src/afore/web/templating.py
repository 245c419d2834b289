"""The Jinja environment and its filters. Whatever stored text holds, it stays text."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from functools import cache

import jinja2
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from afore.agents.edits import NO_RESULT, NOT_APPLIED
from afore.base.refs import short_ref
from afore.base.strings import clip, counted
from afore.history.failures.wording import changes_line, verdict
from afore.history.titles import plan_heading
from afore.recall.show import SectionSummary
from afore.records.citations import without_stamp
from afore.render.commits import OFF_BRANCH, files_line
from afore.render.episodes import outcome_word
from afore.render.health import agent_lines, has_history
from afore.render.history import edits_phrase, left_out_phrase
from afore.render.packs import FATE_LABELS
from afore.render.parts import Part, part_around
from afore.render.search import conclusion_label, event_phrase, searched_phrase
from afore.render.states import PHRASES
from afore.render.why import diff_part, intact_phrase, quotes, step_run
from afore.runs.model import figure
from afore.text.escapes import without_colours, without_controls
from afore.text.excerpts import highlights
from afore.text.query import Query

_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_DIFF_CLASSES = (("=== ", "file"), ("@@", "hunk"), ("+", "added"), ("-", "removed"))

_HISTORY_OR_RUN = re.compile(
    r"session:[^@\s]+(@[0-9]{1,9})?|run:[^/\s]+(/\S+)?|commit:[0-9a-f]{4,64}"
)


def _is_safe_link(url: str) -> bool:
    return _SAFE_LINK.match(url) is not None


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802 - the library's name
        return _is_safe_link(url)


_MARKDOWN = _Markdown("js-default", {"html": False}).disable("image")


def plain(text: str) -> str:
    """Without a terminal's codes. A progress bar that rewrote its line gets a line each time."""
    return without_controls(re.sub(r"\r+\n?", "\n", text))


def markdown(
    text: str, title: str | None = None, sections: Iterable[SectionSummary] = ()
) -> Markup:
    """Without raw HTML or images. A record's `title` is left out: the page has it already."""
    # Only colours: other codes can enclose words, which a reviewer has to see.
    tokens = _MARKDOWN.parse(without_colours(text))
    if title is not None and tokens and tokens[0].tag == "h1":
        tokens = tokens[3:]
    anchors = {each.heading: each.ref.partition("#")[2] for each in reversed(list(sections))}
    for place, token in enumerate(tokens):
        if token.type == "heading_open" and (anchor := anchors.pop(tokens[place + 1].content, "")):
            token.attrSet("id", f"s-{anchor}")
        _tame(token)
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))  # noqa: S704 - escaped


def _tame(token: Token) -> None:
    token.attrs.pop("style", None)  # A table's alignment, which the content policy forbids.
    if token.tag == "h1":
        token.tag = "h2"
    for child in token.children or ():
        if child.type == "link_open":
            child.attrSet("rel", "noopener noreferrer")


def marked(text: str, terms: Query) -> Markup:
    """With the words of a query highlighted."""
    text, parts, done = plain(text), [], 0
    for start, end in highlights(text, terms):
        parts += [escape(text[done:start]), Markup("<mark>%s</mark>") % text[start:end]]
        done = end
    return Markup().join([*parts, text[done:]])


def ticks(sentence: str) -> Markup:
    """One of afore's own sentences, with what is between backticks set as code."""
    parts = re.split(r"`([^`\n]+)`", plain(sentence))
    return Markup().join(Markup("<code>%s</code>") % p if n % 2 else p for n, p in enumerate(parts))


def breakable(text: str) -> Markup:
    """A long path wraps after a slash, and not in the middle of a name."""
    return Markup("<wbr>").join(re.split(r"(?<=[/\\])", text))


def diff_rows(diff: str) -> Iterator[tuple[str, str]]:
    """Each line, after its class."""
    for line in plain(diff).split("\n"):
        look = next((name for sign, name in _DIFF_CLASSES if line.startswith(sign)), "")
        yield look, line[4:] if look == "file" else line


def output_part(text: str, error: str | None, most: int | None) -> Part:
    """The lines of an output around its error, or else its first. All of them without `most`."""
    lines = plain(text).strip("\n").split("\n")
    at = next((n for n, line in enumerate(lines) if states_error(line, error)), 0)
    return part_around(lines, at, most or len(lines))


def states_error(line: str, error: str | None) -> bool:
    stated = plain(error or "").strip().rpartition("\n")[2].removesuffix("…").strip()
    return bool(stated) and stated in line


@cache
def load_templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("afore.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        agent_lines=agent_lines,
        breakable=breakable,
        changes_line=changes_line,
        clip=lambda text, limit: clip(plain(text[: limit * 16]), limit),
        conclusion_label=conclusion_label,
        counted=counted,
        day=day,
        diff_part=diff_part,
        diff_rows=diff_rows,
        edits_phrase=edits_phrase,
        event_phrase=event_phrase,
        fate=lambda state: PHRASES[state][0],
        figure=figure,
        files_line=files_line,
        grouped="{:,}".format,
        intact_phrase=intact_phrase,
        left_out_phrase=left_out_phrase,
        markdown=markdown,
        marked=marked,
        minute=_minute,
        outcome_word=outcome_word,
        output_part=output_part,
        plain=plain,
        plan_heading=plan_heading,
        quotes=quotes,
        searched_phrase=searched_phrase,
        short_ref=short_ref,
        step_run=step_run,
        ticks=ticks,
        verdict=verdict,
        without_stamp=without_stamp,
    )
    templates.globals.update(
        FATE_LABELS=FATE_LABELS, NO_RESULT=NO_RESULT, NOT_APPLIED=NOT_APPLIED, OFF_BRANCH=OFF_BRANCH
    )
    templates.tests["stating"] = states_error
    templates.tests["with_history"] = has_history
    templates.tests["safe_link"] = _is_safe_link
    templates.tests["history_or_run"] = _HISTORY_OR_RUN.fullmatch
    return templates


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def _minute(when: datetime) -> str:
    return f"{day(when)}, {when:%H:%M}"
