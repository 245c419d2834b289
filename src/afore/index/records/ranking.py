"""Finding the best records for a query: FTS5 proposes, and `scoring` decides.

FTS5's own BM25 cannot decide. It gives no weight to a word that half of the records have, which
in a small store is any word, and its scores mean nothing from one shelf to the next.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from afore.index.analysis import index_text
from afore.index.query import Query, Term
from afore.index.records.scoring import Judgement, Scorer, Stemmed
from afore.index.records.shelf_index import Selection, ShelfIndex
from afore.index.relevance import Weights, rarity
from afore.records.model import Importance, Status, Store

_SPARE_CANDIDATES = 40
_PROPOSED = "FROM stems CROSS JOIN records ON number = stems.rowid WHERE stems MATCH ?"


@dataclass(frozen=True)
class Ranked:
    """One record of a shelf, judged."""

    index: ShelfIndex
    number: int
    judgement: Judgement


def rank(
    query: Query, scope: Sequence[tuple[ShelfIndex, Selection | None]], limit: int
) -> list[Ranked]:
    """The best of the selected records. Rarity is over all of `scope`, so no filter moves it."""
    indexes = [index for index, _ in scope]
    sizes = [index.ask("SELECT count(*), total(length) FROM records")[0] for index in indexes]
    among, length = sum(count for count, _ in sizes), sum(length for _, length in sizes)
    if not (among and query.terms and limit):
        return []
    found_in = {term: _found_in(indexes, term) for term in query.terms}
    weights = Weights({term: rarity(count, among) for term, count in found_in.items()})
    pairs = {p: rarity(count, among) for p in query.pairs if (count := _found_in(indexes, p))}
    scorer = Scorer(weights, pairs, max(1.0, length / among))
    sought = [term for term, count in found_in.items() if count]
    judged = []
    for index, selection in scope:
        if selection is None or not sought:
            continue
        for number in _candidates(index, selection, query, [*sought, *pairs], limit):
            judged.append(_judged(index, number, scorer))  # noqa: PERF401
    return [ranked for _, ranked in sorted(judged, key=lambda pair: pair[0])[:limit]]


def _found_in(indexes: Sequence[ShelfIndex], term: Term) -> int:
    sql = "SELECT count(*) FROM stems WHERE stems MATCH ?"
    return sum(index.ask(sql, _expression([term]))[0][0] for index in indexes)


def _expression(terms: Iterable[Term], operator: str = " OR ") -> str:
    # Stems hold no punctuation, so nothing in them is syntax.
    return operator.join(f'"{" ".join(term.stems)}"' for term in terms)


def _candidates(
    index: ShelfIndex, selection: Selection, query: Query, sought: list[Term], limit: int
) -> set[int]:
    """The records that FTS5 likes best, and every critical one that matches at all."""
    expression = _expression(sought)
    if query.phrases:
        expression = f"{_expression(query.phrases, ' AND ')} AND ({expression} OR {_expression(query.phrases)})"
    sql = f"SELECT number, importance {_PROPOSED} AND {selection.condition}"
    rows = index.ask(f"{sql} ORDER BY bm25(stems, 3, 1, 1, 1)", expression, *selection.values)
    best = _with_phrases(index, (number for number, _ in rows), query)
    critical = (number for number, importance in rows if importance == "critical")
    return {*islice(best, limit + _SPARE_CANDIDATES), *_with_phrases(index, critical, query)}


def _with_phrases(index: ShelfIndex, numbers: Iterable[int], query: Query) -> Iterator[int]:
    """Those that have the quoted phrases word for word, and not merely stem for stem."""
    phrases = [f" {' '.join(phrase.words)} " for phrase in query.phrases]
    sql = "SELECT record, body FROM fields JOIN texts USING (number) WHERE number = ?"
    for number in numbers:
        text = " ".join(index.ask(sql, number)[0]) if phrases else ""
        written = f" {' '.join(index_text(text).split())} "
        if all(phrase in written for phrase in phrases):
            yield number


def _judged(index: ShelfIndex, number: int, scorer: Scorer) -> tuple[tuple[object, ...], Ranked]:
    """A record's judgement, behind the key that sorts it. Metadata only breaks ties."""
    sql = """SELECT status, importance, id, title, summary, labels, body
        FROM records CROSS JOIN stems ON stems.rowid = number WHERE number = ?"""
    [(status, importance, record_id, *texts)] = index.ask(sql, number)
    judgement = scorer.judge(Stemmed(*texts))
    key = (
        -round(judgement.strength, 3),
        status != Status.ACTIVE,
        list(Importance).index(importance),
        list(Store).index(index.shelf.store),
        record_id,
    )
    return key, Ranked(index, number, judgement)
