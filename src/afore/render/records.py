"""Records as text: a list of them, and one in full."""

import re
from collections.abc import Iterator

from afore.actions.list_records import ListedRecord, RecordList
from afore.actions.show_record import ShownRecord
from afore.base.text import clip, counted
from afore.records.model import Importance, Status, Store
from afore.render.style import Style, shown_width

_HEADING = re.compile(r"#{1,6} ")


def render_records(result: RecordList, style: Style) -> str:
    if not result.total:
        if result.left_out:
            return f"None of {counted(result.left_out, 'record')} passes the filters."
        return 'There are no records yet. `afore add "A fact worth keeping"` writes one.'
    several = len({item.project for item in result.items} - {None}) > 1
    rows = [_row(item, style, with_project=several) for item in result.items]
    lines = [_columns(rows, style)] if rows else []
    if len(rows) < result.total:
        lines.append(style.details(f"{len(rows):,} of {counted(result.total, 'record')}"))
    elif style.width:
        left_out = result.left_out and f"{result.left_out:,} more retired or filtered out"
        lines += ["", style.details(counted(result.total, "record"), left_out)]
    return "\n".join(lines)


def _row(item: ListedRecord, style: Style, *, with_project: bool) -> list[str]:
    marks = [
        item.kind,
        item.importance is not Importance.NORMAL and item.importance,
        item.status is not Status.ACTIVE and item.status,
        item.store is not Store.PROJECT and item.store,
        with_project and item.project,
        item.collection,
    ]
    look = "red" if item.importance is Importance.CRITICAL else "dim"
    facts = style.paint(", ".join(str(mark) for mark in marks if mark), look)
    title = style.paint(item.title, "dim" if item.status is Status.RETIRED else None)
    return [style.paint(item.ref, "cyan"), facts, title]


def _columns(rows: list[list[str]], style: Style) -> str:
    """One line for each record, or two when long ids leave the titles no room."""
    if style.width is None:
        return style.table(rows)
    widths = [max(map(shown_width, column)) for column in zip(*rows, strict=True)]
    if sum(widths) + 4 <= style.width:
        return style.table(rows)
    return "\n".join(f"{ref}  {facts}\n{style.wrap(title, 2)}" for ref, facts, title in rows)


def render_record(result: ShownRecord, style: Style) -> str:
    facts = style.details(
        result.kind,
        result.importance is not Importance.NORMAL and result.importance,
        result.store,
        result.store is not Store.GLOBAL and result.project,
        result.collection,
        result.date,
        counted(result.tokens, "token"),
    )
    lines = [f"{style.paint(result.ref, 'cyan')}  {facts}"]
    if standing := _standing(result):
        lines.append(style.paint(standing, "yellow"))
    if result.section is None:
        lines += [f"{style.paint(f'{k}:', 'dim')} {style.paint(v)}" for k, v in _fields(result)]
    return "\n".join([*lines, "", *_marked_up(_text(result), style)])


def _standing(result: ShownRecord) -> str | None:
    if result.superseded_by:
        return f"Retired: superseded by {result.superseded_by}."
    notes = {Status.RETIRED: "Retired.", Status.CANDIDATE: "A candidate: nobody has accepted it."}
    return notes.get(result.status)


def _fields(result: ShownRecord) -> Iterator[tuple[str, str]]:
    links: dict[str, list[str]] = {}
    for link in result.links:
        links.setdefault(link.type.replace("_", " "), []).append(link.target)
    fields = {
        "paths": result.paths,
        "tasks": result.tasks,
        "tags": result.tags,
        "subject": [result.subject],
        "evidence": result.evidence,
        **links,
        "forbid": result.forbid,
        "aliases": result.aliases,
        "review by": [result.review_by],
        "origin": [result.origin],
        "file": [result.path],
    }
    for name, values in fields.items():
        if any(values):
            yield name, ", ".join(map(str, values))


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
        yield style.paint(line, "bold" if not in_code and _HEADING.match(line) else None)
