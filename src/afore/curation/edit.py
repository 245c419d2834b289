"""Editing a record: its fields, its text, its id, its store or its collection."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial

from afore.base.environment import Environment
from afore.base.errors import AforeError, ChangedError, UsageError
from afore.base.strings import decode_saved, storable
from afore.base.values import field, frozen, replace
from afore.curation import linking, placing
from afore.curation.lifecycle import activate, keep_retired, settle
from afore.curation.quotes import checked_sessions
from afore.curation.revision import (
    Consent,
    RevisedRecord,
    RevisedRecords,
    Revision,
    revised,
    revised_record,
    revising,
    subject_advice,
    summary_advice,
)
from afore.records import drafts, editing
from afore.records.catalog import Entry
from afore.records.citations import without_stamp
from afore.records.drafts import checked_id
from afore.records.editing import FieldValue, set_title
from afore.records.model import (
    EVERY_RECORD,
    RECORD_FIELDS,
    FieldType,
    Importance,
    LinkType,
    Record,
    Status,
    Store,
)
from afore.records.parsing import parse_record
from afore.records.stores import Shelf
from afore.text.words import folded

_LISTS = {field.name: field for field in RECORD_FIELDS if field.editable and field.is_list}
CLEARABLE = tuple(f.name for f in sorted(RECORD_FIELDS, key=lambda f: not f.is_list) if f.clearable)


@frozen(kw_only=True)
class RecordChanges:
    """What to change in a record. None, or an empty list, leaves a field as it is."""

    title: str | None = None
    summary: str | None = None
    body: str | None = None
    kind: str | None = None
    status: str | None = None
    importance: str | None = None
    subject: str | None = None
    created: date | str | None = None
    review_by: date | str | None = None
    paths: Sequence[str] = ()
    tasks: Sequence[str] = ()
    tags: Sequence[str] = ()
    evidence: Sequence[str] = ()
    forbid: Sequence[str] = ()
    aliases: Sequence[str] = ()
    added: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Values to add to lists, by field: `{"tags": ["billing"]}`."""
    removed: Mapping[str, Sequence[str]] = field(default_factory=dict)
    clear: Sequence[str] = ()
    links: Sequence[str] = ()
    """Links to add, each `TYPE:ID`."""
    unlinks: Sequence[str] = ()
    confirm: bool = False
    """Stamp the citations again: the record still holds for the code as it is now."""
    rename: str | None = None
    store: str | None = None
    collection: str | None = None
    rewrite: tuple[bytes, bytes] | None = None
    """The whole file: as it was when an editor opened it, and as that saved it."""
    when: str | None = None
    triggers: Sequence[str] = ()
    near: Sequence[str] = ()
    forbid_in: Sequence[str] = ()
    protect: bool | None = None
    enforce: str | None = None

    def typed(self, name: str) -> list[str]:
        """The values that are given for a list, to set or to add."""
        return [*drafts.distinct(getattr(self, name)), *drafts.distinct(self.added.get(name, ()))]


def edit(  # noqa: PLR0913 - four say on what terms it goes ahead
    env: Environment,
    ref: str,
    changes: RecordChanges,
    *,
    user_approved: bool = False,
    dry_run: bool = False,
    plan: str | None = None,
    version: str | None = None,
) -> RevisedRecords:
    """Change one record. Every line that the changes do not concern keeps its bytes.

    The same checks follow whether fields are given or the whole file is rewritten.
    """
    _check_changes(changes)
    sessions = checked_sessions(env, changes.typed("evidence"))
    consent = Consent(user_approved=user_approved, dry_run=dry_run, plan=plan, version=version)
    with revising(env, consent) as revision:
        entry = revision.entry(ref)
        revision.require_shown(entry)
        revision.require_own(entry, "Editing")
        before = revision.record(entry)
        if changes.rewrite:
            _rewrite(revision, entry, *changes.rewrite)
        revision.require_sound(entry)
        _change_text(revision, entry, changes)
        _change_fields(revision, entry, changes)
        _change_links(revision, entry, changes)
        _stamp_citations(revision, entry, before, sessions, confirm=changes.confirm)
        _check_names(revision, entry, before)
        if before.paths or not before.protect:  # One that came in so can still be edited.
            drafts.refuse_bare_protect(revision.record(entry))
        retired = _follow_status(revision, entry, before)
        revision.sign(entry, "edited")
        advice = _advice(revision, entry, before)
        edited = _move(revision, entry, changes)
        return revised(revision, [edited, *(revised_record(revision, e) for e in retired)], advice)


