"""What a policy is shown, and the three that are built in."""

from collections.abc import Callable, Iterable, Mapping

from afore.base.values import frozen
from afore.runs.model import RUN_ROOT, AttemptOutcome, Goal


@frozen(kw_only=True)
class RevealedAttempt:
    """An attempt as a policy sees it. Its place and time in the run would tell of the others."""

    id: str
    parent: str
    depth: int
    """0 under the root."""
    proposal: str
    score: float | None
    gain: float | None
    """The score, negated when the goal is to minimize."""
    correct: bool
    outcome: AttemptOutcome
    cost: float
    duration_ms: int


@frozen(kw_only=True)
class PolicyView:
    """All that a policy is given. It does not even say which attempts have a follow-up."""

    goal: Goal
    revealed: tuple[RevealedAttempt, ...]
    """In the order in which they were revealed."""
    round: int
    """From 1."""
    slots: int
    """How many attempts this round may reveal."""
    budget_left: int


Policy = Callable[[PolicyView], Iterable[str]]
"""Says where to go on, best first: ids of revealed attempts, and `RUN_ROOT` for a fresh start."""


def breadth(view: PolicyView) -> list[str]:
    """Fresh starts, then the shallowest."""
    return [RUN_ROOT, *(each.id for each in sorted(view.revealed, key=lambda a: (a.depth, a.id)))]


def depth(view: PolicyView) -> list[str]:
    """The deepest, then fresh starts."""
    return [*(each.id for each in _deepest_first(view)), RUN_ROOT]


def score_greedy(view: PolicyView) -> list[str]:
    """The best correct attempts, then fresh starts, then the incorrect ones."""
    attempts = _deepest_first(view)
    correct = sorted((each for each in attempts if each.correct), key=lambda a: -(a.gain or 0))
    return [*(each.id for each in correct), RUN_ROOT, *(a.id for a in attempts if not a.correct)]


def _deepest_first(view: PolicyView) -> list[RevealedAttempt]:
    return sorted(view.revealed, key=lambda attempt: -attempt.depth)


POLICIES: Mapping[str, Policy] = {"breadth": breadth, "depth": depth, "score-greedy": score_greedy}
