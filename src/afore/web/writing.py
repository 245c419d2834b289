"""The pages that write: the review queue, editing, undoing and forgetting.

Every form carries what was shown with it, and the use case refuses if that no longer holds: a
card's version, the file that the editor opened, a preview's plan. An edit that is refused gives
back what was typed.
"""

import difflib
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from starlette.responses import Response

from afore.base.environment import Environment
from afore.base.errors import AforeError, ChangedError, NotFoundError, UsageError
from afore.base.failures import explained
from afore.base.refs import RecordRef, SessionRef, parse_ref
from afore.base.strings import counted, decode_saved
from afore.base.values import frozen
from afore.curation.add import AddedRecord
from afore.curation.edit import RecordChanges, edit, file_of
from afore.curation.lifecycle import accept, retire
from afore.curation.review import DECLINED, candidates, stale_records
from afore.curation.revision import RevisedRecords
from afore.curation.suggestions.suggest import (
    Suggestions,
    accept_reworded,
    accept_suggestion,
    dismiss_suggestions,
    draft_file,
    restore_suggestions,
    suggest,
)
from afore.curation.undoing import undo
from afore.forgetting.history import UnwantedHistory, forget_history
from afore.forgetting.records import ForgetMode, UnwantedRecords, forget_records
from afore.records.model import Status
from afore.web.gate import is_same
from afore.web.visit import QUEUES, Parts, Visit

_PAGE = 10


@frozen
class Conflict:
    """A file that changed while it was in the editor."""

    data: bytes
    text: str
    theirs: str
    """The diff from what was opened to the file."""
    ours: str
    """The diff from the file to what was typed."""


def review_queue(visit: Visit) -> Response:
    """`wait=NAME` works out that queue alone, for the script that refills it."""
    parts, project = Parts(visit), visit.absent_project
    offsets = {name: visit.number(name) for name in QUEUES}
    names = [visit.text("wait")] if visit.text("wait") in QUEUES else QUEUES

    def start(name: str) -> Future[Any]:
        if name == "suggestions":
            return _suggestions_in(visit, parts)
        page = slice(offsets[name], offsets[name] + _PAGE)
        listing = candidates if name == "candidates" else stale_records
        return parts.start((name, page.start), listing, page, project)

    found = dict(zip(names, parts.ready(*map(start, names)), strict=True))
    return visit.page("review.html", offsets=offsets, size=_PAGE, **dict.fromkeys(QUEUES) | found)


def accept_item(visit: Visit) -> Response:
    if suggestion := visit.form.get("suggestion"):
        return _report_added(visit, accept_suggestion(visit.env, suggestion, version=_shown(visit)))
    return _answer(visit, "Accepted", accept)


def dismiss_item(visit: Visit) -> Response:
    if suggestion := visit.form.get("suggestion"):
        dismissed = dismiss_suggestions(visit.env, suggestion, version=_shown(visit))
        restore = partial(restore_suggestions, visit.env, dismissed.written)
        return visit.done("Dismissed. It will not be suggested again.", _queue(visit), restore)
    return _answer(visit, "Dismissed", partial(retire, reason=DECLINED))


def confirm_record(visit: Visit) -> Response:
    return _answer(visit, "Confirmed", partial(edit, changes=RecordChanges(confirm=True)))


def retire_record(visit: Visit) -> Response:
    return _answer(visit, "Retired", retire)


def undo_write(visit: Visit) -> Response:
    undos, key = visit.site.undos, visit.form.get("write", "")
    if (kept := undos.get(key)) is None or not kept.erasures.sees_no_change():
        undos.pop(key, None)
        raise AforeError("The viewer no longer has that write to undo. Nothing was written.")
    kept.action()
    undos.pop(key, None)
    return visit.done("Undone.", kept.url)


def refuse_changed(visit: Visit, error: ChangedError) -> Response:
    visit.site.slow_parts.clear()  # The card may have come from there.
    if visit.request.scope["path"] == "/forget":
        again = visit.here()
    else:
        again = _way_back(visit, visit.link(_ref(visit)) if _ref(visit) else _queue(visit))
    return visit.page("changed.html", 409, error=error, again=again)


def refuse_unproven(visit: Visit) -> Response:
    """After a restart, the editor comes back with its text and with the proof of this run."""
    refusal = "This form is not from this run of the viewer. Nothing was written."
    if "text" not in visit.form:
        return visit.failed(AforeError(refusal, hint="Reload the page."), 403)
    visit.enter_scope()
    error = AforeError(refusal, hint="Save again.")
    return _editor(visit, _typed(visit), visit.form.get("opened", ""), error, status=403)


def open_record(visit: Visit) -> Response:
    opened = file_of(*visit.reach(visit.text("ref")))
    return _editor(visit, decode_saved(opened).text, opened.hex())


