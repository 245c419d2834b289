"""The pack that opens a context: at a start, after compaction, and for a subagent."""

from afore.agents.hooks import Trigger
from afore.base.strings import token_cost
from afore.delivery.holdings import Holdings
from afore.delivery.hook_call import MOST_LOGGED, HookCall, SentLog
from afore.history.start_recap import start_recap
from afore.packs.opening import Opening, opening_pack
from afore.packs.wording import INDEX_HEADING, QUOTING_TOKENS
from afore.usage.deliveries import Considered, Fate, Moment

# Kept among the refs that a context has. No ref ends in a slash.
_OPENED, _RENEWED = "opened/", "renewed/"
_TWIN_MILLISECONDS = 1000

_RENEWING = (Trigger.CLEARED, Trigger.COMPACTED, Trigger.COMPACTING)
_WITH_RECAP = (Trigger.START, Trigger.CLEARED, Trigger.INSTRUCTIONS, Trigger.PROMPT)
_REASONS = {
    Trigger.START: "the session started",
    Trigger.RESUME: "the session was resumed or forked",
    Trigger.CLEARED: "the context was cleared",
    Trigger.COMPACTED: "the context was compacted",
    Trigger.SUBAGENT: "a subagent started",
    Trigger.INSTRUCTIONS: "the host asked for its standing text",
    Trigger.PROMPT: "the first prompt of a context",
}


def give(hook: HookCall) -> None:
    trigger = hook.request.trigger
    moment = Moment.SUBAGENT if trigger is Trigger.SUBAGENT else Moment.START
    with hook.sent_log() as log:
        if trigger in _RENEWING and not _is_twin(hook, log):
            log.reset()
            log.mark(_RENEWED)
        is_due = _is_due(hook, log) and hook.is_on(moment)
        is_first = trigger is Trigger.CLEARED or _RENEWED not in log.sent
        # Before its opening, it can have records from a file or from another checkout's opening.
        is_whole = _OPENED in log.sent or trigger is Trigger.INSTRUCTIONS
        held = None if is_whole or log.sent.keys() <= {_RENEWED} else Holdings(log)
    if not is_due:
        return
    recap: list[str] = []
    if is_first and trigger in _WITH_RECAP:
        hook.attempt(lambda _: recap.extend(_recap(hook)))
    known = {meta.ref for meta in hook.sources.metas if held and held.has_any(meta)}
    known |= hook.loaded_refs(hook.sources.metas)
    pack, after = _fitted(hook, "\n".join(recap), known)
    with hook.sent_log() as log:
        if _OPENED in log.sent and trigger is not Trigger.INSTRUCTIONS:
            _give_news(hook, log, moment, pack)
        else:
            _give_all(hook, log, moment, pack, after)
        _note_held(hook, log, pack)
        log.mark(_OPENED)


def _is_twin(hook: HookCall, log: SentLog) -> bool:
    """Whether the same event has just been handled, by a hook set up in a second file."""
    if hook.request.trigger is Trigger.COMPACTING or _RENEWED not in log.sent:
        return False
    times = set(log.sent.values())
    return len(times) == 1 and abs(log.now - times.pop()) < _TWIN_MILLISECONDS


def _is_due(hook: HookCall, log: SentLog) -> bool:
    if hook.request.trigger is not Trigger.PROMPT:
        return hook.request.trigger is not Trigger.COMPACTING
    is_owed = _RENEWED in log.sent or not hook.dialect.announces_start
    return is_owed and _OPENED not in log.sent


def _fitted(hook: HookCall, recap: str, known: set[str]) -> tuple[Opening, str]:
    """The recap has its room before ordinary records, but after critical ones."""
    sources = hook.sources
    budget = hook.budget(hook.settings.start_budget or sources.routes.start_budget)
    cost = token_cost(recap) + 1
    if recap and cost + QUOTING_TOKENS <= budget // 2:
        pack = opening_pack(sources, budget - cost, known)
        if pack.holds_all_critical:
            return pack, recap
    return opening_pack(sources, budget, known), ""


def _give_all(hook: HookCall, log: SentLog, moment: Moment, pack: Opening, recap: str) -> None:
    text = "\n".join(filter(None, [pack.text, recap]))
    has_records = any(not meta.withheld for meta in hook.sources.metas)
    silence = "the context has every record" if has_records else "there is no active record"
    reason = _REASONS[hook.request.trigger] if text else silence
    considered = [Considered(item.ref, Fate.SENT) for item in pack.items]
    considered += [Considered(ref, Fate.POINTED) for ref in pack.named]
    considered += [Considered(ref, Fate.CUT) for ref in pack.omitted[:MOST_LOGGED]]
    log.deliver(moment, reason, text, considered)


def _give_news(hook: HookCall, log: SentLog, moment: Moment, pack: Opening) -> None:
    """A context that has had its pack gets only what has since been added to it, or edited."""
    held, metas = Holdings(log), {meta.ref: meta for meta in hook.sources.metas}
    news = [item for item in pack.items if not held.has_text(metas[item.ref])]
    titles = [line for ref, line in pack.named.items() if not held.has_any(metas[ref])]
    lines = [*(item.entry for item in news), *([INDEX_HEADING, *titles] if titles else [])]
    considered = [Considered(i.ref, Fate.SENT if i in news else Fate.REPEAT) for i in pack.items]
    reason = "new since the context got its pack" if lines else "the context already has its pack"
    log.deliver(moment, reason, "\n".join(lines), considered)


def _note_held(hook: HookCall, log: SentLog, pack: Opening) -> None:
    held, metas = Holdings(log), {meta.ref: meta for meta in hook.sources.metas}
    held.add_texts(metas[item.ref] for item in pack.items)
    held.add_titles(metas[ref] for ref in pack.named)


def _recap(hook: HookCall) -> list[str]:
    if not (hook.project and (hook.env.afore_home / "history").exists()):
        return []

    return start_recap(hook.env, hook.project, without=hook.request.session)
