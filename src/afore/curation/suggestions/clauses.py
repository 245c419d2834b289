"""The clauses of a sentence, and which of them ask for something."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from afore.text.sentences import NEGATIONS
from afore.text.words import is_everyday, terms

_BETWEEN_CLAUSES = re.compile(
    r"(?i)[,;!]\s+|^\S+(?: \S+)?:\s+|\.{2,}\s*|\s+(?:-+>?|[\u2013\u2014&+])\s+"
    r"|\s+\(|\)\s+|[\uff0c\u3001]"
    r"|\s+(?=(?:and|then|but|so|because|since|once)\s)|(?<!check)(?<!see)\s+(?=if\s)"
)
_OPENING = re.compile(
    r"(?i)(?:(?:and|but|so|also|now|ok(?:ay)?|yes|yeah|yep|no(?=\W*$)|oh|hm+|wait(?= let)|just"
    r"|first|next|maybe|probably|perhaps|definitely"
    r"|actually|again|finally|great|cool|good|thanks|always|i think|i guess|i said"
    r"|(?P<asks>(?:can|could|would|will|shall|should) (?:you|we|u)|let['\u2019]?s|let us|please|pls"
    r"|(?:we|you) (?:should|must|need to|have to)|i(?: want| need|['\u2019]d like| would like) "
    r"(?:you )?to|remember to|(?:don['\u2019]?t|do not) forget to)|(?P<next>then))\b[^\w`@/$.]*)*"
)
_AGAINST = re.compile(rf"(?i)(?:(?:we|you) )?(?:{NEGATIONS}|do not|stop|avoid)\b")
# "Do we have one?" asks for one.
_HINT = re.compile(r"(?i)(?:do we have|did (?:you|we)|have you|(?:we|you) didn['\u2019]?t) ")
# How a clause opens that tells or wonders, and asks for nothing.
_TELLS = re.compile(
    r"(?i)(?:i|we|you|he|she|it|its|they|this|that|these|those|there|here|the|an?|my|our|your"
    r"|what|whats|why|how|when|where|which|who|whether|if|because|since|once|or|like|still|not"
    r"|is|are|was|were|does|did|has|can|could|would|will|should|\w+(?<!do)n['\u2019]t"
    r"|(?:do|have|don['\u2019]?t) (?:i|we|you|they)|seems?|looks|sorry|for|in|on|at|with|to|of|as"
    r"|feel free|got|had|made|found|up"
    r"|from|by|all|both|some|any|only|one|e\.g|i\.e|\w{3,}[^e]ed)\b|\W*\d"
    r"|(?!make sure|ensure|check)(?:\S+ ){1,3}?(?:is|are|was|were|has|does|did|should|will|would"
    r"|can|\w+n['\u2019]t|fail(?:s|ed|ing|ure)?|works|worked|seems|looks)\b"
)
_FOR_ONCE = re.compile(r"(?i)\b(?:for now|this (?:once|time)|yet|today)\b")
_NOT_WORDS = re.compile(r"\w+://\S+|\b[A-Za-z]+-\d+\b")
_COMPOUND = re.compile(r"(?i)[a-z]\w*(?:[-./:][a-z]\w*)+")
# The folders above an attached file say where it lies, and not what is asked for.
_FOLDERS = re.compile(r"^@\S*/(?=[^/\s]+\.\w+\W*$)")
_DOCUMENT = re.compile(r"(?i)(?<=\w)\.(?:md|txt|rst)\b")
_TOKEN = re.compile(r"`[^`]+`|\S+")

# What everybody asks in every session, and the words that any task is put in. It needs no record.
_ROUTINE = """
    add address analyze analysis apply build change check close code commit confirm continue create
    debug delete double edit ensure error explain figure file find finish fix generate help
    implement investigate list merge move open plan pr prs proceed problem pull push read remove
    rename request resolve retry revert run send set show submit suggest summarize switch update
    verify wait write issue bug task step option question page button message name text line
    feature command phase part item idea thought example detail result output version rid left
    leave off follow include mark present provide display understand clear consider agree worry
    bother care call turn pick miss time user app project repo repository function method drop
    skip tackle propose compare note hide forward
"""
_FILLER = """
    ahead bit current currently else everything fine great last latest new ok okay pls please etc
    previous quick quickly rest thanks today yes yeah lets dont no not don stuff necessary u
    possible properly accordingly proper small recent existing nothing
"""


class Mood(Enum):
    """How surely a clause asks for something."""

    ASKS = auto()
    """It follows words such as "can you" or "please", so its first word is a verb."""
    FORBIDS = auto()
    HINTS = auto()
    BARE = auto()
    """An order, if its first word is a verb."""
    TELLS = auto()


class Clause(NamedTuple):
    """A part of a sentence that could stand alone."""

    text: str
    """As typed, without the "and" or "can you" before it."""
    mood: Mood
    head: str
    """Its first word, in lower case."""
    terms: tuple[tuple[int, str], ...]
    """Its stems, each with the place of the word, path or piece of code that it is in."""


@lru_cache(maxsize=1 << 12)
def clauses_in(sentence: str) -> list[Clause]:
    return list(_clauses(sentence))


@lru_cache(maxsize=1 << 16)
def is_routine(term: str) -> bool:
    return term in _routine() or is_everyday(term)


def _clauses(sentence: str) -> Iterator[Clause]:
    for whole in _BETWEEN_CLAUSES.split(sentence):
        opening = _OPENING.match(whole)
        if opening and (text := whole[opening.end() :].rstrip(".?!:;) ")):
            text += ")" * (text.count("(") > text.count(")"))
            mood = _mood(text, is_asked=bool(opening["asks"] or opening["next"]))
            yield Clause(text, mood, text.partition(" ")[0].lower(), _placed_terms(text))


def _mood(text: str, *, is_asked: bool) -> Mood:
    if _FOR_ONCE.search(text):
        return Mood.TELLS
    if _HINT.match(text):
        return Mood.HINTS
    if _AGAINST.match(text) and not re.match(r"(?i)\w+n['\u2019]t (?:we|you|it|th\w+)\b", text):
        is_order = is_asked or not re.match(r"(?i)not\b|(?:we |you )?(?!don)\w+n['\u2019]t", text)
        return Mood.FORBIDS if is_order else Mood.TELLS
    if _TELLS.match(text):
        return Mood.TELLS
    return Mood.ASKS if is_asked else Mood.BARE


def _placed_terms(clause: str) -> tuple[tuple[int, str], ...]:
    found: dict[str, int] = {}
    tokens = map(_terms_of, _TOKEN.findall(_NOT_WORDS.sub(" ", clause)))
    for place, its_terms in enumerate(filter(None, tokens)):
        for term in its_terms:
            found.setdefault(term, place)
    return tuple((place, term) for term, place in found.items())


@lru_cache(maxsize=1 << 16)
def _terms_of(token: str) -> tuple[str, ...]:
    """A letter or a number names an option, a version or a ticket, and never a habit.

    A file's or a tool's name is also a term as a whole, since its parts may be everyday words.
    """
    token = _FOLDERS.sub("", token)
    found = terms(_DOCUMENT.sub("", token)) - _filler() | {*_COMPOUND.findall(token.lower())}
    return tuple(sorted(term for term in found if term[1:] and not re.match(r"v?\d", term)))


@cache
def _routine() -> frozenset[str]:
    return terms(_ROUTINE)


@cache
def _filler() -> frozenset[str]:
    return terms(_FILLER)
