"""What a write did, marks, and suggestions, as text."""

from typing import TYPE_CHECKING

from afore.base.refs import short_ref
from afore.base.strings import counted
from afore.curation.add import AddedRecord
from afore.curation.digest import Digest
from afore.curation.drafting import DraftedRecords
from afore.curation.revision import RevisedRecord, RevisedRecords
from afore.curation.suggestions.suggest import DismissedSuggestions, Suggestions
from afore.curation.suggestions.wording import MOST_QUOTES, Suggestion
from afore.recall.show import ShownRecord
from afore.records.init import InitReport
from afore.records.model import Importance, LinkType, Status
from afore.render.episodes import episode_lines
from afore.render.records import tally
from afore.render.style import Style

if TYPE_CHECKING:
    from afore.curation.feedback import MarkedRecord


_DIFF_LOOKS = (("+++", "bold"), ("---", "bold"), ("+", "green"), ("-", "red"), ("@@", "cyan"))
_IMPLIED = ("status", "origin", "retired_reason")
_VERBS = {
    None: ("Would edit", "Edited"),
    Status.CANDIDATE: ("Would put up for review", "Put up for review"),
    Status.ACTIVE: ("Would accept", "Accepted"),
    Status.RETIRED: ("Would retire", "Retired"),
}


def render_preview(diff: str, plan: str, style: Style) -> str:
    """The end of any write's dry run."""
    closing = style.details("Dry run: nothing was written", f"plan {plan}")
    return "\n".join([*diff_lines(diff, style), closing])


def diff_lines(diff: str, style: Style) -> list[str]:
    return [
        style.paint(line, next((look for mark, look in _DIFF_LOOKS if line.startswith(mark)), None))
        for line in (diff.split("\n") if diff else ())
    ]


def render_added(added: AddedRecord, style: Style) -> str:
    importance = "" if added.importance is Importance.NORMAL else added.importance
    lines = [
        f"{'Would add' if added.dry_run else 'Added'} {style.paint(added.ref, 'cyan')}",
        "  " + style.details(added.kind, importance, f"{added.store} store", added.path),
    ]
    if added.quoted:
        lines.append(f"  The user said so in {style.paint(added.quoted, 'cyan')}")
    if added.status is Status.CANDIDATE:
        lines.append("  It is a candidate: searchable, but not a rule until a person accepts it.")
    if added.supersedes:
        verb = (
            "Once accepted, it supersedes" if added.status is Status.CANDIDATE else "It supersedes"
        )
        lines.append(f"  {verb} {style.paint(', '.join(added.supersedes), 'cyan')}")
    for other in added.similar:
        status = "" if other.status is Status.ACTIVE else other.status
        lines.append(
            f"  Similar: {style.paint(other.ref, 'cyan')}  {style.details(status, other.title)}"
        )
    lines += [f"  {style.paint(line, 'yellow')}" for line in added.advice]
    lines = [*map(style.fold, lines)]
    if added.dry_run:
        lines.append(render_preview(added.diff, added.plan, style))
    return "\n".join(lines)


def render_drafted(result: DraftedRecords, style: Style) -> str:
    lines = []
    for added in result.items:
        lines.append(f"{style.paint(added.ref, 'cyan')}  {style.details(added.kind)}")
        lines += [
            f"  Similar: {other.ref}  {style.details(other.title)}" for other in added.similar
        ]
        lines += [f"  {style.paint(line, 'yellow')}" for line in added.advice]
    edited = "Would edit" if result.dry_run else "Edited"
    lines += [f"{edited} {style.paint(ref, 'cyan')}" for ref in result.revised]
    for draft in result.refused:
        lines.append(
            f"{style.paint(f'Refused draft {draft.number}', 'red')}  {draft.title}".strip()
        )
        lines.append(f"  {draft.reason}")
    if saved := len(result.items):
        verbs = ("would await",) * 2 if result.dry_run else ("awaits", "await")
        waiting = counted(saved, f"candidate {verbs[0]}", f"candidates {verbs[1]}")
        lines.append(f"{waiting} the user's review, with `afore accept` or in `afore web`.")
    if result.dry_run:
        lines.append(style.details("Dry run: nothing was written"))
    elif result.refused:
        lines.append("Nothing of a refused draft was written. Hand in only those again.")
    return "\n".join(map(style.fold, lines))


def render_digest(result: Digest, style: Style) -> str:
    where = f"The history of {result.scope}" if result.scope else "History"
    return style.paint(result.text or f"{where} has no typed prompt or recurring failure.")


def render_revised(result: RevisedRecords, style: Style) -> str:
    lines = [_revised(item, style, dry_run=result.dry_run) for item in result.items]
    lines += [f"  {style.paint(line, 'yellow')}" for line in result.advice]
    if result.dry_run:
        lines.append(render_preview(result.diff, result.plan, style))
    return "\n".join(lines)


