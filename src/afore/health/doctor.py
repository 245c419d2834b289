"""Examining afore's home, its history and the agents' transcripts, and repairing what can be."""

import json
import os
import sqlite3
import stat
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

from afore.agents.registry import AGENTS
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.failures import explained, failure_log
from afore.base.files import is_writable
from afore.base.plans import interrupted_writes, recover
from afore.base.strings import byte_size, counted
from afore.base.values import frozen
from afore.health import repository, sharing, wiring
from afore.health.exchange import examine_exchange
from afore.health.findings import FIX, Finding, Level
from afore.health.worker import examine_worker
from afore.history import checkup
from afore.history.capture.exclusions import stray_settings
from afore.history.capture.indexing import follow_archive
from afore.history.capture.reading import capture, rescue_archive
from afore.history.capture.retention import AGREEING
from afore.history.checkup import AgentHealth
from afore.history.masking import mask_archive, unmasked_secrets
from afore.history.model import DamagedArchiveError
from afore.history.opening import OUTDATED, History, open_history
from afore.history.twins import sessions_elsewhere
from afore.records.catalog import open_catalog
from afore.records.model import EVERY_RECORD
from afore.records.relations import void_link_warnings
from afore.regrouping import share_out, undecided_holdings
from afore.semantic.cache import open_cache
from afore.semantic.loading import load_model
from afore.semantic.switch import chosen_model
from afore.syncing import drop_leftover_indexes

_NAMED_FOLDERS = _NAMED_SESSIONS = 5
_RECENT = timedelta(days=14)
# A few have no code in any history, as they still run in the background.
_FEWEST_WITHOUT_CODE = 5
_EXPECTED = (AforeError, OSError, sqlite3.Error)


@frozen
class DoctorReport:
    """How things stand, after any repairs."""

    healthy: bool
    """True if no finding is a problem."""
    agents: tuple[AgentHealth, ...]
    findings: tuple[Finding, ...]
    repairs: tuple[str, ...]
    """What was done; in a dry run, the findings that would be acted on."""
    dry_run: bool


def doctor(env: Environment, *, fix: bool = False, dry_run: bool = False) -> DoctorReport:
    """Say where afore looked, what it read, and what is wrong. With `fix`, repair what it can."""
    findings = _findings(env, catch_up=not dry_run)
    repairs = [_repair(env, f, dry_run=dry_run) for f in findings if fix and f.repair]
    if fix and not dry_run:
        drop_leftover_indexes(env)
    if repairs and not dry_run:
        findings = _findings(env, catch_up=False)
    agents: tuple[AgentHealth, ...] = ()
    with (
        suppress(*_EXPECTED),
        open_history(env, as_is=True, whole=True) as history,
    ):  # The findings say why.
        agents = checkup.agents_health(history)
    return DoctorReport(_is_healthy(findings), agents, tuple(findings), tuple(repairs), dry_run)


def _findings(env: Environment, *, catch_up: bool) -> list[Finding]:
    def run(area: str, examination: Callable[[Environment], Iterable[Finding]]) -> list[Finding]:
        try:
            return list(examination(env))
        except DamagedArchiveError as error:
            return [_damaged_archive(env, error.message)]
        except _EXPECTED as error:
            failure = explained(env, "doctor", error)
            return [Finding(area, Level.PROBLEM, failure.message, failure.hint)]

    history = run("archive", _reading(_examine_archive))
    if _is_healthy(history):
        index = run("index", _reading(_examine_index))
        # Only after a look at the index, since catching up would hide a broken one.
        if catch_up and _is_healthy(index):
            with suppress(*_EXPECTED), open_history(env, whole=True):
                index = run("index", _reading(_examine_index))
        history += index + run("archive", _reading(_examine_capture))
        history += run("archive", _reading(_examine_retention))
        history += run("archive", _reading(_examine_dates))
        history += run("projects", _examine_partings)
        history += run("projects", _reading(_examine_twins))
        history += run("secrets", partial(_examine_secrets, remember=catch_up))
        history += run("agents", _reading(_examine_exit_codes))
    return [
        *run("home", _examine_home),
        *run("settings", _examine_settings),
        *history,
        *run("records", _examine_records),
        *run("records", repository.examine_losses),
        *run("shared", sharing.examine_shared),
        *run("git", repository.examine_git),
        *run("git", repository.examine_ignored),
        *run("semantic", _examine_meaning),
        *run("exchange", examine_exchange),
        *run("wiring", wiring.examine_wiring),
        *run("worker", examine_worker),
        *run("failures", _examine_failures),
    ]


