"""Advice on an error that a command or the user has met, or that a command is about to meet."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from afore.agents.hooks import Trigger
from afore.base.refs import parse_ref
from afore.delivery.hook_call import HookCall
from afore.usage.deliveries import Considered, Fate, Moment

if TYPE_CHECKING:
    from afore.history.failures.advice import Advice, Adviser
    from afore.history.failures.reports import EpisodeBrief
    from afore.history.model import SessionFilter
    from afore.recall.hits import LaterRecord

# ruff: noqa: PLC0415 - this runs around every command, and nearly always has nothing to say

_ANY_FIX = frozenset({"use", "run", "no", "not"})
TROUBLE = (
    r"(?i)fail|err|issue|problem|offens|abort|elifec|diff in|format|serious|fixable|rated at"
    r"|\w:\d+:|total:|diagnostic|be fixed|not found|not find|not defined|not exist|illegal|invalid"
    r"|unknown|unrecogni|unsupported|bad |is not |no such|no module|no rule|missing|panic|exception"
    r"|sc\d|\*\*\*"
)
"""An output with none of this shows no failure, and spares the hook the table of runners."""


def give(hook: HookCall) -> None:
    request = hook.request
    if not (hook.part.has_output and (hook.env.afore_home / "history").is_dir()):
        return
    if request.trigger is Trigger.BEFORE_TOOL:
        _warn(hook)
    elif request.trigger is Trigger.PROMPT:
        _answer_pasted(hook)
    elif request.has_failed or re.search(TROUBLE, request.output):
        _answer_output(hook)


def _warn(hook: HookCall) -> None:
    from afore.history.failures.before_command import advice_before

    if advice := advice_before(hook.env, _sessions(hook), hook.request.call.command):
        _deliver(hook, [advice], "this invocation has always failed here", is_early=True)


def _answer_pasted(hook: HookCall) -> None:
    if not re.search(r"(?:[Ee]rror|Exception|fatal|panic)\S*: ", hook.request.prompt):
        return
    from afore.history.failures.signatures import pasted_errors

    if errors := pasted_errors(hook.request.prompt):
        _answer(hook, lambda adviser: adviser.after(errors, None), "the prompt holds a known error")


def _answer_output(hook: HookCall) -> None:
    from afore.history.failures.verdicts import errors_of, judge

    request = hook.request
    exited_well = None if request.has_failed is None else not request.has_failed
    result = judge(request.call.command, hook.located("."), request.output, exited_well=exited_well)
    if not result.has_failed and exited_well is None and result.line.acts:
        # Without an exit code, a known error has to do.
        result = judge(request.call.command, hook.located("."), request.output, exited_well=False)
    if result.has_failed:
        errors = errors_of(result, request.output)
        _answer(
            hook,
            lambda adviser: adviser.after(errors, result),
            "a command failed with a known error",
        )


def _answer(hook: HookCall, ask: Callable[["Adviser"], "list[Advice]"], reason: str) -> None:
    from afore.history.failures.advice import Adviser
    from afore.history.opening import open_history

    with open_history(hook.env, as_is=True) as history:
        found = ask(Adviser(history, _sessions(hook)))
    _deliver(hook, found, reason)


def _sessions(hook: HookCall) -> "SessionFilter":
    from afore.history.model import SessionFilter

    project = hook.project
    return SessionFilter(project.ids) if project else SessionFilter(folder=str(hook.env.cwd))


def _deliver(hook: HookCall, found: "list[Advice]", reason: str, *, is_early: bool = False) -> None:
    if found:  # Putting advice into words loads much, and most failures have none.
        from afore.history.failures.wording import advice_text
    later = [_later_records(hook, advice.example) for advice in found]
    with hook.sent_log() as log:
        texts, considered = [], []
        for advice, records in zip(found, later, strict=True):
            is_new = advice.key not in log.sent
            considered.append(Considered(advice.example.ref, Fate.SENT if is_new else Fate.REPEAT))
            if is_new:
                texts += [advice_text(advice, is_early=is_early), *(r.describe() for r in records)]
                log.mark(advice.key)
        if not texts:
            had = "the context already has this fix"
            reason = had if found else "the archive has no verified fix of this error here"
        log.deliver(Moment.FIXES, reason, "\n".join(texts), considered)


def _later_records(hook: HookCall, fix: "EpisodeBrief") -> "tuple[LaterRecord, ...]":
    from afore.recall.later_records import LaterRecords, PastAction

    project = hook.project.name if hook.project else None
    action = PastAction(parse_ref(fix.ref).id, fix.date, project).with_fix(fix)
    found = LaterRecords(hook.sources.catalog).of(action)
    return tuple(later for later in found if later.basis != "evidence" or _is_about(later, fix))


def _is_about(record: "LaterRecord", fix: "EpisodeBrief") -> bool:
    """A session is cited for all that was said in it, and most of that is not about its errors."""
    from afore.text.words import terms

    changes = (text for one in fix.fixes for text in (one.command, one.diff, *one.paths) if text)
    return not terms(record.title).isdisjoint(terms("\n".join([fix.error, *changes])) - _ANY_FIX)
