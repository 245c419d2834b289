"""Adding a record."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.base.values import field, frozen, replace
from afore.curation import linking, placing, quotes, users_words
from afore.curation.excerpts import Excerpt, evidence_section, excerpt_from
from afore.curation.inheriting import FROM_SUPERSEDED, inheriting, lost_citations, lost_guards
from afore.curation.quotes import checked_sessions, find_quote
from afore.curation.revision import (
    Consent,
    Revision,
    Similar,
    Written,
    cue_advice,
    evidence_advice,
    revising,
    similar_records,
    subject_advice,
    summary_advice,
)
from afore.records import drafts
from afore.records.catalog import Entry
from afore.records.drafts import checked_id
from afore.records.editing import new_file
from afore.records.freshness import stamp_evidence
from afore.records.model import (
    EVERY_RECORD,
    RECORD_FIELDS,
    Enforcement,
    Importance,
    Kind,
    Link,
    LinkType,
    Record,
    Status,
    Store,
)
from afore.records.parsing import parse_record
from afore.records.stores import Shelf
from afore.records.tombstones import read_tombstones, tombstones_against
from afore.records.writes import author_of
from afore.text.words import folded


@frozen(kw_only=True)
class AddedRecord:
    """A record that was added, or that would be."""

    ref: str
    title: str
    kind: Kind
    status: Status
    importance: Importance
    store: Store
    collection: str
    path: Path
    quoted: str | None
    """The prompt in which the user said it."""
    supersedes: tuple[str, ...]
    """Retired now, or for a candidate, once it is accepted."""
    similar: tuple[Similar, ...]
    advice: tuple[str, ...]
    plan: str
    diff: str
    dry_run: bool
    warnings: tuple[str, ...] = ()
    written: Written = field(default=(), repr=False, compare=False)
    """What `undo` takes back."""


@frozen(kw_only=True)
class _Proposal:
    """What `add` was given, as it is checked step by step."""

    record: Record
    body: str
    unset: frozenset[str]
    """Those of `FROM_SUPERSEDED` that were not given."""
    store: str | None
    collection: str | None
    relearn: bool
    quote: str | None
    front_matter: str
    quoted: str | None = None
    words: str = ""
    """The user's own, from the prompt that is `quoted`."""
    notes: tuple[str, ...] = ()


def add(  # noqa: PLR0913 - one keyword for each field of a record
    env: Environment,
    text: str = "",
    *,
    source: str | None = None,
    body: str = "",
    kind: Kind | str | None = None,
    importance: Importance | str | None = None,
    paths: Iterable[str] = (),
    tags: Iterable[str] = (),
    tasks: Iterable[str] = (),
    subject: str | None = None,
    evidence: Iterable[str] = (),
    forbid: Iterable[str] = (),
    forbid_in: Iterable[str] = (),
    protect: bool | None = None,
    enforce: Enforcement | str | None = None,
    when: str | None = None,
    triggers: Iterable[str] = (),
    near: Iterable[str] = (),
    review_by: date | str | None = None,
    supersedes: Iterable[str] = (),
    links: Iterable[str] = (),
    quote: str | None = None,
    record_id: str | None = None,
    store: Store | str | None = None,
    collection: str | None = None,
    candidate: bool = False,
    relearn: bool = False,
    user_approved: bool = False,
    dry_run: bool = False,
    plan: str | None = None,
    front_matter: str = "",
) -> AddedRecord:
    """Save `text` as a record. Its first line is the title. Each of `links` is `TYPE:ID`.

    `source` is the ref of an event or episode to quote, which can also supply the text and kind.
    `front_matter` is what the file starts from, dashes included. It gives `aliases`, `created`,
    comments and keys that afore does not know. Every other field is set from the keywords.
    """
    drafts.refuse_secrets({"text": text, "body": body, "id": record_id, "fields": front_matter})
    started = parse_record("", front_matter.encode()).record if front_matter else Record("", "")
    excerpt = None if source is None else excerpt_from(env, source, f"{text} {quote or ''}".strip())
    if excerpt:
        text, kind = text.strip() or excerpt.title, kind or excerpt.kind
    title, rest = drafts.split_text(text)
    typed_links = [Link(LinkType.SUPERSEDES, old) for old in drafts.distinct(supersedes)]
    typed = {
        "kind": kind or None,
        "importance": importance or None,
        "paths": paths,
        "tasks": tasks,
        "tags": tags,
        "subject": subject,
        "evidence": evidence,
        "forbid": forbid,
        "forbid_in": forbid_in,
        "protect": protect,
        "enforce": enforce or None,
        "when": when,
        "triggers": triggers,
        "near": near,
        "review_by": review_by,
    }
    values = {
        each.name: drafts.checked_value(each, typed[each.name])
        for each in RECORD_FIELDS
        if each.addable and typed[each.name] is not None
    }
    record = Record(
        "" if record_id is None else checked_id(record_id),
        title,
        status=Status.CANDIDATE if candidate else Status.ACTIVE,
        links=(*typed_links, *map(linking.typed_link, drafts.distinct(links))),
        aliases=started.aliases,
        created=started.created or env.today,
        **values,
    )
    drafts.refuse_secrets(values)
    proposal = _Proposal(
        record=record,
        body=f"{rest}\n\n{body}",
        unset=frozenset(name for name in FROM_SUPERSEDED if values.get(name) in (None, ())),
        store=store,
        collection=collection,
        relearn=relearn,
        quote=quote,
        front_matter=front_matter,
    )
    consent = Consent(user_approved=user_approved, dry_run=dry_run, plan=plan)
    # History may have to catch up, which is not done under the lock that every writer waits for.
    proposal = _with_quote(env, proposal, excerpt)
    if excerpt:
        proposal = _with_excerpt(env, proposal, excerpt)
    if proposal.words:
        proposal = replace(
            proposal, body=users_words.with_words(title, proposal.body, proposal.words)
        )
    proposal = _with_author(env, proposal, consent)
    with revising(env, consent) as revision:
        return _save(revision, proposal)


