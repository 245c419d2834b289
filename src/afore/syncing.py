"""Bringing the archive, the indexes and the vectors up to date."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from afore.agents.registry import calling_agent
from afore.base.database import is_damaged
from afore.base.environment import Environment
from afore.base.errors import AforeError, BusyError, UsageError
from afore.base.locks import exclusive
from afore.base.remembering import drop_remembered
from afore.base.values import frozen
from afore.exchange.exchanging import Exchange, Exchanged, ExchangeRequest
from afore.history.capture.exclusions import stray_settings
from afore.history.capture.reading import (
    Progress,
    SyncCounts,
    capture,
    foresee,
    rescue_archive,
    skip_warnings,
)
from afore.history.capture.retention import (
    AGREEING,
    LargeExpiry,
    announce_exclusions,
    apply_retention,
    restore_expired,
    retention_days,
)
from afore.history.checkup import agent_totals
from afore.history.embedding import embed_events, queue_arrivals
from afore.history.model import AgentTotals, DamagedArchiveError, Skipped
from afore.history.opening import open_history
from afore.history.vectors import count_waiting
from afore.recall.commit_sources import CommitCounts, sync_commits
from afore.recall.in_runs import drop_orphaned_run_indexes
from afore.records.catalog import drop_orphaned_indexes, open_catalog
from afore.regrouping import share_out, undecided_holdings
from afore.semantic.cache import drop_cache, open_cache
from afore.semantic.loading import UnusableModelError, download_model, find_graph, load_model
from afore.semantic.switch import choose_model, chosen_model, downloaded_folder
from afore.sharing.copies import SharedStore, update_copies

if TYPE_CHECKING:
    from afore.semantic.model import Model

_VECTORS_A_COMMIT = 64


@frozen(kw_only=True)
class SemanticRequest:
    """What a sync is to change about semantic search."""

    on: bool | None = None
    """None leaves it as it is."""
    model: str | None = None
    """A folder that holds the model, which is then not fetched. It turns semantic search on."""
    progress: Callable[[int, int], None] | None = None
    """Called with the records and events that are embedded, and their total."""


@frozen
class Embedded:
    """What a sync with semantic search on has embedded."""

    model: Path
    records: int = 0
    events: int = 0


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
    rebuilt: bool
    dry_run: bool
    warnings: tuple[str, ...]
    commits_read: int = 0
    commits: int = 0
    """How many can be searched, in this project and in each that was searched before."""
    held_expiry: LargeExpiry | None = None
    """What `retention_days` erases only after a yes."""
    sessions_restored: int = 0
    """How many had expired, are within `retention_days` by now, and are read again."""
    shared: tuple[SharedStore, ...] = ()
    exchanges: tuple[Exchanged, ...] = ()


def sync(  # noqa: PLR0913 - one keyword for each option
    env: Environment,
    *,
    rebuild: bool = False,
    dry_run: bool = False,
    progress: Progress | None = None,
    semantic: SemanticRequest | None = None,
    yes: bool = False,
    fetch: bool = True,
    exchange: ExchangeRequest | None = None,
    commit_progress: Callable[[int, int], None] | None = None,
) -> SyncReport:
    """Read what the agents have written since last time. It is safe to interrupt and to repeat.

    With `rebuild`, every transcript is read again and the indexes are made anew. The archive
    loses nothing by it, and no ref changes. With `yes`, unless an agent is calling,
    `retention_days` erases even unusually many sessions. Without `fetch`, shared stores stay
    as they are. Without `exchange`, no place is used. `commit_progress` is told how many of a
    project's new commits have been read, and of how many.
    """
    semantic, of_meaning = semantic or SemanticRequest(), list[str]()
    _check_request(env, semantic)
    retention_days(env)  # A wrong setting stops the sync before anything is stored.
    announced: list[str] = []
    places = Exchange(env, exchange, rebuild=rebuild, dry_run=dry_run)
    if dry_run:
        with places.around_capture():
            counts, restored = foresee(env, rebuild=rebuild), restore_expired(env, dry_run=True)
    else:
        counts, restored, announced = _captured(env, progress, places, rebuild=rebuild)
        if rebuild:
            drop_remembered(env.afore_home)
    is_agreed = yes and not calling_agent(env)
    expired, held, unscrubbed = apply_retention(env, dry_run=dry_run, is_agreed=is_agreed)
    if held:
        refusal = " An agent's --yes does not count." if yes else ""
        announced.append(f"{held.describe()} {AGREEING}{refusal}")
    shared = update_copies(env, announced, dry_run=dry_run, anew=rebuild) if fetch else ()
    notices = (*stray_settings(env), *announced, *(unscrubbed or counts.unscrubbed))
    records, warnings = (0, ()) if dry_run else _refresh_records(env, rebuild=rebuild)
    commits = CommitCounts() if dry_run else sync_commits(env, commit_progress, rebuild=rebuild)
    warnings += (*commits.warnings, *places.warnings)
    # Last, so that words can be searched while a long backlog is embedded.
    embedded = (
        _planned(env, semantic)
        if dry_run
        else _sync_meaning(env, semantic, of_meaning, rebuild=rebuild)
    )
    with open_history(env, as_is=True, whole=True) as history:
        agents = agent_totals(history)
    return SyncReport(
        transcripts_read=counts.transcripts,
        bytes_read=counts.bytes,
        sessions_changed=len(counts.sessions),
        events_added=counts.events,
        skipped=tuple(counts.skipped),
        agents=agents,
        sessions=sum(agent.sessions for agent in agents),
        unplaced_sessions=sum(agent.unplaced_sessions for agent in agents),
        records=records,
        sessions_expired=expired,
        semantic=embedded,
        rebuilt=rebuild,
        dry_run=dry_run,
        warnings=(*notices, *skip_warnings(counts.skipped), *warnings, *of_meaning),
        commits_read=commits.read,
        commits=commits.searchable,
        held_expiry=held,
        sessions_restored=restored,
        shared=shared,
        exchanges=places.results,
    )


def _captured(
    env: Environment, progress: Progress | None, places: Exchange, *, rebuild: bool
) -> tuple[SyncCounts, int, list[str]]:
    """Also how many sessions were restored, and what to say of new exclusions or of damage."""
    read = partial(capture, env, rebuild=rebuild, retry_placing=True, progress=progress)
    announced: list[str] = []
    restored = 0
    try:
        announced = announce_exclusions(env)
        restored = restore_expired(env, dry_run=False)
        with places.around_capture():
            return read(), restored, announced
    except DamagedArchiveError:
        rescued = rescue_archive(env)
        with places.around_capture():
            return read(), restored, [rescued, *announced]


def _refresh_records(env: Environment, *, rebuild: bool) -> tuple[int, tuple[str, ...]]:
    recovered = share_out(env)
    drop_leftover_indexes(env)
    with open_catalog(env) as catalog:
        if rebuild:
            catalog.rebuild()
        undecided = (f"{each.describe()} See `afore doctor`." for each in undecided_holdings(env))
        return catalog.count(), (*recovered, *catalog.warnings, *undecided)


def drop_leftover_indexes(env: Environment) -> None:
    """Those of records and of runs in checkouts that are gone."""
    drop_orphaned_indexes(env)
    drop_orphaned_run_indexes(env.afore_home)


# Semantic search's part of a sync: turn it on or off, fetch the model, embed what waits.


def _check_request(env: Environment, request: SemanticRequest) -> None:
    if request.model is None:
        return
    if request.on is False:
        raise UsageError("--model turns semantic search on, and --no-semantic turns it off.")
    try:
        find_graph(env.path(request.model))
    except UnusableModelError as error:
        raise UsageError(error.message, hint="Without --model, `--semantic` fetches it.") from error


def _planned(env: Environment, request: SemanticRequest) -> Embedded | None:
    """What a dry run reports: the model that would be used."""
    folder = chosen_model(env.afore_home) if request.model is None else env.path(request.model)
    folder = folder or (downloaded_folder(env.afore_home) if request.on else None)
    return Embedded(folder) if folder and request.on is not False else None


def _sync_meaning(
    env: Environment, request: SemanticRequest, warnings: list[str], *, rebuild: bool
) -> Embedded | None:
    """None when semantic search is off, or could not be had, which `warnings` then says."""
    home = env.afore_home
    if request.on is False:
        choose_model(home, None)
    try:
        if request.on or request.model is not None:
            choose_model(home, _usable_folder(env, request.model))
        folder = chosen_model(home)
        model = folder and load_model(folder)
    except AforeError as error:
        state = "as it was" if chosen_model(home) else "off"
        warnings.append(
            f"Nothing was embedded, and semantic search is {state}. {error} {error.hint}"
        )
        return None
    if not (folder and model):
        return None
    try:
        with exclusive(home, "vectors", wait=0):
            return Embedded(folder, *_embed_mending(env, model, request, rebuild=rebuild))
    except BusyError:
        warnings.append("Another afore process is embedding, so this one left that to it.")
        return Embedded(folder)


def _usable_folder(env: Environment, named: str | None) -> Path:
    """The named folder; else the one in use, while its model runs; else afore's own copy."""
    if named is not None:
        load_model(env.path(named))
        return env.path(named)
    own = downloaded_folder(env.afore_home)
    with exclusive(env.afore_home, "model", wait=-1):
        for folder in filter(None, (chosen_model(env.afore_home), own)):
            with suppress(UnusableModelError):
                load_model(folder)
                return folder
        download_model(own, env.variables.get("HF_ENDPOINT", "").rstrip("/") or None)
    return own


def _embed_mending(
    env: Environment, model: "Model", request: SemanticRequest, *, rebuild: bool
) -> tuple[int, int]:
    progress = request.progress or (lambda _done, _total: None)
    try:
        if not rebuild:
            return _embed(env, model, progress)
    except sqlite3.DatabaseError as error:
        if not is_damaged(error):
            raise
    drop_cache(env.afore_home)
    return _embed(env, model, progress)


def _embed(
    env: Environment, model: "Model", progress: Callable[[int, int], None]
) -> tuple[int, int]:
    """Records first, then history. Returns how many of each."""
    with closing(open_cache(env.afore_home, model.identity)) as database:
        queue_arrivals(env.afore_home, database, thorough=True)
        with open_catalog(env, all_projects=True) as catalog:
            vectors = catalog.vectors(database, model)
            records, done = len(vectors.waiting), count(1)
            total = records + count_waiting(database)
            vectors.embed(None, lambda: progress(next(done), total))
        events = 0
        while batch := embed_events(env.afore_home, database, model, _VECTORS_A_COMMIT):
            events += batch
            progress(records + events, max(total, records + events))
    return records, events
