"""Map a hook event to the moments that it triggers. Each has a module, loaded only when needed."""

import os
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module

from afore.agents.hooks import Trigger, unguarded
from afore.delivery.arriving import give_opening, note_workplaces, prompt_parts
from afore.delivery.hook_call import HookCall
from afore.delivery.splitting import Part
from afore.records.stores import KEPT_FOLDER
from afore.usage.deliveries import Moment

# ruff: noqa: PLC0415 - few calls have to do with a removed work tree

# A subagent that is cancelled does not return, so a prompt ends it too.
_CHANGES_HANDS = (Trigger.DELEGATING, Trigger.RETURNED, Trigger.PROMPT)


def answer(hook: HookCall) -> None:
    """Decide what the agent gets, which is then in `hook.texts`."""
    trigger, home = hook.request.trigger, hook.split.home
    if not hook.dialect.names_subagents and trigger in _CHANGES_HANDS:
        hook.attempt(_change_hands)
    parts, new = _parts(hook)
    for moment in _moments(hook):
        _in_each(hook, [home] if moment is Moment.START else parts, _giver(moment))
        if moment is Moment.GUARD and trigger is Trigger.BEFORE_TOOL:
            if hook.failures and not hook.denies:
                hook.notices.append(
                    unguarded(f"the look-up failed ({type(hook.failures[-1]).__name__})")
                )
            hook.on_verdict(hook.answer)
        if moment is Moment.START:
            hook.attempt(_tell_losses)
    if trigger is Trigger.BEFORE_TOOL and "worktree remove" in hook.request.call.command:
        from afore.delivery.losses import keep

        _in_each(hook, parts, keep)
    if new:
        _in_each(hook, new, give_opening)
        _in_each(hook, new, _tell_losses)
        hook.attempt(note_workplaces)


def _parts(hook: HookCall) -> tuple[list[Part], list[Part]]:
    """The checkouts that the event is about, and those of them that may be new to the context."""
    parts, new = [hook.split.home], list[Part]()

    def find(hook: HookCall) -> None:
        if hook.request.trigger is Trigger.PROMPT:
            parts[:], new[:] = prompt_parts(hook)
        elif hook.request.trigger in (Trigger.BEFORE_TOOL, Trigger.AFTER_TOOL):
            parts[:] = hook.split.parts
            new[:] = [part for part in parts if part.is_away]

    hook.attempt(find)
    return parts, new


def _in_each(hook: HookCall, parts: Sequence[Part], step: Callable[[HookCall], None]) -> None:
    hook.begin_moment()
    for part in parts:
        if not hook.denies:
            hook.turn_to(part)
            hook.attempt(step)


def _giver(moment: Moment) -> Callable[[HookCall], None]:
    def give(hook: HookCall) -> None:
        # A start that is switched off still has a new context forget what was sent.
        if moment is Moment.START or hook.is_on(moment):
            import_module(f"afore.delivery.{moment}").give(hook)

    return give


def _tell_losses(hook: HookCall) -> None:
    if os.path.isdir(hook.env.afore_home / KEPT_FOLDER):
        from afore.delivery.losses import tell

        tell(hook)


def _change_hands(hook: HookCall) -> None:
    with hook.sent_log() as log:
        log.set_delegated(is_delegated=hook.request.trigger is Trigger.DELEGATING)


def _moments(hook: HookCall) -> Iterator[Moment]:
    request, dialect = hook.request, hook.dialect
    if request.trigger is Trigger.PROMPT:
        if not (dialect.announces_start and dialect.announces_compaction):
            yield Moment.START
        yield from (Moment.PROMPT, Moment.FIXES)
    elif request.trigger is Trigger.BEFORE_TOOL:
        yield from (Moment.GUARD, Moment.FILES)
        if request.call.command and dialect.hears_before_tool:
            yield Moment.FIXES
    elif request.trigger is Trigger.AFTER_TOOL:
        if (request.call.command or request.call.edits) and not dialect.hears_before_tool:
            yield Moment.GUARD  # With the warnings that it could not give before the call.
        if request.call.command and request.output:
            yield Moment.FIXES
        yield Moment.FILES
    elif request.trigger is Trigger.END:
        yield Moment.CAPTURE
    elif request.trigger not in _CHANGES_HANDS:
        yield Moment.START
