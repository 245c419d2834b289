"""Looking failures up by their signature."""

from collections import Counter

from afore.actions.archived import Archived
from afore.actions.episodes import EpisodeBrief, EpisodeReader
from afore.archive.outlines import Occurrence, episode_called, occurrences
from afore.archive.sessions import SessionFilter, sessions_at
from afore.history.episodes import Episode, Outcome, Round
from afore.history.signatures import error_lines


def earlier_fixes(
    history: Archived, wanted: SessionFilter, error: str, limit: int = 3
) -> list[EpisodeBrief]:
    """The verified fixes of this error, best first. `wanted` is usually `scope.sessions`."""
    briefs = (fix_of(history, seen) for seen in fixed_before(history, wanted, error)[:limit])
    return list(filter(None, briefs))


def fixed_before(history: Archived, wanted: SessionFilter, error: str) -> list[Occurrence]:
    """One for each session: those that share the most errors with the text, then the latest."""
    lines = error_lines(error)
    # A test's name, say, does not identify a failure whose exception is known.
    signatures = [line.signature for line in lines if line.rank == lines[0].rank]
    found = occurrences(history.archive, wanted, signatures) if signatures else []
    fixed = [seen for seen in found if seen.outcome is Outcome.FIXED]
    shared = Counter((seen.session, seen.episode) for seen in fixed)
    best: dict[int, Occurrence] = {}
    for seen in sorted(fixed, key=lambda seen: -shared[seen.session, seen.episode]):
        best.setdefault(seen.session, seen)
    return list(best.values())


def fix_of(history: Archived, seen: Occurrence) -> EpisodeBrief | None:
    """The episode from the last time that it showed this error. Every change since then counts."""
    session = sessions_at(history.archive, [seen.session]).get(seen.session)
    episode = episode_called(history.archive, seen.session, seen.episode)
    if session is None or episode is None:
        return None
    rounds = [part for part in episode.rounds if part.failure >= seen.failure]
    since = Round(rounds[0].call, seen.failure, [n for part in rounds for n in part.changes])
    rest = Episode([since], episode.verification, episode.commit)
    return EpisodeReader(history, session).brief(rest, signature=seen.signature)