# The archive, its index, and the sessions' projects.


def _damaged_archive(env: Environment, message: str) -> Finding:
    remedy = f"{FIX} It keeps this file, copies what can be read, and reads the transcripts again."
    return Finding("archive", Level.PROBLEM, message, remedy, partial(_rescue, env))


def _examine_archive(history: History) -> Iterator[Finding]:
    env, path = history.env, history.path
    damage, set_aside = checkup.archive_health(history)
    if damage:
        yield _damaged_archive(env, f"{path} is damaged: {damage}.")
    elif path.exists():
        yield Finding("archive", Level.OK, f"{path} is sound ({byte_size(path.stat().st_size)}).")
    if checkup.owes_scrubbing(history):
        message = "Text that was forgotten or masked may still be on disk: scrubbing is unfinished."
        yield Finding("archive", Level.NOTE, message, "Run `afore sync`.", partial(_sync, env))
    for aside in set_aside:
        remedy = "Delete it when you no longer want it. `forget` does not reach it."
        yield Finding("archive", Level.NOTE, f"A damaged archive is kept as {aside}.", remedy)


def _examine_index(history: History) -> Iterator[Finding]:
    env, index = history.env, checkup.index_health(history)
    if index is None:
        return
    if not index.is_readable:
        events = counted(index.searchable, "searchable event")
        fault = f"No index can be read for the archive's {events}."
        yield Finding("index", Level.PROBLEM, fault, FIX, partial(_reindex, env))
    elif index.damaged_file:
        fault = f"{index.damaged_file} fails its checksum."
        yield Finding("index", Level.PROBLEM, fault, FIX, partial(_reindex, env))
    elif index.lacking is not None:
        message = f"It lacks {counted(index.lacking, 'event')}."
        yield Finding("index", Level.NOTE, message, FIX, partial(_sync, env))
    else:
        yield Finding("index", Level.OK, f"It has all {index.searchable:,} searchable events.")


def _examine_capture(history: History) -> Iterator[Finding]:
    env = history.env
    is_outdated, backlog, orphans, unplaced = checkup.capture_health(history)
    if is_outdated:
        yield Finding("archive", Level.NOTE, OUTDATED, "Run `afore sync`.", partial(_sync, env))
    if backlog:
        size = byte_size(sum(backlog))
        message = f"Not read yet: {counted(len(backlog), 'transcript')} ({size})."
        yield Finding("archive", Level.NOTE, message, "Run `afore sync`.", partial(_sync, env))
    if orphans:
        message = f"The list of projects lacks the project of {counted(orphans, 'session')}."
        yield Finding("projects", Level.PROBLEM, message, repair=partial(_sync, env))
    if unplaced:
        folders = ", ".join(f"{f or 'no folder'} ({n:,})" for f, n in unplaced[:_NAMED_FOLDERS])
        count = counted(sum(n for _, n in unplaced), "session")
        remedy = (
            "`afore search --all-projects` finds them. To give a folder to a project, add "
            f'"FOLDER" = "PROJECT" under [projects] in {env.afore_home / "config.toml"} and sync.'
        )
        yield Finding(
            "projects", Level.NOTE, f"{count} not placed in a project: {folders}.", remedy
        )


def _examine_retention(history: History) -> Iterator[Finding]:
    held, restorable = checkup.retention_health(history)
    if held:
        yield Finding("archive", Level.NOTE, held.describe(), AGREEING)
    if restorable:
        message = f"Expired, but no longer past retention_days: {counted(restorable, 'session')}."
        yield Finding("archive", Level.NOTE, message, "`afore sync` brings them back.")


