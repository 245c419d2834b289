"""A run: a task, and the tree of attempts that were made at it."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import StrEnum

from afore.base.values import field, frozen

RUN_ROOT = "root"
"""The parent of every attempt that starts afresh."""
MANUAL = "manual"
ID_RULE = "Start with a letter or digit, and use only those and . _ - (120 bytes at most)."

_ID = r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[^\W_][\w.-]*(?<!\.)"
_ID_BYTES = 120


class Goal(StrEnum):
    """Which way a score is better."""

    MAXIMIZE = "maximize"
    MINIMIZE = "minimize"

    def gain(self, score: float) -> float:
        """The score, turned so that more is better."""
        return score if self is Goal.MAXIMIZE else 0.0 - score


class AttemptOutcome(StrEnum):
    """How an evaluation ended. An error is one that reached no verdict."""

    SUCCESS = "success"
    FAILURE = "failure"
    ERROR = "error"


@frozen(kw_only=True)
class Evaluation:
    """What the evaluator made of one attempt."""

    score: float | None
    """Only an incorrect attempt may have none."""
    correct: bool
    outcome: AttemptOutcome
    cost: float = 1.0
    duration_ms: int = 0
    evaluated_at: datetime
    command: str | None = None
    """For a reader. afore never runs it."""
    ending: str | None = None
    """How the command ended, when not well: "exit status 2"."""
    diagnostics: str | None = None
    diagnostics_ref: str | None = None
    extra: Mapping[str, object] = field(default_factory=dict, repr=False)


@frozen(kw_only=True)
class Attempt:
    """One proposal, and once it is evaluated, its result."""

    id: str
    parent: str = RUN_ROOT
    order: int
    """Above that of every attempt known when it was made. Two branches may use one number."""
    proposal: str
    created_at: datetime
    artifact: str | None = None
    policy: str | None = None
    """What chose it, when that is not the run's policy."""
    evaluation: Evaluation | None = None
    extra: Mapping[str, object] = field(default_factory=dict, repr=False)

    @property
    def failed(self) -> bool:
        return self.evaluation is not None and not self.evaluation.correct


@frozen(kw_only=True)
class Run:
    """An experiment. Its attempts are in the order in which they were made."""

    id: str
    task: str
    evaluator: str
    """A name for how scores were measured. Runs are compared only under one."""
    goal: Goal = Goal.MAXIMIZE
    max_workers: int = 1
    policy: str = MANUAL
    workspace: str | None = None
    created_at: datetime
    finished_at: datetime | None = None
    attempts: tuple[Attempt, ...] = ()
    extra: Mapping[str, object] = field(default_factory=dict, repr=False)

    @property
    def unevaluated(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.evaluation is None]

    def follow_ups(self) -> dict[str, list[Attempt]]:
        """The attempts under each parent, in order."""
        children: dict[str, list[Attempt]] = {}
        for attempt in self.attempts:
            children.setdefault(attempt.parent, []).append(attempt)
        return children


def in_order(attempts: Iterable[Attempt]) -> tuple[Attempt, ...]:
    return tuple(sorted(attempts, key=lambda each: (each.order, each.created_at, each.id)))


def best_of(attempts: Iterable[Attempt], goal: Goal) -> Attempt | None:
    """The first of the correct attempts with the best score."""
    gains = [
        (goal.gain(result.score), attempt)
        for attempt in attempts
        if (result := attempt.evaluation) and result.correct and result.score is not None
    ]
    return max(gains, key=lambda pair: pair[0])[1] if gains else None


def is_id(text: str) -> bool:
    """Whether `text` can be part of a ref, and the name of one file on every system."""
    return re.fullmatch(_ID, text) is not None and len(text.encode()) <= _ID_BYTES


def figure(number: float) -> str:
    """A score or a cost as it is shown."""
    return f"{number:.10g}"