def _revised(item: RevisedRecord, style: Style, *, dry_run: bool) -> str:
    ref = style.paint(item.ref, "cyan")
    if not item.changed:
        return f"{ref} is unchanged."
    would, did = _VERBS[item.status if "status" in item.changed else None]
    fields = ", ".join(name.replace("_", " ") for name in item.changed if name not in _IMPLIED)
    path = item.path if {"id", "place"} & {*item.changed} else None
    return f"{would if dry_run else did} {ref}  {style.details(fields, path)}".rstrip()


def render_initialised(result: InitReport, style: Style) -> str:
    path = style.paint(str(result.path), "cyan")
    if result.created and result.dry_run:
        return f"Would create {path}\n{render_preview(result.diff, result.plan, style)}"
    lines = [f"Created {path}" if result.created else f"{path} is already set up."]
    if result.created and result.in_git:
        lines.append("  Commit it, and every clone shares its records.")
    if not result.has_brief:
        lines += [
            "  It has no brief yet: a few lines on what this is and how to work on it.",
            style.paint('  afore add "What this project is" --kind brief --body "..."', "bold"),
        ]
    return "\n".join(lines)


def render_marked(result: "MarkedRecord", style: Style) -> str:
    ref = style.paint(result.ref, "cyan")
    if result.helpful is None:
        return f"{'Would clear' if result.dry_run else 'Cleared'} the feedback on {ref}."
    verb = "Would mark" if result.dry_run else "Marked"
    verdict = "helpful" if result.helpful else "harmful"
    facts = style.details(f"now {tally(result.feedback)}", "kept on this machine")
    lines = [f"{verb} {ref} {verdict}  {facts}"]
    if result.feedback.needs_review:
        lines.append("  It is flagged for a person to review. The record itself is unchanged.")
    return "\n".join(lines)


def render_suggestions(result: Suggestions, style: Style) -> str:
    if not result.total:
        where = f"The history of {result.scope}" if result.scope else "History"
        return style.paint(f"{where} has no rule or recurring failure left to suggest.")
    blocks = [
        render_suggestion(item, style, with_project=not result.scope) for item in result.items
    ]
    shown = f"{len(blocks):,} of " if len(blocks) < result.total else ""
    advice = "`afore accept ID` makes one a record, `afore suggest --dismiss ID` drops it."
    closing = style.paint(f"{shown}{counted(result.total, 'suggestion')}. {advice}", "dim")
    return "\n\n".join([*blocks, closing])


def render_suggestion(item: Suggestion, style: Style, *, with_project: bool = False) -> str:
    spread = f"{'failed' if item.fix else 'said'} in {counted(item.sessions, 'session')}"
    spread = spread if item.sessions else "reverted in git"
    title = item.draft.partition("\n")[0]
    facts = style.details(item.kind, spread, ", ".join(item.paths), with_project and item.project)
    lines = [f"{style.paint(item.id, 'cyan')}  {facts}", _bold(title, style)]
    if item.fix:
        lines += [_hanging(line, style) for line in episode_lines(item.fix, style, with_ref=False)]
    for quote in sorted(item.quotes, key=lambda one: one.ref not in item.cited)[:MOST_QUOTES]:
        lines.append(f"  {style.details(quote.date, quote.agent, short_ref(quote.ref))}")
        if quote.text.rstrip(".!") != title and not item.fix:
            lines.append(style.wrap(style.paint(f'"{quote.text}"'), 4))
    if more := len(item.quotes[MOST_QUOTES:]):
        lines.append(f"  {style.details(f'and {more:,} more')}")
    if later := item.reversal:
        facts = style.details(later.date, later.agent, later.ref)
        lines.append(f"  {style.paint('You later said the opposite:', 'yellow')} {facts}")
        lines.append(style.wrap(style.paint(f'"{later.text}"'), 4))
    return "\n".join(lines)


def render_candidate(record: ShownRecord, style: Style) -> str:
    """All that accepting it would bring about, and the quotes that it stands on."""
    facts = style.details("candidate", record.kind, record.date, ", ".join(record.paths))
    lines = [f"{style.paint(record.ref, 'cyan')}  {facts}", _bold(record.title, style)]
    lines.append(style.wrap(style.paint(record.summary), 2))
    effects = {
        "supersedes": [link.target for link in record.links if link.type is LinkType.SUPERSEDES],
        "when": [record.when] if record.when else [],
        "forbids": record.forbid,
        "protects": record.paths if record.protect else [],
    }
    lines += [
        _hanging(f"{style.paint(f'{name}:', 'dim')} {style.paint(', '.join(values))}", style)
        for name, values in effects.items()
        if values
    ]
    quotes = [line for line in record.text.split("\n") if line.startswith("> ")]
    lines += [_hanging(style.paint(line), style) for line in quotes[:MOST_QUOTES]]
    return "\n".join(filter(None, lines))


def render_dismissed(result: DismissedSuggestions, style: Style) -> str:
    verb = "Would dismiss" if result.dry_run else "Dismissed"
    return f"{verb} {style.paint(', '.join(result.ids), 'cyan')}"


def _bold(text: str, style: Style) -> str:
    return style.wrap(style.paint(text, "bold"), 2)


def _hanging(line: str, style: Style) -> str:
    return "  " + style.wrap(line, 4).lstrip()
