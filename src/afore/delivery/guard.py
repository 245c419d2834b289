"""What a call meets if it goes against an active record: a denial, a question or a warning."""

import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from afore.agents.hooks import Answer, Trigger
from afore.base.strings import clip, token_cost
from afore.delivery.capture import IndexJob, wake_indexer
from afore.delivery.hook_call import HookCall, SentLog
from afore.records.model import Enforcement, Store
from afore.records.stores import store_label
from afore.text.escapes import without_controls
from afore.usage.deliveries import Considered, Fate, Moment

if TYPE_CHECKING:
    from afore.delivery.breaches import Hit

# ruff: noqa: PLC0415 - most projects ban nothing, and few calls go against a ban

_GIVEN = "given "
_MOST_REASONS = 3
_DENIED = "Denied, as it will be every time: this {}, which is ruled out."
_DENIED_ONCE = (
    "Denied until the user agrees: this {}, which needs their approval. Ask them, and repeat the"
    " call only if they say yes."
)
_LEFT_TO_USER = (
    "Denied: this {}, which needs the user's approval, and afore cannot keep one here. Ask them to"
    " do it themselves."
)
_ASKED = "The user is asked to approve this call: it {}."
_WARNED = "Warning: this call is not stopped, but it {}. Put that right, or tell the user why not."


def give(hook: HookCall) -> None:
    if hook.request.trigger is Trigger.AFTER_TOOL:
        _give_kept_warnings(hook)
        return
    call = hook.request.call
    if not (call.command or call.edits):
        return
    with hook.ban_sources() as sources:
        gaps = list(sources.catalog.unread)
        if records := sources.catalog.forbidding():
            from afore.delivery.breaches import bans_of, hits_of

            bans = bans_of(hook, records)
            text = "\n".join([call.command, *(edit.added for edit in call.edits)])
            gaps += (f"{meta.ref}: {fault}" for meta, ban in bans for fault in ban.faults(text))
            bans = [(meta, ban) for meta, ban in bans if meta.file not in hook.enforced]
            if bans and (hits := hits_of(hook, bans)):
                hook.enforced |= {meta.file for meta, _ in bans if meta.ref in _refs(hits)}
                _enforce(hook, hits)
        if gaps:
            _tell_once(hook, gaps)
        if sources.catalog.is_partial:
            with suppress(OSError):
                wake_indexer(hook.env, IndexJob(str(hook.env.cwd)))


def _enforce(hook: HookCall, hits: Sequence["Hit"]) -> None:
    denied, asked, warned = ([h for h in hits if h.record.enforce is e] for e in Enforcement)
    # Whatever becomes of the log or of the records' text, such a call must not run.
    stop = (_DENIED if denied else _LEFT_TO_USER).format(_doing(denied or asked))
    if denied or asked:
        hook.on_verdict(Answer(stop, denies=True))
    try:
        with hook.sent_log() as log:
            if denied:
                _deliver(hook, log, stop, denied, Fate.DENIED)
            elif asked:
                _ask(hook, log, asked)
            if warned and not hook.denies:
                _warn(hook, log, warned)
    except Exception:
        if (denied or asked) and not hook.denies:
            hook.texts.append(stop)
            hook.denies = True
        raise


def _ask(hook: HookCall, log: SentLog, hits: Sequence["Hit"]) -> None:
    if hook.request.can_ask:
        hook.questions.append(f"afore: this call {_for_user(hits)}")
        _deliver(hook, log, _ASKED.format(_doing(hits)), hits, Fate.SENT)
        return
    keys = {f"asked/{_digest(hit.subject)}/{hit.ref}": hit for hit in hits}
    if unasked := [hit for key, hit in keys.items() if key not in log.sent]:
        heading = (_DENIED_ONCE if log.lasts else _LEFT_TO_USER).format(_doing(unasked))
        _deliver(hook, log, heading, unasked, Fate.DENIED)
        log.mark(*keys)
    else:
        told = "afore let a call through that it had held back for your approval."
        hook.notices.append(f"{told} It {_for_user(hits)}")
        repeats = [Considered(ref, Fate.REPEAT) for ref in _refs(hits)]
        log.deliver(Moment.GUARD, "the call was repeated after a denial", "", repeats)