def confirm_citations(revision: Revision, entry: Entry, *, warn: bool) -> None:
    """Stamp a record's citations again. With `warn`, say so if it has none."""
    revision.require_own(entry, "Editing")
    revision.require_sound(entry)
    record = revision.record(entry)
    if warn or record.evidence:
        _stamp_citations(revision, entry, record, {}, confirm=True)


def file_of(env: Environment, ref: str) -> bytes:
    """A record's file, for an editor to open."""
    with revising(env, Consent(dry_run=True)) as revision:
        return revision.data(revision.entry(ref))


def _check_changes(changes: RecordChanges) -> None:
    if changes == RecordChanges():
        raise UsageError("No change was given.", hint="`afore edit --help` lists the options.")
    unknown = ({*changes.added, *changes.removed} - {*_LISTS}) | ({*changes.clear} - {*CLEARABLE})
    if unknown:
        raise UsageError(f"{min(unknown)!r} is not a field that can be changed that way.")
    texts = [each.name for each in RECORD_FIELDS if each.editable and each.type is FieldType.TEXT]
    texts = ["title", "summary", "body", *texts, "rename"]
    drafts.refuse_secrets({name: getattr(changes, name) for name in texts})
    drafts.refuse_secrets({name: changes.typed(name) for name in _LISTS})


def _change_text(revision: Revision, entry: Entry, changes: RecordChanges) -> None:
    if changes.title is not None:
        title = " ".join(storable(changes.title).split()).removeprefix("# ")
        if not 0 < len(title) <= drafts.LONGEST_TITLE:
            raise UsageError(f"A title has 1 to {drafts.LONGEST_TITLE} characters.")
        if title != revision.record(entry).title:
            revision.change(entry, partial(editing.set_title, title=title))
    if changes.body is not None:
        revision.change(entry, partial(editing.set_body, body=storable(changes.body)))
    if changes.summary is not None:
        summary = " ".join(storable(changes.summary).split())
        if summary != revision.record(entry).summary:
            revision.change(entry, partial(editing.set_summary, summary=summary))


def _change_fields(revision: Revision, entry: Entry, changes: RecordChanges) -> None:
    values: dict[str, FieldValue | None] = dict.fromkeys(changes.clear)
    for each in RECORD_FIELDS:
        if (
            each.editable
            and not each.is_list
            and (typed := getattr(changes, each.name)) is not None
        ):
            values[each.name] = drafts.checked_value(each, typed)
    for name in _LISTS:
        values[name] = _changed_list(revision, entry, changes, name)
    revision.set(entry, **values)


def _change_links(revision: Revision, entry: Entry, changes: RecordChanges) -> None:
    for link in map(linking.typed_link, drafts.distinct(changes.unlinks)):
        if not linking.remove_link(revision, entry, link):
            revision.warnings.append(f"{entry.ref} has no link {link.type}:{link.target}.")
    for link in map(linking.typed_link, drafts.distinct(changes.links)):
        linking.add_link(revision, entry, link.type, linking.end_of(revision, link))


def _changed_list(
    revision: Revision, entry: Entry, changes: RecordChanges, name: str
) -> tuple[str, ...]:
    read = partial(_checked_list, revision, entry, name)
    # A value that is there already keeps its spelling, and a citation its stamp.
    held = {_identity(name, value): value for value in getattr(revision.record(entry), name)}
    start = read(getattr(changes, name)) or (() if name in changes.clear else tuple(held.values()))
    wanted = (*start, *read(changes.added.get(name, ())))
    values = {_identity(name, value): held.get(_identity(name, value), value) for value in wanted}
    unwanted = changes.removed.get(name, ())
    for typed in [unwanted] if isinstance(unwanted, str) else unwanted:
        # What is in the file can be removed as it is written, even if it could not be added.
        for value in [typed] if _identity(name, typed) in held else read([typed]):
            if values.pop(_identity(name, value), None) is None:
                revision.warnings.append(f"{entry.ref} has no {value!r} in its {name}.")
    if values.keys() == held.keys() and not getattr(changes, name):
        return tuple(getattr(revision.record(entry), name))
    return tuple(values.values())


