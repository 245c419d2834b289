"""A query and its filters in tantivy's terms, with the index's spellings of each word."""

import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain, islice, product

from tantivy import Occur, Schema
from tantivy import Query as Clause

from afore.agents.events import EventKind
from afore.base.values import frozen
from afore.history.index.layout import EVERY, SAID, address_of, between, label
from afore.history.index.reader import HistoryIndex, Shard
from afore.history.model import StoredEvent
from afore.text.query import Query, Term
from afore.text.ranking import HISTORY_CORRECTION_SHARE, RUN_WITH_DIGITS
from afore.text.relevance import Weights, weight, worth
from afore.text.words import forms, slips, stemmer

Words = tuple[str, ...]
Condition = tuple[Occur, Clause]

_MOST_PARTS = 4
_MOST_SPLITS_TRIED = 12
_SHORTEST_SPLIT = 4
_TELLING_START = 5
_MOST_FORMS = 6
_MOST_PHRASINGS = 2
_MOST_QUOTED = 64
_MOST_CORRECTED = 3
_TEXTS_SCORED = 50_000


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

    def admits(self, event: StoredEvent) -> bool:
        """Whether a prompt or a reply, of a turn that the filter let through, passes it too."""
        is_of_kind = not self.tools and event.kind in (self.kinds or EventKind)
        return is_of_kind and (self.since or 0) <= event.time < (self.until or event.time + 1)


