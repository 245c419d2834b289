"""Imports, exports and bundles, as text."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator

from afore.base.strings import clip, counted
from afore.base.values import replace
from afore.history.bundles import ImportedBundle
from afore.records.model import Status
from afore.render.curation import diff_lines, render_preview
from afore.render.forgetting import loss_lines
from afore.render.history import more_line
from afore.render.style import Style
from afore.transfer.bundles import ExportedBundle
from afore.transfer.exporting import ExportedRecords
from afore.transfer.formats.instructions import INSTRUCTIONS
from afore.transfer.matching import WHOLE
from afore.transfer.report import FoundSource, ImportReport, Outcome, ProjectImport
from afore.transfer.rule_export import ExportedRules, RuleFileState
from afore.transfer.rule_targets import TARGETS

_MUCH_TO_LOAD = 3000
_RULE_FILES = {
    RuleFileState.MISSING: "new",
    RuleFileState.OUTDATED: "renewed",
    RuleFileState.SURPLUS: "removed",
    RuleFileState.CURRENT: "unchanged",
    RuleFileState.BLOCKED: "left",
}
_EXTRAS = {"guard": "tombstone"}
_MOST_LINES = 30
_MOST_DIFF_LINES = 100
_MOST_HEADINGS = 3


def render_import(report: ImportReport, style: Style) -> str:
    counts = ", ".join(f"{getattr(report, outcome):,} {outcome}" for outcome in Outcome)
    lines = list(_preview(report, style)) if report.dry_run else []
    lines += [_source(source, report, style) for source in report.sources]
    lines.append(f"Would be: {counts}." if report.dry_run else f"{counts}.")
    lines += [f"  {line}" for line in (*_arrived(report), *_extras(report))]
    updated = (item.ref or "" for item in report.items if item.outcome is Outcome.UPDATED)
    lines += _section("Updated", updated, style)
    lines += _section("Skipped", _skipped(report), style)
    lines += _section("Imported whole before", _whole(report), style)
    if report.imported or not report.items:
        lines += _section("Left in the files, as description", _left(report), style)
    pairs = (f"{c.one} and {c.other}: {c.reason}" for c in report.contradictions)
    lines += _section("To settle", pairs, style)
    if report.contradictions:
        lines.append("  afore retire OLD --by NEW, or afore edit ONE --link distinct_from:OTHER")
    if report.dry_run:
        lines.append(render_preview("", report.plan, style))
    return "\n".join(lines)


def _preview(report: ImportReport, style: Style) -> Iterator[str]:
    """It comes first, so that the summary stays in view."""
    if report.diff.count("\n") < _MOST_DIFF_LINES or not report.imported:
        yield from diff_lines(report.diff, style)
        return
    new = [item for item in report.items if item.outcome is Outcome.IMPORTED]
    yield style.paint("Would import (--json has the whole diff):", "bold")
    yield from (f"  {style.paint(item.title or item.ref or '')}" for item in new)


def _source(source: FoundSource, report: ImportReport, style: Style) -> str:
    if source.format != INSTRUCTIONS.name:
        return style.details(source.format, source.path, counted(source.items, "item"))
    files = {item.file for item in report.items if item.format == source.format and item.title}
    return f"Found {counted(source.items, 'rule')} in {counted(len(files), 'instruction file')}."


def _arrived(report: ImportReport) -> Iterator[str]:
    new = [item for item in report.items if item.outcome is Outcome.IMPORTED]
    for store in dict.fromkeys(item.store for item in new):
        counts = Counter(item.status for item in new if item.store is store)
        states = ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])
        yield f"To the {store} store: {states}"
    if any(item.status is Status.CANDIDATE for item in new):
        yield "`afore accept` lists the candidates."


def _extras(report: ImportReport) -> Iterator[str]:
    for what in dict.fromkeys(extra.what for extra in report.extras):
        counts = Counter(extra.outcome for extra in report.extras if extra.what == what)
        outcomes = ", ".join(f"{counts[each]:,} {each}" for each in Outcome if counts[each])
        yield f"{_EXTRAS.get(what, what).capitalize()}s: {outcomes}"


def _skipped(report: ImportReport) -> Iterator[str]:
    for item in (each for each in report.items if each.outcome is Outcome.SKIPPED):
        name = item.ref or item.id or item.title
        yield f"{item.file}{f' ({name})' if name else ''}: {item.reason}"
    skipped = (extra for extra in report.extras if extra.outcome is Outcome.SKIPPED)
    yield from dict.fromkeys(
        f"{extra.file} ({_EXTRAS.get(extra.what, extra.what)}): {extra.reason}" for extra in skipped
    )


def _section(heading: str, entries: Iterable[str], style: Style) -> list[str]:
    lines = [f"  {style.paint(entry)}" for entry in entries]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"  {len(lines) - _MOST_LINES:,} more, which --json lists."]
    return [style.paint(f"{heading}:", "bold"), *lines] if lines else []


def _left(report: ImportReport) -> Iterator[str]:
    for file in dict.fromkeys(passage.file for passage in report.left):
        passages = [passage for passage in report.left if passage.file == file]
        longest = sorted(passages, key=lambda passage: -passage.lines)
        headings = list(dict.fromkeys(clip(each.heading, 30) for each in longest if each.heading))
        named = ", ".join(headings[:_MOST_HEADINGS]) + (", …" if headings[_MOST_HEADINGS:] else "")
        size = counted(sum(passage.lines for passage in passages), "line")
        yield f"{file}: {size}" + (f" ({named})" if named else "")


def _whole(report: ImportReport) -> Iterator[str]:
    rules = Counter((item.file, item.ref) for item in report.items if item.reason == WHOLE)
    for file, ref in (pair for pair, count in rules.items() if count > 1):
        yield f"{file} is the record {ref}. To split it: afore retire {ref}; afore import --restore"


def render_project(report: ProjectImport, style: Style) -> str:
    if not report.total:
        return style.paint(f"Nothing to import in {' or '.join(map(str, report.searched))}.")
    own = tuple(source for source in report.sources if source.format == INSTRUCTIONS.name)
    rows = [
        (
            s.format,
            counted(s.items, "item"),
            style.paint(f"afore import {shlex.quote(str(s.path))}"),
        )
        for s in report.sources
        if s not in own
    ]
    listing = [
        style.table(rows) if rows else "",
        more_line(len(report.sources), report.total, style),
    ]
    if not (report.items or report.left):
        return "\n".join(filter(None, [*listing, style.details("Nothing was written.")]))
    heading = style.paint("Not imported, from other tools:", "bold") if rows else ""
    imported = render_import(replace(report, sources=own), style)
    return "\n".join(filter(None, [imported, heading, *listing]))


def render_exported_records(result: ExportedRecords, style: Style) -> str:
    verb = "Would write" if result.dry_run else "Wrote"
    lines = [style.paint(f"{verb} {counted(result.records, 'record')} to {result.path}.")]
    if result.left_out:
        lines.append(f"  Left out: {result.left_out:,} in other stores. --store chooses them.")
    return "\n".join(lines)


def render_exported_rules(result: ExportedRules, style: Style) -> str:
    verb = "Would export" if result.dry_run else "Exported"
    lines = [f"{verb} {counted(result.records, 'active record')} of the project."]
    for target in dict.fromkeys((*result.targets, *(file.target for file in result.files))):
        states = Counter(file.state for file in result.files if file.target == target)
        counts = [
            f"{states[state]:,} {word}" for state, word in _RULE_FILES.items() if states[state]
        ]
        place = TARGETS[target].folder if target in TARGETS else "AGENTS.md"
        lines.append(
            f"  {target}  {style.details(place, ', '.join(counts) or 'nothing that it lacks')}"
        )
    lines += [
        style.paint(f"  Left as it is: {file.path}. {file.obstacle}", "yellow")
        for file in result.files
        if file.obstacle
    ]
    if result.always_tokens > _MUCH_TO_LOAD:
        lines.append(
            f"The records without paths come to {result.always_tokens:,} tokens, which an agent"
            " loads in every session."
        )
    if result.dry_run:
        lines.append(render_preview(result.diff, result.plan, style))
    elif result.diff:
        lines.append(
            "Commit them. `afore check` fails once they are out of date; --fix renews them."
        )
    return "\n".join(lines)


def render_exported(result: ExportedBundle, style: Style) -> str:
    content = f"{counted(result.sessions, 'session')} ({counted(result.events, 'event')})"
    return style.paint(
        f"{'Would write' if result.dry_run else 'Wrote'} {content} to {result.path}."
    )


def render_imported(result: ImportedBundle, style: Style) -> str:
    sessions = (
        f"{counted(result.new_sessions, 'new session')}, {result.extended_sessions:,} extended, "
        f"{result.unchanged_sessions:,} unchanged"
    )
    verb = "Imported" if result.applied else "Would import"
    lines = [f"{verb} {counted(result.events, 'event')}: {sessions}."]
    for count, remark in (
        (result.forgotten_events, "Left out as forgotten or expired here"),
        (result.excluded_events, "Left out as excluded here"),
        (result.renumbered_events, "Given a new number, as another event here had theirs"),
    ):
        if count:
            lines.append(f"{remark}: {counted(count, 'event')}.")
    if result.erases:
        verb = "Erased" if result.applied else "Would erase"
        lines.append(f"{verb} here what was forgotten where the bundle comes from:")
        lines += loss_lines(result.erases, style)
    return "\n".join(lines)
