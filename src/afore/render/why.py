"""Why a file or a line is as it is, as text."""

from afore.base.strings import clip, counted
from afore.history.provenance.commits import Commit
from afore.history.provenance.fate import Fate
from afore.history.provenance.inquiry import Writer
from afore.history.provenance.motives import ReasonSource
from afore.history.provenance.shell_edits import step_on
from afore.history.titles import plan_heading
from afore.recall.why import Why
from afore.records.model import Importance, Status
from afore.records.stores import store_label
from afore.render.history import indented, render_diff
from afore.render.parts import Part, part_around
from afore.render.states import freshness_flag, work_phrase
from afore.render.style import Style

_MOST_LINES = 20
_MOST_DIFF_LINES = 16
_LONGEST_LINE = 200
_LONGEST_QUOTE = 400
_SOURCES = {
    ReasonSource.CONCLUSION: "from the turn's conclusion",
    ReasonSource.REMARK: "said just before",
    ReasonSource.PROPOSAL: "from the proposal",
    ReasonSource.PLAN: "from the plan",
    ReasonSource.COMMIT: "from the commit",
}


def render_why(result: Why, style: Style) -> str:
    blocks = [_heading(result, style), _records(result, style)]
    blocks += [_writer(writer, result, style) for writer in result.sessions]
    subject = {0: "this file", 1: "this line"}.get(len(result.lines), "these lines")
    if result.more:
        lead = "There may be more" if result.sessions else f"No edit read so far wrote {subject}"
        blocks.append(style.paint(f"{lead}; raise --limit.", "dim"))
    elif not result.sessions:
        blocks.append(
            f"No session in the archive wrote {subject}, as far as its edits and commands show."
        )
    return ("\n\n" if style.width else "\n").join(filter(None, blocks))


def _heading(result: Why, style: Style) -> str:
    source = result.lines_from and f"lines as in {_short_ref(result.lines_from)}"
    details = style.details(
        result.project or "no project", not result.exists and "not on disk", source
    )
    rows = [f"{style.paint(result.path, 'bold')} {details}"]
    standing = None
    for line in result.lines[:_MOST_LINES]:
        if standing != (line.commit, line.uncommitted) and (line.commit or line.uncommitted):
            rows.append(style.fold(_commit(line.commit, style)))
        standing = (line.commit, line.uncommitted)
        number = style.paint(f"{line.number:>4}", "dim")
        rows.append(f"{number}  {style.paint(_cut(line.text))}")
    if len(result.lines) > _MOST_LINES:
        rows.append(style.details(f"… {counted(len(result.lines) - _MOST_LINES, 'more line')}"))
    if not result.lines and (result.commit or result.uncommitted):
        pending = " (later changes are not committed yet)" if result.uncommitted else ""
        last = f"Last {_commit(result.commit, style)}{pending}"
        rows.append(style.fold(last if result.commit else _commit(None, style)))
    return "\n".join(rows)


def _short_ref(ref: str) -> str:
    return ref[: len("commit:") + 8] if ref.startswith("commit:") else ref


def _commit(commit: Commit | None, style: Style) -> str:
    if commit is None:
        return style.paint("not committed yet", "yellow")
    details = style.details(commit.author, f"{commit.time:%Y-%m-%d}")
    subject = style.paint(clip(commit.subject, 80))
    return f"commit {style.paint(commit.id[:8], 'yellow')} {subject} ({details})"


def _records(result: Why, style: Style) -> str:
    rows = []
    for record in result.records:
        flags = [record.importance] if record.importance is Importance.CRITICAL else []
        flags_text = "".join(style.paint(f" [{flag}]", "red") for flag in flags)
        status = record.status is not Status.ACTIVE and record.status
        source = record.shared and store_label(record.store, record.shared)
        details = style.details(record.kind, status, source)
        ref, title = style.paint(record.ref, "cyan"), style.paint(record.title, "bold")
        rows.append(style.fold(f"{ref}{flags_text} ({details}) {title}"))
        if flag := freshness_flag(record.freshness, record.observation):
            rows.append(style.wrap(style.paint(f"[{flag}]", "yellow"), 2))
        if record.summary and record.summary != record.title:
            rows.append(style.wrap(style.paint(clip(record.summary, _LONGEST_QUOTE)), 2))
    if result.more_records:
        rows.append(style.details(f"{counted(result.more_records, 'more record')}; raise --limit."))
    return "\n".join(rows)


