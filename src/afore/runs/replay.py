"""What a policy would have found in a finished run, with a smaller budget."""

import math
from collections.abc import Iterable

from afore.base.errors import AforeError, UsageError
from afore.base.values import frozen
from afore.runs.fields import as_number
from afore.runs.model import RUN_ROOT, Attempt, Run
from afore.runs.policies import Policy, PolicyView, RevealedAttempt


@frozen
class ReplayTerms:
    """What a replay may spend, and how it is judged."""

    budget: int
    """In attempts revealed."""
    workers: int | None = None
    """Attempts in one round. None is the run's own number."""
    beta_cost: float = 0.0
    beta_parallel: float = 0.0

    def __post_init__(self) -> None:
        for name, count in (("budget", self.budget), ("number of workers", self.workers)):
            if count is not None and count < 1:
                raise UsageError(f"The {name} is {count}; it has to be 1 or more.")
        for name, beta in (("cost", self.beta_cost), ("parallel", self.beta_parallel)):
            if as_number(beta) is None or beta < 0:
                raise UsageError(f"--beta-{name} is {beta}; it has to be finite, and 0 or more.")


@frozen(kw_only=True)
class Replay:
    """One policy on one run."""

    run: str
    policy: str
    budget: int
    workers: int | None
    """As it was asked for."""
    workers_used: int
    beta_cost: float
    beta_parallel: float
    rounds: tuple[tuple[str, ...], ...]
    best_attempt: str | None
    best_score: float | None
    quality: float | None
    total_cost: float
    parallelism: float
    objective: float | None


def replay(run: Run, name: str, policy: Policy, terms: ReplayTerms) -> Replay:
    if run.finished_at is None:
        raise AforeError(
            f"run:{run.id} is not finished, and only a finished run can be replayed.",
            hint=f"afore run finish {run.id}",
        )
    workers = terms.workers or run.max_workers
    rounds = _rounds(run, policy, terms.budget, workers)
    seen = [attempt for each in rounds for attempt in each]
    best = max((a for a in seen if a.correct), key=lambda a: a.gain or 0, default=None)
    quality = best.gain if best else None
    cost = math.fsum(attempt.cost for attempt in seen)
    parallelism = len(seen) / len(rounds) if rounds else 0.0
    bonus = terms.beta_parallel * parallelism - terms.beta_cost * cost
    return Replay(
        run=run.id,
        policy=name,
        **vars(terms),
        workers_used=workers,
        rounds=tuple(tuple(attempt.id for attempt in each) for each in rounds),
        best_attempt=best.id if best else None,
        best_score=best.score if best else None,
        quality=quality,
        total_cost=cost,
        parallelism=parallelism,
        objective=None if quality is None else quality + bonus,
    )


def _rounds(run: Run, policy: Policy, budget: int, workers: int) -> list[list[RevealedAttempt]]:
    hidden = run.follow_ups()
    depths = {RUN_ROOT: -1}
    rounds: list[list[RevealedAttempt]] = []
    revealed: list[RevealedAttempt] = []
    while (left := budget - len(revealed)) and len(revealed) < len(run.attempts):
        slots = min(workers, left)
        view = PolicyView(
            goal=run.goal,
            revealed=tuple(revealed),
            round=len(rounds) + 1,
            slots=slots,
            budget_left=left,
        )
        places = _checked(policy(view), depths)
        opened = [attempt for place in places for attempt in hidden.get(place, ())][:slots]
        if not opened:
            break
        for attempt in opened:
            hidden[attempt.parent].pop(0)
            depths[attempt.id] = depths[attempt.parent] + 1
        rounds.append([_revealed(run, attempt, depths[attempt.id]) for attempt in opened])
        revealed += rounds[-1]
    return rounds


def _checked(answer: Iterable[str], known: dict[str, int]) -> list[str]:
    """The whole answer is taken at once, so that a generator cannot tell how much was needed."""
    places = [answer] if isinstance(answer, str) else list(answer)
    for place in places:
        if not isinstance(place, str) or place not in known:
            raise UsageError(
                f"The policy chose {place!r}, which is not {RUN_ROOT!r} or a revealed attempt's id."
            )
    return list(dict.fromkeys(places))


def _revealed(run: Run, attempt: Attempt, depth: int) -> RevealedAttempt:
    if (result := attempt.evaluation) is None:
        raise AforeError(f"run:{run.id}/{attempt.id} has no evaluation.")
    return RevealedAttempt(
        id=attempt.id,
        parent=attempt.parent,
        depth=depth,
        proposal=attempt.proposal,
        score=result.score,
        gain=None if result.score is None else run.goal.gain(result.score),
        correct=result.correct,
        outcome=result.outcome,
        cost=result.cost,
        duration_ms=result.duration_ms,
    )
