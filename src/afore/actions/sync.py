"""Bring the archive and the indexes up to date."""

from functools import partial

from afore.actions.capture.backlog import find_backlog
from afore.actions.capture.reading import Harvest, Progress
from afore.actions.capture.steps import capture, rescue_archive, skip_warnings
from afore.actions.capture.upkeep import announce_exclusions, apply_retention, retention_days
from afore.actions.catalog import open_catalog
from afore.actions.meaning.syncing import (
    Embedded,
    SemanticRequest,
    check_request,
    planned,
    sync_meaning,
)
from afore.archive.connection import DamagedArchiveError, read_archive
from afore.archive.ledger import Skipped
from afore.archive.totals import AgentTotals, totals_by_agent
from afore.base.environment import Environment
from afore.base.values import frozen


@frozen
class SyncReport:
    """What a sync read, and what the archive holds after it."""

    transcripts_read: int
    bytes_read: int
    sessions_changed: int
    events_added: int
    skipped: tuple[Skipped, ...]
    """What this sync could not use."""
    agents: tuple[AgentTotals, ...]
    sessions: int
    unplaced_sessions: int
    records: int
    sessions_expired: int
    """How many were erased for being older than `retention_days`."""
    semantic: Embedded | None
    """None while semantic search is off."""
    dry_run: bool
    warnings: tuple[str, ...]


def sync(
    env: Environment,
    *,
    rebuild: bool = False,
    dry_run: bool = False,
    progress: Progress | None = None,
    semantic: SemanticRequest | None = None,
) -> SyncReport:
    """Read what the agents have written since last time. It is safe to interrupt and to repeat.

    With `rebuild`, every transcript is read again and the indexes are made anew. The archive
    loses nothing by it, and no ref changes.
    """
    semantic, of_meaning = semantic or SemanticRequest(), list[str]()
    check_request(env, semantic)
    rescued, announced = [], list[str]()
    retention_days(env)  # A wrong setting stops the sync before anything is stored.
    if dry_run:
        with read_archive(env.afore_home) as archive:
            sizes = [unread.size for unread in find_backlog(env, archive, everything=rebuild)]
        harvest = Harvest(len(sizes), sum(sizes))
    else:
        read = partial(capture, env, rebuild=rebuild, retry_placing=True, progress=progress)
        try:
            announced = announce_exclusions(env)
            harvest = read()
        except DamagedArchiveError:
            rescued.append(rescue_archive(env))
            harvest = read()
    expired, unscrubbed = apply_retention(env, dry_run=dry_run)
    notices = (*rescued, *announced, *(unscrubbed or harvest.unscrubbed))
    records, warnings = (0, ()) if dry_run else _refresh_records(env, rebuild=rebuild)
    # Last, so that words can be searched while a long backlog is embedded.
    embedded = (
        planned(env, semantic)
        if dry_run
        else sync_meaning(env, semantic, of_meaning, rebuild=rebuild)
    )
    with read_archive(env.afore_home) as archive:
        agents = totals_by_agent(archive)
    return SyncReport(
        transcripts_read=harvest.transcripts,
        bytes_read=harvest.bytes,
        sessions_changed=len(harvest.sessions),
        events_added=harvest.events,
        skipped=tuple(harvest.skipped),
        agents=agents,
        sessions=sum(agent.sessions for agent in agents),
        unplaced_sessions=sum(agent.unplaced_sessions for agent in agents),
        records=records,
        sessions_expired=expired,
        semantic=embedded,
        dry_run=dry_run,
        warnings=(*notices, *skip_warnings(harvest.skipped), *warnings, *of_meaning),
    )


def _refresh_records(env: Environment, *, rebuild: bool) -> tuple[int, tuple[str, ...]]:
    with open_catalog(env) as catalog:
        if rebuild:
            catalog.rebuild()
        return catalog.count(), tuple(catalog.warnings)