class Matcher:
    """One query, looked up in one index."""

    def __init__(self, index: HistoryIndex, query: Query) -> None:
        self._schema = index.schema
        self._vocabulary = _Vocabulary(index.schema, index.shards)
        self._query = query
        self._ways = {term: self._spelled(term) for term in (*query.terms, *query.pairs)}
        self._add_compounds()
        self.guessed = self._add_corrections()
        """Terms that the index lacks, and that are taken for mistyped."""
        self.passages = Body(self._vocabulary, query, self._ways, self.guessed)
        of_talk = _Vocabulary(index.schema, index.talk)
        self.talk = Body(of_talk, query, self._ways, self.guessed, _stemmed, self._mentions())

    def conditions(self, wanted: PassageFilter, body: "Body") -> list[Condition]:
        """What a text has to satisfy besides matching a term. None of it scores."""
        # Stems cannot tell whether a phrase stands as it was typed.
        required = [] if body is self.talk else list(map(self._quoted, self._query.phrases))
        if wanted.sessions is not None:
            required.append(self.labelled("session", wanted.sessions))
        if wanted.kinds:
            required.append(self.labelled("kind", wanted.kinds))
        if wanted.tools:
            required.append(self.labelled("tool", wanted.tools))
        if wanted.since is not None:
            latest = "ended" if body is self.talk else "time"
            required.append(between(self._schema, latest, wanted.since // 1000, None))
        if wanted.until is not None:
            required.append(between(self._schema, "time", 0, wanted.until // 1000))
        conditions = [(Occur.Must, Clause.const_score_query(c, 0.0)) for c in required]
        if wanted.hidden_from:
            session, number = wanted.hidden_from
            span = (address_of(session, number), address_of(session + 1, 0))
            conditions.append((Occur.MustNot, between(self._schema, "address", *span)))
        return conditions

    def addressed(self, addresses: Iterable[int]) -> Clause:
        return Clause.term_set_query(self._schema, "address", list(addresses))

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

    def _mentions(self) -> dict[Term, int]:
        """How many prompts, replies and thoughts have each term."""
        kinds = (Clause.term_query(self._schema, "labels", label("kind", k), "basic") for k in SAID)
        said = (Occur.Must, Clause.boolean_query([(Occur.Should, kind) for kind in kinds]))
        body, mentions = self.passages, dict.fromkeys(self._query.terms, 0)
        for term, (number, shard) in product(mentions, enumerate(body.shards)):
            if clause := body.clause(number, term):
                whole = Clause.boolean_query([(Occur.Must, clause), said])
                mentions[term] += shard.count(("said", *self._ways[term]), whole)
        return mentions

    def _quoted(self, phrase: Term) -> Clause:
        as_typed = [[(word,), *self._vocabulary.splits(word)] for word in phrase.words]
        ways = _joined(as_typed, _MOST_QUOTED)
        return Clause.disjunction_max_query(list(map(self._vocabulary.exactly, ways)))


class Body:
    """The passages, or the talk of turns, and what the query's terms are worth among them."""

    def __init__(
        self,
        vocabulary: "_Vocabulary",
        query: Query,
        ways: Mapping[Term, list[Words]],
        guessed: Collection[Term],
        spell: Callable[[Words], Words] = tuple,
        mentions: Mapping[Term, int] | None = None,
    ) -> None:
        """`spell` turns words as they were written into those that this index holds.

        `mentions` counts the events that have each term, where one text is made of several.
        """
        self._vocabulary = vocabulary
        self._spell = spell
        self._runs = query.runs
        self._ways = ways = {t: list(dict.fromkeys(map(spell, its))) for t, its in ways.items()}
        self._guessed = guessed
        self._clauses: dict[tuple[int, Term], Clause | None] = {}
        self.shards = vocabulary.shards
        self.numbers = range(len(self.shards))
        self.texts = texts = vocabulary.texts
        self._counts = {term: sum(map(vocabulary.count, ways[term])) for term in query.terms}
        self.weights = Weights({t: weight(t, count, texts) for t, count in self._counts.items()})
        self.worths = Weights(
            {t: worth(t, n, texts, (mentions or {}).get(t, 0)) for t, n in self._counts.items()}
        )
        """What each term adds to a score. Coverage goes by `weights`."""
        by_stem = {term.stems[0]: its for term, its in self.worths.of.items()}
        self.pair_worths = {
            pair: sum(by_stem.get(stem, 0.0) for stem in pair.stems) / len(pair.stems)
            for pair in query.pairs
        }

    def present_terms(self) -> list[Term]:
        """The terms that some text has, rarest first."""
        return sorted(filter(self._counts.get, self._counts), key=lambda t: -self.weights.of[t])

    def rarest_terms(self) -> frozenset[Term]:
        """As many terms as can be gone through quickly: in all but a large index, every one."""
        rarest, texts = set[Term](), 0
        for term in sorted(self._counts, key=lambda term: -self.weights.of[term]):
            if texts and texts + self._counts[term] > _TEXTS_SCORED:
                break
            rarest.add(term)
            texts += self._counts[term]
        return frozenset(rarest)

    def clause(self, shard: int, term: Term) -> Clause | None:
        """A query that scores 1 for one plain occurrence of `term`, if the shard may have one."""
        if (shard, term) not in self._clauses:
            share = HISTORY_CORRECTION_SHARE if term in self._guessed else 1.0
            clauses = [
                # Dividing by tantivy's own IDF leaves only the part for frequency and length.
                Clause.boost_query(self._vocabulary.exactly(words), share / idf)
                for words in self._ways[term]
                if (idf := self._vocabulary.idf(shard, words))
            ]
            if len(clauses) > 1:
                clauses = [Clause.disjunction_max_query(clauses)]
            self._clauses[shard, term] = clauses[0] if clauses else None
        return self._clauses[shard, term]

    def runs(self, spared: float = 0.0) -> Clause | None:
        """A query that scores the share of the query's runs of words that a text has.

        A run of common words takes a pass through the index. Those that take longest are left
        out, up to the share `spared`.
        """
        worths = [1.0 if "".join(run).isalpha() else RUN_WITH_DIGITS for run in self._runs]
        runs = [
            (self._spell(run), its / sum(worths))
            for run, its in zip(self._runs, worths, strict=True)
        ]
        if spared:
            runs.sort(key=lambda run: min(self._vocabulary.count((word,)) for word in run[0]))
            while runs and (spared := spared - runs[-1][1]) > 0:
                runs.pop()
        clauses = [
            (Occur.Should, Clause.const_score_query(self._vocabulary.exactly(words), share))
            for words, share in runs
        ]
        return Clause.boolean_query(clauses) if clauses else None


class _Vocabulary:
    """The words of an index, each looked up once."""

    def __init__(self, schema: Schema, shards: list[Shard]) -> None:
        self._schema = schema
        self.shards = shards
        self._sizes = [shard.searcher.doc_freq("labels", EVERY) for shard in shards]
        self.texts = sum(self._sizes)
        self._counts: dict[Words, list[int]] = {}
        self._spellings: dict[str, list[Words]] = {}

    def exactly(self, words: Words) -> Clause:
        if len(words) == 1:
            return Clause.term_query(self._schema, "text", words[0], "freq")
        return Clause.phrase_query(self._schema, "text", list(words))

    def count(self, words: Words) -> int:
        """In how many texts these words stand together."""
        if words not in self._counts:
            self._counts[words] = [self._count_in(shard, words) for shard in self.shards]
        return sum(self._counts[words])

    def idf(self, shard: int, words: Words) -> float:
        """The factor that tantivy gives these words in one shard. 0 if it lacks any of them."""
        among = self._sizes[shard]
        counts = [self._counts[word,][shard] if self.count((word,)) else 0 for word in words]
        if not all(counts):
            return 0.0
        return sum(math.log(1 + (max(among - n, 0) + 0.5) / (n + 0.5)) for n in counts)

    def spellings(self, word: str) -> list[Words]:
        """The ways that the index has `word`: as typed first, then the commonest."""
        if word not in self._spellings:
            present = [(form,) for form in self._present(forms(word))] + self.splits(word)
            present.sort(key=lambda words: ("".join(words) != word, -self.count(words)))
            self._spellings[word] = present
        return self._spellings[word]

    def splits(self, word: str) -> list[Words]:
        """The runs of words in the index that spell `word`: GitHub is "git hub" there."""
        if len(word) < _SHORTEST_SPLIT or not word.isascii():
            return []
        most_parts = 2 if self.count((word,)) else _MOST_PARTS
        tried = islice(self._cuts(word, most_parts, shortest=1), _MOST_SPLITS_TRIED)
        return [parts for parts in tried if len(parts) > 1 and self.count(parts)]

    def correction(self, word: str) -> str | None:
        """The commonest word that is one slip away from `word`."""
        present = [guess for guess in slips(word) if self.count((guess,))]
        return max(present, key=lambda guess: self.count((guess,)), default=None)

    def _present(self, guesses: list[str]) -> list[str]:
        """Those that the index has. If they share a long start, one look at it rules most out."""
        start = os.path.commonprefix(guesses)  # noqa: RUF071 - these are words, not paths
        if len(guesses) > 1 and len(start) >= _TELLING_START:
            shards = [shard.searcher for shard in self.shards]
            known = {word for shard in shards for word, _ in shard.terms_with_prefix("text", start)}
            guesses = [guess for guess in guesses if guess in known]
        return [guess for guess in guesses if self.count((guess,))]

    def _cuts(self, word: str, most_parts: int, shortest: int = 2) -> Iterator[Words]:
        if self.count((word,)):
            yield (word,)
        for end in range(len(word) - 2, shortest - 1, -1) if most_parts > 1 else ():
            if self.count((word[:end],)):
                yield from ((word[:end], *rest) for rest in self._cuts(word[end:], most_parts - 1))

    def _count_in(self, shard: Shard, words: Words) -> int:
        if len(words) == 1:
            return shard.searcher.doc_freq("text", words[0])
        return shard.count(words, self.exactly(words))


def _stemmed(words: Words) -> Words:
    return tuple(stemmer().analyze(" ".join(words)))


def _joined(choices: Iterable[list[Words]], most: int) -> list[Words]:
    """The first `most` phrases that take one of its choices for each word."""
    return [tuple(chain(*chosen)) for chosen in islice(product(*choices), most)]
