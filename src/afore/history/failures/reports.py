"""An episode in words, in brief or in full, and finding the ones that fixed an error."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date

from afore.agents.edits import diff_text
from afore.agents.events import EventKind
from afore.base.files import is_within
from afore.base.projects import Project
from afore.base.strings import clip
from afore.base.values import frozen, replace
from afore.history.archive.connection import Archive
from afore.history.archive.events import event_at, last_events, prompt_in_full, talk_between
from afore.history.archive.outlines import ending_of, episode_called, occurrences, stated_error
from afore.history.archive.sessions import sessions_at
from afore.history.commits import commits_in
from afore.history.failures.episodes import Ending, Episode, Occurrence, Outcome, Round
from afore.history.failures.runners import failing_line
from afore.history.failures.signatures import error_lines
from afore.history.model import Session, SessionFilter
from afore.history.opening import History
from afore.text.escapes import without_colours

_LINE, _PASSAGE, _DIFF = 300, 800, 1500
_BRIEF_FIXES, _MOST_FIXES, _MOST_ATTEMPTS = 2, 10, 5
_DIAGNOSIS_WITHIN_EVENTS, _FIXED_AT_ONCE_EVENTS = 36, 4
# snake_case, camelCase, a file's name, or a code such as TS2345.
_NAME_IN_CODE = re.compile(r"\b\w*(?:[^\W_]_\w|[a-z][A-Z]|\w\.[a-z]|[A-Z]\d\d)\w*")


@frozen
class Fix:
    """An edit that was applied, or a command that changed something."""

    ref: str
    paths: tuple[str, ...]
    """Relative to the project where they are in it."""
    diff: str | None
    command: str | None
    later_error: str | None = None
    """What it was made for, if the episode's own error had by then given way to another."""


@frozen
class Attempt:
    """Changes after which the command failed again."""

    fixes: tuple[Fix, ...]
    failure: str
    error: str


@frozen
class EpisodeCommit:
    """The first commit after a fix, if it holds the fixed files."""

    ref: str
    sha: str
    subject: str


@frozen(kw_only=True)
class EpisodeBrief:
    """What failed and what came of it. Texts are verbatim, and end in … where they are cut."""

    ref: str
    """The first failure."""
    verified: bool
    """Whether the failure was later seen to be over."""
    outcome: Outcome
    command: str
    """Empty for an error that the user pasted."""
    error: str
    signature: str | None
    fixes: tuple[Fix, ...]
    """The changes that bear on the failure, and were kept."""
    more_fixes: int
    failures: int
    verification: str | None
    commit: EpisodeCommit | None
    agent: str
    date: date
    ending: Ending | None = None
    """What showed that the failure was over."""


@frozen(kw_only=True)
class EpisodeReport(EpisodeBrief):
    """The whole of an episode."""

    session: str
    project: str | None
    ask: str | None
    diagnosis: str | None
    attempts: tuple[Attempt, ...]
    """The latest few."""


