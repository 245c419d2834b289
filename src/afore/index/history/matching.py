"""A query and its filters in tantivy's terms, weighted on afore's own scale."""

from collections.abc import Collection, Iterable
from itertools import chain, islice, product

from tantivy import Occur
from tantivy import Query as Clause

from afore.base.values import frozen
from afore.history.events import EventKind
from afore.index.history.layout import address_of, between, label
from afore.index.history.reader import HistoryIndex
from afore.index.history.vocabulary import Vocabulary, Words
from afore.index.query import Query, Term
from afore.index.relevance import Weights, weight

_MOST_FORMS = 6
_MOST_PHRASINGS = 2
_MOST_QUOTED = 64
_MOST_CORRECTED = 3
_PASSAGES_SCORED = 50_000
# Rarity is counted in passages, but sessions are ranked, and among those words differ less.
_FLATTENING = 0.6
# What a match is worth when it is not the word as typed.
_OTHER_FORM, _CORRECTION = 0.9, 0.7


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
        self._vocabulary = Vocabulary(index)
        self._query = query
        self._ways = {term: self._spelled(term) for term in (*query.terms, *query.pairs)}
        self._add_compounds()
        self.guessed = self._add_corrections()
        """Terms that the index lacks, and that are taken for mistyped."""
        self.weights = Weights({term: self._weight(term) for term in query.terms})
        self.worths = Weights({t: its**_FLATTENING for t, its in self.weights.of.items()})
        """What each term adds to a score. Coverage goes by `weights`."""
        self.pair_worths = {pair: self._mean_weight(pair) ** _FLATTENING for pair in query.pairs}
        self.leading = self._rarest()
        """The terms that bring a passage in. The others only add to its score."""

    def lead_with_all(self) -> bool:
        """Let every term bring in passages, and tell whether any did not before."""
        before, self.leading = self.leading, set(self._query.terms)
        return before != self.leading

    def clause(self, shard: int, term: Term) -> Clause | None:
        """A query that scores 1 for one plain occurrence of `term`, if the shard may have one."""
        share = _CORRECTION if term in self.guessed else _OTHER_FORM
        clauses = [
            # Dividing by tantivy's own IDF leaves only the part for frequency and length.
            Clause.boost_query(
                self._vocabulary.exactly(words),
                (1.0 if "".join(words) == "".join(term.words) else share) / idf,
            )
            for words in self._ways[term]
            if (idf := self._vocabulary.idf(shard, words))
        ]
        if len(clauses) < 2:
            return clauses[0] if clauses else None
        return Clause.disjunction_max_query(clauses, 0.2)

    def conditions(self, wanted: PassageFilter) -> list[tuple[Occur, Clause]]:
        """What a passage has to satisfy besides matching a term. None of it scores."""
        required = [self._quoted(phrase) for phrase in self._query.phrases]
        if wanted.sessions is not None:
            required.append(self.labelled("session", wanted.sessions))
        if wanted.kinds:
            required.append(self.labelled("kind", wanted.kinds))
        if wanted.tools:
            required.append(self.labelled("tool", wanted.tools))
        if wanted.since is not None or wanted.until is not None:
            until = None if wanted.until is None else wanted.until // 1000
            required.append(between(self._schema, "time", (wanted.since or 0) // 1000, until))
        conditions = [(Occur.Must, Clause.const_score_query(c, 0.0)) for c in required]
        if wanted.hidden_from:
            session, number = wanted.hidden_from
            span = (address_of(session, number), address_of(session + 1, 0))
            conditions.append((Occur.MustNot, between(self._schema, "address", *span)))
        return conditions

    def labelled(self, name: str, values: Iterable[object]) -> Clause:
        return Clause.term_set_query(self._schema, "labels", [label(name, v) for v in values])

    def _spelled(self, term: Term) -> list[Words]:
        most = _MOST_FORMS if len(term.words) == 1 else _MOST_PHRASINGS
        return _joined(map(self._vocabulary.spellings, term.words), most)

    def _add_compounds(self) -> None:
        """Let "lock file" find `lockfile`, which then stands for both words."""
        by_words = {term.words: term for term in self._query.terms}
        for pair in self._query.pairs:
            whole = ("".join(pair.words),)
            if len(pair.words) == 2 and self._vocabulary.count(whole):
                for term in (pair, *filter(None, (by_words.get((w,)) for w in pair.words))):
                    self._ways[term].append(whole)

    def _add_corrections(self) -> set[Term]:
        absent = [t for t in self._query.terms if len(t.words) == 1 and not self._ways[t]]
        for term in absent[:_MOST_CORRECTED]:
            if meant := self._vocabulary.correction(term.words[0]):
                self._ways[term] = self._vocabulary.spellings(meant)[:_MOST_FORMS]
        return {term for term in absent if self._ways[term]}

    def _rarest(self) -> set[Term]:
        """As many terms as can be gone through quickly: in all but a large index, every one."""
        rarest, passages = set[Term](), 0
        for term in sorted(self._query.terms, key=lambda term: -self.weights.of[term]):
            count = sum(map(self._vocabulary.count, self._ways[term]))
            if passages and passages + count > _PASSAGES_SCORED:
                break
            rarest.add(term)
            passages += count
        return rarest

    def _quoted(self, phrase: Term) -> Clause:
        as_typed = [[(word,), *self._vocabulary.splits(word)] for word in phrase.words]
        ways = _joined(as_typed, _MOST_QUOTED)
        return Clause.disjunction_max_query(list(map(self._vocabulary.exactly, ways)))

    def _weight(self, term: Term) -> float:
        ways = self._ways.get(term) or self._spelled(term)
        return weight(term, sum(map(self._vocabulary.count, ways)), self._vocabulary.passages)

    def _mean_weight(self, pair: Term) -> float:
        words = [Term((w,), (stem,)) for w, stem in zip(pair.words, pair.stems, strict=True)]
        return sum(map(self._weight, words)) / len(words)


def _joined(choices: Iterable[list[Words]], most: int) -> list[Words]:
    """The first `most` phrases that take one of its choices for each word."""
    return [tuple(chain(*chosen)) for chosen in islice(product(*choices), most)]
