"""Other ways in which a record may have written what a query asks for."""

from collections.abc import Iterator

from afore.index.english import stems
from afore.index.query import Query, Term

_SHORTEST_PART = 2
_SHORTEST_TYPO = 6
_LONGEST_GUESSED = 20
_VOWELS = "aeiou"


def compounds(query: Query) -> Iterator[tuple[str, tuple[Term, ...]]]:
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


def corrections(term: Term) -> list[str]:
    """Stems of what the word would be without one common slip. Its first letter is trusted."""
    word = " ".join(term.words)
    if len(word) < _SHORTEST_TYPO or not _is_guessable(word):
        return []
    guesses = []
    for place in range(1, len(word)):
        before, letter, after = word[:place], word[place], word[place + 1 :]
        guesses += [before + after[:1] + letter + after[1:], before + after]
        guesses += [before + missing + letter + after for missing in _VOWELS + letter]
        guesses += [before + vowel + after for vowel in _VOWELS if letter in _VOWELS]
    return list(dict.fromkeys(stems(guesses)))


def _is_guessable(word: str) -> bool:
    return word.isascii() and word.isalpha() and len(word) <= _LONGEST_GUESSED
