"""A query and its filters in tantivy's terms, weighted on afore's own scale."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice, product

import tantivy
from tantivy import Occur
from tantivy import Query as Clause

from afore.history.events import EventKind
from afore.index.english import forms
from afore.index.history.layout import address_of, label
from afore.index.history.reader import HistoryIndex
from afore.index.query import Query, Term
from afore.index.relevance import Weights, rarity

_MOST_FORMS = 8
_MOST_PHRASINGS = 4
_OTHER_FORM = 0.9
"""A word in another form than the one typed counts a little less."""


@dataclass(frozen=True)
class PassageFilter:
    """Which passages a search may return. Every field that is set has to hold."""

    sessions: Collection[int] | None = None
    kinds: tuple[EventKind, ...] = ()
    tools: tuple[str, ...] = ()
    since: int | None = None
    until: int | None = None
    hidden_from: tuple[int, int] | None = None
    """A session's row, and the number from which its events are left out."""


class Matcher:
    """One query, looked up in one index."""

    def __init__(self, index: HistoryIndex, query: Query) -> None:
        self._schema = index.schema
        self._searcher = index.searcher
        self._among = index.searcher.num_docs
        self._counts: dict[str, int] = {}
        self._spellings: dict[str, list[str]] = {}
        self.query = query
        self.clauses: dict[Term, Clause] = {}
        """For each term and pair that may occur: a query scoring 1 for one plain occurrence."""
        for term in (*query.terms, *query.pairs):
            if clause := self._clause(term):
                self.clauses[term] = clause
        self.weights = Weights({term: self._rarity(term) for term in query.terms})
        self.pair_weights = {
            pair: sum(self._word_rarity(word) for word in pair.words) / len(pair.words)
            for pair in query.pairs
        }

    def conditions(self, wanted: PassageFilter) -> list[tuple[Occur, Clause]]:
        """What a passage has to satisfy besides matching a term. None of it scores."""
        required = [self._exactly(phrase.words) for phrase in self.query.phrases]
        if wanted.sessions is not None:
            required.append(self.labelled("session", wanted.sessions))
        if wanted.kinds:
            required.append(self.labelled("kind", wanted.kinds))
        if wanted.tools:
            required.append(self.labelled("tool", wanted.tools))
        if wanted.since is not None or wanted.until is not None:
            until = None if wanted.until is None else wanted.until // 1000
            required.append(self._between("time", (wanted.since or 0) // 1000, until))
        conditions = [(Occur.Must, Clause.const_score_query(c, 0.0)) for c in required]
        if wanted.hidden_from:
            session, number = wanted.hidden_from
            span = (address_of(session, number), address_of(session + 1, 0))
            conditions.append((Occur.MustNot, self._between("address", *span)))
        return conditions

    def labelled(self, name: str, values: Iterable[object]) -> Clause:
        return Clause.term_set_query(self._schema, "labels", [label(name, v) for v in values])

    def at(self, addresses: Iterable[int]) -> Clause:
        return Clause.term_set_query(self._schema, "address", list(addresses))

    def _between(self, field: str, start: int, end: int | None) -> Clause:
        kind = tantivy.FieldType.Integer
        return Clause.range_query(self._schema, field, kind, start, end, include_upper=end is None)

    def _clause(self, term: Term) -> Clause | None:
        phrasings = product(*map(self._spelled, term.words))
        most = _MOST_FORMS if len(term.words) == 1 else _MOST_PHRASINGS
        clauses = [
            Clause.boost_query(
                self._exactly(words),
                # Dividing by tantivy's own IDF leaves only the part for frequency and length.
                (1.0 if words == term.words else _OTHER_FORM) / sum(map(self._idf, words)),
            )
            for words in islice(phrasings, most)
        ]
        return Clause.disjunction_max_query(clauses, 0.2) if clauses else None

    def _exactly(self, words: tuple[str, ...]) -> Clause:
        if len(words) == 1:
            return Clause.term_query(self._schema, "text", words[0], "freq")
        return Clause.phrase_query(self._schema, "text", list(words))

    def _spelled(self, word: str) -> list[str]:
        """The forms of `word` that the index has: as typed first, then the commonest."""
        if word not in self._spellings:
            present = [form for form in forms(word) if self._count(form)]
            present.sort(key=lambda form: (form != word, -self._count(form)))
            self._spellings[word] = present
        return self._spellings[word]

    def _rarity(self, term: Term) -> float:
        if len(term.words) == 1:
            return self._word_rarity(term.words[0])
        found = self._searcher.search(self._exactly(term.words), 1)
        return rarity(found.count, self._among)  # type: ignore[attr-defined]

    def _word_rarity(self, word: str) -> float:
        return rarity(sum(map(self._count, self._spelled(word))), self._among)

    def _count(self, word: str) -> int:
        if word not in self._counts:
            self._counts[word] = self._searcher.doc_freq("text", word)
        return self._counts[word]

    def _idf(self, word: str) -> float:
        count = self._count(word)
        return math.log(1 + (max(self._among - count, 0) + 0.5) / (count + 0.5))