def _warn(hook: HookCall, log: SentLog, hits: Sequence["Hit"]) -> None:
    if hook.dialect.hears_before_tool:
        _deliver(hook, log, _WARNED.format(_doing(hits)), hits, Fate.SENT)
    elif log.lasts:
        # Once the call has run, the files no longer show what it changed.
        keys = [_kept_for(hook) + ref for ref in _refs(hits)]
        log.unmark(*(_GIVEN + key for key in keys))
        log.mark(*keys)
    else:
        hook.notices.append(f"afore: this call {_for_user(hits)}")


def _give_kept_warnings(hook: HookCall) -> None:
    prefix = _kept_for(hook)
    with hook.sent_log() as log:
        keys = [key for key in log.sent if key.startswith(prefix) and _GIVEN + key not in log.sent]
        # A mark, unlike a removal, can be taken back if this answer is lost.
        log.mark(*(_GIVEN + key for key in keys))
    if not keys:
        return
    with hook.ban_sources() as sources, hook.sent_log() as log:
        active = {meta.ref for meta in sources.metas if not meta.withheld}
        if refs := [ref for key in keys if (ref := key.removeprefix(prefix)) in active]:
            heading = _WARNED.format("goes against " + ", ".join(f"[{ref}]" for ref in refs))
            _deliver_records(hook, log, heading, refs, Fate.SENT, "a record warns against the call")


def _kept_for(hook: HookCall) -> str:
    """A host may spell a path in another way after the call."""
    call = hook.request.call
    names = (os.path.basename(edit.path) for edit in call.edits)
    return f"warning/{_digest(' '.join([call.command, *names]))}/"


def _tell_once(hook: HookCall, gaps: Iterable[str]) -> None:
    with hook.sent_log() as log:
        keys = {f"gap/{_digest(gap)}/": gap for gap in gaps}
        if untold := [clip(gap, 300) for key, gap in keys.items() if key not in log.sent]:
            told = without_controls(" ".join(untold[:_MOST_REASONS]))
            hook.notices.append(f"afore's guard cannot enforce every record. {told}")
            log.mark(*keys)


def _deliver(hook: HookCall, log: SentLog, heading: str, hits: Sequence["Hit"], fate: Fate) -> None:
    reason = "a forbid pattern matched" if hits[0].pattern else "a protected file would change"
    if (enforce := hits[0].record.enforce) is not Enforcement.DENY:
        reason += f", and the record says to {enforce}"
    _deliver_records(hook, log, heading, _refs(hits), fate, reason)


def _deliver_records(
    hook: HookCall, log: SentLog, heading: str, refs: Sequence[str], fate: Fate, reason: str
) -> None:
    from afore.packs.packing import EntryGroup, Packer

    sources, refs = hook.sources, refs[:_MOST_REASONS]
    budget = hook.budget(hook.dialect.cap) - token_cost(heading) - 1
    packer = Packer(sources.env, sources.catalog, sources.metas, budget)
    pack = packer.pack([EntryGroup((ref,)) for ref in refs], ())
    considered = [Considered(ref, fate) for ref in refs]
    log.deliver(Moment.GUARD, reason, f"{heading}\n{pack.text}", considered)


def _refs(hits: Iterable["Hit"]) -> list[str]:
    return list(dict.fromkeys(hit.ref for hit in hits))


def _doing(hits: Sequence["Hit"], naming: Callable[["Hit"], str] = lambda _: "") -> str:
    """What the call does, for the first few records."""
    firsts = list({hit.ref: hit for hit in reversed(hits)}.values())
    firsts.sort(key=hits.index)
    return " and ".join(
        (f"matches `{clip(h.pattern, 120)}`" if h.pattern else f"changes {clip(h.subject, 200)}")
        + f" [{clip(h.ref, 120)}{naming(h)}]"
        for h in firsts[:_MOST_REASONS]
    )


def _for_user(hits: Sequence["Hit"]) -> str:
    def naming(hit: "Hit") -> str:
        source = f", {store_label(Store.GLOBAL, hit.shared)}" if hit.shared else ""
        return f"{source}: {clip(hit.record.title, 200)}"

    return without_controls(_doing(hits, naming)) + "."


def _digest(text: str) -> str:
    """The log keeps nobody's words."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
