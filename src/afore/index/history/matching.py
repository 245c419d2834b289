"""A query and its filters in tantivy's terms, weighted on afore's own scale."""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, product

import tantivy
from tantivy import Occur
from tantivy import Query as Clause

from afore.base.values import frozen
from afore.history.events import EventKind
from afore.index.english import forms
from afore.index.history.layout import address_of, label
from afore.index.history.reader import HistoryIndex
from afore.index.query import Query, Term
from afore.index.relevance import Weights, weight

_MOST_FORMS = 8
_MOST_PHRASINGS = 4
_MOST_QUOTED = 64
_MOST_PARTS = 4
_MOST_SPLITS_TRIED = 12
_OTHER_FORM = 0.9
"""A word in another form than the one typed counts a little less."""

Words = tuple[str, ...]


@frozen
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
        self._counts: dict[Words, int] = {}
        self._spellings: dict[str, list[Words]] = {}
        self.query = query
        self.clauses: dict[Term, Clause] = {}
        """For each term and pair that may occur: a query scoring 1 for one plain occurrence."""
        for term in (*query.terms, *query.pairs):
            if clause := self._clause(term):
                self.clauses[term] = clause
        self.weights = Weights({term: self._weight(term) for term in query.terms})
        self.pair_weights = {
            pair: sum(self._weight(Term((w,), (s,))) for w, s in zip(*pair[:2], strict=True))
            / len(pair.words)
            for pair in query.pairs
        }

    def conditions(self, wanted: PassageFilter) -> list[tuple[Occur, Clause]]:
        """What a passage has to satisfy besides matching a term. None of it scores."""
        required = [self._quoted(phrase) for phrase in self.query.phrases]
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
        most = _MOST_FORMS if len(term.words) == 1 else _MOST_PHRASINGS
        clauses = [
            # Dividing by tantivy's own IDF leaves only the part for frequency and length.
            Clause.boost_query(
                self._exactly(words),
                (1.0 if "".join(words) == "".join(term.words) else _OTHER_FORM)
                / sum(map(self._idf, words)),
            )
            for words in _joined(map(self._spelled, term.words), most)
        ]
        return Clause.disjunction_max_query(clauses, 0.2) if clauses else None

    def _quoted(self, phrase: Term) -> Clause:
        as_typed = [[(word,), *self._splits(word)] for word in phrase.words]
        return Clause.disjunction_max_query(
            list(map(self._exactly, _joined(as_typed, _MOST_QUOTED)))
        )

    def _exactly(self, words: Words) -> Clause:
        if len(words) == 1:
            return Clause.term_query(self._schema, "text", words[0], "freq")
        return Clause.phrase_query(self._schema, "text", list(words))

    def _spelled(self, word: str) -> list[Words]:
        """The ways that the index has `word`: as typed first, then the commonest."""
        if word not in self._spellings:
            present = [(form,) for form in forms(word) if self._count((form,))] + self._splits(word)
            present.sort(key=lambda words: ("".join(words) != word, -self._count(words)))
            self._spellings[word] = present
        return self._spellings[word]

    def _splits(self, word: str) -> list[Words]:
        """The runs of words in the index that spell `word`: GitHub is "git hub" there."""
        if len(word) < 4 or not word.isascii():
            return []
        most_parts = 2 if self._count((word,)) else _MOST_PARTS
        tried = islice(self._cuts(word, most_parts, shortest=1), _MOST_SPLITS_TRIED)
        return [parts for parts in tried if len(parts) > 1 and self._count(parts)]

    def _cuts(self, word: str, most_parts: int, shortest: int = 2) -> Iterator[Words]:
        if self._count((word,)):
            yield (word,)
        for end in range(len(word) - 2, shortest - 1, -1) if most_parts > 1 else ():
            if self._count((word[:end],)):
                yield from ((word[:end], *rest) for rest in self._cuts(word[end:], most_parts - 1))

    def _weight(self, term: Term) -> float:
        ways = self._spelled(term.words[0]) if len(term.words) == 1 else [term.words]
        return weight(term, sum(map(self._count, ways)), self._among)

    def _count(self, words: Words) -> int:
        """In how many passages these words stand together."""
        if words not in self._counts:
            self._counts[words] = (
                self._searcher.doc_freq("text", words[0])
                if len(words) == 1
                else self._searcher.search(self._exactly(words), 1).count  # type: ignore[attr-defined]
            )
        return self._counts[words]

    def _idf(self, word: str) -> float:
        count = self._count((word,))
        return math.log(1 + (max(self._among - count, 0) + 0.5) / (count + 0.5))


def _joined(choices: Iterable[list[Words]], most: int) -> list[Words]:
    """The first `most` phrases that take one of its choices for each word."""
    return [tuple(chain(*chosen)) for chosen in islice(product(*choices), most)]
