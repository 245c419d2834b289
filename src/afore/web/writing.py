"""The pages that write: the review queue, editing and forgetting.

An edit that is refused gives back what was typed. Only a preview's own form can erase.
"""

from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from starlette.responses import Response

from afore.base.environment import Environment
from afore.base.errors import AforeError, NotFoundError, UsageError
from afore.base.failures import explained
from afore.base.refs import RecordRef, SessionRef, parse_ref
from afore.base.strings import counted, decode_saved
from afore.curation.edit import RecordChanges, edit, file_of
from afore.curation.lifecycle import accept, retire
from afore.curation.review import candidates, stale_records
from afore.curation.revision import RevisedRecords
from afore.curation.suggestions.suggest import (
    Suggestions,
    accept_reworded,
    accept_suggestion,
    dismiss_suggestions,
    draft_file,
    suggest,
)
from afore.forgetting.history import UnwantedHistory, forget_history
from afore.forgetting.records import ForgetMode, UnwantedRecords, forget_records
from afore.web.gate import is_same
from afore.web.visit import Parts, Visit

_PAGE = 10


def review_queue(visit: Visit) -> Response:
    parts, project = Parts(visit), visit.absent_project
    offsets = {name: visit.number(name) for name in ("candidates", "suggestions", "stale")}
    first, last = (slice(offsets[name], offsets[name] + _PAGE) for name in ("candidates", "stale"))
    found = parts.ready(
        parts.start(("candidates", first.start), candidates, first, project),
        _suggestions_in(visit, parts),
        parts.start(("stale", last.start), stale_records, last, project),
    )
    lists = dict(zip(offsets, found, strict=True))
    return visit.page("review.html", offsets=offsets, size=_PAGE, **lists)


def accept_item(visit: Visit) -> Response:
    if suggestion := visit.form.get("suggestion"):
        added = accept_suggestion(visit.env, suggestion)
        notice = " ".join([f"Added {added.ref}.", *added.advice, *added.warnings])
        return visit.done(notice, visit.url("/review"))
    return _report(visit, "Accepted", accept(*visit.reach(_ref(visit))))


def dismiss_item(visit: Visit) -> Response:
    if suggestion := visit.form.get("suggestion"):
        dismiss_suggestions(visit.env, suggestion)
        return visit.done("Dismissed. It will not be suggested again.", visit.url("/review"))
    return _report(
        visit, "Dismissed", retire(*visit.reach(_ref(visit)), reason="Declined in review.")
    )


def confirm_record(visit: Visit) -> Response:
    return _report(visit, "Confirmed", edit(*visit.reach(_ref(visit)), RecordChanges(confirm=True)))


def retire_record(visit: Visit) -> Response:
    return _report(visit, "Retired", retire(*visit.reach(_ref(visit))))


def open_record(visit: Visit) -> Response:
    opened = file_of(*visit.reach(visit.text("ref")))
    return _editor(visit, decode_saved(opened).text, opened.hex())


def save_record(visit: Visit) -> Response:
    ref, typed, written = visit.text("ref"), _typed(visit), visit.form.get("opened", "")
    try:
        opened = _unhex(written)
        changes = RecordChanges(rewrite=(opened, decode_saved(opened).encode(typed)))
        return _report(visit, "Saved", edit(*visit.reach(ref), changes))
    except Exception as error:  # noqa: BLE001 - whatever went wrong, the text has to come back
        refusal = explained(visit.env, "web", error)
    with suppress(AforeError, OSError):
        if (now := file_of(*visit.reach(ref))).hex() != written:
            return _editor(visit, typed, now.hex(), refusal, decode_saved(now).text)
    return _editor(visit, typed, written, refusal)


def open_suggestion(visit: Visit) -> Response:
    wanted, offered = visit.text("suggestion"), _suggestions_in(visit, Parts(visit)).result()
    found = next((item for item in offered.items if wanted in (item.id, *item.ids)), None)
    if found is None:
        raise NotFoundError(f"No open suggestion is called {wanted}.")
    return _editor(visit, decode_saved(draft_file(found)).text, "")


