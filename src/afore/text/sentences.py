"""Where a sentence ends, and the words that negate one."""

import re
from collections.abc import Iterator
from itertools import pairwise

NEGATIONS = r"not|no|never|nor|cannot|dont|\w+n['\u2019]t"
"""Alternatives for a pattern, in lower case."""
RULING_OUT = rf"{NEGATIONS}|avoid|stop|without|instead of|rather than"
"""The negations, and the other words by which a rule says what is not to be done."""

# With one class in front of all choices, `re` skips to the next such character.
_MARK = r"[.!?\u3002\uff01\uff1f\n]"
_STOP = r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)"
_CERTAIN_END = r"(?<=[\u3002\uff01\uff1f])[\u3002\uff01\uff1f]*\s*|(?<=\n)\s*\n"


def sentences(text: str, only_if: str = "") -> list[str]:
    """The sentences of `text`, stripped. `only_if` is as in `sentence_spans`."""
    pieces = (text[start:end].strip() for start, end in sentence_spans(text, only_if))
    return list(filter(None, pieces))


def sentence_spans(text: str, only_if: str = "") -> Iterator[tuple[int, int]]:
    """The start and end of each sentence, with the space after it. A blank line ends one too.

    People type without capitals, so any full stop before a space is an end. A caller that knows
    more of its text gives `only_if`, a look-around that has to hold just after the stop.
    """
    ends = re.finditer(rf"{_MARK}(?:{_STOP}{only_if}\s+|{_CERTAIN_END})", text)
    return pairwise(dict.fromkeys([0, *(end.end() for end in ends), len(text)]))
