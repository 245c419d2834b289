"""What setup did, as text."""

from collections.abc import Iterator
from pathlib import Path

from afore.base.strings import counted
from afore.install.setup import Action, SetupReport
from afore.render.style import Style
from afore.render.sync import render_sync

SEMANTIC_STEP = (
    "`afore sync --semantic` lets search find what was said in other words. It fetches a model of "
    "23 MB and embeds your history. Search gains once the model is there, so you can stop it."
)

_LONGEST_SHOWN = 20
"""Of a whole file that has been written or removed already. A preview shows every line."""
_SIGN_LOOKS = {"+": "green", "-": "red", "@": "cyan"}


def render_setup(result: SetupReport, style: Style) -> str:
    unwritten = result.dry_run and result.files
    closing = "Nothing was written. Run it again with --apply." if unwritten else ""
    return _joined(render_changes(result, style), _aftermath(result, style), closing)


def render_changes(result: SetupReport, style: Style) -> str:
    """The diff and its summary: what a person decides on."""
    return _joined(*_diffs(result, style), *_refusals(result, style), _summary(result, style))


def render_outcome(result: SetupReport, style: Style) -> str:
    """All but the diff, for a person who has just seen that."""
    return _joined(*_refusals(result, style), _summary(result, style), _aftermath(result, style))


def _diffs(result: SetupReport, style: Style) -> Iterator[str]:
    first_with: dict[str, str] = {}
    for file in result.files:
        name = _shown(file.path, result)
        old = "/dev/null" if file.action is Action.CREATE else name
        new = "/dev/null" if file.action is Action.DELETE else name
        lines = [style.paint(line, _SIGN_LOOKS.get(line[:1])) for line in file.diff.split("\n")]
        is_whole = file.action in (Action.CREATE, Action.DELETE)
        if is_whole and not result.dry_run and len(lines) > _LONGEST_SHOWN:
            size = sum(not line.startswith("@") for line in file.diff.split("\n"))
            lines = [style.paint(f"({counted(size, 'line')}, all afore's own)", "dim")]
        elif first_with.setdefault(file.diff, name) != name:
            lines = [style.paint(f"(the same lines as in {first_with[file.diff]})", "dim")]
        yield "\n".join([style.paint(f"--- {old}\n+++ {new}", "bold"), *lines])


def _refusals(result: SetupReport, style: Style) -> Iterator[str]:
    for file in result.refused:
        heading = f"{_shown(file.path, result)} {file.reason}, so it is left as it is."
        by_hand = "remove entries like these" if result.undo else "add this"
        advice = f"Put that right and run setup again, or {by_hand} by hand:"
        yield "\n".join([style.paint(heading, "red"), advice, style.paint(file.snippet.rstrip())])


def _summary(result: SetupReport, style: Style) -> str:
    if not result.agents:
        return "No agent's folder or program was found. Name one: afore setup claude"
    lines = []
    for agent in result.agents:
        changed = sum(agent.agent in file.agents for file in result.files)
        refused = sum(agent.agent in file.agents for file in result.refused)
        if result.undo and not (changed or refused):
            continue
        facts = [
            changed
            and f"{counted(changed, 'file')} {'to change' if result.dry_run else 'changed'}",
            refused and f"{counted(refused, 'file')} refused",
        ]
        state = ", ".join(fact for fact in facts if fact) or "already set up"
        lines.append(f"{style.paint(agent.title, 'bold')}: {state}")
        if agent.allowed and not refused:
            lines.append(style.wrap(f"Allowed without asking: {agent.allowed}.", 2))
    return "\n".join(lines) or "Nothing to undo."


def _aftermath(result: SetupReport, style: Style) -> str:
    if result.dry_run:
        return ""
    advice = [*result.next_steps, SEMANTIC_STEP] if result.semantic_available else result.next_steps
    steps = ["  - " + style.wrap(style.paint(step), 4).lstrip() for step in advice]
    return _joined(
        render_sync(result.history, style) if result.history else "",
        style.paint(f"History was not read. {result.history_error}", "red")
        if result.history_error
        else "",
        "\n".join([style.paint("To finish", "bold"), *steps]) if steps else "",
        _closing(result, style),
    )


def _closing(result: SetupReport, style: Style) -> str:
    if not (step := result.first_step):
        return "" if result.suggestions is None else _suggestions(result.suggestions, style)
    found = [f"{counted(store.items, 'item')} of {store.format}" for store in step.stores]
    if step.rules:
        found.insert(
            0, f"{counted(step.rules, 'rule')} in {counted(step.files, 'instruction file')}"
        )
    if result.suggestions:
        found.append(f"{counted(result.suggestions, 'suggestion')} in your history")
    said = ", ".join(found) or "no rules to import, and no suggestions in your history yet"
    return "\n".join(
        [
            style.wrap(style.paint(f"Found for {step.project}: {said}.")),
            f"{style.paint('Next:', 'bold')} {style.paint(f'`{step.command}` {step.purpose}.')}",
        ]
    )


def _suggestions(count: int, style: Style) -> str:
    if not count:
        return "Your history holds no suggestions yet."
    held = style.paint(counted(count, "suggestion"), "bold")
    return f"Your history already holds {held}. Review with `afore suggest`."


def _shown(path: Path, result: SetupReport) -> str:
    if result.project and path.is_relative_to(result.project):
        return path.relative_to(result.project).as_posix()
    if path.is_relative_to(result.home):
        return f"~/{path.relative_to(result.home).as_posix()}"
    return str(path)


def _joined(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))