def _writer(writer: Writer, result: Why, style: Style) -> str:
    numbers = ", ".join(map(str, writer.lines[:8])) + (", …" if len(writer.lines) > 8 else "")
    details = style.details(
        writer.agent,
        f"{writer.time:%Y-%m-%d %H:%M}",
        len(result.lines) > 1 and f"line{'s' if len(writer.lines) > 1 else ''} {numbers}",
        not result.project and writer.path != result.path and writer.path,
    )
    heading = f"{style.paint(writer.ref, 'cyan')} ({details}) {_state(writer, result, style)}"
    rows = [style.fold(heading)]
    for label, text, source in quotes(writer):
        quote = style.paint(text) + style.paint(f" ({source})" if source else "", "dim")
        rows.append(style.wrap(f"{style.paint(f'{label}:', 'dim')} {quote}", 2))
    if step := step_run(writer, result):
        rows.append(style.wrap(f"{style.paint('Ran:', 'dim')} {style.paint(step)}", 2))
    if writer.diff:
        rows.append(indented(_diff(writer, result, style)))
    if writer.commit or writer.uncommitted:
        rows.append(style.fold(f"  {_commit(writer.commit, style)}"))
    elif any(line.commit for line in result.lines if line.number in writer.lines):
        rows.append(style.wrap(style.details("This wrote again what an earlier commit added."), 2))
    return "\n".join(rows)


def quotes(writer: Writer) -> list[tuple[str, str, str | None]]:
    """What was asked and the reason: each with its label, and with where a reason was found."""
    earlier = filter(None, [writer.request, *writer.earlier_requests])
    said = [
        ("Asked", asked(writer), None),
        *(("Asked before", _gist(text), None) for text in earlier),
        ("Reason", writer.reason, _SOURCES[writer.reason_source] if writer.reason_source else None),
    ]
    return [(label, clip(text, _LONGEST_QUOTE), source) for label, text, source in said if text]


def step_run(writer: Writer, result: Why) -> str | None:
    """The part of the writer's shell command that changed the file."""
    step = writer.command and step_on(writer.command, writer.path).replace(writer.path, result.path)
    return step and clip(step, _LONGEST_LINE)


def intact_phrase(writer: Writer, result: Why) -> str | None:
    """A line that was read from the work tree is there, whatever became of the rest."""
    is_intact = writer.lines and result.exists and not result.lines_from
    if is_intact and writer.work.state in (Fate.CHANGED, Fate.GONE):
        subject = "lines" if writer.lines[1:] else "line"
        return f"{subject} still present; other parts of the edit changed"
    return None


def _state(writer: Writer, result: Why, style: Style) -> str:
    intact = intact_phrase(writer, result)
    return style.paint(f"[{intact}]", "green") if intact else work_phrase(writer.work, style)


def asked(writer: Writer) -> str | None:
    """The prompt, with what it agrees to if it is a short answer."""
    prompt = writer.prompt and _gist(writer.prompt)
    return f"{prompt} → {writer.proposal}" if writer.proposal else prompt


def _gist(prompt: str) -> str:
    heading = plan_heading(prompt)
    return f"Implement the plan: {heading}" if heading else prompt


def diff_part(writer: Writer, result: Why, most: int) -> Part:
    """The start of the diff, or the part of it around the first line asked about."""
    lines = writer.diff.split("\n")
    wanted = [line.text.strip() for line in result.lines if line.number in writer.lines]
    added = [line[1:].strip() if line[:1] == "+" else None for line in lines]
    # A brace or a blank line is in many places, so the rarest of them shows the way.
    rarest = min((text for text in wanted if text in added), key=added.count, default=None)
    at = 0 if rarest is None else added.index(rarest)
    return part_around([_cut(line) for line in lines], at, most)


def _diff(writer: Writer, result: Why, style: Style) -> str:
    part = diff_part(writer, result, _MOST_DIFF_LINES)
    text = render_diff(part.text, style)
    if rest := part.before + part.after:
        text += "\n" + style.details(f"… {counted(rest, 'more line')}: afore show {writer.ref}")
    return text


def _cut(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"
