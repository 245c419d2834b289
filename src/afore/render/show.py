"""Whatever a ref opened, as text: a record in full, a session, a run or a commit."""

import re
from collections.abc import Iterator

from afore.base.strings import clip, counted
from afore.history.timeline import Timeline
from afore.recall.commit_views import ShownCommit
from afore.recall.show import Shown, ShownRecord
from afore.records.citations import without_stamp
from afore.records.model import RECORD_FIELDS, FieldType, Importance, LinkType, Status, Store
from afore.records.stores import store_label
from afore.render.commits import render_commit
from afore.render.history import render_timeline
from afore.render.records import feedback_lines
from afore.render.style import Style

# The others have a place of their own, in the heading or the text.
_LISTED_FIELDS = [
    field
    for field in RECORD_FIELDS
    if field.type not in (FieldType.PROSE, FieldType.CHOICE, FieldType.LINKS)
    and field.name not in ("created", "retired_reason")
]
_HEADING = re.compile(r"#{1,6} ")
_BACKWARDS = {
    LinkType.SUPERSEDES: "superseded by",
    LinkType.DEPENDS_ON: "needed by",
    LinkType.CAUSED_BY: "cause of",
    LinkType.RELATED_TO: "related to",
    LinkType.CONTRADICTS: "contradicted by",
    LinkType.EXCEPTION_TO: "has the exception",
    LinkType.DISTINCT_FROM: "distinct from",
}


def render_shown(shown: Shown, style: Style, *, whole: bool = False) -> str:
    """With `whole`, a session's long texts are not folded."""
    if isinstance(shown, ShownRecord):
        return _render_record(shown, style)
    if isinstance(shown, Timeline):
        return render_timeline(shown, style, whole=whole)
    if isinstance(shown, ShownCommit):
        return render_commit(shown, style)
    from afore.render.runs import render_run  # noqa: PLC0415 - it loads the writers of runs

    return render_run(shown, style)


def _render_record(result: ShownRecord, style: Style) -> str:
    facts = style.details(
        result.kind,
        result.importance is not Importance.NORMAL and result.importance,
        store_label(result.store, result.shared),
        result.shared_from,
        result.store is not Store.GLOBAL and result.project,
        result.collection,
        result.date,
        counted(result.tokens, "token"),
    )
    lines = [f"{style.paint(result.ref, 'cyan')}  {facts}"]
    lines += [style.paint(line, "yellow") for line in _standing(result)]
    if result.section is None:
        lines += [f"{style.paint(f'{k}:', 'dim')} {style.paint(v)}" for k, v in _fields(result)]
        lines += _links(result, style)
    lines += feedback_lines(result.feedback, style) if result.feedback else []
    lines = [*map(style.fold, lines), *_citations(result, style)]
    return "\n".join([*lines, "", *_marked_up(_text(result), style)])


def _citations(result: ShownRecord, style: Style) -> Iterator[str]:
    for seen in result.citations:
        is_stale = seen.freshness.is_stale
        if is_stale or result.section is None:
            where = f" {seen.path}:{seen.lines} now reads:" if seen.code else ""
            line = f"{seen.freshness}: {seen.observation}.{where}"
            yield style.fold(style.paint(line, "yellow" if is_stale else "dim"))
        if seen.code and seen.lines:
            code = seen.code.split("\n")
            more = ["…"] if len(code) <= seen.lines.last - seen.lines.first else []
            yield from (style.paint(f"  | {line}".rstrip(), "dim") for line in code + more)


def _standing(result: ShownRecord) -> Iterator[str]:
    if result.status is Status.CANDIDATE:
        yield "A candidate: nobody has accepted it."
    if result.status is not Status.RETIRED:
        return
    first = [step.ref for step in result.successors if step.supersedes == result.ref.split("#")[0]]
    yield f"Retired: superseded by {' and '.join(first)}." if first else "Retired."
    if result.retired_reason:
        yield f"Reason: {result.retired_reason}"
    for step in result.successors[len(first) :]:
        yield f"Then {step.supersedes} was superseded by {step.ref}."
    current = [f"{s.ref} ({s.title})" for s in result.successors if s.status is Status.ACTIVE]
    if len(current) > 1:
        yield f"Rival successors are active: {', '.join(current)}."
    elif len(result.successors) > len(current):
        yield f"Current: {current[0]}." if current else "No successor is active."


def _links(result: ShownRecord, style: Style) -> Iterator[str]:
    named = [(link.type.replace("_", " "), link) for link in result.links]
    for link in result.backlinks:
        is_proposal = link.type is LinkType.SUPERSEDES and link.status is Status.CANDIDATE
        named.append(("proposed successor" if is_proposal else _BACKWARDS[link.type], link))
    for words, link in named:
        name = f"{words} (no effect)" if link.void else words
        facts = style.details(link.status, link.title) if link.ref else "(no such record)"
        yield f"{style.paint(f'{name}:', 'dim')} {style.paint(link.ref or link.target)}  {facts}"


def _fields(result: ShownRecord) -> Iterator[tuple[str, str]]:
    for field in _LISTED_FIELDS:
        value = getattr(result, field.name)
        values = value if field.is_list else [value]
        if field.name == "evidence":
            values = [without_stamp(each) for each in values]
        if any(values):
            shown = "yes" if field.type is FieldType.FLAG else ", ".join(map(str, values))
            yield field.name.replace("_", " "), shown
    if result.forbid or result.protect:
        yield "enforce", result.enforce
    if result.imported_from:
        yield "imported from", result.imported_from
    yield "file", str(result.path)


def _text(result: ShownRecord) -> str:
    """The text under its title, which a section lacks, as does a file that has it as a field."""
    if result.section is not None:
        return f"# {result.title}\n\n## {result.section}\n\n{result.text}".rstrip()
    if clip(result.title, 40).rstrip("…") in result.text or result.text.startswith("# "):
        return result.text
    summary = "" if result.text else result.summary
    return f"# {result.title}\n\n{summary}{result.text}".rstrip()


def _marked_up(text: str, style: Style) -> Iterator[str]:
    """The lines as they are, with headings in bold."""
    in_code = False
    for line in text.split("\n"):
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        painted = style.paint(line, "bold" if not in_code and _HEADING.match(line) else None)
        yield painted if in_code else style.fold(painted, hang=0)
