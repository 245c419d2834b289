"""Episodes as text: in a line, in three, and in full."""

from collections.abc import Iterable

from afore.base.strings import clip, counted
from afore.history.failures.episodes import Outcome
from afore.history.failures.reports import EpisodeBrief, EpisodeReport, Fix
from afore.history.failures.wording import (
    changes_line,
    commit_line,
    diff_lines,
    failure_line,
    fix_line,
    fix_subject,
    verdict,
)
from afore.render.style import Style

_LOOKS = {Outcome.FIXED: "green", Outcome.OPEN: "red"}
# A change that afore cannot see, or one made outside the session, looks the same as a flaky test.
_LABELS = {Outcome.FLAKY: "passed"}
_DIFF_LOOKS = {"+": "green", "-": "red"}


def outcome_word(episode: EpisodeBrief) -> str:
    return _LABELS.get(episode.outcome, episode.outcome)


def _outcome_label(episode: EpisodeBrief, style: Style) -> str:
    return style.paint(outcome_word(episode), _LOOKS.get(episode.outcome, "yellow"))


def episode_lines(episode: EpisodeBrief, style: Style, *, with_ref: bool = True) -> list[str]:
    """Two or three lines: what failed, what was changed, and how that ended."""
    lines = [f"{style.paint('failed:', 'dim')} {style.paint(failure_line(episode))}"]
    if episode.fixes:
        label = style.paint("fix:" if episode.verified else "tried:", "dim")
        lines.append(f"{label} {style.paint(changes_line(episode))}")
    ending = style.details(verdict(episode), commit_line(episode), with_ref and episode.ref)
    return [*lines, f"{_outcome_label(episode, style)}: {ending}"]


def episode_marks(episodes: Iterable[EpisodeBrief]) -> dict[str, str]:
    """By ref, a note for the events of a timeline that open and close episodes."""
    marks = {}
    for episode in episodes:
        marks[episode.ref] = f"[episode: {outcome_word(episode)}]"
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
    lines = [f"{heading} {_outcome_label(episode, style)} {style.details(episode.date, times)}"]
    lines += entry("ask", episode.ask) + entry("command", episode.command)
    lines += entry("error", episode.error)
    for attempt in episode.attempts:
        lines += entry("not enough", "; ".join(map(fix_line, attempt.fixes)))
        lines += entry("then", attempt.error if attempt.error != episode.error else None)
    lines += entry("diagnosis", episode.diagnosis)
    for before, fix in zip([None, *episode.fixes], episode.fixes, strict=False):
        is_first = before is None or fix.later_error != before.later_error
        lines += entry("next error", fix.later_error if is_first else None)
        label = _change_label(episode, fix, is_first=is_first)
        lines += entry(label, f"{_at(fix.ref)} {fix_subject(fix)}")
        lines += [f"    {style.paint(line, _DIFF_LOOKS.get(line[:1]))}" for line in diff_lines(fix)]
    if episode.more_fixes:
        lines += entry("and", counted(episode.more_fixes, "more change"))
    lines += entry("outcome", f"{_at(episode.verification or '')} {verdict(episode)}")
    if commit := episode.commit:
        lines += entry("commit", f"{_at(commit.ref)} {commit.sha} {commit.subject}")
    return "\n".join(lines)


def _change_label(episode: EpisodeReport, fix: Fix, *, is_first: bool) -> str:
    """One pass after several changes does not show that each was needed. The likeliest is first."""
    if episode.verification and int(_at(fix.ref)[1:]) > int(_at(episode.verification)[1:]):
        return "reworked after the pass"
    if not is_first:
        return "also changed"
    return "fix" if episode.verified else "tried"


def _at(ref: str) -> str:
    return "".join(ref.partition("@")[1:])
