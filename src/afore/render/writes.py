"""What `init` and `add` did, or would do."""

from afore.actions.add import Added
from afore.actions.init import Initialised
from afore.records.model import Importance, Status
from afore.render.style import Style

_DIFF_LOOKS = (("+++", "bold"), ("---", "bold"), ("+", "green"), ("-", "red"), ("@@", "cyan"))


def render_preview(diff: str, plan: str, style: Style) -> str:
    """The end of any write's dry run."""
    lines = [
        style.paint(line, next((look for mark, look in _DIFF_LOOKS if line.startswith(mark)), None))
        for line in diff.split("\n")
    ]
    return "\n".join([*lines, style.details("Dry run: nothing was written", f"plan {plan}")])


def render_added(added: Added, style: Style) -> str:
    importance = "" if added.importance is Importance.NORMAL else added.importance
    lines = [
        f"{'Would add' if added.dry_run else 'Added'} {style.paint(added.ref, 'cyan')}",
        "  " + style.details(added.kind, importance, f"{added.store} store", added.path),
    ]
    if added.status is Status.CANDIDATE:
        lines.append("  It is a candidate: searchable, but not a rule until a person accepts it.")
    if added.dry_run:
        lines.append(render_preview(added.diff, added.plan, style))
    return "\n".join(lines)


def render_initialised(result: Initialised, style: Style) -> str:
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
