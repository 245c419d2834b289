"""How some FTS5 indexes spell the terms of a query, and how rare each is there."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

from afore.base.values import frozen
from afore.text.query import Query, Term
from afore.text.ranking import RECORD_CORRECTION_SHARE
from afore.text.relevance import Weights, rarity
from afore.text.scoring import WeightedTerm, padded, weigh_terms
from afore.text.words import slips, stems

_SHORTEST_PART = 2
_LONGEST_GUESSED = 20
_MOST_CORRECTED = 4


class StemIndex(Protocol):
    """A database with an FTS5 table called `stems`: of records, or of commits."""

    def ask(self, sql: str, /, *values: object) -> list[Any]: ...


@frozen
class WeighedQuery:
    """What to look for in each text."""

    weights: Weights
    terms: list[WeightedTerm]
    """Only those that some text has."""
    rare_terms: list[WeightedTerm]
    """Those that at most half of the texts have."""
    usual_length: float


def weigh(
    query: Query, indexes: Sequence[StemIndex], sizes: Sequence[tuple[int, float]]
) -> WeighedQuery:
    """`sizes` has the number of texts in each index, and their total length."""
    among, length = sum(count for count, _ in sizes), sum(length for _, length in sizes)
    spellings = {term: [" ".join(term.stems)] for term in (*query.terms, *query.pairs)}
    compounds = list(_compounds(query))
    # Few texts spell a word in two parts, so one look mostly settles it for all of those.
    is_any_split = _is_found(indexes, [spelling for spelling, _ in compounds if " " in spelling])
    for spelling, parts in compounds:
        if (is_any_split or " " not in spelling) and _is_found(indexes, [spelling]):
            for term in parts:
                if spelling not in spellings[term]:
                    spellings[term].append(spelling)
    counts = {term: found_in(indexes, its) for term, its in spellings.items()}
    weights, terms = weigh_terms(query, spellings, counts, among)
    # A word that no text has may be mistyped. A guess helps to rank, but a match stays weak.
    for term in [term for term in query.terms if not counts[term]][:_MOST_CORRECTED]:
        guesses = list(dict.fromkeys(stems(slips(" ".join(term.words)))))
        if _is_found(indexes, guesses):
            meant = [guess for guess in guesses if _is_found(indexes, [guess])]
            count = found_in(indexes, meant)
            worth = RECORD_CORRECTION_SHARE * rarity(count, among)
            terms.append(WeightedTerm(None, padded(meant), worth, count))
    terms = list(dict.fromkeys(terms))
    rare_terms = [term for term in terms if term.found_in <= among / 2]
    return WeighedQuery(weights, terms, rare_terms, max(1.0, length / max(among, 1)))


def expression(spellings: Iterable[str], operator: str = "OR") -> str:
    """An FTS5 query. Stems hold no punctuation, so nothing in them is syntax."""
    return f" {operator} ".join(f'"{spelling}"' for spelling in spellings)


def matching_expression(terms: Sequence[WeightedTerm], phrases: Sequence[Term]) -> str:
    """The FTS5 query for any of the terms, and all of the phrases."""
    required = [" ".join(phrase.stems) for phrase in phrases]
    # A phrase of stop words is no term, and has to be enough for a match all the same.
    helpful = expression([*(spelling for each in terms for spelling in each.spellings), *required])
    return f"{expression(required, 'AND')} AND ({helpful})" if required else helpful


def found_in(indexes: Sequence[StemIndex], spellings: list[str]) -> int:
    """How many texts have any of these spellings."""
    sql = "SELECT count(*) FROM stems WHERE stems MATCH ?"
    return sum(index.ask(sql, expression(spellings))[0][0] for index in indexes)


def _is_found(indexes: Sequence[StemIndex], spellings: list[str]) -> bool:
    sql = "SELECT 1 FROM stems WHERE stems MATCH ? LIMIT 1"
    return bool(spellings) and any(index.ask(sql, expression(spellings)) for index in indexes)


def _compounds(query: Query) -> Iterator[tuple[str, tuple[Term, ...]]]:
    """The stems of "lock file" for `lockfile` and the reverse, with the terms they stand for."""
    by_stems = {term.stems: term for term in query.terms}
    for pair in query.pairs:
        if len(pair.words) == 2 and _is_guessable(joined := "".join(pair.words)):
            parts = (by_stems.get((stem,)) for stem in pair.stems)
            yield " ".join(stems([joined])), (pair, *filter(None, parts))
    for term in query.terms:
        if len(term.words) == 1 and _is_guessable(word := term.words[0]):
            for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART):
                yield " ".join(stems([word[:cut], word[cut:]])), (term,)


def _is_guessable(word: str) -> bool:
    return word.isascii() and word.isalpha() and len(word) <= _LONGEST_GUESSED
