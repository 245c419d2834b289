"""How much the archive holds. Every figure is a query, so none can drift."""

from afore.archive.connection import Archive
from afore.base.values import frozen

_BY_AGENT = """
SELECT agent,
    (SELECT count(*) FROM sessions WHERE agent = known.agent AND started IS NOT NULL),
    (SELECT count(*) FROM sessions
        WHERE agent = known.agent AND started IS NOT NULL AND project IS NULL),
    (SELECT count(*) FROM transcripts WHERE agent = known.agent),
    (SELECT coalesce(sum(lines), 0) FROM transcripts WHERE agent = known.agent),
    (SELECT count(*) FROM problems JOIN transcripts ON id = transcript WHERE agent = known.agent),
    (SELECT count(*) FROM events JOIN sessions ON sessions.id = session
        WHERE kind = 'unknown' AND agent = known.agent)
FROM (SELECT agent FROM transcripts UNION SELECT agent FROM sessions) AS known ORDER BY agent
"""


@frozen
class AgentTotals:
    """All that has been read of one agent."""

    agent: str
    sessions: int
    unplaced_sessions: int
    transcripts: int
    lines: int
    skipped: int
    unknown: int
    """Entries of a type that the reader does not know. They are kept, but not searched."""


def totals_by_agent(archive: Archive) -> tuple[AgentTotals, ...]:
    return tuple(AgentTotals(*row) for row in archive.database.execute(_BY_AGENT))