def save_suggestion(visit: Visit) -> Response:
    typed = _typed(visit)
    try:
        added = accept_reworded(visit.env, visit.text("suggestion"), typed.encode())
    except Exception as error:  # noqa: BLE001 - whatever went wrong, the text has to come back
        return _editor(visit, typed, "", explained(visit.env, "web", error))
    notice = " ".join([f"Added {added.ref}.", *added.advice, *added.warnings])
    return visit.done(notice, visit.url("/review"))


def preview_forgetting(visit: Visit) -> Response:
    (env, unwanted), records, history = _unwanted(visit), None, None
    if isinstance(unwanted, UnwantedRecords):
        records = forget_records(env, unwanted)
    else:
        history = forget_history(env, unwanted)
    return visit.page(
        "forget.html",
        records=records,
        history=history,
        previewed=_signature(visit, records.plan if records else ""),
        back=_way_back(visit, visit.link(visit.text("ref"))),
    )


def forget(visit: Visit) -> Response:
    (env, unwanted), plan = _unwanted(visit), visit.form.get("plan", "")
    if not is_same(visit.form.get("previewed"), _signature(visit, plan)):
        raise AforeError("This was not previewed. Nothing was erased.")
    if isinstance(unwanted, UnwantedRecords):
        records = forget_records(env, unwanted, apply=True, plan=plan)
        notice = " ".join([f"Forgot {counted(len(records.items), 'record')}.", *records.warnings])
        return visit.done(notice, _way_back(visit, visit.url("/records")))
    history = forget_history(env, unwanted, apply=True)
    events = counted(sum(loss.erased_events for loss in history.sessions), "event")
    return visit.done(" ".join([f"Forgot {events}.", *history.warnings]), visit.url("/sessions"))


def _suggestions_in(visit: Visit, parts: Parts) -> Future[Suggestions]:
    return parts.start("suggestions", partial(suggest, project=visit.absent_project), lasting=True)


def _report(visit: Visit, verb: str, result: RevisedRecords) -> Response:
    """Say what changed, in the queue if the person came from there, or else on the record."""
    others = [f"{item.ref} is now {item.status}." for item in result.items[1:] if item.changed]
    notice = " ".join([f"{verb} {result.ref}.", *others, *result.advice, *result.warnings])
    return visit.done(notice, _way_back(visit, visit.link(visit.text("ref") or _ref(visit))))


def _way_back(visit: Visit, otherwise: str) -> str:
    return visit.url("/review") if visit.text("from") == "review" else otherwise


def _ref(visit: Visit) -> str:
    return visit.form.get("ref", "")


def _editor(
    visit: Visit, text: str, opened: str, error: AforeError | None = None, now: str | None = None
) -> Response:
    ref = visit.text("ref")
    back = _way_back(visit, visit.link(ref)) if ref else visit.url("/review")
    values = {"text": text, "opened": opened, "error": error, "now": now, "back": back}
    return visit.page("edit.html", 409 if error else 200, ref=ref, **values)


def _typed(visit: Visit) -> str:
    """A browser ends every line with CRLF."""
    return visit.form.get("text", "").replace("\r\n", "\n")


def _unhex(written: str) -> bytes:
    try:
        return bytes.fromhex(written)
    except ValueError as error:
        raise UsageError("The form does not say what was opened. Nothing was written.") from error


def _unwanted(visit: Visit) -> tuple[Environment, UnwantedRecords | UnwantedHistory]:
    ref = parse_ref(visit.text("ref"))
    if isinstance(ref, RecordRef):
        [mode] = visit.chosen("mode", ForgetMode) or [ForgetMode.SOFT]
        env, name = visit.reach(str(ref))
        return env, UnwantedRecords(refs=[name], mode=mode, unlink=True)
    if isinstance(ref, SessionRef):
        return visit.env, UnwantedHistory(ref=ref)
    raise UsageError(f"{ref} is a run. Records, sessions and events can be forgotten.")


def _signature(visit: Visit, plan: str) -> str:
    return visit.site.keys.sign("forget", visit.scope, visit.text("ref"), visit.text("mode"), plan)
