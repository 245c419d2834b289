"""Sessions, timelines, recaps, commits and plans, as text."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from afore.agents.edits import NO_RESULT, NOT_APPLIED
from afore.agents.events import EventKind
from afore.base.strings import clip, counted
from afore.history.failures.reports import EpisodeReport
from afore.history.listing import (
    CommitSummary,
    Listing,
    PlanSummary,
    ProjectList,
    SessionList,
    SessionSummary,
)
from afore.history.model import Counts
from afore.history.timeline import ChildSession, Timeline, TimelineEvent
from afore.render.episodes import episode_lines, episode_marks, render_episode
from afore.render.style import Style
from afore.text.escapes import without_controls

if TYPE_CHECKING:
    from afore.history.recap import OpenFailure, Recap, SessionRecap

_FOLDED_LINES = 12
_FOLDED_CHARACTERS = 1200
_NEVER_FOLDED_CHARACTERS = 6000
_LOOKS = {
    EventKind.PROMPT: "green",
    EventKind.REPLY: "blue",
    EventKind.COMMAND: "magenta",
    EventKind.EDIT: "magenta",
    EventKind.TOOL: "magenta",
}
_DIFF_LOOKS = {"+": "green", "-": "red", "=": "bold", "@": "cyan"}

_LANGUAGES = {EventKind.COMMAND: "sh", EventKind.EDIT: "diff"}

_NOUNS = {
    "files": "file",
    "commits": "commit",
    "open_failures": "open failure",
    "unfinished": "plan item",
}

_MOST_FOLDERS = 4
_MOST_CHILDREN = 10
_BOXES = {"completed": "[x]", "done": "[x]", "in_progress": "[>]", "cancelled": "[-]"}


def render_sessions(result: SessionList, style: Style) -> str:
    if not result.total:
        return f"No sessions in {result.project or 'any project'}."
    rows = [
        [
            style.paint(item.ref, "cyan"),
            f"{item.ended:%Y-%m-%d}",
            item.agent,
            *([] if result.project else [style.paint(item.project or "(no project)")]),
            style.paint(clip(_title(item), (style.width or 102) - 2)),
        ]
        for item in result.items
    ]
    return "\n".join(filter(None, [style.table(rows), more_line(len(rows), result.total, style)]))


def more_line(shown: int, total: int, style: Style) -> str:
    return style.paint(f"{total - shown:,} more; raise --limit.", "dim") if shown < total else ""


def render_timeline(result: Timeline, style: Style, *, whole: bool = False) -> str:
    """Long texts are folded, unless `whole` is set or the ref names that event."""
    blocks = [_heading(result.session, style)]
    is_start = result.focus is None and not result.offset
    blocks += [_children(result.children, style)] if result.children and is_start else []
    blocks += [render_episode(result.episode, style)] if result.episode else []
    marks = episode_marks(result.episodes)
    for event in result.events:
        is_focus = event.number == result.focus
        mark = marks.get(event.ref, "")
        blocks.append(_event(event, style, mark, whole=whole or is_focus, is_focus=is_focus))
    if result.events and len(result.events) < result.total:
        first, last = result.offset + 1, result.offset + len(result.events)
        span = f"Events {first:,} to {last:,} of {result.total:,}."
        following = f" Next: afore show {result.session.ref} --offset {result.next_offset}"
        blocks.append(style.paint(span + (following if result.next_offset else ""), "dim"))
    elif not result.events:
        blocks.append(f"No events here; the session has {result.total:,} of these kinds.")
    return ("\n\n" if style.width else "\n").join(blocks)


def render_diff(diff: str, style: Style) -> str:
    return "\n".join(style.paint(line, _DIFF_LOOKS.get(line[:1])) for line in diff.split("\n"))


def indented(text: str, indent: int = 4) -> str:
    return "\n".join(" " * indent + line if line else "" for line in text.split("\n"))


def _outcome_of(event: TimelineEvent) -> str:
    """How a call or its output ended. Empty if it went well."""
    if event.applied is False:
        return NOT_APPLIED
    if event.kind is EventKind.EDIT and event.applied is None:
        return NO_RESULT
    return f"exit {event.exit_code}" if event.exit_code else "failed" if event.failed else ""


def edits_phrase(counts: Counts) -> str:
    edits = counted(counts.edits, "edit")
    return f"{counts.unapplied_edits:,} of {edits} not applied" if counts.unapplied_edits else edits


def _children(children: Sequence[ChildSession], style: Style) -> str:
    rows = [
        f"{child.relation}: {style.paint(child.ref, 'cyan')} {style.paint(clip(child.title, 60))}"
        for child in children[:_MOST_CHILDREN]
    ]
    rest = len(children) - len(rows)
    return "\n".join([*rows, style.details(f"and {rest:,} more")] if rest else rows)


def _title(session: SessionSummary) -> str:
    return f"({session.relation}) {session.title}" if session.relation else session.title


def _heading(session: SessionSummary, style: Style) -> str:
    details = style.details(
        session.agent,
        session.project or f"no project ({session.cwd or 'folder unknown'})",
        session.branch,
        f"{session.started:%Y-%m-%d %H:%M}",
        session.parent and f"{session.relation} of {session.parent}",
        not session.transcript_exists and "only in the archive",
        bool(session.counts.unapplied_edits) and edits_phrase(session.counts),
    )
    title = style.paint(session.title or "(untitled)", "bold")
    return style.fold(f"{title}\n{style.paint(session.ref, 'cyan')} {details}")


def _event(event: TimelineEvent, style: Style, mark: str, *, whole: bool, is_focus: bool) -> str:
    heading = [
        style.paint(f"@{event.number}", "match" if is_focus else "cyan"),
        style.paint(event.kind, _LOOKS.get(event.kind, "dim")),
        style.paint(_outcome_of(event), "red" if event.failed or event.applied is False else "dim"),
        style.details(
            event.kind is not EventKind.OUTPUT and event.tool, f"{event.time:%m-%d %H:%M}"
        ),
        style.paint(mark, "yellow"),
    ]
    text, rest = (event.diff or event.text).strip("\n"), ""
    if not whole:
        text, rest = _folded(text, is_talk=event.kind in (EventKind.PROMPT, EventKind.REPLY))
    body = render_diff(text, style) if event.diff else style.paint(text)
    if rest:
        body += "\n" + style.paint(f"… {rest} more: afore show {event.ref}", "dim")
    body = indented(body, 4 if style.width else 2)
    if event.kind in (EventKind.PROMPT, EventKind.REPLY, EventKind.THINKING):
        body = style.fold(body, hang=0)
    return "\n".join(filter(None, [" ".join(filter(None, heading)), body]))


def _folded(text: str, *, is_talk: bool) -> tuple[str, str]:
    """The start of a long text, and how much of it is left out."""
    if is_talk:
        kept = text[:_NEVER_FOLDED_CHARACTERS]
    else:
        kept = "\n".join(text[:_FOLDED_CHARACTERS].split("\n")[:_FOLDED_LINES])
    if len(text) - len(kept) < 200:
        return text, ""
    lines = text.count("\n", len(kept))
    return kept, counted(lines, "line") if lines else counted(len(text) - len(kept), "character")


def session_markdown(timeline: Timeline) -> str:
    """A session as a Markdown document, whose structure no stored text can change."""
    session = timeline.session
    facts = {
        "Agent": session.agent,
        "Project": session.project,
        "Folder": session.cwd,
        "Branch": session.branch,
        (session.relation or "").capitalize() + " of": session.parent,
        "Time": f"{session.started:%Y-%m-%d %H:%M} to {session.ended:%Y-%m-%d %H:%M %Z}",
    }
    blocks = [
        f"<!-- afore {_inline(session.ref)} -->\n# {_inline(session.title or '(untitled)')}",
        "\n".join(
            f"- {name}: {_inline(value)}"
            for name, value in {"Ref": session.ref, **facts}.items()
            if value
        ),
        *map(_session_event, timeline.events),
    ]
    return "\n\n".join(blocks) + "\n"


def _session_event(event: TimelineEvent) -> str:
    tool = event.tool if event.kind is not EventKind.OUTPUT else None
    details = [f"@{event.number} {event.kind}", tool, _outcome_of(event), f"{event.time:%H:%M}"]
    level = "##" if event.kind is EventKind.PROMPT else "###"
    heading = f"{level} {_inline(' · '.join(filter(None, details)))}"
    text = without_controls(event.diff or event.text).strip("\n")
    if not text:
        return heading
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{heading}\n\n{fence}{_LANGUAGES.get(event.kind, 'text')}\n{text}\n{fence}"


def _inline(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#&~]", r"\\\g<0>", " ".join(without_controls(text).split()))


def render_recap(result: "Recap", style: Style) -> str:
    where = (result.project or "all projects") + (f" since {result.since}" if result.since else "")
    blocks = []
    if result.not_indexed:
        warning = f"Later work may be missing. Not indexed yet: {result.not_indexed.describe()}."
        blocks.append(style.paint(warning, "yellow"))
    if not result.total:
        besides = " besides this one" if result.own_session_left_out else ""
        looked = f"Looked at the history of {', '.join(result.agents)}."
        hint = " `afore list projects` shows where there are some." if result.project else ""
        blocks.append(style.paint(f"No sessions in {where}{besides}. {looked}{hint}"))
        return style.fold("\n".join(blocks), hang=0)
    blocks.append(style.paint(f"Recap of {where}, as of {result.today}; latest first.", "bold"))
    blocks += [_session(item, style, show_project=not result.project) for item in result.items]
    if left := result.total - len(result.items):
        refs = ", ".join(result.omitted) + (", …" if left > len(result.omitted) else "")
        more = f"Left out: {counted(left, 'session')} ({refs}). Raise --limit or --budget."
        blocks.append(style.fold(style.paint(more, "dim")))
    return ("\n\n" if style.width else "\n").join(blocks)


def _failure(failure: "OpenFailure") -> tuple[str, str]:
    text = f"`{failure.command}`: {failure.error} ({failure.ref})"
    if failure.passed_later:
        return "was open", f"{text}; the same checks have since passed ({failure.passed_later})"
    return "failing", text


def left_out_phrase(item: "SessionRecap") -> str:
    return ", ".join(counted(count, _NOUNS[kind]) for kind, count in item.left_out.items())


def _session(item: "SessionRecap", style: Style, *, show_project: bool) -> str:
    entries = [
        *(("asked", ask) for ask in item.asks),
        ("last said" if item.is_cut_short else "answered", item.answer or "(no answer followed)"),
        ("changed", ", ".join(item.files)),
        *(("commit", f"{commit.sha} {commit.subject}") for commit in item.commits),
        *map(_failure, item.open_failures),
        *(("doing" if i.status == "in_progress" else "to do", i.text) for i in item.unfinished),
        ("left out", left_out_phrase(item)),
    ]
    details = style.details(
        item.agent, show_project and item.project, item.branch, f"{item.ended:%Y-%m-%d %H:%M}"
    )
    lines = [style.fold(f"{style.paint(item.ref, 'cyan')} ({details})")]
    for label, text in entries:
        look = "red" if label == "failing" else "dim"
        if text:
            lines.append(style.wrap(f"{style.paint(label + ':', look)} {style.paint(text)}", 2))
    if item.resume:
        from afore.history.recap import NO_FOLDER  # noqa: PLC0415 - `show` needs none of that module

        # Never folded, so that it can be pasted.
        note = style.paint(NO_FOLDER if item.lacks_folder else "", "yellow")
        lines.append(f"  {style.paint('resume:', 'dim')} {style.paint(item.resume)}{note}")
    return "\n".join(lines)


def render_episodes(result: Listing[EpisodeReport], style: Style) -> str:
    blocks = [
        "\n".join(
            [
                _work_heading(result, item, style),
                *(style.wrap(line, 2) for line in episode_lines(item, style, with_ref=False)),
            ]
        )
        for item in result.items
    ]
    return _listing(result, "episodes", blocks, style)


def render_commits(result: Listing[CommitSummary], style: Style) -> str:
    rows = [
        [
            style.paint(item.sha, "yellow"),
            str(item.date),
            *([] if result.project else [style.paint(item.project or "(no project)")]),
            style.paint(item.branch or "-"),
            style.paint(item.subject),
            style.paint(item.ref, "cyan"),
        ]
        for item in result.items
    ]
    return _listing(result, "commits", [style.table(rows)], style)


def render_plans(result: Listing[PlanSummary], style: Style) -> str:
    blocks = [
        "\n".join(
            [
                f"{_work_heading(result, plan, style)} {style.paint(plan.title, 'bold')}",
                *(style.paint(f"  {_BOXES.get(i.status, '[ ]')} {i.text}") for i in plan.items),
            ]
        )
        for plan in result.items
    ]
    return _listing(result, "plans", blocks, style)


def _folders(folders: tuple[str, ...]) -> str:
    """The latest few. With a worktree for each task, a project has had hundreds."""
    shown, rest = ", ".join(folders[-_MOST_FOLDERS:]), len(folders) - _MOST_FOLDERS
    return f"{shown} and {rest} more" if rest > 0 else shown


def render_projects(result: ProjectList, style: Style) -> str:
    rows = [
        [
            style.paint(item.name, "bold"),
            style.paint(item.id, "dim"),
            f"{item.last_activity:%Y-%m-%d}" if item.last_activity else "-",
            counted(item.sessions, "session"),
            ", ".join(item.agents) or "-",
            style.paint(_folders(item.folders)),
        ]
        for item in result.items
    ]
    unplaced = [
        [
            style.paint(item.folder or "(folder unknown)"),
            f"{item.last_activity:%Y-%m-%d}",
            counted(item.sessions, "session"),
            ", ".join(item.agents),
        ]
        for item in result.unplaced
    ]
    blocks = [
        style.table(rows) if result.total else "No projects are known.",
        more_line(len(rows), result.total, style),
        "Sessions in no project:" if result.total_unplaced else "",
        style.table(unplaced),
        more_line(len(unplaced), result.total_unplaced, style),
    ]
    return "\n".join(filter(None, blocks))


def _work_heading(result: Listing[Any], item: EpisodeReport | PlanSummary, style: Style) -> str:
    details = style.details(item.agent, not result.project and item.project, item.date)
    return f"{style.paint(item.ref, 'cyan')} ({details})"


def _listing(result: Listing[Any], things: str, blocks: list[str], style: Style) -> str:
    if not result.total:
        where = result.project or "all projects"
        return f"No {things} found in {counted(result.sessions, 'session')} of {where}."
    more = more_line(len(result.items), result.total, style)
    return ("\n\n" if style.width else "\n").join(filter(None, [*blocks, more]))