class EpisodeReader:
    """Puts the episodes of one session into words."""

    def __init__(self, history: History, session: Session) -> None:
        self._history = history
        self._archive = history.archive
        self._session = session
        self._project = history.projects.by_id(session.project) if session.project else None

    def brief(
        self, episode: Episode, most_fixes: int = _BRIEF_FIXES, signature: str | None = None
    ) -> EpisodeBrief:
        """`signature` picks the error to quote, of several in one output."""
        archive, session = self._archive, self._session
        failure = event_at(archive, session.row, episode.number)
        error, signature = error_of(archive, session.row, episode.number, signature)
        changes = episode.rounds[-1].changes
        command = text_at(archive, session.row, episode.rounds[0].call)
        return EpisodeBrief(
            ref=session.ref(episode.number),
            verified=episode.verification is not None,
            outcome=episode.outcome,
            command="" if episode.is_pasted else _cut(command, _LINE),
            error=error,
            signature=signature,
            fixes=tuple(
                replace(fix, later_error=self._later_error(episode, number, (error, signature)))
                for number in changes[:most_fixes]
                for fix in self._fixes([number])
            ),
            more_fixes=len(changes[most_fixes:]),
            failures=len(episode.rounds),
            verification=session.ref(episode.verification) if episode.verification else None,
            commit=self._commit(episode.commit) if episode.commit else None,
            agent=session.agent,
            date=self._history.env.local_time(failure.time if failure else session.ended).date(),
            ending=ending_of(archive, session.row, episode),
        )

    def report(self, episode: Episode) -> EpisodeReport:
        archive, session, rounds = self._archive, self._session, episode.rounds
        brief = self.brief(episode, _MOST_FIXES)
        asks = last_events(archive, session.row, EventKind.PROMPT, 1, episode.number + 1)
        tried = [(part, rounds[at + 1]) for at, part in enumerate(rounds[:-1]) if part.changes]
        return EpisodeReport(
            **vars(brief),
            session=session.ref(),
            project=self._project.name if self._project else None,
            ask=_cut(prompt_in_full(archive, asks[0]), _PASSAGE) if asks else None,
            diagnosis=self._diagnosis(rounds, brief.error),
            attempts=tuple(
                Attempt(
                    self._fixes(part.changes[:_MOST_FIXES]),
                    session.ref(following.failure),
                    error_of(archive, session.row, following.failure)[0],
                )
                for part, following in tried[-_MOST_ATTEMPTS:]
            ),
        )

    def _fixes(self, numbers: Sequence[int]) -> tuple[Fix, ...]:
        fixes = []
        for event in filter(None, (event_at(self._archive, self._session.row, n) for n in numbers)):
            changes = self._archive.changes(event)
            paths = dict.fromkeys(path for change in changes for path in change.paths)
            fixes.append(
                Fix(
                    self._session.ref(event.number),
                    tuple(short_path(path, self._project, self._session) for path in paths),
                    _cut(diff_text(changes), _DIFF) or None,
                    None if changes else _cut(self._archive.text(event), _LINE),
                )
            )
        return tuple(fixes)

    def _later_error(
        self, episode: Episode, change: int, own: tuple[str, str | None]
    ) -> str | None:
        failure = _failure_before(episode.rounds, change)
        if failure <= max(episode.number, min(episode.rounds[-1].changes)):
            return None  # Nothing that was kept had mended the first error yet.
        error, signature = error_of(self._archive, self._session.row, failure, own[1])
        return None if error == own[0] or (signature and signature == own[1]) else error

    def _commit(self, number: int) -> EpisodeCommit | None:
        made = commits_in(text_at(self._archive, self._session.row, number))
        return EpisodeCommit(self._session.ref(number), *made[0][:2]) if made else None

    def _diagnosis(self, rounds: Sequence[Round], error: str) -> str | None:
        """What the agent said between the failure and its fix, if it is surely about that."""
        if not rounds[-1].changes:
            return None
        fix = rounds[-1].changes[0]
        failure = _failure_before(rounds, fix)
        failed = event_at(self._archive, self._session.row, failure)
        end = min(fix, failure + _DIAGNOSIS_WITHIN_EVENTS)
        texts = [
            self._archive.text(event)
            for event in talk_between(self._archive, self._session.row, failure, end)
            if failed and event.turn == failed.turn
        ]
        # Plain words such as "test" or "expected" also turn up in talk of another failure.
        names = set(_NAME_IN_CODE.findall(error))
        naming = [text for text in texts if any(name in text for name in names)]
        chosen = naming or (texts if fix - failure <= _FIXED_AT_ONCE_EVENTS else [])
        return _cut(chosen[-1], _PASSAGE) if chosen else None


def _failure_before(rounds: Sequence[Round], change: int) -> int:
    return max(part.failure for part in rounds if part.failure < change or part is rounds[0])


def text_at(archive: Archive, session: int, number: int) -> str:
    """An event's text. Empty if it is no longer in the archive."""
    event = event_at(archive, session, number)
    return archive.text(event) if event else ""


def error_of(
    archive: Archive, session: int, number: int, signature: str | None = None
) -> tuple[str, str | None]:
    """The line that states a failure, and its signature; or else the output's last lines."""
    failure = event_at(archive, session, number)
    if failure is None:
        return "", None
    if stated := stated_error(archive, failure, signature):
        return _cut(stated[0], _LINE), stated[1]
    if summary := failing_line(archive.text(failure)):
        return _cut(summary, _LINE), None
    ending = without_colours(archive.text(failure).strip()[-2 * _LINE :])[-_LINE:]
    return "\n".join(ending.split("\n")[-3:]), None


def clip_error(error: str, limit: int) -> str:
    """One short line. The folders of a whole path at its start would leave no room for the rest."""
    return clip(re.sub(r"^(?:/|[A-Z]:\\)\S*([/\\][^/\\\s]+[:(]\d)", r"…\1", error), limit)


def short_path(path: str, project: Project | None, session: Session) -> str:
    """`path` from the root of the project, or else from where the session started."""
    roots = project.roots if project else filter(None, [session.cwd])
    root = max((root for root in roots if is_within(path, root)), key=len, default=None)
    return path[len(root) :].replace("\\", "/").lstrip("/") if root else path


def _cut(text: str, limit: int) -> str:
    text = text.strip()
    return text if len(text) <= limit else text[: limit - 1] + "…"


# Looking failures up by their signature.


def fixed_before(history: History, wanted: SessionFilter, error: str) -> list[Occurrence]:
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


def error_line(history: History, seen: Occurrence) -> str:
    """The line of the failure's output that states this error."""
    return error_of(history.archive, seen.session, seen.failure, seen.signature)[0]


def fix_of(history: History, seen: Occurrence, first: int = 0) -> EpisodeBrief | None:
    """The episode from the last time that it showed this error, with what was kept since.

    `first` is the number of the change to name before the others.
    """
    session = sessions_at(history.archive, [seen.session]).get(seen.session)
    episode = episode_called(history.archive, seen.session, seen.episode)
    if session is None or episode is None:
        return None
    rounds = [part for part in episode.rounds if part.failure >= seen.failure]
    changes = sorted((n for n in rounds[-1].changes if n > seen.failure), key=lambda n: n != first)
    since = Round(rounds[0].call, seen.failure, changes)
    rest = Episode([since], episode.verification, episode.commit)
    return EpisodeReader(history, session).brief(rest, signature=seen.signature)
