"""What forgetting history or records did, as text."""

import json
from collections.abc import Iterator, Sequence

from afore.base.strings import counted
from afore.forgetting.history import HistoryForgetting
from afore.forgetting.leftovers import Leftover
from afore.forgetting.phrases import PhraseForgetting
from afore.forgetting.records import ForgetMode, RecordsForgetting
from afore.history.model import Loss
from afore.history.redaction import MARK
from afore.records.model import Status
from afore.render.curation import render_preview
from afore.render.style import Style

_LISTED = 20

_TOMBSTONES = {
    ForgetMode.SOFT: (
        "A tombstone keeps each title, so that it is not learned again. --mode hard hides it."
    ),
    ForgetMode.HARD: "A tombstone keeps a digest, so that it is not learned again.",
    ForgetMode.PURGE: "No tombstone is left among the records, so it can be added again.",
}


def render_forgetting(result: HistoryForgetting, style: Style) -> str:
    if not (result.sessions or result.guards_phrase):
        return "\n".join(["The archive holds nothing of that.", *_outlook(result)])
    lines = [_headline(result), *loss_lines(result.sessions, style)]
    if result.scrubbed and (result.sessions or result.labels):
        lines.append(f"Scrubbed: {', '.join(result.scrubbed)}.")
    remains = result.out_of_reach
    lines += ["Out of reach:", *_capped([f"the agent's file {p}" for p in remains.transcripts])]
    lines += _capped([f"the record {ref}" for ref in remains.records])
    named = {each.place for each in result.left or ()}
    lines += _capped([f"afore's file {path}" for path in remains.files if path not in named])
    lines.append("  bundles and documents exported earlier, backups, git history and other clones")
    return style.paint("\n".join([*lines, *_outlook(result), *_left(result.left)]))


def _left(left: Sequence[Leftover] | None) -> Iterator[str]:
    if left is None:
        return
    found = (
        f"still finds some of the words in {counted(len(left), 'place')}."
        if left
        else "no longer finds the words."
    )
    yield f"A search of all that afore keeps {found}"
    for remedy in dict.fromkeys(each.remedy for each in left):
        yield remedy
        yield from _capped([each.place for each in left if each.remedy == remedy])


def loss_lines(losses: Sequence[Loss], style: Style) -> list[str]:
    return _capped([f"{style.paint(loss.ref)} {_extent(loss)}" for loss in losses])


def _headline(result: HistoryForgetting) -> str:
    sessions = counted(len(result.sessions), "session")
    if not result.guards_phrase:
        events = counted(sum(loss.erased_events for loss in result.sessions), "event")
        return f"{'Erased' if result.applied else 'Would erase'} {events} in {sessions}:"
    events = counted(sum(loss.rewritten_events for loss in result.sessions), "event")
    labels = counted(result.labels, "title or path", "titles or paths")
    if not (result.sessions or result.labels):
        return "No stored event, title or path holds the phrase."
    verb = "became" if result.applied else "would become"
    also = f", and in {labels}" if result.labels else ""
    return f"The phrase {verb} {MARK} in {events} of {sessions}{also}" + ".:"[bool(result.sessions)]


def _extent(loss: Loss) -> str:
    events = counted(loss.erased_events + loss.rewritten_events, "event")
    if loss.whole:
        return f"({loss.agent}): the whole session, {events}"
    return f"({loss.agent}): {'' if loss.erased_events else 'a phrase in '}{events}"


def _outlook(result: HistoryForgetting) -> list[str]:
    lines = []
    if result.guards_phrase:
        lines.append(f"It {'is' if result.applied else 'would be'} kept out of later sessions too.")
    if name := result.captured_again:
        entry = json.dumps(name, ensure_ascii=False)
        lines.append(
            f"Later sessions of {name} will be captured. To prevent that, put "
            f"exclude = [{entry}] under [history] in afore's config.toml."
        )
    return lines


def _capped(items: list[str]) -> list[str]:
    more = [f"and {len(items) - _LISTED:,} more; --json lists all"] if len(items) > _LISTED else []
    return [f"  {item}" for item in items[:_LISTED] + more]


def render_forgotten_records(result: RecordsForgetting, style: Style, *, diff: bool = False) -> str:
    lines = [
        *_erased(result, style),
        "Out of reach:",
        "  git history, other clones and backups",
        "  sessions that mention it, for which there is `afore forget --phrase`",
        *map(style.paint, _left(result.left)),
    ]
    return "\n".join([*lines, *_ending(result, style, diff=diff)])


def render_forgotten_phrase(result: PhraseForgetting, style: Style, *, diff: bool = False) -> str:
    records = result.records
    lines = [*_erased(records, style, by_phrase=True), render_forgetting(result, style)]
    return "\n".join([*lines, *_ending(records, style, diff=diff)])


def _erased(result: RecordsForgetting, style: Style, *, by_phrase: bool = False) -> Iterator[str]:
    erased, removed = ("Erased", "Removed") if result.applied else ("Would erase", "Would remove")
    if result.items:
        yield f"{erased} {counted(len(result.items), 'whole record')}:"
    for item in result.items:
        status = item.status is not Status.ACTIVE and item.status
        facts = style.details(item.title, status, item.mention and "the phrase is not in its title")
        yield f"  {style.paint(item.ref, 'cyan')}  {facts}".rstrip()
    if result.copies:
        copies = counted(len(result.copies), "copy", "copies")
        yield f"{erased} {copies} of what a work tree had not committed:"
    yield from (style.paint(f"  {path}") for path in result.copies)
    if result.links:
        yield f"{removed} {counted(len(result.links), 'link')}:"
    yield from (style.paint(f"  {k.source} {k.type} {k.target}") for k in result.links)
    if result.removed_guards:
        yield f"{removed} {counted(len(result.removed_guards), 'earlier tombstone')}."
    if result.items:
        is_titled = not by_phrase or any(item.mention for item in result.items)
        is_hidden = result.mode is ForgetMode.SOFT and not is_titled
        yield _TOMBSTONES[ForgetMode.HARD if is_hidden else result.mode]
        if by_phrase and result.mode is ForgetMode.SOFT and is_titled:
            yield "A title that holds the phrase is never kept."
        if result.scrubbed:
            yield "Neither the index of records nor the journal holds the words now."


def _ending(result: RecordsForgetting, style: Style, *, diff: bool) -> Iterator[str]:
    if result.obstacle:
        yield style.paint(result.obstacle, "yellow")
    elif not result.applied and (result.items or result.removed_guards or result.copies):
        yield render_preview(result.diff if diff else "", result.plan, style)