def _examine_dates(history: History) -> Iterator[Finding]:
    if ahead := checkup.dated_ahead(history):
        now = history.env.now.astimezone(history.env.zone)
        named = [f"{ref} ({ended:%Y-%m-%d %H:%M})" for ref, ended in ahead[:_NAMED_SESSIONS]]
        named += ["…"] if len(ahead) > len(named) else []
        message = (
            f"Dated in the future, by this clock's {now:%Y-%m-%d %H:%M}: "
            f"{counted(len(ahead), 'session')}: {', '.join(named)}. "
            "Until that time comes, what is dated so counts as the oldest work."
        )
        yield Finding("archive", Level.NOTE, message)


def _examine_twins(history: History) -> Iterator[Finding]:
    for message in sessions_elsewhere(history, history.projects.current()):
        yield Finding("projects", Level.NOTE, message)


def _examine_partings(env: Environment) -> Iterator[Finding]:
    for held in undecided_holdings(env):
        names = ", ".join(held.personal_records)
        message = f"{held.describe()} The records are: {names}." if names else held.describe()
        remedy = (
            f"`afore sync` gives each side what is shown to be its own. See the rest with `afore "
            f"list records --project {held.id}`, or `list sessions`. In the right project, `afore "
            f"doctor --claim RECORD` takes one record, and `afore doctor --join {held.id}` all."
        )
        yield Finding("projects", Level.NOTE, message, remedy, partial(_share_out, env))


def _share_out(env: Environment) -> str:
    capture(env)
    return " ".join([*share_out(env), "Gave parted projects what is shown to be theirs."])


def _examine_secrets(env: Environment, *, remember: bool) -> Iterator[Finding]:
    if kinds := unmasked_secrets(env, remember=remember):
        named = ", ".join(f"{kind} {count:,}" for kind, count in kinds.most_common())
        message = (
            f"The archive holds {counted(kinds.total(), 'secret')} that today's rules would mask "
            f"({named})."
        )
        remedy = f"{FIX} Masking cannot be undone."
        yield Finding("secrets", Level.NOTE, message, remedy, partial(_mask, env))


def _mask(env: Environment) -> str:
    events, labels, unfinished = mask_archive(env)
    done = (
        f"Masked the secrets in the archive: {counted(events, 'event')} and "
        f"{counted(labels, 'title or path', 'titles or paths')} changed."
    )
    return " ".join([done, *unfinished])


def _rescue(env: Environment) -> str:
    return f"{rescue_archive(env)} {_sync(env)}"


def _reindex(env: Environment) -> str:
    follow_archive(env.afore_home, anew=True)
    return "Made a new history index from the archive."


def _sync(env: Environment) -> str:
    return f"Synced history: {counted(capture(env, retry_placing=True).events, 'new event')}."


# afore's own home: who can read it, writes left half done, and failures that were logged.


def _examine_home(env: Environment) -> Iterator[Finding]:
    home = env.afore_home
    if not is_writable(home):
        message = f"{home} cannot be written from here, so nothing new is indexed."
        yield Finding("home", Level.NOTE, message)
    elif os.name == "posix" and stat.S_IMODE(home.stat().st_mode) & 0o077:
        message = f"{home} is open to other users of this machine."
        yield Finding("home", Level.PROBLEM, message, FIX, partial(_make_private, home))


def _examine_records(env: Environment) -> Iterator[Finding]:
    for journal in interrupted_writes(env):
        message = f"A write was interrupted: see {journal}."
        yield Finding("records", Level.PROBLEM, message, FIX, partial(_recover, env))
    with open_catalog(env) as catalog:
        count = counted(catalog.count(EVERY_RECORD), "record")
        yield Finding("records", Level.OK, f"{count} within reach of {env.cwd}.")
        warnings = (*void_link_warnings(catalog), *catalog.warnings)
        yield from (Finding("records", Level.NOTE, warning) for warning in warnings)