def _checked_list(
    revision: Revision, entry: Entry, name: str, typed: Sequence[str]
) -> tuple[str, ...]:
    if _LISTS[name].type is FieldType.PATHS:
        return placing.paths_on(revision, entry.shelf, drafts.distinct(typed))
    if _LISTS[name].type is FieldType.CITATIONS:
        return placing.evidence_on(revision, entry.shelf, drafts.distinct(typed))
    return tuple(drafts.checked_value(_LISTS[name], typed))


def _identity(name: str, value: str) -> str:
    if _LISTS[name].type is FieldType.CITATIONS:
        return without_stamp(value)
    return value.casefold() if _LISTS[name].type is FieldType.WORDS else value


def _move(revision: Revision, entry: Entry, changes: RecordChanges) -> RevisedRecord:
    """Give a record another id, store or collection. No other record's file changes.

    It is the last step of an edit, after which `entry` may no longer name a file.
    """
    old_id, shelf = entry.record.id, _destination(revision, entry, changes)
    new_id = old_id if changes.rename is None else checked_id(changes.rename)
    is_moving = shelf.folder != entry.shelf.folder
    if new_id == old_id and not is_moving:
        return revised_record(revision, entry)
    others = [e for e in revision.catalog.entries(EVERY_RECORD) if e.path != entry.path]
    placing.named(replace(revision.record(entry), id=new_id), shelf, others)
    changed = []
    if new_id != old_id:
        changed.append("id")
        _rename(revision, entry, new_id)
    if is_moving:
        changed.append("place")
        placing.refuse_twin(revision.record(entry).title, shelf, others)
        _rebase(revision, entry, shelf)
    revision.sign(entry, "edited")
    edited = revised_record(revision, entry)
    path = (shelf.folder if is_moving else entry.path.parent) / f"{new_id}.md"
    revision.put(path, revision.data(entry), shelf)
    revision.put(entry.path, None)
    return replace(
        edited,
        ref=placing.ref_on(shelf, new_id, others, revision.warnings),
        path=path,
        changed=(*changed, *edited.changed),
    )


def _destination(revision: Revision, entry: Entry, changes: RecordChanges) -> Shelf:
    if changes.collection is None and changes.store in (None, entry.shelf.store):
        return entry.shelf
    return placing.chosen_shelf(revision, changes.store, changes.collection)


def _rename(revision: Revision, entry: Entry, new_id: str) -> None:
    """The old id stays as an alias, so links to it hold, also those made on other branches."""
    record = revision.record(entry)
    aliases = dict.fromkeys(name for name in (*record.aliases, record.id) if name != new_id)
    revision.set(entry, aliases=tuple(aliases))
    if parse_record(new_id, revision.data(entry)).record.title != record.title:
        revision.change(entry, lambda data: set_title(data, record.title))


def _rebase(revision: Revision, entry: Entry, shelf: Shelf) -> None:
    record, old = revision.record(entry), entry.shelf
    revision.set(
        entry,
        paths=placing.moved_patterns(record.paths, old, shelf),
        near=placing.moved_patterns(record.near, old, shelf) if record.near else (),
        evidence=placing.moved_evidence(record.evidence, old, shelf),
    )
    if shelf.store is old.store:
        return
    linking.refuse_void_links(revision, entry, shelf)
    for link, source in revision.catalog.backlinks(entry):
        if link.target.startswith(f"{old.store}:"):
            written = f"{link.type}:{link.target}"
            raise AforeError(
                f"{source.ref} links to it as {link.target}. Nothing was written.",
                hint=f"First: afore edit {source.ref} --unlink {written}",
            )
        if source.shelf.store is Store.PROJECT and shelf.store is not Store.PROJECT:
            revision.warnings.append(f"{source.ref} links to it, which other clones cannot follow.")