def save_record(visit: Visit) -> Response:
    """Only the conflict's own button sends `replaces`, so saving again overwrites nothing."""
    ref, typed, opened = visit.text("ref"), _typed(visit), visit.form.get("opened", "")
    try:
        env, name = visit.reach(ref)
        before = _unhex(visit.form.get("replaces", opened))
        saved = edit(env, name, RecordChanges(rewrite=(before, decode_saved(before).encode(typed))))
    except Exception as error:  # noqa: BLE001 - whatever went wrong, the text has to come back
        return _editor(visit, typed, opened, explained(visit.env, "web", error), status=409)
    written = {path: data for path, _, data in saved.written}
    after = written.get(saved.items[0].path) or before
    return _report(visit, "Saved", env, saved, editor=_editing(visit, ref, after))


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
        return _editor(visit, typed, "", explained(visit.env, "web", error), status=409)
    # The file has gained its quotes, so saving this text over it has to be a conflict.
    return _report_added(visit, added, editor=_editing(visit, added.ref, typed.encode()))


def preview_forgetting(visit: Visit) -> Response:
    (env, unwanted), records, history = _unwanted(visit), None, None
    if isinstance(unwanted, UnwantedRecords):
        plan = (records := forget_records(env, unwanted)).plan
    else:
        plan = (history := forget_history(env, unwanted)).plan
    return visit.page(
        "forget.html",
        records=records,
        history=history,
        previewed=_signature(visit, plan),
        draft=_draft_key(visit, visit.text("ref")),
        back=_way_back(visit, visit.link(visit.text("ref"))),
    )


def forget(visit: Visit) -> Response:
    (env, unwanted), plan = _unwanted(visit), visit.form.get("plan", "")
    if not is_same(visit.form.get("previewed"), _signature(visit, plan)):
        raise AforeError("This was not previewed. Nothing was erased.")
    if isinstance(unwanted, UnwantedRecords):
        records = forget_records(env, unwanted, apply=True, plan=plan)
        visit.site.undos.clear()  # They hold the words.
        notice = " ".join([f"Forgot {counted(len(records.items), 'record')}.", *records.warnings])
        return visit.done(notice, _way_back(visit, visit.url("/records")))
    history = forget_history(env, unwanted, apply=True, plan=plan or None)
    events = counted(sum(loss.erased_events for loss in history.sessions), "event")
    return visit.done(" ".join([f"Forgot {events}.", *history.warnings]), visit.url("/sessions"))


def _suggestions_in(visit: Visit, parts: Parts) -> Future[Suggestions]:
    return parts.start("suggestions", partial(suggest, project=visit.absent_project), lasting=True)


def _answer(visit: Visit, verb: str, write: Callable[..., RevisedRecords]) -> Response:
    env, ref = visit.reach(_ref(visit))
    return _report(visit, verb, env, write(env, ref, version=_shown(visit)))


def _report(
    visit: Visit, verb: str, env: Environment, result: RevisedRecords, **more: object
) -> Response:
    """Say what changed, in the queue if the person came from there, or else on the record."""
    ref = visit.text("ref") or _ref(visit)
    others = [f"{item.ref} is now {item.status}." for item in result.items[1:] if item.changed]
    notice = " ".join([f"{verb} {ref}.", *others, *result.advice, *result.warnings])
    taking_back = partial(undo, env, result.written) if result.written else None
    return visit.done(notice, _way_back(visit, visit.link(ref)), taking_back, **more)


def _report_added(visit: Visit, added: AddedRecord, **more: object) -> Response:
    state = ", as a candidate" if added.status is Status.CANDIDATE else ""
    notice = " ".join([f"Added {added.ref}{state}.", *added.advice, *added.warnings])
    return visit.done(
        notice, _queue(visit), partial(undo, visit.env.at(added.path.parent), added.written), **more
    )


def _queue(visit: Visit) -> str:
    return visit.url("/review", **{name: visit.text(name) for name in QUEUES})


def _way_back(visit: Visit, otherwise: str) -> str:
    return _queue(visit) if visit.text("from") == "review" else otherwise


def _ref(visit: Visit) -> str:
    return visit.form.get("ref", "")


def _shown(visit: Visit) -> str | None:
    return visit.form.get("version")


def _editor(
    visit: Visit, text: str, opened: str, error: AforeError | None = None, status: int = 200
) -> Response:
    ref = visit.text("ref")
    return visit.page(
        "edit.html",
        status,
        ref=ref,
        text=text,
        opened=opened,
        error=error,
        conflict=_conflict(visit, opened, text) if error and ref else None,
        draft=_draft_key(visit, ref or visit.text("suggestion")),
        back=_way_back(visit, visit.link(ref)) if ref else _queue(visit),
    )


def _conflict(visit: Visit, opened: str, typed: str) -> Conflict | None:
    with suppress(AforeError, OSError):
        before, now = _unhex(opened), file_of(*visit.reach(visit.text("ref")))
        if now != before:
            text = decode_saved(now).text
            return Conflict(now, text, _diff(decode_saved(before).text, text), _diff(text, typed))
    return None


def _diff(old: str, new: str) -> str:
    rows = difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="")
    return "\n".join(list(rows)[2:])


def _editing(visit: Visit, ref: str, opened: bytes) -> dict[str, str]:
    """How the editor goes on, for text that was typed while it saved."""
    url = visit.url("/edit", **visit.filters | {"ref": ref, "suggestion": ""})
    return {"url": url, "draft": _draft_key(visit, ref), "opened": opened.hex()}


def _draft_key(visit: Visit, name: str) -> str:
    """Under which the browser keeps unsaved text. The next viewer on this port may be elsewhere."""
    return f"draft {visit.project.id if visit.project else ''} {name}"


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
