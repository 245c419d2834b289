"""What can be seen in each sentence of a prompt, for `odds` to weigh."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import re2

from afore.records.model import Kind
from afore.suggestions import cues, doubts
from afore.suggestions.clauses import clauses_of
from afore.suggestions.lexicon import Cue
from afore.suggestions.prose import Sentence, own_sentences
from afore.suggestions.shapes import shapes_of

_Matcher = Callable[[str], list[Cue]]

_DFA_BYTES = 64 << 20
_PLAIN = 1.25

# Without a cue, only what looks like a short statement in a short prompt is worth weighing.
_LONGEST_FACT, _MOST_SENTENCES = 16, 3
_STATES = re.compile(
    r"\| (?:\S+ ){0,4}?(?:is|are|must|should|cannot|ha(?:s|ve) to|needs?|uses?|gets?|go(?:es)?"
    r"|(?:live|belong|stay|come|follow|require)s?|never|always|only|not|no|we|our|every|each) "
)

_QUESTION = re.compile(
    r"\| (?:(?:how|why|what|which|who|where|when) (?:do|does|did|is|are|should|would|can|come|to)"
    r"|(?:do|did|should|shall|can|are|have) (?:we|i)(?! said)"
    r"|(?:is|does|are) (?:it|this|there|that)) "
    r"|^\| (?:is|are|does|whats|what's|which|why|how|should|(?:do|did|have) you) "
    r"(?!not |forbidden|better|important)"
)
_POLITE_ORDER = re.compile(r"\| (?:can|could|would|will) you (?!explain|tell|check|see|find|show)")
_BARE_NOUN, _TASK = re.compile(cues.BARE_NOUN), re.compile(doubts.TASK)
_OURS = re.compile(r" (?:we|our|repo|project|codebase) ")


class Reading(NamedTuple):
    """One sentence, and what speaks for and against its being a rule."""

    sentence: Sentence
    clauses: str
    traits: dict[str, float]
    """How much it has of each. Empty if it is not worth weighing."""
    is_barred: bool = False
    """That it is a question, a musing or the like, whatever else it has."""
    kinds: frozenset[Kind | None] = frozenset()

    @property
    def cue_weight(self) -> float:
        """What the cues alone make of it."""
        named = self.traits.get
        weight = named("(cues)", 0) - named("(doubts)", 0) + named("(bare noun)", 0) / 2
        return weight - named("(beside a task)", 0) / 2

    @property
    def is_plain(self) -> bool:
        """That it has a form such as "never…" or "from now on…", and nothing against it."""
        return "(doubts)" not in self.traits and self.cue_weight >= _PLAIN


def readings_of(prompt: str) -> list[Reading]:
    sentences = own_sentences(prompt)
    is_short = len(sentences) <= _MOST_SENTENCES
    readings = [_read(sentence, is_prompt_short=is_short) for sentence in sentences]
    if len(readings) > 1 and any(one.traits for one in readings):
        _mark_task_details(readings)
    return readings


def _read(sentence: Sentence, *, is_prompt_short: bool) -> Reading:
    clauses = clauses_of(sentence.own)
    cues_for, cues_against = _matchers()
    found = cues_for(clauses)
    if not found and not (is_prompt_short and _may_be_fact(clauses)):
        return Reading(sentence, clauses, {})
    against = cues_against(clauses)
    if any(cue.weight <= doubts.BAR for cue in against) or _is_question(sentence, clauses):
        return Reading(sentence, clauses, {}, is_barred=True)
    shapes = shapes_of(clauses)
    # Every sentence has the shape "^", so its weight is where they all start from.
    traits = dict.fromkeys([*shapes, *map(" ".join, pairwise(shapes))], 1.0)
    if against:
        traits["(doubts)"] = -sum(cue.weight for cue in against)
    if not found:
        traits["(words without a cue)"] = len(shapes) / 10
        return Reading(sentence, clauses, traits)
    traits["(cues)"] = sum(cue.weight for cue in found)
    if _BARE_NOUN.search(clauses):
        traits["(bare noun)"] = 1
    return Reading(sentence, clauses, traits, kinds=frozenset(cue.kind for cue in found))


def _may_be_fact(clauses: str) -> bool:
    return clauses.count(" ") <= _LONGEST_FACT and bool(_STATES.match(clauses))


def _mark_task_details(readings: Sequence[Reading]) -> None:
    """Beside a request for something new, what is not said of the team is mostly about that."""
    if any(_TASK.match(one.clauses) for one in readings):
        for one in readings:
            if one.traits and not _OURS.search(one.clauses):
                one.traits["(beside a task)"] = 1


def _is_question(sentence: Sentence, clauses: str) -> bool:
    if sentence.own.rstrip("!").endswith("?"):
        return not _POLITE_ORDER.match(clauses)
    return bool(_QUESTION.search(clauses))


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