def _rewrite(revision: Revision, entry: Entry, opened: bytes, saved: bytes) -> None:
    if revision.data(entry) != opened:
        raise ChangedError(f"{entry.path} changed while it was in the editor. Nothing was written.")
    text = decode_saved(saved).text
    if not text.strip():
        raise AforeError("The text is empty. Nothing was written.")
    drafts.refuse_secrets({"text": text})
    before, after = (parse_record(entry.record.id, data) for data in (opened, saved))
    known = {flaw.message for flaw in before.flaws}
    if flaw := next((f for f in after.flaws if f.fatal or f.message not in known), None):
        raise AforeError(f"Line {flaw.line}: {flaw.message} Nothing was written.")
    revision.put(entry.path, saved)
    record = after.record
    drafts.forbid_patterns(p for p in record.forbid if p not in before.record.forbid)
    placing.paths_on(revision, entry.shelf, {*record.paths} - {*before.record.paths})
    placing.paths_on(revision, entry.shelf, {*record.near} - {*before.record.near})
    checked_sessions(revision.env, {*record.evidence} - {*before.record.evidence})
    for link in (link for link in record.links if link not in before.record.links):
        end = revision.catalog.linked(entry.shelf, link.target, entry)
        end = end or linking.end_of(revision, link)
        linking.link_to(revision, entry.shelf, link.type, end, entry)


def _stamp_citations(
    revision: Revision, entry: Entry, before: Record, sessions: Mapping[str, str], *, confirm: bool
) -> None:
    """Stamp new citations. An old one is stamped again only when that is asked for."""
    revision.author.check_evidence({*revision.record(entry).evidence} - {*before.evidence})
    evidence: dict[str, str] = {}
    for cited in revision.record(entry).evidence:
        kept = sessions.get(cited, cited)
        if confirm or cited not in before.evidence:
            kept = revision.checker.stamped(entry.shelf, kept)
        evidence.setdefault(without_stamp(kept), kept)
    if confirm and not any(cited.lower().startswith("file:") for cited in evidence):
        revision.warnings.append(f"{entry.ref} cites no file, so there is nothing to stamp.")
    revision.set(entry, evidence=tuple(evidence.values()))


def _check_names(revision: Revision, entry: Entry, before: Record) -> None:
    record = revision.record(entry)
    aliases = [alias for alias in record.aliases if alias not in before.aliases]
    is_retitled = folded(record.title) != folded(before.title)
    if aliases or is_retitled:
        others = [e for e in revision.catalog.entries(EVERY_RECORD) if e.path != entry.path]
        if is_retitled:
            placing.refuse_twin(
                record.title, entry.shelf, (o for o in others if not o.superseded_by)
            )
        for alias in aliases:
            placing.named(replace(record, id=checked_id(alias)), entry.shelf, others)
    for link, source in revision.catalog.backlinks(entry):
        if link.target.rpartition(":")[2] in {*before.aliases} - {*record.aliases}:
            revision.warnings.append(
                f"{source.ref} links to {link.target}, which is now no record."
            )


def _follow_status(revision: Revision, entry: Entry, before: Record) -> list[Entry]:
    """Do what a new status or a new `supersedes` link entails. Returns what that retires."""
    record = revision.record(entry)
    if record.importance is Importance.CRITICAL and before.importance is not Importance.CRITICAL:
        revision.author.require_trust("Marking a record critical")
    for link in (
        k for k in before.links if k.type is LinkType.SUPERSEDES and k not in record.links
    ):
        old = revision.catalog.linked(entry.shelf, link.target, entry)
        if old and old.record.status is Status.RETIRED:
            remedy = f"`afore edit {old.ref} --status active` brings it back"
            revision.warnings.append(f"{old.ref} stays retired; {remedy}.")
    if record.status is not Status.ACTIVE:
        if record.status is not before.status:
            keep_retired(revision, entry)
        return []
    if before.status is not Status.ACTIVE:
        activate(revision, entry)
    elif all(k in before.links for k in record.links if k.type is LinkType.SUPERSEDES):
        return []
    return settle(revision, entry)


def _advice(revision: Revision, entry: Entry, before: Record) -> list[str]:
    record = revision.record(entry)
    advice = summary_advice(record) if record.summary != before.summary else []
    deciding = ("subject", "paths", "tasks", "status")
    if record.subject and any(getattr(record, n) != getattr(before, n) for n in deciding):
        others = [other for other in revision.catalog.entries() if other.path != entry.path]
        advice += subject_advice(revision, record, entry.shelf, others)
    return advice