def _with_quote(env: Environment, proposal: _Proposal, excerpt: Excerpt | None) -> _Proposal:
    record = proposal.record
    sessions = checked_sessions(env, record.evidence)
    evidence = [sessions.get(cited, cited) for cited in record.evidence]
    if proposal.quote is not None:
        found = find_quote(env, proposal.quote, record, proposal.body)
        if said := found.said:
            evidence += ["user", said.ref]
            proposal = replace(proposal, quoted=said.ref, words=said.text)
            if excerpt is None:  # It brings a section of its own.
                proof = evidence_section([said], "the user")
                proposal = replace(proposal, body=f"{proposal.body.rstrip()}\n\n{proof}")
        else:
            proposal = replace(proposal, notes=(f"The quote does not count: {found.objection}.",))
    return replace(proposal, record=replace(record, evidence=drafts.distinct(evidence)))


def _with_excerpt(env: Environment, proposal: _Proposal, excerpt: Excerpt) -> _Proposal:
    """Pointing at a prompt makes an agent's record active only if that prompt bears it out."""
    record, words = proposal.record, excerpt.users_words
    if words and not proposal.quoted:
        objection = quotes.objection_to(record, proposal.body, words, words, words)
        if not quotes.is_long_enough(words):
            objection = "it is too short to stand for a rule"
        if objection is None:
            proposal = replace(proposal, quoted=excerpt.ref, words=words)
        elif not author_of(env, user_approved=False).is_trusted:
            proposal = replace(proposal, notes=(f"The prompt does not count: {objection}.",))
    by_user = ["user"] if proposal.quoted == excerpt.ref else []
    evidence = drafts.distinct((*record.evidence, *by_user, *excerpt.evidence))
    body = f"{proposal.body.rstrip()}\n\n{excerpt.body}"
    return replace(proposal, record=replace(record, evidence=evidence), body=body)


def _with_author(env: Environment, proposal: _Proposal, consent: Consent) -> _Proposal:
    record, author = proposal.record, author_of(env, user_approved=consent.user_approved)
    if record.importance is Importance.CRITICAL:
        author.require_trust("Marking a record critical")
    if proposal.relearn:
        author.require_trust("Bringing back what was forgotten")
    if not proposal.quoted:
        author.check_evidence(record.evidence)
    origin = author.origin
    if not author.is_trusted:
        is_successor = any(link.type is LinkType.SUPERSEDES for link in record.links)
        origin += ", quoting the user" if proposal.quoted else ""
        if is_successor or not proposal.quoted:
            record = replace(record, status=Status.CANDIDATE)
    return replace(proposal, record=replace(record, origin=origin))


