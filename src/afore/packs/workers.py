"""Sharing a pack among parallel workers, so that they do not all try the same thing."""

from collections.abc import Sequence

from afore.base.errors import UsageError
from afore.base.values import frozen
from afore.packs.selection import Verdict
from afore.records.model import Kind

MOST_WORKERS = 1000


@frozen
class Crew:
    """Workers are numbered from 1, and the first `guided` of them get direction."""

    workers: int
    guided: int

    @property
    def heading(self) -> str:
        return f"Workers: {self.workers}. Each gets every entry that is not marked for one of them."

    def deal(self, directional: Sequence[Sequence[str]]) -> dict[str, int]:
        """A worker for each ref. Bundles are dealt like cards, so each worker gets a good one."""
        if not self.guided:
            return {}
        return {
            ref: turn % self.guided + 1 for turn, refs in enumerate(directional) for ref in refs
        }


def crew_of(workers: int | None, guided: int | None) -> Crew | None:
    if workers is None:
        if guided is not None:
            raise UsageError("--guided needs --workers.")
        return None
    guided = 1 if guided is None else guided
    if not 1 <= workers <= MOST_WORKERS:
        raise UsageError(f"--workers is {workers}; it must be from 1 to {MOST_WORKERS:,}.")
    if not 0 <= guided <= workers:
        raise UsageError(f"--guided is {guided}; it must be from 0 to {workers}, as --workers is.")
    return Crew(workers, guided)


def is_directional(bundle: Sequence[Verdict]) -> bool:
    """Whether it suggests a way to go. All else is a guardrail, which binds whatever the way."""
    return all(v.card.kind in (Kind.LESSON, Kind.NOTE) and not v.is_critical for v in bundle)
