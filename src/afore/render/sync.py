"""What a sync did, as text."""

from afore.base.strings import byte_size, counted
from afore.history.model import AgentTotals
from afore.render.exchange import exchange_lines
from afore.render.style import Style
from afore.syncing import SyncReport


def render_sync(report: SyncReport, style: Style) -> str:
    read = f"{counted(report.transcripts_read, 'transcript')} ({byte_size(report.bytes_read)})"
    old = f"{counted(report.sessions_expired, 'session')} older than history.retention_days"
    back = f"{counted(report.sessions_restored, 'session')} that had expired"
    if report.dry_run:
        lines = [f"Would read {read}."]
        if report.sessions_restored:
            lines.append(f"Would bring back {back}.")
        if report.sessions_expired:
            lines.append(f"Would erase {old}{', after a yes' if report.held_expiry else ''}.")
        lines += [f"Would fetch the shared store {s.name} ({s.source})." for s in report.shared]
        if report.rebuilt:
            lines.append("Would make the indexes anew.")
        lines += [f"Would embed with {report.semantic.model}."] if report.semantic else []
        return "\n".join([*lines, *exchange_lines(report.exchanges, dry_run=True)])
    lines = [f"Read {read}: {_news(report)}."] if report.transcripts_read else []
    if report.commits_read:
        lines.append(f"Read {counted(report.commits_read, 'commit')}.")
    lines += [
        f"Fetched the shared store {store.name}: {counted(store.records, 'record')}."
        for store in report.shared
        if store.changed
    ]
    lines = lines or ["Nothing new to read."]
    lines += exchange_lines(report.exchanges, dry_run=False)
    if report.rebuilt:
        lines.append("Made the indexes anew.")
    changes = {f"Brought back {back}.": report.sessions_restored}
    changes[f"Erased {old}."] = report.sessions_expired
    lines += [line for line, count in changes.items() if count]
    held = f"{counted(report.sessions, 'session')} and {counted(report.records, 'record')}"
    commits = f", with {counted(report.commits, 'commit')}" if report.commits else ""
    lines.append(f"Searchable: {held}{commits}.")
    lines += [f"  {agent.agent}: {style.details(*_facts(agent))}" for agent in report.agents]
    if not report.sessions:
        lines.append("  `afore doctor` shows where afore looks for history.")
    if done := report.semantic:
        embedded = f"Embedded {counted(done.records, 'record')} and {counted(done.events, 'event')}"
        lines.append(
            "Semantic search is on." + (f" {embedded}." if done.records or done.events else "")
        )
    return "\n".join(lines)


def _news(report: SyncReport) -> str:
    sessions = counted(report.sessions_changed, "session")
    if report.events_added:
        return f"{counted(report.events_added, 'event')} in {sessions}"
    return f"{sessions} updated" if report.sessions_changed else "nothing new"


def _facts(agent: AgentTotals) -> list[object]:
    return [
        counted(agent.sessions, "session"),
        agent.unplaced_sessions and f"{agent.unplaced_sessions:,} not placed in a project",
        agent.skipped and f"{counted(agent.skipped, 'line')} skipped",
        agent.unknown and f"{counted(agent.unknown, 'entry', 'entries')} of unknown type, kept",
    ]
