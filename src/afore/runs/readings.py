"""How a score is read from what an evaluator printed."""

import json
import re

from afore.base.errors import UsageError
from afore.base.text import clip
from afore.base.values import frozen
from afore.runs.fields import as_number

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_GROUPED = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"


@frozen
class Reading:
    """What the evaluator said. None is what it left unsaid."""

    score: float | None = None
    correct: bool | None = None
    cost: float | None = None
    problem: str | None = None
    """Why there is no score."""


def number_in(text: str) -> float | None:
    """The number that `text` is, which may have commas between thousands."""
    text = text.strip()
    plain = text.replace(",", "") if re.fullmatch(_GROUPED, text) else text
    return as_number(float(plain)) if len(plain) < 400 and re.fullmatch(_NUMBER, plain) else None


def from_last_line(stdout: str) -> Reading:
    """The last line is a number, or a JSON object with `score`, `correct` and `cost`."""
    line = stdout.strip().rpartition("\n")[2].strip()
    if not line:
        return Reading(problem="The command printed nothing on stdout.")
    if (score := number_in(line)) is not None:
        return Reading(score)
    seen = f"The last line on stdout is {clip(line, 120)!r}"
    try:
        said = json.loads(line)
    except (ValueError, RecursionError):
        said = None
    if not isinstance(said, dict):
        return Reading(problem=f"{seen}, which is not a finite number or a JSON object.")
    correct, cost = said.get("correct"), as_number(said.get("cost"))
    if not isinstance(correct, bool | None):
        return Reading(problem=f"{seen}, whose `correct` is not true or false.")
    if said.get("cost") is not None and (cost is None or cost < 0):
        return Reading(problem=f"{seen}, whose `cost` is not a number of 0 or more.")
    score = as_number(said.get("score"))
    return Reading(
        score, correct, cost, f"{seen}, with no finite `score`." if score is None else None
    )


def score_pattern(written: str) -> re.Pattern[str]:
    try:
        return re.compile(written, re.MULTILINE)
    except re.error as error:
        raise UsageError(f"--score-pattern is not a regular expression: {error}.") from error


def from_pattern(pattern: re.Pattern[str], stdout: str, stderr: str) -> Reading:
    """The first group of the last match on stdout, or failing that, on stderr."""
    matches = list(pattern.finditer(stdout)) or list(pattern.finditer(stderr))
    if not matches:
        return Reading(problem="--score-pattern matches nothing that the command printed.")
    text = matches[-1][min(pattern.groups, 1)] or ""
    if (score := number_in(text)) is None:
        return Reading(problem=f"--score-pattern found {clip(text, 60)!r}, which is not a number.")
    return Reading(score)
