"""The standing instructions in one prompt."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import re2

from afore.records.model import Kind
from afore.records.similarity import terms
from afore.suggestions import cues, doubts
from afore.suggestions.clauses import clauses_of
from afore.suggestions.lexicon import Cue
from afore.suggestions.prose import Sentence, own_sentences

ENOUGH = 1.0
ENOUGH_IF_REPEATED = 0.5

_Matcher = Callable[[str], list[Cue]]

_DFA_BYTES = 64 << 20
_KINDS = (Kind.REJECTED, Kind.PREFERENCE, Kind.DECISION)

_QUESTION = re.compile(
    r"\| (?:(?:how|why|what|which|who|where|when) (?:do|does|did|is|are|should|would|can|come|to)"
    r"|(?:do|did|should|shall|can|are|have) (?:we|i)(?! said)"
    r"|(?:is|does|are) (?:it|this|there|that)) "
    r"|^\| (?:is|are|does|whats|what's|which|why|how) (?!not |forbidden|better|important)"
)
_POLITE_ORDER = re.compile(r"\| (?:can|could|would|will) you (?!explain|tell|check|see|find|show)")
_LEANS_BACK = re.compile(
    r"^\| (?:it|they|that|those|otherwise|ever|instead) |^\| (?:\S+ ){1,3}(?:it|them|that|those) "
    r"| instead \| "
)
_GOES_ON = re.compile(r"^\| (?:it|they|otherwise|ever|always|use|leave them) | instead \| ")
_FORBIDS = re.compile(r" (?:not|never|no|stop|quit|avoid|you keep|tried|dead end) ")
_BARE_NOUN, _TASK = re.compile(cues.BARE_NOUN), re.compile(doubts.TASK)
_TEMPORARY = re.compile(doubts.TEMPORARY)
_PREAMBLE = re.compile(
    r"(?i)(?:(?:no+|nope|nah|ugh|again|wrong|right|well|look|stop)[,.!:]+\s+"
    r"|(?:ok(?:ay)?|yeah|oh|and|also|btw|so|uh|um|hey|please|pls|one more thing)[,.!:]*\s+)*"
)


class Statement(NamedTuple):
    """The sentence or two that carry one rule, verbatim."""

    text: str
    weight: float
    kind: Kind


class _Weighed(NamedTuple):
    sentence: Sentence
    clauses: str
    weight: float
    kinds: frozenset[Kind | None] = frozenset()


def statements_in(prompt: str) -> list[Statement]:
    """Those that weigh at least `ENOUGH_IF_REPEATED`, in order."""
    weighed = [_weigh(sentence) for sentence in own_sentences(prompt)]
    if not any(one.weight >= ENOUGH_IF_REPEATED for one in weighed):
        return []
    # Beside a request for something new, or a "for now", a directive is mostly about that task.
    is_task = any(_TASK.match(one.clauses) for one in weighed)
    discount = 0.5 * is_task + 0.5 * any(_TEMPORARY.search(one.clauses) for one in weighed)
    found = (_statement(passage, discount * _is_brief(passage)) for passage in _passages(weighed))
    return [statement for statement in found if statement.weight >= ENOUGH_IF_REPEATED]


def headline(text: str) -> str:
    """The words as a title: without the "No, " that they may open with."""
    preamble = _PREAMBLE.match(text)
    title = " ".join(text[preamble.end() if preamble else 0 :].split()).rstrip(".! ") or text
    is_word = re.match(r"(?:always|never|use|do|don't|we|stop|from|all|no|the|in|i|you) ", title)
    return title[0].upper() + title[1:] if is_word else title


def record_text(text: str) -> str:
    """The headline. If the first sentence is a whole rule, the second goes on a line below it."""
    first, *rest = own_sentences(text) or [Sentence(text, text, 0)]
    if rest and _weigh(first).weight >= ENOUGH and len(rest[0].text.split()) > 2:
        return f"{headline(first.text)}\n{' '.join(sentence.text for sentence in rest)}"
    return headline(text)


def _weigh(sentence: Sentence) -> _Weighed:
    clauses = clauses_of(sentence.own)
    cues_for, cues_against = _matchers()
    found = cues_for(clauses)
    if not found:
        return _Weighed(sentence, clauses, 0)
    weight = sum(cue.weight for cue in (*found, *cues_against(clauses)))
    if weight > 0 and _BARE_NOUN.search(clauses):
        weight += 0.5
    if _is_question(sentence, clauses):
        weight = -1
    return _Weighed(sentence, clauses, weight, frozenset(cue.kind for cue in found))


def _is_question(sentence: Sentence, clauses: str) -> bool:
    if sentence.own.rstrip("!").endswith("?"):
        return not _POLITE_ORDER.match(clauses)
    return bool(_QUESTION.search(clauses))


def _passages(weighed: Sequence[_Weighed]) -> Iterator[Sequence[_Weighed]]:
    """Each sentence with a cue, together with a neighbour that belongs to the same rule."""
    taken = -1
    for at, one in enumerate(weighed):
        if at <= taken or one.weight <= 0:
            continue
        if at + 1 < len(weighed) and _continues(one, weighed[at + 1]):
            yield weighed[at : at + 2]
            taken = at + 1
        else:
            before = weighed[at - 1] if at - 1 > taken else None
            is_near = before and before.sentence.line == one.sentence.line and before.weight >= 0
            yield weighed[at - bool(is_near and _LEANS_BACK.search(one.clauses)) : at + 1]
            taken = at


def _continues(first: _Weighed, second: _Weighed) -> bool:
    if first.sentence.line != second.sentence.line or second.weight < 0:
        return False
    if second.weight == 0:
        is_complaint = " you keep " in first.clauses or len(terms(first.clauses)) < 3
        return not second.sentence.own.endswith("?") and (
            is_complaint or bool(_GOES_ON.search(second.clauses))
        )
    shared = (terms(first.clauses) & terms(second.clauses)) - terms("always never not")
    is_whole = min(first.weight, second.weight) >= ENOUGH
    offers_another = _FORBIDS.search(first.clauses) and " use " in second.clauses
    return bool(not is_whole or shared or offers_another or _LEANS_BACK.search(second.clauses))


def _is_brief(passage: Sequence[_Weighed]) -> bool:
    """Whether it speaks to the agent, as a task's details do, and not of the team's ways."""
    return not any(re.search(r" (?:we|our|repo|project|codebase) ", one.clauses) for one in passage)


def _statement(passage: Sequence[_Weighed], discount: float) -> Statement:
    kinds = {kind for one in passage for kind in one.kinds}
    return Statement(
        " ".join(one.sentence.text for one in passage),
        sum(one.weight for one in passage) - discount,
        next((kind for kind in _KINDS if kind in kinds), Kind.CONSTRAINT),
    )


@cache
def _matchers() -> tuple[_Matcher, _Matcher]:
    return _one_pass(cues.FOR), _one_pass(doubts.AGAINST)


def _one_pass(table: Sequence[Cue]) -> _Matcher:
    """Tries all patterns at once, since a large history has 100,000 sentences."""
    options = re2.Options()
    options.max_mem = _DFA_BYTES
    options.encoding = re2.Options.Encoding.LATIN1
    patterns = re2.Set.SearchSet(options)
    for cue in table:
        patterns.Add(cue.pattern.encode())
    patterns.Compile()
    return lambda clauses: [table[n] for n in patterns.Match(clauses.encode()) or ()]
