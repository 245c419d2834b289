"""Episodes as text: in a line, in three, and in full."""

from collections.abc import Iterable

from afore.actions.episodes import EpisodeBrief, EpisodeReport, Fix
from afore.base.text import clip, counted
from afore.history.episodes import Outcome
from afore.render.style import Style

_LOOKS = {Outcome.FIXED: "green", Outcome.OPEN: "red"}
VERDICTS = {
    Outcome.FIXED: "the same command then passed",
    Outcome.FLAKY: "passed again with no change in this session: flaky, or mended elsewhere",
    Outcome.UNVERIFIED: "the command was not seen to pass",
    Outcome.OPEN: "no fix, and the command was not seen to pass",
}
_DIFF_LOOKS = {"+": "green", "-": "red"}


def outcome_label(episode: EpisodeBrief, style: Style) -> str:
    return style.paint(episode.outcome, _LOOKS.get(episode.outcome, "yellow"))


def failure_line(episode: EpisodeBrief, style: Style) -> str:
    return style.paint(f"`{clip(episode.command, 70)}`: {clip(episode.error, 120) or 'no output'}")


def episode_lines(episode: EpisodeBrief, style: Style, *, with_ref: bool = True) -> list[str]:
    """Two or three lines: what failed, what was changed, and how that ended."""
    lines = [f"{style.paint('failed:', 'dim')} {failure_line(episode, style)}"]
    if episode.fixes:
        first, *others = episode.fixes
        elsewhere = dict.fromkeys(_subject(f) for f in others if _subject(f) != _subject(first))
        changes = [_in_short(first), *(f"also {clip(subject, 60)}" for subject in elsewhere)]
        changes += [f"{episode.more_fixes} more"] * bool(episode.more_fixes)
        label = style.paint("fix:" if episode.verified else "tried:", "dim")
        lines.append(f"{label} {style.paint('; '.join(changes))}")
    commit = episode.commit and f"commit {episode.commit.sha} {clip(episode.commit.subject, 60)}"
    verdict = style.details(VERDICTS[episode.outcome], commit, with_ref and episode.ref)
    return [*lines, f"{outcome_label(episode, style)}: {verdict}"]


def earlier_fix(episode: EpisodeBrief) -> str:
    """For an agent that has just met the same error."""
    heading = f"This error was fixed here before ({episode.agent}, {episode.date}, {episode.ref})."
    return "\n".join([heading, *episode_lines(episode, Style(), with_ref=False)])


def episode_marks(episodes: Iterable[EpisodeBrief]) -> dict[str, str]:
    """By ref, a note for the events of a timeline that open and close episodes."""
    marks = {}
    for episode in episodes:
        marks[episode.ref] = f"[episode: {episode.outcome}]"
        if episode.verification:
            marks[episode.verification] = f"[passes after failing at {_at(episode.ref)}]"
    return marks


def render_episode(episode: EpisodeReport, style: Style) -> str:
    def entry(label: str, text: str | None) -> list[str]:
        return (
            [f"  {style.paint(label + ':', 'dim')} {style.paint(clip(text, 800))}"] if text else []
        )

    times = episode.failures > 1 and f"failed {counted(episode.failures, 'time')}"
    heading = f"{style.paint('Episode', 'bold')} {style.paint(episode.ref, 'cyan')}"
    lines = [f"{heading} {outcome_label(episode, style)} {style.details(episode.date, times)}"]
    lines += entry("ask", episode.ask) + entry("command", episode.command)
    lines += entry("error", episode.error)
    for attempt in episode.attempts:
        lines += entry("did not hold", "; ".join(map(_in_short, attempt.fixes)))
        lines += entry("then", attempt.error if attempt.error != episode.error else None)
    lines += entry("diagnosis", episode.diagnosis)
    for fix in episode.fixes:
        lines += entry("fix" if episode.verified else "tried", f"{_at(fix.ref)} {_subject(fix)}")
        lines += [f"    {style.paint(line, _DIFF_LOOKS.get(line[:1]))}" for line in _diff(fix)]
    lines += entry("and", counted(episode.more_fixes, "more change") * bool(episode.more_fixes))
    lines += entry("outcome", f"{_at(episode.verification or '')} {VERDICTS[episode.outcome]}")
    if commit := episode.commit:
        lines += entry("commit", f"{_at(commit.ref)} {commit.sha} {commit.subject}")
    return "\n".join(lines)


def _at(ref: str) -> str:
    return "".join(ref.partition("@")[1:])


def _subject(fix: Fix) -> str:
    return f"`{fix.command}`" if fix.command else ", ".join(fix.paths)


def _diff(fix: Fix) -> list[str]:
    lines = fix.diff.split("\n") if fix.diff else []
    return lines[1:] if len(fix.paths) == 1 else lines


def _in_short(fix: Fix) -> str:
    """The file, with the first line taken out and the first put in."""
    old, new = (
        clip(next((line[1:] for line in _diff(fix) if line[:1] == sign), ""), 80) for sign in "-+"
    )
    subject = clip(_subject(fix), 100)
    if old and new:
        return f"{subject}: `{old}` → `{new}`"
    return f"{subject}: {'added' if new else 'removed'} `{new or old}`" if old or new else subject
