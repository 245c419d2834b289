"""The records that what the user has just typed calls for."""

import re
import sqlite3
from collections import Counter
from collections.abc import Container

from afore.base.errors import AforeError
from afore.delivery.holdings import Holdings
from afore.delivery.hook_call import HookCall, SentLog
from afore.delivery.offering import offer
from afore.records.matching import Match, best_first
from afore.semantic.switch import chosen_model
from afore.text.ranking import EARLIER_PROMPT_SHARE, PROMPT_CLOSE_TO_BEST
from afore.text.recalled import without_recalled
from afore.usage.deliveries import Moment

_MOST_KEPT = 60
_READ_AT_EACH_END = 10_000
_HOST_TAGS = (
    "task-notification|hook_context|system-reminder|subagent_notification|local-command-stdout"
)


def give(hook: HookCall) -> None:
    if not (typed := _typed(hook.request.prompt)):
        return
    sources, threshold = hook.sources, hook.settings.threshold
    loaded = hook.loaded_refs(sources.metas)
    metas = {m.file: m for m in sources.metas if not (m.withheld or m.ref in loaded)}
    if not (metas or loaded):
        return
    scores, trouble = _scores(hook, typed, metas) if metas else ({}, "")
    matches = sorted((Match(metas[file], score) for file, score in scores.items()), key=best_first)
    with hook.sent_log() as log:
        held, log.is_noting = Holdings(log), hook.dialect.surely_hears_prompt
        edited = [Match(meta, 0) for meta in metas.values() if held.has_old_text(meta)]
        matches = [*edited, *(m for m in matches[:_MOST_KEPT] if not held.has_old_text(m.meta))]
        given = offer(sources, held, matches, threshold, hook.budget(hook.settings.prompt_budget))
        reached = max(scores.values(), default=0) >= threshold
        reason = f"{'a' if reached else 'no'} record reached the threshold of {threshold:g}"
        reason += ", but the context has it" if reached and not given.text else ""
        reason += "; a record was edited since it was sent" if edited else ""
        reason += f"; not counting {len(loaded):,} that the agent loads itself" if loaded else ""
        log.deliver(Moment.PROMPT, reason + trouble, given.text, given.considered)
        if scores:
            _remember(log, {metas[file].ref: score for file, score in scores.items()})


def _scores(hook: HookCall, typed: str, allowed: Container[str]) -> tuple[dict[str, float], str]:
    """By a record's file: the higher of its scores for the task, and for a question in it."""
    catalog, threshold = hook.sources.catalog, hook.settings.threshold
    scores = {file: score for file, score in catalog.cue_scores(typed).items() if file in allowed}
    answers, trouble = _with_semantic(hook, typed, catalog.prompt_scores(typed, allowed), allowed)
    bar = max(threshold, PROMPT_CLOSE_TO_BEST * max(answers.values(), default=0))
    # Half an answer is none, and so is not pointed at.
    for file in (file for file, score in answers.items() if score >= bar):
        scores[file] = max(scores.get(file, 0), answers[file])
    return scores, trouble


def _remember(log: SentLog, scores: dict[str, float]) -> None:
    """Keep the scores for the files to come. A follow-up seldom repeats what the task is about."""
    for ref, earlier in log.prompt_scores().items():
        scores[ref] = max(scores.get(ref, 0), EARLIER_PROMPT_SHARE * earlier)
    log.set_prompt_scores(dict(Counter(scores).most_common(_MOST_KEPT)))


def _with_semantic(
    hook: HookCall, typed: str, found: dict[str, float], allowed: Container[str]
) -> tuple[dict[str, float], str]:
    """The scores with semantic search, if it is on; and for the log, what kept it from working."""
    if (folder := chosen_model(hook.sources.env.afore_home)) is None:
        return found, ""
    try:
        return hook.sources.catalog.semantic_prompt_scores(folder, typed, allowed, found), ""
    except (AforeError, sqlite3.DatabaseError) as error:
        return found, f"; only words were compared: {error}"


def _typed(prompt: str) -> str:
    """The user's own words. Of a long paste, both ends: that is where a question stands."""
    if prompt.lstrip().startswith("<task-notification>"):
        return ""
    words = without_recalled(prompt)
    if len(words) > 2 * _READ_AT_EACH_END:
        words = f"{words[:_READ_AT_EACH_END]}\n\n{words[-_READ_AT_EACH_END:]}"
    if "</" in words:
        words = re.sub(rf"(?s)<({_HOST_TAGS})>.*?</\1>", "\n\n", words)
    return words.strip()