def _examine_failures(env: Environment) -> Iterator[Finding]:
    """Recent failures that nobody expected, by front end and class."""
    log = failure_log(env)
    since = (env.now - _RECENT).isoformat(timespec="seconds")
    recent = [entry for entry in _entries(log) if entry["time"] >= since]
    latest = {(entry["front_end"], entry["class"]): entry["time"] for entry in recent}
    for (where, kind), times in Counter((e["front_end"], e["class"]) for e in recent).most_common():
        last = latest[where, kind]
        message = f"{where}: {kind}, {counted(times, 'time')}, last at {last}. Noted in {log}."
        yield Finding("failures", Level.PROBLEM, message)
    if not recent:
        yield Finding("failures", Level.OK, f"None logged in the last {_RECENT.days} days.")


def _entries(log: Path) -> Iterator[dict[str, str]]:
    for line in log.read_bytes().splitlines() if log.is_file() else ():
        try:
            entry = json.loads(line)
            yield {key: str(entry[key]) for key in ("time", "front_end", "class")}
        except (ValueError, KeyError, TypeError):
            continue  # A process was killed while it wrote this line.


def _make_private(home: Path) -> str:
    home.chmod(0o700)
    return f"Made {home} private."


def _recover(env: Environment) -> str:
    return " ".join(recover(env)) or "Settled the interrupted write."


def _examine_meaning(env: Environment) -> Iterator[Finding]:
    folder = chosen_model(env.afore_home)
    if folder is None:
        yield Finding("semantic", Level.OK, "Off.")
        return
    try:
        model = load_model(folder)
    except AforeError as error:
        yield Finding("semantic", Level.PROBLEM, error.message, error.hint)
        return
    yield Finding("semantic", Level.OK, f"On, with the model in {folder}.")
    with closing(open_cache(env.afore_home, model.identity)) as database:
        with open_catalog(env) as catalog:
            records = len(catalog.vectors(database, model).waiting)
        with open_history(env, as_is=True, whole=True) as history:
            events = checkup.unembedded_events(history, database)
    if records or events:
        message = f"Not embedded yet: {counted(records, 'record')} and {counted(events, 'event')}."
        yield Finding("semantic", Level.NOTE, message, "Run `afore sync`.")


def _examine_exit_codes(history: History) -> Iterator[Finding]:
    for agent in (agent for agent in AGENTS if agent.records_exit_codes):
        codes = checkup.recent_exit_codes(history, agent)
        streak = next((n for n, code in enumerate(codes) if code is not None), len(codes))
        is_mostly_so = codes.count(None) >= max(_FEWEST_WITHOUT_CODE, len(codes) * 3 / 4)
        if is_mostly_so or streak >= 2 * _FEWEST_WITHOUT_CODE:
            message = (
                f"afore found no exit code for {codes.count(None)} of {agent.title}'s last "
                f"{len(codes)} commands, so it can miss their failures and fixes."
            )
            remedy = "If a newer afore is out, upgrade: it reads the transcripts again."
            yield Finding("agents", Level.PROBLEM, message, remedy)


def _examine_settings(env: Environment) -> list[Finding]:
    try:
        return [Finding("settings", Level.PROBLEM, stray) for stray in stray_settings(env)]
    except AforeError:
        return []  # The examination of the archive names a file that cannot be read.


def _reading(
    examination: Callable[[History], Iterable[Finding]],
) -> Callable[[Environment], Iterator[Finding]]:
    def examine(env: Environment) -> Iterator[Finding]:
        with open_history(env, as_is=True, whole=True) as history:
            yield from examination(history)

    return examine


def _repair(env: Environment, finding: Finding, *, dry_run: bool) -> str:
    if dry_run or finding.repair is None:
        return f"Would act on: {finding.message}"
    try:
        return finding.repair()
    except _EXPECTED as error:
        failure = explained(env, "doctor", error)
        return " ".join(filter(None, ["Not repaired.", failure.message, failure.hint]))


def _is_healthy(findings: list[Finding]) -> bool:
    return all(finding.level is not Level.PROBLEM for finding in findings)