def _save(revision: Revision, proposal: _Proposal) -> AddedRecord:
    revision.warnings += proposal.notes
    ends = [(link.type, linking.end_of(revision, link)) for link in proposal.record.links]
    replaced = {end.path: end for link_type, end in ends if link_type is LinkType.SUPERSEDES}
    olds = list(replaced.values())
    shelf = _shelf(revision, proposal, olds)
    everything = revision.catalog.entries(EVERY_RECORD)
    # A successor may keep the title of the records that came before it.
    others = [e for e in everything if e.path not in replaced and not (olds and e.superseded_by)]
    placing.refuse_twin(proposal.record.title, shelf, others)
    _refuse_forgotten(revision, proposal)
    links = dict.fromkeys(linking.link_to(revision, shelf, *end) for end in ends)
    record = replace(_fitted_to_shelf(revision, proposal, shelf, olds), links=tuple(links))
    drafts.refuse_bare_protect(record)
    # Two branches may each keep the title, so then the text tells their ids apart.
    keeps_title = any(folded(old.record.title) == folded(record.title) for old in olds)
    record = placing.named(record, shelf, everything, seed=proposal.body if keeps_title else "")
    for alias in record.aliases:
        placing.named(replace(record, id=checked_id(alias)), shelf, everything)
    path, (data, record) = shelf.folder / f"{record.id}.md", _file(record, proposal)
    revision.put(path, data, shelf)
    revision.warnings += lost_guards(record, proposal.unset, olds)
    revision.warnings += lost_citations(record, olds)
    _supersede(revision, record, shelf, olds)
    return AddedRecord(
        ref=placing.ref_on(shelf, record.id, everything, revision.warnings),
        title=record.title,
        kind=record.kind,
        status=record.status,
        importance=record.importance,
        store=shelf.store,
        collection=shelf.collection,
        path=path,
        quoted=proposal.quoted,
        supersedes=tuple(str(old.ref) for old in olds),
        similar=similar_records(record, others),
        advice=(
            *subject_advice(revision, record, shelf, others),
            *summary_advice(record),
            *evidence_advice(revision.env, record),
            *(cue_advice(record) if revision.author.agent else ()),
            *_kept_protection(record, proposal),
        ),
        plan=revision.plan.id,
        diff=revision.diff,
        dry_run=revision.consent.dry_run,
        warnings=tuple(revision.warnings),
        written=revision.written,
    )


def _shelf(revision: Revision, proposal: _Proposal, olds: Sequence[Entry]) -> Shelf:
    """A successor lies beside what it supersedes, unless it is told where."""
    if proposal.store is None and proposal.collection is None:
        if len({old.shelf.folder for old in olds}) == 1:
            return olds[0].shelf
        if revision.checkout is None:
            cwd = revision.env.cwd
            revision.warnings.append(
                f"{cwd} is in no project, so the record goes to your global store."
            )
    return placing.chosen_shelf(revision, proposal.store, proposal.collection)


def _refuse_forgotten(revision: Revision, proposal: _Proposal) -> None:
    tombstones = read_tombstones(revision.catalog.shelves, revision.warnings)
    for kept in tombstones_against(tombstones, proposal.record.title, proposal.body):
        if not proposal.relearn:
            what = f'"{kept.tombstone.title}"' if kept.tombstone.title else "words"
            raise AforeError(
                f"This repeats {what} that a person had afore forget ({kept.path})."
                " Nothing was written.",
                hint="To have it back, `afore add --relearn` adds it and removes the tombstone.",
            )
        revision.put(kept.path, None)


def _fitted_to_shelf(
    revision: Revision, proposal: _Proposal, shelf: Shelf, olds: Sequence[Entry]
) -> Record:
    evidence = placing.evidence_on(revision, shelf, proposal.record.evidence)
    record = replace(
        proposal.record,
        paths=placing.paths_on(revision, shelf, proposal.record.paths),
        near=placing.paths_on(revision, shelf, proposal.record.near),
        evidence=stamp_evidence(revision.env, shelf, evidence),
    )
    if olds:
        record = inheriting(record, proposal.unset, shelf, olds)
    if proposal.words and "kind" in proposal.unset and record.kind is Kind.NOTE:
        record = replace(record, kind=users_words.kind_of_rule(record, proposal.words))
    return record


def _supersede(revision: Revision, record: Record, shelf: Shelf, olds: Sequence[Entry]) -> None:
    for old in olds:
        linking.note_rivals(revision, old)
    if record.status is Status.ACTIVE:
        linking.retire_superseded(revision, shelf, olds)


def _kept_protection(record: Record, proposal: _Proposal) -> list[str]:
    """A successor is often written in order to allow what the old record ruled out."""
    if record.protect and "protect" in proposal.unset:
        return [f"Like the record before it, it protects {', '.join(record.paths) or 'its paths'}."]
    return []


def _file(record: Record, proposal: _Proposal) -> tuple[bytes, Record]:
    """The file, and the record as it will be read from that."""
    data = new_file(record, proposal.body, proposal.front_matter)
    parsed = parse_record(record.id, data)
    if flaw := next((flaw for flaw in parsed.flaws if flaw.fatal), None):
        raise UsageError(f"The record could not be read back, and was not written. {flaw.message}")
    return data, parsed.record
