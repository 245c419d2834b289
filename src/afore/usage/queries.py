"""What the usage log may keep of a query.

Loading the rules for secrets would take a third as long as the search. So this keeps the words
that plainly are none, and masks the rest, some harmless ones among them.
"""

import re

from afore.base.text import clip

MASK = "[masked:word]"

_LONGEST_QUERY = 200
_LONGEST_WORD, _LONGEST_RUN, _LONGEST_MIXED = 48, 15, 7
_EDGES = "\"'`()[]{},.;:?!"
_CUES = ("pass", "pwd", "secret", "token", "key", "auth", "bearer", "basic", "cred", "cookie")
_HUMPED = r"(?:[a-z]{2,15}|[A-Z]{2,5})?(?:[A-Z][a-z]{2,14}|Id|By|To|Of|In|On|At|Is|As)+\d?"
_LEADS = ("is", "was", "to", "by", "password", "passwd", "passphrase", "bearer")


def loggable(query: str) -> str:
    kept: list[str] = []
    before, is_cued = "", False
    for word in clip(query, _LONGEST_QUERY).split():
        core = word.strip(_EDGES)
        is_value = before.endswith(("=", "=>")) or (before[:1] == "-" and before[:2] != "--")
        if is_cued:
            is_led = before.lower() in _LEADS or before[:1] == "-" or before.endswith(":")
            is_value = is_value or is_led or not _is_word(core)
        before, is_cued = word, is_cued or any(cue in word.lower() for cue in _CUES)
        if not is_value and (_is_word(core) or _is_name(core)):
            kept.append(word)
            continue
        kept += [MASK] * (kept[-1:] != [MASK])
        if is_cued:
            break  # A passphrase may go on for any number of plain words.
    return " ".join(kept)


def _is_word(text: str) -> bool:
    is_short = len(text) <= _LONGEST_RUN or not text.isascii()
    return text.isalpha() and is_short and text[1:] == text[1:].lower()


def _is_name(text: str) -> bool:
    """A number, a long flag, a path or an identifier, made of parts too short to be a key."""
    if len(text) > _LONGEST_WORD or (text[:1] == "-" and text[:2] != "--" and len(text) > 2):
        return False
    runs = re.split(r"[-_./\\'#]|::", text)
    numbered = [run for run in runs if not run.isalpha()]
    return sum(map(len, numbered)) <= _LONGEST_MIXED and all(map(_is_part, filter(None, runs)))


def _is_part(run: str) -> bool:
    if run.isupper() or run.islower() or run.isdigit():
        return run.replace("++", "").isalnum() and len(run) <= _LONGEST_RUN
    return re.fullmatch(_HUMPED, run) is not None
