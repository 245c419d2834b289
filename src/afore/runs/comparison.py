"""Policies side by side over many runs. The newest runs are shown, and never rank."""

import math
from collections.abc import Iterator, Mapping, Sequence

from afore.base.errors import AforeError, UsageError
from afore.base.text import counted
from afore.base.values import frozen
from afore.runs.model import Goal, Run
from afore.runs.policies import Policy
from afore.runs.replay import ReplayTerms, replay

ENOUGH_RUNS = 5
"""With fewer, even winning every run happens by chance more than one time in twenty."""
_CHANCE = 0.05


@frozen(kw_only=True)
class Standing:
    """One policy's results. A run is scored when the policy found a correct attempt in it."""

    policy: str
    incumbent: bool
    train_scored: int
    train_mean: float | None
    holdout_scored: int
    holdout_mean: float | None
    wins: int
    losses: int
    """Training runs on which it did better, and worse, than the incumbent."""


@frozen(kw_only=True)
class PolicyComparison:
    """The ranking, best first, and reasons to doubt it."""

    evaluator: str
    goal: Goal
    incumbent: str
    budget: int
    holdout: int
    workers: int | None
    beta_cost: float
    beta_parallel: float
    train_runs: tuple[str, ...]
    holdout_runs: tuple[str, ...]
    ranking: tuple[Standing, ...]
    cautions: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def compare(
    runs: Sequence[Run],
    policies: Mapping[str, Policy],
    incumbent: str,
    terms: ReplayTerms,
    holdout: int,
) -> PolicyComparison:
    """Rank `policies`, among them the incumbent, on one or more finished runs."""
    _refuse_mixed(runs)
    if not 0 <= holdout <= (most := len(runs) - 1):
        raise UsageError(
            f"--holdout is {holdout}, and {counted(len(runs), 'finished run')} can be compared."
            " At least one has to remain for training.",
            hint=f"Use a --holdout from 0 to {most}." if most else "Use --holdout 0.",
        )
    runs = sorted(runs, key=lambda run: (run.finished_at, run.id))
    cut = len(runs) - holdout
    objectives = {
        name: [replay(run, name, policy, terms).objective for run in runs]
        for name, policy in policies.items()
    }
    standings = (_standing(name, incumbent, objectives, cut) for name in policies)
    ranking = tuple(sorted(standings, key=_merit, reverse=True))
    return PolicyComparison(
        evaluator=runs[0].evaluator,
        goal=runs[0].goal,
        incumbent=incumbent,
        holdout=holdout,
        **vars(terms),
        train_runs=tuple(run.id for run in runs[:cut]),
        holdout_runs=tuple(run.id for run in runs[cut:]),
        ranking=ranking,
        cautions=tuple(_cautions(runs[:cut], ranking, holdout)),
    )


def _refuse_mixed(runs: Sequence[Run]) -> None:
    for name in ("evaluator", "goal"):
        if len(values := sorted({getattr(run, name) for run in runs})) > 1:
            raise AforeError(
                f"The finished runs have {len(values)} {name}s: {', '.join(values)}.",
                hint=f"Choose one with --{name}.",
            )


def _standing(
    name: str, incumbent: str, objectives: Mapping[str, list[float | None]], cut: int
) -> Standing:
    own = objectives[name]
    train, held = ([each for each in part if each is not None] for part in (own[:cut], own[cut:]))
    rivals = zip(own[:cut], objectives[incumbent], strict=False)
    pairs = [(_comparable(ours), _comparable(theirs)) for ours, theirs in rivals]
    return Standing(
        policy=name,
        incumbent=name == incumbent,
        train_scored=len(train),
        train_mean=math.fsum(train) / len(train) if train else None,
        holdout_scored=len(held),
        holdout_mean=math.fsum(held) / len(held) if held else None,
        wins=sum(ours > theirs for ours, theirs in pairs),
        losses=sum(ours < theirs for ours, theirs in pairs),
    )


def _comparable(objective: float | None) -> float:
    """Without the noise of binary fractions, which must not break a tie."""
    return -math.inf if objective is None else float(f"{objective:.12g}")


def _merit(standing: Standing) -> tuple[int, float, bool, str]:
    mean = _comparable(standing.train_mean)
    return standing.train_scored, mean, standing.incumbent, standing.policy


def _cautions(train: Sequence[Run], ranking: Sequence[Standing], holdout: int) -> Iterator[str]:
    leader, incumbent = ranking[0], next(each for each in ranking if each.incumbent)
    if len(train) < ENOUGH_RUNS:
        yield (
            f"Too few runs to tell: {counted(len(train), 'training run')}, where {ENOUGH_RUNS}"
            " is the least that can rule out chance."
        )
    elif leader is not incumbent and _luck(leader.wins, leader.losses) > _CHANCE:
        yield (
            f"Too few runs to tell: {leader.policy} beat the incumbent on {leader.wins} and lost"
            f" on {leader.losses}, which may be chance."
        )
    if (tasks := len({" ".join(run.task.casefold().split()) for run in train})) > 1:
        yield (
            f"The means mix raw scores of {tasks} different tasks. Wins and losses are counted"
            " run by run, and do not."
        )
    if not holdout:
        yield "No run was held out, so nothing checks the ranking."
    elif _on_holdout(leader) < _on_holdout(incumbent):
        yield f"{leader.policy} leads on training runs, and trails the incumbent on the holdout."


def _on_holdout(standing: Standing) -> tuple[int, float]:
    return standing.holdout_scored, _comparable(standing.holdout_mean)


def _luck(wins: int, losses: int) -> float:
    """The sign test: how often a fair coin does at least this well."""
    tosses = wins + losses
    return sum(math.comb(tosses, heads) for heads in range(wins, tosses + 1)) / (1 << tosses)
