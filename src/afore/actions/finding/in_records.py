"""Searching records."""

from afore.actions.catalog import Catalog, RecordFilter, RecordMatch
from afore.actions.finding.hits import Filters, RecordHit, Source
from afore.actions.freshness import FreshnessChecker, Standing
from afore.base.periods import Period
from afore.base.refs import RecordRef
from afore.base.text import clip
from afore.index.excerpts import excerpt
from afore.index.query import Query

_SUMMARY_LENGTH = 360


def record_filter(filters: Filters, period: Period | None) -> RecordFilter:
    return RecordFilter(
        kinds=filters.kinds,
        tags=filters.tags,
        importances=filters.importances,
        statuses=filters.statuses,
        stores=filters.stores,
        collection=filters.collection,
        file=filters.file,
        period=period,
    )


def record_hits(
    catalog: Catalog, query: Query, wanted: RecordFilter, limit: int, checker: FreshnessChecker
) -> list[RecordHit]:
    matches = catalog.search(query, wanted, limit)
    return [_hit(match, query, checker.of(match.entry)) for match in matches]


def _hit(match: RecordMatch, query: Query, standing: Standing) -> RecordHit:
    entry, record = match.entry, match.entry.record
    passage = excerpt(match.text, query)
    is_inside = bool(record.summary) and match.text.strip() != record.summary.strip()
    section = RecordRef(entry.ref.id, match.anchor, entry.ref.store) if match.anchor else None
    return RecordHit(
        ref=str(entry.ref),
        source=Source.RECORD,
        title=record.title,
        text=clip(record.summary, _SUMMARY_LENGTH) or passage or record.title,
        score=round(match.score, 4),
        weak=match.weak,
        date=entry.day,
        tokens=entry.tokens,
        project=entry.shelf.project,
        kind=record.kind,
        status=entry.status,
        importance=record.importance,
        store=entry.shelf.store,
        superseded_by=str(entry.superseded_by) if entry.superseded_by else None,
        section=str(section) if section else None,
        section_text=passage if is_inside else None,
        freshness=standing.freshness,
        observation=standing.observation,
    )
